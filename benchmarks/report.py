"""A measured figure beside its target."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    detail: str
    least: float = -math.inf
    most: float = math.inf

    @property
    def is_met(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        target = f"at least {self.least:g}" if self.least > -math.inf else f"at most {self.most:g}"
        verdict = "met" if self.is_met else "MISSED"
        return f"{self.name}: {self.value:.2f} ({target}: {verdict})\n    {self.detail}"

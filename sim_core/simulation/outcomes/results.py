"""What an outcome came to, and how far that is from what was wanted."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...scene.model import Scene
from ...scene.outcomes import REACHES, Outcome

_ROUNDING = 1e-9


class Measured(NamedTuple):
    """The result of one outcome."""

    name: str
    value: float  # over a range of frames: the one that decides
    miss: float  # in the measure's own unit; 0 if it is met, or only measured
    wanted: str  # such as "8 to 12"; empty if it is only measured

    @property
    def is_met(self) -> bool:
        return not self.miss

    def __str__(self) -> str:
        verdict = f" ({self.wanted}: {'met' if self.is_met else 'not met'})" if self.wanted else ""
        return f"{self.name}: {self.value:,.6g}{verdict}"


def frames_of(scene: Scene, outcome: Outcome) -> range:
    """Returns the frames on which an outcome is measured: by default the last."""
    first, last = outcome.frames or (scene.first_frame + scene.frames - 1,) * 2
    # "By then" looks back to the start.
    is_deadline = outcome.kind == REACHES and outcome.over == "any" and first == last
    return range(min(scene.first_frame, first) if is_deadline else first, last + 1)


def wanted_ends(outcome: Outcome) -> tuple[float, float]:
    """Returns the least and the most value that meet an outcome; an open end is infinite."""
    least, most = outcome.least, outcome.most
    return -np.inf if least is None else least, np.inf if most is None else most


def wanted_text(outcome: Outcome) -> str:
    """Returns what an outcome wants in words, such as "at least 8"."""
    least, most = outcome.least, outcome.most
    if not outcome.is_wanted:
        return ""
    if least is None or most is None:
        return f"at most {most:,.6g}" if least is None else f"at least {least:,.6g}"
    return f"exactly {least:,.6g}" if least == most else f"{least:,.6g} to {most:,.6g}"


def judge_outcome(outcome: Outcome, frames: range, values: Floats) -> Measured:
    """Returns an outcome's result, given its measure's value on each of its frames."""
    if outcome.over == "peak_frame":
        # The middle of a flat top.
        highest = np.flatnonzero(values == values.max())
        values = np.array([frames[highest[(len(highest) - 1) // 2]]], float)
    elif outcome.over in ("mean", "min", "max"):
        values = getattr(np, outcome.over)(values, keepdims=True)
    if not outcome.is_wanted:
        return Measured(outcome.name, float(values.mean()), 0.0, "")
    least, most = wanted_ends(outcome)
    beyond = np.maximum(least - values, values - most)
    misses = np.where(beyond > _ROUNDING * np.abs(values), beyond, 0)
    deciding = beyond.argmin() if outcome.over == "any" else beyond.argmax()
    # The mean, not the worst, so that a search is rewarded for each frame that it mends.
    miss = misses.min() if outcome.over == "any" else misses.mean()
    return Measured(outcome.name, float(values[deciding]), float(miss), wanted_text(outcome))

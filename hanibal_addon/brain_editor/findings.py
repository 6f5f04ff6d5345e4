"""What the editor shows on nodes besides their settings. None of it is saved."""

from dataclasses import dataclass, field

from ...sim_core.errors import Problem
from ...sim_core.recording import Unused


@dataclass
class Findings:
    problems: list[Problem] = field(default_factory=list)  # of the latest check
    fault: Problem | None = None  # what stopped the last bake while its brains ran
    unused: frozenset[Unused] = frozenset()  # in the last bake

    def all_problems(self) -> list[Problem]:
        return [self.fault, *self.problems] if self.fault else self.problems

    def on(self, brain: str, state: str | None) -> list[Problem]:
        return [
            problem for problem in self.all_problems() if (problem.brain, problem.state) == (brain, state)
        ]


findings = Findings()

"""What the editor shows on nodes besides their settings. None of it is saved."""

import re
from dataclasses import dataclass, field

from ....sim_core.base.errors import Problem
from ....sim_core.recording.recording import Unused

_NODE_PART = re.compile(r'(?:fuzzy rule|rule|trigger) \d+|(?:input|output|step) ".*?"(?=,|$)')


def subject_of(problem: Problem) -> str | None:
    """What its node stands for: a state, or such as "rule 2". None for the brain as a whole."""
    if problem.state is not None:
        return problem.state
    found = _NODE_PART.match(problem.part)
    return found[0] if found else None


@dataclass
class Findings:
    problems: list[Problem] = field(default_factory=list)  # of the latest check
    fault: Problem | None = None  # what stopped the last bake while its brains ran
    unused: frozenset[Unused] = frozenset()  # in the last bake

    def all_problems(self) -> list[Problem]:
        return [self.fault, *self.problems] if self.fault else self.problems

    def on(self, brain: str, subject: str | None) -> list[Problem]:
        return [each for each in self.all_problems() if each.brain == brain and subject_of(each) == subject]


findings = Findings()

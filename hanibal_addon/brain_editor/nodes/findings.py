"""The problems and the unused states that the editor marks on nodes. None of it is saved."""

import re
from dataclasses import dataclass, field

from ....sim_core.base.errors import Problem
from ....sim_core.recording.recording import Unused

_NODE_PART = re.compile(r'(?:fuzzy rule|rule|trigger) \d+|(?:input|output|step) ".*?"(?=,|$)')


def core_name_of(problem: Problem) -> str | None:
    """Returns what a problem concerns: a state, a part such as "rule 2", or None for the whole brain."""
    if problem.state is not None:
        return problem.state
    found = _NODE_PART.match(problem.part)
    return found[0] if found else None


@dataclass
class BrainFindings:
    """What the latest check of the brains and the last bake have found."""

    problems: list[Problem] = field(default_factory=list)  # from the latest check
    fault: Problem | None = None  # the error in a running brain that stopped the last bake
    unused: frozenset[Unused] = frozenset()  # states and transitions that the last bake never used

    def all_problems(self) -> list[Problem]:
        """Returns the error that stopped the last bake, if any, and then the problems found by checking."""
        return [self.fault, *self.problems] if self.fault else self.problems

    def problems_of(self, brain: str, name: str | None) -> list[Problem]:
        """Returns the problems of one state or part of a brain, or with None those of the brain itself."""
        of_brain = (problem for problem in self.all_problems() if problem.brain == brain)
        return [problem for problem in of_brain if core_name_of(problem) == name]


findings = BrainFindings()

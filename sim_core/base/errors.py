"""The errors and findings that users see, and parts of their messages."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

_LISTED_NAMES = 14


class HanibalError(ValueError):
    """Bad input. The message names what is at fault and how to mend it."""


class Problem(NamedTuple):
    """A fault in a brain, or a doubt about it. The editor shows it on the node of `state`."""

    brain: str | None  # None for the code of an entity or the world, which `part` then names
    state: str | None
    message: str
    part: str = ""  # such as: perform, line 2, column 5
    is_error: bool = True

    def __str__(self) -> str:
        parts = [self.brain and f'Brain "{self.brain}"', self.state and f'state "{self.state}"', self.part]
        location = ", ".join(filter(None, parts))
        return f"{location}: {self.message}" if location else self.message


class BrainError(HanibalError):
    def __init__(self, problem: Problem, frame: int | None = None) -> None:
        super().__init__(problem, frame)
        self.problem, self.frame = problem, frame

    def __str__(self) -> str:
        return str(self.problem) if self.frame is None else f"Frame {self.frame}: {self.problem}"


class Finding(NamedTuple):
    """A fault in where an emitter, a target or the like lies."""

    role: str  # such as "emitter", "target" or "sample_map"
    name: str
    message: str
    spot: tuple[float, float, float]
    is_error: bool = False  # otherwise the shot can still be simulated

    def __str__(self) -> str:
        return self.message


class PlacementError(HanibalError):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


def position_tuple(position: Iterable[float]) -> tuple[float, float, float]:
    x, y, z = map(float, position)
    return x, y, z


def format_position(position: Iterable[float]) -> str:
    return "(" + ", ".join(f"{round(part, 1) + 0:.10g}" for part in position_tuple(position)) + ")"


class RefusedActionError(ValueError):
    """The world cannot do what a brain asks. The language adds where it was asked."""


def newer_format_message(found: int, known: int) -> str:
    return f"this is format {found}, and this HANIBAL reads up to {known}. Install a newer HANIBAL."


def suggest_name(unknown: str, known: Iterable[str], most: int | None = _LISTED_NAMES) -> str:
    """Returns a sentence that offers the nearest known name, or else lists the first `most` of them."""
    names = sorted(known)
    by_folded_name = {name.casefold(): name for name in names}
    near = difflib.get_close_matches(unknown[:200].casefold(), by_folded_name, n=1)
    if near:
        return f'Did you mean "{by_folded_name[near[0]]}"?'
    if not names:
        return "None is defined yet: add it first."
    more = ", ..." if names[:most] != names else ""
    return f"Choose from: {', '.join(names[:most])}{more}."

"""Long work is a generator of its progress: a script runs it through, the sidebar a slice at a time."""

from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Progress(NamedTuple):
    label: str
    done: float  # from 0 to 1, of the stage that the label names
    is_waiting: bool = False  # another process is at work, so there is no use in asking again at once


def with_label(
    label: str, work: Generator[float, None, Result], *, part: int = 0, parts: int = 1
) -> Generator[Progress, None, Result]:
    """Runs `work`, yields each share that it reports under this label, and returns its result.

    Where a stage has several `parts`, the work is the one with the index `part`.
    """
    with closing(work):
        while True:
            try:
                done = next(work)
            except StopIteration as end:
                return end.value
            yield Progress(label, (part + done) / parts)

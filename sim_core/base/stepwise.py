"""Long work is a generator, so that a window can do it a step at a time. Whoever can wait runs it here."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

Step = TypeVar("Step")
Result = TypeVar("Result")
_PAUSE = 0.01  # seconds


def finished(steps: Generator[Step, None, Result], on_step: Callable[[Step], object] | None = None) -> Result:
    """A step whose `is_waiting` is true says that others are at work, so there is no hurry to go on."""
    with closing(steps):
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                result: Result = end.value
                return result
            if on_step:
                on_step(step)
            if getattr(step, "is_waiting", False):
                time.sleep(_PAUSE)

"""Runs a generator to its end. Long work is a generator, so that a window can do it a step at a time."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

Step = TypeVar("Step")
Result = TypeVar("Result")
_PAUSE = 0.01  # seconds


def run_to_end(
    steps: Generator[Step, None, Result], on_step: Callable[[Step], object] | None = None
) -> Result:
    """Runs all steps and returns the result. It pauses after a step whose `is_waiting` is true."""
    with closing(steps):
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                return end.value
            if on_step:
                on_step(step)
            if getattr(step, "is_waiting", False):
                time.sleep(_PAUSE)

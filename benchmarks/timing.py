"""Seconds by the clock."""

import statistics
import time
from collections.abc import Callable


def seconds_each(work: Callable[[], object], times: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - started) / times


def seconds_a_step(*steps: Callable[[], object], settling: int, rounds: int, times: int) -> list[float]:
    """The median of each one's rounds. They run in turns, so that all meet the same load on the machine."""
    timed = [[seconds_each(step, count) for step in steps] for count in (settling, *[times] * rounds)]
    return [statistics.median(own) for own in zip(*timed[1:], strict=True)]

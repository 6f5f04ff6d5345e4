"""Compiles the kernels in other processes, since a compile cannot be paused and would freeze Blender."""

import time
from collections.abc import Generator
from contextlib import closing

from ...sim_core.base import jit
from ...sim_core.simulation.parallel_compile import compile_in_children, numba_problem
from ..blender.progress import Progress

_USUAL_SECONDS = 30


def compile_kernels() -> Generator[Progress, None, None]:
    """Compiles the simulation's kernels in child processes, yielding estimated progress meanwhile."""
    started = time.monotonic()
    with closing(compile_in_children()) as waiting:
        for _ in waiting:
            elapsed = time.monotonic() - started
            done = elapsed / (elapsed + _USUAL_SECONDS / 3)
            yield Progress("Compiling (first bake only)", done, is_waiting=True)


def numba_warning() -> str:
    """Returns why bakes run without numba, with the remedy. It is empty while no problem is known."""
    if not (problem := numba_problem()):
        return ""
    if jit.load_error():
        return f"{problem} Install the latest Hanibal zip for your platform, or use an earlier Blender."
    return f"{problem} Install the Hanibal zip for your platform."

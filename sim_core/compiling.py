"""The first compile of the kernels, shared among child processes. Each runs the warm-up: see `jit.share`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path

from . import jit, warm_up

# With more, all would wait for the longest kernel, and each takes 0.4 GB.
_MOST_CHILDREN = 4


def compile_in_children() -> Generator[None, None, None]:
    """Yields until they are done, and closing it ends them. If one fails, a shot compiles what it lacks."""
    if warm_up.is_warm() or not jit.can_keep():
        return
    with suppress(OSError), ExitStack() as stack:
        command = child_command(
            "warm_up", stack.enter_context(tempfile.TemporaryDirectory(dir=jit.cache_folder()))
        )
        children = []
        for _ in range(min(cores(), _MOST_CHILDREN)):
            child = stack.enter_context(
                subprocess.Popen(command, env=child_environment(), stdin=subprocess.DEVNULL)
            )
            stack.callback(child.kill)
            children.append(child)
        while any(child.poll() is None for child in children):
            yield
        if not any(child.returncode for child in children):
            warm_up.mark_warm()


def child_command(module: str, *arguments: str) -> list[str]:
    """Of a process that runs the `main` of one of the core's modules."""
    script = str(Path(__file__).with_name("child.py"))
    return [
        sys.executable,
        "-P",
        "-B",
        script,
        str(__package__),
        str(jit.cache_folder().parent),
        module,
        *arguments,
    ]


def child_environment() -> dict[str, str]:
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

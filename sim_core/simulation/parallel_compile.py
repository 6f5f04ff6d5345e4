"""Shares the kernels' first compile among child processes that run the warm-up: see `jit.share_compiling`."""

import atexit
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path

from ..base import jit
from ..base.kernel_cache import KernelCache
from . import warm_up

# With more, all would wait for the longest kernel, and each takes 0.4 GB.
_MAX_CHILDREN = 4

# Children have failed to fill these, and are not asked again by this process.
_abandoned: set[KernelCache] = set()


def compile_in_children() -> Generator[None, None, None]:
    """Yields until the children are done, and closing it ends them.

    If they cannot start or one fails, each shot compiles what it lacks in this process.
    """
    if warm_up.is_warm() or jit.cache() in _abandoned:
        return
    cache, has_succeeded = jit.cache(), False
    with (
        suppress(OSError),
        tempfile.TemporaryDirectory(prefix="hanibal-", ignore_cleanup_errors=True) as claims,
    ):
        _add_spare_folder(cache)
        has_succeeded = yield from _run_children(child_command("simulation.warm_up", claims), _MAX_CHILDREN)
    if has_succeeded:
        cache.mark_complete()
    if not cache.is_complete():
        _abandoned.add(cache)


def children_can_work() -> Generator[None, None, bool]:
    """Yields while a trial child runs, and returns whether it started and had this process's kernels."""
    try:
        return (yield from _run_children(child_command(""), 1))
    except OSError:
        return False


def _run_children(command: list[str], most: int) -> Generator[None, None, bool]:
    """Runs the command once for each core, up to `most` times. Returns whether all succeeded."""
    with ExitStack() as stack:
        children = []
        for _ in range(min(cores(), most)):
            child = subprocess.Popen(command, env=child_environment(), stdin=subprocess.DEVNULL)
            children.append(stack.enter_context(child))
            stack.callback(child.kill)
        while any(child.poll() is None for child in children):
            yield
        return not any(child.returncode for child in children)


def _add_spare_folder(cache: KernelCache) -> None:
    """Gives the cache a temporary folder, which takes the kernels if its own is read-only or full."""
    if len(cache.folders) == 1:
        cache.folders.append(Path(tempfile.mkdtemp(prefix="hanibal-")))
        atexit.register(shutil.rmtree, cache.folders[-1], ignore_errors=True)


def child_command(module: str, *arguments: str) -> list[str]:
    """Returns the command of a process that runs the `main` of one of the core's modules."""
    script = str(Path(__file__).with_name("child_process.py"))
    core = __name__.removesuffix(".simulation.parallel_compile")
    cache_folders = json.dumps([str(folder) for folder in jit.cache().folders])
    return [sys.executable or "", "-P", "-B", script, core, cache_folders, module, *arguments]


def child_environment() -> dict[str, str]:
    """Returns the environment in which a child finds the same packages and libraries as this process."""
    # On Windows, Blender keeps the Visual C++ runtime in a folder that only blender.exe itself searches.
    runtimes = [folder / "blender.crt" for folder in Path(sys.executable or "").parents]
    programs = [*map(str, filter(os.path.isdir, runtimes)), os.environ.get("PATH", os.defpath)]
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PATH": os.pathsep.join(programs)}


def cores() -> int:
    """Returns how many processor cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def numba_problem() -> str:
    """Returns a sentence on why kernels run as plain Python, or nothing.

    It never loads numba, so a panel may call it. A failure to load shows once `jit.is_installed` was asked.
    """
    if error := jit.load_error():
        return f"numba does not load ({error.rstrip('.')}), so simulating is hundreds of times slower."
    if importlib.util.find_spec("numba") is None:
        return "numba is missing, so simulating is hundreds of times slower."
    return ""

"""The first compile of the kernels, in a child process: it cannot be sliced, and must not freeze Blender."""

import os
import subprocess
import sys
import time
from collections.abc import Generator
from pathlib import Path

from ... import sim_core
from ...sim_core import jit, warm_up
from ..progress import Progress

_USUAL_SECONDS = 50


def compile_kernels() -> Generator[Progress, None, None]:
    """If the child fails, nothing is lost: the bake compiles what it needs itself."""
    if warm_up.is_warm():
        return
    script = Path(__file__).with_name("compile_child.py")
    command = [
        sys.executable,
        "-P",
        "-B",
        str(script),
        sim_core.__name__,
        *sim_core.__path__,
        str(jit.cache_folder().parent),
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        child = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)
    except OSError:
        return
    started = time.monotonic()
    try:
        while child.poll() is None:
            elapsed = time.monotonic() - started
            yield Progress(
                "Compiling (first bake only)", elapsed / (elapsed + _USUAL_SECONDS / 3), is_waiting=True
            )
    finally:
        child.kill()
        child.wait()

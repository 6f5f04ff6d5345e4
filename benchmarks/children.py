"""Runs a benchmark's script in a fresh process, on this checkout's HANIBAL or on the last release's.

A script that runs on the release may import only what the manual shows, such as `api`.
"""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import crowds
from folders import CHECKOUT

import hanibal
from hanibal.hanibal_addon import api

RELEASE = "cb0e5ae"
_PREFIX = "result "


def run_child(script: str, *arguments: object, is_release: bool = False) -> Any:
    """Runs a script that ends in `answer(...)`, and returns that answer. The arguments arrive as they are."""
    folders = [str(_release_folder()) if is_release else "", os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
    command = [sys.executable, script, json.dumps(arguments)]
    child = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    line = next(line for line in child.stdout.splitlines() if line.startswith(_PREFIX))
    package, result = json.loads(line.removeprefix(_PREFIX))
    if is_release and not Path(package).is_relative_to(_release_folder()):
        raise RuntimeError(f"The child imported {package}, which is not the release.")
    return result


def answer(work: Callable[..., object]) -> None:
    """In the child, calls `work` once a tiny bake has loaded the kernels, and prints its result."""
    hanibal.register()
    crowds.two_way_crowd(20, 50, crowds.sample_human)
    api.bake()
    print(_PREFIX + json.dumps([hanibal.__file__, work(*json.loads(sys.argv[1]))]), flush=True)
    os._exit(0)  # Freeing a large crowd takes longer than baking it.


@functools.cache
def _release_folder() -> Path:
    """Unpacks the release into a temporary folder, as the package `hanibal`, and returns that folder."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    archive = folder / "release.zip"
    subprocess.run(["git", "archive", "--prefix=hanibal/", "-o", archive, RELEASE], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(archive, folder)
    return folder

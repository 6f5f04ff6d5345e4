"""Lists a clip folder's files, and has other Blenders read those that are new or changed.

An importer therefore cannot touch the artist's scene, and a file that crashes it is merely skipped.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

import bpy

from ....sim_core.base.errors import HanibalError
from ....sim_core.base.files import check_regular_file, open_error_reason
from ....sim_core.simulation.parallel_compile import child_environment, cores
from ...blender.progress import Progress
from .clip_cache import cache_of, entry_path, read_entry, remove_entry, stamp_of, write_entry

SUFFIXES = (".fbx", ".bvh", ".glb", ".gltf", ".blend")
MOST_CLIP_FILES, _MOST_FILES = 5000, 100_000
_MOST_READERS, _FILES_WORTH_A_READER = 4, 12
_PATIENCE = 600  # seconds for one file


def scan_steps(folder: Path) -> Generator[Progress, None, dict[str, str]]:
    """Brings a folder's cache up to date. Returns why, for each file or subfolder that cannot be opened."""
    stamps, unreadable = yield from _list_files(folder)
    cache, changed = cache_of(folder), {}
    for done, (file, stamp) in enumerate(stamps.items()):
        yield Progress("Looking for new clip files", done / len(stamps))
        if not (entry := read_entry(entry_path(cache, file))) or entry.stamp != stamp:
            changed[file] = stamp
    for path in set(cache.glob("*.json")) - {entry_path(cache, file) for file in stamps}:
        remove_entry(path)
    yield from read_steps(folder, changed)
    return unreadable


def _list_files(folder: Path) -> Generator[Progress, None, tuple[dict[str, str], dict[str, str]]]:
    """Returns the stamp of each clip file, and the fault of each that cannot be opened, by relative path."""
    if not os.path.isdir(folder):
        raise HanibalError(f'The clip folder "{folder}" is missing. Connect its drive, or choose another.')
    stamps, faults, visited, count = {}, {}, set(), 0

    def note_fault(error: OSError) -> None:
        faults[Path(error.filename).relative_to(folder).as_posix()] = f"{open_error_reason(error)}."

    for parent, folders, names in os.walk(folder, onerror=note_fault, followlinks=True):
        yield Progress("Looking for new clip files", 0)
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        count += len(names) + len(folders)
        for name in sorted(name for name in names if name.lower().endswith(SUFFIXES) and name[0] != "."):
            file = (path := Path(parent, name)).relative_to(folder).as_posix()
            try:
                check_regular_file(path)
                path.open("rb").close()
                stamps[file] = stamp_of(path)
            except OSError as error:
                faults[file] = f"{open_error_reason(error)}."
        if len(stamps) > MOST_CLIP_FILES or count > _MOST_FILES:
            excess = f"{_MOST_FILES:,} files" if count > _MOST_FILES else f"{MOST_CLIP_FILES:,} clip files"
            raise HanibalError(
                f'The clip folder "{folder}" holds over {excess}. Choose one of its subfolders.'
            )
    return stamps, faults


def read_steps(folder: Path, stamps: Mapping[str, str]) -> Generator[Progress, None, None]:
    """Writes a new entry for each of these files. Closing it ends the readers; what they read stays."""
    cache, files = cache_of(folder), list(stamps)
    cache.mkdir(parents=True, exist_ok=True)
    for file in files:
        remove_entry(entry_path(cache, file))
    count = min(max(cores() - 1, 1), _MOST_READERS, -(-len(files) // _FILES_WORTH_A_READER))
    shares = [{file: stamps[file] for file in files[first::count]} for first in range(count)]
    with ExitStack() as stack:
        readers = [stack.enter_context(closing(_read_all(folder, cache, share))) for share in shares]
        while left := sum(next(reader, 0) for reader in readers):
            done = len(files) - left
            yield Progress(
                f"Reading clip file {done + 1} of {len(files)}", done / len(files), is_waiting=True
            )


def _read_all(folder: Path, cache: Path, stamps: Mapping[str, str]) -> Generator[int, None, None]:
    """Yields how many of these files are left. After one that ends its reader, another reader goes on."""
    left = [(str(folder / file), str(entry_path(cache, file)), file, stamp) for file, stamp in stamps.items()]
    while left:
        with tempfile.TemporaryDirectory(prefix="hanibal-", ignore_cleanup_errors=True) as scratch:
            (orders := Path(scratch, "orders.json")).write_text(json.dumps(left), encoding="ascii")
            with _start_reader(orders) as reader, ExitStack() as stack:
                stack.callback(reader.kill)
                deadline, is_running = time.monotonic() + _PATIENCE, True
                while left and is_running:
                    yield len(left)
                    is_running = reader.poll() is None and time.monotonic() < deadline
                    while left and os.path.exists(left[0][1]):
                        left, deadline = left[1:], time.monotonic() + _PATIENCE
            if orders.exists():
                log = orders.with_suffix(".log").read_text(encoding="utf-8", errors="replace").splitlines()
                raise _cannot_start("".join(log[-1:]))
        if left:
            _, entry, file, stamp = left.pop(0)
            write_entry(Path(entry), file, stamp, fault="Blender crashed or hung as it read the file.")


def _start_reader(orders: Path) -> "subprocess.Popen[bytes]":
    script = str(Path(__file__).with_name("child_script.py"))
    command = [sys.executable or "", "-P", script, str(orders)]
    if bpy.app.binary_path:
        options = ("--background", "--factory-startup", "--disable-autoexec", "--python-use-system-env")
        command = [bpy.app.binary_path, *options, "--python", script, "--", str(orders)]
    # With a profile of its own, it loads none of the artist's add-ons and cannot change their settings.
    inherited = child_environment().items()
    environment = {
        key: value for key, value in inherited if not key.startswith(("BLENDER_USER", "PYTHONHOME"))
    }
    environment |= dict.fromkeys(("BLENDER_USER_RESOURCES", "TMPDIR", "TEMP"), str(orders.parent))
    # Blender adds its own scripts to the path as it starts. Any earlier, they would hide the bpy module.
    scripts = Path(bpy.utils.__file__).parents[3]
    environment["PYTHONPATH"] = os.pathsep.join(
        each for each in sys.path if not Path(each).is_relative_to(scripts)
    )
    try:
        with orders.with_suffix(".log").open("wb") as log:
            return subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log
            )
    except OSError as error:
        raise _cannot_start(open_error_reason(error)) from None


def _cannot_start(reason: str) -> HanibalError:
    remedy = "Import the files yourself, and use Borrow Clips."
    return HanibalError(
        f"A second Blender is needed to read clip files, and did not start ({reason}). {remedy}"
    )

"""Bakes a .blend or a scene file from the command line: `blender -c hanibal bake`, and `hanibal-bake`."""

import argparse
import errno
import functools
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..sim_core import HanibalError, save_csv
from ..sim_core.base import jit
from ..sim_core.base.errors import suggest_name
from ..sim_core.base.files import atomic_write, check_outputs, check_writable, is_same_file
from ..sim_core.scene_file.common.text import SUFFIXES
from . import api
from .bake.compiling import numba_warning
from .blender.stubs import current_scene
from .outputs.usd.job import require_usd

COMMAND = "hanibal"

_INTERRUPTED = 130  # the usual exit code after Ctrl+C


def blender_command(arguments: Sequence[str]) -> int:
    """Runs `blender -c hanibal`, and returns the exit code."""
    parser = argparse.ArgumentParser(prog=f"blender -c {COMMAND}")
    commands = parser.add_subparsers(dest="command", required=True)
    _add_options(commands.add_parser("bake", help="bake the crowd of a shot", allow_abbrev=False))
    return _run(parser, arguments)


def script_command(arguments: Sequence[str] | None) -> int:
    """Runs `hanibal-bake`, and returns the exit code."""
    parser = argparse.ArgumentParser(prog="hanibal-bake", allow_abbrev=False)
    _add_options(parser)
    return _run(parser, arguments)


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.description = "Bake the crowd of a shot, and save it as a .blend. No script in the file is run."
    add = parser.add_argument
    add_file = functools.partial(add, type=_absolute_path, metavar="FILE")
    add("shot", type=_absolute_path, help="a .blend, or a scene file (.toml or .json)")
    add_file("--save-as", help="save here (default: in place, or beside a scene file)")
    add("--scene", metavar="NAME", help="the scene to bake (default: the active one)")
    add("--output", type=str.upper, metavar="KIND", help="such as rigs (default: the scene's setting)")
    add_file("--usd", help="also export the crowd (.usdc, .usda or .usd)")
    add_file("--csv", help="also export the trajectories")
    add("--discard-edits", action="store_true", help="remove edited agents, instead of setting them aside")


def _absolute_path(text: str) -> Path:
    return Path(os.path.abspath(text))


def _run(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Parses the arguments and bakes. Prints warnings and errors, and returns the exit code."""
    try:
        options = parser.parse_args(arguments)
    except SystemExit as stop:  # Blender wants the code returned.
        return int(stop.code or 0)
    try:
        with warnings.catch_warnings(action="always", category=UserWarning):
            warnings.showwarning = lambda message, *_, **__: _print_message(f"warning: {message}")
            _bake(options)
    except HanibalError as error:
        _print_message(str(error))
        return 1
    except KeyboardInterrupt:
        _print_message("interrupted.")
        return _INTERRUPTED
    return 0


def _print_message(text: str) -> None:
    print(f"hanibal: {text}", file=sys.stderr, flush=True)


def _bake(options: argparse.Namespace) -> None:
    """Opens, bakes, exports and saves a shot. The .blend is saved last, so a failure leaves it as it was."""
    shot, exports = options.shot, [path for path in (options.usd, options.csv) if path]
    if not os.path.isfile(shot):
        raise HanibalError(f"Cannot read {shot}. Name a .blend or a scene file that exists.")
    is_scene_file = shot.suffix.lower() in SUFFIXES
    target = options.save_as or (_new_blend_beside(shot) if is_scene_file else shot)
    is_in_place = not is_scene_file and is_same_file(target, shot)
    check_writable(target)
    check_outputs(shot, exports if is_in_place else [target, *exports])
    if options.usd:
        require_usd(options.usd)
    (_import_scene_file if is_scene_file else _open_blend)(shot)
    if is_in_place and bpy.data.version[:2] > bpy.app.version[:2]:
        remedy = "Use that version, or give --save-as."
        raise HanibalError(f"{target} is from a newer Blender, and would lose data. {remedy}")
    scene = _scene_named(options.scene)
    if not jit.is_installed():
        _print_message(f"warning: {numba_warning()}")
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        recording = api.bake(output=options.output, discard_edits=options.discard_edits)
        if bpy.app.autoexec_fail:
            _print_message(f"warning: scripts are off, so this did not run: {bpy.app.autoexec_fail_message}")
        if options.usd:
            api.export_usd(options.usd)
    if options.csv:
        save_csv(recording, options.csv)
    _save_blend(target, is_in_place=is_in_place)
    agents = len(recording.emitter)
    print(f"Baked {agents:,} agents on frames {scene.frame_start} to {scene.frame_end}.", flush=True)


def _new_blend_beside(scene_file: Path) -> Path:
    """Returns the path of a .blend named after a scene file. Raises an error if that file exists."""
    path = scene_file.with_suffix(".blend")
    if os.path.lexists(path):
        raise HanibalError(f"{path} is there already. Give --save-as, with that name to replace it.")
    return path


def _import_scene_file(scene_file: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    for note in api.import_scene(scene_file):
        _print_message(f"warning: {note}")


def _open_blend(path: Path) -> None:
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    except RuntimeError as error:
        reason = " ".join(str(error).replace("Error: ", "").split()).rstrip(".")
        raise HanibalError(f"Cannot open {path}: {reason}. Name a .blend that this Blender reads.") from None


def _scene_named(name: str | None) -> Scene:
    if name is None:
        return current_scene()
    scenes = {scene.name: scene for scene in bpy.data.scenes if not scene.library}
    if name not in scenes:
        raise HanibalError(f'The file has no scene "{name}". {suggest_name(name, scenes)}')
    return scenes[name]


def _save_blend(path: Path, *, is_in_place: bool) -> None:
    """Saves the .blend and reads it back: on a full disk, Blender cuts it short and reports success."""
    libraries: Any = bpy.data.libraries
    with atomic_write(path) as stream:
        stream.close()
        os.remove(stream.name)  # Blender would keep a backup of it.
        try:
            bpy.ops.wm.save_as_mainfile(filepath=stream.name, copy=True, relative_remap=not is_in_place)
            with libraries.load(stream.name):
                pass
        except (RuntimeError, OSError):
            raise OSError(errno.EIO, "not all of it could be saved") from None

"""The part of `api` that exchanges scene files, and writes a bake for other tools."""

from collections.abc import Generator
from pathlib import Path

from ...sim_core import Scene, load_scene, save_scene
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.base.stepwise import run_to_end
from ...sim_core.recording.csv_file import csv_steps
from ..blender.progress import Progress, with_label
from ..blender.stubs import current_scene
from ..blender.time_stretching import retiming_of
from ..exchange.read.scene import read_shot_only, read_strictly
from ..exchange.read.stable_ids import store_scene_ids
from ..exchange.write.scene import write_scene
from ..outputs.usd.job import usd_steps
from ..properties.access import check_format
from ..properties.stored_recording import recording_of
from .arguments import editable_scene, resolve_blend_path


def read_scene() -> Scene:
    """Returns the shot as the core takes it."""
    store_scene_ids(scene := current_scene())
    return run_to_end(read_shot_only(scene)).scene


def export_scene(path: PathLike) -> None:
    """Writes the shot as a scene file: TOML or JSON, as the name says."""
    save_scene(run_to_end(read_strictly(current_scene(), with_unused_brains=True)), resolve_blend_path(path))


def import_scene(path: PathLike) -> list[str]:
    """Adds a scene file's objects in a new collection and sets the timeline. Returns notes on them."""
    return write_scene(load_scene(resolve_blend_path(path)), editable_scene(), Path(path).stem)


def export_usd(path: PathLike) -> None:
    """Writes the bake over the scene's frame range: .usdc, .usda or .usd, as the name says."""
    run_to_end(usd_in_steps(path))


def export_csv(path: PathLike) -> None:
    """Writes the last bake's trajectories: a row for each agent on each frame on which it is alive."""
    run_to_end(csv_in_steps(path))


def usd_in_steps(path: PathLike) -> Generator[Progress, None, None]:
    """Does `export_usd` in steps, for the sidebar's timer. Not public."""
    check_format(current_scene())
    yield from usd_steps(current_scene(), _output_path(path))


def csv_in_steps(path: PathLike) -> Generator[Progress, None, None]:
    """Does `export_csv` in steps, for the sidebar's timer. Not public."""
    check_format(current_scene())
    recording = recording_of(current_scene())
    if recording is None:
        raise HanibalError("There are no trajectories to export. Bake, with Keep for Debugger turned on.")
    steps = csv_steps(recording, _output_path(path), retiming_of(current_scene()))
    yield from with_label("Exporting trajectories", steps)


def _output_path(requested: PathLike) -> Path:
    path = Path(resolve_blend_path(requested))
    if "\0" in str(path) or not path.name:
        raise HanibalError(f"Cannot write {str(requested)!r}. Name a file in a folder that exists.")
    return path

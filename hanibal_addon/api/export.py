"""The part of `api` that writes a bake for other tools."""

from collections.abc import Generator
from pathlib import Path

from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.base.stepwise import run_to_end
from ...sim_core.recording.csv_file import csv_steps
from ..blender.progress import Progress, with_label
from ..blender.stubs import current_scene
from ..blender.time_stretching import retiming_of
from ..outputs.usd.job import usd_steps
from ..properties.access import check_format
from ..properties.stored_recording import recording_of
from .arguments import resolve_blend_path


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

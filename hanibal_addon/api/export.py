"""The part of `api` that writes a bake for other tools."""

from collections.abc import Generator
from pathlib import Path

import bpy

from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.base.stepwise import finished
from ...sim_core.recording.csv_file import csv_steps
from ..blender.progress import Progress, labelled
from ..blender.time_stretching import retiming_of
from ..outputs.usd.job import usd_steps
from ..properties.access import check_format
from ..properties.stored_recording import recording_of
from .arguments import current_scene


def export_usd(path: PathLike) -> None:
    """Writes the bake over the scene's frame range: .usdc, .usda or .usd, as the name says."""
    finished(usd_in_steps(path))


def export_csv(path: PathLike) -> None:
    """Writes the last bake's trajectories: a row for each agent on each frame on which it is alive."""
    finished(csv_in_steps(path))


def usd_in_steps(path: PathLike) -> Generator[Progress, None, None]:
    """For the sidebar, which advances it from a timer. Not public."""
    check_format(current_scene())
    yield from usd_steps(current_scene(), _file(path))


def csv_in_steps(path: PathLike) -> Generator[Progress, None, None]:
    """Not public."""
    check_format(current_scene())
    recording = recording_of(current_scene())
    if recording is None:
        raise HanibalError("There are no trajectories to export. Bake, with Keep for Debugger turned on.")
    yield from labelled(
        "Exporting trajectories", csv_steps(recording, _file(path), retiming_of(current_scene()))
    )


def _file(given: PathLike) -> Path:
    path = Path(bpy.path.abspath(str(given)))
    if "\0" in str(path) or not path.name:
        raise HanibalError(f"Cannot write {str(given)!r}. Name a file in a folder that exists.")
    return path

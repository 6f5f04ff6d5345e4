"""Simulates a shot, unless the last recording is of the very same one. Looks are no part of a `Scene`."""

import dataclasses
from collections.abc import Generator
from typing import Any, NamedTuple

import bpy

from ...sim_core.base.cache import digest_of_data
from ...sim_core.features.library import current_registry
from ...sim_core.recording.recording import Recording
from ...sim_core.scene.model import Scene
from ...sim_core.scene.outcomes import Effort
from ...sim_core.simulation.outcomes.results import Measured
from ...sim_core.simulation.simulation import Simulation
from ..blender.progress import Progress


class Report(NamedTuple):
    """What a simulation has to say besides its recording."""

    overflows: tuple[str, ...]
    outcomes: tuple[Measured, ...]


class _Take(NamedTuple):
    sources: tuple[bytes, Any]  # the scene's digest, and the feature sets' registry
    recording: Recording
    report: Report


_last: _Take | None = None


@bpy.app.handlers.persistent
def forget_take(*_: Any) -> None:
    global _last
    _last = None


def simulated(shot: Scene, simulation: Simulation) -> Generator[Progress, None, tuple[Recording, Report]]:
    """`simulation` is of this shot, and has not begun. Gives the unfixed recording."""
    global _last
    sources, wanted = (
        (
            digest_of_data(dataclasses.replace(shot, record=(), fixes=(), varied=(), effort=Effort())),
            current_registry(),
        ),
        simulation.unfixed_recording(),
    )
    if not (_last and _last.sources == sources and _holds(_last.recording, wanted)):
        _last = None
        while not simulation.finished:
            simulation.step()
            yield Progress("Simulating", simulation.progress)
        _last = _Take(
            sources, simulation.unfixed_recording(), Report(simulation.overflows, simulation.outcomes)
        )
    # A new one has none of the arrays that a script may have built and changed.
    return _last.recording.with_storage(requested_columns=wanted.storage.requested_columns), _last.report


def _holds(recording: Recording, wanted: Recording) -> bool:
    return (
        wanted.storage.columns.keys() <= recording.storage.columns.keys()
        and wanted.storage.shared.keys() == recording.storage.shared.keys()
        and (wanted.storage.details is None) == (recording.storage.details is None)
    )

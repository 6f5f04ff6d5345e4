"""Keeps the last simulation, so that a bake need not repeat it when only looks or fixes have changed."""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

import bpy

from ...sim_core.base.cache import digest_of_data
from ...sim_core.features.library import current_registry
from ...sim_core.recording.recording import Recording
from ...sim_core.scene.model import Emitter, Scene
from ...sim_core.scene.outcomes import SearchSettings
from ...sim_core.simulation.outcomes.results import Measured
from ...sim_core.simulation.simulation import Simulation
from ..blender.progress import Progress


class SimulationReport(NamedTuple):
    """The overflow warnings and measured outcomes of a simulation."""

    overflows: tuple[str, ...]
    outcomes: tuple[Measured, ...]


class _CachedSimulation(NamedTuple):
    sources: tuple[bytes, object]  # the scene's digest, and the feature sets' registry
    recording: Recording
    report: SimulationReport


_last: _CachedSimulation | None = None


@bpy.app.handlers.persistent
def clear_sim_cache(*_: object) -> None:
    global _last
    _last = None


def simulate_cached(
    shot: Scene, simulation: Simulation
) -> Generator[Progress, None, tuple[Recording, SimulationReport]]:
    """Returns a shot's recording without fixes. It runs `simulation`, which is new, only on a cache miss."""
    global _last
    emitters = tuple(map(_without_hidden_agents, shot.emitters))
    digest = digest_of_data(
        replace(shot, emitters=emitters, record=(), fixes=(), winds=(), varied=(), effort=SearchSettings())
    )
    sources, wanted = (digest, current_registry()), simulation.unfixed_recording()
    if not (_last and _last.sources == sources and _has_all_channels(_last.recording, wanted)):
        _last = None
        while not simulation.finished:
            simulation.step()
            yield Progress("Simulating", simulation.progress)
        report = SimulationReport(simulation.overflows, simulation.outcomes)
        _last = _CachedSimulation(sources, simulation.unfixed_recording(), report)
    # A new Recording has none of the arrays that a script may have built and changed.
    return _last.recording.with_storage(requested_columns=wanted.storage.requested_columns), _last.report


def _without_hidden_agents(emitter: Emitter) -> Emitter:
    """Returns the emitter without the thinning that is applied after the simulation."""
    return (
        replace(emitter, paint=replace(emitter.paint, thinned=())) if emitter.paint.keeps_paths else emitter
    )


def _has_all_channels(recording: Recording, wanted: Recording) -> bool:
    """Tells whether a recording has all the properties and debug details that `wanted` records."""
    return (
        wanted.storage.columns.keys() <= recording.storage.columns.keys()
        and wanted.storage.shared.keys() == recording.storage.shared.keys()
        and (wanted.storage.details is None) == (recording.storage.details is None)
    )

"""Runs a bake, a preview or Clear. The last bake is replaced only when the new one is complete."""

import dataclasses
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import ID, Object

from ...sim_core.base.arrays import Bools
from ...sim_core.base.errors import Finding, PlaceError
from ...sim_core.base.stepwise import finished
from ...sim_core.recording.npz_file import packed
from ...sim_core.recording.recording import Recording, only
from ...sim_core.scene.model import Scene
from ...sim_core.simulation.fixes.fixes import apply_fixes
from ...sim_core.simulation.simulation import Simulation
from ..blender.bake_mark import mark_baked
from ..blender.crowd_objects import layers_of, show_stand_ins
from ..blender.pending_data import building
from ..blender.progress import Progress, labelled
from ..debugger import colours
from ..exchange.read.cues import fixes_in
from ..exchange.read.required_clips import listed_clips
from ..exchange.read.scene import Shot, read_shot
from ..exchange.read.stable_ids import remember_names
from ..outputs.baked_agents import agents_in
from ..outputs.instances.instance_cache_file import checked_folder
from ..outputs.instances.writer import Instances
from ..outputs.rigs.bone_display import shrink_imported_spheres
from ..outputs.rigs.writer import Stage
from ..properties import stored_recording
from ..properties.access import settings_of, settle_emitters
from ..properties.director import keep_results
from ..properties.lines import lines_in, store_lines
from .agent_references import tied_agents
from .cache_cleanup import delete_beyond_undo, note_caches
from .compiling import compile_kernels
from .deleted_agents import hide_deleted_agents
from .edit_detection.stamps import stamp
from .memory_estimate import CACHED_ROW, Cast, check_cache_folder, check_memory, check_objects, too_large
from .preview import build_preview, remove_preview, show_preview
from .replacing import Edits, NewBake, find_edits, replace_bake
from .rigs_or_instances import choose_rigs, kind_for
from .route_guides.pins import show_findings
from .route_guides.route_meshes import PLANNING, are_routes_shown, show_survey
from .sim_cache import Report, forget_take, simulated
from .staleness import note_sources

OnFindings = Callable[[list[Finding]], None]

_INSTANCES, _LAYER = "Crowd instances", "Crowd instances layer"


def bake_steps(
    scene: bpy.types.Scene,
    on_findings: OnFindings,
    *,
    is_interactive: bool,
    output: str | None = None,
    discard_edits: bool = False,
) -> Generator[Progress, None, Recording]:
    """Simulates the scene and replaces its bake, yielding progress. Returns the recording.

    Closing the generator cancels the bake and leaves the last one. So does raising in `on_findings`, which
    gets the results of the route check before the simulation starts.
    """
    settings = settings_of(scene)
    check_cache_folder(scene, output)
    with _tracking_job_data() as (created, temporary):
        shot, unfixed, report = yield from _simulate(scene, temporary, on_findings, is_interactive, output)
        recording, fixed_agents, notes = apply_fixes(shot.scene, unfixed, listed_clips(shot.scene))
        counts = np.bincount(recording.emitter, minlength=len(shot.scene.emitters)).tolist()
        check_objects(scene, _crowd_sizes(shot, counts), output)
        kind = kind_for(scene, len(recording.emitter), output)
        tied = [] if kind == "RIGS" else tied_agents(scene, shot.scene, recording)
        is_rig = yield from labelled("Choosing rigs", choose_rigs(scene, shot.scene, recording, kind, tied))
        instances = yield from _write_instances(scene, shot, recording, ~is_rig, created)
        data = (yield from labelled("Packing", packed(recording))) if settings.use_debugger else b""
        rig_writer, recording_id = Stage(shot, scene, created, temporary), stored_recording.take_number(data)
        yield from labelled("Writing keys", rig_writer.add_agents(recording, is_rig, recording_id))
        players = [instances, *layers_of(instances)] if instances else []
        objects = [*(obj for crowd in rig_writer.crowds.values() for obj in crowd), *players]
        stamps = yield from labelled("Stamping agents", stamp(objects))
        edits = Edits() if discard_edits else (yield from edits_in(scene))
    remove_preview(scene)
    names = [*rig_writer.names, *((obj, _INSTANCES if obj == instances else _LAYER) for obj in players)]
    warning = replace_bake(scene, NewBake(rig_writer.crowds, names, players, stamps), edits)
    delete_beyond_undo()
    stored_recording.keep(scene, data, recording_id, dataclasses.replace(recording))
    stored_recording.keep_origins(
        scene, [emitter.id for emitter in shot.scene.emitters], only(unfixed, fixed_agents)
    )
    _store_report(scene, report._replace(overflows=(*report.overflows, *filter(None, [warning]))), notes)
    if settings.coloured_by:
        colours.reapply(scene, agents_in(scene), instances)
    settle_emitters(scene)
    shrink_imported_spheres(scene)
    note_sources(scene, kind)
    return recording


def preview_steps(
    scene: bpy.types.Scene, on_findings: OnFindings, *, is_interactive: bool
) -> Generator[Progress, None, Recording]:
    """Simulates the scene and shows stand-ins with their paths. Returns the recording."""
    with _tracking_job_data() as (created, temporary):
        shot, unfixed, report = yield from _simulate(
            scene, temporary, on_findings, is_interactive, "INSTANCES"
        )
        recording, _, notes = apply_fixes(shot.scene, unfixed, listed_clips(shot.scene))
        objects = build_preview(scene, shot, recording, created)
    show_preview(scene, objects)
    _store_report(scene, report, notes)
    settle_emitters(scene)
    return recording


def clear_bake(scene: bpy.types.Scene, *, discard_edits: bool) -> str:
    """Removes the bake and any preview. Returns a warning if edited agents were set aside, or else ""."""
    edits = Edits() if discard_edits else finished(edits_in(scene))
    hide_deleted_agents(scene)
    remove_preview(scene)
    warning = replace_bake(scene, NewBake(), edits)
    delete_beyond_undo()
    stored_recording.keep(scene)
    store_lines(settings_of(scene).overflows, ())
    keep_results(scene, ())
    forget_take()
    return warning


def edits_in(scene: bpy.types.Scene) -> Generator[Progress, None, Edits]:
    return labelled("Looking for edits", find_edits(scene))


@contextmanager
def _tracking_job_data() -> Iterator[tuple[list[ID], list[ID]]]:
    """Yields the lists for created and temporary data, and turns a MemoryError into advice."""
    try:
        with building() as lists:
            yield lists
    except MemoryError:
        forget_take()
        raise too_large("more memory than is free") from None


def _simulate(
    scene: bpy.types.Scene,
    temporary: list[ID],
    on_findings: OnFindings,
    is_interactive: bool,
    output: str | None,
) -> Generator[Progress, None, tuple[Shot, Recording, Report]]:
    """Reads, checks and simulates the scene. The recording that it returns has no fixes yet."""
    hide_deleted_agents(scene)
    remember_names(scene)
    shot = yield from read_shot(scene, temporary)
    sizes = _crowd_sizes(shot, [emitter.count for emitter in shot.scene.emitters])
    check_objects(scene, sizes, output)
    check_memory(scene, sizes, output)
    if is_interactive:
        yield from compile_kernels()
    yield PLANNING
    simulation = _start_simulation(scene, shot.scene, settings_of(scene).use_debugger)
    on_findings(simulation.findings)
    return shot, *(yield from simulated(shot.scene, simulation))


def _write_instances(
    scene: bpy.types.Scene, shot: Shot, recording: Recording, is_instance: Bools, created: list[ID]
) -> Generator[Progress, None, Object | None]:
    """Writes the instance cache, and returns the object that plays it, or None if all agents are rigs."""
    if not is_instance.any():
        return None
    output = settings_of(scene).output
    yield Progress("Writing the cache", 0)
    writer = Instances(shot, recording, scene, created)
    size = CACHED_ROW * len(writer.position)
    folder = checked_folder(output.cache_folder, size) if output.cache_folder else None
    yield from writer.dress(is_instance, output.pose_memory * 1e6)
    yield Progress("Writing the cache", 0.5)
    obj = writer.finish(_INSTANCES, folder)
    note_caches(data for data in created if isinstance(data, bpy.types.Library))
    mark_baked(obj)
    show_stand_ins(obj, output.use_stand_ins)
    return obj


def warnings_in(scene: bpy.types.Scene) -> list[str]:
    """Returns the warnings of the last bake or preview."""
    return [*lines_in(settings_of(scene).overflows), *(fix.note for fix in fixes_in(scene) if fix.note)]


def _store_report(scene: bpy.types.Scene, report: Report, fix_notes: dict[int, str]) -> None:
    store_lines(settings_of(scene).overflows, report.overflows)
    keep_results(scene, report.outcomes)
    for number, fix in enumerate(fixes_in(scene)):
        fix.note = fix_notes.get(number, "")


def _start_simulation(scene: bpy.types.Scene, shot: Scene, is_debugged: bool) -> Simulation:
    """Creates the simulation. It updates the shown routes and problem pins, even if that fails."""
    if are_routes_shown(scene):
        show_survey(scene, shot)
    try:
        simulation = Simulation(shot, debug=is_debugged)
    except PlaceError as error:
        show_findings(scene, [error.finding])
        raise
    show_findings(scene, simulation.findings)
    return simulation


def _crowd_sizes(shot: Shot, counts: list[int]) -> list[Cast]:
    return [
        Cast(count, max((len(shot.puppets[name].parts) for name in emitter.characters), default=0))
        for emitter, count in zip(shot.scene.emitters, counts, strict=True)
    ]

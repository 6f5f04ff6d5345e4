"""Runs a bake, a preview or Clear. Nothing of the last bake is lost until the new one is complete."""

import dataclasses
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

import numpy as np
from bpy.types import ID, Library, Object, Scene

from ...sim_core.base.arrays import Bools
from ...sim_core.base.errors import Finding, PlacementError
from ...sim_core.base.stepwise import run_to_end
from ...sim_core.recording.npz_file import compress_in_steps
from ...sim_core.recording.recording import Recording, select_agents
from ...sim_core.scene.density import scaled_count
from ...sim_core.simulation.fixes.collisions import Collision, find_collisions
from ...sim_core.simulation.fixing import apply_fixes
from ...sim_core.simulation.simulation import Simulation
from ..blender.bake_marks import agent_index, mark_agent, mark_baked
from ..blender.crowd_objects import crowd_layers, show_stand_ins
from ..blender.job_data import tracking_new_data
from ..blender.progress import Progress, with_label
from ..blender.stubs import current_context
from ..debugger import colours
from ..exchange.escalators.objects import update_models
from ..exchange.read.cues import active_fixes
from ..exchange.read.required_clips import listed_clips
from ..exchange.read.scene import Shot, read_shot
from ..exchange.read.stable_ids import store_scene_ids
from ..outputs.baked_agents import ALL_CROWDS, agents_in, bake_collections
from ..outputs.instances.instance_cache_file import prepare_cache_folder
from ..outputs.instances.instance_cache_writer import InstanceCacheWriter
from ..outputs.light_keys import remove_light_keys, write_light_keys
from ..outputs.recolouring.materials import recolour_templates
from ..outputs.rigs.bone_display import shrink_imported_spheres
from ..outputs.rigs.control_bones import without_control_bones
from ..outputs.rigs.rig_writer import RigWriter
from ..outputs.trodden.baking import map_steps
from ..outputs.trodden.groups import store_map
from ..properties import stored_recording
from ..properties.access import settings_of, store_emitter_ids
from ..properties.director import store_results
from ..properties.text_lines import lines_in, store_lines
from . import memory_estimate
from .agent_references import may_have_ties_to_bones, referenced_agents, ties_to_parts
from .cache_cleanup import delete_caches_if_no_undo, track_new_caches
from .collisions import standing_collisions, store_collisions
from .compiling import compile_kernels
from .deleted_agents import hide_deleted_agents
from .edit_detection.stamps import load_stamp_table, renumber_stamp, stamp_objects
from .edited_agents import EditedAgents
from .last_bake import read_last_bake
from .memory_estimate import CrowdSize, check_memory, check_object_count, crowd_sizes
from .preview import build_preview, remove_preview, show_preview
from .proxy_building import proxy_steps
from .real_agents import pausing_proxy, replace_proxy, show_new_proxy
from .replacing import NewBake, find_edits, replace_bake
from .rigs_or_instances import choose_rigs, output_kind
from .route_check import PLANNING, show_findings
from .route_meshes import are_routes_shown, show_survey
from .sim_cache import SimulationReport, clear_sim_cache, simulate_cached
from .staleness import store_source_checksum
from .update import updating

OnFindings = Callable[[list[Finding]], None]

_INSTANCES, _LAYER = "Crowd instances", "Crowd instances layer"


def bake_steps(
    scene: Scene,
    on_findings: OnFindings,
    *,
    is_interactive: bool,
    output: str | None = None,
    discard_edits: bool = False,
    on_edits: Callable[[EditedAgents], None] | None = None,
) -> Generator[Progress, None, Recording]:
    """Simulates the scene and updates its bake, yielding progress. Returns the recording.

    Closing the generator cancels the bake and leaves the last one. So does raising in `on_findings`, which
    gets the results of the route check before the simulation starts, or in `on_edits`, which is called first.
    """
    settings = settings_of(scene)
    memory_estimate.check_cache_folder(scene, output)
    edits = None
    if on_edits:
        on_edits(edits := (yield from find_edits_steps(scene)))
    with (
        pausing_proxy(scene),
        _tracking_job_data() as (created, temporary),
        updating(scene, created) as update,
    ):
        shot, unfixed, report = yield from _simulate(scene, temporary, on_findings, is_interactive, output)
        recording, fixed_agents, notes = apply_fixes(shot.scene, unfixed, listed_clips(shot.scene))
        collisions = find_collisions(shot.scene, unfixed, recording)
        counts = np.bincount(recording.emitter, minlength=len(shot.scene.emitters)).tolist()
        check_object_count(scene, sizes := _crowd_sizes(shot, counts), output)
        if recording.falls:
            check_memory(scene, sizes, output, len(recording.falls))
        trodden = (
            (yield from map_steps(scene, shot.scene, recording)) if settings.output.use_trodden else None
        )
        kind = output_kind(scene, len(recording.emitter), output)
        referenced = [] if kind == "RIGS" else referenced_agents(scene, shot.scene, recording)
        choosing = choose_rigs(scene, shot.scene, recording, kind, referenced)
        is_rig = yield from with_label("Choosing rigs", choosing)
        recolour_templates(shot.templates.values(), created)
        instances = yield from _write_instances(scene, shot, recording, ~is_rig, created)
        data = b""
        if settings.use_debugger:
            data = yield from with_label("Packing", compress_in_steps(recording))
        # While a job runs, agents can be edited only from another window.
        if edits is None or len(current_context().window_manager.windows) > 1:
            edits = yield from find_edits_steps(scene)
        last = yield from with_label("Comparing agents", read_last_bake(scene, edits))
        has_ties = partial(may_have_ties_to_bones, scene)
        shot = without_control_bones(shot, recording.character[is_rig], scene, has_ties, created, temporary)
        rigs = RigWriter(shot, scene, last, update.journal, created, temporary)
        yield from with_label("Comparing agents", rigs.plan(recording, is_rig, partial(ties_to_parts, scene)))
        recording_id = stored_recording.recording_id_for(data)
        writing = _write_rigs(scene, rigs, recording, recording_id, instances, created)
        is_small = 2 * len(rigs.untouched) > len(rigs.plans)
        new = yield from update.run(writing, is_small=is_small)
        memory_estimate.return_free_memory()
        agents = {**rigs.untouched, **rigs.with_new_clips, **rigs.written}
        proxy = yield from update.run(proxy_steps(scene, shot, recording, agents, created), is_small=is_small)
    remove_preview(scene)
    update.show()
    replace_proxy(scene, proxy)
    rigs.eraser.drop_old_animation()
    for index, objects in rigs.untouched.items():
        _renumber_agent(objects, index, recording_id)
    warning = replace_bake(scene, new, EditedAgents() if discard_edits else edits)
    rigs.eraser.name_remaining_data()
    delete_caches_if_no_undo()
    stored_recording.store_recording(scene, data, recording_id, dataclasses.replace(recording))
    emitter_ids = [emitter.id for emitter in shot.scene.emitters]
    stored_recording.store_origins(scene, emitter_ids, select_agents(unfixed, fixed_agents))
    _store_report(
        scene, report._replace(overflows=(*report.overflows, *filter(None, [warning]))), notes, collisions
    )
    if settings.coloured_by:
        colours.recolour_new_bake(scene, agents_in(scene), instances)
    store_emitter_ids(scene)
    shrink_imported_spheres(scene)
    write_light_keys(scene, shot.scene)
    store_map(scene, trodden)
    store_source_checksum(scene, kind)
    memory_estimate.return_free_memory()
    show_new_proxy(scene)
    return recording


def preview_steps(
    scene: Scene, on_findings: OnFindings, *, is_interactive: bool
) -> Generator[Progress, None, Recording]:
    """Simulates the scene and shows stand-ins with their paths. Returns the recording."""
    with _tracking_job_data() as (created, temporary):
        simulating = _simulate(scene, temporary, on_findings, is_interactive, "INSTANCES")
        shot, unfixed, report = yield from simulating
        recording, _, notes = apply_fixes(shot.scene, unfixed, listed_clips(shot.scene))
        collisions = find_collisions(shot.scene, unfixed, recording)
        objects = build_preview(scene, shot, recording, created)
    show_preview(scene, objects)
    _store_report(scene, report, notes, collisions)
    store_emitter_ids(scene)
    return recording


def clear_bake(scene: Scene, *, discard_edits: bool) -> str:
    """Runs `clear_steps` to its end."""
    return run_to_end(clear_steps(scene, discard_edits=discard_edits))


def clear_steps(scene: Scene, *, discard_edits: bool) -> Generator[Progress, None, str]:
    """Removes the bake and any preview. Returns a warning if edited agents were set aside, or else ""."""
    edits = EditedAgents() if discard_edits else (yield from find_edits_steps(scene))
    yield Progress("Clearing", 0)
    hide_deleted_agents(scene)
    remove_preview(scene)
    replace_proxy(scene, None)
    warning = replace_bake(scene, NewBake(), edits)
    delete_caches_if_no_undo()
    stored_recording.store_recording(scene)
    store_lines(settings_of(scene).overflows, ())
    store_results(scene, ())
    store_collisions(scene, ())
    remove_light_keys(scene)
    store_map(scene, None)
    clear_sim_cache()
    return warning


def find_edits_steps(scene: Scene) -> Generator[Progress, None, EditedAgents]:
    """Runs `find_edits` as steps of a job, with a label for the progress bar."""
    return with_label("Looking for edits", find_edits(scene))


@contextmanager
def _tracking_job_data() -> Iterator[tuple[list[ID], list[ID]]]:
    """Yields the lists for created and temporary data, and turns a MemoryError into advice."""
    try:
        with tracking_new_data() as lists:
            yield lists
    except MemoryError:
        clear_sim_cache()
        raise memory_estimate.out_of_memory_error("more memory than is free") from None


def _simulate(
    scene: Scene, temporary: list[ID], on_findings: OnFindings, is_interactive: bool, output: str | None
) -> Generator[Progress, None, tuple[Shot, Recording, SimulationReport]]:
    """Reads, checks and simulates the scene. The recording that it returns has no fixes yet."""
    hide_deleted_agents(scene)
    store_scene_ids(scene)
    update_models(scene)
    shot = yield from read_shot(scene, temporary)
    memory_estimate.return_free_memory()
    sizes = _crowd_sizes(shot, [scaled_count(shot.scene, emitter) for emitter in shot.scene.emitters])
    check_object_count(scene, sizes, output)
    check_memory(scene, sizes, output)
    if is_interactive:
        yield from compile_kernels()
    yield PLANNING
    simulation = _start_simulation(scene, shot)
    on_findings(simulation.findings)
    return shot, *(yield from simulate_cached(shot.scene, simulation))


def _write_instances(
    scene: Scene, shot: Shot, recording: Recording, is_instance: Bools, created: list[ID]
) -> Generator[Progress, None, Object | None]:
    """Writes the instance cache, and returns the object that plays it, or None if all agents are rigs."""
    if not is_instance.any():
        return None
    output = settings_of(scene).output
    yield Progress("Writing the cache", 0)
    writer = InstanceCacheWriter(shot, recording, scene, created)
    size = memory_estimate.CACHE_ROW_BYTES * len(writer.position)
    folder = prepare_cache_folder(output.cache_folder, size) if output.cache_folder else None
    yield from writer.add_characters(is_instance, output.pose_memory * 1e6)
    yield Progress("Writing the cache", 0.5)
    obj = writer.finish(_INSTANCES, folder)
    track_new_caches(data for data in created if isinstance(data, Library))
    mark_baked(obj)
    show_stand_ins(obj, output.use_stand_ins)
    return obj


def _write_rigs(
    scene: Scene,
    rigs: RigWriter,
    recording: Recording,
    recording_id: int,
    instances: Object | None,
    created: list[ID],
) -> Generator[Progress, None, NewBake]:
    """Writes, colours and stamps the agents that have changed, and returns the whole of the new bake."""
    yield from with_label("Writing keys", rigs.write(recording, recording_id))
    colouring = colours.colour_written_agents(scene, recording, rigs.written, created)
    yield from with_label("Colouring agents", colouring)
    players = [instances, *crowd_layers(instances)] if instances else []
    changed = [*chain(*rigs.written.values(), *rigs.with_new_clips.values()), *players]
    table = load_stamp_table(bake_collections(scene).get(ALL_CROWDS)) if rigs.untouched else ()
    stamps = yield from with_label(
        "Stamping agents", stamp_objects(changed, table, chain(*rigs.untouched.values()))
    )
    player_names = [(obj, _INSTANCES if obj == instances else _LAYER) for obj in players]
    referred = {source.digest: source.referred for source in rigs.sources.values()}
    return NewBake(rigs.crowds(), [*rigs.pending_names, *player_names], players, stamps, referred)


def _renumber_agent(objects: list[Object], index: int, recording_id: int) -> None:
    """Marks an untouched agent, whose root comes first, as one of the new recording."""
    for obj in objects if agent_index(objects[0]) != index else ():
        renumber_stamp(obj, index)
    mark_agent(objects[0], index, recording_id)


def last_warnings(scene: Scene) -> list[str]:
    """Returns the warnings of the last bake or preview."""
    notes = (fix.note for fix in active_fixes(scene) if fix.note)
    collisions = (collision.message for _, collision, _ in standing_collisions(scene))
    return [*lines_in(settings_of(scene).overflows), *notes, *collisions]


def _store_report(
    scene: Scene, report: SimulationReport, fix_notes: dict[int, str], collisions: list[Collision]
) -> None:
    store_collisions(scene, collisions)
    store_lines(settings_of(scene).overflows, report.overflows)
    store_results(scene, report.outcomes)
    for number, fix in enumerate(active_fixes(scene)):
        fix.note = fix_notes.get(number, "")


def _start_simulation(scene: Scene, shot: Shot) -> Simulation:
    """Creates the simulation. It updates the shown routes and problem pins, even if that fails."""
    if are_routes_shown(scene):
        show_survey(scene, shot.scene)
    try:
        simulation = Simulation(shot.scene, debug=settings_of(scene).use_debugger)
    except PlacementError as error:
        show_findings(scene, [error.finding])
        raise
    show_findings(scene, simulation.findings)
    return simulation


def _crowd_sizes(shot: Shot, counts: list[int]) -> list[CrowdSize]:
    casts = ([shot.templates[name].parts for name in emitter.characters] for emitter in shot.scene.emitters)
    return crowd_sizes(list(zip(counts, casts, strict=True)))

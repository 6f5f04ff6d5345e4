"""Tells whether a bake is out of date, by a stored checksum of everything that it was made from."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...sim_core.animation.retargeting.library_motion import library_clip_named
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.values import Property
from ...sim_core.scene.actions.imposed_clips import clips_of_alarm, clips_of_place
from ...sim_core.scene.brain import State
from ...sim_core.scene.called_functions import clips_played_in
from ...sim_core.scene.controls import CONTROL_PARAMETERS
from ...sim_core.scene.rides import RIDING_CLIPS
from ...sim_core.scene.sub_brains import Brains, agent_properties, gait_choices
from ...sim_core.scene_file.common.properties import written_value
from ...sim_core.scene_file.common.table import normalize_name
from ...sim_core.scene_file.common.text import Document
from ..blender.bake_marks import is_baked
from ..blender.keyframes import animated_curves
from ..blender.stubs import mesh_data, not_none
from ..blender.time_stretching import shot_frames
from ..blender.units import frames_per_second, metres_per_unit
from ..brain_editor.kept_clips import clip_names_of
from ..characters.clips import clip_rows, state_clip_weights
from ..characters.riding.mounts import cast_of, ridden_by
from ..evaluation import bulk_checksums
from ..evaluation.checksums import Checksum, shows_edit
from ..exchange.common.locks import locked_clip_names
from ..exchange.common.place_objects import PlaceObjects, add_place_to_checksum
from ..exchange.read.cameras import render_aspect
from ..exchange.read.cues import active_fixes
from ..exchange.read.entities import EntityTables
from ..exchange.read.keyed_properties import add_keys, keyables_of
from ..exchange.read.notes import watched_objects
from ..exchange.read.scene import active_rigid_bodies
from ..exchange.read.winds import wind_settings, winds_in
from ..outputs.baked_agents import has_bake
from ..properties.access import (
    CONTROLS,
    objects_with_role,
    role_of,
    searching_roles_once,
    settings_of,
)
from ..properties.character import HanibalClip
from ..properties.character_parts import parts_of, source_of
from ..properties.cues import HanibalFix
from ..properties.environment import walking_table
from ..properties.output import distance_limit
from ..properties.ragdoll import changes_table

# For each role, the property group with the settings that its table in `EntityTables` leaves out.
_SETTINGS_GROUPS = {
    **{role: role.lower() for role in ("EMITTER", "TARGET", "GROUND", "AREA", "OBSTACLE", "HERO")},
    **{role: role.lower() for role in ("ESCALATOR", "LANE", "LIGHT", "CROSSING")},
    **dict.fromkeys(CONTROLS, "control"),
}
_COVERED_BY_DOCUMENT = ("properties", "brain", "preset", "goal", "other_goals", "enter", "leave")
_COSMETIC_FIELDS = ("at", "note", "unit", "hidden")


def store_source_checksum(scene: Scene, kind: str) -> None:
    """Stores the checksum at the end of a bake. `kind` is the kind of output that was made."""
    settings_of(scene).baked_from = f"{kind} {_source_checksum(scene, kind)}"


def is_out_of_date(scene: Scene) -> bool:
    """Tells whether the scene has changed since its bake. It is False where that cannot be told."""
    kind, _, stored = settings_of(scene).baked_from.partition(" ")
    if not (stored and has_bake(scene)):
        return False
    try:
        return shows_edit(stored, _source_checksum(scene, kind))
    except HanibalError:
        return True  # The scene had no such error when it was baked.


@searching_roles_once()
def _source_checksum(scene: Scene, kind: str) -> str:
    """Returns a checksum of everything in the scene that a bake with this kind of output depends on."""
    settings, render = settings_of(scene), scene.render
    tables, fixes = EntityTables(scene, with_unused_brains=False), active_fixes(scene)
    characters = {character for obj in tables.emitters for character in cast_of(obj)}
    characters |= {fix.character for fix in fixes if fix.character}
    checksum = Checksum(models={*characters, *map(source_of, characters)})
    checksum.add(shot_frames(scene), frames_per_second(scene), metres_per_unit(scene))
    simplified = render.simplify_subdivision_render, render.simplify_child_particles_render
    checksum.add(render.use_simplify and simplified)
    checksum.add(settings.seed, settings.preroll, settings.record, settings.use_debugger)
    if settings.density != 1:
        checksum.add("density", settings.density)
    if settings.keep_to != "right":
        checksum.add("keep to", settings.keep_to)
    if settings.drive_on != "RIGHT":
        checksum.add("drive on", settings.drive_on)
    errors = [problem for problem in tables.problems if problem.is_error]
    checksum.add(walking_table(settings.walking), errors)
    brains = _add_entities_and_brains(checksum, scene, tables)
    for obj in objects_with_role(scene, "ENTITY", *_SETTINGS_GROUPS):
        _add_role_object(checksum, obj)
    for place, parts in PlaceObjects(scene).parts.items():
        add_place_to_checksum(checksum, place, parts)
    clip_names = _clip_names(brains, fixes, characters, tables.emitters)
    clip_names.update(name for root in brains for name in gait_choices(brains, root))
    clip_names.update(RIDING_CLIPS if any(map(ridden_by, tables.emitters)) else ())
    clip_names.update(clips_played_in([brains, tables.cues, tables.by_object]))
    for table in (tables.by_object[obj] for obj in tables.places):
        clip_names.update(clips_of_place(table["kind"], table["clip"]))
    clip_names.update(note["clip"] for note in tables.cues["direction"] if note.get("clip"))
    for table in (tables.by_object[obj] for obj in tables.controls if role_of(obj) == "ALARM"):
        clip_names.update(clips_of_alarm(table["response"], table["clip"]))
    for character in sorted(characters, key=lambda obj: obj.name_full):
        character_values = checksum.values(settings_of(character).character, ("clips", "ragdoll"))
        character_values += changes_table(settings_of(character).character.ragdoll).items()
        rows = [checksum.values(row) for row in clip_rows(character) if _may_play(row, clip_names)]
        checksum.add(character_values, rows, sorted(map(checksum.refer_to, parts_of(character))))
    for obj in winds_in(scene) if any(settings_of(each).character.chains for each in characters) else ():
        checksum.add(checksum.object_values(obj), checksum.values(not_none(obj.field)), wind_settings(obj))
    _add_unlisted_clips(checksum, clip_names)
    checksum.add(list(map(checksum.values, fixes)))
    for name, cuts in watched_objects(scene).items():
        checksum.add(name, [(frame, checksum.refer_to(obj)) for frame, obj in cuts.items()])
    _add_rigid_bodies(checksum, scene)
    _add_output_settings(checksum, scene, kind)
    return str(checksum)


def _add_entities_and_brains(checksum: Checksum, scene: Scene, tables: EntityTables) -> Brains:
    """Adds properties and brains by their meaning, as sliders and nodes are tidied. Returns the brains."""
    document = tables.document({obj: {} for obj in tables.by_object})
    for slider in keyables_of(scene, tables):
        if slider.is_animated():
            add_keys(document, slider, np.array([0, 1]), np.zeros_like([slider.read()] * 2))
            curves = (curve for curve in animated_curves(slider.data) if curve.data_path in slider.paths)
            checksum.add(slider.name, slider.property, list(map(checksum.curve_values, curves)))
    brains = tables.reader.brains()
    for table in document["emitter"]:
        table["properties"] = _without_defaults(table["properties"], agent_properties(brains, table["brain"]))
    for kind, parameters in CONTROL_PARAMETERS.items():
        document[kind] = [_without_defaults(table, parameters) for table in document[kind]]
    plain_brains = [_without_cosmetics(brains[name]) for name in sorted(brains)]
    checksum.add(document | {"brain": plain_brains, "former_names": None})
    return brains


def _without_defaults(values: Document, declared: Mapping[str, Property]) -> Document:
    return {
        name: value
        for name, value in sorted(values.items())
        if name not in declared or value != written_value(declared[name].default)
    }


def _without_cosmetics(part: object) -> object:
    """Converts a brain, or a part of one, to plain values without notes and node locations."""
    if dataclasses.is_dataclass(part):
        names = (field.name for field in dataclasses.fields(part))
        return [_without_cosmetics(getattr(part, name)) for name in names if name not in _COSMETIC_FIELDS]
    if isinstance(part, Mapping):
        return {key: _without_cosmetics(value) for key, value in part.items()}
    return list(map(_without_cosmetics, part)) if isinstance(part, list | tuple) else part


def _add_role_object(checksum: Checksum, obj: Object) -> None:
    role, settings = role_of(obj), settings_of(obj)
    object_values, group = checksum.object_values(obj), _SETTINGS_GROUPS.get(role)
    group_values = checksum.values(getattr(settings, group), _COVERED_BY_DOCUMENT) if group else False
    checksum.add(role, object_values, group_values)
    if role == "EMITTER":
        is_weighted = obj.type == "MESH" and settings.emitter.density.attribute in obj.vertex_groups
        weights = is_weighted and bulk_checksums.cached_weights_checksum(mesh_data(obj))
        checksum.add(obj.name, bool(settings.emitter.lock), weights)


def _clip_names(
    brains: Brains, fixes: Sequence[HanibalFix], characters: Iterable[Object], emitters: Sequence[Object]
) -> set[str]:
    """Returns the names by which states, fixes, State Clips and locked crowds ask for clips."""
    states = (state for brain in brains.values() for state in brain.states)
    askers: list[State | HanibalFix] = [*states, *fixes]
    names = {name for asker in askers for name in (asker.clip, asker.gesture)}
    names.update(name for obj in characters for clips in state_clip_weights(obj).values() for name in clips)
    names.update(name for obj in emitters for name in locked_clip_names(obj))
    return {normalize_name(name) for name in names if name}


def _may_play(row: HanibalClip, names: set[str]) -> bool:
    """Tells whether a bake may play a character's clip. Reading all the others would take longer than it."""
    own = {
        normalize_name(row.name),
        normalize_name(row.alias),
        *(clip_names_of(row.action) if row.action else ()),
    }
    # A clip stands in for the built-in one of which it has another name.
    meant = {library_clip_named(name) for name in names} - {None} if any(map(library_clip_named, own)) else ()
    if any(library_clip_named(name) in meant for name in own):
        return True
    return row.role != "NONE" or not set(map(str.casefold, own)).isdisjoint(map(str.casefold, names))


def _add_unlisted_clips(checksum: Checksum, names: set[str]) -> None:
    """Adds the actions that have these names. A state can play one that no character lists."""
    for action in bpy.data.actions if names else ():
        if not is_baked(action) and clip_names_of(action) & names:
            checksum.add(checksum.refer_to(action))


def _add_rigid_bodies(checksum: Checksum, scene: Scene) -> None:
    """Adds the rigid body world if it moves an object with a role, since any body may hit that one."""
    roles = ("ENTITY", "TARGET", "OBSTACLE")
    if scene.rigidbody_world and active_rigid_bodies(objects_with_role(scene, *roles), scene):
        checksum.add(scene.gravity[:], checksum.values(scene.rigidbody_world))


def _add_output_settings(checksum: Checksum, scene: Scene, kind: str) -> None:
    output = settings_of(scene).output
    checksum.add(output.kind)
    if kind != "RIGS":
        checksum.add(output.pose_memory, output.cache_folder)
    if kind == "MIXED":
        checksum.add(distance_limit(scene), output.most_rigs, sorted(output.picked.keys()))
    if kind == "MIXED" and output.most_rigs:
        markers = [marker for marker in scene.timeline_markers if marker.camera]
        cuts: list[tuple[int, Object | None]] = [(marker.frame, marker.camera) for marker in markers]
        for frame, camera in cuts or [(0, scene.camera)]:
            checksum.add(frame, render_aspect(scene), camera and checksum.refer_to(camera))

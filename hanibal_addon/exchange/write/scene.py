"""Writes a `Scene` as objects and settings in a Blender scene."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import ID, Object

from ....sim_core.base import limits
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.character import Character
from ....sim_core.scene.controls import control_label
from ....sim_core.scene.model import Area, Emitter, Entity, Ground, Obstacle, Scene, Target
from ....sim_core.scene.rides import emitters_as_written
from ....sim_core.scene_file.characters import ROLES, RUN_SPEED
from ...blender.units import metres_per_unit
from ...brain_editor.write import write_trees
from ...characters.setup import set_up_character
from ...properties.access import role_of, set_goals, settings_of, split_names, store_emitter_ids
from ...properties.cues import HanibalCue
from ...properties.declared import store_settings
from ...properties.former_names import store_names
from ...properties.object_and_scene import HanibalObject
from ...properties.ragdoll import store_changes
from ...properties.text_lines import lines_in, store_lines
from ..common.locks import characters_by_name
from ..common.name_resolution import NameResolver
from ..common.new_objects import new_role_object
from ..common.renaming import Renaming
from ..escalators.objects import new_escalator_object
from ..read.brain_check import update_property_rows
from .controls import new_control_object, write_entity, write_exits
from .cues import Objects, write_direction, write_event, write_fix, write_keyframes
from .emitters import write_emitter, write_rides
from .outcomes import write_director
from .places import new_place_object, write_place
from .shape_changes import write_changes, write_track
from .traffic import write_traffic
from .winds import new_wind_object


def write_scene(shot: Scene, scene: bpy.types.Scene, name: str) -> list[str]:
    """Adds a collection of objects and sets the timeline. Returns notes on what could not be matched."""
    notes = _write_timeline(shot, scene)
    store_settings(settings_of(scene).walking, shot.walking)
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    scale = 1 / metres_per_unit(scene)
    frames = range(shot.first_frame - math.ceil(shot.preroll * shot.fps), shot.first_frame + shot.frames)

    def add(role: str, entry: Emitter | Target | Entity | Ground | Area | Obstacle) -> Object:
        shape = None if isinstance(entry, Entity) else entry.shape
        # Blender would only number an emitter that is called like its character.
        namesake = bpy.data.objects.get(entry.name) if isinstance(entry, Emitter) else None
        suffix = " emitter" if namesake and role_of(namesake) != "EMITTER" else ""
        obj = new_role_object(entry.name + suffix, role, shape, collection, scale)
        if not isinstance(entry, Area) and entry.track:
            write_track(obj, entry.track, frames, scale)
        return obj

    # Targets, places and entities take their names first, because brains name them.
    targets = {target.name: add("TARGET", target) for target in shot.targets}
    targets |= {place.name: new_place_object(place, collection, scale) for place in shot.places}
    for target in shot.targets:
        _write_target(targets[target.name], target, targets, scale)
    entities = {entity.name: add("ENTITY", entity) for entity in shot.entities}
    for entity in shot.entities:
        entities[entity.name].location = [part * scale for part in entity.position]
        entities[entity.name].rotation_euler.z = entity.heading
    controls = {control.name: new_control_object(control, collection, scale) for control in shot.controls}
    entities |= targets | controls
    for place in shot.places:
        write_place(entities[place.name], place, entities, scale)
    for entity in (*(item.entity for item in (*shot.targets, *shot.places, *shot.controls)), *shot.entities):  # type: ignore[attr-defined]
        write_entity(settings_of(entities[entity.name]).entity, entity)
    for control in shot.controls:
        write_exits(controls[control.name], control, targets)
    world = settings_of(scene).world
    replaced = (name for name in shot.world.properties if name in world.properties)
    notes += [f'The world\'s "{name}" has been replaced.' for name in replaced]
    write_entity(world, shot.world)
    for ground in shot.grounds:
        store_settings(settings_of(add("GROUND", ground)).ground, ground, scale)
    for escalator in shot.escalators:
        new_escalator_object(escalator, collection, scale)
    for wind in shot.winds:
        new_wind_object(wind, collection, scale, frames)
    for area in shot.areas:
        store_settings(settings_of(add("AREA", area)).area, area, scale)
    for obstacle in shot.obstacles:
        _write_obstacle(add("OBSTACLE", obstacle), obstacle, scale)
    # Only a tree can hold keys.
    keyed_brains = {keyed.name for keyed in shot.keyed if keyed.owner == "brain"}
    trees = write_trees(
        replace(brain, is_preset=False) if name in keyed_brains else brain
        for name, brain in shot.brains.items()
    )
    notes += [f'Brain "{old}" is called "{new}" here.' for old, new in _new_names(trees).items()]
    matches = {key: _match_character(character, scene, notes) for key, character in shot.characters.items()}
    characters = {key: obj for key, obj in matches.items() if obj}
    emitters = {emitter.name: add("EMITTER", emitter) for emitter in emitters_as_written(shot)}
    for emitter in emitters_as_written(shot):
        notes += write_rides(emitters[emitter.name], emitter, emitters, characters, entities)
        write_emitter(emitters[emitter.name], emitter, trees, entities, characters, scale)
    write_traffic(shot, emitters, collection, scale)
    for name, obj in (*entities.items(), *emitters.items()):
        if obj.name != name:
            label = control_label(role_of(obj).lower()).capitalize()
            notes.append(f'{label} "{name}" is called "{obj.name}" here.')
    for name, data in (*entities.items(), *emitters.items(), *trees.items()):
        store_names(data, list(dict.fromkeys([name, data.name])), shot.seed_name(name))
    store_emitter_ids(scene)
    update_property_rows(collection.objects)
    owners: dict[str, Any] = {"entity": entities, "emitter": emitters, "brain": trees}
    owners["world"] = {"world": scene}
    for keyed in shot.keyed:
        write_keyframes(owners[keyed.owner][keyed.name], keyed)
    events = [write_event(scene, event, emitters, entities) for event in shot.events]
    directions = [
        write_direction(scene, cue, emitters, entities, trees, collection, scale) for cue in shot.directions
    ]
    for fix in shot.fixes:
        emitter_object, character = emitters.get(fix.agent.emitter), characters.get(fix.character or "")
        write_fix(scene, fix, emitter_object, character, collection, scale)
    owners["event"] = {cue.name: marker for cue, marker in zip(shot.events, events, strict=True)}
    owners["direction"] = {cue.name: marker for cue, marker in zip(shot.directions, directions, strict=True)}
    notes += write_director(shot, scene, owners, collection, scale)
    new_emitters, new_entities = _new_names(emitters), _new_names({**trees, **entities})
    for marker in (*events, *directions):
        usual = NameResolver(scene).renaming_for()
        _rename_in_cue(settings_of(marker), replace(usual, emitters=new_emitters, entities=new_entities))
    rows = [world.properties[name] for name in shot.world.properties]
    for settings in (settings_of(obj) for obj in collection.objects if role_of(obj) != "NONE"):
        _rename_in_groups(settings, new_emitters)
        rows += [*settings.entity.properties, *settings.entity.settings, *settings.emitter.properties]
    for row in rows:
        if row.entity and (imported := entities.get(row.entity.name)) and imported != row.entity:
            row.entity = imported
    return notes


def _new_names(imported: Mapping[str, ID]) -> dict[str, str]:
    """Returns the name that Blender gave to each of these, where it could not keep its own."""
    return {name: data.name for name, data in imported.items() if data.name != name}


def _rename_in_cue(cue: HanibalCue, renaming: Renaming) -> None:
    """Writes new names into a cue: a marker is in no collection that would tell which namesake it means."""
    cue.group, cue.where = _renamed_comma_list(cue.group, renaming.emitters), renaming.code(cue.where)
    store_lines(cue.code, renaming.table({"do": lines_in(cue.code)})["do"])


def _rename_in_groups(settings: HanibalObject, emitters: Mapping[str, str]) -> None:
    """Writes the new names of emitters into an object's group fields, since each is also a group."""
    for owner in (settings.control, settings.obstacle):
        if owner.heeded_by:
            owner.heeded_by = _renamed_comma_list(owner.heeded_by, emitters)
    for used in (settings.place, settings.lane):
        if used.used_by:
            used.used_by = _renamed_comma_list(used.used_by, emitters)
    if settings.place.served_by:
        settings.place.served_by = _renamed_comma_list(settings.place.served_by, emitters)
    if settings.outcome.group:
        settings.outcome.group = _renamed_comma_list(settings.outcome.group, emitters)


def _renamed_comma_list(listed: str, names: Mapping[str, str]) -> str:
    return ", ".join(names.get(name, name) for name in split_names(listed))


def _write_timeline(shot: Scene, scene: bpy.types.Scene) -> list[str]:
    """Sets the frame range and rate, and returns notes. Blender has no frames before 0: they pre-roll."""
    early, last = max(-shot.first_frame, 0), shot.first_frame + shot.frames - 1
    preroll, most = shot.preroll + early / shot.fps, scene.bl_rna.properties["frame_end"].hard_max  # type: ignore[attr-defined]
    if not 0 <= last <= most or preroll > limits.PREROLL_SECONDS:
        raise HanibalError(
            f"The shot runs from frame {shot.first_frame} to {last}, and Blender's frames from 0 to {most}. "
            'Change its "first_frame", with its other frame numbers.'
        )
    scene.render.fps = max(round(shot.fps), 1)
    scene.render.fps_base = scene.render.fps / shot.fps
    scene.render.frame_map_old = scene.render.frame_map_new = 100
    scene.frame_start, scene.frame_end = shot.first_frame + early, last
    settings = settings_of(scene)
    store_settings(settings, replace(shot, preroll=preroll), 1 / metres_per_unit(scene))
    settings.record = ", ".join(shot.record)
    note = f"Blender starts on frame 0, so the {early} frames before it are pre-roll"
    return [f"{note}, and this is another take."] if early else []


def _write_target(obj: Object, target: Target, targets: Objects, scale: float) -> None:
    settings = settings_of(obj).target
    settings.arrival = target.arrival.upper()
    settings.wait_min, settings.wait_max = target.wait
    set_goals(settings, [targets[name] for name in target.next])
    obj.location.z = target.entity.position[2] * scale
    write_changes(obj, target, scale)


def _write_obstacle(obj: Object, obstacle: Obstacle, scale: float) -> None:
    settings = settings_of(obj).obstacle
    store_settings(settings, obstacle, scale)
    settings.heeded_by = ", ".join(obstacle.heeded_by)
    if obstacle.heights:
        spans = [obstacle.heights, *(change.heights for change in obstacle.changes if change.heights)]
        obj.location.z = obstacle.heights.min * scale
        settings.height = max(top - bottom for bottom, top in spans) * scale
    write_changes(obj, obstacle, scale)


def _match_character(character: Character, scene: bpy.types.Scene, notes: list[str]) -> Object | None:
    """Returns the object of a character's name, as a scene file holds no rigs. It keeps its settings."""
    root = characters_by_name().get(character.name) or bpy.data.objects.get(character.name)
    if root is None or role_of(root) not in ("NONE", "CHARACTER"):
        notes.append(f'There is no rig "{character.name}" in this file, so its agents are stand-ins.')
        return None
    if role_of(root) == "CHARACTER":
        return root
    if root.library or root.override_library:
        remedy = "Press Character, and choose that."
        notes.append(f'"{root.name}" is linked, so its agents are stand-ins. {remedy}')
        return None
    settings_of(root).character.vehicle.is_vehicle = bool(character.vehicle)
    actions, roles, height = bpy.data.actions, {}, (character.height or 0) / metres_per_unit(scene)
    for role in ROLES:
        listed = getattr(character, role).items()
        if found := {actions[name]: weight for name, weight in listed if name in actions}:
            roles[role.upper()] = found
    try:
        variety = {key: getattr(character, key) for key in ("size", "tempo", "individuality")}
        set_up_character(root, scene, roles, height=height, **variety)
    except HanibalError as error:
        notes.append(f"{error} Until then its agents are stand-ins.")
        return None
    settings = settings_of(root).character
    settings.run_speed = 0 if character.run_speed == RUN_SPEED else character.run_speed
    store_changes(settings.ragdoll, character.ragdoll_changes)
    for state, weights in character.state_clips.items():
        for clip, weight in weights.items():
            row = settings.state_clips.add()
            row.name, row.clip, row.weight = state, clip, weight
    return root

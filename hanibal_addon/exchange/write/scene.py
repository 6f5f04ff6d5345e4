"""A `Scene` as objects and settings in a Blender scene."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import bpy

from ....sim_core.base import limits
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.character import Character
from ....sim_core.scene.controls import phrase_of
from ....sim_core.scene.model import Area, Emitter, Entity, Ground, Obstacle, Scene, Target
from ....sim_core.scene_file.characters import ROLES, RUN_SPEED
from ...blender.units import metres_per_unit
from ...brain_editor.write import write_trees
from ...characters.setup import take_in
from ...properties.access import names_in, role_of, set_goals, settings_of, settle_emitters
from ...properties.declared import store_settings
from ...properties.former_names import store_names
from ...properties.lines import lines_in, store_lines
from ..common.create import new_control
from ..common.locks import characters_by_name
from ..common.name_resolution import Meanings
from ..read.brain_check import update_sliders
from .controls import new_placed, write_entity
from .cues import write_direction, write_event, write_fix, write_keyed
from .emitters import write_emitter
from .outcomes import write_director
from .shape_changes import follow_track, write_changes


def write_scene(shot: Scene, scene: bpy.types.Scene, name: str) -> list[str]:
    """Adds a collection of objects and sets the timeline. Returns notes on what could not be matched."""
    notes = _write_timeline(shot, scene)
    store_settings(settings_of(scene).walking, shot.walking)
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    scale = 1 / metres_per_unit(scene)
    frames = range(shot.first_frame - math.ceil(shot.preroll * shot.fps), shot.first_frame + shot.frames)

    def add(role: str, entry: Emitter | Target | Entity | Ground | Area | Obstacle) -> Any:
        obj = new_control(
            _name_for(entry), role, None if isinstance(entry, Entity) else entry.shape, collection, scale
        )
        if not isinstance(entry, Ground | Area) and entry.track:
            follow_track(obj, entry.track, frames, scale)
        return obj

    # Targets and entities take their names first, because brains name them.
    targets = {target.name: add("TARGET", target) for target in shot.targets}
    for target in shot.targets:
        _write_target(settings_of(targets[target.name]).target, target, targets)
        targets[target.name].location.z = target.entity.position[2] * scale
        write_changes(targets[target.name], target, scale)
    entities = {entity.name: add("ENTITY", entity) for entity in shot.entities}
    for entity in shot.entities:
        entities[entity.name].location = [part * scale for part in entity.position]
        entities[entity.name].rotation_euler.z = entity.heading
    entities |= targets | {control.name: new_placed(control, collection, scale) for control in shot.controls}
    for entity in (*(each.entity for each in (*shot.targets, *shot.controls)), *shot.entities):  # type: ignore[attr-defined]
        write_entity(settings_of(entities[entity.name]).entity, entity)
    world = settings_of(scene).world
    notes += [
        f'The world\'s "{name}" has been replaced.'
        for name in shot.world.properties
        if name in world.properties
    ]
    write_entity(world, shot.world)
    for ground in shot.grounds:
        store_settings(settings_of(add("GROUND", ground)).ground, ground, scale)
    for area in shot.areas:
        store_settings(settings_of(add("AREA", area)).area, area, scale)
    for obstacle in shot.obstacles:
        _write_obstacle(add("OBSTACLE", obstacle), obstacle, scale)
    # Only a tree can hold keys.
    keyed_brains = {keyed.name for keyed in shot.keyed if keyed.owner == "brain"}
    trees = write_trees(
        dataclasses.replace(brain, is_preset=False) if name in keyed_brains else brain
        for name, brain in shot.brains.items()
    )
    notes += [
        f'Brain "{name}" is called "{tree.name}" here.' for name, tree in trees.items() if tree.name != name
    ]
    characters = {
        key: _match_character(character, scene, notes) for key, character in shot.characters.items()
    }
    emitters = {emitter.name: add("EMITTER", emitter) for emitter in shot.emitters}
    for emitter in shot.emitters:
        write_emitter(emitters[emitter.name], emitter, trees, entities, characters, scale)
    notes += [
        f'{phrase_of(role_of(obj).lower()).capitalize()} "{name}" is called "{obj.name}" here.'
        for name, obj in (*entities.items(), *emitters.items())
        if obj.name != name
    ]
    for name, data in (*entities.items(), *emitters.items(), *trees.items()):
        store_names(data, list(dict.fromkeys([name, data.name])), shot.first_name(name))
    settle_emitters(scene)
    update_sliders(collection.objects)
    owners = {"world": {"world": scene}, "entity": entities, "emitter": emitters, "brain": trees}
    for keyed in shot.keyed:
        write_keyed(owners[keyed.owner][keyed.name], keyed)
    markers = [write_event(scene, event, emitters, entities) for event in shot.events]
    markers += [write_direction(scene, each, emitters, entities, trees) for each in shot.directions]
    for fix in shot.fixes:
        write_fix(
            scene,
            fix,
            emitters.get(fix.agent.emitter),
            characters.get(fix.character or ""),
            collection,
            scale,
        )
    named = iter(markers)
    for kind, cues in (("event", shot.events), ("direction", shot.directions)):
        owners[kind] = {cue.name: next(named) for cue in cues}
    notes += write_director(shot, scene, owners, collection, scale)
    new_emitters, new_entities = (
        {name: data.name for name, data in own.items() if data.name != name}
        for own in (emitters, trees | entities)
    )
    follow_new_names(markers, new_emitters, new_entities)
    _follow_in_fields(collection, new_emitters)
    rows = [world.properties[name] for name in shot.world.properties]
    for settings in (settings_of(obj) for obj in collection.objects if role_of(obj) != "NONE"):
        rows += [*settings.entity.properties, *settings.entity.settings, *settings.emitter.properties]
    for row in rows:
        imported = row.entity and entities.get(row.entity.name)
        if imported and imported != row.entity:
            row.entity = imported
    return notes


def follow_new_names(
    markers: list[Any], emitters: Mapping[str, str], entities: Mapping[str, str] | None = None
) -> None:
    """From old names to new. A marker is in no collection that would tell which namesake it means."""
    for marker in markers:
        cue, usual = settings_of(marker), Meanings(marker.id_data).seen_from()
        renaming = dataclasses.replace(
            usual, emitters=emitters, entities=emitters if entities is None else entities
        )
        cue.group, cue.where = _renamed(cue.group, emitters), renaming.code(cue.where)
        store_lines(cue.code, renaming.table({"do": lines_in(cue.code)})["do"])


def _follow_in_fields(collection: Any, emitters: Mapping[str, str]) -> None:
    """An emitter's name is also a group."""
    for settings in (settings_of(obj) for obj in collection.objects if role_of(obj) != "NONE"):
        for owner, key in (
            (settings.control, "heeded_by"),
            (settings.obstacle, "heeded_by"),
            (settings.outcome, "group"),
        ):
            if listed := getattr(owner, key):
                setattr(owner, key, _renamed(listed, emitters))


def _renamed(listed: str, names: Mapping[str, str]) -> str:
    return ", ".join(names.get(name, name) for name in names_in(listed))


def _name_for(entry: Any) -> str:
    """Blender would only number an emitter that is called like its character."""
    namesake = bpy.data.objects.get(entry.name) if isinstance(entry, Emitter) else None
    return f"{entry.name} emitter" if namesake and role_of(namesake) != "EMITTER" else entry.name


def _write_timeline(shot: Scene, scene: bpy.types.Scene) -> list[str]:
    """Blender's scenes start on frame 0 at the earliest. Any before it become pre-roll."""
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
    store_settings(settings, dataclasses.replace(shot, preroll=preroll), 1 / metres_per_unit(scene))
    settings.record = ", ".join(shot.record)
    note = (
        f"Blender starts on frame 0, so the {early} frames before it are pre-roll, and this is another take."
    )
    return [note] if early else []


def _write_target(settings: Any, target: Target, targets: Mapping[str, Any]) -> None:
    settings.arrival = target.arrival.upper()
    settings.wait_min, settings.wait_max = target.wait
    set_goals(settings, [targets[name] for name in target.next])


def _write_obstacle(obj: Any, obstacle: Obstacle, scale: float) -> None:
    settings = settings_of(obj).obstacle
    store_settings(settings, obstacle, scale)
    settings.heeded_by = ", ".join(obstacle.heeded_by)
    if obstacle.heights:
        spans = [obstacle.heights, *(change.heights for change in obstacle.changes if change.heights)]
        obj.location.z = obstacle.heights.min * scale
        settings.height = max(top - bottom for bottom, top in spans) * scale
    write_changes(obj, obstacle, scale)


def _match_character(character: Character, scene: bpy.types.Scene, notes: list[str]) -> Any:
    """A scene file holds no rigs: a character is the object of its name, and keeps its own settings."""
    root = characters_by_name().get(character.name) or bpy.data.objects.get(character.name)
    if root is None or role_of(root) not in ("NONE", "CHARACTER"):
        notes.append(f'There is no rig "{character.name}" in this file, so its agents are stand-ins.')
        return None
    if role_of(root) == "NONE" and (root.library or root.override_library):
        notes.append(
            f'"{root.name}" is linked, so its agents are stand-ins. Press Character, and choose that.'
        )
        return None
    if role_of(root) == "NONE":
        roles = {
            role.upper(): {
                bpy.data.actions[name]: weight
                for name, weight in getattr(character, role).items()
                if name in bpy.data.actions
            }
            for role in ROLES
        }
        height = (character.height or 0) / metres_per_unit(scene)
        try:
            take_in(
                root,
                scene,
                {role: own for role, own in roles.items() if own},
                height=height,
                size=character.size,
                tempo=character.tempo,
            )
        except HanibalError as error:
            notes.append(f"{error} Until then its agents are stand-ins.")
            return None
        settings = settings_of(root).character
        settings.run_speed = 0 if character.run_speed == RUN_SPEED else character.run_speed
        for state, weights in character.state_clips.items():
            for clip, weight in weights.items():
                row = settings.state_clips.add()
                row.name, row.clip, row.weight = state, clip, weight
    return root

"""A `Scene` as objects and settings in a Blender scene."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...sim_core.errors import HanibalError
from ...sim_core.features.library import current_registry
from ...sim_core.scene.model import Area, Character, Emitter, Entity, Ground, Obstacle, Scene, Target, Track
from ...sim_core.scene.read_character import ROLES, RUN_SPEED
from ...sim_core.stage.keys import LINEAR, Keys
from .. import compat
from ..brain_editor.write import give_brain, write_trees
from ..characters.intake import take_in
from ..curves import write_keys
from ..properties.access import role_of, set_characters, set_goals, settings_of, settle_emitters
from ..properties.lines import lines_in, store_code
from ..properties.rows import declare, set_value
from ..properties.scenery import store_door, store_walking
from ..units import metres_per_unit
from .check import update_sliders
from .create import new_control

_OLD_NAME = "Code that names it still has the old name."


def write_scene(shot: Scene, scene: bpy.types.Scene, name: str) -> list[str]:
    """Adds a collection of objects and sets the timeline. Returns notes on what could not be matched."""
    notes: list[str] = []
    _write_timeline(shot, scene)
    store_walking(settings_of(scene).walking, shot.walking)
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    scale = 1 / metres_per_unit(scene)

    def add(role: str, entry: Emitter | Target | Entity | Ground | Area | Obstacle) -> Any:
        obj = new_control(
            entry.name, role, None if isinstance(entry, Entity) else entry.shape, collection, scale
        )
        if obj.name != entry.name and isinstance(entry, Emitter | Target | Entity):
            notes.append(f'{role.capitalize()} "{entry.name}" is called "{obj.name}" here. {_OLD_NAME}')
        if not isinstance(entry, Ground | Area) and entry.track:
            _animate(obj, entry.track, collection, scale)
        return obj

    # Targets and entities take their names first, because brains name them.
    targets = {target.name: add("TARGET", target) for target in shot.targets}
    for target in shot.targets:
        _write_target(settings_of(targets[target.name]).target, target, targets)
        targets[target.name].location.z = target.entity.position[2] * scale
    entities = {entity.name: add("ENTITY", entity) for entity in shot.entities}
    for entity in shot.entities:
        entities[entity.name].location = [part * scale for part in entity.position]
        entities[entity.name].rotation_euler.z = entity.heading
    for entity in (*(target.entity for target in shot.targets), *shot.entities):
        write_entity(settings_of((targets | entities)[entity.name]).entity, entity)
    world = settings_of(scene).world
    notes += [
        f'The world\'s "{name}" has been replaced.'
        for name in shot.world.properties
        if name in world.properties
    ]
    write_entity(world, shot.world)
    for ground in shot.grounds:
        settings_of(add("GROUND", ground)).ground.cost = ground.cost
    for area in shot.areas:
        settings_of(add("AREA", area)).area.cost = area.cost
    for obstacle in shot.obstacles:
        _write_obstacle(add("OBSTACLE", obstacle), obstacle, scale)
    trees = write_trees(shot.brains.values())
    notes += [
        f'Brain "{name}" is called "{tree.name}" here. {_OLD_NAME}'
        for name, tree in trees.items()
        if tree.name != name
    ]
    characters = {
        key: _match_character(character, scene, notes) for key, character in shot.characters.items()
    }
    for emitter in shot.emitters:
        _write_emitter(settings_of(add("EMITTER", emitter)).emitter, emitter, trees, targets, characters)
    settle_emitters(scene)
    update_sliders(collection.objects)
    rows = [world.properties[name] for name in shot.world.properties]
    for settings in (settings_of(obj) for obj in collection.objects if role_of(obj) != "NONE"):
        rows += [*settings.entity.properties, *settings.entity.settings, *settings.emitter.properties]
    for row in rows:
        imported = row.entity and (targets | entities).get(row.entity.name)
        if imported and imported != row.entity:
            row.entity = imported
    return notes


def _write_timeline(shot: Scene, scene: bpy.types.Scene) -> None:
    scene.render.fps = max(round(shot.fps), 1)
    scene.render.fps_base = scene.render.fps / shot.fps
    scene.frame_start, scene.frame_end = shot.first_frame, shot.first_frame + shot.frames - 1
    settings = settings_of(scene)
    settings.seed, settings.preroll, settings.record = shot.seed, shot.preroll, ", ".join(shot.record)


def write_entity(settings: Any, entity: Entity) -> None:
    """It adds to what is there, as the world's settings need."""
    settings.kind, settings.groups = entity.kind or "", ", ".join(entity.groups)
    kind = current_registry().controls.get(settings.kind)
    for name, declared in entity.properties.items():
        if kind and name in kind.properties:
            set_value(settings.settings, name, declared.default)
        else:
            declare(settings.properties.get(name) or settings.properties.add(), name, declared)
    code = "\n".join(lines_in(settings.perform))
    if f"\n{entity.perform}\n" not in f"\n{code}\n":
        store_code(settings.perform, "\n".join(filter(None, [code, entity.perform])))


def _write_target(settings: Any, target: Target, targets: Mapping[str, Any]) -> None:
    settings.arrival = target.arrival.upper()
    settings.wait_min, settings.wait_max = target.wait
    set_goals(settings, [targets[name] for name in target.next])


def _write_obstacle(obj: Any, obstacle: Obstacle, scale: float) -> None:
    settings = settings_of(obj).obstacle
    store_door(settings, obstacle.opens, obstacle.closes)
    if obstacle.heights:
        bottom, top = obstacle.heights
        obj.location.z, settings.height = bottom * scale, (top - bottom) * scale


def _write_emitter(
    settings: Any,
    emitter: Emitter,
    trees: dict[str, Any],
    targets: Mapping[str, Any],
    characters: Mapping[str, Any],
) -> None:
    # Unsettled, it gives way to an emitter that has this id already.
    settings.random_id, settings.settled_name, settings.count = emitter.id, "", emitter.count
    give_brain(settings, emitter.brain, trees)
    settings.groups, settings.friends = ", ".join(emitter.groups), emitter.friends
    set_goals(settings, [targets[name] for name in emitter.goals])
    set_characters(
        settings,
        {characters[name]: weight for name, weight in emitter.characters.items() if characters[name]},
    )
    if emitter.heading is not None:
        settings.use_heading, settings.heading = True, emitter.heading
    if emitter.start_frame is not None:
        settings.use_start_frame, settings.start_frame = True, emitter.start_frame
    for name, value in emitter.properties.items():
        set_value(settings.properties, name, value)


def _match_character(character: Character, scene: bpy.types.Scene, notes: list[str]) -> Any:
    """A scene file holds no rigs: a character is the object of its name, and keeps its own settings."""
    root = bpy.data.objects.get(character.name)
    if root is None or settings_of(root).role not in ("NONE", "CHARACTER"):
        notes.append(f'There is no rig "{character.name}" in this file, so its agents are stand-ins.')
        return None
    if settings_of(root).role == "NONE":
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


def _animate(obj: Any, track: Track, collection: bpy.types.Collection, scale: float) -> None:
    """The keys go on a parent, since a track turns about a point of its own."""
    carrier = bpy.data.objects.new(f"{obj.name} motion", None)
    collection.objects.link(carrier)
    action, curves = compat.new_action(carrier.name)
    channels = [("location", axis, track.position[:, axis] * scale) for axis in range(3)]
    for path, index, values in [*channels, ("rotation_euler", 2, track.heading - track.heading[0])]:
        write_keys(curves.new(path, index=index), Keys(track.frames, values, np.full(len(values), LINEAR)))
    compat.play(carrier.animation_data_create(), action)
    obj.parent = carrier
    obj.matrix_parent_inverse = Matrix.Translation((-track.position[0] * scale).tolist())

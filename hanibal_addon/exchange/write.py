"""A `Scene` as objects and settings in a Blender scene."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...sim_core.errors import HanibalError
from ...sim_core.scene.file import brain_document
from ...sim_core.scene.model import FORMAT, Character, Emitter, Obstacle, Scene, Target, Track
from ...sim_core.scene.text import toml_text
from ...sim_core.stage.keys import LINEAR, Keys
from .. import compat
from ..characters.intake import take_in
from ..characters.puppet import GAITS
from ..curves import write_keys
from ..properties.access import settings_of, settle_emitters
from ..properties.brain_texts import new_brain_text
from ..properties.values import store_value
from ..units import metres_per_unit
from .create import new_control


def write_scene(shot: Scene, scene: bpy.types.Scene, name: str) -> list[str]:
    """Adds a collection of objects and sets the timeline. Returns notes on what could not be matched."""
    notes: list[str] = []
    _write_timeline(shot, scene)
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    scale = 1 / metres_per_unit(scene)

    def add(role: str, entry: Emitter | Target | Obstacle) -> Any:
        obj = new_control(entry.name, role, entry.shape, collection, scale)
        if entry.track:
            _animate(obj, entry.track, collection, scale)
        return obj

    # Targets take their names first, because brains name them.
    targets = {target.name: add("TARGET", target) for target in shot.targets}
    for target in shot.targets:
        settings_of(targets[target.name]).target.arrival = target.arrival.upper()
        if targets[target.name].name != target.name:
            notes.append(f'Target "{target.name}" is called "{targets[target.name].name}" here.')
    for obstacle in shot.obstacles:
        add("OBSTACLE", obstacle)
    texts = {
        key: new_brain_text(key, toml_text({"format": FORMAT, **brain_document(brain)}))
        for key, brain in shot.brains.items()
        if not brain.is_preset
    }
    characters = {
        key: _match_character(character, scene, notes) for key, character in shot.characters.items()
    }
    for emitter in shot.emitters:
        _write_emitter(settings_of(add("EMITTER", emitter)).emitter, emitter, texts, targets, characters)
    settle_emitters(scene)
    return notes


def _write_timeline(shot: Scene, scene: bpy.types.Scene) -> None:
    scene.render.fps = max(round(shot.fps), 1)
    scene.render.fps_base = scene.render.fps / shot.fps
    scene.frame_start, scene.frame_end = shot.first_frame, shot.first_frame + shot.frames - 1
    settings = settings_of(scene)
    settings.seed, settings.preroll, settings.record = shot.seed, shot.preroll, ", ".join(shot.record)


def _write_emitter(
    settings: Any,
    emitter: Emitter,
    texts: Mapping[str, Any],
    targets: Mapping[str, Any],
    characters: Mapping[str, Any],
) -> None:
    # Unsettled, it gives way to an emitter that has this id already.
    settings.random_id, settings.settled_name, settings.count = emitter.id, "", emitter.count
    if emitter.brain in texts:
        settings.brain_text = texts[emitter.brain]
    else:
        settings.preset = emitter.brain
    settings.goal, settings.character = (
        targets.get(emitter.goal or ""),
        characters.get(emitter.character or ""),
    )
    if emitter.heading is not None:
        settings.use_heading, settings.heading = True, emitter.heading
    if emitter.start_frame is not None:
        settings.use_start_frame, settings.start_frame = True, emitter.start_frame
    for name, value in emitter.properties.items():
        store_value(settings, name, value)


def _match_character(character: Character, scene: bpy.types.Scene, notes: list[str]) -> Any:
    """A scene file holds no rigs: a character is the object of its name, and keeps its own settings."""
    root = bpy.data.objects.get(character.name)
    if root is None or settings_of(root).role not in ("NONE", "CHARACTER"):
        notes.append(f'There is no rig "{character.name}" in this file, so its agents are stand-ins.')
        return None
    if settings_of(root).role == "NONE":
        gaits = {gait: bpy.data.actions.get(getattr(character, gait) or "") for gait in GAITS}
        height = (character.height or 0) / metres_per_unit(scene)
        try:
            take_in(root, scene, height=height, run_speed=character.run_speed, **gaits)
        except HanibalError as error:
            notes.append(f"{error} Until then its agents are stand-ins.")
            return None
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

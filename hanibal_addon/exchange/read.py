"""The objects of a Blender scene as a `Scene`. Reading changes nothing of the artist's."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ...sim_core.errors import HanibalError
from ...sim_core.loading import build_scene
from ...sim_core.scene.model import FORMAT, Scene
from ...sim_core.scene.read_brain import presets
from ...sim_core.scene.table import same_spelling
from ...sim_core.scene.text import Document
from ..characters.puppet import Puppet, make_puppet
from ..progress import Progress, labelled
from ..properties.access import check_format, emitter_ids, role_of, settings_of, with_role
from ..properties.brain_texts import brain_of, brain_texts, document_in
from ..properties.values import stored_values
from ..units import as_typed, frames_per_second, metres_per_unit
from ..workbench import Workbench, workbench
from .read_shapes import ShapeReader
from .read_tracks import sample_tracks


@dataclass(frozen=True)
class Shot:
    scene: Scene
    puppets: dict[str, Puppet]  # by character name


def read_shot(
    scene: bpy.types.Scene, made: list[Any], *, with_unused_brains: bool = False
) -> Generator[Progress, None, Shot]:
    """The puppets' objects are added to `made`, for the caller to remove."""
    settings, ids = settings_of(scene), emitter_ids(scene)
    targets, obstacles = with_role(scene, "TARGET"), with_role(scene, "OBSTACLE")
    objects = [*ids, *targets, *obstacles]
    for owner in (scene, *objects):
        check_format(owner)
    fps, metres = frames_per_second(scene), metres_per_unit(scene)
    frames = range(scene.frame_start - math.ceil(settings.preroll * fps), scene.frame_end + 1)
    with workbench(scene, objects) as bench:
        bench.go_to(frames[0])
        shapes = ShapeReader(bench, metres)
        tables = {obj: _emitter(obj, ids[obj], targets, bench) | shapes.emitter(obj) for obj in ids}
        tables |= {obj: _arrival(obj) | shapes.target(obj) for obj in targets}
        tables |= {obj: shapes.obstacle(obj) for obj in obstacles}
        tracks = yield from labelled("Reading animation", sample_tracks(bench, objects, frames, metres))
    tables = {
        obj: {"name": obj.name_full, **table, "track": tracks.get(obj)} for obj, table in tables.items()
    }
    puppets = yield from _puppets(list(ids), scene, made)
    document = {
        "format": FORMAT,
        "fps": fps,
        "frames": scene.frame_end - scene.frame_start + 1,
        "first_frame": scene.frame_start,
        "seed": settings.seed,
        "preroll": as_typed(settings.preroll),
        "record": settings.record.replace(",", " ").split(),
        "emitter": [tables[obj] for obj in ids],
        "target": [tables[obj] for obj in targets],
        "obstacle": [tables[obj] for obj in obstacles],
        "brain": _brains(list(ids), brain_texts() if with_unused_brains else []),
        "character": {name: puppet.description for name, puppet in puppets.items()},
    }
    return Shot(build_scene(document, Path()), puppets)


def _emitter(obj: Any, random_id: int, targets: list[Any], bench: Workbench) -> Document:
    emitter = settings_of(obj).emitter
    if emitter.goal and emitter.goal not in targets:
        fault = "is no longer in the scene" if role_of(emitter.goal) == "TARGET" else "is not a target"
        raise HanibalError(
            f'Emitter "{obj.name}": its goal "{emitter.goal.name}" {fault}. Choose another goal.'
        )
    if emitter.character and role_of(emitter.character) != "CHARACTER":
        raise HanibalError(
            f'Emitter "{obj.name}": "{emitter.character.name}" is not a character. '
            "Give it that role, or choose another."
        )
    axes = bench.evaluated(obj).matrix_world
    heading = round(math.degrees(emitter.heading + math.atan2(axes[1][0], axes[0][0])), 3)
    return {
        "id": random_id,
        "brain": brain_of(obj).name,
        "goal": emitter.goal and emitter.goal.name_full,
        "character": emitter.character and emitter.character.name_full,
        "heading": heading if emitter.use_heading else None,
        "start_frame": emitter.start_frame if emitter.use_start_frame else None,
        "properties": stored_values(emitter),
    }


def _arrival(target: Any) -> Document:
    arrival = settings_of(target).target.arrival
    return {"remove": arrival == "REMOVE", "respawn": arrival == "RESPAWN"}


def _brains(emitters: list[Any], others: list[bpy.types.Text]) -> Document:
    settings = [settings_of(obj).emitter for obj in emitters]
    texts = {text.name: text for text in (*others, *(emitter.brain_text for emitter in settings)) if text}
    for emitter in settings:
        if not emitter.brain_text and emitter.preset in texts.keys() & presets().keys():
            raise HanibalError(
                f'The brain text "{emitter.preset}" is named like a preset in use. Rename the text.'
            )
    return {name: document_in(text) for name, text in texts.items()}


def _puppets(
    emitters: list[Any], scene: bpy.types.Scene, made: list[Any]
) -> Generator[Progress, None, dict[str, Puppet]]:
    clip_names: dict[Any, set[str]] = {}
    for obj in emitters:
        if character := settings_of(obj).emitter.character:
            clip_names.setdefault(character, set()).update(brain_of(obj).clips)
    puppets: dict[str, Puppet] = {}
    for character, names in clip_names.items():
        yield Progress("Measuring characters", len(puppets) / len(clip_names))
        puppets[same_spelling(character.name_full)] = make_puppet(character, scene, names, made)
    return puppets

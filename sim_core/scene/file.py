"""A `Scene` back to a document, and on to a scene file."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..files import PathLike
from .model import (
    FORMAT,
    Brain,
    Circle,
    Emitter,
    Entity,
    Mesh,
    Obstacle,
    Points,
    Polygon,
    Scene,
    Target,
    Track,
    Walking,
    Wall,
)
from .read_brain import brain_document
from .read_character import character_document, written_weights
from .read_properties import written_properties, written_value
from .read_scene import default_emitter_id
from .shelf import presets
from .text import Document, given, write_document


def save_scene(scene: Scene, path: PathLike) -> None:
    """Writes TOML or JSON, as the name says. Brain files are written into it."""
    write_document(scene_document(scene), path)


def scene_document(scene: Scene) -> Document:
    return given(
        format=FORMAT,
        fps=scene.fps,
        frames=scene.frames,
        first_frame=scene.first_frame,
        seed=scene.seed,
        preroll=scene.preroll or None,
        record=list(scene.record),
        world=_traits(scene.world),
        emitter=[_emitter(emitter) for emitter in scene.emitters],
        target=[_target(target) for target in scene.targets],
        entity=[_entity(entity) for entity in scene.entities],
        walking=None if scene.walking == Walking() else dataclasses.asdict(scene.walking),
        ground=[
            given(name=each.name, cost=None if each.cost == 1 else each.cost, **_shape(each.shape))
            for each in scene.grounds
        ],
        area=[given(name=each.name, cost=each.cost, **_shape(each.shape)) for each in scene.areas],
        obstacle=[_obstacle(obstacle) for obstacle in scene.obstacles],
        brain=brain_tables(scene.brains.values()),
        character={name: character_document(character) for name, character in scene.characters.items()},
    )


def brain_tables(brains: Iterable[Brain]) -> Document:
    """A preset needs no table, unless it had to give up its name."""
    return {
        brain.name: brain_document(brain)
        for brain in brains
        if not (brain.is_preset and brain.name in presets())
    }


def _degrees(radians: Any) -> Any:
    return np.degrees(radians).round(9).tolist()


def _names(names: tuple[str, ...]) -> str | list[str]:
    return names[0] if len(names) == 1 else list(names)


def _emitter(emitter: Emitter) -> Document:
    return given(
        name=emitter.name,
        id=None if emitter.id == default_emitter_id(emitter.name) else emitter.id,
        brain=emitter.brain,
        character=written_weights(emitter.characters),
        goal=_names(emitter.goals),
        friends=emitter.friends or None,
        heading=None if emitter.heading is None else _degrees(emitter.heading),
        start_frame=emitter.start_frame,
        groups=list(emitter.groups),
        properties={name: written_value(value) for name, value in emitter.properties.items()},
        count=None if isinstance(emitter.shape, Points) and emitter.count else emitter.count,
        **_shape(emitter.shape),
        track=_track(emitter.track),
    )


def _target(target: Target) -> Document:
    arrival = {} if target.arrival == "rest" else {target.arrival: True}
    shape = _shape(target.shape, "position")
    if height := target.entity.position[2]:
        for point in shape.get("polygon", [shape.get("position")]):
            point.append(height)
    return given(
        name=target.name,
        **arrival,
        **shape,
        next=_names(target.next),
        wait=(target.wait.max or None) if target.wait.min == target.wait.max else written_value(target.wait),
        **_traits(target.entity),
        track=_track(target.track),
    )


def _entity(entity: Entity) -> Document:
    return given(
        name=entity.name,
        kind=entity.kind,
        position=list(entity.position),
        heading=_degrees(entity.heading) or None,
        **_traits(entity),
        track=_track(entity.track),
    )


def _traits(entity: Entity) -> Document:
    return given(
        groups=list(entity.groups), properties=written_properties(entity.properties), perform=entity.perform
    )


def _obstacle(obstacle: Obstacle) -> Document:
    return given(
        name=obstacle.name,
        **_shape(obstacle.shape),
        heights=list(obstacle.heights or ()),
        opens=obstacle.opens,
        closes=obstacle.closes,
        track=_track(obstacle.track),
    )


def _shape(shape: Points | Wall | Polygon | Circle | Mesh, center_key: str = "center") -> Document:
    if isinstance(shape, Circle):
        return {center_key: shape.center.tolist(), "radius": shape.radius}
    if isinstance(shape, Mesh):
        return {"mesh": {"vertices": shape.vertices.tolist(), "faces": shape.triangles.tolist()}}
    return {{Points: "points", Wall: "wall", Polygon: "polygon"}[type(shape)]: shape.points.tolist()}


def _track(track: Track | None) -> Document | None:
    if track is None:
        return None
    return given(
        frames=track.frames.tolist(),
        position=track.position.tolist(),
        heading=_degrees(track.heading) if track.heading.any() else None,
    )

"""A `Scene` back to a document, and on to a scene file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import HanibalError
from ..files import PathLike, replacing
from .model import (
    FORMAT,
    Brain,
    Character,
    Circle,
    Emitter,
    Mesh,
    Obstacle,
    Points,
    Polygon,
    Range,
    Scene,
    State,
    Target,
    Track,
    Value,
    Wall,
)
from .read_scene import default_emitter_id
from .text import Document, json_text, toml_text


def save_scene(scene: Scene, path: PathLike) -> None:
    """Writes TOML or JSON, as the name says. Brain files are written into it."""
    write = {".toml": toml_text, ".json": json_text}.get(Path(path).suffix.lower())
    if write is None:
        raise HanibalError(f"Cannot write a scene file to {path}. End its name in .toml or .json.")
    text = write(scene_document(scene))
    with replacing(path) as stream:
        stream.write(text.encode(errors="replace"))


def scene_document(scene: Scene) -> Document:
    return _given(
        format=FORMAT,
        fps=scene.fps,
        frames=scene.frames,
        first_frame=scene.first_frame,
        seed=scene.seed,
        preroll=scene.preroll or None,
        record=list(scene.record),
        emitter=[_emitter(emitter) for emitter in scene.emitters],
        target=[_target(target) for target in scene.targets],
        obstacle=[_obstacle(obstacle) for obstacle in scene.obstacles],
        brain={name: brain_document(brain) for name, brain in scene.brains.items() if not brain.is_preset},
        character={name: _character(character) for name, character in scene.characters.items()},
    )


def brain_document(brain: Brain) -> Document:
    return _given(
        start=brain.start,
        properties=_properties(brain.properties),
        state={state.name: _state(state) for state in brain.states},
    )


def _given(**values: Any) -> Document:
    """Leaves out what is absent or empty."""
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}


def _degrees(radians: Any) -> Any:
    return np.degrees(radians).round(9).tolist()


def _state(state: State) -> Document:
    transitions = [
        _given(to=way.to, when=way.when, priority=None if way.priority == 1 else way.priority)
        for way in state.transitions
    ]
    return _given(
        enter=state.enter,
        perform=state.perform,
        leave=state.leave,
        clip=state.clip,
        stop=state.stop or None,
        transition=transitions,
    )


def _properties(properties: Mapping[str, Value]) -> Document:
    return {
        name: value._asdict() if isinstance(value, Range) else value for name, value in properties.items()
    }


def _emitter(emitter: Emitter) -> Document:
    return _given(
        name=emitter.name,
        id=None if emitter.id == default_emitter_id(emitter.name) else emitter.id,
        brain=emitter.brain,
        character=emitter.character,
        goal=emitter.goal,
        heading=None if emitter.heading is None else _degrees(emitter.heading),
        start_frame=emitter.start_frame,
        properties=_properties(emitter.properties),
        count=None if isinstance(emitter.shape, Points) else emitter.count,
        **_shape(emitter.shape),
        track=_track(emitter.track),
    )


def _target(target: Target) -> Document:
    arrival = {} if target.arrival == "rest" else {target.arrival: True}
    return _given(name=target.name, **arrival, **_shape(target.shape, "position"), track=_track(target.track))


def _obstacle(obstacle: Obstacle) -> Document:
    return _given(name=obstacle.name, **_shape(obstacle.shape), track=_track(obstacle.track))


def _shape(shape: Points | Wall | Polygon | Circle | Mesh, center_key: str = "center") -> Document:
    if isinstance(shape, Circle):
        return {center_key: shape.center.tolist(), "radius": shape.radius}
    if isinstance(shape, Mesh):
        return {"mesh": {"vertices": shape.vertices.tolist(), "faces": shape.triangles.tolist()}}
    return {{Points: "points", Wall: "wall", Polygon: "polygon"}[type(shape)]: shape.points.tolist()}


def _track(track: Track | None) -> Document | None:
    if track is None:
        return None
    return _given(
        frames=track.frames.tolist(),
        position=track.position.tolist(),
        heading=_degrees(track.heading) if track.heading.any() else None,
    )


def _character(character: Character) -> Document:
    clips = {
        name: _given(
            duration=clip.duration,
            travel=None if clip.travel is None else clip.travel.tolist(),
            footfall=clip.footfall or None,
        )
        for name, clip in character.clips.items()
    }
    return _given(
        height=character.height,
        idle=character.idle,
        walk=character.walk,
        run=character.run,
        run_speed=character.run_speed,
        clip=clips,
    )

"""HANIBAL for scripts. The names in `__all__` are public, and docs/api.md describes them.

Everything acts on the current scene. Positions and sizes are in Blender's units, like any object's;
agent properties are in metres and seconds. Bad input raises `HanibalError` and changes nothing.
"""

import math
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..sim_core import HanibalError, Recording, Scene, load_scene, save_scene
from ..sim_core.files import PathLike
from ..sim_core.scene.model import Points
from ..sim_core.scene.read_brain import read_properties
from ..sim_core.scene.read_shapes import read_circle, read_polygon
from ..sim_core.scene.table import Table
from .bake.baked import agents_in, remove_bake
from .bake.job import bake_steps
from .bake_mark import is_baked
from .characters.intake import take_in
from .characters.parts import root_for
from .exchange.create import Shape, new_control
from .exchange.read import read_shot
from .exchange.write import write_scene
from .progress import Progress, run_through
from .properties.access import role_of, settings_of
from .properties.values import store_value
from .units import metres_per_unit

__all__ = [
    "HanibalError",
    "add_character",
    "add_emitter",
    "add_obstacle",
    "add_target",
    "agents",
    "bake",
    "clear",
    "export_scene",
    "import_scene",
    "read_scene",
]

Point = Sequence[float]


def add_character(
    armature_or_root: bpy.types.Object,
    height: float | None = None,
    *,
    idle: bpy.types.Action | None = None,
    walk: bpy.types.Action | None = None,
    run: bpy.types.Action | None = None,
) -> bpy.types.Object:
    """Makes an object and its children a character, finding the clips that are not given.

    Its agents are `height` metres tall; left out, as tall as it is.
    """
    scene = _scene()
    root = root_for(_own_object(armature_or_root, "a character"))
    if height is not None:
        height = Table({"height": height}, f'character "{root.name}"').number(
            "height", least=0.001, most=1000
        )
        height /= metres_per_unit(scene)
    for clip in (idle, walk, run):
        if not isinstance(clip, bpy.types.Action | None):
            raise HanibalError(f"{clip!r} cannot be a clip. Give an action, from bpy.data.actions.")
    take_in(root, scene, height=height, idle=idle, walk=walk, run=run)
    return root


def add_target(
    location: Point = (0, 0, 0),
    radius: float = 1.0,
    *,
    remove: bool = False,
    respawn: bool = False,
    name: str = "Target",
) -> bpy.types.Object:
    """A round target. Agents rest there, unless it `remove`s them or `respawn`s them at their start."""
    given = Table({"location": tuple(location), "radius": radius}, f'target "{name}"')
    if remove and respawn:
        given.fail('agents are either removed or respawned. Keep one of "remove" and "respawn".')
    target = _new_control(name, "TARGET", read_circle(given, "location"))
    target.location.z = given.point("location")[2]
    settings_of(target).target.arrival = "REMOVE" if remove else "RESPAWN" if respawn else "REST"
    return target


def add_obstacle(obj: bpy.types.Object) -> bpy.types.Object:
    """Makes agents go round an object, with its modifiers and parents applied."""
    settings_of(_own_object(obj, "an obstacle")).role = "OBSTACLE"
    return obj


def add_emitter(
    points: Sequence[Point] | None = None,
    brain: str | bpy.types.Text | None = "pedestrian",
    character: bpy.types.Object | None = None,
    goal: bpy.types.Object | None = None,
    properties: Mapping[str, Any] | None = None,
    *,
    polygon: Sequence[Point] | None = None,
    surface: bpy.types.Object | None = None,
    count: int | None = None,
    heading: float | None = None,
    start_frame: int | None = None,
    name: str = "Emitter",
) -> bpy.types.Object:
    """One agent at each of `points`, or `count` of them over a `polygon` or a mesh object's `surface`.

    `brain` is a preset's name, or a text that holds a brain file. `heading` is in degrees from +X.
    """
    numbers = {"count": count, "heading": heading, "start_frame": start_frame}
    placements = {"points": _listed(points), "polygon": _listed(polygon), "surface": surface}
    given = Table({**placements, **numbers, "properties": properties}, f'emitter "{name}"')
    placement = given.one_of(*placements)
    if placement == "points" and "count" in given:
        given.fail('"points" emits one agent at each point. Leave out "count".')
    settings: dict[str, Any] = {
        "use_heading": "heading" in given,
        "heading": math.radians(given.number("heading", 0)),
        "use_start_frame": "start_frame" in given,
        "start_frame": given.integer("start_frame", 1),
        "placement": "POINTS" if placement == "points" else "SURFACE",
        "count": len(given["points"]) if placement == "points" else given.integer("count", least=1),
        "preset": brain if isinstance(brain, str) else "",
        "brain_text": brain if isinstance(brain, bpy.types.Text) else None,
        "goal": None if goal is None else _object(goal, "a goal"),
        "character": None if character is None else _object(character, "a character"),
    }
    values = read_properties(given.table("properties"))
    if surface is None:
        shape = Points(given.points("points")) if placement == "points" else read_polygon(given)
        emitter = _new_control(name, "EMITTER", shape)
    else:
        emitter = _own_object(surface, "an emitter")
        if role_of(emitter) != "NONE":
            given.fail(f'"{emitter.name}" has a role already. Give a linked duplicate of it as the surface.')
        settings_of(emitter).role = "EMITTER"
    for key, setting in settings.items():
        setattr(settings_of(emitter).emitter, key, setting)
    for key, value in values.items():
        store_value(settings_of(emitter).emitter, key, value)
    return emitter


def bake(output: str | None = None) -> Recording:
    """Simulates the scene's frame range and replaces the last bake. Blocks until it is done."""
    if output not in (None, "RIGS"):
        raise HanibalError(f'This version has no output "{output}". Use "RIGS".')
    return run_through(bake_steps(_scene(), is_interactive=False))


def bake_in_steps() -> Generator[Progress, None, Recording]:
    """`bake` for the sidebar, which advances it from a timer. Not public."""
    return bake_steps(_scene(), is_interactive=True)


def clear() -> None:
    """Removes the bake, and nothing else."""
    remove_bake(_scene())


def agents() -> list[bpy.types.Object]:
    """Each rigged agent's top object, in agent order."""
    return agents_in(_scene())


def read_scene() -> Scene:
    """The shot as the core takes it."""
    return _read(with_unused_brains=False)


def export_scene(path: PathLike) -> None:
    """Writes the shot as a scene file: TOML or JSON, as the name says."""
    save_scene(_read(with_unused_brains=True), _absolute(path))


def import_scene(path: PathLike) -> list[str]:
    """Adds a scene file's objects in a new collection and sets the timeline. Returns notes on them."""
    return write_scene(load_scene(_absolute(path)), _scene(), Path(path).stem)


def _scene() -> Any:
    return bpy.context.scene


def _read(*, with_unused_brains: bool) -> Scene:
    made: list[Any] = []
    try:
        return run_through(read_shot(_scene(), made, with_unused_brains=with_unused_brains)).scene
    finally:
        bpy.data.batch_remove(made)


def _absolute(path: PathLike) -> str:
    return bpy.path.abspath(str(path))


def _listed(points: Sequence[Point] | None) -> list[Any] | None:
    """Lets vectors and arrays stand for points."""
    return None if points is None else [tuple(point) if np.ndim(point) else point for point in points]


def _new_control(name: str, role: str, shape: Shape) -> Any:
    active: Any = bpy.context.collection
    return new_control(
        name, role, shape, _scene().collection if is_baked(active) or not active.is_editable else active
    )


def _object(value: object, purpose: str) -> bpy.types.Object:
    if not isinstance(value, bpy.types.Object):
        raise HanibalError(f"{value!r} cannot be {purpose}. Give a Blender object.")
    return value


def _own_object(value: object, purpose: str) -> bpy.types.Object:
    obj = _object(value, purpose)
    if is_baked(obj):
        raise HanibalError(
            f'"{obj.name}" is part of a bake, so it cannot be {purpose}. Choose an object of your own.'
        )
    if not obj.is_editable:
        raise HanibalError(f'"{obj.name}" is linked, so it cannot be made {purpose} here. Append it instead.')
    return obj

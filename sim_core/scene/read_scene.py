"""A plain document to a validated `Scene`. Scene files and Blender objects both come in this way."""

import dataclasses
import math
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from types import MappingProxyType

import numpy as np

from ..arrays import Floats
from ..errors import suggestion
from . import limits
from .calls import agent_properties
from .model import Arrival, Emitter, Entity, Mesh, Points, Polygon, Scene, Target
from .read_character import read_character, read_weights
from .read_properties import read_properties, read_span, read_values
from .read_set import read_area, read_ground, read_obstacle, read_slab, read_walking
from .read_shapes import read_circle, read_mesh, read_polygon, read_track
from .shelf import Shelf, presets
from .table import Table
from .text import Document
from .values import Range

_TRAITS = ("groups", "properties", "perform")


def default_emitter_id(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) & limits.WHOLE_NUMBER


def read_scene(document: Document, folder: Path) -> Scene:
    """Brain files are looked for relative to `folder`."""
    table = Table(document)
    table.check_format()
    table.allow(
        *("format", "fps", "frames", "first_frame", "seed", "preroll", "record"),
        *("emitter", "target", "entity", "world", "brain", "character"),
        *("ground", "walking", "area", "obstacle"),
    )
    brains = Shelf(table, folder)
    on_ground = bool(list(table.listed_tables("ground")))
    characters = {name: read_character(name, entry) for name, entry in table.named_tables("character")}
    targets = dict(_named_entries(table, "target"))
    emitters = tuple(
        _read_emitter(name, entry, brains, targets, characters, on_ground)
        for name, entry in _named_entries(table, "emitter")
    )
    scene = Scene(
        fps=table.number("fps", 24, least=0.01, most=10_000),
        frames=table.integer("frames", 250, least=1, most=limits.FRAMES),
        first_frame=table.integer("first_frame", 1, least=-limits.FRAME_NUMBER, most=limits.FRAME_NUMBER),
        seed=table.integer("seed", 1),
        preroll=table.number("preroll", 0, least=0, most=limits.PREROLL_SECONDS),
        record=table.texts("record"),
        emitters=emitters,
        grounds=tuple(read_ground(name, entry) for name, entry in _named_entries(table, "ground")),
        walking=read_walking(table.table("walking")),
        areas=tuple(read_area(name, entry) for name, entry in _named_entries(table, "area")),
        obstacles=tuple(read_obstacle(name, entry) for name, entry in _named_entries(table, "obstacle")),
        targets=tuple(_read_target(name, entry, targets) for name, entry in targets.items()),
        entities=tuple(read_entity(name, entry) for name, entry in _named_entries(table, "entity")),
        world=read_world(table.table("world")),
        brains=MappingProxyType(brains.by_name),
        characters=MappingProxyType(characters),
    )
    _check_size(scene, table)
    _check_names(scene, table)
    return scene


def _named_entries(table: Table, kind: str) -> Iterator[tuple[str, Table]]:
    taken = set()
    for number, entry in enumerate(table.listed_tables(kind), start=1):
        name = entry.text("name", "") or f"{kind} {number}"
        if name in taken:
            entry.fail(f"another {kind} has this name. Rename one.")
        taken.add(name)
        yield name, entry


def _read_target(name: str, table: Table, targets: Collection[str]) -> Target:
    table.allow(
        "name", "position", "radius", "polygon", "remove", "respawn", "next", "wait", "track", *_TRAITS
    )
    is_circle = table.one_of("position", "polygon") == "position"
    if table.flag("remove") and table.flag("respawn"):
        table.fail('agents are either removed or respawned. Keep one of "remove" and "respawn".')
    arrival: Arrival = "remove" if table.flag("remove") else "respawn" if table.flag("respawn") else "rest"
    shape = read_circle(table, "position", default_radius=1) if is_circle else read_polygon(table)
    middle = table.point("position") if is_circle else table.points("polygon").mean(axis=0)
    entity = _with_traits(name, table, middle)
    following = table.references("next", targets, "target")
    if following and arrival != "rest":
        table.fail(f'agents leave the shot here, so none goes on. Keep one of "{arrival}" and "next".')
    if name in following:
        table.fail('"next" names the target itself. Name another.')
    wait = read_span(table, "wait", Range(0, limits.SECONDS))
    if wait.max and not following:
        table.fail('nothing follows the wait. Name a "next" target, or remove "wait".')
    return Target(name, shape, arrival, entity.track, entity, following, wait)


def read_entity(name: str, table: Table) -> Entity:
    table.allow("name", "kind", "position", "heading", "track", *_TRAITS)
    track = read_track(table)
    position = table.point("position") if "position" in table else track.position[0] if track else np.zeros(3)
    entity = _with_traits(name, table, position)
    return dataclasses.replace(entity, kind=table.text("kind", "") or None, heading=_heading(table) or 0.0)


def read_world(table: Table) -> Entity:
    table.allow("properties", "perform")
    return _with_traits("world", table, np.zeros(3))


def _with_traits(name: str, table: Table, position: Floats) -> Entity:
    return Entity(
        name=name,
        position=tuple(position.tolist()),
        groups=table.texts("groups", like='"doors"'),
        properties=read_properties(table.table("properties")),
        perform=table.code("perform"),
        track=read_track(table),
    )


def _heading(table: Table) -> float | None:
    return math.radians(table.number("heading", least=-3600, most=3600)) if "heading" in table else None


def _read_emitter(
    name: str,
    table: Table,
    brains: Shelf,
    targets: Collection[str],
    characters: Collection[str],
    on_ground: bool,
) -> Emitter:
    table.allow(
        *("name", "id", "brain", "points", "polygon", "mesh", "count"),
        *("goal", "friends", "character", "heading", "start_frame", "groups", "properties", "track"),
    )
    if not table.text("brain", ""):
        table.fail(f"it has no brain. Give it one, such as {' or '.join(presets())}.")
    brain = brains.find(table.text("brain"), table)
    shape, count = _read_placement(table, on_ground)
    properties = read_values(table.table("properties"))
    declared = agent_properties(brains.by_name, brain)
    for key, value in properties.items():
        if key not in declared:
            table.fail(f'the brain "{brain}" has no property "{key}". {suggestion(key, declared)}')
        if wanted := declared[key].refusal(value):
            table.fail(f'"{key}" must be {wanted}.')
    return Emitter(
        name=name,
        id=table.integer("id", default_emitter_id(name), least=0),
        brain=brain,
        shape=shape,
        count=count,
        groups=table.texts("groups", like='"fans"'),
        goals=table.references("goal", targets, "target"),
        friends=table.number("friends", 0, least=0, most=1),
        characters=read_weights(table, "character", characters, "character"),
        heading=_heading(table),
        start_frame=table.integer("start_frame") if "start_frame" in table else None,
        properties=properties,
        track=read_track(table),
    )


def _read_placement(table: Table, on_ground: bool) -> tuple[Points | Polygon | Mesh, int]:
    if "count" in table and "points" not in table and table.integer("count") == 0:
        return Points(np.zeros((0, 3))), 0
    kind = table.one_of("points", "polygon", "mesh")
    if kind == "points":
        if "count" in table:
            table.fail('"points" emits one agent at each point. Remove "count".')
        points = table.points("points")
        return Points(points), len(points)
    shape: Polygon | Mesh = read_polygon(table) if kind == "polygon" else read_mesh(table)
    if kind == "polygon" and on_ground and table.points("polygon")[:, 2].any():
        shape = read_slab(table)
    return shape, table.integer("count", least=1, most=limits.AGENTS)


def _check_size(scene: Scene, table: Table) -> None:
    agents = sum(emitter.count for emitter in scene.emitters)
    if not scene.emitters:
        table.fail("the scene has no emitter. Add one, so that there is a crowd to simulate.")
    if agents > limits.AGENTS:
        table.fail(f"the scene has {agents:,} agents. Lower the counts to {limits.AGENTS:,} in all.")
    if len(scene.entities) + len(scene.targets) > limits.ENTITIES:
        table.fail(f"the scene has over {limits.ENTITIES:,} entities and targets. Make some of them agents.")
    if agents * scene.frames > limits.AGENT_FRAMES:
        table.fail(
            f"{agents:,} agents over {scene.frames:,} frames are too much to record. "
            f"Lower either, so that their product is at most {limits.AGENT_FRAMES:,}."
        )
    if sum(len(ground.shape.triangles) for ground in scene.grounds) > limits.GROUND_TRIANGLES:
        table.fail(f"the ground has over {limits.GROUND_TRIANGLES:,} triangles. Use a simpler copy of it.")
    if scene.frames / scene.fps > limits.SECONDS:
        table.fail(f'the shot lasts over {limits.SECONDS // 3600} hours. Lower "frames" or raise "fps".')


def _check_names(scene: Scene, table: Table) -> None:
    for name in sorted(
        {target.name for target in scene.targets} & {entity.name for entity in scene.entities}
    ):
        table.fail(f'a target and an entity are both called "{name}". Rename one.')
    owner_of_id: dict[int, str] = {}
    for emitter in scene.emitters:
        if owner_of_id.setdefault(emitter.id, emitter.name) != emitter.name:
            table.fail(
                f'emitters "{owner_of_id[emitter.id]}" and "{emitter.name}" have one "id". Change either.'
            )

"""A plain document to a validated `Scene`. Scene files and Blender objects both come in this way."""

import dataclasses
import math
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from types import MappingProxyType

from ..errors import suggestion
from . import limits
from .model import Arrival, Brain, Circle, Emitter, Mesh, Obstacle, Points, Polygon, Scene, Target, Wall
from .read_brain import presets, read_brain, read_brain_file, read_properties
from .read_character import read_character
from .read_shapes import read_circle, read_mesh, read_polygon, read_track, read_wall
from .table import Table
from .text import Document


def default_emitter_id(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) & limits.WHOLE_NUMBER


def read_scene(document: Document, folder: Path) -> Scene:
    """Brain files are looked for relative to `folder`."""
    table = Table(document)
    table.check_format()
    table.allow(
        *("format", "fps", "frames", "first_frame", "seed", "preroll", "record"),
        *("emitter", "obstacle", "target", "brain", "character"),
    )
    brains = _BrainShelf(
        {name: read_brain(name, brain) for name, brain in table.named_tables("brain")}, folder
    )
    characters = {name: read_character(name, entry) for name, entry in table.named_tables("character")}
    targets = {name: _read_target(name, entry) for name, entry in _named_entries(table, "target")}
    emitters = tuple(
        _read_emitter(name, entry, brains, targets, characters)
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
        obstacles=tuple(_read_obstacle(name, entry) for name, entry in _named_entries(table, "obstacle")),
        targets=tuple(targets.values()),
        brains=MappingProxyType(brains.by_name),
        characters=MappingProxyType(characters),
    )
    _check_size(scene, table)
    _check_names(scene, table)
    return scene


class _BrainShelf:
    """The scene's own brains, joined by the presets and files that its emitters name."""

    def __init__(self, own: dict[str, Brain], folder: Path) -> None:
        self.by_name = own
        self._folder = folder

    def brain_of(self, emitter: Table) -> Brain:
        name = emitter.text("brain", "")
        if not name:
            emitter.fail(f"it has no brain. Give it one, such as {' or '.join(presets())}.")
        if name in self.by_name:
            return self.by_name[name]
        if name in presets():
            return self.by_name.setdefault(name, presets()[name])
        if not name.lower().endswith((".toml", ".json")):
            emitter.fail(f'there is no brain "{name}". {suggestion(name, {*self.by_name, *presets()})}')
        brain = read_brain_file(self._folder / name.replace("\\", "/"))
        while self.by_name.get(brain.name, presets().get(brain.name, brain)) != brain:
            brain = dataclasses.replace(brain, name=brain.name + "_")
        return self.by_name.setdefault(brain.name, brain)


def _named_entries(table: Table, kind: str) -> Iterator[tuple[str, Table]]:
    taken = set()
    for number, entry in enumerate(table.listed_tables(kind), start=1):
        name = entry.text("name", "") or f"{kind} {number}"
        if name in taken:
            entry.fail(f"another {kind} has this name. Rename one.")
        taken.add(name)
        yield name, entry


def _read_target(name: str, table: Table) -> Target:
    table.allow("name", "position", "radius", "polygon", "remove", "respawn", "track")
    is_circle = table.one_of("position", "polygon") == "position"
    if table.flag("remove") and table.flag("respawn"):
        table.fail('agents are either removed or respawned. Keep one of "remove" and "respawn".')
    arrival: Arrival = "remove" if table.flag("remove") else "respawn" if table.flag("respawn") else "rest"
    shape = read_circle(table, "position", default_radius=1) if is_circle else read_polygon(table)
    return Target(name, shape, arrival, read_track(table))


def _read_obstacle(name: str, table: Table) -> Obstacle:
    table.allow("name", "wall", "polygon", "center", "radius", "mesh", "track")
    kind = table.one_of("wall", "polygon", "center", "mesh")
    if kind != "center" and "radius" in table:
        table.fail(f'a {kind} has no "radius". Remove it.')
    shape: Wall | Polygon | Circle | Mesh
    if kind == "center":
        shape = read_circle(table, "center")
    else:
        shape = (
            read_wall(table)
            if kind == "wall"
            else read_mesh(table)
            if kind == "mesh"
            else read_polygon(table)
        )
    return Obstacle(name, shape, read_track(table))


def _read_emitter(
    name: str, table: Table, brains: _BrainShelf, targets: Collection[str], characters: Collection[str]
) -> Emitter:
    table.allow(
        *("name", "id", "brain", "points", "polygon", "mesh", "count"),
        *("goal", "character", "heading", "start_frame", "properties", "track"),
    )
    brain = brains.brain_of(table)
    shape, count = _read_placement(table)
    properties = read_properties(table.table("properties"))
    defaults = brain.agent_properties
    for key, value in properties.items():
        if key not in defaults:
            table.fail(f'the brain "{brain.name}" has no property "{key}". {suggestion(key, defaults)}')
        if isinstance(value, bool) != isinstance(defaults[key], bool):
            table.fail(f'"{key}" must be {"a number" if isinstance(value, bool) else "true or false"}.')
    return Emitter(
        name=name,
        id=table.integer("id", default_emitter_id(name), least=0),
        brain=brain.name,
        shape=shape,
        count=count,
        goal=table.reference("goal", targets, "target"),
        character=table.reference("character", characters, "character"),
        heading=math.radians(table.number("heading", least=-3600, most=3600)) if "heading" in table else None,
        start_frame=table.integer("start_frame") if "start_frame" in table else None,
        properties=properties,
        track=read_track(table),
    )


def _read_placement(table: Table) -> tuple[Points | Polygon | Mesh, int]:
    kind = table.one_of("points", "polygon", "mesh")
    if kind == "points":
        if "count" in table:
            table.fail('"points" emits one agent at each point. Remove "count".')
        points = table.points("points")
        return Points(points), len(points)
    shape = read_polygon(table) if kind == "polygon" else read_mesh(table)
    return shape, table.integer("count", least=1, most=limits.AGENTS)


def _check_size(scene: Scene, table: Table) -> None:
    agents = sum(emitter.count for emitter in scene.emitters)
    if not agents:
        table.fail("the scene has no emitter. Add one, so that there is a crowd to simulate.")
    if agents > limits.AGENTS:
        table.fail(f"the scene has {agents:,} agents. Lower the counts to {limits.AGENTS:,} in all.")
    if agents * scene.frames > limits.AGENT_FRAMES:
        table.fail(
            f"{agents:,} agents over {scene.frames:,} frames are too much to record. "
            f"Lower either, so that their product is at most {limits.AGENT_FRAMES:,}."
        )
    if scene.frames / scene.fps > limits.SECONDS:
        table.fail(f'the shot lasts over {limits.SECONDS // 3600} hours. Lower "frames" or raise "fps".')


def _check_names(scene: Scene, table: Table) -> None:
    properties = {name for emitter in scene.emitters for name in scene.brains[emitter.brain].agent_properties}
    for name in scene.record:
        if name not in properties:
            table.fail(f'"record" names no property of any agent: "{name}". {suggestion(name, properties)}')
    owner_of_id: dict[int, str] = {}
    for emitter in scene.emitters:
        if owner_of_id.setdefault(emitter.id, emitter.name) != emitter.name:
            table.fail(
                f'emitters "{owner_of_id[emitter.id]}" and "{emitter.name}" have one "id". Change either.'
            )
        clips = scene.characters[emitter.character].clips if emitter.character else {}
        for clip in sorted(scene.brains[emitter.brain].clips):
            if clips and clip not in clips:
                table.fail(
                    f'emitter "{emitter.name}": the brain "{emitter.brain}" plays the clip "{clip}", which '
                    f'the character "{emitter.character}" does not have. {suggestion(clip, clips)}'
                )

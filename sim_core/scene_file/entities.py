"""Reads and writes targets, static entities and the world."""

import dataclasses
import math
from collections.abc import Collection

import numpy as np

from ..base import limits
from ..base.arrays import Floats
from ..base.values import Range
from ..scene.model import Arrival, Entity, Target, Track
from .common.properties import read_properties, read_span, written_properties, written_value
from .common.settings import degrees
from .common.shape_changes import change_documents, with_changes
from .common.shapes import read_circle, read_polygon, read_track, shape_document, track_document
from .common.table import Table
from .common.text import Document, one_or_list, without_empty

ENTITY_KEYS = ("id", "groups", "properties", "perform")


def read_target(name: str, table: Table, targets: Collection[str]) -> Target:
    table.allow_only(
        *("name", "position", "radius", "polygon", "remove", "respawn", "next", "wait"),
        *("track", "change", *ENTITY_KEYS),
    )
    is_circle = table.one_of("position", "polygon") == "position"
    if table.flag("remove") and table.flag("respawn"):
        table.fail('agents are either removed or respawned. Keep one of "remove" and "respawn".')
    arrival: Arrival = "remove" if table.flag("remove") else "respawn" if table.flag("respawn") else "rest"
    shape = read_circle(table, "position", default_radius=1) if is_circle else read_polygon(table)
    center = table.point("position") if is_circle else table.points("polygon").mean(axis=0)
    entity = read_entity_keys(name, table, center, read_track(table))
    following = table.references("next", targets, "target")
    if following and arrival != "rest":
        table.fail(f'agents leave the shot here, so none goes on. Keep one of "{arrival}" and "next".')
    if name in following:
        table.fail('"next" names the target itself. Name another.')
    wait = read_span(table, "wait", Range(0, limits.SECONDS))
    if wait.max and not following:
        table.fail('nothing follows the wait. Name a "next" target, or remove "wait".')
    return with_changes(Target(name, shape, arrival, entity.track, entity, following, wait), table)


def read_entity(name: str, table: Table) -> Entity:
    table.allow_only("name", "kind", "position", "heading", "track", *ENTITY_KEYS)
    track = read_track(table, may_tilt=True)
    position = table.point("position") if "position" in table else track.position[0] if track else np.zeros(3)
    entity = read_entity_keys(name, table, position, track)
    kind = table.text("kind", "") or None
    return dataclasses.replace(entity, kind=kind, heading=read_heading(table) or 0.0)


def read_world(table: Table) -> Entity:
    """Reads the [world] table as the entity that holds the scene's global properties and code."""
    table.allow_only("properties", "perform")
    return read_entity_keys("world", table, np.zeros(3), None)


def read_entity_keys(name: str, table: Table, position: Floats, track: Track | None) -> Entity:
    """Returns an entity with the keys that all entities share: id, groups, properties and perform."""
    return Entity(
        name=name,
        position=tuple(position.tolist()),
        groups=table.texts("groups", like='"doors"'),
        properties=read_properties(table.table("properties")),
        perform=table.code("perform"),
        track=track,
        id=table.text("id", ""),
    )


def read_entity_or_point(table: Table, key: str, entities: Collection[str]) -> str | tuple[float, ...] | None:
    if isinstance(table.get(key, ""), str):
        return table.reference(key, entities, "target or entity")
    return tuple(table.point(key).tolist())


def read_heading(table: Table) -> float | None:
    """Returns the table's heading in radians, or None. A file gives it in degrees."""
    return math.radians(table.number("heading", least=-3600, most=3600)) if "heading" in table else None


def entity_keys_document(entity: Entity) -> Document:
    """Returns the keys that every kind of entity has in a file: id, groups, properties and perform."""
    return without_empty(
        id=entity.id,
        groups=list(entity.groups),
        properties=written_properties(entity.properties),
        perform=entity.perform,
    )


def target_document(target: Target) -> Document:
    arrival = {} if target.arrival == "rest" else {target.arrival: True}
    shape = shape_document(target.shape, "position")
    if height := target.entity.position[2]:
        for point in shape.get("polygon", [shape.get("position")]):
            point.append(height)
    return without_empty(
        name=target.name,
        **arrival,
        **shape,
        next=one_or_list(target.next),
        wait=(target.wait.max or None) if target.wait.min == target.wait.max else written_value(target.wait),
        **entity_keys_document(target.entity),
        track=track_document(target.track),
        change=change_documents(target.changes, "position"),
    )


def entity_document(entity: Entity) -> Document:
    return without_empty(
        name=entity.name,
        kind=entity.kind,
        position=list(entity.position),
        heading=degrees(entity.heading) or None,
        **entity_keys_document(entity),
        track=track_document(entity.track),
    )

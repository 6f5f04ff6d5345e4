"""Reads and writes an obstacle's or a target's changes of shape, and reads when an obstacle is hidden."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...base import limits
from ...base.values import Range
from ...scene.model import Circle, Mesh, Shape, ShapeChange, Target, Track
from .shapes import read_circle, read_polygon, shape_document
from .table import Table
from .text import Document, without_empty

ShapeReader = Callable[[Table], tuple[Shape, Range | None]]


def read_changes(owner: Table, keys: tuple[str, ...], read: ShapeReader) -> tuple[ShapeChange, ...]:
    """Reads the owner's changes. Any of its shape's `keys` that a change omits keeps its last value."""
    if "change" not in owner:
        return ()
    values: dict[str, Any] = {key: owner[key] for key in keys if key in owner}
    shape, heights = read(owner)
    changes: list[ShapeChange] = []
    points = 0
    for table in owner.listed_tables("change"):
        table.allow_only("frame", *keys)
        frame = table.number("frame", least=-limits.WHOLE_NUMBER, most=limits.WHOLE_NUMBER)
        if changes and frame <= changes[-1].frame:
            table.fail('"frame" must rise. Put the changes in order, one for each frame.')
        if "heights" in table and heights is None:
            table.fail('the obstacle has no "heights" to change. Give it some, or remove these.')
        if changed := {key: table[key] for key in keys if key in table}:
            values |= changed
            if isinstance(shape, Mesh) and list(table.table("mesh")) == ["vertices"]:
                shape = _with_new_vertices(shape, table.table("mesh"))
            else:
                shape, heights = read(Table(values, table.where, table.reach))
        if (points := points + len(shape.corners)) > limits.CHANGED_POINTS:
            owner.fail(f"its changes have over {limits.CHANGED_POINTS:,} points in all. Use a simpler shape.")
        changes.append(ShapeChange(frame, shape, heights))
    return tuple(changes)


def with_changes(target: Target, table: Table) -> Target:
    """Returns the target with the changes in its table. One that changes has a track, as all that moves."""
    is_circle = isinstance(target.shape, Circle)

    def read(entry: Table) -> tuple[Shape, None]:
        shape = read_circle(entry, "position", default_radius=1) if is_circle else read_polygon(entry)
        return shape, None

    changes = read_changes(table, ("position", "radius") if is_circle else ("polygon",), read)
    if not changes:
        return target
    still = Track(np.array([changes[0].frame]), np.array([target.entity.position]), np.zeros(1))
    track = target.track or still
    return replace(target, changes=changes, track=track, entity=replace(target.entity, track=track))


def read_hidden(table: Table) -> tuple[Range, ...]:
    """Returns the first and last frame of each span in which an obstacle is hidden."""
    if (listed := table.get("hidden", [])) == []:
        return ()
    fault = '"hidden" must list first and last frames in order, such as [[1, 19], [60, 80]].'
    if not isinstance(listed, list) or any(not isinstance(span, list) or len(span) != 2 for span in listed):
        table.fail(fault)
    flat = Table({"hidden": [frame for span in listed for frame in span]}, table.where)
    frames = flat.numbers("hidden", most=limits.WHOLE_NUMBER)
    if (np.diff(frames) < 0).any():
        table.fail(fault)
    return tuple(Range(*span) for span in frames.reshape(-1, 2).tolist())


def _with_new_vertices(mesh: Mesh, table: Table) -> Mesh:
    vertices = table.points("vertices")
    if len(vertices) != len(mesh.vertices):
        table.fail(f'it had {len(mesh.vertices):,} vertices before. Give as many, or give "faces" too.')
    return Mesh(vertices, mesh.triangles)


def change_documents(changes: tuple[ShapeChange, ...], center_key: str) -> list[Document]:
    """Returns a table for each change, without a shape or faces that repeat those of the one before."""
    tables = []
    for before, change in zip((None, *changes), changes, strict=False):
        if before and before.has_shape_of(change):
            shape = {}
        elif before and before.blends_into(change) and isinstance(change.shape, Mesh):
            shape = {"mesh": {"vertices": change.shape.vertices.tolist()}}
        else:
            heights = list(change.heights or ())
            shape = without_empty(**shape_document(change.shape, center_key), heights=heights)
        tables.append({"frame": change.frame, **shape})
    return tables

"""Converts the samples of an obstacle or a target that scales, tilts or deforms to scene-file tables."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from bpy.types import Object

from ....sim_core.base import limits
from ....sim_core.base.arrays import Bools, Floats, Ints, equal_runs
from ....sim_core.base.vectors import rotate_z
from ....sim_core.scene_file.common.shapes import signed_area
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import Geometry, is_bare_empty, loose_parts
from ...blender.units import transform_points
from .object_samples import GeometrySample, ObjectSamples, too_many_points
from .shapes import checked_geometry, mesh_table, obstacle_table, post_table, rounded, target_table
from .tracks import best_size_index, track_document, volumes_of, z_angles

_FIT_TOLERANCE = 2e-3  # metres by which a vertex may miss the matrix that is fitted to it
_MIN_AREA = 1e-6  # square metres


def hidden_spans(frames: range, is_hidden: Bools) -> list[list[int]]:
    """Returns the first and last frame of each run of hidden frames."""
    return [[frames[first], frames[stop - 1]] for first, stop in equal_runs(is_hidden) if is_hidden[first]]


def obstacle_tables(sampled: ObjectSamples, frames: range, height: float) -> list[Document]:
    """Returns no table if it is never there, and two if some of its loose parts deform and others do not."""
    is_hidden = sampled.hidden | [not len(sample.base.vertices) for sample in sampled.samples]
    if is_hidden.all():
        return []
    sampled.fill_absences(is_hidden)
    is_solid = all(len(sample.base.triangles) and sample.base.only_face is None for sample in sampled.samples)
    outlines = None if is_solid else _outlines(sampled, height)
    tables = [with_changes(frames, outlines)] if outlines else _mesh_tables(sampled, frames)
    return [table | {"hidden": hidden_spans(frames, is_hidden)} for table in tables]


def changing_target_table(sampled: ObjectSamples, frames: range) -> Document:
    """Returns a target's table. Its track follows its centre, and its changes are relative to that track."""
    sampled.fill_absences(np.array([not len(sample.base.vertices) for sample in sampled.samples]))
    key, read = ("position", post_table) if is_bare_empty(sampled.obj) else ("polygon", target_table)
    shapes = _frame_tables(sampled, read)
    if key == "position":
        shapes = [{"position": post["center"], "radius": post["radius"]} for post in shapes]
    matrices = sampled.matrices
    matrices[:, :3, 3] = centers = np.array([np.atleast_2d(shape[key]).mean(axis=0) for shape in shapes])
    tables: list[Document] = []
    for shape, center, turn in zip(shapes, centers, z_angles(matrices), strict=True):
        points = rounded(rotate_z(np.atleast_2d(shape[key]) - center, -turn) + centers[0])
        if key == "polygon" and tables:
            points = _aligned(points, tables[-1][key])
        tables.append(shape | {key: points[0] if key == "position" else points})
    return with_changes(frames, tables) | {"track": track_document(frames, matrices)}


def with_changes(frames: range, shapes: Sequence[Document]) -> Document:
    """Returns the first shape, with a change on each frame on which it starts to change or differs."""
    differs = [not _are_equal(*pair) for pair in pairwise(shapes)]
    changes = []
    for index, shape in enumerate(shapes):
        if index and differs[index - 1]:
            has_its_faces = "mesh" in shape and shape["mesh"]["faces"] is shapes[index - 1]["mesh"]["faces"]
            changed = {"mesh": {"vertices": shape["mesh"]["vertices"]}} if has_its_faces else shape
            changes.append({"frame": frames[index], **changed})
        elif index < len(differs) and differs[index]:
            changes.append({"frame": frames[index]})
    return shapes[0] | ({"change": changes} if changes else {})


def fit_matrices(samples: Sequence[GeometrySample], rows: Bools | slice) -> tuple[Floats, Floats, float]:
    """Finds for each sample the matrix that comes nearest to deforming some of its vertices as they do.

    Returns the vertices that the matrices act on, the matrices, and the farthest that they miss by.
    """
    distinct = list(dict.fromkeys(samples))
    spreads = np.array([np.cov(sample.geometry().vertices[rows].T, bias=True) for sample in distinct])
    start = distinct[best_size_index(np.sqrt(volumes_of(spreads * 1e3)))].geometry().vertices[rows]
    center, matrices, worst = start.mean(axis=0), {}, 0.0
    inverse = np.linalg.pinv(start - center, 1e-4)
    for sample in distinct:
        points, matrices[sample] = sample.geometry().vertices[rows], np.eye(4)
        axes = np.eye(3) + (inverse @ (points - points.mean(axis=0) - (start - center))).T
        matrices[sample][:3] = np.column_stack([axes, points.mean(axis=0) - axes @ center])
        worst = max(worst, float(np.abs(transform_points(start, matrices[sample]) - points).max()))
    return start, np.array([matrices[sample] for sample in samples]), worst


def _outlines(sampled: ObjectSamples, height: float) -> list[Document] | None:
    """Returns a post, wall, polygon or fence for each frame, or None if it is not one of these throughout."""
    if is_bare_empty(sampled.obj):
        return _frame_tables(sampled, lambda geometry: post_table(geometry, height))
    tables = _frame_tables(sampled, lambda geometry: obstacle_table(sampled.obj, geometry, height))
    if all("wall" in table for table in tables):
        return tables
    if all("polygon" in table and abs(signed_area(table["polygon"][:, :2])) > _MIN_AREA for table in tables):
        return tables
    if height and not any(len(sample.base.triangles) for sample in sampled.samples):
        return _frame_tables(sampled, lambda geometry: mesh_table(geometry, height))
    return None


def _mesh_tables(sampled: ObjectSamples, frames: range) -> list[Document]:
    """Returns a mesh for the loose parts that keep their shape, and another for those that do not."""
    samples, base, matrices = sampled.samples, sampled.samples[0].base, sampled.matrices
    if any(sample.base is not base for sample in samples):
        return [_deforming_mesh(sampled, frames, None)]
    moved = np.zeros(len(base.vertices), bool)
    for sample in set(samples):
        moved[sample.rows] = True
    if not moved.any():
        return [_rigid_mesh(sampled.obj, base, matrices, frames)]
    parts = loose_parts(base)
    moves = np.isin(parts, parts[moved])
    still = base.subset(~moves)
    tables = [_rigid_mesh(sampled.obj, still, matrices, frames)] if still.has_edges else []
    start, deformations, miss = fit_matrices(samples, moves)
    if not base.subset(moves).has_edges:
        return tables
    if miss * np.abs(matrices[:, :3, :3]).max() > _FIT_TOLERANCE:
        return [*tables, _deforming_mesh(sampled, frames, moves)]
    moving = base.subset(moves).with_vertices(start)
    return [*tables, _rigid_mesh(sampled.obj, moving, matrices @ deformations, frames)]


def _rigid_mesh(obj: Object, geometry: Geometry, matrices: Floats, frames: range) -> Document:
    """Returns a mesh that keeps its own shape, with the track that its matrices give."""
    reference, track = _track_of(matrices, frames)
    return mesh_table(checked_geometry(geometry.transformed_by(reference), obj)) | {"track": track}


def _deforming_mesh(sampled: ObjectSamples, frames: range, rows: Bools | None) -> Document:
    """Returns a mesh with changes: all of it, or the vertices that `rows` choose."""
    reference, track = _track_of(sampled.matrices, frames)
    tables: dict[GeometrySample, Document] = {}
    faces: dict[int, Ints] = {}
    points = 0
    for sample in dict.fromkeys(sampled.samples):
        geometry = sample.geometry() if rows is None else sample.geometry().subset(rows)
        if (points := points + len(geometry.vertices)) > limits.CHANGED_POINTS:
            raise too_many_points(sampled.obj)
        mesh = mesh_table(checked_geometry(geometry.transformed_by(reference), sampled.obj))["mesh"]
        tables[sample] = {"mesh": mesh | {"faces": faces.setdefault(id(sample.base), mesh["faces"])}}
    return with_changes(frames, [tables[sample] for sample in sampled.samples]) | {"track": track}


def _track_of(matrices: Floats, frames: range) -> tuple[Floats, Document | None]:
    """Returns the matrix at which to write a mesh, and the track that carries it from there."""
    reference = matrices[best_size_index(volumes_of(matrices[:, :3, :3]))]
    return reference, track_document(frames, matrices, reference, may_tilt=True, has_heading=False)


def _frame_tables(sampled: ObjectSamples, read: Callable[[Geometry], Document]) -> list[Document]:
    """Returns what `read` makes of the geometry on each frame, in metres in the set."""
    samples, matrices = sampled.samples, sampled.matrices
    tables: list[Document] = []
    for index, (sample, matrix) in enumerate(zip(samples, matrices, strict=True)):
        if index and sample is samples[index - 1] and (matrix == matrices[index - 1]).all():
            tables.append(tables[-1])
        else:
            tables.append(read(checked_geometry(sample.geometry().transformed_by(matrix), sampled.obj)))
    return tables


def _aligned(corners: Floats, before: Floats) -> Floats:
    """Starts an outline at the corner that is nearest to the last one's start, so that the two can blend."""
    return np.roll(corners, -np.linalg.norm(corners - before[0], axis=1).argmin(), axis=0)


def _are_equal(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if isinstance(one, dict):
        return all(_are_equal(value, other[key]) for key, value in one.items())
    return np.array_equal(one, other)

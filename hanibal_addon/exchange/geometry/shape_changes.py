"""The film of an obstacle or a target that scales, tilts or deforms, as the tables of a scene file."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ....sim_core.base import limits
from ....sim_core.base.arrays import Bools, Floats, runs
from ....sim_core.base.vectors import turned
from ....sim_core.scene_file.common.shapes import signed_area
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import Geometry, is_bare, loose_parts
from ...blender.units import transformed
from ...properties.access import label_of_object
from .object_samples import Film, Sample, too_many_points
from .shapes import checked, mesh_table, obstacle_table, post_table, target_table, tidy
from .tracks import largest_among, track_document, turns_of, volumes_of

_FITTING = 2e-3  # metres by which a vertex may miss the matrix that is fitted to it
_LEAST_AREA = 1e-6  # square metres


def hidden_spans(frames: range, is_hidden: Bools) -> list[list[int]]:
    return [[frames[first], frames[stop - 1]] for first, stop in runs(is_hidden) if is_hidden[first]]


def obstacle_tables(film: Film, frames: range, height: float) -> list[Document]:
    """Returns none if it is never there, and two if some of its loose parts deform while others do not."""
    is_hidden = film.hidden | [not len(sample.base.vertices) for sample in film.samples]
    if is_hidden.all():
        return []
    samples = _filled(film.samples, is_hidden)
    is_solid = all(len(each.base.triangles) and each.base.only_face is None for each in samples)
    outlines = None if is_solid else _outlines(film, samples, height)
    tables = [with_changes(frames, outlines)] if outlines else _mesh_tables(film, samples, frames)
    return [table | {"hidden": hidden_spans(frames, is_hidden)} for table in tables]


def changing_target(film: Film, frames: range) -> Document:
    """Its track follows its middle, and its changes are as that track would find them."""
    samples = _filled(film.samples, np.array([not len(each.base.vertices) for each in film.samples]))
    key, read = ("position", post_table) if is_bare(film.obj) else ("polygon", target_table)
    shapes = _each_frame(film, samples, read)
    if key == "position":
        shapes = [{"position": each["center"], "radius": each["radius"]} for each in shapes]
    matrices = film.matrices
    matrices[:, :3, 3] = middles = np.array([np.atleast_2d(shape[key]).mean(axis=0) for shape in shapes])
    tables: list[Document] = []
    for shape, middle, turn in zip(shapes, middles, turns_of(matrices), strict=True):
        points = tidy(turned(np.atleast_2d(shape[key]) - middle, -turn) + middles[0])
        if key == "polygon" and tables:
            points = _aligned(points, tables[-1][key])
        tables.append(shape | {key: points[0] if key == "position" else points})
    return with_changes(frames, tables) | {"track": track_document(frames, matrices)}


def with_changes(frames: range, shapes: Sequence[Document]) -> Document:
    """Returns the first shape, with a change on each frame on which it sets off or differs."""
    differs = [not _are_equal(*pair) for pair in pairwise(shapes)]
    changes = []
    for index, shape in enumerate(shapes):
        if index and differs[index - 1]:
            has_its_faces = "mesh" in shape and shape["mesh"]["faces"] is shapes[index - 1]["mesh"]["faces"]
            own = {"mesh": {"vertices": shape["mesh"]["vertices"]}} if has_its_faces else shape
            changes.append({"frame": frames[index], **own})
        elif index < len(differs) and differs[index]:
            changes.append({"frame": frames[index]})
    return shapes[0] | ({"change": changes} if changes else {})


def fitted(samples: Sequence[Sample], rows: Any) -> tuple[Floats, Floats, float]:
    """Finds for each sample the matrix that comes nearest to deforming some of its vertices as they do.

    Returns the vertices that the matrices act on, the matrices, and the farthest that they miss by.
    """
    distinct = list(dict.fromkeys(samples))
    spreads = np.array([np.cov(each.geometry().vertices[rows].T, bias=True) for each in distinct])
    start = distinct[largest_among(np.sqrt(volumes_of(spreads * 1e3)))].geometry().vertices[rows]
    middle, matrices, worst = start.mean(axis=0), {}, 0.0
    inverse = np.linalg.pinv(start - middle, 1e-4)
    for sample in distinct:
        points, matrices[sample] = sample.geometry().vertices[rows], np.eye(4)
        axes = np.eye(3) + (inverse @ (points - points.mean(axis=0) - (start - middle))).T
        matrices[sample][:3] = np.column_stack([axes, points.mean(axis=0) - axes @ middle])
        worst = max(worst, float(np.abs(transformed(start, matrices[sample]) - points).max()))
    return start, np.array([matrices[sample] for sample in samples]), worst


def _outlines(film: Film, samples: list[Sample], height: float) -> list[Document] | None:
    """Returns a post, wall, polygon or fence for each frame, or None if it is not one of these throughout."""
    if is_bare(film.obj):
        return _each_frame(film, samples, lambda geometry: post_table(geometry, height))
    tables = _each_frame(film, samples, lambda geometry: obstacle_table(film.obj, geometry, height))
    kind = next(iter(tables[0]))
    if kind == "wall" and all("wall" in table for table in tables):
        return tables
    if all("polygon" in each and abs(signed_area(each["polygon"][:, :2])) > _LEAST_AREA for each in tables):
        return tables
    if height and not any(len(sample.base.triangles) for sample in samples):
        return _each_frame(film, samples, lambda geometry: mesh_table(geometry, height))
    return None


def _mesh_tables(film: Film, samples: list[Sample], frames: range) -> list[Document]:
    base, matrices = samples[0].base, film.matrices
    if any(sample.base is not base for sample in samples):
        return [_deforming(film, samples, frames, None)]
    moved = np.zeros(len(base.vertices), bool)
    for sample in set(samples):
        moved[sample.rows] = True
    if not moved.any():
        return [_carried(film.obj, base, matrices, frames)]
    parts = loose_parts(base)
    moves = np.isin(parts, parts[moved])
    still = base.only(~moves)
    tables = [_carried(film.obj, still, matrices, frames)] if still.has_lines else []
    start, deformations, miss = fitted(samples, moves)
    if not base.only(moves).has_lines:
        return tables
    if miss * np.abs(matrices[:, :3, :3]).max() > _FITTING:
        return [*tables, _deforming(film, samples, frames, moves)]
    return [*tables, _carried(film.obj, base.only(moves).through(start), matrices @ deformations, frames)]


def _carried(obj: Any, geometry: Geometry, matrices: Floats, frames: range) -> Document:
    """Returns a mesh that keeps its own shape, with the track that its matrices give."""
    written, track = _track_of(matrices, frames)
    return mesh_table(checked(geometry.placed(written), label_of_object(obj))) | {"track": track}


def _deforming(film: Film, samples: list[Sample], frames: range, rows: Bools | None) -> Document:
    """Returns a mesh with changes: all of it, or the vertices that `rows` choose."""
    written, track = _track_of(film.matrices, frames)
    tables: dict[Sample, Document] = {}
    faces: dict[int, Any] = {}
    points = 0
    for sample in dict.fromkeys(samples):
        geometry = sample.geometry() if rows is None else sample.geometry().only(rows)
        if (points := points + len(geometry.vertices)) > limits.CHANGED_POINTS:
            raise too_many_points(film.obj)
        mesh = mesh_table(checked(geometry.placed(written), label_of_object(film.obj)))["mesh"]
        tables[sample] = {"mesh": mesh | {"faces": faces.setdefault(id(sample.base), mesh["faces"])}}
    return with_changes(frames, [tables[sample] for sample in samples]) | {"track": track}


def _track_of(matrices: Floats, frames: range) -> tuple[Floats, Document | None]:
    """Returns the matrix at which to write a mesh, and the track that carries it from there."""
    written = matrices[largest_among(volumes_of(matrices[:, :3, :3]))]
    return written, track_document(frames, matrices, written, may_tilt=True, has_heading=False)


def _each_frame(film: Film, samples: list[Sample], read: Callable[[Geometry], Document]) -> list[Document]:
    label = label_of_object(film.obj)
    tables: list[Document] = []
    for index, (sample, matrix) in enumerate(zip(samples, matrices := film.matrices, strict=True)):
        is_same = index and sample is samples[index - 1] and (matrix == matrices[index - 1]).all()
        tables.append(tables[-1] if is_same else read(checked(sample.geometry().placed(matrix), label)))
    return tables


def _filled(samples: list[Sample], is_absent: Bools) -> list[Sample]:
    """Gives each frame on which it is absent the sample of the last on which it was there, or the first."""
    latest = np.maximum.accumulate(np.where(is_absent, is_absent.argmin(), np.arange(len(samples))))
    return [samples[index] for index in latest]


def _aligned(corners: Floats, before: Floats) -> Floats:
    """Starts an outline at the corner that is nearest to the last one's start, so that the two can blend."""
    return np.roll(corners, -np.linalg.norm(corners - before[0], axis=1).argmin(), axis=0)


def _are_equal(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if isinstance(one, dict):
        return all(_are_equal(value, other[key]) for key, value in one.items())
    return np.array_equal(one, other)

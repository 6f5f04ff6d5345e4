"""Reads curves, drawings and chains of edges as polylines, and writes a polyline as a curve."""

import itertools
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Spline
from mathutils import Matrix
from mathutils.geometry import interpolate_bezier

from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.base.errors import HanibalError
from ...blender.geometry import object_geometry, read_array
from ...blender.stubs import mesh_data

_ROUNDINGS = 3  # of a NURBS curve's corners


def polylines_of(evaluated: Any) -> list[Floats]:
    """Returns an object's polylines in its own space. A closed one ends where it starts."""
    if evaluated.type == "GREASEPENCIL":
        frames = (layer.current_frame() for layer in evaluated.original.data.layers if not layer.hide)
        return [line for frame in frames if frame for line in _stroke_polylines(frame.drawing)]
    if evaluated.type == "CURVES":
        return _stroke_polylines(evaluated.data)
    geometry = object_geometry(evaluated, Matrix.Identity(4))
    if evaluated.type == "CURVE" and len(geometry.triangles):
        # A bevel or a fill is only how it looks.
        return [line for line in map(_spline_polyline, evaluated.original.data.splines) if len(line) > 1]
    return [geometry.vertices[chain] for chain in _edge_chains(geometry.loose_edges)]


def is_line(obj: Object) -> bool:
    """Tells whether an object is a curve, a drawing, or a mesh of edges alone."""
    is_wire = obj.type == "MESH" and not mesh_data(obj).polygons
    return is_wire or obj.type in ("CURVE", "CURVES", "GREASEPENCIL")


def only_polyline(evaluated: Object, label: str) -> Floats:
    """Returns an object's polyline, or raises an error if it has none or several."""
    if not (lines := polylines_of(evaluated)):
        raise HanibalError(f"{label} has no line. Give it a curve.")
    if len(lines) > 1:
        raise HanibalError(f"{label} has {len(lines)} separate lines. Join them, or keep one.")
    return lines[0]


def _stroke_polylines(drawing: Any) -> list[Floats]:
    if "position" not in drawing.attributes:
        return []
    points = read_array(drawing.attributes["position"].data, "vector", 3).astype(np.float64)
    offsets = drawing.curve_offsets if hasattr(drawing, "curve_offsets") else drawing.curve_offset_data
    return [line for line in np.split(points, [offset.value for offset in offsets]) if len(line) > 1]


def _spline_polyline(spline: Spline) -> Floats:
    if spline.type == "BEZIER":
        knots = [*spline.bezier_points, *spline.bezier_points[: spline.use_cyclic_u]]
        spans = (
            interpolate_bezier(a.co, a.handle_right, b.handle_left, b.co, spline.resolution_u + 1)[1:]
            for a, b in itertools.pairwise(knots)
        )
        return np.array([*(knot.co for knot in knots[:1]), *(point for span in spans for point in span)])
    points = np.array([point.co[:3] for point in (*spline.points, *spline.points[: spline.use_cyclic_u])])
    for _ in range(_ROUNDINGS if spline.type == "NURBS" else 0):
        cut = (points[:-1, None] + np.diff(points, axis=0)[:, None] * [[0.25], [0.75]]).reshape(-1, 3)
        points = np.vstack([cut, cut[:1]] if spline.use_cyclic_u else [points[:1], cut, points[-1:]])
    return points


def neighbours_of(edges: Ints) -> dict[int, list[int]]:
    """Returns the vertices that each vertex shares an edge with."""
    neighbours: dict[int, list[int]] = {}
    for start, end in (*edges.tolist(), *edges[:, ::-1].tolist()):
        neighbours.setdefault(start, []).append(end)
    return neighbours


def _edge_chains(edges: Ints) -> list[list[int]]:
    """Returns the vertices of each chain of edges from its lowest-numbered end, as a curve runs."""
    neighbours = neighbours_of(edges)
    chains = []
    for first in sorted(neighbours, key=lambda vertex: (len(neighbours[vertex]) != 1, vertex)):
        while neighbours[first]:
            chain = [first]
            while neighbours[chain[-1]]:
                chain.append(min(neighbours[chain[-1]]))
                neighbours[chain[-2]].remove(chain[-1])
                neighbours[chain[-1]].remove(chain[-2])
            chains.append(chain)
    return chains


def new_curve(name: str, points: Floats, *, is_smooth: bool = False) -> bpy.types.Curve:
    """Creates the data of a curve through these points. A smooth one has Bezier handles."""
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    if not len(points):
        return data
    spline = data.splines.new("BEZIER" if is_smooth else "POLY")
    spline.use_cyclic_u = len(points) > 3 and bool((points[0] == points[-1]).all())
    points = points[: len(points) - spline.use_cyclic_u]
    knots: Any = spline.bezier_points if is_smooth else spline.points
    knots.add(len(points) - 1)
    for point, position in zip(knots, points.tolist(), strict=True):
        point.co = position if is_smooth else (*position, 1)
        if is_smooth:
            point.handle_left_type = point.handle_right_type = "AUTO"
    return data

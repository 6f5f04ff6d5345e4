"""A five-door hatchback."""

from itertools import pairwise

from mathutils import Vector

from ..mesh_builder import MeshBuilder
from .shapes import at, road_wheel, rounded_box, seat, shell, steering_wheel, tube

PAINTS = (
    *("2F6FC4", "F1F1EE", "B4B9BF", "23262B", "C62F2B", "5D646D"),
    *("E9E9E4", "1E3556", "E2A92C", "3F7355", "8FB6CF", "7A1F2B"),
)
SEATS = [(x, y, 0.42) for x in (0.0, -0.8) for y in (0.37, -0.37)]
_AXLES, _RADIUS = (1.32, -1.3), 0.32
_WIDTHS = (
    (-2.08, 0.68),
    (-2.02, 0.8),
    (-1.8, 0.87),
    (-1.3, 0.89),
    (1.4, 0.89),
    (1.8, 0.85),
    (2.0, 0.77),
    (2.1, 0.62),
)
_TOPS = (
    (-2.08, 0.8),
    (-2.02, 0.94),
    (-1.8, 1.0),
    (0.95, 0.93),
    (1.5, 0.87),
    (1.85, 0.8),
    (2.03, 0.72),
    (2.1, 0.6),
)
_SILLS = ((-2.08, 0.36), (-1.95, 0.27), (-1.0, 0.2), (1.9, 0.2), (2.1, 0.27))
# Each pillar's X at its foot and at the roof, the roof's height there, and the pillar's radius.
_PILLARS = (
    (1.0, 0.27, 1.41, 0.034),
    (-0.22, -0.3, 1.46, 0.036),
    (-1.2, -1.1, 1.44, 0.034),
    (-1.92, -1.52, 1.39, 0.06),
)
_ROOF_HALF = 0.61


def add_car(builder: MeshBuilder) -> None:
    shell(builder, (_WIDTHS, _TOPS, _SILLS), [(x, _RADIUS, 0.38) for x in _AXLES], (-1.1, 0.68, 0.26))
    for ends in ((-1.8, -0.9), (0.9, 1.8)):
        builder.box(ends, (-0.5, 0.5), (0.21, 0.71), "trim")
    _add_cabin(builder)
    for side in (1, -1):
        for x in _AXLES:
            road_wheel(builder, x, side * 0.775, _RADIUS, 0.21, 5)
        rounded_box(builder, (1.9, 2.095), (side * 0.39, side * 0.68), (0.56, 0.68), 0.03, "headlamp")
        rounded_box(builder, (-2.095, -1.9), (side * 0.42, side * 0.75), (0.68, 0.82), 0.03, "tail lamp")
        rounded_box(builder, (0.68, 0.77), (side * 0.8, side * 0.98), (0.96, 1.07), 0.025, "paint")
        for x in (-0.1, -1.0):
            rounded_box(builder, (x, x + 0.17), (side * 0.86, side * 0.905), (0.8, 0.83), 0.008, "trim")
    rounded_box(builder, (2.0, 2.115), (-0.36, 0.36), (0.53, 0.65), 0.02, "trim")
    rounded_box(builder, (1.9, 2.12), (-0.62, 0.62), (0.24, 0.41), 0.03, "trim")
    rounded_box(builder, (-2.12, -1.85), (-0.74, 0.74), (0.28, 0.46), 0.04, "trim")
    builder.box((2.1, 2.13), (-0.24, 0.24), (0.39, 0.49), "white")
    builder.box((-2.095, -2.07), (-0.24, 0.24), (0.58, 0.68), "white")
    for place in SEATS:
        seat(builder, place, 0.68)
    steering_wheel(builder, (0.42, 0.37, 0.83), (-0.92, 0, 0.39), 0.17)


def _add_cabin(builder: MeshBuilder) -> None:
    """Adds the pillars, the glass between them, and a domed roof."""
    edges = {
        side: [
            (
                Vector((foot, side * (at(_WIDTHS, foot) - 0.1), at(_TOPS, foot) - 0.01)),
                Vector((x, side * _ROOF_HALF, z)),
            )
            for foot, x, z, _ in _PILLARS
        ]
        for side in (1, -1)
    }
    for pillars in edges.values():
        for number, (pillar, (*_, radius)) in enumerate(zip(pillars, _PILLARS, strict=True)):
            tube(builder, pillar, radius, "trim" if number in (1, 2) else "paint")
    round_about = [*edges[1], *reversed(edges[-1]), edges[1][0]]
    for (foot, top), (next_foot, next_top) in pairwise(round_about):
        builder.face(builder.ring([foot, next_foot, next_top, top]), "glass")
    section = [(1.05, -0.035), (1.05, 0.0), (0.92, 0.035), (0.5, 0.06)]
    section += [(-y, z) for y, z in reversed(section)]
    ribs = [(0.34, 1.385, 0.4), *((x, z, 1.0) for _, x, z, _ in _PILLARS), (-1.68, 1.37, 0.4)]
    rings = [builder.ring((x, y * _ROOF_HALF, z + rise * dome) for y, rise in section) for x, z, dome in ribs]
    builder.loft(rings, "paint")

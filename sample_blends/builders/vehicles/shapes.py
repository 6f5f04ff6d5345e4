"""What the vehicles are made of. X is ahead, Y to the left, and Z up from the road."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from mathutils import Vector

from ..mesh_builder import MeshBuilder, Point, Span

Profile = Sequence[Span]  # of (x, value), with x rising


def at(profile: Profile, x: float) -> float:
    return float(np.interp(x, [along for along, _ in profile], [value for _, value in profile]))


def circle(center: Point, axis: Point, radius: float, sides: int) -> list[Vector]:
    turn = Vector(axis[:]).to_track_quat("Z", "Y")
    angles = (math.tau * side / sides for side in range(sides))
    return [
        Vector(center[:]) + turn @ Vector((math.cos(each), math.sin(each), 0)) * radius for each in angles
    ]


def tube(builder: MeshBuilder, points: Sequence[Point], radius: float, material: str, sides: int = 8) -> None:
    """Adds a round tube through some points."""
    path = [Vector(point[:]) for point in points]
    way = path[1] - path[0]
    ring = circle((0, 0, 0), way, radius, sides)
    rings = []
    for index, point in enumerate(path):
        onward = path[min(index + 1, len(path) - 1)] - path[max(index - 1, 0)]
        ring, way = [way.rotation_difference(onward) @ offset for offset in ring], onward
        rings.append(builder.ring(point + offset for offset in ring))
    builder.loft(rings, material)


def revolve(
    builder: MeshBuilder, center: Point, axis: Point, section: Sequence[Span], material: str, sides: int = 28
) -> None:
    """Adds a ring about an axis, whose closed section is given as (radius, distance along the axis)."""
    middle, along = Vector(center[:]), Vector(axis[:]).normalized()
    rings = [builder.ring(circle(middle + along * offset, axis, radius, sides)) for radius, offset in section]
    for first, second in pairwise([*rings, rings[0]]):
        builder.bridge(first, second, material)


def torus(
    builder: MeshBuilder, center: Point, axis: Point, radius: float, thickness: float, material: str
) -> None:
    section = [
        (radius + thickness * math.cos(a), thickness * math.sin(a)) for a in np.arange(8) * math.tau / 8
    ]
    revolve(builder, center, axis, section, material, 32)


def road_wheel(builder: MeshBuilder, x: float, y: float, radius: float, width: float, spokes: int) -> None:
    """Adds a tyre on a dark rim, with bright spokes on its outer side."""
    center, out, half, rim = (
        Vector((x, y, radius)),
        Vector((0, math.copysign(1, y), 0)),
        width / 2,
        0.64 * radius,
    )
    side = [(rim, 0.85 * half), (0.8 * radius, half), (0.95 * radius, 0.92 * half), (radius, 0.62 * half)]
    revolve(builder, center, out, [*side, *((r, -along) for r, along in reversed(side))], "tyre")
    tube(builder, [center - out * 0.6 * half, center + out * 0.5 * half], 1.01 * rim, "trim", 28)
    lip = [
        (0.88 * rim, 0.4 * half),
        (0.92 * rim, 0.9 * half),
        (1.03 * rim, 0.92 * half),
        (1.03 * rim, 0.4 * half),
    ]
    revolve(builder, center, out, lip, "metal")
    tube(builder, [center, center + out * 0.98 * half], 0.28 * rim, "metal", 10)
    face = center + out * 0.6 * half
    for tip in circle(face, out, 0.93 * rim, spokes):
        tube(builder, [face.lerp(tip, 0.1), tip], 0.65 * rim / spokes, "metal", 6)


def shell(
    builder: MeshBuilder,
    outline: tuple[Profile, Profile, Profile],
    arches: Sequence[tuple[float, float, float]],
    cabin: tuple[float, float, float],
) -> None:
    """Adds a body up to its windows, which is open above its cabin.

    `outline` has its half width, its top and its underside. An arch is an axle's X, its height and the
    arch's radius. `cabin` is where that begins and ends, and the height of its floor.
    """
    widths, tops, sills = outline
    stations = {x for profile in outline for x, _ in profile} | {*cabin[:2], cabin[0] - 0.02, cabin[1] + 0.02}
    for axle, _, radius in arches:
        stations |= {axle + radius * math.cos(angle) for angle in np.linspace(0, math.pi, 13)}
        stations |= {axle - radius - 0.01, axle + radius + 0.01}
    rings = []
    for x in sorted({round(x, 4) for x in stations}):
        half, top, low = at(widths, x), at(tops, x), at(sills, x)
        for axle, height, radius in arches:
            if abs(x - axle) <= radius + 1e-3:
                low = height + math.sqrt(max(radius**2 - (x - axle) ** 2, 0))
        inner = max(cabin[2], low + 0.03) if cabin[0] <= x <= cabin[1] else top + 0.03
        belly = max(low + 0.02, top - 0.2)
        side = [
            (half - 0.035, low),
            (half - 0.005, min(max(low + 0.01, at(sills, x) + 0.09), belly - 0.005)),
            (half, belly),
            (half - 0.02, max(top - 0.05, belly + 0.005)),
            (half - 0.07, top),
            (half - 0.13, top + 0.012),
            (0.6 * half if inner > top else half - 0.15, inner),
        ]
        rings.append(builder.ring([*((x, y, z) for y, z in side), *((x, -y, z) for y, z in reversed(side))]))
    for first, second in pairwise(rings):
        is_cabin = any(cabin[0] <= builder.points[ring[0]].x <= cabin[1] for ring in (first, second))
        builder.bridge(
            first, second, [*["paint"] * 5, *["trim" if is_cabin else "paint"] * 3, *["paint"] * 5, "trim"]
        )
    builder.face(rings[0][::-1], "paint")
    builder.face(rings[-1], "paint")


def rounded_box(builder: MeshBuilder, x: Span, y: Span, z: Span, bevel: float, material: str) -> None:
    """Adds a box whose edges are cut off."""
    rings = []
    for height, inset in ((z[0], bevel), (z[0] + bevel, 0), (z[1] - bevel, 0), (z[1], bevel)):
        (back, front), (right, left) = ((min(ends) + inset, max(ends) - inset) for ends in (x, y))
        half = [(back, right + bevel), (back + bevel, right), (front - bevel, right), (front, right + bevel)]
        corners = [*half, *((a, left + right - b) for a, b in reversed(half))]
        rings.append(builder.ring((a, b, height) for a, b in corners))
    builder.loft(rings, material)


def seat(builder: MeshBuilder, place: Point, height: float) -> None:
    x, y, z = place[:]
    rounded_box(builder, (x - 0.2, x + 0.26), (y - 0.21, y + 0.21), (z - 0.12, z), 0.03, "seat")
    rounded_box(builder, (x - 0.31, x - 0.19), (y - 0.21, y + 0.21), (z - 0.1, z + height), 0.03, "seat")


def steering_wheel(builder: MeshBuilder, center: Point, axis: Point, radius: float) -> None:
    torus(builder, center, axis, radius, 0.016, "trim")
    for tip in circle(center, axis, radius, 3):
        tube(builder, [Vector(center[:]).lerp(tip, 0.02), tip], 0.016, "trim", 6)

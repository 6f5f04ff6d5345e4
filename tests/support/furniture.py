"""Furniture of random measures as plain triangles, each piece with the seats that a person would see in it.

Every piece stands at the origin. One that has a front faces -Y.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from hanibal.sim_core.scene.model import Mesh

FRONT, BACK = -math.pi / 2, math.pi / 2


class Row(NamedTuple):
    """Somewhere to sit: a box on the plan, its top, how many fit, and their heading if only one is right."""

    x: tuple
    y: tuple
    top: float
    counts: tuple
    heading: object = FRONT  # a number, None for any, or a function of the seat's x and y
    floor: float = 0.0


class Piece(NamedTuple):
    parts: list  # of arrays of corners, n x 3 x 3
    rows: list
    around: tuple = ()


def prism(outline, extrusion):
    """A convex outline, extruded."""
    near = np.array(outline, float)
    far, count = near + extrusion, len(near)
    caps = [[ring[0], ring[i], ring[i + 1]] for ring in (near[::-1], far) for i in range(1, count - 1)]
    sides = [
        triangle
        for i, j in ((i, (i + 1) % count) for i in range(count))
        for triangle in ([near[i], near[j], far[j]], [near[i], far[j], far[i]])
    ]
    return np.array(caps + sides)


def box(x, y, z):
    return prism(
        [(x[0], y[0], z[0]), (x[1], y[0], z[0]), (x[1], y[1], z[0]), (x[0], y[1], z[0])], (0, 0, z[1] - z[0])
    )


def cylinder(x, y, radius, z, sides=16):
    turns = np.arange(sides) * 2 * math.pi / sides
    return prism(
        [(x + radius * math.cos(a), y + radius * math.sin(a), z[0]) for a in turns], (0, 0, z[1] - z[0])
    )


def cushion(x, y, z, rounding=0.05):
    """A box whose edges along X are rounded."""
    corners = ((y[1], z[1], -1, -1), (y[0], z[1], 1, -1), (y[0], z[0], 1, 1), (y[1], z[0], -1, 1))
    outline = [
        (x[0], cy + rounding * (dy + math.cos(a)), cz + rounding * (dz + math.sin(a)))
        for quarter, (cy, cz, dy, dz) in enumerate(corners)
        for a in (quarter + np.linspace(0, 1, 4)) * math.pi / 2
    ]
    return prism(outline, (x[1] - x[0], 0, 0))


def leaning(x, y, z, thickness, lean):
    """A board that leans back by so much for each metre up."""
    top = y + lean * (z[1] - z[0])
    outline = [(x[0], y, z[0]), (x[0], y + thickness, z[0]), (x[0], top + thickness, z[1]), (x[0], top, z[1])]
    return prism(outline, (x[1] - x[0], 0, 0))


def legs(x, y, height, side=0.04):
    return [
        box((a, a + side), (b, b + side), (0, height))
        for a in (x[0], x[1] - side)
        for b in (y[0], y[1] - side)
    ]


def moved(parts, x=0.0, y=0.0, z=0.0, turn=0.0):
    cos, sin = math.cos(turn), math.sin(turn)
    return [part @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + (x, y, z) for part in parts]


def mesh_of(parts):
    corners = np.concatenate(parts)
    return Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))


def fitting(length):
    """From a generous 0.8 m each to a snug 0.5 m."""
    return max(int(length / 0.8), 1), max(int(length / 0.5), 1)


def _span(size):
    return -size / 2, size / 2


def chair(rng, arms=None):
    x, y, top = _span(rng.uniform(0.4, 0.55)), _span(rng.uniform(0.4, 0.52)), rng.uniform(0.4, 0.5)
    high, lean, style = top + rng.uniform(0.32, 0.6), rng.uniform(0, 0.25), rng.integers(3)
    parts = [box(x, y, (top - rng.uniform(0.02, 0.08), top)), *legs(x, y, top - 0.01)]
    back = y[1] - 0.03
    if style == 0:
        parts.append(leaning(x, back, (top, high), 0.03, lean))
    else:
        posts = np.linspace(x[0], x[1] - 0.02, 2 if style == 1 else 6)
        parts += [leaning((a, a + 0.02), back, (top, high), 0.02, lean) for a in posts]
        parts.append(leaning(x, back + lean * (high - 0.1 - top), (high - 0.1, high), 0.025, lean))
    if rng.random() < 0.4 if arms is None else arms:
        for a in (x[0] - 0.04, x[1] - 0.01):
            parts += [
                box((a, a + 0.05), y, (top + 0.19, top + 0.22)),
                box((a, a + 0.05), (y[0], y[0] + 0.04), (0, top + 0.2)),
            ]
    return Piece(parts, [Row(x, y, top, (1, 1))])


def stool(rng, top=None):
    radius, top = rng.uniform(0.15, 0.21), top or rng.uniform(0.4, 0.8)
    size = _span(2 * radius)
    if rng.random() < 0.5:
        parts = [
            cylinder(0, 0, radius, (top - 0.05, top)),
            cylinder(0, 0, 0.03, (0, top - 0.01), 8),
            cylinder(0, 0, 0.2, (0, 0.02)),
        ]
    else:
        parts = [box(size, size, (top - 0.04, top)), *legs(size, size, top - 0.01)]
    return Piece(parts, [Row(_span(0.14), _span(0.14), top, (1, 1), None)])


def sofa(rng):
    count, width, depth = rng.integers(1, 5), rng.uniform(0.55, 0.72), rng.uniform(0.5, 0.68)
    x, y, top = _span(count * width), _span(depth), rng.uniform(0.38, 0.48)
    arm, arm_top, thick = rng.uniform(0.1, 0.32), top + rng.uniform(0.13, 0.32), rng.uniform(0.15, 0.34)
    rear = y[1] + thick
    parts = [box(x, (y[0] + 0.02, rear), (0.05, top - 0.14)), *legs(x, (y[0] + 0.05, rear), 0.06)]
    starts = x[0] + width * np.arange(count)
    parts += [cushion((a + 0.004, a + width - 0.004), y, (top - 0.14, top)) for a in starts]
    parts.append(cushion(x, (y[1], rear), (0.2, top + rng.uniform(0.3, 0.5))))
    parts += [box((a, a + arm), (y[0], rear), (0.05, arm_top)) for a in (x[0] - arm, x[1])]
    return Piece(parts, [Row((a + 0.2, a + width - 0.2), y, top, (1, 1)) for a in starts])


def _slats(x, y, top, rng):
    gap, count = rng.uniform(0.01, 0.04), rng.integers(3, 7)
    width = (y[1] - y[0] + gap) / count
    return [box(x, (b, b + width - gap), (top - 0.035, top)) for b in y[0] + width * np.arange(count)]


def park_bench(rng):
    length, y, top = rng.uniform(1.2, 3), _span(rng.uniform(0.38, 0.52)), rng.uniform(0.4, 0.5)
    x, lean = _span(length), rng.uniform(0, 0.3)
    parts = _slats(x, y, top, rng)
    parts += [
        leaning(x, y[1] + lean * up, (top + up, top + up + 0.08), 0.03, lean) for up in (0.12, 0.24, 0.36)
    ]
    has_arms = rng.random() < 0.5
    for a in (x[0], x[1] - 0.05):
        parts += [
            box((a, a + 0.05), y, (0, top - 0.03)),
            leaning((a, a + 0.05), y[1], (top - 0.05, top + 0.44), 0.05, lean),
        ]
        parts += [box((a, a + 0.05), y, (top + 0.2, top + 0.24))] * has_arms
    return Piece(parts, [Row(x, y, top, fitting(length))])


def backless_bench(rng):
    length, y, top = rng.uniform(1.1, 4), _span(rng.uniform(0.28, 0.6)), rng.uniform(0.35, 0.55)
    x, style = _span(length), rng.integers(3)
    if style == 0:
        parts = [box(x, y, (0, top))]
    elif style == 1:
        parts = [
            *_slats(x, y, top, rng),
            *(box((a, a + 0.08), y, (0, top - 0.03)) for a in (x[0] + 0.1, x[1] - 0.18)),
        ]
    else:
        crosswise = [box((a, a + 0.06), y, (top - 0.04, top)) for a in np.arange(x[0], x[1] - 0.05, 0.085)]
        parts = [*crosswise, box(x, _span(0.1), (0, top - 0.03))]
    return Piece(parts, [Row(x, y, top, fitting(length))])


def bench_at_a_wall(rng):
    parts, (row,), _ = backless_bench(rng)
    near = row.y[0] - rng.uniform(0.02, 0.4)
    return Piece(parts, [row._replace(heading=BACK)], [box((-5, 5), (near - 0.2, near), (0, 3))])


def divided_bench(rng):
    count, width, y, top = rng.integers(2, 6), rng.uniform(0.52, 0.7), _span(0.46), rng.uniform(0.42, 0.48)
    x = _span(count * width)
    parts = [
        box(x, y, (top - 0.05, top)),
        leaning(x, y[1], (top, top + 0.4), 0.04, 0.15),
        *legs(x, y, top - 0.01),
    ]
    starts = x[0] + width * np.arange(count + 1)
    parts += [box((a - 0.02, a + 0.02), y, (top + 0.17, top + 0.2)) for a in starts]
    return Piece(parts, [Row((a + 0.19, a + width - 0.19), y, top, (1, 1)) for a in starts[:-1]])


def back_to_back(rng):
    length, depth, top = rng.uniform(1.4, 3), rng.uniform(0.42, 0.55), rng.uniform(0.4, 0.48)
    x, half = _span(length), rng.uniform(0.02, 0.18)
    y = _span(2 * (depth + half))
    parts = [box(x, y, (top - 0.06, top)), *legs(x, y, top - 0.01, 0.07)]
    parts.append(box(x, (-half, half), (top + rng.choice([0, 0.15]), top + rng.uniform(0.35, 0.5))))
    rows = [Row(x, (y[0], -half), top, fitting(length)), Row(x, (half, y[1]), top, fitting(length), BACK)]
    return Piece(parts, rows)


def _arc(inner, outer, z, turns):
    def at(radius, a):
        return radius * math.cos(a), radius * math.sin(a), z[0]

    pairs = itertools.pairwise(turns)
    return [
        prism([at(inner, a), at(outer, a), at(outer, b), at(inner, b)], (0, 0, z[1] - z[0])) for a, b in pairs
    ]


def curved_bench(rng):
    radius, top, faces_in = rng.uniform(1.2, 4), rng.uniform(0.4, 0.5), rng.random() < 0.5
    sweep = 2 * math.pi if not faces_in and rng.random() < 0.5 else rng.uniform(1, 3)
    turns = np.linspace(0, sweep, int(sweep * radius / rng.uniform(0.1, 0.3)) + 2)
    back = radius + 0.45 if faces_in else radius - 0.06
    parts = [*_arc(radius, radius + 0.45, (0, top), turns), *_arc(back, back + 0.06, (0, top + 0.4), turns)]
    size, counts = _span(2 * radius + 0.9), fitting(sweep * (radius + 0.45 * (not faces_in)))
    return Piece(parts, [Row(size, size, top, counts, lambda x, y: math.atan2(y, x) + math.pi * faces_in)])


def fountain(rng):
    radius, top = rng.uniform(1.2, 3), rng.uniform(0.4, 0.55)
    rim = _arc(radius, radius + rng.uniform(0.3, 0.45), (0, top), np.linspace(0, 2 * math.pi, 49))
    parts = [*rim, cylinder(0, 0, radius + 0.01, (0, top - 0.12), 48), cylinder(0, 0, 0.3, (0, 1.8))]
    size = _span(2 * radius + 0.9)
    return Piece(
        parts, [Row(size, size, top, fitting(2 * math.pi * (radius + 0.2)), lambda x, y: math.atan2(y, x))]
    )


def picnic_table(rng):
    length, half, top = rng.uniform(1.5, 2.4), rng.uniform(0.35, 0.45), rng.uniform(0.42, 0.47)
    x, near = _span(length), half + rng.uniform(0, 0.14)
    far = near + rng.uniform(0.24, 0.32)
    parts = [
        *_slats(x, (-half, half), top + 0.3, rng),
        *(box(x, y, (top - 0.04, top)) for y in ((-far, -near), (near, far))),
    ]
    for a in (x[0] + 0.2, x[1] - 0.25):
        parts.append(box((a, a + 0.05), (-far, far), (top - 0.13, top - 0.04)))
        parts += [
            leaning((a, a + 0.05), side * 0.65 - 0.05, (0, top + 0.27), 0.1, -side * 0.55) for side in (-1, 1)
        ]
    return Piece(
        parts, [Row(x, (-far, -near), top, fitting(length), BACK), Row(x, (near, far), top, fitting(length))]
    )


def table(rng):
    x, y, top = _span(rng.uniform(0.8, 2)), _span(rng.uniform(0.7, 1)), rng.uniform(0.7, 0.78)
    return Piece([box(x, y, (top - 0.04, top)), *legs(x, y, top - 0.01, 0.06)], [])


def dining_set(rng):
    half, top = rng.uniform(0.4, 0.5), rng.uniform(0.72, 0.77)
    parts, rows = (
        [box(_span(1.6), (-half, half), (top - 0.04, top)), *legs(_span(1.6), (-half, half), top - 0.01)],
        [],
    )
    for x in (-0.36, 0.36):
        for side in (-1, 1):
            one, (row,), _ = chair(rng, arms=False)
            y = side * (half + rng.uniform(0.05, 0.45))
            parts += moved(one, x, y, turn=math.pi * (side < 0))
            rows.append(Row((x - 0.1, x + 0.1), (y - 0.2, y + 0.2), row.top, (1, 1), side * FRONT))
    return Piece(parts, rows)


def stools_at_a_table(rng):
    radius, rows, parts = rng.uniform(0.35, 0.6), [], []
    for turn in rng.uniform(0, 6) + np.arange(3) * 2.1:
        x, y = (radius + rng.uniform(0.25, 0.45)) * np.array([math.cos(turn), math.sin(turn)])
        parts += moved(stool(rng, 0.45).parts, x, y, turn=turn)
        rows.append(Row((x - 0.08, x + 0.08), (y - 0.08, y + 0.08), 0.45, (1, 1), turn + math.pi))
    round_table = [cylinder(0, 0, radius, (0.71, 0.74), 24), cylinder(0, 0, 0.04, (0, 0.72), 8)]
    return Piece(parts, rows, round_table) if rng.random() < 0.5 else Piece(parts + round_table, rows)


def bar(rng):
    places, near = np.arange(3) * rng.uniform(0.6, 0.9), rng.uniform(0.35, 0.55)
    parts = [part for x in places for part in moved(stool(rng, 0.76).parts, x)]
    rows = [Row((x - 0.08, x + 0.08), _span(0.16), 0.76, (1, 1), BACK) for x in places]
    return Piece([*parts, box((-1, 3), (near, near + 0.6), (0, 1.08))], rows)


def lounge(rng):
    parts, rows, _ = sofa(rng)
    near, top = rows[0].y[0] - rng.uniform(0.35, 0.55), rng.uniform(0.35, 0.48)
    x, y = _span(rng.uniform(0.8, 1.2)), (near - rng.uniform(0.52, 0.65), near)
    return Piece([*parts, box(x, y, (top - 0.04, top)), *legs(x, y, top - 0.01)], rows)


def terraces(rng):
    length, tread, rise = rng.uniform(2, 5), rng.uniform(0.7, 1), rng.uniform(0.36, 0.48)
    x = _span(length)
    parts = [box(x, (tread * step, tread * (step + 1)), (0, rise * (step + 1))) for step in range(3)]
    rows = [
        Row(x, (tread * step, tread * step + 0.35), rise * (step + 1), fitting(length), floor=rise * step)
        for step in range(3)
    ]
    return Piece(parts, rows)


def stairs(rng):
    length, tread, rise = rng.uniform(2, 5), rng.uniform(0.28, 0.34), rng.uniform(0.15, 0.18)
    x = _span(length)
    parts = [box(x, (tread * step, tread * 5), (rise * step, rise * (step + 1))) for step in range(5)]
    rows = [
        Row(
            x, (tread * step, tread * (step + 1)), rise * (step + 1), fitting(length), floor=rise * (step - 1)
        )
        for step in (1, 3)
    ]
    return Piece(parts, rows)


def theatre(rng, ranks=3, files=5):
    width, pitch, rake, has_arms = (
        rng.uniform(0.48, 0.6),
        rng.uniform(0.85, 1.1),
        rng.uniform(0, 0.45),
        rng.random() < 0.5,
    )
    x, y = _span(width - (0.07 if has_arms else rng.uniform(0.01, 0.06))), _span(0.42)
    one = [
        cushion(x, y, (0.35, 0.45), 0.03),
        leaning(x, y[1], (0.4, 0.9), 0.06, 0.15),
        box(_span(0.06), _span(0.2), (0, 0.36)),
    ]
    one += [box((a - 0.025, a + 0.025), y, (0, 0.64)) for a in _span(width)] * has_arms
    parts, rows, floors = [], [], []
    for rank in range(ranks):
        b, floor = rank * pitch, rank * rake
        floors.append(box((-1, files * width + 1), (b + 0.36 - pitch, b + 0.36), (-0.2, floor)))
        for a in np.arange(files) * width:
            parts += moved(one, a, b, floor)
            rows.append(Row((a - 0.05, a + 0.05), (b - 0.2, b + 0.2), floor + 0.45, (1, 1), floor=floor))
    return Piece(parts, rows, floors if rng.random() < 0.5 else ())


def bleachers(rng):
    length, pitch, rake = rng.uniform(2, 4), rng.uniform(0.62, 0.75), rng.uniform(0.2, 0.3)
    x, parts, rows = _span(length), [], []
    for y, floor in np.outer(range(3), [pitch, rake]):
        parts += [
            box(x, (y, y + 0.26), (floor + 0.4, floor + 0.44)),
            box(x, (y - 0.36, y - 0.04), (floor - 0.04, floor)),
        ]
        rows.append(Row(x, (y, y + 0.26), floor + 0.44, fitting(length), floor=floor))
    return Piece(parts, rows)


def wall(rng):
    return Piece([box(_span(4), _span(rng.uniform(0.1, 0.5)), (0, rng.uniform(0.95, 3)))], [])


KINDS = {
    make.__name__: make
    for make in (
        *(chair, stool, sofa, park_bench, backless_bench, bench_at_a_wall, divided_bench, back_to_back),
        *(curved_bench, fountain, picnic_table, table, dining_set, stools_at_a_table, bar, lounge),
        *(terraces, stairs, bleachers, theatre, wall),
    )
}


def faults(piece, points, headings, heights, tolerance=12):
    """What is wrong with the seats that were found, which are given in the piece's own space."""
    wrong, counts = [], [0] * len(piece.rows)
    for (x, y, z), heading, height in zip(points, headings, heights, strict=True):
        rows = [row for row in piece.rows if row.x[0] <= x <= row.x[1] and row.y[0] <= y <= row.y[1]]
        rows = [row for row in rows if abs(z + height - row.top) < 0.015]
        where = f"({x:.2f}, {y:.2f}, {z + height:.2f}) facing {math.degrees(heading):.0f}"
        if not rows:
            wrong.append(f"no seat at {where}")
            continue
        counts[piece.rows.index(row := rows[0])] += 1
        wanted = row.heading(x, y) if callable(row.heading) else row.heading
        if wanted is not None and abs(math.remainder(heading - wanted, math.tau)) > math.radians(tolerance):
            wrong.append(f"turned wrongly at {where}")
        if abs(z - row.floor) > 0.015:
            wrong.append(f"floor at {z:.2f} for {where}")
    pairs = zip(piece.rows, counts, strict=True)
    return wrong + [
        f"{count} seats for {row.counts}"
        for row, count in pairs
        if not row.counts[0] <= count <= row.counts[1]
    ]

"""What stands on the plaza. Each piece is modelled on its origin, with its front towards -Y."""

import math
from collections.abc import Mapping
from itertools import pairwise
from random import Random

import bpy
import numpy as np
from mathutils import Vector

from ..herd.growth import add_lump
from ..lettering import add_lettering
from ..mesh_builder import MeshBuilder, Point
from ..scene_files import Entry
from ..street.displays import add_display, add_foliage
from ..street.palette import Materials
from ..street.shop_fronts import add_awning

SEAT_HEIGHT = 0.45
RAIL_HEIGHT = 1.0  # as the library's clip Lean On Rail expects


def build_plaza_furniture(
    collection: bpy.types.Collection, materials: Materials, obstacles: Mapping[str, Entry]
) -> dict[str, bpy.types.Object]:
    """Makes a prop for each obstacle whose name begins like a piece of furniture's."""
    round_kinds = {"Fountain": _add_fountain, "Café table": _add_table, "Tree": _add_tree}
    square_kinds = {"Bench": _add_bench, "Café chair": _add_chair, "Kiosk": _add_kiosk}
    props = {}
    for name, obstacle in obstacles.items():
        kind, builder, turn = name.rstrip(" 0123456789"), MeshBuilder(), 0.0
        if kind in round_kinds:
            round_kinds[kind](builder, obstacle["radius"])
            middle = obstacle["center"]
        elif kind in square_kinds:
            # The first side of its outline is its front.
            corners = np.array(obstacle.get("polygon") or obstacle["wall"])[:4]
            front, side = corners[1] - corners[0], corners[2] - corners[1]
            square_kinds[kind](builder, math.hypot(*front) / 2, math.hypot(*side) / 2)
            middle, turn = corners.mean(axis=0), math.atan2(front[1], front[0])
        else:
            continue
        props[name] = builder.to_object(f"{name} model", collection, materials)
        props[name].location, props[name].rotation_euler = (*middle, 0), (0, 0, turn)
    if kiosk := props.get("Kiosk"):
        add_lettering(collection, "KIOSK", (0, -0.96, 2.93), 0.36, materials["cream"]).parent = kiosk
    return props


def _add_rod(builder: MeshBuilder, points: list[Point], radius: float, material: str) -> None:
    """Adds a thin square bar through some points."""
    for start, end in pairwise(Vector(point[:]) for point in points):
        turn = (end - start).to_track_quat("Z", "Y")
        section = [start + turn @ Vector((x, y, 0)) * radius for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
        builder.extrude(section, end - start, material)


def _add_fountain(builder: MeshBuilder, radius: float) -> None:
    """Adds a basin with two tiers and their jets, within a rail."""
    rim, rail = radius - 0.12, radius - 0.05
    builder.lathe(
        [(radius, 0), (radius, 0.1), (rim, 0.12), (rim, 0.45), (rim - 0.2, 0.45), (rim - 0.2, 0.1)],
        24,
        "stone",
    )
    builder.lathe([(rim - 0.19, 0.1), (rim - 0.19, 0.36)], 24, "water")
    stem = [(0.42, 0.3), (0.36, 0.55), (0.17, 0.7), (0.15, 1.1), (0.72, 1.32), (0.78, 1.42), (0.12, 1.42)]
    builder.lathe([*stem, (0.09, 1.85), (0.36, 1.98), (0.39, 2.05), (0.06, 2.05), (0.04, 2.25)], 12, "cream")
    for reach, height in ((0.7, 1.425), (0.33, 2.055)):
        builder.lathe([(reach, height - 0.01), (reach, height)], 12, "water")
    around = [Vector((math.cos(angle), math.sin(angle), 0)) for angle in np.linspace(0, math.tau, 25)]
    for outwards in around[:-1:3]:
        for start, top, reach, drop in ((0.76, 1.4, 0.36, 1.06), (0.03, 2.25, 0.55, 0.82)):
            rise = 1.6 if top > 2 else 0.1
            shares = np.linspace(0, 1, 8).tolist()
            arc = [
                outwards * (start + reach * t) + Vector((0, 0, top + rise * t - (rise + drop) * t * t))
                for t in shares
            ]
            _add_rod(builder, [*arc], 0.018, "spray")
    for height, thickness in ((RAIL_HEIGHT - 0.025, 0.03), (0.6, 0.014)):
        _add_rod(
            builder, [outwards * rail + Vector((0, 0, height)) for outwards in around], thickness, "iron"
        )
    for outwards in around[:-1:2]:
        builder.lathe([(0.02, 0.1), (0.02, RAIL_HEIGHT - 0.03)], 6, "iron", outwards * rail)


def _add_table(builder: MeshBuilder, radius: float) -> None:
    builder.lathe([(0.2, 0), (0.19, 0.02), (0.025, 0.06), (0.025, 0.7)], 8, "iron")
    builder.lathe([(radius, 0.7), (radius, 0.73)], 16, "cream")
    for x, paint in ((-0.14, "red"), (0.15, "teal")):
        builder.lathe([(0.03, 0.73), (0.042, 0.8)], 8, paint, (x, -0.04, 0))


def _add_tree(builder: MeshBuilder, radius: float) -> None:
    """Adds a tree in a raised bed. Its crown clears everybody's head."""
    random = Random(3)
    builder.lathe([(radius, 0), (radius, 0.35)], 12, "stone")
    for angle in np.linspace(0, math.tau, 7)[:-1].tolist():
        foot = (0.6 * radius * math.cos(angle), 0.6 * radius * math.sin(angle), 0.33)
        add_foliage(builder, foot, 0.22, random.choice(("pink", "yellow", "cream")))
    builder.lathe([(0.17, 0.35), (0.12, 0.9), (0.09, 3.2)], 7, "wood")
    add_lump(builder, random, Vector((0, 0, 4.2)), Vector((1.2, 1.2, 1.1)), "light leaf")
    for bough in range(5):
        angle, size = math.tau * bough / 5 + random.uniform(-0.3, 0.3), random.uniform(0.75, 1)
        middle = Vector((math.cos(angle), math.sin(angle), random.uniform(3.2, 3.7)))
        add_lump(builder, random, middle, Vector((size, size, 0.8 * size)), ("leaf", "light leaf")[bough % 2])


def _add_bench(builder: MeshBuilder, half_length: float, half_depth: float) -> None:
    x, back = (-half_length, half_length), half_depth - 0.05
    for slat in range(3):
        y = -half_depth + 0.15 * slat
        builder.box(x, (y, y + 0.13), (SEAT_HEIGHT - 0.04, SEAT_HEIGHT), "wood")
        builder.box(x, (back - 0.03, back), (0.54 + 0.12 * slat, 0.63 + 0.12 * slat), "wood")
    for end in (0.04 - half_length, half_length - 0.04):
        for y, top in ((0.03 - half_depth, SEAT_HEIGHT - 0.04), (back, 0.88)):
            builder.box((end - 0.025, end + 0.025), (y, y + 0.05), (0, top), "green")
        builder.box(
            (end - 0.025, end + 0.025), (0.03 - half_depth, back), (0.36, SEAT_HEIGHT - 0.04), "green"
        )


def _add_chair(builder: MeshBuilder, half_width: float, half_depth: float) -> None:
    x, back = (-half_width, half_width), half_depth - 0.03
    builder.box(x, (-half_depth, back), (SEAT_HEIGHT - 0.035, SEAT_HEIGHT), "red")
    builder.box(x, (back, half_depth), (0.64, 0.86), "red")
    for side in (0.02 - half_width, half_width - 0.02):
        for y, top in ((0.03 - half_depth, SEAT_HEIGHT - 0.03), (back + 0.015, 0.66)):
            builder.lathe([(0.016, 0), (0.016, top)], 6, "iron", (side, y, 0))


def _add_kiosk(builder: MeshBuilder, half_width: float, half_depth: float) -> None:
    """Adds a booth with a counter at its open front, and shelves at its back."""
    x, y = (-half_width, half_width), (-half_depth, half_depth)
    builder.box(x, (y[0], y[0] + 0.3), (0, 0.95), "teal")
    builder.box((x[0] - 0.04, x[1] + 0.04), (y[0] - 0.05, y[0] + 0.36), (0.95, 1), "cream")
    builder.box(x, (y[1] - 0.08, y[1]), (0, 2.8), "teal")
    for start in (x[0], x[1] - 0.08):
        builder.box((start, start + 0.08), (y[0] + 0.3, y[1] - 0.08), (0, 0.95), "teal")
        builder.box((start, start + 0.08), (y[0], y[0] + 0.08), (1, 2.8), "teal")
    builder.box((x[0] - 0.05, x[1] + 0.05), (y[0] - 0.05, y[1] + 0.05), (2.8, 3.28), "teal")
    eaves = [
        (x[0] - 0.2, y[0] - 0.2),
        (x[1] + 0.2, y[0] - 0.2),
        (x[1] + 0.2, y[1] + 0.2),
        (x[0] - 0.2, y[1] + 0.2),
    ]
    builder.fan(builder.ring((*corner, 3.28) for corner in eaves), builder.vertex((0, 0, 3.9)), "red")
    # The street's goods and awning are modelled on a wall at y = 0.
    for shift, add in (
        (y[1] - 0.78, lambda: add_display(builder, "books", (x[0] + 0.1, x[1] - 0.1), 0.6)),
        (y[0] - 0.05, lambda: add_awning(builder, x, "orange")),
    ):
        first = len(builder.points)
        add()
        for point in builder.points[first:]:
            point.y += shift

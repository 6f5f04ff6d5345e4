"""The goods in shop windows, and plants."""

import math
from collections.abc import Callable
from random import Random

from mathutils import Vector

from ..mesh_builder import MeshBuilder, Point, Span
from .shops import Goods

SHELF_SPACING = 0.52
# The height above the sill and the y of each shelf's goods: the display steps back as it rises.
SHELVES = ((0.0, 0.28), (SHELF_SPACING, 0.42), (2 * SHELF_SPACING, 0.52))


def add_display(builder: MeshBuilder, goods: Goods, x: Span, sill: float) -> None:
    add_item, spacing = ITEMS[goods]
    random = Random(goods)
    count = int((x[1] - x[0] - 0.2) / spacing)
    for height, y in SHELVES:
        if height:
            builder.box(x, (y - 0.15, 0.7), (sill + height - 0.035, sill + height), "wood")
        for place in range(count):
            along = (x[0] + x[1]) / 2 + spacing * (place - (count - 1) / 2)
            add_item(builder, Vector((along, y, sill + height)), random)


def add_foliage(builder: MeshBuilder, foot: Point, radius: float, bloom: str) -> None:
    _add_ball(builder, foot, radius, 1.25 * radius, "leaf")
    for index in range(3):
        angle = 9 * foot[0] + index * math.tau / 3
        offset = Vector((0.58 * math.cos(angle), 0.58 * math.sin(angle), 0.7 + 0.12 * index)) * radius
        _add_ball(builder, Vector(foot[:]) + offset, 0.36 * radius, 0.55 * radius, bloom)


def _add_ball(builder: MeshBuilder, foot: Point, radius: float, height: float, material: str) -> None:
    builder.lathe([(0.6 * radius, 0), (radius, 0.5 * height), (0.5 * radius, height)], 6, material, foot)


def _add_book(builder: MeshBuilder, foot: Vector, random: Random) -> None:
    x, y, z = foot[:]
    half, height = random.uniform(0.07, 0.11), random.uniform(0.24, 0.36)
    cover = random.choice(("red", "navy", "cream", "teal", "yellow", "green", "orange"))
    builder.box((x - half, x + half), (y - 0.03, y + 0.03), (z, z + height), cover)
    label = "navy" if cover == "cream" else "cream"
    builder.panel((x - half * 0.6, x + half * 0.6), y - 0.033, (z + height * 0.6, z + height * 0.78), label)


def _add_loaf_or_cake(builder: MeshBuilder, foot: Vector, random: Random) -> None:
    if random.random() < 0.6:
        _add_ball(builder, foot, 0.16, random.uniform(0.13, 0.19), "crust")
    else:
        builder.lathe([(0.14, 0), (0.14, 0.12)], 8, random.choice(("cream", "pink", "wood")), foot)
        builder.lathe([(0.09, 0.12), (0.09, 0.21)], 8, "cream", foot)


def _add_bouquet(builder: MeshBuilder, foot: Vector, random: Random) -> None:
    builder.lathe([(0.07, 0), (0.1, 0.17)], 6, random.choice(("brick", "cream", "sky")), foot)
    bloom = random.choice(("pink", "yellow", "red", "cream", "orange"))
    add_foliage(builder, foot + Vector((0, 0, 0.16)), random.uniform(0.13, 0.18), bloom)


def _add_crate(builder: MeshBuilder, foot: Vector, random: Random) -> None:
    x, y, z = foot[:]
    builder.box((x - 0.23, x + 0.23), (y - 0.12, y + 0.12), (z, z + 0.12), "crust")
    fruit = random.choice(("red", "orange", "yellow", "leaf"))
    for offset in (-0.14, 0, 0.14):
        _add_ball(builder, (x + offset, y, z + 0.1), 0.09, 0.15, fruit)


def _add_pot(builder: MeshBuilder, foot: Vector, random: Random) -> None:
    height = random.uniform(0.18, 0.3)
    builder.lathe([(0.09, 0), (0.09, height)], 8, random.choice(("teal", "cream", "red", "navy")), foot)
    builder.lathe([(0.1, height), (0.05, height + 0.04)], 8, "yellow", foot)


# How to make one item, and the length of shelf that it takes.
ITEMS: dict[Goods, tuple[Callable[[MeshBuilder, Vector, Random], None], float]] = {
    "books": (_add_book, 0.26),
    "bread": (_add_loaf_or_cake, 0.38),
    "flowers": (_add_bouquet, 0.42),
    "fruit": (_add_crate, 0.54),
    "pots": (_add_pot, 0.34),
}

"""What stands on the four blocks: houses to the north, and a park and a bus shelter to the south."""

import math
from collections.abc import Mapping
from itertools import cycle, islice
from random import Random

import bpy
from mathutils import Matrix, Vector

from ..herd.growth import add_lump
from ..mesh_builder import MeshBuilder
from ..scene_files import Entry, bounds_of
from ..street.buildings import DEPTH, FLOOR_HEIGHT, add_sign, add_window, build_house
from ..street.displays import add_foliage
from ..street.palette import Materials
from ..street.shop_fronts import SHOP_HEIGHT
from ..street.shops import SHOPS, Shop

FRONT_X, FRONT_Y = 10.0, 9.0  # metres from the middle of each street to its house fronts
_HOUSES_IN_A_ROW = 15


def add_houses(collection: bpy.types.Collection, materials: Materials) -> None:
    """Lines both northern blocks with houses, along each street. Those of one shop share their mesh."""
    originals: dict[Shop, bpy.types.Object] = {}

    def add_row(corner: tuple[float, float], degrees: float, first: int, *, runs_left: bool) -> None:
        row, along = Matrix.Translation((*corner, 0)) @ Matrix.Rotation(math.radians(degrees), 4, "Z"), 0.0
        for shop in islice(cycle(SHOPS), first, first + _HOUSES_IN_A_ROW):
            if shop in originals:
                collection.objects.link(house := originals[shop].copy())
            else:
                house = originals[shop] = build_house(shop, collection, materials)
            add_sign(shop, house, collection, materials)
            house.matrix_basis = row @ Matrix.Translation((-along - shop.width if runs_left else along, 0, 0))
            along += shop.width

    add_row((-FRONT_X, FRONT_Y), 0, 2, runs_left=True)
    add_row((FRONT_X, FRONT_Y), 0, 3, runs_left=False)
    add_row((-FRONT_X, FRONT_Y + DEPTH), 90, 3, runs_left=False)
    add_row((FRONT_X, FRONT_Y + DEPTH), -90, 0, runs_left=True)
    _add_end_wall(collection, materials, SHOPS[2])


def _add_end_wall(collection: bpy.types.Collection, materials: Materials, shop: Shop) -> None:
    """Gives the corner house windows on the side that the camera sees."""
    builder = MeshBuilder()
    builder.box((0, DEPTH), (-0.03, 0), (0, 0.35), "stone")
    builder.box((0, DEPTH), (-0.06, 0), (SHOP_HEIGHT - 0.12, SHOP_HEIGHT), "cream")
    for sill in (1.1, *(SHOP_HEIGHT + 0.6 + floor * FLOOR_HEIGHT for floor in range(shop.upper_floors))):
        for x in (1.7, 4.0, 6.3):
            add_window(builder, x, sill, shop.shutters)
    wall = builder.to_object("Corner wall", collection, materials)
    wall.location, wall.rotation_euler = (-FRONT_X, FRONT_Y, 0), (0, 0, math.pi / 2)


def add_park(collection: bpy.types.Collection, materials: Materials, obstacles: Mapping[str, Entry]) -> None:
    """Fills each obstacle that is a lawn with grass, within a low wall and a border of shrubs."""
    builder, random = MeshBuilder(), Random(5)
    for x, y in (bounds_of(each) for name, each in obstacles.items() if name.startswith("Lawn")):
        builder.box(x, y, (0, 0.22), "stone")
        builder.box((x[0] + 0.25, x[1] - 0.25), (y[0] + 0.25, y[1] - 0.25), (0, 0.24), "lawn")
        inner = min(x, key=abs)
        outwards = math.copysign(1, inner)
        for step in range(30):
            for foot in (
                (inner + outwards * (1 + 0.9 * step), y[1] - 1),
                (inner + outwards, y[1] - 1.9 - 0.9 * step),
            ):
                if random.random() < 0.3:
                    add_foliage(builder, (*foot, 0.24), 0.4, random.choice(("pink", "yellow", "cream")))
                else:
                    size = Vector((0.65, 0.65, 0.5)) * random.uniform(0.85, 1.15)
                    add_lump(
                        builder, random, Vector((*foot, 0.45)), size, random.choice(("leaf", "light leaf"))
                    )
    builder.to_object("Park", collection, materials)


def build_shelter(
    collection: bpy.types.Collection, materials: Materials, obstacle: Entry
) -> bpy.types.Object:
    """Makes a bus shelter whose back is the obstacle. It is open enough to show those who wait."""
    x, y = bounds_of(obstacle)
    builder, half = MeshBuilder(), (x[1] - x[0]) / 2
    for post in (-half, 0, half):
        builder.box((post - 0.04, post + 0.04), (-0.04, 0.04), (0, 2.4), "green")
    for rail in (0.45, 0.95):
        builder.box((-half, half), (-0.025, 0.025), (rail, rail + 0.06), "green")
    roof = [(-0.15, 2.36), (0.5, 2.56), (1.2, 2.5), (1.2, 2.56), (0.5, 2.62), (-0.15, 2.42)]
    builder.extrude([(-half - 0.15, *corner) for corner in roof], (2 * half + 0.3, 0, 0), "teal")
    shelter = builder.to_object("Shelter model", collection, materials)
    shelter.location = (sum(x) / 2, sum(y) / 2, 0)
    return shelter

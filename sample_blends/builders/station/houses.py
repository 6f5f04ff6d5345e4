"""The station house and the wing beyond the track. Each is modelled with its front on y = 0."""

import math
from collections.abc import Mapping
from itertools import pairwise

import bpy
from mathutils import Vector

from ..lettering import add_lettering
from ..mesh_builder import MeshBuilder, Span
from ..scene_files import Entry, bounds_of
from ..street.palette import Materials
from ..street.shop_fronts import FASCIA_Y, FASCIA_Z, SHOP_HEIGHT, add_shop_front
from ..street.shops import Shop

TOWN_SIDE_Y = 14.5
DEPTH = 48.0
EAVES = 11.0
WINDOW_Z = (4.9, 7.4)  # the sill, and where the arch springs
BAY = 3.0
SHOPS = (
    Shop("BOOKS", 6.0, 0, "ochre", "navy", "books", door_on_left=True),
    Shop("BAKERY", 6.0, 0, "ochre", "plum", "bread", door_on_left=False, awning="red"),
)

# Words, their place on a front, and their size.
Sign = tuple[str, tuple[float, float, float], float]


def add_houses(
    collection: bpy.types.Collection,
    materials: Materials,
    ground: Mapping[str, Entry],
    obstacles: Mapping[str, Entry],
) -> None:
    walls = [bounds_of(each) for name, each in obstacles.items() if name.startswith("House wall")]
    front_x = walls[0][0][1]

    def finish(name: str, builder: MeshBuilder, signs: list[Sign]) -> bpy.types.Object:
        house = builder.to_object(name, collection, materials)
        for words, place, size in signs:
            add_lettering(collection, words, place, size, materials["cream"]).parent = house
        return house

    house = finish("Station house", *_station_house([y for _, y in walls]))
    house.location.x, house.rotation_euler.z = front_x, math.pi / 2
    bridge = ground["Footbridge"]
    wing = finish("Town wing", *_town_wing(front_x, bounds_of(bridge)[0], bridge["polygon"][0][2]))
    wing.location.y = TOWN_SIDE_Y


def _station_house(walls: list[Span]) -> tuple[MeshBuilder, list[Sign]]:
    """The gaps between the walls are its doorways, and the long walls have shops in them."""
    builder, signs = MeshBuilder(), list[Sign]()
    across = (walls[0][0], TOWN_SIDE_Y)
    for (start, _), shop in zip(walls, SHOPS, strict=False):
        first = len(builder.points)
        add_shop_front(builder, shop)
        for point in builder.points[first:]:
            point.x += start
        builder.box((start, start + shop.width), (0.9, 1), (0, SHOP_HEIGHT), "ochre")
        signs.append((shop.sign, (start + shop.width / 2, FASCIA_Y - 0.005, FASCIA_Z[0] + 0.12), 0.44))
    builder.box((walls[-1][0], TOWN_SIDE_Y), (0, 1), (-1.2, SHOP_HEIGHT), "ochre")
    for (_, left), (right, _) in pairwise(walls):
        signs.append(_add_doorway(builder, (left, right), 0, "WAY OUT"))
    builder.box(across, (0, DEPTH), (SHOP_HEIGHT, EAVES), "ochre")
    # A warm light in the hall, so that the doorways are not black holes.
    builder.box(across, (1, 9), (SHOP_HEIGHT - 0.1, SHOP_HEIGHT - 0.05), "interior")
    for end in across:
        builder.box((end - 0.1, end + 0.1), (1, DEPTH), (0, SHOP_HEIGHT), "ochre")
    middle = (walls[1][0] + walls[1][1]) / 2
    _add_upper_storey(builder, across, blank=(middle - BAY, middle + BAY))
    _add_clock(builder, Vector((middle, 0, 6.9)), 1.25)
    builder.box((middle - 2.6, middle + 2.6), (-0.1, 0), (4.35, 5.2), "green")
    signs.append(("CENTRAL", (middle, -0.105, 4.52), 0.75))
    return builder, signs


def _town_wing(corner: float, doorway: Span, deck: float) -> tuple[MeshBuilder, list[Sign]]:
    builder, across = MeshBuilder(), (corner, corner + 14 * BAY)
    for x, z in (
        ((across[0], doorway[0]), (-1.2, EAVES)),
        ((doorway[1], across[1]), (-1.2, EAVES)),
        (doorway, (-1.2, deck - 0.25)),
        (doorway, (deck + SHOP_HEIGHT - 0.1, EAVES)),
    ):
        builder.box(x, (0, DEPTH), z, "brick")
    builder.box(doorway, (0.5, 9), (deck + 3.3, deck + 3.35), "interior")
    _add_upper_storey(builder, across, blank=doorway)
    return builder, [_add_doorway(builder, doorway, deck, "TOWN")]


def _add_doorway(builder: MeshBuilder, x: Span, floor: float, words: str) -> Sign:
    top = floor + SHOP_HEIGHT
    for jamb in ((x[0] - 0.25, x[0] + 0.01), (x[1] - 0.01, x[1] + 0.25)):
        builder.box(jamb, (-0.04, 1.01), (floor, top), "cream")
    builder.box(x, (-0.1, 0.3), (top - 0.7, top - 0.05), "green")
    builder.box((x[0] - 0.35, x[1] + 0.35), (-0.2, 0.3), (top - 0.05, top + 0.12), "cream")
    return words, ((x[0] + x[1]) / 2, -0.105, top - 0.54), 0.48


def _add_upper_storey(builder: MeshBuilder, across: Span, blank: Span) -> None:
    """Arched windows between pilasters, except where something else is on the wall."""
    builder.box(across, (-0.1, 0), (SHOP_HEIGHT + 0.1, SHOP_HEIGHT + 0.35), "cream")
    builder.box(across, (-0.25, 0), (9.0, 9.35), "cream")
    for bay in range(round((across[1] - across[0]) / BAY)):
        left = across[0] + bay * BAY
        if not blank[0] + 0.1 < left < blank[1] - 0.1:
            builder.box((left - 0.17, left + 0.17), (-0.08, 0), (SHOP_HEIGHT + 0.35, 9.0), "cream")
        if not blank[0] - 0.9 < left + BAY / 2 < blank[1] + 0.9:
            _add_arched_window(builder, left + BAY / 2)


def _add_arched_window(builder: MeshBuilder, x: float) -> None:
    sill, spring = WINDOW_Z
    for half, y, material in ((0.95, -0.04, "cream"), (0.8, -0.05, "glass")):
        angles = (math.pi * step / 10 for step in range(11))
        arch = [(x + half * math.cos(angle), y, spring + half * math.sin(angle)) for angle in angles]
        builder.extrude([*arch, (x - half, y, sill), (x + half, y, sill)], (0, -y, 0), material)
    builder.box((x - 1.05, x + 1.05), (-0.16, 0), (sill - 0.12, sill), "cream")
    for bar in (x - 0.27, x + 0.27):
        builder.panel((bar - 0.025, bar + 0.025), -0.06, (sill, spring + 0.76), "cream")
    for z in (spring, (sill + spring) / 2):
        builder.panel((x - 0.8, x + 0.8), -0.065, (z - 0.03, z + 0.03), "cream")


def _add_clock(builder: MeshBuilder, middle: Vector, radius: float) -> None:
    def at(hour: float, out: float, y: float, aside: float = 0.0) -> Vector:
        sine, cosine = math.sin(math.tau * hour / 12), math.cos(math.tau * hour / 12)
        return middle + Vector(
            (radius * out * sine + aside * cosine, y, radius * out * cosine - aside * sine)
        )

    for share, y, material in ((1.12, -0.14, "green"), (1.0, -0.16, "cream")):
        builder.extrude([at(step * 0.375, share, y) for step in range(32)], (0, -y, 0), material)
    marks = [(float(hour), 0.76, 0.93, 0.035) for hour in range(12)]
    for hour, inner, outer, half in (*marks, (10.15, -0.12, 0.52, 0.06), (1.8, -0.15, 0.74, 0.04)):
        y = -0.17 - half / 4
        corners = ((inner, -half), (inner, half), (outer, half), (outer, -half))
        builder.face(builder.ring(at(hour, out, y, aside) for out, aside in corners), "iron")

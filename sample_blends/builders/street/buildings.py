"""The row of houses. Each is modelled with its front on y = 0 and its left corner on x = 0."""

import math

import bpy

from ..lettering import add_lettering
from ..mesh_builder import MeshBuilder, Span
from .displays import add_foliage
from .palette import Materials
from .shop_fronts import FASCIA_Y, FASCIA_Z, SHOP_HEIGHT, add_shop_front
from .shops import SHOPS, Shop

DEPTH = 8.0
FLOOR_HEIGHT = 2.7
WINDOWS_PER_FLOOR = 3


def add_buildings(collection: bpy.types.Collection, materials: Materials, x: Span, frontage_y: float) -> None:
    """Line the pavement with houses. Repeats, which are out of shot, share their mesh with the original."""
    row_width = sum(shop.width for shop in SHOPS)
    left = (x[0] + x[1] - row_width) / 2
    repeats = math.ceil((left - x[0]) / row_width)
    for shop in SHOPS:
        house = build_house(shop, collection, materials)
        house.location = (left, frontage_y, 0)
        add_sign(shop, house, collection, materials)
        for repeat in range(-repeats, repeats + 1):
            repeat_left = left + repeat * row_width
            if repeat and x[0] - shop.width < repeat_left < x[1]:
                copy = house.copy()
                copy.location.x = repeat_left
                collection.objects.link(copy)
        left += shop.width


def build_house(shop: Shop, collection: bpy.types.Collection, materials: Materials) -> bpy.types.Object:
    builder = MeshBuilder()
    add_shop_front(builder, shop)
    across, eaves = (0.0, shop.width), SHOP_HEIGHT + shop.upper_floors * FLOOR_HEIGHT
    builder.box(across, (1, DEPTH), (0, SHOP_HEIGHT), shop.wall)
    builder.box(across, (0, DEPTH), (SHOP_HEIGHT, eaves), shop.wall)
    for floor in range(shop.upper_floors):
        floor_z = SHOP_HEIGHT + floor * FLOOR_HEIGHT
        if floor:
            builder.box(across, (-0.05, 0), (floor_z - 0.06, floor_z + 0.06), "cream")
        for bay in range(WINDOWS_PER_FLOOR):
            x = shop.width * (bay + 0.5) / WINDOWS_PER_FLOOR
            add_window(builder, x, floor_z + 0.6, shop.shutters)
            if floor == 0 and shop.shutters is None:
                _add_window_box(builder, x, floor_z + 0.6)
    builder.lathe([(0.04, SHOP_HEIGHT), (0.04, eaves)], 6, "slate", (0.06, -0.05, 0))
    _add_roof(builder, shop, eaves)
    return builder.to_object(f"House ({shop.sign.lower()})", collection, materials)


def add_window(builder: MeshBuilder, x: float, sill: float, shutters: str | None) -> None:
    half, head = 0.42, sill + 1.5
    builder.panel((x - half, x + half), -0.01, (sill, head), "glass")
    for edge in (x - half, x + half):
        builder.box((edge - 0.04, edge + 0.04), (-0.06, 0), (sill, head), "cream")
    builder.panel((x - 0.022, x + 0.022), -0.025, (sill, head), "cream")
    builder.panel((x - half, x + half), -0.03, (sill + 0.98, sill + 1.03), "cream")
    builder.box((x - half - 0.1, x + half + 0.1), (-0.13, 0), (sill - 0.08, sill), "cream")
    builder.box((x - half - 0.1, x + half + 0.1), (-0.1, 0), (head, head + 0.14), "cream")
    if shutters is not None:
        for start in (x - half - 0.35, x + half + 0.06):
            builder.box((start, start + 0.29), (-0.04, 0), (sill + 0.02, head - 0.02), shutters)


def _add_window_box(builder: MeshBuilder, x: float, sill: float) -> None:
    builder.box((x - 0.46, x + 0.46), (-0.3, -0.1), (sill - 0.12, sill + 0.06), "wood")
    for offset, bloom in ((-0.29, "pink"), (0, "cream"), (0.29, "red")):
        add_foliage(builder, (x + offset, -0.21, sill + 0.02), 0.19, bloom)


def _add_roof(builder: MeshBuilder, shop: Shop, eaves: float) -> None:
    cornice = [(0, -0.35), (-0.08, -0.35), (-0.12, -0.15), (-0.32, -0.08), (-0.32, 0), (0, 0)]
    builder.extrude([(0, y, eaves + z) for y, z in cornice], (shop.width, 0, 0), "cream")
    gable = [(0, -0.25, eaves), (0, DEPTH / 2, eaves + 2.4), (0, DEPTH, eaves)]
    builder.extrude(gable, (shop.width, 0, 0), "slate")
    builder.box((0.2, 0.8), (2.2, 3.2), (eaves + 1, eaves + 3), "brick")


def add_sign(
    shop: Shop, house: bpy.types.Object, collection: bpy.types.Collection, materials: Materials
) -> None:
    place = (shop.width / 2, FASCIA_Y - 0.005, FASCIA_Z[0] + 0.12)
    add_lettering(collection, shop.sign, place, 0.44, materials["cream"]).parent = house

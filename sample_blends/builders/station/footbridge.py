"""The stairs and the bridge. Their railings stand just outside the surfaces on which people walk."""

from collections.abc import Mapping

import bpy
from mathutils import Vector

from ..mesh_builder import MeshBuilder
from ..scene_files import Entry, bounds_of
from ..street.palette import Materials
from .houses import TOWN_SIDE_Y

GIRDER_WIDTH = 0.12
GIRDER_Z = (-0.38, 0.14)  # from the line of the walk
RAIL_HEIGHT = 1.08
BALUSTER_SPACING = 0.33


def add_footbridge(
    collection: bpy.types.Collection,
    materials: Materials,
    ground: Mapping[str, Entry],
    obstacles: Mapping[str, Entry],
) -> None:
    stairs = ground["Stairs"]["stairs"]
    (_, foot_y, foot_z), (_, top_y, deck_z) = stairs["bottom"], stairs["top"]
    bridge_x, (_, far_y) = bounds_of(ground["Footbridge"])
    x = bridge_x[0], bridge_x[0] + stairs["width"]
    going, rise = (top_y - foot_y) / stairs["steps"], (deck_z - foot_z) / stairs["steps"]

    builder = MeshBuilder()
    for step in range(stairs["steps"]):
        y, z = foot_y + step * going, foot_z + (step + 1) * rise
        builder.box(x, (y + 0.004, y + going + 0.004), (z - rise - 0.05, z - 0.035), "riser")
        builder.box(x, (y, y + going), (z - 0.035, z), "stone")
    builder.box(bridge_x, (top_y, far_y), (deck_z - 0.25, deck_z), "tiles")

    for side in (x[0] - GIRDER_WIDTH / 2, x[1] + GIRDER_WIDTH / 2):
        landing = Vector((side, top_y - going, deck_z))
        _add_railing(builder, Vector((side, foot_y, foot_z + rise)), landing)
        _add_newel(builder, Vector((side, foot_y, foot_z)), RAIL_HEIGHT + rise)
        _add_newel(builder, landing, RAIL_HEIGHT)
    # On the east side, the escalator comes up beside the stairs.
    for side, first in (
        (x[0] - GIRDER_WIDTH / 2, top_y - going),
        (bridge_x[1] + GIRDER_WIDTH / 2, top_y + 0.45),
    ):
        _add_railing(builder, Vector((side, first, deck_z)), Vector((side, TOWN_SIDE_Y, deck_z)))
    _add_newel(builder, Vector((side, first, deck_z)), RAIL_HEIGHT)
    for name, pier in obstacles.items():
        if name.startswith("Pier"):
            top, foot = deck_z - 0.25, Vector((*pier["center"], 0))
            shape = ((1, 0), (1, 0.5), (0.6, 0.65), (0.55, top - 0.5), (1.1, top - 0.2), (1.1, top))
            builder.lathe([(pier["radius"] * r, z) for r, z in shape], 8, "ironwork", foot)
    builder.to_object("Footbridge ironwork", collection, materials)


def _add_railing(builder: MeshBuilder, start: Vector, end: Vector) -> None:
    for half, (low, high), material in (
        (GIRDER_WIDTH / 2, GIRDER_Z, "ironwork"),
        (GIRDER_WIDTH / 2 + 0.01, (-0.16, -0.09), "cream"),
        (0.035, (RAIL_HEIGHT - 0.06, RAIL_HEIGHT), "ironwork"),
    ):
        section = [(-half, 0, low), (half, 0, low), (half, 0, high), (-half, 0, high)]
        builder.extrude([start + Vector(corner) for corner in section], end - start, material)
    count = round((end.y - start.y) / BALUSTER_SPACING)
    for baluster in range(1, count):
        foot = start.lerp(end, baluster / count)
        builder.lathe([(0.016, 0), (0.016, RAIL_HEIGHT - 0.04)], 4, "ironwork", foot)


def _add_newel(builder: MeshBuilder, foot: Vector, height: float) -> None:
    builder.lathe([(0.085, 0), (0.085, height + 0.05), (0.04, height + 0.1)], 8, "ironwork", foot)
    ball = ((0.04, 0.1), (0.09, 0.15), (0.09, 0.22), (0.03, 0.28))
    builder.lathe([(radius, height + z) for radius, z in ball], 8, "yellow", foot)

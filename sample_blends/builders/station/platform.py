"""The concourse's floor, and the track beside it."""

from collections.abc import Mapping

import bpy

from ..mesh_builder import MeshBuilder
from ..scene_files import Entry, bounds_of
from ..street.palette import Materials

RAIL_Z = -0.85
GAUGE = 1.435
# The floor runs on towards the camera, beyond where anybody walks.
APRON = 20.0


def add_platform(collection: bpy.types.Collection, materials: Materials, ground: Mapping[str, Entry]) -> None:
    x, (near, edge) = bounds_of(ground["Concourse"])
    (buffers, _), track_y = bounds_of(ground["Train floor"])

    floor = MeshBuilder()
    floor.box(x, (near - APRON, edge), (RAIL_Z - 0.3, 0), "tiles")
    for y, paint in (((edge - 0.45, edge), "cream"), ((edge - 0.95, edge - 0.8), "yellow")):
        floor.box((buffers - 2, x[1]), y, (0, 0.002), paint)
    floor.to_object("Floor", collection, materials)

    track, middle = MeshBuilder(), sum(track_y) / 2
    track.box(x, (edge, edge + 8), (RAIL_Z - 0.4, RAIL_Z - 0.2), "ballast")
    for rail in (middle - GAUGE / 2, middle + GAUGE / 2):
        track.box((buffers - 2, x[1]), (rail - 0.04, rail + 0.04), (RAIL_Z - 0.14, RAIL_Z), "steel")
    for sleeper in range(round((x[1] - buffers) / 0.7)):
        start = buffers - 1.5 + 0.7 * sleeper
        track.box((start, start + 0.25), (middle - 1.2, middle + 1.2), (RAIL_Z - 0.2, RAIL_Z - 0.14), "wood")
    track.to_object("Track", collection, materials)

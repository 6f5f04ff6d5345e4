"""The set for the street sample: a pavement between a road and a row of shops."""

import bpy
from mathutils import Vector

from ..scene_files import entries_of
from ..shot import Shot, set_up_shot
from .buildings import add_buildings
from .ground import add_ground
from .palette import street_materials
from .props import build_props

# People appear and vanish beyond x = -14 and 14, so the frame must take in no pavement out there.
SHOT = Shot(Vector((7.7, -13.4, 5.8)), Vector((0.0, 2.5, 1.85)), 46.0, towards_sun=Vector((-0.4, -0.6, 0.7)))


def build_street_set(collection: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Dress, light and frame the current scene. Return the props, by the obstacle that each stands for."""
    obstacles = entries_of("street", "obstacle")
    (west, kerb_y), (east, _) = obstacles["Kerb"]["wall"]
    frontage_y = obstacles["Shop fronts"]["wall"][0][1]

    materials = street_materials()
    add_ground(collection, materials, (west, east), (kerb_y, frontage_y))
    add_buildings(collection, materials, (west, east), frontage_y)
    set_up_shot(collection, SHOT)
    return build_props(collection, materials, [each for each in obstacles.values() if "radius" in each])

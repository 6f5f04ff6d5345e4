"""The set for the station sample: a concourse between two houses and a train, with a footbridge."""

import bpy
from mathutils import Vector

from ..scene_files import entries_of
from ..shot import Shot, set_up_shot
from .footbridge import add_footbridge
from .furniture import build_furniture
from .houses import add_houses
from .palette import station_materials
from .platform import add_platform
from .train import add_train

# People appear and vanish indoors and beyond x = 16, so the frame must take in no platform out there.
SHOT = Shot(
    Vector((14.5, -15.5, 10.0)), Vector((-3.2, 4.6, 2.0)), 37.0, towards_sun=Vector((0.17, -0.74, 0.65))
)


def build_station_set(collection: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Dress, light and frame the current scene. Return the props, by the obstacle that each stands for."""
    ground, obstacles = entries_of("station", "ground"), entries_of("station", "obstacle")
    materials = station_materials()
    add_platform(collection, materials, ground)
    add_houses(collection, materials, ground, obstacles)
    add_footbridge(collection, materials, ground, obstacles)
    add_train(collection, materials, ground, obstacles)
    set_up_shot(collection, SHOT)
    return build_furniture(collection, materials, obstacles)

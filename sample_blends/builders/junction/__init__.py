"""The set for the junction sample: a crossroads between two rows of shops and a park."""

import bpy
from mathutils import Vector

from ..materials import plain_material, slab_material
from ..plaza.furniture import build_plaza_furniture
from ..scene_files import entries_of
from ..shot import Shot, set_up_shot
from ..station.furniture import build_furniture
from ..street.palette import street_materials
from ..street.props import build_props
from .blocks import add_houses, add_park, build_shelter
from .roads import add_roads

# Nobody may appear or vanish within the frame, whose edges cut the streets at x = -57 and y = 42.
SHOT = Shot(
    Vector((17.0, -31.0, 19.0)), Vector((-8.0, -1.5, 0.0)), 36.0, towards_sun=Vector((0.35, -0.6, 0.72))
)


def build_junction_set(collection: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Dresses, lights and frames the current scene. Returns the props by their obstacles."""
    obstacles = entries_of("junction", "obstacle")
    materials = street_materials() | {
        "light leaf": plain_material("Junction light leaf", "7DA851"),
        "lawn": plain_material("Junction lawn", "86AB5A"),
        "cycle lane": plain_material("Junction cycle lane", "A8655A"),
        "tactile": slab_material("Junction tactile paving", ("D9B266", "D2A95C", "A98A50"), (0.3, 0.3)),
    }
    add_roads(collection, materials)
    add_houses(collection, materials)
    add_park(collection, materials, obstacles)
    set_up_shot(collection, SHOT)
    posts = [each for name, each in obstacles.items() if name.startswith(("Lamp", "Bus stop", "Advertising"))]
    planters = {name: each for name, each in obstacles.items() if name.startswith("Planter")}
    trees = {name: each for name, each in obstacles.items() if name.startswith("Tree")}
    return {
        **build_props(collection, materials, posts),
        **build_furniture(collection, materials, planters),
        **build_plaza_furniture(collection, materials, trees),
        "Shelter": build_shelter(collection, materials, obstacles["Shelter"]),
    }

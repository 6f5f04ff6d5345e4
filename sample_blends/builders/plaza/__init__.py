"""The set for the plaza sample: a paved square before the street's row of shops."""

import bpy
from mathutils import Vector

from ..materials import plain_material, slab_material
from ..mesh_builder import MeshBuilder
from ..scene_files import bounds_of, entries_of
from ..shot import Shot, set_up_shot
from ..station.furniture import build_furniture
from ..street.buildings import add_buildings
from ..street.palette import Materials, street_materials
from .furniture import build_plaza_furniture

# People appear and vanish beyond x = -16 and 16, so the frame must take in no paving out there.
SHOT = Shot(Vector((1.5, -20.5, 9.2)), Vector((0.0, 2.0, 1.3)), 39.0, towards_sun=Vector((-0.45, -0.55, 0.7)))


def build_plaza_set(collection: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Dresses, lights and frames the current scene. Returns the props by their obstacles."""
    obstacles = entries_of("plaza", "obstacle")
    across, (frontage_y, _) = bounds_of(obstacles["Shop fronts"])
    materials = street_materials() | {
        "cobbles": slab_material("Plaza cobbles", ("B79C86", "A58A78", "857568"), (0.3, 0.2)),
        "water": plain_material("Plaza water", "5FA9BE", roughness=0.12),
        "spray": plain_material("Plaza spray", "CFEAF2", roughness=0.3, glow=0.15),
        "light leaf": plain_material("Plaza light leaf", "7DA851"),
    }
    _add_paving(collection, materials, frontage_y, obstacles["Fountain"]["center"])
    add_buildings(collection, materials, across, frontage_y)
    set_up_shot(collection, SHOT)
    shared = {name: each for name, each in obstacles.items() if name.startswith(("Lamp post", "Planter"))}
    return build_furniture(collection, materials, shared) | build_plaza_furniture(
        collection, materials, obstacles
    )


def _add_paving(
    collection: bpy.types.Collection, materials: Materials, frontage_y: float, fountain: list[float]
) -> None:
    paving, middle = MeshBuilder(), (fountain[0], fountain[1], 0)
    paving.box((-30, 30), (-22, frontage_y + 1), (-0.3, 0), "paving")
    paving.lathe([(3.75, 0), (3.75, 0.002)], 40, "stone", middle)
    paving.lathe([(3.5, 0), (3.5, 0.004)], 40, "cobbles", middle)
    paving.box((-30, 30), (frontage_y - 1.5, frontage_y), (0, 0.003), "cobbles")
    stage = Vector((*entries_of("plaza", "place")["Stage"]["points"][0], 0))
    for layer, (radius, paint) in enumerate(((1.15, "plum"), (1.0, "yellow"), (0.92, "red")), start=1):
        paving.lathe([(radius, 0), (radius, 0.002 * layer)], 24, paint, stage)
    paving.to_object("Paving", collection, materials)

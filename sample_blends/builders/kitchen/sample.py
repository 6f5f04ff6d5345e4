"""Puts kitchen.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..scene_files import entries_of
from . import build_beam, build_kitchen
from .cockroach import build_cockroach
from .elements import build_elements
from .palette import kitchen_materials
from .skeleton import LEGS

# Each still's property, and its scale where that is 1.
SCALES = {
    "Crumb": ("stature", 1),
    "Puddle": ("strength", 1),
    "Heat": ("strength", 2),
    "Cloud": ("strength", 1.2),
}


def build() -> None:
    cast, materials = new_collection("Characters"), kitchen_materials()
    roach = build_cockroach(cast)
    build_elements(cast, materials)
    keep_offstage(cast)
    import_sample("kitchen")
    api.add_character(roach, legs=[leg.bones for leg in LEGS])
    api.add_look(roach, "stature", scale=(0, 1))
    api.add_look(roach, "is_female", shape_key="Female")
    api.add_look(roach, "growth", (1, 0.3), shape_key="Nymph")
    api.add_look(roach, "pregnancy", shape_key="Egg case")
    for name, (driver, scale) in SCALES.items():
        api.add_look(bpy.data.objects[name], driver, (0, 2), scale=(0, 2 * scale))
    dressing = new_collection("Set")
    attach(build_kitchen(dressing, materials))
    # Its edge is where the cockroaches begin to mind it.
    reach = entries_of("kitchen", "entity")["Sunbeam"]["properties"]["reach"]
    build_beam(dressing, 0.7 * reach).parent = bpy.data.objects["Sunbeam"]
    api.set_output("RIGS")
    select_only(bpy.data.objects["Cockroaches"])

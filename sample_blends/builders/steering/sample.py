"""Puts steering.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import import_sample, keep_offstage, new_collection, select_only
from ..materials import plain_material
from ..wildlife.fish import build_carp
from . import build_steering_set
from .markings import build_ball

BALLS = {"Lure": (0.2, "FFE11F"), "Spark": (0.055, "FFE11F"), "Bubble": (0.055, "DDF6FF")}


def build() -> None:
    cast = new_collection("Characters")
    build_carp("Carp", cast)
    for name, (radius, color) in BALLS.items():
        build_ball(name, cast, radius, plain_material(name, color, glow=0.3))
    keep_offstage(cast, z=0.2)
    import_sample("steering")
    for name in ("Spark", "Bubble"):
        api.add_look(bpy.data.objects[name], "freshness", scale=(0.25, 1))
    build_steering_set(new_collection("Set"))
    api.set_output("INSTANCES")
    select_only(bpy.data.objects["Target"])

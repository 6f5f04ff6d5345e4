"""Puts junction.blend together."""

import math

import bpy

from hanibal.hanibal_addon import api

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..human import build_human
from ..scene_files import entries_of
from ..vehicles import build_bicycle, build_bus, build_car
from . import build_junction_set


def build() -> None:
    cast = new_collection("Characters")
    build_human("Man", cast, "man")
    build_human("Woman", cast, "woman")
    for name, build_vehicle in (("Bicycle", build_bicycle), ("Car", build_car), ("Bus", build_bus)):
        build_vehicle(name, cast)
    keep_offstage(cast, y=-60, gap=3)
    props = build_junction_set(new_collection("Set"))
    import_sample("junction")
    attach(props)
    _model_the_lights()
    select_only(bpy.data.objects["cars"])


def _model_the_lights() -> None:
    """Replaces the scene file's empties with the built-in light, each facing out along its road."""
    for name, light in entries_of("junction", "light").items():
        (collection,), (x, y) = bpy.data.objects[name].users_collection, light["position"]
        bpy.data.objects.remove(bpy.data.objects[name])
        model = api.add_light(light["position"], **{key: light[key] for key in light.keys() - {"position"}})
        model.rotation_euler.z = (round(math.atan2(y, x) / (math.pi / 2)) + 1) * math.pi / 2
        model.users_collection[0].objects.unlink(model)
        collection.objects.link(model)

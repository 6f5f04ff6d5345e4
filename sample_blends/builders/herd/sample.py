"""Puts herd.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..horse import build_horse
from ..horse.skeleton import LOCKED_LEGS
from . import build_herd_set


def build() -> None:
    cast = new_collection("Characters")
    build_horse("Horse", cast)
    keep_offstage(cast, y=-40, z=6)
    import_sample("herd")
    api.add_character(bpy.data.objects["Horse"], legs=LOCKED_LEGS)
    attach(build_herd_set(new_collection("Set"), bpy.data.objects["Pasture"]))
    select_only(bpy.data.objects["Herd"])

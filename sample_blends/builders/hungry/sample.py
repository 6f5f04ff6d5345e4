"""Puts hungry.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..clearing import build_clearing
from ..fences import build_picket_fence
from ..scene_files import entries_of
from ..shot import CameraKey
from ..wildlife.casting import cast_quadruped
from ..wildlife.rabbit import build_rabbit
from .garden import add_beds, build_carrot

# From over the near fence, with all the carrots in view.
CAMERA_KEYS: list[CameraKey] = [(1, (0.2, -4.6, 1.3), (0, 0, 0.35))]


def build() -> None:
    cast = new_collection("Characters")
    rabbit, carrot = build_rabbit(cast), build_carrot(cast)
    keep_offstage(cast)
    import_sample("hungry")
    cast_quadruped(rabbit)
    for each in (rabbit, carrot):
        api.add_look(each, "presence", scale=(0, 1))
    dressing = new_collection("Set")
    build_clearing(dressing, 22, CAMERA_KEYS)
    add_beds(dressing, entries_of("hungry", "emitter")["Food"])
    attach({"Fence": build_picket_fence(entries_of("hungry", "obstacle")["Fence"], dressing)})
    select_only(bpy.data.objects["Forager"])

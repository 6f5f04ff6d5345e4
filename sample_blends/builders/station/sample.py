"""Puts station.blend together."""

import bpy

from ..assembly import attach, cast_people, import_sample, new_collection, select_only
from ..scene_files import entries_of
from . import build_station_set
from .train import couple_train


def build() -> None:
    cast_people()
    props = build_station_set(new_collection("Set"))
    import_sample("station")
    # The set has finer surfaces in the very same places.
    for name in entries_of("station", "ground"):
        bpy.data.objects[name].hide_render, bpy.data.objects[name].display_type = True, "WIRE"
    attach(props)
    couple_train()
    select_only(bpy.data.objects["Arrivals"])

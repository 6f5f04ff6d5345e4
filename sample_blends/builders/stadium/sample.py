"""Puts stadium.blend together."""

import bpy

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.properties.access import settings_of

from ..assembly import import_sample, keep_offstage, new_collection, select_only
from ..human import build_fan
from . import build_stadium_set
from .pitch import build_ball


def build() -> None:
    cast = new_collection("Characters")
    for team in ("red", "blue"):
        build_fan(f"{team.title()} Man", cast, "man", team)
        build_fan(f"{team.title()} Woman", cast, "woman", team)
    bearers = [
        build_fan("Red Flag Man", cast, "man", "red", has_flag=True),
        build_fan("Blue Flag Man", cast, "man", "blue", has_flag=True),
    ]
    build_ball("Ball", cast)
    keep_offstage(cast, y=-75)
    seats = build_stadium_set(new_collection("Set"))
    import_sample("stadium")
    for bearer in bearers:
        api.add_found_chains(bearer)
    # Moving or deleting seats then does the same to their fans.
    for name, collection in seats.items():
        emitter = settings_of(bpy.data.objects[name]).emitter
        emitter.placement, emitter.seats = "SEATS", collection
    api.set_output("INSTANCES")
    select_only(bpy.data.objects["North stand"])

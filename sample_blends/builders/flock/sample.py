"""Puts flock.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..wildlife.bird import HAWK, STARLING, build_bird
from ..wildlife.casting import keep_own_clips
from . import build_flock_set


def build() -> None:
    cast = new_collection("Characters")
    birds = [build_bird(species, cast) for species in (STARLING, HAWK)]
    keep_offstage(cast, y=0, z=2)
    import_sample("flock")
    for bird in birds:
        keep_own_clips(bird)
    attach(build_flock_set(new_collection("Set")))
    api.set_output("INSTANCES")
    select_only(bpy.data.objects["Starlings"])

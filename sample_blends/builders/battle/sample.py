"""Puts battle.blend together."""

from itertools import product
from typing import get_args

import bpy

from hanibal.hanibal_addon import api

from ..assembly import import_sample, keep_offstage, new_collection, select_only
from ..knight import Rank, build_knight, play_blows_once
from . import build_battlefield


def build() -> None:
    cast = new_collection("Characters")
    knights = [build_knight(army, rank, cast) for army, rank in product(("Red", "Blue"), get_args(Rank))]
    keep_offstage(cast, y=-85)
    build_battlefield(new_collection("Set"))
    import_sample("battle")
    for knight in knights:
        play_blows_once(knight)
        api.add_found_chains(knight)
    api.set_output("INSTANCES")
    select_only(bpy.data.objects["Red left wing"])

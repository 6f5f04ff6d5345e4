"""Puts four_way_fight.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..clearing import build_clearing
from ..fences import build_rail_fence
from ..knight import build_knight, play_blows_once
from ..knight.liveries import LIVERIES
from ..scene_files import entries_of
from ..tracking import Framing, tracking_keys
from .lists import add_sand, add_tents

FRAMING = Framing(tilt=16, aim=1.2, margin=2.1, calm=72)
TENTS_AT = ((-8.5, 6.5), (-3.2, 9.5), (3.2, 9.5), (8.5, 6.5))


def build() -> None:
    cast = new_collection("Characters")
    knights = [build_knight(army, "Knight", cast) for army in LIVERIES]
    keep_offstage(cast)
    import_sample("four_way_fight")
    for knight in knights:
        play_blows_once(knight)
        api.add_look(knight, "presence", scale=(0, 1))
    dressing, ring = new_collection("Set"), entries_of("four_way_fight", "obstacle")["Ring"]
    build_clearing(dressing, 22, tracking_keys(FRAMING))
    add_sand(dressing, ring)
    add_tents(dressing, zip(LIVERIES, TENTS_AT, strict=True))
    attach({"Ring": build_rail_fence(ring, dressing)})
    select_only(bpy.data.objects["Red"])

"""Puts skirmish.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import import_sample, keep_offstage, new_collection, select_only
from ..clearing import build_clearing
from ..four_way_fight.lists import add_tents
from ..knight import build_knight, play_blows_once
from ..shot import CameraKey

ARMIES = ("Red", "Blue")
TENTS = (("Red", (-4.5, 9)), ("Red", (0, 11)), ("Blue", (10.5, 3)), ("Blue", (10, -2)))
# It stands still, since the Director changes where they go.
CAMERA: CameraKey = (1, (-10, -10, 6), (0, -0.5, 0.7))


def build() -> None:
    cast = new_collection("Characters")
    knights = [build_knight(army, "Knight", cast) for army in ARMIES]
    keep_offstage(cast)
    import_sample("skirmish")
    for knight in knights:
        play_blows_once(knight)
        api.add_look(knight, "presence", scale=(0, 1))
    dressing = new_collection("Set")
    build_clearing(dressing, 22, [CAMERA])
    add_tents(dressing, TENTS)
    select_only(bpy.data.objects["Alive at the end"])

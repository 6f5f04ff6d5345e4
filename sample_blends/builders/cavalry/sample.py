"""Puts cavalry.blend together."""

from typing import get_args

import bpy

from hanibal.hanibal_addon import api

from ..assembly import import_sample, keep_offstage, new_collection, select_only
from ..horse import build_horse
from ..horse.skeleton import LOCKED_LEGS
from ..knight import Rank, build_knight, play_blows_once
from ..knight.liveries import livery_materials
from . import build_field


def build() -> None:
    cast = new_collection("Characters")
    livery = livery_materials("Red")
    horse = build_horse("Charger", cast, livery | {"leather": livery["shoes"]})
    for action in list(bpy.data.actions):
        action.name = f"Horse {action.name}"
    knights = [build_knight("Red", rank, cast) for rank in get_args(Rank)]
    knights.append(build_knight("Blue", "Knight", cast))
    keep_offstage(cast, y=-42)
    build_field(new_collection("Set"))
    import_sample("cavalry")
    api.add_character(horse, legs=LOCKED_LEGS)
    for knight in knights:
        play_blows_once(knight)
    for character in (horse, *knights):
        api.add_found_chains(character)
    select_only(bpy.data.objects["Vanguard"])

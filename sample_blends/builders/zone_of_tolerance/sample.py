"""Puts zone_of_tolerance.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..clearing import build_clearing
from ..dog import build_dog
from ..fences import build_rail_fence
from ..horse import build_horse
from ..horse.skeleton import LOCKED_LEGS
from ..scene_files import entries_of
from ..tracking import Framing, tracking_keys
from ..wildlife.casting import keep_own_clips

FRAMING = Framing(tilt=13, aim=1.0, margin=1.9, calm=60)
CLIPS = {"Horse": ("Idle", "Walk"), "Dog": ("Watch", "Trot")}


def build() -> None:
    cast = new_collection("Characters")
    animals = build_horse("Horse", cast), build_dog("Dog", cast)
    _keep_needed_clips()
    keep_offstage(cast)
    import_sample("zone_of_tolerance")
    for animal in animals:
        api.add_character(animal, legs=LOCKED_LEGS)
        keep_own_clips(animal)
    dressing = new_collection("Set")
    build_clearing(dressing, 24, tracking_keys(FRAMING))
    attach({"Fence": build_rail_fence(entries_of("zone_of_tolerance", "obstacle")["Fence"], dressing)})
    select_only(bpy.data.objects["Follower"])


def _keep_needed_clips() -> None:
    """They are named after their animal, as the two have the same bones. The rest would double the file."""
    names = {clip: f"{animal} {clip}" for animal, clips in CLIPS.items() for clip in clips}
    for action in list(bpy.data.actions):
        if action.name in names:
            action.name = names[action.name]
        else:
            bpy.data.actions.remove(action)

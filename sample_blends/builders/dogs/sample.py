"""Puts dogs.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..actions import write_clip
from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..dog import build_dog
from ..horse.skeleton import LOCKED_LEGS
from ..human import build_human
from ..human.throwing import THROW_FRAMES, throw_pose
from . import build_ball, build_park


def build() -> None:
    cast = new_collection("Characters")
    man, woman = build_human("Man", cast, "man"), build_human("Woman", cast, "woman")
    write_clip("Throw", "Human", man, throw_pose, THROW_FRAMES, 1.0, loops=False)
    dog = build_dog("Dog", cast)
    build_ball("Ball", cast)
    keep_offstage(cast)
    import_sample("dogs")
    api.add_character(dog, legs=LOCKED_LEGS)
    api.set_clip(dog, bpy.data.actions["Lunge"], motion="gait")
    # These end as they begin, and would be taken for loops.
    for character, clip in ((dog, "Put Down"), (man, "Throw"), (woman, "Throw")):
        api.set_clip(character, bpy.data.actions[clip], play="once")
    attach(build_park(new_collection("Set")))
    select_only(bpy.data.objects["Dogs"])

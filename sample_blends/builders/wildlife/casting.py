"""Makes characters of animals, and keeps those with a like skeleton from playing each other's clips."""

import bpy

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.properties.access import settings_of

from .quadruped import LEGS, leg_bones


def cast_quadruped(animal: bpy.types.Object) -> None:
    api.add_character(animal, legs=[leg_bones(*leg) for leg in LEGS])
    keep_own_clips(animal)


def keep_own_clips(character: bpy.types.Object) -> None:
    clips = settings_of(character).character.clips
    for index in reversed(range(len(clips))):
        if not clips[index].name.startswith(character.name):
            clips.remove(index)

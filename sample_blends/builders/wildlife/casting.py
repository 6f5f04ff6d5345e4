"""Keeps animals that share a kind of skeleton from playing each other's clips."""

import bpy

from hanibal.hanibal_addon.properties.access import settings_of


def keep_own_clips(character: bpy.types.Object) -> None:
    clips = settings_of(character).character.clips
    for index in reversed(range(len(clips))):
        if not clips[index].name.startswith(character.name):
            clips.remove(index)

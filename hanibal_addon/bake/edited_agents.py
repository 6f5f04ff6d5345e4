"""Edited agents are set aside in a collection of the artist's: they play there, and do not render."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..blender.bake_mark import is_baked, unmark_take
from ..debugger.colours import uncolour
from .edit_detection.stamps import unstamp

_COLLECTION = "Edited agents"
_SUFFIX = " kept"
_MOST_NAMED = 8


def set_aside(scene: Any, objects: Sequence[Any]) -> Any:
    """They are in none of the bake's collections. Gives their own."""
    home = bpy.data.collections.new(_COLLECTION)
    home.hide_render = True
    scene.collection.children.link(home)
    for obj in objects:
        home.objects.link(obj)
    take_out_of_bake(objects, _SUFFIX)
    return home


def take_out_of_bake(objects: Sequence[Any], suffix: str) -> None:
    """Removes a bake's marks and colours from objects that stay, and frees their names for the next bake."""
    bpy.data.batch_remove(uncolour(list(objects)))
    for obj in objects:
        unstamp(obj)
        unmark_take(obj)
    for data in {*objects, *(data for obj in objects for data in _data_of(obj) if data and is_baked(data))}:
        data.name += "" if data.name.endswith(suffix) else suffix


def listed(names: Sequence[str]) -> str:
    """For messages."""
    quoted = [f'"{name}"' for name in names[:_MOST_NAMED]]
    quoted += [f"{len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def _data_of(obj: Any) -> list[Any]:
    owners = filter(None, (obj, getattr(obj.data, "shape_keys", None)))
    players = [
        player
        for animation in filter(None, (owner.animation_data for owner in owners))
        for player in (animation, *(strip for track in animation.nla_tracks for strip in track.strips))
    ]
    return [obj.data, *(player.action for player in players)]

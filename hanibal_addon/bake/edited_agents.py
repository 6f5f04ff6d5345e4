"""Moves edited agents to a collection of the artist's, where they still play but do not render."""

from collections.abc import Sequence

import bpy
from bpy.types import ID, Collection, Object, Scene

from ..blender.bake_marks import clear_recording_id, is_baked
from ..debugger.colours import restore_colours
from .edit_detection.stamps import remove_stamp

_COLLECTION = "Edited agents"
_SUFFIX = " kept"
_MAX_NAMES = 8


def set_aside(scene: Scene, objects: Sequence[Object]) -> Collection:
    """Puts objects that have left the bake's collections into a new collection, and returns it."""
    collection = bpy.data.collections.new(_COLLECTION)
    collection.hide_render = True
    scene.collection.children.link(collection)
    for obj in objects:
        collection.objects.link(obj)
    release_from_bake(objects, _SUFFIX)
    return collection


def release_from_bake(objects: Sequence[Object], suffix: str) -> None:
    """Removes a bake's marks and colours from objects that stay, and frees their names for the next bake."""
    bpy.data.batch_remove(restore_colours(list(objects)))
    for obj in objects:
        remove_stamp(obj)
        clear_recording_id(obj)
    for data in {
        *objects,
        *(data for obj in objects for data in _data_and_actions(obj) if data and is_baked(data)),
    }:
        data.name += "" if data.name.endswith(suffix) else suffix


def format_names(names: Sequence[str]) -> str:
    """Quotes names and joins them for a message, as in '"A", "B" and 3 more'."""
    quoted = [f'"{name}"' for name in names[:_MAX_NAMES]]
    quoted += [f"{len(names) - _MAX_NAMES:,} more"] if len(names) > _MAX_NAMES else []
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def _data_and_actions(obj: Object) -> list[ID | None]:
    """Returns an object's data and the actions that it and its shape keys play. Some may be None."""
    owners = filter(None, (obj, getattr(obj.data, "shape_keys", None)))
    players = [
        player
        for animation in filter(None, (owner.animation_data for owner in owners))
        for player in (animation, *(strip for track in animation.nla_tracks for strip in track.strips))
    ]
    return [obj.data, *(player.action for player in players)]

"""Moves edited agents to a collection of the artist's, where they still play but do not render."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
from bpy.types import ID, Collection, Object, Scene

from ..blender.bake_marks import clear_recording_id, is_baked
from ..debugger.colours import restore_colours
from .edit_detection.stamps import remove_stamp

_COLLECTION = "Edited agents"
_SUFFIX = " kept"
_MAX_NAMES = 8


class EditedAgents(NamedTuple):
    """The edited agents that a bake or Clear would remove. As a string, it is a sentence that names them."""

    roots: Sequence[Object] = ()

    def __str__(self) -> str:
        quoted = [f'"{root.name}"' for root in self.roots[:_MAX_NAMES]]
        quoted += [f"{len(self.roots) - _MAX_NAMES:,} more"] if len(self.roots) > _MAX_NAMES else []
        names = " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
        return f"{names} {'have' if self.roots[1:] else 'has'} been edited."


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
    baked_data = (data for obj in objects for data in _data_and_actions(obj) if data and is_baked(data))
    for data in {*objects, *baked_data}:
        data.name += "" if data.name.endswith(suffix) else suffix


def _data_and_actions(obj: Object) -> list[ID | None]:
    """Returns an object's data and the actions that it and its shape keys play. Some may be None."""
    owners = filter(None, (obj, getattr(obj.data, "shape_keys", None)))
    animations = [owner.animation_data for owner in owners if owner.animation_data]
    strips = [strip for animation in animations for track in animation.nla_tracks for strip in track.strips]
    return [obj.data, *(player.action for player in (*animations, *strips))]

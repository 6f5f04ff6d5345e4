"""A scene's bake: the agents in the collections that it made. An agent moved out of them is the artist's."""

from collections.abc import Mapping
from typing import Any

import bpy

from ..blender.bake_mark import agent_index, is_baked, is_probe
from ..blender.crowd_objects import is_crowd
from ..properties.access import settings_of

ALL_CROWDS = -1  # in place of an emitter's id
_HIDDEN = "hanibal_hidden"


def has_bake(scene: bpy.types.Scene) -> bool:
    return bool(collections_of(scene))


def agents_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    tops: dict[int, bpy.types.Object] = {}
    # By name, an agent comes before any duplicate of it.
    for obj in sorted(objects_in(collections_of(scene)), key=lambda obj: obj.name):
        if (index := agent_index(obj)) is not None and not is_probe(obj):
            tops.setdefault(index, obj)
    return [tops[index] for index in sorted(tops)]


def instances_in(scene: bpy.types.Scene) -> Any:
    """The object that plays them, or None."""
    top = collections_of(scene).get(ALL_CROWDS)
    return min(filter(is_crowd, top.objects if top else ()), key=lambda obj: obj.name, default=None)


def hide_bake(scene: bpy.types.Scene, is_hidden: bool) -> None:
    """In viewports. One that the artist has hidden stays so."""
    top = collections_of(scene).get(ALL_CROWDS)
    if top and is_hidden and not top.hide_viewport:
        top.hide_viewport = top[_HIDDEN] = True
    elif top and not is_hidden and top.pop(_HIDDEN, False):
        top.hide_viewport = False


def collections_of(scene: bpy.types.Scene) -> dict[int, Any]:
    """By emitter id."""
    in_scene = set(scene.collection.children_recursive)
    entries = settings_of(scene).baked_collections
    return {entry.emitter_id: entry.collection for entry in entries if entry.collection in in_scene}


def moved_objects() -> set[Any]:
    """Returns the baked objects that the artist has moved out of every bake, to a collection of their own."""
    collections = [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)]
    moved = {obj for each in collections if not is_baked(each) for obj in each.objects if is_baked(obj)}
    return moved.difference(*(each.objects for each in collections if moved and is_baked(each)))


def objects_in(collections: Mapping[int, Any]) -> set[Any]:
    return {obj for collection in collections.values() for obj in collection.objects if is_baked(obj)}

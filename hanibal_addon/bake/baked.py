"""Finds and removes a scene's bake."""

from typing import Any

import bpy

from ..bake_mark import agent_index, is_baked


def has_bake(scene: bpy.types.Scene) -> bool:
    return any(map(is_baked, scene.collection.children_recursive))


def agents_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    tops = [(index, obj.name, obj) for obj in scene.objects if (index := agent_index(obj)) is not None]
    return [obj for *_, obj in sorted(tops)]


def remove_bake(scene: bpy.types.Scene) -> None:
    collections = [collection for collection in scene.collection.children_recursive if is_baked(collection)]
    for collection in collections:
        _rescue_guests(collection, scene)
    bpy.data.batch_remove([*collections, *(obj for obj in scene.objects if is_baked(obj))])
    # This also finds what agents that the artist deleted have left behind.
    shared: list[Any] = [*bpy.data.actions, *bpy.data.meshes]
    bpy.data.batch_remove([data for data in shared if is_baked(data) and not data.users])


def _rescue_guests(collection: bpy.types.Collection, scene: bpy.types.Scene) -> None:
    """What the artist has put into a baked collection moves up to the scene."""
    for obj in collection.objects:
        if not is_baked(obj) and obj.name not in scene.collection.objects:
            scene.collection.objects.link(obj)
    for child in collection.children:
        if not is_baked(child) and child.name not in scene.collection.children:
            scene.collection.children.link(child)

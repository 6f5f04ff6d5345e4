"""Brings a built-in character into a scene."""

from collections.abc import Iterable

import bpy
from bpy.types import Collection, Object, Scene

from ...blender.units import metres_per_unit
from ...properties.access import role_of, settings_of
from .catalogue import BuiltIn
from .samples import append_from

_COLLECTION_NAME = "Characters"


def add_built_in(built_in: BuiltIn, scene: Scene) -> Object:
    """Appends a built-in character at the 3D cursor, hidden from renders, and returns its rig."""
    parts = append_from(built_in.sample, "objects", [built_in.rig, f"{built_in.rig} body"])
    rig, scale = parts[0], 1 / metres_per_unit(scene)
    move_to_hidden_collection(parts, scene)
    rig.location, rig.scale = scene.cursor.location, rig.scale * scale
    settings = settings_of(rig).character
    settings.height *= scale
    settings.looks.clear()  # They need the properties of its sample's brain.
    return rig


def move_to_hidden_collection(parts: Iterable[Object], scene: Scene) -> Collection:
    """Moves objects to the scene's collection of characters that is hidden from renders, and returns it."""
    in_scene = scene.collection.children_recursive
    hidden = next(filter(_is_hidden_character_collection, in_scene), None)
    if hidden is None:
        hidden = bpy.data.collections.new(_COLLECTION_NAME)
        hidden.hide_render = True
        scene.collection.children.link(hidden)
    for part in parts:
        for collection in part.users_collection:
            if collection.is_editable and collection in (scene.collection, *in_scene):
                collection.objects.unlink(part)
        hidden.objects.link(part)
    return hidden


def _is_hidden_character_collection(collection: Collection) -> bool:
    has_characters = any(role_of(obj) == "CHARACTER" for obj in collection.objects)
    return has_characters and collection.hide_render and collection.is_editable

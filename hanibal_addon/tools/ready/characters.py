"""Brings a built-in character into a scene."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...blender.units import metres_per_unit
from ...properties.access import role_of, settings_of
from .catalogue import BuiltIn
from .samples import append_from

_OFFSTAGE = "Characters"


def add_built_in(built_in: BuiltIn, scene: Any) -> Any:
    parts = append_from(built_in.sample, "objects", [built_in.rig, f"{built_in.rig} body"])
    rig, scale = parts[0], 1 / metres_per_unit(scene)
    keep_offstage(parts, scene)
    rig.location, rig.scale = scene.cursor.location, rig.scale * scale
    settings = settings_of(rig).character
    settings.height *= scale
    settings.looks.clear()  # They need the properties of its sample's brain.
    return rig


def keep_offstage(parts: Iterable[Any], scene: Any) -> Any:
    """Moves them to the scene's collection of characters that is hidden from renders, and returns that."""
    own = scene.collection.children_recursive
    offstage = next(filter(_is_offstage, own), None)
    if offstage is None:
        offstage = bpy.data.collections.new(_OFFSTAGE)
        offstage.hide_render = True
        scene.collection.children.link(offstage)
    for part in parts:
        for collection in part.users_collection:
            if collection.is_editable and collection in (scene.collection, *own):
                collection.objects.unlink(part)
        offstage.objects.link(part)
    return offstage


def _is_offstage(collection: Any) -> bool:
    has_characters = any(role_of(obj) == "CHARACTER" for obj in collection.objects)
    return has_characters and collection.hide_render and collection.is_editable

"""Which objects make up a character."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..bake_mark import is_baked
from ..geometry import GEOMETRY_TYPES
from .access import settings_of

_PART_TYPES = {*GEOMETRY_TYPES, "ARMATURE", "EMPTY", "LATTICE"}


def root_for(obj: Any) -> Any:
    """A click on a character's mesh means its rig, or the top of the objects that are keyed together."""
    if obj.type == "MESH" and (rig := obj.find_armature() or (obj.parent_type == "BONE" and obj.parent)):
        return rig
    while obj.type != "ARMATURE" and obj.parent and _clip_names(obj):
        others = (obj.parent, *(child for child in obj.parent.children if child != obj))
        if not any(_clip_names(other) & _clip_names(obj) for other in others):
            break
        obj = obj.parent
    return obj


def source_of(character: Any) -> Any:
    """A linked object cannot hold settings, so a local one does that for it."""
    return (character.is_property_set("hanibal") and settings_of(character).character.source) or character


def parts_of(character: Any) -> list[Any]:
    """The root first, then its children and any other mesh that its rigs deform."""
    root = source_of(character)
    if root.instance_type == "COLLECTION" and root.instance_collection:
        found = [obj for obj in root.instance_collection.all_objects if obj.type in _PART_TYPES]
        parts = sorted(found, key=lambda obj: (obj.parent in found, obj.type != "ARMATURE")) or [root]
    else:
        parts = [root, *root.children_recursive]
    rigs = [part for part in parts if part.type == "ARMATURE"]
    for obj in bpy.data.objects if rigs else ():
        is_stray = obj.type == "MESH" and obj.users and not is_baked(obj) and obj not in parts
        if is_stray and obj.find_armature() in rigs:
            parts.append(obj)
    widgets = {bone.custom_shape for rig in rigs if rig.pose for bone in rig.pose.bones}
    return [part for part in parts if part not in widgets]


def rig_among(parts: Sequence[Any]) -> Any:
    """The armature with the most bones, or None."""
    return max(
        (part for part in parts if part.type == "ARMATURE"), key=lambda rig: len(rig.data.bones), default=None
    )


def _clip_names(obj: Any) -> set[str]:
    data = obj.animation_data
    return {*data.nla_tracks.keys(), *([data.action.name] if data.action else [])} if data else set()

"""Which objects make up a character."""

from collections.abc import Sequence

import bpy
from bpy.types import ID, Object

from ..blender.attachments import (
    Attachment,
    bone_constraint_targets,
    constraint_attachments,
    deformers_of,
    driver_sources,
    modifier_helpers,
)
from ..blender.bake_marks import is_baked
from ..blender.geometry import GEOMETRY_TYPES
from ..blender.object_validity import is_deleted
from ..blender.references import references_in
from ..blender.stubs import armature_data
from .access import role_of, settings_of

RENDERED_TYPES = {*GEOMETRY_TYPES, "CURVES", "POINTCLOUD", "VOLUME", "GREASEPENCIL", "LIGHT"}
_PART_TYPES = {*RENDERED_TYPES, "ARMATURE", "EMPTY", "LATTICE"}


def character_root(obj: Object) -> Object:
    """Returns the root of the character that an object is part of: its rig, or a parent keyed with it."""
    if obj.type == "MESH" and (rig := obj.find_armature() or (obj.parent_type == "BONE" and obj.parent)):
        return rig
    # A click on a prop that a bone holds, or on hair, means the same.
    if obj.type in RENDERED_TYPES - {"LIGHT"} and _has_no_role(obj):
        attachments = list(constraint_attachments(obj))
        if obj.parent and obj.parent_type == "BONE":
            attachments.append(Attachment(obj.parent, obj.parent_bone))
        for attachment in attachments:
            if attachment.bone and attachment.target and attachment.target.pose:
                return attachment.target
    while obj.type != "ARMATURE" and obj.parent and _clip_names(obj):
        others = (obj.parent, *(child for child in obj.parent.children if child != obj))
        if not any(_clip_names(other) & _clip_names(obj) for other in others):
            break
        obj = obj.parent
    return obj


def source_of(character: Object) -> Object:
    """Returns the linked rig that a character stands for, or else itself. A link cannot hold settings."""
    return (character.is_property_set("hanibal") and settings_of(character).character.source) or character


def is_vehicle(character: Object) -> bool:
    return character.is_property_set("hanibal") and settings_of(character).character.vehicle.is_vehicle


def parts_of(character: Object) -> list[Object]:
    """Returns the root first, then its children, what they carry or deform, and what helps to shape them."""
    root = source_of(character)
    if root.instance_type == "COLLECTION" and root.instance_collection:
        members = root.instance_collection.all_objects
        # A light that hangs from nothing was there to light the character's own file.
        found = [obj for obj in members if obj.type in _PART_TYPES and (obj.type != "LIGHT" or obj.parent)]
        parts = sorted(found, key=lambda obj: (obj.parent in found, obj.type != "ARMATURE")) or [root]
    else:
        children = root.children_recursive
        # A character or an emitter that hangs from this one rides it, and is no part of it.
        riders = [child for child in children if role_of(child) in ("CHARACTER", "EMITTER")]
        apart = {part for rider in riders for part in (rider, *rider.children_recursive)}
        parts = [root, *(child for child in children if child not in apart)]
    if is_vehicle(character):
        named = (row.part for row in settings_of(character).character.vehicle.parts)
        loose = [obj for obj in named if obj and obj not in parts and not (is_deleted(obj) or is_baked(obj))]
        parts = list(
            dict.fromkeys([*parts, *(each for obj in loose for each in (obj, *obj.children_recursive))])
        )
    others = [obj for obj in bpy.data.objects if not is_baked(obj) and obj.users]
    parts += _attached(parts, others)
    parts += _helpers(parts, others)
    widgets = {bone.custom_shape for part in parts if part.pose for bone in part.pose.bones}
    return [part for part in parts if part not in widgets]


def main_armature(parts: Sequence[Object]) -> Object | None:
    """Returns the armature with the most bones, or None. One that is merely carried comes last."""
    rigs = [part for part in parts if part.type == "ARMATURE"]
    carried = [rig for rig in rigs if rig.constraints or (rig.parent_type == "BONE" and rig.parent in rigs)]
    ranks = {rig: (rig == parts[0] or rig not in carried, len(armature_data(rig).bones)) for rig in rigs}
    return max(rigs, key=lambda rig: ranks[rig], default=None)


def _attached(parts: Sequence[Object], others: Sequence[Object]) -> list[Object]:
    """Returns the objects that these parts carry or deform, directly or not, with their children."""
    known, found = set(parts), []
    # A control rig with no meshes of its own moves them through the bones of a second rig.
    is_bare = parts[0].type == "ARMATURE" and not any(part.type in GEOMETRY_TYPES for part in parts)
    anchors = {
        obj: {
            *(attachment.target for attachment in constraint_attachments(obj)),
            *deformers_of(obj),
            *(bone_constraint_targets(obj) if is_bare else ()),
        }
        for obj in others
        if (obj.constraints or obj.modifiers or obj.type in ("CURVES", "ARMATURE")) and obj not in known
    }
    while new := [obj for obj, targets in anchors.items() if not known.isdisjoint(targets)]:
        for obj in new:
            del anchors[obj]
            family = [member for member in (obj, *obj.children_recursive) if member not in known]
            is_skinned = obj.type == "MESH" and obj.find_armature() in known
            if is_skinned or (_has_no_role(obj) and all(member.type != "CAMERA" for member in family)):
                found += family
                known.update(family)
    return found


def _helpers(parts: Sequence[Object], others: Sequence[Object]) -> list[Object]:
    """Returns the loose objects that these parts need and that do not render, such as IK targets."""
    found = [helper for part in parts for helper in modifier_helpers(part)]
    for control in (control for part in parts for control in bone_constraint_targets(part)):
        # A rig with meshes of its own is another character.
        is_rig = control.type == "ARMATURE" and not any(control in deformers_of(obj) for obj in others)
        found += [control] if is_rig or control.type in ("EMPTY", "CURVE") else []
    members: set[ID] = {*parts, *(part.data for part in parts if part.data)}
    candidates = (obj for obj in others if obj.type in ("EMPTY", "CURVE", "LATTICE") and obj not in members)
    driven = [obj for obj in candidates if members & driver_sources(obj)]
    if driven:
        used = {reference.target for data in members for reference in references_in(data)}
        found += [obj for obj in driven if obj in used]
    loose = (obj for obj in dict.fromkeys(found) if obj not in members and not is_baked(obj))
    return sorted(filter(_has_no_role, loose), key=lambda obj: obj.name_full)


def _has_no_role(obj: Object) -> bool:
    return role_of(obj) == "NONE"


def _clip_names(obj: Object) -> set[str]:
    data = obj.animation_data
    return {*data.nla_tracks.keys(), *([data.action.name] if data.action else [])} if data else set()

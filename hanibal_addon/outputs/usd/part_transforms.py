"""Finds where an agent's parts are attached to it, and on which frames they render."""

from typing import NamedTuple

import numpy as np
from bpy.types import FCurve, Object
from mathutils import Matrix

from ....sim_core.base.arrays import Bools, Floats
from ...blender import versions
from ...blender.geometry import is_renderable
from ...blender.keyframes import driver_curves
from ...blender.stubs import armature_data, not_none


class Mount(NamedTuple):
    """Where a part is fixed. `anchor` is the agent's root, a rig, or an object that moves by itself."""

    anchor: Object
    bone: str | None
    matrix: Floats  # in the anchor's space, with the bone at rest


def mount_of(part: Object, root: Object) -> Mount:
    """Follows a part's parents for as long as it is fixed to them, and returns where that ends."""
    matrix = Matrix.Identity(4)
    while part != root and part.type != "ARMATURE" and _is_fixed_to_parent(part):
        matrix = part.matrix_parent_inverse @ part.matrix_basis @ matrix
        parent = not_none(part.parent)
        if part.parent_type == "BONE":
            bone = armature_data(parent).bones[part.parent_bone]
            tail = bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
            return Mount(parent, bone.name, np.array(matrix if bone.use_relative_parent else tail @ matrix))
        part = parent
    return Mount(part, None, np.array(matrix))


def relative_matrix(obj: Object, to: Object) -> Floats:
    """Returns the matrix of one evaluated object in the space of another.

    It avoids world space if it can, whose rounding makes everything seem to move.
    """
    if obj.original == to.original:
        return np.eye(4)
    is_child = obj.parent and obj.parent.original == to.original
    if is_child and obj.parent_type == "OBJECT" and not obj.constraints:
        return np.array(obj.matrix_parent_inverse @ obj.matrix_basis, float)
    return np.linalg.pinv(np.array(to.matrix_world, float)) @ np.array(obj.matrix_world, float)


def own_action_curves(obj: Object) -> list[FCurve]:
    """Returns the F-curves of the object's action, without those of its NLA strips."""
    player = obj.animation_data
    if not (player and player.action):
        return []
    slot = versions.slot_of(player)
    by_slot = versions.curves_by_slot(player.action)
    return [curve for other, curves in by_slot if other == slot for curve in curves]


def changing_paths(obj: Object) -> list[str]:
    """Returns the data paths that the object's action or its drivers change."""
    return [curve.data_path for curve in (*own_action_curves(obj), *driver_curves(obj))]


def has_motion_keys(obj: Object) -> bool:
    """Whether its action keys anything besides visibility, colour and custom properties."""
    return any(not curve.data_path.startswith(("hide_", "color", '["')) for curve in own_action_curves(obj))


def rendered_frames(obj: Object, frames: range) -> Bools:
    """Returns whether the object renders on each frame, by its keys: hidden ones are not evaluated."""
    for curve in own_action_curves(obj):
        if curve.data_path == "hide_render" and not curve.mute:
            return np.array([curve.evaluate(frame) < 1 for frame in frames])
    return np.ones(len(frames), bool)


def is_ever_shown(obj: Object) -> bool:
    """Whether the object is of a kind that renders, and is shown or has keys that may show it."""
    is_keyed = any(curve.data_path == "hide_render" for curve in own_action_curves(obj))
    return is_renderable(obj) and (is_keyed or not obj.hide_render)


def _is_fixed_to_parent(part: Object) -> bool:
    """Whether a part always keeps its position relative to its parent object or bone."""
    player, parent = part.animation_data, part.parent
    if not parent or part.constraints or (player and (player.nla_tracks or player.drivers)):
        return False
    is_on_bone = part.parent_type == "BONE" and parent.pose and part.parent_bone in parent.pose.bones
    return bool(is_on_bone or part.parent_type in ("OBJECT", "ARMATURE")) and not has_motion_keys(part)

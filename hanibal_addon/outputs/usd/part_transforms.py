"""Where an agent's parts are on it, and when they show."""

from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix

from ....sim_core.base.arrays import Bools, Floats
from ...blender import versions

_NOT_MOTION = ("hide_", "color", '["')


class Mount(NamedTuple):
    """A part is fixed to `anchor`, which is the top, a rig, or something that moves by itself."""

    anchor: Any
    bone: str | None
    matrix: Floats  # in the anchor's space, with the bone at rest


def mount_of(part: Any, top: Any) -> Mount:
    matrix = Matrix.Identity(4)
    while part != top and part.type != "ARMATURE" and _is_fixed(part):
        matrix = part.matrix_parent_inverse @ part.matrix_basis @ matrix
        if part.parent_type == "BONE":
            bone = part.parent.data.bones[part.parent_bone]
            tail = bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
            return Mount(
                part.parent, bone.name, np.array(matrix if bone.use_relative_parent else tail @ matrix)
            )
        part = part.parent
    return Mount(part, None, np.array(matrix))


def relative(obj: Any, to: Any) -> Floats:
    """Of evaluated objects. It avoids world space if it can, whose rounding makes all seem to move."""
    if obj.original == to.original:
        return np.eye(4)
    if (
        obj.parent
        and obj.parent.original == to.original
        and obj.parent_type == "OBJECT"
        and not obj.constraints
    ):
        return np.array(obj.matrix_parent_inverse @ obj.matrix_basis, float)
    return np.linalg.pinv(np.array(to.matrix_world, float)) @ np.array(obj.matrix_world, float)


def own_curves(obj: Any) -> list[Any]:
    """Those of its action, not of its NLA strips."""
    player = obj.animation_data
    if not (player and player.action):
        return []
    slot = versions.slot_of(player)
    return [
        curve for own, curves in versions.curves_by_slot(player.action) if own == slot for curve in curves
    ]


def shown_on(obj: Any, frames: range) -> Bools:
    """By its keys alone. Blender does not evaluate what is hidden."""
    for curve in own_curves(obj):
        if curve.data_path == "hide_render" and not curve.mute:
            return np.array([curve.evaluate(frame) < 1 for frame in frames])
    return np.ones(len(frames), bool)


def is_never_rendered(obj: Any) -> bool:
    return obj.hide_render and all(curve.data_path != "hide_render" for curve in own_curves(obj))


def _is_fixed(part: Any) -> bool:
    player, parent = part.animation_data, part.parent
    if not parent or part.constraints or (player and (player.nla_tracks or player.drivers)):
        return False
    is_on_bone = part.parent_type == "BONE" and parent.pose and part.parent_bone in parent.data.bones
    is_keyed = any(not curve.data_path.startswith(_NOT_MOTION) for curve in own_curves(part))
    return bool(is_on_bone or part.parent_type in ("OBJECT", "ARMATURE")) and not is_keyed

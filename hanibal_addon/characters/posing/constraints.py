"""Turns what a character's constraints do into plain transforms, which its agents can play as keys.

Agents stand, face and are sized in their own ways, and a constraint that works in world space would notice.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ...blender.attachments import holds_on, targets_of
from .curve_mapping import BONE_PATH
from .sampled_clips import Joint

_PLACING = re.compile(r"\.?(location|rotation_\w+|scale|matrix\w*|constraints)\b")


def is_placing(path: str) -> bool:
    """Whether a data path leads to the transform or the constraints of an object or a bone."""
    bone = BONE_PATH.match(path)
    return bool(_PLACING.match(bone[2] if bone else path))


def has_constrained_bones(part: Any) -> bool:
    return bool(
        part.pose and (_placing_drivers(part, of_bones=True) or any(b.constraints for b in part.pose.bones))
    )


def holders_among(parts: Sequence[Any]) -> dict[Any, Joint]:
    """Returns the joint that is to be the parent of each part whose constraints are turned into keys.

    A part that only aims at something outside the character, as eyes at a camera, keeps its constraints.
    So does a child whose drivers read the shot, since keys in a clip cannot stand for those.
    """
    holders: dict[Any, Joint] = {}

    def is_below(obj: Any, ancestor: Any) -> bool:
        parent = parts[holders[obj].part] if obj in holders else obj.parent
        return obj == ancestor or (parent in parts and is_below(parent, ancestor))

    for part in (part for part in parts[1:] if part.constraints):
        drivers = (curve.driver for curve in _placing_drivers(part, of_bones=False))
        if part.parent in parts and any(_reads_the_shot(driver, parts) for driver in drivers):
            continue
        choices = [
            hold for hold in holds_on(part) if hold.target in parts and not is_below(hold.target, part)
        ]
        targets = [target for constraint in part.constraints for target in targets_of(constraint)]
        if choices:
            holders[part] = joint_at(parts, *choices[0])
        elif part.parent in parts and all(target in parts for target in targets):
            holders[part] = parent_joint(parts, part)
    return holders


def joint_at(parts: Sequence[Any], part: Any, bone: str) -> Joint:
    """Returns a part's bone of that name, or else the part itself."""
    return Joint(parts.index(part), bone if part.pose and bone in part.pose.bones else None)


def parent_joint(parts: Sequence[Any], part: Any) -> Joint:
    return joint_at(parts, part.parent, part.parent_bone if part.parent_type == "BONE" else "")


def follows_a_surface(part: Any) -> bool:
    """Whether its place depends on how a mesh is deformed."""
    targets = (target for constraint in part.constraints for target in targets_of(constraint))
    return part.parent_type.startswith("VERTEX") or any(target.modifiers for target in targets)


def child_frame(parts: Sequence[Any], holder: Joint) -> Floats:
    """Returns the frame in which Blender places a joint's children, within the joint's own frame."""
    if holder.bone is None:
        return np.eye(4)
    bone = holder.among(parts).bone
    return np.array(
        bone.matrix_local.inverted() if bone.use_relative_parent else Matrix.Translation((0, bone.length, 0))
    )


def make_child(parts: Sequence[Any], part: Any, holder: Joint) -> None:
    """Replaces a part's constraints with a parent."""
    free_object(part)
    part.parent = parts[holder.part]
    part.parent_type, part.parent_bone = "OBJECT" if holder.bone is None else "BONE", holder.bone or ""
    part.matrix_parent_inverse = Matrix()


def free_object(part: Any) -> None:
    """Removes its constraints, and the drivers on them and on its transform."""
    for curve in _placing_drivers(part, of_bones=False):
        part.animation_data.drivers.remove(curve)
    part.constraints.clear()


def free_bones(rig: Any) -> None:
    """As `free_object`, for each bone. The drivers of custom properties and bendy bones stay."""
    for curve in _placing_drivers(rig, of_bones=True):
        rig.animation_data.drivers.remove(curve)
    for bone in rig.pose.bones:
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)


def _reads_the_shot(driver: Any, parts: Sequence[Any]) -> bool:
    """Whether a driver reads the frame, a place in the world, or data outside the character."""
    own = {*parts, *(part.data for part in parts)}
    return (driver.type == "SCRIPTED" and bool(re.search(r"\bframe\b", driver.expression))) or any(
        target.id not in own or (variable.type == "TRANSFORMS" and target.transform_space == "WORLD_SPACE")
        for variable in driver.variables
        for target in variable.targets
    )


def _placing_drivers(part: Any, *, of_bones: bool) -> list[Any]:
    return [
        curve
        for curve in (part.animation_data.drivers if part.animation_data else ())
        if is_placing(curve.data_path) and bool(BONE_PATH.match(curve.data_path)) == of_bones
    ]

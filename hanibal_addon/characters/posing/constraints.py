"""Turns what a character's constraints do into plain transforms, which its agents can play as keys.

Agents stand, face and are sized in their own ways, and a constraint that works in world space would notice.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from bpy.types import Constraint, Driver, FCurve, Object
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ...blender.attachments import bone_constraints, constraint_attachments, constraint_targets
from ...blender.keyframes import driver_curves
from ...blender.stubs import not_none, pose_bones
from .curve_mapping import BONE_PATH
from .sampled_clips import Joint

_TRANSFORM_PATH = re.compile(r"\.?(location|rotation_\w+|scale|matrix\w*|constraints)\b")


def is_transform_path(path: str) -> bool:
    """Tells whether a data path leads to the transform or the constraints of an object or a bone."""
    bone = BONE_PATH.match(path)
    return bool(_TRANSFORM_PATH.match(bone[2] if bone else path))


def has_constrained_bones(part: Object) -> bool:
    """Whether any of the part's bones has a constraint, or a driver on its transform."""
    return bool(part.pose and (_transform_drivers(part, of_bones=True) or bone_constraints(part)))


def new_parent_joints(parts: Sequence[Object]) -> dict[Object, Joint]:
    """Returns the joint that is to be the parent of each part whose constraints are turned into keys.

    A part that only aims at something outside the character, as eyes at a camera, keeps its constraints.
    So does a child whose drivers read the shot, since keys in a clip cannot stand for those.
    """
    new_parents: dict[Object, Joint] = {}

    def is_below(obj: Object, ancestor: Object) -> bool:
        parent = parts[new_parents[obj].part] if obj in new_parents else obj.parent
        return obj == ancestor or (parent in parts and is_below(not_none(parent), ancestor))

    for part in (part for part in parts[1:] if part.constraints):
        drivers = (not_none(curve.driver) for curve in _transform_drivers(part, of_bones=False))
        if part.parent in parts and any(_reads_the_shot(driver, parts) for driver in drivers):
            continue
        inner = (attachment for attachment in constraint_attachments(part) if attachment.target in parts)
        choices = [attachment for attachment in inner if not is_below(attachment.target, part)]
        targets = [target for constraint in part.constraints for target in constraint_targets(constraint)]
        if choices:
            new_parents[part] = joint_at(parts, *choices[0])
        elif part.parent in parts and all(target in parts for target in targets):
            new_parents[part] = parent_joint(parts, part)
    return new_parents


def joint_at(parts: Sequence[Object], part: Object, bone: str) -> Joint:
    """Returns a part's bone of that name, or else the part itself."""
    return Joint(parts.index(part), bone if part.pose and bone in part.pose.bones else None)


def parent_joint(parts: Sequence[Object], part: Object) -> Joint:
    return joint_at(parts, not_none(part.parent), part.parent_bone if part.parent_type == "BONE" else "")


def follows_a_surface(part: Object) -> bool:
    """Tells whether a part's position depends on how a mesh is deformed."""
    targets = (target for constraint in part.constraints for target in constraint_targets(constraint))
    return part.parent_type.startswith("VERTEX") or any(target.modifiers for target in targets)


def child_frame(parts: Sequence[Object], parent: Joint) -> Floats:
    """Returns the frame in which Blender places a joint's children, within the joint's own frame."""
    if (bone := parent.resolve_bone(parts)) is None:
        return np.eye(4)
    tail = Matrix.Translation((0, bone.length, 0))
    return np.array(bone.matrix_local.inverted() if bone.use_relative_parent else tail)


def make_child(parts: Sequence[Object], part: Object, parent: Joint) -> None:
    """Replaces a part's constraints with a parent."""
    remove_object_constraints(part)
    part.parent = parts[parent.part]
    part.parent_type, part.parent_bone = "OBJECT" if parent.bone is None else "BONE", parent.bone or ""
    part.matrix_parent_inverse = Matrix()


def remove_object_constraints(part: Object) -> None:
    """Removes a part's constraints, and the drivers on them and on its transform."""
    for curve in _transform_drivers(part, of_bones=False):
        not_none(part.animation_data).drivers.remove(curve)
    part.constraints.clear()


@contextmanager
def bone_constraints_off(parts: Sequence[Object]) -> Iterator[None]:
    """Mutes the bones' constraints and transform drivers, so that their keys alone pose them."""
    found: list[Constraint | FCurve] = [each for part in parts for each in bone_constraints(part)]
    found += (curve for part in parts for curve in _transform_drivers(part, of_bones=True))
    active = [each for each in found if not each.mute]
    for each in active:
        each.mute = True
    yield
    for each in active:
        each.mute = False


def remove_bone_constraints(rig: Object) -> None:
    """Removes the bones' constraints and transform drivers. Those of properties and bendy bones stay."""
    for curve in _transform_drivers(rig, of_bones=True):
        not_none(rig.animation_data).drivers.remove(curve)
    for bone in pose_bones(rig):
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)


def _reads_the_shot(driver: Driver, parts: Sequence[Object]) -> bool:
    """Tells whether a driver reads the frame, a position in the world, or data outside the character."""
    character_data = {*parts, *(part.data for part in parts)}
    return (driver.type == "SCRIPTED" and bool(re.search(r"\bframe\b", driver.expression))) or any(
        target.id not in character_data
        or (variable.type == "TRANSFORMS" and target.transform_space == "WORLD_SPACE")
        for variable in driver.variables
        for target in variable.targets
    )


def _transform_drivers(part: Object, *, of_bones: bool) -> list[FCurve]:
    curves = (curve for curve in driver_curves(part) if is_transform_path(curve.data_path))
    return [curve for curve in curves if bool(BONE_PATH.match(curve.data_path)) == of_bones]

"""Keeps a body out of the floor, so that whatever is keyed to sink into it comes to rest on it."""

import numpy as np
from mathutils import Quaternion, Vector

from ..human.pose import Pose
from ..rigging import LEFT, SIDES
from .figure import OWNERS, POINTS
from .skeleton import BONES, BRANCHES, cross, head_of

_SURFACES = {name: POINTS[index == OWNERS] - bone.head for index, (name, bone) in enumerate(BONES.items())}
_TRUNK = ("hips", "spine", "chest", "shoulder.L", "shoulder.R")
_HINGES = ("forearm", "shin")
# How readily each joint gives way: a light part before a heavy one.
_GIVE = {"neck": 1, "head": 1, "upper_arm": 1, "forearm": 2, "hand": 12, "thigh": 1, "shin": 2, "foot": 8}
_NEAR_ITS_ROOT = 0.14  # within this of a shoulder or a hip, a limb cannot be turned clear
_STEP = 0.01  # the most that a part is lifted before looking again


def _lowest(pose: Pose, name: str, within: float = np.inf, beyond: float = -1.0) -> Vector:
    """Returns the lowest point of a bone's surface, of those at such a distance from its joint."""
    distances = np.linalg.norm(_SURFACES[name], axis=1)
    points = _SURFACES[name][(distances < within) & (distances > beyond)]
    if not len(points):
        return Vector((0, 0, np.inf))
    rotation = pose.rotations[name]
    return head_of(pose, name) + rotation @ Vector(points[(points @ rotation.to_matrix()[2]).argmin()])


def depth_of_trunk(pose: Pose) -> float:
    """Returns how far the pelvis must rise for the trunk, and any knee under it, to clear the floor."""
    depths = [0.0, *(-_lowest(pose, name).z for name in _TRUNK)]
    # On its side, a body does not rest on its knees.
    level = float(np.interp(abs((pose.rotations["hips"] @ LEFT).z), (0.4, 0.7), (1, 0)))
    for side in SIDES:
        depths += [-_lowest(pose, f"{part}.{side}", _NEAR_ITS_ROOT).z for part in ("upper_arm", "thigh")]
        steepness = (pose.rotations[f"thigh.{side}"] @ Vector((0, 0, 1))).z
        kneeling = level * float(np.interp(steepness, (0.12, 0.45), (0, 1)))
        depths.append(-_lowest(pose, f"thigh.{side}").z * kneeling)
    return max(depths)


def lift_limb(pose: Pose, joints: list[str]) -> None:
    """Turns a chain of joints as little as will bring all that hangs from them out of the floor."""
    for _ in range(40):
        lowest = {name: _lowest(pose, name) for name in BRANCHES[joints[0]][1:]}
        lowest[joints[0]] = _lowest(pose, joints[0], beyond=_NEAR_ITS_ROOT)
        bone = min(lowest, key=lambda name: lowest[name].z)
        point = lowest[bone]
        if point.z > -2e-4:
            return
        # The turn of each joint that raises the point fastest, with that rate as its length.
        turns = {}
        for joint in (joint for joint in joints if bone in BRANCHES[joint]):
            axis = cross(point - head_of(pose, joint), Vector((0, 0, 1)))
            turns[joint] = axis.project(_hinge_of(pose, joint)) if joint.startswith(_HINGES) else axis
        gives = {joint: _GIVE[joint.partition(".")[0]] for joint in turns}
        effort = min(-point.z, _STEP) / (
            sum(gives[j] * axis.length_squared for j, axis in turns.items()) + 0.01
        )
        for joint, axis in reversed(turns.items()):
            _turn_branch(pose, joint, Quaternion(axis * gives[joint] * effort))


def _hinge_of(pose: Pose, joint: str) -> Vector:
    parent = BONES[BONES[joint].parent or joint]
    along = parent.tail - parent.head
    return pose.rotations[parent.name] @ (LEFT - LEFT.project(along))


def _turn_branch(pose: Pose, joint: str, rotation: Quaternion) -> None:
    """Turns a bone, and all that hangs from it, in the world."""
    for name in BRANCHES[joint]:
        pose.rotations[name] = rotation @ pose.rotations[name]

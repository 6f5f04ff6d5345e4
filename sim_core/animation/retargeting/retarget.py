"""Carries a clip from one body to another, through the standard body.

Clips are given and returned as an agent plays them: on a floor at Z = 0, facing +X, at the body's scale.
"""

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats
from ...base.matrices import TransformParts, decompose, with_continuous_signs
from .arms import join_hands, keep_arms_out
from .body_shape import BodyShape
from .floor import keep_above_floor
from .footing import place_on_feet
from .posture import Posture
from .rotations import IDENTITY
from .standard_motion import StandardMotion, from_standard, to_standard


def motion_of(source: BodyShape, poses: Floats, seconds: float) -> StandardMotion:
    """Returns a clip on the standard body. `poses` are the world matrices of all the source's joints."""
    body = source.body
    posed = decompose(poses[:, body.joints])
    turns = quaternions.multiply(posed.rotation, quaternions.inverse(body.rest_rotations[body.joints]))
    return to_standard(source, turns, posed.location, seconds)


def retarget(motion: StandardMotion, target: BodyShape) -> Posture:
    """Returns the target's poses in a motion. Both must be humanoids, or both quadrupeds."""
    posture = from_standard(motion, target)
    place_on_feet(posture, motion)
    if target.body.arms:
        keep_arms_out(posture)
        join_hands(posture, motion)
    keep_above_floor(posture)
    return posture


def bone_transforms(posture: Posture, to_rest_space: Floats, inherits_rotation: Bools) -> TransformParts:
    """Returns each joint's change from its rest, in its own frame, as Blender's pose bones hold it.

    `to_rest_space` takes the clip's space to that of the rest pose, in which unmoved joints stay.
    """
    body, parents, origins = posture.body, posture.body.rest.rig.parents, posture.body.tree.positions
    moved = np.flatnonzero(body.node_of >= 0)
    nodes = body.node_of[moved]
    turns = quaternions.multiply(posture.rotations, quaternions.inverse(body.alignment))[:, nodes]
    offsets = quaternions.rotate(turns, body.standing(origins[moved]) - body.positions[nodes])
    # A last column stands for the parent of a joint that has none.
    origins = np.vstack([origins, np.zeros(3)])
    positions = np.tile(origins, (len(turns), 1, 1))
    positions[:, moved] = (posture.positions[:, nodes] + offsets) @ to_rest_space[:3, :3].T
    positions[:, moved] += to_rest_space[:3, 3]
    # From here on, turns are about the rest pose's axes.
    to_rest, to_standing = decompose(np.stack([to_rest_space, body.to_standing])).rotation
    world = np.tile(IDENTITY, (len(turns), len(origins), 1))
    world[:, moved] = quaternions.multiply(to_rest, quaternions.multiply(turns, to_standing))
    from_parents = quaternions.inverse(world[:, parents])
    shifts = quaternions.rotate(from_parents, positions[:, :-1] - positions[:, parents])
    shifts -= origins[:-1] - origins[parents]
    location = (shifts.transpose(1, 0, 2) @ body.to_bone_axes.transpose(0, 2, 1)).transpose(1, 0, 2)
    local = quaternions.multiply(np.where(inherits_rotation[:, None], from_parents, IDENTITY), world[:, :-1])
    frames = quaternions.multiply(quaternions.inverse(to_standing), body.rest_rotations)
    rotation = with_continuous_signs(quaternions.in_local_frame(frames, local))
    return TransformParts(location, rotation, np.ones_like(location))

"""Bends the legs of a leaning body to the footfalls that were found for it upright."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.matrices import TransformParts
from ...base.quaternions import dot, inverse, multiply, rotate
from ..posing.skeleton import LegChains, Skeleton, Steps
from .joint_poses import Correction, JointPose
from .leg_ik import LegTargets

_OFF_THE_GROUND = 0.06  # of a leg's length


class Posture(NamedTuple):
    """What is laid over the clips before feet are locked, with the rows of the `BodyMotion`."""

    whole: Correction
    bend: Correction  # the part of it that decides where feet land, as a quadruped's spine does
    slant: Floats  # how far a lifted foot leans along, for each metre of its height, along the root's axes


def leaning_targets(
    targets: LegTargets,
    skeleton: Skeleton,
    poses: tuple[JointPose, JointPose],
    root: TransformParts,
    slant: Floats,
) -> LegTargets:
    """Returns the targets for the second of the `poses`, given those for the first, which is upright."""
    (upright, leaning), legs, steps = poses, skeleton.legs, skeleton.steps
    assert legs and steps
    floors = steps.curves[0, :, Steps.FLOORS]
    feet = upright.position_of(np.column_stack([legs.ankle, legs.toe])) - root.location[:, None, None]
    size = root.scale[:, :1]
    lifted = (dot(feet, targets.up[:, None, None]) - floors * size[..., None]).min(axis=2)
    along = (lifted - _OFF_THE_GROUND * legs.length * size).clip(0)[..., None]
    back = upright.position_of(legs.ankle) - leaning.position_of(legs.ankle)
    return targets._replace(moves=targets.moves + back + along * rotate(root.rotation, slant)[:, None])


def level_feet(correction: Correction, legs: LegChains, poses: tuple[JointPose, JointPose]) -> None:
    """Turns the feet in the legs' correction back to how they lie in the first of the `poses`."""
    for ankle in legs.ankle.tolist():
        upright, leaning = (pose.rotation_of(ankle) for pose in poses)
        correction.rotations[ankle] = multiply(
            correction.rotations[ankle], multiply(inverse(leaning), upright)
        )

"""Finds a character's origin and the direction that it faces, to stand it at the origin facing +X."""

import dataclasses
import math

import numpy as np

from ...sim_core.animation.analysis.anatomy import Anatomy
from ...sim_core.animation.analysis.root_motion import AXIS_SNAP_ANGLE, StandingRig
from ...sim_core.animation.analysis.sampled_rig import SampledRig, joint_positions
from ...sim_core.animation.analysis.stride import measure_stride
from ...sim_core.base.arrays import Floats
from ...sim_core.base.matrices import planar_transforms
from ...sim_core.base.vectors import as_complex

# These are shares of the character's height.
_ORIGIN_AT_FEET, _ORIGIN_IN_BODY, _MIN_TRAVEL, _MIN_FOOT_LENGTH = 0.03, 0.25, 0.1, 0.02


def matrix_to_origin(
    rig: SampledRig, anatomy: Anatomy, root: int, idle: Floats | None, walk: Floats | None, still: Floats
) -> Floats:
    """Returns the matrix that takes the standing character's feet to the origin, and its front to +X."""
    standing = next(poses for poses in (idle, walk, still) if poses is not None)
    origin, centers = joint_positions(standing)[0, root].copy(), anatomy.hip_center_in(rig, standing)
    has_moved = np.ptp(joint_positions(standing)[:, root], axis=0).max() > _MIN_FOOT_LENGTH * rig.height
    if has_moved or abs(as_complex(origin - centers[0])) > _ORIGIN_IN_BODY * rig.height:
        origin[:2] = centers[0, :2]
    floor = rig.floor_height_in(standing)
    origin[2] = origin[2] if abs(origin[2] - floor) < _ORIGIN_AT_FEET * rig.height else floor
    facing = _facing_angle(rig, anatomy, still[0, root], walk, standing)
    matrix = planar_transforms(np.array([-as_complex(origin) * np.exp(-1j * facing)]), np.array([-facing]))[0]
    matrix[2, 3] = -origin[2]
    return matrix


def measure_stand(
    rig: SampledRig, anatomy: Anatomy, scale: float, idle: Floats | None, walk: Floats | None, still: Floats
) -> StandingRig:
    """Measures how a character stands, from poses that are at the origin and at their final size."""
    rig = dataclasses.replace(rig, height=rig.height * scale)
    standing = next(poses for poses in (idle, walk, still) if poses is not None)
    centers, feet = anatomy.hip_center_in(rig, standing), anatomy.feet_in(standing)
    # A capture's first pose is all that is known to be in place.
    is_in_place = np.ptp(centers[:, :2], axis=0).max() < _ORIGIN_IN_BODY * rig.height
    center = centers.mean(axis=0) if is_in_place else np.append(centers[0, :2], np.median(centers[:, 2]))
    twist = np.median(anatomy.hip_angle_in(standing if walk is None else walk))
    usual_feet = np.median(feet[:, :, 0] - centers[:, None], axis=0) + center
    return StandingRig(rig, anatomy, center, usual_feet, feet[..., 2].min(axis=0), float(twist))


def direction_label(facing: float) -> str:
    """Returns a direction, in radians from +X, as the sidebar names it."""
    quarters = facing / (math.pi / 2)
    is_square = abs(quarters - round(quarters)) < 0.01
    axis = ("+X", "+Y", "-X", "-Y")[round(quarters) % 4]
    return axis if is_square else f"{math.degrees(facing):.0f}° from +X"


def _facing_angle(
    rig: SampledRig, anatomy: Anatomy, root: Floats, walk: Floats | None, standing: Floats
) -> float:
    """Returns the direction in which a character faces, in radians from +X, by its toes and its walk."""
    # Blender's characters face -Y, a quarter turn from their X axis.
    guess = math.atan2(root[1, 0], root[0, 0]) - math.pi / 2
    feet = anatomy.feet_in(standing)
    toes = as_complex(feet[:, :, 1] - feet[:, :, 0])[0].mean() if len(anatomy.legs) == 2 else 0
    if abs(toes) > _MIN_FOOT_LENGTH * rig.height:
        guess += round(math.remainder(float(np.angle(toes)) - guess, math.tau) / (math.pi / 2)) * math.pi / 2
    if walk is None:
        return guess
    centers = as_complex(anatomy.hip_center_in(rig, walk))
    if abs(centers[-1] - centers[0]) > _MIN_TRAVEL * rig.height:
        facing = float(np.angle(centers[-1] - centers[0]))
    elif anatomy.feet:
        stride = measure_stride(anatomy.feet_in(walk).reshape(len(walk), -1, 3), rig.height, guess)
        facing = stride.facing if stride else guess
    else:
        return guess
    off_axis = math.remainder(facing - guess, math.pi / 2)
    return facing - off_axis if abs(off_axis) < AXIS_SNAP_ANGLE else facing

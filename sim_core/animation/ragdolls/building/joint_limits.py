"""Gives each joint its axes and limits: anatomy's, widened as far as the character's ordinary clips need."""

from typing import NamedTuple

import numpy as np

from ....base import quaternions
from ....base.arrays import Floats
from ....base.matrices import decompose
from ....scene.ragdoll import WIDEST_LIMIT
from ...retargeting.rotations import AHEAD, from_rotation_vectors
from ...retargeting.slots import PARENT_SLOTS
from .part_kinds import Vector
from .segments import Segment
from .source import RagdollSource

_MARGIN, _WIDEST = np.radians(3), np.radians(WIDEST_LIMIT)
_TELLING_BEND = np.sin(np.radians(12))  # from which a limb's bend says more of its hinge than anatomy does


class JointLimits(NamedTuple):
    """As in `RagdollPart`."""

    frame: Floats
    parent_frame: Floats
    limits: Floats


def find_limits(source: RagdollSource, segments: list[Segment], centres: Floats) -> list[JointLimits]:
    """Returns each segment's joint. `centres` are the middles of their shapes in the reference pose."""
    turns = source.turns(source.poses, [segment.joint for segment in segments])
    aims, found = _aims(source, segments, centres), []
    for index, segment in enumerate(segments):
        parent = max(segment.parent, 0)
        relative = quaternions.multiply(quaternions.inverse(turns[:, parent]), turns[:, index])
        if segment.kind.bend:
            found.append(_hinge(segment, segments[parent], aims[parent], aims[index], relative))
        else:
            found.append(_ball_joint(segment, segments[parent], aims[index], relative))
    return found


def angles_of(turns: Floats) -> Floats:
    """Returns the three angles of joints' rotations, as `RagdollPart` defines them."""
    return 2 * np.arctan2(
        np.where(turns[..., :1] < 0, -turns[..., 1:], turns[..., 1:]), np.abs(turns[..., :1])
    )


def turns_of(angles: Floats) -> Floats:
    """Returns the joints' rotations that have these three angles."""
    return quaternions.normalized(
        np.concatenate([np.ones_like(angles[..., :1]), np.tan(angles / 2)], axis=-1)
    )


def _aims(source: RagdollSource, segments: list[Segment], centres: Floats) -> Floats:
    """Returns the direction in which each segment points: to the next joint of its limb, or to its middle."""
    slots, positions = source.plan.slots if source.plan else {}, source.positions[0]
    ends = centres.copy()
    for slot, joint in slots.items():
        above = PARENT_SLOTS[slot]
        while above and above not in slots:
            above = PARENT_SLOTS[above]
        for index, segment in enumerate(segments):
            if segment.slot == above and above.endswith(("Arm", "Leg", "Cannon")):
                ends[index] = positions[joint]
    offsets = ends - positions[[segment.joint for segment in segments]]
    return quaternions.normalized(offsets + 1e-6 * source.height * quaternions.UP)


def _on_side(axis: Vector, segment: Segment) -> Floats:
    """Returns an axis of rotation of the left side, mirrored if the segment is on the right."""
    return np.array(axis, float) * [segment.side, 1, segment.side]


def _frame(x: Floats, y: Floats) -> Floats:
    """Returns the rotation whose X axis is the first direction, and whose Y is nearest to the second."""
    x = quaternions.normalized(x)
    z = quaternions.cross(x, y)
    if np.linalg.norm(z) < 0.2:
        z = quaternions.cross(x, np.eye(3)[np.abs(x).argmin()])
    z, matrix = quaternions.normalized(z), np.eye(4)
    matrix[:3, :3] = np.column_stack([x, quaternions.cross(z, x), z])
    return decompose(matrix[None]).rotation[0]


def _ball_joint(segment: Segment, parent: Segment, aim: Floats, relative: Floats) -> JointLimits:
    """`relative` are the part's rotations against its parent's in the ordinary clips."""
    kind, limits = segment.kind, np.radians(segment.kind.limits)
    along = quaternions.rotate(quaternions.inverse(segment.standard), aim)
    along = along if kind.along is None else np.array(kind.along, float) * [1, segment.side, 1]
    axes = _frame(along, _on_side(kind.axis, segment))
    frame = quaternions.multiply(segment.standard, axes)
    if segment.parent < 0:
        return JointLimits(frame, frame, np.zeros(3))
    middle = from_rotation_vectors(np.radians(_on_side(kind.middle, segment)))
    middle = quaternions.multiply(parent.standard, quaternions.multiply(middle, axes))
    seen = quaternions.multiply(relative, frame)
    angles = angles_of(quaternions.multiply(quaternions.inverse(middle), seen))
    low = np.minimum(angles.min(axis=0) - _MARGIN, -limits)
    high = np.maximum(angles.max(axis=0) + _MARGIN, limits)
    middle = quaternions.multiply(middle, turns_of((low + high) / 2))
    angles = np.abs(angles_of(quaternions.multiply(quaternions.inverse(middle), seen)))
    widened = np.maximum((high - low) / 2, angles.max(axis=0) + _MARGIN).clip(max=_WIDEST)
    return JointLimits(frame, middle, widened)


def _hinge(segment: Segment, parent: Segment, above: Floats, aim: Floats, relative: Floats) -> JointLimits:
    """`above` and `aim` are the directions of the parent and of the part in the reference pose."""
    aims = quaternions.rotate(relative, aim)
    bends = quaternions.cross(above, aims)
    usual = quaternions.rotate(parent.standard, _on_side(segment.kind.axis, segment))
    axis = (bends * quaternions.dot(bends, bends)[:, None]).mean(axis=0) + usual * _TELLING_BEND**3
    frame = _frame(axis, aim)
    axis = quaternions.rotate(frame, AHEAD)
    angles = np.arctan2(bends @ axis, aims @ above - (aims @ axis) * (above @ axis))
    low = min(angles.min(), 0) - _MARGIN
    high = max(angles.max() + _MARGIN, np.radians(segment.kind.bend))
    middle = quaternions.from_axis_angle(AHEAD, np.array((low + high) / 2 - angles[0]))
    return JointLimits(
        frame, quaternions.multiply(frame, middle), np.array([min((high - low) / 2, _WIDEST), 0, 0])
    )

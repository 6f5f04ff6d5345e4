"""Turns a resting body into the clip that it gets up by, with no part dipping into what it lies on."""

import numpy as np

from ...base.arrays import Floats
from ...base.quaternions import UP, cross, from_axis_angle, in_local_frame, multiply, normalized, rotate
from ..posing.ragdoll_rig import RagdollRig
from ..posing.skeleton import LOCATION, ROTATION
from .node_poses import blended, to_agent

_NEAR_PIVOT = 0.04  # of the pelvis's height: no turn can lift what is so near a part's joint
_MOST_LIFT = 1.0  # radians


def rising_poses(rig: RagdollRig, lying: Floats, played: Floats, shares: Floats) -> Floats:
    """Returns the tree poses that lie these shares of the way from the ragdoll's to those that clips play.

    No part goes lower than it is in both, so a limb sweeps over the floor where a blend would cut through.
    """
    tree, count = blended(lying, played, shares), rig.joint_count
    ends = to_agent(rig, np.concatenate([lying, played]))[:, count:]
    floors = [_points(rig, ends, part)[..., 2].min(axis=1) for part in range(len(rig.outlines))]
    floors = [np.minimum(*np.split(heights, 2)) for heights in floors]
    parts = to_agent(rig, tree)[:, count:]
    # Only the trunk's own points raise the whole body: it rolls, and does not swing from a joint.
    rise = (floors[0] - _points(rig, parts, 0)[..., 2].min(axis=1)).clip(0)
    tree[:, count, 2] += rise
    parts[..., 2] += rise[:, None]
    near, below = _NEAR_PIVOT * rig.reference.location[count, 2], np.eye(len(floors), dtype=bool)
    for part in range(len(floors) - 1, 0, -1):
        below[rig.part_parents[part]] |= below[part]
    for part in range(1, len(floors)):
        points, pivot = _points(rig, parts, part), parts[:, part, None, LOCATION].copy()
        levers = (points - pivot) * [1, 1, 0]
        reach = np.hypot(levers[..., 0], levers[..., 1])
        angles = (floors[part][:, None] - points[..., 2]).clip(0) * reach / (reach**2 + near**2)
        if angles.any():
            axes = normalized(cross((levers * angles[..., None]).sum(axis=1), UP))
            lift = from_axis_angle(axes, np.minimum(angles.max(axis=1), _MOST_LIFT))
            own = in_local_frame(parts[:, part, ROTATION], lift)
            tree[:, count + part, ROTATION] = multiply(tree[:, count + part, ROTATION], own)
            limb = parts[:, below[part]]
            parts[:, below[part], LOCATION] = pivot + rotate(lift[:, None], limb[..., LOCATION] - pivot)
            parts[:, below[part], ROTATION] = multiply(lift[:, None], limb[..., ROTATION])
    return tree


def _points(rig: RagdollRig, parts: Floats, part: int) -> Floats:
    """Returns the points of a part's shape in each of the parts' poses."""
    return parts[:, part, None, LOCATION] + rotate(parts[:, part, None, ROTATION], rig.outlines[part])

"""Turns a resting body into the clip that it gets up by, with no part dipping into what it lies on."""

import numpy as np

from ...base.arrays import Bools, Floats
from ...base.easing import smoothstep
from ...base.quaternions import UP, cross, from_axis_angle, inverse, multiply, norm, normalized, rotate, slerp
from ..posing.ragdoll_rig import RagdollRig
from ..posing.skeleton import LOCATION, ROTATION
from .node_poses import blended, to_agent

# Shares of the pelvis's height.
_NEAR_PIVOT = 0.08  # No turn can lift what is so near a part's joint.
_DIPPING = 0.01, 0.04  # A limb that would dip by more is swept round instead.
_MOST_LIFT = 0.7  # radians


def rising_poses(rig: RagdollRig, lying: Floats, played: Floats, shares: Floats) -> Floats:
    """Returns the tree poses that lie these shares of the way from the ragdoll's to those that clips play.

    No part goes lower than it is in both, so a limb sweeps over the floor where a blend would cut through.
    """
    tree, count = blended(lying, played, shares), rig.joint_count
    starts, ends, parts = np.split(to_agent(rig, np.concatenate([lying, played, tree]))[:, count:], 3)
    floors, tall = np.minimum(_lowest(rig, starts), _lowest(rig, ends)), rig.reference.location[count, 2]
    below = np.eye(floors.shape[1], dtype=bool)  # by [part, other]: the other hangs from it, or is it
    for part in range(len(below) - 1, 0, -1):
        below[rig.part_parents[part]] |= below[part]
    # The trunk rolls, and does not swing from a joint, so it raises the whole body.
    rise = (floors - _lowest(rig, parts))[:, 0].clip(0)
    tree[:, count, 2] += rise
    parts[..., 2] += rise[:, None]
    is_limb = np.bincount(rig.part_parents[1:], minlength=len(below)) < 2
    dips, sweeping = (floors - _lowest(rig, parts)).max(axis=0), np.zeros(len(below))
    for part in range(1, len(below)):
        own = smoothstep(dips[below[part]].max() / tall, *_DIPPING) * is_limb[part]
        sweeping[part] = max(own, sweeping[rig.part_parents[part]])
        if sweeping[part]:
            swept = _swept(starts[:, part, ROTATION], ends[:, part, ROTATION], rig.outlines[part], shares)
            wanted = slerp(parts[:, part, ROTATION], swept, np.full(len(shares), sweeping[part]))
            _turn(rig, tree, parts, below[part], multiply(wanted, inverse(parts[:, part, ROTATION])))
        points = _points(rig, parts, part)
        levers = (points - parts[:, part, None, LOCATION]) * [1, 1, 0]
        angles = (floors[:, part, None] - points[..., 2]).clip(0) * norm(levers)
        angles /= norm(levers) ** 2 + (_NEAR_PIVOT * tall) ** 2
        if angles.any():
            axes = normalized(cross((levers * angles[..., None]).sum(axis=1), UP))
            _turn(
                rig, tree, parts, below[part], from_axis_angle(axes, angles.max(axis=1).clip(max=_MOST_LIFT))
            )
    return tree


def _swept(starts: Floats, ends: Floats, outline: Floats, shares: Floats) -> Floats:
    """Returns rotations between others, in which a part turns about the vertical while it tilts evenly."""
    rotations = np.stack([starts, ends])
    ways = rotate(rotations, normalized(outline.mean(axis=0)))
    bearings, tilts = np.arctan2(ways[..., 1], ways[..., 0]), np.arcsin(ways[..., 2].clip(-1, 1))
    # Each end is brought to point the same way, after which they differ only by a twist.
    portions = np.stack([shares, shares - 1])
    turn = np.unwrap((bearings[1] - bearings[0] + np.pi) % (2 * np.pi) - np.pi)
    tilted = from_axis_angle(normalized(cross(ways, UP)), (tilts[1] - tilts[0]) * portions)
    first, last = multiply(from_axis_angle(UP, turn * portions), multiply(tilted, rotations))
    return slerp(first, last, shares)


def _turn(rig: RagdollRig, tree: Floats, parts: Floats, is_moved: Bools, turns: Floats) -> None:
    """Turns the first of some parts about its joint, and the others with it, in both forms of the poses."""
    part, limb = int(is_moved.argmax()), parts[:, is_moved]
    node, old, pivot = rig.joint_count + part, parts[:, part, ROTATION], limb[:, :1, LOCATION]
    tree[:, node, ROTATION] = multiply(tree[:, node, ROTATION], multiply(inverse(old), multiply(turns, old)))
    parts[:, is_moved, LOCATION] = pivot + rotate(turns[:, None], limb[..., LOCATION] - pivot)
    parts[:, is_moved, ROTATION] = multiply(turns[:, None], limb[..., ROTATION])


def _lowest(rig: RagdollRig, parts: Floats) -> Floats:
    """Returns the height of each part's lowest point, as poses x parts."""
    return np.column_stack([_points(rig, parts, part)[..., 2].min(axis=1) for part in range(parts.shape[1])])


def _points(rig: RagdollRig, parts: Floats, part: int) -> Floats:
    """Returns the points of a part's shape in each of the parts' poses."""
    return parts[:, part, None, LOCATION] + rotate(parts[:, part, None, ROTATION], rig.outlines[part])

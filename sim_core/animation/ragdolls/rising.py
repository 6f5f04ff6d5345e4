"""Turns a resting body into the clip that it gets up by, with nothing dipping into what it lies on."""

import numpy as np

from ...base.arrays import Bools, Floats, smooth_upper_envelope
from ...base.easing import smoothstep
from ...base.matrices import with_continuous_signs
from ...base.quaternions import UP, cross, dot, from_axis_angle, inverse, multiply, norm, normalized, rotate
from ..posing.ragdoll_rig import RagdollRig
from ..posing.skeleton import LOCATION, ROTATION, SCALE
from .node_poses import to_agent

# Shares of the pelvis's height.
_NEAR_PIVOT = 0.08  # No turn can lift what is so near a part's joint.
_DIPPING = 0.02, 0.06  # A limb that would dip by more is swept round instead.
_MOST_LIFT = 0.7  # radians
_SMOOTHING = 0.1  # of the whole ease, to either side


class _Body:
    """A rising body's tree poses, with its parts and its mesh samples in the agent's frame, kept in step."""

    def __init__(self, rig: RagdollRig, tree: Floats) -> None:
        poses, self._rig, self.tree = to_agent(rig, tree), rig, tree
        owners, self.parts = poses[:, rig.sample_joints], poses[:, rig.joint_count :]
        self.points = owners[..., LOCATION] + rotate(owners[..., ROTATION], owners[..., SCALE] * rig.samples)

    def turn(self, is_moved: Bools, turns: Floats) -> None:
        """Turns the first of some parts about its joint, and the others with it."""
        rig, part = self._rig, int(is_moved.argmax())
        old, pivot = self.parts[:, part, ROTATION], self.parts[:, [part], LOCATION]
        own = self.tree[:, rig.joint_count + part, ROTATION]
        own[:], turns = multiply(own, multiply(inverse(old), multiply(turns, old))), turns[:, None]
        self.parts[:, is_moved, ROTATION] = multiply(turns, self.parts[:, is_moved, ROTATION])
        for places, which in (
            (self.parts[..., LOCATION], is_moved),
            (self.points, is_moved[rig.sample_parts]),
        ):
            places[:, which] = pivot + rotate(turns, places[:, which] - pivot)


def rising_poses(rig: RagdollRig, lying: Floats, played: Floats, shares: Floats) -> Floats:
    """Returns the tree poses that lie these shares of the way from the ragdoll's to those that clips play.

    A limb sweeps over the floor where a plain blend would cut through it. What still dips lifts the body.
    """
    tree = lying + (played - lying) * shares[:, None, None]
    tree[..., ROTATION] = _mixed(lying[..., ROTATION], played[..., ROTATION], shares[:, None])
    body, start, end = (_Body(rig, each) for each in (tree, lying, played))
    floors = np.minimum(start.points[..., 2], end.points[..., 2]).clip(max=0)
    below = np.eye(len(rig.part_parents), dtype=bool)  # by [part, other]: the other hangs from it, or is it
    for part in range(len(below) - 1, 0, -1):
        below[rig.part_parents[part]] |= below[part]
    # An animal's legs push it up.
    is_limb = (np.bincount(rig.part_parents[1:], minlength=len(below)) < 2) & (not rig.is_quadruped)
    dips, sweeping = (floors - body.points[..., 2]).max(axis=0), np.zeros(len(below))
    tall = rig.reference.location[rig.joint_count, 2]
    for part in (np.flatnonzero(is_limb[1:]) + 1).tolist():
        dip = dips[below[part][rig.sample_parts]].max(initial=0)
        sweeping[part] = max(smoothstep(dip / tall, *_DIPPING), sweeping[rig.part_parents[part]])
        if sweeping[part]:
            now = body.parts[:, part, ROTATION]
            swept = _swept(
                start.parts[:, part, ROTATION], end.parts[:, part, ROTATION], rig.centres[part], shares
            )
            body.turn(below[part], multiply(_mixed(now, swept, sweeping[[part]]), inverse(now)))
        own = rig.sample_parts == part
        levers = (body.points[:, own] - body.parts[:, [part], LOCATION]) * [1, 1, 0]
        angles = (floors[:, own] - body.points[:, own, 2]).clip(0) * norm(levers)
        angles /= norm(levers) ** 2 + (_NEAR_PIVOT * tall) ** 2
        if angles.any():
            # It keeps one axis throughout, or it would whip across as it passes the vertical.
            axis = normalized(cross((levers * angles[..., None]).sum(axis=(0, 1)), UP))
            body.turn(below[part], from_axis_angle(axis, _eased(angles.max(axis=1).clip(max=_MOST_LIFT))))
    tree[:, rig.joint_count, 2] += _eased((floors - body.points[..., 2]).max(axis=1, initial=0))
    return tree


def _eased(needed: Floats) -> Floats:
    """Returns a smooth curve above the values, which comes from 0 before them, and ends at 0."""
    rows, radius = np.arange(len(needed)), max(round(_SMOOTHING * len(needed)), 1)
    return smooth_upper_envelope(needed, radius) * smoothstep(
        np.minimum(rows + 1.0, rows[::-1]), 0, 2 * radius
    )


def _mixed(starts: Floats, ends: Floats, shares: Floats) -> Floats:
    """Returns blends of two series of rotations, which all go the way round that is shorter in the middle."""
    starts, ends, middle = with_continuous_signs(starts), with_continuous_signs(ends), len(starts) // 2
    ends = ends * np.where(dot(starts[middle], ends[middle]) < 0, -1, 1)[..., None]
    return normalized(starts + (ends - starts) * shares[..., None])


def _swept(starts: Floats, ends: Floats, centre: Floats, shares: Floats) -> Floats:
    """Returns rotations between others, in which a part turns about the vertical while it tilts evenly."""
    rotations = np.stack([starts, ends])
    ways = rotate(rotations, normalized(centre))
    bearings, tilts = np.arctan2(ways[..., 1], ways[..., 0]), np.arcsin(ways[..., 2].clip(-1, 1))
    # Each end is brought to point the same way, after which they differ only by a twist.
    portions = np.stack([shares, shares - 1])
    turn = np.unwrap((bearings[1] - bearings[0] + np.pi) % (2 * np.pi) - np.pi)
    tilted = from_axis_angle(normalized(cross(ways, UP)), (tilts[1] - tilts[0]) * portions)
    first, last = multiply(from_axis_angle(UP, turn * portions), multiply(tilted, rotations))
    return _mixed(first, last, shares)

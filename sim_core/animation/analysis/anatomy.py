"""Finds a rig's legs and head from how it stands and moves. Names only help: many rigs have none."""

import itertools
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats
from ...base.vectors import as_complex
from .sampled_rig import SampledRig, joint_positions

# Shares of the rig's height.
_TOUCHING, _FOOT_TOP, _TRUNK = 0.05, 0.15, 0.35
_TWINS = 0.02  # by how much the joints of a pair of legs may differ in height
# Shares of the height of a leg's top.
_ANKLE_BELOW, _TOE_BELOW = 0.35, 0.07

_UPRIGHT = 0.9  # of how high its mesh mostly is
_STRAIGHT = np.cos(np.radians(2))
_ALIKE = 0.15  # by how much the lengths of a pair of legs may differ
_NO_LIMB = re.compile("tail|skirt|dress|cape|cloak|cloth|coat|robe|hair|weapon|sword|staff", re.IGNORECASE)
_HEAD = re.compile("(?<!fore)head(?!.*(end|top|nub|tip))", re.IGNORECASE)


class Leg(NamedTuple):
    hip: int
    knee: int
    ankle: int | None  # None: the shin itself ends on the ground
    toe: int | None


class JointPoint(NamedTuple):
    """A point that a joint carries."""

    joint: int
    offset: Floats

    def frames(self, poses: Floats) -> Floats:
        """Returns the joint's matrix in each pose, with its origin moved to this point."""
        frames = poses[:, self.joint].copy()
        frames[:, :3, 3] += frames[:, :3, :3] @ self.offset
        return frames


@dataclass(frozen=True)
class Anatomy:
    legs: list[Leg]
    feet: list[tuple[JointPoint, JointPoint]]  # each leg's ankle and toe; with no legs, the tips it stands on
    head: int | None
    upper_body: int | None  # the first joint that a gesture moves

    def feet_in(self, poses: Floats) -> Floats:
        """Returns the feet's positions, as samples x feet x (ankle, toe) x 3."""
        found = [[joint_positions(point.frames(poses)) for point in foot] for foot in self.feet]
        return np.reshape(found, (len(self.feet), 2, len(poses), 3)).transpose(2, 0, 1, 3)

    def hip_center_in(self, rig: SampledRig, poses: Floats) -> Floats:
        """Returns the point between the hips in each pose, or the mesh's centre if it has no legs."""
        hips = [leg.hip for leg in self.legs]
        return (joint_positions(poses)[:, hips] if hips else rig.mesh_samples_in(poses, 100)).mean(axis=1)

    def hip_angle_in(self, poses: Floats) -> Floats:
        """Returns the angle about Z of the line from one hip to another in each pose, unwrapped."""
        if len(self.legs) < 2:
            return np.zeros(len(poses))
        across = joint_positions(poses)[:, self.legs[1].hip] - joint_positions(poses)[:, self.legs[0].hip]
        return np.unwrap(np.angle(as_complex(across)))


def anatomy_of(
    rig: SampledRig, clips: list[Floats], legs: list[Leg], head: int | None, upper: int | None
) -> Anatomy:
    """Returns the anatomy with these legs, head and upper body, and the feet that follow from them."""

    def origin(joint: int | None, fallback: JointPoint) -> JointPoint:
        return fallback if joint is None else JointPoint(joint, np.zeros(3))

    def tip(joint: int) -> JointPoint:
        return JointPoint(joint, rig.tip_of(joint, clips[0][0]))

    feet = [(ankle := origin(leg.ankle, tip(leg.knee)), origin(leg.toe, ankle)) for leg in legs]
    return Anatomy(legs, feet or [(tip(limb[-1]),) * 2 for limb in _Stance(rig, clips).limbs()], head, upper)


def find_legs(rig: SampledRig, clips: list[Floats]) -> list[Leg]:
    """Returns a rig's legs. `clips` should be those in which it stands or walks."""
    stance = _Stance(rig, clips)
    limbs = [stance.bending(limb) for limb in stance.limbs() if rig.is_bone[limb[-1]]]
    loose = [stance.leg_over(limb) for limb in limbs if stance.low[limb[0]] < _FOOT_TOP * rig.height]
    whole = [stance.leg_in(limb, limbs) for limb in limbs if stance.low[limb[0]] >= _FOOT_TOP * rig.height]
    legs = list({leg.knee: leg for leg in (*whole, *loose) if leg}.values())
    thighs = [stance.gaps(leg.hip, leg.knee).mean() for leg in legs]
    # A tail has no twin.
    alike = [sum(abs(other - thigh) <= _ALIKE * other for other in thighs) for thigh in thighs]
    return [leg for leg, count in zip(legs, alike, strict=True) if count > 1]


def find_head(rig: SampledRig, legs: list[Leg], pose: Floats) -> int | None:
    bones = np.flatnonzero(rig.is_bone).tolist()
    if named := [bone for bone in bones if _HEAD.search(rig.names[bone])]:
        return min(named, key=lambda bone: (not rig.carries_mesh[bone], len(rig.path_to(bone))))
    highest = int(rig.owners[rig.mesh_samples_in(pose[None])[0, :, 2].argmax()])
    return highest if legs and highest in bones and not _joints_above_legs(rig, legs)[highest] else None


def find_upper_body(rig: SampledRig, legs: list[Leg], head: int | None) -> int | None:
    """Returns the first bone on the path to the head that has no leg under it."""
    path = rig.path_to(head) if legs and head is not None else []
    return next(
        (joint for joint in path if rig.is_bone[joint] and not _joints_above_legs(rig, legs)[joint]), None
    )


def _joints_above_legs(rig: SampledRig, legs: list[Leg]) -> Bools:
    return np.asarray(rig.is_under[[leg.hip for leg in legs]].any(axis=0))


def _upright_poses(rig: SampledRig, poses: Floats) -> Floats:
    """Returns the poses in which a rig is upright. In a lunge, a knee is as low as an ankle."""
    heights = rig.mesh_samples_in(poses, 100)[..., 2].mean(axis=1) - rig.floor_height_in(poses)
    return poses[heights >= _UPRIGHT * np.percentile(heights, 70)]


class _Stance:
    """How a rig stands in its clips, from which its limbs are told."""

    def __init__(self, rig: SampledRig, clips: list[Floats]) -> None:
        clips = [_upright_poses(rig, poses) for poses in clips]
        self._rig, self._positions = rig, np.concatenate([joint_positions(poses) for poses in clips])
        lowest_joints, lowest = [], []
        for poses in clips:
            floor = rig.floor_height_in(poses)
            lowest_joints.append(np.percentile(joint_positions(poses)[..., 2], 15, axis=0) - floor)
            lowest.append(rig.mesh_samples_in(poses)[..., 2].min(axis=0) - floor)
        self.low = np.median(lowest_joints, axis=0)  # how low each joint gets
        touching = rig.owners[np.median(lowest, axis=0) < _TOUCHING * rig.height]
        is_trunk = rig.has_mesh & (self.low > _TRUNK * rig.height)
        self._bears_trunk = np.asarray(rig.is_under[is_trunk].any(axis=0))
        self._grounded = [
            joint
            for joint in np.unique(touching).tolist()
            if not _NO_LIMB.search(rig.names[joint]) and not self._has_trunk_child(joint)
        ]

    def _has_trunk_child(self, joint: int) -> bool:
        return bool(self._bears_trunk[self._rig.parents == joint].any())

    def gaps(self, first: int, second: int) -> Floats:
        """Returns the distance between two joints in each pose."""
        return quaternions.norm(self._positions[:, first] - self._positions[:, second])

    def limbs(self) -> list[list[int]]:
        """Returns each limb's joints from the body down to the ground; none if there is only one limb."""
        rig, ends = self._rig, {}
        counts = rig.is_under[self._grounded].sum(axis=0)
        for joint in sorted(self._grounded, key=lambda joint: len(rig.path_to(joint))):
            top = joint
            # Toes part low down.
            while (parent := int(rig.parents[top])) >= 0 and (
                counts[parent] == counts[top]
                or (self.low[parent] < _FOOT_TOP * rig.height and not self._bears_trunk[parent])
            ):
                top = parent
            ends[top] = joint
        limbs = [[joint for joint in rig.path_to(end) if joint >= top] for top, end in sorted(ends.items())]
        return limbs if len(limbs) > 1 else []

    def bending(self, limb: list[int]) -> list[int]:
        """Returns a limb without the joints that only twist, or that lie where the next one does."""
        apart = [a for a, b in itertools.pairwise(limb) if self.gaps(a, b).max() > 1e-3 * self._rig.height]
        limb = [*apart, limb[-1]]
        directions = quaternions.normalized(np.diff(self._positions[:, limb], axis=1))
        is_straight = (quaternions.dot(directions[:, 1:], directions[:, :-1]) > _STRAIGHT).all(axis=0)
        if len(limb) - is_straight.sum() < 3:
            return limb
        return [joint for joint, skip in zip(limb, [False, *is_straight, False], strict=True) if not skip]

    def leg_in(self, limb: list[int], limbs: list[list[int]]) -> Leg | None:
        """Returns the leg's joints, which are the same as in its twin among `limbs`."""
        alike = [self.low[other] for other in limbs if len(other) == len(limb)]
        slack = _TWINS * self._rig.height
        low = np.max([other for other in alike if np.allclose(other, self.low[limb], atol=slack)], axis=0)
        top = low[0]
        ankle = next((index for index in range(2, len(limb)) if low[index] < _ANKLE_BELOW * top), None)
        if ankle is None:
            return Leg(limb[-2], limb[-1], None, None) if len(limb) > 1 else None
        return Leg(limb[ankle - 2], limb[ankle - 1], limb[ankle], self._toe_among(limb[ankle + 1 :], top))

    def leg_over(self, foot: list[int]) -> Leg | None:
        """Returns the leg of a foot that hangs from the root, as an IK target does, by its nearest shin."""
        rig = self._rig
        is_end = rig.is_under[rig.has_mesh].sum(axis=0) == 1
        is_shin = rig.has_mesh & rig.is_bone & is_end & rig.has_mesh[rig.parents]
        shins = np.flatnonzero(is_shin & (self.low > self.low[foot[0]] + _TOUCHING * rig.height)).tolist()
        misfits = {shin: (gaps := self.gaps(shin, foot[0])).std() + 0.1 * gaps.mean() for shin in shins}
        knee = min(misfits, key=misfits.__getitem__, default=None)
        if knee is None or misfits[knee] > 1.5 * _TOUCHING * rig.height:
            return None
        hip = int(rig.parents[knee])
        return Leg(hip, knee, foot[0], self._toe_among(foot[1:], self.low[hip]))

    def _toe_among(self, joints: list[int], top: float) -> int | None:
        toes = (joint for joint in joints if self.low[joint] < _TOE_BELOW * top)
        return next(toes, joints[-1] if joints else None)

"""Finds a figure's legs and head from how it stands and moves. Names only help: many rigs have none."""

import itertools
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats
from ...base.vectors import as_complex
from .figure import Figure, places

# Shares of the figure's height.
_TOUCHING, _FOOT_TOP, _TRUNK = 0.05, 0.15, 0.35
_TWINS = 0.02  # by how much the joints of a pair of legs may differ in height
# Shares of the height of a leg's top.
_ANKLE_BELOW, _TOE_BELOW = 0.35, 0.07

_UPRIGHT = 0.9  # of how high its flesh mostly is
_STRAIGHT = np.cos(np.radians(2))
_ALIKE = 0.15  # by how much the lengths of a pair of legs may differ
_NO_LIMB = re.compile("tail|skirt|dress|cape|cloak|cloth|coat|robe|hair|weapon|sword|staff", re.IGNORECASE)
_HEAD = re.compile("(?<!fore)head(?!.*(end|top|nub|tip))", re.IGNORECASE)


class Leg(NamedTuple):
    hip: int
    knee: int
    ankle: int | None  # None: the shin itself ends on the ground
    toe: int | None


class Spot(NamedTuple):
    """A point that a joint carries."""

    joint: int
    offset: Floats

    def frames(self, poses: Floats) -> Floats:
        frames = poses[:, self.joint].copy()
        frames[:, :3, 3] += frames[:, :3, :3] @ self.offset
        return frames


@dataclass(frozen=True)
class Anatomy:
    legs: list[Leg]
    feet: list[tuple[Spot, Spot]]  # each leg's ankle and toe; with no legs, the tips of whatever it stands on
    head: int | None
    upper: int | None  # the first joint that a gesture moves

    def feet_in(self, poses: Floats) -> Floats:
        """samples x feet x (ankle, toe) x 3."""
        found = [[places(spot.frames(poses)) for spot in foot] for foot in self.feet]
        return np.reshape(found, (len(self.feet), 2, len(poses), 3)).transpose(2, 0, 1, 3)

    def middle_in(self, figure: Figure, poses: Floats) -> Floats:
        """samples x 3: between its hips."""
        hips = [leg.hip for leg in self.legs]
        return (places(poses)[:, hips] if hips else figure.flesh_in(poses, 100)).mean(axis=1)

    def twist_in(self, poses: Floats) -> Floats:
        """The direction from one hip to another, unwrapped."""
        if len(self.legs) < 2:
            return np.zeros(len(poses))
        return np.unwrap(
            np.angle(as_complex(places(poses)[:, self.legs[1].hip] - places(poses)[:, self.legs[0].hip]))
        )


def anatomy_of(
    figure: Figure, clips: list[Floats], legs: list[Leg], head: int | None, upper: int | None
) -> Anatomy:
    def spot(joint: int | None, fallback: Spot) -> Spot:
        return fallback if joint is None else Spot(joint, np.zeros(3))

    def tip(joint: int) -> Spot:
        return Spot(joint, figure.tip_of(joint, clips[0][0]))

    feet = [(ankle := spot(leg.ankle, tip(leg.knee)), spot(leg.toe, ankle)) for leg in legs]
    return Anatomy(
        legs, feet or [(tip(limb[-1]),) * 2 for limb in _Stance(figure, clips).limbs()], head, upper
    )


def find_legs(figure: Figure, clips: list[Floats]) -> list[Leg]:
    """`clips` should be those in which it stands or walks."""
    stance = _Stance(figure, clips)
    limbs = [stance.bending(limb) for limb in stance.limbs() if figure.is_bone[limb[-1]]]
    loose = [stance.leg_over(limb) for limb in limbs if stance.low[limb[0]] < _FOOT_TOP * figure.height]
    whole = [stance.leg_in(limb, limbs) for limb in limbs if stance.low[limb[0]] >= _FOOT_TOP * figure.height]
    legs = list({leg.knee: leg for leg in (*whole, *loose) if leg}.values())
    thighs = {leg: stance.gaps(leg.hip, leg.knee).mean() for leg in legs}
    # A tail has no twin.
    return [
        leg for leg in legs if sum(abs(each - thighs[leg]) <= _ALIKE * each for each in thighs.values()) > 1
    ]


def find_head(figure: Figure, legs: list[Leg], pose: Floats) -> int | None:
    bones = np.flatnonzero(figure.is_bone).tolist()
    if named := [bone for bone in bones if _HEAD.search(figure.names[bone])]:
        return min(named, key=lambda bone: (not figure.carries_flesh[bone], len(figure.path_to(bone))))
    highest = int(figure.owners[figure.flesh_in(pose[None])[0, :, 2].argmax()])
    return highest if legs and highest in bones and not _bears_legs(figure, legs)[highest] else None


def find_upper(figure: Figure, legs: list[Leg], head: int | None) -> int | None:
    """The first bone on the way to the head that has no leg under it."""
    path = figure.path_to(head) if legs and head is not None else []
    return next(
        (joint for joint in path if figure.is_bone[joint] and not _bears_legs(figure, legs)[joint]), None
    )


def _bears_legs(figure: Figure, legs: list[Leg]) -> Bools:
    return np.asarray(figure.is_under[[leg.hip for leg in legs]].any(axis=0))


def _upright(figure: Figure, poses: Floats) -> Floats:
    """In a lunge, a knee is as low as an ankle."""
    heights = figure.flesh_in(poses, 100)[..., 2].mean(axis=1) - figure.floor_in(poses)
    return poses[heights >= _UPRIGHT * np.percentile(heights, 70)]


class _Stance:
    def __init__(self, figure: Figure, clips: list[Floats]) -> None:
        clips = [_upright(figure, poses) for poses in clips]
        self._figure, self._places = figure, np.concatenate([places(poses) for poses in clips])
        floors = [figure.floor_in(poses) for poses in clips]
        # How low each joint gets, and each one's flesh.
        self.low = np.median(
            [
                np.percentile(places(poses)[..., 2], 15, axis=0) - floor
                for poses, floor in zip(clips, floors, strict=True)
            ],
            axis=0,
        )
        lowest = [
            figure.flesh_in(poses)[..., 2].min(axis=0) - floor
            for poses, floor in zip(clips, floors, strict=True)
        ]
        touching = figure.owners[np.median(lowest, axis=0) < _TOUCHING * figure.height]
        self._bears_trunk = figure.is_under[figure.has_flesh & (self.low > _TRUNK * figure.height)].any(
            axis=0
        )
        self._grounded = [
            joint
            for joint in np.unique(touching).tolist()
            if not _NO_LIMB.search(figure.names[joint]) and not self._bears_more_trunk(joint)
        ]

    def _bears_more_trunk(self, joint: int) -> bool:
        return bool(self._bears_trunk[self._figure.parents == joint].any())

    def gaps(self, first: int, second: int) -> Floats:
        return quaternions.norm(self._places[:, first] - self._places[:, second])

    def limbs(self) -> list[list[int]]:
        """Each from where it leaves the body to its lowest joint. With one alone, the figure has none."""
        figure, ends = self._figure, {}
        counts = figure.is_under[self._grounded].sum(axis=0)
        for joint in sorted(self._grounded, key=lambda joint: len(figure.path_to(joint))):
            top = joint
            # Toes part low down.
            while (parent := int(figure.parents[top])) >= 0 and (
                counts[parent] == counts[top]
                or (self.low[parent] < _FOOT_TOP * figure.height and not self._bears_trunk[parent])
            ):
                top = parent
            ends[top] = joint
        limbs = [
            [joint for joint in figure.path_to(end) if joint >= top] for top, end in sorted(ends.items())
        ]
        return limbs if len(limbs) > 1 else []

    def bending(self, limb: list[int]) -> list[int]:
        """Without the joints that only twist, or that lie where the next one does."""
        apart = [a for a, b in itertools.pairwise(limb) if self.gaps(a, b).max() > 1e-3 * self._figure.height]
        limb = [*apart, limb[-1]]
        ways = quaternions.normalized(np.diff(self._places[:, limb], axis=1))
        is_straight = (quaternions.dot(ways[:, 1:], ways[:, :-1]) > _STRAIGHT).all(axis=0)
        if len(limb) - is_straight.sum() < 3:
            return limb
        return [joint for joint, skip in zip(limb, [False, *is_straight, False], strict=True) if not skip]

    def leg_in(self, limb: list[int], limbs: list[list[int]]) -> Leg | None:
        """Returns the leg's joints, which are the same as in its twin among `limbs`."""
        alike = [self.low[each] for each in limbs if len(each) == len(limb)]
        slack = _TWINS * self._figure.height
        low = np.max([each for each in alike if np.allclose(each, self.low[limb], atol=slack)], axis=0)
        top = low[0]
        ankle = next((place for place in range(2, len(limb)) if low[place] < _ANKLE_BELOW * top), None)
        if ankle is None:
            return Leg(limb[-2], limb[-1], None, None) if len(limb) > 1 else None
        return Leg(limb[ankle - 2], limb[ankle - 1], limb[ankle], self._toe_among(limb[ankle + 1 :], top))

    def leg_over(self, foot: list[int]) -> Leg | None:
        """For a foot that hangs from the root, as an exported IK target does: the shin that stays with it."""
        figure = self._figure
        is_end = figure.is_under[figure.has_flesh].sum(axis=0) == 1
        is_shin = figure.has_flesh & figure.is_bone & is_end & figure.has_flesh[figure.parents]
        shins = np.flatnonzero(is_shin & (self.low > self.low[foot[0]] + _TOUCHING * figure.height)).tolist()
        misfits = {shin: (gaps := self.gaps(shin, foot[0])).std() + 0.1 * gaps.mean() for shin in shins}
        knee = min(misfits, key=misfits.__getitem__, default=None)
        if knee is None or misfits[knee] > 1.5 * _TOUCHING * figure.height:
            return None
        hip = int(figure.parents[knee])
        return Leg(hip, knee, foot[0], self._toe_among(foot[1:], self.low[hip]))

    def _toe_among(self, joints: list[int], top: float) -> int | None:
        return next(
            (joint for joint in joints if self.low[joint] < _TOE_BELOW * top), joints[-1] if joints else None
        )

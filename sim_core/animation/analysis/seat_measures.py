"""Measures how a humanoid sits in its clips: where its hips go, what it sits on, and where its hands lie."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.easing import smoothstep
from ...base.matrices import decompose
from ...base.quaternions import UP, cross, dot, inverse, norm, normalized, rotate
from ..posing.seating import ArmChains, Flesh, Seating
from .anatomy import Anatomy
from .sampled_rig import SampledRig, joint_positions

_STATIONS = np.linspace(0, 1, 6)  # along a bone
_SLOPES = np.linspace(-0.6, 0.6, 25)
_MOST_POINTS = 160
_SEATED_THIGH = np.cos(np.radians(50))  # from hanging straight down
_ARRIVED = 0.93  # of the way to the seat, beyond which the hips only sway

# Shares of the leg's length.
_BEHIND_THE_FEET, _ON_THE_SEAT, _NO_MOVE = 0.15, 0.06, 0.15
_OFF_THE_FLOOR, _OUTSTRETCHED = 0.03, 0.8
_DRIFTS = (0.02, 0.1)
_BARE_DEPTH, _BARE_RADIUS = 0.11, 0.07  # the flesh of a skeleton that has no mesh
_DEEPEST, _THICKEST = 0.7, 0.45  # beyond these it is a skirt, which gives way
# Shares of the height.
_OVER_THE_SEAT, _MAY_TOUCH = 0.075, 0.03  # what bears it: ahead of the hip joints, and above the lowest
_GIVE, _BUTTOCKS_END = 0.005, (0.02, 0.05)  # a thigh sinks in, ahead of where the buttocks end
_HAND_LEAVES = (0.02, 0.07)  # the gap from a thigh, beyond that at rest, from lying on it to being free
_MOST_HOVER = (0.04, 0.25)  # the gap at rest that is closed in a character's own clips, and in lent ones


class SeatFlesh(NamedTuple):
    """The parts of a humanoid's mesh that matter on a seat. Lists are in the order of its legs' slots."""

    pelvis: Flesh  # with the thighs
    hips: list[int]
    thighs: list[Flesh]
    shins: list[Flesh]
    arms: list[tuple[int, int, int]]  # shoulder, elbow and wrist; none if either arm cannot be bent
    hands: list[Flesh]
    is_skinned: bool


def seat_flesh(
    rig: SampledRig, pose: Floats, weights: Floats, slots: Mapping[str, int], is_skinned: bool
) -> SeatFlesh:
    """Returns the flesh of a rig in its rest pose. `weights` is its mesh samples x its joints."""
    points = np.column_stack([rig.mesh_samples_in(pose[None])[0], np.ones(len(rig.owners))])
    to_joints = np.linalg.pinv(pose)

    def flesh(is_owner: Bools, joint: int) -> Flesh:
        chosen = np.flatnonzero(is_owner[rig.owners])
        if not len(chosen):
            return Flesh(np.array([joint]), np.eye(4)[None, :, 3:])
        shares = weights[chosen] / weights[chosen].sum(axis=1, keepdims=True)
        joints = np.flatnonzero(shares.any(axis=0))
        return Flesh(joints, to_joints[joints] @ points[chosen].T * shares.T[joints, None])

    def between(top: str, end: str) -> Bools:
        return rig.is_under[:, slots[top]] & ~(rig.is_under[:, slots[end]] if end in slots else np.False_)

    sides = ("left", "right")
    hips = [slots[side + "UpperLeg"] for side in sides]
    thighs = [between(side + "UpperLeg", side + "LowerLeg") for side in sides]
    shins = [flesh(between(side + "LowerLeg", side + "Foot"), slots[side + "LowerLeg"]) for side in sides]
    # All that hangs between the legs and the trunk's next slot, whichever bones carry it.
    others = [joint for slot, joint in slots.items() if slot != "hips"]
    is_pelvis = rig.is_under[:, slots["hips"]] & ~rig.is_under[:, others].any(axis=1)
    is_pelvis[slots.get("spine", slots["hips"])] = True
    arms = [[slots.get(side + part, -1) for part in ("UpperArm", "LowerArm", "Hand")] for side in sides]
    if not all(low >= 0 and rig.is_under[low, mid] and rig.is_under[mid, top] for top, mid, low in arms):
        arms = []
    hands = []
    for side, (*_, wrist) in zip(sides, arms, strict=False):
        # A prop hangs from a later bone than the hand's own mesh, and from one with no slot.
        is_hand = np.isin(np.arange(len(pose)), [slots[slot] for slot in slots if slot.startswith(side)])
        is_hand[np.flatnonzero(rig.is_under[:, wrist] & np.isin(range(len(pose)), rig.owners))[:1]] = True
        hand = flesh(is_hand & rig.is_under[:, wrist], wrist)
        hands.append(hand.subset(_some_of(np.arange(hand.offsets.shape[2]))))
    pelvis = flesh(is_pelvis | thighs[0] | thighs[1], slots["hips"])
    chains = [(top, mid, low) for top, mid, low in arms]
    return SeatFlesh(pelvis, hips, list(map(flesh, thighs, hips)), shins, chains, hands, is_skinned)


class _Legs(NamedTuple):
    """The joints' positions in a clip, each as samples x legs x 3."""

    hip: Floats
    knee: Floats
    ankle: Floats


def measure_seating(
    flesh: SeatFlesh, anatomy: Anatomy, height: float, clips: Sequence[Floats], seated: int, *, is_lent: bool
) -> Seating | None:
    """Returns a character's `Seating`, or None if its legs are not the two of its slots.

    `clips` holds each clip's poses in metres, the idle first. `seated` is the index of its loop on a seat.
    """
    if sorted(leg.hip for leg in anatomy.legs) != sorted(flesh.hips):
        return None
    order = [flesh.hips.index(leg.hip) for leg in anatomy.legs]
    pose, standing = clips[seated][:1], _legs_in(anatomy, clips[0][:1])
    legs = _legs_in(anatomy, pose)
    length = float((norm(legs.knee - legs.hip) + norm(legs.ankle - legs.knee)).mean())
    offsets = _points(flesh.pelvis, pose)[0] - legs.hip[0].mean(axis=0)
    is_behind = offsets[:, 0] < max(_OVER_THE_SEAT * height, offsets[:, 0].min() + 1e-6)
    give = _GIVE * height * smoothstep(offsets[:, 0] / height, *_BUTTOCKS_END)
    heights = np.where(is_behind & (offsets[:, 2] > -_DEEPEST * length), offsets[:, 2] + give, np.inf)
    lowest = np.argsort(heights)[: np.count_nonzero(heights <= heights.min() + _MAY_TOUCH * height)]
    thigh, shin = _points(flesh.thighs[order[0]], pose)[0], _points(flesh.shins[order[0]], pose)[0]
    hip, knee, ankle = (joint[0, 0] for joint in legs)
    under, over, behind = (
        _thickness(points, start, end, side).clip(0, _THICKEST * length)
        if flesh.is_skinned
        else np.full(len(_STATIONS), _BARE_RADIUS * length)
        for points, start, end, side in (
            (thigh, hip, knee, -1),
            (thigh, hip, knee, 1),
            (shin, knee, ankle, -1),
        )
    )
    bearing = _some_of(lowest)
    buttocks, give, depth = flesh.pelvis.subset(bearing), give[bearing], -float(heights.min())
    if not (flesh.is_skinned and np.isfinite(depth)):
        depth, joint = _BARE_DEPTH * length, flesh.hips[0]
        below = np.linalg.pinv(pose[0, joint]) @ np.append(joint_positions(pose)[0, joint] - depth * UP, 1)
        buttocks, give = Flesh(np.array([joint]), below[None, :, None]), np.zeros(1)
    by_clip = [_sitting_curves(_legs_in(anatomy, poses), standing, length) for poses in clips]
    for leg, side in enumerate(order if flesh.arms else ()):
        at_rest = norm(_to_thigh(flesh.hands[side], pose, legs, leg, over)).item()
        hover = min(at_rest, _MOST_HOVER[is_lent] * height)
        for poses, curves in zip(clips, by_clip, strict=True):
            if curves[:, leg, Seating.BACK].any():
                moves = _to_thigh(flesh.hands[side], poses, _legs_in(anatomy, poses), leg, over)
                rests = 1 - smoothstep((norm(moves) - hover) / height, *_HAND_LEAVES)
                rests *= smoothstep(curves[:, leg, Seating.BACK], 0.3, 0.95)
                curves[:, leg, Seating.RESTS], curves[:, leg, Seating.TO_THIGH] = (
                    rests,
                    moves * rests[:, None],
                )
    arms = arm_chains(np.array(flesh.arms)[order], pose[0]) if flesh.arms else None
    hips = standing.hip[0].mean(axis=0)
    return Seating(
        hips, buttocks, give, depth, under, float(behind[1:4].max()), arms, np.concatenate(by_clip)
    )


def _some_of(points: Ints) -> Ints:
    return points[:: len(points) // _MOST_POINTS + 1]


def _points(flesh: Flesh, poses: Floats) -> Floats:
    return flesh.points_in(poses[:, flesh.joints])


def _legs_in(anatomy: Anatomy, poses: Floats) -> _Legs:
    hips, knees = np.array([(leg.hip, leg.knee) for leg in anatomy.legs]).T
    return _Legs(
        joint_positions(poses)[:, hips], joint_positions(poses)[:, knees], anatomy.feet_in(poses)[:, :, 0]
    )


def _bone_axes(start: Floats, end: Floats) -> tuple[Floats, Floats, Floats]:
    """Returns the directions along a leg's bone, to its left, and to its front, which is a thigh's top."""
    along = normalized(end - start)
    front = normalized(cross(along, np.array([0, 1.0, 0])))
    return along, cross(front, along), front


def _thickness(points: Floats, start: Floats, end: Floats, side: int) -> Floats:
    """Returns how far a convex outline of the points is from a bone at each station: its front or back."""
    along, _, front = _bone_axes(start, end)
    length = float(norm(end - start))
    x, y = (points - start) @ along, side * (points - start) @ front
    # What lies round the upper joint is the belly or the buttocks, unless a coarse mesh has nothing else.
    is_on_bone = x > 0.2 * length
    is_on_bone |= not is_on_bone.any() or x[is_on_bone].min() > 0.6 * length
    supports = (y[is_on_bone] - _SLOPES[:, None] * x[is_on_bone]).max(axis=1)
    return np.asarray((supports + _SLOPES * length * _STATIONS[:, None]).min(axis=1))


def _sitting_curves(legs: _Legs, standing: _Legs, length: float) -> Floats:
    """Returns a clip's part of `Seating.curves`, but for the hands. It is zero if the clip never sits."""
    curves = np.zeros((*legs.hip.shape[:2], Seating.COLUMNS))
    hips, ankles = legs.hip.mean(axis=1), legs.ankle.mean(axis=1)
    is_seated = (-normalized(legs.knee - legs.hip)[..., 2] < _SEATED_THIGH).all(axis=1)
    is_seated &= ankles[:, 0] - hips[:, 0] > _BEHIND_THE_FEET * length
    if not (is_seated[0] or is_seated[-1] or is_seated.mean() > 0.3):
        return curves
    moves = (hips - standing.hip[0].mean(axis=0))[:, ::2]
    end = moves[
        0 if is_seated[0] else -1 if is_seated[-1] else np.flatnonzero(is_seated)[is_seated.sum() // 2]
    ]
    is_on_seat = is_seated & (norm(moves - end) < _ON_THE_SEAT * length)
    spans = np.median(moves[is_on_seat], axis=0)
    goes = spans < -_NO_MOVE * length
    # A clip that is made round its seat does not go back, and a short body does not go down.
    progress = moves / np.where(goes, spans, 1)
    progress[:, ~goes] = progress[:, [goes.argmax()]] if goes.any() else is_seated[:, None]
    shares = (progress / _ARRIVED).clip(0, 1)
    curves[..., [Seating.BACK, Seating.DOWN]] = shares[:, None]
    curves[..., [Seating.RETREAT, Seating.DESCENT]] = (moves * np.where(goes, progress > 0, shares))[:, None]
    # The feet stand side by side under the hips, even if the idle has a fighter's stance.
    stance = standing.ankle.mean(axis=1, keepdims=True) * [1, 0, 0] + standing.ankle[..., 2].min() * UP
    stance = stance + np.median(legs.ankle[is_on_seat], axis=0) * [0, 1, 0]
    to_floor = stance - legs.ankle
    is_raised = np.median(-to_floor[is_on_seat, :, 2].max(axis=1)) > _OFF_THE_FLOOR * length
    # Retargeting lets the feet of very long legs drift along the floor instead.
    drift = np.abs(np.median(to_floor[is_on_seat, :, 0])) / length
    has_drifted = _DRIFTS[0] < drift < _DRIFTS[1] and -to_floor[..., 2].min() < _OFF_THE_FLOOR * length
    if is_raised or has_drifted or np.median((ankles - hips)[is_on_seat, 0]) > _OUTSTRETCHED * length:
        curves[..., Seating.DANGLES], curves[..., Seating.TO_FLOOR] = 1, to_floor
    elif not goes[0]:
        curves[..., Seating.TO_FLOOR.start] = np.median(to_floor[is_on_seat, :, 0]) * shares[:, :1]
    return curves


def _to_thigh(hand: Flesh, poses: Floats, legs: _Legs, leg: int, top: Floats) -> Floats:
    """Returns the move that lays a hand on a thigh in each pose. `top` is the thigh's thickness there."""
    hip, knee, radius = legs.hip[:, leg], legs.knee[:, leg], max(float(top.mean()), 1e-6)
    axes, length = np.stack(_bone_axes(hip, knee), axis=1), norm(knee - hip)
    points = dot((_points(hand, poses) - hip[:, None])[:, :, None], axes[:, None])
    middle, moves = points.mean(axis=1), np.zeros((len(poses), 3))
    moves[:, 0] = middle[:, 0].clip(0.3 * length, 0.9 * length) - middle[:, 0]
    moves[:, 1] = middle[:, 1].clip(-0.3 * radius, 0.3 * radius) - middle[:, 1]
    x, y, z = np.moveaxis(points + moves[:, None], 2, 0)
    beyond_the_knee = (x - length[:, None]).clip(0)
    surface = np.interp(x / length[:, None], _STATIONS, top) - (y**2 + beyond_the_knee**2) / (2 * radius)
    moves[:, 2] = (surface - z).max(axis=1)
    return np.asarray((moves[..., None] * axes).sum(axis=1))


def arm_chains(joints: Ints, pose: Floats) -> ArmChains:
    """Returns the chains of these arms, which are rows of a shoulder, an elbow and a wrist."""
    shoulder, elbow, wrist = np.moveaxis(joint_positions(pose)[joints], 1, 0)
    axes = normalized(cross(elbow - shoulder, wrist - elbow) - np.array([0, 1e-6, 0]))
    hinges = rotate(inverse(decompose(pose[joints[:, 0]]).rotation), axes)
    return ArmChains(joints[:, 0], joints[:, 1], joints[:, 2], hinges)

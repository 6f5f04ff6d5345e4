"""Puts a rider's buttocks on its seat, and its hands and feet on their marks.

All is worked out for an agent of size 1, in the frame of a seat that is at the origin and faces +X. It
depends on the pose alone, so rigs and instances share it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.matrices import TransformParts, compose
from ...base.quaternions import UP, from_axis_angle, in_local_frame, inverse, norm, normalized, rotate
from ..playback.layers import GESTURES_A, Layers
from ..posing.seating import ArmChains
from ..posing.skeleton import LegChains, Skeleton
from .joint_poses import Correction, JointPose, bend_legs, pose_joints, roots_at_origin
from .leg_ik import LegPose, LegTargets, solve_legs

# The columns of marks: how firmly the rider sits, how firmly its hands and its feet hold, and the points of
# the left and the right hand and foot. All are zero for one who does not sit.
SITS, HOLDS, TREADS, HANDS, FEET, MARK_COLUMNS = 0, 1, 2, slice(3, 9), slice(9, 15), 15

_LEFT = np.array([0, 1.0, 0])
_STRAIGHTEST = 0.96  # of a limb's length
_GRIP = 0.13  # of the arm's length, from the wrist to the middle of the fist
_ANKLE = np.array([-0.11, 0, 0.09])  # from the ball of the foot, in lengths of the leg
_MOST_LEAN, _HEAD_STAYS = 0.75, 0.8  # radians, and the share of a lean that the head takes back


class MarkFit(NamedTuple):
    root: Floats  # 4 x 4: where the rider's root is in its seat's frame
    limbs: Correction


def fit_to_marks(skeleton: Skeleton, layers: Layers, clip_names: Sequence[str], marks: Floats) -> MarkFit:
    """Returns what fits each pose to its marks. A hand that makes a gesture is left to it."""
    seating, legs, count = skeleton.seating, skeleton.sitting_legs, len(marks)
    assert seating
    assert legs
    arms, root = seating.arms, roots_at_origin(count)
    heads: list[int] = skeleton.neck.heads.tolist() if skeleton.neck else []
    ends = [*legs.knee, *legs.ankle, *heads, *(arms.wrist if arms else ())]
    pose = pose_joints(skeleton, layers, clip_names, root, ends)
    hips = pose.position_of(legs.hip).mean(axis=1)
    # The legs and arms are in one order, which need not begin on the left.
    sides = [0, 1] if pose.position_of(legs.hip)[:, :, 1].sum(axis=0) @ [1, -1] > 0 else [1, 0]
    hands, feet = (marks[:, part].reshape(-1, 2, 3)[:, sides] - seating.depth * UP for part in (HANDS, FEET))
    feet += _ANKLE * legs.length[:, None]
    lean = _lean_to_marks(arms, pose, hips, hands) * marks[:, HOLDS] if arms else np.zeros(count)
    forwards = from_axis_angle(_LEFT, lean)
    back = inverse(forwards)[:, None]

    goals = _within_reach(legs, pose, rotate(back, feet) + hips[:, None])
    moves = (goals - pose.position_of(legs.ankle)) * marks[:, TREADS, None, None]
    still, up = np.zeros((count, 2)), np.tile(UP, (count, 1))
    level = np.repeat(back, 2, axis=1)
    limbs = bend_legs(skeleton, legs, pose, root, LegTargets(moves, still, level, up, still))
    if arms:
        free = _gesture_shares(skeleton, arms, layers, clip_names)
        _grip(arms, pose, rotate(back, hands) + hips[:, None], marks[:, HOLDS, None] * (1 - free), limbs)
    raised = from_axis_angle(_LEFT, -_HEAD_STAYS * lean)
    limbs.rotations |= {head: in_local_frame(pose.rotation_of(head), raised) for head in heads}
    location = seating.depth * UP - rotate(forwards, hips)
    return MarkFit(compose(TransformParts(location, forwards, np.ones(3))), limbs)


def _arm_pose(arms: ArmChains, pose: JointPose) -> LegPose:
    chain = arms.shoulder, arms.elbow, arms.wrist
    return LegPose([*map(pose.position_of, chain)], [*map(pose.rotation_of, chain)], arms.hinge)


def _lean_to_marks(arms: ArmChains, pose: JointPose, hips: Floats, hands: Floats) -> Floats:
    """Returns the radians by which the body must lean forward about its hips for both hands to arrive."""
    shoulder, elbow, wrist = _arm_pose(arms, pose).positions
    reach = (norm(elbow - shoulder) + norm(wrist - elbow)) * (_STRAIGHTEST + _GRIP)
    tops = shoulder - hips[:, None]
    lean = lean_to_reach(tops, hands, reach**2 - (hands - tops)[..., 1] ** 2)
    return np.asarray(lean.mean(axis=1).clip(0, _MOST_LEAN))


def lean_to_reach(shoulders: Floats, hands: Floats, reach_squared: Floats) -> Floats:
    """Returns the radians by which shoulders must turn forward about the origin to be so near their hands."""
    # As seen from the side, with angles that grow forwards from the vertical.
    top, hand = (points @ np.array([1j, 0, 1]) for points in (shoulders, hands))
    sides = np.abs(top) ** 2 + np.abs(hand) ** 2 - reach_squared.clip(0)
    cosine = sides / (2 * np.abs(top * hand)).clip(1e-9)
    return np.asarray(np.angle(hand * top.conj()) - np.arccos(cosine.clip(-1, 1)))


def _within_reach(legs: LegChains, pose: JointPose, ankles: Floats) -> Floats:
    """Returns goals that short legs can reach. They stay as far apart, so that the mount fits between."""
    hips = pose.position_of(legs.hip)
    spans, reach = ankles - hips, _STRAIGHTEST * legs.length
    spans[..., 1] = spans[..., 1].clip(-0.85 * reach, 0.85 * reach)
    room = np.sqrt(reach**2 - spans[..., 1] ** 2) / np.hypot(spans[..., 0], spans[..., 2]).clip(1e-9)
    spans[..., ::2] *= np.minimum(room, 1)[..., None]
    return hips + spans


def _gesture_shares(skeleton: Skeleton, arms: ArmChains, layers: Layers, clip_names: Sequence[str]) -> Floats:
    """Returns how much of each arm's pose is a gesture's, as rows x arms."""
    uncovered = np.zeros(len(skeleton.parents), bool)
    covers = np.array([skeleton.gesture_masks.get(name, uncovered)[arms.elbow] for name in (*clip_names, "")])
    shares = covers[layers.clip[:, GESTURES_A:]] * layers.weight[:, GESTURES_A:, None]
    return np.asarray(shares.sum(axis=1).clip(0, 1))


def _grip(arms: ArmChains, pose: JointPose, points: Floats, shares: Floats, limbs: Correction) -> None:
    """Adds to `limbs` what takes the fists these shares of the way to the points."""
    posed, still = _arm_pose(arms, pose), np.zeros(shares.shape)
    shoulder, elbow, wrist = posed.positions
    length = norm(elbow - shoulder) + norm(wrist - elbow)
    goals = points - normalized(points - elbow) * (_GRIP * length)[..., None]
    targets = LegTargets(
        (goals - wrist) * shares[..., None], still, None, np.tile(UP, (len(wrist), 1)), still
    )
    solved = solve_legs(posed, targets, (), 0)
    for side, joints in enumerate(np.column_stack([arms.shoulder, arms.elbow, arms.wrist]).tolist()):
        limbs.rotations |= {joint: turns[:, side] for joint, turns in zip(joints, solved, strict=False)}

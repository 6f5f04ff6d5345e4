"""Puts a body on a seat of any height: its buttocks on the slot, its feet down or hanging, its hands at rest.

All is worked out for an agent of size 1 at its stand point, which is the origin, facing +X. It depends on
the pose alone, so rigs and instances share it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.easing import smoothstep
from ...base.matrices import TransformParts, compose
from ...base.quaternions import (
    UP,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    normalized,
    rotate,
    rotation_between,
)
from ..playback.layers import GESTURES_A, Layers
from ..playback.seats import SEAT_HEIGHT, TO_SLOT, TO_STAND, seat_fronts
from ..posing.seating import ArmChains, Seating
from ..posing.skeleton import ROTATION, LegChains, Skeleton
from .joint_poses import Correction, JointPose, bend_legs, roots_at_origin
from .leg_ik import LegPose, LegTargets, solve_legs

# The columns of the seats that `relative_seats` returns.
HEIGHT, SLOT_X, EDGE_X = range(3)

_LEFT = np.array([0, 1.0, 0])
_SQUASH = 0.8  # of a limb's thickness, which stays clear of the seat's edge
_STEEPEST = 0.4  # radians by which an edge can raise a limb above the level
_HANGING_THIGH = -0.2  # radians: its slope when its foot hangs
_STRAIGHTEST = 0.985  # of the leg's length
# Shares of the leg's length.
_HOPS = (-0.2, -0.05)  # how far the hips must rise, from sitting down on a seat to hopping up on to it
_HOP_HEIGHT, _MOST_DROP = 0.06, 0.12
_WILL_HANG = (-0.05, 0.12)  # how far the seat is above the knee of a foot on the floor
_HANGS = (0.0, 0.08)  # how far a foot is lifted, from lying flat to following its shin
# Shares of the way back.
_HOP_CROUCHES, _HOP_RISES = (0.0, 0.3), (0.12, 0.75)
_HOP_FLIES, _HOP_GOES_BACK = (0.2, 1.0), (0.35, 1.0)


class SeatFit(NamedTuple):
    shift: Floats  # of the whole body
    shares: Floats  # rows x 3: how much of a change in the seat's place that shift follows
    limbs: Correction  # without that shift


def relative_seats(channel: Floats, size: Floats) -> Floats:
    """Returns the seats of rows of the channel "seat", as seen from the stand point by an agent of size 1."""
    height, slot = channel[:, SEAT_HEIGHT], channel[:, TO_SLOT] - channel[:, TO_STAND]
    return np.column_stack([height, slot, slot + seat_fronts(height)]) / size[:, None]


def seating_curves(skeleton: Skeleton, layers: Layers, clip_names: Sequence[str]) -> Floats:
    """Returns the blend of `Seating.curves` that these layers play."""
    assert skeleton.seating
    return skeleton.curves_in(skeleton.seating.curves, layers, clip_names)


def fit_to_seats(
    skeleton: Skeleton,
    layers: Layers,
    clip_names: Sequence[str],
    seats: Floats,
    feet: LegTargets | None = None,
) -> SeatFit:
    """Returns what fits each pose to its seat. `feet` is where foot locking would put them on the floor."""
    seating, legs, count = skeleton.seating, skeleton.sitting_legs, len(seats)
    assert seating
    assert legs
    curves = seating_curves(skeleton, layers, clip_names)
    if feet is None:
        moves = curves[..., Seating.TO_FLOOR]
        feet = LegTargets(moves, np.zeros((count, 2)), None, np.tile(UP, (count, 1)), np.ones((count, 2)))
    ends = [*legs.knee, *legs.ankle, *seating.buttocks.joints, *(seating.arms.wrist if seating.arms else ())]
    joints = np.unique([joint for end in ends for joint in skeleton.path_to(end)])
    local, root = skeleton.local_poses(layers, clip_names, joints), roots_at_origin(count)
    column_of = np.searchsorted(joints, np.arange(len(skeleton.parents)))
    pose = JointPose(skeleton.world_poses(local, root, joints), column_of)
    shift, shares = _hip_shift(seating, legs, pose, curves[:, 0], seats, feet)

    def bent_legs() -> Correction:
        targets = _foot_targets(seating, legs, pose, feet, seats - shift[:, [2, 0, 0]], shift, shares)
        return bend_legs(skeleton, legs, pose, root, targets)

    def posed_with(correction: Correction) -> JointPose:
        turned = local.copy()
        for joint, rotation in correction.rotations.items():
            turned[:, column_of[joint], ROTATION] = multiply(local[:, column_of[joint], ROTATION], rotation)
        return JointPose(skeleton.world_poses(turned, root, joints), column_of)

    # The flesh under the hips changes with the slope of the thighs, and with each clip.
    world = posed_with(bent_legs()).world
    frames = compose(TransformParts(*(part[:, column_of[seating.buttocks.joints]] for part in world)))
    gap = (
        (seating.buttocks.points_in(frames)[..., 2] + seating.give).min(axis=1)
        + shift[:, 2]
        - seats[:, HEIGHT]
    )
    shift[:, 2] -= gap * smoothstep(curves[:, 0, : Seating.DOWN + 1].min(axis=1), 0.8, 1)
    limbs = bent_legs()
    if seating.arms:
        free = 1 - layers.weight[:, GESTURES_A:].sum(axis=1).clip(0, 1)
        _rest_hands(seating.arms, legs, pose, posed_with(limbs), curves * free[:, None, None], limbs)
    return SeatFit(shift, shares, limbs)


def _hip_shift(
    seating: Seating, legs: LegChains, pose: JointPose, curves: Floats, seats: Floats, feet: LegTargets
) -> tuple[Floats, Floats]:
    """Returns `SeatFit.shift` and `SeatFit.shares`. The hips keep the clip's timing, but go to this seat."""
    back, length = curves[:, Seating.BACK], legs.length.mean()
    retreat, rise = seats[:, SLOT_X] - seating.hips[0], seats[:, HEIGHT] + seating.depth - seating.hips[2]
    # On to a high seat, the hips must go up before they can go back.
    hops = smoothstep(rise / length, *_HOPS)
    shares, shift = np.zeros((2, len(seats), 3))
    shares[:, 0] = back + hops * (smoothstep(back, *_HOP_GOES_BACK) - back)
    shares[:, 2] = curves[:, Seating.DOWN] + hops * (smoothstep(back, *_HOP_RISES) - curves[:, Seating.DOWN])
    crouch, flight = (np.sin(np.pi * smoothstep(back, *span)) for span in (_HOP_CROUCHES, _HOP_FLIES))
    arc = (flight - crouch) * _HOP_HEIGHT * length * hops
    shift[:, 0] = shares[:, 0] * retreat - curves[:, Seating.RETREAT]
    shift[:, 2] = shares[:, 2] * rise + arc - curves[:, Seating.DESCENT]
    # Until the seat bears them, they stay low enough for the feet to reach the floor.
    hips, ankles = pose.position_of(legs.hip), pose.position_of(legs.ankle)
    spans = ankles + feet.moves - hips - shift[:, None]
    reach = np.maximum(norm(ankles - hips), _STRAIGHTEST * legs.length)
    lacking = -spans[..., 2] - np.sqrt((reach**2 - spans[..., 0] ** 2 - spans[..., 1] ** 2).clip(0))
    above_seat = hips[..., 2].mean(axis=1) + shift[:, 2] - seating.hips[2] - rise
    drop = (lacking * feet.bearing).max(axis=1).clip(0, _MOST_DROP * length)
    shift[:, 2] -= drop + (np.minimum(drop, above_seat).clip(0) - drop) * smoothstep(back, 0, _HOP_RISES[0])
    return shift, shares


def _foot_targets(
    seating: Seating,
    legs: LegChains,
    pose: JointPose,
    feet: LegTargets,
    seats: Floats,
    shift: Floats,
    shares: Floats,
) -> LegTargets:
    """Returns the feet's targets, as near to their places on the floor as the seat's edge lets them be.

    The body is left where its clips have it, and `seats` have been shifted the other way instead.
    """
    hip, knee, ankle = map(pose.position_of, (legs.hip, legs.knee, legs.ankle))
    goal = ankle + feet.moves - shift[:, None]
    # From here on, a point is its x + zi from the hip, as seen from the side.
    was_knee, was_ankle, foot = ((point - hip) @ np.array([1, 0, 1j]) for point in (knee, ankle, goal))
    thigh, shin = np.abs(was_knee).clip(1e-6), np.abs(was_ankle - was_knee).clip(1e-6)
    edge = seats[:, EDGE_X, None] - hip[..., 0] + 1j * (seats[:, HEIGHT, None] - hip[..., 2])
    span = np.abs(foot).clip(1e-6, np.maximum(np.abs(was_ankle), _STRAIGHTEST * (thigh + shin)))
    slope = np.angle(foot) + np.arccos(((span**2 + thigh**2 - shin**2) / (2 * span * thigh)).clip(-1, 1))
    # Knees whose feet will hang are drawn up in good time, or the edge would jerk them up.
    spare = seats[:, HEIGHT, None] - goal[..., 2] - shin
    will_hang = smoothstep(spare / legs.length, *_WILL_HANG) * smoothstep(shares[:, 2:], 0.05, 1)
    slope += (_HANGING_THIGH - slope).clip(0) * will_hang
    # A short thigh lies level, so that its knee is as far past the edge as can be.
    past_edge = -np.arccos(((edge.real + seating.calf) / thigh).clip(-1, 1))
    slope += (past_edge - slope).clip(0) * smoothstep(shares[:, :1], 0.3, 1)
    under_thigh = np.minimum(edge.real, thigh) + 1j * edge.imag
    thickness = np.interp(under_thigh.real / thigh, np.linspace(0, 1, len(seating.thighs)), seating.thighs)
    new_knee = thigh * np.exp(1j * np.maximum(slope, _clearing_slope(under_thigh, _SQUASH * thickness)))
    behind_edge = (edge.real + np.maximum(seating.calf, _heel_lengths(legs, pose)) - foot.real).clip(0)
    # A foot that stays on the floor is not slid along it.
    clear_of_front = foot.real + behind_edge * will_hang - new_knee.real
    least = np.maximum(-np.arccos((clear_of_front / shin).clip(-1, 1)), np.angle(foot - new_knee))
    # A knee that is well past the edge may draw its foot back under the seat.
    is_near = 1 - smoothstep((new_knee - edge).real / max(seating.calf, 1e-6), 1.5, 3)
    over_edge = _clearing_slope(edge - new_knee, _SQUASH * seating.calf).clip(None, 0)
    shin_slope = least + (over_edge - least).clip(0) * is_near * (edge.imag > foot.imag)
    hanging = (new_knee + shin * np.exp(1j * shin_slope) - foot) * smoothstep(shares[:, 2:], 0, 0.2)
    goal[..., 0] += hanging.real
    goal[..., 2] += hanging.imag.clip(0)
    pitch = (shin_slope + np.pi / 2).clip(0) * smoothstep(hanging.imag / legs.length, *_HANGS)
    tilt = from_axis_angle(_LEFT, -pitch)
    tilt = tilt if feet.tilt is None else multiply(tilt, feet.tilt)
    return LegTargets(goal - ankle, feet.yaw, tilt, feet.up, 0 * feet.bearing)


def _heel_lengths(legs: LegChains, pose: JointPose) -> Floats:
    """Returns how far each foot reaches behind its ankle, as rows x legs."""
    scale = pose.world.scale[:, pose.column_of[legs.ankle]]
    backwards = rotate(inverse(pose.rotation_of(legs.ankle)), np.array([-1.0, 0, 0])) * scale
    return np.asarray(np.einsum("rlk,lpk->rlp", backwards, legs.soles[:, 0]).max(axis=2))


def _clearing_slope(corner: Floats, thickness: Floats | float) -> Floats:
    """Returns the least slope of a limb that passes over and in front of a corner, at x + zi from its top."""
    towards = np.angle(corner * 1j) - np.pi / 2
    slope = towards + np.arcsin((thickness / np.abs(corner).clip(1e-9)).clip(0, 1))
    return np.asarray(np.minimum(slope, _STEEPEST))


def _rest_hands(
    arms: ArmChains, legs: LegChains, before: JointPose, after: JointPose, curves: Floats, limbs: Correction
) -> None:
    """Adds to `limbs` what lays the hands on the thighs, which have turned from one pose to the other."""
    hip, rests = before.position_of(legs.hip), curves[..., Seating.RESTS, None]
    turn = rotation_between(before.position_of(legs.knee) - hip, after.position_of(legs.knee) - hip)
    turn = normalized(turn * rests + np.eye(4)[0] * (1 - rests))
    chain = arms.shoulder, arms.elbow, arms.wrist
    pose = LegPose([*map(before.position_of, chain)], [*map(before.rotation_of, chain)], arms.hinge)
    shoulder, elbow, wrist = pose.positions
    goal = hip + rotate(turn, wrist + curves[..., Seating.TO_THIGH] - hip)
    # A hand that cannot reach so far lies higher up its thigh.
    along = normalized(after.position_of(legs.knee) - hip)
    reach = _STRAIGHTEST * (norm(elbow - shoulder) + norm(wrist - elbow))
    ahead = ((goal - shoulder) * along).sum(axis=-1)
    within = np.sqrt((reach**2 - norm(goal - shoulder) ** 2 + ahead**2).clip(0))
    goal -= along * rests * (ahead - within).clip(0)[..., None]
    still = np.zeros(rests.shape[:2])
    solved = solve_legs(pose, LegTargets(goal - wrist, still, turn, np.tile(UP, (len(hip), 1)), still), (), 0)
    for side, joints in enumerate(np.column_stack(chain).tolist()):
        limbs.rotations |= {joint: turns[:, side] for joint, turns in zip(joints, solved, strict=False)}


def in_seat_frame(feet: LegTargets, rows: Ints, facing: Floats, size: Floats) -> LegTargets:
    """Returns some rows of targets as `fit_to_seats` takes them, given those roots' rotations and sizes."""
    back = inverse(facing)[:, None]
    tilt = None if feet.tilt is None else multiply(back, multiply(feet.tilt[rows], facing[:, None]))
    moves = rotate(back, feet.moves[rows]) / size[:, None, None]
    return LegTargets(moves, feet.yaw[rows], tilt, feet.up[rows], feet.bearing[rows])

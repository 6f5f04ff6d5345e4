"""What is laid over agents' clips: their feet held on the ground, and their heads turned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.matrices import TransformParts
from ...base.quaternions import UP, dot, from_axis_angle, inverse, rotate
from ...base.vectors import forward_of
from ...environment.ground.terrain import Underfoot
from ..playback.layers import CLIPS_B, Layers
from ..playback.seats import SEAT_HEIGHT
from ..posing.seating import Seating
from ..posing.skeleton import LegChains, Skeleton
from ..supports.own_motion import OwnMotion
from .foot_locking import LIFT, YAW, plant_feet
from .foot_placement import LegMotion, place_foot_on_ground
from .gaze import turn_head
from .joint_poses import Correction, JointPose, bend_legs, pose_joints
from .leg_ik import LegTargets
from .moving_supports import plant_on_supports
from .seat_fitting import fit_to_seats, in_seat_frame, relative_seats, seating_curves

_CONTACT, _SWING, _FLOORS = 0, 1, slice(2, 5)  # the columns of `Skeleton.foot_curves`


class BodyMotion(NamedTuple):
    """Agents of one character as their keys will play, with a row for each frame that one is on foot.

    All of it is relative to their supports, as if those stood still.
    """

    spans: list[slice]  # the rows of each unbroken stretch of one agent's frames
    root: TransformParts
    heading: Floats
    pitch: Floats  # radians by which its nose is raised
    gaze: Floats
    tempo: Floats
    gait_share: Floats  # of the pose
    terrain: Underfoot | None  # None on level ground
    fps: float
    seat: Floats  # the recording's channel
    to_stand_point: Floats  # from the root, for one who is at a seat; otherwise zero
    carried: OwnMotion | None = None  # of one agent that is ever on a moving support


def solve_corrections(
    skeleton: Skeleton, layers: Layers, clip_names: Sequence[str], body: BodyMotion
) -> tuple[Correction, Correction]:
    """Returns the correction that locks feet and fits bodies to seats, and the look-at correction."""
    feet, head = Correction(), Correction()
    legs, neck = skeleton.legs, skeleton.neck if body.gaze.any() else None
    ends = [*legs.knee, *legs.ankle, *legs.toe] if legs else []
    ends += [*neck.heads] if neck else []
    at_seat = np.flatnonzero(body.seat[:, SEAT_HEIGHT] * bool(skeleton.seating))
    if not (ends or len(at_seat)):
        return feet, head
    path, targets = body.root.location, None
    if len(at_seat):
        # The clips play at the stand point, while the root goes on to the slot.
        body = body._replace(root=body.root._replace(location=path + body.to_stand_point))
    pose = pose_joints(skeleton, layers, clip_names, body.root, ends or skeleton.tops)
    if legs:
        foot_curves = skeleton.curves_in(skeleton.foot_curves, layers, clip_names)
        standing, to_floor = _feet_before_seats(
            skeleton, pose, layers, clip_names, body, at_seat, foot_curves
        )
        targets = _locked_feet(skeleton, legs, standing, layers, foot_curves, body)
        targets.moves[at_seat] += to_floor
        if body.carried:
            ankles, hips = standing.position_of(legs.ankle), pose.position_of(legs.hip)
            targets = plant_on_supports(targets, ankles, hips, body.carried, body.spans, body.fps)
        feet = bend_legs(skeleton, legs, pose, body.root, targets, body.spans, body.fps)
    if len(at_seat):
        shift = _fit_seats(skeleton, layers, clip_names, body, at_seat, targets, feet)
        pose.world.location[at_seat] += shift[:, None]
    if neck:
        seen = np.where(body.gaze.any(axis=1, keepdims=True), path + body.gaze, np.nan)
        turned = [*neck.heads.tolist(), *([] if neck.neck is None else [neck.neck])]
        frames = {joint: pose.rotation_of(joint) for joint in turned}
        to_targets = seen - pose.position_of(neck.heads[0])
        head.rotations = turn_head(frames, neck, to_targets, body.heading, body.spans, body.fps)
    return feet, head


def _feet_before_seats(
    skeleton: Skeleton,
    pose: JointPose,
    layers: Layers,
    clip_names: Sequence[str],
    body: BodyMotion,
    rows: Ints,
    foot_curves: Floats,
) -> tuple[JointPose, Floats | float]:
    """Returns the pose with the feet on the floor in these rows, and their moves. Updates `foot_curves`.

    Whether a foot hangs depends on the agent's seat, and not on the one that its clip was made for.
    """
    if not (len(rows) and (legs := skeleton.legs)):
        return pose, 0.0
    curves = seating_curves(skeleton, layers.subset(rows), clip_names)
    moves = (
        rotate(body.root.rotation[rows, None], curves[..., Seating.TO_FLOOR]) * body.root.scale[rows, None]
    )
    location = pose.world.location.copy()
    for joints in (legs.ankle, legs.toe):
        location[rows[:, None], pose.column_of[joints]] = pose.position_of(joints)[rows] + moves
    foot_curves[rows] += (skeleton.foot_curves[0] - foot_curves[rows]) * curves[..., Seating.DANGLES, None]
    return pose._replace(world=pose.world._replace(location=location)), moves


def _fit_seats(
    skeleton: Skeleton,
    layers: Layers,
    clip_names: Sequence[str],
    body: BodyMotion,
    rows: Ints,
    targets: LegTargets | None,
    correction: Correction,
) -> Floats:
    """Fits these rows of the correction to their seats. Returns the shifts from their stand points."""
    facing, size = body.root.rotation[rows], np.maximum(body.root.scale[rows, 0], 1e-6)
    feet = targets and in_seat_frame(targets, rows, facing, size)
    fit = fit_to_seats(skeleton, layers.subset(rows), clip_names, relative_seats(body.seat[rows], size), feet)
    shift = fit.shift + rotate(inverse(facing), body.to_stand_point[rows]) / size[:, None]
    fit.limbs.translations |= dict.fromkeys(skeleton.tops, shift)
    correction.overwrite(rows, fit.limbs, len(body.seat))
    return rotate(facing, fit.shift) * size[:, None]


def _locked_feet(
    skeleton: Skeleton,
    legs: LegChains,
    pose: JointPose,
    layers: Layers,
    foot_curves: Floats,
    body: BodyMotion,
) -> LegTargets:
    position, size = body.root.location, np.maximum(body.root.scale[:, 0], 1e-6)
    idle_blend, fps = layers.idle_blend, body.fps
    # At a quicker tempo, strides are shorter.
    shortening = foot_curves[..., _SWING] * ((1 - idle_blend) * (1 / body.tempo - 1))[:, None]
    floors = foot_curves[..., _FLOORS]
    floors += (skeleton.foot_curves[0, :, _FLOORS] - floors) * idle_blend[:, None, None]
    level, pitch = forward_of(body.heading), body.pitch[:, None]
    ahead, up = level * np.cos(pitch) + UP * np.sin(pitch), UP * np.cos(pitch) - level * np.sin(pitch)
    shift = shortening[..., None] * (ahead * size[:, None])[:, None]
    ankles = pose.position_of(legs.ankle)
    feet = np.stack([ankles, pose.position_of(legs.toe)], axis=2) + shift[:, :, None]
    heights = dot(feet - position[:, None, None], up[:, None, None])
    # From here on, all is as if the plane that the body stands on were level.
    feet[..., :2] -= heights[..., None] * up[:, None, None, :2]
    feet[..., 2] = heights - floors[..., :2] * size[:, None, None]
    feet, heading = np.ascontiguousarray(feet), np.ascontiguousarray(body.heading)
    is_down, upper = foot_curves[..., _CONTACT] >= 0.5, layers.weight[:, CLIPS_B]
    in_gait, in_blend, offsets = (
        body.gait_share > 0.5,
        (upper > 0) & (upper < 1),
        np.empty((*is_down.shape, 4)),
    )
    for span in body.spans:
        state = feet[span], heading[span], is_down[span], in_gait[span], in_blend[span]
        offsets[span] = plant_feet(*state, legs.length * size[span].max(), fps)
    # A blend of two poses can reach below both.
    offsets[..., LIFT] -= np.minimum(feet[..., 2].min(axis=2), 0)
    if len(rows := np.flatnonzero(in_blend | (idle_blend > 0))):
        soles = heights[rows] + _lowest_offsets(legs, pose, rows, up[rows])
        sunk = floors[rows, :, 2] * size[rows, None] - soles.min(axis=2)
        offsets[rows, :, LIFT] = np.maximum(offsets[rows, :, LIFT], sunk)
    moves, tilt = shift + offsets[..., :YAW], None
    if body.terrain:
        moves[..., 2] -= dot(offsets[..., :LIFT], up[:, None, :2]) / up[:, None, 2]
        moves += offsets[..., LIFT, None] * (up - UP)[:, None]
        toes = rotate(from_axis_angle(UP, offsets[..., YAW]), feet[:, :, 1] - feet[:, :, 0])
        tilt = np.empty((*is_down.shape, 4))
        for span in body.spans:
            for leg, length in enumerate(legs.length * size[span].max()):
                lift = offsets[span, leg, LIFT]
                motion = LegMotion(
                    ankle=ankles[span, leg] + moves[span, leg],
                    height=heights[span, leg, 0] + lift,
                    sole=feet[span, leg, :, 2] + lift[:, None],
                    toe=toes[span, leg, :2],
                    is_down=is_down[span, leg],
                    length=length,
                )
                where = position[span], level[span, :2], up[span]
                onto_ground, tilt[span, leg] = place_foot_on_ground(body.terrain, *where, motion, fps)
                moves[span, leg] += onto_ground
    return LegTargets(moves, offsets[..., YAW], tilt, up, is_down * 1.0)


def _lowest_offsets(legs: LegChains, pose: JointPose, rows: Ints, up: Floats) -> Floats:
    """Returns how high the lowest point of each ankle's and toe's mesh is above it, as rows x legs x 2."""
    columns = np.ix_(rows, pose.column_of[np.column_stack([legs.ankle, legs.toe]).ravel()])
    ups = rotate(inverse(pose.world.rotation[columns]), up[:, None]) * pose.world.scale[columns]
    heights = legs.soles.reshape(ups.shape[1], -1, 3) @ ups.transpose(1, 2, 0)
    return heights.min(axis=1).T.reshape(len(rows), -1, 2)

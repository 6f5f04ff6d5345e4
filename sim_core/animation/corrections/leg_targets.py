"""Decides where each foot is to be: in the stride that its agent takes, locked, and on the real ground."""

import numpy as np

from ...base.arrays import Bools, Floats, Ints, smooth_upper_envelope, smoothed
from ...base.quaternions import UP, dot, from_axis_angle, inverse, rotate
from ...base.vectors import forward_of, xy_lengths
from ..playback.layers import CLIPS_B, Layers
from ..posing.skeleton import FootCurves, LegChains, Skeleton, Sole
from .body_motion import BodyMotion
from .climbing import Climbing
from .foot_locking import LIFT, YAW, plant_feet
from .foot_placement import BodyOnGround, LegMotion, place_foot_on_ground
from .joint_poses import JointPose
from .leg_ik import LegTargets
from .stride_warping import stride_offsets

# In lengths of a leg: between these heights of a foot's ground from the body's, it begins to climb.
_UNEVEN = (0.01, 0.035)
_UNEVEN_TIME, _STAIRS_TIME = 1.0, 0.3  # seconds before and after
_RUNNING = (2.3, 2.8)  # metres a second between which knees may bend deeply again
_WHOLLY = 0.95  # of a blend


def locked_feet(
    skeleton: Skeleton,
    legs: LegChains,
    pose: JointPose,
    layers: Layers,
    foot_curves: Floats,
    body: BodyMotion,
) -> LegTargets:
    """Returns the targets of the feet in a pose. `foot_curves` are the layers' blend of the skeleton's."""
    position, size = body.root.location, np.maximum(body.root.scale[:, 0], 1e-6)
    idle_blend, fps = layers.idle_blend, body.fps
    floors = foot_curves[..., FootCurves.FLOORS]
    floors += (skeleton.foot_curves[0, :, FootCurves.FLOORS] - floors) * idle_blend[:, None, None]
    level, pitch = forward_of(body.heading), body.pitch[:, None]
    ahead, up = level * np.cos(pitch) + UP * np.sin(pitch), UP * np.cos(pitch) - level * np.sin(pitch)
    axes = np.stack([ahead, forward_of(body.heading + np.pi / 2), up], axis=1) * size[:, None, None]
    shift = stride_offsets(skeleton, foot_curves, foot_curves[..., FootCurves.SWING], layers) @ axes
    ankles = pose.position_of(legs.ankle)
    feet = np.stack([ankles, pose.position_of(legs.toe)], axis=2) + shift[:, :, None]
    heights = dot(feet - position[:, None, None], up[:, None, None])
    # From here on, all is as if the plane that the body stands on were level.
    feet[..., :2] -= heights[..., None] * up[:, None, None, :2]
    feet[..., 2] = heights - floors[..., :2] * size[:, None, None]
    feet, heading = np.ascontiguousarray(feet), np.ascontiguousarray(body.heading)
    upper = layers.weight[:, CLIPS_B]
    in_gait, in_blend = body.gait_share > 0.5, (upper > 0) & (upper < 1)
    is_down = _contacts(foot_curves[..., FootCurves.CONTACT], in_blend & (body.gait_share < _WHOLLY))
    offsets = np.empty((*is_down.shape, 4))
    for span in body.spans:
        state = feet[span], heading[span], is_down[span], in_gait[span], in_blend[span]
        offsets[span] = plant_feet(*state, legs.length * size[span].max(), fps)
    # A blend of two poses can reach below both.
    offsets[..., LIFT] -= np.minimum(feet[..., 2].min(axis=2), 0)
    if len(rows := np.flatnonzero(in_blend | (idle_blend > 0))):
        soles = heights[rows] + _lowest_offsets(legs, pose, rows, up[rows])
        sunk = floors[rows, :, 2] * size[rows, None] - soles.min(axis=2)
        offsets[rows, :, LIFT] = np.maximum(offsets[rows, :, LIFT], sunk)
    targets = LegTargets(shift + offsets[..., :YAW], offsets[..., YAW], None, up, is_down * 1.0)
    if not body.terrain:
        return targets
    targets.moves[..., 2] -= dot(offsets[..., :LIFT], up[:, None, :2]) / up[:, None, 2]
    targets.moves[:] += offsets[..., LIFT, None] * (up - UP)[:, None]
    toes = rotate(from_axis_angle(UP, offsets[..., YAW]), feet[:, :, 1] - feet[:, :, 0])
    toes[..., 2] = heights[..., 1] - heights[..., 0]
    lift, is_timed = offsets[..., LIFT], in_gait[:, None] & (len(legs.hip) == 2)
    swing = np.where(is_timed, foot_curves[..., FootCurves.SWING], np.nan)
    motion = LegMotion(
        ankles + targets.moves, heights[..., 0] + lift, feet[..., 2] + lift[..., None], toes, is_down, swing
    )
    return _on_terrain(legs, targets, motion, body)


def _contacts(contact: Floats, starts_or_stops: Bools) -> Bools:
    """Returns which feet are down, as rows x legs, from the blend of the clips' contacts.

    A first or last step takes all the time that its gait gives it. Cut halfway through the blend with the
    standing clip, it would be a flick.
    """
    is_up, is_firm = contact < 0.5, contact >= _WHOLLY
    is_carried = starts_or_stops & (2 * is_firm.sum(axis=1) >= contact.shape[1])
    is_free = is_up | (~is_firm & is_carried[:, None])
    for leg in range(contact.shape[1]):
        swing = np.cumsum(~is_free[:, leg])
        is_up[:, leg] = is_free[:, leg] & (np.bincount(swing, is_up[:, leg]) > 0)[swing]
    return ~is_up


def _on_terrain(legs: LegChains, targets: LegTargets, motion: LegMotion, body: BodyMotion) -> LegTargets:
    """Returns the targets moved from the plane that the body stands on to the real ground."""
    assert body.terrain
    shape, level, position = motion.is_down.shape, forward_of(body.heading, 2), body.root.location
    (tilt, toe_turn), (headroom, uneven) = np.empty((2, *shape, 4)), np.empty((2, *shape))
    (upright, on_stairs), in_gait = np.zeros((2, shape[0])), body.gait_share > 0.5
    for span in body.spans:
        size = max(body.root.scale[span, 0].max(), 1e-6)
        for leg, (sole, length) in enumerate(zip(legs.outlines * size, legs.length * size, strict=True)):
            feet_down = motion.is_down[span].sum(axis=1)
            where = BodyOnGround(position[span], level[span], targets.up[span], in_gait[span], feet_down)
            of_leg = LegMotion._make(part[span, leg] for part in motion)
            placed = place_foot_on_ground(body.terrain, where, of_leg, Sole(*sole), length, body.fps)
            targets.moves[span, leg] += placed.move
            on_stairs[span] += placed.changes_treads / shape[1]
            tilt[span, leg], toe_turn[span, leg], headroom[span, leg] = (
                placed.tilt,
                placed.toe_turn,
                placed.headroom,
            )
            uneven[span, leg] = np.interp(np.abs(placed.ground) / length, _UNEVEN, (0, 1))
        if shape[1] == 2 and uneven[span].any():
            on_stairs[span] = smoothed(
                on_stairs[span], min(round(_STAIRS_TIME * body.fps), span.stop - span.start - 1)
            )
            speed = np.append(0, xy_lengths(np.diff(position[span], axis=0))) * body.fps / size
            walking = uneven[span].max(axis=1) * np.interp(speed, _RUNNING, (1, 0))
            upright[span] = (2 * smooth_upper_envelope(walking, round(_UNEVEN_TIME * body.fps))).clip(0, 1)
    climbing = Climbing(
        upright[:, None], on_stairs * upright, (1 - body.gait_share[:, None]).clip(0, 1), headroom, toe_turn
    )
    return targets._replace(tilt=tilt, bearing=motion.is_down * 1.0, climbing=climbing)


def _lowest_offsets(legs: LegChains, pose: JointPose, rows: Ints, up: Floats) -> Floats:
    """Returns how high the lowest point of each ankle's and toe's mesh is above it, as rows x legs x 2."""
    columns = np.ix_(rows, pose.column_of[np.column_stack([legs.ankle, legs.toe]).ravel()])
    ups = rotate(inverse(pose.world.rotation[columns]), up[:, None]) * pose.world.scale[columns]
    heights = legs.soles.reshape(ups.shape[1], -1, 3) @ ups.transpose(1, 2, 0)
    return heights.min(axis=1).T.reshape(len(rows), -1, 2)

"""What is laid over an agent's clips: its feet held on the ground, and its head turned."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.quaternions import UP, dot, from_axis_angle, inverse, multiply, rotate
from ...base.vectors import forward_of
from ...environment.ground.terrain import Terrain
from ..playback.nla_strips import AgentAnimation, GaitBlend, StripPlan
from .foot_locking import LIFT, YAW, plant_feet
from .foot_placement import LegMotion, place_foot_on_ground
from .gaze import turn_head
from .leg_ik import solve_legs
from .skeleton import CorrectionSkeleton, LegChains, NlaTrackSamples, WorldPose, blend_tracks

_RIGHT = np.array([0.0, -1.0, 0.0])
_CONTACT, _SWING, _ANKLE_FLOOR, _TOE_FLOOR = range(4)  # the columns of `CorrectionSkeleton.foot_curves`


@dataclass
class Correction:
    """What is added to the clips' pose: by joint, an array with a row for each frame of one life."""

    rotations: dict[int, Floats] = field(default_factory=dict)  # in its own frame
    translations: dict[int, Floats] = field(default_factory=dict)  # in its parent's frame, at size 1
    drop: Floats | None = None  # of the whole body, likewise


class BodyMotion(NamedTuple):
    """An agent on each frame as its keys will play, which is not quite as it was recorded."""

    position: Floats
    heading: Floats
    size: Floats
    gaze: Floats
    pitch: Floats  # radians by which its nose is raised
    terrain: Terrain | None  # None on level ground
    aloft: Bools


class KeyedAgent(NamedTuple):
    body: BodyMotion
    clips: list[StripPlan]
    gestures: list[StripPlan]
    gaits: GaitBlend


def solve_corrections(
    skeleton: CorrectionSkeleton, animation: AgentAnimation, agent: KeyedAgent, life: slice
) -> tuple[Correction, Correction]:
    """Returns the foot-lock correction and the look-at correction for one life of an agent."""
    frames, gaze = np.arange(life.start, life.stop), agent.body.gaze[life]
    feet, head = Correction(), Correction()
    neck = skeleton.neck if gaze.any() else None
    if not (skeleton.legs or neck):
        return feet, head
    body = WorldPose(agent.body.position[life], from_axis_angle(UP, agent.body.heading[life]))
    if agent.body.pitch.any():
        nose_up = from_axis_angle(_RIGHT, agent.body.pitch[life])
        body = body._replace(rotation=multiply(body.rotation, nose_up))
    clips = skeleton.sample_tracks(agent.clips, frames)
    gestures = skeleton.sample_tracks(agent.gestures, frames) if neck and agent.gestures else []
    local = blend_tracks(skeleton.poses, clips, agent.gaits.idle_blend[life])
    pose = skeleton.local_to_world(local, gestures, body, agent.body.size[life])
    if skeleton.legs:
        feet = _lock_feet(skeleton, skeleton.legs, pose, clips, animation, agent, frames)
    if neck:
        targets = np.where(gaze.any(axis=1, keepdims=True), body.position + gaze, np.nan)
        head.rotations = turn_head(pose, neck, targets, agent.body.heading[life], animation.fps)
    return feet, head


def _lock_feet(
    skeleton: CorrectionSkeleton,
    legs: LegChains,
    pose: WorldPose,
    clips: list[NlaTrackSamples],
    animation: AgentAnimation,
    agent: KeyedAgent,
    frames: Ints,
) -> Correction:
    heading, size = agent.body.heading[frames], np.maximum(agent.body.size[frames], 1e-6)
    foot_curves = blend_tracks(skeleton.foot_curves, clips, np.zeros(len(frames)))
    idle_blend = agent.gaits.idle_blend[frames]
    # At a quicker tempo, strides are shorter.
    shortening = foot_curves[..., _SWING] * ((1 - idle_blend) * (1 / animation.tempo - 1))[:, None]
    floors = foot_curves[..., _ANKLE_FLOOR:]
    floors += (skeleton.foot_curves[0, :, _ANKLE_FLOOR:] - floors) * idle_blend[:, None, None]
    position, pitch = agent.body.position[frames], agent.body.pitch[frames, None]
    level = forward_of(heading)
    ahead, up = level * np.cos(pitch) + UP * np.sin(pitch), UP * np.cos(pitch) - level * np.sin(pitch)
    shift = shortening[..., None] * (ahead * size[:, None])[:, None]

    feet = np.stack([pose.position[:, legs.ankle], pose.position[:, legs.toe]], axis=2) + shift[:, :, None]
    heights = dot(feet - position[:, None, None], up[:, None, None])
    # From here on, all is as if the plane that the body stands on were level.
    feet[..., :2] -= heights[..., None] * up[:, None, None, :2]
    feet[..., 2] = heights - floors * size[:, None, None]
    is_down = foot_curves[..., _CONTACT] >= 0.5
    in_gait, in_blend = agent.gaits.weight[frames] > 0.5, (clips[1].weight > 0) & (clips[1].weight < 1)
    lengths, fps = legs.length * size.max(), animation.fps
    offsets = plant_feet(np.ascontiguousarray(feet), heading, is_down, in_gait, in_blend, lengths, fps)
    # A blend of two poses can reach below both.
    offsets[..., LIFT] -= np.minimum(feet[..., 2].min(axis=2), 0)
    moves, tilt = shift + offsets[..., :YAW], None
    if terrain := agent.body.terrain:
        moves[..., 2] -= dot(offsets[..., :LIFT], up[:, None, :2]) / up[:, None, 2]
        moves += offsets[..., LIFT, None] * (up - UP)[:, None]
        tilt = np.empty((*is_down.shape, 4))
        for leg, ankle in enumerate(legs.ankle.tolist()):
            lift, twist = offsets[:, leg, LIFT], from_axis_angle(UP, offsets[:, leg, YAW])
            motion = LegMotion(
                ankle=pose.position[:, ankle] + moves[:, leg],
                height=heights[:, leg, 0] + lift,
                sole=feet[:, leg, :, 2] + lift[:, None],
                toe=rotate(twist, feet[:, leg, 1] - feet[:, leg, 0])[:, :2],
                is_down=is_down[:, leg],
                length=legs.length[leg] * size.max(),
            )
            onto_ground, tilt[:, leg] = place_foot_on_ground(terrain, position, level[:, :2], up, motion, fps)
            moves[:, leg] += onto_ground
    wanted = pose.position[:, legs.ankle] + moves
    solved = solve_legs(pose, legs, wanted, offsets[..., YAW], tilt, up, is_down, fps)

    correction = Correction(drop=solved.drop / size)
    for leg, (hip, knee, ankle) in enumerate(np.column_stack([legs.hip, legs.knee, legs.ankle]).tolist()):
        is_loose = not _is_descendant(skeleton.parents, ankle, knee)
        foot = solved.loose_ankle if is_loose else solved.ankle
        correction.rotations |= {hip: solved.hip[:, leg], knee: solved.knee[:, leg], ankle: foot[:, leg]}
        if is_loose:
            move = (moves[:, leg] + solved.drop[:, None] * up) / size[:, None]
            correction.translations[ankle] = rotate(inverse(pose.rotation[:, skeleton.parents[ankle]]), move)
    return correction


def _is_descendant(parents: Ints, joint: int, ancestor: int) -> bool:
    while joint > ancestor:
        joint = parents[joint]
    return joint == ancestor

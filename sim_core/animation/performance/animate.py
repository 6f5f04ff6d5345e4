"""Turns a recording into performances, in batches of agents. Outputs only write what is decided here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...agents.heights import STAND_IN_HEIGHT
from ...base.arrays import Bools, Floats, Ints, equal_runs
from ...base.columns import NONE
from ...base.matrices import TransformParts, compose
from ...base.vectors import forward_of, xy_lengths
from ...environment.ground.terrain import Underfoot
from ...recording.recording import Recording, select_agents
from ...scene.model import Scene
from ..corrections.body_motion import BodyMotion
from ..corrections.corrections import solve_corrections
from ..corrections.terrain_adaptation import (
    height_and_pitch_on_ground,
    height_and_pitch_on_supports,
    tilt_offset,
)
from ..playback.clip_runs import STRIDES, clip_facts
from ..playback.key_reduction import Keyframes, evaluate_keys, linear_keys, lives_of
from ..playback.layers import CLIPS_B, BatchStrips, Layers, blank_layers, body_shares, layers_of, strips_in
from ..playback.nla_strips import StripPlan, plan_strips
from ..playback.seats import TO_STAND
from ..posing.skeleton import Skeleton
from ..ragdolls.limp_poses import LimpPoses, limp_poses
from ..ragdolls.node_poses import skeleton_poses
from ..ragdolls.plain_lying import lay_plain_falls
from ..ragdolls.stepping_over import GroundWithBodies, LyingBodies
from ..supports.carried_ground import CarriedGround, ShotGround
from ..supports.carriers import turned
from ..vehicles.chassis import Chassis
from ..vehicles.playing import ROOT_SLACK, JointCurve, drive_agent, joint_curves
from .correction_keys import CorrectionCurve, apply_curves, correction_curves
from .fall_keys import AgentFalls, falls_of_agent, root_keys_with_falls
from .posture_keys import posture_curves, posture_of
from .root_keys import HEADING, TURN_X, TURN_Y, RootKeys, root_keys, root_transforms

_ROWS_PER_BATCH = 8192  # few enough to stay in the processor's cache, and for a batch to take a blink
_IDLE_BLEND_TOLERANCE = 0.01
_SHUFFLING = 0.05  # metres a second, at which one that plays no gait has to step
_BRISK, _LEAST_SLACK = (
    1.2,
    0.3,
)  # below so many metres a second, the foot lock's keys are finer, to this share

# Takes a batch and an agent's column in it, and returns the factor on the agent's size on each frame.
ScaleOf = Callable[[Recording, int], Floats]


class AnimatedCharacter(NamedTuple):
    """What animating needs to know of a character, beyond the scene's own description of it."""

    skeleton: Skeleton | None = None  # None if it has no clips
    wheelbase: Floats | None = None  # see `wheelbase_of`
    chassis: Chassis | None = None  # of a vehicle


@dataclass(eq=False)
class AgentPerformance:
    """All that one agent plays. Frames count from 0, and arrays have a row for each frame of the shot."""

    agent: int  # its index in the recording
    batch: Recording  # a few agents, among which it is number `column`
    column: int
    skeleton: Skeleton | None
    lives: list[tuple[int, int]]  # empty if it never appears
    path: RootKeys
    size: Floats
    layers: Layers  # as the strips' keys play
    strips: tuple[list[StripPlan], list[StripPlan]] = field(default_factory=lambda: ([], []))  # by layer
    idle_blend: Keyframes | None = None
    posture: list[CorrectionCurve] = field(default_factory=list)
    foot_lock: list[CorrectionCurve] = field(default_factory=list)
    look: list[CorrectionCurve] = field(default_factory=list)
    falls: AgentFalls | None = None
    lying: Floats | None = None  # by frame: how far a fall without a ragdoll is laid along uneven ground
    limp: LimpPoses | None = None  # of its Ragdoll track, which replaces all those above
    swing: list[CorrectionCurve] = field(default_factory=list)
    mounts: list["AgentPerformance"] = field(default_factory=list)  # of one that has chains
    chassis: Chassis | None = None
    joint_channels: Floats | None = None  # of a vehicle, as frames x joints x channels
    joint_curves: list[list[JointCurve]] = field(default_factory=list)

    def world_poses(self) -> Floats:
        """Returns every joint's world matrix, in metres, as frames x joints. It holds while it is alive."""
        assert self.skeleton
        return compose(self.skeleton.world_poses(self.local_poses(), self.root_transforms()))

    def local_poses(self) -> Floats:
        """Returns the skeleton's local pose on each frame, as all the tracks leave it."""
        assert self.skeleton
        local, root = self.skeleton.local_poses(self.layers, self.batch.clip_names), self.root_transforms()
        for curves in filter(None, (self.posture, self.foot_lock, self.look)):
            apply_curves(self.skeleton, curves, local, root)
        if self.limp:
            frames = np.flatnonzero(self.limp.rows != NONE)
            local[frames] = skeleton_poses(self.skeleton, self.limp.poses)[self.limp.rows[frames]]
        if self.swing:
            apply_curves(self.skeleton, self.swing, local, root)
        return local

    def add_falls(self) -> None:
        """Poses the skeleton through the agent's falls. Call it once, when the tracks below are complete."""
        if self.skeleton and self.falls and not self.falls.is_rigid:
            below = self.local_poses(), self.root_transforms()
            self.limp = limp_poses(self.skeleton, self.falls.spans, *below, self.batch.fps)

    def vehicle_matrices(self) -> Floats:
        """Returns frames x joints x 4 x 4: what takes each of a vehicle's joints from rest to the world."""
        assert self.chassis and self.joint_channels is not None
        matrices = self.chassis.joint_matrices(compose(self.root_transforms()), self.joint_channels)
        return matrices @ np.linalg.inv([joint.rest for joint in self.chassis.joints])

    def root_transforms(self) -> TransformParts:
        return root_transforms(self.path.played, self.size)


def animate(
    scene: Scene,
    recording: Recording,
    characters: Mapping[str, AnimatedCharacter],
    agents: Ints,
    scale_of: ScaleOf | None = None,
) -> Iterator[AgentPerformance]:
    """Yields the performance of each of these agents, which must rise.

    None depends on any other agent, except on the bodies that it steps over.
    """
    ground, facts = ShotGround(scene, recording), clip_facts(scene, recording)
    bodies = LyingBodies(scene, recording)
    by_index = [*(characters[name] for name in recording.character_names), AnimatedCharacter()]
    size = max(_ROWS_PER_BATCH // recording.frames, 1)
    for first in range(0, len(agents), size):
        batch, performances = select_agents(recording, agents[first : first + size]), []
        for column, agent in enumerate(agents[first : first + size].tolist()):
            character, lives = by_index[batch.character[column]], lives_of(batch.alive[:, column])
            sizes = batch.size[column] * (scale_of(batch, column) if scale_of else np.ones(batch.frames))
            if character.chassis:
                performances.append(_driven(character.chassis, ground, agent, batch, column, lives, sizes))
                continue
            path, layers = (
                _path_of(scene, ground, character, batch, column, lives),
                blank_layers(batch.frames),
            )
            lying = None
            if ground.terrain:
                lying = lay_plain_falls(path, scene, batch, column, character.skeleton, ground.terrain)
            if falls := falls_of_agent(scene, batch, column, character.skeleton, ground.terrain):
                falls.lay_on_ground(path)
            keys = root_keys_with_falls(path, lives or [(0, 1)], falls)
            performances.append(
                AgentPerformance(
                    agent,
                    batch,
                    column,
                    character.skeleton,
                    lives,
                    keys,
                    sizes,
                    layers,
                    falls=falls,
                    lying=lying,
                )
            )
        has_clips = np.array([performance.skeleton is not None for performance in performances])
        if has_clips.any():
            strips = strips_in(scene, batch, facts, has_clips)
            _add_strips(performances, strips)
            for index in np.unique(strips.motion.character).tolist():
                alike = [each for each in performances if batch.character[each.column] == index]
                for group, underfoot in _grouped_by_ground(alike, ground, bodies):
                    _add_corrections(scene, group, strips, underfoot)
        yield from performances


def _driven(
    chassis: Chassis,
    ground: ShotGround,
    agent: int,
    batch: Recording,
    column: int,
    lives: list[tuple[int, int]],
    size: Floats,
) -> AgentPerformance:
    """Returns the performance of a vehicle."""
    (root, channels), keyed = drive_agent(chassis, ground, batch, column, lives, size), lives or [(0, 1)]
    path = root_keys(
        root[:, :TURN_X], root[:, HEADING], -root[:, TURN_Y], -root[:, TURN_X], keyed, ROOT_SLACK
    )
    performance = AgentPerformance(agent, batch, column, None, lives, path, size, blank_layers(batch.frames))
    performance.chassis, performance.joint_channels = chassis, channels
    performance.joint_curves = joint_curves(chassis, channels, keyed)
    return performance


def _path_of(
    scene: Scene,
    ground: ShotGround,
    character: AnimatedCharacter,
    batch: Recording,
    column: int,
    lives: list[tuple[int, int]],
) -> Floats:
    """Returns an agent's path as frames x channels, adapted to the terrain and to the tilt of its body."""
    position, slope = batch.position[:, column].copy(), np.zeros(batch.frames)
    heading, pitch, roll = batch.heading[:, column], batch.pitch[:, column], batch.roll[:, column]
    index, size = batch.character[column], batch.size[column]
    wheelbase = None if character.wheelbase is None else character.wheelbase * size
    for life in (slice(*life) for life in lives):
        if carried := ground.carried(batch, column, life, position[life].copy()):
            position[life, 2], slope[life] = height_and_pitch_on_supports(
                carried, heading[life], batch.aloft[life, column], wheelbase, batch.fps
            )
        elif ground.terrain:
            position[life, 2], slope[life] = height_and_pitch_on_ground(
                ground.terrain, position[life], heading[life], batch.aloft[life, column], wheelbase, batch.fps
            )
    if character.skeleton and not character.skeleton.seating and batch.storage.has_channel("seat"):
        # One that cannot sit stays in front of its seat.
        position += forward_of(heading) * batch.seat[:, column, TO_STAND, None]
    height = index != NONE and scene.characters[batch.character_names[index]].height
    position += tilt_offset(heading, pitch, roll, (height or STAND_IN_HEIGHT) * size)
    return np.column_stack([position, 0.0 - roll, 0.0 - (slope + pitch), heading])


def _add_strips(performances: list[AgentPerformance], strips: BatchStrips) -> None:
    """Gives a batch's performances their strips, their idle blend, and the layers that those keys play."""
    lives, batch = strips.motion.lives, performances[0].batch
    for layer, of_layer in enumerate(strips.by_layer):
        plans = plan_strips(strips, of_layer, batch.clip_names)
        for column, plan in zip(lives.agent[of_layer.life].tolist(), plans, strict=True):
            performances[column].strips[layer].append(plan)
    layers = layers_of(strips)
    for life, (column, first, length, _) in enumerate(zip(*lives, strict=True)):
        for by_frame, by_row in zip(performances[column].layers, layers, strict=True):
            by_frame[first : first + length] = by_row[lives.rows(life)]
    for performance in performances:
        keys = linear_keys(performance.layers.idle_blend.astype(float), _IDLE_BLEND_TOLERANCE)
        performance.idle_blend = keys if keys.values.any() else None
        performance.layers.idle_blend[:] = evaluate_keys(keys, batch.frames)


def _grouped_by_ground(
    performances: list[AgentPerformance], ground: ShotGround, bodies: LyingBodies
) -> Iterator[tuple[list[AgentPerformance], Underfoot | None]]:
    """Yields each agent that meets moving supports or bodies with a ground of its own, then the others."""
    others = []
    for each in performances:
        if carried := ground.carried(each.batch, each.column, slice(0, None), each.path.played[:, :TURN_X]):
            yield [each], carried
        elif (legs := each.skeleton and each.skeleton.legs) and (
            crossed := bodies.crossed_by(each.agent, each.batch, each.column)
        ):
            path, leg = each.path.played[:, :TURN_X], legs.length.mean() * each.batch.size[each.column]
            yield [each], GroundWithBodies(ground.terrain, crossed, path, leg, each.batch.fps)
        else:
            others.append(each)
    if others:
        yield others, ground.terrain


def _add_corrections(
    scene: Scene, performances: list[AgentPerformance], strips: BatchStrips, terrain: Underfoot | None
) -> None:
    """Solves posture, foot locking and gaze for a batch's agents of one character, while they are on foot."""
    skeleton, batch = performances[0].skeleton, performances[0].batch
    assert skeleton
    columns = np.array([performance.column for performance in performances])
    is_on_foot: Bools = (batch.alive & ~batch.aloft)[:, columns].T
    owner, frame = np.nonzero(is_on_foot)
    if not (len(frame) and (skeleton.legs or skeleton.neck or skeleton.seating or skeleton.trunk)):
        return

    def rows_of(by_frame: list[Floats]) -> Floats:
        return np.stack(by_frame)[is_on_foot]

    layers = Layers._make(map(rows_of, map(list, zip(*(each.layers for each in performances), strict=True))))
    path = rows_of([each.path.played for each in performances])
    is_gait = strips.facts.table[batch.character[columns[0]], layers.clip[:, : CLIPS_B + 1], STRIDES] > 0
    seat, to_stand_point = batch.seat[frame, columns[owner]], np.zeros((len(frame), 3))
    if len(at := np.flatnonzero(seat.any(axis=1))):
        there = frame[at], columns[owner[at]]
        stand_point = batch.position[there] + forward_of(batch.heading[there]) * seat[at, TO_STAND, None]
        to_stand_point[at, :2] = (stand_point - path[at, :TURN_X])[:, :2]
    gaze, own = batch.gaze[frame, columns[owner]], None
    if isinstance(terrain, CarriedGround):
        own = terrain.motion.subset(is_on_foot[0])
        path[:, :TURN_X], path[:, HEADING] = own.position, path[:, HEADING] - own.turn
        gaze, to_stand_point[:] = turned(gaze, -own.turn), turned(to_stand_point, -own.turn)
    body = BodyMotion(
        # Rows of consecutive frames of one agent are equally far from their own numbers.
        spans=[slice(*run) for run in equal_runs(owner * (batch.frames + 1) + frame - np.arange(len(frame)))],
        root=root_transforms(path, rows_of([each.size for each in performances])),
        heading=path[:, HEADING],
        pitch=-path[:, TURN_Y],
        gaze=gaze,
        gait_share=(body_shares(layers) * is_gait).sum(axis=1),
        terrain=terrain,
        fps=batch.fps,
        seat=seat,
        to_stand_point=to_stand_point,
        carried=own,
    )
    body = body._replace(posture=posture_of(scene, batch, (frame, columns[owner]), skeleton, layers, body))
    feet, head = solve_corrections(skeleton, layers, batch.clip_names, body)
    for number, performance in enumerate(performances):
        rows = slice(*np.searchsorted(owner, [number, number + 1]))
        slack = _foot_lock_slack(path[rows], body.gait_share[rows], batch.fps)
        if performance.lying is not None:
            # Feet that reach for the treads would bend the knees of one who lies into the stairs.
            feet.fade(rows, performance.lying[frame[rows]])
        if body.posture:
            performance.posture = list(
                posture_curves(skeleton, body.posture, rows, frame[rows], batch.frames, slack)
            )
        performance.foot_lock = list(
            correction_curves(skeleton, feet, rows, frame[rows], batch.frames, slack)
        )
        performance.look = list(correction_curves(skeleton, head, rows, frame[rows], batch.frames))


def _foot_lock_slack(path: Floats, gait_share: Floats, fps: float) -> float:
    """Returns a factor on the tolerance of an agent's keys, since an error shows more in a slow walk."""
    steps = xy_lengths(np.diff(path[:, :TURN_X], axis=0))
    steps = (
        steps[gait_share[1:] > 0.5] if gait_share.max(initial=0) > 0.5 else steps[steps * fps > _SHUFFLING]
    )
    return float(np.clip(np.median(steps) * fps / _BRISK, _LEAST_SLACK, 1)) if len(steps) else 1.0

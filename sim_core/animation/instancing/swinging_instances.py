"""Swings the chains of instances, which share their poses.

Each clip is swung once in each of a few steady airs, and a pose takes the swing of its clips at their times.
An instance keeps one air for all its life, so that its chains never jump.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.easing import smoothstep
from ...base.matrices import compose, with_continuous_signs
from ...base.vectors import as_complex, from_complex
from ...recording.modes import is_aloft
from ...recording.recording import Recording
from ...scene.character import Clip
from ...scene.model import Scene
from ..corrections.joint_poses import Correction, roots_at_origin
from ..playback.agent_rows import Lives, channel_rows
from ..playback.layers import CLIPS_A, CLIPS_B, Layers, blank_layers, body_shares
from ..posing.skeleton import Skeleton
from ..swinging.air import Air
from ..swinging.solving import Swing, SwungBodies
from .foot_holding import InstanceRows
from .pose_clustering import farthest_point_sampling, nearest_among

_MOST_AIRS, _ALIKE = 6, 0.45  # The second is a share of the fastest air.
_CALM = 0.5  # metres a second
_FASTEST = 40.0  # metres a second, beyond which a step is a jump
_SAMPLES_A_SECOND, _FEWEST_SAMPLES, _MOST_SAMPLES = 30, 12, 240
_LEAD_IN = 2.0  # seconds of a loop that are played before the one that is kept, or after a clip that ends
_SETTLING_SHARE = 0.7  # of a clip that ends, from which its chains ease to where they come to rest
_WATCHED_LINKS, _LIKENESS_WEIGHT = 4, 0.15
_TURN, _MOVE, _SHIFT = slice(0, 4), slice(4, 7), slice(7, 10)  # The last is of the link's end.


def steady_airs(
    scene: Scene, recording: Recording, lives: Lives, selected: Bools, rows: InstanceRows
) -> tuple[Floats, Ints]:
    """Returns a few velocities of the air in an agent's own frame, and which is each selected life's.

    They leave out the air that a gait meets by itself. `lives` are all of the recording's.
    """
    is_carried = is_aloft(channel_rows(recording, lives, "mode")) | (
        channel_rows(recording, lives, "support") > 0
    )
    air, fps, lives = Air(scene), recording.fps, lives.subset(selected)
    means = np.zeros((len(lives.agent), 3))
    for life, (first, length) in enumerate(zip(lives.first.tolist(), lives.length.tolist(), strict=True)):
        own, winds = lives.rows(life), air.steady(np.arange(first, first + length))
        if is_carried[own].any():
            moves = np.diff(rows.position[own], axis=0, prepend=rows.position[own][:1]) * fps
            winds -= moves * (is_carried[own] & (quaternions.norm(moves) < _FASTEST))[:, None]
        level = as_complex(winds) * np.exp(-1j * rows.heading[own])
        # One that turns about is in no less of a wind for that.
        level = np.abs(level).mean() * np.exp(1j * np.angle(level.mean(keepdims=True)))
        means[life] = *from_complex(level)[0], winds[:, 2].mean()
    enough = max(_ALIKE * quaternions.norm(means).max(), _CALM)
    nearest = nearest_among(
        means, means[farthest_point_sampling(means, np.ones(len(means)), _MOST_AIRS, enough)]
    )
    return np.array([means[nearest == each].mean(axis=0) for each in range(nearest.max() + 1)]), nearest


class PosedSwing(NamedTuple):
    """The swing of the poses that a character's instances take."""

    joints: Ints
    by_clip: Mapping[int, Floats]  # airs x even times x links x a turn, a move and a shift
    layers: Layers
    air: Ints  # of each pose

    def features(self) -> Floats:
        """Returns numbers in metres that differ between two poses by about as much as their chains do."""
        spread = sum(np.ptp(table[..., _SHIFT], axis=(0, 1)).sum(axis=1) for table in self.by_clip.values())
        watched = np.argsort(spread)[::-1][: 2 * _WATCHED_LINKS : 2]
        tables = {clip: table[:, :, watched, _SHIFT] for clip, table in self.by_clip.items()}
        return _LIKENESS_WEIGHT * _blended(tables, self.layers, self.air).reshape(len(self.air), -1)

    def correction(self, chosen: Ints) -> Correction:
        """Returns what to add to some of the poses."""
        values = _blended(self.by_clip, self.layers.subset(chosen), self.air[chosen]).swapaxes(0, 1)
        by_joint = dict(zip(self.joints.tolist(), values, strict=True))
        return Correction(
            {
                joint: quaternions.normalized(own[:, _TURN] + 1e-9 * np.eye(4)[0])
                for joint, own in by_joint.items()
            },
            {joint: own[:, _MOVE] for joint, own in by_joint.items() if own[:, _MOVE].any()},
        )


def swing_poses(
    skeleton: Skeleton,
    clips: Mapping[str, Clip],
    names: Sequence[str],
    poses: Layers,
    airs: Floats,
    air: Ints,
) -> PosedSwing:
    """Returns the swing of these poses, of which each is in one of the airs. `names` are their clips'."""
    assert skeleton.links
    played = np.union1d(poses.clip[:, : CLIPS_B + 1], [NONE]).tolist()
    idle = clips[next(iter(skeleton.spans))]
    own = {index: idle if index == NONE else clips.get(names[index], idle) for index in played}
    return PosedSwing(
        skeleton.links.joint, {index: _swung_clip(skeleton, own[index], airs) for index in own}, poses, air
    )


def _swung_clip(skeleton: Skeleton, clip: Clip, airs: Floats) -> Floats:
    """Returns a clip's entry of `PosedSwing.by_clip`. Its ripples end as they begin, as every clip's do."""
    assert skeleton.links
    samples = min(max(math.ceil(clip.duration * _SAMPLES_A_SECOND), _FEWEST_SAMPLES), _MOST_SAMPLES)
    cycles, fps = 1 + math.ceil(min(_LEAD_IN / clip.duration, 8)), samples / clip.duration
    times = np.arange(cycles * samples + 1) / samples
    layers, root = blank_layers(len(times)), roots_at_origin(len(times))
    layers.clip[:, CLIPS_A], layers.weight[:, CLIPS_A] = 0, 1
    layers.time[:, CLIPS_A] = times.clip(0, 1) if clip.once else times % 1
    poses = compose(skeleton.world_poses(skeleton.local_poses(layers, [clip.name]), root))
    speed = 0 if clip.travel is None else clip.travel[-1] / clip.duration
    own = airs - speed * np.array([np.cos(clip.direction), np.sin(clip.direction), 0])
    bounds = np.arange(len(airs) + 1) * len(times)
    bodies = SwungBodies(
        poses=np.tile(poses, (len(airs), 1, 1, 1)),
        size=np.ones(bounds[-1]),
        air=np.repeat(own, len(times), axis=0),
        spans=np.column_stack([bounds[:-1], bounds[1:]]),
        keys=np.zeros(len(airs), np.uint64),
        fps=fps,
        periods=np.full(len(airs), clip.duration),
    )
    swing = Swing(skeleton.links, bodies)
    posed = swing.ends()
    swing.solve(np.zeros(3))
    correction, values = swing.correction(skeleton.parents), np.zeros((*posed.shape[:2], _SHIFT.stop))
    for link, joint in enumerate(skeleton.links.joint.tolist()):
        values[:, link, _TURN], values[:, link, _MOVE] = (
            correction.rotations[joint],
            correction.translations.get(joint, 0),
        )
    values[..., _SHIFT] = swing.ends() - posed
    values = values.reshape(len(airs), len(times), *values.shape[1:]).swapaxes(0, 1)
    values[..., _TURN] = with_continuous_signs(values[..., _TURN])
    kept, shares = (
        values[: samples + 1] if clip.once else values[-samples - 1 :],
        times[: samples + 1, None, None, None],
    )
    if clip.once:
        return np.asarray(kept + (values[-1] - kept[-1]) * smoothstep(shares, _SETTLING_SHARE, 1)).swapaxes(
            0, 1
        )
    return np.asarray(kept + (kept[0] - kept[-1]) * shares).swapaxes(0, 1)


def _blended(by_clip: Mapping[int, Floats], poses: Layers, air: Ints) -> Floats:
    """Returns the tables' values in these poses, as poses x links x columns."""
    standing = by_clip[NONE][air, 0]
    blended = standing.copy()
    for track, shares in enumerate((body_shares(poses) * (1 - poses.idle_blend[:, None])).T):
        for clip in np.unique(poses.clip[shares > 0, track]).tolist():
            rows, table = np.flatnonzero((poses.clip[:, track] == clip) & (shares > 0)), by_clip[clip]
            before, share = np.divmod(poses.time[rows, track].clip(0, 0.9999) * (table.shape[1] - 1), 1)
            earlier, later = (table[air[rows], before.astype(int) + step] for step in (0, 1))
            values = earlier + (later - earlier) * share[:, None, None]
            if values.shape[2] == _SHIFT.stop:
                values[quaternions.dot(values[..., _TURN], standing[rows, :, _TURN]) < 0, _TURN] *= -1
            blended[rows] += (values - standing[rows]) * shares[rows, None, None]
    return blended

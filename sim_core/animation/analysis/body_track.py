"""Follows a body over the ground through a clip: by its root motion, or else by the feet that are down."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Floats, smoothed
from ...base.vectors import as_complex, wrap_angles
from .gaits import mean_leg_length
from .root_motion import ClipPlacement, StandingRig
from .sampled_rig import joint_positions

_DOWN = 0.03  # of a leg's length above a joint's least height
_LEAST_LEVER = 0.03  # likewise: joints that are nearer each other hardly show a turn
_SMOOTHING = 0.4  # of a stride, before and after


class BodyTrack(NamedTuple):
    """A row for each sample. Points are x + yi."""

    center: Array  # where the clip has the body, without its sway
    facing: Floats
    position: Array  # where that takes its agent, from 0 and facing +X
    turn: Floats
    stride_samples: float  # roughly, for one stride
    has_root_motion: bool
    # In a turn whose feet all step to one side: how far ahead of the agent a foot would move as they do.
    pivot_radius: float = 0.0

    @property
    def path(self) -> Floats:
        """The agent's path, as a clip's."""
        return np.column_stack([self.position.real, self.position.imag, self.turn])

    @property
    def steps(self) -> Array:
        """How far the agent goes on each sample, ahead and to its left."""
        return np.asarray(np.gradient(self.position) * np.exp(-1j * self.turn))

    def placement(self, stand: StandingRig, samples: Floats) -> ClipPlacement:
        """Returns the placement of a part of the clip, at these fractional samples, with its path."""
        center, facing, position, turn = (np.interp(samples, np.arange(len(part)), part) for part in self[:4])
        path = (position - position[0]) * np.exp(-1j * turn[0])
        rows = np.column_stack([path.real, path.imag, turn - turn[0]]).round(6) + 0.0
        return ClipPlacement(stand.transforms_to_origin(center, facing), path=rows)


def track_body(stand: StandingRig, poses: Floats) -> BodyTrack:
    """Returns the track of a body that has legs."""
    feet, leg = stand.anatomy.feet_in(poses), mean_leg_length(stand.rig, stand.anatomy, poses)
    center, facing = as_complex(stand.anatomy.hip_center_in(stand.rig, poses)), body_angles(stand, poses)
    period = _period_of(as_complex(feet[:, 0, 0] - feet[:, 1, 0]) * np.exp(-1j * facing))
    radius = min(max(round(_SMOOTHING * period), 1), len(poses) - 1)
    if stand.travel_in(poses) or stand.turn_in(poses):
        center, facing = smoothed(center, radius // 2), smoothed(facing, radius)
        # Hips are seldom quite square to the way that they go.
        way = (np.gradient(center) * np.exp(-1j * facing)).sum()
        facing += np.angle(way) if abs(way) > leg and abs(np.angle(way)) < np.pi / 6 else 0
        position = (center - center[0]) * np.exp(-1j * facing[0])
        return BodyTrack(center, facing, position, facing - facing[0], period, has_root_motion=True)
    center, facing = (np.full(len(poses), values.mean()) for values in (center, facing))
    joints = (as_complex(feet) - center[0]) * np.exp(-1j * facing[0]) + as_complex(stand.hip_center)
    is_down = feet[..., 2] < feet[..., 2].min(axis=0) + _DOWN * leg
    steps, turns = _ground_motion(joints.reshape(len(poses), -1), is_down.reshape(len(poses), -1) * 1.0, leg)
    turn = smoothed(np.append(0, np.cumsum(turns)), radius)
    position = smoothed(np.append(0, np.cumsum(steps * np.exp(1j * turn[:-1]))), radius // 2)
    return BodyTrack(center, facing, position, turn, period, has_root_motion=False)


def body_angles(stand: StandingRig, poses: Floats) -> Floats:
    """Returns the radians by which the body is turned from how it stands, unwrapped."""
    is_fore = stand.feet[:, 0] > stand.feet[:, 0].mean()
    if len(stand.anatomy.legs) > 2 and is_fore.any():
        hips = as_complex(joint_positions(poses)[:, [leg.hip for leg in stand.anatomy.legs]])
        return np.unwrap(np.angle(hips[:, is_fore].mean(axis=1) - hips[:, ~is_fore].mean(axis=1)))
    return np.unwrap(wrap_angles(stand.anatomy.hip_angle_in(poses) - stand.hip_angle))


def _period_of(values: Array) -> float:
    """Returns the number of samples in the strongest wave among some values, at most all of them."""
    count = len(values)
    power = np.abs(np.fft.fft(values - values.mean(), 8 * count)) ** 2
    waves = np.arange(8, 4 * count)
    return 8 * count / float(waves[(power[waves] + power[-waves]).argmax()]) if len(waves) else float(count)


def _ground_motion(joints: Array, is_down: Floats, leg: float) -> tuple[Array, Floats]:
    """Returns the step and the turn from each sample to the next that best keep planted joints still."""
    weights, moves = is_down[1:] * is_down[:-1], np.diff(joints, axis=0)
    known = np.flatnonzero(weights.any(axis=1))
    if not len(known):
        return np.zeros(len(moves), complex), np.zeros(len(moves))
    weights, moves, joints = weights[known], moves[known], joints[known]
    middle, move = (np.average(values, 1, weights) for values in (joints, moves))
    levers = joints - middle[:, None]
    turns = -(weights * (levers.conj() * (moves - move[:, None])).imag).sum(axis=1)
    turns /= (weights * np.abs(levers) ** 2).sum(axis=1) + (_LEAST_LEVER * leg) ** 2
    # In the air, a body goes on as it did.
    samples = np.arange(len(is_down) - 1)
    return np.interp(samples, known, -move - 1j * turns * middle), np.interp(samples, known, turns)

"""Has a stand-in fall as one rigid body, which turns with its ragdoll's pelvis and ends on the ground."""

import numpy as np

from ...base.arrays import Floats
from ...base.easing import smoothstep
from ...base.quaternions import UP, multiply, normalized, rotate, rotation_between, slerp
from ...environment.ground.terrain import Terrain
from .root_paths import LYING_PELVIS, FallSpan, euler_angles, rotations_of

# A stand-in's outline, in heights of its hips from there: rings, each with its height, depth and width.
_RINGS = (-1, 0.075, 0.115), (-0.5, 0.1, 0.15), (0, 0.12, 0.19), (0.45, 0.14, 0.22), (0.7, 0.14, 0.14)
_ROUND = np.arange(8) * np.pi / 4
_OUTLINE = np.array([(x * np.cos(turn), y * np.sin(turn), z) for z, x, y in _RINGS for turn in _ROUND])
_OUTLINE = np.vstack([_OUTLINE, [0.21, 0, 0.68]])  # and its nose
_ON_THE_FLOOR = 0.6  # of that height: a pelvis that ends higher above the ground lies on something else
_LEVELLING = 0.2, 0.8  # shares of the time in which it moves


def turn_with_pelvis(path: Floats, span: FallSpan, hips: Floats, fps: float, terrain: Terrain | None) -> None:
    """Changes a path from `follow_pelvis`, so that a rigid body on it falls as the ragdoll's pelvis does.

    `hips` is where the pelvis of the standing agent is, from its root.
    """
    frames, fall = span.frames, span.fall
    pelvis, rotation = fall.pelvis.copy(), normalized(fall.rotations[:, 0].astype(float))
    floors = _Floors(pelvis[-1].copy(), path[fall.first, 2], hips[2], terrain)
    # The ragdoll may end curled up or propped on something, where a straight body would be buried.
    level, (feet, _, _, shoulders, _) = (
        normalized(rotate(rotation[-1], UP) * [1, 1, 0] + [1e-9, 0, 0]),
        _RINGS,
    )
    ends = pelvis[-1] + np.outer([feet[0], shoulders[0]], level) * hips[2]
    ends[:, 2] = floors.under(ends) + np.array([feet[1], shoulders[1]]) * hips[2]
    settled = smoothstep(np.linspace(1, 0, len(pelvis))[::-1], *_LEVELLING)
    righting = rotation_between(rotate(rotation[-1], UP), ends[1] - ends[0])
    rotation = multiply(slerp(np.eye(4)[0], righting, settled), rotation)
    points = pelvis[:, None] + rotate(rotation[:, None], _OUTLINE * hips[2])
    depths = (floors.under(points.reshape(-1, 3)).reshape(points.shape[:2]) - points[..., 2]).max(axis=1)
    pelvis[:, 2] += np.maximum(depths, min(depths[-1], 0) * settled)

    upright, rows = rotations_of(path[frames]), fall.rows_at(frames)
    shares = np.maximum(span.take_over_weights(frames, fps), span.rising_shares(frames))
    rotation = slerp(rotation[rows], upright, shares)
    pelvis = pelvis[rows] + (path[frames, :3] + rotate(upright, hips) - pelvis[rows]) * shares[:, None]
    path[frames, :3] = pelvis - rotate(rotation, hips)
    angles = euler_angles(rotation, path[frames[0], 3:])
    if span.rising:
        # The same rotation may now have other angles, which the rest of the path has to go on from.
        turns = np.round((angles[-1] - path[frames[-1], 3:]) / np.pi)
        later = path[span.stop :, 3:]
        later[:, 1] *= -1 if turns[0] % 2 else 1
        later += turns * np.pi
    path[frames, 3:] = angles


class _Floors:
    """The heights of what one body falls on: the ground, or else a level as high as what it ends on."""

    def __init__(self, end: Floats, start_height: float, hip_height: float, terrain: Terrain | None) -> None:
        below = terrain.snap_to_floor(end[None])[0][0, 2] if terrain else start_height
        self._is_known = abs(end[2] - below) < _ON_THE_FLOOR * hip_height
        self._terrain, self._end, self._reach = terrain if self._is_known else None, end, 1.5 * hip_height
        self._level = below if self._is_known else end[2] - LYING_PELVIS * hip_height

    def under(self, points: Floats) -> Floats:
        """Returns a height for each point. Where that is not known, it lies well below the point."""
        if self._terrain:
            heights = self._terrain.snap_to_floor(points)[0][:, 2]
            return np.where(np.abs(heights - points[:, 2]) < self._reach, heights, points[:, 2] - self._reach)
        is_near = self._is_known | (np.linalg.norm(points - self._end, axis=1) < self._reach)
        return np.where(is_near, self._level, points[:, 2] - self._reach)

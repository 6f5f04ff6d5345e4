"""Keeps a humanoid's arms out of its trunk and head, and brings its hands together when the source's meet."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ...base.easing import smoothstep
from .body import Limb
from .body_shape import BodyShape, Volume
from .posture import Posture
from .rotations import AHEAD, LEFT, from_rotation_vectors
from .slots import SIDES
from .standard_motion import StandardMotion

_MEETING = (0.1, 0.45)  # the gap between the palms, in arm lengths, from being copied to being ignored
_MOST_SLIDE = 0.45  # of the arm's length
_SQUASH = 0.6  # of an arm's radius, that may sink into the body
_MOST_SWING = 0.25  # radians in one round
_ROUNDS = 3


def keep_arms_out(posture: Posture) -> None:
    """Swings each arm from its shoulder, as little as it takes to clear the body.

    A shoulder that lies inside the trunk first comes out some way, since its arm could never hang down.
    """
    body, shape = posture.body, posture.shape
    for arm, palm in zip(body.arms, shape.palms, strict=True):
        margin = (1 - _SQUASH) * shape.radius_of(arm.lower, axis=1)
        if slack := _shoulder_slack(shape, arm, margin):
            outwards = quaternions.rotate(
                posture.rotations[:, body.parents[arm.upper]], LEFT * SIDES[arm.side]
            )
            needed = quaternions.dot(
                _pushes(posture, _points_on(posture, arm, palm), margin), outwards[:, None]
            )
            posture.slide(arm.upper, outwards * needed.max(axis=1).clip(0, slack)[:, None])
        for _ in range(_ROUNDS):
            points = _points_on(posture, arm, palm)
            pushes = _pushes(posture, points, margin)
            if not pushes.any():
                break
            levers = points - posture.positions[:, arm.upper, None]
            swings = (
                quaternions.cross(levers, pushes)
                / np.maximum(quaternions.dot(levers, levers), 1e-12)[..., None]
            )
            sizes = quaternions.norm(swings)
            direction = quaternions.normalized((swings * sizes[..., None]).sum(axis=1))
            posture.turn(
                arm.upper, from_rotation_vectors(direction * sizes.max(axis=1).clip(0, _MOST_SWING)[:, None])
            )


def _shoulder_slack(shape: BodyShape, arm: Limb, margin: float) -> float:
    """Returns how far a shoulder may slide outwards: as far as the trunk is in the way of its hanging arm."""
    body = shape.body
    if not (shape.volumes and body.rest.rig.is_free[body.joints[arm.upper]]):
        return 0.0
    hanging = body.positions[arm.upper] - np.outer([0.5, 0.75, 1], quaternions.UP) * arm.length
    return float(np.clip(shape.volumes[0].depths(hanging)[0].max() + margin, 0, _MOST_SLIDE * arm.length))


def _points_on(posture: Posture, arm: Limb, palm: Floats) -> Floats:
    elbow, wrist = posture.positions[:, arm.lower], posture.positions[:, arm.end]
    return np.stack([elbow, (elbow + wrist) / 2, wrist, posture.point_on(arm.end, palm * LEFT)], axis=1)


def join_hands(posture: Posture, motion: StandardMotion) -> None:
    """Gives the palms the source's gap while that is small, in front of the body and within reach."""
    arms, source_length = posture.body.arms, motion.source.body.arms[0].length
    shares = 1 - smoothstep(quaternions.norm(motion.palms) / source_length, *_MEETING)[:, None, None]
    if not shares.any():
        return
    gap = motion.palms * arms[0].length / source_length
    forward = quaternions.rotate(posture.rotations[:, posture.body.chains["spine"].nodes[-1]], AHEAD)[:, None]
    shoulders, lengths = posture.positions[:, [arm.upper for arm in arms]], [arm.length for arm in arms]
    # Without a bone for the hand, the palm turns as the forearm does, and needs a second try.
    for _ in range(1 if arms[0].end < len(posture.body.joints) else _ROUNDS):
        wrists = posture.positions[:, [arm.end for arm in arms]]
        palms = np.stack(
            [posture.point_on(arm.end, palm) for arm, palm in zip(arms, posture.shape.palms, strict=True)], 1
        )
        moves = palms.mean(axis=1, keepdims=True) + gap[:, None] * [[0.5], [-0.5]] - palms
        for _ in range(_ROUNDS):
            pushes = _pushes(posture, np.hstack([palms + moves, wrists + moves]), 0)
            side = np.sign(quaternions.dot(pushes.sum(axis=1, keepdims=True), forward))[..., None]
            moves += side * forward * quaternions.norm(pushes).max(axis=1)[:, None, None]
        for _ in range(2 * _ROUNDS):
            spans = wrists + moves - shoulders
            excess = (quaternions.norm(spans) - np.multiply(lengths, 0.999)).clip(0)
            moves -= (quaternions.normalized(spans) * excess[..., None]).sum(axis=1, keepdims=True)
        for index, arm in enumerate(arms):
            posture.reach(arm, (wrists + shares * moves)[:, index])
        shares = shares**4


def _pushes(posture: Posture, points: Floats, margin: float) -> Floats:
    """Returns the offsets that take points (samples x points x 3) out of the trunk and the head."""
    return sum(
        (_pushes_from(volume, posture, points, margin) for volume in posture.shape.volumes), 0 * points
    )


def _pushes_from(volume: Volume, posture: Posture, points: Floats, margin: float) -> Floats:
    rotations = [posture.rotations[:, node, None] for node in volume.nodes]
    low, high = (
        quaternions.rotate(quaternions.inverse(rotation), points - posture.positions[:, node, None])
        + posture.body.positions[node]
        for node, rotation in zip(volume.nodes, rotations, strict=True)
    )
    shares = smoothstep(low[..., 2:], volume.levels[1], volume.levels[-3])
    depths, outwards = volume.depths(low + shares * (high - low))
    low, high = (quaternions.rotate(rotation, outwards) for rotation in rotations)
    return np.asarray((low + shares * (high - low)) * (depths + margin).clip(0)[..., None])

"""Finds how two bodies must stand so that they touch where they should, and nowhere else.

All is in the frame of the line between them: the first stands at the origin, and the second on +X.
"""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.vectors import rotate_z, xy_lengths
from ..scene.character import SWEEP_STEP

# In radians: how far a striker may turn from where its weapon points, and bend forwards at the waist.
_TURNS = np.array([0, -0.1, 0.1, -0.22, 0.22, -0.38, 0.38, -0.6, 0.6])
_BENDS = (0.0, 0.25, -0.2, 0.5, 0.75, 1.0)
_SIDE_ON = (0.0, 0.35, 0.7, 1.05)  # the same for two who shake hands, and whose heads are in the way
# Shares of a body's height.
_BITE, _ROOM, _BESIDE, _LOWEST, _SHOULDER, _STRETCH = 0.03, 0.04, 0.11, 0.45, 0.09, 0.05
# What a plan costs, in heights of distance: for a radian of turn, for a second from the clip's own
# contact, for a height by which the weapon falls short, and for one by which it has cut in before.
_TURN_COST, _DELAY_COST, _SHORT_COST, _EARLY_COST = 0.2, 0.5, 10.0, 2.0
_WIDER = 1.8  # times as near as a touch, at which a weapon has met something between two moments


class Body(NamedTuple):
    """What one of the two brings, in its own frame."""

    touching: Floats  # the points that are to touch. Those of a weapon are moments x points x 3
    outline: Floats  # the points that are to keep clear
    height: float


class Aim(NamedTuple):
    distance: float
    turn: float  # of the first from the line, to the left
    point: Floats  # where they touch
    other_turn: float = 0.0  # of the second, from facing the first
    bend: float = 0.0
    delay: float = 0.0  # seconds after the clip's own contact
    swing: float = 0.0  # the share of the weapon's velocity that goes to the left


def aim_blow(striker: Body, waist: Floats | None, victim: Body, facing: float, touch: float) -> Aim:
    """Returns where a weapon meets a victim whose heading is `facing`. Points within `touch` have met."""
    marks, outline = rotate_z(victim.touching, facing), rotate_z(victim.outline, facing)
    is_high = marks[:, 2] >= _LOWEST * min(striker.height, victim.height)
    marks, aims = marks[is_high] if is_high.any() else marks, []
    # Instances cannot bend, so it is the last resort.
    for bend in (0.0,) if waist is None else _BENDS:
        short, aim = _best_aim(
            striker if waist is None else _bent(striker, waist, bend), marks, outline, touch
        )
        aims.append((short, aim._replace(bend=bend)))
        if short < touch:
            break
    return min(aims, key=lambda each: each[0])[1]


def aim_handshake(first: Body, second: Body) -> Aim:
    """Returns where two hands meet. Each body's `touching` is the middle of its hand."""
    (one,), (other,) = first.touching.reshape(-1, 3)[:1], second.touching.reshape(-1, 3)[:1]
    reaches, bearings = xy_lengths(hands := np.array([one, other])), np.arctan2(hands[:, 1], hands[:, 0])
    low, high = sorted(hands[:, 2])
    # An arm that reaches up or down reaches less far.
    height = (first.height + second.height) / 2
    apart = reaches.sum() + _STRETCH * height - 0.3 * (high - low)
    for side_on in _SIDE_ON:
        turns = side_on * -np.sign(hands[:, 1].sum() - 0.1 * height) - bearings
        outlines = rotate_z(first.outline, turns[0]), rotate_z(second.outline, np.pi + turns[1])
        least = _touching_distances(*outlines, _BESIDE * height).max() + 2 * _ROOM * height
        if least <= apart + 2 * _SHOULDER * height * np.sin(side_on):
            break
    distance = max(apart, least)
    point = np.array([distance * reaches[0] / max(reaches.sum(), 1e-9), 0, low + 0.6 * (high - low)])
    return Aim(float(distance), float(turns[0]), point, float(turns[1]))


def _best_aim(striker: Body, marks: Floats, outline: Floats, touch: float) -> tuple[float, Aim]:
    """Tries each turn at each moment of the swing, and returns the best aim after how far it falls short."""
    weapon, height = striker.touching, striker.height
    middle = len(weapon) // 2
    tip = weapon[middle, xy_lengths(weapon[middle]).argmax()]
    turns = _TURNS - np.arctan2(tip[1], tip[0])
    swept, bodies = _turned(weapon, turns), _turned(striker.outline, turns)
    by_point = _touching_distances(swept, marks, touch)
    touching = by_point.max(axis=2)  # turns x moments
    least = _touching_distances(bodies, outline, _BESIDE * height).max(axis=1) + _ROOM * height
    least = np.maximum(least, _BESIDE * height)
    if not np.isfinite(touching).any():
        distance = max(float(least[0]), float(np.hypot(tip[0], tip[1])))
        return np.inf, Aim(distance, float(turns[0]), np.array([distance, 0, tip[2]]))
    distances = np.maximum(touching - _BITE * height, least[:, None])
    # The weapon is not to pass through the rest of the victim on its way, as through a head to a shield.
    passing = np.maximum.accumulate(_touching_distances(swept, outline, _WIDER * touch).max(axis=2), axis=1)
    delays = (np.arange(len(weapon)) - middle) * SWEEP_STEP
    costs = _SHORT_COST * (distances - touching).clip(0) - touching
    costs += _EARLY_COST * (passing - distances - _BITE * height).clip(0)
    costs = costs / height + _TURN_COST * np.abs(_TURNS[:, None]) + _DELAY_COST * np.abs(delays)
    turn, moment = np.unravel_index(costs.argmin(), costs.shape)
    path = swept[turn, :, by_point[turn, moment].argmax()]
    velocity = path[moment] - path[max(int(moment) - 2, 0)]
    swing = float(velocity[1] / max(np.linalg.norm(velocity), 1e-9))
    distance, delay = float(distances[turn, moment]), float(delays[moment])
    aim = Aim(distance, float(turns[turn]), path[moment], 0, 0, delay, swing)
    return float(distance - touching[turn, moment]), aim


def _touching_distances(points: Floats, others: Floats, within: float) -> Floats:
    """Returns for each point (... x 3) how far along X the others stand as it first touches one, or -inf."""
    flat, others = points.reshape(-1, 3).astype(np.float32), others.astype(np.float32)
    aside = (flat[:, 1, None] - others[:, 1]) ** 2 + (flat[:, 2, None] - others[:, 2]) ** 2
    nearest = np.where(aside < within**2, others[:, 0], np.inf).min(axis=1)
    return np.asarray(flat[:, 0] - nearest, float).reshape(points.shape[:-1])


def _turned(points: Floats, turns: Floats) -> Floats:
    return np.array([rotate_z(points.reshape(-1, 3), turn).reshape(points.shape) for turn in turns])


def _bent(body: Body, waist: Floats, bend: float) -> Body:
    """Returns a body whose weapon, and all else above its waist, leans forwards by this angle."""
    cosine, sine = np.cos(bend), np.sin(bend)
    rotation = np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])
    outline = np.where(
        body.outline[:, 2:] > waist[2], waist + (body.outline - waist) @ rotation, body.outline
    )
    return Body(waist + (body.touching - waist) @ rotation, outline, body.height)

"""Keeps a biped upright on stairs and slopes, and its knees from bending more deeply than people's do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, smooth_upper_envelope
from ...base.quaternions import UP, dot, normalized

_DEEPEST_KNEE = np.radians(106)
# Shares of the leg's length: the slack that is left in one that carries the body, and the most that it rises.
_SLACK, _MAX_STRAIGHTENING = 0.005, 0.1
_EASING_TIME, _HOPPING_TIME = 0.08, 0.04  # seconds before and after


class Climbing(NamedTuple):
    """How legs take stairs and slopes, as frames x legs."""

    upright: Floats  # from 0 on the level to 1 where a knee must not bend deeply
    on_stairs: Floats  # by frame, from 0 to 1
    keeps_bend: Floats  # 1 where it may still bend as far as its clip does, as in sitting down
    headroom: Floats  # how far a foot in the air may be lowered
    toe_turn: Floats  # rotations in the world that keep the toes flat while the heel is raised


class ReachingLegs(NamedTuple):
    """Legs as their clips pose them, and where their ankles are to be, as frames x legs."""

    hip: Floats
    thigh: Floats  # its length
    shin: Floats
    alignment: Floats  # the dot product of those two
    to_target: Floats  # from the hip
    lacking: Floats  # how far the body must come down for it to reach; negative if it could rise
    is_down: Bools


def spare_knees(
    legs: ReachingLegs, climbing: Climbing, drop: Floats, spans: Sequence[slice], fps: float
) -> tuple[Floats, Floats]:
    """Returns how far the body is to come down instead of by `drop`, and how far each foot strays for that.

    A foot in the air is first lowered. Then the body rises, and where its other leg will not let it, that
    foot swings out to the side.
    """

    def eased(values: Floats, seconds: float = _EASING_TIME) -> Floats:
        values = values.copy()
        for span in spans:
            values[span] = smooth_upper_envelope(values[span], round(seconds * fps))
        return values

    # Short steps would leave the knees bent throughout, so on stairs the body rises as far as they allow.
    length, lacking = (
        (legs.thigh + legs.shin).mean(axis=1),
        np.where(legs.is_down, legs.lacking, -np.inf).max(axis=1),
    )
    lowness = eased((lacking / length + _SLACK + _MAX_STRAIGHTENING).clip(0, _MAX_STRAIGHTENING))
    drop = drop * (1 - climbing.on_stairs * (1 - lowness / _MAX_STRAIGHTENING))
    drop -= (_MAX_STRAIGHTENING - lowness) * length * climbing.on_stairs

    deepest = np.cos(np.pi + (_DEEPEST_KNEE - np.pi) * climbing.upright)
    product = np.maximum(legs.thigh * legs.shin, 1e-12)
    cosine = deepest + climbing.keeps_bend * np.minimum(legs.alignment / product - deepest, 0)
    below = -legs.to_target[..., 2]
    # The square of how far an ankle must be below its hip.
    squared = (
        legs.thigh**2 + legs.shin**2 + 2 * product * cosine - dot(legs.to_target, legs.to_target) + below**2
    )
    cramped = (np.sqrt(squared.clip(0)) - below + drop[:, None]) * (squared > 0) * (climbing.upright > 0)
    lowered = cramped.clip(0, climbing.headroom)
    raised = np.minimum(eased((cramped - lowered).max(axis=1).clip(0)), (drop - lacking).clip(0))
    # Where two planted legs ask for different heights, it hops rather than drops within a frame.
    raised = np.maximum(raised, eased((cramped * legs.is_down).max(axis=1).clip(0), _HOPPING_TIME))
    lowered = np.minimum(lowered, (cramped - raised[:, None]).clip(0))

    outwards = normalized((legs.hip - legs.hip.mean(axis=1, keepdims=True)) * [1, 1, 0])
    missing = (squared - (below - (drop - raised)[:, None] + lowered) ** 2).clip(0) * (climbing.upright > 0)
    out = dot(legs.to_target, outwards)
    swung = (np.sqrt(out**2 + missing) - out) * (missing > 1e-12) * ~legs.is_down
    return drop - raised, outwards * swung[..., None] - UP * lowered[..., None]

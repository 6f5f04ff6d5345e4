"""How fast an agent walks among others. All is in the frame of `lanes`.

It slows with the density in front of it, and keeps a time gap to whoever is in its path. Where ways converge,
as before a door, people put up with more of both: that is `pressing`, from 0 to 1.
"""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from ...base.clock import DT
from .neighbour_gathering import PERSON
from .simd_lanes import (
    AHEAD,
    ALOOF,
    DENSITY,
    DISTANCE,
    FAR_AWAY,
    HALF,
    HASTE,
    LANES,
    LEFT,
    ONE,
    ONWARD,
    OPPOSITION,
    PER_DISTANCE,
    PRECEDENCE,
    PRESSING,
    RIVALRY,
    SAFE_SPEED,
    SIDEWAYS,
    TOUCHING,
    WALKS,
    WISH_AHEAD,
    WISH_LEFT,
    WISHED,
    ZERO,
    f32,
    share,
)

# Density is felt in an ellipse, in metres.
_VIEW_MIDDLE = f32(0.61)
_VIEW_LENGTH = f32(1.03)  # half of each
_VIEW_WIDTH = f32(0.53)
_ABREAST = f32(0.29)  # those beside it fade out over twice this
_STRANGERS_WEIGHT = f32(0.35)  # of those who do not go its way
_HALVING_DENSITY = f32(1.69)  # felt people per m² at which a walk is half as fast
_STEEPENING = f32(0.44)
_WALK = f32(1.34)  # m/s: anyone slower is held up less
_BRISK = f32(1.6)
_PER_AREA = f32(2 / (math.pi * _VIEW_LENGTH * _VIEW_WIDTH))

_TIME_GAP = f32(1.01)  # seconds
_PATH_WIDTH = f32(0.82)  # as shares of the distance at which bodies touch
_BODY_DEPTH = f32(0.72)
_BRUSHING = f32(1.2)  # how readily someone who is only just in the way is passed without slowing
_SHUFFLE = f32(0.15)  # m/s that it keeps with no gap at all
_ONCOMING_GAIN = f32(0.36)  # they will step aside too

_RIVALS_REACH = f32(1.2)  # metres between bodies
_RIVALRY = f32(1.3)
_UNNOTICED = f32(0.04)  # as on the way to a far goal
_OPPONENTS_REACH = f32(0.24)
_OBSTRUCTION = f32(0.53)
_ROUSING_TIME = f32(0.69)  # seconds
_CALMING_TIME = f32(4.5)
_DENSITY_BORNE = f32(0.67)  # how much more, when pressing on
_GAP_CLOSED = f32(2.9)


@jit.helper
def feel_crowd(one: Floats, own: Floats) -> None:
    """Adds a neighbour to the density ahead, to the ways that converge on its own, and to its opponents."""
    for lane in range(LANES):
        ahead, left, wish_ahead = one[AHEAD + lane], one[LEFT + lane], one[WISH_AHEAD + lane]
        gap, companion = one[DISTANCE + lane] - one[TOUCHING + lane], max(wish_ahead, ZERO)
        along, across = (ahead - _VIEW_MIDDLE) * (ONE / _VIEW_LENGTH), left * (ONE / _VIEW_WIDTH)
        in_view = max(ONE - along * along - across * across, ZERO) * share(HALF + ahead * (HALF / _ABREAST))
        weight = _STRANGERS_WEIGHT + (ONE - _STRANGERS_WEIGHT) * companion
        own[DENSITY + lane] += in_view * weight * _PER_AREA
        converging = ((ONE - wish_ahead) * ahead - one[WISH_LEFT + lane] * left) * one[PER_DISTANCE + lane]
        own[RIVALRY + lane] += max(ONE - gap * (ONE / _RIVALS_REACH), ZERO) * companion * converging
        nearness = max(ONE - gap * (ONE / _OPPONENTS_REACH), ZERO)
        own[OPPOSITION + lane] += nearness * nearness * (one[WALKS + lane] - companion)


@jit.helper
def later_pressing(pressing: f32, rivalry: f32, opposition: f32, progress: f32) -> f32:
    """`progress` is its speed as a share of its wish."""
    urge = share(
        _RIVALRY * max(rivalry - _UNNOTICED, ZERO)
        + _OBSTRUCTION * opposition * max(ONE - progress - progress, ZERO)
    )
    return pressing + (urge - pressing) * f32(DT) / (_ROUSING_TIME if urge > pressing else _CALMING_TIME)


@jit.helper
def comfortable_speed(wished: f32, density: f32, pressing: f32, haste: f32) -> f32:
    crowded = density / (_HALVING_DENSITY * (ONE + _DENSITY_BORNE * pressing))
    delay = crowded * crowded * crowded * (ONE + _STEEPENING * crowded) * (ONE / (ONE + _STEEPENING))
    return wished / (ONE + min(wished * (ONE / _WALK), ONE) * delay / haste)


@jit.helper
def keep_time_gap(one: Floats, own: Floats) -> None:
    """Lowers each agent's safe speed on its course, for a neighbour. ALOOF metres are added to every gap."""
    for lane in range(LANES):
        wished, onward, sideways = own[WISHED + lane], own[ONWARD + lane], own[SIDEWAYS + lane]
        per_second = own[HASTE + lane] * (ONE + _GAP_CLOSED * own[PRESSING + lane]) * (ONE / _TIME_GAP)
        # Runners keep no more distance than brisk walkers do.
        per_second *= max(wished * (ONE / _BRISK), ONE)
        touching = max(one[TOUCHING + lane], f32(2 * PERSON))
        ahead = one[AHEAD + lane] * onward + one[LEFT + lane] * sideways
        aside = (one[LEFT + lane] * onward - one[AHEAD + lane] * sideways) / (_PATH_WIDTH * touching)
        depth = (_BODY_DEPTH * touching + own[ALOOF + lane]) * np.sqrt(max(ONE - aside * aside, ZERO))
        gain = ONE + _ONCOMING_GAIN * max(-one[WISH_AHEAD + lane], ZERO)
        passing = wished * (_BRUSHING * aside * aside + max(HALF - one[PRECEDENCE + lane], ZERO))
        safe = max(ahead - depth, ZERO) * per_second * gain + passing + _SHUFFLE
        own[SAFE_SPEED + lane] = min(own[SAFE_SPEED + lane], safe if ahead > ZERO else FAR_AWAY)

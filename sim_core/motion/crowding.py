"""How fast an agent walks among others. All is in the frame of `surroundings`.

It slows with the density in front of it, and keeps a time gap to whoever is in its path. Where ways converge,
as before a door, people put up with more of both: that is `pressing`, from 0 to 1.
"""

import math

import numpy as np

from .. import jit
from ..arrays import Floats
from ..world.clock import DT
from ..world.grid import MOST_NEIGHBOURS
from .surroundings import (
    AHEAD,
    DISTANCE,
    FIRST,
    HALF,
    LEFT,
    ONE,
    PERSON,
    PRECEDENCE,
    SECOND,
    THIRD,
    TOUCHING,
    WALKS,
    WISH_AHEAD,
    WISH_LEFT,
    ZERO,
    f32,
    least,
    share,
    total,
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
def feel_crowd(seen: Floats) -> tuple[f32, f32, f32]:
    """The density ahead, how much its companions' ways converge on its own, and how many stand against it."""
    for entry in range(MOST_NEIGHBOURS):
        ahead, left, distance = seen[AHEAD + entry], seen[LEFT + entry], seen[DISTANCE + entry]
        gap, companion = distance - seen[TOUCHING + entry], max(seen[WISH_AHEAD + entry], ZERO)
        along, across = (ahead - _VIEW_MIDDLE) * (ONE / _VIEW_LENGTH), left * (ONE / _VIEW_WIDTH)
        in_view = max(ONE - along * along - across * across, ZERO) * share(HALF + ahead * (HALF / _ABREAST))
        seen[FIRST + entry] = in_view * (_STRANGERS_WEIGHT + (ONE - _STRANGERS_WEIGHT) * companion)
        converging = ((ONE - seen[WISH_AHEAD + entry]) * ahead - seen[WISH_LEFT + entry] * left) / distance
        seen[SECOND + entry] = max(ONE - gap * (ONE / _RIVALS_REACH), ZERO) * companion * converging
        nearness = max(ONE - gap * (ONE / _OPPONENTS_REACH), ZERO)
        seen[THIRD + entry] = nearness * nearness * (seen[WALKS + entry] - companion)
    return total(seen, FIRST) * _PER_AREA, total(seen, SECOND), total(seen, THIRD)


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
def safe_speed(seen: Floats, way: tuple[f32, f32], wished: f32, pressing: f32, haste: f32, aloof: f32) -> f32:
    """Along the unit vector `way`. `aloof` is the metres that it adds to every gap."""
    per_second, unlimited = haste * (ONE + _GAP_CLOSED * pressing) * (ONE / _TIME_GAP), f32(3) * wished
    # Runners keep no more distance than brisk walkers do.
    per_second *= max(wished * (ONE / _BRISK), ONE)
    for entry in range(MOST_NEIGHBOURS):
        touching = max(seen[TOUCHING + entry], f32(2 * PERSON))
        ahead = seen[AHEAD + entry] * way[0] + seen[LEFT + entry] * way[1]
        aside = (seen[LEFT + entry] * way[0] - seen[AHEAD + entry] * way[1]) / (_PATH_WIDTH * touching)
        gap = max(ahead - (_BODY_DEPTH * touching + aloof) * np.sqrt(max(ONE - aside * aside, ZERO)), ZERO)
        closing = gap * per_second * (ONE + _ONCOMING_GAIN * max(-seen[WISH_AHEAD + entry], ZERO))
        passing = wished * (_BRUSHING * aside * aside + max(HALF - seen[PRECEDENCE + entry], ZERO))
        seen[FIRST + entry] = closing + passing + _SHUFFLE if ahead > ZERO else unlimited
    return min(least(seen, FIRST), unlimited)

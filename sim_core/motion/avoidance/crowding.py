"""How fast an agent walks among others. `simd_lanes` describes the arrays.

It slows with the density in front of it, and keeps a time gap to whoever is in its path. Where paths
converge, as before a door, people put up with more density and shorter gaps: that is `urgency`, from 0 to 1.
"""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from ...base.clock import DT
from . import simd_lanes as row
from .neighbour_gathering import PERSON_RADIUS
from .simd_lanes import FAR_AWAY, HALF, LANES, ONE, ZERO, f32, saturate

# Density is felt in an ellipse, in metres.
_VIEW_CENTER = f32(0.61)
_VIEW_LENGTH = f32(1.03)  # this and the next are semi-axes
_VIEW_WIDTH = f32(0.53)
_ABREAST = f32(0.29)  # those beside it fade out over twice this
_STRANGERS_WEIGHT = f32(0.35)  # of those who do not go its way
_HALVING_DENSITY = f32(1.69)  # felt people per m² at which a walk is half as fast
_STEEPENING = f32(0.44)
_WALKING_SPEED = f32(1.34)  # m/s: anyone slower is held up less
_BRISK_SPEED = f32(1.6)
_PER_AREA = f32(2 / (math.pi * _VIEW_LENGTH * _VIEW_WIDTH))

_TIME_GAP = f32(1.01)  # seconds
_PATH_WIDTH = f32(0.82)  # this and the next are fractions of the distance at which bodies touch
_BODY_DEPTH = f32(0.72)
_BRUSHING = f32(1.2)  # how readily someone who is only just in the way is passed without slowing
_SHUFFLE_SPEED = f32(0.15)  # m/s that it keeps with no gap at all
_ONCOMING_GAIN = f32(0.36)  # they will step aside too

_CONVERGENCE_RANGE = f32(1.2)  # metres between bodies
_CONVERGENCE_GAIN = f32(1.3)
_MIN_CONVERGENCE = f32(0.04)  # paths to a far goal converge this little
_OPPOSITION_RANGE = f32(0.24)
_OPPOSITION_GAIN = f32(0.53)
_RISE_TIME = f32(0.69)  # seconds
_DECAY_TIME = f32(4.5)
_DENSITY_TOLERANCE = f32(0.72)  # this and the next: how much more it puts up with at full urgency
_GAP_TOLERANCE = f32(2.9)


@jit.helper
def add_to_density(other: Floats, agent: Floats) -> None:
    """Adds a neighbour to each agent's density ahead, convergence of paths, and opposition."""
    for lane in range(LANES):
        ahead, left = other[row.AHEAD + lane], other[row.LEFT + lane]
        desired_ahead = other[row.DESIRED_AHEAD + lane]
        gap, alignment = other[row.DISTANCE + lane] - other[row.RADII + lane], max(desired_ahead, ZERO)
        along, across = (ahead - _VIEW_CENTER) * (ONE / _VIEW_LENGTH), left * (ONE / _VIEW_WIDTH)
        in_view = max(ONE - along * along - across * across, ZERO)
        in_view *= saturate(HALF + ahead * (HALF / _ABREAST))
        weight = _STRANGERS_WEIGHT + (ONE - _STRANGERS_WEIGHT) * alignment
        agent[row.DENSITY + lane] += in_view * weight * _PER_AREA
        converging = (ONE - desired_ahead) * ahead - other[row.DESIRED_LEFT + lane] * left
        converging *= other[row.INV_DISTANCE + lane]
        weight = max(ONE - gap * (ONE / _CONVERGENCE_RANGE), ZERO) * alignment
        agent[row.CONVERGENCE + lane] += weight * converging
        nearness = max(ONE - gap * (ONE / _OPPOSITION_RANGE), ZERO)
        agent[row.OPPOSITION + lane] += nearness * nearness * (other[row.WALKS + lane] - alignment)


@jit.helper
def next_urgency(urgency: f32, convergence: f32, opposition: f32, speed_ratio: f32) -> f32:
    """Returns the urgency for the next tick. `speed_ratio` is the agent's speed over its desired speed."""
    from_opponents = _OPPOSITION_GAIN * opposition * max(ONE - speed_ratio - speed_ratio, ZERO)
    goal = saturate(_CONVERGENCE_GAIN * max(convergence - _MIN_CONVERGENCE, ZERO) + from_opponents)
    return urgency + (goal - urgency) * f32(DT) / (_RISE_TIME if goal > urgency else _DECAY_TIME)


@jit.helper
def comfortable_speed(desired_speed: f32, density: f32, urgency: f32, haste: f32) -> f32:
    """Returns the speed at which an agent walks in a crowd of this density."""
    crowded = density / (_HALVING_DENSITY * (ONE + _DENSITY_TOLERANCE * urgency))
    delay = crowded * crowded * crowded * (ONE + _STEEPENING * crowded) * (ONE / (ONE + _STEEPENING))
    return desired_speed / (ONE + min(desired_speed * (ONE / _WALKING_SPEED), ONE) * delay / haste)


@jit.helper
def keep_time_gap(other: Floats, agent: Floats) -> None:
    """Lowers each agent's safe speed on its course for one neighbour. EXTRA_GAP is added to every gap."""
    for lane in range(LANES):
        desired = agent[row.DESIRED_SPEED + lane]
        onward, sideways = agent[row.COURSE_AHEAD + lane], agent[row.COURSE_LEFT + lane]
        tolerance = ONE + _GAP_TOLERANCE * agent[row.URGENCY + lane]
        per_second = agent[row.HASTE + lane] * tolerance * (ONE / _TIME_GAP)
        # Runners keep no more distance than brisk walkers do.
        per_second *= max(desired * (ONE / _BRISK_SPEED), ONE)
        radii = max(other[row.RADII + lane], f32(2 * PERSON_RADIUS))
        ahead = other[row.AHEAD + lane] * onward + other[row.LEFT + lane] * sideways
        aside = (other[row.LEFT + lane] * onward - other[row.AHEAD + lane] * sideways) / (_PATH_WIDTH * radii)
        depth = (_BODY_DEPTH * radii + agent[row.EXTRA_GAP + lane]) * np.sqrt(max(ONE - aside * aside, ZERO))
        gain = ONE + _ONCOMING_GAIN * max(-other[row.DESIRED_AHEAD + lane], ZERO)
        passing = desired * (_BRUSHING * aside * aside + max(HALF - other[row.PRECEDENCE + lane], ZERO))
        safe = max(ahead - depth, ZERO) * per_second * gain + passing + _SHUFFLE_SPEED
        agent[row.SAFE_SPEED + lane] = min(agent[row.SAFE_SPEED + lane], safe if ahead > ZERO else FAR_AWAY)

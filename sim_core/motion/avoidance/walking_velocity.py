"""From what a squad sees to each agent's next velocity. All is in the frame of `lanes`."""

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from ...base.clock import DT
from .anticipation import anticipate, steer
from .contact import STEP_BACK, cushion, give_way, part, rank, readiness_to_squeeze
from .crowding import comfortable_speed, feel_crowd, keep_time_gap, later_pressing
from .neighbour_gathering import face
from .simd_lanes import (
    ALOOF,
    DENSITY,
    FAR_AWAY,
    GAP,
    HASTE,
    HURRY,
    IN_FILE,
    LANE_TURN,
    LANES,
    ONE,
    ONWARD,
    OPPOSITION,
    OWN_AHEAD,
    OWN_LEFT,
    PERSONAL_SPACE,
    PRESSING,
    PUSH_AHEAD,
    PUSH_LEFT,
    RIVALRY,
    SAFE_SPEED,
    SIDEWAYS,
    SPEED,
    SQUEEZING,
    SWERVE,
    WISHED,
    YIELDING,
    ZERO,
    f32,
)

# Seconds in which the velocity follows the choice.
_RELAXATION = f32(0.4)
_SLOWING = ONE - f32(DT) / _RELAXATION
_BRAKING_TIME = f32(0.21)
_SWERVING_TIME = f32(0.36)
_SIDLING = f32(0.11)  # m/s at which even one who is stopped moves aside
_ALOOFNESS = f32(0.15)  # metres more to the one in front, for each unit of personal space
_FILE_GAP = f32(0.3)  # metres more where it could not step aside, unless it is pressing on


@jit.routine
def walk(seen: Floats, own: Floats) -> None:
    """Leaves the next velocity, the next pressing and the least gap in `own`."""
    for entry in range(len(seen)):
        face(seen[entry], own)
        rank(seen[entry])
        feel_crowd(seen[entry], own)
        anticipate(seen[entry], own)
    _set_course(own)
    for entry in range(len(seen)):
        keep_time_gap(seen[entry], own)
        give_way(seen[entry], own)
    _follow_course(own)
    for entry in range(len(seen)):
        cushion(seen[entry], own)
    if _may_have_to_part(own):
        for entry in range(len(seen)):
            part(seen[entry], own)


@jit.helper
def _set_course(own: Floats) -> None:
    for lane in range(LANES):
        wished, pressing = own[WISHED + lane], own[PRESSING + lane]
        turn, pace = steer(own[SWERVE + lane], own[LANE_TURN + lane], own[HURRY + lane])
        own[ONWARD + lane] = onward = ONE / np.sqrt(ONE + turn * turn)
        own[SIDEWAYS + lane] = turn * onward
        own[SPEED + lane] = pace * comfortable_speed(wished, own[DENSITY + lane], pressing, own[HASTE + lane])
        in_file = _FILE_GAP * max(ONE - pressing - pressing, ZERO) * own[IN_FILE + lane]
        own[ALOOF + lane] = _ALOOFNESS * (own[PERSONAL_SPACE + lane] - ONE) + in_file
        squeezing = readiness_to_squeeze(pressing, own[OPPOSITION + lane], _progress(own, lane))
        own[SQUEEZING + lane] = squeezing if wished > ZERO else ZERO
        own[SAFE_SPEED + lane], own[GAP + lane] = f32(3) * wished, FAR_AWAY


@jit.helper
def _follow_course(own: Floats) -> None:
    """One who wishes to stand only slows."""
    for lane in range(LANES):
        ahead, left, walks = own[OWN_AHEAD + lane], own[OWN_LEFT + lane], own[WISHED + lane] > ZERO
        speed, safe, yielding = own[SPEED + lane], own[SAFE_SPEED + lane], own[YIELDING + lane]
        walked = min(speed, safe) * (ONE - yielding)
        speed, safe = speed * (ONE - yielding), safe + yielding * (walked - safe)
        onward, push = own[ONWARD + lane], own[PUSH_AHEAD + lane] - STEP_BACK * yielding
        easing = (speed * onward + push - ahead) * (f32(DT) / _RELAXATION)
        braking = (safe * onward + push - ahead) * (f32(DT) / _BRAKING_TIME)
        swerving = (walked + _SIDLING) * own[SIDEWAYS + lane] + own[PUSH_LEFT + lane] - left
        urges = own[RIVALRY + lane], own[OPPOSITION + lane]
        pressing = later_pressing(own[PRESSING + lane], urges[0], urges[1], _progress(own, lane))
        own[PRESSING + lane] = pressing if walks else ZERO
        own[OWN_AHEAD + lane] = ahead + min(easing, braking) if walks else ahead * _SLOWING
        own[OWN_LEFT + lane] = left + swerving * (f32(DT) / _SWERVING_TIME) if walks else left * _SLOWING


@jit.helper
def _progress(own: Floats, lane: int) -> f32:
    """Its speed as a share of its wish."""
    return own[OWN_AHEAD + lane] / max(own[WISHED + lane], f32(1e-12))


@jit.helper
def _may_have_to_part(own: Floats) -> bool:
    found = False
    for lane in range(LANES):
        found |= (own[WISHED + lane] == ZERO) & (own[GAP + lane] < ZERO)
    return found

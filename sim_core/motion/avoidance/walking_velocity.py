"""Combines the avoidance rules into each agent's next velocity. `simd_lanes` describes the arrays."""

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from ...base.clock import DT
from . import contact
from . import simd_lanes as row
from .anticipation import anticipate, turn_and_speed
from .crowding import add_to_density, comfortable_speed, keep_time_gap, next_urgency
from .neighbour_gathering import to_agent_frame
from .simd_lanes import FAR_AWAY, LANES, ONE, ZERO, f32

# Seconds in which the velocity follows the choice.
_RELAXATION_TIME = f32(0.4)
# A start or a stop of its own accord is gentler than a dodge. These two are shares of `max_acceleration`.
_STARTING, _STOPPING = f32(0.475), f32(0.375)
_STARTING_TIME = f32(0.5)  # seconds in which it reaches its desired speed
_WALKING_SPEED = f32(1.5)  # m/s: anyone faster starts and stops harder in proportion
_TURN_SLOWING = f32(0.7)  # how much a velocity across its desired one holds it back
_BRAKING_TIME = f32(0.21)
_SWERVING_TIME = f32(0.36)
_SIDESTEP_SPEED = f32(0.11)  # m/s at which even one who is stopped moves aside
# In a jam it halts when it has room for less than _CREEPING, and sets off when it has _WORTH_A_STEP.
_AT_REST, _CREEPING, _WORTH_A_STEP, _SLOW = f32(0.015), f32(0.06), f32(0.14), f32(0.2)  # m/s
_OPPOSED = f32(0.15)  # Against oncoming people it keeps edging on, since no gap would open by itself.
_HALTING = f32(0.6)  # m/s²
_GAP_PER_SPACE = f32(0.15)  # metres more to the one in front, for each unit of personal space
_FILE_GAP = f32(0.3)  # metres more where it could not step aside, unless it is urgent


@jit.large_helper
def apply_walking_rules(neighbours: Floats, agent: Floats) -> None:
    """Leaves the next velocity, the next urgency and the smallest gap in `agent`."""
    for entry in range(len(neighbours)):
        to_agent_frame(neighbours[entry], agent)
        contact.set_precedence(neighbours[entry])
        add_to_density(neighbours[entry], agent)
        anticipate(neighbours[entry], agent)
    _set_course(agent)
    for entry in range(len(neighbours)):
        keep_time_gap(neighbours[entry], agent)
        contact.add_push(neighbours[entry], agent)
    _follow_course(agent)
    for entry in range(len(neighbours)):
        contact.damp_approach(neighbours[entry], agent)
    if _any_standing_agent_overlaps(agent):
        for entry in range(len(neighbours)):
            contact.separate_standing(neighbours[entry], agent)


@jit.helper
def _set_course(agent: Floats) -> None:
    """Sets each agent's course, speed and readiness to squeeze from the sums over its neighbours."""
    for lane in range(LANES):
        desired_speed, urgency = agent[row.DESIRED_SPEED + lane], agent[row.URGENCY + lane]
        swerve, haste = agent[row.SWERVE + lane], agent[row.HASTE + lane]
        turn, pace = turn_and_speed(swerve, agent[row.LANE_TURN + lane], agent[row.SPEED_UP + lane])
        agent[row.COURSE_AHEAD + lane] = onward = ONE / np.sqrt(ONE + turn * turn)
        agent[row.COURSE_LEFT + lane] = turn * onward
        speed = comfortable_speed(desired_speed, agent[row.DENSITY + lane], urgency, haste)
        agent[row.SPEED + lane] = pace * speed
        in_file = _FILE_GAP * max(ONE - urgency - urgency, ZERO) * agent[row.IN_FILE + lane]
        agent[row.EXTRA_GAP + lane] = _GAP_PER_SPACE * (agent[row.PERSONAL_SPACE + lane] - ONE) + in_file
        speed_ratio = _forward_over_desired_speed(agent, lane)
        squeezing = contact.readiness_to_squeeze(urgency, agent[row.OPPOSITION + lane], speed_ratio)
        agent[row.SQUEEZING + lane] = squeezing if desired_speed > ZERO else ZERO
        agent[row.SAFE_SPEED + lane], agent[row.GAP + lane] = f32(3) * desired_speed, FAR_AWAY


@jit.helper
def _follow_course(agent: Floats) -> None:
    """Eases each velocity towards the agent's course. An agent that wants to stand only slows."""
    for lane in range(LANES):
        ahead, left = agent[row.OWN_AHEAD + lane], agent[row.OWN_LEFT + lane]
        walks = agent[row.DESIRED_SPEED + lane] > ZERO
        speed, safe = agent[row.SPEED + lane], agent[row.SAFE_SPEED + lane]
        yielding = agent[row.YIELDING + lane]
        walked = min(speed, safe) * (ONE - yielding)
        speed, safe = speed * (ONE - yielding), safe + yielding * (walked - safe)
        onward = agent[row.COURSE_AHEAD + lane]
        push = agent[row.PUSH_AHEAD + lane] - contact.STEP_BACK * yielding
        easing = (speed * onward + push - ahead) * (f32(DT) / _RELAXATION_TIME)
        braking = (safe * onward + push - ahead) * (f32(DT) / _BRAKING_TIME)
        sideways = (walked + _SIDESTEP_SPEED) * agent[row.COURSE_LEFT + lane] + agent[row.PUSH_LEFT + lane]
        swerving = (sideways - left) * (f32(DT) / _SWERVING_TIME)
        converging, opposition = agent[row.CONVERGENCE + lane], agent[row.OPPOSITION + lane]
        urgency = next_urgency(
            agent[row.URGENCY + lane], converging, opposition, _forward_over_desired_speed(agent, lane)
        )
        agent[row.URGENCY + lane] = urgency if walks else ZERO
        desired, limit = (
            agent[row.DESIRED_SPEED + lane],
            agent[row.ACCELERATION + lane] * agent[row.INV_SCALE + lane],
        )
        change = min(
            min(easing, braking), _most_gain(ahead, left * (ONE - urgency), desired, limit) * (ONE + urgency)
        )
        kept = _kept_in_stopping(np.sqrt(ahead * ahead + left * left), limit)
        waits = _prefers_to_wait(ahead, left, min(speed, safe) * onward + push, sideways, desired)
        kept = _kept_in_waiting(ahead, left) if walks else kept
        moves = walks and not (waits and opposition < _OPPOSED)
        agent[row.OWN_AHEAD + lane] = ahead + change if moves else ahead * kept
        agent[row.OWN_LEFT + lane] = left + swerving if moves else left * kept


@jit.helper
def _prefers_to_wait(ahead: f32, left: f32, room_ahead: f32, room_left: f32, desired_speed: f32) -> bool:
    """Returns whether a walker who is held up stands until there is room for a step, rather than creep."""
    speed_squared = ahead * ahead + left * left
    least = min(desired_speed, ONE) * (_WORTH_A_STEP if speed_squared < _AT_REST * _AT_REST else _CREEPING)
    is_cramped = room_ahead * room_ahead + room_left * room_left < least * least
    return bool(is_cramped & (speed_squared < _SLOW * _SLOW))


@jit.helper
def _kept_in_waiting(ahead: f32, left: f32) -> f32:
    return max(ONE - f32(DT) * _HALTING / np.sqrt(ahead * ahead + left * left + f32(1e-12)), ZERO)


@jit.helper
def _most_gain(ahead: f32, left: f32, desired_speed: f32, max_acceleration: f32) -> f32:
    """Returns the most speed that a walker gains in a tick, as it starts or comes out of a turn."""
    most = _STARTING * max_acceleration * max(desired_speed * (ONE / _WALKING_SPEED), ONE)
    aim = max(desired_speed - _TURN_SLOWING * left * left / max(desired_speed, _WALKING_SPEED), ZERO)
    gain = min((aim - ahead) * (ONE / _STARTING_TIME), most)
    return f32(DT) * (gain if ahead >= ZERO else max_acceleration)


@jit.helper
def _kept_in_stopping(speed: f32, max_acceleration: f32) -> f32:
    """Returns the share of its speed that an agent who wants to stand has left after a tick."""
    most = _STOPPING * max_acceleration / min(max(speed, f32(1e-6)), _WALKING_SPEED)
    return ONE - f32(DT) * min(most, ONE / _RELAXATION_TIME)


@jit.helper
def _forward_over_desired_speed(agent: Floats, lane: int) -> f32:
    return agent[row.OWN_AHEAD + lane] / max(agent[row.DESIRED_SPEED + lane], f32(1e-12))


@jit.helper
def _any_standing_agent_overlaps(agent: Floats) -> bool:
    found = False
    for lane in range(LANES):
        found |= (agent[row.DESIRED_SPEED + lane] == ZERO) & (agent[row.GAP + lane] < ZERO)
    return found

"""Weighs a fan of velocities round an agent's wish by how soon each would run into somebody or something.

All is in the frame of `surroundings`. `urgency` holds, for each candidate, one over the seconds to its first
collision. docs/motion.md says how the costs were chosen.
"""

import math

import numpy as np

from .. import jit
from ..arrays import Floats
from ..world.grid import MOST_NEIGHBOURS
from .surroundings import AHEAD, GAP, LEFT, MORE_WORK, SPEED_AHEAD, SPEED_LEFT, TOUCHING, WORK

f32 = np.float32

# Degrees to the left, by share of the wished speed. The wish itself comes first.
_FAN = {
    1.0: (0, -5, 5, -11, 11, -19, 19, -30, 30, -45, 45),
    0.6: (0, -20, 20, -45, 45, -75, 75),
    0.25: (0, -50, 50, -100, 100),
    0.0: (0,),
}
_VELOCITIES = np.concatenate([pace * np.exp(1j * np.radians(turns)) for pace, turns in _FAN.items()])
CANDIDATES = len(_VELOCITIES)  # a multiple of eight, for SIMD
_AHEAD, _LEFT = _VELOCITIES.real.astype(f32), _VELOCITIES.imag.astype(f32)

# Costs, against 1 for standing still.
_SWERVING = f32(0.22)
_LEFT_RELUCTANCE = f32(0.1)  # everyone keeps right, so that two who meet head-on agree
_STEADINESS = f32(0.2)  # for a change of velocity
_CAUTION = f32(2.4)  # over the seconds until a collision
_LEAST_TIME = f32(0.5)  # added to those seconds, so that a touch is not infinitely bad
_FORESIGHT = 2.8  # seconds

# Personal space gives way as the gap closes, or nobody would pass in a throng.
_PERSONAL_SPACE = f32(0.25)  # metres
_SPACE_PER_GAP = f32(0.1)

# Each oncoming neighbour makes its own side look worse, and the left too: that is what forms lanes.
_LANE_WIDTH = f32(0.55)  # metres
_LANE_PULL = f32(0.11)
_KEEP_RIGHT = f32(0.2)
_STRONGEST_LANE = f32(0.62)

_ZERO, _ONE = f32(0), f32(1)


@jit.helper
def heed_neighbours(urgency: Floats, seen: Floats, count: int, speed: float) -> None:
    """Starts `urgency` afresh."""
    for candidate in range(CANDIDATES):
        urgency[candidate] = 1 / _FORESIGHT
    for entry in range(MOST_NEIGHBOURS):
        distance, touching = seen[GAP + entry] + seen[TOUCHING + entry], seen[TOUCHING + entry]
        clear = _clearance(
            distance * distance, touching + min(_PERSONAL_SPACE, _SPACE_PER_GAP * seen[GAP + entry])
        )
        seen[WORK + entry] = clear
        # Those behind have to look out themselves.
        seen[MORE_WORK + entry] = (
            _ONE if seen[AHEAD + entry] + seen[AHEAD + entry] > -touching else _ZERO
        ) / clear
    for entry in range(np.uint32(count)):
        way = seen[AHEAD + entry], seen[LEFT + entry]
        moves = seen[SPEED_AHEAD + entry], seen[SPEED_LEFT + entry]
        _heed_disc(urgency, f32(speed), way, moves, seen[WORK + entry], seen[MORE_WORK + entry])


@jit.helper
def heed_wall(urgency: Floats, speed: float, ends: tuple[float, float, float, float], radius: float) -> None:
    ahead, left, end_ahead, end_left = ends
    for way in ((f32(ahead), f32(left)), (f32(end_ahead), f32(end_left))):
        clear = _clearance(way[0] * way[0] + way[1] * way[1], f32(radius))
        _heed_disc(urgency, f32(speed), way, (_ZERO, _ZERO), clear, _ONE / clear)
    length = math.sqrt((end_ahead - ahead) ** 2 + (end_left - left) ** 2)
    if length == 0:
        return
    along_x, along_y = (end_ahead - ahead) / length, (end_left - left) / length
    offset, start = ahead * along_y - left * along_x, ahead * along_x + left * along_y
    gap = max(abs(offset) - radius, 0.01)
    for candidate in range(CANDIDATES):
        x, y = speed * _AHEAD[candidate], speed * _LEFT[candidate]
        approach = math.copysign(1.0, offset) * (x * along_y - y * along_x)
        if (
            approach > gap * urgency[candidate]
            and 0 <= (x * along_x + y * along_y) * gap / approach - start <= length
        ):
            urgency[candidate] = approach / gap


@jit.helper
def best_velocity(
    urgency: Floats, seen: Floats, speed: float, now_ahead: float, now_left: float
) -> tuple[float, float]:
    """Given the present velocity. Overwrites `urgency` with the costs."""
    x, y, leftward = (
        f32(now_ahead / speed),
        f32(now_left / speed),
        _LEFT_RELUCTANCE + _lane_cost(seen, f32(1 / speed)),
    )
    for candidate in range(CANDIDATES):
        change_x, change_y = _AHEAD[candidate] - x, _LEFT[candidate] - y
        change = np.sqrt(change_x * change_x + change_y * change_y)
        detour = _ONE - _AHEAD[candidate] + _SWERVING * abs(_LEFT[candidate]) + leftward * _LEFT[candidate]
        danger = urgency[candidate] / (_ONE + _LEAST_TIME * urgency[candidate])
        urgency[candidate] = detour + _STEADINESS * change + _CAUTION * danger
    best, least = np.uint32(0), urgency[0]
    for candidate in range(1, CANDIDATES):
        best = np.uint32(candidate) if urgency[candidate] < least else best
        least = min(least, urgency[candidate])
    return speed * float(_AHEAD[best]), speed * float(_LEFT[best])


@jit.helper
def _lane_cost(seen: Floats, per_speed: f32) -> f32:
    """How much worse the left looks than the right."""
    for entry in range(MOST_NEIGHBOURS):
        left = seen[LEFT + entry]
        oncoming = min(max(-seen[SPEED_AHEAD + entry] * per_speed, _ZERO), _ONE)
        weight = (_KEEP_RIGHT + _LANE_PULL if left > _ZERO else _KEEP_RIGHT - _LANE_PULL) * oncoming
        weight = weight if seen[AHEAD + entry] > _ZERO else _ZERO
        seen[WORK + entry] = weight * (_LANE_WIDTH * _LANE_WIDTH) / (_LANE_WIDTH * _LANE_WIDTH + left * left)
    cost = _ZERO
    for entry in range(MOST_NEIGHBOURS):
        cost += seen[WORK + entry]
    return min(cost, _STRONGEST_LANE)


@jit.helper
def _clearance(squared_distance: f32, radius: f32) -> f32:
    """A disc that is already touched shrinks a little, so that ways out of it still differ from ways in."""
    return max(max(squared_distance - radius * radius, f32(0.05) * squared_distance), f32(1e-12))


@jit.helper
def _heed_disc(
    urgency: Floats, speed: f32, way: tuple[f32, f32], moves: tuple[f32, f32], clear: f32, weight: f32
) -> None:
    """`weight` is one over `clear`, or zero to ignore the disc."""
    for candidate in range(CANDIDATES):
        closing_x, closing_y = speed * _AHEAD[candidate] - moves[0], speed * _LEFT[candidate] - moves[1]
        approach = way[0] * closing_x + way[1] * closing_y
        depth = approach * approach - (closing_x * closing_x + closing_y * closing_y) * clear
        soon = (approach + np.sqrt(abs(depth))) * weight
        # The outer abs changes no value. It keeps LLVM from using a masked store, which is very slow on AMD.
        urgency[candidate] = abs(max(urgency[candidate], soon if depth > _ZERO else _ZERO))

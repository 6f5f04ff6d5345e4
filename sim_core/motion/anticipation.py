"""Weighs a fan of velocities round an agent's wish by how soon each would run into somebody or something.

All is in the wish's own frame: x ahead, y to the left, and lengths in seconds of walking at the wished speed.
"""

import math

import numpy as np

from .. import jit
from ..arrays import Floats

# Degrees to the left, by share of the wished speed. The wish itself comes first.
_FAN = {
    1.0: (0, -5, 5, -11, 11, -19, 19, -30, 30, -45, 45),
    0.6: (0, -20, 20, -45, 45, -75, 75),
    0.25: (0, -50, 50, -100, 100),
    0.0: (0,),
}
_VELOCITIES = np.concatenate([pace * np.exp(1j * np.radians(turns)) for pace, turns in _FAN.items()])
# A multiple of eight, in 32 bits, so that the loops over them are a few SIMD instructions.
CANDIDATES = len(_VELOCITIES)
AHEAD, LEFT = _VELOCITIES.real.astype(np.float32), _VELOCITIES.imag.astype(np.float32)

# Costs, against 1 for standing still. docs/motion.md says how they were chosen.
_SWERVING = np.float32(0.22)
_LEFT_RELUCTANCE = np.float32(0.1)  # everyone keeps right, so that two who meet head-on agree
_STEADINESS = np.float32(0.2)  # for a change of velocity
_CAUTION = np.float32(2.4)  # over the seconds until a collision
_LEAST_TIME = np.float32(0.5)  # added to those seconds, so that a touch is not infinitely bad
_FORESIGHT = 2.8  # seconds
_ZERO, _ONE = np.float32(0), np.float32(1)


@jit.helper
def forget(urgency: Floats) -> None:
    """`urgency` holds, for each candidate, one over the seconds to its first collision."""
    for candidate in range(CANDIDATES):
        urgency[candidate] = 1 / _FORESIGHT


@jit.helper
def heed_disc(urgency: Floats, ahead: float, left: float, radius: float, speed_ahead: float, speed_left: float) -> None:
    squared_distance = ahead * ahead + left * left
    # A disc that is already touched shrinks a little, so that ways out of it still differ from ways in.
    clear = np.float32(max(squared_distance - radius * radius, 0.05 * squared_distance, 1e-12))
    x, y, inverse = np.float32(ahead), np.float32(left), _ONE / clear
    other_x, other_y = np.float32(speed_ahead), np.float32(speed_left)
    for candidate in range(CANDIDATES):
        closing_x, closing_y = AHEAD[candidate] - other_x, LEFT[candidate] - other_y
        approach = x * closing_x + y * closing_y
        depth = approach * approach - (closing_x * closing_x + closing_y * closing_y) * clear
        soon = (approach + np.sqrt(abs(depth))) * inverse
        known = urgency[candidate]
        urgency[candidate] = soon if (depth > _ZERO) & (soon > known) else known


@jit.helper
def heed_wall(urgency: Floats, ahead: float, left: float, end_ahead: float, end_left: float, radius: float) -> None:
    heed_disc(urgency, ahead, left, radius, 0.0, 0.0)
    length = math.sqrt((end_ahead - ahead) ** 2 + (end_left - left) ** 2)
    if length == 0:
        return
    heed_disc(urgency, end_ahead, end_left, radius, 0.0, 0.0)
    along_x, along_y = (end_ahead - ahead) / length, (end_left - left) / length
    offset, start = ahead * along_y - left * along_x, ahead * along_x + left * along_y
    gap = max(abs(offset) - radius, 0.01)
    for candidate in range(CANDIDATES):
        approach = math.copysign(1.0, offset) * (AHEAD[candidate] * along_y - LEFT[candidate] * along_x)
        if approach > gap * urgency[candidate]:
            hit = (AHEAD[candidate] * along_x + LEFT[candidate] * along_y) * gap / approach - start
            if 0 <= hit <= length:
                urgency[candidate] = approach / gap


@jit.helper
def best_candidate(urgency: Floats, now_ahead: float, now_left: float, lane: float) -> int:
    """Given the present velocity, and how much better the left looks than the right. Overwrites `urgency` with the costs."""
    x, y, leftward = np.float32(now_ahead), np.float32(now_left), _LEFT_RELUCTANCE - np.float32(lane)
    for candidate in range(CANDIDATES):
        change_x, change_y = AHEAD[candidate] - x, LEFT[candidate] - y
        danger = urgency[candidate] / (_ONE + _LEAST_TIME * urgency[candidate])
        change = np.sqrt(change_x * change_x + change_y * change_y)
        detour = _ONE - AHEAD[candidate] + _SWERVING * abs(LEFT[candidate]) + leftward * LEFT[candidate]
        urgency[candidate] = detour + _STEADINESS * change + _CAUTION * danger
    best = 0
    for candidate in range(1, CANDIDATES):
        best = candidate if urgency[candidate] < urgency[best] else best
    return best

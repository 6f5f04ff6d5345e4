"""How a gait suits a speed. The simulation and the foot lock must agree on it."""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from ...base.vectors import xy_lengths
from ...scene.character import Character, Clip

# The phase leaps this far where a clip that plays once begins, which tells one playing from the next.
ONE_SHOT_PHASE_JUMP = 2

# Stride and cadence each go with the square root of the speed, as people's do, within these shares.
_SLOWEST_CADENCE = 0.5  # any slower looks like slow motion
SHORTEST_STRIDES = 0.25
_LONGEST_STRIDES = (1.15, 1.4)  # and between these, as long as the legs allow
_LONGEST_STRIDE = 2.3  # in lengths of a leg
# Between these grades, strides shorten to this share of a clip's.
_STEEP_GRADES, _STEEP_STRIDES = (0.1, 0.45), 0.45
_LEG_OF_HEIGHT, _USUAL_HEIGHT = 0.47, 1.8
GRADE_MEMORY = 0.6  # metres over which a grade is felt: a few treads


def natural_speed(clip: Clip) -> float:
    """Returns the metres a second that a gait was made for; 0 for a clip that plays by time."""
    return 0.0 if clip.travel is None else float(clip.travel[-1]) / clip.duration


def height_of(character: Character) -> float:
    """Returns a character's height, or a person's if it states none."""
    return character.height or _USUAL_HEIGHT


def leg_length_of(character: Character) -> float:
    """Returns the length of a character's legs, or that of a person of its height if it states none."""
    return character.leg_length or _LEG_OF_HEIGHT * height_of(character)


def longest_stride_share(character: Character, clip: Clip) -> float:
    """Returns how many times as long as a gait's own strides this character's may become."""
    if clip.travel is None:
        return 1.0
    return float(np.clip(_LONGEST_STRIDE * leg_length_of(character) / clip.travel[-1], *_LONGEST_STRIDES))


def stride_share(speed: Floats, natural: Floats | float, longest: Floats | float, grade: Floats) -> Floats:
    """Returns how much of the clip's stride each stride covers."""
    ratio = speed / np.maximum(natural, 1e-9)
    if grade.any():
        longest = longest + np.interp(np.abs(grade), _STEEP_GRADES, (0, 1)) * (_STEEP_STRIDES - longest)
    return np.minimum(np.minimum(np.sqrt(ratio), ratio / _SLOWEST_CADENCE), longest).clip(SHORTEST_STRIDES)


@jit.helper
def stride_share_of(speed: float, natural: float, longest: float, grade: float) -> float:
    """Returns `stride_share` for one agent on one frame, for kernels."""
    steepness = min(max((abs(grade) - _STEEP_GRADES[0]) / (_STEEP_GRADES[1] - _STEEP_GRADES[0]), 0.0), 1.0)
    share = min(math.sqrt(speed / natural), speed / natural / _SLOWEST_CADENCE)
    return max(min(share, longest + steepness * (_STEEP_STRIDES - longest)), SHORTEST_STRIDES)


def smoothed_grades(position: Floats) -> Floats:
    """Returns the rise over run on each frame of a life, nearly as simulated, with no jump at a riser."""
    steps = np.append(0, xy_lengths(np.diff(position, axis=0)))
    covered, area = np.cumsum(steps), np.cumsum(steps * (position[:, 2] - position[0, 2]))
    earlier, earliest = (np.interp(covered - spans * GRADE_MEMORY, covered, area) for spans in (1, 2))
    return (area - 2 * earlier + earliest) / GRADE_MEMORY**2

"""How a gait suits a speed. The simulation and the foot lock must agree on it."""

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from ...base.vectors import xy_lengths
from ...scene.character import Clip

# The phase leaps this far where a clip that plays once begins, which tells one playing from the next.
ONE_SHOT_PHASE_JUMP = 2

# Below half its natural speed, a gait with full strides looks like slow motion.
FULL_STRIDES_FROM = 0.5
SHORTEST_STRIDES = 0.25
# On stairs, a step covers about one tread.
STAIR_GRADES, STAIR_STRIDES = (0.22, 0.45), (1.0, 0.45)
GRADE_MEMORY = 0.6  # metres over which a grade is felt: a few treads


def natural_speed(clip: Clip) -> float:
    """Returns the metres a second that a gait was made for; 0 for a clip that plays by time."""
    return 0.0 if clip.travel is None else float(clip.travel[-1]) / clip.duration


def stride_share(speed: Floats, natural: Floats | float, grade: Floats) -> Floats:
    """Returns how much of the clip's stride each step covers. The rest of the pose is the idle's."""
    share = (speed / (FULL_STRIDES_FROM * np.maximum(natural, 1e-9))).clip(SHORTEST_STRIDES, 1)
    return np.minimum(share, np.interp(np.abs(grade), STAIR_GRADES, STAIR_STRIDES)) if grade.any() else share


@jit.helper
def stride_share_of(speed: float, natural: float, grade: float) -> float:
    """Returns `stride_share` for one agent on one frame, for kernels."""
    steepness = min(max((abs(grade) - STAIR_GRADES[0]) / (STAIR_GRADES[1] - STAIR_GRADES[0]), 0.0), 1.0)
    on_stairs = STAIR_STRIDES[0] + steepness * (STAIR_STRIDES[1] - STAIR_STRIDES[0])
    return min(max(speed / (FULL_STRIDES_FROM * natural), SHORTEST_STRIDES), on_stairs)


def smoothed_grades(position: Floats) -> Floats:
    """Returns the rise over run on each frame of a life, nearly as simulated, with no jump at a riser."""
    steps = np.append(0, xy_lengths(np.diff(position, axis=0)))
    covered, area = np.cumsum(steps), np.cumsum(steps * (position[:, 2] - position[0, 2]))
    earlier, earliest = (np.interp(covered - spans * GRADE_MEMORY, covered, area) for spans in (1, 2))
    return (area - 2 * earlier + earliest) / GRADE_MEMORY**2

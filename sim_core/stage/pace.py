"""How a gait suits a speed. The simulation and the foot lock must agree on it."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..scene.model import Clip

# The phase leaps this far where a clip that plays once begins, which tells one playing from the next.
ONCE_APART = 2

# Below half its natural speed, a gait with full strides looks like slow motion.
_FULL_STRIDES_FROM = 0.5
_SHORTEST_STRIDES = 0.25


def natural_speed(clip: Clip) -> float:
    """Metres a second; 0 for a clip that plays by time."""
    return 0.0 if clip.travel is None else float(clip.travel[-1]) / clip.duration


def stride_share(speed: Floats, natural: Any) -> Floats:
    """How much of the clip's stride each step covers. The rest of the pose is the idle's."""
    return (speed / (_FULL_STRIDES_FROM * np.maximum(natural, 1e-9))).clip(_SHORTEST_STRIDES, 1)

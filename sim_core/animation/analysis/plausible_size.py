"""Tells whether any creature could be of a rig's size, and which size was probably meant."""

import math

import numpy as np

from ...base.arrays import Floats
from .anatomy import Anatomy
from .limbs import is_humanoid
from .sampled_rig import SampledRig

# The least and the greatest plausible heights, in metres.
_OF_A_HUMANOID, _OF_A_QUADRUPED, _OF_ANYTHING = (0.1, 12.0), (0.012, 15.0), (0.001, 15.0)
_LONGEST = 40.0
_PERSON, _PEOPLE, _LARGEST_USUAL = 1.75, (1.4, 2.1), 2.6  # metres tall


def likely_height(rig: SampledRig, anatomy: Anatomy, pose: Floats, metres: float) -> float | None:
    """Returns the height in metres that was probably meant, or None if its own is plausible.

    `metres` is the length of one of the rig's units. A wrong size is mostly a wrong unit.
    """
    height, length = rig.height * metres, np.ptp(rig.mesh_samples_in(pose[None])[0], axis=0).max() * metres
    is_person = is_humanoid(rig, anatomy, pose)
    least, most = _OF_A_HUMANOID if is_person else _OF_A_QUADRUPED if len(anatomy.legs) == 4 else _OF_ANYTHING
    if least <= height <= most and length <= _LONGEST:
        return None
    meant = height * 10 ** math.floor(math.log10(_LARGEST_USUAL / max(height, length / 3)))
    return _PERSON if is_person and not _PEOPLE[0] <= meant <= _PEOPLE[1] else meant

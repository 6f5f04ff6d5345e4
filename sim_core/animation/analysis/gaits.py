"""Tells a walk or a run from a dance, a kick or a fall, in which the feet may move as much."""

import numpy as np

from ...base.arrays import Floats
from ...base.vectors import as_complex
from .anatomy import Anatomy
from .sampled_rig import SampledRig
from .skeleton_builder import leg_lengths

# In lengths of a leg.
_LEAST_SWING = 0.12  # of each foot, as a standard deviation
_LEAVES = 2.0  # how far a capture of a walk gets from its start

_MAX_SIDEWAYS = 0.45  # of the swing along the direction of travel
_EVEN = 0.65  # one foot's swing as a share of the other's: in a gait, both cover the same ground
_AHEAD = 0.8  # the cosine between a biped's travel and its front
# The share of their swing that the feet may have in common. In a gallop, they move nearly in pairs.
_TOGETHER_ON_TWO, _TOGETHER = 0.55, 0.75
_MAX_TWIST = 4.5  # radians of the hips for each length of swing: a blow turns them more
_LIFTED = 0.1  # the correlation between a foot's height and its speed along the direction of travel


def is_gait_clip(rig: SampledRig, anatomy: Anatomy, poses: Floats) -> bool:
    """Returns whether the feet swing to and fro along one line and in turn, and are lifted to go one way."""
    if len(anatomy.feet) < 2:
        return False
    feet, is_biped = anatomy.feet_in(poses).mean(axis=2), len(anatomy.legs) == 2
    leg_length = mean_leg_length(rig, anatomy, poses)
    swings = as_complex(feet - anatomy.hip_center_in(rig, poses)[:, None]) / leg_length
    swings -= swings.mean(axis=0)
    direction = np.exp(0.5j * np.angle((swings**2).sum()))
    along, across = (swings / direction).real, (swings / direction).imag
    swing, twists = along.std(axis=0), anatomy.hip_angle_in(poses)
    between_hips = np.exp(1j * np.median(twists))
    if (
        swing.min() < _LEAST_SWING
        or (is_biped and swing.min() < _EVEN * swing.max())
        or across.std() > _MAX_SIDEWAYS * along.std()
        or along.mean(axis=1).std() > (_TOGETHER_ON_TWO if is_biped else _TOGETHER) * along.std()
        or np.ptp(twists) > _MAX_TWIST * along.std()
        or (is_biped and abs((direction / between_hips).imag) < _AHEAD)
    ):
        return False
    speeds, lifts = np.gradient(along, axis=0), feet[..., 2] - feet[..., 2].mean(axis=0)
    # Legs with no knees swing like pendulums.
    return not anatomy.legs or bool(abs((speeds * lifts).mean()) > _LIFTED * speeds.std() * lifts.std())


def travels_far(rig: SampledRig, anatomy: Anatomy, poses: Floats) -> bool:
    """Returns whether the body gets several steps away from where it starts."""
    centers = as_complex(anatomy.hip_center_in(rig, poses))
    return bool(np.abs(centers - centers[0]).max() > _LEAVES * mean_leg_length(rig, anatomy, poses))


def mean_leg_length(rig: SampledRig, anatomy: Anatomy, poses: Floats) -> float:
    """Returns the mean length of its legs, or half its height if it has none."""
    return float(leg_lengths(anatomy, poses).mean()) if anatomy.legs else rig.height / 2

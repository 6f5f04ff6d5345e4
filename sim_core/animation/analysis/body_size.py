"""Measures the room that a rig takes up on the ground, without outstretched arms or what they hold."""

import numpy as np

from ...base.arrays import Floats
from ...scene.character import BodySize
from .anatomy import Anatomy
from .limbs import arms_of
from .sampled_rig import SampledRig

# Shares of the rig's height.
_ARM = 0.06  # how far an arm counts beyond the trunk, legs and head
_HIPS, _SLIM, _SHOULDERS = 0.4, 0.2, 0.16  # where a person's legs end; how far they and the shoulders reach

_MAX_POSES = 24  # of one clip
_USUAL = 75  # the percentile of a clip's poses that gives its width, so that a glance aside does not count
_LONG = 1.3  # a body is round unless its length is so many times its width


def measure_body_size(rig: SampledRig, anatomy: Anatomy, clips: list[Floats]) -> BodySize:
    """Returns the width, front and back of a rig seen from above. In the poses it faces +X at the origin."""
    samples = [rig.mesh_samples_in(poses[:: len(poses) // _MAX_POSES + 1]) for poses in clips]
    if len(anatomy.legs) == 2:
        # A biped's limbs swing far out and back again, so each point counts where it is on average.
        samples = [points.mean(axis=0, keepdims=True) for points in samples]
    outlines = [_with_arms_in(rig, anatomy, points) for points in samples]
    radius = max(float(np.percentile(np.abs(outline[..., 1]).max(axis=1), _USUAL)) for outline in outlines)
    ahead, aside = np.concatenate([outline.reshape(-1, 2) for outline in outlines]).T
    if np.ptp(ahead) <= _LONG * 2 * radius:
        radius = max(radius, float(np.abs(ahead).max()))
        return BodySize(2 * radius, radius, radius)
    # The capsule's ends are round, so a point that lies off its axis needs it to be longer.
    rounding = radius - np.sqrt(np.maximum(radius**2 - aside**2, 0))
    front, back = (max(float((rounding + along).max()), radius) for along in (ahead, -ahead))
    return BodySize(2 * radius, front, back)


def _with_arms_in(rig: SampledRig, anatomy: Anatomy, points: Floats) -> Floats:
    """Returns the x and y of poses x points x 3, with the arms drawn in to the sides of the body."""
    flat, is_arm = points[..., :2].copy(), arms_of(rig, anatomy)[rig.owners]
    if is_arm.any() and not is_arm.all():
        trunk, margin = flat[:, ~is_arm], _ARM * rig.height
        low, high = trunk.min(axis=1, keepdims=True) - margin, trunk.max(axis=1, keepdims=True) + margin
        return flat.clip(low, high)
    # With no bones to tell arms by, a flat shape on a narrow stance is taken for a person.
    legs = flat[points[..., 2] < _HIPS * rig.height]
    if len(legs) and max(np.abs(legs).max(), np.abs(flat[..., 0]).max()) < _SLIM * rig.height:
        flat[..., 1] = flat[..., 1].clip(-_SHOULDERS * rig.height, _SHOULDERS * rig.height)
    return flat

"""Finds a clip's moment of contact from how its points move. `points` are samples x points x 3."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats

_LATELY = 0.17  # seconds: a punch is at its fastest this long before the arm is straight
_FAST = 0.5  # of the limb's top speed
# Shares of the character's height.
_NEARLY_OUT, _KICKING, _CLASPED = 0.015, 0.12, 0.015
_JOLT, _CALM = 0.7, 0.3  # of the body's top speed
_GUARD_IS_UP = 0.9  # of how far the arm goes


class Moment(NamedTuple):
    sample: int
    limb: str  # empty for the whole body
    last_sample: int = 0  # of a touch that lasts


def moment_of_blow(
    points: Floats, step: float, limbs: Mapping[str, Bools], height: float, *, may_kick_back: bool
) -> Moment:
    """Returns when a limb is farthest out in a fast swing. Of several, the one that swings most counts.

    `step` is the seconds between two samples.
    """
    scores = {}
    for name, is_limb in limbs.items():
        limb = points[:, is_limb]
        speeds = np.linalg.norm(np.diff(limb, axis=0, prepend=limb[:1]), axis=2)
        for way in (1, -1) if may_kick_back and "foot" in name else (1,):
            out, tips = (way * limb[..., 0]).max(axis=1), (way * limb[..., 0]).argmax(axis=1)
            speed, span = speeds[np.arange(len(limb)), tips], round(_LATELY / step)
            lately = np.array([speed[max(at - span, 0) : at + 1].max() for at in range(len(speed))])
            sample = peak = int(np.where(lately >= _FAST * lately.max(), out, -np.inf).argmax())
            while sample and out[peak] - _NEARLY_OUT * height < out[sample - 1] <= out[peak]:
                sample -= 1
            is_a_step = "foot" in name and limb[sample, :, 2].min() < _KICKING * height
            # A person's head goes far with any lunge.
            weight = 0.1 if is_a_step else 0.3 if name == "head" and not may_kick_back else 1
            scores[Moment(sample, name)] = weight * lately[sample] * (out[peak] - out[: peak + 1].min())
    return max(scores, key=scores.__getitem__)


def moment_of_jolt(points: Floats) -> Moment:
    """Returns when a body that is struck begins to give."""
    speed = np.linalg.norm(np.diff(points, axis=0), axis=2).mean(axis=1)
    sample = int((speed >= _JOLT * speed.max()).argmax())
    while sample and speed[sample - 1] > _CALM * speed.max():
        sample -= 1
    return Moment(sample, "")


def moment_of_block(points: Floats, limbs: Mapping[str, Bools]) -> Moment:
    """Returns when the limb that rises most, or goes most forwards, has got there."""
    shifts = {name: (points[:, mask] - points[0, mask]).mean(axis=1) for name, mask in limbs.items()}
    gains = {name: shift[:, 0] + shift[:, 2] for name, shift in shifts.items()}
    limb = max(gains, key=lambda name: gains[name].max())
    return Moment(int((gains[limb] >= _GUARD_IS_UP * gains[limb].max()).argmax()), limb)


def moment_of_clasp(points: Floats, limbs: Mapping[str, Bools], height: float) -> Moment:
    """Returns from when to when the hand that goes farthest forwards is held out."""
    outs = {name: points[:, mask, 0].mean(axis=1) for name, mask in limbs.items()}
    limb = max(outs, key=lambda name: outs[name].max())
    held = np.flatnonzero(outs[limb] >= outs[limb].max() - _CLASPED * height)
    return Moment(int(held[0]), limb, int(held[-1]))

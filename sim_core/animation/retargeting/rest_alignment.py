"""Finds how each limb of a rest pose is turned from the standard T pose.

In that pose the body faces +X. Its arms are level with the palms down, and its legs and fingers are straight.
Only limbs are aligned: a stoop, a tilted head or a high heel is the character's own, and stays.
"""

import itertools
from collections.abc import Mapping

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ...base.easing import smoothstep
from .rotations import AHEAD, IDENTITY, LEFT, swung_to
from .slots import FINGERS, SIDES, on_side

_DOWN = -quaternions.UP
_CLEARLY_BENT = np.radians([12, 25])  # from here, an elbow's bend shows how the arm is twisted
_MOST_TWIST = np.radians(100)
_THUMB = (0.65, 0.7, -0.3)  # its direction on the left hand, in the standard pose


def limb_direction(side: str, *, is_arm: bool) -> Floats:
    """Returns the direction of a humanoid's arm or leg in the standard pose."""
    return LEFT * SIDES[side] if is_arm else _DOWN


def align_limbs(
    starts: Mapping[str, Floats], ends: Mapping[str, Floats], *, is_skinned: bool
) -> dict[str, Floats]:
    """Returns by slot the rotation from the standard pose to a humanoid's rest, in which it faces +X.

    `starts` has each slot's position, and `ends` the point at which its bone aims, where that is known.
    """
    aims = {slot: quaternions.normalized(ends[slot] - starts[slot]) for slot in ends}
    found: dict[str, Floats] = {}
    for side in SIDES:
        found |= _align_arm(side, starts, aims) | _align_leg(side, starts, aims, is_skinned)
    return found


def _aimed(parent: Floats, standard: Floats, aim: Floats | None) -> Floats:
    """Returns the parent's alignment, swung so that a bone of this standard direction has its aim."""
    return parent if aim is None else swung_to(parent, standard, aim)


def _twisted(alignment: Floats, along: Floats, standard: Floats, actual: Floats, share: float) -> Floats:
    """Returns the alignment twisted about its bone, so that a standard direction comes near an actual one."""
    axis, now = quaternions.rotate(alignment, along), quaternions.rotate(alignment, standard)
    angle = np.arctan2(np.cross(now, actual) @ axis, now @ actual)
    twist = quaternions.from_axis_angle(axis, np.asarray(angle * share * (abs(angle) < _MOST_TWIST)))
    return quaternions.multiply(twist, alignment)


def _align_arm(side: str, starts: Mapping[str, Floats], aims: Mapping[str, Floats]) -> dict[str, Floats]:
    along = limb_direction(side, is_arm=True)
    upper, lower, hand = on_side(side, ("UpperArm", "LowerArm", "Hand"))
    found = {upper: _aimed(IDENTITY, along, aims[upper])}
    bend = np.arccos(np.clip(aims[upper] @ aims[lower], -1, 1))
    found[upper] = _twisted(found[upper], along, AHEAD, aims[lower], float(smoothstep(bend, *_CLEARLY_BENT)))
    found[lower] = _aimed(found[upper], along, aims[lower])
    found[hand] = _aimed(found[lower], along, aims.get(hand))
    knuckles = [starts[side + first] for first, *_ in list(FINGERS.values())[1:] if side + first in starts]
    if len(knuckles) > 1:
        found[hand] = _twisted(found[hand], along, AHEAD, knuckles[0] - knuckles[-1], 1)
    for finger, parts in FINGERS.items():
        standard = (
            quaternions.normalized(np.multiply(_THUMB, [1, SIDES[side], 1])) if finger == "Thumb" else along
        )
        for parent, slot in itertools.pairwise([hand, *on_side(side, parts)]):
            found[slot] = _aimed(found[parent], standard, aims.get(slot))
    return found


def _align_leg(
    side: str, starts: Mapping[str, Floats], aims: Mapping[str, Floats], is_skinned: bool
) -> dict[str, Floats]:
    upper, lower, foot, toes = on_side(side, ("UpperLeg", "LowerLeg", "Foot", "Toes"))
    found = {upper: _aimed(IDENTITY, _DOWN, aims[upper])}
    found[lower] = _aimed(found[upper], _DOWN, aims[lower])
    # A modeller keeps the soles flat under splayed legs. A capture's skeleton tilts them along.
    leg = starts[foot] - starts[upper]
    found[foot] = IDENTITY if is_skinned else _aimed(IDENTITY, _DOWN, leg * [0, 1, 1])
    found[toes] = found[foot]
    # In a rest pose that is part of a stride, the lower foot shows how a flat one lies.
    other = next(each for each in SIDES if each != side)
    if starts[foot][2] - starts[other + "Foot"][2] > 0.02 * np.linalg.norm(leg):
        for slot, twin in ((foot, other + "Foot"), (toes, other + "Toes")):
            if slot in aims and twin in aims:
                found[slot] = _aimed(IDENTITY, aims[twin] * [1, -1, 1], aims[slot])
    return found

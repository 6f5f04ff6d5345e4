"""Finds a figure's arms, hands and wings."""

import re

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints
from .anatomy import Anatomy
from .figure import Figure, places

_HAND = re.compile("hand(?!le)|wrist|palm|weapon|(?<![a-z])(grip|prop(?!e))", re.IGNORECASE)
_HAND_SIZE = 0.12  # of the figure's height
_UPRIGHT = 1.3  # its height over its length
_WINGSPAN = 1.5  # times its height


def arms_of(figure: Figure, anatomy: Anatomy) -> Bools:
    """Marks the joints of a biped's upper body that are neither its spine nor its head."""
    if len(anatomy.legs) != 2 or anatomy.upper is None or anatomy.head is None:
        return np.zeros(len(figure.names), bool)
    is_axial = figure.is_under[anatomy.head] | figure.is_under[:, anatomy.head]
    return figure.is_under[:, anatomy.upper] & ~is_axial


def hands_of(figure: Figure, anatomy: Anatomy, pose: Floats) -> Ints:
    """Returns, for each joint, the first bone of the hand that it belongs to, or -1.

    A hand has such a name, or else is the end of an arm.
    """
    is_hand = figure.is_bone & [bool(_HAND.search(name)) for name in figure.names]
    is_arm = arms_of(figure, anatomy) & figure.is_bone
    for joint in np.flatnonzero(is_arm).tolist() if not is_hand.any() else ():
        reach = quaternions.norm(places(pose)[figure.is_under[:, joint] & is_arm] - places(pose)[joint]).max()
        is_hand[joint] = (figure.is_under[joint] & is_arm).sum() > 2 and reach < _HAND_SIZE * figure.height
    is_within = figure.is_under & is_hand
    return np.where(is_within.any(axis=1), is_within.argmax(axis=1), -1)


def is_humanoid(figure: Figure, anatomy: Anatomy, pose: Floats) -> bool:
    """Whether it is upright on two legs in this pose, in which it faces +X."""
    is_body = ~arms_of(figure, anatomy)[figure.owners]
    length, _, height = np.ptp(figure.flesh_in(pose[None])[0, is_body], axis=0)
    return len(anatomy.legs) == 2 and bool(height > _UPRIGHT * length)


def has_wings(figure: Figure, anatomy: Anatomy, pose: Floats) -> bool:
    """Whether it has two legs at most, and spreads far to its sides in this pose, in which it faces +X."""
    length, span, height = np.ptp(figure.flesh_in(pose[None])[0], axis=0)
    return len(anatomy.legs) <= 2 and bool(span > max(length, _WINGSPAN * height))

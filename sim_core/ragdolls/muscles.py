"""The motors in a body's joints: muscle tone as it falls, and then the friction that brings it to rest."""

import math
from typing import NamedTuple

import numpy as np

from ..base import quaternions
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.physics import GRAVITY
from ..base.random_numbers import numbered_keys, uniform
from .bodies import Awake
from .models import Model

_TONE_SECONDS, _PERSON = 1.0, 1.75  # for a body of so many metres
_GIVING_WAY = 0.6  # seconds in which the muscles' aim moves from the pose that it had to a relaxed one
_FREQUENCY = 14.0  # radians a second at which full tone would swing a limb
_STANDING = 0.5  # a leg's stiffness, over the body's weight times its hips' height
_VARIETY = 0.35  # the share of each joint's range over which relaxed poses differ
# Seconds that a body has lain, and then the friction in its joints, over the most that gravity asks of them.
_LAIN, _JOINT_FRICTION = (0.0, 1.8, 2.8, 4.2), (0.04, 0.06, 0.3, 2.0)
_DRAG = (0.3, 1.0, 4.0, 20.0)  # on each part's spin, a second
_HEFT = (1.0, 1.0, 1.0, 100.0)  # multiplies the parts' inertia, which stops even a round body from rolling
_GRIP = (0.5, 0.6, 1.1, 1.8)  # its friction on the set
# Seconds, and the torque on a body that is still upright, over its weight times its height.
_TOPPLING = (0.7, 1.6, 2.5, 2.8), (0.0, 0.2, 0.2, 0.0)
# The same for one that is going over its head, as a body with a large one does.
_RIGHTING = (0.7, 1.2, 3.4, 3.8), (0.0, 0.2, 0.2, 0.0)
_UPRIGHT = 0.7  # the cosine of the chest's tilt


class Motors(NamedTuple):
    """The arrays have a row for each part."""

    targets: Floats  # an angle about each axis
    stiffness: Floats
    damping: Floats
    strength: Floats  # the greatest torque
    drag: float
    grip: float
    heft: float
    toppling: Floats  # a torque on the chest


def relaxed_angles(model: Model, held: Floats, key: int) -> Floats:
    """Returns the angles towards which a body's joints give way. Knees, hips and elbows bend."""
    draws = uniform(numbered_keys(key % 2**64, np.arange(held.size)), "relaxed").reshape(held.shape)
    return 0.45 * held + _VARIETY * (2 * draws - 1) * model.limits


def motors_of(body: Awake) -> Motors:
    model, size = body.figure.model, body.figure.size
    age, lain = _age(body), body.lain * DT
    friction = np.interp(lain, _LAIN, _JOINT_FRICTION) * model.weights * size**4
    drag, grip, heft = (math.exp(np.interp(lain, _LAIN, np.log(each))) for each in (_DRAG, _GRIP, _HEFT))
    if body.held is None or body.relaxed is None or not has_tone(body):
        return Motors(
            0 * model.limits, 0 * friction, friction * 20, friction, drag, grip, heft, _toppling(body)
        )
    left = 1 - age / _TONE_SECONDS
    standing = _STANDING * GRAVITY * model.ragdoll.mass * model.origins[0, 2] * left**2
    stiffness = (
        body.tone * left * np.maximum(model.inertias * _FREQUENCY**2, standing * model.is_leg) * size**4
    )
    damping = 1.2 * np.sqrt(stiffness * model.inertias * size**5)
    targets = body.held + (body.relaxed - body.held) * min(age / _GIVING_WAY, 1)
    return Motors(targets, stiffness, damping, friction + 0.6 * stiffness, drag, grip, heft, _toppling(body))


def has_tone(body: Awake) -> bool:
    return body.tone > 0 and _age(body) < _TONE_SECONDS


def _age(body: Awake) -> float:
    """Returns the seconds in which a person would have fallen as far. A small body falls sooner."""
    height = body.figure.model.ragdoll.height * body.figure.size
    return body.age * DT / min(math.sqrt(height / _PERSON), 1.2)


def _toppling(body: Awake) -> Floats:
    """Returns the torque that tips over a body which has only slumped, or which stands on its head."""
    (model, size, *_), pose = body.figure, body.pose
    ahead, _, up = quaternions.rotate(pose.rotations[model.chest], np.eye(3))
    effort = np.interp(body.lain * DT, *(_TOPPLING if up[2] > 0 else _RIGHTING)) * (not body.flown)
    if not effort or abs(up[2]) < _UPRIGHT:
        return np.zeros(3)
    axis = np.array([-up[1], up[0], 0]) * np.sign(up[2]) + 1e-6
    if model.ragdoll.is_quadruped:
        axis = ahead * np.sign(axis @ ahead)
    return (
        quaternions.normalized(axis) * effort * GRAVITY * model.ragdoll.mass * model.ragdoll.height * size**4
    )

"""A spectator's pose in a few numbers that can be mixed. Its feet never move. Angles are in degrees."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mathutils import Quaternion, Vector

from ..curves import eased
from ..rigging import SIDES, on_side, turn
from .idle import FEET
from .pose import Pose
from .skeleton import ARM_DIRECTION

SEATED_HIPS, STANDING_HIPS = Vector((0, 0.35, -0.41)), Vector((0, 0.01, -0.008))
SEATED_HIP_PITCH = -12


class Arm(NamedTuple):
    """As `Pose.set_arm` has them."""

    swing: float
    spread: float
    twist: float
    elbow: float
    wrist: float = 0.0
    shrug: float = 0.0
    palm: float = 0.0  # how far it is turned from facing inwards to facing down, or ahead if it is raised


class Trunk(NamedTuple):
    up: float  # from 0, seated, to 1
    lean: float = 0.0  # forwards
    tilt: float = 0.0  # to the left
    look: float = 0.0  # to the left
    nod: float = 0.0  # downwards


class Posture(NamedTuple):
    trunk: Trunk
    left: Arm
    right: Arm

    def with_trunk(self, **changes: float) -> "Posture":
        return self._replace(trunk=self.trunk._replace(**changes))

    def with_arms(self, arm: Arm) -> "Posture":
        return self._replace(left=arm, right=arm)


def through(keys: Sequence[tuple[float, Posture]], time: float) -> Posture:
    """Move from posture to posture, coming to rest at each."""
    times, postures = zip(*keys, strict=True)

    def part(index: int) -> list[float]:
        columns = zip(*(posture[index] for posture in postures), strict=True)
        return [eased(list(zip(times, column, strict=True)), time) for column in columns]

    return Posture(Trunk(*part(0)), Arm(*part(1)), Arm(*part(2)))


def pose_of(posture: Posture) -> Pose:
    up, lean, tilt, look, nod = posture.trunk
    pose = Pose(SEATED_HIPS.lerp(STANDING_HIPS, up) - Vector((0.003 * tilt * up, 0, 0)))
    pose.set_trunk(
        hips=turn(SEATED_HIP_PITCH * (1 - up) + 0.6 * lean, 0.2 * tilt * up),
        chest=turn(lean, tilt, 0.3 * look),
        head=turn(0.3 * lean + nod, 0.5 * tilt, look),
    )
    for side, arm in zip(SIDES, (posture.left, posture.right), strict=True):
        angles = arm._asdict()
        palm = math.radians(angles.pop("palm")) * SIDES[side]
        pose.set_arm(side, **angles)
        for bone, share in (("forearm", 0.5), ("hand", 1.0)):
            pose.rotations[f"{bone}.{side}"] @= Quaternion(on_side(ARM_DIRECTION, side), share * palm)
        pose.set_leg(side, FEET[side])
    return pose

"""The rest pose, in metres. The person faces -Y, so their left is +X."""

import math

from mathutils import Vector

from ..rigging import SIDES, Bone, chain, on_side

PELVIS = Vector((0, 0, 0.95))
HIP = Vector((0.085, 0, 0.92))
KNEE = Vector((0.085, -0.012, 0.50))
ANKLE = Vector((0.085, 0, 0.08))
BALL = Vector((0.085, -0.13, 0.02))
TOE_TIP = Vector((0.085, -0.2, 0.02))
HEEL = Vector((0.085, 0.06, 0))  # the back edge of the sole
TOE_PAD = Vector((0.085, -0.188, 0))  # the last of the sole to leave the floor

# The arms rest close to where the clips hold them, which keeps the shoulders' shape.
ARM_SPREAD = 20.0  # degrees
ARM_DIRECTION = Vector((math.sin(math.radians(ARM_SPREAD)), 0, -math.cos(math.radians(ARM_SPREAD))))
SHOULDER = Vector((0.172, 0.01, 1.40))
ELBOW = SHOULDER + ARM_DIRECTION * 0.29
WRIST = SHOULDER + ARM_DIRECTION * 0.54


def _bones() -> list[Bone]:
    backbone = [(0, 1.05), (0, 1.2), (0.015, 1.46), (0.005, 1.56), (0.005, 1.75)]
    bones = chain(
        None, ["hips", "spine", "chest", "neck", "head"], [PELVIS, *(Vector((0, y, z)) for y, z in backbone)]
    )
    arm = [Vector((0.03, 0.01, 1.42)), SHOULDER, ELBOW, WRIST, WRIST + ARM_DIRECTION * 0.16]
    leg = [HIP, KNEE, ANKLE, BALL, TOE_TIP]
    for side in SIDES:
        for parent, parts, joints in (
            ("chest", ("shoulder", "upper_arm", "forearm", "hand"), arm),
            ("hips", ("thigh", "shin", "foot", "toe"), leg),
        ):
            bones += chain(parent, [f"{part}.{side}" for part in parts], [on_side(j, side) for j in joints])
    return bones


BONES = _bones()

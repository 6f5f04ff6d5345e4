"""The poses that clips share. Each clip begins and ends in one of these, or where its loop begins."""

from ...human.posture import SEATED_HIP_PITCH, SEATED_HIPS
from ..arms import arm_to
from ..controls import FLAT, HOLDING, OPEN, Arm, Body, Foot, Grip, Hold, Trunk, held

HANGING = Arm()
STANDING = Body(Trunk(ahead=0.015, lean=1, nod=2), HANGING, Arm(swing=-1, elbow=19, palm=18)).weight(0.25)

RESTING = Grip(0.18, 0.12, 0.15, 0.1)
ON_THIGH = held(Hold((0.16, -0.17, 0.615), (-0.25, 1, -0.15), (-0.15, 0, -1), (0.45, -1, -0.3)), RESTING)
ON_KNEE = held(Hold((0.15, -0.07, 0.605), (-0.2, 1, -0.2), (-0.1, 0, -1), (0.7, -1, -0.2)), RESTING)
# On the stadium's seat, with the feet where they stand.
SEATED = Body(
    Trunk(ahead=-SEATED_HIPS.y, up=SEATED_HIPS.z, pitch=SEATED_HIP_PITCH - 2, lean=4, nod=1),
    ON_THIGH,
    ON_THIGH._replace(hold=ON_THIGH.hold._replace(at=(0.15, -0.2, 0.62))),
).legs(Foot(knee_out=4), Foot(knee_out=6))

# Hands that are up and ready to gesture, and an arm on its way there.
POISED = arm_to((0.17, 0.24, 1.08), (-0.35, 1, 0.1), (-1, -0.2, 0.35))
HALF_RAISED = Arm(swing=8, spread=12, twist=14, elbow=62, flex=12)
FOLDING_UP = Arm(swing=52, spread=20, twist=8, elbow=104, palm=35, flex=14)  # on its way overhead

PHONE_IN_HAND = arm_to((0.09, 0.25, 1.19), (-0.55, 1, 0.55), (-0.35, -0.55, 1), Grip(0.4, 0.25, 0.3, 0.2))
PHONE_AT_EAR = arm_to((0.135, 0.135, 1.5), (-0.08, -0.7, 1), (-1, -0.1, 0), HOLDING, (0.6, 0.3, -1))
# Round the lower edges of a box that is 0.36 m wide.
ON_BOX = arm_to((0.2, 0.24, 1.04), (-0.1, 1, -0.15), (-1, 0, 0.45), FLAT._replace(curl=0.2, forefinger=0.15))
FLUNG = Arm(swing=42, spread=34, twist=0, elbow=48, palm=35, flex=-12, shrug=7, grip=OPEN)

"""At a wheel, and in a saddle. The floor is the footwell, or the level of the stirrups."""

import math
from collections.abc import Iterator

from ...curves import wave
from ..arms import arm_to
from ..clip import Clip, clip
from ..controls import FIST, HOLDING, Arm, Body, Foot, Hold, held
from ..motion import Motion, cycle, loop, way_in, way_out
from .poses import HALF_RAISED, SEATED, STANDING
from .seated import HALF_UP, OVER_THE_FEET

WHEEL_RADIUS = 0.185
IN_THE_CAR = SEATED.but(up=-0.53, ahead=-0.38, pitch=-17, lean=-9, nod=5)
PEDALS = Foot(0.04, 0.24, pitch=-24, knee_out=6), Foot(0, 0.3, pitch=-28, knee_out=5)
STIRRUP = Foot(0.2, 0.08, yaw=4, knee_out=14)
REINS = arm_to((0.1, 0.29, 1.12), (-0.4, 1, -0.05), (-1, -0.2, -0.4), FIST._replace(thumb=0.7))


def clips() -> Iterator[Clip]:
    driving, riding = _driving(), cycle(2.0, _riding)
    low = OVER_THE_FEET.but(up=-0.53, ahead=-0.38, lean=24, pitch=-14).both(Arm(34, 22, 14, 84, 50))
    one_foot_in = IN_THE_CAR.but(lean=2).both(HALF_RAISED._replace(swing=24, elbow=84)).legs(right=PEDALS[1])
    sinking = HALF_UP.but(up=-0.27, ahead=-0.19, lean=40).both(Arm(34, 22, 10, 58, 40))
    yield clip("Drive", driving, lead_in="Drive In", lead_out="Drive Out")
    yield clip(
        "Drive In", way_in(driving, 2.2, (0, STANDING), (0.65, sinking), (1.1, low), (1.6, one_foot_in))
    )
    leaving = (0.55, one_foot_in), (1.05, low.but(lean=38)), (1.55, sinking.but(lean=48)), (2.3, STANDING)
    yield clip("Drive Out", way_out(driving, *leaving))

    on_right = STANDING.weight(-1.5).but(up=-0.02, nod=14).both(HALF_RAISED._replace(elbow=40))
    left_out = on_right.weight(-0.4).but(up=-0.04, lean=6).legs(STIRRUP).both(REINS)
    on_left = left_out.but(left=0.17, up=-0.07, tilt=4)
    astride = on_left.but(left=0.05, up=-0.09, lean=10).legs(right=STIRRUP)
    yield clip("Ride", riding, lead_in="Ride In", lead_out="Ride Out")
    mounting = (0, STANDING), (0.35, on_right), (0.75, left_out), (1.05, on_left), (1.45, astride)
    yield clip("Ride In", way_in(riding, 2.0, *mounting))
    dismounting = (
        (0.55, astride.but(left=0.16)),
        (0.95, on_left),
        (1.3, left_out.but(left=-0.06)),
        (1.7, on_right),
    )
    yield clip("Ride Out", way_out(riding, *dismounting, (2.2, STANDING)))


def _on_wheel(degrees: float) -> Arm:
    """Returns a hand that grips the rim so far above its middle."""
    out, up = (WHEEL_RADIUS * part(math.radians(degrees)) for part in (math.cos, math.sin))
    at = (out + 0.025, -0.03 + 0.35 * up, 0.7 + up)
    return held(Hold(at, (-0.15, 1, 0.45), (-out, 0, -up), (0.35, -0.2, -1)), HOLDING)


def _driving() -> Motion:
    def steering(to_left: float, **trunk: float) -> Body:
        return IN_THE_CAR.legs(*PEDALS).arms(_on_wheel(18 - to_left), _on_wheel(18 + to_left)).but(**trunk)

    return loop(
        8,
        (0, steering(0)),
        (1.0, steering(5)),
        (1.8, steering(-4)),
        (2.2, steering(-2, look=36)),
        (2.8, steering(2, look=38)),
        (3.3, steering(9, look=8)),
        (4.2, steering(21, look=11, tilt=2)),
        (5.3, steering(-3)),
        (5.7, steering(-6, look=-22, nod=-4)),
        (6.2, steering(-7, look=-23, nod=-4)),
        (6.7, steering(-2)),
    ).alive("drive")


def _riding(phase: float) -> Body:
    """The pelvis rocks with the mount's walk, and the chest and the hands take up the motion."""
    rock, late, sway = wave(2 * phase, 0), wave(2 * phase, 0.15), wave(phase, 0.1)
    reins = REINS._replace(swing=REINS.swing - 3 * late, elbow=REINS.elbow + 4 * late)
    return STANDING.weight(0).legs(STIRRUP, STIRRUP).both(reins).but(
        up=-0.2 + 0.006 * wave(2 * phase, 0.25),
        ahead=-0.04 + 0.012 * rock,
        pitch=-5 - 3 * rock,
        roll=2 * sway,
        lean=3 - 1.5 * late,
        tilt=-0.8 * wave(phase, 0.2),
        nod=1 + wave(2 * phase, 0.3),
    )  # fmt: skip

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
    yield clip("Ride Fast", cycle(1.0, _galloping))
    yield clip("Cycle", _cycling())
    yield from _getting_on_and_off(riding)


def _getting_on_and_off(riding: Motion) -> Iterator[Clip]:
    """The mount is on the right. The agent is lifted meanwhile, so the left foot ends up in the stirrup."""
    reaching = STANDING.weight(-1.2).but(twist=-22, look=-28, up=-0.03).both(Arm(62, 16, 10, 58, 50))
    knee_up = reaching.but(lean=8).legs(Foot(0.04, 0.2, lift=0.36, knee_out=10))
    pushing = STANDING.weight(0.8).but(up=-0.22, lean=30, twist=-18, look=-12).both(Arm(40, 18, 10, 70, 60))
    springing = pushing.weight(-0.2).but(up=-0.14).legs(STIRRUP)
    pushing = pushing.but(up=-0.15).legs(STIRRUP, Foot(0, 0, 0.1, pitch=46))
    swinging = pushing.but(left=0.12, up=-0.06, lean=42, pitch=22, twist=-6, nod=-22, look=0)
    swinging = swinging.both(Arm(42, 18, 10, 50, 70)).legs(
        STIRRUP, Foot(0.26, -0.5, 0.52, yaw=-18, pitch=62, knee_out=14)
    )
    over = swinging.but(left=0.07, up=-0.11, lean=20, pitch=6, nod=-8).legs(
        STIRRUP, Foot(0.26, 0.08, 0.22, pitch=12, knee_out=22)
    )
    keys = [(0, STANDING), (0.25, reaching), (0.52, knee_up), (0.82, springing), (1.04, pushing)]
    keys += (1.4, swinging), (1.74, over)
    yield clip("Mount", way_in(riding, 2.1, *keys))
    landed = STANDING.weight(0).but(up=-0.1, lean=14, twist=-12).both(Arm(48, 16, 10, 62, 50))
    keys = [(0.35, over), (0.7, swinging), (1.05, pushing), (1.3, springing), (1.7, landed), (2.1, STANDING)]
    yield clip("Dismount", way_out(riding, *keys))


def _galloping(phase: float) -> Body:
    """Forward over the withers. The back takes up two strides, and the head stays level."""
    rock, late = wave(2 * phase, 0), wave(2 * phase, 0.18)
    return _riding(0).both(REINS._replace(swing=REINS.swing + 22)).but(
        up=-0.2, ahead=-0.05, pitch=9 - 2 * rock, roll=0, lean=23 - 3 * late, tilt=0, nod=-6 + 2 * late
    )  # fmt: skip


def _cycling() -> Motion:
    """Still in the saddle, with a glance to each side."""
    ahead = _riding(0).both(REINS._replace(swing=REINS.swing + 26, elbow=REINS.elbow - 30, palm=75))
    ahead = ahead.but(pitch=3, roll=0, lean=12, tilt=0, nod=0)
    glances = (1.6, ahead), (2.1, ahead.but(look=24)), (2.7, ahead.but(look=20)), (3.3, ahead)
    return loop(6, (0, ahead), *glances, (4.6, ahead.but(look=-14)), (5.3, ahead.but(look=-3))).alive("cycle")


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

"""Sitting down, sitting and getting up. The feet stay where they stand, ahead of the seat."""

from collections.abc import Iterator

from ..arms import arm_to
from ..clip import Clip, clip, with_ways
from ..controls import Arm, Foot, Grip
from ..motion import Motion, cycle, loop, once
from .cheering import OVERHEAD
from .poses import FOLDING_UP, ON_KNEE, ON_THIGH, PHONE_IN_HAND, SEATED, STANDING
from .talking import listening, speech

SEAT = SEATED.trunk
OVER_THE_FEET = SEATED.but(lean=36, pitch=-5, nod=-4, ahead=SEAT.ahead + 0.015).both(ON_KNEE)
LEAVING_THE_SEAT = OVER_THE_FEET.but(lean=45, pitch=8, nod=-8, ahead=-0.25, up=-0.35)
HALF_UP = STANDING.weight(0).but(lean=27, pitch=6, nod=-2, ahead=-0.1, up=-0.13).both(Arm(18, 11, 18, 34, 35))
ELBOW_ON_THIGH = arm_to((0.07, 0.36, 1.2), (-0.6, 1, 0.2), (-1, -0.5, 0), Grip(0.4, 0.3, 0.4), (0.5, 0, -1))


def clips() -> Iterator[Clip]:
    ways = {"lead_in": "Sit Down", "lead_out": "Get Up"}
    yield clip("Sit Down", _sitting_down())
    yield clip("Get Up", _getting_up(), "stand up")
    # It is short, since the stadium's fans act only as a clip ends.
    yield clip("Sit", cycle(0.375, lambda _: SEATED), **ways)
    yield clip("Seated Idle", _at_ease(), "seated", "sitting", **ways)
    yield clip("Seated Listen", listening(SEATED, stands=False), **ways)
    yield from with_ways("Seated Talk", speech(SEATED, ON_THIGH, stands=False), SEATED, 0.6)
    yield from with_ways("Seated Phone", _texting(), SEATED, 0.9)
    for name, glance in (
        ("Look Left", SEATED.but(look=50, tilt=3, lean=7, twist=5)),
        ("Look Right", SEATED.but(look=-44, tilt=-2, nod=-2, twist=-4)),
        ("Lean In", SEATED.but(lean=31, nod=-9).both(ELBOW_ON_THIGH)),
    ):
        drifted = glance.but(look=0.9 * glance.trunk.look, head_tilt=3)
        yield clip(name, loop(2, (0, SEATED), (0.6, glance), (1.3, drifted), (1.95, SEATED)))
    yield clip("Leap", _leaping())


def _sitting_down() -> Motion:
    """Glances at the seat, folds at the hips, lands, and only then leans back."""
    return once(
        (0, STANDING),
        (0.25, STANDING.weight(0).but(lean=7, nod=14, look=-12, ahead=-0.01, up=-0.015)),
        (0.58, HALF_UP.but(nod=8, look=-6).both(Arm(22, 13, 16, 66, 55))),
        (0.9, LEAVING_THE_SEAT.but(lean=40, nod=0)),
        (1.08, OVER_THE_FEET.but(lean=30, nod=2, ahead=SEAT.ahead)),
        (1.5, SEATED.but(lean=1)),
        (1.8, SEATED),
    )


def _getting_up() -> Motion:
    """The shoulders come over the feet, and the hands push on the knees, before the seat is left."""
    return once(
        (0, SEATED),
        (0.4, OVER_THE_FEET),
        (0.6, LEAVING_THE_SEAT),
        (0.88, HALF_UP),
        (1.2, STANDING.weight(0.1).but(lean=0, ahead=0.025)),
        (1.5, STANDING),
    )


def _at_ease() -> Motion:
    back, forward = SEATED.but(lean=-2, tilt=2), SEATED.but(lean=13, tilt=-2).arms(right=ON_KNEE)
    heel_up = Foot(knee_out=9, pitch=8)
    return loop(
        10,
        (0, SEATED),
        (1.3, back),
        (1.9, back.but(look=27, nod=-2)),
        (3.3, back.but(look=23, twist=3).legs(right=heel_up)),
        (4.0, SEATED.but(look=2, nod=12).legs(right=heel_up)),
        (5.1, forward.but(nod=12)),
        (6.0, forward.but(nod=9, look=-4)),
        (6.5, forward.but(nod=-4, look=-29)),
        (8.0, forward.but(nod=-3, look=-24, twist=-3)),
        (9.1, SEATED.but(look=-3)),
    ).alive("seated")


def _texting() -> Motion:
    reading = SEATED.but(lean=11, nod=27, look=-5).arms(right=PHONE_IN_HAND)
    motion = loop(
        7, (0, reading), (2.5, reading.but(lean=14, head_tilt=-4)), (5, reading.but(lean=9, tilt=2))
    )
    return motion.alive("seated phone").shaking(0.5, 6.2, 2.2, {"right_arm.grip.thumb": 0.2})


def _leaping() -> Motion:
    """A fan's part in a wave: out of the seat with both arms up, and back."""
    top = STANDING.weight(0).but(lean=-5, nod=-10).both(OVERHEAD)
    return loop(
        1.75,
        (0, SEATED),
        (0.22, OVER_THE_FEET.but(lean=30).both(Arm(28, 13, 22, 90, 50))),
        (0.44, HALF_UP.but(lean=22, up=-0.17, ahead=-0.13).both(FOLDING_UP._replace(swing=72))),
        (0.7, top),
        (0.9, top.but(lean=-3).both(OVERHEAD._replace(spread=23))),
        (1.16, HALF_UP.but(lean=20, up=-0.17, ahead=-0.15).both(FOLDING_UP._replace(swing=66))),
        (1.4, OVER_THE_FEET.but(lean=24, ahead=SEAT.ahead).both(Arm(20, 14, 18, 92, 60))),
        (1.72, SEATED),
    )

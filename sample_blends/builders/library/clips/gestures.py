"""Waving, pointing, throwing, paying and shaking hands."""

from collections.abc import Iterator

from ...curves import wave
from ...human.gaits import FPS
from ...human.throwing import THROW_FRAMES
from ..arms import arm_to
from ..clip import Clip, clip, with_ways
from ..controls import HOLDING, OPEN, POINTING, Arm, Body, Foot
from ..motion import Motion, cycle, loop, once, way_in, way_out
from .poses import FOLDING_UP, HALF_RAISED, STANDING

GREETING = arm_to((0.39, 0.19, 1.57), (0.1, 0.1, 1), (0, 1, 0), OPEN, (0.7, 0.1, -1))
AIMED = arm_to((0.2, 0.535, 1.47), (0, 1, 0.1), (-0.6, 0, -1), POINTING, (0.7, 0, -1))


def clips() -> Iterator[Clip]:
    # "Wave In" and "Wave Out" are the stadium's, for both arms.
    waving, rising = cycle(1.17, _waving), STANDING.arms(right=Arm(20, 18, 0, 98, 30, 16))
    yield clip("Wave", waving, "greet", "hello", lead_in="Raise Hand", lead_out="Lower Hand")
    yield clip("Raise Hand", way_in(waving, 0.62, (0, STANDING), (0.32, rising)))
    yield clip("Lower Hand", way_out(waving, (0.38, rising), (0.95, STANDING)))
    cocked = STANDING.but(twist=-3).arms(right=FOLDING_UP._replace(swing=30, spread=12, grip=HOLDING))
    yield from with_ways("Point", _pointing(), STANDING, 0.75, by=cocked)
    yield clip("Throw", _throwing())
    yield clip("Pay", _paying(), "give")
    yield clip("Handshake", _shaking_hands(), "shake hands")


def _waving(phase: float) -> Body:
    """The upper arm leads, and the forearm and then the hand trail it. It also serves over a walk."""
    upper_arm, forearm, hand = (wave(2 * phase, lag) for lag in (0, 0.07, 0.2))
    arm = GREETING._replace(
        spread=GREETING.spread + 2 * upper_arm,
        twist=GREETING.twist - 13 * forearm,
        elbow=GREETING.elbow - 7 * forearm,
        deviate=-5 - 15 * hand,
    )
    tilt = 2.5 + 0.4 * wave(phase, 0.3) - 0.3 * upper_arm
    return STANDING.but(tilt=tilt, lean=-1, nod=-2, head_tilt=-5).arms(right=arm)


def _pointing() -> Motion:
    """Points ahead, looks round at a companion, and points again."""
    aiming = STANDING.weight(-0.6).but(twist=12, look=-7, lean=3, nod=-2, ahead=0.03)
    arm = AIMED._replace(spread=AIMED.spread + 11)
    drawn = arm._replace(swing=arm.swing - 14, elbow=arm.elbow + 34)
    aiming = aiming.arms(Arm(swing=-7), arm)
    return loop(
        4,
        (0, aiming),
        (0.9, aiming),
        (1.4, aiming.but(look=42, lean=1).arms(right=arm._replace(spread=arm.spread + 9))),
        (
            2.1,
            aiming.but(look=45, lean=1).arms(right=arm._replace(spread=arm.spread + 10, swing=arm.swing - 3)),
        ),
        (2.6, aiming.but(twist=9).arms(right=drawn)),
        (2.9, aiming.but(twist=14, lean=5)),
    ).alive("point")


def _throwing() -> Motion:
    """An underarm throw. The hand lets go where and when the dogs' thrower spawns a ball."""
    stepped = Foot(0, 0.22)
    back = STANDING.weight(-1).but(lean=16, twist=-24, look=14, nod=-6, up=-0.035, ahead=0).legs(stepped)
    through = STANDING.weight(0.6).but(ahead=0.14, lean=4, twist=16, look=-8, nod=-9, up=-0.02)
    through = through.legs(stepped, Foot(pitch=24))
    releasing = through.but(ahead=0.07, lean=8, twist=4, up=-0.05)
    recovering = STANDING.weight(-1).but(ahead=0.05, up=-0.03, nod=-8).legs(stepped)
    return once(
        (0, STANDING),
        (0.18, STANDING.weight(-0.8).but(up=-0.015).arms(right=Arm(8, 14, 4, 45, grip=HOLDING))),
        (0.54, back.arms(Arm(26, 12, 14, 48), Arm(-42, 18, 0, 12, -60, -20, grip=HOLDING))),
        (0.79, releasing.arms(Arm(-8, 12), Arm(30, 12, 0, 44, -80, grip=HOLDING))),
        (0.98, through.arms(Arm(-22, 14), Arm(88, 12, 0, 36, -70, 20, grip=OPEN))),
        (1.22, recovering.arms(right=Arm(52, 10, 6, 48, -30))),
        (1.58, STANDING.weight(-0.6).but(nod=-4, up=-0.012).arms(right=Arm(4, elbow=26))),
        (THROW_FRAMES / FPS, STANDING),
    )


def _paying() -> Motion:
    """Takes something from a pocket, and hands it across a counter."""
    pocket = STANDING.weight(0.6).but(nod=22, look=-14, twist=-6).arms(right=Arm(-26, 24, 30, 62, 30, 10))
    offered = arm_to((0.18, 0.44, 1.2), (0, 1, 0.2), (-1, 0, 0.3), HOLDING)
    offering = STANDING.weight(-0.5).but(ahead=0.04, lean=8, twist=8, look=-4, nod=12).arms(right=offered)
    return once(
        (0, STANDING),
        (0.55, pocket),
        (0.85, pocket.arms(right=pocket.right_arm._replace(elbow=54, grip=HOLDING))),
        (1.3, STANDING.but(nod=20).arms(right=HALF_RAISED._replace(elbow=88, grip=HOLDING))),
        (1.8, offering),
        (2.4, offering.but(nod=2, lean=9).arms(right=offered._replace(grip=OPEN))),
        (2.85, STANDING.weight(-0.3).but(nod=11, lean=4).arms(right=HALF_RAISED)),
        (3.5, STANDING),
    )


def _shaking_hands() -> Motion:
    """Holds the right hand out before the middle of the body, pumps it three times, and nods."""

    def offering(up: float, nod: float) -> Body:
        hand = arm_to((0.12, 0.3, 1.11 + up), (-0.2, 1, 0.1), (-1, -0.2, 0), HOLDING)
        return STANDING.but(ahead=0.03, lean=7, twist=10, look=-8, nod=nod).arms(right=hand)

    half_way = STANDING.but(lean=3, twist=4, look=-3).arms(right=Arm(8, 8, 16, 62, 4, grip=OPEN))
    return once(
        (0, STANDING),
        (0.4, half_way),
        (0.75, offering(0, -2)),
        *((0.96 + 0.21 * beat, offering(0.018 * (-1) ** beat, (2, 6, 2, -2, -4)[beat])) for beat in range(5)),
        (2.0, offering(0, -4)),
        (2.4, half_way),
        (3.0, STANDING),
    )

"""Clapping, cheering, jumping and dancing, with the names that the stadium's fans ask for."""

import math
from collections.abc import Iterator
from functools import partial

from ...curves import wave
from ..arms import arm_to
from ..clip import Clip, clip, with_ways
from ..controls import FIST, FLAT, OPEN, Arm, Body, Foot, Grip
from ..motion import Motion, cycle, loop, once
from ..skeleton import PALM_THICKNESS
from .poses import FOLDING_UP, SEATED, STANDING

OVERHEAD = Arm(swing=156, spread=17, twist=0, elbow=18, palm=65, flex=0, grip=OPEN)
PUMPED = Arm(swing=150, spread=24, twist=4, elbow=22, palm=25, flex=4, grip=FIST)
DRAWN_DOWN = Arm(swing=92, spread=42, twist=-2, elbow=98, palm=20, flex=10, grip=FIST)
CLAPS = 3  # in the loop


def clips() -> Iterator[Clip]:
    for prefix, rest in (("", STANDING), ("Seated ", SEATED)):
        clapping, swaying = cycle(1.0, partial(_clapping, rest)), cycle(1.25, partial(_swaying, rest))
        yield from with_ways(f"{prefix}Clap Loop", clapping, rest, 0.5, f"{prefix.lower()}clap")
        yield from with_ways(f"{prefix}Wave Loop", swaying, rest, 0.75, by=rest.both(FOLDING_UP))
    gathering = STANDING.but(up=-0.05, lean=8).both(FOLDING_UP._replace(swing=34, grip=FIST))
    yield from with_ways("Cheer", _cheering(), STANDING, 0.72, "victory", by=gathering)
    yield clip("Jump", _jumping())
    yield from with_ways("Dance", cycle(2.0, _dancing), STANDING, 0.6)


def _clapping(rest: Body, phase: float) -> Body:
    # The hands gather speed until they meet, and the right one does most of the work.
    beat = (CLAPS * phase + 0.5) % 1
    apart = math.sin(math.pi * beat) ** 1.3 * (1 + 0.12 * wave(phase, 0.3))
    arms = []
    for share, rise in ((0.04, -0.01), (0.085, 0.025)):
        at = (PALM_THICKNESS / 2 + 0.001 + share * apart, 0.27, 1.2 + rise * apart)
        fingers = (3.5 * share * apart, 1, 0.75)
        arms.append(arm_to(at, fingers, (-1, 0, 0), FLAT, (0.7, -0.2, -1), shrug=2 + apart))
    lean = rest.trunk.lean + 1.5 + 0.5 * wave(beat, 0.1)
    return rest.arms(*arms).but(lean=lean, nod=-1 + 0.9 * wave(beat, 0.2), head_tilt=2 + wave(phase, 0.2))


def _swaying(rest: Body, phase: float) -> Body:
    """The hips lead, and the chest, the arms and the hands trail them in turn."""
    hips, chest, arms, hands = (wave(phase, lag) for lag in (-0.06, 0, 0.07, 0.16))
    left, right = (
        OVERHEAD._replace(
            swing=OVERHEAD.swing + 3 * sign,
            spread=13 + 13 * sign * arms,
            elbow=26 - 10 * sign * hands,
            deviate=-11 * sign * hands,
        )
        for sign in (1, -1)
    )
    if rest is STANDING:
        rest = rest.weight(0.7 * hips).but(up=-0.018 + 0.01 * wave(2 * phase, 0))
    return rest.arms(left, right).but(lean=-2, tilt=6 * chest, nod=-5, head_tilt=2 * arms)


def _cheering() -> Motion:
    toes = Foot(pitch=17)
    high = STANDING.but(lean=-6, nod=-13, ahead=0.05, up=0.03).both(PUMPED).legs(toes, toes)
    low = STANDING.but(lean=4, nod=-2, up=-0.06).both(DRAWN_DOWN)
    at_chest = Arm(swing=22, spread=20, twist=20, elbow=122, palm=0, grip=FIST)
    return loop(
        2.5,
        (0, high),
        (0.3, low),
        (0.58, high.weight(0.5).but(look=10)),
        (0.95, low.weight(0.7).but(twist=-8, look=14).arms(at_chest)),
        (1.23, high.weight(0.4).but(twist=9, tilt=6).arms(at_chest._replace(swing=4))),
        (1.54, low.weight(-0.2).but(twist=-6, look=-6).arms(at_chest)),
        (1.82, high.weight(-0.4).but(twist=9, tilt=5, look=-14).arms(at_chest._replace(swing=8))),
        (2.18, low.but(up=-0.075)),
    )


def _jumping() -> Motion:
    crouch = STANDING.weight(0).but(up=-0.24, ahead=-0.07, lean=32, nod=-8).both(Arm(-38, 14, 8, 22))
    toes = Foot(pitch=38)
    leaving = STANDING.weight(0).but(up=0.06, ahead=0.04, lean=2, nod=-8).legs(toes, toes)
    leaving = leaving.both(FOLDING_UP._replace(swing=95, elbow=60))
    start, flight, gravity = 0.667, 0.458, 9.81
    airborne = []
    for step in range(1, 8):
        time = flight * step / 8
        rise = gravity / 2 * time * (flight - time)
        left, right = (toes._replace(lift=tuck * rise, ahead=-0.2 * rise) for tuck in (1.25, 1.45))
        arm = OVERHEAD._replace(swing=150 - 420 * (time - 0.18) ** 2 - 200 * max(0.18 - time, 0), elbow=30)
        airborne.append((start + time, leaving.but(up=0.06 + rise).legs(left, right).both(arm)))
    return once(
        (0, STANDING),
        (0.42, crouch),
        (start, leaving),
        *airborne,
        (start + flight, leaving.both(FOLDING_UP._replace(swing=85, elbow=55))),
        (start + flight + 0.07, crouch.but(up=-0.08, ahead=0, lean=12, nod=0).both(Arm(55, 22, 8, 60))),
        (start + flight + 0.22, crouch.but(up=-0.19, ahead=-0.04, lean=24, nod=4).both(Arm(26, 18, 8, 50))),
        (2.0, STANDING),
    )


def _dancing(phase: float) -> Body:
    """Four beats: the knees give on each, and the hips swing across every two."""
    side, bounce = wave(2 * phase, 0), wave(4 * phase, 0)
    left, right = (
        Arm(
            swing=12 + 17 * sign * wave(2 * phase, 0.56) + 8 * sign * wave(phase, 0.2),
            spread=19 + 4 * wave(4 * phase, 0.1),
            twist=20 + 12 * sign * wave(2 * phase, 0.6),
            elbow=94 + 15 * wave(4 * phase, 0.62),
            flex=10 * wave(4 * phase, 0.75),
            shrug=3 + 3 * wave(4 * phase, 0.6),
            grip=Grip(0.65, 0.5, 0.6),
        )
        for sign in (1, -1)
    )
    body = STANDING.weight(1.4 * side).arms(left, right)
    return body.legs(*(Foot(pitch=20 * max(-sign * side, 0) ** 2) for sign in (1, -1))).but(
        up=-0.055 - 0.026 * bounce,
        lean=5 + 2 * wave(4 * phase, 0.08),
        tilt=-4 * wave(2 * phase, 0.08),
        twist=13 * wave(2 * phase, 0.06),
        nod=3 + 5 * wave(4 * phase, 0.16),
        look=12 * wave(phase, 0.25),
    )

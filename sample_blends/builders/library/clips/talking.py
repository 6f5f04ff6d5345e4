"""Talking and listening. The hands beat time to the speech, and the head goes with each stress."""

from collections.abc import Iterator

from ..arms import arm_to
from ..clip import Clip, clip, with_ways
from ..controls import FIST, FLAT, OPEN, Arm, Body, Grip
from ..motion import Motion, loop, once
from .idles import CLASPED
from .poses import HALF_RAISED, HANGING, POISED, RESTING, STANDING

RAISED = arm_to((0.18, 0.24, 1.22), (-0.25, 0.8, 0.8), (-1, -0.1, 0.1), RESTING)
OFFERING = arm_to((0.27, 0.29, 1.12), (0.4, 1, 0.05), (-0.45, 0, 1), OPEN)
CHOPPING = arm_to((0.17, 0.31, 1.12), (-0.1, 1, -0.05), (-1, 0, 0.15), FLAT._replace(fan=0.4))
WIDE = arm_to((0.38, 0.22, 1.19), (0.7, 0.8, 0.3), (-0.5, 0.2, 1), OPEN, (0.1, -0.4, -1), shrug=5)
AT_CHEST = arm_to((0.11, 0.19, 1.24), (-1, -0.15, 0.45), (0, -1, 0), RESTING, (1, 0, -1))
AT_CHIN = arm_to(
    (0.045, 0.165, 1.42), (-0.3, -0.15, 1), (-0.5, -1, 0), FIST._replace(curl=0.75, forefinger=0.45)
)
ACROSS = arm_to((-0.03, 0.17, 1.12), (-1, 0.1, 0), (0, -1, -0.3), Grip(0.45, 0.4, 0.4), (1, 0.2, -1))


def clips() -> Iterator[Clip]:
    yield from with_ways("Talk", speech(STANDING, HANGING, stands=True), STANDING, 0.6, "chat", "speak")
    yield from with_ways("Argue", _arguing(), STANDING, 0.6)
    yield clip("Listen", listening(STANDING, stands=True))
    rising = STANDING.arms(HALF_RAISED, RAISED)
    yield from with_ways("Think", _thinking(), STANDING, 1.0, by=rising)
    yield clip("Laugh", _laughing())
    yield clip("Shrug", _shrugging())


def speech(rest: Body, idle_arm: Arm, *, stands: bool) -> Motion:
    """Returns three phrases: with one hand, with both, and an aside about oneself."""
    lean = rest.trunk.lean
    first, second = (rest.weight(side) if stands else rest.but(tilt=2 * side) for side in (0.7, -0.7))
    first = first.arms(idle_arm, POISED)
    return loop(
        8,
        (0, first),
        (0.45, first.but(nod=-3, twist=2).arms(right=RAISED)),
        (0.72, first.but(nod=6, lean=lean + 2, twist=4).arms(right=CHOPPING)),
        (1.05, first.but(nod=0, twist=3).arms(right=RAISED._replace(elbow=RAISED.elbow - 12))),
        (1.3, first.but(nod=6, lean=lean + 3, twist=4).arms(right=CHOPPING)),
        (1.95, first.but(head_tilt=-6, look=-8).arms(right=OFFERING)),
        (2.5, first.but(head_tilt=-7, look=-10, nod=4).arms(right=OFFERING._replace(elbow=68))),
        (3.2, second.but(look=14, nod=-4).arms(POISED, RAISED)),
        (3.7, second.but(look=18, nod=-2, lean=lean - 2).arms(OFFERING, WIDE)),
        (4.2, second.but(look=15, nod=3, head_tilt=5).arms(OFFERING._replace(elbow=70), WIDE)),
        (4.8, second.but(look=2).arms(POISED, POISED)),
        (5.35, second.but(nod=7, look=-4, lean=lean - 1).arms(idle_arm, AT_CHEST)),
        (5.9, second.but(nod=2, look=-5).arms(idle_arm, AT_CHEST)),
        (6.4, first.but(nod=6, lean=lean + 3, twist=3).arms(right=OFFERING)),
        (7.1, first.but(nod=1, head_tilt=3).arms(right=OFFERING._replace(elbow=66, palm=-40))),
    ).alive("talk").shaking(0.2, 7.6, 2.3, {"trunk.nod": 1.1})  # fmt: skip


def listening(rest: Body, *, stands: bool) -> Motion:
    left, right = (rest.weight(side) if stands else rest.but(tilt=2 * side) for side in (0.9, -0.6))
    motion = loop(
        8,
        (0, rest),
        (1.3, left.but(head_tilt=6, nod=4)),
        (3.4, left.but(head_tilt=8, nod=5, look=4)),
        (4.0, left.but(nod=13, look=-9)),
        (4.9, right.but(nod=12, look=-11)),
        (5.5, right.but(head_tilt=-4, nod=3, lean=rest.trunk.lean + 2)),
        (7.0, right.but(head_tilt=-5, nod=4, lean=rest.trunk.lean + 2)),
    ).alive("listen")
    for start, end, size in ((1.4, 2.7, 5), (5.8, 7.3, 6.5)):
        motion = motion.shaking(start, end, 2.1, {"trunk.nod": size})
    return motion


def _arguing() -> Motion:
    back, forward = STANDING.weight(-0.6).but(lean=-2), STANDING.weight(0.6).but(lean=8, ahead=0.04, nod=0)
    wagging = arm_to((0.16, 0.3, 1.33), (-0.1, 0.5, 1), (-1, 0.4, 0), Grip(0.9, 0.05, 0.8))
    jab = wagging._replace(swing=wagging.swing + 12, elbow=wagging.elbow - 36, deviate=-16)
    return loop(
        6,
        (0, back.both(POISED)),
        (0.4, back.but(nod=-5).both(RAISED)),
        (0.68, forward.but(nod=6).both(CHOPPING)),
        (1.0, forward.but(lean=5, nod=-2).both(RAISED)),
        (1.27, forward.but(lean=10, nod=6).both(CHOPPING)),
        (1.9, back.but(nod=-7, head_tilt=7).both(WIDE._replace(shrug=12))),
        (2.5, back.but(nod=-2, head_tilt=5).both(WIDE)),
        (3.2, forward.but(twist=7, lean=4).arms(HALF_RAISED, wagging)),
        (3.45, forward.but(twist=11, nod=5).arms(HALF_RAISED._replace(elbow=40), jab)),
        (3.72, forward.but(twist=8).arms(HANGING, wagging)),
        (3.97, forward.but(twist=12, nod=6, lean=10).arms(HANGING, jab)),
        (4.4, forward.but(twist=10).arms(HANGING, jab)),
        (5.2, back.but(nod=5).arms(CLASPED, OFFERING)),
    ).alive("argue", breaths=1.5).shaking(4.6, 5.8, 2.2, {"trunk.look": 9})  # fmt: skip


def _thinking() -> Motion:
    thinking = STANDING.but(nod=7, head_tilt=-3).arms(ACROSS, AT_CHIN)
    left, right = thinking.weight(0.4), thinking.weight(-0.9)
    motion = loop(
        7, (0, right), (1.8, right.but(twist=-5, look=-5)), (3.4, left), (5.2, left.but(twist=6, look=6))
    )
    return motion.alive("think").shaking(1, 3, 1.5, {"right_arm.grip.forefinger": 0.15})


def _laughing() -> Motion:
    holding = ACROSS._replace(twist=ACROSS.twist - 14, grip=RESTING)
    motion = once(
        (0, STANDING),
        (0.2, STANDING.but(lean=4, nod=6)),
        (0.6, STANDING.but(lean=-8, nod=-17, ahead=0.04).arms(HALF_RAISED, POISED._replace(shrug=5))),
        (1.1, STANDING.weight(-0.3).but(lean=-6, nod=-13, ahead=0.04).arms(holding, POISED)),
        (
            1.7,
            STANDING.weight(-0.6)
            .but(lean=17, nod=10, ahead=-0.04, up=-0.02, look=12)
            .arms(holding, HALF_RAISED),
        ),
        (2.3, STANDING.weight(-0.5).but(lean=12, nod=5, ahead=-0.02, look=8).arms(holding)),
        (3.3, STANDING),
    )
    return motion.shaking(0.4, 2.9, 4.4, {"trunk.lean": 1.2, "left_arm.shrug": 2.4, "right_arm.shrug": 2.4})


def _shrugging() -> Motion:
    hunched = STANDING.but(head_tilt=9, nod=-1, lean=-2).both(OFFERING._replace(twist=-28, shrug=19))
    return once(
        (0, STANDING),
        (0.22, STANDING.but(nod=5).both(HALF_RAISED._replace(elbow=40))),
        (0.55, hunched),
        (0.95, hunched.but(head_tilt=11)),
        (1.35, STANDING.but(nod=6, lean=3).both(HALF_RAISED._replace(elbow=38, shrug=-2))),
        (1.9, STANDING),
    )

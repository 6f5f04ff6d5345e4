"""Standing about: at ease, waiting, queueing, with a phone, and at a shop window."""

from collections.abc import Iterator

from ..arms import arm_to
from ..clip import Clip, clip, with_ways
from ..controls import FIST, Arm, Body, Foot, Grip, Hold, held
from ..motion import Motion, cycle, loop, once
from .poses import HALF_RAISED, HANGING, PHONE_AT_EAR, PHONE_IN_HAND, POISED, RESTING, STANDING

FOLDED = STANDING.but(lean=-2).arms(
    arm_to((-0.085, 0.165, 1.16), (-1, -0.35, 0.1), (0, -1, -0.4), RESTING, (0.8, 0.6, -1), shrug=2),
    arm_to((-0.075, 0.2, 1.225), (-1, -0.45, 0.15), (0.2, -1, -0.3), RESTING, (0.8, 0.7, -1), shrug=3),
)
ON_HIP = held(
    Hold((0.225, -0.01, 1.04), (-0.35, 0.8, -0.6), (-1, -0.2, -0.3), (1, -0.6, 0)), RESTING, shrug=2
)
BEHIND = held(Hold((0.07, -0.175, 0.97), (-0.8, -0.1, -0.7), (0, -1, 0), (1, -0.6, 0)), Grip(0.45, 0.4, 0.5))
CLASPED = arm_to((0.075, 0.16, 0.965), (-0.65, 0.25, -0.8), (-0.3, -1, 0), RESTING, (1, -0.5, -0.3))
WATCH = arm_to(
    (0.02, 0.29, 1.24), (-1, 0.35, 0.1), (0, 0.35, -1), FIST._replace(curl=0.6, forefinger=0.5), (1, 0, -0.7)
)


def clips() -> Iterator[Clip]:
    yield clip("Idle", _at_ease(), role="IDLE")
    # It is short, since the stadium's fans act only as a clip ends.
    yield clip("Stand", cycle(0.5, lambda _: STANDING))
    yield clip("Look Around", _looking_around())
    yield clip("Restless", _restless(), "wait")
    yield clip("Check Watch", _checking_watch())
    crossing = STANDING.arms(POISED, arm_to((0.12, 0.28, 1.17), (-0.8, 1, 0.2), (-1, -0.5, 0)))
    yield from with_ways("Arms Folded", _arms_folded(), STANDING, 1.0, by=crossing)
    elbows_out = STANDING.both(Arm(swing=-16, spread=26, twist=34, elbow=58))
    yield from with_ways("Hands On Hips", _hands_on_hips(), STANDING, 0.8, by=elbows_out)
    yield from with_ways("Queue", _queueing(), STANDING, 0.8)
    reaching = STANDING.but(lean=12, ahead=-0.02).both(HALF_RAISED._replace(swing=22, elbow=84))
    yield from with_ways("Lean On Rail", _leaning(), STANDING, 1.2, "lean", by=reaching)
    yield from with_ways("Phone", _texting(), STANDING, 0.9, "text")
    lifting = STANDING.but(nod=8).arms(right=PHONE_IN_HAND)
    yield from with_ways("Phone Call", _calling(), STANDING, 1.1, "call", by=lifting)
    round_the_hips = STANDING.but(lean=4).both(Arm(swing=-24, spread=15, twist=50, elbow=32, palm=40))
    yield from with_ways("Look In Window", _window_shopping(), STANDING, 1.2, "browse", by=round_the_hips)


def _on_the_pelvis(body: Body, arm: Arm, between: float = 0.0) -> Body:
    """Returns the body with both hands on its pelvis, wherever that has swayed, the right so far behind."""
    (out, ahead, up), trunk = arm.hold.at, body.trunk
    places = (
        (out + sign * trunk.left, ahead + trunk.ahead - behind, up - 0.003 * sign * trunk.roll)
        for sign, behind in ((1, 0), (-1, between))
    )
    return body.arms(*(arm._replace(hold=arm.hold._replace(at=at)) for at in places))


def _at_ease() -> Motion:
    left, right = STANDING.weight(0.9), STANDING.weight(-0.85).but(ahead=0)
    return loop(
        9,
        (0, STANDING),
        (1.2, left),
        (2.0, left.but(look=2)),
        (2.5, left.but(look=17, nod=0)),
        (3.7, left.but(look=15, nod=1)),
        (4.9, right.but(look=-3, nod=5)),
        (6.0, right.but(look=-5, nod=4)),
        (6.45, right.but(look=-16, head_tilt=-2)),
        (7.6, right.but(look=-14, head_tilt=-2)),
    ).alive("idle")


def _looking_around() -> Motion:
    left, right = STANDING.weight(0.7), STANDING.weight(-0.8)
    # The head goes first, dipping as it turns, and the shoulders come after.
    return loop(
        8,
        (0, STANDING),
        (0.5, STANDING),
        (1.0, STANDING.weight(0.4).but(look=46, twist=3, nod=3)),
        (1.7, left.but(look=56, twist=15, nod=-3)),
        (2.6, left.but(look=50, twist=14, nod=-4)),
        (3.05, left.weight(0.4).but(look=0, twist=8, nod=6)),
        (3.5, STANDING.weight(-0.3).but(look=-44, twist=-4)),
        (4.3, right.but(look=-58, twist=-17, nod=-2)),
        (5.1, right.but(look=-55, twist=-16, nod=-1)),
        (5.6, right.but(look=-16, twist=-8, nod=-13)),
        (6.6, right.but(look=-10, twist=-2, nod=-15)),
        (7.2, STANDING.weight(-0.2).but(nod=3)),
    ).alive("around")


def _restless() -> Motion:
    on_right, on_left = STANDING.weight(-1.3), STANDING.weight(1.25)
    out = Foot(0.04, 0.11, yaw=12)
    waiting = on_right.legs(out).but(look=24)
    taps = [(2.4 + 0.2 * index, waiting.legs(out._replace(pitch=-13 * (index % 2)))) for index in range(9)]
    return loop(
        8.5,
        (0, STANDING),
        (0.8, on_right.but(nod=8)),
        (1.4, on_right.legs(out).but(nod=6, look=8)),
        (1.9, waiting),
        *taps,
        (4.6, waiting.but(look=-6, lean=-3, nod=-10).both(HANGING._replace(shrug=7))),
        (5.3, waiting.but(look=-8, lean=4, nod=12).both(HANGING._replace(shrug=-2, swing=3))),
        (5.9, on_right.but(look=-12, nod=6)),
        (6.8, on_left.but(look=-30).legs(right=Foot(pitch=12))),
        (7.6, on_left.weight(1).but(look=-26)),
    ).alive("restless")


def _checking_watch() -> Motion:
    reading = STANDING.weight(-0.3).but(nod=26, look=9, twist=-4, lean=3).arms(WATCH)
    return once(
        (0, STANDING),
        (0.3, STANDING.but(nod=8, look=6).arms(HALF_RAISED)),
        (0.7, reading),
        (1.5, reading.but(nod=29, head_tilt=3).arms(WATCH._replace(elbow=WATCH.elbow + 5))),
        (1.95, reading.but(nod=0, look=-14, twist=0).arms(HALF_RAISED)),
        (2.4, STANDING.weight(0).but(look=-18)),
        (3.0, STANDING),
    )


def _arms_folded() -> Motion:
    left, right = FOLDED.weight(1), FOLDED.weight(-0.9)
    return loop(
        8,
        (0, left),
        (1.6, left.but(head_tilt=3)),
        (2.1, left.but(look=-22)),
        (3.2, left.but(look=-20)),
        (4.4, right.but(nod=11, look=-4)),
        (5.4, right.but(nod=13)),
        (5.9, right.but(look=10)),
        (6.8, right.but(look=8)),
    ).alive("folded")


def _hands_on_hips() -> Motion:
    stance = STANDING.but(lean=-2, ahead=0.03)
    left, right = (_on_the_pelvis(stance.weight(side), ON_HIP) for side in (0.5, -0.8))
    return loop(
        7,
        (0, right),
        (1.2, right.but(look=-4)),
        (1.8, right.but(look=28, twist=4, nod=-3)),
        (3.0, right.but(look=31, twist=7, nod=-2)),
        (4.1, left.but(look=-18, twist=-3)),
        (5.4, left.but(look=-22, twist=-5, nod=5)),
    ).alive("hips")


def _queueing() -> Motion:
    """Waits with hands clasped, and leans out to see how far it still is."""
    over = CLASPED._replace(swing=CLASPED.swing + 3, elbow=CLASPED.elbow + 1)
    waiting = STANDING.arms(CLASPED, over)
    left, right = waiting.weight(0.8), waiting.weight(-0.9)
    peering = (
        waiting.weight(1.5).but(tilt=10, lean=4, nod=-7, head_tilt=3, look=-6).legs(right=Foot(pitch=16))
    )
    return loop(
        9,
        (0, right),
        (1.3, right.but(nod=14, look=-6)),
        (2.2, right.but(nod=15, look=-9)),
        (3.0, waiting.weight(0.4).but(nod=-2)),
        (3.8, peering),
        (4.9, peering.but(tilt=12, look=-10)),
        (5.8, left.but(nod=5)),
        (6.5, left.but(look=32)),
        (7.6, left.but(look=28, nod=4)),
    ).alive("queue")


def _texting() -> Motion:
    reading = STANDING.but(nod=30, lean=4, look=-5).arms(right=PHONE_IN_HAND)
    left, right = reading.weight(0.8), reading.weight(-0.6)
    lowered = PHONE_IN_HAND._replace(elbow=PHONE_IN_HAND.elbow - 9)
    motion = loop(
        9,
        (0, left),
        (3.2, left.but(nod=33, head_tilt=-3)),
        (4.5, right),
        (5.4, right),
        (5.9, right.but(nod=2, lean=2, look=14).arms(right=lowered)),
        (6.7, right.but(nod=1, lean=2, look=20).arms(right=lowered)),
        (7.3, right.but(nod=28)),
    ).alive("phone")
    for start, end in ((0.4, 2.9), (3.8, 5.2), (7.5, 8.8)):
        motion = motion.shaking(start, end, 2.6, {"right_arm.grip.thumb": 0.2, "right_arm.flex": 0.8})
    return motion


def _calling() -> Motion:
    calling = STANDING.but(head_tilt=-6, nod=4).arms(right=PHONE_AT_EAR)
    left, right = calling.weight(0.9), calling.weight(-0.8)
    explaining = POISED._replace(twist=-8, palm=-55, grip=RESTING)
    motion = loop(
        8,
        (0, left),
        (1.5, left.but(lean=4, nod=7, twist=6)),
        (2.7, left.but(lean=4, nod=8, twist=8)),
        (3.5, calling.but(twist=0).arms(POISED)),
        (3.9, right.but(twist=-5).arms(explaining)),
        (4.5, right.but(twist=-8, lean=-1).arms(POISED)),
        (4.9, right.but(twist=-9).arms(explaining._replace(elbow=62))),
        (5.9, right.but(twist=-10)),
        (6.7, right.but(twist=-6, lean=3)),
    ).alive("call")
    # The head keeps to the phone, and so turns with the chest.
    twist = motion.curve("trunk.twist")
    return motion.plus("trunk.look", 0.75 * twist).shaking(1.2, 2.6, 1.8, {"trunk.nod": 2})


def _leaning() -> Motion:
    """Rests both forearms on a rail that is 1 m high and 0.4 m ahead."""
    left, right = (
        held(Hold((0.05, ahead, up), (-1, 0.5, -0.1), (-0.2, -0.3, -1), (0.7, -0.2, -1)), RESTING, shrug=7)
        for ahead, up in ((0.47, 1.035), (0.43, 1.08))
    )
    leaning = STANDING.but(lean=39, pitch=4, ahead=-0.07, nod=-12).arms(left, right)
    on_left, on_right = leaning.weight(0.9).legs(right=Foot(pitch=14)), leaning.weight(-0.8)
    return loop(
        9,
        (0, on_left),
        (1.4, on_left.but(look=3)),
        (2.1, on_left.but(look=30)),
        (3.6, on_left.but(look=24, nod=-9)),
        (5.0, on_right.but(look=0, nod=14)),
        (6.0, on_right.but(look=-5, nod=16)),
        (6.6, on_right.but(look=-27)),
        (7.8, on_right.but(look=-21)),
    ).alive("rail")


def _window_shopping() -> Motion:
    looking = STANDING.but(lean=9, nod=9, ahead=-0.01)
    left, right = looking.weight(0.8), looking.weight(-0.8)
    closer = right.but(lean=25, ahead=-0.07, nod=8, look=-16, twist=-5)
    keys = (
        (0, left),
        (0.9, left),
        (1.4, left.but(look=27, nod=14, twist=3)),
        (2.6, left.but(look=23, nod=16, twist=6, head_tilt=6)),
        (3.3, looking.but(look=-14, nod=12)),
        (4.4, closer),
        (5.8, closer.but(lean=27, look=-21, head_tilt=-8)),
        (6.9, right.but(lean=5, nod=-7, look=-4)),
        (7.8, right.weight(-0.3).but(lean=5, nod=-8, look=5)),
    )
    return loop(9, *((time, _on_the_pelvis(body, BEHIND, 0.025)) for time, body in keys)).alive("window")

"""A guard, blows and their answers, with closed hands that may hold a weapon or not.

Attack, Block and Hit keep the knight's timing, so that any two people can fight the battle's duels.
"""

from collections.abc import Iterator

from ...curves import wave
from ...human.gaits import FPS
from ...knight.combat import BLOW_LANDS, LANDS
from ..arms import arm_to
from ..clip import Clip, clip
from ..controls import FIST, Arm, Body, Foot, Trunk
from ..motion import Motion, cycle, once, way_in, way_out
from .poses import FLUNG, HALF_RAISED, STANDING

STRIKES, IS_STRUCK = BLOW_LANDS / FPS, LANDS / FPS
FRONT, REAR = Foot(0.02, 0.17, yaw=-6, knee_out=6), Foot(0.08, -0.15, yaw=22, pitch=6, knee_out=8)
LEAD = arm_to((0.13, 0.31, 1.33), (-0.3, 0.7, 0.8), (-1, -0.2, -0.2), FIST, (0.25, 0, -1), shrug=4)
COCKED = arm_to((0.14, 0.21, 1.32), (-0.2, 0.6, 1), (-1, -0.3, 0), FIST, (0.25, 0, -1), shrug=3)
GUARD = Body(Trunk(up=-0.05, ahead=0.01, yaw=-14, lean=9, twist=-16, look=7, nod=4), LEAD, COCKED).legs(
    FRONT, REAR
)
DROPPED = GUARD.but(lean=5).arms(LEAD._replace(spread=22, elbow=84), COCKED._replace(spread=24, elbow=100))
STRUCK = GUARD.but(ahead=-0.07, lean=-15, twist=6, tilt=-7, nod=-18, look=-24).arms(
    FLUNG._replace(swing=22, elbow=74, grip=FIST), FLUNG._replace(elbow=66, grip=FIST)
)


def clips() -> Iterator[Clip]:
    ready = cycle(1.5, _ready)
    half_up = HALF_RAISED._replace(elbow=88, grip=FIST)
    on_right = STANDING.weight(-1).but(up=-0.015)
    on_left = STANDING.weight(0.8).but(up=-0.04, ahead=0.08, twist=-8, lean=5).legs(FRONT).both(half_up)
    yield clip("Ready", ready, "guard", lead_in="Ready In", lead_out="Ready Out")
    stepping = (
        (0, STANDING),
        (0.18, on_right),
        (0.48, on_left),
        (0.78, GUARD.but(ahead=0.05).legs(right=REAR)),
    )
    yield clip("Ready In", way_in(ready, 1.0, *stepping))
    leaving = (0.25, GUARD.but(ahead=0.08, left=0.04)), (0.62, on_left.weight(0)), (0.8, on_right.legs(FRONT))
    yield clip("Ready Out", way_out(ready, *leaving, (1.2, on_right), (1.55, STANDING)))
    for name, motion, *aliases in (
        ("Attack", _attacking(), "strike"),
        ("Punch", _punching()),
        ("Block", _blocking(), "parry"),
        ("Dodge", _dodging()),
        ("Hit", _flinching(), "hurt"),
    ):
        yield clip(name, motion, *aliases)
    yield clip("Hit Front", _shoved(-1, 0))
    yield clip("Hit Back", _shoved(1, 0))
    yield clip("Hit Left", _shoved(0, -1))
    yield clip("Hit Right", _shoved(0, 1))


def _ready(phase: float) -> Body:
    """Rocks from foot to foot. It starts in GUARD, as the blows do."""

    def swing(cycles: int, lag: float) -> float:
        return wave(cycles * phase, lag) - wave(0, lag)

    guard = GUARD.trunk
    return GUARD.but(
        ahead=guard.ahead - 0.018 * swing(1, 0),
        left=-0.008 * swing(1, 0),
        up=guard.up - 0.007 * swing(2, 0),
        twist=guard.twist + 2 * swing(1, 0.1),
        nod=guard.nod + swing(2, 0.15),
    ).arms(
        LEAD._replace(elbow=LEAD.elbow - 3 * swing(2, 0.12)),
        COCKED._replace(elbow=COCKED.elbow + 3 * swing(1, 0.2)),
    )


def _attacking() -> Motion:
    """An overhand blow with a lunge. The hips turn first, then the chest, and the arm comes last."""
    lunge, pushing = FRONT._replace(ahead=0.43), REAR._replace(pitch=30)
    wound_up = GUARD.but(ahead=-0.05, lean=-4, twist=-38, yaw=-16, look=20, nod=2)
    landed = GUARD.but(ahead=0.24, up=-0.12, lean=17, twist=16, yaw=2, look=-10, nod=-2).legs(lunge, pushing)
    tucked = LEAD._replace(swing=6, spread=20, elbow=104)
    return once(
        (0, GUARD),
        (0.25, wound_up.arms(LEAD._replace(swing=56, elbow=66), Arm(122, 36, 0, 98, 10, -12, 12, grip=FIST))),
        (STRIKES - 0.04, landed.arms(tucked, Arm(102, 14, 6, 16, 25, 0, -28, grip=FIST))),
        (
            0.66,
            landed.but(ahead=0.26, up=-0.15, lean=24, twist=24).arms(
                tucked, Arm(52, 4, 30, 28, 20, 8, -24, grip=FIST)
            ),
        ),
        (0.78, landed.but(ahead=0.15, up=-0.1, lean=14, twist=8).arms(LEAD, Arm(34, 8, 24, 74, grip=FIST))),
        (1.06, GUARD.but(ahead=-0.01)),
        (1.125, GUARD),
    )


def _punching() -> Motion:
    cross = arm_to((0.24, 0.53, 1.5), (0.2, 1, 0.15), (-0.2, 0, -1), FIST, (0.8, 0, -1), shrug=7)
    landed = GUARD.but(ahead=0.11, left=0.03, up=-0.08, lean=14, twist=26, yaw=2, look=-16)
    landed = landed.arms(COCKED, cross).legs(right=REAR._replace(pitch=28))
    return once(
        (0, GUARD),
        (0.16, GUARD.but(ahead=-0.02, up=-0.08, twist=-27, look=13)),
        (0.34, landed),
        (0.43, landed.but(twist=29, lean=16)),
        (0.72, GUARD.but(ahead=0.03, twist=-12)),
        (0.96, GUARD),
    )


def _blocking() -> Motion:
    raised = arm_to((0.07, 0.28, 1.75), (-1, 0.1, 0.45), (0, 1, -0.2), FIST, (1, 0.6, -0.5), shrug=8)
    braced = GUARD.but(up=-0.1, lean=6, twist=-22, look=12, nod=2).arms(raised)
    given = raised._replace(swing=raised.swing - 11, elbow=raised.elbow + 9)
    return once(
        (0, GUARD),
        (0.12, GUARD.but(up=-0.04, lean=6)),
        (IS_STRUCK - 0.1, braced),
        (IS_STRUCK - 0.02, braced),
        (IS_STRUCK + 0.1, braced.but(ahead=-0.06, up=-0.16, lean=0, nod=12).arms(given)),
        (1.083, GUARD),
    )


def _dodging() -> Motion:
    ducked = GUARD.but(
        up=-0.24, left=-0.11, ahead=-0.07, lean=26, tilt=-19, nod=-10, twist=-24, look=16
    ).both(COCKED)
    return once(
        (0, GUARD),
        (0.14, GUARD.but(up=-0.04, left=0.015, lean=5)),
        (IS_STRUCK - 0.04, ducked),
        (IS_STRUCK + 0.14, ducked.but(left=-0.07, tilt=-12, lean=29)),
        (1.083, GUARD),
    )


def _flinching() -> Motion:
    return once(
        (0, GUARD),
        (IS_STRUCK - 0.04, DROPPED),
        (IS_STRUCK + 0.07, STRUCK),
        (IS_STRUCK + 0.27, DROPPED.but(ahead=-0.1, up=-0.13, lean=8, twist=-4, tilt=-5, nod=16, look=-10)),
        (1.083, GUARD),
    )


def _shoved(ahead: int, left: int) -> Motion:
    """Returns a stagger from standing: the chest gives, a foot catches the weight, and steps back."""
    step = Foot(0.21, 0.02) if left else Foot(0.02, 0.3 * ahead, pitch=6 - 6 * ahead)
    stepped, support = (STANDING.legs(step), -1) if left > 0 else (STANDING.legs(right=step), 1)
    # The head and the arms are left behind.
    jolt = STANDING.but(ahead=0.05 * ahead, left=0.04 * left, up=-0.02, lean=13 * ahead, tilt=13 * left)
    jolt = jolt.but(nod=-18 * ahead, head_tilt=-14 * left)
    caught = stepped.but(ahead=0.19 * ahead, left=0.15 * left, up=-0.075, lean=9 + 9 * ahead, tilt=8 * left)
    caught = caught.but(nod=9, head_tilt=6 * left, twist=-9 * ahead)
    caught = caught.arms(FLUNG._replace(swing=16, spread=22, elbow=70), FLUNG._replace(swing=26, spread=28))
    steadied = stepped.weight(0.4 * support).but(ahead=0.06 * ahead, up=-0.055, lean=7, look=-24 * left)
    return once(
        (0, STANDING),
        (0.11, jolt.both(FLUNG._replace(swing=8 - 24 * ahead, spread=22))),
        (0.4, caught.but(ahead=0.16 * ahead, left=0.12 * left, up=-0.055)),
        (0.6, caught),
        (1.0, steadied.both(Arm(4, 13, 14, 40))),
        (1.4, STANDING.weight(0.9 * support).but(look=-16 * left, up=-0.015)),
        (1.85, STANDING),
    )

"""Taking fright, and cowering."""

from collections.abc import Iterator

from ..arms import arm_to
from ..clip import Clip, clip
from ..controls import OPEN, Arm, Foot
from ..motion import Motion, loop, once, way_in, way_out
from .poses import HALF_RAISED, RESTING, STANDING

OVER_THE_HEAD = arm_to((0.125, 0.12, 1.75), (-0.5, -0.7, 0.5), (-0.6, 0, -0.7), RESTING, (0.35, 1, -0.4), 9)
WARDING = arm_to((0.17, 0.27, 1.38), (-0.3, 0.2, 1), (-0.2, 1, 0), OPEN, shrug=13)


def clips() -> Iterator[Clip]:
    cowering = _cowering()
    flinch = STANDING.but(up=-0.07, ahead=-0.04, lean=12, nod=14, look=-14).both(WARDING)
    wary = STANDING.but(up=-0.17, ahead=-0.07, lean=26, nod=-10, look=18).both(WARDING._replace(elbow=96))
    yield clip("Cower", cowering, "crouch", "hide", lead_in="Cower In", lead_out="Cower Out")
    yield clip("Cower In", way_in(cowering, 0.75, (0, STANDING), (0.24, flinch)))
    upright = STANDING.but(lean=6, look=-16, up=-0.02).both(HALF_RAISED)
    yield clip("Cower Out", way_out(cowering, (0.75, wary), (1.35, upright), (2.0, STANDING)))
    yield clip("Startle", _startled())


def _cowering() -> Motion:
    feet = Foot(pitch=14, knee_out=8), Foot(pitch=22, knee_out=8)
    ducked = STANDING.weight(0).but(up=-0.46, ahead=-0.16, lean=50, pitch=-4, nod=40, twist=-5).legs(*feet)
    ducked = ducked.arms(OVER_THE_HEAD, OVER_THE_HEAD._replace(swing=OVER_THE_HEAD.swing - 7))
    peeping = ducked.but(up=-0.43, lean=40, nod=12, look=22, twist=4).arms(
        WARDING._replace(swing=66, elbow=112)
    )
    motion = loop(
        5,
        (0, ducked),
        (1.4, ducked.but(left=0.015, lean=48)),
        (2.2, peeping),
        (2.9, peeping.but(look=30)),
        (3.2, ducked.but(up=-0.49, lean=54)),
        (4.0, ducked.but(left=-0.012)),
    ).alive("cower", breaths=4)
    return motion.shaking(0, 5, 5, {"trunk.tilt": 0.35, "left_arm.shrug": 0.7, "right_arm.shrug": -0.7})


def _startled() -> Motion:
    back = Foot(0.03, -0.27, yaw=12, pitch=10)
    recoiled = STANDING.weight(-0.6).but(ahead=-0.17, up=-0.05, lean=-2, nod=4, twist=-12).both(WARDING)
    recoiled = recoiled.legs(right=back)
    return once(
        (0, STANDING),
        (
            0.15,
            STANDING.weight(0.7)
            .but(lean=-6, nod=5, up=-0.02, ahead=-0.02)
            .both(Arm(14, 18, 8, 84, shrug=15)),
        ),
        (0.46, recoiled.but(ahead=-0.13)),
        (0.7, recoiled),
        (1.2, recoiled.but(lean=3, look=8, ahead=-0.15)),
        (1.7, recoiled.weight(1.2).but(ahead=-0.06, up=-0.035, lean=4, twist=-4).both(HALF_RAISED)),
        (2.15, STANDING.weight(0.9).but(up=-0.012)),
        (2.6, STANDING),
    )

"""Falling, lying and getting up. What is keyed into the floor comes to rest on it."""

from collections.abc import Iterator

from ..arms import arm_to
from ..clip import Clip, clip
from ..controls import FLAT, OPEN, Arm, Body, Foot, Hold, Trunk, held, loose
from ..motion import Key, Motion, once
from .fighting import DROPPED, FRONT, GUARD, IS_STRUCK, STRUCK
from .poses import FLUNG, HALF_RAISED, STANDING

ON_BACK = Body(
    Trunk(ahead=-0.72, up=-0.86, fall_pitch=-90, nod=-8, look=32),
    Arm(-25, 30, 74, 20, 30, 10),
    Arm(-30, 50, -92, 26, -10, -14),
    loose(-3, 8, -26, 8, 32),
    loose(8, 16, -48, 34, 34),
)
BY_THE_HEAD = arm_to((0.36, 0.14, 1.56), (-0.1, 0.05, 1), (0, 1, 0), elbow=(1, 0.25, -0.7))
ON_FRONT = Body(
    Trunk(ahead=0.86, up=-0.86, fall_pitch=90, nod=10, look=62, twist=-10),
    BY_THE_HEAD,
    arm_to((0.36, 0.11, 1.3), (-0.1, 0.05, 1), (0, 1, 0), elbow=(1, -0.1, -0.7)),
    loose(8, 15, -32, 2, 36),
    loose(7, 3, 14, 2, 40),
)
ON_LEFT_SIDE = Body(
    Trunk(left=0.66, ahead=-0.05, up=-0.82, fall_roll=81.5, spin=14, lean=14, nod=12, head_tilt=50),
    Arm(76, -8, 0, 42, -50, 0),
    Arm(40, -20, 58, 56, 30, 10),
    loose(20, 0, 8, 46, 28),
    loose(64, -12, -4, 76, 30),
)


def clips() -> Iterator[Clip]:
    jolt = STANDING.but(ahead=-0.04, lean=-14, nod=10, up=-0.015).both(FLUNG._replace(swing=24, spread=20))
    yield clip("Fall Back", once((0, STANDING), (0.1, jolt), *_backwards(0.1, Foot())), "fall")
    yield clip("Fall Forward", _forwards())
    yield clip("Fall Left", once((0, STANDING), *_to_the_left()))
    mirrored = (key._replace(body=key.body.mirrored()) for key in _to_the_left())
    yield clip("Fall Right", once((0, STANDING), *mirrored))
    waiting = (0, GUARD), (IS_STRUCK - 0.04, DROPPED), (IS_STRUCK + 0.07, STRUCK)
    yield clip("Die", once(*waiting, *_backwards(IS_STRUCK + 0.07, FRONT)), "death")
    yield clip("Get Up From Back", _rising_from_back())
    yield clip("Get Up From Front", _rising_from_front())


def _backwards(start: float, left_foot: Foot) -> list[Key]:
    """A step back fails, the seat hits the floor, and the back and the head follow as the legs fly up."""
    step = Foot(0.04, -0.3, yaw=14)
    stumbling = Body(Trunk(ahead=-0.24, up=-0.08, lean=-10, nod=4, twist=-8)).legs(left_foot, step)
    stumbling = stumbling.arms(FLUNG._replace(swing=62), FLUNG._replace(spread=46))
    sinking = stumbling.but(ahead=-0.45, up=-0.3, fall_pitch=-18, lean=16, nod=12)
    sinking = sinking.legs(left_foot._replace(pitch=-16))
    seat_down = sinking.but(ahead=-0.67, up=-0.83, fall_pitch=-50, lean=26, nod=16, twist=0)
    seat_down = seat_down.legs(loose(52, 7, -10, 30, 10), loose(74, 12, -12, 92, 10))
    seat_down = seat_down.arms(Arm(20, 46, 10, 44, 30, grip=OPEN), Arm(8, 52, -10, 40, 30, grip=OPEN))
    back_down = ON_BACK.but(lean=2, nod=12, look=4).legs(loose(34, 9, -14, 26), loose(52, 14, -22, 66))
    back_down = back_down.arms(Arm(4, 44, 20, 44, grip=OPEN), Arm(6, 58, -36, 56, grip=OPEN))
    keys = (
        Key(0.24, stumbling),
        Key(0.44, sinking),
        Key(0.7, seat_down, is_impact=True),
        Key(0.9, back_down, is_impact=True),
        Key(1.02, back_down.but(lean=4, nod=-8, look=10).arms(ON_BACK.left_arm, ON_BACK.right_arm)),
        Key(1.26, ON_BACK.but(look=22, nod=-4).legs(loose(-3, 8, -16, 8, 24), loose(22, 14, -30, 52))),
        Key(1.65, ON_BACK),
        Key(1.9, ON_BACK),
    )
    return [key._replace(time=start + key.time) for key in keys]


def _forwards() -> Motion:
    """The knees give and hit the floor, and the body pitches over them on to its hands."""
    bracing = Arm(70, 24, 14, 50, 70, -30, grip=OPEN)
    tipping = STANDING.but(ahead=0.24, up=-0.1, fall_pitch=14, lean=0, nod=-10).both(FLUNG._replace(swing=16))
    kneeling = Body(Trunk(ahead=0.56, up=-0.48, fall_pitch=26, lean=8, nod=-14)).both(bracing)
    kneeling = kneeling.legs(Foot(pitch=62), Foot(pitch=66))
    flat = ON_FRONT.but(up=-0.825, nod=-22, look=24, lean=-7).legs(
        loose(4, 9, -10, 48, 40), loose(3, 4, 4, 32, 44)
    )
    return once(
        (0, STANDING),
        (
            0.1,
            STANDING.but(ahead=0.07, lean=4, nod=-20, up=-0.015).both(FLUNG._replace(swing=-18, spread=20)),
        ),
        (0.34, tipping.legs(Foot(pitch=20), Foot(pitch=28))),
        Key(0.62, kneeling, is_impact=True),
        Key(1.0, flat, is_impact=True),
        (1.12, flat.but(nod=0, look=50, lean=0)),
        (1.42, ON_FRONT.but(look=58)),
        (1.7, ON_FRONT),
        (2.0, ON_FRONT),
    )


def _to_the_left() -> list[Key]:
    """A step aside buckles, the hip hits the floor, and then the shoulder."""
    step = Foot(0.2, 0.03, yaw=8)
    jolt = STANDING.but(left=0.05, tilt=13, head_tilt=-14, up=-0.015).both(
        FLUNG._replace(swing=10, spread=20)
    )
    stumbling = Body(Trunk(left=0.22, up=-0.1, fall_roll=9, tilt=8, lean=8, look=14), FLUNG, FLUNG)
    stumbling = stumbling.legs(step, Foot(pitch=14))
    sinking = stumbling.but(left=0.4, up=-0.32, ahead=-0.05, fall_roll=24, tilt=0, lean=18, head_tilt=-12)
    hip_down = ON_LEFT_SIDE.but(left=0.62, up=-0.8, fall_roll=60, spin=4, tilt=-14, head_tilt=-16, lean=20)
    hip_down = hip_down.legs(loose(44, -22, 0, 84), loose(36, 14, 0, 54))
    hip_down = hip_down.arms(Arm(68, 26, -4, 44, -5, -14, grip=OPEN), FLUNG._replace(swing=56))
    shoulder_down = ON_LEFT_SIDE.but(fall_roll=80, spin=8, head_tilt=0).legs(
        loose(32, -4, 0, 60), loose(38, 14, 0, 52)
    )
    return [
        Key(0.1, jolt),
        Key(0.34, stumbling),
        Key(0.54, sinking.legs(right=Foot(0, 0, 0.04, pitch=30))),
        Key(0.79, hip_down, is_impact=True),
        Key(0.98, shoulder_down.arms(right=Arm(50, 16, 30, 56, grip=OPEN)), is_impact=True),
        Key(1.3, ON_LEFT_SIDE.but(spin=17)),
        Key(1.7, ON_LEFT_SIDE),
        Key(2.0, ON_LEFT_SIDE),
    ]


def _on_floor(out: float, ahead: float, fingers: tuple[float, float, float] = (0, 1, 0)) -> Arm:
    return held(Hold((out, ahead, 0.035), fingers, (0, 0, -1), (0.6, -1, 0.3)), FLAT._replace(fan=0.6))


def _rising_from_back() -> Motion:
    """Sits up on one hand, tucks that side's foot under, and stands up over the other."""
    prop, tucked = _on_floor(0.36, -0.72, (1, -0.2, 0)), Foot(0.02, -0.36, pitch=46)
    curled = ON_BACK.but(fall_pitch=-74, lean=24, nod=22, look=0).legs(
        loose(40, 6, -8, 70), loose(34, 10, -20, 66)
    )
    curled = curled.arms(Arm(30, 24, 14, 66), Arm(-30, 30, 0, 76, 60))
    sitting = Body(
        Trunk(ahead=-0.7, up=-0.84, fall_pitch=-38, lean=30, nod=16, tilt=-8), Arm(56, 8, 24, 46), prop
    )
    sitting = sitting.legs(Foot(pitch=-12), Foot(0.02, -0.12, knee_out=16))
    pushing = sitting.but(
        ahead=-0.58, left=-0.08, up=-0.62, pitch=-24, fall_pitch=0, lean=16, tilt=-26, twist=-22, nod=10
    )
    pushing = pushing.legs(Foot(), tucked._replace(pitch=22, knee_out=10))
    on_knee = held(Hold((0.13, -0.02, 0.56), (-0.3, 1, -0.3), (0, 0, -1), (1, -0.4, 0)))
    crouched = Body(Trunk(ahead=-0.36, up=-0.5, lean=48, pitch=4, nod=-6), on_knee, Arm(34, 22, 10, 30))
    crouched = crouched.legs(Foot(), tucked)
    return once(
        (0, ON_BACK),
        (0.25, ON_BACK.but(nod=16, look=10).legs(loose(16, 8, -16, 36), loose(20, 13, -34, 48))),
        (0.65, curled),
        (1.15, sitting),
        (1.7, pushing),
        (2.2, crouched),
        (2.65, crouched.but(ahead=-0.17, left=0.04, up=-0.2, lean=36).arms(Arm(22, 14, 20, 50), Arm(16))),
        (2.95, STANDING.weight(1).but(ahead=-0.06, up=-0.04, lean=14).legs(right=tucked)),
        (3.4, STANDING.weight(0.9).but(lean=3)),
        (3.9, STANDING),
    )


def _rising_from_front() -> Motion:
    """Pushes up on to all fours, tucks the toes under, walks the hands back and rocks on to the feet."""
    far, near, toes = _on_floor(0.3, 1.16), _on_floor(0.24, 0.8), Foot(pitch=64)
    arched = ON_FRONT.but(ahead=0.8, up=-0.77, fall_pitch=76, lean=-6, nod=-8, look=0, twist=0).both(far)
    arched = arched.legs(loose(14, 6, -4, 32, 46), loose(14, 4, 0, 32, 46))
    all_fours = arched.but(ahead=0.58, up=-0.49, fall_pitch=78, lean=12, nod=-22).legs(toes, toes)
    lifted = Arm(64, 12, 14, 58, 70, -10)
    squatting = Body(Trunk(ahead=0.02, up=-0.5, fall_pitch=30, lean=28, nod=-14)).both(
        Arm(52, 14, 14, 30, 50)
    )
    return once(
        (0, ON_FRONT),
        (0.45, ON_FRONT.but(nod=-20, look=18, twist=0, lean=-4).both(far)),
        (0.95, arched),
        (1.45, all_fours),
        (1.65, all_fours.but(ahead=0.47, tilt=3).arms(right=lifted)),
        (1.85, all_fours.but(ahead=0.4, fall_pitch=70).arms(lifted, near)),
        (
            2.1,
            all_fours.but(ahead=0.3, up=-0.5, fall_pitch=66).both(near).legs(Foot(pitch=56), Foot(pitch=56)),
        ),
        (2.55, squatting.legs(Foot(pitch=20), Foot(pitch=26))),
        (
            3.05,
            STANDING.weight(0)
            .but(ahead=-0.08, up=-0.16, lean=34, pitch=6)
            .both(HALF_RAISED._replace(swing=22, elbow=36)),
        ),
        (3.5, STANDING.but(lean=3, nod=6)),
        (3.9, STANDING),
    )

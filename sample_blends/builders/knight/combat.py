"""A blow and its three answers. Each begins in the stance of Ready, and the feet stay put until he falls.

An answer starts one frame after the attack, so it is a frame shorter, and meets the blow a frame sooner.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mathutils import Vector

from ..curves import eased, flowing, wave
from ..human.pose import Foot, Pose
from ..human.posture import Arm
from ..human.skeleton import ANKLE
from ..rigging import turn
from .bearing import SHIELD_UP, set_arms

READY_FRAMES = 36
BLOW_LANDS = 13  # the attack's frame
FEET = {
    "L": Foot(Vector((0.14, -0.15, ANKLE.z)), pitch=0, toe_bend=0, yaw=4),
    "R": Foot(Vector((-0.15, 0.15, ANKLE.z)), pitch=0, toe_bend=0, yaw=-28),
}


class Body(NamedTuple):
    """Metres and degrees."""

    back: float = 0.0  # of the hips
    drop: float = 0.06
    lean: float = 8.0  # forwards
    twist: float = -12.0  # to the left
    tilt: float = 0.0  # to the left
    nod: float = 0.0
    fallen: float = 0.0  # from 0 to 1: on his back, with his legs out


class Key(NamedTuple):
    frame: float
    body: Body = Body()
    shield: Arm = SHIELD_UP
    sword: Arm = Arm(swing=22, spread=22, twist=8, elbow=84, wrist=-12)


LANDS = BLOW_LANDS - 1
SHIELD_ASIDE = Arm(swing=14, spread=26, twist=48, elbow=74)
SHIELD_OVERHEAD = Arm(swing=58, spread=4, twist=60, elbow=78, shrug=12)
FLUNG = Arm(swing=26, spread=52, twist=0, elbow=44, wrist=-20, shrug=10)
STRUCK = Key(LANDS + 3, Body(0.12, 0.08, -19, 14, -9, -16), SHIELD_ASIDE._replace(spread=36, twist=20), FLUNG)
OPEN = Key(LANDS, Body(lean=4), SHIELD_ASIDE, Arm(swing=38, spread=30, twist=0, elbow=86))
SPREAD_OUT = Arm(swing=-5, spread=52, twist=-82, elbow=22, wrist=-25)
LYING = Key(LANDS + 19, Body(0.72, 0.83, -90, 0, 0, -4, 1), Arm(2, 30, 86, 14), SPREAD_OUT)

CLIPS = {
    "Attack": (
        Key(0),
        Key(9, Body(0.05, 0.05, -5, -34), SHIELD_UP, Arm(swing=128, spread=30, twist=0, elbow=78, shrug=14)),
        Key(BLOW_LANDS, Body(-0.07, 0.09, 13, 10), SHIELD_ASIDE, Arm(88, 8, 4, 16, -40, 6)),
        Key(17, Body(-0.07, 0.11, 18, 20), SHIELD_ASIDE, Arm(46, 6, 24, 26, -36)),
        Key(27),
    ),
    "Block": (
        Key(0),
        Key(3),
        Key(LANDS - 1, Body(0.0, 0.1, 6, -22), SHIELD_OVERHEAD),
        Key(LANDS + 2, Body(0.06, 0.16, 0, -20, 0, 10), SHIELD_OVERHEAD._replace(swing=46, elbow=86)),
        Key(26),
    ),
    "Hit": (
        Key(0),
        OPEN,
        STRUCK,
        STRUCK._replace(frame=LANDS + 6, body=Body(0.12, 0.13, -8, 8, -6, 14)),
        Key(26),
    ),
    "Die": (
        Key(0),
        OPEN,
        STRUCK,
        Key(LANDS + 9, Body(0.26, 0.28, -12, 10, -6, 18), SHIELD_ASIDE, FLUNG._replace(swing=10)),
        Key(
            LANDS + 15, Body(0.62, 0.72, -48, 4, 0, 22, 0.25), Arm(14, 34, 60, 40), FLUNG._replace(twist=-40)
        ),
        LYING,
        LYING._replace(frame=LANDS + 22, body=LYING.body._replace(lean=-85, nod=8)),
        LYING._replace(frame=LANDS + 26),
        LYING._replace(frame=42),
    ),
}


def ready_pose(phase: float) -> Pose:
    _, body, shield, sword = Key(0)
    sway, bounce = wave(phase, 0.25), wave(2 * phase, 0.25)
    return _pose_of(
        body._replace(back=0.025 * sway, drop=body.drop + 0.008 * bounce, twist=body.twist + 3 * sway),
        shield._replace(swing=shield.swing + 2 * bounce),
        sword._replace(wrist=sword.wrist + 7 * sway),
    )


def pose_between(keys: Sequence[Key], share: float) -> Pose:
    frame = share * keys[-1].frame
    # A fall gathers speed, so it does not rest at each key.
    curve = flowing if keys[-1].body.fallen else eased

    def mixed(parts: Sequence[Sequence[float]]) -> list[float]:
        frames = [key.frame for key in keys]
        return [curve(list(zip(frames, column, strict=True)), frame) for column in zip(*parts, strict=True)]

    return _pose_of(
        Body(*mixed([key.body for key in keys])),
        Arm(*mixed([key.shield for key in keys])),
        Arm(*mixed([key.sword for key in keys])),
    )


def _pose_of(body: Body, shield: Arm, sword: Arm) -> Pose:
    fallen = min(max(body.fallen, 0), 1)
    pose = Pose(Vector((0, body.back, -min(body.drop, LYING.body.drop))))
    pose.set_trunk(
        hips=turn((0.5 + 0.5 * fallen) * body.lean, 0, 0.4 * body.twist - 8 * (1 - fallen)),
        chest=turn(body.lean, body.tilt, body.twist),
        head=turn((0.3 + 0.7 * fallen) * body.lean + body.nod, body.tilt, 0.2 * body.twist)
        @ turn(yaw=40 * fallen),
    )
    for side, foot in FEET.items():
        # The left leg stretches out, and the right stays bent.
        ankle = foot.ankle.lerp(Vector((1.5 * foot.ankle.x, -0.07 if side == "L" else 0.02, ANKLE.z)), fallen)
        pitch = (-65 if side == "L" else -20) * fallen
        pose.set_leg(side, foot._replace(ankle=ankle, pitch=pitch))
    return set_arms(pose, shield, sword)

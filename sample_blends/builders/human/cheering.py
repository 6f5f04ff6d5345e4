"""A spectator's clips. Each begins and ends in SEATED, in STANDING or where its loop begins."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ..curves import eased, wave
from .pose import Pose
from .posture import Arm, Posture, Trunk, pose_of, through

ON_THIGH = Arm(swing=14, spread=9, twist=22, elbow=56, wrist=0, shrug=-2, palm=70)
ON_KNEE = Arm(swing=33, spread=11, twist=38, elbow=76, shrug=3, palm=20)
HANGING = Arm(swing=-2, spread=9, twist=14, elbow=20, wrist=2, shrug=-2)
PUSHING_OFF = Arm(swing=30, spread=13, twist=22, elbow=78, shrug=3, palm=50)
OVERHEAD = Arm(swing=158, spread=17, twist=0, elbow=14, shrug=22, palm=70)
CLAPPED = 33  # the twist at which the palms meet

SEATED = Posture(Trunk(up=0, lean=3, nod=5), ON_THIGH, ON_THIGH._replace(swing=11, elbow=60))
STANDING = Posture(Trunk(up=1, lean=1, nod=6), HANGING, HANGING)
OVER_THE_FEET = Posture(Trunk(up=0, lean=34), PUSHING_OFF, PUSHING_OFF)


class Clip(NamedTuple):
    name: str
    frames: int
    posture_at: Callable[[float], Posture]
    loops: bool

    def pose_at(self, share: float) -> Pose:
        return pose_of(self.posture_at(share))


def spectator_clips() -> Iterator[Clip]:
    # Both are short, since a fan finishes its clip before it joins a wave.
    yield Clip("Sit", 9, lambda _: SEATED, loops=True)
    yield Clip("Stand", 12, lambda phase: STANDING.with_trunk(up=0.99 + 0.01 * wave(phase, 0)), loops=True)
    for name, posture in (
        (
            "Look Left",
            SEATED.with_trunk(look=48, tilt=4, lean=6)._replace(right=ON_KNEE._replace(swing=16, elbow=62)),
        ),
        ("Look Right", SEATED.with_trunk(look=-38, tilt=-2, nod=0)),
        ("Lean In", SEATED.with_trunk(lean=27, nod=-3).with_arms(ON_KNEE)),
    ):
        keys = ((0, SEATED), (0.3, posture), (0.68, posture), (1, SEATED))
        yield Clip(name, 48, partial(through, keys), loops=True)
    yield Clip("Get Up", 18, _getting_up, loops=False)
    yield Clip("Sit Down", 24, partial(_backwards, _getting_up), loops=False)
    yield Clip("Leap", 36, _leaping, loops=True)
    for prefix, rest in (("", STANDING), ("Seated ", SEATED)):
        clap, sway = partial(_clapping, rest), partial(_waving, rest)
        for name, loop, lead, (rising, looping, falling) in (
            ("Clap", clap, partial(through, ((0, rest), (1, clap(0)))), (9, 9, 12)),
            ("Wave", sway, partial(_raising, rest, sway(0)), (18, 24, 18)),
        ):
            yield Clip(f"{prefix}{name} In", rising, lead, loops=False)
            yield Clip(f"{prefix}{name} Loop", looping, loop, loops=True)
            yield Clip(f"{prefix}{name} Out", falling, partial(_backwards, lead), loops=False)


def _backwards(posture_at: Callable[[float], Posture], share: float) -> Posture:
    return posture_at(1 - share)


def _getting_up(share: float) -> Posture:
    """The shoulders come over the feet before the seat is left."""
    posture = through(((0, SEATED), (0.42, OVER_THE_FEET), (1, STANDING)), share)
    return posture.with_trunk(up=eased(((0, 0), (0.2, 0), (0.92, 1), (1, 1)), share))


def _raising(low: Posture, high: Posture, share: float) -> Posture:
    """The elbows fold on the way, so that the hands miss the row in front."""
    posture = through(((0, low), (1, high)), share)
    fold = 62 * math.sin(math.pi * eased(((0, 0), (1, 1)), share))
    left, right = (arm._replace(elbow=arm.elbow + fold) for arm in (posture.left, posture.right))
    return posture._replace(left=left, right=right)


def _leaping(share: float) -> Posture:
    """Its part in a wave: out of the seat with both arms up, and back."""
    reach = eased(((0, 0), (0.42, 1), (0.56, 1), (1, 0)), share)
    pushing = through(((0, SEATED), (0.16, OVER_THE_FEET), (0.82, OVER_THE_FEET), (1, SEATED)), share)
    arms = _raising(pushing, SEATED.with_arms(OVERHEAD), reach)
    return arms.with_trunk(
        up=eased(((0, 0), (0.07, 0), (0.38, 1), (0.58, 1), (0.9, 0), (1, 0)), share),
        lean=eased(((0, 3), (0.16, 27), (0.44, -4), (0.56, -3), (0.82, 24), (1, 3)), share),
        nod=5 - 12 * reach,
    )


def _clapping(rest: Posture, phase: float) -> Posture:
    # The hands rebound, so they do not slow down as they meet.
    apart = abs(math.cos(math.pi * phase))
    arm = Arm(
        swing=36, spread=13, twist=CLAPPED - 28 * apart, elbow=92 - 3 * apart, wrist=12, shrug=2, palm=-14
    )
    return rest.with_arms(arm).with_trunk(lean=rest.trunk.lean + 2 - apart, nod=2)


def _waving(rest: Posture, phase: float) -> Posture:
    # The trunk leads, and the arms trail it.
    trunk, arms = wave(phase, 0), wave(phase, 0.06)
    left, right = (
        OVERHEAD._replace(spread=12 + 11 * sign * arms, elbow=22 - 8 * sign * arms) for sign in (1, -1)
    )
    bounce = 0.015 * (1 - wave(2 * phase, 0))
    return Posture(Trunk(rest.trunk.up * (1 - bounce), lean=-1, tilt=5 * trunk, nod=-2), left, right)

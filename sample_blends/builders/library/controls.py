"""A pose as the numbers that an animator would key, in metres and degrees.

Whatever belongs to a limb is given as (outwards, ahead, up), so that the same numbers serve either side.
"""

from typing import NamedTuple

Triple = tuple[float, float, float]
ELBOW_DOWN = (0.5, -0.5, -1.0)


class Trunk(NamedTuple):
    # The pelvis's place, from its rest. It sinks further wherever a planted leg would not reach.
    left: float = 0.0
    ahead: float = 0.0
    up: float = 0.0
    # The pelvis, the chest and the head, each forwards, to the left, and round to the left.
    pitch: float = 0.0
    roll: float = 0.0
    yaw: float = 0.0
    lean: float = 0.0
    tilt: float = 0.0
    twist: float = 0.0
    nod: float = 0.0
    head_tilt: float = 0.0
    look: float = 0.0
    # The same for the whole body, about the pelvis.
    fall_pitch: float = 0.0
    fall_roll: float = 0.0
    spin: float = 0.0


class Grip(NamedTuple):
    """Each runs from 0, for straight and together, to 1."""

    curl: float  # of the middle, ring and little fingers
    forefinger: float
    thumb: float  # from standing out to lying across the fingers
    fan: float = 0.0


RELAXED = Grip(0.3, 0.22, 0.4)
FLAT = Grip(0.02, 0.02, 0.12)
OPEN = Grip(0.1, 0.04, 0.05, 0.8)
FIST = Grip(1, 1, 1)
POINTING = Grip(0.95, 0.02, 0.85)
HOLDING = Grip(0.62, 0.55, 0.65, 0.1)


class Hold(NamedTuple):
    """A wrist's place and its hand's directions."""

    at: Triple = (0, 0, 0)
    fingers: Triple = (0, 1, 0)
    palm: Triple = (0, 0, -1)
    elbow: Triple = ELBOW_DOWN  # the way that it points


class Arm(NamedTuple):
    """An arm that hangs from the chest, as in `Pose.set_arm`, or whose hand is held still in the world."""

    swing: float = -3.0
    spread: float = 8.5
    twist: float = 14.0
    elbow: float = 16.0
    palm: float = 12.0  # from facing inwards to facing back, or down once the elbow is bent
    flex: float = 5.0  # the wrist, towards the palm
    deviate: float = 0.0  # the wrist, towards the thumb
    shrug: float = 0.0  # beyond what raising the arm brings
    grip: Grip = RELAXED
    held: float = 0.0  # 1 to follow `hold` instead of the angles
    hold: Hold = Hold()


class Foot(NamedTuple):
    """A footprint, from that of standing at ease, and how the foot stands on it."""

    out: float = 0.0
    ahead: float = 0.0
    lift: float = 0.0
    yaw: float = 0.0  # outwards, about the ball
    pitch: float = 0.0  # up on the ball if positive, back on the heel if negative
    knee_out: float = 0.0


class Leg(NamedTuple):
    """A leg that stands on its footprint, or that hangs from the pelvis."""

    swing: float = 0.0
    spread: float = 0.0
    twist: float = 0.0  # inwards
    knee: float = 0.0
    ankle: float = 0.0  # pointing the toes
    held: float = 1.0  # 0 to follow the angles instead of `hold`
    hold: Foot = Foot()


def held(hold: Hold, grip: Grip = RELAXED, shrug: float = 0.0) -> Arm:
    """Returns an arm whose hand stays at a place in the world."""
    return Arm(shrug=shrug, grip=grip, held=1, hold=hold)


def loose(swing: float, spread: float, twist: float, knee: float, ankle: float = 25.0) -> Leg:
    """Returns a leg that bears no weight."""
    return Leg(swing, spread, twist, knee, ankle, held=0)


class Body(NamedTuple):
    trunk: Trunk = Trunk()
    left_arm: Arm = Arm()
    right_arm: Arm = Arm()
    left_leg: Leg = Leg()
    right_leg: Leg = Leg()

    def but(self, **trunk: float) -> "Body":
        return self._replace(trunk=self.trunk._replace(**trunk))

    def arms(self, left: Arm | None = None, right: Arm | None = None) -> "Body":
        return self._replace(left_arm=left or self.left_arm, right_arm=right or self.right_arm)

    def both(self, arm: Arm) -> "Body":
        """Returns the body with its arms alike, though not quite, since twins look mechanical."""
        return self.arms(arm, arm._replace(swing=arm.swing - 3, spread=arm.spread + 1.5, elbow=arm.elbow + 5))

    def legs(self, left: Foot | Leg | None = None, right: Foot | Leg | None = None) -> "Body":
        left, right = (Leg(hold=each) if isinstance(each, Foot) else each for each in (left, right))
        return self._replace(left_leg=left or self.left_leg, right_leg=right or self.right_leg)

    def weight(self, on_left: float) -> "Body":
        """Returns the body standing on its left leg at 1 and on its right at -1, with that hip raised."""
        return self.but(left=0.048 * on_left, roll=-3.6 * on_left, yaw=2 * on_left, tilt=0.9 * on_left)

    def mirrored(self) -> "Body":
        sideways = ("left", "roll", "yaw", "tilt", "twist", "head_tilt", "look", "fall_roll", "spin")
        trunk = self.trunk._replace(**{name: -getattr(self.trunk, name) for name in sideways})
        return Body(trunk, self.right_arm, self.left_arm, self.right_leg, self.left_leg)

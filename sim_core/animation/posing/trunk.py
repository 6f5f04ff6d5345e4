"""The joints and the measures by which a body leans, twists and bends."""

from typing import NamedTuple


class Arm(NamedTuple):
    shoulder: int
    elbow: int
    side: int  # 1 on the left, and -1 on the right


class SpineBend(NamedTuple):
    """How a long body follows a path that curves by one radian a metre."""

    turns: dict[int, float]  # radians to the left, by joint
    whole_turn: float  # of the whole body, about its position
    whole_shift: float  # metres to the left
    length: float  # from its hind legs to its forelegs


class Trunk(NamedTuple):
    """Lengths are in metres, for an agent of size 1."""

    hip_height: float
    hip_width: float
    is_upright: bool  # it stands on two feet
    back: tuple[int, ...] = ()  # the waist and the chest, if they carry the head and both arms
    arms: tuple[Arm, ...] = ()
    bend: SpineBend | None = None  # None unless it has forelegs that hang from a spine

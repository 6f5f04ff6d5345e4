"""Lanes, traffic lights and crossings."""

import enum
from dataclasses import dataclass

from ..base.arrays import Floats, Ints
from .settings import Unit, setting

LANE_DIRECTIONS = {
    "forward": "One way, from the curve's start to its end",
    "backward": "One way, from the curve's end to its start",
    "both": "The curve is the middle of a road with a lane each way",
}
DRIVING_SIDES = {
    "right": "They drive on the right, as in most of Europe and the Americas",
    "left": "They drive on the left, as in Britain, India and Japan",
}
RIGHTS_OF_WAY = {
    "people": "Vehicles stop for those who wait, as at a zebra crossing",
    "vehicles": "People wait for a gap. Only after a long wait does somebody let them over",
}


class LightState(enum.IntEnum):
    """What a traffic light shows. Keys and materials store these numbers, so they never change."""

    RED = 0
    AMBER = 1
    GREEN = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Lane:
    name: str
    points: Floats  # n x 3; closed if it ends where it starts
    direction: str = setting("forward", "Direction", "Which way vehicles drive", choices=LANE_DIRECTIONS)
    speed: float = setting(13.9, "Speed", "Its speed limit", low=0.5, high=70, unit=Unit.SPEED)
    width: float = setting(
        3.4, "Width", "Of one lane. It sets the two ways of a road apart", low=0.5, high=20, unit=Unit.METRES
    )
    turn_left: bool = setting(True, "Left", "Vehicles may turn left off it")
    straight_on: bool = setting(True, "Straight On", "Vehicles may go straight on at its junctions")
    turn_right: bool = setting(True, "Right", "Vehicles may turn right off it")
    priority: int = setting(
        0, "Priority", "At a junction with no lights, the lower gives way to the higher", low=-10, high=10
    )
    is_exit: bool = setting(
        False,
        "Exit",
        "Vehicles leave at its end, though that is inside the set",
        key="exit",
        stored_as="exit",
    )
    is_shared: bool = setting(
        False, "Shared", "People may walk on it anywhere, as in a square", key="shared", stored_as="shared"
    )
    used_by: tuple[str, ...] = ()  # groups; with none, everyone


@dataclass(frozen=True, eq=False)
class LightKeys:
    """A light's states. Each holds until the next, and the first holds before its frame too."""

    frames: Floats
    states: Ints  # each a `LightState`


@dataclass(frozen=True, eq=False, kw_only=True)
class Light:
    """A signal at the nearest stop line. One is enough to give a whole junction lights."""

    name: str
    position: tuple[float, ...]
    lane: str | None = None  # the lane that it faces, if that is not the nearest
    green: float = setting(20, "Green", "How long it stays green", low=3, high=600, unit=Unit.SECONDS)
    amber: float = setting(3, "Amber", "How long it stays amber", low=0, high=10, unit=Unit.SECONDS)
    red: float = setting(
        15, "Red", "How long it stays red, if it is not at a junction", low=3, high=600, unit=Unit.SECONDS
    )
    offset: float = setting(
        0,
        "Offset",
        "Seconds from the first frame until it turns green",
        low=-600,
        high=600,
        unit=Unit.SECONDS,
    )
    keys: LightKeys | None = None  # in place of its timing


@dataclass(frozen=True, eq=False, kw_only=True)
class Crossing:
    """Where people cross the nearest road, from kerb to kerb. Beside a light, they go by that."""

    name: str
    position: tuple[float, ...]
    width: float = setting(3.5, "Width", "Along the road", low=1.2, high=20, unit=Unit.METRES)
    right_of_way: str = setting(
        "people", "Right of Way", "Who goes first, unless it has lights", choices=RIGHTS_OF_WAY
    )

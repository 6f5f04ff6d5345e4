"""The numbers of the walk and the gallop. A phase runs from 0 to 1, starting as the left hind hoof lands."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .skeleton import HORSE, Skeleton

FPS = 24


class Swing(NamedTuple):
    """A moment of a leg in the air. Metres and degrees are from the rest pose."""

    share: float  # of the swing
    back: float  # of the fetlock
    up: float
    curl: float  # the pastern's pitch
    knee: float = 0.0


class Beat(NamedTuple):
    """Something that swings to either side of a mean."""

    mean: float
    swing: float
    peak: float  # the phase at which it is greatest


@dataclass(frozen=True, kw_only=True)
class Gait:
    skeleton: Skeleton = HORSE
    speed: float  # m/s
    frames: int
    beats: int  # of the trunk and neck, in a stride

    landings: Mapping[tuple[str, str], float]  # each leg's phase
    stance: float  # the share of the stride for which a hoof is down
    reach: Mapping[str, float]  # how far ahead of its place at rest a hoof lands
    sink: float  # the pastern's pitch under load
    swings: Mapping[str, tuple[Swing, ...]]

    rise: Beat
    pitch: Beat  # of the chest, nose down
    tuck: Beat  # of the hips under the back
    neck: Beat
    nod: Beat
    tail: Beat
    roll: float

    @property
    def stride(self) -> float:
        return self.speed * self.frames / FPS


# Four even beats in lateral sequence: each hind hoof is followed by the fore hoof of its own side.
WALK = Gait(
    speed=1.3,
    frames=28,
    beats=2,
    landings={("hind", "L"): 0, ("fore", "L"): 0.25, ("hind", "R"): 0.5, ("fore", "R"): 0.75},
    stance=0.62,
    reach={"fore": 0.41, "hind": 0.5},
    sink=-9,
    swings={
        "fore": (
            Swing(0.25, 0.34, 0.12, 88, 52),
            Swing(0.55, -0.1, 0.11, 62, 58),
            Swing(0.85, -0.43, 0.06, 4, 12),
        ),
        "hind": (Swing(0.25, 0.28, 0.11, 80), Swing(0.55, -0.14, 0.08, 52), Swing(0.85, -0.5, 0.035, 6)),
    },
    rise=Beat(-0.03, 0.016, 0.31),
    pitch=Beat(-0.6, 1.2, 0.31),
    tuck=Beat(0, 0, 0),
    neck=Beat(19, 4, 0.47),
    nod=Beat(4, 3, 0.52),
    tail=Beat(5, 2, 0.45),
    roll=2.0,
)

# A transverse gallop on the right lead, with one flight, in which the legs are gathered.
GALLOP = Gait(
    speed=7.6,
    frames=12,
    beats=1,
    landings={("hind", "L"): 0, ("hind", "R"): 0.16, ("fore", "L"): 0.33, ("fore", "R"): 0.5},
    stance=0.27,
    reach={"fore": 0.43, "hind": 0.54},
    sink=-26,
    swings={
        "fore": (
            Swing(0.12, 0.62, 0.22, 110, 30),
            Swing(0.36, 0.2, 0.43, 150, 100),
            Swing(0.62, -0.42, 0.44, 75, 92),
            Swing(0.86, -0.64, 0.26, -20, 16),
        ),
        "hind": (
            Swing(0.14, 0.7, 0.24, 105),
            Swing(0.38, 0.46, 0.32, 115),
            Swing(0.64, -0.2, 0.25, 65),
            Swing(0.88, -0.62, 0.14, -5),
        ),
    },
    rise=Beat(-0.04, 0.06, 0.72),
    pitch=Beat(0.5, 5, 0.62),
    tuck=Beat(2, 9, 0.94),
    neck=Beat(19, 8, 0.62),
    nod=Beat(-7, 5, 0.7),
    tail=Beat(58, 13, 0.8),
    roll=1.0,
)

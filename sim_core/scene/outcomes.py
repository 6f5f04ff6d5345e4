"""How a shot must end, and what the Director may change to get there."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..base import limits
from ..base.arrays import Bools, Floats
from ..base.values import Range
from .settings import setting
from .timeline import Selection

OUTCOME_KINDS = ("measure", "in_zone", "in_state", "survivors", "reaches", "in_frame")
MEASURE, IN_ZONE, IN_STATE, SURVIVORS, REACHES, IN_FRAME = OUTCOME_KINDS
OVER = ("every", "any", "mean", "min", "max", "peak_frame")

VariedOwner: TypeAlias = Literal["world", "entity", "brain", "emitter", "event", "direction"]


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera's samples over time. As in Blender, it looks along its own -Z, with +Y up."""

    frames: Floats
    position: Floats  # samples x 3
    rotation: Floats  # the same, of XYZ Euler angles
    width: Floats  # of its frame: 1 m in front of it, or anywhere if it is orthographic
    is_orthographic: Bools
    aspect: float  # width over height
    shift: Floats  # samples x 2: of its frame, in widths


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    name: str
    kind: str
    frames: tuple[int, int] | None  # the first and the last; None for the shot's last
    over: str  # how a range of frames becomes one value
    least: float | None  # with neither bound, the outcome is only measured
    most: float | None
    weight: float = setting(
        1, "Weight", "How much a miss counts beside others. At 0 it is only measured", low=0, high=1e6
    )
    selection: Selection
    measure: str = ""
    state: str = ""
    place: str | tuple[float, ...] | None = None  # an entity or a point
    camera: Camera | None = None
    region: tuple[float, ...] = (0.0, 0.0, 1.0, 1.0)  # left, bottom, right, top of the frame

    @property
    def is_wanted(self) -> bool:
        """Whether the search must meet this outcome: it has a weight and a bound."""
        return self.weight > 0 and (self.least is not None or self.most is not None)


@dataclass(frozen=True)
class Varied:
    owner: VariedOwner
    name: str  # the owner's
    is_setting: bool  # rather than a property
    what: str  # a vector's part is written as "wind.x"
    range: Range
    step: float  # 0: a round number near a 500th of its range

    def __str__(self) -> str:
        return "seed" if (self.owner, self.is_setting) == ("world", True) else f"{self.name}: {self.what}"


@dataclass(frozen=True)
class SearchSettings:
    """How hard the Director searches. Its `seeds` count upwards from the scene's own seed."""

    simulations: int = setting(200, "Simulations", "The most that a search runs", low=1, high=limits.TAKES)
    seeds: int = setting(
        1,
        "Seeds",
        "Every outcome must be met on so many seeds. With more, the result stands more edits",
        low=1,
        high=limits.SEEDS,
    )
    seed: int = setting(1, "Search Seed", "Another gives another solution", low=0)

"""The shapes on which an emitter places its agents, beyond points and surfaces; its density and rate."""

from dataclasses import dataclass

from ..base import limits
from ..base.arrays import Floats, Ints
from .controls import Picture
from .settings import Unit, setting

MAX_DENSITY = 4  # of a whole scene

_SHAPES = {"grid": "Ranks and files", "wedge": "One more in each rank", "ring": "Circles"}


@dataclass(frozen=True, eq=False)
class Volume:
    vertices: Floats  # of a closed mesh
    triangles: Ints


@dataclass(frozen=True, eq=False)
class Curve:
    points: Floats  # closed if it ends where it starts
    width: float = setting(0, "Width", "At 0, they stand in file", unit=Unit.LENGTH)


DEFAULT_FORMATION_GAP = 1.0  # metres between a formation's agents, unless it says otherwise


@dataclass(frozen=True, kw_only=True)
class Formation:
    shape: str = setting("grid", "Shape", "How they are drawn up", choices=_SHAPES)
    position: tuple[float, ...]
    heading: float
    columns: int = setting(
        0, "Abreast", "How many in a rank or a ring. At 0, as suits the count", low=0, high=limits.AGENTS
    )
    gap: tuple[float, ...]  # between ranks, and within one
    jitter: float = setting(0, "Jitter", "How untidy it is", unit=Unit.SHARE)
    rise: float = setting(
        0, "Rise", "From each rank to the next", low=-limits.METRES, high=limits.METRES, unit=Unit.LENGTH
    )
    aisles: int = setting(0, "Aisles", "Through a grid, from front to back", low=0, high=limits.AGENTS)


@dataclass(frozen=True)
class SampleMapPoints:
    sample_map: str


@dataclass(frozen=True)
class OnLanes:
    """Where vehicles start: spread over these lanes, or with a rate at their starts."""

    lanes: tuple[str, ...]  # with none, all that they may use


@dataclass(frozen=True, eq=False)
class Density:
    """How likely agents are to be placed at a point: the product of a share, a map, an image and weights."""

    share: float = 1.0
    map: str | None = None
    picture: Picture | None = None
    channel: str = "brightness"
    uv: Floats | None = None  # by vertex; without, the picture spans the shape as seen from above
    weights: Floats | None = None  # by vertex
    keeps_count: bool = setting(
        True,
        "Keep Count",
        "Agents on dark paint move elsewhere on the emitter. Without it, paint only removes and adds them",
        key="keep_count",
        stored_as="keep_count",
    )


@dataclass(frozen=True)
class AddedAgent:
    """One whom the brush has painted in."""

    number: int  # its birth number; that of an empty place fills the place
    position: tuple[float, ...]  # where it starts, as the emitter lies at its first sample
    normal: tuple[float, ...] | None
    frame: float | None  # of its birth, if the emitter has a rate
    density: float  # the scene's at the time, below which it may be left out
    painted_at: tuple[float, ...] | None  # where the brush was, so that Restore finds it there


@dataclass(frozen=True)
class Paint:
    """What the brush has done to an emitter's crowd."""

    thinned: tuple[int, ...] = ()  # birth numbers, rising
    added: tuple[AddedAgent, ...] = ()
    keeps_paths: bool = setting(
        True,
        "Keep Paths",
        "Thinned agents are only hidden, and added ones do the avoiding, so that the others keep their paths",
        key="keep_paths",
        stored_as="keep_paths",
    )


@dataclass(frozen=True, eq=False)
class Rate:
    """Agents emitted per second. It is linear between samples, and constant outside them."""

    frames: Floats
    values: Floats

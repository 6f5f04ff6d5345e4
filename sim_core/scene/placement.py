"""The ways in which an emitter places its agents, beyond points and surfaces."""

from dataclasses import dataclass

from ..base.arrays import Floats, Ints
from .controls import Picture

FORMATIONS = ("grid", "wedge", "ring")


@dataclass(frozen=True, eq=False)
class Volume:
    vertices: Floats  # of a closed mesh
    triangles: Ints


@dataclass(frozen=True, eq=False)
class Curve:
    points: Floats  # closed if it ends where it starts
    width: float


GAP = 1.0  # metres between a formation's agents, unless it says otherwise


@dataclass(frozen=True)
class Formation:
    shape: str
    position: tuple[float, ...]
    heading: float
    columns: int  # 0: as suits the count
    gap: tuple[float, ...]  # between ranks, and within one
    jitter: float
    rise: float = 0.0  # from each rank to the next
    aisles: int = 0  # through a grid, from front to back


@dataclass(frozen=True)
class Sampled:
    sample_map: str


@dataclass(frozen=True, eq=False)
class Density:
    """The product of all that is given."""

    share: float = 1.0
    map: str | None = None
    picture: Picture | None = None
    channel: str = "brightness"
    uv: Floats | None = None  # by vertex; without, the picture spans the shape as seen from above
    weights: Floats | None = None  # by vertex


@dataclass(frozen=True, eq=False)
class Rate:
    """Agents a second. It is linear between samples, and still outside them."""

    frames: Floats
    values: Floats

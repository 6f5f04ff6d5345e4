"""What the artist has placed in time: keys, events and directions, and fixes to the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..base.arrays import Floats
from ..base.values import Range, Value
from ..recording.recording import AgentName

LEVELS = ("motivation", "task", "direct")

Owner: TypeAlias = Literal["world", "entity", "brain", "emitter"]


@dataclass(frozen=True, eq=False)
class Keyed:
    """Samples of a property. It is linear between them, and still outside them."""

    owner: Owner
    name: str  # the owner's
    property: str
    frames: Floats
    values: Floats  # samples, or samples x 3
    upper: Floats | None  # each agent keeps its own share of the way from `values` to these


@dataclass(frozen=True)
class Selection:
    """The agents that meet all that is given."""

    groups: tuple[str, ...] = ()
    agents: tuple[AgentName, ...] = ()
    zone: str | None = None
    where: str = ""


@dataclass(frozen=True)
class Event:
    name: str
    frame: int
    period: int  # frames
    count: int
    selection: Selection | None  # None: the world runs it
    do: str
    id: str  # seeds its code, and orders those of one frame; empty for its name


@dataclass(frozen=True)
class Direction:
    name: str
    frame: int
    until: int | None
    selection: Selection
    level: str
    properties: Mapping[str, Value]  # of a motivation
    goal: str | None  # these two of a task
    brain: str | None
    state: str | None  # the rest of direct control
    bind: str | None
    perform: str
    id: str  # as an event's


@dataclass(frozen=True, eq=False)
class Fix:
    agent: AgentName
    frames: Range | None  # of `hide`, `clip` and `gesture`; the first also says which life has the `path`
    hide: bool
    path: Floats | None
    delay: float  # frames
    pace: float
    move: tuple[float, ...]
    turn: float
    character: str | None
    size: float | None
    look: int  # 0 is its own
    clip: str | None
    gesture: str | None

"""What the artist has placed in time: keys, events and directions, and fixes to the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..base import limits
from ..base.arrays import Floats
from ..base.values import Range, Value
from ..recording.recording import AgentName
from .settings import Unit, setting

LEVELS = ("motivation", "task", "direct")

Owner: TypeAlias = Literal["world", "entity", "brain", "emitter"]


@dataclass(frozen=True, eq=False)
class KeyedProperty:
    """The keyframes of a property. It is linear between them, and constant outside them."""

    owner: Owner
    name: str  # the owner's
    property: str
    frames: Floats
    values: Floats  # samples, or samples x 3
    upper: Floats | None  # each agent keeps its own share of the way from `values` to these


@dataclass(frozen=True)
class Selection:
    """A filter that selects the agents who meet all of its conditions."""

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


@dataclass(frozen=True, eq=False, kw_only=True)
class Fix:
    agent: AgentName
    frames: Range | None  # of `hide`, `clip` and `gesture`; the first also says which life has the `path`
    hide: bool = setting(False, "Hide", "Take it out of the shot")
    path: Floats | None
    delay: float = setting(0, "Delay", "Frames by which it is later", low=-limits.FRAMES, high=limits.FRAMES)
    pace: float = setting(1, "Pace", "How much faster it does everything", low=0.1, high=10)
    move: tuple[float, ...]
    turn: float = setting(0, "Turn", "Turns its path about its start", low=-3600, high=3600, unit=Unit.ANGLE)
    character: str | None
    size: float | None = setting(None, "Size", "Times its character's height", low=0.01, high=100)
    look: int = setting(0, "Look", "Another number gives other parts and colours", low=0)
    clip: str | None = setting(None, "Clip", "What it plays instead")
    gesture: str | None = setting(None, "Gesture", "What its upper body plays")
    blend: float | None = setting(
        None,
        "Blend",
        "How long it takes to go into the clip or the gesture, and out again. 0 is a cut",
        low=0,
        high=limits.BLEND_SECONDS,
        unit=Unit.SECONDS,
    )

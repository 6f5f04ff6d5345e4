"""What the artist has placed in time: keys, events and directions, and fixes to the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..base import limits
from ..base.arrays import Floats
from ..base.values import Range, Value
from ..recording.recording import AgentName
from .settings import Unit, setting

# A supervisor's notes are directions that need no code, and that each agent follows after a delay of its own.
MOUNT_NOTE, THROW_NOTE, FALL_NOTE, HANDSHAKE_NOTE = "mount", "throw", "fall", "handshake"
RIDING_NOTES = (MOUNT_NOTE, "dismount", THROW_NOTE)
ONE_OFF_NOTES = (HANDSHAKE_NOTE, *RIDING_NOTES)  # each is done once, and has no `until`
NOTES = ("play", "face", "look", "go", FALL_NOTE, *ONE_OFF_NOTES)
LEVELS = ("motivation", "task", "direct", *NOTES)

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


@dataclass(frozen=True, eq=False)
class PointTrack:
    """A point, such as a camera's position, on some frames. It is linear between them, and holds its ends."""

    frames: Floats
    position: Floats  # samples x 3


@dataclass(frozen=True)
class Direction:
    name: str
    frame: int
    until: int | None
    selection: Selection
    level: str
    properties: Mapping[str, Value]  # of a motivation
    goals: tuple[str, ...]  # these two of a task. Only a note has several goals
    brain: str | None
    state: str | None  # these three of direct control
    bind: str | None
    perform: str
    id: str  # as an event's
    toward: str | AgentName | PointTrack | None  # what a note turns agents to; a text names an entity
    rides: str | None = None  # the emitter or the entity that a note has them mount; None for the nearest
    clip: str | None = setting(None, "Clip", "What they stop and play")
    spread: float = setting(
        1,
        "Spread",
        "Each agent starts up to this much later than the first, and ends so too. At 0 they act as one",
        low=0,
        high=limits.SECONDS,
        unit=Unit.SECONDS,
    )
    push: float = setting(
        0,
        "Push",
        "Metres a second at which they are thrown backwards, or forwards below 0. At 0 they collapse",
        low=-30,
        high=30,
    )

    @property
    def is_note(self) -> bool:
        return self.level in NOTES

    @property
    def is_done_once(self) -> bool:
        """Whether it is a note that ends by itself, and so is not for those who are born later."""
        return self.until is None and self.level in ("play", "go", FALL_NOTE, *ONE_OFF_NOTES)

    @property
    def is_task(self) -> bool:
        """Whether it takes agents out of their states, to a goal or into another brain."""
        return self.level in ("task", "go")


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
    give_way: bool = setting(
        False, "Others Give Way", "Those whom it would pass through step aside or wait. Nobody else changes"
    )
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
    fall: int | None = setting(None, "Fall", "The frame on which it is knocked down", unit=Unit.FRAME)
    direction: float | None = setting(
        None,
        "Direction",
        "The way that it is thrown, anticlockwise from +X. Without one, it falls backwards",
        low=-3600,
        high=3600,
        unit=Unit.ANGLE,
    )
    strength: float = setting(
        2.5, "Strength", "The speed at which it is thrown. At 0 it collapses", low=0, high=30, unit=Unit.SPEED
    )
    get_up: bool = setting(False, "Get Up", "It lies for a moment, gets up, and walks back to its path")

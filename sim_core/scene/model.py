"""A shot as frozen data, in metres, seconds and radians. Only the readers beside this file build it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ..arrays import Floats, Ints

FORMAT = 1


class Range(NamedTuple):
    """Each agent draws its own value, evenly between the two."""

    min: float
    max: float


Value: TypeAlias = bool | float | Range


class BodyProperty(NamedTuple):
    default: float
    least: float
    most: float
    unit: str


# Every agent has these, whatever its brain.
BODY_PROPERTIES = {
    "speed": BodyProperty(1.34, 0.0, 100.0, "m/s"),
    "radius": BodyProperty(0.2, 0.001, 20.0, "m"),
    "max_speed": BodyProperty(12.0, 0.0, 100.0, "m/s"),
    "max_acceleration": BodyProperty(4.0, 0.01, 1000.0, "m/s²"),
    "turn_rate": BodyProperty(270.0, 1.0, 100_000.0, "°/s"),
}


@dataclass(frozen=True)
class Transition:
    to: str
    when: str
    priority: float


@dataclass(frozen=True)
class State:
    name: str
    enter: str
    perform: str
    leave: str
    clip: str | None
    stop: bool
    transitions: tuple[Transition, ...]


@dataclass(frozen=True)
class Brain:
    name: str
    start: str
    properties: Mapping[str, Value]
    states: tuple[State, ...]
    is_preset: bool

    @property
    def agent_properties(self) -> dict[str, Value]:
        """All that an agent with this brain has, with their defaults."""
        return {name: body.default for name, body in BODY_PROPERTIES.items()} | dict(self.properties)

    @property
    def clips(self) -> set[str]:
        return {state.clip for state in self.states if state.clip}


@dataclass(frozen=True, eq=False)
class Points:
    points: Floats  # n x 3


@dataclass(frozen=True, eq=False)
class Wall:
    points: Floats  # n x 2


@dataclass(frozen=True, eq=False)
class Polygon:
    points: Floats  # n x 2


@dataclass(frozen=True, eq=False)
class Circle:
    center: Floats  # 2
    radius: float


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats  # n x 3
    triangles: Ints  # m x 3; a loose edge repeats a corner


@dataclass(frozen=True, eq=False)
class Track:
    """Samples of an object's motion. Its shape is written as it lies at the first sample."""

    frames: Floats
    position: Floats  # samples x 3
    heading: Floats


@dataclass(frozen=True, eq=False)
class Emitter:
    name: str
    id: int  # seeds its agents' random numbers, so that renaming it changes nobody
    brain: str
    shape: Points | Polygon | Mesh
    count: int
    goal: str | None
    character: str | None
    heading: float | None  # None: facing the goal
    start_frame: int | None  # None: there when the pre-roll starts
    properties: Mapping[str, Value]
    track: Track | None


@dataclass(frozen=True)
class Obstacle:
    name: str
    shape: Wall | Polygon | Circle | Mesh
    track: Track | None


Arrival: TypeAlias = Literal["rest", "remove", "respawn"]


@dataclass(frozen=True)
class Target:
    name: str
    shape: Circle | Polygon
    arrival: Arrival
    track: Track | None


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    duration: float
    # Distance covered at evenly spaced times from the clip's start to its end; None if it is played by time.
    travel: Floats | None
    # The share of that distance at which the first foot lands: gaits are blended in step from there.
    footfall: float


@dataclass(frozen=True)
class Character:
    name: str
    height: float | None
    clips: Mapping[str, Clip]
    idle: str | None
    walk: str | None
    run: str | None
    run_speed: float


@dataclass(frozen=True)
class Scene:
    fps: float
    frames: int
    first_frame: int
    seed: int
    preroll: float
    record: tuple[str, ...]
    emitters: tuple[Emitter, ...]
    obstacles: tuple[Obstacle, ...]
    targets: tuple[Target, ...]
    brains: Mapping[str, Brain]
    characters: Mapping[str, Character]

    def time_of(self, frame: float) -> float:
        """Seconds since the first recorded frame."""
        return (frame - self.first_frame) / self.fps

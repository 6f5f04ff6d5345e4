"""A shot as frozen data, in metres, seconds and radians. Only the readers in scene_file/ build it."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints
from ..base.values import Distribution, Property, Range, Value
from ..recording.recording import Recording
from .brain import Brain
from .character import Character, Weights
from .controls import KINDS, Form, Kind, TransformSamples
from .moving_ground import Escalator
from .outcomes import Outcome, SearchSettings, Varied
from .placement import MAX_DENSITY, Curve, Density, Formation, OnLanes, Paint, Rate, SampleMapPoints, Volume
from .places import Place
from .settings import REQUIRED, Unit, setting
from .timeline import Direction, Event, Fix, KeyedProperty
from .traffic import DRIVING_SIDES, Crossing, Lane, Light

FORMAT = 1
_SIDES = {
    "right": "They keep right, as in most of Europe and the Americas",
    "left": "They keep left, as in Japan",
    "either": "Lanes form wherever there is room",
}
_POSES = {
    "automatic": "As their seat suits. They sit astride a bone, and stand on any other object",
    "stand": "On their feet",
    "astride": "As on a horse",
    "cycle": "As on a two-wheeler",
    "drive": "Seated at a wheel",
    "sit": "Seated as a passenger",
}


@dataclass(frozen=True, eq=False)
class Points:
    points: Floats  # n x 3


@dataclass(frozen=True, eq=False)
class Wall:
    points: Floats  # n x 2

    @property
    def corners(self) -> Floats:
        return self.points


@dataclass(frozen=True, eq=False)
class Polygon:
    points: Floats  # n x 2

    @property
    def corners(self) -> Floats:
        return self.points


@dataclass(frozen=True, eq=False)
class Circle:
    center: Floats  # 2
    radius: float

    @property
    def corners(self) -> Floats:
        return self.center[None]


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats  # n x 3
    triangles: Ints  # m x 3; a loose edge repeats a corner

    @property
    def corners(self) -> Floats:
        return self.vertices


Shape: TypeAlias = Wall | Polygon | Circle | Mesh


class ShapeChange(NamedTuple):
    """The shape that an obstacle or a target has on a frame."""

    frame: float
    shape: Shape
    heights: Range | None

    def blends_into(self, later: "ShapeChange") -> bool:
        """Tells whether the points of the two correspond. Otherwise the later one replaces this at once."""
        one, other = self.shape, later.shape
        if isinstance(one, Mesh) and isinstance(other, Mesh) and one.triangles is not other.triangles:
            return len(one.vertices) == len(other.vertices) and np.array_equal(one.triangles, other.triangles)
        return len(one.corners) == len(other.corners)

    def has_shape_of(self, other: "ShapeChange") -> bool:
        parts = map(np.array_equal, vars(self.shape).values(), vars(other.shape).values())
        return self.heights == other.heights and all(parts)


@dataclass(frozen=True, eq=False)
class Track:
    """Samples of an object's motion. Its shape is written as it lies at the first sample."""

    frames: Floats
    position: Floats  # samples x 3
    heading: Floats
    axes: Floats | None = None  # samples x 3 x 3: scales and tilts the shape, before `heading` turns it


Placement: TypeAlias = Points | Polygon | Mesh | Volume | Curve | Formation | SampleMapPoints | OnLanes


@dataclass(frozen=True, eq=False, kw_only=True)
class Emitter:
    name: str
    id: int  # seeds its agents' random numbers, so that renaming it changes nobody
    brain: str
    shape: Placement  # no points at all where its agents are only spawned
    count: int
    groups: tuple[str, ...]
    goals: tuple[str, ...]  # each agent takes the quickest to reach
    friends: float = setting(
        0, "Friends", "The share of its agents who walk in twos and threes", unit=Unit.SHARE, can_vary=True
    )
    characters: Weights
    heading: float | None  # added to what it faces; with none of the three, it faces the goal
    face: str | tuple[float, ...] | None  # an entity or a point
    faces_normal: bool
    normals: Floats | None  # of its points
    spacing: float = setting(
        0, "Spacing", "The least distance between two. Bodies never overlap", unit=Unit.LENGTH, can_vary=True
    )
    density: Density | None
    follows_density: bool = setting(
        True,
        "Follow Density",
        "The Density of the whole crowd thins it or adds to it. A single agent always stays",
        key="follow_density",
        stored_as="follow_density",
    )
    paint: Paint
    rate: Rate | None  # None: all at once
    # With no start frame, the agents are there when the pre-roll starts.
    start_frame: int | None = setting(
        None, "Start Frame", "The frame at which they appear", unit=Unit.FRAME, can_vary=True
    )
    start_in_place: bool = setting(
        False,
        "Start In Place",
        "Its agents are already at their places when they appear, as far as there is room",
    )
    come_back_by_exits: bool = setting(
        False,
        "Come Back by Exits",
        "Agents who respawn come in again by any exit that respawns, instead of at their start",
    )
    properties: Mapping[str, Value | Distribution]
    track: Track | None
    lock: Recording | None  # of its agents alone, who are replayed
    rides: str | None = None  # an emitter, on whose agents its own are born, or an entity
    mount: int | None = None  # the birth number of the only one of those agents that is ridden
    is_paired: bool = False  # it was split from the emitter that it rides: see rides.py
    bone: str = ""  # of what it rides
    riders: int = setting(
        1, "Riders", "How many ride on each mount, as far as it has seats", low=1, high=limits.RIDERS
    )
    pose: str = setting("automatic", "Pose", "How they ride", choices=_POSES)


@dataclass(frozen=True)
class Obstacle:
    name: str
    shape: Shape
    track: Track | None
    heights: Range | None = None  # its bottom and top; None for a mesh, and for one on every storey
    heeded_by: tuple[str, ...] = ()  # groups; with none, everyone
    changes: tuple[ShapeChange, ...] = ()
    hidden: tuple[Range, ...] = ()  # the first and last frames of each absence
    opens: int | None = setting(None, "Opens", "The frame from which agents pass", unit=Unit.FRAME)
    closes: int | None = setting(None, "Closes", "The frame from which it blocks", unit=Unit.FRAME)
    knocks_down: bool = setting(
        False, "Knocks Down", "Throw whoever it runs into at 3.5 m/s or more, as a car would"
    )

    @property
    def is_fixed(self) -> bool:
        """Whether it never moves, changes shape, hides, opens or closes."""
        return not (self.track or self.changes or self.hidden) and self.opens is None and self.closes is None

    @property
    def deforms(self) -> bool:
        """Whether the obstacle changes by more than its position and heading."""
        return bool(self.changes) or (self.track is not None and self.track.axes is not None)


def _route_cost_setting(default: float) -> Any:
    tooltip = "A metre here counts as so many on a route: agents seek below 1, and shun above"
    return setting(default, "Cost", tooltip, low=0.1, high=100.0)


@dataclass(frozen=True)
class Ground:
    name: str
    shape: Mesh
    cost: float = _route_cost_setting(1)
    track: Track | None = None  # its axes only tilt it
    is_parked: bool = False  # it has been made to stand still, for the simulation


@dataclass(frozen=True)
class Area:
    name: str
    shape: Polygon | Mesh
    cost: float = _route_cost_setting(REQUIRED)


_metres = functools.partial(setting, unit=Unit.METRES)


@dataclass(frozen=True)
class Walking:
    """The limits that decide which parts of the ground can be walked on."""

    slope: float = setting(
        40.0, "Slope", "The steepest ground that agents walk on", low=0, high=70, unit=Unit.DEGREES
    )
    step: float = _metres(0.3, "Step", "The highest step that agents take, up or down", low=0, high=10)
    headroom: float = _metres(
        1.9, "Headroom", "The lowest ceiling that agents walk under", low=0.01, high=100
    )
    detail: float = _metres(
        0.1, "Detail", "The spacing at which ground is searched for edges. Finer is slower", low=0.005, high=2
    )


@dataclass(frozen=True)
class Entity:
    """Anything but an agent that brains can refer to: a static or control entity, a target, the world."""

    name: str
    position: tuple[float, ...] = (0.0, 0.0, 0.0)
    heading: float = 0.0
    kind: str | None = None  # of a control entity
    groups: tuple[str, ...] = ()
    properties: Mapping[str, Property] = field(default_factory=dict)
    perform: str = ""
    track: Track | None = None
    id: str = ""  # orders it among the others, and seeds a zone's code; empty for its name


@dataclass(frozen=True)
class Control:
    entity: Entity
    pose: TransformSamples
    form: Form
    heeded_by: tuple[str, ...]  # groups; with none, everyone

    @property
    def name(self) -> str:
        return self.entity.name

    @property
    def kind(self) -> Kind:
        return KINDS[type(self.form)]


Arrival: TypeAlias = Literal["rest", "remove", "respawn"]


@dataclass(frozen=True)
class Target:
    name: str
    shape: Circle | Polygon
    arrival: Arrival
    track: Track | None
    entity: Entity
    next: tuple[str, ...]  # where its agents go on to: the quickest of these
    wait: Range  # seconds before they do
    changes: tuple[ShapeChange, ...] = ()


@dataclass(frozen=True, eq=False)
class Wind:
    """It blows over the whole set, on the chains that swing."""

    name: str
    velocity: Floats  # keys x 3, in metres a second
    frames: Floats | None = None  # of those keys; None if there is only one
    gusts: float = setting(
        0.5, "Gusts", "How much it rises, falls and veers. Gusts travel along with the wind", unit=Unit.SHARE
    )


@dataclass(frozen=True, kw_only=True)
class Scene:
    fps: float
    frames: int
    first_frame: int
    seed: int = setting(1, "Seed", "Another number gives another take")
    preroll: float = setting(
        0,
        "Pre-roll",
        "Seconds simulated before the first frame, so that the crowd is already under way",
        low=0,
        high=limits.PREROLL_SECONDS,
        unit=Unit.SECONDS,
    )
    density: float = setting(
        1,
        "Density",
        "Scales every emitter. Lower only removes agents, and higher only adds them where there is room",
        low=0.01,
        high=MAX_DENSITY,
    )
    keep_to: str = setting(
        "right", "Keep To", "The side on which people pass those who come towards them", choices=_SIDES
    )
    drive_on: str = setting(
        "right", "Drive On", "The side of a two-way road on which vehicles drive", choices=DRIVING_SIDES
    )
    record: tuple[str, ...]
    emitters: tuple[Emitter, ...]
    grounds: tuple[Ground, ...]
    walking: Walking
    areas: tuple[Area, ...]
    obstacles: tuple[Obstacle, ...]
    targets: tuple[Target, ...]
    entities: tuple[Entity, ...]
    world: Entity
    brains: Mapping[str, Brain]
    characters: Mapping[str, Character]
    controls: tuple[Control, ...]
    keyed: tuple[KeyedProperty, ...]
    events: tuple[Event, ...]
    directions: tuple[Direction, ...]
    fixes: tuple[Fix, ...]
    outcomes: tuple[Outcome, ...] = ()
    varied: tuple[Varied, ...] = ()
    places: tuple[Place, ...] = ()
    escalators: tuple[Escalator, ...] = ()
    lanes: tuple[Lane, ...] = ()
    lights: tuple[Light, ...] = ()
    crossings: tuple[Crossing, ...] = ()
    winds: tuple[Wind, ...] = ()  # Only animation reads them.
    effort: SearchSettings = field(default_factory=SearchSettings)  # how hard the Director searches
    # The original names of renamed brains and entities, which still seed their random numbers.
    former_names: Mapping[str, str] = field(default_factory=dict)

    def seed_name(self, name: str) -> str:
        """Returns the name that a brain or entity had before any renaming, which seeds its randomness."""
        return self.former_names.get(name, name)

    def time_of(self, frame: float) -> float:
        """Returns the seconds from the first recorded frame to `frame`."""
        return (frame - self.first_frame) / self.fps

    def frame_at(self, time: float) -> float:
        """Returns the frame number, with its fraction, at so many seconds after the first frame."""
        return time * self.fps + self.first_frame

    def is_shut(self, door: Obstacle, time: float) -> bool:
        """Tells whether an obstacle blocks at a time, given when it opens, closes and is hidden."""
        if door.hidden:
            frame = self.frame_at(max(time, -self.preroll)) + 1e-6
            if any(first <= frame < last + 1 for first, last in door.hidden):
                return False
        changes = [(door.opens, False), (door.closes, True)]
        times = sorted((self.time_of(frame), shuts) for frame, shuts in changes if frame is not None)
        passed = [shuts for when, shuts in times if when <= time + 1e-9]
        return passed[-1] if passed else not (times and times[0][1])

    def emitters_in(self, groups: tuple[str, ...]) -> list[int]:
        """Returns the indices of the emitters in any of the groups, or of all if no group is given."""
        # The riders of pairs go with their mounts.
        by_name = {emitter.name: {"agents", emitter.name, *emitter.groups} for emitter in self.emitters}
        memberships = (
            by_name[each.name] | by_name[str(each.rides) if each.is_paired else each.name]
            for each in self.emitters
        )
        return [index for index, names in enumerate(memberships) if not groups or names.intersection(groups)]

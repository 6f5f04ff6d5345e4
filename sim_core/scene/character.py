"""What the simulation knows of a character and its clips, as frozen data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..base.arrays import Floats
from ..base.values import Range
from ..base.vectors import xy_lengths
from .ragdoll import Ragdoll, RagdollChanges
from .settings import Unit, setting

Weights: TypeAlias = Mapping[str, float]  # alternatives by name

# The roles of the clips that take the place of a character's idle and gaits wherever they fit its path.
FOOTWORK_ROLES = ("back_step", "side_step", "start", "stop", "turn")
USUAL_PASSING = 0.28
SWEEP_STEP = 0.025  # seconds between the moments of a `Sweep`


class Sweep(NamedTuple):
    """Where a limb is, with one of the props that it may hold. Its middle moment is the contact."""

    weight: float  # how often an agent draws that prop
    points: Floats  # moments x points x 3


class Contact(NamedTuple):
    """When and where a clip touches another body. Points are in metres, for an agent of size 1 facing +X."""

    time: float  # seconds from the clip's start
    reach: float = 0.0  # from the agent's position, on the level; 0 if it is not known
    release: float | None = None  # when a hand that has clasped another lets go
    is_reaction: bool = False  # it is the body that is struck, which must not show any earlier
    sweeps: tuple[Sweep, ...] = ()
    props: str = ""  # the id of the group of parts by which an agent draws its sweep
    waist: Floats | None = None  # about which the body can bend to a lower or a higher mark


class Outline(NamedTuple):
    """Points on a body without its arms: at its clip's contact, or in the usual pose of a loop."""

    points: Floats
    steady: int  # how many of them, from the first, hardly move


def reach_of(sweeps: tuple[Sweep, ...]) -> float:
    """Returns how far these sweeps reach at their contact, on average; 0 for none."""
    reaches = (weight * xy_lengths(points[len(points) // 2]).max() for weight, points in sweeps)
    return float(sum(reaches) / (sum(sweep.weight for sweep in sweeps) or 1))


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    duration: float
    # Distance covered at evenly spaced times from the clip's start to its end; None if it is played by time.
    travel: Floats | None
    # The share of that distance at which the first foot lands: gaits are blended in step from there.
    footfall: float
    once: bool = False  # it holds its last pose
    # Where it takes its agent at evenly spaced times: rows of (ahead, left, turn).
    path: Floats | None = None
    # The clips that lead into it and out of it, when it is imposed on an agent.
    lead_in: str = ""
    lead_out: str = ""
    seated: bool = False  # it ends on a seat
    # The share of a gait's stride, from its footfall, at which the second foot passes the first.
    passing: float = USUAL_PASSING
    direction: float = 0.0  # in which a gait goes, in radians to the left of the way that it faces
    # Of a start, stop or turn: the share of a stride since the feet passed, as it takes over and as it ends.
    phases: tuple[float, float] = (0.0, 0.0)
    contact: Contact | None = None
    outline: Outline | None = None


POSES = ("stand", "astride", "cycle", "drive", "sit")  # of a rider. Recordings store an index


@dataclass(frozen=True, eq=False)
class RiderSeat:
    """A character's place for a rider, in metres, as it stands at the origin at size 1 and faces +X."""

    position: Floats  # where the rider's buttocks rest, or its feet if it stands
    heading: float = 0.0
    pose: str = "astride"
    bone: str = ""  # that it moves with
    hands: Floats | None = None  # the left and the right. With None, they stay as the clip has them
    feet: Floats | None = None


class BodySize(NamedTuple):
    """The room that a character takes up as it stands and walks, seen from above, in metres."""

    width: float
    front: float  # how far it reaches ahead of its position
    back: float

    @property
    def is_long(self) -> bool:
        """Whether the body reaches farther ahead or behind than sideways, beyond any rounding error."""
        return max(self.front, self.back) > 0.51 * self.width + 0.001


class Vehicle(NamedTuple):
    """A vehicle's measures in metres, at a size of 1. Its position is the middle of its footprint."""

    length: float = 4.4
    width: float = 1.8
    front_axle: float = 1.35  # how far ahead of its position
    rear_axle: float = -1.3  # likewise, so usually negative; of several that do not steer, their middle
    wheel_radius: float = 0.32
    top_speed: float | None = None  # in metres a second; None if only the road limits it

    @property
    def wheelbase(self) -> float:
        return self.front_axle - self.rear_axle


STANDARD_CAR = Vehicle()


@dataclass(frozen=True)
class Character:
    name: str
    height: float | None
    body: BodySize | None
    clips: Mapping[str, Clip]
    idle: Weights
    walk: Weights
    run: Weights
    flap: Weights
    glide: Weights
    run_speed: float
    state_clips: Mapping[str, Weights]  # by a state's name, the end of its path, or an imposed clip's name
    size: Range
    tempo: Range
    fit_steps: bool  # its legs are solved, so that its strides can be shorter or longer than its clips'
    vehicle: Vehicle | None = None
    seats: tuple[RiderSeat, ...] = ()  # for riders, in the order in which they are taken
    individuality: float = setting(
        0.5,
        "Individuality",
        "How much agents differ in posture, arm swing and rhythm. At 0, all walk alike and stand still",
        unit=Unit.SHARE,
    )
    leg_length: float | None = None  # from a hip to its ankle
    footwork: Mapping[str, Weights] = field(default_factory=dict)  # by each of `FOOTWORK_ROLES` that it has
    ragdoll: Ragdoll | None = None  # as found, and only if someone may fall in the shot
    ragdoll_changes: RagdollChanges = field(default_factory=RagdollChanges)
    why_no_ragdoll: str = ""  # the reason and the remedy, if one was wanted and could not be made

    @property
    def footwork_clips(self) -> list[str]:
        """The names of its own back steps, side steps, starts, stops and turns."""
        return [name for weights in self.footwork.values() for name in weights]

"""What is known of a body, apart from Rapier's own state. Its arrays are replaced, never written to."""

from dataclasses import dataclass
from typing import NamedTuple

from ..base import quaternions
from ..base.arrays import Bools, Floats
from ..base.matrices import decompose
from ..environment.geometry.deck_frames import WORLD, transformed
from .models import Model
from .states import Pose


class Figure(NamedTuple):
    """All of a body that never changes."""

    model: Model
    size: float
    emitter: int
    floor: float


class Easing(NamedTuple):
    """How the pose that a body was given differs from the one in which its physics starts."""

    shift: Floats
    turns: Floats  # about each part's own axes


@dataclass
class Awake:
    """A body that is being simulated."""

    figure: Figure
    pose: Pose  # in the world, with every joint within its limits
    speed: float  # of its fastest part
    age: int = 0  # ticks since it went limp or was woken
    lain: int = 0  # ticks since it was last pushed, apart from any long flight
    flown: int = 0  # ticks since anything last bore it
    velocity: tuple[float, ...] = (0.0, 0.0, 0.0)  # of its centre of mass, over the last tick
    heft: float = 1.0  # by which its inertia has been multiplied
    tone: float = 0.0
    held: Floats | None = None  # the joints' angles as it went limp
    relaxed: Floats | None = None  # and those to which they give way
    easing: Easing | None = None
    stuck: Bools | None = None  # the parts that began through an obstacle, and pass obstacles until clear
    passes_movers: bool = False  # likewise, it began inside a mover
    guards: tuple[bool, bool] = (False, False)  # whether its contacts are made early, and it is swept
    anchor: Pose | None = None  # in its deck's frame: a pose that it has stayed close to
    calm: int = 0  # for so many ticks


class Resting(NamedTuple):
    """A body that lies still. Rapier has it only while another comes near."""

    figure: Figure
    pose: Pose  # in its deck's frame
    centre: Floats  # likewise
    radius: float
    on_bodies: frozenset[int]
    on_movers: frozenset[int]
    since: int  # the tick


def moved_by(matrix: Floats, pose: Pose) -> Pose:
    """Returns a pose of a deck's moved by a rigid 4 x 4 matrix. One on still ground stays as it is."""
    if pose.deck == WORLD:
        return pose
    rotations = quaternions.multiply(decompose(matrix).rotation, pose.rotations)
    return Pose(transformed(matrix, pose.origins), rotations, pose.deck)


def bounding_sphere(figure: Figure, pose: Pose) -> tuple[Floats, float]:
    centre = pose.origins.mean(axis=0)
    return centre, float((quaternions.norm(pose.origins - centre) + figure.model.radii * figure.size).max())

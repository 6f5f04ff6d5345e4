"""A character's ragdoll, as frozen data: rigid parts, the joints between them, and their poses in its clips.

All is in metres, kilograms and radians, for an agent of size 1 that stands at the origin and faces +X.
The *reference pose* is the first of its idle. In that pose no part is rotated, so a part's own axes are
those of the standing agent (+X ahead, +Y left, +Z up), and its origin is the pivot of its joint.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.arrays import Floats, Ints
from .settings import Unit, setting

MOST_PARTS = 17
WIDEST_LIMIT = 100  # degrees to either side: the solver holds no wider one


@dataclass(frozen=True, eq=False)
class RagdollPart:
    """A rigid part, and the joint by which it hangs from its parent.

    The joint's rotation is q = inverse(parent's rotation * `parent_frame`) * (own rotation * `frame`), with
    w >= 0. Its three angles are 2 * atan2(q.x, q.w), and likewise for Y and Z. A hinge turns about X alone.
    In any other joint, X runs along the part, and so its angle is the twist.
    """

    name: str  # such as "Pelvis" or "Left Forearm"
    parent: int  # comes before it; -1 for the pelvis, whose frames and limits mean nothing
    joint: int  # the skeleton's joint that lies at its origin; -1 if that is not known
    origin: Floats  # in the reference pose. Less its parent's, this is the joint's anchor on the parent
    hulls: tuple[Floats, ...]  # points x 3, from its origin. Its shape is the union of their convex hulls
    mass: float
    centre: Floats  # of its mass, from its origin
    inertia: Floats  # 3 x 3, about that centre. It is raised above the shape's where the solver needs that
    frame: Floats  # a quaternion (w, x, y, z): the joint's axes, in its own
    parent_frame: Floats  # the same at the middle of the joint's range, in its parent's axes
    limits: Floats  # 3: how far each angle may go to either side of 0. With 0, that axis is locked
    # For each hull, the one of the ragdoll's options that an agent must have drawn to have it, or -1.
    hull_options: tuple[int, ...]

    @property
    def is_hinge(self) -> bool:
        return not self.limits[1:].any()


class RagdollClip(NamedTuple):
    """A clip's evenly spaced samples, with both its ends. A joint may be past its limits in them."""

    pelvis: Floats  # samples x 3: the first part's origin, from which the others' follow
    rotations: Floats  # samples x parts x 4, in the agent's frame


@dataclass(frozen=True, eq=False)
class Ragdoll:
    parts: tuple[RagdollPart, ...]  # the pelvis comes first
    # The part that each of the skeleton's joints follows rigidly, as it lay in the reference pose.
    followed_parts: Ints
    overlaps: Ints  # pairs x 2: parts that must not collide with each other. Each part and its parent are one
    clips: Mapping[str, RagdollClip]
    height: float
    is_quadruped: bool = False
    # The weights of the options in each group of props, by the group's id. Options are numbered through all.
    prop_groups: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    @property
    def mass(self) -> float:
        return sum(part.mass for part in self.parts)


def _limit(label: str, tooltip: str, widest: float = WIDEST_LIMIT) -> float | None:
    return setting(None, label, tooltip, low=1, high=widest, unit=Unit.ANGLE)


@dataclass(frozen=True)
class PartChanges:
    """What an artist has changed of one part. What is None stays as it was found."""

    thickness: float = setting(
        1, "Thickness", "How thick its shape is, against the mesh. Raise it if it sinks in", low=0.1, high=4
    )
    mass: float | None = setting(None, "Mass", "In kilograms, at a size of 1", low=0.0001, high=1_000_000)
    bend: float | None = _limit("Bend", "How far this knee or elbow bends from straight", 180)
    swing: float | None = _limit("Swing", "How far it swings ahead or back, from the middle of its range")
    side_swing: float | None = _limit("Side Swing", "How far it swings across that, to either side")
    twist: float | None = _limit("Twist", "How far it turns about its own length, either way")


@dataclass(frozen=True)
class RagdollChanges:
    """What an artist has changed of a character's ragdoll."""

    parts: Mapping[str, PartChanges] = field(default_factory=dict)  # by name
    mass: float | None = setting(
        None,
        "Total Mass",
        "In kilograms, at a size of 1. The parts that have no mass of their own share it",
        low=0.001,
        high=1_000_000,
    )

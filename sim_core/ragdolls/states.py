"""What goes into the ragdolls' physics, and what comes out. All is in the world's frame, never parked."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..scene.ragdoll import Ragdoll


class Start(NamedTuple):
    """A body as it goes limp. Each array has a row for each part."""

    ragdoll: Ragdoll
    size: float
    origins: Floats
    rotations: Floats
    velocities: Floats  # of the origins
    spins: Floats  # angular velocities
    tone: float = 1.0  # 0 is limp at once
    emitter: int = 0  # it passes through the obstacles that this emitter does not heed
    key: int = 0  # a random key, so that no two bodies give way alike
    floor: float = 0.0  # the height of the endless floor below it, in a scene with no ground


class Movers(NamedTuple):
    """Upright boxes that shove bodies, such as vehicles and mounts, as they stand when a tick starts."""

    ids: Ints
    centres: Floats
    headings: Floats
    half_sizes: Floats  # ahead, to the left and up
    velocities: Floats  # n x 3
    turn_rates: Floats  # radians a second


NO_MOVERS = Movers(np.zeros(0, np.int64), *(np.zeros(shape) for shape in ((0, 3), 0, (0, 3), (0, 3), 0)))


class Pose(NamedTuple):
    """Where a body's parts are. No joint is apart."""

    origins: Floats
    rotations: Floats
    deck: int  # the moving ground that it is on or above, or 0


class Step(NamedTuple):
    """What one tick has done, by the bodies' ids."""

    moved: dict[int, Pose]  # also of those who rest on ground that has moved
    rested: list[int]
    woken: list[int]  # by a mover, by the set, or by the loss of what they lay on
    lost: list[int]  # they fell off the set, and have been removed

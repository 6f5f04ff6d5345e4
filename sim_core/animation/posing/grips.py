"""Where a character holds things. All is for an agent of size 1, in metres."""

from typing import NamedTuple

from ...base.arrays import Floats, Ints
from .seating import ArmChains


class Grips(NamedTuple):
    """The left and the right fist. A character with no arms has its jaws for both."""

    joints: Ints
    points: Floats  # as it stands in its idle
    arms: ArmChains | None

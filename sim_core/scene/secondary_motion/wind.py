"""A wind that blows over the whole set."""

from dataclasses import dataclass

from ...base.arrays import Floats
from ..settings import Unit, setting


@dataclass(frozen=True, eq=False)
class Wind:
    name: str
    velocity: Floats  # keys x 3, in metres a second
    frames: Floats | None = None  # of those keys; None if there is only one
    gusts: float = setting(
        0.5, "Gusts", "How much it rises, falls and veers. Gusts travel along with the wind", unit=Unit.SHARE
    )

"""What fixes ask of a simulation of one agent's fall, and what they get back.

Positions are parked, as the simulation has them. The poses of falls are in the world.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ...base.arrays import Floats
from ...recording.recording import Recording
from ...recording.splicing import RecordedMotion
from ...scene.model import Scene


class Blow(NamedTuple):
    frame: int  # from 0
    push: Floats  # metres a second, in the world
    height: float  # at which it lands, as a share of the body's
    seconds: float  # for which the body lies still; infinite if it stays down


class FallOrder(NamedTuple):
    recording: Recording
    agent: int
    motion: RecordedMotion  # its own, which says how it moves until the blow
    blow: Blow
    route: Floats  # the points of its old path, a frame apart, to any of which it may walk back


class LoneFall(NamedTuple):
    """An agent from the frame of the blow on, until it is back on its route or nothing changes any more."""

    recording: Recording  # of it alone, in the world
    has_returned: bool
    reason: str  # why it has played a fall instead of going limp, if it has


FallAlone: TypeAlias = Callable[[Scene, FallOrder], LoneFall]

"""A clip as it is authored, and the usual three of a loop with its ways in and out."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..human.pose import Pose
from .controls import Body
from .motion import RATE, Motion, way_in, way_out
from .posing import pose_of

_SLOW = 2.6  # seconds: a loop that is longer needs only every other sample


class Clip(NamedTuple):
    name: str
    seconds: float
    samples: int  # evenly spaced, with both ends
    pose_at: Callable[[int], Pose]
    loops: bool
    aliases: tuple[str, ...] = ()
    role: str = "NONE"
    speed: float = 0.0  # of a gait, whose poses are in place
    lead_in: str = ""
    lead_out: str = ""


def clip(
    name: str, motion: Motion, *aliases: str, role: str = "NONE", lead_in: str = "", lead_out: str = ""
) -> Clip:
    seconds = (len(motion.rows) - 1) / RATE
    step = 2 if motion.loops and seconds > _SLOW else 1

    def pose_at(sample: int) -> Pose:
        return pose_of(motion.body_at(step * sample))

    samples = len(motion.rows[::step])
    return Clip(name, seconds, samples, pose_at, motion.loops, aliases, role, 0, lead_in, lead_out)


def with_ways(
    name: str, motion: Motion, rest: Body, seconds: float, *aliases: str, by: Body | None = None
) -> Iterator[Clip]:
    """Yields a loop, its way in from `rest`, and its slower way out. Both pass `by`, to clear the body."""
    stem = name.removesuffix(" Loop")
    yield clip(name, motion, *aliases, lead_in=f"{stem} In", lead_out=f"{stem} Out")
    yield clip(f"{stem} In", way_in(motion, seconds, (0, rest), *([(0.5 * seconds, by)] if by else [])))
    yield clip(f"{stem} Out", way_out(motion, *([(0.55 * seconds, by)] if by else []), (1.3 * seconds, rest)))

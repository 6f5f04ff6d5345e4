"""Every clip of the library. Times are in seconds, and the rest is as `controls.py` has it."""

from collections.abc import Iterator

from ..clip import Clip
from . import carrying, cheering, falls, fear, fighting, gaits, gestures, idles, seated, talking, vehicles


def all_clips() -> Iterator[Clip]:
    for topic in (
        gaits,
        idles,
        talking,
        gestures,
        cheering,
        seated,
        vehicles,
        carrying,
        fear,
        fighting,
        falls,
    ):
        yield from topic.clips()

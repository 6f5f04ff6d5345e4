"""Where each brain keeps what it remembers, as fields of `Agents.mind`. All of it starts as 0."""

from typing import NamedTuple

from ..scene.brain import Brain
from ..scene.calls import Brains, family_of
from ..world.columns import NONE
from . import queue, weighing

HAS_BEGUN, BEGAN, NEXT_LOOP = range(3)  # from `start`; the last two are ticks


class Layout(NamedTuple):
    """Fields. Those that only explain are NONE, unless the debugger wants them."""

    start: int
    chooser: int  # as queue.py or weighing.py lays it out
    inputs: int  # of the expert system; NaN where the sensor is off
    strengths: int  # of its rules
    factors: int  # of each behaviour's activation degree
    stop: int


def has_mind(brain: Brain) -> bool:
    return bool(brain.triggers or brain.expert or brain.evolution or brain.agenda or brain.selector)


def layouts_of(brains: Brains, root: str, *, is_explained: bool) -> dict[str, Layout]:
    layouts, start = {}, 0
    for brain in filter(has_mind, family_of(brains, root)):
        chooser = end = start + NEXT_LOOP + 1
        behaviours = len(brain.selector.behaviours) if brain.selector else 0
        end += queue.width_of(brain.agenda.queue) if brain.agenda else 0
        end += weighing.places_of(0, behaviours, brain.selector.stack).stop if brain.selector else 0
        explaining = [NONE] * 3
        if is_explained:
            inputs, rules = (len(brain.expert.inputs), len(brain.expert.rules)) if brain.expert else (0, 0)
            explaining = [end, end + inputs, end + inputs + rules]
            end += inputs + rules + behaviours * weighing.FACTORS
        layouts[brain.name] = Layout._make([start, chooser, *explaining, end])
        start = end
    return layouts


def width_of(brains: Brains, root: str, *, is_explained: bool) -> int:
    return max(
        (each.stop for each in layouts_of(brains, root, is_explained=is_explained).values()), default=0
    )

"""Where each brain keeps what it remembers, as fields of `Agents.mind`. All of it starts as 0."""

from typing import NamedTuple

HAS_BEGUN, BEGAN, NEXT_LOOP = range(3)  # from `start`; the last two are ticks


class Layout(NamedTuple):
    """Fields. Those that only explain are NONE, unless the debugger wants them."""

    start: int
    chooser: int  # as brains/goal_rules/goal_queue.py or brains/fuzzy/behaviour_selection.py lays it out
    inputs: int  # of the expert system; NaN where the sensor is off
    strengths: int  # of its rules
    factors: int  # of each behaviour's activation degree
    stop: int

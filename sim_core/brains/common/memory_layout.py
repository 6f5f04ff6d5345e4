"""Where each brain keeps what it remembers, as fields of the agents' brain memory. All start as 0."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Floats, put_rows, take_rows
from ...language.call import Call

HAS_BEGUN, BEGAN, NEXT_LOOP = range(3)  # offsets from `start`; the last two fields hold ticks


class MemoryLayout(NamedTuple):
    """The first field of each part. Those that are only for the debugger are NONE unless it is on."""

    start: int
    chooser: int  # as brains/goal_rules/goal_queue.py or brains/fuzzy/behaviour_selection.py lays it out
    inputs: int  # of the expert system; NaN where the sensor is off
    strengths: int  # of its rules
    factors: int  # of each behaviour's activation degree
    stop: int


def read_memory(call: Call, field: int) -> Floats:
    """Returns one field of the callers' brain memory."""
    return take_rows(call.agents.brain_memory[field], call.rows)


def write_memory(call: Call, field: int, values: Array | float) -> None:
    put_rows(call.agents.brain_memory[field], call.rows, np.asarray(values))

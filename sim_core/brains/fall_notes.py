"""Carries out the notes that have agents fall."""

import numpy as np

from ..base.vectors import forward_of
from ..falling.blows import collapse, knock_down
from ..scene.timeline import FALL_NOTE
from ..world.world import World
from .notes import end_times, start_times

_FALLING = 2.0  # seconds that a body takes to come to rest


def follow_fall_notes(world: World) -> None:
    """Fells each agent whose delay is over, once. It gets up at about the note's end, if that has one."""
    agents = world.agents
    for index, note in enumerate(world.scene.directions):
        if note.level == FALL_NOTE and len(rows := np.flatnonzero(agents.is_directed[index])):
            rows = rows[world.time >= start_times(world, note, rows)]
            agents.is_directed[index][rows] = False
            seconds = (end_times(world, note, rows) - world.time - _FALLING).clip(0)
            if note.push:
                knock_down(world, rows, -note.push * forward_of(agents.heading[rows]), seconds)
            else:
                collapse(world, rows, seconds)

"""Shows the passes for walkers only those who are on foot."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..world.world import World


@contextmanager
def on_foot(world: World) -> Iterator[bool]:
    """Meanwhile the world has no other agents. Gives whether it has any."""
    everyone, grid = world.agents, world.grid
    if not everyone.has_bodies or not everyone.is_aloft.any():
        yield True
        return
    aloft, walks = np.flatnonzero(everyone.is_aloft), ~everyone.is_aloft
    if not walks.any():
        world.carries = []
        yield False
        return
    row_of = np.cumsum(walks) - 1
    carries = (carry.without(aloft) for carry in world.carries)
    world.carries = [carry._replace(rows=row_of[carry.rows]) for carry in carries]
    world.trapped = row_of[world.trapped[walks[world.trapped]]]
    world.agents = everyone.where(walks)
    world.grid = grid._replace(agent_in_slot=row_of[grid.agent_in_slot].astype(np.int32))
    try:
        yield True
    finally:
        everyone.put(np.flatnonzero(walks), world.agents)
        world.agents, world.grid, world.trapped = everyone, grid, world.trapped[:0]

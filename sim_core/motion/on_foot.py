"""Hides the agents who are aloft from the passes that move walkers."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..agents.neighbour_grid import build_grid
from ..base.arrays import Ints
from ..spatial import grid
from ..world.world import World


@contextmanager
def only_on_foot(world: World) -> Iterator[bool]:
    """Leaves only the agents on foot in the world for the `with` block, and yields whether there are any."""
    all_agents, old_grid = world.agents, world.grid
    if not all_agents.has_non_walkers or not all_agents.is_aloft.any():
        yield True
        return
    aloft, walks = np.flatnonzero(all_agents.is_aloft), ~all_agents.is_aloft
    if not walks.any():
        world.carries = []
        yield False
        return
    row_of = np.cumsum(walks) - 1
    carries = (carry.without(aloft) for carry in world.carries)
    world.carries = [carry._replace(rows=row_of[carry.rows]) for carry in carries]
    world.trapped = row_of[world.trapped[walks[world.trapped]]]
    world.agents = all_agents.subset(walks)
    world.grid = old_grid._replace(agent_in_slot=row_of[old_grid.agent_in_slot].astype(np.int32))
    try:
        yield True
    finally:
        all_agents.write_back(np.flatnonzero(walks), world.agents)
        world.agents, world.grid, world.trapped = all_agents, old_grid, world.trapped[:0]


def set_aloft(world: World, rows: Ints, *, is_aloft: bool) -> None:
    """Takes agents out of the neighbour grid or puts them back. It still shows who stood before."""
    agents, old = world.agents, world.grid
    if not (agents.aloft[rows] != is_aloft).any():
        return
    agents.aloft[rows] = is_aloft
    stood = agents.standing.astype(float)
    stood[old.agent_in_slot] = old.bodies[:, grid.STANDING]
    world.grid = build_grid(agents, np.flatnonzero(~agents.aloft))
    world.grid.bodies[:, grid.STANDING] = stood[world.grid.agent_in_slot]

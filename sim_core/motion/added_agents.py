"""Lets the crowd walk as if those whom the brush has added were not there, while these do all the avoiding.

One small swerve would otherwise spread until every path in the shot had changed.
"""

from collections.abc import Callable

import numpy as np

from ..agents.agents import Agents
from ..agents.neighbour_grid import build_grid
from ..base.arrays import Bools, Ints
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..spatial.grid import STANDING, STOREY_HEIGHT, VELOCITY_X, VELOCITY_Y
from ..spatial.radius_search import RadiusSearch
from ..world.world import Carry, World

_SIGHT = 8.0  # metres within which an added agent heeds the others
_SEEN_FROM = -0.5  # seconds: earlier in the pre-roll, it does not matter if bodies overlap
_PRESSED = 0.7  # of the distance at which two bodies touch: the others then give room after all
_MOTION = [VELOCITY_X, VELOCITY_Y, STANDING]


def yielding_entities(world: World) -> Ints:
    """Returns the added agents who can keep out of the way in this tick: nothing holds or carries them."""
    if not len(world.added_entities):
        return world.added_entities
    fixed = [*(hold.rows for hold in world.holds), *(carry.rows for carry in world.carries)]
    return np.setdiff1d(
        world.added_entities, world.agents.entity[np.concatenate([np.zeros(0, np.int64), *fixed])]
    )


def walk_in_turn(world: World, yielding: Ints, walk: Callable[[World], None]) -> None:
    """Runs `walk` for all but the yielding agents, and then for those, round the others' new positions."""
    agents = world.agents
    if not len(yielding) or not (is_added := np.isin(agents.entity, yielding)).any() or is_added.all():
        walk(world)
        return
    added, others = _neighbours_of(world, is_added)
    if world.time > _SEEN_FROM:
        reach = agents.properties["radius"][added] + agents.properties["radius"][others]
        is_added[added[xy_lengths(agents.spine_offsets(added, others)) < _PRESSED * reach]] = False
    carries, is_near = world.carries, is_added.copy()
    is_near[others] = True
    crowd = _walked(world, ~is_added, carries, walk)
    rows = np.flatnonzero(~is_added)
    if is_added.any():
        replayed = Carry(rows, crowd.position, crowd.heading, np.full(len(rows), NONE))
        walked = _walked(world, is_near, [replayed], walk)
        agents.write_back(np.flatnonzero(is_added), walked.subset(is_added[is_near]))
    agents.write_back(rows, crowd)


def _neighbours_of(world: World, is_added: Bools) -> tuple[Ints, Ints]:
    """Returns pairs of rows: an added agent, and one of the others that is within its sight."""
    position, added, others = world.agents.position, np.flatnonzero(is_added), np.flatnonzero(~is_added)
    sight = np.full(len(added), _SIGHT + 2 * world.grid.max_radius)
    found, nobody = RadiusSearch(others, position[others]).pairs(added, position[added], sight), added[:0]
    entries, near = map(np.concatenate, zip((nobody, nobody), *found, strict=True))
    is_level = np.abs(position[added[entries], 2] - position[near, 2]) < STOREY_HEIGHT
    return added[entries[is_level]], near[is_level]


def _walked(world: World, is_chosen: Bools, carries: list[Carry], walk: Callable[[World], None]) -> Agents:
    """Returns a copy of some agents after they have walked by themselves. The world's own stay put."""
    agents, grid, trapped = world.agents, world.grid, world.trapped
    row_of, left_out = np.cumsum(is_chosen) - 1, np.flatnonzero(~is_chosen)
    kept = (carry.without(left_out) for carry in carries)
    world.carries = [carry._replace(rows=row_of[carry.rows]) for carry in kept if len(carry.rows)]
    world.trapped, world.agents = row_of[trapped[is_chosen[trapped]]], agents.subset(is_chosen)
    # The grid shows everyone as they were when the tick began.
    world.grid, slot_of = build_grid(world.agents), np.argsort(grid.agent_in_slot)[is_chosen]
    world.grid.bodies[:, _MOTION] = grid.bodies[slot_of[world.grid.agent_in_slot]][:, _MOTION]
    try:
        walk(world)
        return world.agents
    finally:
        world.agents, world.grid, world.trapped = agents, grid, trapped

"""Chooses each agent's next velocity among its neighbours, from where they all were a tick ago.

A walker turns its wish past those who stand, swerves for those who move, slows with the crowd in front, and
gives way on contact. One that wishes to stand holds its ground. docs/motion.md describes the model, and
docs/validation.md how its constants were fitted: after changing one, run `make validate`.
"""

from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints
from ...environment.geometry.walls import Walls
from ...spatial.grid import (
    FARTHEST_ATTENTION,
    FOUND_SIZE,
    MOST_NEIGHBOURS,
    RADIUS,
    VELOCITY_X,
    VELOCITY_Y,
    Grid,
)
from ...world.world import World
from .neighbour_gathering import CLOSE, attend, body_scale, look, look_along_spines, measure, overlook_quarry
from .simd_lanes import (
    BYSTANDERS,
    GAP,
    HASTE,
    IN_FILE,
    ITSELF,
    LANES,
    LINE,
    NEIGHBOURS,
    OWN_AHEAD,
    OWN_LEFT,
    OWN_SIZE,
    PER_METRE,
    PERSONAL_SPACE,
    PRESSING,
    SEEN_SIZE,
    WAY_X,
    WAY_Y,
    WISHED,
    ZERO,
    f32,
    first_aligned,
)
from .standing_agents import aim, later_impatience, past_bystanders
from .walking_velocity import walk

# The columns of the outcome. It is by slot, so that no two threads write to one cache line.
_CHOSEN_X, _CHOSEN_Y, _ATTENTION, _IMPATIENCE, _PRESSING, _ELBOW_ROOM, _OUTCOMES = range(7)


class _Walkers(NamedTuple):
    wish: Floats
    way_left: Floats
    haste: Floats
    personal_space: Floats
    is_in_file: Bools
    attention: Floats
    impatience: Floats
    pressing: Floats
    elbow_room: Floats


def avoid_agents(world: World) -> Floats:
    """The velocities (n x 2) that the agents would like to have after this tick."""
    agents = world.agents
    manners = agents.properties["haste"], agents.properties["personal_space"], agents.is_in_file
    memory = agents.attention, agents.impatience, agents.pressing, agents.elbow_room
    walkers = _Walkers(agents.wish, agents.way_left, *manners, *memory)
    outcome, chosen = np.empty((len(agents), _OUTCOMES)), np.empty_like(agents.wish)
    _choose_velocities(world.grid, world.outlooks[0].walls, walkers, outcome)
    _hand_out(world.grid.agent_in_slot, outcome, walkers, chosen)
    return chosen


@jit.kernel(parallel=True)
def _choose_velocities(grid: Grid, walls: Walls, walkers: _Walkers, outcome: Floats) -> None:
    for block in jit.prange((len(outcome) + jit.BLOCK - 1) // jit.BLOCK):
        near, near_walls = np.empty(FOUND_SIZE, np.uint32), np.empty(walls.most_listed, np.int64)
        scratch = np.empty(OWN_SIZE + MOST_NEIGHBOURS * SEEN_SIZE + LINE, np.float32)
        start = first_aligned(scratch) + OWN_SIZE
        own = scratch[start - OWN_SIZE : start]
        seen = scratch[start : start + MOST_NEIGHBOURS * SEEN_SIZE].reshape((MOST_NEIGHBOURS, SEEN_SIZE))
        for first in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(outcome)), LANES):
            _choose_for_squad(grid, walls, walkers, outcome, first, (own, seen, near, near_walls))


@jit.routine
def _choose_for_squad(
    grid: Grid,
    walls: Walls,
    walkers: _Walkers,
    outcome: Floats,
    first: int,
    scratch: tuple[Floats, Floats, Ints, Ints],
) -> None:
    """For the slots from `first`."""
    own, seen, near, near_walls = scratch
    agents, later, most = grid.agent_in_slot[first : first + LANES], outcome[first : first + LANES], 0
    _line_up(grid.bodies[first:], walkers, agents, own, later)
    for lane in range(len(agents)):
        x, y = np.float64(own[WAY_X + lane]), np.float64(own[WAY_Y + lane])
        count, later[lane, _ATTENTION] = attend(grid, first + lane, x, y, later[lane, _ATTENTION], near)
        own[ITSELF + lane] = look(grid, walkers.wish, first + lane, near[:count], seen, lane)
        if len(grid.spines):
            look_along_spines(grid, first + lane, near[:count], seen[:, lane:])
        own[NEIGHBOURS + lane], most = count, max(most, count)
    for entry in range(most):
        measure(seen[entry], own, f32(entry))
    for lane in range(len(agents)):
        body, way_left = grid.bodies[first + lane], walkers.way_left[agents[lane]]
        x, y = np.float64(own[WAY_X + lane]), np.float64(own[WAY_Y + lane])
        speed, its_own = np.float64(own[WISHED + lane]), seen[: int(own[NEIGHBOURS + lane]), lane:]
        has_bystanders, impatience = own[BYSTANDERS + lane] > ZERO, later[lane, _IMPATIENCE]
        if has_bystanders or impatience != 0:
            later[lane, _IMPATIENCE] = later_impatience(
                impatience, its_own, walls, near_walls, body, speed, x, y
            )
        if has_bystanders and speed > 0:
            way = past_bystanders(its_own, walls, near_walls, body, x, y, abs(way_left))
            own[WAY_X + lane], own[WAY_Y + lane] = way
        if 0 < way_left < FARTHEST_ATTENTION:
            overlook_quarry(its_own, way_left)
    _into_own_frames(own)
    walk(seen[:most], own)
    _note_outcome(own, later)


@jit.helper
def _line_up(bodies: Floats, walkers: _Walkers, agents: Ints, own: Floats, later: Floats) -> None:
    """Fills `own`, in metres along X and Y. Lanes to spare have no neighbours, and nobody reads them."""
    for at in range(OWN_SIZE):
        own[at] = ZERO
    for lane in range(len(agents)):
        agent, body = np.uint32(agents[lane]), bodies[lane]
        later[lane, _ATTENTION], later[lane, _IMPATIENCE] = (
            walkers.attention[agent],
            walkers.impatience[agent],
        )
        speed, x, y = aim(walkers.wish[agent, 0], walkers.wish[agent, 1], walkers.impatience[agent])
        own[WISHED + lane], own[WAY_X + lane], own[WAY_Y + lane] = speed, x, y
        own[OWN_AHEAD + lane], own[OWN_LEFT + lane] = body[VELOCITY_X], body[VELOCITY_Y]
        own[PER_METRE + lane] = 1 / body_scale(body[RADIUS])
        own[PRESSING + lane], own[IN_FILE + lane] = walkers.pressing[agent], walkers.is_in_file[agent]
        own[HASTE + lane], own[PERSONAL_SPACE + lane] = walkers.haste[agent], walkers.personal_space[agent]


@jit.helper
def _into_own_frames(own: Floats) -> None:
    for lane in range(LANES):
        x, y = own[WAY_X + lane] * own[PER_METRE + lane], own[WAY_Y + lane] * own[PER_METRE + lane]
        speed_x, speed_y = own[OWN_AHEAD + lane], own[OWN_LEFT + lane]
        own[OWN_AHEAD + lane], own[OWN_LEFT + lane] = speed_x * x + speed_y * y, speed_y * x - speed_x * y
        own[WISHED + lane] *= own[PER_METRE + lane]


@jit.helper
def _note_outcome(own: Floats, later: Floats) -> None:
    for lane in range(len(later)):
        scale = 1 / np.float64(own[PER_METRE + lane])
        x, y = own[WAY_X + lane] * scale, own[WAY_Y + lane] * scale
        ahead, left = own[OWN_AHEAD + lane], own[OWN_LEFT + lane]
        later[lane, _CHOSEN_X], later[lane, _CHOSEN_Y] = ahead * x - left * y, ahead * y + left * x
        later[lane, _PRESSING] = own[PRESSING + lane]
        later[lane, _ELBOW_ROOM] = min(own[GAP + lane] * scale, CLOSE)


@jit.kernel()
def _hand_out(agent_in_slot: Ints, outcome: Floats, walkers: _Walkers, chosen: Floats) -> None:
    for slot in range(len(outcome)):
        agent, later = np.uint32(agent_in_slot[slot]), outcome[slot]
        chosen[agent, 0], chosen[agent, 1] = later[_CHOSEN_X], later[_CHOSEN_Y]
        walkers.attention[agent], walkers.impatience[agent] = later[_ATTENTION], later[_IMPATIENCE]
        walkers.pressing[agent], walkers.elbow_room[agent] = later[_PRESSING], later[_ELBOW_ROOM]

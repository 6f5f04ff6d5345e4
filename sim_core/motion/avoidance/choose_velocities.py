"""Chooses each agent's next velocity among its neighbours, from where they all were a tick ago.

A walker turns its desired velocity past those who stand, swerves for those who move, slows with the crowd in
front, and gives way on contact. One that wants to stand holds its ground. docs/motion.md describes the model,
and docs/validation.md how its constants were fitted: after changing one, run `make validate`.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints, RandomKeys
from ...base.random_numbers import uniform_at
from ...environment.geometry.walls import Walls
from ...spatial import grid as spatial_grid
from ...spatial.grid import MAX_NEIGHBOURS, QUERY_BUFFER_SIZE, RADIUS, VELOCITY_X, VELOCITY_Y, Grid
from ...world.world import World
from . import neighbour_gathering as gathering
from . import simd_lanes as row
from .simd_lanes import AGENT_SIZE, CACHE_LINE, LANES, NEIGHBOUR_SIZE, ZERO, f32, first_aligned
from .standing_agents import direction_past_standing, next_impatience, search_direction
from .walking_velocity import apply_walking_rules

# The columns of the results. They are by slot, so that no two threads write to one cache line.
_NEW_X, _NEW_Y, _SEARCH_RADIUS, _IMPATIENCE, _URGENCY, _NEAREST_GAP, _RESULT_SIZE = range(7)
SIDES = {"right": 1.0, "left": -1.0, "either": 0.0}
_HABIT_SPREAD = 1.6  # Some keep to their side more strictly than others, and one in five prefers the other.
_USUAL_ACCELERATION = 4.0  # m/s²
_Scratch: TypeAlias = tuple[Floats, Floats, Ints, Ints]


class _Walkers(NamedTuple):
    desired_velocity: Floats
    distance_left: Floats
    haste: Floats
    personal_space: Floats
    max_acceleration: Floats
    is_in_file: Bools
    key: RandomKeys
    side: float
    search_radius: Floats
    impatience: Floats
    urgency: Floats
    nearest_gap: Floats


def avoid_agents(world: World) -> Floats:
    """Returns the velocities (n x 2) that avoidance chooses for this tick, before the bodies' limits."""
    agents = world.agents
    properties = agents.properties
    traits = properties["haste"], properties["personal_space"], properties["max_acceleration"]
    habits = agents.is_in_file, agents.key, SIDES[world.scene.keep_to]
    memory = agents.search_radius, agents.impatience, agents.urgency, agents.nearest_gap
    walkers = _Walkers(agents.desired_velocity, agents.distance_left, *traits, *habits, *memory)
    results, new_velocity = np.empty((len(agents), _RESULT_SIZE)), np.empty_like(agents.desired_velocity)
    _choose_velocities(world.grid, world.nav_layers[0].walls, walkers, results)
    _write_to_agents(world.grid.agent_in_slot, results, walkers, new_velocity)
    return new_velocity


@jit.kernel(parallel=True)
def _choose_velocities(grid: Grid, walls: Walls, walkers: _Walkers, results: Floats) -> None:
    """Fills `results` with each slot's new velocity and avoidance state."""
    for block in jit.prange((len(results) + jit.BLOCK - 1) // jit.BLOCK):
        near, near_walls = np.empty(QUERY_BUFFER_SIZE, np.uint32), np.empty(walls.max_gathered, np.int64)
        size = MAX_NEIGHBOURS * NEIGHBOUR_SIZE
        scratch = np.empty(AGENT_SIZE + size + CACHE_LINE, np.float32)
        start = first_aligned(scratch) + AGENT_SIZE
        agent = scratch[start - AGENT_SIZE : start]
        neighbours = scratch[start : start + size].reshape((MAX_NEIGHBOURS, NEIGHBOUR_SIZE))
        for first in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(results)), LANES):
            _choose_for_batch(grid, walls, walkers, results, first, (agent, neighbours, near, near_walls))


@jit.large_helper
def _choose_for_batch(
    grid: Grid, walls: Walls, walkers: _Walkers, results: Floats, first: int, scratch: _Scratch
) -> None:
    """Chooses the velocities of the LANES agents whose slots start at `first`."""
    agent, neighbours, near, near_walls = scratch
    rows, result, max_count = grid.agent_in_slot[first : first + LANES], results[first : first + LANES], 0
    _load_batch(grid.bodies[first:], walkers, rows, agent, result)
    for lane in range(len(rows)):
        x, y = np.float64(agent[row.FORWARD_X + lane]), np.float64(agent[row.FORWARD_Y + lane])
        slot, search_radius = first + lane, result[lane, _SEARCH_RADIUS]
        count, result[lane, _SEARCH_RADIUS] = gathering.find_neighbours(grid, slot, x, y, search_radius, near)
        agent[row.SELF_INDEX + lane] = gathering.load_neighbours(
            grid, walkers.desired_velocity, slot, near[:count], neighbours, lane
        )
        if len(grid.spines):
            gathering.adjust_for_capsules(grid, slot, near[:count], neighbours[:, lane:])
        agent[row.COUNT + lane], max_count = count, max(max_count, count)
    for entry in range(max_count):
        gathering.measure_distances(neighbours[entry], agent, f32(entry))
    for lane in range(len(rows)):
        body, distance_left = grid.bodies[first + lane], walkers.distance_left[rows[lane]]
        x, y = np.float64(agent[row.FORWARD_X + lane]), np.float64(agent[row.FORWARD_Y + lane])
        speed = np.float64(agent[row.DESIRED_SPEED + lane])
        its_lane = neighbours[: int(agent[row.COUNT + lane]), lane:]
        sees_standing, impatience = agent[row.STANDING_COUNT + lane] > ZERO, result[lane, _IMPATIENCE]
        if sees_standing or impatience != 0:
            impatience = next_impatience(impatience, its_lane, walls, near_walls, body, speed, x, y)
            result[lane, _IMPATIENCE] = impatience
        if sees_standing and speed > 0:
            forward = direction_past_standing(its_lane, walls, near_walls, body, x, y, abs(distance_left))
            agent[row.FORWARD_X + lane], agent[row.FORWARD_Y + lane] = forward
        if 0 < distance_left < spatial_grid.MAX_NEIGHBOUR_DISTANCE:
            gathering.ignore_receding_quarry(its_lane, distance_left)
    _to_agent_frames(agent)
    apply_walking_rules(neighbours[:max_count], agent)
    _store_batch(agent, result)


@jit.helper
def _load_batch(bodies: Floats, walkers: _Walkers, rows: Ints, agent: Floats, result: Floats) -> None:
    """Fills `agent`, in metres along X and Y. Unused lanes have no neighbours, and nobody reads them."""
    for at in range(AGENT_SIZE):
        agent[at] = ZERO
    for lane in range(len(rows)):
        index, body = np.uint32(rows[lane]), bodies[lane]
        result[lane, _SEARCH_RADIUS] = walkers.search_radius[index]
        result[lane, _IMPATIENCE] = walkers.impatience[index]
        desired = walkers.desired_velocity[index]
        speed, x, y = search_direction(desired[0], desired[1], walkers.impatience[index])
        agent[row.DESIRED_SPEED + lane] = speed
        agent[row.FORWARD_X + lane], agent[row.FORWARD_Y + lane] = x, y
        agent[row.OWN_AHEAD + lane], agent[row.OWN_LEFT + lane] = body[VELOCITY_X], body[VELOCITY_Y]
        agent[row.INV_SCALE + lane] = 1 / gathering.body_scale(body[RADIUS])
        agent[row.URGENCY + lane] = walkers.urgency[index]
        agent[row.IN_FILE + lane] = walkers.is_in_file[index]
        agent[row.HASTE + lane] = walkers.haste[index]
        agent[row.PERSONAL_SPACE + lane] = walkers.personal_space[index]
        # A sluggish body's own limit holds it back enough, and one in haste starts and stops harder.
        briskness = max(walkers.max_acceleration[index], _USUAL_ACCELERATION)
        agent[row.ACCELERATION + lane] = briskness * max(walkers.haste[index], 1.0)
        agent[row.SIDE + lane] = walkers.side
        agent[row.HABIT + lane] = walkers.side * (
            1 + _HABIT_SPREAD * (2 * uniform_at(walkers.key[index], 6) - 1)
        )


@jit.helper
def _to_agent_frames(agent: Floats) -> None:
    """Rotates and scales each agent's own velocity and desired speed into its frame."""
    for lane in range(LANES):
        x = agent[row.FORWARD_X + lane] * agent[row.INV_SCALE + lane]
        y = agent[row.FORWARD_Y + lane] * agent[row.INV_SCALE + lane]
        vx, vy = agent[row.OWN_AHEAD + lane], agent[row.OWN_LEFT + lane]
        agent[row.OWN_AHEAD + lane], agent[row.OWN_LEFT + lane] = vx * x + vy * y, vy * x - vx * y
        agent[row.DESIRED_SPEED + lane] *= agent[row.INV_SCALE + lane]


@jit.helper
def _store_batch(agent: Floats, result: Floats) -> None:
    """Writes each lane's new velocity, urgency and smallest gap to `result`, in the world's frame."""
    for lane in range(len(result)):
        scale = 1 / np.float64(agent[row.INV_SCALE + lane])
        x, y = agent[row.FORWARD_X + lane] * scale, agent[row.FORWARD_Y + lane] * scale
        ahead, left = agent[row.OWN_AHEAD + lane], agent[row.OWN_LEFT + lane]
        result[lane, _NEW_X], result[lane, _NEW_Y] = ahead * x - left * y, ahead * y + left * x
        result[lane, _URGENCY] = agent[row.URGENCY + lane]
        result[lane, _NEAREST_GAP] = min(agent[row.GAP + lane] * scale, gathering.MIN_NEIGHBOUR_DISTANCE)


@jit.kernel()
def _write_to_agents(agent_in_slot: Ints, results: Floats, walkers: _Walkers, new_velocity: Floats) -> None:
    for slot in range(len(results)):
        agent, result = np.uint32(agent_in_slot[slot]), results[slot]
        new_velocity[agent, 0], new_velocity[agent, 1] = result[_NEW_X], result[_NEW_Y]
        walkers.search_radius[agent], walkers.impatience[agent] = result[_SEARCH_RADIUS], result[_IMPATIENCE]
        walkers.urgency[agent], walkers.nearest_gap[agent] = result[_URGENCY], result[_NEAREST_GAP]

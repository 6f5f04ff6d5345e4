"""Agents that are moved from outside: bound to an entity, moved to a point, or replayed. Others make way."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vector_kernels import clamp_lengths
from ..base.vectors import as_complex, from_complex, xy_lengths
from ..language.call import Call
from ..spatial.grid import STOREY_HEIGHT
from ..spatial.radius_search import RadiusSearch
from ..world.world import Carry, World

_CAUGHT_UP, _CATCH_UP_TIME, _MIN_SPEED = 0.3, 0.3, 1.0  # metres, seconds, m/s
_MIN_FACING_SPEED = 0.15  # m/s: slower than this, its direction says little
_RANGE, _TIME_HORIZON = 4.0, 2.0  # metres, seconds
_MARGIN, _MIN_TIME, _DODGE_SPEED = 0.2, 0.25, 1.6  # metres, seconds, m/s
_CLOSING_TIME, _ITERATIONS = 0.3, 3


def bind(call: Call, entities: Ints, offsets: Floats) -> None:
    """Makes the callers walk to their offsets from these entities, and carries those who are there."""
    snapshot = call.world.snapshot
    slots = snapshot.slots(entities)
    call, slots, offsets = call.subset(slots != NONE), slots[slots != NONE], offsets[slots != NONE]
    if call.is_aloft.any():
        _bind_aloft(call.subset(call.is_aloft), slots[call.is_aloft], offsets[call.is_aloft])
        call, slots, offsets = call.subset(~call.is_aloft), slots[~call.is_aloft], offsets[~call.is_aloft]
    agents, turning = call.agents, call.world.static_entities.turning
    turns = turning[np.minimum(slots, snapshot.first_agent - 1)] * (slots < snapshot.first_agent)
    position, offsets = as_complex(call.position), as_complex(offsets)
    now = as_complex(snapshot.position[slots]) + offsets * np.exp(1j * snapshot.heading[slots])
    then = as_complex(snapshot.position[slots] + snapshot.velocity[slots] * DT)
    then += offsets * np.exp(1j * (snapshot.heading[slots] + turns))
    error = now - position
    speed = np.maximum(agents.properties["speed"][call.rows], _MIN_SPEED)
    closing = error * np.minimum(1 / _CATCH_UP_TIME, speed / np.maximum(np.abs(error), 1e-9))
    velocity = (then - now) / DT + closing
    call.wish(from_complex(velocity), np.abs(error) + np.abs(velocity))
    heading, limit = agents.heading[call.rows], np.radians(agents.properties["turn_rate"][call.rows]) * DT
    to_velocity = np.angle(velocity * np.exp(-1j * heading))
    turn = np.where(np.abs(velocity) > _MIN_FACING_SPEED, to_velocity, turns).clip(-limit, limit)
    ends = from_complex(position + velocity * DT)
    is_there = np.abs(error) < _CAUGHT_UP
    carry = Carry(call.rows, ends, heading + turn, snapshot.entity[slots])
    call.world.carries.append(Carry._make(column[is_there] for column in carry))


def _bind_aloft(call: Call, slots: Ints, offsets: Floats) -> None:
    """Queues a move of fliers and swimmers towards offsets that turn with each entity's heading."""
    snapshot, agents = call.world.snapshot, call.agents
    level = from_complex(as_complex(offsets) * np.exp(1j * snapshot.heading[slots]))
    error = snapshot.position[slots] + np.column_stack([level, offsets[:, 2]]) - call.position
    speed = np.maximum(agents.properties["speed"][call.rows], _MIN_SPEED)
    velocity = snapshot.velocity[slots] + clamp_lengths(error / _CATCH_UP_TIME, speed)
    ends = call.position + velocity * DT
    call.world.carries.append(Carry(call.rows, ends, agents.heading[call.rows], snapshot.entity[slots]))


def dodge_carried(world: World) -> None:
    """Makes agents step aside for the carried, since avoidance alone counts on the other to do its share."""
    agents = world.agents
    for rows, positions, *_ in world.carries:
        agents.desired_velocity[rows] = (positions[:, :2] - agents.position[rows, :2]) / DT
    free, carried = _free_carried_pairs(world, _RANGE + 2 * world.grid.max_radius * agents.has_spines)
    if len(free):
        radius = agents.properties["radius"]
        apart = as_complex(agents.spine_offsets(free, carried))
        closing = as_complex(agents.desired_velocity[free] - agents.desired_velocity[carried])
        seconds = (apart * closing.conj()).real / np.maximum(np.abs(closing) ** 2, 1e-9)
        # Dead in line, it goes to the right.
        miss = apart - closing * seconds.clip(0, _TIME_HORIZON) + 1e-6j * closing
        needed = np.maximum(radius[free] + radius[carried] + _MARGIN - np.abs(miss), 0) * (seconds > 0)
        steps = -miss / np.maximum(np.abs(miss), 1e-12) * needed / np.maximum(seconds, _MIN_TIME)
        sums = [np.bincount(free, part, len(agents)) for part in (steps.real, steps.imag)]
        aside: Floats = np.column_stack(sums)
        scale = np.minimum(_DODGE_SPEED / np.maximum(xy_lengths(aside), 1e-9), 1)
        agents.desired_velocity += aside * scale[:, None]
    if world.carries:
        agents.update_standing()


def limit_approach_to_carried(world: World, velocity: Floats) -> None:
    """Cuts the velocities from avoidance, so that nobody nears a carried agent faster than it can stop."""
    agents = world.agents
    free, carried = _free_carried_pairs(world, 2 * world.grid.max_radius + 1)
    apart, radius = as_complex(agents.spine_offsets(free, carried)), agents.properties["radius"]
    towards = apart / np.maximum(np.abs(apart), 1e-9)
    allowed = (np.abs(apart) - radius[free] - radius[carried]) / _CLOSING_TIME
    for _ in range(_ITERATIONS if len(free) else 0):
        closing = as_complex(velocity[free] - agents.desired_velocity[carried])
        excess = (closing * towards.conj()).real - allowed
        order = np.lexsort((-excess, free))
        worst = order[(np.diff(free[order], prepend=NONE) != 0) & (excess[order] > 0)]
        velocity[free[worst]] -= from_complex(towards[worst] * np.minimum(excess[worst], 2 * _DODGE_SPEED))


class CarriedMoves:
    """Takes over this tick's carries before the bodies move, and then overrides the moves of the carried."""

    def __init__(self, world: World) -> None:
        self._world, self._carries, world.carries = world, world.carries, []
        self._starts = [world.agents.position[carry.rows] for carry in self._carries]

    def apply_horizontal(self) -> None:
        """Sets the x, y, velocity and heading of the carried. Call it before the ground is followed."""
        agents = self._world.agents
        for (rows, positions, headings, _), starts in zip(self._carries, self._starts, strict=True):
            agents.velocity[rows] = (positions[:, :2] - starts[:, :2]) / DT
            agents.position[rows, :2] = positions[:, :2]
            agents.heading[rows], agents.turning[rows] = headings, 0

    def apply_heights(self) -> None:
        """Sets the heights of those whose carries give one. Call it after the ground is followed."""
        for rows, positions, *_ in self._carries:
            self._world.agents.position[rows, : positions.shape[1]] = positions


def _free_carried_pairs(world: World, metres: float) -> tuple[Ints, Ints]:
    """Returns the rows of each free agent and each carried one that are this near, on one storey."""
    nobody = np.zeros(0, np.int64)
    if not any(len(carry.rows) for carry in world.carries):
        return nobody, nobody
    position = world.agents.position
    carried = np.unique(np.concatenate([carry.rows for carry in world.carries]))
    low, high = position[carried].min(axis=0) - metres, position[carried].max(axis=0) + metres
    x, y = position[:, 0], position[:, 1]
    is_near = (x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1])
    is_near[carried] = False
    free = np.flatnonzero(is_near)
    if not len(free):
        return nobody, nobody
    found = RadiusSearch(carried, position[carried]).pairs(free, position[free], np.full(len(free), metres))
    entries, others = map(np.concatenate, zip((nobody, nobody), *found, strict=True))
    is_level = np.abs(position[free[entries], 2] - position[others, 2]) < STOREY_HEIGHT
    return free[entries[is_level]], others[is_level]

"""Agents that are moved from outside: bound, put in a place, or replayed. The others make way."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vector_kernels import shortened
from ..base.vectors import as_complex, as_ways, lengths
from ..language.call import Call
from ..spatial.grid import STOREY
from ..spatial.radius_search import Nearby
from ..world.world import Carry, World

_CAUGHT_UP, _CATCHING_UP, _LEAST_PACE = 0.3, 0.3, 1.0  # metres, seconds, m/s
_WALKING = 0.15  # m/s: slower than this, the way that it goes says little
_NOTICED, _FORESIGHT = 4.0, 2.0  # metres, seconds
_BERTH, _SOONEST, _SIDESTEP = 0.2, 0.25, 1.6  # metres, seconds, m/s
_CLOSING_TIME, _ROUNDS = 0.3, 3


def bind(call: Call, entities: Ints, offsets: Floats) -> None:
    """They walk to their places at these entities, and once there are carried along."""
    everyone = call.world.everyone
    slots = everyone.slots(entities)
    call, slots, offsets = call.where(slots != NONE), slots[slots != NONE], offsets[slots != NONE]
    if call.is_aloft.any():
        _bind_aloft(call.where(call.is_aloft), slots[call.is_aloft], offsets[call.is_aloft])
        call, slots, offsets = call.where(~call.is_aloft), slots[~call.is_aloft], offsets[~call.is_aloft]
    agents, turns = call.agents, call.world.fixtures.turning[np.minimum(slots, everyone.first_agent - 1)]
    turns, offsets = turns * (slots < everyone.first_agent), as_complex(offsets)
    now = as_complex(everyone.position[slots]) + offsets * np.exp(1j * everyone.heading[slots])
    then = as_complex(everyone.position[slots] + everyone.velocity[slots] * DT)
    then += offsets * np.exp(1j * (everyone.heading[slots] + turns))
    off, place = now - as_complex(call.position), as_complex(call.position)
    pace = np.maximum(agents.properties["speed"][call.rows], _LEAST_PACE)
    closing = off * np.minimum(1 / _CATCHING_UP, pace / np.maximum(np.abs(off), 1e-9))
    velocity = (then - now) / DT + closing
    call.wish(as_ways(velocity), np.abs(off) + np.abs(velocity))
    heading, most = agents.heading[call.rows], np.radians(agents.properties["turn_rate"][call.rows]) * DT
    to_way = np.angle(velocity * np.exp(-1j * heading))
    turn = np.where(np.abs(velocity) > _WALKING, to_way, turns).clip(-most, most)
    is_there = np.abs(off) < _CAUGHT_UP
    call.world.carries.append(
        Carry(call.rows[is_there], as_ways(place + velocity * DT)[is_there], (heading + turn)[is_there])
    )


def _bind_aloft(call: Call, slots: Ints, offsets: Floats) -> None:
    everyone, agents = call.world.everyone, call.agents
    level = as_ways(as_complex(offsets) * np.exp(1j * everyone.heading[slots]))
    off = everyone.position[slots] + np.column_stack([level, offsets[:, 2]]) - call.position
    pace = np.maximum(agents.properties["speed"][call.rows], _LEAST_PACE)
    velocity = everyone.velocity[slots] + shortened(off / _CATCHING_UP, pace)
    call.world.carries.append(Carry(call.rows, call.position + velocity * DT, agents.heading[call.rows]))


def make_way(world: World) -> None:
    """Whoever would meet the carried steps aside: avoidance alone counts on the other to take its share."""
    agents = world.agents
    for rows, places, _ in world.carries:
        agents.wish[rows] = (places[:, :2] - agents.position[rows, :2]) / DT
    free, carried = _pairs_within(world, _NOTICED + 2 * world.grid.widest * agents.has_spines)
    if len(free):
        radius = agents.properties["radius"]
        apart = as_complex(world.agents.spine_offsets(free, carried))
        closing = as_complex(agents.wish[free] - agents.wish[carried])
        seconds = (apart * closing.conj()).real / np.maximum(np.abs(closing) ** 2, 1e-9)
        # Dead in line, it goes to the right.
        miss = apart - closing * seconds.clip(0, _FORESIGHT) + 1e-6j * closing
        needed = np.maximum(radius[free] + radius[carried] + _BERTH - np.abs(miss), 0) * (seconds > 0)
        steps = -miss / np.maximum(np.abs(miss), 1e-12) * needed / np.maximum(seconds, _SOONEST)
        aside: Floats = np.column_stack(
            [np.bincount(free, part, len(agents)) for part in (steps.real, steps.imag)]
        )
        agents.wish += aside * np.minimum(_SIDESTEP / np.maximum(lengths(aside), 1e-9), 1)[:, None]
    if world.carries:
        agents.note_who_stands()


def keep_clear(world: World, chosen: Floats) -> None:
    """After avoidance: nobody closes in on the carried faster than it can stop."""
    agents = world.agents
    free, carried = _pairs_within(world, 2 * world.grid.widest + 1)
    apart, radius = as_complex(world.agents.spine_offsets(free, carried)), agents.properties["radius"]
    towards = apart / np.maximum(np.abs(apart), 1e-9)
    allowed = (np.abs(apart) - radius[free] - radius[carried]) / _CLOSING_TIME
    for _ in range(_ROUNDS if len(free) else 0):
        excess = (as_complex(chosen[free] - agents.wish[carried]) * towards.conj()).real - allowed
        order = np.lexsort((-excess, free))
        worst = order[(np.diff(free[order], prepend=NONE) != 0) & (excess[order] > 0)]
        chosen[free[worst]] -= as_ways(towards[worst] * np.minimum(excess[worst], 2 * _SIDESTEP))


class Carrier:
    """Made before the bodies move. It then puts the carried where they were promised."""

    def __init__(self, world: World) -> None:
        self._world, self._carries, world.carries = world, world.carries, []
        self._starts = [world.agents.position[carry.rows] for carry in self._carries]

    def put_down(self) -> None:
        """Before the ground is followed."""
        agents = self._world.agents
        for (rows, places, headings), starts in zip(self._carries, self._starts, strict=True):
            agents.velocity[rows] = (places[:, :2] - starts[:, :2]) / DT
            agents.position[rows, :2], agents.heading[rows], agents.turning[rows] = places[:, :2], headings, 0

    def lift(self) -> None:
        for rows, places, _ in self._carries:
            self._world.agents.position[rows, : places.shape[1]] = places


def _pairs_within(world: World, metres: float) -> tuple[Ints, Ints]:
    """The rows of a free agent and of a carried one, on one storey."""
    nobody = np.zeros(0, np.int64)
    if not any(len(carry.rows) for carry in world.carries):
        return nobody, nobody
    position = world.agents.position
    carried = np.unique(np.concatenate([carry.rows for carry in world.carries]))
    low, high = position[carried].min(axis=0) - metres, position[carried].max(axis=0) + metres
    is_near = (
        (position[:, 0] > low[0])
        & (position[:, 0] < high[0])
        & (position[:, 1] > low[1])
        & (position[:, 1] < high[1])
    )
    is_near[carried] = False
    free = np.flatnonzero(is_near)
    found = (
        list(Nearby(carried, position[carried]).pairs(free, position[free], np.full(len(free), metres)))
        if len(free)
        else []
    )
    askers, others = map(np.concatenate, zip((nobody, nobody), *found, strict=True))
    is_level = np.abs(position[free[askers], 2] - position[others, 2]) < STOREY
    return free[askers[is_level]], others[is_level]

"""Births, removal and respawning."""

import numpy as np

from .agents import Agents, Leaving, joined
from .clock import TICK_RATE, tick_at
from .grid import are_free, build_grid
from .world import World

# A respawning agent is away for some frames, so that its jump is never seen, nor blurred.
_LEAST_WAIT = TICK_RATE // 4
# It then waits until nobody is in its place, or will be within this many seconds.
_WARNING = 0.5


def give_birth(world: World) -> None:
    newborn = _respawned(world)
    for emitter, source in zip(world.scene.emitters, world.sources, strict=True):
        if tick_at(source.start_time) == world.tick:
            numbers = np.arange(emitter.count)
            newborn.append(source.emit(numbers, np.zeros_like(numbers), source.start_time))
    if newborn:
        world.agents = joined([world.agents, *newborn])


def note_arrivals(world: World) -> None:
    """Agents inside a goal that removes or respawns them leave when this tick is over."""
    agents = world.agents
    rows = np.flatnonzero(world.targets.are_exits(agents.goal))
    rows = rows[world.targets.distances(agents.goal[rows], agents.position, rows, world.time) == 0]
    agents.leaving[rows] = world.targets.leaving[agents.goal[rows]]


def remove_leavers(world: World) -> None:
    agents = world.agents
    if not agents.leaving.any():
        return
    rows = np.flatnonzero(agents.leaving == Leaving.TO_RESPAWN)
    leavers = [
        agents.emitter[rows],
        agents.number[rows],
        agents.life[rows] + 1,
        np.full(len(rows), world.tick),
    ]
    world.waiting = np.concatenate([world.waiting, np.stack(leavers, axis=1)])
    world.agents = agents.where(agents.leaving == Leaving.NO)


def _respawned(world: World) -> list[Agents]:
    emitters, numbers, lives, left_at = world.waiting.T
    is_due = world.tick - left_at > _LEAST_WAIT
    if not is_due.any():
        return []
    grid = build_grid(world.agents)
    respawned = []
    for index in np.unique(emitters[is_due]):
        source = world.sources[index]
        rows = np.flatnonzero(is_due & (emitters == index))
        is_due[rows] = are_free(grid, source.homes(numbers[rows], world.time), source.widest, _WARNING)
        rows = rows[is_due[rows]]
        respawned.append(source.emit(numbers[rows], lives[rows], world.time))
    world.waiting = world.waiting[~is_due]
    return respawned

"""The agents who will be born at fixed positions: in seats, in formations, and in locked crowds."""

from typing import NamedTuple

import numpy as np

from ..agents.agents import Agents
from ..base.arrays import Ints
from ..base.clock import DT, tick_at
from ..emitters.agent_source import AgentSource
from ..recording.splicing import motion_of
from ..scene.density import is_scattered
from .world import World


class ComingBirths(NamedTuple):
    """Some of one emitter's agents as they will be born, with the tick of each birth."""

    source: AgentSource
    agents: Agents
    ticks: Ints


class ReservedPlaces:
    """The coming births on foot that others must leave room for. It is made before the first tick."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.scatters = np.array([is_scattered(each) for each in world.scene.emitters])  # by emitter
        found = (_births_of(world, source) for source in world.agent_sources if not source.is_aloft)
        self._births = [each for each in found if each and len(each.ticks)]
        self._spans = np.array([(each.ticks.min(), each.ticks.max()) for each in self._births]).reshape(-1, 2)

    def within(self, seconds: float) -> list[ComingBirths]:
        """Returns the births that are due after this tick, and within so many seconds."""
        found: list[ComingBirths] = []
        now, (first, last) = self._world.tick, self._spans.T
        for index in np.flatnonzero((last > now) & (first <= now + seconds / DT)).tolist():
            source, agents, ticks = births = self._births[index]
            if (is_due := (ticks > now) & (ticks <= now + seconds / DT)).any():
                due = births if is_due.all() else ComingBirths(source, agents.subset(is_due), ticks[is_due])
                found.append(due)
        return found


def _births_of(world: World, source: AgentSource) -> ComingBirths | None:
    """Returns an emitter's births after the first tick, or None unless their positions are fixed."""
    emitter = source.emitter
    if emitter.lock:
        motion = motion_of(emitter.lock)
        frames, columns = np.nonzero(motion.alive[1:] & ~motion.alive[:-1])
        numbers = emitter.lock.birth_number[columns]
        entities = world.entity_index.first_agents[source.index] + numbers
        positions = motion.position[frames + 1, columns]
        agents = source.new_agents(numbers, entities, source.keys(numbers), positions, 0.0)
        agents.position = agents.position.astype(float)
        agents.heading = motion.heading[frames + 1, columns].astype(float)
        times = [world.scene.time_of(emitter.lock.first_frame + 1 + frame) for frame in frames.tolist()]
        return ComingBirths(source, agents, np.array(list(map(tick_at, times)), np.int64))
    if emitter.rate or is_scattered(emitter) or tick_at(source.start_time) <= world.tick:
        return None
    numbers = source.first_numbers()
    ticks = np.full(len(numbers), tick_at(source.start_time))
    return ComingBirths(source, source.emit(numbers, 0 * numbers, source.start_time), ticks)

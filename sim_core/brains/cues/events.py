"""Runs events on their frames, and zones' effects on the agents that enter and leave them."""

import math

import numpy as np

from ...base.clock import DT, TICK_EPSILON
from ...environment.targets import Leaving
from ...language.call import Call
from ...scene.timeline import Event
from ...world.world import World
from .compiled_cues import CompiledCues


def run_events(world: World, cues: CompiledCues) -> None:
    """Runs the events that are due on this tick. Each sees what those before it have done."""
    for event, agent_filter, script in cues.events:
        for _ in range(_times_due(world, event)):
            world.take_snapshot()
            if agent_filter:
                script.run(world, agent_filter.select(world, np.arange(len(world.agents))))
            else:
                for _, activity in script.parts:
                    activity(Call(world, world.static_entities, np.array([world.entity_index.world])))
            world.deferred_writes.apply()


def _times_due(world: World, event: Event) -> int:
    """Returns how often an event is due on this tick.

    A frame's tick is the last that is not after it, so that the frame shows what has happened.
    """
    frames = (world.scene.frame_at((tick - TICK_EPSILON) * DT) for tick in (world.tick, world.tick + 1))
    counts = (math.ceil((frame - event.frame) / event.period) for frame in frames)
    before, by_now = (min(max(count, 0), event.count) for count in counts)
    return by_now - before


def update_zones(world: World, cues: CompiledCues) -> None:
    """Counts the agents in each zone, applies its removal, and runs its enter and leave code."""
    agents = world.agents
    for name, zone in world.controls.zones.items():
        is_inside = np.zeros(len(agents), bool)
        if world.is_active(name):
            is_heeded = zone.is_heeded.take(agents.emitter)
            is_inside = zone.contains_bodies(agents.position, world.time) & is_heeded
        row = world.entity_index.entities[name]
        world.static_entities.properties["count"][row] = np.count_nonzero(is_inside)
        if zone.form.effect == "remove":
            agents.leaving[is_inside] = Leaving.FOR_GOOD
        if name in cues.triggers:
            was_inside = agents.control_state[name] > 0
            agents.control_state[name] = is_inside * 1.0
            crossings = is_inside > was_inside, is_inside < was_inside
            for script, has_crossed in zip(cues.triggers[name], crossings, strict=True):
                if has_crossed.any():
                    world.take_snapshot()
                    script.run(world, np.flatnonzero(has_crossed))
                    world.deferred_writes.apply()

"""Brain functions by which agents get on and off mounts, and know of their riders."""

import numpy as np

from ..agents.ride_columns import Ride
from ..base.arrays import Bools, Ints
from ..base.columns import NONE
from ..language.call import Call
from ..language.registry import Registry
from ..riding import attaching
from ..world.world import World


def register(registry: Registry) -> None:
    registry.topic = "Riding"
    action = registry.for_agents.action

    @action("mount", entity="entity")
    def mount(call: Call, entities: Ints) -> None:
        """Walks to the entity, which waits, gets on, and stays on. Nothing happens if it has no free seat,
        or if the agent is riding already."""
        entities = np.where(call.world.snapshot.slots(entities) == NONE, NONE, entities)
        attaching.send_to_mount(call.world, call.rows[~call.is_aloft], entities[~call.is_aloft])

    @action("dismount")
    def dismount(call: Call) -> None:
        """Stops the agent's mount, and gets off at its side."""
        if call.agents.has_riders:
            attaching.dismount(call.world, call.rows)

    @action("fall_off")
    def fall_off(call: Call) -> None:
        """The agent is thrown from its mount. It lies for a moment, and gets up."""
        if call.agents.has_riders:
            attaching.throw(call.world, call.rows)

    @registry.sense("mount_of", "entity", rider="entity")
    def mount_of(call: Call, entities: Ints) -> Ints:
        """What the agent is riding, or None. `mount_of(self)` is true while the caller rides."""
        riders, mounts = _seated(call.world)
        return _looked_up(riders, mounts, entities)

    @registry.sense("rider_of", "entity", mount="entity")
    def rider_of(call: Call, entities: Ints) -> Ints:
        """Who is in the entity's first seat that is taken, or None."""
        riders, mounts = _seated(call.world)
        return _looked_up(mounts, riders, entities)


def _seated(world: World) -> tuple[Ints, Ints]:
    """Returns the entity numbers of the riders and of their mounts, in the order of their seats."""
    agents = world.agents
    if not agents.has_riders:
        return agents.entity[:0], agents.entity[:0]
    is_seated: Bools = (agents.ride_stage == Ride.SEATED) | (agents.ride_stage == Ride.HALTING)
    rows = np.flatnonzero(is_seated)[np.argsort(agents.ride_seat[is_seated], kind="stable")]
    return agents.entity[rows], agents.carrier[rows]


def _looked_up(keys: Ints, values: Ints, wanted: Ints) -> Ints:
    """Returns the value of each wanted key's first entry, or NONE."""
    table = np.full(max(keys.max(initial=0), wanted.max(initial=0)) + 2, NONE)
    table[keys[::-1]] = values[::-1]
    table[NONE] = NONE
    return table[wanted]

"""Brain functions by which agents fall, knock each other down, get up, and know who is down."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import forward_of, unit, xy_lengths
from ..falling import blows
from ..language.call import Call
from ..language.registry import Registry

_HARDEST = 50.0  # m/s


def register(registry: Registry) -> None:
    registry.topic = "Falling"
    action = registry.for_agents.action

    @action("fall")
    def fall(call: Call) -> None:
        """The agent goes limp, whatever it was doing, and stays down until it calls `get_up`."""
        fall_for(call, np.full(call.count, np.inf))

    @action("fall_for", seconds="number")
    def fall_for(call: Call, seconds: Floats) -> None:
        """The agent goes limp, lies still for so many seconds, and gets up."""
        if call.agents.has_falls:
            blows.collapse(call.world, call.rows, seconds)
            call.agents.is_own_fall[call.rows] = ~call.agents.is_down[call.rows]

    @action("get_up")
    def get_up(call: Call) -> None:
        """The agent gets up as soon as it lies still. Nothing happens if it is not down, or is dead."""
        blows.get_up(call.world, call.rows[call.agents.is_down[call.rows]])

    @action("stagger", velocity="vector")
    def stagger(call: Call, velocity: Floats) -> None:
        """The agent reels a step or two, as if it were pushed at this velocity."""
        blows.stagger(call.world, call.rows, velocity.clip(-_HARDEST, _HARDEST))

    @registry.shown_as("Shove {entity} at {speed}", speed={"default": 1.5}).action(
        "shove", entity="entity", speed="number"
    )
    def shove(call: Call, entities: Ints, speed: Floats) -> None:
        """Pushes another agent away from the caller. Below 2.2 m/s it staggers. From there on it falls,
        and gets up again."""
        blows.hit(call.world, *_pushes(call, entities, speed))

    @registry.shown_as("Knock {entity} down at {speed}", speed={"default": 2}).action(
        "knock_down", entity="entity", speed="number"
    )
    def knock_down(call: Call, entities: Ints, speed: Floats) -> None:
        """Throws another agent away from the caller. It stays down, unless its own brain calls `get_up`."""
        blows.knock_down(call.world, *_pushes(call, entities, speed))

    @registry.sense("is_down", "boolean", entity="entity")
    def is_down(call: Call, entities: Ints) -> Bools:
        """True from when the entity falls until it is on its feet again. A brain that asks this goes on
        thinking while its own agent is down."""
        agents = call.world.agents
        return np.isin(entities, agents.entity[agents.is_down])


def _pushes(call: Call, entities: Ints, speed: Floats) -> tuple[Ints, Floats]:
    """Returns the rows of those entities that are agents and are up, and a push away from each caller."""
    snapshot, agents = call.world.snapshot, call.world.agents
    slots = snapshot.slots(entities)
    is_chosen = (slots != NONE) & (slots >= snapshot.first_agent)
    is_chosen[is_chosen] = ~agents.is_down[slots[is_chosen] - snapshot.first_agent]
    call, rows = call.subset(is_chosen), slots[is_chosen] - snapshot.first_agent
    ways = (call.seen(agents.position[rows]) - call.position) * [1, 1, 0]
    ways = np.where((xy_lengths(ways) > 1e-6)[:, None], unit(ways), forward_of(call.heading))
    return rows, ways * speed[is_chosen, None].clip(-_HARDEST, _HARDEST)

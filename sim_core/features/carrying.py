"""Brain functions by which agents pick up, carry, hand over and put down items."""

import numpy as np

from ..agents.item_columns import Handling
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..carrying import orders
from ..carrying.resting import nearest_loose_items
from ..language.call import Call
from ..language.registry import Registry
from ..riding.carriers import rows_of


def register(registry: Registry) -> None:
    registry.topic = "Carrying"
    action = registry.for_agents.action

    @action("pick_up", item="entity")
    def pick_up(call: Call, items: Ints) -> None:
        """Walks to an item, or to any other agent, picks it up, and carries it from then on. Nothing happens
        if the caller's hands are full, or another has claimed it."""
        orders.fetch(call.world, call.rows, items)

    @action("grab", item="entity")
    def grab(call: Call, items: Ints) -> None:
        """The same at once, from where it is, as a dog snaps up a ball. `release` drops it."""
        orders.grab(call.world, call.rows, items)

    @action("put_down")
    def put_down(call: Call) -> None:
        """Puts what it carries in front of it, on the floor or on a table."""
        orders.deliver(call.world, call.rows)

    @action("put_down", point="vector")
    def put_down_at_point(call: Call, points: Floats) -> None:
        """Takes what it carries to a point, and puts it on the nearest free spot there."""
        orders.deliver(call.world, call.rows, call.seen(points))

    @action("put_down", entity="entity")
    def put_down_at_entity(call: Call, entities: Ints) -> None:
        """The same, at an entity."""
        slots = call.world.snapshot.slots(entities)
        exists = slots != NONE
        orders.deliver(call.world, call.rows[exists], call.world.snapshot.position[slots[exists]])

    @action("hand_over", receiver="entity")
    def hand_over(call: Call, receivers: Ints) -> None:
        """Takes what it carries to another agent, who waits for it and takes it. Nothing happens if that
        one's hands are full."""
        orders.offer(call.world, call.rows, receivers)

    @registry.sense("item_of", "entity", carrier="entity")
    def item_of(call: Call, entities: Ints) -> Ints:
        """What the agent is carrying, or None. `item_of(self)` is true once the caller has picked one up."""
        agents, rows = call.world.agents, rows_of(call.world, entities)
        if not agents.has_items:
            return np.full(len(rows), NONE)
        stages = Handling.HOLDING, Handling.DELIVERING, Handling.MEETING, Handling.LOWERING, Handling.GIVING
        return np.where((rows != NONE) & np.isin(agents.handling[rows], stages), agents.item[rows], NONE)

    @registry.sense("is_handling", "boolean", agent="entity")
    def is_handling(call: Call, entities: Ints) -> Bools:
        """True while the agent is busy fetching, lifting, handing over or putting down an item."""
        agents, rows = call.world.agents, rows_of(call.world, entities)
        if not agents.has_items:
            return np.zeros(len(rows), bool)
        return (rows != NONE) & (agents.handling[rows] > Handling.HOLDING)

    @registry.for_agents.sense("next_item", "entity")
    def next_item(call: Call) -> Ints:
        """The nearest item that nobody has claimed, and that was not put down by someone with this goal."""
        if not call.agents.has_items:
            return np.full(call.count, NONE)
        return nearest_loose_items(call.world, call.rows)

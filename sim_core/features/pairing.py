"""Brain functions by which two agents act together: blows, blocks and handshakes."""

import numpy as np

from ..agents.pair_columns import LANDS, Role
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..language.call import Call
from ..language.registry import Registry
from ..pairing import orders
from ..pairing.paired_clips import paired_clips_of
from ..riding.carriers import rows_of


def register(registry: Registry) -> None:
    registry.topic = "Contact"
    action, sense = registry.for_agents.action, registry.for_agents.sense

    @action("strike", victim="entity")
    def strike(call: Call, victims: Ints) -> None:
        """Goes up to an agent, and strikes one blow with the clip Attack. The victim reels as it lands,
        whatever its brain. One that another is striking is waited for."""
        orders.order(call.world, call.rows, victims, Role.STRIKING)

    @action("strike", victim="entity", damage="number")
    def strike_to_wound(call: Call, victims: Ints, damage: Floats) -> None:
        """The same, and takes so much of the victim's `health`. At 0 it falls, and stays down. One that has
        no `health` falls from a damage of 1."""
        orders.order(call.world, call.rows, victims, Role.STRIKING, damage.clip(0))

    @action("block")
    def block(call: Call) -> None:
        """Turns to meet a blow with the clip Block, and takes no damage. It works while `is_attacked()`."""
        orders.block(call.world, call.rows)

    @action("shake_hands", partner="entity")
    def shake_hands(call: Call, partners: Ints) -> None:
        """Walks to another agent, who comes to meet it, and shakes its hand once."""
        orders.order(call.world, call.rows, partners, Role.SHAKING)

    @sense("is_engaged", "boolean")
    def is_engaged(call: Call) -> Bools:
        """True while it strikes, blocks, is struck or shakes hands, or is on its way to do so."""
        return orders.are_engaged(call.world, call.rows)

    @sense("is_attacked", "boolean")
    def is_attacked(call: Call) -> Bools:
        """True for one tick, as another begins to strike it. That is the time to `block()`."""
        return orders.are_attacked(call.world, call.rows)

    @sense("was_struck", "boolean")
    def was_struck(call: Call) -> Bools:
        """True for one tick, as a blow lands that it has not blocked."""
        agents = call.agents
        return (
            agents.struck_at[call.rows] == call.world.tick if agents.has_pairs else np.zeros(call.count, bool)
        )

    @sense("attacker", "entity")
    def attacker(call: Call) -> Ints:
        """Who is striking it now, or else the last who struck it, or None."""
        agents, rows = call.agents, call.rows
        if not agents.has_pairs:
            return np.full(call.count, NONE)
        return np.where(
            agents.pair_role[rows] >= Role.TARGET, agents.pair_partner[rows], agents.struck_by[rows]
        )

    @sense("fighting_distance", "number", entity="entity")
    def fighting_distance(call: Call, entities: Ints) -> Floats:
        """About how far apart it and this agent stand to trade blows, by their sizes and their reach."""
        others = rows_of(call.world, entities)
        return paired_clips_of(call.world).fighting_distances(
            call.rows, np.where(others == NONE, call.rows, others)
        )

    @sense("at_contact", "boolean")
    def at_contact(call: Call) -> Bools:
        """True for one tick, as its clip comes to its moment of contact."""
        agents, passes = call.agents, call.world.playback.has_just_touched(call.agents, call.rows)
        if not agents.has_pairs:
            return passes
        is_acting = agents.pair_role[call.rows] != Role.FREE
        return np.where(is_acting, agents.pair_ticks[call.rows, LANDS] == call.world.tick, passes)

    @sense("clip_reach", "number")
    def clip_reach(call: Call) -> Floats:
        """How many metres from its position its clip reaches at its contact, or 0 if it has none."""
        agents, rows = call.agents, call.rows
        return call.world.playback.clips.reach[agents.character[rows], agents.clip[rows]] * agents.size[rows]

"""Brain functions for what entities know of themselves and each other, claims, spawning and removing."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.errors import RefusedActionError
from ..base.vectors import forward_of
from ..environment.targets import Leaving
from ..language.call import Call, check_coordinates
from ..language.registry import Registry
from ..world.world import SpawnRequest
from .maths import transform_matrices


def register(registry: Registry) -> None:
    registry.topic = "Entities"
    _register_pose_variables(registry)
    _register_queries(registry)
    registry.topic = "Claims"
    _register_claims(registry)
    registry.topic = "Spawning and removing"
    _register_spawning(registry)


def _register_pose_variables(registry: Registry) -> None:
    @registry.variable("self", "entity")
    def itself(call: Call) -> Ints:
        """The entity whose code this is."""
        return call.entities

    @registry.variable("position", "vector")
    def position(call: Call) -> Floats:
        """The caller's position, in metres."""
        return call.position

    @registry.variable("velocity", "vector")
    def velocity(call: Call) -> Floats:
        """The caller's velocity, in metres a second."""
        return call.velocity

    @registry.variable("heading", "number")
    def heading(call: Call) -> Floats:
        """The direction that the caller faces, in radians from +X, between -π and π."""
        return call.heading

    @registry.variable("forward", "vector")
    def forward(call: Call) -> Floats:
        """The direction that the caller faces, as a vector of length 1."""
        return forward_of(call.heading)

    @registry.variable("matrix", "matrix")
    def matrix(call: Call) -> Floats:
        """The caller's position and heading: `matrix @ vector(2, 0, 0)` is the point 2 m ahead."""
        return transform_matrices(call.position, call.heading)


def _register_queries(registry: Registry) -> None:
    @registry.function("entity", "entity", name="entity")
    def entity(named: Ints) -> Ints:
        """The entity of this name. The name in quotes is enough wherever an entity is expected."""
        return named

    @registry.sense("in_group", "boolean", entity="entity", group="group")
    def in_group(call: Call, entities: Ints, group: str) -> Bools:
        """True if the entity belongs to the group."""
        snapshot, index = call.world.snapshot, call.world.entity_index
        slots = snapshot.slots(entities)
        return index.class_mask(index.groups[group])[snapshot.entity_class[slots]] & (slots != NONE)

    @registry.sense("in_state", "boolean", entity="entity", state="state")
    def in_state(call: Call, entities: Ints, state: str) -> Bools:
        """True if this state is in the entity's call stack: `"clap"`, `"loop"` and `"clap/loop"` all
        match `clap/loop`."""
        snapshot = call.world.snapshot
        slots = snapshot.slots(entities)
        return call.world.entity_index.stacks_with(state)[snapshot.state[slots]] & (slots != NONE)


def _register_claims(registry: Registry) -> None:
    @registry.action("claim", "boolean", entity="entity")
    def claim(call: Call, entities: Ints) -> Bools:
        """Bids for the entity, and gives True if the caller holds it. When the tick ends, a free entity
        goes to the nearest bidder alone, who holds it until releasing it or leaving the shot. A goal
        brain's `claim_order` comes before nearness."""
        snapshot, holders = call.world.snapshot, holder(call, entities)
        slots, is_held = snapshot.slots(entities), holders == call.entities
        bids = np.flatnonzero((slots != NONE) & ~is_held)
        bidders = call.subset(bids)
        distances = np.linalg.norm(snapshot.position[slots[bids]] - bidders.position, axis=1)
        draws = random_numbers.uniform(bidders.keys, "claim", call.world.tick)
        orders = np.zeros(bidders.count)
        if (has_order := call.world.entity_index.have_goals[bidders.table.entity_class[bidders.rows]]).any():
            orders[has_order] = bidders.table.column("claim_order")[bidders.rows[has_order]]
        call.world.deferred_writes.claim(slots[bids], bidders.entities, orders, distances, draws)
        return is_held

    @registry.action("release", entity="entity")
    def release(call: Call, entities: Ints) -> None:
        """Lets go of the entity when the tick ends, and takes back the caller's bid for it."""
        slots = call.world.snapshot.slots(entities)
        call.world.deferred_writes.release(slots[slots != NONE], call.entities[slots != NONE])

    @registry.sense("holder", "entity", entity="entity")
    def holder(call: Call, entities: Ints) -> Ints:
        """Whoever has claimed the entity and holds it, or None."""
        slots = call.world.snapshot.slots(entities)
        return np.where(slots == NONE, NONE, call.world.snapshot.holder[slots])


def _register_spawning(registry: Registry) -> None:
    @registry.action("spawn", emitter="emitter")
    def spawn_here(call: Call, emitter: str) -> None:
        """From the next tick there is one more agent of this emitter, where the caller is. Its `spawner` is
        the caller."""
        spawn_at(call, emitter, call.position)

    @registry.action("spawn", emitter="emitter", point="vector")
    def spawn_at(call: Call, emitter: str, point: Floats) -> None:
        """Adds one more agent of this emitter from the next tick, at a point."""
        check_coordinates(point)
        world = call.world
        occasion = random_numbers.key_of(call.site.key, world.tick, call.depth)
        keys = random_numbers.joined_keys(call.keys, np.array([occasion], np.uint64))
        index, location = world.entity_index.emitters[emitter], call.site.problem
        world.spawns.append(SpawnRequest(index, keys, call.entities, point, call.heading, location))

    @registry.for_agents.action("remove")
    def remove_self(call: Call) -> None:
        """Leaves the shot for good when this tick ends."""
        call.agents.leaving[call.rows] = Leaving.FOR_GOOD

    @registry.action("remove", agent="entity")
    def remove_other(call: Call, entities: Ints) -> None:
        """Takes another agent out of the shot for good when this tick ends."""
        snapshot = call.world.snapshot
        slots = snapshot.slots(entities)
        slots = slots[slots != NONE]
        if (slots < snapshot.first_agent).any():
            who = call.world.entity_index.describe(slots.min())
            raise RefusedActionError(f"{who} is no agent, and cannot be removed.")
        call.world.agents.leaving[slots - snapshot.first_agent] = Leaving.FOR_GOOD

    @registry.for_agents.action("respawn")
    def respawn(call: Call) -> None:
        """Leaves the shot when this tick ends, to come back at its start. A spawned agent stays away."""
        leaving = call.agents.leaving
        leaving[call.rows[leaving[call.rows] == Leaving.NO]] = Leaving.TO_RESPAWN

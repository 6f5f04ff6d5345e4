"""What brains can read from the placed controls, and how they follow them."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..environment.controls.maps import channel_of
from ..language.call import Call, check_within_reach
from ..language.registry import Registry
from ..motion.carried_agents import bind
from ..motion.control_effects import ahead_of, shares_along
from ..motion.steering.patterns import way_along
from ..scene.controls import CHANNELS
from ..senses.sample_map_slots import spots_of
from ..world.world import Carry


def register(registry: Registry) -> None:
    registry.topic = "Maps and fields"
    for channel in CHANNELS:
        _register_channel(registry, channel)
    _register_fields(registry)
    registry.topic = "Zones, guides and steered entities"
    _register_zones(registry)
    _register_leads(registry)


def _register_channel(registry: Registry, channel: str) -> None:
    def there(call: Call, name: str, point: Floats) -> Floats:
        world = call.world
        low, high = (world.everyone.column(end)[world.directory.entities[name]] for end in ("low", "high"))
        return low + (high - low) * channel_of(world.controls.maps[name].colours(point, world.time), channel)

    def here(call: Call, name: str) -> Floats:
        return there(call, name, call.position)

    here.__doc__ = there.__doc__ = "Of a parameter map, here or at a point: from its `low` to its `high`."
    registry.sense(channel, "number", map="map")(here)
    registry.sense(channel, "number", map="map", point="vector")(there)


def _register_fields(registry: Registry) -> None:
    @registry.sense("flow", "vector", field="field")
    def flow_here(call: Call, name: str) -> Floats:
        """A vector field's arrow, here or at a point."""
        return flow(call, name, call.position)

    @registry.sense("flow", "vector", field="field", point="vector")
    def flow(call: Call, name: str, point: Floats) -> Floats:
        """A vector field's arrow, here or at a point."""
        return call.world.controls.fields[name].vectors(point, call.time)

    @registry.for_agents.action("follow_flow", field="field", speed="number")
    def follow_flow(call: Call, name: str, speed: Floats) -> None:
        """Wishes for the arrow just ahead of it, times the speed."""
        call.wish(flow(call, name, ahead_of(call.world, call.rows)) * speed[:, None])

    @registry.for_agents.sense("spot", "vector", sample_map="sample_map")
    def spot(call: Call, name: str) -> Floats:
        """A point of the sample map that is its alone, for `arrive`. Points are swapped so that nobody is in
        another's way. With none left, its own position."""
        return spots_of(call, name)


def _register_zones(registry: Registry) -> None:
    @registry.sense("inside", "boolean", zone="zone")
    def inside(call: Call, name: str) -> Bools:
        """Its body, or a point, is in the zone."""
        return call.world.controls.zones[name].holds_bodies(call.position, call.time)

    @registry.sense("inside", "boolean", zone="zone", point="vector")
    def point_inside(call: Call, name: str, point: Floats) -> Bools:
        """Its body, or a point, is in the zone."""
        return call.world.controls.zones[name].holds(point, call.time)

    @registry.sense("bounced", "vector", zone="zone", velocity="vector")
    def bounced(call: Call, name: str, velocity: Floats) -> Floats:
        """The velocity, mirrored at any wall through which it would leave the zone in this tick."""
        return call.world.controls.zones[name].bounced(call.position, velocity, call.time, call.dt)


def _register_leads(registry: Registry) -> None:
    action = registry.for_agents.action

    @action("follow_guide", guide="guide", speed="number")
    def follow_guide(call: Call, name: str, speed: Floats) -> None:
        """Wishes to join the guide from anywhere, and to go along it as far as its end."""
        call.wish(way_along(call, name) * speed[:, None])

    @registry.for_agents.sense("progress", "number", guide="guide")
    def progress(call: Call, name: str) -> Floats:
        """How far the guide has led it: 0 while it is not on it, and 1 past the end."""
        return shares_along(call.world, call.world.controls.guides[name], call.rows)

    @action("bind", entity="entity")
    def bind_to(call: Call, entities: Ints) -> None:
        """For this tick it goes where the entity goes, through anything, once it has caught up."""
        bind(call, entities, np.zeros((call.count, 3)))

    @action("bind", entity="entity", offset="vector")
    def bind_beside(call: Call, entities: Ints, offset: Floats) -> None:
        """The same, so far ahead of it and to its left."""
        bind(call, entities, offset)

    @action("move_to", point="vector")
    def move_to(call: Call, point: Floats) -> None:
        """It is there when this tick ends, also in the air, whatever is in the way."""
        check_within_reach(point)
        call.world.carries.append(Carry(call.rows, point, call.agents.heading[call.rows]))

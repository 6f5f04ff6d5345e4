"""Brain functions that read and follow controls: maps, fields, sample maps, zones, guides and binding."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..environment.controls.maps import channel_of
from ..language.call import Call, check_coordinates
from ..language.registry import Registry
from ..motion.control_effects import predicted_positions, progress_along_guide
from ..motion.steering.patterns import guide_directions
from ..riding.binding import bind
from ..scene.controls import CHANNELS
from ..senses.sample_map_spots import assign_spots
from ..world.world import Carry


def register(registry: Registry) -> None:
    registry.topic = "Maps and fields"
    for channel in CHANNELS:
        _register_map_channel_sense(registry, channel)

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
        """Moves along the vector field: the desired velocity is the arrow just ahead, times the speed."""
        call.wish(flow(call, name, predicted_positions(call.world, call.rows)) * speed[:, None])

    @registry.for_agents.sense("spot", "vector", sample_map="sample_map")
    def spot(call: Call, name: str) -> Floats:
        """The agent's own point of the sample map, for `arrive`. Points are swapped so that nobody is in
        another's way. If none is left, it is the agent's position."""
        return assign_spots(call, name)

    registry.topic = "Zones, guides and steered entities"
    _register_zones_and_guides(registry)

    registry.topic = "Alarms"

    @registry.for_agents.shown_as("Is alarmed").sense("alarmed", "boolean")
    def alarmed(call: Call) -> Bools:
        """True from when the agent reacts to an alarm, to flee or to gather, until it has calmed down."""
        agents = call.agents
        return agents.alarm[call.rows] != NONE if call.world.controls.alarms else np.zeros(call.count, bool)


def _register_map_channel_sense(registry: Registry, channel: str) -> None:
    def at_point(call: Call, name: str, point: Floats) -> Floats:
        """A parameter map's value here or at a point, from its `low` to `high`."""
        world = call.world
        low, high = (world.snapshot.column(end)[world.entity_index.entities[name]] for end in ("low", "high"))
        return low + (high - low) * channel_of(world.controls.maps[name].colours(point, world.time), channel)

    def at_caller(call: Call, name: str) -> Floats:
        """A parameter map's value here or at a point, from its `low` to `high`."""
        return at_point(call, name, call.position)

    registry.sense(channel, "number", map="map")(at_caller)
    registry.sense(channel, "number", map="map", point="vector")(at_point)


def _register_zones_and_guides(registry: Registry) -> None:
    @registry.sense("inside", "boolean", zone="zone")
    def inside(call: Call, name: str) -> Bools:
        """True if the caller's body, or a point, is in the zone."""
        return call.world.controls.zones[name].contains_bodies(call.position, call.time)

    @registry.sense("inside", "boolean", zone="zone", point="vector")
    def point_inside(call: Call, name: str, point: Floats) -> Bools:
        """True if the caller's body, or a point, is in the zone."""
        return call.world.controls.zones[name].contains(point, call.time)

    @registry.sense("bounced", "vector", zone="zone", velocity="vector")
    def bounced(call: Call, name: str, velocity: Floats) -> Floats:
        """The velocity, mirrored at any wall through which it would leave the zone in this tick."""
        return call.world.controls.zones[name].bounced(call.position, velocity, call.time, call.dt)

    @registry.for_agents.action("follow_guide", guide="guide", speed="number")
    def follow_guide(call: Call, name: str, speed: Floats) -> None:
        """Joins the guide from anywhere, and goes along it as far as its end."""
        call.wish(guide_directions(call, name) * speed[:, None])

    @registry.for_agents.sense("progress", "number", guide="guide")
    def progress(call: Call, name: str) -> Floats:
        """How far along the guide the agent is: 0 while it is not on the guide, and 1 past the end."""
        return progress_along_guide(call.world, call.world.controls.guides[name], call.rows)

    @registry.for_agents.action("bind", entity="entity")
    def bind_to(call: Call, entities: Ints) -> None:
        """For this tick the agent goes where the entity goes, through anything, once it has caught up.
        Bound to another agent, it rides on it, and an entity that is off the ground carries it."""
        bind(call, entities, np.zeros((call.count, 3)))

    @registry.for_agents.action("bind", entity="entity", offset="vector")
    def bind_beside(call: Call, entities: Ints, offset: Floats) -> None:
        """Binds the agent at an offset from the entity: X metres ahead of it, and Y to its left. With a Z
        above 0, it is carried at that height."""
        bind(call, entities, offset)

    @registry.for_agents.action("move_to", point="vector")
    def move_to(call: Call, point: Floats) -> None:
        """Puts the agent at the point when this tick ends, even in the air, whatever is in the way."""
        check_coordinates(point)
        rows, agents = call.rows, call.agents
        call.world.carries.append(Carry(rows, point, agents.heading[rows], agents.holder[rows]))

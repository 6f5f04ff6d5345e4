"""Reynolds's steering patterns for one agent. Each gives a change of velocity, for `steer`."""

from collections.abc import Callable

import numpy as np

from ...base import random_numbers
from ...base.arrays import Floats, Ints, put_rows
from ...base.vector_kernels import norms, shortened
from ...base.vectors import as_complex, dots, forward_of, left_of, unit
from ...language.call import Call
from ...language.registry import Registry
from ...scene.bodies_and_senses import KINEMATIC, POINT_MASS
from ..control_effects import bearing_on
from ..vehicle_model import LAST_MOMENT, have_body
from .pattern_context import Steerers, pattern

_BRAKING, _SETTLING_TIME = 1.5, 1.0  # m/s², and seconds for the last stretch
_FARTHEST_GUESS = 3.0  # seconds
_FORESIGHT = 0.6  # seconds
_CONTAINING = 2.0  # seconds ahead at which it notices that it would leave
_WANDER_RATE = 0.5  # turns of mind in a second
_IN_THE_WAY = 1.5  # seconds ahead of a leader


def register(registry: Registry) -> None:
    registry.topic = "Steering"
    _register_combining(registry)
    _register_points(registry)
    _register_quarry(registry)
    _register_roaming(registry)


def _register_combining(registry: Registry) -> None:
    @registry.for_agents.tracing("steer").action("steer", change="vector")
    def steer(call: Call, change: Floats) -> None:
        """Wishes to change its velocity by so much, up to its `speed`. The patterns below give such changes,
        in m/s: weight and add them. Calls in one tick add up. A pattern for None is zero."""
        sums = call.world.worked_out
        if "steering" in sums:
            change = change + sums["steering"].take(call.rows, axis=0)
        else:
            sums["steering"] = np.zeros((len(call.agents), 3))
        put_rows(sums["steering"], call.rows, change)
        own, way_left = Steerers(call), np.full(call.count, np.inf)
        # A walker turns early for walls. Other bodies leave that to their patterns, until the last moment.
        if not own.is_aloft.all():
            is_late = have_body(call.world, POINT_MASS, KINEMATIC)[call.rows] & ~own.is_aloft
            way_left[is_late] = own.speed[is_late] * LAST_MOMENT
        call.wish(shortened(own.levelled(own.velocity + change), own.speed), way_left)
        call.trace("steer", change)

    def by_priority(call: Call, *changes: Floats) -> Floats:
        """As much of each in turn as is left of its `speed`: an urgent first one leaves the others none."""
        left, total = Steerers(call).speed, np.zeros((call.count, 3))
        for change in changes:
            total += (taken := shortened(change, left))
            left = np.maximum(left - norms(taken), 0)
        return total

    for count in (2, 3, 4):
        parameters = dict.fromkeys(("first", "second", "third", "fourth")[:count], "vector")
        registry.for_agents.sense("by_priority", "vector", **parameters)(by_priority)


def _register_points(registry: Registry) -> None:
    def add(name: str, change: Callable[[Steerers, Floats], Floats], explanation: str) -> None:
        def of_entity(own: Steerers, entities: Ints) -> Floats:
            ways, _, is_somebody = own.others(entities)
            return change(own, ways) * is_somebody[:, None]

        def of_point(own: Steerers, point: Floats) -> Floats:
            return change(own, own.way_to(point))

        of_entity.__doc__ = of_point.__doc__ = explanation
        pattern(registry, name, entity="entity")(of_entity)
        pattern(registry, name, point="vector")(of_point)

    add("seeking", Steerers.along, "Straight there, at its speed.")
    add("fleeing", _fleeing, "Straight away from it.")
    add("arrival", _arrival, "Straight there, slowing to a stop.")


def _register_quarry(registry: Registry) -> None:
    @pattern(registry, "pursuit", quarry="entity")
    def pursuit(own: Steerers, entities: Ints) -> Floats:
        """To where they would meet if it held its course, up to 3 seconds ahead."""
        ways, velocity, is_somebody = own.others(entities)
        seconds = _meeting_time(ways, velocity, own.speed)
        return own.along(ways + velocity * seconds[:, None]) * is_somebody[:, None]

    @pattern(registry, "evasion", pursuer="entity")
    def evasion(own: Steerers, entities: Ints) -> Floats:
        """Away from where it will be when they would be nearest, and so out of its path."""
        ways, velocity, is_somebody = own.others(entities)
        seconds = np.minimum(norms(ways) / np.maximum(norms(velocity) + own.speed, 1e-9), _FARTHEST_GUESS)
        return _fleeing(own, ways + velocity * seconds[:, None]) * is_somebody[:, None]

    @pattern(registry, "offset_pursuit", quarry="entity", offset="vector")
    def offset_pursuit(own: Steerers, entities: Ints, offset: Floats) -> Floats:
        """To keep a place so far ahead of it, to its left and above it."""
        ways, velocity, is_somebody = own.others(entities)
        headings = own.call.world.everyone.heading[own.call.world.everyone.slots(entities)]
        level = as_complex(offset) * np.exp(1j * headings)
        ways += own.levelled(np.column_stack([level.real, level.imag, offset[:, 2]]))
        return _arrival(own, ways, velocity) * is_somebody[:, None]

    @pattern(registry, "leader_following", leader="entity", behind="number")
    def leader_following(own: Steerers, entities: Ints, behind: Floats) -> Floats:
        """To a place so many metres behind it, and out of its way. Add `separation` for several."""
        everyone = own.call.world.everyone
        (ways, velocity, is_somebody), slots = own.others(entities), everyone.slots(entities)
        facing = forward_of(everyone.heading[slots])
        ahead = unit(velocity + 1e-3 * facing)
        along, width = -dots(ways, ahead), 3 * (own.own("radius") + everyone.column("radius")[slots])
        aside = -ways - ahead * along[:, None] - 1e-6 * left_of(ahead)
        is_in_way = (along > 0) & (along < width + _IN_THE_WAY * norms(velocity)) & (norms(aside) < width)
        change = _arrival(own, ways - ahead * behind[:, None], velocity)
        return np.where(is_in_way[:, None], own.along(aside), change) * is_somebody[:, None]


def _register_roaming(registry: Registry) -> None:
    @pattern(registry, "wandering", amount="number")
    def wandering(own: Steerers, amount: Floats) -> Floats:
        """Towards a point that drifts about ahead of it. At 1, up to a quarter turn away."""
        call = own.call
        turn, slope = (
            random_numbers.noise(keys, (call.time * _WANDER_RATE + random_numbers.uniform(keys))[:, None])
            * amount
            for keys in (random_numbers.joined_keys(call.keys, np.array([axis])) for axis in range(2))
        )
        heading = call.agents.heading[call.rows] + (turn * np.pi / 2).clip(-2, 2)
        return own.along(own.levelled(np.column_stack([np.cos(heading), np.sin(heading), slope / 2])))

    @pattern(registry, "cruising")
    def cruising(own: Steerers) -> Floats:
        """Straight on, at its speed."""
        return own.along(own.ahead)

    @pattern(registry, "migration", direction="vector")
    def migration(own: Steerers, direction: Floats) -> Floats:
        """That way at its speed, wherever it is: the migratory urge."""
        return own.along(own.levelled(direction))

    @pattern(registry, "flow_following", field="field")
    def flow_following(own: Steerers, name: str) -> Floats:
        """With the arrow just ahead of it, as far as that is long. Zero where there is none."""
        field = own.call.world.controls.fields[name]
        arrows = own.levelled(field.vectors(own.position + own.velocity * _FORESIGHT / 2, own.call.time))
        return own.along(arrows) * np.minimum(norms(arrows), 1)[:, None]

    @pattern(registry, "path_following", guide="guide")
    def path_following(own: Steerers, name: str) -> Floats:
        """On to the guide, and along it within its width. Zero past its end."""
        ways = way_along(own.call, name)
        return own.along(ways) * ways.any(axis=1, keepdims=True)

    @pattern(registry, "containment", zone="zone")
    def containment(own: Steerers, name: str) -> Floats:
        """Back inwards, if it would leave the zone within 2 seconds. Otherwise zero."""
        zone, time = own.call.world.controls.zones[name], own.call.time
        places = own.position.copy()
        places[~own.is_aloft, 2] = zone.basis(time).origin[2]
        pace = np.maximum(norms(own.velocity), own.speed)
        margins = own.own("radius") + pace * _FORESIGHT / 2
        back = own.levelled(
            zone.ways_in(places + own.velocity * _CONTAINING, time, margins)
            + zone.ways_in(places, time, margins)
        )
        inward, reach = unit(back), pace * _CONTAINING
        along = own.velocity - inward * np.minimum(dots(own.velocity, inward), 0)[:, None]
        # Dead on, it turns to the right.
        ways = along + (inward + 0.05 * left_of(inward)) * own.speed[:, None]
        return own.along(ways) * np.minimum(3 * norms(back) / np.maximum(reach, 1e-9), 1)[:, None]


def way_along(call: Call, guide: str) -> Floats:
    """Of length 1, or zero past its end."""
    world, ahead = call.world, np.zeros(len(call.agents))
    ahead[call.rows] = norms(call.velocity) * 1.5 * _FORESIGHT * call.is_aloft
    rows, found = bearing_on(world, world.controls.guides[guide], call.rows, np.inf, ahead)
    ways = np.zeros((len(call.agents), 3))
    ways[rows] = unit(np.column_stack([found.ways, found.grades * call.agents.is_aloft[rows]]))
    return ways[call.rows]


def _fleeing(own: Steerers, ways: Floats) -> Floats:
    """From its own spot, straight on."""
    return own.along(1e-9 * own.ahead - ways)


def _arrival(own: Steerers, ways: Floats, drift: Floats | float = 0.0) -> Floats:
    """`drift` is the velocity of the place."""
    distance = norms(ways)
    closing = np.minimum(np.sqrt(2 * _BRAKING * distance), distance / _SETTLING_TIME)
    return shortened(drift + unit(ways) * closing[:, None], own.speed) - own.velocity


def _meeting_time(ways: Floats, velocity: Floats, speed: Floats) -> Floats:
    """The first t at which |ways + velocity t| = speed t. With none, the time to where it is now."""
    square, receding = dots(ways, ways), dots(ways, velocity)
    root = np.sqrt(receding**2 + (speed**2 - dots(velocity, velocity)) * square)
    seconds = np.where(root > receding, square / (root - receding), np.sqrt(square) / np.maximum(speed, 1e-9))
    return np.minimum(seconds, _FARTHEST_GUESS)

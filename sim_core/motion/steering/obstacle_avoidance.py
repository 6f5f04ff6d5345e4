"""The steering patterns that keep clear of the set, of spheres and of other agents."""

from collections.abc import Iterator

import numpy as np

from ...agents.heights import middles_of
from ...base.arrays import Floats, Ints
from ...base.columns import NONE
from ...base.vector_kernels import norms
from ...base.vectors import dots, left_of, unit
from ...environment.solids.deflection import deflected
from ...environment.solids.queries import View
from ...environment.solids.solids import IN_AIR, IN_WATER, ON_FOOT
from ...language.registry import Registry
from ...scene.bodies_and_senses import SWIMMER
from ...spatial.nearest_neighbours import closest
from ..flying import view_of
from ..vehicle_model import have_body
from .pattern_context import Steerers, pattern

_FORESIGHT = 2.0  # seconds
_WATCHED = 12  # of the nearest
_BERTH = 1.5  # times the distance at which two touch
_SOONEST = 0.1  # seconds
_KEENNESS = 3.0


def register(registry: Registry) -> None:
    registry.topic = "Keeping clear"

    @pattern(registry, "repulsion", metres="number")
    def repulsion(own: Steerers, metres: Floats) -> Floats:
        """Away from the nearest part of the set: by its speed on touching, and by nothing from so far."""
        change, radius = np.zeros((own.call.count, 3)), own.own("radius")
        for rows, view, middles in _views(own):
            gaps, towards = view.nearest(middles, np.maximum(metres[rows], 0) + radius[rows])
            share = (1 - (gaps - radius[rows]) / np.maximum(metres[rows], 1e-9)).clip(0, 1)
            change[rows] = -towards * (share * own.speed[rows])[:, None]
        return change

    @pattern(registry, "obstacle_avoidance")
    def obstacle_avoidance(own: Steerers) -> Floats:
        """Along whatever of the set it would soon meet. Zero while its way is clear."""
        change, radius = np.zeros((own.call.count, 3)), own.own("radius")
        for rows, view, middles in _views(own):
            velocity, far = own.velocity[rows], np.full(len(rows), np.inf)
            is_level = not own.is_aloft[rows[0]]
            change[rows] = deflected(view, middles, radius[rows], velocity, velocity, far, is_level=is_level)
            change[rows] -= velocity
        return change

    @pattern(registry, "sphere_avoidance", group="group")
    def sphere_avoidance(own: Steerers, group: str) -> Floats:
        """Each member is a sphere of its `radius`. Of those that its body would meet within 2 seconds it
        takes the first, and heads for the nearest point that clears it. Zero while there is none."""
        call, everyone = own.call, own.call.world.everyone
        radii, body, pace = everyone.column("radius"), own.own("radius"), norms(own.velocity)
        change, middles = np.zeros((call.count, 3)), middles_of(call.agents, call.rows)
        widest = radii[call.group(group).members].max(initial=0)
        # Those on foot see a sphere from above, however high its middle is.
        for callers, others in call.neighbours(group, pace * _FORESIGHT + 2 * (widest + body)):
            slots = everyone.slots(others)
            ways = everyone.position[slots] - middles[callers]
            ways[:, 2] += radii[slots] * (slots >= everyone.first_agent)
            ways[:, 2] *= own.is_aloft[callers]
            ahead, reach = own.ahead[callers], radii[slots] + body[callers]
            along = dots(ways, ahead)
            aside = ahead * along[:, None] - ways
            met = along - np.sqrt(reach**2 - dots(aside, aside))
            threats = np.flatnonzero((along > 0) & (met < pace[callers] * _FORESIGHT))
            first = threats[np.lexsort((met[threats], callers[threats]))]
            first = first[np.diff(callers[first], prepend=NONE) != 0]
            clear = _to_rim(ways[first], ahead[first], reach[first] + body[callers[first]])
            change[callers[first]] = clear * own.speed[callers[first], None] - own.velocity[callers[first]]
        return change

    @pattern(registry, "collision_avoidance", group="group")
    def collision_avoidance(own: Steerers, group: str) -> Floats:
        """Aside from the first member that it would meet within 2 seconds, if both held their courses.
        Zero while there is none. It watches the nearest 12."""
        call, everyone = own.call, own.call.world.everyone
        slots = closest(
            call.group(group), call.slots, own.position, _WATCHED, np.inf, everyone.velocity
        ).slots
        soonest, change = np.full(call.count, _FORESIGHT), np.zeros((call.count, 3))
        for others in slots.T:
            ways = own.way_to(everyone.position.take(others, axis=0))
            closing = own.levelled(own.velocity - everyone.velocity.take(others, axis=0))
            berth = _BERTH * (own.own("radius") + everyone.column("radius")[others])
            seconds = np.maximum(dots(ways, closing), 0) / np.maximum(dots(closing, closing), 1e-9)
            # Dead in line, each goes to its right.
            miss = closing * seconds[:, None] - ways - 1e-6 * left_of(closing)
            needed = berth - norms(miss)
            rows = np.flatnonzero((others != NONE) & (needed > 0) & (seconds < soonest))
            pace = _KEENNESS * needed[rows] / np.maximum(seconds[rows], _SOONEST)
            soonest[rows], change[rows] = seconds[rows], unit(miss[rows]) * pace[:, None]
        return change


def _views(own: Steerers) -> Iterator[tuple[Ints, View, Floats]]:
    """Of the callers in each element, with their middles."""
    call = own.call
    swims = have_body(call.world, SWIMMER)[call.rows]
    for is_in, roles in ((~own.is_aloft, ON_FOOT), (swims, IN_WATER), (own.is_aloft & ~swims, IN_AIR)):
        if len(rows := np.flatnonzero(is_in)):
            yield rows, view_of(call.world, call.rows[rows], roles), middles_of(call.agents, call.rows[rows])


def _to_rim(ways: Floats, ahead: Floats, radius: Floats) -> Floats:
    """The direction that touches a sphere at the end of each way, on the side that is nearer to `ahead`."""
    towards = unit(ways)
    aside = unit(
        ahead - towards * dots(ahead, towards)[:, None] - 1e-6 * left_of(ahead + np.array([1e-9, 0, 0]))
    )
    sine = np.minimum(radius / np.maximum(norms(ways), 1e-9), 1)[:, None]
    return towards * np.sqrt(1 - sine**2) + aside * sine

"""The brain functions of sight."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.physics import GRAVITY
from ..base.vector_kernels import norms
from ..base.vectors import dots, unit
from ..environment.solids.solids import UNDERFOOT
from ..language.call import Call
from ..language.registry import Registry
from .memory import TRACES, notice
from .visibility import Eyes, figures_of

_MOST_RAYS = 256
_FARTHEST = 1e4  # metres
_GOLDEN_TURN = np.pi * (3 - np.sqrt(5))
# Where rays meet a figure, in halves of its width and height: three rows of three.
_ON_A_FIGURE = [(left, up) for left in (-2 / 3, 0, 2 / 3) for up in (-2 / 3, 0, 2 / 3)]


def register(registry: Registry) -> None:
    registry.topic = "Sight"
    seeing = registry.needing("sight").tracing("eyes", *TRACES)

    @seeing.sense("sees", "boolean", entity="entity")
    def sees(call: Call, entities: Ints) -> Bools:
        """Its middle, or a point, is within the caller's sight, and the set does not hide it."""
        slots = call.world.everyone.slots(entities)
        is_seen = eyes_of(call).see(np.arange(call.count), figures_of(call.world, slots)[0]) & (slots != NONE)
        notice(call, np.where(is_seen, entities, NONE))
        return is_seen

    @seeing.sense("sees", "boolean", point="vector")
    def sees_point(call: Call, point: Floats) -> Bools:
        """Its middle, or a point, is within the caller's sight, and the set does not hide it."""
        return eyes_of(call).see(np.arange(call.count), point)

    @seeing.sense("visibility", "number", entity="entity")
    def visibility(call: Call, entities: Ints) -> Floats:
        """How much of it is seen, from 0 to 1, by nine rays."""
        slots, eyes, rows = call.world.everyone.slots(entities), eyes_of(call), np.arange(call.count)
        middles, widths, heights = figures_of(call.world, slots)
        left, up = eyes.across(rows, middles)
        points = (
            middles + left * (x * widths)[:, None] + up * (y * heights)[:, None] for x, y in _ON_A_FIGURE
        )
        share = np.mean([eyes.see(rows, each) for each in points], axis=0) * (slots != NONE)
        notice(call, np.where(share > 0, entities, NONE))
        return share

    @seeing.sense("clearance", "number", direction="vector")
    def clearance(call: Call, direction: Floats) -> Floats:
        """Metres from its eyes to the set that way, up to its `sight_range`."""
        return _clear_along(eyes_of(call), unit(direction))

    @seeing.sense("clearest", "vector", rays="number")
    def clearest(call: Call, rays: Floats) -> Floats:
        """Samples its sight with so many rays, and gives the direction of the longest; of equals, the one
        most nearly ahead. On foot they are level."""
        eyes, best, longest = eyes_of(call), np.zeros((call.count, 3)), np.full(call.count, -1.0)
        for ways in _fan(call, eyes, rays):
            clear = _clear_along(eyes, ways) + 1e-6 * dots(ways, eyes.ahead)
            is_better = (clear > longest) & ways.any(axis=1)
            best[is_better], longest[is_better] = ways[is_better], clear[is_better]
        return best

    @seeing.sense("glimpsed", "entity", group="group", rays="number")
    def glimpsed(call: Call, group: str, rays: Floats) -> Ints:
        """The nearest member that one of those rays meets, or None. What lies between two is missed."""
        eyes, found, least = eyes_of(call), np.full(call.count, NONE), np.full(call.count, np.inf)
        fan = [(ways, _clear_along(eyes, ways)) for ways in _fan(call, eyes, rays)]
        for callers, others in call.neighbours(group, eyes.range):
            middles, widths, _ = figures_of(call.world, call.world.everyone.slots(others))
            off, is_met = middles - eyes.places[callers], np.zeros(len(callers), bool)
            off[:, 2] *= call.is_aloft[callers]
            for ways, clear in fan:
                along = dots(off, ways[callers])
                is_met |= (along > 0) & (along <= clear[callers]) & (dots(off, off) - along**2 <= widths**2)
            callers, others, distance = callers[is_met], others[is_met], norms(off[is_met])
            np.minimum.at(least, callers, distance)
            found[callers[distance == least[callers]]] = others[distance == least[callers]]
        notice(call, found)
        return found

    @registry.sense("bounce_height", "number", entity="entity")
    def bounce_height(call: Call, entities: Ints) -> Floats:
        """The top of its present arc, in metres above what lies under it; 0 as it rolls or rests. An entity
        reaches its `radius` below its position."""
        everyone = call.world.everyone
        slots = everyone.slots(entities)
        radius, middles = everyone.column("radius")[slots], everyone.position[slots]
        middles[:, 2] += np.where(slots >= everyone.first_agent, radius, 0) + 1e-3
        shares = call.world.view(UNDERFOOT).cast(middles, np.tile([0, 0, -_FARTHEST], (call.count, 1))).shares
        heights = np.maximum(np.where(np.isinf(shares), 0, shares * _FARTHEST - radius - 1e-3), 0)
        return (heights + everyone.velocity[slots, 2] ** 2 / (2 * GRAVITY)) * (slots != NONE)


def eyes_of(call: Call) -> Eyes:
    eyes = Eyes(call)
    call.trace("eyes", eyes.heights[:, None] * [0, 0, 1])
    return eyes


def _clear_along(eyes: Eyes, ways: Floats) -> Floats:
    reach = np.minimum(eyes.range, _FARTHEST)
    return np.minimum(eyes.shares(np.arange(len(ways)), ways * reach[:, None]), 1) * reach


def _fan(call: Call, eyes: Eyes, rays: Floats) -> list[Floats]:
    """Directions, evenly over each one's sight; zero beyond its own number of rays."""
    counts, fan, up = np.round(rays).clip(1, _MOST_RAYS), [], np.cross(eyes.ahead, eyes.left)
    tall = np.where(eyes.is_frustum, np.minimum(eyes.half_height / np.maximum(eyes.half_width, 1e-9), 1), 1)
    for ray in range(int(counts.max())):
        share = (ray + 0.5) / counts
        # Aloft they spiral out from the middle.
        off = np.arccos((1 - ray / counts * (1 - np.cos(eyes.half_width))).clip(-1, 1))
        off = np.where(call.is_aloft, off, (2 * share - 1) * eyes.half_width)[:, None]
        turn = (ray * _GOLDEN_TURN * call.is_aloft)[:, None]
        aside = eyes.left * np.cos(turn) + up * np.sin(turn) * tall[:, None]
        fan.append(unit(eyes.ahead * np.cos(off) + aside * np.sin(off)) * (ray < counts)[:, None])
    return fan

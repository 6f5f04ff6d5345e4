"""The brain functions of sight."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.physics import GRAVITY
from ..base.vector_kernels import norms
from ..base.vectors import dots, unit
from ..environment.solids.colliders import UNDERFOOT
from ..language.call import Call
from ..language.registry import Registry
from .memory import TRACES, remember_sensed
from .visibility import Eyes, body_extents

_MAX_RAYS = 256
_MAX_RANGE = 1e4  # metres
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
# The points on a body at which rays aim, in halves of its width and height: three rows of three.
_BODY_AIMS = [(left, up) for left in (-2 / 3, 0, 2 / 3) for up in (-2 / 3, 0, 2 / 3)]


def register(registry: Registry) -> None:
    registry.topic = "Sight"
    seeing = registry.needing("sight").tracing("eyes", *TRACES)

    @seeing.sense("sees", "boolean", entity="entity")
    def sees(call: Call, entities: Ints) -> Bools:
        """True if the entity's centre, or a point, is in the caller's sight and not hidden by the set."""
        slots = call.world.snapshot.slots(entities)
        is_seen = sees_point(call, body_extents(call.world, slots)[0]) & (slots != NONE)
        remember_sensed(call, np.where(is_seen, entities, NONE))
        return is_seen

    @seeing.sense("sees", "boolean", point="vector")
    def sees_point(call: Call, point: Floats) -> Bools:
        """True if the entity's centre, or a point, is in the caller's sight and not hidden by the set."""
        return eyes_of(call).see(np.arange(call.count), point)

    @seeing.sense("visibility", "number", entity="entity")
    def visibility(call: Call, entities: Ints) -> Floats:
        """How much of the entity the caller sees, from 0 to 1, measured with nine rays."""
        slots, eyes, rows = call.world.snapshot.slots(entities), eyes_of(call), np.arange(call.count)
        centers, widths, heights = body_extents(call.world, slots)
        left, up = eyes.view_axes(rows, centers)
        points = (centers + left * (x * widths)[:, None] + up * (y * heights)[:, None] for x, y in _BODY_AIMS)
        share = np.mean([eyes.see(rows, point) for point in points], axis=0) * (slots != NONE)
        remember_sensed(call, np.where(share > 0, entities, NONE))
        return share

    @seeing.sense("clearance", "number", direction="vector")
    def clearance(call: Call, direction: Floats) -> Floats:
        """Metres from the caller's eyes to the set in that direction, up to its `sight_range`."""
        return _clear_distances(eyes_of(call), unit(direction))

    @seeing.sense("clearest", "vector", rays="number")
    def clearest(call: Call, rays: Floats) -> Floats:
        """Samples its sight with so many rays, and gives the direction of the longest; of equals, the one
        most nearly ahead. On foot they are level."""
        eyes, best, longest = eyes_of(call), np.zeros((call.count, 3)), np.full(call.count, -1.0)
        for directions in _ray_fan(call, eyes, rays):
            clear = _clear_distances(eyes, directions) + 1e-6 * dots(directions, eyes.ahead)
            is_better = (clear > longest) & directions.any(axis=1)
            best[is_better], longest[is_better] = directions[is_better], clear[is_better]
        return best

    @seeing.sense("glimpsed", "entity", group="group", rays="number")
    def glimpsed(call: Call, group: str, rays: Floats) -> Ints:
        """The nearest member that one of so many rays of sight meets, or None. One between rays is missed."""
        eyes, found, nearest = eyes_of(call), np.full(call.count, NONE), np.full(call.count, np.inf)
        fan = [(directions, _clear_distances(eyes, directions)) for directions in _ray_fan(call, eyes, rays)]
        for callers, others in call.neighbours(group, eyes.range):
            centers, widths, _ = body_extents(call.world, call.world.snapshot.slots(others))
            off, is_met = centers - eyes.positions[callers], np.zeros(len(callers), bool)
            off[:, 2] *= call.is_aloft[callers]
            for directions, clear in fan:
                along = dots(off, directions[callers])
                is_met |= (along > 0) & (along <= clear[callers]) & (dots(off, off) - along**2 <= widths**2)
            callers, others, distance = callers[is_met], others[is_met], norms(off[is_met])
            np.minimum.at(nearest, callers, distance)
            found[callers[distance == nearest[callers]]] = others[distance == nearest[callers]]
        remember_sensed(call, found)
        return found

    @registry.sense("bounce_height", "number", entity="entity")
    def bounce_height(call: Call, entities: Ints) -> Floats:
        """The top of the entity's present arc, in metres above what lies under it; 0 as it rolls or rests.
        An entity reaches its `radius` below its position."""
        snapshot = call.world.snapshot
        slots = snapshot.slots(entities)
        radius, centers = snapshot.column("radius")[slots], snapshot.position[slots]
        centers[:, 2] += np.where(slots >= snapshot.first_agent, radius, 0) + 1e-3
        down = np.tile([0, 0, -_MAX_RANGE], (call.count, 1))
        shares = call.world.colliders_for(UNDERFOOT).cast_rays(centers, down).shares
        heights = np.maximum(np.where(np.isinf(shares), 0, shares * _MAX_RANGE - radius - 1e-3), 0)
        return (heights + snapshot.velocity[slots, 2] ** 2 / (2 * GRAVITY)) * (slots != NONE)


def eyes_of(call: Call) -> Eyes:
    """Returns the callers' eyes, and records their height for the debugger."""
    eyes = Eyes(call)
    call.trace("eyes", eyes.heights[:, None] * [0, 0, 1])
    return eyes


def _clear_distances(eyes: Eyes, directions: Floats) -> Floats:
    """Returns how many metres each caller can see in a direction."""
    reach = np.minimum(eyes.range, _MAX_RANGE)
    return np.minimum(eyes.hit_fractions(np.arange(len(directions)), directions * reach[:, None]), 1) * reach


def _ray_fan(call: Call, eyes: Eyes, rays: Floats) -> list[Floats]:
    """Returns ray directions, spread evenly over each caller's field of view. Its surplus rays are zero."""
    counts, fan, up = np.round(rays).clip(1, _MAX_RAYS), [], np.cross(eyes.ahead, eyes.left)
    tall = np.where(eyes.is_frustum, np.minimum(eyes.half_height / np.maximum(eyes.half_width, 1e-9), 1), 1)
    for ray in range(int(counts.max())):
        share = (ray + 0.5) / counts
        # Aloft they spiral out from the centre.
        off = np.arccos((1 - ray / counts * (1 - np.cos(eyes.half_width))).clip(-1, 1))
        off = np.where(call.is_aloft, off, (2 * share - 1) * eyes.half_width)[:, None]
        turn = (ray * _GOLDEN_ANGLE * call.is_aloft)[:, None]
        aside = eyes.left * np.cos(turn) + up * np.sin(turn) * tall[:, None]
        fan.append(unit(eyes.ahead * np.cos(off) + aside * np.sin(off)) * (ray < counts)[:, None])
    return fan

"""What fleeing and gathering both ask of the set: where there is room, and the way round an alarm."""

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints
from ...base.vectors import as_complex, from_complex
from ...environment.solids.colliders import ON_FOOT
from ...navigation.nav_layers import NavLayer
from ...navigation.route_following import are_in_sight
from ...world.world import World

_STRIDE = 5.0  # metres: the longest line for which the index lists all walls
_CLEARANCE = 0.2  # metres between a line and the walls
_NARROW_BERTH = 0.6  # of the usual one, where walls leave no more
_OUTWARDS = 0.5  # radians by which one who is too near already turns away


def on_free_floor(world: World, points: Floats, room: float) -> tuple[Floats, Bools]:
    """Returns the points (n x 3) on their floor, and which have so many metres to obstacles and edges."""
    is_free = np.ones(len(points), bool)
    if world.terrain:
        points, is_buried = world.terrain.snap_to_floor(points)
        is_free = np.isfinite(points[:, 2]) & ~is_buried
        for aside in room * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]]):
            is_free[is_free] = np.isfinite(world.terrain.snap_to_floor(points[is_free] + aside)[0][:, 2])
    knees = points[is_free] + np.array([0, 0, room + 0.05])
    is_free[is_free] = np.isinf(world.colliders_for(ON_FOOT).nearest(knees, np.full(len(knees), room)).gaps)
    return points, is_free


def regions_for(world: World, emitter: int, points: Floats) -> Ints:
    """Returns a number for each point (n x 3), which is the same for those that a crowd can walk between."""
    return world.nav_layer_of(emitter).planner.regions(points, world.agent_sources[emitter].full_radius)


def are_clear(layer: NavLayer, starts: Floats, vectors: Floats) -> Bools:
    """Returns which straight lines, from points (n x 3) along vectors (n x 2), cross no wall or edge."""
    is_clear = np.ones(len(starts), bool)
    if not len(layer.walls.segments) or not len(starts):
        return is_clear
    pieces = np.ceil(np.hypot(*vectors.T) / _STRIDE).clip(1)
    points, steps, terrain = starts.copy(), vectors / pieces[:, None], layer.wall_set.terrain
    for piece in range(int(pieces.max())):
        rows = np.flatnonzero(is_clear & (pieces > piece))
        is_clear[rows] = are_in_sight(layer.walls, points[rows], steps[rows], _CLEARANCE)
        if terrain:
            points[rows, 2] = terrain.heights_after(points[rows], steps[rows])
        points[rows, :2] += steps[rows]
    return is_clear


def nearest_approaches(corners: Floats, point: Floats) -> tuple[Floats, Floats]:
    """Returns how near each leg of some ways (n x corners x 3) comes to a point, and how far along it."""
    starts, legs = as_complex(corners[:, :-1] - point), as_complex(np.diff(corners, axis=1))
    along = (-(starts * legs.conj()).real / np.maximum(np.abs(legs) ** 2, 1e-9)).clip(0, 1)
    return np.abs(starts + along * legs), along


def ways_round(
    world: World, rows: Ints, starts: Floats, directions: Array, center: Floats, berth: Floats
) -> tuple[Array, Bools]:
    """Returns directions that pass a centre at a distance of `berth`, and for whom walls leave such a way.

    Directions are complex numbers of length 1. Each agent keeps to the side that it was passing on if it can.
    """
    to_center = as_complex(center - starts)
    distance = np.maximum(np.abs(to_center), 1e-9)
    side = np.where((directions * to_center.conj()).imag < 0, -1, 1)
    result, is_found = directions.copy(), np.zeros(len(rows), bool)
    for share, sign in ((1, 1), (_NARROW_BERTH, 1), (1, -1), (_NARROW_BERTH, -1)):
        ratio = share * berth / distance
        angle = np.arcsin(np.minimum(ratio, 1)) + _OUTWARDS * (ratio - 1).clip(0, 1)
        tangents = to_center / distance * np.exp(1j * sign * side * angle)
        lengths = np.maximum(np.sqrt(np.maximum(distance**2 - (share * berth) ** 2, 0)), 1)
        abreast = to_center + 1j * sign * side * share * berth * directions
        if not len(tried := np.flatnonzero(~is_found)):
            break
        for layer, part in world.rows_by_nav_layer(rows[tried]):
            some = tried[part]
            some = some[are_clear(layer, starts[some], from_complex(tangents[some] * lengths[some]))]
            some = some[are_clear(layer, starts[some], from_complex(abreast[some]))]
            result[some], is_found[some] = tangents[some], True
    return result, is_found


def veer_round(world: World, rows: Ints, center: Floats, berth: Floats) -> tuple[Ints, Floats]:
    """Turns the desired velocities of those who are about to pass within `berth` metres of a centre.

    Returns the rows of those whom walls leave no way round, and how near they would come.
    """
    agents = world.agents
    desired, to_center = as_complex(agents.desired_velocity[rows]), as_complex(center - agents.position[rows])
    speed = np.abs(desired)
    local = to_center * desired.conj() / np.maximum(speed, 1e-9)
    is_ahead = (local.real > 0) & (local.real < np.minimum(np.abs(agents.distance_left[rows]), 3 * berth))
    near = np.flatnonzero(is_ahead & (np.abs(local.imag) < berth))
    rows, speed, misses = rows[near], speed[near], np.abs(local.imag[near])
    if not len(rows):
        return rows, misses
    ways, is_found = ways_round(
        world, rows, agents.position[rows], desired[near] / speed, center, berth[near]
    )
    agents.desired_velocity[rows[is_found]] = from_complex(ways * speed)[is_found]
    return rows[~is_found], misses[~is_found]

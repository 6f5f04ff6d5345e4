"""Where an emitter's agents start."""

import math
from collections.abc import Iterator

import numpy as np

from .. import chance, jit
from ..arrays import Bools, Floats, Ints
from ..errors import Finding, HanibalError, PlaceError, shown, spot_of
from ..scene.model import Emitter, Mesh, Points, Polygon
from .geometry import flat, norm, outline_of, turns_round
from .grid import STOREY
from .obstacles import LEVEL_STEP, WallSet, level_of
from .parties import leaders_of
from .walls import Walls, gap_to, list_near

# A surface is full once this many random places on it have been tried for each one that had room.
_FULL = 100
_MOST_TRIES = 20_000_000
_SPACING = 1.05  # times the sum of two radii
_BESIDE, _SEATS = 3.3, 24  # a companion starts so many radii away, in one of so many tries


def levels_of(emitter: Emitter) -> Floats:
    """Every level on which it can place an agent."""
    shape = emitter.shape
    if isinstance(shape, Polygon) or not emitter.count:
        heights: Floats = np.zeros(1)
    else:
        heights = (shape.points if isinstance(shape, Points) else shape.vertices)[:, 2]
    rise = (
        np.zeros(1) if emitter.track is None else emitter.track.position[:, 2] - emitter.track.position[0, 2]
    )
    if isinstance(shape, Points) and not rise.any():
        return np.unique(level_of(heights))
    return levels_between(heights.min() + rise.min(), heights.max() + rise.max())


def levels_between(lowest: float, highest: float) -> Floats:
    first, last = level_of(np.array([lowest, highest]))
    return np.arange(first, last + LEVEL_STEP / 2, LEVEL_STEP)


def place(
    emitter: Emitter, key: int, radius: float, wall_set: WallSet, time: float, others: list[Floats]
) -> Floats:
    """count x 3. Scattered agents avoid walls, each other and `others`, and stay put as the count grows."""
    shape = emitter.shape
    if isinstance(shape, Points):
        return shape.points
    tries, taken, walls = 4 * emitter.count + 1000, np.concatenate(others), wall_set.at(time, radius + 1)
    while True:
        keys = chance.numbered_keys(key, np.arange(tries))
        draws = np.stack([chance.uniform(keys, "place", axis) for axis in range(3)])
        drawn = _in_polygon(shape, draws) if isinstance(shape, Polygon) else _on_mesh(emitter, shape, draws)
        tried = _with_room(drawn, wall_set, walls, radius)
        places = tried[_clear_of_others(tried, taken, radius, emitter.count)]
        if len(places) == emitter.count:
            return _with_friends(emitter, key, places, taken, wall_set, walls, radius)
        if len(tried) > _FULL * len(places) or tries >= (_MOST_TRIES if len(tried) else _MOST_TRIES / 100):
            break
        tries = min(4 * tries, _MOST_TRIES)
    middle = drawn.mean(axis=0) if len(drawn) else np.zeros(3)
    if wall_set.terrain and np.isnan(wall_set.terrain.settle(drawn)[0][:, 2]).all():
        raise off_the_ground(emitter, middle)
    message = (
        f'Emitter "{emitter.name}" has room for about {len(places):,} agents of radius {radius:g} m, '
        f"not {emitter.count:,}. Lower its count, enlarge it or move it clear of obstacles."
    )
    raise PlaceError(Finding("emitter", emitter.name, message, spot_of(middle), is_error=True))


def off_the_ground(emitter: Emitter, place: Floats) -> PlaceError:
    message = (
        f'Emitter "{emitter.name}" is off the ground at {shown(place)}. '
        "Move it over ground that is within the limits on slope and headroom."
    )
    return PlaceError(Finding("emitter", emitter.name, message, spot_of(place), is_error=True))


def solids_round(
    places: Floats, wall_set: WallSet, walls: Walls, within: float
) -> Iterator[tuple[str, float, Ints]]:
    """What places are in, how wide that is, and their rows. One `within` this of a wall is in it."""
    x, y, z = places.T
    for name, outline, low, high in wall_set.solids:
        if len(outline):
            xs, ys = outline[:, 0::2], outline[:, 1::2]
            in_box = (
                (x > xs.min()) & (x < xs.max()) & (y > ys.min()) & (y < ys.max()) & (z >= low) & (z < high)
            )
            rows = np.flatnonzero(in_box)
            yield (
                f'obstacle "{name}"',
                float(min(np.ptp(xs), np.ptp(ys))),
                rows[turns_round(outline, flat(places[rows])) > 0.75],
            )
    if wall_set.terrain:
        yield "a solid part of the set", math.inf, np.flatnonzero(wall_set.terrain.settle(places)[1])
    yield "a wall or a post", 0.0, np.flatnonzero(~_clear_of_walls(walls, places.copy(), within))


def _with_room(places: Floats, wall_set: WallSet, walls: Walls, radius: float) -> Floats:
    if wall_set.terrain:
        places = wall_set.terrain.settle(places, over_cracks=False)[0]
        places = places[np.isfinite(places[:, 2])]
    has_room = np.ones(len(places), bool)
    for _, width, rows in solids_round(places, wall_set, walls, radius):
        # An obstacle round the whole emitter is a room.
        if len(rows) < len(places) or not width:
            has_room[rows] = False
    return places[has_room]


def _clear_of_others(tried: Floats, taken: Floats, radius: float, wanted: int) -> Ints:
    """The first that keep clear of those taken, and of each other."""
    spacing = 2 * radius * _SPACING
    low, high = tried.min(axis=0, initial=np.inf), tried.max(axis=0, initial=-np.inf)
    margin = np.array([spacing, spacing, STOREY])
    near = taken[((taken > low - margin) & (taken < high + margin)).all(axis=1)]
    return _spaced_out(np.concatenate([near, tried]), len(near), spacing, len(near) + wanted)[
        len(near) :
    ] - len(near)


def _with_friends(
    emitter: Emitter, key: int, places: Floats, taken: Floats, wall_set: WallSet, walls: Walls, radius: float
) -> Floats:
    """Moves each companion beside the first of its party, wherever there is room."""
    leaders = leaders_of(emitter, key)
    rows = np.flatnonzero(leaders != np.arange(len(places)))
    for attempt in range(_SEATS if len(rows) else 0):
        turn = math.tau * chance.uniform(chance.numbered_keys(key, rows), "seat", attempt)
        starts, ways = (
            places[leaders[rows]],
            _BESIDE * radius * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]),
        )
        seats = starts + ways
        if wall_set.terrain:
            seats[:, 2] = wall_set.terrain.heights_after(starts, ways[:, :2])
        fits = _clear_of_walls(walls, seats, radius) & _clear_of_walls(walls, (starts + seats) / 2, radius)
        if isinstance(emitter.shape, Polygon):
            fits &= turns_round(outline_of(emitter.shape.points), flat(seats)) > 0.5
        seated = np.flatnonzero(fits)
        seated = seated[
            _clear_of_others(seats[seated], np.concatenate([taken, places]), radius, len(seated) + 1)
        ]
        places[rows[seated]] = seats[seated]
        rows = np.delete(rows, seated)
    return places


def _in_polygon(polygon: Polygon, draws: Floats) -> Floats:
    low, high = polygon.points.min(axis=0), polygon.points.max(axis=0)
    points = flat(low + draws[:2].T * (high - low))
    points = points[turns_round(outline_of(polygon.points), points) > 0.5]
    return np.hstack([points, np.zeros((len(points), 1))])


def _on_mesh(emitter: Emitter, mesh: Mesh, draws: Floats) -> Floats:
    first, second, third = (mesh.vertices[mesh.triangles[:, corner]] for corner in range(3))
    # Area as seen from above: nobody stands on a vertical face.
    upward = np.cross(second - first, third - first)[:, 2]
    if abs(upward.sum()) < 1e-3 * np.abs(upward).sum():
        # A solid. Its top is the side that lies higher, whichever way its normals point.
        upward = np.maximum(upward * math.copysign(1, upward @ (first + second + third)[:, 2]), 0)
    area = np.cumsum(np.abs(upward))
    if area[-1] < 1e-9:
        raise HanibalError(
            f'Emitter "{emitter.name}" has no surface to stand on. Give its mesh a level face.'
        )
    triangle = np.searchsorted(area, draws[0] * area[-1], side="right")
    u, v = np.where(draws[1] + draws[2] > 1, 1 - draws[1:], draws[1:])[:, :, None]
    return first[triangle] + u * (second - first)[triangle] + v * (third - first)[triangle]


@jit.kernel()
def _clear_of_walls(walls: Walls, places: Floats, radius: float) -> Bools:
    clear = np.ones(len(places), np.bool_)
    near = np.empty(walls.most_listed, np.int64)
    for place in range(len(places)):
        x, y = places[place, 0], places[place, 1]
        for entry in range(list_near(walls, x, y, places[place, 2], near)):
            if gap_to(walls.segments, near[entry], x, y) < radius:
                clear[place] = False
    return clear


@jit.kernel()
def _spaced_out(places: Floats, fixed: int, spacing: float, wanted: int) -> Ints:
    """The first `fixed` places, then the first that are `spacing` metres from all chosen before them."""
    side = int(math.sqrt(4 * wanted)) + 4
    latest_in_cell = np.full((side, side), -1, np.int64)
    earlier_in_cell = np.empty(wanted, np.int64)
    chosen = np.empty(wanted, np.int64)
    count = 0
    for place in range(len(places)):
        column, row = math.floor(places[place, 0] / spacing), math.floor(places[place, 1] / spacing)
        has_room = True
        for around in range(9):
            other = latest_in_cell[(row + around // 3 - 1) % side, (column + around % 3 - 1) % side]
            while other >= 0:
                taken = chosen[other]
                distance = norm(places[taken, 0] - places[place, 0], places[taken, 1] - places[place, 1])
                if distance < spacing and abs(places[taken, 2] - places[place, 2]) < STOREY:
                    has_room = False
                other = earlier_in_cell[other]
        if has_room or place < fixed:
            chosen[count], earlier_in_cell[count] = place, latest_in_cell[row % side, column % side]
            latest_in_cell[row % side, column % side] = count
            count += 1
            if count == wanted:
                break
    return chosen[:count]

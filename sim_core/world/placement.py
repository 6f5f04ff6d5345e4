"""Where an emitter's agents start."""

import math

import numpy as np

from .. import chance, jit
from ..arrays import Bools, Floats, Ints
from ..errors import HanibalError
from ..scene.model import Emitter, Mesh, Points, Polygon
from .geometry import flat, norm, outline_of, to_segment, turns_round
from .grid import STOREY
from .walls import EVERY_LEVEL, LEVEL_STEP, THICKNESS, Walls, WallSet, level_of, list_near

# A surface is full once this many random places on it have been tried for each one that had room.
_FULL = 100
_MOST_TRIES = 20_000_000
_SPACING = 1.05  # times the sum of two radii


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
    lowest, highest = level_of(np.array([heights.min() + rise.min(), heights.max() + rise.max()]))
    return np.arange(lowest, highest + LEVEL_STEP / 2, LEVEL_STEP)


def place(
    emitter: Emitter, key: int, radius: float, wall_set: WallSet, time: float, others: list[Floats]
) -> Floats:
    """count x 3. Scattered agents avoid walls, each other and `others`, and stay put as the count grows."""
    shape = emitter.shape
    if isinstance(shape, Points):
        return shape.points
    tries, taken = 4 * emitter.count + 1000, np.concatenate(others)
    while True:
        keys = chance.numbered_keys(key, np.arange(tries))
        draws = np.stack([chance.uniform(keys, "place", axis) for axis in range(3)])
        tried = _in_polygon(shape, draws) if isinstance(shape, Polygon) else _on_mesh(emitter, shape, draws)
        tried = tried[_outside_solids(tried, wall_set)]
        tried = tried[_clear_of_walls(wall_set.at(time, radius), tried, radius)]
        spacing = 2 * radius * _SPACING
        low, high = tried.min(axis=0, initial=np.inf) - spacing, tried.max(axis=0, initial=-np.inf) + spacing
        near = taken[((taken > low) & (taken < high)).all(axis=1)]
        together = np.concatenate([near, tried])
        places = together[_spaced_out(together, len(near), spacing, len(near) + emitter.count)[len(near) :]]
        if len(places) == emitter.count:
            return places
        if len(tried) > _FULL * len(places) or tries >= (_MOST_TRIES if len(tried) else _MOST_TRIES / 100):
            break
        tries = min(4 * tries, _MOST_TRIES)
    raise HanibalError(
        f'Emitter "{emitter.name}" has room for about {len(places):,} agents of radius {radius:g} m, '
        f"not {emitter.count:,}. Lower its count, enlarge it or move it clear of obstacles."
    )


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


def _outside_solids(places: Floats, wall_set: WallSet) -> Bools:
    outside = np.ones(len(places), bool)
    x, y, levels = places[:, 0], places[:, 1], level_of(places[:, 2])
    for level, outline in wall_set.solids:
        if not len(outline):
            continue
        xs, ys = outline[:, 0::2], outline[:, 1::2]
        in_box = (x > xs.min()) & (x < xs.max()) & (y > ys.min()) & (y < ys.max())
        rows = np.flatnonzero(in_box if level == EVERY_LEVEL else in_box & (levels == level))
        inside = rows[turns_round(outline, flat(places[rows])) > 0.75]
        # An obstacle round the whole emitter is a room.
        if len(inside) < len(places):
            outside[inside] = False
    return outside


@jit.kernel()
def _clear_of_walls(walls: Walls, places: Floats, radius: float) -> Bools:
    clear = np.ones(len(places), np.bool_)
    near = np.empty(walls.most_listed, np.int64)
    for place in range(len(places)):
        x, y = places[place, 0], places[place, 1]
        for entry in range(list_near(walls, x, y, places[place, 2], near)):
            way_x, way_y = to_segment(walls.segments, near[entry], x, y)
            if norm(way_x, way_y) < radius + walls.segments[near[entry], THICKNESS]:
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

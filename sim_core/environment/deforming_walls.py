"""The walls of an obstacle that scales, tilts or deforms. It is cut anew on each tick on which it changes.

Rest is judged wall by wall, so routes lead round a windmill while its sails turn.
"""

import itertools
import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints, group_equal_rows
from ..base.clock import DT, tick_at
from ..base.errors import HanibalError
from ..base.vectors import as_complex
from ..scene.model import Mesh, Obstacle, Scene
from .geometry.footprint import ANKLE
from .geometry.shape_changes import changing_between, is_collapsed, obstacle_at
from .geometry.wall_cutting import SolidArea, cut_into_walls
from .geometry.walls import COLUMNS, NO_SEGMENTS
from .moving_walls import MAX_RESTS, MIN_REST_SECONDS, MovingWalls

# Walls that stay within so many metres of one position for so many seconds only sway: routes avoid them.
_SWAY_METRES, _MIN_SWAY_SECONDS = 0.5, 3.0
_COMPARED_ENDS = 64
_COST_OF_A_CUT = 500  # in triangles


class WallTimeline(NamedTuple):
    """An obstacle's walls over the whole shot."""

    ticks: Ints  # from which each entry of the lists holds
    walls: list[MovingWalls]
    swaying: list[Floats]  # the segments that routes go round in place of the moving walls
    solids: list[list[SolidArea]]


class DeformingObstacle:
    """Looks up a deforming obstacle's walls in its timeline. It has the interface of a `MovingObstacle`."""

    def __init__(self, scene: Scene, obstacle: Obstacle, timeline: WallTimeline) -> None:
        self._scene, self._obstacle, self._timeline = scene, obstacle, timeline

    def is_shut(self, time: float, open_zones: Collection[str]) -> bool:
        """Tells whether it blocks at this time, by its door frames and absences. No zone opens it."""
        return self._scene.is_shut(self._obstacle, time)

    def walls_at(self, time: float) -> MovingWalls:
        return self._timeline.walls[self._timeline_index_at(time)]

    def solids_at(self, time: float) -> list[SolidArea]:
        return self._timeline.solids[self._timeline_index_at(time)]

    def swaying_at(self, time: float) -> Floats:
        """Returns the still segments that routes go round in place of walls that only sway at this time."""
        return self._timeline.swaying[self._timeline_index_at(time)]

    def resting_segments(self) -> list[Floats]:
        """Returns the obstacle's distinct wall segments from some of the shapes in which it rests."""
        rests = [*(walls.resting for walls in self._timeline.walls), *self._timeline.swaying]
        distinct = {rest.tobytes(): rest for rest in rests if len(rest)}
        # The first and the last are the likeliest to last.
        chosen = np.linspace(0, len(distinct) - 1, min(len(distinct), MAX_RESTS)).round().astype(int)
        segments = np.concatenate([NO_SEGMENTS, *(list(distinct.values())[index] for index in chosen)])
        return [segments[group_equal_rows(segments)[0]]]

    def _timeline_index_at(self, time: float) -> int:
        return max(int(np.searchsorted(self._timeline.ticks, tick_at(time), "right")) - 1, 0)


def cut_for_whole_shot(scene: Scene, obstacle: Obstacle, levels: Floats) -> WallTimeline:
    """Cuts an obstacle into walls on each tick on which it changes shape."""
    ticks = np.arange(tick_at(-scene.preroll), tick_at((scene.frames - 1) / scene.fps) + 2)
    changes = changing_between(obstacle, ticks * DT * scene.fps + scene.first_frame)
    ticks = ticks[:-1][changes | np.append(True, changes[:-1])]
    _check_cutting_cost(obstacle, len(ticks))
    may_be_area = all(_is_flat(obstacle_at(scene, obstacle, tick * DT)) for tick in ticks.tolist())
    cuts: list[Floats] = []
    solids: list[list[SolidArea]] = []
    for tick in ticks.tolist():
        now, then = (obstacle_at(scene, obstacle, tick * DT, until * DT) for until in (tick, tick + 1))
        if is_collapsed(now.shape):
            cuts.append(np.zeros((0, COLUMNS + 4)))
            solids.append([])
            continue
        velocity = (then.shape.corners - now.shape.corners)[:, :2] / DT
        walls, inside = cut_into_walls(scene, now, 0.0, levels, velocities=velocity, may_be_area=may_be_area)
        cuts.append(walls)
        solids.append(inside)
    # It is taken to have stood as it starts, and to stay as it ends.
    bounds = np.concatenate([[-math.inf], ticks[1:] * DT, [math.inf]])
    split_walls = list(_split_by_rest(cuts, bounds))
    bounds[0] = ticks[0] * DT
    bounds[-1] = max(bounds[-2], scene.frames / scene.fps)
    swaying = _swaying_walls([walls.moving for walls in split_walls], bounds)
    return WallTimeline(ticks, split_walls, swaying, solids)


def _check_cutting_cost(obstacle: Obstacle, cuts: int) -> None:
    shapes = [obstacle.shape, *(change.shape for change in obstacle.changes)]
    size = max(len(shape.triangles if isinstance(shape, Mesh) else shape.corners) for shape in shapes)
    if cuts * (size + _COST_OF_A_CUT) > limits.CUT_TRIANGLES:
        raise HanibalError(
            f'Obstacle "{obstacle.name}" changes shape for {cuts * DT:,.0f} s with {size:,} triangles, which '
            "is too much to follow. Give the role to a simpler copy of it, or shorten the shot."
        )


def _is_flat(obstacle: Obstacle) -> bool:
    return isinstance(obstacle.shape, Mesh) and bool(np.ptp(obstacle.shape.vertices[:, 2]) <= 2 * ANKLE)


def _split_by_rest(cuts: list[Floats], bounds: Floats) -> Iterator[MovingWalls]:
    """Splits each cut into the walls that rest for long enough, and those that are moving."""
    rows, counts = np.concatenate(cuts), list(map(len, cuts))
    entry, wall = np.repeat(np.arange(len(cuts)), counts), group_equal_rows(rows[:, :COLUMNS])[1]
    order = np.lexsort([entry, wall])
    starts = np.ones(len(rows), bool)
    starts[1:] = (np.diff(wall[order]) != 0) | (np.diff(entry[order]) > 1)
    first, last = entry[order][starts], entry[order][np.roll(starts, -1)]
    rest_of_row = np.cumsum(starts) - 1
    rests = np.zeros(len(rows), bool)
    is_long = (bounds[last + 1] - bounds[first] > MIN_REST_SECONDS)[rest_of_row]
    # On its last tick in a place, a wall may be setting off.
    sets_off = (entry[order] == last[rest_of_row]) & rows[order, COLUMNS:].any(axis=1)
    rests[order] = is_long & ~sets_off
    for start, stop in itertools.pairwise(np.cumsum([0, *counts]).tolist()):
        walls, moves = rows[start:stop], ~rests[start:stop]
        yield MovingWalls(walls[~moves, :COLUMNS], walls[moves, :COLUMNS], walls[moves, COLUMNS:])


def _swaying_walls(moving: list[Floats], bounds: Floats) -> list[Floats]:
    """Returns for each entry the first walls of its stretch of swaying, or none outside such stretches."""
    found, first = [NO_SEGMENTS] * len(moving), 0
    for entry in range(1, len(moving) + 1):
        if entry == len(moving) or not _are_within_sway(moving[first], moving[entry]):
            if bounds[entry] - bounds[first] >= _MIN_SWAY_SECONDS:
                found[first:entry] = [moving[first]] * (entry - first)
            first = entry
    return found


def _are_within_sway(walls: Floats, others: Floats) -> bool:
    if not (len(walls) and len(others)):
        return False
    return max(_greatest_distance(walls, others), _greatest_distance(others, walls)) <= _SWAY_METRES


def _greatest_distance(walls: Floats, other_walls: Floats) -> float:
    """Returns the greatest distance from a sample of some walls' ends to the nearest of the other walls."""
    ends = as_complex(walls[:, :4].reshape(-1, 2))
    starts, sides = as_complex(other_walls[:, :2]), as_complex(other_walls[:, 2:4] - other_walls[:, :2])
    offsets = ends[:: math.ceil(len(ends) / _COMPARED_ENDS), None] - starts
    shares = ((offsets * sides.conj()).real / np.maximum(np.abs(sides) ** 2, 1e-12)).clip(0, 1)
    return float(np.abs(offsets - shares * sides).min(axis=1).max())

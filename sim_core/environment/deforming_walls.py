"""The walls of an obstacle that scales, tilts or deforms. It is cut anew on each tick on which it changes.

Rest is judged wall by wall, so routes lead round a windmill while its sails turn.
"""

import itertools
import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints, equal_rows
from ..base.clock import DT, tick_at
from ..base.errors import HanibalError
from ..base.vectors import as_complex
from ..scene.model import Mesh, Obstacle, Scene
from .geometry.footprint import ANKLE
from .geometry.shape_changes import changing_between, is_collapsed, placed_at
from .geometry.wall_cutting import Solid, cut
from .geometry.walls import COLUMNS, NO_SEGMENTS
from .moving_walls import LEAST_REST, MOST_RESTS, MoverWalls

# Walls that stay within so many metres of one place for so many seconds only sway, and are planned round.
_SWAY, _LEAST_SWAYING = 0.5, 3.0
_COMPARED_ENDS = 64
_COST_OF_A_CUT = 500  # in triangles


class Outlines(NamedTuple):
    """An obstacle's walls over the whole shot."""

    ticks: Ints  # from which each entry of the lists holds
    walls: list[MoverWalls]
    swaying: list[Floats]  # what routes take for the walls that are under way
    solids: list[list[Solid]]


class Reshaping:
    def __init__(self, scene: Scene, obstacle: Obstacle, outlines: Outlines) -> None:
        self._scene, self._obstacle, self._outlines = scene, obstacle, outlines

    def is_shut(self, time: float, open_zones: Collection[str]) -> bool:
        return self._scene.is_shut(self._obstacle, time)

    def walls_at(self, time: float) -> MoverWalls:
        return self._outlines.walls[self._entry_at(time)]

    def solids_at(self, time: float) -> list[Solid]:
        return self._outlines.solids[self._entry_at(time)]

    def swaying_at(self, time: float) -> Floats:
        return self._outlines.swaying[self._entry_at(time)]

    def rests(self) -> list[Floats]:
        rests = [*(walls.resting for walls in self._outlines.walls), *self._outlines.swaying]
        distinct = {rest.tobytes(): rest for rest in rests if len(rest)}
        # The first and the last are the likeliest to last.
        chosen = np.linspace(0, len(distinct) - 1, min(len(distinct), MOST_RESTS)).round().astype(int)
        segments = np.concatenate([NO_SEGMENTS, *(list(distinct.values())[index] for index in chosen)])
        return [segments[equal_rows(segments)[0]]]

    def _entry_at(self, time: float) -> int:
        return max(int(np.searchsorted(self._outlines.ticks, tick_at(time), "right")) - 1, 0)


def outlines_of(scene: Scene, obstacle: Obstacle, levels: Floats) -> Outlines:
    ticks = np.arange(tick_at(-scene.preroll), tick_at((scene.frames - 1) / scene.fps) + 2)
    changes = changing_between(obstacle, ticks * DT * scene.fps + scene.first_frame)
    ticks = ticks[:-1][changes | np.append(True, changes[:-1])]
    _check_work(obstacle, len(ticks))
    may_be_area = all(_is_flat(placed_at(scene, obstacle, tick * DT)) for tick in ticks.tolist())
    cuts: list[Floats] = []
    solids: list[list[Solid]] = []
    for tick in ticks.tolist():
        now, then = (placed_at(scene, obstacle, tick * DT, until * DT) for until in (tick, tick + 1))
        if is_collapsed(now.shape):
            cuts.append(np.zeros((0, COLUMNS + 4)))
            solids.append([])
            continue
        velocities = (then.shape.corners - now.shape.corners)[:, :2] / DT
        walls, own = cut(scene, now, 0.0, levels, velocities=velocities, may_be_area=may_be_area)
        cuts.append(walls)
        solids.append(own)
    # It is taken to have stood as it starts, and to stay as it ends.
    bounds = np.concatenate([[-math.inf], ticks[1:] * DT, [math.inf]])
    sorted_walls = list(_by_rest(cuts, bounds))
    bounds[0] = ticks[0] * DT
    bounds[-1] = max(bounds[-2], scene.frames / scene.fps)
    return Outlines(
        ticks, sorted_walls, _swaying([walls.under_way for walls in sorted_walls], bounds), solids
    )


def _check_work(obstacle: Obstacle, cuts: int) -> None:
    shapes = [obstacle.shape, *(change.shape for change in obstacle.changes)]
    size = max(len(shape.triangles if isinstance(shape, Mesh) else shape.corners) for shape in shapes)
    if cuts * (size + _COST_OF_A_CUT) > limits.CUT_TRIANGLES:
        raise HanibalError(
            f'Obstacle "{obstacle.name}" changes shape for {cuts * DT:,.0f} s with {size:,} triangles, which '
            "is too much to follow. Give the role to a simpler copy of it, or shorten the shot."
        )


def _is_flat(obstacle: Obstacle) -> bool:
    return isinstance(obstacle.shape, Mesh) and bool(np.ptp(obstacle.shape.vertices[:, 2]) <= 2 * ANKLE)


def _by_rest(cuts: list[Floats], bounds: Floats) -> Iterator[MoverWalls]:
    """Splits each cut into the walls that stay as they are for long enough, and those under way."""
    rows, counts = np.concatenate(cuts), list(map(len, cuts))
    entry, wall = np.repeat(np.arange(len(cuts)), counts), equal_rows(rows[:, :COLUMNS])[1]
    order = np.lexsort([entry, wall])
    starts = np.ones(len(rows), bool)
    starts[1:] = (np.diff(wall[order]) != 0) | (np.diff(entry[order]) > 1)
    first, last = entry[order][starts], entry[order][np.roll(starts, -1)]
    stay = np.cumsum(starts) - 1
    rests = np.zeros(len(rows), bool)
    is_long = (bounds[last + 1] - bounds[first] > LEAST_REST)[stay]
    # On its last tick in a place, a wall may be setting off.
    sets_off = (entry[order] == last[stay]) & rows[order, COLUMNS:].any(axis=1)
    rests[order] = is_long & ~sets_off
    for start, stop in itertools.pairwise(np.cumsum([0, *counts]).tolist()):
        own, is_resting = rows[start:stop], rests[start:stop]
        yield MoverWalls(own[is_resting, :COLUMNS], own[~is_resting, :COLUMNS], own[~is_resting, COLUMNS:])


def _swaying(under_way: list[Floats], bounds: Floats) -> list[Floats]:
    """Returns for each entry the first walls of its stretch of swaying, or none outside such stretches."""
    found, first = [NO_SEGMENTS] * len(under_way), 0
    for entry in range(1, len(under_way) + 1):
        if entry == len(under_way) or not _are_near(under_way[first], under_way[entry]):
            if bounds[entry] - bounds[first] >= _LEAST_SWAYING:
                found[first:entry] = [under_way[first]] * (entry - first)
            first = entry
    return found


def _are_near(ones: Floats, others: Floats) -> bool:
    return bool(len(ones) and len(others)) and max(_farthest(ones, others), _farthest(others, ones)) <= _SWAY


def _farthest(ones: Floats, others: Floats) -> float:
    """Returns the greatest distance from a sample of the ends of some walls to the nearest of the others."""
    ends = as_complex(ones[:, :4].reshape(-1, 2))
    starts, sides = as_complex(others[:, :2]), as_complex(others[:, 2:4] - others[:, :2])
    ways = ends[:: math.ceil(len(ends) / _COMPARED_ENDS), None] - starts
    shares = ((ways * sides.conj()).real / np.maximum(np.abs(sides) ** 2, 1e-12)).clip(0, 1)
    return float(np.abs(ways - shares * sides).min(axis=1).max())

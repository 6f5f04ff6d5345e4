"""Tries each point on the edge of a level top as the front of a seat, and measures those that may be one."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints
from ..scene.imposed_clips import SEAT_FRONT
from .samples import CELL, Columns
from .surfaces import Surfaces, surroundings_near

LOWEST, HIGHEST = 0.24, 0.88  # metres from the floor to a seat
_HIGHEST_WIDE = 0.64  # A top above this is a table, unless it is as small as a stool.
_STOOL = 0.53
_NARROWEST, _SHALLOWEST = 0.25, 0.17
_UNEVEN = 0.11  # how far a seat may rise or sink from its front edge
_STEP = 0.03
_BEHIND, _BESIDE = np.arange(1, 34) * _STEP, np.arange(1, 21) * _STEP
_AHEAD = np.arange(1, 13) * 0.09
_RING = np.exp(1j * np.arange(24) * np.pi / 12) * np.tile([0.085, 0.125], 12)
_AROUND = np.outer([0.45, 0.6, 0.75], np.exp(1j * np.arange(24) * np.pi / 12)).ravel()
_ACROSS = np.array([-0.09j, 0, 0.09j])
_AT_ONCE = 10_000


class Edges(NamedTuple):
    """Points on the front edges of possible seats, with what was measured at each."""

    spot: Array
    facing: Array
    top: Floats  # the height under the pelvis
    floor: Floats
    inset: Floats  # from the edge to the pelvis
    depth: Floats
    left: Floats  # how far the seat goes on to that side of the pelvis
    right: Floats
    is_backed: Bools
    has_riser: Bools  # it is closed below the edge, as a step is
    score: Floats  # how much speaks for facing this way
    face: Ints  # the triangle under the pelvis

    @property
    def pelvis(self) -> Array:
        return self.spot - self.inset * self.facing

    def take(self, rows: Ints | Bools) -> "Edges":
        return Edges(*(column[rows] for column in self))


def front_edges(surfaces: Surfaces, surroundings: Floats, ground_level: float) -> Edges | None:
    """Returns all points at which somebody could sit. `ground_level` is the floor for what floats."""
    tops = surfaces.tops
    spots, heights = tops.spots, tops.heights
    steps = (CELL, -CELL, CELL * 1j, -CELL * 1j)
    is_edge = np.any([tops.below(spots + step, heights + 0.06) < heights - 0.06 for step in steps], axis=0)
    spots, heights = spots[is_edge], heights[is_edge]
    if not len(spots):
        return None
    probe = _Probe(surfaces, surroundings_near(surroundings, spots, heights), ground_level)
    batches = (slice(start, start + _AT_ONCE) for start in range(0, len(spots), _AT_ONCE))
    found = (probe.measure(spots[batch], heights[batch]) for batch in batches)
    return Edges(*map(np.concatenate, zip(*found, strict=True)))


class _Probe:
    def __init__(self, surfaces: Surfaces, around: tuple[Columns, Columns], ground_level: float) -> None:
        self._surfaces, self._around, self._ground_level = surfaces, around, ground_level
        self._matter, self._tops = surfaces.matter, surfaces.tops

    def measure(self, spots: Array, heights: Floats) -> Edges:
        """Returns those of the points that pass every test. The cheap tests come first."""
        facing = self._outwards(spots, heights)
        floor = self._floor(spots, facing, heights)
        fits = (facing != 0) & (heights - floor > LOWEST - 0.03) & (heights - floor < HIGHEST)
        spots, facing, heights, floor = (column[fits] for column in (spots, facing, heights, floor))
        depth, is_backed, is_free = self._profile(spots, facing, heights)
        inset = np.minimum(depth / 2, SEAT_FRONT)
        pelvis, ceiling = spots - inset * facing, heights + _UNEVEN
        under = pelvis[:, None] + facing[:, None] * np.array([0, CELL, -CELL])
        levels = self._tops.below(under, ceiling[:, None])
        # The middle one, unless two of them fall between slats.
        ranked = np.argsort(levels, axis=1)
        is_even = np.sort(levels, axis=1)[:, 1] > levels.max(axis=1, initial=0) - 0.03
        chosen = np.arange(len(spots)), np.where(is_even, ranked[:, 1], ranked[:, 2])
        top, face = levels[chosen], self._tops.number_below(under[chosen], ceiling)
        under_edge = spots[:, None] + facing[:, None] * (0.06 - _BEHIND[:5])
        riser = self._matter.below(under_edge, floor[:, None] + 0.14)
        has_riser = (riser > floor[:, None] + 0.07).any(axis=1)
        zeros = np.zeros(len(spots))
        edges = Edges(
            spots, facing, top, floor, inset, depth, zeros, zeros, is_backed, has_riser, zeros, face
        )
        edges = edges.take(
            is_free & (depth >= _SHALLOWEST) & (top > heights - _UNEVEN) & (top - floor >= LOWEST)
        )
        edges = edges._replace(left=self._extent(edges, 1j), right=self._extent(edges, -1j))
        width = edges.left + edges.right
        is_small = np.maximum(width, edges.depth) <= _STOOL + 0.08 * edges.is_backed
        is_wide_enough = (np.minimum(edges.left, edges.right) >= 0.09) & (width >= _NARROWEST)
        edges = edges.take(is_wide_enough & ((edges.top - edges.floor <= _HIGHEST_WIDE) | is_small))
        return edges._replace(score=self._score(edges))

    def _anything_below(self, spots: Array, heights: Floats) -> Floats:
        return np.max([each.below(spots, heights) for each in (self._matter, *self._around)], axis=0)

    def _outwards(self, spots: Array, heights: Floats) -> Array:
        """Returns the direction in which the top drops away at each point, or zero without room for legs."""
        level = heights[:, None]
        drops = self._tops.below(spots[:, None] + _RING, level + _UNEVEN) < level - 0.09
        total = drops @ (_RING / abs(_RING))
        facing = np.exp(1j * np.angle(total))
        # The faces nearby tell the direction exactly, where the columns only tell it roughly.
        grain = self._surfaces.grain_at(spots, heights)
        turn = np.angle(grain * facing.conj() ** 4) / 4
        facing *= np.exp(1j * turn * (abs(grain) > np.where(abs(turn) < 0.3, 0.15, 0.4)))
        knees = spots[:, None, None] + facing[:, None, None] * (np.array([[0.09], [0.14]]) + _ACROSS)
        level = level[:, None]
        is_blocked = (self._matter.below(knees, level + _UNEVEN) > level - 0.07).sum(axis=2) > 1
        # A solid is hollow here, so that its side alone tells of it.
        line = spots[:, None, None] + facing[:, None, None] * (np.arange(6) * 0.02 + _ACROSS[:, None])
        is_walled = (self._matter.below(line, level + _UNEVEN) > level + 0.04).any(axis=2).sum(axis=1) > 1
        return facing * ((abs(total) > 2) & ~is_blocked.any(axis=1) & ~is_walled)

    def _floor(self, spots: Array, facing: Array, heights: Floats) -> Floats:
        """Returns the height at which the feet rest. On stairs, that is two steps down."""
        feet = spots[:, None, None] + facing[:, None, None] * (np.array([[0.16], [0.4]]) + 2 * _ACROSS)
        knees = heights[:, None, None] - 0.07
        levels = np.maximum(self._tops.below(feet, knees), self._around[0].below(feet, knees))
        near, far = np.sort(levels, axis=2)[:, :, 1].T
        floor = np.where(heights - near < LOWEST, far, near)
        base = self._surfaces.base_at(spots, heights)
        base = np.where(heights - base < LOWEST, self._ground_level, base)
        return np.where(heights - floor < HIGHEST + 0.2, floor, base)

    def _profile(self, spots: Array, facing: Array, heights: Floats) -> tuple[Floats, Bools, Bools]:
        """Looks back from each edge. Returns the seat's depth, if it has a backrest, and if a body fits."""
        level, line = heights[:, None], spots[:, None] - facing[:, None] * (_BEHIND - _STEP)
        is_carried = self._tops.below(line, level + _UNEVEN) > level - _UNEVEN
        above = self._matter.below(line, level + 0.8).clip(level) - level
        is_taken = above > _UNEVEN
        # A chair may be pushed under a table, which then reaches on ahead of it.
        ahead = (
            self._matter.below(spots[:, None] + facing[:, None] * np.array([0.12, 0.3]), level + 0.8).clip(
                level
            )
            - level
        )
        is_under_table = ((ahead > 0.15) & (ahead < 0.45)).all(axis=1) & (
            abs(ahead[:, 0] - ahead[:, 1]) < 0.02
        )
        is_table = is_under_table[:, None] & (abs(above - ahead[:, :1] + 0.04) < 0.06)
        is_taken &= ~(is_table & (np.arange(len(_BEHIND)) < _run_length(is_table)[:, None]))
        first_taken = _first(is_taken)
        depth = np.minimum(_run_length(is_carried), first_taken)
        is_back = is_taken & (np.arange(len(_BEHIND)) <= depth[:, None] + 9)
        back = np.where(is_back, above, 0).max(axis=1)
        # What stays level for long is a table or a terrace.
        beyond = np.take_along_axis(above, (first_taken[:, None] + [3, 9, 15]).clip(max=len(_BEHIND) - 1), 1)
        is_table_behind = (back < 0.45) & (abs(beyond - back[:, None]) < 0.02).all(axis=1)
        is_near = first_taken <= depth + 6
        is_backed = is_near & ~is_table_behind & (depth * _STEP < np.where(back > 0.27, 0.82, 0.54))
        return depth * _STEP - CELL / 2, is_backed, first_taken > 4

    def _extent(self, edges: Edges, side: complex) -> Floats:
        """Returns how far the seat goes on beside each pelvis, up to its end or an armrest."""
        line, level = edges.pelvis[:, None] + edges.facing[:, None] * side * _BESIDE, edges.top[:, None]
        is_carried = np.zeros(line.shape, bool)
        for shift in (-0.025, 0.025):
            is_carried |= self._tops.below(line + shift * edges.facing[:, None], level + 0.07) > level - 0.07
        table = self._matter.below((edges.spot + 0.12 * edges.facing)[:, None], level + 0.45).clip(level)
        beside = self._matter.below(line, level + 0.45)
        is_taken = (beside > level + _UNEVEN) & (abs(beside - table + 0.04) > 0.06)
        return np.minimum(_run_length(is_carried), _first(is_taken)) * _STEP

    def _score(self, edges: Edges) -> Floats:
        """Returns what speaks for each facing: a backrest, a long side, a table ahead, a wall behind."""
        level, facing = edges.top[:, None], edges.facing[:, None]
        fan = edges.spot[:, None, None] + facing[:, None] * (_AHEAD + 2 * _ACROSS[:, None])
        ahead = self._anything_below(fan, level[:, None] + 0.9) - level[:, None]
        is_table, is_solid = (ahead > 0.14) & (ahead < 0.46), ahead[:, 1] > 0.14
        at_knees = self._anything_below(fan[:, 1], level + 0.05) > level - 0.1
        start = _first(is_table[:, 1])
        # A bar is closed down to the floor, and so is a hedge: only a high seat is drawn up to such a thing.
        is_open = (_first(at_knees) > start + 1) | (edges.top - edges.floor > _HIGHEST_WIDE - 0.04)
        has_table = is_open & (start < 7) & (is_table.sum(axis=(1, 2)) > 5)
        table = np.zeros(len(level))
        rows = np.flatnonzero(has_table & ~edges.is_backed)
        around = self._anything_below(edges.pelvis[rows, None] + _AROUND, level[rows] + 0.9) - level[rows]
        middle = ((around > 0.14) & (around < 0.46)) @ _AROUND
        table[rows] = 2.5 - abs(np.angle(middle * edges.facing[rows].conj())).clip(max=1) * 2
        wall_ahead = ~has_table * (1 - _first(is_solid | at_knees) / len(_AHEAD))
        behind = edges.spot[:, None] - facing * (edges.depth[:, None] + _AHEAD[:5])
        has_wall_behind = (self._anything_below(behind, level + 0.9) > level + 0.5).any(axis=1)
        is_an_end = edges.depth > edges.left + edges.right + 0.14
        return 6 * edges.is_backed + table - 2 * wall_ahead + 0.7 * has_wall_behind - 4 * is_an_end


def _first(flags: Bools) -> Ints:
    """Returns the index of the first flag that is set in each row, or the row's length."""
    return np.where(flags.any(axis=1), flags.argmax(axis=1), flags.shape[1])


def _run_length(is_carried: Bools) -> Ints:
    """Returns for how many steps each row goes on before a gap of three."""
    gaps = ~np.pad(is_carried, ((0, 0), (0, 3)))
    return _first(gaps[:, :-2] & gaps[:, 1:-1] & gaps[:, 2:])

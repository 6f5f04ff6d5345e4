"""Tries each point on the edge of a level top as the front of a seat, and measures those that may be one.

All lengths are in metres.
"""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints
from ..base.columns import NONE
from ..scene.actions.imposed_clips import SEAT_FRONT
from .samples import CELL, Columns
from .surfaces import Surfaces

LOWEST, HIGHEST = 0.24, 0.88  # from the floor to a seat
HIGHEST_WIDE = 0.64  # A top above this is a table, unless it is as small as a stool.
_STOOL, _ONE_SEAT = 0.53, 0.75  # the widths of the widest
_NARROWEST, _SHALLOWEST = 0.25, 0.17
_UNEVEN = 0.11  # how far a seat may rise or sink from its front edge
_BODY = 0.8  # from a seat to the top of a head
_STEP = 0.03
_BEHIND, _BESIDE = np.arange(33) * _STEP, np.arange(1, 21) * _STEP
COMPASS = np.exp(1j * np.arange(24) * np.pi / 12)
_RING = COMPASS * np.tile([0.085, 0.125], 12)
_ACROSS = np.array([-0.09j, 0, 0.09j])
_AT_ONCE = 10_000


class Edges(NamedTuple):
    """Points on the front edges of possible seats, with what was measured at each."""

    spot: Array
    facing: Array
    floor: Floats
    tread: Ints  # the triangle of the furniture's own step below the edge, or NONE
    is_on_stairs: Bools  # the step below is too near to be the floor
    top: Floats  # the height under the pelvis
    face: Ints  # the triangle there
    depth: Floats
    left: Floats  # how far the seat goes on to that side of the pelvis
    right: Floats
    is_backed: Bools
    is_round: Bools  # it is a seat for one, and has no straight sides to tell the facing by
    has_riser: Bools  # it is closed below the edge, as a step is

    @property
    def inset(self) -> Floats:
        """The distance from the edge to the pelvis."""
        return np.minimum(self.depth / 2, SEAT_FRONT)

    @property
    def pelvis(self) -> Array:
        return self.spot - self.inset * self.facing

    @property
    def width(self) -> Floats:
        return self.left + self.right

    def take(self, rows: Ints | Bools | slice) -> "Edges":
        return Edges._make(column[rows] for column in self)


def top_edges(tops: Columns) -> tuple[Array, Floats]:
    """Returns the spots at which a level top ends, and their heights."""
    spots, heights = tops.spots, tops.heights
    steps = (CELL, -CELL, CELL * 1j, -CELL * 1j)
    is_edge = np.any([tops.below(spots + step, heights + 0.06) < heights - 0.06 for step in steps], axis=0)
    return spots[is_edge], heights[is_edge]


def along(spots: Array, facing: Array, offsets: Array) -> Array:
    """Returns the offsets, whose real parts are ahead and imaginary parts to the left, from each spot."""
    shape = (-1, *[1] * offsets.ndim)
    return spots.reshape(shape) + facing.reshape(shape) * offsets


def first_set(flags: Bools) -> Ints:
    """Returns the index of the first flag that is set in each row, or the row's length."""
    return np.where(flags.any(axis=1), flags.argmax(axis=1), flags.shape[1])


class EdgeProbe:
    """Measures edges against the furniture and the floors round it. `ground_level` is for what floats."""

    def __init__(self, surfaces: Surfaces, floors: Columns, ground_level: float) -> None:
        self._surfaces, self._floors, self._ground_level = surfaces, floors, ground_level
        self._matter, self._tops = surfaces.matter, surfaces.tops

    def front_edges(self, spots: Array, heights: Floats) -> Edges:
        """Returns those of the points at which somebody could sit."""
        batches = (slice(start, start + _AT_ONCE) for start in range(0, len(spots), _AT_ONCE))
        found = (self._measure(spots[batch], heights[batch]) for batch in batches)
        return Edges._make(map(np.concatenate, zip(*found, strict=True)))

    def _measure(self, spots: Array, heights: Floats) -> Edges:
        """Fills in the columns one after another, and drops what fails on the way. Cheap tests come first."""
        facing, is_straight = self._outwards(spots, heights)
        edges = Edges._make([spots] * len(Edges._fields))._replace(
            facing=facing, top=heights, is_round=~is_straight
        )
        edges = edges.take(facing != 0)
        edges = edges.take(self._has_legroom(edges))
        edges = self._with_floor(edges)
        edges = edges.take((edges.top - edges.floor > LOWEST - 0.03) & (edges.top - edges.floor < HIGHEST))
        edges = self._under_pelvis(self._with_depth(edges))
        edges = edges._replace(left=self._extent(edges, 1j), right=self._extent(edges, -1j))
        is_stool = np.maximum(edges.width, edges.depth) <= _STOOL + 0.08 * edges.is_backed
        is_wide_enough = (np.minimum(edges.left, edges.right) >= 0.09) & (edges.width >= _NARROWEST)
        is_wide_enough &= (edges.width > 0.5) | (edges.depth < 0.85)  # and not the end of a plank
        edges = edges.take(is_wide_enough & ((edges.top - edges.floor <= HIGHEST_WIDE) | is_stool))
        edges = edges.take(~self._is_on_a_heap(edges))
        floor, under_edge = edges.floor[:, None], along(edges.spot, edges.facing, 0.06 - _BEHIND[:6])
        has_riser = self._matter.below(under_edge, floor + 0.14).max(axis=1) > edges.floor + 0.07
        return edges._replace(has_riser=has_riser, is_round=edges.is_round & (edges.width < _ONE_SEAT))

    def _is_on_a_heap(self, edges: Edges) -> Bools:
        """Tells which high tops have lower ones all round them, as a bush in a planter has and no stool."""
        rows, is_heaped = (
            np.flatnonzero(edges.top - edges.floor > HIGHEST_WIDE),
            np.zeros(len(edges.top), bool),
        )
        lower = self._tops.below(edges.pelvis[rows, None] + 0.3 * COMPASS, edges.top[rows, None] - 0.05)
        is_heaped[rows] = (lower > edges.floor[rows, None] + 0.38).mean(axis=1) > 0.25
        return is_heaped

    def _outwards(self, spots: Array, heights: Floats) -> tuple[Array, Bools]:
        """Returns the direction in which the top drops away, or zero, and whether its side is straight."""
        level = heights[:, None]
        total = (self._tops.below(spots[:, None] + _RING, level + _UNEVEN) < level - 0.09) @ COMPASS
        # The faces nearby tell the direction exactly, where the columns only tell it roughly.
        grain = self._surfaces.grain_at(spots, heights)
        turn = np.angle(grain * total.conj() ** 4) / 4
        turn *= abs(grain) > np.where(abs(turn) < 0.3, 0.15, 0.4)
        return np.exp(1j * (np.angle(total) + turn)) * (abs(total) > 2), abs(grain) > 0.4

    def _has_legroom(self, edges: Edges) -> Bools:
        level = edges.top[:, None, None]
        knees = along(edges.spot, edges.facing, np.array([[0.085], [0.11]]) + _ACROSS)
        is_blocked = (self._matter.below(knees, level + _UNEVEN) > level - 0.07).sum(axis=2) > 1
        # A solid is hollow here, so that only its side tells of it. A table may reach over the knees.
        thighs = along(edges.spot, edges.facing, np.arange(6) * 0.02 + _ACROSS[:, None])
        is_walled = self._matter.below(thighs, level + _UNEVEN) > level + 0.04
        above = self._matter.below(thighs, level + _BODY) - level
        table = self._table_ahead(edges)
        is_walled |= (above > _UNEVEN) & ~_is_at_table_height(above, table[..., None])
        has_room = ~is_blocked.any(axis=1) & (is_walled.any(axis=2).sum(axis=1) < 2)
        # A stool faces its bar, however close to that it has been pushed.
        rows = np.flatnonzero(~has_room & (table[:, 0] > 0))
        heights = edges.top[rows] - self._surfaces.base_at(edges.spot[rows], edges.top[rows])
        has_room[rows] = (heights > HIGHEST_WIDE) & (heights < HIGHEST)
        return has_room

    def _table_ahead(self, edges: Edges) -> Floats:
        """Returns a column with how far above each edge a table's top lies just ahead of it, or else -1."""
        level, ahead = edges.top[:, None], along(edges.spot, edges.facing, np.array([0.17, 0.37]))
        near, far = (self._matter.below(ahead, level + _BODY).clip(level) - level).T
        return np.where((near > 0.18) & (near < 0.47) & (abs(near - far) < 0.02), near, -1)[:, None]

    def _with_floor(self, edges: Edges) -> Edges:
        """Measures the height at which the feet rest. On stairs, that is two steps down."""
        top, feet = edges.top, along(edges.spot, edges.facing, np.array([[0.16], [0.4]]) + 2 * _ACROSS)
        levels = [each.below(feet, top[:, None, None] - 0.07) for each in (self._tops, self._floors)]
        medians: Floats = np.sort(np.maximum(levels[0], levels[1]), axis=2)[:, :, 1]
        near, far = medians[:, 0], medians[:, 1]
        floor = np.where(top - near < LOWEST, far, near)
        base = self._surfaces.base_at(edges.spot, top)
        is_on_step = (levels[0][:, 0, 1] == near) & (near > base + 0.1)
        tread = np.where(is_on_step, self._tops.number_below(feet[:, 0, 1], top - 0.07), NONE)
        base = np.where(top - base < LOWEST, self._ground_level, base)
        floor = np.where(top - floor < HIGHEST + 0.2, floor, base)
        edges = edges._replace(floor=floor, tread=tread, is_on_stairs=is_on_step & (near > floor + 0.08))
        # A step is level under both feet, as the soil between plants is not.
        return edges.take(~is_on_step | (np.ptp(levels[0][:, 0].clip(0), axis=1) < 0.03))

    def _with_depth(self, edges: Edges) -> Edges:
        """Looks back from each edge for the end of the seat and for a backrest. Keeps those deep enough."""
        level, line, steps = (
            edges.top[:, None],
            along(edges.spot, edges.facing, -_BEHIND),
            np.arange(len(_BEHIND)),
        )
        is_carried = self._tops.below(line, level + _UNEVEN) > level - _UNEVEN
        above = self._matter.below(line, level + _BODY).clip(level) - level
        is_table = _is_at_table_height(above, self._table_ahead(edges))
        is_taken = (above > _UNEVEN) & ~(is_table & (steps < _run_length(is_table)[:, None]))
        first_taken = first_set(is_taken)
        count = np.minimum(_run_length(is_carried), first_taken)
        back = np.where(is_taken & (steps <= count[:, None] + 9), above, 0).max(axis=1, initial=0)
        # What stays level for long is a table or a terrace.
        beyond = np.take_along_axis(above, (first_taken[:, None] + [3, 9, 15]).clip(max=steps[-1]), 1)
        is_table_behind = (back < 0.47) & (abs(beyond - back[:, None]) < 0.02).all(axis=1)
        depth = count * _STEP - CELL / 2
        # Something low and far back is the armrest at the other end.
        is_backed = (first_taken <= count + 6) & ~is_table_behind & (depth < np.where(back > 0.27, 0.8, 0.52))
        return edges._replace(depth=depth, is_backed=is_backed).take(depth >= _SHALLOWEST)

    def _under_pelvis(self, edges: Edges) -> Edges:
        """Measures the top where the pelvis rests. Keeps those that are even there, and high enough."""
        ceiling = edges.top + _UNEVEN
        spots = along(edges.pelvis, edges.facing, np.array([0, CELL, -CELL, 0.09j, -0.09j]))
        levels = self._tops.below(spots, ceiling[:, None])
        ranked = np.argsort(levels[:, :3], axis=1)
        _, middle, highest = np.take_along_axis(levels, ranked, 1).T
        # The middle one of three, unless two of them fall between slats.
        chosen = np.arange(len(spots)), np.where(middle > highest - 0.03, ranked[:, 1], ranked[:, 2])
        top, face = levels[chosen], self._tops.number_below(spots[chosen], ceiling)
        rises = abs(levels.clip(0) - top[:, None].clip(0))
        is_even = ((rises[:, 3:] < 0.025) | (rises[:, 3:] > _UNEVEN)).all(axis=1)
        # What has no backrest and is small must be flat, or every bush would be a stool.
        is_even &= edges.is_backed | ~edges.is_round | (rises < 0.02).all(axis=1)
        is_even &= (edges.is_backed & (edges.tread == NONE)) | self._surfaces.is_flat[face]
        is_kept = is_even & (top > edges.top - _UNEVEN) & (top - edges.floor >= LOWEST)
        return edges._replace(top=top, face=face).take(is_kept)

    def _extent(self, edges: Edges, side: complex) -> Floats:
        """Returns how far the seat goes on beside each pelvis, up to its end or an armrest."""
        level, line = edges.top[:, None], along(edges.pelvis, edges.facing, side * _BESIDE)
        is_carried = np.zeros(line.shape, bool)
        for shift in (-0.025, 0.025):
            is_carried |= self._tops.below(line + shift * edges.facing[:, None], level + 0.07) > level - 0.07
        above = self._matter.below(line, level + 0.47) - level
        is_taken = (above > _UNEVEN) & ~_is_at_table_height(above, self._table_ahead(edges))
        return np.minimum(_run_length(is_carried), first_set(is_taken)) * _STEP


def _is_at_table_height(above: Floats, table: Floats) -> Bools:
    """Tells which heights are those of a table's top or of its rim."""
    return (above < table + 0.02) & (above > table - 0.1)


def _run_length(is_carried: Bools) -> Ints:
    """Returns for how many steps each row goes on before a gap of three."""
    gaps = ~np.pad(is_carried, ((0, 0), (0, 3)))
    return first_set(gaps[:, :-2] & gaps[:, 1:-1] & gaps[:, 2:])

"""Finds the way in to each slot of a seat or a spot.

A way begins at a *gate*, a point in the open that agents walk to by themselves. From there the place leads
them, as there may be too little room to steer: up to a bench, round a chair at a table, or along a row.
Points on the floor are complex numbers here, and an offset is (metres ahead of the slot) + (metres left)i.
"""

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints, as_kernel_array
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex
from ..emitters.clearance import rows_inside
from ..environment.barriers import barriers_near
from ..environment.geometry.walls import Walls, index_walls
from ..environment.wall_set import WallSet
from ..navigation.wall_probes import probe_walls
from ..scene.actions.imposed_clips import SEAT_FRONT
from ..scene.model import Scene
from ..spatial.radius_search import RadiusSearch

# All in metres.
_ROOMY, _TIGHT = 0.35, 0.22  # from a gate to the nearest wall
_PROBE_REACH = 1.5
_OWN_FURNITURE, _DEEPEST_SEAT, _THICKEST_BACK = 0.35, 0.8, 0.5  # from a slot to the outline of what it is in
_AHEAD = (0.6, 0.75, 0.9, 1.05, 1.2, 1.4)  # where a gate in front is looked for
_ASIDE = (0.5, 0.65, 0.8)
_STANDS = (0.42, 0.37, 0.32, 0.27, 0.22, 0.17)  # how far ahead of a cramped seat one may stand
_HEEL_ROOM, _LEG_ROOM, _SLIP_ROOM = 0.1, 0.3, 0.28  # from a wall; ahead of those who sit; beside them
_NEAR, _NEAR_COUNT = 1.3, 8  # the slots that count as near another
_BESIDE = (0.34, 0.4)  # how far to the side of a seat one stands to sit down sideways
_SAME_GATE = 0.3
_MAX_RISE = 0.6  # from a gate to its slot
_SPOT_ROOM = 0.55  # from the gate of a spot to other slots


class Ways(NamedTuple):
    points: Floats  # of all ways, each from its gate to just before its stand point
    starts: Ints  # of each slot's points, and then their count
    is_reached: Bools  # the way of any other slot only leads out, for one who has started there
    lane: Ints  # the same for slots that share a gate, and so the beginning of their ways
    stand_range: Floats  # n x 2: the least and the most that one may stand ahead of a seat to sit down
    turn: Floats  # from a seat's heading to the way that one faces to sit down, and so to its stand point


def near_slots(points: Floats) -> Ints:
    """Returns the nearest few other slots for each (n x some), nearest first and padded with NONE."""
    slots, near = np.arange(len(points)), np.full((len(points), _NEAR_COUNT), NONE)
    for ones, others in RadiusSearch(slots, points).pairs(slots, points, np.full(len(points), _NEAR)):
        apart = np.linalg.norm(points[ones] - points[others], axis=1)
        order = np.lexsort((others, apart.round(6), ones))
        rank = np.arange(len(ones)) - np.searchsorted(ones, ones)
        is_kept = rank < _NEAR_COUNT
        near[ones[is_kept], rank[is_kept]] = others[order][is_kept]
    return near


class WayFinder:
    """Tries one kind of way after another, the most natural first, for the slots that still lack one."""

    def __init__(
        self,
        scene: Scene,
        wall_set: WallSet,
        points: Floats,
        headings: Floats,
        near: Ints,
        are_reached: Callable[[Floats], Bools],
    ) -> None:
        """`are_reached` tells which points the crowd can walk to."""
        self._wall_set, self._points, self._near, self._are_reached = wall_set, points, near, are_reached
        self._scene = scene
        self._center, self._forward = as_complex(points), np.exp(1j * np.nan_to_num(headings))
        self._walls = wall_set.at(0.0, _PROBE_REACH)
        self._walls = self._walls._replace(segments=self._walls.segments[: self._walls.first_movable])
        self._furniture = index_walls(wall_set.without_seats, _PROBE_REACH)
        offsets = (self._center[near] - self._center[:, None]) / self._forward[:, None]
        self._to_near = np.where(near == NONE, 1e3, offsets)
        self._is_inside = self._are_inside(points)
        self._ways: dict[int, Floats] = {}
        self._has_way, self._lane = np.zeros(len(points), bool), np.arange(len(points))
        self._stand_range, self._to_wall = np.zeros((len(points), 2)), np.full(len(points), np.inf)
        self._turn = np.zeros(len(points))

    def find(self, seats: Ints, spots: Ints, is_buried: Bools) -> Ways:
        """Returns the ways of all slots. Others than these are their own gates, and the buried have none."""
        others = np.setdiff1d(np.arange(len(self._points)), np.append(seats, spots))
        seats, spots = seats[~is_buried[seats]], spots[~is_buried[spots]]
        self._find_walls_ahead(seats)
        self._from_front(seats, _ROOMY)
        self._find_stands(self._lacking(seats))
        for room in (_ROOMY, _TIGHT):
            self._from_front(self._lacking(seats), room)
            self._from_beside(self._lacking(seats), room)
            self._along_rows(seats)
        # Under a table there is room enough, so the gap before it is found by trying each stand point.
        for ahead in _STANDS:
            lacking = self._lacking(seats)
            self._stand_range[lacking] = np.minimum(ahead, self._to_wall[lacking, None] - _HEEL_ROOM / 2)
            self._from_beside(lacking, _TIGHT)
        self._sideways(self._lacking(seats))
        for room in (_ROOMY, _TIGHT):
            self._through_furniture(self._lacking(seats), room)
        self._to_spots(spots)
        slots = np.arange(len(self._points))
        self._has_way[others] = True
        ends = self._at(slots, self._stand_range[:, 0])[:, None]
        ways = [self._ways.get(slot, ends[slot]) for slot in slots.tolist()]
        starts = np.cumsum([0, *map(len, ways)])
        points = np.concatenate([self._points[:0], *ways])
        # Two chairs may be reached through one gap.
        roots = seats[self._has_way[seats] & (self._lane[seats] == seats)]
        gates, shared = points[starts[roots]], np.arange(len(self._points))
        for ones, others in RadiusSearch(roots, gates).pairs(roots, gates, np.full(len(roots), _SAME_GATE)):
            np.minimum.at(shared, roots[ones], others)
        return Ways(points, starts, self._has_way, shared[self._lane], self._stand_range, self._turn)

    def _lacking(self, slots: Ints) -> Ints:
        return slots[~self._has_way[slots]]

    def _find_walls_ahead(self, seats: Ints) -> None:
        """Finds walls so close before seats that they could be taken for the seats' own front edges."""
        crossed = self._probe(self._furniture, seats, 0, _THICKEST_BACK, _HEEL_ROOM)[:, 2]
        if len(seats := seats[crossed > self._is_inside[seats]]):
            walls, is_within = self._barriers(seats)
            _, metres, crossed = self._probe(walls, seats, 0, _THICKEST_BACK, _HEEL_ROOM).T
            # An outline that goes round the seat is met behind it too.
            own = np.maximum(is_within[seats], self._probe(walls, seats, 0, -_THICKEST_BACK, 0.0)[:, 2])
            self._to_wall[seats] = np.where(crossed > own, metres, np.inf)

    def _barriers(self, seats: Ints) -> tuple[Walls, Bools]:
        """Returns the barriers near these seats, and which of all slots are such seats within one."""
        barriers = barriers_near(self._scene, self._points[seats])
        walls, is_within = index_walls(barriers.segments, _PROBE_REACH), np.zeros(len(self._points), bool)
        is_within[seats] = self._probe(walls, seats, 0, 0, 0.0)[:, 0] < 0
        for solid in barriers.solids:
            is_within[seats[rows_inside(solid, self._points[seats])]] = True
        return walls, is_within

    def _from_front(self, seats: Ints, room: float) -> None:
        for ahead in _AHEAD:
            seats = self._lacking(seats)
            _, edge, walls_beyond = self._probe(self._furniture, seats, 0, ahead, _OWN_FURNITURE).T
            # What it sits on may be deeper than usual, but a table or a counter begins with a second outline.
            is_deep = (self._probe(self._furniture, seats, 0, ahead, 0.0)[:, 2] == 1) & (
                edge <= _DEEPEST_SEAT
            )
            is_out = (walls_beyond == 0) | (self._is_inside[seats] & (is_deep | (edge <= _THICKEST_BACK)))
            is_out &= ahead <= np.minimum(np.maximum(edge, SEAT_FRONT) + _AHEAD[0], self._to_wall[seats])
            self._accept(seats[is_out], room, ahead)
            taken = self._has_way[seats]
            self._stand_range[seats[taken], 0] = edge[taken] + _HEEL_ROOM
            self._stand_range[seats[taken], 1] = ahead

    def _find_stands(self, seats: Ints) -> None:
        """Chooses where to stand before seats with little room: as far ahead as is clear of the furniture."""
        if len(seats):
            slots, ahead = np.repeat(seats, len(_STANDS)), np.tile(_STANDS, len(seats))
            gaps, _, walls_beyond = self._probe(self._furniture, slots, 0, ahead, _OWN_FURNITURE).T
            is_barred = self._are_inside(self._at(slots, ahead)) | (
                (walls_beyond > 0) & ~self._is_inside[slots]
            )
            is_barred |= ahead >= self._to_wall[slots]
            merits = np.where(is_barred, -ahead, np.minimum(gaps, 1.5 * _HEEL_ROOM))
            self._stand_range[seats] = np.take(_STANDS, merits.reshape(len(seats), -1).argmax(axis=1))[
                :, None
            ]

    def _from_beside(self, seats: Ints, room: float) -> None:
        """Tries ways that come to the stand point from a side: straight, or from behind between two seats."""
        for side, aside in _both_sides(_ASIDE):
            seats = self._lacking(seats)
            stand = self._stand_range[seats, 0]
            is_free = self._are_clear(seats, stand, stand + side * aside) & (self._room(seats, side) > 0.4)
            self._accept(seats[is_free], room, stand[is_free] + side * aside)
        for side, behind in _both_sides(_ASIDE):
            seats = self._lacking(seats)
            stand, slip = self._stand_range[seats, 0], np.minimum(self._room(seats, side), 0.4)
            corner, gate = 0.7 * stand + side * slip, side * slip - behind
            is_free = self._are_clear(seats, stand, corner) & self._are_clear(seats, corner, gate)
            is_free &= slip >= _SLIP_ROOM
            self._accept(seats[is_free], room, gate[is_free], corner[is_free])

    def _along_rows(self, seats: Ints) -> None:
        """Gives each seat the shortest way that leads on from a neighbour's, past its stand point."""
        if not len(lacking := self._lacking(seats)):
            return
        stand, is_seat = (
            self._stand_range[:, 0].clip(SEAT_FRONT),
            np.isin(np.arange(len(self._points)), seats),
        )
        stand = np.where(self._stand_range[:, 1] > stand, stand.clip(_STANDS[0]), stand)
        stands = self._at(np.arange(len(stand)), stand)
        index, rank = np.nonzero(self._near[lacking] != NONE)
        slots, others = lacking[index], self._near[lacking[index], rank]
        ends = (as_complex(stands[others]) - self._center[slots]) / self._forward[slots]
        steps = ends - stand[slots]
        is_linked = is_seat[others] & (np.abs(steps.real) < 0.6 * np.abs(steps.imag))
        is_linked &= np.minimum(stand[slots], stand[others]) >= _LEG_ROOM
        is_linked &= np.abs(stands[slots, 2] - stands[others, 2]) < _MAX_RISE / 2
        is_linked &= self._are_clear(slots, stand[slots], ends)
        links: dict[int, list[tuple[float, int]]] = {}
        for slot, other, metres in zip(
            *(a[is_linked].tolist() for a in (slots, others, np.abs(steps))), strict=True
        ):
            links.setdefault(other, []).append((metres, slot))
        waiting = [
            (metres, slot, other) for other in links if self._has_way[other] for metres, slot in links[other]
        ]
        heapq.heapify(waiting)
        while waiting:
            metres, slot, other = heapq.heappop(waiting)
            if not self._has_way[slot]:
                self._ways[slot] = np.vstack([self._ways[other], stands[other]])
                self._has_way[slot], self._lane[slot] = True, self._lane[other]
                for step, following in links.get(slot, ()):
                    heapq.heappush(waiting, (metres + step, following, slot))

    def _sideways(self, seats: Ints) -> None:
        """Tries ways to a chair's side, from which one sits down and then turns, as it is under a table."""
        if not len(seats):
            return
        walls, is_within = self._barriers(seats)
        # A side with no chair next to it is better.
        for room, to_next in ((_ROOMY, _ASIDE[0]), (_TIGHT, _ASIDE[0]), (_TIGHT, _BESIDE[0])):
            for side, behind in _both_sides((0, *_ASIDE)):
                seats, stand = self._lacking(seats), side * _BESIDE[1]
                gate = side * (_BESIDE[1] if behind else _ASIDE[-1]) - behind
                is_free = ~self._are_inside(self._at(seats, side * _BESIDE[0])) & self._are_clear(
                    seats, stand, gate
                )
                is_free &= self._probe(walls, seats, 0, stand, 0.0)[:, 2] <= is_within[seats]
                is_free &= self._room(seats, side) >= to_next
                self._accept(seats[is_free], room, gate)
                taken = seats[self._has_way[seats]]
                self._turn[taken], self._stand_range[taken] = np.angle(side), _BESIDE
                self._stand_range[taken, 1] = self._room(taken, side).clip(max=_BESIDE[1])

    def _through_furniture(self, seats: Ints, room: float) -> None:
        """Tries ways over the seat's own side or back, for one that leaves no room to stand anywhere."""
        if not len(seats):
            return
        walls, is_within = self._barriers(seats)
        for metres in (*_ASIDE, 0.95):
            for direction in (1j, -1j, np.exp(2.4j), np.exp(-2.4j), -1):
                seats, gate = self._lacking(seats), direction * metres
                is_free = self._probe(self._furniture, seats, 0, gate, _THICKEST_BACK)[:, 2] == 0
                is_free &= self._probe(walls, seats, 0, gate, 0.0)[:, 2] <= is_within[seats]
                is_free &= np.abs(self._to_near[seats] - gate / 2).min(axis=1) >= _SLIP_ROOM
                self._accept(seats[is_free], room, gate, direction * 0.1)

    def _to_spots(self, spots: Ints) -> None:
        """A spot in the open is its own gate. Others are entered from behind, or else from any side."""
        self._accept(spots[np.abs(self._to_near[spots, 0]) > _ASIDE[-1]], _ROOMY, 0)
        around = -np.exp(1j * np.radians([0, 45, -45, 180, 135, -135, 90, -90]))
        for room in (_ROOMY, _TIGHT):
            for gate in np.outer((0.6, 0.9), around).flat:
                spots = self._lacking(spots)
                _, edge, crossed = self._probe(self._furniture, spots, 0, gate, 0.0).T
                is_free = (crossed == 0) | (
                    self._is_inside[spots] & (crossed == 1) & (edge <= _OWN_FURNITURE)
                )
                is_free &= np.abs(self._to_near[spots] - gate).min(axis=1) >= _SPOT_ROOM
                self._accept(spots[is_free], room, gate)
        self._accept(self._lacking(spots), 0.0, 0)

    def _room(self, seats: Ints, side: complex) -> Floats:
        """Returns half the metres from each seat to the next on one side."""
        offsets = self._to_near[seats] / side
        return np.where((offsets.real > np.abs(offsets.imag)), offsets.real, np.inf).min(axis=1) / 2

    def _accept(self, slots: Ints, room: float, gate: Array | complex, *corners: Array | complex) -> None:
        """Gives these slots a way from `gate` by `corners`, if the crowd can reach it and has room there."""
        if not len(slots):
            return
        ways = np.stack([self._at(slots, offsets) for offsets in (gate, *corners)], axis=1)
        if terrain := self._wall_set.terrain:
            ways[:, 0] = terrain.snap_to_floor(ways[:, 0])[0]
        rows = np.flatnonzero(np.abs(ways[:, 0, 2] - self._points[slots, 2]) <= _MAX_RISE)
        gaps = probe_walls(self._walls, as_kernel_array(ways[rows, 0]), np.zeros((len(rows), 2)), 0.0)[:, 0]
        rows = rows[gaps >= room]
        rows = rows[self._are_reached(ways[rows, 0])]
        self._has_way[slots[rows]] = True
        self._ways.update(zip(slots[rows].tolist(), ways[rows], strict=True))

    def _at(self, slots: Ints, offsets: Array | complex) -> Floats:
        """Returns the points (n x 3) at these offsets from slots."""
        level = from_complex(self._center[slots] + offsets * self._forward[slots])
        return np.column_stack([level, self._points[slots, 2]])

    def _probe(
        self, walls: Walls, slots: Ints, start: Array | complex, end: Array | complex, skipped: float
    ) -> Floats:
        vectors = from_complex((end - start) * self._forward[slots])
        return probe_walls(walls, as_kernel_array(self._at(slots, start)), as_kernel_array(vectors), skipped)

    def _are_clear(self, slots: Ints, start: Array | complex, end: Array | complex) -> Bools:
        return self._probe(self._furniture, slots, start, end, 0.0)[:, 2] == 0

    def _are_inside(self, points: Floats) -> Bools:
        """Returns which points lie within an obstacle, and near its outline."""
        walls, points = self._furniture, as_kernel_array(points)
        gaps = probe_walls(walls, points, np.zeros((len(points), 2)), 0.0)[:, 0]
        rows = np.flatnonzero(gaps < _DEEPEST_SEAT)
        is_inside, candidates = gaps < 0, points[rows]
        for solid in self._wall_set.solids:
            is_inside[rows[rows_inside(solid, candidates)]] = True
        if terrain := self._wall_set.terrain:
            floors, is_buried = terrain.snap_to_floor(candidates)
            is_inside[rows] |= is_buried | ~(np.abs(floors[:, 2] - candidates[:, 2]) < terrain.surfaces.step)
        return is_inside


def _both_sides(lengths: tuple[float, ...]) -> Iterator[tuple[complex, float]]:
    return ((side, metres) for metres in lengths for side in (1j, -1j))

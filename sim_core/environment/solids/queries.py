"""Questions to the pieces of the set that count for some askers, one row for each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints
from ...base.vector_kernels import norms
from ...base.vectors import turned, unit
from ...spatial.bvh import cast_rays, nearest_points
from .solids import Piece, Role

_TOUCHING = 1e-9
# Ways out that are unlikely to run along a modelled edge. An open roof or a lone wall encloses nothing.
_WAYS_OUT = 2e4 * np.array([[0.0137, 0.0291, 1], [1, 0.3719, 0.0113], [-0.6131, -1, 0.0173]])


class Hits(NamedTuple):
    shares: Floats  # of each way; inf for none
    normals: Floats


class Nearest(NamedTuple):
    gaps: Floats  # inf beyond its reach
    towards: Floats  # of length 1


class View(NamedTuple):
    pieces: list[tuple[Piece, Bools | None]]  # each with the askers that heed it; None for all

    @classmethod
    def of(cls, pieces: list[Piece], roles: Role) -> "View":
        return cls([(piece, None) for piece in pieces if piece.role & roles])

    def heeded(self, emitters: Ints, middles: Floats, time: float) -> "View":
        """Whoever is in a keep-out zone must be able to leave."""
        pieces = []
        for piece, _ in self.pieces:
            heeds = None if piece.is_heeded.all() else piece.is_heeded[emitters]
            if piece.zone:
                heeds = piece.is_heeded[emitters] & ~piece.zone.holds(middles, time)
            pieces.append((piece, heeds))
        return View(pieces)

    def near(self, points: Floats, reach: float) -> "View":
        """Without the still pieces that are out of everyone's reach."""
        low, high = (
            np.array([extreme(points[:, axis]) for axis in range(3)]) for extreme in (np.min, np.max)
        )

        def is_near(piece: Piece) -> bool:
            box = piece.tree.boxes[1]
            return bool(
                (
                    (low - reach <= box[3:] + piece.now.shift) & (high + reach >= box[:3] + piece.now.shift)
                ).all()
            )

        return View([each for each in self.pieces if each[0].now.turn or each[0].moves or is_near(each[0])])

    def where(self, rows: Array) -> "View":
        return View([(piece, None if heeds is None else heeds[rows]) for piece, heeds in self.pieces])

    def cast(self, starts: Floats, ways: Floats) -> Hits:
        hits = Hits(np.full(len(starts), np.inf), np.zeros((len(starts), 3)))
        for piece, rows, local in self._within(starts, norms(ways)):
            found = cast_rays(piece.tree, local, turned(ways[rows], -piece.now.turn), False)
            is_first = found[:, 0] < hits.shares[rows]
            rows, found = rows[is_first], found[is_first]
            hits.shares[rows], hits.normals[rows] = found[:, 0], turned(found[:, 1:], piece.now.turn)
        return hits

    def nearest(self, points: Floats, reach: Floats) -> Nearest:
        """One that lies on a surface counts as above it."""
        near = Nearest(np.full(len(points), np.inf), np.zeros((len(points), 3)))
        for piece, rows, local in self._within(points, reach):
            found = nearest_points(piece.tree, local, np.minimum(reach[rows], near.gaps[rows]))
            rows, found = rows[np.isfinite(found[:, 0])], found[np.isfinite(found[:, 0]), :4]
            found[found[:, 0] < _TOUCHING, 1:] = 0, 0, -1
            near.gaps[rows], near.towards[rows] = found[:, 0], turned(unit(found[:, 1:]), piece.now.turn)
        return near

    def encloses(self, points: Floats) -> Bools:
        is_inside = np.zeros(len(points), bool)
        for piece, rows, local in self._within(points, np.zeros(len(points))):
            for way in _WAYS_OUT:
                stays = cast_rays(piece.tree, local, np.tile(way, (len(rows), 1)), True)[:, 0] != 0
                rows, local = rows[stays], local[stays]
            is_inside[rows] = True
        return is_inside

    def _within(self, points: Floats, reach: Floats) -> Iterator[tuple[Piece, Ints, Floats]]:
        """Each piece with the askers that can reach its box, and their places in its own space."""
        for piece, heeds in self.pieces:
            local, box = piece.now.to_local(points), piece.tree.boxes[1]
            is_near = np.ones(len(points), bool) if heeds is None else heeds.copy()
            for axis in range(3):
                is_near &= np.abs(local[:, axis] - (box[axis] + box[axis + 3]) / 2) <= reach + (
                    (box[axis + 3] - box[axis]) / 2
                )
            if len(rows := np.flatnonzero(is_near)):
                yield piece, rows, local[rows]

"""Splits a set's triangles into pieces, but only where bodies come, so that a large set costs little."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import rapier3d as rapier

from ..base import quaternions
from ..base.arrays import Bools, Floats, Ints, group_equal_rows
from ..spatial.bvh import Bvh, build_bvh

_MOST_TRIANGLES = 8192
_WIDEST = 64.0  # metres: Rapier's 32-bit contacts are noisy on longer triangles
_FLOOR = 0.5  # the least rise of the normal of a face on which bodies lie and slide
# A floor has two surfaces, which lie so far above and below it.
_SMOOTH, _BACKING = np.array([[0, 0, 0.008], [0, 0, -0.012]], np.float32)
LOOK_AHEAD = 0.01  # metres within which Rapier makes contacts. It must be less than the gap between those
_CONVEX = 0.9  # the share of its convex hull that a mesh must fill to be taken for it


def boxes_round(points: Floats) -> Floats:
    """Returns the lowest and the highest corner (... x 2 x 3) of each cloud of points (... x n x 3)."""
    return np.stack([points.min(axis=-2), points.max(axis=-2)], axis=-2)


def boxes_about(centres: Floats, reaches: Floats) -> Floats:
    """Returns the boxes that reach so far from these centres along each axis."""
    return centres[:, None] + reaches[:, None, None] * np.array([[-1.0], [1.0]])


def boxes_meet(first: Floats, second: Floats) -> Bools:
    """Tells which boxes overlap. Their leading axes are broadcast."""
    meet = np.array(True)
    for axis in range(3):
        meet = (
            meet
            & (first[..., 0, axis] <= second[..., 1, axis])
            & (first[..., 1, axis] >= second[..., 0, axis])
        )
    return meet


class Piece:
    """Triangles (n x 3 x 3), which are halved again and again when they are first needed."""

    def __init__(self, triangles: Floats, *, may_be_hull: bool = False) -> None:
        """With `may_be_hull`, a convex mesh is solid, and so pushes out whatever has got into it."""
        self.triangles, self._may_be_hull = triangles, may_be_hull
        self.box = boxes_round(triangles.reshape(-1, 3))
        self.centre: Floats = self.box.mean(axis=0)
        self._spans = self.box[1] - self.box[0]
        self._is_leaf = len(triangles) <= _MOST_TRIANGLES and self._spans.max() <= _WIDEST

    def leaves_near(self, boxes: Floats, rows: Ints | None = None) -> Iterator[tuple["Piece", Ints]]:
        """Yields each smallest piece that some of these boxes meet, with the indices of those boxes."""
        rows = np.arange(len(boxes)) if rows is None else rows
        if not len(rows := rows[boxes_meet(boxes[rows], self.box)]):
            return
        if self._is_leaf:
            yield self, rows
        else:
            for half in self._halves:
                yield from half.leaves_near(boxes, rows)

    @cached_property
    def tree(self) -> Bvh:
        return build_bvh(self.triangles)

    @cached_property
    def shapes(self) -> list[rapier.SharedShape]:
        """Its shapes for Rapier, about its centre."""
        corners = self.triangles - self.centre
        points = corners.reshape(-1, 3).astype(np.float32)
        firsts, indices = group_equal_rows(points + 0.0)
        points, indices = points[firsts], indices.reshape(-1, 3)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        volume = abs(quaternions.dot(corners[:, 0], normals).sum()) / 6
        if self._may_be_hull and self._spans.min() > 0.01 and volume > 1e-3 * self._spans.prod():
            hull = rapier.SharedShape.convex_hull(points)
            if _CONVEX < volume / hull.mass_properties(1).mass < 1.01:
                return [hull]
        # Smoothing keeps a sliding body from catching on a floor's inner edges. But Rapier then misses
        # some corners of a hull, so a plain copy lies just below, where only those reach it.
        is_floor = np.abs(quaternions.normalized(normals)[:, 2]) > _FLOOR
        sunk = np.vstack([points, points + _BACKING])
        shapes = [
            rapier.SharedShape.trimesh(sunk, (indices + len(points) * is_floor[:, None]).astype(np.uint32))
        ]
        if is_floor.any():
            smooth = rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
            shapes.append(
                rapier.SharedShape.trimesh(points + _SMOOTH, indices[is_floor].astype(np.uint32), smooth)
            )
        return shapes

    @cached_property
    def _halves(self) -> tuple["Piece", "Piece"]:
        axis, widest = int(self._spans.argmax()), self._spans.max()
        triangles = _with_edges_under(self.triangles, widest / 3) if widest > _WIDEST else self.triangles
        places = triangles[:, :, axis].mean(axis=1)
        if widest > _WIDEST:
            is_first = places < self.centre[axis]
        else:
            is_first = places.argsort(kind="stable").argsort() < len(places) // 2
        return Piece(triangles[is_first]), Piece(triangles[~is_first])


def _with_edges_under(triangles: Floats, longest: float) -> Floats:
    """Halves every longer edge. Neighbours split a shared edge alike, so no crack opens."""
    done = []
    while len(triangles):
        lengths = quaternions.norm(np.roll(triangles, -1, axis=1) - triangles)
        is_long = lengths.max(axis=1) > longest
        done.append(triangles[~is_long])
        order = (lengths[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        first, second, apex = np.take_along_axis(triangles[is_long], order[..., None], 1).transpose(1, 0, 2)
        middle = (first + second) / 2
        triangles = np.concatenate(
            [np.stack(each, 1) for each in ((first, middle, apex), (middle, second, apex))]
        )
    return np.concatenate(done)

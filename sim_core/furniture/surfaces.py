"""What is known of furniture before any seat is looked for: its matter, its level tops and its parts."""

import numpy as np

from ..base.arrays import Array, Floats, Ints, connected_groups, group_equal_rows
from .samples import CELL, Columns, Faces, cut_near, keys_of, on_plan, sampled, thinned_keys

_CLEARANCE = 0.11  # metres that are free above a top
_FLAT = 0.95  # the least upward part of the normal of a triangle that is flat
_BLOCK = 0.1  # metres along a block's side
_COARSE_CELL = 0.06  # of the surroundings
_X, _Y = 1 << 42, 1 << 21  # A block's key holds its three numbers.
_NEIGHBOURS = np.array([x * _X + y * _Y + z for x in (-1, 0, 1) for y in (-1, 0, 1) for z in (-1, 0, 1)])


class Surfaces:
    """Furniture's triangles, sampled. A part is a loose part of the mesh, and a piece is parts that touch."""

    def __init__(self, vertices: Floats, triangles: Ints) -> None:
        faces = Faces.of(vertices[triangles])
        is_level, welded = faces.are_level, group_equal_rows(vertices.round(4))[1][triangles]
        sides = np.concatenate([welded[:, :2], welded[:, 1:]])
        part = connected_groups(sides, len(vertices))[welded[:, 0]]
        self.part = np.unique(part, return_inverse=True)[1]  # of each triangle
        self.is_flat = np.abs(faces.normals[:, 2]) > _FLAT * faces.areas
        self._measure_parts(faces, faces.areas * is_level)
        # A floor that is joined to the furniture may be vast, and the pieces' bases tell its height too.
        heights = faces.corners[:, :, 2]
        kept = np.flatnonzero(heights.max(axis=1) > heights.min() + 0.01)
        # Four times its angle is the same for all the sides of a box.
        grain = (faces.areas * ~is_level)[:, None] * np.exp(
            [4j, 0] * np.angle(on_plan(faces.normals))[:, None]
        )
        none: Ints = np.zeros(0, np.int64)
        matter, tops, top_faces = [none], [none], [none]
        blocks: list[tuple[Ints, Array, Floats]] = [(none, np.zeros((0, 2)), np.zeros(0))]
        for points, rows in sampled(faces.corners[kept]):
            face = kept[rows]
            matter.append(thinned_keys(points)[0])
            keys, chosen = thinned_keys(points[is_level[face]])
            tops.append(keys)
            top_faces.append(face[is_level[face]][chosen])
            shares = grain[face] / np.bincount(rows - rows[0])[rows - rows[0], None]
            blocks.append(_by_block(_block_keys(on_plan(points), points[:, 2]), shares, points[:, 2]))
        self.matter = Columns(np.concatenate(matter))
        self.tops = self._clear_tops(Columns(np.concatenate(tops), np.concatenate(top_faces)))
        self._blocks, self._grain, lowest = _by_block(*map(np.concatenate, zip(*blocks, strict=True)))
        self._bases = self._bases_of_pieces(lowest)

    def base_at(self, spots: Array, heights: Floats) -> Floats:
        """Returns the lowest height of the piece that each of these points of a surface belongs to."""
        rows = self._rows_of(_block_keys(spots, heights)[:, None] + _NEIGHBOURS)
        return np.where(rows >= 0, self._bases[rows], np.inf).min(axis=1)

    def grain_at(self, spots: Array, heights: Floats) -> Array:
        """Returns the mean direction of the upright faces round each point, at four times its angle.

        Its length is 1 where all are square to each other, and near 0 on something round.
        """
        rows = self._rows_of(_block_keys(spots, heights - _BLOCK / 2)[:, None] + _NEIGHBOURS)
        directed, area = np.where(rows[..., None] >= 0, self._grain[rows], 0).sum(axis=1).T
        return directed / area.real.clip(1e-9)

    def part_widths(self, parts: Ints, directions: Array) -> Floats:
        """Returns how wide parts' level faces are in these directions, if they make rectangles."""
        variance = (self._spread[parts] + (self._skew[parts] * directions.conj() ** 2).real) / 2
        return np.sqrt(12 * variance.clip(0))

    def _measure_parts(self, faces: Faces, weights: Floats) -> None:
        """Stores the centre and the second moments of each part's level faces."""
        total, corners = np.bincount(self.part, weights).clip(1e-12), on_plan(faces.corners)

        def mean(values: Array) -> Array:
            return _sums(self.part, values * weights) / total

        self.part_centres = mean(corners.mean(axis=1))
        # The middles of a triangle's sides give its second moments exactly.
        middles = (corners + np.roll(corners, 1, axis=1)) / 2 - self.part_centres[self.part, None]
        self._spread, self._skew = (
            mean((abs(middles) ** 2).mean(axis=1)).real,
            mean((middles**2).mean(axis=1)),
        )

    def _clear_tops(self, level: Columns) -> Columns:
        """Returns the level points that have room above them, with the gaps between slats filled."""
        spots, heights = level.spots, level.heights + 5e-4
        is_clear = self.matter.below(spots, heights + _CLEARANCE) < heights + 0.025
        spots, heights, faces = spots[is_clear], heights[is_clear], level.numbers[is_clear]
        clear = Columns(keys_of(spots, heights), faces)
        keys, numbers = [clear.keys], [clear.numbers]
        for step in (CELL, CELL * 1j):
            rows = np.flatnonzero(self.matter.below(spots + step, heights + _CLEARANCE) < heights - 0.02)
            rows = rows[clear.below(spots[rows] + 2 * step, heights[rows] + 0.03) > heights[rows] - 0.03]
            keys.append(keys_of(spots[rows] + step, heights[rows]))
            numbers.append(faces[rows])
        return Columns(np.concatenate(keys), np.concatenate(numbers))

    def _bases_of_pieces(self, lowest: Floats) -> Floats:
        """Returns for each block the lowest height among all that are connected with it."""
        rows = self._rows_of(self._blocks + _NEIGHBOURS[_NEIGHBOURS > 0, None])
        pairs = np.column_stack([np.nonzero(rows >= 0)[1], rows[rows >= 0]])
        piece, bases = connected_groups(pairs, len(lowest)), np.full(len(lowest), np.inf)
        np.minimum.at(bases, piece, lowest)
        return bases[piece]

    def _rows_of(self, keys: Ints) -> Ints:
        """Returns the rows of blocks, or -1 for those that are empty."""
        rows = np.searchsorted(self._blocks, keys).clip(max=len(self._blocks) - 1)
        return np.where(self._blocks[rows] == keys, rows, -1)


def surroundings_near(corners: Floats, spots: Array, heights: Floats) -> tuple[Columns, Columns]:
    """Returns the level and the upright matter of those triangles that are near some points."""

    def columns_of(pieces: Floats) -> Columns:
        keys = (thinned_keys(points, _COARSE_CELL)[0] for points, _ in sampled(pieces, _COARSE_CELL))
        return Columns(np.concatenate([np.zeros(0, np.int64), *keys]), cell=_COARSE_CELL)

    faces = Faces.of(cut_near(corners, spots, heights))
    return columns_of(faces.corners[faces.are_level]), columns_of(faces.corners[~faces.are_level])


def _block_keys(spots: Array, heights: Floats) -> Ints:
    x, y, z = ((part / _BLOCK).astype(np.int64) for part in (spots.real, spots.imag, heights))
    return x * _X + y * _Y + z


def _by_block(keys: Ints, grain: Array, heights: Floats) -> tuple[Ints, Array, Floats]:
    """Returns each key once, with the sum of its grain and the least of its heights."""
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return (
        keys[order[starts]],
        np.add.reduceat(grain[order], starts),
        np.minimum.reduceat(heights[order], starts),
    )


def _sums(groups: Ints, values: Array) -> Array:
    return np.bincount(groups, values.real) + 1j * np.bincount(groups, values.imag)

"""Finds the things in a model that are round about one axis, and the pieces that spin with each."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Bools, Floats, group_equal_rows
from ....base.vectors import forward_of
from .pieces import BODY, WHEEL, Pieces, area_vectors

_SMALLEST, _MOST_TRIED, _MOST_DISCS = 0.025, 400, 48  # the first is a share of the model's size
_ROUNDNESS = 0.84  # a hexagon has 0.87, and a square 0.71
_DIRECTIONS = forward_of(np.arange(48) * np.pi / 24, 2)
_PARALLEL = 0.98


class Disc(NamedTuple):
    center: Floats
    axis: Floats
    radius: float
    width: float
    part: int

    def moved(self, matrix: Floats) -> "Disc":
        axes = matrix[:3, :3]
        return self._replace(center=axes @ self.center + matrix[:3, 3], axis=axes @ self.axis)

    def split(self, points: Floats) -> tuple[Floats, Floats]:
        """Returns how far along its axis each point is, and the point's offset from the axis."""
        along = (points - self.center) @ self.axis
        return along, points - self.center - np.multiply.outer(along, self.axis)


def find_discs(pieces: Pieces) -> list[Disc]:
    """Returns the discs, largest first. A tyre with its rim, its cap and its twin is one."""
    extents = np.linalg.norm(pieces.most(pieces.vertices) - pieces.least(pieces.vertices), axis=1)
    is_free = ~pieces.declared_as(BODY)
    is_large = extents > _SMALLEST * np.linalg.norm(np.ptp(pieces.vertices, axis=0))
    tried = np.flatnonzero(is_free & is_large & (pieces.sizes >= 6))
    owners = pieces.piece_of[pieces.triangles[:, 0]]
    order = np.argsort(owners, kind="stable")
    bounds, discs = np.searchsorted(owners[order], np.arange(len(pieces) + 1)), list[Disc]()
    for piece in tried[np.argsort(-extents[tried], kind="stable")[:_MOST_TRIED]]:
        corners = pieces.vertices[pieces.triangles[order[bounds[piece] : bounds[piece + 1]]]]
        discs += filter(None, [_fit_disc(corners, int(pieces.part_of[piece]))])
    # A wheel may be round only as a whole, or because the artist says so.
    for part in np.unique(pieces.part_of[is_free])[:_MOST_TRIED].tolist():
        members, is_declared = pieces.part_of == part, pieces.declared[part] == WHEEL
        if is_declared or members.sum() > 1:
            whole = _fit_disc(pieces.corners(members), part, is_declared=is_declared)
            largest = max((disc.radius for disc in discs if disc.part == part), default=0)
            discs += (
                [whole] if whole and largest < 0.7 * whole.radius and whole.width < 3 * whole.radius else []
            )
    return _merged(discs)[:_MOST_DISCS]


def pieces_in(disc: Disc, pieces: Pieces) -> Bools:
    """Tells which pieces spin with a disc: spokes, bolts and treads do, and a brake's caliper does not."""
    along, offsets = disc.split(pieces.vertices)
    reach = pieces.most(np.linalg.norm(offsets, axis=1)) / disc.radius
    is_inside = (reach < 1.2) & (pieces.most(np.abs(along)) < disc.width / 2 + 0.4 * disc.radius)
    rows = np.flatnonzero(is_inside & ~pieces.declared_as(BODY))
    centers = pieces.mean(offsets)[rows] / disc.radius
    away = np.linalg.norm(centers, axis=1)
    _, alike = group_equal_rows(np.column_stack([pieces.sizes[rows], np.rint(reach[rows] * 17)]))
    sums = np.column_stack([np.bincount(alike, column) for column in centers.T])
    is_balanced = (np.linalg.norm(sums, axis=1) < 0.3 * np.bincount(alike, away))[alike]
    extents = np.linalg.norm(pieces.most(offsets) - pieces.least(offsets), axis=1)[rows] / disc.radius
    is_valve = (extents < 0.15) & (away > 0.4) & (reach[rows] < 0.95)
    spins = (pieces.part_of == disc.part) & (pieces.share_of_part(is_inside) == 1)
    spins[rows] |= is_balanced | is_valve | (away < 0.25 * reach[rows])
    return spins & ~pieces.named("caliper calliper calipers callipers")


def _fit_disc(corners: Floats, part: int, *, is_declared: bool = False) -> Disc | None:
    """Returns the disc that these triangles make, or None if they are not round."""
    normals = area_vectors(corners)
    areas = np.linalg.norm(normals, axis=1)
    if not areas.sum() > 0:
        return None
    middle = areas @ corners.mean(axis=1) / areas.sum()
    corners = corners - middle
    points, sums = corners.reshape(-1, 3), corners.sum(axis=1)
    spread = (points.T * areas.repeat(3)) @ points + (sums.T * areas) @ sums
    # At some width either of these is the same in all directions, but never both.
    clarity, axis = max(
        map(_odd_axis, (spread, (normals.T / areas.clip(1e-300)) @ normals)), key=lambda odd: odd[0]
    )
    if clarity < 0.05 and not is_declared:
        return None
    plane = np.linalg.svd(axis[None])[2][1:]
    flat, along = points @ plane.T, points @ axis
    reach = np.array([(flat @ direction).max() for direction in _DIRECTIONS])
    shift = 2 * reach @ _DIRECTIONS / len(reach)
    reach -= _DIRECTIONS @ shift
    if reach.min() < _ROUNDNESS * reach.max() and not is_declared:
        return None
    center = middle + shift @ plane + axis * (along.max() + along.min()) / 2
    return Disc(center, axis, float(np.linalg.norm(flat - shift, axis=1).max()), float(np.ptp(along)), part)


def _odd_axis(spread: Floats) -> tuple[float, Floats]:
    """Returns how clearly one principal axis differs from two that are alike, and that axis."""
    values, axes = np.linalg.eigh(spread)
    lower, upper = np.diff(values) / values[2]
    return (lower - 2 * upper, axes[:, 0]) if lower > upper else (upper - 2 * lower, axes[:, 2])


def _merged(discs: list[Disc]) -> list[Disc]:
    """Widens each disc by its twins, and drops the smaller ones on its hub."""
    kept: list[Disc] = []
    for disc in sorted(discs, key=lambda disc: -disc.radius):
        for index, other in enumerate(kept):
            along, offset = other.split(disc.center)
            is_coaxial = (
                abs(disc.axis @ other.axis) > _PARALLEL and np.linalg.norm(offset) < 0.2 * other.radius
            )
            if is_coaxial and abs(along) - (disc.width + other.width) / 2 < 0.35 * other.radius:
                if disc.radius > 0.85 * other.radius:
                    low = min(float(along) - disc.width / 2, -other.width / 2)
                    high = max(float(along) + disc.width / 2, other.width / 2)
                    center = other.center + other.axis * (low + high) / 2
                    kept[index] = other._replace(center=center, width=high - low)
                break
        else:
            kept.append(disc)
    return kept

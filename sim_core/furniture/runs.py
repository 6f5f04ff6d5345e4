"""Chains the points of front edges into runs, and shares each run out among seats."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Floats, Ints, connected_groups, repeat_indices
from .edges import Edges
from .surfaces import Surfaces

_LINK = 0.15  # metres between the points of one run, at most
_BEND = 0.24  # radians between them
_PART_WIDTHS = (0.26, 0.85)  # of a part that is one person's seat
_CLOSEST_PARTS = 0.38


class Run(NamedTuple):
    rows: Ints  # among the edges, from the sitters' right to their left
    along: Floats  # metres to each
    is_ring: bool


def close_pairs(spots: Array, others: Array, reach: float) -> tuple[Ints, Ints]:
    """Returns the indices of all pairs of a spot and another that are within reach of each other."""

    def keys_of(points: Array) -> Ints:
        return ((points.real / reach).astype(np.int64) << 31) + (points.imag / reach).astype(np.int64)

    order = np.argsort(keys_of(others), kind="stable")
    keys, middles = keys_of(others)[order], (keys_of(spots)[:, None] + (np.arange(-1, 2) << 31)).ravel()
    starts = np.searchsorted(keys, middles - 1)
    strip, offset = repeat_indices(np.searchsorted(keys, middles + 2) - starts)
    one, other = strip // 3, order[starts[strip] + offset]
    is_close = abs(spots[one] - others[other]) < reach
    return one[is_close], other[is_close]


def runs_of(edges: Edges) -> Iterator[Run]:
    """Yields each stretch of edge that runs on smoothly at one height."""
    if not len(edges.spot):
        return
    one, other = close_pairs(edges.spot, edges.spot, _LINK)
    offsets = (edges.spot[other] - edges.spot[one]) * edges.facing[one].conj()
    is_linked = (abs(np.angle(edges.facing[one] * edges.facing[other].conj())) < _BEND) & (
        abs(offsets.real) < 0.07
    )
    is_linked &= abs(edges.top[one] - edges.top[other]) < 0.05
    # On something round, each direction is a run of its own.
    sector = np.round(np.angle(edges.facing) / _BEND)
    is_linked &= (sector[one] == sector[other]) | ~(edges.is_round[one] | edges.is_round[other])
    one, other, steps = one[is_linked], other[is_linked], offsets.imag[is_linked]
    group = connected_groups(np.column_stack([one, other]), len(edges.spot))
    along = _unrolled(one, other, steps, np.unique(group), len(group))
    order = np.lexsort((along, group))
    for rows in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        distances = along[rows] - along[rows[0]]
        is_ring = distances[-1] > 1 and abs(edges.spot[rows[0]] - edges.spot[rows[-1]]) < 2 * _LINK
        yield Run(rows, distances, bool(is_ring))


def _unrolled(one: Ints, other: Ints, steps: Floats, roots: Ints, count: int) -> Floats:
    """Returns how far to the left of its root each point lies, by a search outwards along the links."""
    along, first = np.full(count, np.nan), np.searchsorted(one, np.arange(count + 1))
    along[roots], front = 0, roots
    while len(front):
        owner, offset = repeat_indices(first[front + 1] - first[front])
        links = first[front[owner]] + offset
        links = links[np.isnan(along[other[links]])]
        along[other[links]] = along[one[links]] + steps[links]
        front = np.unique(other[links])
    return along


def stations_on(run: Run, edges: Edges, surfaces: Surfaces, spacing: float | None, usual: float) -> Floats:
    """Returns how far along a run each seat is: one on each cushion or chair, or else evenly spaced."""
    rows, along = run.rows, run.along
    lefts, parts = edges.facing[rows] * 1j, surfaces.part[edges.face[rows]]
    widths = surfaces.part_widths(parts, lefts)
    is_single = (widths > _PART_WIDTHS[0]) & (widths < _PART_WIDTHS[1])
    if is_single.mean() > 0.6:
        centres = along + ((surfaces.part_centres[parts] - edges.spot[rows]) * lefts.conj()).real
        centres = np.sort(centres[is_single])
        starts = np.flatnonzero(np.diff(centres, prepend=-np.inf) > 0.15)
        counts = np.diff(starts, append=len(centres))
        centres = np.add.reduceat(centres, starts) / counts
        is_apart = (np.diff(centres) > _CLOSEST_PARTS).all()
        if is_apart and (spacing is None or len(centres) == 1):
            return centres
    first, last = (along - edges.right[rows]).min(), (along + edges.left[rows]).max()
    first, last = (0, along[-1] + 0.04) if run.is_ring else (max(first, -0.3), min(last, along[-1] + 0.3))
    count = max(int((last - first) / (spacing or usual) + 0.3), 1)
    return first + (np.arange(count) + 0.5) * (last - first) / count

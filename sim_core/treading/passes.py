"""Finds when each agent passed over each cell of a grid."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Floats, Ints, repeat_indices
from .strokes import Strokes

SIDE_BITS = 21  # of a cell's column, and of its row
_LEAST_RADIUS = 0.71  # cells; a disc that large covers the middle of each cell that its own middle crosses
_LONGEST = 4  # radii; the box round a longer stroke would be mostly empty
_BATCH = 400_000  # cells that are tested at once
_AWAY = 0.5  # seconds after which one who comes back to a cell passes anew


class Passes(NamedTuple):
    """A row for each time that an agent's body covered the middle of a cell."""

    cell: Ints  # its row, shifted by `SIDE_BITS`, and its column
    start: Floats  # in seconds from the first frame
    end: Floats
    z: Floats
    direction: Array  # complex


def joined_passes(parts: Sequence[Passes]) -> Passes:
    return Passes._make(map(np.concatenate, zip(*parts, strict=True)))


def radii_on_grid(strokes: Strokes, cell: float) -> Floats:
    """Returns the strokes' radii, raised where a trail would otherwise have gaps."""
    return np.maximum(strokes.radius, _LEAST_RADIUS * cell)


def cells_to_test(strokes: Strokes, cell: float) -> Floats:
    """Returns about how many cells lie in the boxes round each stroke."""
    radius = radii_on_grid(strokes, cell)
    return (1.5 * strokes.length + 2 * radius) * 2 * radius / cell**2


def stroke_batches(strokes: Strokes, cell: float) -> Iterator[slice]:
    """Divides strokes into batches of bounded work. An agent's are kept together unless they exceed that."""
    work, first = np.cumsum(cells_to_test(strokes, cell)), 0
    while first < len(work):
        stop = int(np.searchsorted(work, work[first] + _BATCH, "right"))
        if stop < len(work) and strokes.agent[stop] != strokes.agent[first]:
            stop = int(np.searchsorted(strokes.agent, strokes.agent[stop]))
        yield slice(first, stop)
        first = stop


def passes_of(strokes: Strokes, origin: complex, cell: float) -> Passes:
    """Returns the passes over a grid that has its corner at `origin`. The strokes are in agents' order."""
    strokes = strokes._replace(radius=radii_on_grid(strokes, cell))
    strokes = strokes.cut(_LONGEST * strokes.radius)
    # From here on, the middles of the cells are at whole numbers.
    ends, radius = (strokes.xy - origin) / cell - (0.5 + 0.5j), strokes.radius / cell
    rows, x, y = _cells_in_boxes(ends, radius)
    step = ends[:, 1] - ends[:, 0]
    length = np.abs(step).clip(1e-9)
    offset = (x + 1j * y - ends[rows, 0]) * np.exp(-1j * np.angle(step))[rows]
    chord = radius[rows] ** 2 - offset.imag**2
    half = np.sqrt(chord.clip(0))
    covered = np.flatnonzero((chord >= 0) & (offset.real + half >= 0) & (offset.real - half <= length[rows]))
    rows, along, half = rows[covered], offset.real[covered], half[covered]
    enter, leave = (((along + side) / length[rows]).clip(0, 1) for side in (-half, half))
    start, end = (
        strokes.times[rows, 0] + share * np.diff(strokes.times)[rows, 0] for share in (enter, leave)
    )
    z = strokes.z[rows, 0] + (enter + leave) / 2 * np.diff(strokes.z)[rows, 0]
    touches = Passes(y[covered] << SIDE_BITS | x[covered], start, end, z, strokes.direction[rows])
    return _merged(touches, strokes.agent[rows])


def latest_so_far(times: Floats, groups: Ints) -> Floats:
    """Returns the running maximum of the times, begun anew for each of these rising group numbers."""
    lift = groups * (float(np.ptp(times)) + 1)
    return np.maximum.accumulate(times + lift) - lift


def _cells_in_boxes(ends: Array, radius: Floats) -> tuple[Ints, Ints, Ints]:
    """Returns the stroke, the column and the row of each cell in the box round each stroke."""
    lows, counts = [], []
    for values in (ends.real, ends.imag):
        lows.append(np.ceil(values.min(axis=1) - radius).astype(np.int64))
        counts.append(np.floor(values.max(axis=1) + radius).astype(np.int64) + 1 - lows[-1])
    rows, number = repeat_indices(counts[0] * counts[1])
    y, x = np.divmod(number, counts[0][rows])
    return rows, x + lows[0][rows], y + lows[1][rows]


def _merged(touches: Passes, agent: Ints) -> Passes:
    """Makes one pass of the touches by which one agent's strokes cover a cell without a break."""
    keys = agent.astype(np.int64) << 2 * SIDE_BITS | touches.cell
    order = np.lexsort((touches.start, keys))
    keys, start = keys[order], touches.start[order]
    is_first = np.diff(keys, prepend=-1) != 0
    end = latest_so_far(touches.end[order], np.cumsum(is_first))
    is_first[1:] |= start[1:] > end[:-1] + _AWAY
    firsts = np.flatnonzero(is_first)
    z = np.add.reduceat(touches.z[order], firsts) / np.diff(firsts, append=len(order))
    direction = touches.direction[order[firsts]].astype(np.complex64)
    return Passes(touches.cell[order[firsts]], start[firsts], np.maximum.reduceat(end, firsts), z, direction)

"""Finds the seats in furniture: where a pelvis rests, how high that is, and which way the sitter faces.

A seat is a level top whose front edge drops to the floor, with room for legs and for a body. Each side of a
top that could be its front is scored, the best side wins, and what is really an armrest or a table goes.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.errors import HanibalError
from ..scene.model import Mesh
from .edges import EdgeProbe, Edges, top_edges
from .facing import are_at_tables, facing_scores
from .runs import Run, close_pairs, runs_of, stations_on
from .samples import MARGIN, Faces
from .surfaces import Surfaces, surroundings_near

USUAL_SPACING = 0.6  # metres between the seats of a bench
_SAME_TOP = 0.08  # Tops that differ by less in height compete with each other.
_DOUBLE_SIDED = 0.8  # A deeper top has seats on both sides.
_BENCH = 1.0  # the length of the shortest
_ELBOW_ROOM = 0.38  # from a pelvis to any other


class Seats(NamedTuple):
    points: Floats  # on the floor, below each pelvis
    headings: Floats
    heights: Floats  # above the floor
    treads: Ints  # triangles of the furniture that are steps, which sitters have to climb
    faces: Ints  # the triangle under each pelvis
    is_made_for_sitting: Bools  # It has a backrest or a table, or is a bench. Otherwise it may be a crate.


NO_SEATS = Seats(
    np.zeros((0, 3)), np.zeros(0), np.zeros(0), np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool)
)


def find_seats(
    furniture: Mesh,
    surroundings: Floats | None = None,
    *,
    fronts: Floats | float = -np.pi / 2,
    spacing: float | None = None,
    flip: bool = False,
) -> Seats:
    """Returns the seats of any amount of furniture, in metres.

    `surroundings` has the corners (n x 3 x 3) of floors, tables and walls, which only help with the facing.
    `fronts` has for each triangle the heading that its seats take where nothing else decides.
    `spacing` shares out every row evenly, whatever its cushions. `flip` turns every sitter round.
    """
    if not len(furniture.triangles):
        return NO_SEATS
    _check_size(furniture)
    # The odd fraction keeps round measures off the borders of the columns.
    origin = furniture.vertices.min(axis=0) - MARGIN - 0.0137
    surfaces = Surfaces(furniture.vertices - origin, furniture.triangles)
    spots, heights = top_edges(surfaces.tops)
    if not len(spots):
        return NO_SEATS
    around = surroundings_near(
        np.zeros((0, 3, 3)) if surroundings is None else surroundings - origin, spots, heights
    )
    edges = EdgeProbe(surfaces, around[0], -origin[2]).front_edges(spots, heights)
    # A short run on a wide top has only slipped through the tests.
    is_wide = _are_wide(edges)
    runs = [run for run in runs_of(edges) if run.along[-1] > 0.2 or not is_wide[run.rows].all()]
    if not runs:
        return NO_SEATS
    front = np.exp(1j * np.broadcast_to(fronts, len(furniture.triangles))[edges.face])
    seats, numbers = _best_seats(
        runs, edges, facing_scores(edges, surfaces, around, front), surfaces, spacing
    )
    seats = seats.take(~(_are_no_seats(seats, numbers) | _are_in_aisles(seats, numbers)))
    is_bench = (seats.width > _BENCH) & (seats.width > 2 * seats.depth)
    is_made = seats.is_backed | is_bench | are_at_tables(seats, (surfaces.matter, *around))
    if flip:
        across = np.where(seats.depth < _DOUBLE_SIDED, seats.depth, 2 * seats.inset)
        seats = seats._replace(spot=seats.spot - across * seats.facing, facing=-seats.facing)
    points = np.column_stack([seats.pelvis.real, seats.pelvis.imag, seats.floor]) + origin
    heights, treads = (seats.top - seats.floor).round(3), seats.tread[seats.tread != NONE]
    return Seats(points.round(3) + 0.0, np.angle(seats.facing), heights, treads, seats.face, is_made)


def _check_size(furniture: Mesh) -> None:
    faces = Faces.of(furniture.vertices[furniture.triangles])
    size, area = np.ptp(furniture.vertices, axis=0), faces.areas.sum()
    if area > limits.FURNITURE_AREA or size.max() > limits.FURNITURE_METRES:
        fault = f"it is {size.max():,.0f} m across, with {area:,.0f} square metres of surface"
        most = f"{limits.FURNITURE_METRES:,} m and {limits.FURNITURE_AREA:,} square metres"
        raise HanibalError(f"{fault}, and seats are found in up to {most}. Check its scale, or split it.")


def _are_wide(edges: Edges) -> Bools:
    return np.maximum(edges.left, edges.right) > 0.55


def _best_seats(
    runs: list[Run], edges: Edges, scores: Floats, surfaces: Surfaces, spacing: float | None
) -> tuple[Edges, Ints]:
    """Seats the best runs first, and others where room is left. Returns the seats, and the run of each."""
    pelvis, insets, is_wide, taken, knees = (
        edges.pelvis,
        edges.inset,
        _are_wide(edges),
        _TakenRoom(),
        _TakenRoom(),
    )
    ranks = [
        np.sort(scores[run.rows])[len(run.rows) // 2] + 0.03 * np.log(run.along[-1] + 0.1) for run in runs
    ]
    found: list[tuple[int, complex, complex, int]] = []
    for number in np.argsort(ranks, kind="stable")[::-1].tolist():
        run, count = runs[number], len(found)
        middle = run.rows[len(run.rows) // 2]
        if run.along[-1] < 0.6 and taken.holds(pelvis[middle], edges.top[middle], edges.facing[middle]):
            continue
        for station in stations_on(run, edges, surfaces, spacing, USUAL_SPACING):
            row, spot, facing = _seat_at(station, run, edges)
            seat, knee, top = spot - insets[row] * facing, spot + 0.1 * facing, edges.top[row]
            # In the corner of a sofa, two would need the same room for their legs.
            if not taken.holds(seat, top, facing) and not (is_wide[row] and knees.holds(knee, top, facing)):
                taken.add(seat, top, 0)
                knees.add(knee, top, facing)
                found.append((row, spot, facing, number))
        for row in run.rows[::3] if len(found) > count else ():
            taken.add(pelvis[row], edges.top[row], edges.facing[row])
    found.sort(key=lambda seat: seat[3])
    rows, spots, facings, numbers = map(np.array, zip(*found, strict=True))
    return edges.take(rows)._replace(spot=spots, facing=facings), numbers


def _seat_at(station: float, run: Run, edges: Edges) -> tuple[int, complex, complex]:
    """Returns the edge that is typical of a run near a station, and the spot and the facing right there."""
    offsets = station - run.along
    is_near = abs(offsets) <= abs(offsets).min() + 0.13
    rows = run.rows[is_near]
    facing = edges.facing[rows].sum()
    facing /= abs(facing)
    spot = (edges.spot[rows] + 1j * facing * offsets[is_near]).mean()
    return rows[np.argsort(edges.top[rows] + edges.depth[rows])[len(rows) // 2]], spot, facing


class _TakenRoom:
    """The seats so far, and the lines that they lie on. A line keeps off only those who face another way."""

    def __init__(self) -> None:
        self._cells: dict[tuple[int, int], list[tuple[complex, float, complex]]] = defaultdict(list)

    def add(self, spot: complex, top: float, facing: complex) -> None:
        """Adds a point of a line, or with a `facing` of zero a seat."""
        cell = int(spot.real / _ELBOW_ROOM), int(spot.imag / _ELBOW_ROOM)
        self._cells[cell].append((complex(spot), float(top), complex(facing).conjugate()))

    def holds(self, spot: complex, top: float, facing: complex) -> bool:
        spot, top, facing = complex(spot), float(top), complex(facing)
        x, y = int(spot.real / _ELBOW_ROOM), int(spot.imag / _ELBOW_ROOM)
        cells = (self._cells.get((x + right, y + up), ()) for right in (0, -1, 1) for up in (0, -1, 1))
        return any(
            abs(other - spot) < _ELBOW_ROOM and abs(height - top) < _SAME_TOP and (way * facing).real < 0.3
            for cell in cells
            for other, height, way in cell
        )


def _are_in_aisles(seats: Edges, runs: Ints) -> Bools:
    """Tells which seats are the middle ones of rows on stairs, where people must still get by."""
    first, count = np.searchsorted(runs, runs), np.bincount(runs)[runs]
    return seats.is_on_stairs & (count > 1) & (np.arange(len(runs)) == first + count // 2)


def _are_no_seats(seats: Edges, runs: Ints) -> Bools:
    """Tells which seats are really armrests, backrests or tables, or have no room beside a lower one."""
    one, other = close_pairs(seats.pelvis, seats.pelvis, 1.5)
    one, other = one[runs[one] != runs[other]], other[runs[one] != runs[other]]
    this, that = seats.take(one), seats.take(other)
    rise, distance = this.top - that.top, abs(this.pelvis - that.pelvis)
    is_higher, shares_floor = (rise > _SAME_TOP) & (rise < 0.9), abs(this.floor - that.floor) < 0.1
    width = this.width
    is_ledge = (np.minimum(width, this.depth) < 0.37) & (np.maximum(width, this.depth) > 0.45)
    is_sideways = (this.facing * that.facing.conj()).real < 0.5
    is_perched = is_sideways & (this.floor > that.floor + 0.15)
    is_armrest = is_higher & (distance < 0.8) & ((shares_floor & is_ledge) | is_perched)
    feet = (this.spot + 0.16 * this.facing - that.spot) * that.facing.conj()
    is_on_seat = (abs(this.floor - that.top) < _SAME_TOP) & (abs(feet.imag) < 0.6)
    is_on_seat &= (feet.real < 0.2) & (feet.real > -that.depth - 0.05)
    is_tier = this.has_riser & (this.is_backed | (this.depth > 0.5)) & ~is_sideways
    ahead = (this.pelvis - that.spot) * that.facing.conj()
    is_before_sofa = (
        that.is_backed & shares_floor & (ahead.real > 0.1) & (ahead.real < 1.1) & (abs(ahead.imag) < 0.5)
    )
    is_coffee_table = is_before_sofa & ~this.is_backed & (np.minimum(width, this.depth) > 0.46)
    is_doubted = np.isin(np.arange(len(runs)), one[is_armrest | (is_on_seat & ~is_tier) | is_coffee_table])
    is_wrong = (np.bincount(runs, is_doubted) >= 0.4 * np.bincount(runs))[runs]
    # On stairs, knees need the step below. From the lowest up, each seat that stays rules out those above it.
    is_cramped = is_higher & (distance < 0.5)
    for pair in np.flatnonzero(is_cramped)[np.argsort(that.top[is_cramped], kind="stable")].tolist():
        is_wrong[one[pair]] |= not is_wrong[other[pair]]
    return is_wrong

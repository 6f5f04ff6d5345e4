"""Lays each crossing over its road: where its mouths are, which cells it cuts, and which lights it obeys."""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Floats, Ints, equal_runs
from ..base.columns import NONE
from ..base.errors import Finding, format_position, position_tuple
from ..base.vectors import as_complex
from ..scene.model import Scene
from ..scene.traffic import Crossing
from ..traffic.network.junctions import distances_to
from ..traffic.network.network import Network
from ..traffic.network.sweeps import Boxes
from .roadway import Roadway

# In metres.
_FARTHEST = 15.0  # from its lane
_LONGEST, _PROBE_STEP = 45.0, 0.05
_ISLAND = 3.0  # lanes that are farther apart need a crossing each
_TO_LIGHTS = 10  # from a stop line, within which it goes by that junction's lights
_PARALLEL = math.cos(math.radians(35))


class Spans(NamedTuple):
    """Crossings as trapeziums. Each has a frame whose real axis runs along the road, and the other across."""

    center: Floats  # n x 3
    along: Array  # complex, of length 1
    half_width: Floats
    mouths: Floats  # n x 2 x 2: how far across its two mouths are, at each of its two sides

    def take(self, rows: Ints) -> "Spans":
        return Spans._make(column[rows] for column in self)

    @property
    def lengths(self) -> Floats:
        return (self.mouths[:, 1] - self.mouths[:, 0]).max(axis=1)

    def local(self, points: Floats) -> Array:
        return as_complex(points - self.center) * self.along.conj()

    def mouths_at(self, along: Floats) -> tuple[Floats, Floats]:
        """Returns how far across each crossing's two mouths are, at so many metres along the road."""
        share = (0.5 + along / (2 * self.half_width)).clip(0, 1)[:, None]
        low, high = (self.mouths[..., 0] * (1 - share) + self.mouths[..., 1] * share).T
        return low, high

    def corners(self) -> Floats:
        """Returns n x 2 mouths x 2 sides x 3."""
        flat = (self.half_width[:, None, None] * [-1, 1] + 1j * self.mouths) * self.along[:, None, None]
        return self.center[:, None, None] + np.stack([flat.real, flat.imag, 0 * flat.real], axis=3)


class CrossingLayout:
    """The crossings that could be laid, in the scene's order. Each of the others has a finding."""

    def __init__(self, scene: Scene, roadway: Roadway) -> None:
        self.findings, self.crossings, rows = list[Finding](), list[Crossing](), list[Spans]()
        for crossing in scene.crossings:
            if isinstance(span := _lay(scene, roadway, crossing), str):
                message = f'Crossing "{crossing.name}" at {format_position(crossing.position)} {span}'
                self.findings.append(
                    Finding("crossing", crossing.name, message, position_tuple(crossing.position))
                )
            else:
                rows.append(span)
                self.crossings.append(crossing)
        blank = Spans(np.zeros((0, 3)), np.zeros(0, complex), np.zeros(0), np.zeros((0, 2, 2)))
        self.spans = Spans._make(map(np.concatenate, zip(blank, *rows, strict=True)))
        cut = [_cells_under(roadway, span) for span in rows]
        cells = np.concatenate([np.zeros(0, np.int64), *cut])
        order = np.argsort(cells, kind="stable")
        # All the cells that they cut, in rising order, and the crossing of each.
        self.cells: Ints = cells[order]
        self.of_cell: Ints = np.repeat(np.arange(len(cut)), list(map(len, cut)))[order]
        # Rows of a crossing and a road whose light must be red for it.
        pairs = [
            (number, road)
            for number, span in enumerate(rows)
            for road in _lit_roads(roadway.network, span, cut[number])
        ]
        self.lit_roads: Ints = np.array(pairs, np.int64).reshape(-1, 2)


def _lay(scene: Scene, roadway: Roadway, crossing: Crossing) -> Spans | str:
    """Returns a crossing's span, or else what is wrong with it."""
    cells = roadway.network.cells
    distances = distances_to(crossing.position, cells.start)
    if (metres := distances.min()) > _FARTHEST:
        return f"is {metres:.0f} m from any lane. Move it on to a road."
    along, height = _lane_direction(scene, crossing.position), cells.start[distances.argmin(), 2]
    center, half = np.array([*crossing.position[:2], height]), crossing.width / 2
    steps = np.arange(-_LONGEST, _LONGEST, _PROBE_STEP)
    ends = []
    for side in (-half, half):
        flat = (side + 1j * steps) * along
        found = np.unique(roadway.cells_at(center + np.column_stack([flat.real, flat.imag, 0 * steps]))[0])
        if not len(found):
            return "reaches past the end of its road. Move it along the road."
        across = steps[found]
        runs = [
            across[first:stop] for first, stop in equal_runs(np.cumsum(np.diff(across, prepend=0) > _ISLAND))
        ]
        nearest = min(runs, key=lambda run: np.abs(run).min())
        ends.append((nearest[0] - _PROBE_STEP, nearest[-1] + _PROBE_STEP))
    mouths = np.array(ends).T
    span = Spans(center[None], np.array([along]), np.array([half]), mouths[None])
    directions = roadway.boxes.directions[_cells_under(roadway, span)]
    runs_along_it = np.count_nonzero(np.abs((directions * along.conjugate()).real) < 0.2) > 8
    if runs_along_it or span.lengths[0] > _LONGEST:
        return "lies in the middle of a junction. Move it to one of the roads that lead there."
    return span


def _lane_direction(scene: Scene, position: tuple[float, ...]) -> complex:
    """Returns the direction of the nearest lane as it was drawn, which no turning bends."""
    starts = np.concatenate([lane.points[:-1] for lane in scene.lanes])
    steps = np.concatenate([np.diff(lane.points, axis=0) for lane in scene.lanes])
    starts, steps = starts[as_complex(steps) != 0], steps[as_complex(steps) != 0]
    shares = (as_complex(position - starts) / as_complex(steps)).real.clip(0, 1)
    nearest = complex(as_complex(steps)[distances_to(position, starts + shares[:, None] * steps).argmin()])
    return nearest / abs(nearest)


def _cells_under(roadway: Roadway, span: Spans) -> Ints:
    middle = span.corners()[0].mean(axis=(0, 1))[None]
    whole = Boxes(middle, span.along, span.half_width, np.ptp(span.mouths).reshape(1) / 2)
    cells = roadway.cells_at(middle, float(whole.radii[0]))[1]
    # Only a lane's middle counts across, or a road that passes the mouth would.
    boxes = roadway.boxes.take(cells)
    return cells[boxes._replace(half_widths=boxes.half_widths / 2).overlap(whole.take(0 * cells))]


def _lit_roads(network: Network, span: Spans, cells: Ints) -> list[int]:
    """Returns the roads with lights that run like a crossing's own into the junction beside it."""
    links, link = network.links, network.cells.link[cells]
    into, junctions = cells - links.first[link], {*links.junction[link].tolist()}
    is_road = link < network.road_count
    junctions.update(
        network.junction_ahead[link[is_road & (links.length[link] - into < _TO_LIGHTS)]].tolist()
    )
    junctions.update(links.junction[np.isin(links.exit, link[is_road & (into < _TO_LIGHTS)])].tolist())
    roads = np.flatnonzero(np.isin(network.junction_ahead, [*junctions]) & (network.signals.phase != NONE))
    ways = as_complex(network.cells.tangents[network.last_cells(roads)])
    return roads[np.abs((ways * span.along.conj()).real) > _PARALLEL].tolist()

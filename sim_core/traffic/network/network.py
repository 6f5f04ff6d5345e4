"""The roads and junctions of a scene, as tables.

A *link* is a road, or a *passage*: a whole way through a junction, from an entry road to an exit road. Roads
are numbered first. Each link is a run of *cells*, and distances along it count each cell as a metre.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from .fleets import Fleet
from .signals import Signals
from .sweeps import Boxes

FREE = 1_000_000  # in a table of conflicts: the one has passed, and the other may go anywhere


class Cells(NamedTuple):
    start: Floats  # n x 3
    end: Floats
    tangents: Floats  # n x 4: x and y at its start, and at its end
    step: Floats  # its true length, seen from above
    speed_limit: Floats
    root_radius: Floats  # the square root of its bend's radius
    link: Ints
    lane: Ints


class Links(NamedTuple):
    first: Ints  # its first cell
    length: Ints
    entry: Ints  # of a passage; NONE for a road, as are the next two
    exit: Ints
    junction: Ints
    lowest_limit: Floats
    tightest: Floats  # the least `root_radius` of its cells
    gives_way: Bools  # a passage's vehicles wait for a gap
    leads_on: Bools  # a road ends at a junction
    capacity: Floats  # the metres of a road that may be taken up: see `room_for`
    circuit: Ints  # the set of roads with no way out that a road belongs to, or NONE
    circuit_capacity: Floats  # by circuit


class Conflicts(NamedTuple):
    """How far along its passage a vehicle may drive, by where the tail is of one that goes before it.

    The pair of the follower's passage and the leader's is `row[follower] + column[leader]`. There is a set of
    tables for two vehicles that are not large, and one for any two.
    """

    row: Ints  # by link
    column: Ints
    table: Ints  # sets x pairs: where its table begins in `limits`, or NONE if the two never meet
    release: Ints  # sets x pairs: the leader's metres at which the follower's limit begins to move on
    limits: Ints  # an entry for each cell of the leader's passage


@jit.helper
def room_for(length: float) -> float:
    """Returns the metres of road that a vehicle is sure to fit in a queue, even on a bend."""
    return 1.15 * length + 2.2


@dataclass(frozen=True, eq=False, kw_only=True)
class Network:
    road_count: int
    cells: Cells
    links: Links
    conflicts: Conflicts
    angles: Floats  # by link: the radians by which a passage turns left
    boxes: tuple[Boxes, ...]  # by class of size: what is swept in each cell
    fleets: tuple[Fleet, ...]
    entries: Ints  # the roads that begin where a lane comes into the set
    barred_lanes: frozenset[int]  # those that end at a junction, with all their turnings switched off
    lane_starts: tuple[tuple[int, ...], ...]  # by lane: the first cell on a road of each of its ways
    signals: Signals

    @cached_property
    def stop_lines(self) -> Ints:
        """The roads that end at a junction."""
        return np.flatnonzero(self.links.leads_on)

    @cached_property
    def junction_ahead(self) -> Ints:
        """By road: the junction at its end, or NONE."""
        junctions, passages = np.full(self.road_count, NONE), slice(self.road_count, None)
        junctions[self.links.entry[passages]] = self.links.junction[passages]
        return junctions

    @cached_property
    def road_cells(self) -> Ints:
        return np.flatnonzero(self.cells.link < self.road_count)

    def last_cells(self, links: Ints) -> Ints:
        return self.links.first[links] + self.links.length[links] - 1

    def polylines(self) -> list[Floats]:
        """Returns the points of each link."""
        spans = zip(self.links.first, self.links.first + self.links.length, strict=True)
        return [np.vstack([self.cells.start[first:stop], self.cells.end[stop - 1]]) for first, stop in spans]

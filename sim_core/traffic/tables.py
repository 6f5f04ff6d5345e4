"""The tables that the driving kernel works on, and where along them a vehicle is.

A vehicle belongs to one road. Its `nose` is counted from that road's start, and so is negative while it is
still in the passage that leads there. It needs a *ticket* to pass a stop line. Tickets are numbered as they
are given, and where two paths meet, the lower number goes first. So nobody in a junction waits in a ring.
"""

import math
from typing import NamedTuple

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from .network.fleets import LENGTH
from .network.network import Cells, Conflicts, Links

BEFORE_LINE = 0.5  # metres between a waiting vehicle and its stop line
STANDSTILL_GAP = 2.0  # metres between vehicles in a queue
REACTION = 1.0  # seconds over which a driver goes from driving on to braking
_CORNERING = (2.0, 2.4, 1.5)  # m/s² sideways, by class of size


class Roads(NamedTuple):
    cells: Cells
    links: Links
    conflicts: Conflicts
    is_anybody_near: bool  # if not, the next two are not looked at
    blocked: Floats  # classes of size x cells: the speed of whoever is in the way there, or inf
    needed: Ints  # by cell: the class of the largest vehicle that is about to sweep it, or NONE
    light: Ints  # by road: a `LightState`, or NONE
    until_red: Floats  # by road


class Vehicles(NamedTuple):
    """Columns with a row for each agent of the world. `Agents` describes the first of them."""

    road: Ints
    passage: Ints
    next_passage: Ints
    ticket: Ints
    next_ticket: Ints
    nose: Floats
    speed: Floats
    measures: Floats
    size_class: Ints
    heading: Floats
    at_line: Floats
    top_speed: Floats
    speed_factor: Floats
    time_gap: Floats
    acceleration: Floats
    braking: Floats
    stop_in: Floats  # metres within which it must stand, or inf
    lacks_room: Bools  # it waits for room beyond its junction


class Occupancy(NamedTuple):
    """Who is where, in this tick. A *member* of a junction is 2 x a vehicle's row, plus 1 before the line."""

    used: Floats  # by road: the metres that are taken or promised
    circuit_used: Floats
    rearmost: Ints  # by road: the last vehicle that is wholly on it
    overhanging: Ints  # by road: the vehicle that has passed its stop line with its nose, but not its tail
    first_member: Ints  # by junction
    next_member: Ints  # by member


@jit.helper
def add_member(occupancy: Occupancy, junction: int, member: int) -> None:
    occupancy.next_member[member] = occupancy.first_member[junction]
    occupancy.first_member[junction] = member


@jit.helper
def member_state(links: Links, vehicles: Vehicles, member: int) -> tuple[int, int, float]:
    """Returns a member's passage, its ticket, and the metres from that passage's start to its nose."""
    row = member >> 1
    if member & 1:
        return (
            vehicles.next_passage[row],
            vehicles.next_ticket[row],
            vehicles.nose[row] - links.length[vehicles.road[row]],
        )
    return (
        vehicles.passage[row],
        vehicles.ticket[row],
        vehicles.nose[row] + links.length[vehicles.passage[row]],
    )


@jit.helper
def tail_of(vehicles: Vehicles, row: int) -> float:
    return float(vehicles.nose[row] - vehicles.measures[row, LENGTH])


@jit.helper
def cell_at(links: Links, road: int, passage: int, metres: float) -> tuple[int, float]:
    """Returns the cell at so many metres along a road, and how far into it. The passage lies below 0."""
    link = road
    if metres < 0 and passage != NONE:
        link, metres = passage, metres + links.length[passage]
        if metres < 0:
            link = links.entry[passage]
            metres += links.length[link]
    whole = min(max(math.floor(metres), 0), links.length[link] - 1)
    return links.first[link] + whole, metres - whole


@jit.helper
def point_in(cells: Cells, cell: int, share: float) -> tuple[float, float, float]:
    """Returns the point at a share of a cell, on a smooth curve that goes straight on outside it."""
    t, step, tangents = min(max(share, 0.0), 1.0), cells.step[cell], cells.tangents[cell]
    onward = t * t * (3 - 2 * t)
    leaving = (t * (1 - t) * (1 - t) + min(share, 0.0)) * step
    arriving = (t * t * (t - 1) + max(share - 1, 0.0)) * step
    start, end = cells.start[cell], cells.end[cell]
    return (
        start[0] + onward * (end[0] - start[0]) + leaving * tangents[0] + arriving * tangents[2],
        start[1] + onward * (end[1] - start[1]) + leaving * tangents[1] + arriving * tangents[3],
        start[2] + t * (end[2] - start[2]),
    )


@jit.helper
def speed_for(limit: float, root_radius: float, size_class: int, factor: float) -> float:
    """Returns the speed at which a driver likes to drive, under a limit and in a bend."""
    return min(limit * factor, root_radius * math.sqrt(_CORNERING[size_class]) * min(factor, 1.2))


@jit.helper
def liked_speed(cells: Cells, cell: int, size_class: int, factor: float, top_speed: float) -> float:
    return min(speed_for(cells.speed_limit[cell], cells.root_radius[cell], size_class, factor), top_speed)


@jit.helper
def sight(speed: float, braking: float) -> float:
    """Returns the metres ahead within which something makes a driver begin to brake."""
    return speed * speed / (2 * braking) + 1.5 * REACTION * speed + 10

"""How hard each driver speeds up or brakes.

Following is the Improved Intelligent Driver Model (Treiber, Hennecke and Helbing 2000; Treiber and Kesting,
Traffic Flow Dynamics, 11.3.7). For bends, lines and whatever stands in the way, a driver brakes evenly.
"""

import math
from typing import TypeAlias

from ..base import jit
from ..base.columns import NONE
from .network.fleets import LARGE, LENGTH
from .network.network import FREE, Links
from .tables import (
    BEFORE_LINE,
    REACTION,
    STANDSTILL_GAP,
    Occupancy,
    Roads,
    Vehicles,
    cell_at,
    liked_speed,
    member_state,
    sight,
    speed_for,
    tail_of,
)

_HARDEST_FOLLOWING, _FIRM_BRAKING, _EMERGENCY_BRAKING = 3.5, 4.0, 8.0  # m/s²
_SHORT_OF_PEOPLE = 1.5  # metres
_PAST_PEOPLE = 1.5  # m/s, with somebody close beside it
_SWINGING = 5  # the root of the radius below which its body swings
_CLEARED_AHEAD = 8  # metres in front of it that people are asked to keep clear of its swing
_CELL_SLACK = 1.7  # metres by which a table's limit lies short of a tail on the same path

# What a driver has seen so far: the model's largest ratio of wanted gap to gap, the most that it may
# speed up, and the most metres that it may move.
View: TypeAlias = tuple[float, float, float]
# A link, its first cell and the one after its last, and what to add to a cell for its metres from a nose.
_Stretch: TypeAlias = tuple[int, int, int, float]


@jit.helper
def approach(speed: float, metres: float, final_speed: float, braking: float) -> float:
    """Returns the most that one may speed up, if one is to brake evenly to a speed within so many metres."""
    allowed = math.sqrt(final_speed * final_speed + 2 * braking * max(metres, 0.0))
    if speed <= allowed:
        return (allowed - speed) / REACTION - braking * max(speed - final_speed, 0.0) / max(
            allowed - final_speed, 1e-9
        )
    return -(speed * speed - final_speed * final_speed) / (2 * max(metres, 0.02))


@jit.helper
def _stretch(links: Links, vehicles: Vehicles, row: int, part: int, near: float, far: float) -> _Stretch:
    """Returns the cells of one of the four links of a vehicle's way, between two distances from its nose."""
    road, onward, metres = vehicles.road[row], vehicles.next_passage[row], -vehicles.nose[row]
    link = (vehicles.passage[row], road, onward, links.exit[onward])[part]
    if link == NONE or (part > 1 and onward == NONE):
        return NONE, 0, 0, 0.0
    metres += (-links.length[link], 0, links.length[road], links.length[road] + links.length[onward])[part]
    first, stop = max(math.floor(near - metres), 0), min(math.ceil(far - metres), links.length[link])
    return link, links.first[link] + first, links.first[link] + stop, metres - links.first[link]


@jit.helper
def brake_for_bends(roads: Roads, vehicles: Vehicles, row: int) -> float:
    """Returns the most that a vehicle may speed up, for the bends and the limits ahead of it."""
    links, speed, half = roads.links, vehicles.speed[row], vehicles.measures[row, LENGTH] / 2
    size, factor, braking = vehicles.size_class[row], vehicles.speed_factor[row], vehicles.braking[row]
    middle = cell_at(links, vehicles.road[row], vehicles.passage[row], vehicles.nose[row] - half)[0]
    slowest, most = liked_speed(roads.cells, middle, size, factor, speed + 1), math.inf
    for part in range(4):
        link, first, stop, offset = _stretch(links, vehicles, row, part, -half, sight(speed, braking))
        if (
            first >= stop
            or speed_for(links.lowest_limit[link], links.tightest[link], size, factor) >= slowest
        ):
            continue
        for cell in range(first, stop):
            liked = liked_speed(roads.cells, cell, size, factor, slowest)
            if liked < slowest:
                slowest, most = liked, min(most, approach(speed, cell + offset + half, liked, 0.8 * braking))
    # In the bend itself, the model takes off what little is still too much.
    return max(most, -1.2 * braking)


@jit.helper
def brake_for_bystanders(roads: Roads, vehicles: Vehicles, row: int) -> float:
    """Returns the most that a vehicle may speed up for those in its way. Some lower its `stop_in`."""
    speed, size, braking = vehicles.speed[row], vehicles.size_class[row], vehicles.braking[row]
    blocked, most, tail = roads.blocked[size], math.inf, -vehicles.measures[row, LENGTH]
    for part in range(4):
        _, first, stop, offset = _stretch(roads.links, vehicles, row, part, tail, sight(speed, braking))
        for cell in range(first, stop):
            metres = cell + offset
            if metres < _CLEARED_AHEAD:
                roads.needed[cell] = max(roads.needed[cell], size)
            if blocked[cell] == math.inf:
                continue
            if metres <= -1:
                if blocked[cell] < _PAST_PEOPLE and roads.cells.root_radius[cell] < _SWINGING:
                    most = min(most, (_PAST_PEOPLE - speed) / REACTION)
            elif blocked[cell] > 0:
                gap = metres - STANDSTILL_GAP - vehicles.time_gap[row] * blocked[cell] / 2
                most = min(most, approach(speed, gap, blocked[cell], braking))
            else:
                # It would rather stop nearer to them than brake very hard.
                short = max(metres - _SHORT_OF_PEOPLE, min(metres - 0.2, speed * speed / (2 * _FIRM_BRAKING)))
                vehicles.stop_in[row] = min(vehicles.stop_in[row], short)
    return max(most, -_FIRM_BRAKING)


@jit.helper
def choose_acceleration(
    roads: Roads, vehicles: Vehicles, occupancy: Occupancy, row: int, leader: int, most: float
) -> tuple[float, float]:
    """Returns a vehicle's acceleration, and the most metres that it may move.

    `leader` is the next vehicle on its road, or NONE. `most` is the most that it may speed up.
    """
    links, road, nose, speed = roads.links, vehicles.road[row], vehicles.nose[row], vehicles.speed[row]
    braking, to_line, onward = vehicles.braking[row], links.length[road] - nose, vehicles.next_passage[row]
    view = 0.0, min(most, approach(speed, vehicles.stop_in[row], 0.0, braking)), math.inf
    if nose < 0:
        leader = occupancy.rearmost[road]
        if vehicles.passage[row] != NONE:
            view = _heed_members(roads, vehicles, occupancy, 2 * row, view)
    if leader != NONE:
        view = _follow(roads, vehicles, row, leader, tail_of(vehicles, leader) - nose, view)
    elif occupancy.overhanging[road] not in (NONE, row):
        leader = occupancy.overhanging[road]
        gap = to_line + links.length[vehicles.passage[leader]] + tail_of(vehicles, leader)
        view = _follow(roads, vehicles, row, leader, gap, view)
    if vehicles.next_ticket[row] != NONE:
        view = _heed_members(roads, vehicles, occupancy, 2 * row + 1, view)
        road, to_road = links.exit[onward], to_line + links.length[onward]
        leader = occupancy.rearmost[road]
        if leader != NONE:
            view = _follow(roads, vehicles, row, leader, to_road + tail_of(vehicles, leader), view)
        to_line = to_road + links.length[road]
    ratio, most, room = view
    if onward != NONE and links.leads_on[road]:
        most, room = (
            min(most, approach(speed, to_line - BEFORE_LINE, 0.0, braking)),
            min(room, to_line - 0.05),
        )
    cell = cell_at(
        links, vehicles.road[row], vehicles.passage[row], nose - vehicles.measures[row, LENGTH] / 2
    )[0]
    liked = liked_speed(
        roads.cells, cell, vehicles.size_class[row], vehicles.speed_factor[row], vehicles.top_speed[row]
    )
    wanted = _improved_idm(speed, liked, ratio, vehicles.acceleration[row], braking)
    return max(min(max(wanted, -_HARDEST_FOLLOWING), most), -_EMERGENCY_BRAKING), max(room, 0.0)


@jit.helper
def _improved_idm(speed: float, liked: float, ratio: float, acceleration: float, braking: float) -> float:
    crowded = acceleration * (1 - ratio * ratio)
    if speed >= liked:
        free = -braking * (1 - (liked / speed) ** (4 * acceleration / braking)) if speed > 0 else 0.0
        return float(free + min(crowded, 0.0))
    free = acceleration * (1 - (speed / liked) ** 4)
    return crowded if ratio >= 1 else float(free * (1 - ratio ** (2 * acceleration / max(free, 1e-9))))


@jit.helper
def _gap_ratio(vehicles: Vehicles, row: int, gap: float, its_speed: float) -> float:
    speed = vehicles.speed[row]
    closing = (
        speed * (speed - its_speed) / (2 * math.sqrt(vehicles.acceleration[row] * vehicles.braking[row]))
    )
    return float((STANDSTILL_GAP + max(speed * vehicles.time_gap[row] + closing, 0.0)) / max(gap, 0.01))


@jit.helper
def _stay_behind(vehicles: Vehicles, row: int, gap: float, its_speed: float, view: View) -> View:
    """Returns the view with a leader in it. The model brakes gently, and so needs a net under it."""
    most = approach(vehicles.speed[row], gap - 0.7, its_speed, _FIRM_BRAKING)
    return (
        max(view[0], _gap_ratio(vehicles, row, gap, its_speed)),
        min(view[1], most),
        min(view[2], gap - 0.3),
    )


@jit.helper
def _follow(roads: Roads, vehicles: Vehicles, row: int, leader: int, gap: float, view: View) -> View:
    # On a bend, the inner corner of the leader's tail is nearer than its middle.
    length, heading = vehicles.measures[leader, LENGTH], vehicles.heading[leader]
    cell = cell_at(
        roads.links, vehicles.road[leader], vehicles.passage[leader], vehicles.nose[leader] - length / 2
    )[0]
    askew = abs(
        roads.cells.tangents[cell, 1] * math.cos(heading) - roads.cells.tangents[cell, 0] * math.sin(heading)
    )
    return _stay_behind(vehicles, row, gap - askew * length / 4, vehicles.speed[leader], view)


@jit.helper
def _heed_members(roads: Roads, vehicles: Vehicles, occupancy: Occupancy, own: int, view: View) -> View:
    """Returns the view with all those in it who go before this member through its junction."""
    links, conflicts, row = roads.links, roads.conflicts, own >> 1
    (passage, ticket, nose), speed = member_state(links, vehicles, own), vehicles.speed[row]
    member = occupancy.first_member[links.junction[passage]]
    while member != NONE:
        other, (its_passage, its_ticket, its_nose) = member >> 1, member_state(links, vehicles, member)
        member = occupancy.next_member[member]
        tables = int(max(vehicles.size_class[row], vehicles.size_class[other]) == LARGE)
        pair = conflicts.row[passage] + conflicts.column[its_passage]
        table = conflicts.table[tables, pair]
        if its_ticket >= ticket or other == row or table == NONE:
            continue
        tail, its_speed = its_nose - vehicles.measures[other, LENGTH], vehicles.speed[other]
        index = min(max(math.floor(tail), 0), links.length[its_passage] - 1)
        limit = conflicts.limits[table + index]
        if limit == FREE:
            continue
        if links.entry[its_passage] == links.entry[passage]:
            gap = (min(limit + _CELL_SLACK - 0.7 + tail - index, tail) if tail > 0 else tail) - nose
            view = _stay_behind(vehicles, row, gap, its_speed, view)
            continue
        metres, to_release = limit - nose, conflicts.release[tables, pair] - tail
        ratio, is_merging = view[0], links.exit[its_passage] == links.exit[passage]
        if is_merging:
            # It falls in behind where the other would be on its own path.
            gap = tail - links.length[its_passage] + links.length[passage] - nose
            behind = _gap_ratio(vehicles, row, gap, its_speed)
            ratio = max(ratio, min(behind, _gap_ratio(vehicles, row, metres + _CELL_SLACK, 0.0)))
        moves_on = (
            to_release <= 0
            and conflicts.limits[table + min(index + 3, links.length[its_passage] - 1)] > limit
        )
        is_in_time = to_release * speed < (metres - speed / 2) * its_speed
        braking = _FIRM_BRAKING if moves_on or is_in_time else vehicles.braking[row]
        most = approach(speed, metres - 0.5, its_speed * (is_merging and to_release <= 0), braking)
        view = ratio, min(view[1], most), min(view[2], metres - 0.3)
    return view

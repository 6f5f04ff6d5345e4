"""Decides who may pass a stop line: by the lights, by right of way, and only with room beyond."""

import math

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..scene.traffic import LightState
from .network.fleets import LARGE, LENGTH
from .network.network import room_for
from .tables import (
    BEFORE_LINE,
    Occupancy,
    Roads,
    Vehicles,
    add_member,
    cell_at,
    liked_speed,
    member_state,
    sight,
    tail_of,
)

_GREEN = int(LightState.GREEN)
_FIRM_BRAKING = 3.2  # m/s², which a driver accepts to stop at amber
# Seconds after which one who gives way edges in, so that a busy road cannot hold it for ever.
_PATIENCE, _PATIENCE_AT_LIGHTS = 12.0, 5.0
_HEAD_START = 0.4  # seconds for which one who gives way lets the others go first, as a light turns green
_LEAST_SPEED = 3.0  # m/s, that is reckoned with for one who is pulling away
# One who has waited so long for room has the first claim to it, for so many seconds of each so many.
_CLAIM_AFTER, _CLAIM_FOR, _CLAIM_EVERY = 8.0, 25.0, 30.0


@jit.large_helper
def take_back_tickets(roads: Roads, vehicles: Vehicles, order: Ints) -> None:
    """Takes the ticket of whoever must stop before the line after all, and of those behind it."""
    road, is_open = NONE, True
    for row in order:
        if vehicles.road[row] != road:
            road, is_open = vehicles.road[row], True
        if vehicles.next_ticket[row] != NONE and not (is_open and _may_pass(roads, vehicles, row)):
            vehicles.next_ticket[row] = NONE
        is_open = vehicles.next_ticket[row] != NONE


@jit.large_helper
def _may_pass(roads: Roads, vehicles: Vehicles, row: int) -> bool:
    """Tells whether a vehicle is free to drive to its line, and will pass it before the light is red."""
    road, speed = vehicles.road[row], vehicles.speed[row]
    metres = max(roads.links.length[road] - vehicles.nose[row], 0.0)
    can_stop = speed * speed <= 2 * _FIRM_BRAKING * metres
    if can_stop and vehicles.stop_in[row] < metres:
        return False
    if roads.light[road] == NONE:
        return True
    if can_stop and roads.light[road] != _GREEN:
        return False
    cell = cell_at(roads.links, road, NONE, roads.links.length[road])[0]
    liked = liked_speed(
        roads.cells, cell, vehicles.size_class[row], vehicles.speed_factor[row], vehicles.top_speed[row]
    )
    at_line = min(math.sqrt(speed * speed + vehicles.acceleration[row] * metres), liked)
    seconds = 2 * metres / max(speed + at_line, 1e-3)
    # One who can still stop wants more to spare, since it may have to slow for a turn.
    return bool(roads.until_red[road] > (1.2 * seconds + 0.3 if can_stop else seconds + 2 * DT))


@jit.large_helper
def note_occupancy(roads: Roads, vehicles: Vehicles, order: Ints, occupancy: Occupancy) -> None:
    """Fills the blank `occupancy`. `order` lists the vehicles by road, and on each from the front."""
    links, used = roads.links, occupancy.used
    for row in order:
        road, passage, tail = vehicles.road[row], vehicles.passage[row], tail_of(vehicles, row)
        if vehicles.stop_in[row] < 1 + vehicles.speed[row] ** 2 / 2:
            # The road beyond one that is stopping is of no use to those behind it.
            beyond = links.length[road] - vehicles.nose[row] - vehicles.stop_in[row]
            used[road] = max(used[road], beyond + links.capacity[road] - links.length[road])
        used[road] += room_for(vehicles.measures[row, LENGTH])
        if links.circuit[road] != NONE:
            occupancy.circuit_used[links.circuit[road]] += room_for(vehicles.measures[row, LENGTH])
        if tail >= 0 or passage == NONE:
            occupancy.rearmost[road] = row
        else:
            add_member(occupancy, links.junction[passage], 2 * row)
            if tail + links.length[passage] < 0:
                occupancy.overhanging[links.entry[passage]] = row
    for row in order:
        if vehicles.next_ticket[row] != NONE:
            _promise_room(roads, vehicles, row, occupancy)


@jit.helper
def _promise_room(roads: Roads, vehicles: Vehicles, row: int, occupancy: Occupancy) -> None:
    links, passage, room = roads.links, vehicles.next_passage[row], room_for(vehicles.measures[row, LENGTH])
    onward = links.exit[passage]
    add_member(occupancy, links.junction[passage], 2 * row + 1)
    occupancy.used[onward] += room
    if links.circuit[onward] not in (NONE, links.circuit[vehicles.road[row]]):
        occupancy.circuit_used[links.circuit[onward]] += room


@jit.large_helper
def give_tickets(
    roads: Roads, vehicles: Vehicles, order: Ints, occupancy: Occupancy, claims: Floats, first_ticket: int
) -> None:
    """Gives tickets to those who may go on. `claims` is blank, and has an entry for each road."""
    links, ticket = roads.links, first_ticket
    for row in order:
        waited = vehicles.at_line[row] - _CLAIM_AFTER
        if waited > 0 and waited % _CLAIM_EVERY < _CLAIM_FOR and _is_asking(roads, vehicles, row, occupancy):
            onward = links.exit[vehicles.next_passage[row]]
            claims[onward] = max(claims[onward], vehicles.at_line[row])
    road, is_first = NONE, True
    for row in order:
        if vehicles.road[row] != road:
            road, is_first = vehicles.road[row], True
        if not is_first or vehicles.next_ticket[row] != NONE:
            continue
        is_first, passage = False, vehicles.next_passage[row]
        if passage == NONE or not _is_asking(roads, vehicles, row, occupancy):
            continue
        vehicles.at_line[row] += DT * (vehicles.speed[row] < 1)
        onward, room = links.exit[passage], room_for(vehicles.measures[row, LENGTH])
        spare = links.capacity[onward] - occupancy.used[onward] - room
        is_claimed = claims[onward] > vehicles.at_line[row] and spare < 20
        vehicles.lacks_room[row] = onward != road and (spare < 0 or is_claimed)
        if not vehicles.lacks_room[row] and (
            not links.gives_way[passage] or _has_gap(roads, vehicles, row, occupancy)
        ):
            vehicles.next_ticket[row], ticket = ticket, ticket + 1
            _promise_room(roads, vehicles, row, occupancy)


@jit.large_helper
def _is_asking(roads: Roads, vehicles: Vehicles, row: int, occupancy: Occupancy) -> bool:
    """Tells whether a vehicle is near enough to need a ticket, and has only other vehicles to wait for."""
    links, road, passage, speed = (
        roads.links,
        vehicles.road[row],
        vehicles.next_passage[row],
        vehicles.speed[row],
    )
    if passage == NONE or vehicles.next_ticket[row] != NONE or vehicles.nose[row] < 0:
        return False
    reach = 8 + speed if links.gives_way[passage] else sight(speed, vehicles.braking[row])
    if links.length[road] - vehicles.nose[row] > reach or roads.light[road] not in (NONE, _GREEN):
        return False
    circuit = links.circuit[links.exit[passage]]
    if circuit not in (NONE, links.circuit[road]):
        room = room_for(vehicles.measures[row, LENGTH])
        if occupancy.circuit_used[circuit] > max(links.circuit_capacity[circuit] - room, 0.0):
            return False
    return _may_pass(roads, vehicles, row)


@jit.large_helper
def _has_gap(roads: Roads, vehicles: Vehicles, row: int, occupancy: Occupancy) -> bool:
    """Tells whether those with tickets will be out of a vehicle's way in time, or its patience is over."""
    links, conflicts, road, passage = (
        roads.links,
        roads.conflicts,
        vehicles.road[row],
        vehicles.next_passage[row],
    )
    has_lights, metres, waited = (
        roads.light[road] != NONE,
        links.length[road] - vehicles.nose[row],
        vehicles.at_line[row],
    )
    if waited > (_PATIENCE_AT_LIGHTS if has_lights else _PATIENCE):
        return True
    if has_lights and waited < _HEAD_START and metres < 2 * BEFORE_LINE and vehicles.speed[row] < 1:
        return False
    member = occupancy.first_member[links.junction[passage]]
    while member != NONE:
        other, (its_passage, _, its_nose) = member >> 1, member_state(links, vehicles, member)
        member = occupancy.next_member[member]
        tables = int(max(vehicles.size_class[row], vehicles.size_class[other]) == LARGE)
        pair = conflicts.row[passage] + conflicts.column[its_passage]
        if conflicts.table[tables, pair] != NONE and links.entry[its_passage] != road:
            its_metres = conflicts.release[tables, pair] - its_nose + vehicles.measures[other, LENGTH]
            own_metres = metres + conflicts.limits[conflicts.table[tables, pair]]
            clears_in = its_metres / max(vehicles.speed[other], _LEAST_SPEED)
            if clears_in > own_metres / max(vehicles.speed[row], _LEAST_SPEED) + 0.5:
                return False
    return True

"""The kernel that drives all vehicles for one tick."""

import math

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from .following import brake_for_bends, brake_for_bystanders, choose_acceleration
from .network.fleets import LENGTH, TRAIL
from .tables import Occupancy, Roads, Vehicles, cell_at, point_in
from .tickets import give_tickets, note_occupancy, take_back_tickets

# The columns of a step: where a vehicle will be after it.
HEADING, NOSE, SPEED, STEP_SIZE = range(3, 7)  # after x, y and z
_AT_REST = 0.02  # m/s


@jit.kernel()
def drive(roads: Roads, vehicles: Vehicles, order: Ints, first_ticket: int) -> tuple[Floats, Floats]:
    """Hands out tickets, and returns each vehicle's step and the metres that are taken on each road.

    `order` lists the vehicles' rows by road, and on each from the front. Nobody is moved yet.
    """
    links, count = roads.links, len(order)
    occupancy = Occupancy(
        np.zeros(len(links.first)),
        np.zeros(len(links.circuit_capacity)),
        np.full(len(links.first), NONE),
        np.full(len(links.first), NONE),
        np.full(len(links.first), NONE),
        np.full(2 * len(vehicles.road), NONE),
    )
    most, steps = np.zeros(count), np.zeros((count, STEP_SIZE))
    for index in range(count):
        most[index] = brake_for_bends(roads, vehicles, order[index])
        if roads.is_anybody_near:
            most[index] = min(most[index], brake_for_bystanders(roads, vehicles, order[index]))
    take_back_tickets(roads, vehicles, order)
    note_occupancy(roads, vehicles, order, occupancy)
    give_tickets(roads, vehicles, order, occupancy, np.zeros(len(links.first)), first_ticket)
    for index in range(count):
        row, leader = order[index], order[index - 1]
        leader = leader if index and vehicles.road[leader] == vehicles.road[row] else NONE
        acceleration, room = choose_acceleration(roads, vehicles, occupancy, row, leader, most[index])
        _step(roads, vehicles, row, acceleration, room, steps[index])
    return steps, occupancy.used


@jit.helper
def _step(roads: Roads, vehicles: Vehicles, row: int, acceleration: float, room: float, step: Floats) -> None:
    """Moves a vehicle's middle along its way, and turns it just so that its rear axle does not slip."""
    road, passage, heading = vehicles.road[row], vehicles.passage[row], vehicles.heading[row]
    middle = vehicles.nose[row] - vehicles.measures[row, LENGTH] / 2
    cell, share = cell_at(roads.links, road, passage, middle)
    old_x, old_y, _ = point_in(roads.cells, cell, share)
    speed = min(vehicles.speed[row] + acceleration * DT, room * roads.cells.step[cell] / DT)
    speed = 0.0 if speed < _AT_REST and acceleration < 0.1 else max(speed, 0.0)
    metres = speed * DT / roads.cells.step[cell]
    cell, share = cell_at(roads.links, road, passage, middle + metres)
    step[0], step[1], step[2] = point_in(roads.cells, cell, share)
    dx, dy, cosine, sine = step[0] - old_x, step[1] - old_y, math.cos(heading), math.sin(heading)
    turn = 2 * math.atan2(
        dy * cosine - dx * sine, 2 * vehicles.measures[row, TRAIL] + dx * cosine + dy * sine
    )
    step[HEADING], step[NOSE], step[SPEED] = heading + turn, vehicles.nose[row] + metres, speed

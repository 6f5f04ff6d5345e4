"""Keeps those on foot out of vehicles: they let a moving one pass, and walk round one that stands."""

import numpy as np

from ..agents.agents import Agents
from ..base.arrays import Array, Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex, xy_lengths
from .network.fleets import LENGTH, WIDTH
from .network.meetings import CLEARANCE, near_pairs
from .network.sweeps import Boxes

_SIGHT = 3.0  # metres within which people heed a vehicle
_BERTH, _BRUSHING, _TOUCHING = 0.45, 0.1, 0.03  # metres between a person and a vehicle
_MOVING = 0.7  # m/s: nobody walks round a faster vehicle
_BRAKING, _REACTION = 3.5, 0.6  # m/s² and seconds, that people trust a driver with
_SPARE = 1.5  # metres
_STOPPING_TIME, _CROSSING_TIME = 0.6, 3.5  # seconds, that a person needs
_CREEPING, _HURRYING = 0.01, 2.0  # m/s
_STEP_SPEED = 0.7  # m/s, of one who steps out of the way
_REAR_BIAS = 0.4  # metres by which people prefer to pass behind a vehicle


def bodies_of(agents: Agents, rows: Ints) -> Boxes:
    """Returns these vehicles' bodies."""
    sizes = agents.vehicle_size[rows]
    return Boxes(
        agents.position[rows], np.exp(1j * agents.heading[rows]), sizes[:, LENGTH] / 2, sizes[:, WIDTH] / 2
    )


class Encounters:
    """The pairs of a vehicle and somebody on foot who are near each other as a tick begins."""

    def __init__(self, agents: Agents, vehicles: Ints, people: Ints) -> None:
        self._agents, bodies = agents, bodies_of(agents, vehicles)
        speeds, is_locked = xy_lengths(agents.velocity[vehicles]), agents.road[vehicles] == NONE
        # A vehicle's zone is the stretch ahead of it in which it cannot stop.
        zones = speeds**2 / (2 * _BRAKING) + _REACTION * speeds + _SPARE
        zones = np.where(is_locked, _CROSSING_TIME * speeds + _SPARE, zones) * (speeds > _MOVING)
        middles = bodies.centers.copy()
        middles[:, :2] += from_complex(bodies.directions * zones / 2)
        middles[:, 2] += agents.climb[vehicles] / np.maximum(speeds, _MOVING) * zones / 2
        radii = agents.bounding_radius[people]
        reach = bodies.radii + zones / 2 + radii.max() + _SIGHT
        first, second = near_pairs(
            middles, agents.position[people], reach, CLEARANCE + np.abs(middles - bodies.centers)[:, 2]
        )
        self.vehicles, self.people = vehicles[first], people[second]
        self._radii, self._zones, self._speeds = radii[second], zones[first], speeds[first]
        self._is_locked, self._starts = is_locked[first], agents.position[self.people]

    def __len__(self) -> int:
        return len(self.people)

    def gaps(self) -> Floats:
        """Returns the metres between the two of each pair, as they stand now."""
        return (
            bodies_of(self._agents, self.vehicles).distances(self._agents.position[self.people]) - self._radii
        )

    def are_closing_in(self, earlier_gaps: Floats) -> Bools:
        """Returns a mask of the pairs that have come nearer since, and all but touch."""
        return self.gaps() < np.minimum(earlier_gaps - 1e-9, _TOUCHING)

    def steer(self) -> None:
        """Changes the desired velocities of those who would walk into a vehicle, or into its way."""
        agents, bodies = self._agents, bodies_of(self._agents, self.vehicles)
        local = bodies.local(agents.position[self.people])
        halves = bodies.half_lengths + self._radii + 1j * (bodies.half_widths + self._radii)
        self._walk_round(bodies, local, halves)
        wishes = as_complex(agents.desired_velocity[self.people]) * bodies.directions.conj()
        # Beside the path of a moving vehicle, one comes no nearer than a berth until it has gone by.
        side, aside = np.where(local.imag < 0, -1, 1), np.abs(local.imag) - halves.imag
        nearing, allowed = -side * wishes.imag, (aside - _BERTH) / _STOPPING_TIME
        seconds = np.minimum(aside.clip(0) / np.maximum(nearing, 0.1), _STOPPING_TIME)
        is_in_way = local.real - (self._speeds - wishes.real) * seconds > -halves.real - _BERTH
        is_in_way &= (local.real < halves.real + _BERTH + self._zones) & (self._speeds > _MOVING)
        waits = np.flatnonzero(is_in_way & (aside > 0) & (nearing > allowed))
        waits = waits[np.argsort(-allowed[waits], kind="stable")]
        # It never quite stands, or those behind it would think that it had arrived.
        slowest = np.minimum(nearing[waits].clip(0), _CREEPING)
        shares = np.maximum(allowed[waits], slowest) / np.maximum(nearing[waits], _CREEPING)
        # One who walks along beside it keeps walking.
        along = wishes.real[waits] * np.where(np.abs(wishes.real[waits]) > 2 * nearing[waits], 1, shares)
        back = allowed[waits].clip(-_STEP_SPEED)
        across = -side[waits] * np.where(back < -0.1, back, np.maximum(allowed[waits], slowest))
        self._wish(waits, along + 1j * across, bodies)
        flees = np.flatnonzero(is_in_way & (aside <= 0) & self._is_locked)
        onward = np.where(np.abs(wishes.imag) > _STEP_SPEED, np.sign(wishes.imag), side)
        self._wish(flees, 1j * _HURRYING * onward[flees], bodies)
        # One who all but touches a vehicle first gets clear of it.
        close = np.flatnonzero(bodies.distances(agents.position[self.people]) - self._radii < _BRUSHING)
        away = np.exp(1j * np.angle(outward(local, bodies.half_lengths + 1j * bodies.half_widths)[close]))
        wishes = (
            as_complex(agents.desired_velocity[self.people[close]]) * (bodies.directions[close] * away).conj()
        )
        self._wish(close, (np.maximum(wishes.real, _STEP_SPEED) + 1j * wishes.imag) * away, bodies)

    def _wish(self, pairs: Ints, velocities: Array, bodies: Boxes) -> None:
        """Sets desired velocities, which are given in the frames of these pairs' vehicles."""
        self._agents.desired_velocity[self.people[pairs]] = from_complex(
            velocities * bodies.directions[pairs]
        )

    def _walk_round(self, bodies: Boxes, local: Array, halves: Array) -> None:
        """Turns those who are about to walk into a slow vehicle towards the better of its corners."""
        agents = self._agents
        wishes = as_complex(agents.desired_velocity[self.people]) * bodies.directions.conj()
        speeds = np.abs(wishes)
        ways, reach = wishes / np.maximum(speeds, 1e-9), np.abs(agents.distance_left[self.people])
        metres = _metres_to_boxes(local, ways, halves + _BRUSHING * (1 + 1j))
        is_blocked = (speeds > 0.05) & (metres < np.where(reach > 0, np.minimum(reach, _SIGHT), _SIGHT))
        rows = np.flatnonzero(is_blocked & (self._speeds <= _MOVING))
        if not len(rows):
            return
        rows = rows[np.argsort(-metres[rows], kind="stable")]
        half, here = halves[rows, None], local[rows, None]
        corners = half.real * [1, 1, -1, -1] + 1j * half.imag * [1, -1, 1, -1]
        bearings = np.angle((here - corners) * outward(here, half).conj())
        # It goes round the side on which the vehicle juts out less, by the outermost corner that it sees.
        jutting = ((corners - here) * ways[rows, None].conj()).imag
        bias = _REAR_BIAS * (corners.real > 0)
        side = np.where((jutting + bias).max(axis=1) < (bias - jutting).max(axis=1), 1, -1)
        offsets = (corners - here)[np.arange(len(rows)), (side[:, None] * bearings).argmax(axis=1)]
        metres = np.abs(offsets).clip(_BERTH)
        turned = speeds[rows] * np.exp(1j * (np.angle(offsets) + side * np.arcsin(_BERTH / metres)))
        self._wish(rows, turned, bodies)

    def hold_back(self, earlier_gaps: Floats, are_free: Bools) -> None:
        """Takes back each free agent's step that has brought it up against a vehicle."""
        agents, pairs = (
            self._agents,
            np.flatnonzero(self.are_closing_in(earlier_gaps) & are_free[self.people]),
        )
        agents.position[self.people[pairs]], agents.velocity[self.people[pairs]] = self._starts[pairs], 0
        if self._is_locked.any():
            # A locked vehicle stops for nobody, so it pushes them off.
            bodies, depths = bodies_of(agents, self.vehicles), (_TOUCHING - self.gaps()).clip(0)
            away = outward(
                bodies.local(agents.position[self.people]), bodies.half_lengths + 1j * bodies.half_widths
            )
            pairs = np.flatnonzero((depths > 0) & self._is_locked & are_free[self.people])
            shifts = depths * away / np.abs(away) * bodies.directions
            agents.position[self.people[pairs], :2] += from_complex(shifts[pairs])

    def put_aside(self) -> bool:
        """Moves the people out of vehicles, and out of their zones. Returns whether any had to move."""
        agents, bodies = self._agents, bodies_of(self._agents, self.vehicles)
        local, width = (
            bodies.local(agents.position[self.people]),
            bodies.half_widths + self._radii + _BRUSHING,
        )
        length = bodies.half_lengths + self._radii + _BRUSHING
        is_in = (np.abs(local.imag) < width) & (local.real > -length) & (local.real < length + self._zones)
        shifts = np.where(local.imag < 0, -1, 1) * (width + _BRUSHING) - local.imag
        agents.position[self.people[is_in], :2] += from_complex((1j * shifts * bodies.directions)[is_in])
        return bool(is_in.any())


def step_aside(agents: Agents, rows: Ints, ways: Array) -> None:
    """Makes those of these agents who stand step in these directions."""
    stand = np.abs(as_complex(agents.desired_velocity[rows])) < _STEP_SPEED
    agents.desired_velocity[rows[stand]] = from_complex(ways[stand] * _STEP_SPEED)


def outward(points: Array, halves: Array) -> Array:
    """Returns the direction away from a box about the origin, for a point outside it or inside."""
    along, across = np.abs(points.real) - halves.real, np.abs(points.imag) - halves.imag
    away = along.clip(0) + 1j * across.clip(0)
    away = np.where(away == 0, np.where(along > across, 1, 1j), away)
    return np.copysign(away.real, points.real) + 1j * np.copysign(away.imag, points.imag)


def _metres_to_boxes(points: Array, ways: Array, halves: Array) -> Floats:
    """Returns how far each ray goes before it enters a box about the origin, or inf if it does not."""
    enter, leave = np.full(len(points), -np.inf), np.full(len(points), np.inf)
    for part in (np.real, np.imag):
        step = np.where(np.abs(part(ways)) < 1e-9, 1e-9, part(ways))
        one, other = (-part(halves) - part(points)) / step, (part(halves) - part(points)) / step
        enter, leave = np.maximum(enter, np.minimum(one, other)), np.minimum(leave, np.maximum(one, other))
    is_inward = (ways * outward(points, halves).conj()).real < 0
    return np.where((enter < leave) & (leave > 0) & is_inward, enter.clip(0), np.inf)

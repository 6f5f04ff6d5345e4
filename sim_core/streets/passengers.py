"""Takes those who wait at a stop on to the bus, and off it at a later stop.

A passenger's visit to its first stop lasts for the whole ride. It walks in while ENTERING, is attached to the
bus while STAYING, and walks out while LEAVING. Its `station` is how far ahead of the bus's middle it rides.
"""

import numpy as np

from ..agents.ride_columns import Ride
from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Array, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import as_complex
from ..motion.paths import walk_to
from ..places.kind import finish, hold_at, set_visit
from ..places.way_traffic import turned_towards
from ..riding.attaching import MOUNT_SECONDS, attach_at, detach, dismount, start_mounting
from ..riding.carriers import Carriers, seat_table
from ..scene.character import POSES
from ..traffic.network.fleets import LENGTH, WIDTH
from ..world.world import World
from .bus_stops import DOOR, StopLayout
from .roadway import Roadway

# In metres.
_FLOOR, _IN_FILE, _AT_KERB, _CLEAR_OF_KERB = 0.3, 0.75, 0.9, 0.45
_ACROSS = np.arange(1, 60) * 0.2  # from a bus's side, at which the pavement is looked for
_STANDING_PITCH, _CAB = 0.6, 2.0
_PASSING = 25.0  # within which a vehicle between the bus and the kerb keeps people back
_NEAR_PLACES = 8  # of the free ones, among which a passenger chooses
_PACE = 1.1  # m/s
_LAST_CALL = 45.0  # seconds past its time, after which a bus lets nobody else on
_GETTING_UP = 1.2  # seconds from one passenger to the next


class Passengers:
    def __init__(self, world: World, stops: StopLayout, roadway: Roadway) -> None:
        self._world, self._stops, self._roadway = world, stops, roadway
        numbers = {world.scene.places[place].name: stop for stop, place in enumerate(stops.places.tolist())}
        # By place and stop: whether the place's Next names that stop.
        self._leads_to = np.zeros((len(world.scene.places), len(stops.places)), bool)
        for place in stops.places.tolist():
            self._leads_to[
                place, [numbers[name] for name in world.scene.places[place].next if name in numbers]
            ] = True

    def advance(self, buses: Ints) -> Ints:
        """Lets people off and on these halted buses, and returns the rows of those that must wait for it."""
        return np.array([bus for bus in buses.tolist() if self._serve(bus)], np.int64)

    def _serve(self, bus: int) -> bool:
        world, agents = self._world, self._world.agents
        stop, is_passenger = agents.last_stop[bus], np.isin(agents.place, self._stops.places)
        aboard = np.flatnonzero(is_passenger & (agents.carrier == agents.entity[bus]))
        door = _Door(world, bus, int(self._stops.sides[stop]), self._roadway)
        wanted = self._leads_to[agents.place[aboard]]
        is_due = (wanted[:, stop] | ~wanted.any(axis=1)) & (agents.place[aboard] != self._stops.places[stop])
        leaving = aboard[is_due]
        self._get_up(door, leaving)
        self._walk_out(door, aboard[agents.visit[aboard] == Visit.LEAVING], self._stops.places[stop])
        entering = aboard[agents.visit[aboard] == Visit.ENTERING]
        waiting = np.flatnonzero((agents.place == self._stops.places[stop]) & (agents.visit == Visit.WAITING))
        is_open = world.time < agents.halts_until[bus] + _LAST_CALL
        waiting = waiting[np.argsort(np.abs(door.local(waiting) - door.kerb), kind="stable")]
        waiting = waiting[: len(self._free_places(bus, aboard)) * is_open]
        if len(waiting) and not len(leaving):
            self._line_up(door, waiting, entering, aboard)
        self._walk_in(door, entering)
        is_settling = agents.ride_stage[aboard] == Ride.MOUNTING
        return bool(len(leaving) or len(entering) or len(waiting) or is_settling.any())

    def _has_seats(self, bus: int) -> bool:
        characters, number = list(self._world.scene.characters.values()), self._world.agents.character[bus]
        return bool(number != NONE and len(characters[number].seats) > 1)

    def _free_places(self, bus: int, aboard: Ints) -> Ints:
        """Returns a bus's free seats but the driver's, from the front. With none, people stand."""
        agents, table = self._world.agents, seat_table(self._world)
        if self._has_seats(bus):
            character = agents.character[bus]
            seats = np.flatnonzero(table.pose[character, : table.counts[character]] != POSES.index("drive"))
            seats = np.setdiff1d(seats, agents.ride_seat[agents.carrier == agents.entity[bus]])
            return seats[np.argsort(-table.point[character, seats, 0], kind="stable")]
        rows = max(int((agents.vehicle_size[bus, LENGTH] - _CAB - 0.5) / _STANDING_PITCH), 1)
        return np.setdiff1d(np.arange(2 * rows), agents.way_step[aboard])

    def _line_up(self, door: "_Door", waiting: Ints, entering: Ints, aboard: Ints) -> None:
        """Walks those who wait to the door, the nearest first, and takes that one in when its turn comes."""
        world, agents, first = self._world, self._world.agents, waiting[:1]
        world.playback.imposed.use_gaits(agents, waiting, Rank.PLACE)
        points = door.to_world(np.full(len(waiting), door.kerb))
        points[:, 2] = agents.position[waiting, 2]
        for turn, row in enumerate(waiting[:, None]):
            walk_to(world, row, points[[turn]], agents.visit_speed[row], overrun=-_IN_FILE * np.sqrt(turn))
        is_clear = (np.abs(door.local(entering) - door.local(first)) > _IN_FILE).all() and door.is_safe()
        if is_clear and abs(door.local(first)[0] - door.kerb) < _AT_KERB + agents.bounding_radius[first[0]]:
            free = self._free_places(door.bus, aboard)
            self._reserve(
                door.bus,
                first,
                free[
                    int(random_numbers.uniform(agents.key[first], "seat")[0] * min(len(free), _NEAR_PLACES))
                ],
            )
            agents.visit_point[first] = agents.position[first]
            door.lead(first, np.array([door.sill]))
            set_visit(world, first, Visit.ENTERING)

    def _reserve(self, bus: int, rows: Ints, place: int) -> None:
        agents = self._world.agents
        agents.carrier[rows], agents.ride_offset[rows] = agents.entity[bus], 0
        if self._has_seats(bus):
            agents.ride_seat[rows] = place
            agents.ride_pose[rows] = seat_table(self._world).pose[agents.character[bus], place]
        else:
            length, width = agents.vehicle_size[bus, [LENGTH, WIDTH]]
            along, aside = (
                length / 2 - _CAB - place // 2 * _STANDING_PITCH,
                width * (0.27 - 0.54 * (place % 2)),
            )
            agents.way_step[rows], agents.ride_offset[rows] = place, (along, aside, _FLOOR, 0)
        agents.station[rows] = Carriers(self._world, rows).seats()[:, 0]

    def _walk_in(self, door: "_Door", rows: Ints) -> None:
        """Leads passengers in and along the aisle, and attaches those who are beside their places."""
        world, agents = self._world, self._world.agents
        here, ends = door.local(rows), agents.station[rows] + 0j
        is_in_aisle = np.abs(here.imag) < 0.2
        aims = np.where(is_in_aisle, ends, np.where(door.are_inside(here, 0.1), door.aisle, door.sill))
        has_arrived = is_in_aisle & (np.abs(here - ends) < 0.1)
        door.lead(rows[~has_arrived], aims[~has_arrived])
        rows = rows[has_arrived]
        world.playback.imposed.stop(agents, rows, Rank.PLACE)
        set_visit(world, rows, Visit.STAYING)
        if self._has_seats(door.bus):
            start_mounting(world, rows, MOUNT_SECONDS / agents.tempo[rows])
        elif len(rows):
            attach_at(world, rows, agents.carrier[rows], agents.ride_offset[rows], seconds=1.0)

    def _get_up(self, door: "_Door", rows: Ints) -> None:
        """Has those whose stop this is step into the aisle, one after another from the front."""
        world, agents = self._world, self._world.agents
        rising, seated = (rows[agents.ride_stage[rows] == stage] for stage in (Ride.DISMOUNTING, Ride.SEATED))
        is_next = (agents.ride_since[rising] < world.time - _GETTING_UP).all() and len(seated)
        if is_next and not (agents.ride_stage[rows] == Ride.HALTING).any():
            first = seated[[agents.station[seated].argmax()]]
            dismount(world, first, door.to_world(agents.station[first] + 0j) + np.array([0, 0, _FLOOR]))
        # They are taken over just before their ride would put them on the ground below the bus.
        risen = rising[agents.ride_since[rising] + agents.ride_seconds[rising] <= world.time + 1.5 * DT]
        points = agents.position[risen]
        detach(world, risen)
        agents.position[risen], agents.carrier[risen] = points, agents.entity[door.bus]
        agents.visit_point[risen] = door.to_world(np.full(len(risen), door.kerb))
        if world.terrain and len(risen):
            floors = world.terrain.snap_to_floor(agents.visit_point[risen])[0]
            agents.visit_point[risen] = np.where(np.isnan(floors), agents.visit_point[risen], floors)
        world.playback.imposed.use_gaits(agents, risen, Rank.PLACE)
        set_visit(world, risen, Visit.LEAVING)

    def _walk_out(self, door: "_Door", rows: Ints, place: int) -> None:
        """Leads passengers in file to the pavement, where their visits end."""
        world, agents, here = self._world, self._world.agents, door.local(rows)
        to_door = np.abs(here.real - door.aisle.real)
        aims = np.where(to_door < 0.2, door.kerb, door.aisle)
        left = to_door + np.abs(here.imag - door.kerb.imag)
        leads = left[:, None] - left + 1e-9 * (rows[:, None] - rows)
        waits = ((leads > 0) & (leads < _IN_FILE)).any(axis=1) | (
            door.are_inside(here, 0) & (not door.is_safe())
        )
        is_out = left < 0.15
        door.lead(rows[~is_out], np.where(waits, here, aims)[~is_out])
        rows = rows[is_out]
        # Unless their first stop has sent them somewhere else, they go on as from this one.
        goes_on = [
            self._leads_to[each].any() or not world.scene.places[each].next for each in agents.place[rows]
        ]
        on = rows[np.array(goes_on, bool)]
        agents.goal[on[agents.goal[on] == world.places.entity[agents.place[on]]]] = world.places.entity[place]
        agents.place[on], agents.carrier[rows], agents.is_interrupted[rows] = place, NONE, False
        finish(world, rows)


class _Door:
    """A halted bus's door. Points are complex: how far ahead of the bus's middle, and how far to its left."""

    def __init__(self, world: World, bus: int, side: int, roadway: Roadway) -> None:
        self._world, self.bus, self._side, agents = world, bus, side, world.agents
        self._origin, self._forward = agents.position[bus].copy(), np.exp(1j * agents.heading[bus])
        self._half_width = float(agents.vehicle_size[bus, WIDTH]) / 2
        self.aisle = complex(max(agents.vehicle_size[bus, LENGTH] / 2 - DOOR, 0))
        self.sill = self.aisle + 1j * side * self._half_width
        across = self.sill + 1j * side * (_ACROSS + _CLEAR_OF_KERB - _ACROSS[0])
        self.kerb = complex(across[roadway.covers(self.to_world(across), _CLEAR_OF_KERB).argmin()])

    def local(self, rows: Ints) -> Array:
        return as_complex(self._world.agents.position[rows] - self._origin) / self._forward

    def to_world(self, points: Array) -> Floats:
        flat = points * self._forward
        return self._origin + np.column_stack([flat.real, flat.imag, np.zeros(len(flat))])

    def are_inside(self, points: Array, margin: float) -> Array:
        return points.imag * self._side < self._half_width + margin

    def is_safe(self) -> bool:
        """Returns whether no vehicle is about to pass between the bus and the kerb, as on a cycle lane."""
        agents = self._world.agents
        others = self.local(np.flatnonzero(agents.is_vehicle & (agents.road_speed > 0.3)))
        is_between = ~self.are_inside(others, 0) & (others.imag * self._side < self.kerb.imag * self._side)
        return not (is_between & (np.abs(others.real - self.sill.real) < _PASSING)).any()

    def lead(self, rows: Ints, aims: Array) -> None:
        """Moves passengers a step towards their aims. Each one's `visit_point` has the pavement's height."""
        if not len(rows):
            return
        agents, here = self._world.agents, self.local(rows)
        steps = aims - here
        steps *= np.minimum(_PACE * DT / np.maximum(np.abs(steps), 1e-9), 1)
        points = self.to_world(here + steps)
        outside = np.interp((here + steps).imag * self._side - self._half_width, (-0.3, 0.3), (0, 1))
        points[:, 2] += _FLOOR + outside * (agents.visit_point[rows, 2] - points[:, 2] - _FLOOR)
        facing = np.where(steps == 0, agents.heading[rows], np.angle(steps * self._forward))
        hold_at(self._world, rows, points, turned_towards(agents.heading[rows], facing, 1.5))

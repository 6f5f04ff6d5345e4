"""Decides on each tick who has each crossing, and stops the vehicles that must wait.

People ask for a crossing by waiting at it, unless its light is against them. Vehicles that can stop then do,
and people start once no other is left. A driver who has been held up for long goes before all who came later.
"""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..scene.traffic import LightState
from ..traffic.network.fleets import LENGTH
from ..traffic.traffic import Traffic
from ..world.world import World
from .crossing_layout import CrossingLayout
from .pedestrians import Pedestrians

_FIRM_BRAKING, _EASY_BRAKING = (
    3.0,
    2.3,
)  # m/s²: at which drivers still stop, and at which people trust them to
_SHORT_OF_CROSSING, _QUEUE, _ROOM_BEYOND, _CREEP = 1.0, 25.0, 2.5, 0.15  # metres
_STANDING, _CRAWLING, _PULLING_AWAY = 0.1, 2.0, 3.0  # m/s
_CROSSING_PACE = 1.3  # m/s, by which lights and gaps are judged
# In seconds.
_DRIVERS_PATIENCE, _PATIENCE_AT_LIGHTS, _PEOPLES_PATIENCE = 8.0, 3.0, 25.0
_ANY_RED_AFTER = 45.0  # after so long, people take a red light that is too short for them
_KEEPS_CLEAR = 40.0  # after so long, a driver joins a queue that reaches the crossing
_MISSED_TURN = 1.5  # for which one may stand though it is its turn
_GAP_MARGIN = 1.5


class Crossings:
    def __init__(self, world: World, traffic: Traffic, layout: CrossingLayout) -> None:
        self._world, self._traffic, self._layout = world, traffic, layout
        self._pedestrians, self._count = Pedestrians(world, layout.spans), len(layout.crossings)
        self._seconds = layout.spans.lengths / _CROSSING_PACE
        self._needs_gap = np.array([each.right_of_way == "vehicles" for each in layout.crossings])
        self._lit, self._signals = (
            layout.lit_roads[:, 0],
            traffic.timetable.signal_of_road[layout.lit_roads[:, 1]],
        )
        self._is_lit = self._any(self._lit)
        self._patience = np.where(self._is_lit, _PATIENCE_AT_LIGHTS, _DRIVERS_PATIENCE)

    def advance(self, are_free: Bools) -> None:
        """Stops vehicles and steers people. Call it once all wishes are made, and before vehicles drive."""
        world, people = self._world, self._pedestrians.look(are_free)
        is_occupied, asked_at = self._any(people.occupied), np.full(self._count, np.inf)
        np.minimum.at(asked_at, people.asked, people.asked_at)
        waited, lights = world.time - asked_at, self._traffic.timetable.at(world.time)
        is_early = lights.until_green[self._signals] > self._seconds[self._lit]
        is_red = lights.states[self._signals] == LightState.RED
        may_walk = ~self._any(self._lit[~(is_red & (is_early | (waited[self._lit] > _ANY_RED_AFTER)))])
        wants_gap = self._needs_gap & ~self._is_lit & (waited < _PEOPLES_PATIENCE)
        asked_at[~may_walk | wants_gap] = np.inf
        is_held = self._stop_vehicles(is_occupied, asked_at, wants_gap, np.append(lights.states, NONE))
        self._pedestrians.steer(may_walk & ~is_held, self._any(self._lit[~is_red]))

    def _stop_vehicles(self, is_occupied: Bools, asked_at: Floats, wants_gap: Bools, lights: Ints) -> Bools:
        """Stops those who must wait, and returns at which crossings vehicles keep people from starting."""
        world, agents, network = self._world, self._world.agents, self._traffic.network
        rows, crossings, metres = self._approaches()
        # One who has crept up to the very edge is not over it.
        metres = np.where((metres < 0) & (metres > -_CREEP), 0, metres)
        speeds, has_entered = agents.road_speed[rows], agents.nose[rows] < 0
        road = np.where(has_entered, network.links.entry[agents.last_passage[rows]], agents.road[rows])
        is_at_red = (lights[self._traffic.timetable.signal_of_road[road]] == LightState.RED) & self._is_lit[
            crossings
        ]
        waited = world.time - np.nan_to_num(agents.crossing_since[rows], nan=world.time)
        beyond = metres + 2 * self._layout.spans.half_width[crossings] + agents.vehicle_size[rows, LENGTH]
        is_jammed = (self._metres_to_queue()[rows] < beyond + _ROOM_BEYOND) & (waited < _KEEPS_CLEAR)
        has_turn = (
            (waited > self._patience[crossings])
            & ~is_jammed
            & ~(agents.crossing_since[rows] > asked_at[crossings])
        )
        # One who is in a junction as its light turns red, or over another crossing, must get out of the way.
        has_turn |= (has_entered & is_at_red) | np.isin(rows, rows[metres < 0])
        # Nobody can cross while a vehicle stands there, and that one may be waiting for any other.
        is_asked = np.isfinite(asked_at) & ~self._any(crossings[(metres < 0) & (speeds < _STANDING)])
        can_stop = (metres >= 0) & (speeds**2 <= 2 * _FIRM_BRAKING * metres + _STANDING)
        yields = is_occupied[crossings] | (is_asked[crossings] & ~has_turn)
        stops = can_stop & (yields | (is_jammed & ~has_entered & (speeds < 2 * _PULLING_AWAY)))
        at_the_least = np.minimum(speeds**2 / (2.4 * _FIRM_BRAKING), 0.9 * metres)
        self._traffic.stop(rows[stops], np.maximum(metres - _SHORT_OF_CROSSING, at_the_least)[stops])
        is_near = (metres >= 0) & (metres < _QUEUE) & (has_entered | ~is_at_red)
        self._time_waits(rows[is_near], rows[is_near & stops], rows[is_near & has_turn & ~stops])
        is_in_way = (
            (metres < 0)
            | (speeds**2 > 2 * _EASY_BRAKING * metres + _STANDING**2)
            | (has_turn & (metres < _QUEUE))
        )
        is_too_soon = metres < np.maximum(speeds, _PULLING_AWAY * ~is_jammed) * (
            self._seconds[crossings] + _GAP_MARGIN
        )
        return self._any(crossings[is_in_way | (is_too_soon & wants_gap[crossings])])

    def _approaches(self) -> tuple[Ints, Ints, Floats]:
        """Returns pairs of a vehicle's row and a crossing on its way, and the metres from its nose."""
        rows, found, metres = self._traffic.approaching(self._layout.cells)
        pairs, order = rows * self._count + self._layout.of_cell[found], np.argsort(metres, kind="stable")
        nearest = order[np.unique(pairs[order], return_index=True)[1]]
        return rows[nearest], self._layout.of_cell[found[nearest]], metres[nearest]

    def _metres_to_queue(self) -> Floats:
        """Returns by row how far ahead a leader's tail is if that crawls, and otherwise inf."""
        agents, metres = self._world.agents, np.full(len(self._world.agents), np.inf)
        rows = np.flatnonzero(agents.road != NONE)
        rows = rows[np.lexsort((agents.nose[rows], agents.road[rows]))]
        follows = (agents.road[rows[:-1]] == agents.road[rows[1:]]) & (
            agents.road_speed[rows[1:]] < _CRAWLING
        )
        behind, ahead = rows[:-1][follows], rows[1:][follows]
        metres[behind] = agents.nose[ahead] - agents.vehicle_size[ahead, LENGTH] - agents.nose[behind]
        return metres

    def _time_waits(self, near: Ints, stopped: Ints, released: Ints) -> None:
        """Notes since when each vehicle has stood for a crossing. One that lets its turn go starts again."""
        agents, time = self._world.agents, self._world.time
        is_standing, is_waiting = agents.road_speed < _STANDING, np.zeros(len(agents), bool)
        is_waiting[near] = True
        timers = agents.crossing_timer[released] + DT
        agents.crossing_timer[agents.is_vehicle] = 0
        agents.crossing_timer[released] = timers * is_standing[released]
        agents.crossing_since[agents.is_vehicle & (~is_waiting | (agents.crossing_timer > _MISSED_TURN))] = (
            np.nan
        )
        agents.crossing_since[stopped[is_standing[stopped] & np.isnan(agents.crossing_since[stopped])]] = time

    def _any(self, crossings: Ints) -> Bools:
        """Returns a mask of the crossings that are listed."""
        return np.bincount(crossings, minlength=self._count) > 0

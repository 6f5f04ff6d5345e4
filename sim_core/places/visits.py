"""Starts and ends visits as brains wish, and has each kind of place run its own."""

from collections.abc import Callable

import numpy as np

from ..agents.visit_columns import Visit
from ..base.arrays import Bools, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import dots, xy_lengths
from ..motion.paths import walk_to
from ..world.place_queries import ASKED, place_distances
from ..world.world import World
from .chats import Chats
from .choosing import usable_places
from .kind import PlaceKind, begin, cancel, finish
from .queues import Queues
from .seats_and_spots import SeatsAndSpots
from .standing_room import standing_points
from .stops import Stops

KINDS: dict[str, Callable[[World, Ints], PlaceKind]] = {
    "seat": SeatsAndSpots,
    "spot": SeatsAndSpots,
    "chat": Chats,
    "queue": Queues,
    "stop": Stops,
}

# Metres from its goal within which one starts a visit without asking to, and within which it goes on with it.
_DRAWN_IN, _KEPT = 2.0, 12.0
_TOWARDS = 0.7  # a cosine
_ASIDE, _AT_POINT = (4.0, 9.0), 0.3  # metres
_MOMENT = 0.3  # seconds
_STROLLING = 0.8  # of one's speed


class Visits:
    """The kinds of place that a scene has. It holds no state, so a snapshot needs nothing of it."""

    def __init__(self, world: World) -> None:
        self._world, self._kinds = world, list[PlaceKind]()
        self._kind_of = np.full(len(world.scene.places) + 1, NONE)  # by place, and last for NONE
        for make in dict.fromkeys(KINDS.values()):
            places = np.flatnonzero([KINDS[place.kind] is make for place in world.scene.places])
            if len(places):
                self._kind_of[places] = len(self._kinds)
                self._kinds.append(make(world, places))

    def room(self) -> Ints:
        """Returns how many more visitors each place has room for."""
        room = np.zeros(len(self._world.scene.places), np.int64)
        for kind in self._kinds:
            room[kind.places] = kind.room()
        return room

    def fill(self, rows: Ints, places: Ints) -> None:
        """Puts newborn at places, which become their goals, as far as there is room."""
        world, agents, is_placed = self._world, self._world.agents, np.zeros(len(rows), bool)
        begin(world, rows, places)
        agents.visit_speed[rows] = agents.properties["speed"][rows]
        for number, kind in enumerate(self._kinds):
            if len(some := np.flatnonzero(self._kind_of[places] == number)):
                is_placed[some] = kind.fill(rows[some], places[some])
        cancel(world, rows[~is_placed])
        rows, goals = rows[is_placed], world.places.entity[places[is_placed]]
        agents.goal[rows], agents.visit_goal[rows], agents.standing[rows] = goals, goals, True

    def advance(self) -> None:
        """Runs one tick of all visits. Brains and directions have had their say."""
        world, agents = self._world, self._world.agents
        is_free = (agents.called_at < world.time - DT / 2) & ~agents.is_aloft & world.unlocked_mask()
        goals = world.places.index_of(agents.goal)
        wanted = self._wanted_places(goals, is_free)
        self._end_unwanted(wanted, goals)
        agents.done_place[(agents.done_place != wanted) & (agents.done_place != goals)] = NONE
        is_new = (agents.place == NONE) & (wanted != NONE) & (wanted != agents.done_place)
        self._begin(np.flatnonzero(is_new), wanted)
        self._step_aside(is_free)
        agents.asked_place[:], agents.own_stay[agents.place == NONE] = NONE, np.nan
        kinds = self._kind_of[agents.place]
        for number, kind in enumerate(self._kinds):
            if len(rows := np.flatnonzero(kinds == number)):
                agents.clear_desired_velocity(rows)
                kind.advance(rows)
        agents.update_standing()

    def _wanted_places(self, goals: Ints, is_free: Bools) -> Ints:
        """Returns the place that each agent wants to go to now, or NONE.

        That is the one that its brain asked for, or else its goal if that is near and it wishes no other way.
        """
        world, agents, layout = self._world, self._world.agents, self._world.places
        wanted = np.where((agents.distance_left == ASKED) & is_free, agents.asked_place, NONE)
        rows = np.flatnonzero((wanted == NONE) & (goals != NONE) & is_free & (agents.visit < Visit.ENTERING))
        rows = rows[goals[rows] != agents.done_place[rows]]
        offsets = (layout.center[goals[rows]] - agents.position[rows])[:, :2]
        desired = agents.desired_velocity[rows]
        reach = np.where(agents.place[rows] == goals[rows], _KEPT, _DRAWN_IN)
        is_drawn = dots(offsets, desired) >= _TOWARDS * xy_lengths(offsets) * xy_lengths(desired)
        is_drawn |= agents.standing[rows]
        is_drawn &= xy_lengths(offsets) < layout.extent[goals[rows]] + reach
        if len(rows := rows[is_drawn]):
            rows = rows[place_distances(world, rows, goals[rows]) < reach[is_drawn]]
            wanted[rows], agents.visit_speed[rows] = goals[rows], agents.properties["speed"][rows]
        return wanted

    def _end_unwanted(self, wanted: Ints, goals: Ints) -> None:
        """Ends the visits of those who want something else. One at its slot leaves only for a new goal."""
        agents = self._world.agents
        is_visiting, is_in = agents.place != NONE, agents.visit >= Visit.ENTERING
        has_new_goal = is_visiting & (agents.goal != agents.visit_goal) & (goals != agents.place)
        agents.must_leave |= is_in & has_new_goal
        agents.visit_goal[:] = agents.goal
        is_unwanted = is_visiting & ~is_in & (wanted != agents.place) & ~agents.must_leave
        cancel(self._world, np.flatnonzero(is_unwanted))

    def _begin(self, rows: Ints, wanted: Ints) -> None:
        """Starts visits. One who may not use its place, or cannot get there, is done with it at once."""
        if len(rows):
            begin(self._world, rows, wanted[rows])
            for entries, is_usable in usable_places(self._world, rows):
                finish(self._world, rows[entries[~is_usable[wanted[rows[entries]]]]])

    def _step_aside(self, is_free: Bools) -> None:
        """Walks those who are done and have nowhere to go out of the way, while their brains wish nothing."""
        world, agents = self._world, self._world.agents
        if len(rows := np.flatnonzero(agents.aside_until > world.time)):
            is_done = agents.done_place[rows] != NONE
            goes_on = agents.standing[rows] & is_free[rows]
            goes_on &= is_done | ~world.places.chooses[agents.emitter[rows]]
            goes_on &= ~(xy_lengths(agents.visit_point[rows] - agents.position[rows]) < _AT_POINT)
            agents.aside_until[rows[~goes_on]], rows = -np.inf, rows[goes_on]
            # A brain with a new goal may take a moment to set off.
            rows = rows[is_done[goes_on] | (agents.visit_since[rows] < world.time - _MOMENT)]
            if len(new := rows[np.isnan(agents.visit_point[rows, 0])]):
                agents.visit_point[new] = standing_points(world, new, agents.position[new], _ASIDE)
            walk_to(world, rows, agents.visit_point[rows], _STROLLING * agents.properties["speed"][rows])


def visits_of(world: World) -> Visits:
    """Returns the one `Visits` of a world that has places."""
    if world.place_visits is None:
        world.place_visits = Visits(world)
    assert isinstance(world.place_visits, Visits)
    return world.place_visits


def call_away(world: World, rows: Ints) -> Bools:
    """Has agents give up their places, and start no visit in this tick. Returns who is free to move already.

    The others get up first. All keep their goals. Call it before `Visits.advance`.
    """
    agents = world.agents
    if not agents.has_places:
        return np.ones(len(rows), bool)
    agents.called_at[rows], visitors = world.time, rows[agents.place[rows] != NONE]
    agents.must_leave[visitors] = agents.is_interrupted[visitors] = True
    finish(world, visitors[agents.visit[visitors] < Visit.ENTERING])
    return agents.place[rows] == NONE


def apply_holds(world: World) -> None:
    """Puts the agents that places hold where they must be, whatever has moved them in this tick."""
    agents, holds, world.holds = world.agents, world.holds, []
    for rows, points, headings, starts in holds:
        agents.velocity[rows] = (points[:, :2] - starts[:, :2]) / DT
        agents.position[rows] = starts
        agents.position[rows, : points.shape[1]] = points
        agents.heading[rows], agents.turning[rows] = headings, 0
        agents.stalled[rows] = agents.impatience[rows] = agents.grade[rows] = agents.sharp_grade[rows] = 0

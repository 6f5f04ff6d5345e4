"""Visits to bus stops, as far as the wait. The package `streets` takes people on to the bus, and off it."""

import numpy as np

from ..agents.agents import MIN_DESIRED_SPEED
from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base.arrays import Bools, Ints
from ..base.columns import NONE
from ..base.vectors import unit, xy_lengths
from ..motion.paths import walk_to
from ..world.world import World
from .kind import PlaceKind, finish, set_visit
from .slot_clips import play_slot_clips
from .standing_room import standing_points

_ARRIVAL, _AT_POINT, _NEAREST, _ROOM_FOR_ONE = 4.0, 0.3, 1.5, 0.8  # metres
_USUAL_CAPACITY = 8  # of those who choose the stop for themselves
_SETTLING = 1.5  # seconds in which one turns, before its clip begins


class Stops(PlaceKind):
    def __init__(self, world: World, places: Ints) -> None:
        super().__init__(world, places)
        self._capacity = np.array([world.scene.places[each].capacity or _USUAL_CAPACITY for each in places])

    def room(self) -> Ints:
        return (self._capacity - self._crowds()[self.places]).clip(0)

    def _crowds(self) -> Ints:
        """Returns by place how many are on their way there or wait."""
        agents = self.world.agents
        is_coming = (agents.place != NONE) & (agents.visit < Visit.ENTERING)
        return np.bincount(agents.place[is_coming], minlength=len(self.world.scene.places))

    def advance(self, rows: Ints) -> None:
        world, agents = self.world, self.world.agents
        finish(world, rows[agents.must_leave[rows] & (agents.visit[rows] < Visit.ENTERING)])
        # A ride also ends if something else takes its passenger off the bus, or the bus away.
        finish(world, rows[(agents.visit[rows] >= Visit.ENTERING) & (agents.carrier[rows] == NONE)])
        if len(heading := self.in_phase(rows, Visit.HEADING)):
            signs = world.places.center[agents.place[heading]]
            left = walk_to(world, heading, signs, agents.visit_speed[heading])
            self._begin_waits(heading[left < _ARRIVAL])
        if len(waiting := self.in_phase(rows, Visit.WAITING)):
            self._wait(waiting)

    def _begin_waits(self, rows: Ints) -> None:
        world, agents = self.world, self.world.agents
        for place in np.unique(agents.place[rows]).tolist():
            some = rows[agents.place[rows] == place]
            metres = _NEAREST, 2 * _NEAREST + _ROOM_FOR_ONE * np.sqrt(self._crowds()[place])
            signs = world.places.center[agents.place[some]]
            agents.visit_point[some], agents.least_left[some] = (
                standing_points(world, some, signs, metres),
                np.inf,
            )
            set_visit(world, some, Visit.WAITING)

    def _wait(self, rows: Ints) -> None:
        """Walks each to a point of its own, where it faces the stop's sign and passes the time."""
        world, agents = self.world, self.world.agents
        agents.least_left[
            rows[xy_lengths(agents.visit_point[rows] - agents.position[rows]) > 4 * _AT_POINT]
        ] = np.inf
        walking = rows[agents.least_left[rows] > 0]
        world.playback.imposed.use_gaits(agents, walking, Rank.PLACE)
        left = walk_to(world, walking, agents.visit_point[walking], 0.8 * agents.visit_speed[walking])
        there = walking[(left < _AT_POINT) | (np.abs(agents.impatience[walking]) > 0.4)]
        agents.least_left[there], agents.cue_at[there] = 0, world.time + _SETTLING
        agents.visit_point[there] = agents.position[there]
        standing = rows[agents.least_left[rows] == 0]
        offsets = (world.places.center[agents.place[standing]] - agents.position[standing])[:, :2]
        agents.desired_velocity[standing] = MIN_DESIRED_SPEED / 2 * unit(offsets)
        if len(due := standing[agents.cue_at[standing] <= world.time]):
            agents.cue_at[due] = np.inf
            play_slot_clips(world, due)

    def fill(self, rows: Ints, places: Ints) -> Bools:
        world, agents = self.world, self.world.agents
        self._begin_waits(rows)
        agents.position[rows], agents.least_left[rows], agents.cue_at[rows] = (
            agents.visit_point[rows],
            0,
            np.inf,
        )
        x, y, _ = (world.places.center[places] - agents.position[rows]).T
        agents.heading[rows] = np.arctan2(y, x)
        play_slot_clips(world, rows, midway=True)
        return np.ones(len(rows), bool)

"""Chooses the gate by which each agent gets to its destination soonest, or none if walking is quicker."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..environment.geometry.deck_frames import WORLD, deck_of
from ..navigation.gates import CROSSING_TIME, Gates
from ..navigation.nav_layers import NavLayer
from ..navigation.path_finder import NO_REGION
from ..world.world import World

_CLIMBING = 2.0  # metres on the level that one of height adds to a walk
_DETOUR = 1.2  # of the straight line, where no route is known
_EFFORT = 0.5  # what a second of walking counts for, on top of the time that it takes
_SQUEEZING = 3.0  # more for a second of it on a deck under way, so that riders take a door near them
_BOTHER = 3.0  # seconds of effort in each crossing
MAX_CROSSINGS = 12
_AT_ONCE = 400_000  # agents times pairs of ends


class Travellers(NamedTuple):
    """Agents with one nav layer, one width and one destination."""

    layer: NavLayer
    radius: float
    destination: int  # an entity
    points: Floats
    speeds: Floats


class Ways(NamedTuple):
    """The best way of each traveller."""

    first_end: Ints  # of the gate that it takes first, or NONE if it only walks or has no way
    metres: Floats  # to that end
    seconds: Floats  # to its destination; infinite if it has no way


class Planner:
    """Searches the timetable. No answer depends on its cache."""

    def __init__(self, world: World, gates: Gates) -> None:
        self._world, self._gates = world, gates
        self._onward: dict[tuple[NavLayer, float, int, int], Floats] = {}
        self._between: dict[tuple[NavLayer, float], Floats] = {}

    def ways(self, who: Travellers, delays: Floats | None = None, favour: Floats | None = None) -> Ways:
        """Returns the best ways. By traveller and end, none starts across before `delays` seconds from now,
        and `favour` is taken off the cost; its last column is for walking."""
        gates, count = self._gates, len(who.points)
        direct = self._metres_to_destination(who, who.points) / who.speeds
        if not len(gates.ends):
            return Ways(np.full(count, NONE), np.zeros(count), direct)
        onward = self._metres_from_ends(who)
        blank = np.zeros((count, len(gates.ends) + 1))
        delays, favour = blank if delays is None else delays, blank if favour is None else favour
        ways = Ways(np.full(count, NONE), np.zeros(count), direct)
        # Most of a crowd is nowhere near a gate that could help it.
        nearest = np.min([np.abs(who.points - end).max(axis=1) for end in gates.ends], axis=0)
        hopeful = np.flatnonzero((nearest + onward.min()) / who.speeds + _BOTHER < direct)
        for rows in (
            np.array_split(hopeful, len(hopeful) * len(gates.ends) ** 2 // _AT_ONCE + 1)
            if len(hopeful)
            else ()
        ):
            some = who._replace(points=who.points[rows], speeds=who.speeds[rows])
            found, costs = self._search(some, onward, delays[rows], favour[rows])
            is_better = costs < (1 + _EFFORT) * direct[rows] - favour[rows, -1]
            for column, values in zip(ways, found, strict=True):
                column[rows[is_better]] = values[is_better]
        return ways

    def _search(self, who: Travellers, onward: Floats, delays: Floats, favour: Floats) -> tuple[Ways, Floats]:
        """Returns each traveller's best way through at least one gate, and what it costs."""
        gates, now, speeds = self._gates, self._world.time, who.speeds[:, None]
        metres, between = self._metres_to_ends(who, who.points), self._between_ends(who)
        # By traveller and end: when it can be there, what else that has cost, and the end that it took first.
        arrival = np.maximum(metres / speeds, delays[:, :-1])
        effort = (_EFFORT + _SQUEEZING * self._are_under_way()) * metres / speeds - favour[:, :-1]
        first, other = np.tile(np.arange(len(gates.ends)), (len(metres), 1)), np.arange(len(gates.ends)) ^ 1
        rows = np.arange(len(metres))
        (best, seconds), chosen = np.full((2, len(rows)), np.inf), np.full(len(rows), NONE)
        least = np.full(arrival.shape, np.inf)
        for _ in range(MAX_CROSSINGS):
            for number, gate in enumerate(gates.all):
                both = slice(2 * number, 2 * number + 2)
                arrival[:, both] = gate.departures(now + arrival[:, both]) - now + CROSSING_TIME
            arrival, effort, first = arrival[:, other], effort[:, other] + _BOTHER, first[:, other]
            is_new = arrival + effort < least - 1e-6
            if not is_new.any():
                break
            least, arrival = np.where(is_new, arrival + effort, least), np.where(is_new, arrival, np.inf)
            costs = arrival + effort + (1 + _EFFORT) * onward / speeds
            last = costs.argmin(axis=1)
            better = np.flatnonzero(costs[rows, last] < best)
            ends = better, last[better]
            best[better], chosen[better] = costs[ends], first[ends]
            seconds[better] = arrival[ends] + onward[last[better]] / who.speeds[better]
            walks = between / speeds[:, :, None]
            came_from = ((arrival + effort)[:, :, None] + (1 + _EFFORT) * walks).argmin(axis=1)
            walked = np.take_along_axis(walks, came_from[:, None], axis=1)[:, 0]
            before = rows[:, None], came_from
            arrival, effort, first = (
                arrival[before] + walked,
                effort[before] + _EFFORT * walked,
                first[before],
            )
        return Ways(chosen, metres[rows, chosen], seconds), best

    def _are_under_way(self) -> Bools:
        """Returns which ends are on a deck that is not open anywhere now."""
        time, gates = self._world.time, self._gates
        are_open = np.repeat([gate.lanes[gate.contact.index_at(time)].any() for gate in gates.all], 2)
        return (gates.deck != WORLD) & ~np.isin(gates.deck, gates.deck[are_open])

    def _between_ends(self, who: Travellers) -> Floats:
        if (key := (who.layer, who.radius)) not in self._between:
            gates = self._gates
            metres = self._metres_to_ends(who, gates.ends, 0.0)
            # The ends on a deck that slides are wherever its gates are.
            for end in (2 * number + 1 for number, gate in enumerate(gates.all) if gate.is_sliding):
                rows = np.flatnonzero(np.isfinite(metres[:, end]) & (np.arange(len(metres)) % 2 == 1))
                rows = rows[gates.deck[rows - 1] == gates.deck[end - 1]]
                metres[rows, end] = np.linalg.norm(gates.ends[rows - 1] - gates.ends[end - 1], axis=1)
            self._between[key] = metres
        return self._between[key]

    def _metres_from_ends(self, who: Travellers) -> Floats:
        """Returns the cost of walking from each end to the destination."""
        targets = self._world.scene.targets
        if who.destination >= len(targets) or targets[who.destination].track:
            return self._metres_to_destination(who, self._gates.ends)
        key = who.layer, who.radius, who.destination, who.layer.planner.resting_stamp
        if key not in self._onward:
            self._onward[key] = self._metres_to_destination(who, self._gates.ends)
        return self._onward[key]

    def _metres_to_ends(self, who: Travellers, points: Floats, time: float | None = None) -> Floats:
        metres = self._gates.metres_to_ends(
            who.layer, points, who.radius, self._world.time if time is None else time
        )
        return metres + _CLIMBING * np.abs(points[:, 2:] - self._gates.ends[:, 2])

    def _metres_to_destination(self, who: Travellers, points: Floats) -> Floats:
        """Returns the cost of walking there from each point, which is infinite where there is no way."""
        world, planner, entities = self._world, who.layer.planner, np.full(len(points), who.destination)
        if who.destination < len(world.scene.targets):
            metres = planner.route_costs(entities, points, np.full(len(points), who.radius))
            return metres + _CLIMBING * world.targets.vertical_gaps(entities, points[:, 2], world.time)
        if world.scene.places and (places := world.places.index_of(entities))[0] != NONE:
            ends = world.places.mark[world.places.nearest_marks(places, points)]
        else:
            ends = world.snapshot.position[world.snapshot.slots(entities)]
        regions = planner.regions(np.vstack([points, ends]), who.radius).reshape(2, -1)
        is_joined = np.where(
            (regions == NO_REGION).any(axis=0), deck_of(points) == deck_of(ends), np.equal(*regions)
        )
        return np.where(is_joined, _DETOUR * np.linalg.norm(ends - points, axis=1), np.inf)

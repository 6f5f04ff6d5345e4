"""Finds room on the roads for vehicles that are being born."""

import bisect
import math
from typing import NamedTuple

import numpy as np

from ..agents.agents import Agents
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from .network.fleets import LENGTH, size_classes
from .network.network import Network, room_for
from .tables import BEFORE_LINE, STANDSTILL_GAP

BRAKING, _TIME_GAP = 2.0, 1.1  # m/s² and seconds, that are reckoned with
_LEAST_GAP = 0.5  # metres


class RoadPlace(NamedTuple):
    road: int
    nose: float


class RoadSpace:
    """Who is on each road or bound for it, in one tick, with the places that have been given out since."""

    def __init__(self, agents: Agents, network: Network, blocked: Floats) -> None:
        self._network, self._blocked, links = network, blocked, network.links
        on, bound = np.flatnonzero(agents.road != NONE), np.flatnonzero(agents.next_ticket != NONE)
        left = on[agents.last_passage[on] != NONE]
        rows = np.concatenate([on, bound, left])
        roads = np.concatenate(
            [agents.road[on], links.exit[agents.next_passage[bound]], links.entry[agents.last_passage[left]]]
        )
        to_exit = links.length[agents.road[bound]] + links.length[agents.next_passage[bound]]
        from_entry = (
            links.length[agents.last_passage[left]] + links.length[links.entry[agents.last_passage[left]]]
        )
        noses = agents.nose[rows] + np.concatenate([np.zeros(len(on)), -to_exit, from_entry])
        order, lengths = np.lexsort((noses, roads)), agents.vehicle_size[rows, LENGTH]
        self._table = np.column_stack([noses, lengths, agents.road_speed[rows]])[order]
        self._bounds = np.searchsorted(roads[order], np.arange(network.road_count + 1))
        self._on_road: dict[int, list[list[float]]] = {}
        staying = slice(len(on) + len(bound))
        self._used = np.bincount(roads[staying], room_for(lengths[staying]), len(links.first)).astype(float)
        self._circuit_used = np.bincount(links.circuit + 1, self._used)[1:]
        self._overhangs = [*agents.position[on[agents.nose[on] < 2 * agents.vehicle_size[on, LENGTH]]]]

    def _vehicles_on(self, road: int) -> list[list[float]]:
        """Returns the nose, length and speed of each, from the back."""
        if road not in self._on_road:
            self._on_road[road] = self._table[self._bounds[road] : self._bounds[road + 1]].tolist()
        return self._on_road[road]

    def take_first(self, cells: Ints, measures: Floats, share: float, spacing: float) -> RoadPlace | None:
        """Takes the first of these cells with room for a vehicle, which has `share` of its length ahead."""
        links, length, size = (
            self._network.links,
            float(measures[LENGTH]),
            int(size_classes(measures[None])[0]),
        )
        room = room_for(length)
        for cell in cells.tolist():
            place = self._place_at(cell, length, share)
            is_full = self._used[place.road] > max(links.capacity[place.road] - room, 0)
            if not is_full and self._has_room(place, length, size, max(spacing, room) - length):
                return self._take(place, length)
        return None

    def take_exactly(self, cells: Ints, measures: Floats) -> RoadPlace | None:
        """Takes the one cell that an artist or a brain has chosen, even if it is close to others."""
        length, size = float(measures[LENGTH]), int(size_classes(measures[None])[0])
        places = (self._place_at(cell, length, 0.5) for cell in cells.tolist())
        return next(
            (self._take(each, length) for each in places if self._has_room(each, length, size, _LEAST_GAP)),
            None,
        )

    def _place_at(self, cell: int, length: float, share: float) -> RoadPlace:
        links, road = self._network.links, int(self._network.cells.link[cell])
        metres = max(cell - int(links.first[road]) + share * length, length)
        return RoadPlace(road, min(metres, links.length[road] - BEFORE_LINE))

    def _take(self, place: RoadPlace, length: float) -> RoadPlace:
        links, (road, nose) = self._network.links, place
        bisect.insort(self._vehicles_on(road), [nose, length, 0.0])
        self._used[road] += room_for(length)
        if links.circuit[road] != NONE:
            self._circuit_used[links.circuit[road]] += room_for(length)
        if nose < length:
            self._overhangs.append(self._network.cells.start[links.first[road]])
        return place

    def note_speed(self, place: RoadPlace, speed: float) -> None:
        """Notes the speed of the vehicle that has taken a place."""
        others = self._vehicles_on(place.road)
        others[bisect.bisect(others, [place.nose])][2] = speed

    def _has_room(self, place: RoadPlace, length: float, size: int, least_gap: float) -> bool:
        links, (road, nose), others = self._network.links, place, self._vehicles_on(place.road)
        circuit, room, index = links.circuit[road], room_for(length), bisect.bisect(others, [nose])
        if circuit != NONE and self._circuit_used[circuit] > max(links.circuit_capacity[circuit] - room, 0):
            return False
        for its_nose, its_length, speed in others[index : index + 1]:
            if its_nose - its_length - nose < least_gap + _TIME_GAP * speed:
                return False
        for its_nose, _, speed in others[max(index - 3, 0) : index]:
            if nose - length - its_nose < least_gap + speed * _TIME_GAP + speed**2 / (2 * BRAKING):
                return False
        first = links.first[road]
        if np.isfinite(
            self._blocked[size, first + max(math.floor(nose - length), 0) : first + math.ceil(nose) + 3]
        ).any():
            return False
        # One that is longer than its road juts out behind it, where another lane may start too.
        start = self._network.cells.start[first]
        return nose >= length or all(math.dist(start, other) > 2 * length + 8 for other in self._overhangs)

    def safe_speed(self, place: RoadPlace, size: int) -> float:
        """Returns the speed from which a vehicle at a place can gently brake for all that is ahead."""
        links, (road, nose), others = self._network.links, place, self._vehicles_on(place.road)
        metres = links.length[road] - nose - BEFORE_LINE if links.leads_on[road] else math.inf
        ahead = self._blocked[
            size, links.first[road] + math.floor(nose) : links.first[road] + links.length[road]
        ]
        metres = min(metres, np.flatnonzero(np.isfinite(ahead)).min(initial=10**6) - STANDSTILL_GAP)
        speed = math.sqrt(2 * BRAKING * max(metres, 0))
        for its_nose, length, its_speed in others[bisect.bisect(others, [nose + 0.01]) :][:1]:
            gap = max(its_nose - length - nose - STANDSTILL_GAP, 0)
            speed = min(speed, gap / _TIME_GAP, math.sqrt(its_speed**2 + 2 * BRAKING * gap))
        return speed

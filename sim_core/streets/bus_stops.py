"""Finds where buses halt for each stop, leads them from stop to stop, and halts them there."""

import math
import re
from collections.abc import Iterator

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Ints
from ..base.columns import NONE
from ..base.errors import Finding, format_position, position_tuple, suggest_name
from ..base.vectors import as_complex
from ..scene.model import Scene
from ..traffic.network.fleets import LARGE, LENGTH, Fleet, size_classes
from ..traffic.network.junctions import distances_to
from ..traffic.network.network import Network
from ..traffic.traffic import Traffic
from ..world.world import World

DOOR = 1.3  # metres behind a bus's nose
_FARTHEST = 12.0  # metres from a stop to its lane
_FIRM_BRAKING, _STANDING = 3.5, 0.05  # m/s², m/s
_AT_STOP = 1.0  # metres
_BUS = re.compile(r"(?<![a-z])(bus|buses|coach)(?![a-z])", re.I)


class StopLayout:
    """Arrays by stop. A stop is a place, and lies beside the nearest road on which its buses may drive."""

    def __init__(self, scene: Scene, network: Network) -> None:
        self._scene, self._network = scene, network
        self.places: Ints = np.flatnonzero([place.kind == "stop" for place in scene.places])
        stops = [scene.places[number] for number in self.places]
        self.is_served: Bools = np.zeros((len(stops), len(scene.emitters)), bool)  # by stop and emitter
        self.cells: Ints = np.zeros(len(stops), np.int64)  # at whose start a bus's door halts
        self.sides: Ints = np.ones(len(stops), np.int64)  # 1 on the bus's left, and -1 on its right
        self._metres = np.zeros(len(stops))
        for number, stop in enumerate(stops):
            named = scene.emitters_in(stop.served_by)
            fleets = (
                [each for each in network.fleets if each.emitter in named]
                if stop.served_by
                else self._buses()
            )
            self.is_served[number, [fleet.emitter for fleet in fleets]] = True
            self._place(number, stop.entity.position, fleets)

    def _buses(self) -> list[Fleet]:
        """Returns the fleets of large vehicles, or only those that are called buses if any are."""
        large = [fleet for fleet in self._network.fleets if (size_classes(fleet.measures) == LARGE).any()]
        emitters = (self._scene.emitters[fleet.emitter] for fleet in large)
        names = [" ".join([emitter.name, *emitter.characters]) for emitter in emitters]
        return [fleet for fleet, name in zip(large, names, strict=True) if _BUS.search(name)] or large

    def _place(self, number: int, position: tuple[float, ...], fleets: list[Fleet]) -> None:
        network, cells = self._network, self._network.road_cells
        allowed = [fleet.allowed_lanes for fleet in fleets] or [(True,) * len(self._scene.lanes)]
        is_open = np.array(allowed)[:, network.cells.lane[cells]].any(axis=0)
        distances = np.where(is_open, distances_to(position, network.cells.start[cells]), np.inf)
        cell, self._metres[number] = cells[distances.argmin()], distances.min()
        to_stop = as_complex(position - network.cells.start[cell]) / as_complex(network.cells.tangents[cell])
        # The whole bus halts on the road, clear of the junctions at its ends.
        first, length = network.links.first[road := network.cells.link[cell]], network.links.length[road]
        longest = max((fleet.measures[:, LENGTH].max() for fleet in fleets), default=0)
        self.cells[number] = first + max(min(max(cell - first, math.ceil(longest)), length - 3), 0)
        self.sides[number] = 1 if to_stop.imag > 0 else -1

    def findings(self) -> Iterator[Finding]:
        scene = self._scene
        groups = {name for each in scene.emitters for name in (each.name, *each.groups)}
        for number, stop in enumerate(scene.places[each] for each in self.places):
            if unknown := [name for name in stop.served_by if name not in {"agents", *groups}]:
                fault = f'is served by "{unknown[0]}", which is no emitter or group of agents. '
                fault += suggest_name(unknown[0], groups)
            elif not self.is_served[number].any():
                fault = "has no buses. Add an emitter of them, or name vehicles under Served By."
            elif self._metres[number] > _FARTHEST:
                fault = "is beside no road that its buses may use. Move it to the kerb, clear of junctions."
            else:
                continue
            message = f'Place "{stop.name}" at {format_position(stop.entity.position)} {fault}'
            yield Finding("place", stop.name, message, position_tuple(stop.entity.position))


class Buses:
    """Halts buses. One stands at its `last_stop` for as long as its `halts_until` is a number."""

    def __init__(self, world: World, traffic: Traffic, stops: StopLayout) -> None:
        self._world, self._traffic, self._stops = world, traffic, stops
        self._order = np.argsort(stops.cells)
        self._is_bus: Bools = np.logical_or.reduce(stops.is_served)
        self._turnings = {
            fleet.emitter: self._turnings_of(fleet)
            for fleet in traffic.network.fleets
            if self._is_bus[fleet.emitter]
        }

    def halted(self) -> Ints:
        return np.flatnonzero(np.isfinite(self._world.agents.halts_until))

    def advance(self, are_needed: Ints) -> None:
        """Halts buses at their stops. Those in these rows stay, since somebody is getting on or off."""
        world, agents, stops = self._world, self._world.agents, self._stops
        due = np.flatnonzero(agents.halts_until < world.time)
        agents.halts_until[np.setdiff1d(due, are_needed)] = np.nan
        rows, found, metres = self._traffic.approaching(stops.cells[self._order])
        found, metres = self._order[found], metres + DOOR
        # Until it has left, a bus is done with its last stop.
        is_next = stops.is_served[found, agents.emitter[rows]] & np.isnan(agents.halts_until[rows])
        is_next &= (found != agents.last_stop[rows]) | (metres > 2 * _AT_STOP)
        is_next &= agents.road_speed[rows] ** 2 <= 2 * _FIRM_BRAKING * (metres + _AT_STOP)
        rows, found, metres = rows[is_next], found[is_next], metres[is_next]
        agents.last_stop[rows[(found == agents.last_stop[rows]) & (metres < 4 * _AT_STOP)]] = NONE
        self._traffic.stop(rows, metres)
        arrives = (metres < _AT_STOP) & (agents.road_speed[rows] < _STANDING)
        rows, found = rows[arrives], found[arrives]
        shortest, longest = world.places.stay[stops.places[found]].T
        stays = shortest + (longest - shortest) * random_numbers.uniform(agents.key[rows], "halt", world.tick)
        agents.last_stop[rows], agents.halts_until[rows] = found, world.time + stays
        self._traffic.stop(halted := self.halted(), np.zeros(len(halted)))
        self._choose_turnings()

    def _choose_turnings(self) -> None:
        """Sends each bus that has no goal towards the next of its stops that it can reach, in their order."""
        agents, count = self._world.agents, len(self._stops.places)
        is_free = (agents.next_passage != NONE) & (agents.next_ticket == NONE) & (agents.at_line == 0)
        for row in np.flatnonzero(is_free & self._is_bus[agents.emitter] & (agents.goal == NONE)).tolist():
            passages = self._turnings[agents.emitter[row]][:, agents.road[row]]
            passages = passages[(np.arange(count) + agents.last_stop[row] + 1) % count]
            agents.next_passage[row] = next(
                (each for each in passages if each != NONE), agents.next_passage[row]
            )

    def _turnings_of(self, fleet: Fleet) -> Ints:
        """Returns by stop and road the passage that begins the shortest way there, or NONE."""
        network, links = self._traffic.network, self._traffic.network.links
        is_allowed = np.logical_and.reduceat(np.array(fleet.allowed_lanes)[network.cells.lane], links.first)
        passages = np.flatnonzero((links.entry != NONE) & is_allowed & is_allowed[links.exit])
        entries, exits = links.entry[passages], links.exit[passages]
        turnings = np.full((len(self._stops.places), network.road_count), NONE)
        for stop in np.flatnonzero(self._stops.is_served[:, fleet.emitter]).tolist():
            metres, before = np.full((2, network.road_count), np.inf)
            metres[network.cells.link[self._stops.cells[stop]]] = 0
            while (metres < before).any():
                before, costs = metres.copy(), links.length[passages] + links.length[exits] + metres[exits]
                np.minimum.at(metres, entries, costs)
            best = np.argsort(-costs, kind="stable")
            best = best[np.isfinite(costs[best])]
            turnings[stop, entries[best]] = passages[best]
        return turnings

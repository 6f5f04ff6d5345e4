"""Puts vehicles on the road, where there is room and everybody can brake in time."""

import math
from collections.abc import Iterator

import numpy as np

from ..agents.agents import Agents, concatenate_agents
from ..base import random_numbers
from ..base.arrays import Floats, Ints, RandomKeys
from ..base.clock import TICK_RATE
from ..base.columns import NONE
from ..base.vectors import forward_of
from ..emitters.character_choice import choose_characters
from ..scene.model import Points
from ..world.world import World
from .network.fleets import LENGTH, TOP_SPEED, TRAIL, measures_of, scaled, size_classes
from .network.network import Network
from .road_space import BRAKING, RoadPlace, RoadSpace
from .routes import Routes
from .starts import Starts
from .tables import cell_at, liked_speed, point_in

_EVERY = TICK_RATE // 4  # ticks between tries for those who wait
_TRIES = 40  # random places, before all are tried in turn
_MUCH_SHORTER = 0.8  # of the length of one that found no room
_SIGHT = 100  # metres
_AWAY = TICK_RATE // 4  # ticks for which one who comes back is gone, so that its jump is never seen


class Births:
    def __init__(self, world: World, network: Network, routes: Routes, blocked: Floats) -> None:
        """`blocked` is the table of that name in `Roads`, which the caller keeps up to date."""
        self._world, self._network, self._routes, self._blocked = world, network, routes, blocked
        self._starts = {fleet.emitter: Starts(world, network, routes, fleet) for fleet in network.fleets}
        self._measures = np.array([*map(measures_of, world.scene.characters.values()), measures_of(None)])

    def are_due(self) -> bool:
        world = self._world
        if (world.agents.is_vehicle & (world.agents.state == NONE)).any():
            return True
        emitters, _, _, since = world.waiting.T
        is_due = world.is_vehicle[emitters]
        return bool((is_due if world.tick % _EVERY == 0 else is_due & (since == world.tick)).any())

    def give_birth(self) -> None:
        """Places the vehicles that brains have spawned, and adds the waiting ones that have room."""
        world, space = self._world, RoadSpace(self._world.agents, self._network, self._blocked)
        self._place_spawned(space)
        emitters, numbers, lives, since = world.waiting.T
        is_born, newborn = np.zeros(len(emitters), bool), []
        is_due = (lives == 0) | (since + _AWAY < world.tick)
        # Emitters that share a lane take turns at being first, and the longest vehicles are spread first.
        fleets = sorted(self._network.fleets, key=lambda fleet: -fleet.measures[:, LENGTH].max())
        first = (world.tick // _EVERY) % len(fleets) * bool(world.agents.is_vehicle.any())
        for fleet in fleets[first:] + fleets[:first]:
            source, rows = (
                world.agent_sources[fleet.emitter],
                np.flatnonzero(is_due & (emitters == fleet.emitter)),
            )
            places = dict(self._find_places(space, fleet.emitter, world.waiting[rows])) if len(rows) else {}
            if places:
                is_born[rows := rows[list(places)]] = True
                newborn.append(source.emit(numbers[rows], lives[rows], world.time))
                self._put(newborn[-1], np.arange(len(rows)), list(places.values()))
        if newborn:
            world.waiting, world.agents = (
                world.waiting[~is_born],
                concatenate_agents([world.agents, *newborn]),
            )
        agents = world.agents
        rows = np.flatnonzero((agents.road != NONE) & (agents.state == NONE))
        self._set_off(space, rows)
        self._routes.choose(rows)

    def measures(self, characters: Ints, sizes: Floats) -> Floats:
        return scaled(self._measures[characters], np.where(characters == NONE, 1.0, sizes))

    def _place_spawned(self, space: RoadSpace) -> None:
        """Puts each spawned vehicle on the nearest lane, or takes it away if there is no room."""
        world, agents = self._world, self._world.agents
        rows = np.flatnonzero(agents.is_vehicle & (agents.state == NONE) & world.unlocked_mask())
        for row, measures in zip(rows, self.measures(agents.character[rows], agents.size[rows]), strict=True):
            cells = self._starts[agents.emitter[row]].nearest(agents.position[row])
            if place := space.take_exactly(cells, measures):
                self._put(agents, np.array([row]), [place])
        if len(rows := rows[agents.road[rows] == NONE]):
            world.agents = agents.subset(~np.isin(np.arange(len(agents)), rows))

    def _find_places(self, space: RoadSpace, emitter: int, waiting: Ints) -> Iterator[tuple[int, RoadPlace]]:
        """Yields the index and the place of each of an emitter's waiting vehicles that finds room."""
        world, source, starts = self._world, self._world.agent_sources[emitter], self._starts[emitter]
        _, numbers, lives, since = waiting.T
        has_point = isinstance(source.emitter.shape, Points) | source.roster.is_added[numbers]
        is_spread = (since == world.tick) & (lives == 0) & (not source.emitter.rate)
        ends = starts.streaming if source.emitter.rate else starts.returning
        rows = np.flatnonzero(is_spread | (np.arange(len(numbers)) < max(len(ends), 8)))
        keys = source.keys(numbers[rows])
        choice = choose_characters(world.scene, np.full(len(rows), emitter), keys)
        measures, spacing = self.measures(choice.character, choice.size), source.emitter.spacing
        draws = _draws(random_numbers.joined_keys(keys, lives[rows]), is_spread.any())
        too_long, are_ends_free = math.inf if len(starts.spread) else 0.0, True
        for row, own, its_draws in zip(rows.tolist(), measures, draws, strict=True):
            place = None
            if has_point[row]:
                point = source.spawn_positions(numbers[row : row + 1], world.time)[0]
                place = space.take_exactly(starts.nearest(point), own)
            elif is_spread[row] and own[LENGTH] < too_long:
                tries = (its_draws * len(starts.spread)).astype(int)
                place = space.take_first(starts.spread[tries], own, 0.5, spacing)
                place = place or space.take_first(np.roll(starts.spread, -tries[0])[::2], own, 0.5, spacing)
                too_long = too_long if place else _MUCH_SHORTER * own[LENGTH]
            elif not is_spread[row] and are_ends_free:
                place = space.take_first(np.roll(ends, -int(its_draws[0] * len(ends))), own, 1.0, spacing)
                are_ends_free = bool(place)
            if place:
                yield row, place

    def _put(self, agents: Agents, rows: Ints, places: list[RoadPlace]) -> None:
        agents.vehicle_size[rows] = self.measures(agents.character[rows], agents.size[rows])
        agents.road[rows], agents.nose[rows] = zip(*places, strict=True)
        self._pose(agents, rows)

    def _pose(self, agents: Agents, rows: Ints) -> None:
        """Gives vehicles that have just been put on a road their position and heading."""
        cells, links = self._network.cells, self._network.links
        for row in rows.tolist():
            road, measures = int(agents.road[row]), agents.vehicle_size[row]
            middle = agents.nose[row] - measures[LENGTH] / 2
            agents.position[row] = point_in(cells, *cell_at(links, road, NONE, middle))
            behind = point_in(cells, *cell_at(links, road, NONE, middle - 2 * measures[TRAIL]))
            x, y, _ = agents.position[row] - behind
            agents.heading[row] = math.atan2(y, x)

    def _set_off(self, space: RoadSpace, rows: Ints) -> None:
        """Gives the newborn the speed at which they would have been driving there."""
        agents, network = self._world.agents, self._network
        rows = rows[np.argsort(-agents.nose[rows], kind="stable")]
        columns, classes = agents.properties, size_classes(agents.vehicle_size[rows]).tolist()
        for row, size in zip(rows.tolist(), classes, strict=True):
            road, nose, measures = int(agents.road[row]), agents.nose[row], agents.vehicle_size[row]
            top = min(columns["speed"][row], columns["max_speed"][row], measures[TOP_SPEED])
            speed = space.safe_speed(RoadPlace(road, nose), size)
            for ahead in range(0, _SIGHT, 3):
                cell = cell_at(network.links, road, NONE, nose - measures[LENGTH] / 2 + ahead)[0]
                liked = liked_speed(network.cells, cell, size, columns["speed_factor"][row], top)
                speed = min(speed, math.sqrt(liked**2 + BRAKING * ahead))
                if BRAKING * ahead > speed**2:
                    break
            agents.road_speed[row] = speed
            space.note_speed(RoadPlace(road, nose), speed)
        agents.velocity[rows] = agents.road_speed[rows, None] * forward_of(agents.heading[rows], 2)


def _draws(keys: RandomKeys, are_many: bool) -> Floats:
    return np.column_stack(
        [random_numbers.uniform(keys, "lane", each) for each in range(_TRIES if are_many else 1)]
    )

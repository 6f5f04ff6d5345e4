"""Chooses each vehicle's way through its next junction: towards its goal, or at random."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, group_equal_rows
from ..base.columns import NONE
from ..base.vectors import as_complex
from ..world.world import World
from .dead_ends import dead_ends
from .network.fleets import LENGTH
from .network.junctions import distances_to
from .network.network import Network, room_for
from .network.turnings import STRAIGHT
from .tables import BEFORE_LINE

# How often drivers with no goal go each way, against straight on.
_NEAR_TURN, _FAR_TURN, _U_TURN, _DEAD_END = 0.45, 0.3, 0.01, 1e-9
_NEARLY_AS_QUICK = 2.0  # seconds
_TURN_SECONDS = 3.0
_AS_NEAR = 1.5  # metres: a road that passes a goal so much farther off than the nearest serves as well
_DETOUR = 1e-12  # the weight of a way that is only taken if the others are full


class Route(NamedTuple):
    """The ways of one emitter's vehicles to one goal, or to none."""

    weights: Floats  # by link: how likely a passage is taken. The last entry serves the index NONE
    goal_at: Floats  # by road: the metres along it at which the goal is, or inf
    is_open: Bools  # by road: they may use it, and can get to their goal from its start


class Routes:
    def __init__(self, world: World, network: Network) -> None:
        self._world, self._network, self._routes = world, network, dict[tuple[int, int], Route]()
        links, roads = network.links, network.road_count
        self._passages = np.arange(roads, len(links.first))
        counts = np.bincount(links.entry[roads:], minlength=roads)
        places = np.arange(max(counts.max(), 1))
        # By road: the passages that leave it, and then NONE.
        self._choices = np.where(
            places < counts[:, None], roads + (np.cumsum(counts) - counts)[:, None] + places, NONE
        )
        self._seconds = np.add.reduceat(1 / network.cells.speed_limit, links.first)
        self._seconds += _TURN_SECONDS * (np.abs(network.angles) > STRAIGHT)
        lasts, side = network.last_cells(links.entry[roads:]), 1 if world.scene.drive_on == "right" else -1
        tangents = network.cells.tangents
        turns = side * np.angle(
            as_complex(tangents[links.first[links.exit[roads:]]]) / as_complex(tangents[lasts])
        )
        kinds = [np.abs(turns) < STRAIGHT, np.abs(turns) > math.pi - STRAIGHT, turns < 0]
        self._habits = np.select(kinds, [1, _U_TURN, _NEAR_TURN], _FAR_TURN)
        self._dead_ends = [road for road, _ in dead_ends(world.scene, network)]

    def to(self, emitter: int, goal: int) -> Route:
        """Returns the route to a static entity. Any other goal counts as none."""
        goal = goal if goal < self._world.entity_index.world else NONE
        if (emitter, goal) not in self._routes:
            self._routes[emitter, goal] = (
                self._wandering(emitter) if goal == NONE else self._to_goal(emitter, goal)
            )
        return self._routes[emitter, goal]

    def choose(self, rows: Ints, used: Floats | None = None) -> None:
        """Chooses these vehicles' next passages. Given the metres `used` on each road, it wants room."""
        agents, links = self._world.agents, self._network.links
        for route, some in self._by_route(rows):
            road, lengths = agents.road[some], agents.vehicle_size[some, LENGTH]
            choices = self._choices[road]
            weights = route.weights[choices]
            if used is not None:
                weights *= (links.capacity - used)[links.exit[choices]] >= room_for(lengths[:, None])
            totals, keys = (
                weights.cumsum(axis=1),
                random_numbers.joined_keys(agents.key[some], np.full(len(some), self._world.tick)),
            )
            draws = random_numbers.uniform(keys, "turning") * totals[:, -1]
            chosen = choices[np.arange(len(some)), (totals > draws[:, None]).argmax(axis=1)]
            agents.next_passage[some] = np.where(
                totals[:, -1] > 0, chosen, NONE if used is None else agents.next_passage[some]
            )
            if used is None:
                goal_at = np.minimum(route.goal_at[road] + lengths / 2, links.length[road] - 2 * BEFORE_LINE)
                is_ahead = np.isfinite(route.goal_at[road]) & (goal_at > agents.nose[some] - lengths)
                agents.goal_at[some], agents.routed_goal[some] = (
                    np.where(is_ahead, goal_at, np.inf),
                    agents.goal[some],
                )

    def _by_route(self, rows: Ints) -> Iterator[tuple[Route, Ints]]:
        pairs = np.column_stack([self._world.agents.emitter[rows], self._world.agents.goal[rows]])
        firsts, group = group_equal_rows(pairs)
        for index, (emitter, goal) in enumerate(pairs[firsts].tolist()):
            yield self.to(emitter, goal), rows[group == index]

    def _wandering(self, emitter: int) -> Route:
        network, roads = self._network, self._network.road_count
        fleet = next(each for each in network.fleets if each.emitter == emitter)
        is_allowed = np.logical_and.reduceat(
            np.array(fleet.allowed_lanes)[network.cells.lane], network.links.first
        )
        weights = np.zeros(len(is_allowed) + 1)
        weights[roads:-1] = self._habits * is_allowed[roads:] * is_allowed[network.links.exit[roads:]]
        # Drivers keep out of the roads from which every way comes to a dead end.
        is_alive, onward, are_ways = (
            is_allowed[:roads].copy(),
            network.links.exit[self._choices],
            weights[self._choices] > 0,
        )
        is_alive[self._dead_ends], leads_on = False, network.links.leads_on[:roads]
        while (is_doomed := is_alive & leads_on & ~(is_alive[onward] & are_ways).any(axis=1)).any():
            is_alive &= ~is_doomed
        weights[roads:-1] *= np.where(is_alive[network.links.exit[roads:]], 1, _DEAD_END)
        return Route(weights, np.full(roads, np.inf), is_allowed[:roads])

    def _to_goal(self, emitter: int, goal: int) -> Route:
        links, roads, anywhere = self._network.links, self._network.road_count, self.to(emitter, NONE)
        goal_at, seconds = self._places_of(goal, anywhere.is_open), np.full(roads, np.inf)
        leading: list[list[int]] = [[] for _ in range(roads)]
        for passage in self._passages[anywhere.weights[roads:-1] > 0].tolist():
            leading[links.exit[passage]].append(passage)
        waiting = sorted(
            (self._seconds[road] * goal_at[road] / links.length[road], road)
            for road in np.flatnonzero(np.isfinite(goal_at)).tolist()
        )
        while waiting:
            cost, road = heapq.heappop(waiting)
            if np.isinf(seconds[road]):
                seconds[road] = cost
                for passage in leading[road]:
                    entry = links.entry[passage]
                    heapq.heappush(waiting, (cost + self._seconds[passage] + self._seconds[entry], entry))
        costs = np.full(len(anywhere.weights), np.inf)
        costs[roads:-1] = self._seconds[roads:] + seconds[links.exit[roads:]]
        costs[anywhere.weights == 0] = np.inf
        best = costs[self._choices].min(axis=1)[links.entry[roads:]]
        # A way from which the goal is lost is the very last resort.
        weights = anywhere.weights * np.where(np.isfinite(costs), _DETOUR, _DETOUR**2)
        weights[self._passages[np.isfinite(best) & (costs[roads:-1] <= best + _NEARLY_AS_QUICK)]] = 1
        return Route(weights, goal_at, np.isfinite(seconds))

    def _places_of(self, goal: int, is_open: Bools) -> Floats:
        """Returns for each road the metres at which it is nearest to a goal, or inf if others come nearer."""
        world, network = self._world, self._network
        cells = network.road_cells[is_open[network.cells.link[network.road_cells]]]
        points, places = network.cells.start[cells], np.full(network.road_count, np.inf)
        to_center = distances_to(world.entity_index.static_entities[goal].position, points)
        outside = to_center
        if goal < len(world.scene.targets):
            outside = world.targets.distances(np.full(len(cells), goal), points, np.arange(len(cells)), 0.0)
        least = outside.min(initial=np.inf)
        is_near = outside <= least + _AS_NEAR * (least > 0)
        for cell in cells[is_near][np.argsort(-to_center[is_near])].tolist():
            places[network.cells.link[cell]] = cell - network.links.first[network.cells.link[cell]]
        return places

"""One-way links between two points of the navigation graph, which is what escalators are to routes.

A link is no edge. The node at its entry is one more end of a route field, at the cost of all that follows.
"""

import copy
import functools

import numpy as np

from ..base.arrays import Floats, Ints, connected_groups
from ..base.columns import NONE
from ..environment.escalators import APRON, aprons
from ..scene.model import Scene
from ..scene.moving_ground import Escalator
from .nav_graph import Clearance, NavGraph
from .path_finder import PathFinder
from .path_search import Paths, walked_lengths
from .route_field import BLOCKED_COST, IN_SIGHT, LINK, RouteField, run_dijkstra
from .route_following import NO_NODE

_WALKING_SPEED = 1.34  # m/s
_GRADES, _PACES = (0.0, 0.1, 0.5), (1.0, 0.9, 0.5)  # the share of that speed which is left on a slope
_SHUNNED_COST = 1e4  # metres: it is still taken where nothing else will do. Other penalties are multiples
_ON_IT, _SAME_FLOOR = 0.4, 1.0  # metres above or below its steps, and its ends


def climbing_pace(grade: float) -> float:
    """Returns the share of its level speed at which an agent walks up or down an escalator."""
    return float(np.interp(abs(grade), _GRADES, _PACES))


class Links:
    """A scene's escalators as links, in their order."""

    def __init__(self, scene: Scene) -> None:
        self._escalators = scene.escalators
        self.ends = np.array(list(map(aprons, scene.escalators))).reshape(-1, 2, 3)  # entry, then exit
        self.costs = np.array(list(map(_cost_of, scene.escalators)))
        self.widths = np.array([escalator.width for escalator in scene.escalators])

    def __len__(self) -> int:
        return len(self._escalators)

    def after_rides(self, points: Floats) -> Floats:
        """Returns the points with each that is on an escalator moved to its exit, where its route goes on."""
        points = points.copy() if self._escalators else points
        for escalator, (_, beyond) in zip(self._escalators, self.ends, strict=True):
            stations, left = escalator.locate(points)
            is_over = (stations >= 0) & (stations <= escalator.length) & (np.abs(left) < escalator.width / 2)
            rows = np.flatnonzero(is_over)
            points[rows[np.abs(points[rows, 2] - escalator.heights(stations[rows])) < _ON_IT]] = beyond
        return points

    def entered_at(self, points: Floats) -> Ints:
        """Returns the link whose very entry each point is, or NONE."""
        found = np.full(len(points), NONE)
        for link, (entry, _) in enumerate(self.ends):
            found[(points == entry).all(axis=1)] = link
        return found


def _cost_of(escalator: Escalator) -> float:
    """Returns a ride's time as a walker's metres. On a route, stairs count by their run, and so must this."""
    pace = _WALKING_SPEED * climbing_pace(escalator.grade)
    moving = escalator.length - 2 * escalator.plate
    return escalator.cost * (2 * (APRON + escalator.plate) + moving * pace / (pace + escalator.level_speed))


class GraphLinks:
    """The links that bodies of one width can take on one graph, and the costs of walking to and from them."""

    def __init__(
        self, links: Links, nodes: Ints, graph: NavGraph, still: Clearance, edges: Floats, blank: RouteField
    ) -> None:
        """`nodes` (links x 2) are at the links' ends. The rest are as `run_dijkstra` takes them."""
        is_usable = (nodes != NO_NODE).all(axis=1) & (links.widths >= 2 * blank.radius)
        rises = graph.positions[nodes[is_usable], 2] - links.ends[is_usable, :, 2]
        self._usable = np.flatnonzero(is_usable)[(np.abs(rises) < _SAME_FLOOR).all(axis=1)]
        self._entries, self._exits = nodes[self._usable].T
        self._costs, self._ends = links.costs[self._usable], links.ends[self._usable]
        self._run_dijkstra, self._blank = functools.partial(run_dijkstra, graph, still, edges), blank

    def complete(self, field: RouteField, shunned: int) -> tuple[RouteField, Ints | None]:
        """Completes a field in which only route ends have a cost. Returns it, and each node's first link."""
        on_foot = copy.deepcopy(field)
        self._run_dijkstra(on_foot)
        costs = (self._chains(shunned) + on_foot.cost[self._exits]).min(axis=1, initial=np.inf)
        is_quicker = (costs < on_foot.cost[self._entries]) & (field.kind[self._entries] != IN_SIGHT)
        if not is_quicker.any():
            return on_foot, None
        nodes, costs = self._entries[is_quicker], costs[is_quicker]
        field.kind[nodes], field.cost[nodes], field.length[nodes] = LINK, costs, costs % _SHUNNED_COST
        self._run_dijkstra(field)
        ends, link_at = field.anchor, np.full(len(field.anchor), NONE, np.int16)
        while (ends[ends] != ends).any():
            ends = ends[ends]
        link_at[self._entries] = np.where(field.kind[self._entries] == LINK, self._usable, NONE)
        return field, link_at[ends]

    def shorten(self, paths: Paths, finder: PathFinder, starts: Floats, ends: Floats) -> None:
        """Replaces each path for which links are quicker with one to the entry of the first."""
        if not len(self._usable):
            return
        first, last = finder.nodes_at(starts), finder.nodes_at(ends)
        from_exits = self._from_exits[:, last]
        onward = np.array([(chain[:, None] + from_exits).min(axis=0) for chain in self._chains(NONE)])
        costs = self._to_entries[:, first] + onward
        on_foot = walked_lengths(paths, starts) + BLOCKED_COST * paths.is_blocked
        rows = np.flatnonzero((costs.min(axis=0) < on_foot) & (first != NO_NODE) & (last != NO_NODE))
        links = costs[:, rows].argmin(axis=0)
        to_entries = finder.paths(starts[rows], self._ends[links, 0])
        to_entries.beyond[:] += onward[links, rows] % _SHUNNED_COST
        for column, values in zip(paths, to_entries, strict=True):
            column[rows] = values

    def joined_regions(self, regions: Ints, finder: PathFinder) -> Ints:
        """Returns the regions with those that links join numbered alike."""
        of_ends = finder.regions(self._ends.reshape(-1, 3))
        names, numbers = np.unique(np.append(of_ends, regions), return_inverse=True)
        pairs = numbers[: len(of_ends)].reshape(-1, 2)
        return np.asarray(names[connected_groups(pairs, len(names))[numbers[len(of_ends) :]]])

    def _chains(self, shunned: int) -> Floats:
        """Returns the least cost from each link's entry, by that link, to each link's exit."""
        costs = self._costs + _SHUNNED_COST * (self._usable == shunned)
        if len(costs) < 2:
            return np.diag(costs)
        between = self._to_entries[:, self._exits].T + costs  # from one exit to the next
        np.fill_diagonal(between, 0)
        for link in range(len(costs)):
            between = np.minimum(between, between[:, link, None] + between[link])
        return np.asarray(costs[:, None] + between)

    @functools.cached_property
    def _to_entries(self) -> Floats:
        return np.array(list(map(self._costs_to, self._entries)))

    @functools.cached_property
    def _from_exits(self) -> Floats:
        return np.array(list(map(self._costs_to, self._exits)))

    def _costs_to(self, node: int) -> Floats:
        """Returns what it costs to walk between every node and this one."""
        field = copy.deepcopy(self._blank)
        field.kind[node], field.cost[node] = LINK, 0
        self._run_dijkstra(field)
        return field.cost

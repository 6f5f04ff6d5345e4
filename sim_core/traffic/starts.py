"""Where an emitter's vehicles may be put on the road."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..scene.model import Points
from ..world.world import World
from .network.fleets import LENGTH, WIDTH, Fleet
from .network.junctions import distances_to
from .network.meetings import CLEARANCE
from .network.network import Network
from .network.sweeps import Boxes
from .routes import Routes


class Starts:
    """One emitter's cells. Those from which its goal cannot be reached are left out, unless all are."""

    def __init__(self, world: World, network: Network, routes: Routes, fleet: Fleet) -> None:
        emitter, cells, links = world.scene.emitters[fleet.emitter], network.cells, network.links
        self._network, usable = network, network.road_cells
        is_open = routes.to(fleet.emitter, NONE).is_open.copy()
        for road in network.entries[links.length[network.entries] < fleet.measures[:, LENGTH].max()]:
            is_open[road] &= not _juts_into_traffic(network, road, fleet.measures.max(axis=0))
        self._usable = usable = usable[is_open[cells.link[usable]]]
        entries = np.intersect1d(links.first[network.entries], usable)
        own = [
            cell
            for lane in fleet.start_lanes or range(len(world.scene.lanes))
            for cell in network.lane_starts[lane]
        ]
        lane_starts = np.intersect1d(np.array(own, np.int64), usable)
        spread = usable[np.isin(cells.lane[usable], fleet.start_lanes)] if fleet.start_lanes else usable
        if isinstance(emitter.shape, Points):
            spread = np.array(
                [cell for point in emitter.shape.points for cell in self.nearest(point)], np.int64
            )
        # Those who come back do so from outside the set, where that is possible.
        own_entries = np.intersect1d(entries, lane_starts)
        returning = next((each for each in (own_entries, entries) if len(each)), lane_starts)
        streaming = lane_starts if fleet.start_lanes else returning
        leads_there = np.zeros(len(cells.link), bool)
        metres = usable - links.first[cells.link[usable]]
        for goal in emitter.goals:
            route = routes.to(fleet.emitter, world.entity_index.entities[goal])
            goes_on = np.isin(np.arange(network.road_count), links.entry[route.weights[:-1] == 1])
            is_before = np.isfinite(route.goal_at)[cells.link[usable]] & (
                metres < route.goal_at[cells.link[usable]]
            )
            leads_there[usable] |= goes_on[cells.link[usable]] | is_before
        self.reach_goal = bool(
            leads_there[streaming if emitter.rate and not isinstance(emitter.shape, Points) else spread].any()
        )
        self.spread, self.streaming, self.returning = (
            each[leads_there[each]] if leads_there[each].any() else each
            for each in (spread, streaming, returning)
        )

    def nearest(self, point: Floats) -> Ints:
        """Returns the nearest cell that its vehicles may use, if there is any."""
        distances = distances_to(tuple(point), self._network.cells.start[self._usable])
        return self._usable[np.argsort(distances, kind="stable")[:1]]


def _juts_into_traffic(network: Network, road: int, measures: Floats) -> bool:
    """Tells whether a vehicle that waits on a road which is too short for it would be in others' way."""
    first, boxes, half = network.links.first[road], network.boxes[-1], measures[LENGTH] / 2
    start, direction = network.cells.start[first], boxes.directions[first]
    middle = start + (1 - half) * np.array([direction.real, direction.imag, 0])
    near = np.flatnonzero(np.linalg.norm(boxes.centers - middle, axis=1) < 2 * half + CLEARANCE)
    near = near[np.abs(boxes.centers[near, 2] - middle[2]) < CLEARANCE]
    ones = np.ones(len(near))
    body = Boxes(middle * ones[:, None], direction * ones, half * ones, measures[WIDTH] / 2 * ones)
    # Its own way is no obstacle, nor is that of another lane from the same start.
    is_own = ((boxes.directions[near] / direction).real > 0.9) & (
        body.local(network.cells.start[near]).real > half - 2
    )
    return bool((body.overlap(boxes.take(near)) & ~is_own).any())

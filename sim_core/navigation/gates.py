"""Gates: the stretches along which a deck meets other ground, with the times at which they are open.

Each gate has two *ends*. End `2 * gate` is on the host, and the next on the deck, so `end ^ 1` is the other.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base.arrays import Bools, Floats, Ints, connected_groups
from ..base.cache import digest_of_data, get_or_build
from ..base.columns import NONE
from ..base.values import Range
from ..environment.decks.contacts import Contact, find_contacts
from ..environment.geometry.deck_frames import ParkedScene, deck_of, transformed
from ..environment.ground.terrain import Terrain
from ..environment.targets import Targets
from ..environment.wall_set import WallSet
from ..scene.model import Circle, Entity, Target
from .nav_layers import NavLayer
from .path_finder import NO_REGION
from .route_planner import RoutePlanner

CROSSING_TIME = 1.0  # seconds for which a gate must stay open for one to start across
NEVER = 1e5  # seconds that count for waiting at a gate which does not open again
_REACH, _MAX_GATES = 2.5, 24  # metres from a gate's middle to its sides, unless there would be more gates
_SLIDING_TRAVEL = 1.5  # metres along a deck's edge, each time that it is open
_MEETING_SECONDS = 30.0
_CELL = 0.2  # metres: lanes in cells that touch are of one stretch
_SAME_WAY = 0.4  # a cosine


@dataclass(frozen=True, eq=False)
class Gate:
    contact: Contact
    lanes: Bools  # times x points of its contact: those at which one may start across
    is_sliding: bool  # the deck's edge moves along it
    ends: Floats  # 2 x 3

    @cached_property
    def next_open(self) -> Ints:
        """For each time, the index of the first from then on at which it is open, or that after the last."""
        count = len(self.lanes)
        return np.minimum.accumulate(np.where(self.lanes.any(axis=1), np.arange(count), count)[::-1])[::-1]

    @cached_property
    def opening_times(self) -> Floats:
        """The times at which it opens."""
        return self.contact.times[np.diff(self.lanes.any(axis=1).astype(int), prepend=0) > 0]

    @cached_property
    def _middles(self) -> Floats:
        """By time, the middle of its lanes just inside the deck, or NaN while it is shut."""
        contact, counts = self.contact, self.lanes.sum(axis=1, keepdims=True)
        return (
            self.lanes
            @ (contact.points - contact.inside * contact.outward)
            / np.where(counts, counts, np.nan)
        )

    def meeting_points(self, time: float, points: Floats, speeds: Floats) -> Floats:
        """Returns where each walker on a sliding deck can first meet the gate, or NaN if at once or never."""
        first, step = self.contact.index_at(time), self.contact.step
        middles = self._middles[first : first + int(_MEETING_SECONDS / step)]
        seconds = np.linalg.norm(middles - points[:, None], axis=2) / speeds[:, None]
        soonest = (seconds <= (np.arange(len(middles)) + 1) * step).argmax(axis=1)
        return np.where(soonest[:, None] > 0, middles[soonest], np.nan)

    def index_when_open(self, time: float) -> int:
        """Returns the index of the next time at which it is open, or else of the last at which it was."""
        index = int(self.next_open[self.contact.index_at(time)])
        return index if index < len(self.lanes) else int(np.flatnonzero(self.lanes.any(axis=1))[-1])

    def departures(self, arrivals: Floats) -> Floats:
        """Returns when those who arrive at these times can start across."""
        times, count = self.contact.times, len(self.lanes)
        indices = ((np.minimum(arrivals, times[-1]) - times[0]) / self.contact.step + 1e-6).astype(np.int64)
        opens = self.next_open[indices.clip(0)]
        return np.where(opens < count, np.maximum(times.take(opens, mode="clip"), arrivals), arrivals + NEVER)

    def lane_points(self, index: int, side: int, beyond: float) -> Floats:
        """Returns a point so far beyond the deck's edge in each open lane, in the frame of either end."""
        contact, lanes = self.contact, self.lanes[index]
        points = contact.points[lanes] + beyond * contact.outward[lanes]
        return points if side else transformed(contact.matrices[index], points)


class Gates:
    """All the gates of a scene, and the walks between them."""

    def __init__(self, scene: ParkedScene, terrain: Terrain, levels: Floats, radius: float) -> None:
        timing = scene.fps, scene.first_frame, scene.frames, scene.preroll
        digest = digest_of_data(
            [terrain.digest, scene.written.grounds, scene.obstacles, levels, radius, timing]
        )
        self.all: list[Gate] = get_or_build(
            "gates",
            digest,
            lambda: [
                gate for each in find_contacts(scene, terrain, levels, radius) for gate in _gates_of(each)
            ],
        )
        self.radius = radius
        self.ends = terrain.snap_to_floor(np.reshape([gate.ends for gate in self.all], (-1, 3)))[0]
        self.deck: Ints = deck_of(self.ends)  # by end
        targets = tuple(
            Target(
                "", Circle(end[:2], radius), "rest", None, Entity("", tuple(end.tolist())), (), Range(0, 0)
            )
            for end in self.ends
        )
        self._scene = replace(scene, targets=targets)
        self._targets = Targets(self._scene, terrain)
        self._planners: dict[WallSet, RoutePlanner] = {}

    def metres_to_ends(self, layer: NavLayer, points: Floats, radius: float, time: float) -> Floats:
        """Returns the cost of walking from each point to each end (n x ends), as if all doors were open."""
        if layer.wall_set not in self._planners:
            self._planners[layer.wall_set] = RoutePlanner(self._scene, layer.wall_set, self._targets)
        planner, decks = self._planners[layer.wall_set], deck_of(points)
        metres = np.full((len(points), len(self.ends)), np.inf)
        for end, deck in enumerate(self.deck.tolist()):
            if len(rows := np.flatnonzero(decks == deck)):
                metres[rows, end] = planner.route_costs(
                    np.full(len(rows), end), points[rows], np.full(len(rows), radius)
                )
                if end % 2 and (gate := self.all[end // 2]).is_sliding:
                    lanes = gate.lane_points(gate.index_when_open(time), 1, 0.0)
                    straight = np.linalg.norm(points[rows] - lanes.mean(axis=0), axis=1)
                    metres[rows, end] = np.where(np.isinf(metres[rows, end]), np.inf, straight)
        return metres

    def joined_regions(self, planner: RoutePlanner, regions: Ints, radius: float) -> Ints:
        """Returns these regions of a planner, and all to which gates ever lead from them."""
        pairs = planner.regions(self.ends, radius).reshape(-1, 2)
        pairs = pairs[(pairs != NO_REGION).all(axis=1)]
        known, indices = np.unique(np.append(pairs, regions), return_inverse=True)
        groups = connected_groups(indices[: pairs.size].reshape(-1, 2), len(known))
        return known[np.isin(groups, groups[indices[pairs.size :]])]


def _gates_of(contact: Contact) -> Iterator[Gate]:
    """Groups the lanes of a contact by where they are on the host, and on the deck unless that slides."""
    left = np.arange(len(contact.times), 0, -1)[:, None]
    is_lane = (contact.open_for > math.ceil(CROSSING_TIME / contact.step)) | (contact.open_for == left)
    # Where the edge slides, they keep from the end that is about to part.
    ample = np.minimum(
        0.75 * contact.open_for.max(axis=1, keepdims=True), 2.25 * CROSSING_TIME / contact.step
    )
    is_lane &= ~contact.is_sliding | (contact.open_for >= ample)
    indices, lanes = np.nonzero(is_lane)
    if not len(lanes):
        return
    points, outward, matrices = contact.points[lanes], contact.outward[lanes], contact.matrices[indices]
    on_host, facing = transformed(matrices, points), (matrices[:, :3, :3] @ outward[..., None])[..., 0]
    slides = _slides(contact, is_lane)
    # Storeys are farther apart than their heights alone would say.
    places = np.hstack([on_host, points * (not slides)]) * [1, 1, 3, 1, 1, 3]
    # A wall may part two stretches that are not joined, so they share a gate only if there would be too many.
    stretches, reach = _stretches(on_host), _REACH
    while (groups := _clusters(places, facing, stretches, reach)).min() == NONE:
        stretches, reach = stretches * (reach < 2 * _REACH), 1.5 * reach
    for group in range(groups.max() + 1):
        members = np.flatnonzero(groups == group)
        middle = members[np.abs(places[members] - places[members].mean(axis=0)).sum(axis=1).argmin()]
        own = np.zeros(is_lane.shape, bool)
        own[indices[members], lanes[members]] = True
        ends = (
            on_host[middle] + contact.outside * facing[middle],
            points[middle] - contact.inside * outward[middle],
        )
        yield Gate(contact, own, slides, np.stack(ends))


def _slides(contact: Contact, is_lane: Bools) -> bool:
    """Returns whether a deck's edge moves along while it is open, and does not just creep to each stop."""
    moves = np.linalg.norm(transformed(np.diff(contact.matrices, axis=0)[:, None], contact.points), axis=2)
    metres = (moves * (contact.is_sliding & is_lane)[1:]).max(axis=1).sum()
    return bool(metres > _SLIDING_TRAVEL * (np.diff(is_lane.any(axis=1).astype(int), prepend=0) > 0).sum())


def _stretches(points: Floats) -> Ints:
    """Returns a number for each point, which it shares with all to which an unbroken row of points leads."""
    cells = np.floor(points / [_CELL, _CELL, 1]).astype(np.int64)
    cells -= cells.min(axis=0) - 1
    sizes = cells.max(axis=0) + 2
    strides = np.array([sizes[1] * sizes[2], sizes[2], 1])
    keys, own = np.unique(cells @ strides, return_inverse=True)
    around = keys[:, None] + (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ strides
    found = np.searchsorted(keys, around).clip(max=len(keys) - 1)
    is_there = keys[found] == around
    return connected_groups(np.column_stack([np.nonzero(is_there)[0], found[is_there]]), len(keys))[own]


def _clusters(points: Floats, facing: Floats, stretches: Ints, reach: float) -> Ints:
    """Numbers groups of points that lie together on one stretch and face one way. Any left over get NONE."""
    groups = np.full(len(points), NONE)
    for group in range(_MAX_GATES):
        if not len(free := np.flatnonzero(groups == NONE)):
            break
        # From an outermost point, so that a narrow stretch is not cut in two.
        first = free[np.abs(points[free] - points[free].mean(axis=0)).sum(axis=1).argmax()]
        is_alike = (facing[free] @ facing[first] > _SAME_WAY) & (stretches[free] == stretches[first])
        groups[free[is_alike & (np.abs(points[free] - points[first]).max(axis=1) < 2 * reach)]] = group
    return groups

"""Where people stand as they wait at a gate, and as they ride on a deck."""

import math

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, Ints, RandomKeys
from ..environment.geometry.deck_frames import transformed
from ..environment.geometry.wall_gaps import wall_gaps
from ..navigation.gates import Gates
from ..navigation.wall_probes import probe_walls
from ..world.world import World

WAITING_REACH = 6.0  # metres from a gate
# Times the radius of a body: between two spots, and from a spot to a wall.
_RIDING_PITCH, _RIDING_MARGIN, _WAITING_PITCH, _WAITING_MARGIN = 2.9, 1.4, 3.9, 2.5
_CLEAR_OF_EDGE = 0.9  # metres
_UNTIDY = 0.2  # of the pitch
_NARROW, _AISLE_COST = 3.0, 2.5  # metres: in front of a gate of that width, a spot counts as so much farther
_ELBOW_ROOM, _LEAST_DEPTH = 1.6, 1.8  # metres that a rider seeks from the others, and from the way in
_SPOTS_EACH, _FURTHER_SPOTS = 3, 150  # that it leaves for each who follows, and looks at beyond those
_MAX_SPOTS = 40_000


class StandingSpots:
    """The spots of a scene, which are laid out when they are first needed."""

    def __init__(self, world: World, gates: Gates) -> None:
        assert world.terrain
        self._world, self._gates, self._terrain = world, gates, world.terrain
        self._radius = gates.radius
        self._layer = world.nav_layers[0]
        self._riding: dict[int, tuple[Floats, Ints, Floats]] = {}
        self._waiting: dict[int, tuple[Floats, Floats]] = {}

    def capacity(self, deck: int) -> int:
        """Returns how many people fit on a deck."""
        return max(len(self._riding_spots(deck)[0]), 1)

    def for_riding(
        self, deck: int, points: Floats, keys: RandomKeys, taken: Floats, following: int
    ) -> Floats:
        """Returns a free spot for each who has come aboard at a point.

        It is away from the others, and far enough in to leave room for the number who are `following`.
        """
        spots, regions, gaps = self._riding_spots(deck)
        found = points.copy()
        for row, region in enumerate(self._layer.planner.regions(points, self._radius).tolist()):
            away = np.linalg.norm(spots - points[row], axis=1)
            wanted = _SPOTS_EACH * (following + len(points) - row)
            near = np.flatnonzero(regions == region)
            near = near[np.argsort(away[near])[: wanted + _FURTHER_SPOTS]]
            room = _least_distances(spots[near], taken)
            if len(near) and room.max() > 2 * self._radius:
                depth = max(away[near[min(wanted, len(near) - 1)]], _LEAST_DEPTH)
                draws = random_numbers.uniform(random_numbers.numbered_keys(int(keys[row]), near), "spot")
                scores = (
                    np.minimum(room, _ELBOW_ROOM) + np.minimum(gaps[near], _CLEAR_OF_EDGE) / 2 + 0.4 * draws
                )
                scores += np.minimum(away[near], depth) - 0.25 * away[near]
                found[row] = spots[near[np.where(room > 2 * self._radius, scores, -np.inf).argmax()]]
            taken = np.vstack([taken, found[row]])
        return found

    def for_waiting(self, gate: int, points: Floats, keys: RandomKeys, taken: Floats) -> Floats:
        """Returns a free spot near a gate for each of these agents in turn, or else its own point."""
        spots, costs = self._waiting_spots(gate)
        is_free, found = _least_distances(spots, taken) > 3 * self._radius, points.copy()
        for row in range(len(points) if len(spots) else 0):
            draws = random_numbers.uniform(
                random_numbers.numbered_keys(int(keys[row]), np.arange(len(spots))), "spot"
            )
            scores = costs + 0.3 * np.linalg.norm(spots - points[row], axis=1) + 0.8 * draws
            if is_free[best := np.where(is_free, scores, np.inf).argmin()]:
                found[row], is_free[best] = spots[best], False
        return found

    def _riding_spots(self, deck: int) -> tuple[Floats, Ints, Floats]:
        """Returns a deck's spots that can be walked to from a gate, their regions and gaps to walls."""
        if deck not in self._riding:
            decks, ends = self._world.decks, self._gates.ends[self._gates.deck == deck]
            assert decks
            low, high = decks.moving[deck - 1].corners[[0, -1]]
            margin = _RIDING_MARGIN * self._radius
            room = (high - low)[:2] - 2 * margin
            pitch = max(_RIDING_PITCH * self._radius, math.sqrt(room.clip(0).prod() / _MAX_SPOTS))
            axes = [
                np.linspace(first + margin, first + margin + side, count)
                if count > 1
                else [first + margin + side / 2]
                for first, side, count in zip(low, room, (room / pitch + 1e-6).astype(int) + 1, strict=False)
            ]
            lattice = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
            heights = np.arange(low[2], high[2] + 1, self._terrain.surfaces.headroom)
            spots = np.concatenate([np.column_stack([lattice, np.full(len(lattice), z)]) for z in heights])
            spots = np.unique(self._with_room(spots, margin - 0.05), axis=0)
            regions = self._layer.planner.regions(np.vstack([spots, ends]), self._radius)
            is_reached = np.isin(regions[: len(spots)], regions[len(spots) :])
            spots, regions = spots[is_reached], regions[: len(spots)][is_reached]
            gaps = wall_gaps(self._layer.wall_set.at(0.0, 1), spots)
            spots = (
                spots
                + _untidy(len(spots), deck) * np.minimum(gaps - margin, _UNTIDY * pitch / 2).clip(0)[:, None]
            )
            self._riding[deck] = spots, regions, gaps
        return self._riding[deck]

    def _waiting_spots(self, number: int) -> tuple[Floats, Floats]:
        """Returns the spots in sight of a gate, and what each costs."""
        if number not in self._waiting:
            gate, middle = self._gates.all[number], self._gates.ends[2 * number]
            pitch, index = _WAITING_PITCH * self._radius, gate.index_when_open(0.0)
            steps = np.arange(-WAITING_REACH, WAITING_REACH, pitch)
            offsets = np.stack(np.meshgrid(steps, steps, [0.0]), axis=-1).reshape(-1, 3)
            offsets += _UNTIDY * pitch * _untidy(len(offsets), number)
            offsets = offsets[np.linalg.norm(offsets, axis=1) < WAITING_REACH]
            walls, starts = (
                self._layer.wall_set.at(0.0, WAITING_REACH + 1),
                np.tile(middle, (len(offsets), 1)),
            )
            still = walls._replace(segments=walls.segments[: walls.first_movable])
            spots = (starts + offsets)[probe_walls(still, starts, offsets[:, :2].copy(), 0.0)[:, 2] == 0]
            spots = self._with_room(spots, _WAITING_MARGIN * self._radius)
            contact, lanes = gate.contact, gate.lane_points(index, 0, 0.0)
            outward = (gate.lane_points(index, 0, 1.0) - lanes).mean(axis=0)
            edge = transformed(contact.matrices[index], contact.points)
            is_clear = (_least_distances(spots, edge) > _CLEAR_OF_EDGE) & (
                (spots - lanes.mean(axis=0)) @ outward > 0
            )
            spots = spots[is_clear & (np.abs(spots[:, 2] - middle[2]) < 1)]
            # Those who get off need a way through.
            across = np.array([-outward[1], outward[0], 0])
            left, right, aside = (lanes @ across).max(), (lanes @ across).min(), spots @ across
            is_in_aisle = (left - right < _NARROW) & (np.abs(aside - (left + right) / 2) < 3.5 * self._radius)
            self._waiting[number] = spots, _least_distances(spots, lanes) + _AISLE_COST * is_in_aisle
        return self._waiting[number]

    def _with_room(self, points: Floats, margin: float) -> Floats:
        """Returns those of the points, on their floors, that are so far from all still walls."""
        points, is_buried = self._terrain.snap_to_floor(points, over_cracks=False)
        points = points[np.isfinite(points[:, 2]) & ~is_buried]
        return points[wall_gaps(self._layer.wall_set.at(0.0, margin + 1), points) >= margin]


def _untidy(count: int, key: int) -> Floats:
    """Returns random level offsets of up to 1 along each axis."""
    keys = random_numbers.numbered_keys(key, np.arange(count))
    return np.column_stack(
        [*(2 * random_numbers.uniform(keys, "untidy", axis) - 1 for axis in range(2)), np.zeros(count)]
    )


def _least_distances(points: Floats, others: Floats) -> Floats:
    """Returns how far each point is from the nearest of the others."""
    if len(points):
        others = others[((others > points.min(axis=0) - 5) & (others < points.max(axis=0) + 5)).all(axis=1)]
    return np.linalg.norm(points[:, None] - others, axis=2).min(axis=1, initial=np.inf)

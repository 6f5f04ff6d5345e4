"""Decides which of an emitter's birth numbers are born, at which spawn point, and on which tick.

The crowd is first laid out as if it had no paint and a density of 1. Paint and the scene's density then only
leave some out, or add others in the room that is left, so that nobody else is moved or renamed.
"""

import math

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT, TICK_EPSILON, tick_at
from ..base.columns import NONE
from ..base.vectors import as_complex
from ..scene.density import birth_number_count, can_grow, density_of, is_scattered
from ..scene.model import Emitter, Scene
from ..scene.placement import OnLanes
from .even_thinning import even_draws, even_order
from .friend_groups import friend_group_leaders, seat_friends
from .placement import SpawnPointFinder

# Overlapping emitters take turns to grow by this share of their counts, so that each gets some of the room.
GROWTH_STEP = 0.25


class Roster:
    """One emitter's agents, in arrays by birth number. `finish` must follow the other steps."""

    def __init__(
        self, scene: Scene, emitter: Emitter, finder: SpawnPointFinder, start_time: float, occupied: Floats
    ) -> None:
        self._scene, self._emitter, self._finder, self._start_time = scene, emitter, finder, start_time
        self._key, self.density = random_numbers.key_of(scene.seed, emitter.id), density_of(scene, emitter)
        total, count = birth_number_count(scene, emitter), emitter.count
        self.points = points = finder.spawn_points(occupied)
        self.place_count = len(points.positions)
        # Spawn points are by birth number too. With a rate, several agents take one in turn.
        self.positions, self.normals = np.zeros((2, max(total, self.place_count), 3))
        self.positions[: self.place_count], self.normals[: self.place_count] = (
            points.positions,
            points.normals,
        )
        self.point_of, self.ticks = np.arange(total), np.full(total, tick_at(start_time))
        self._is_used = np.pad(points.is_used, (0, len(self.positions) - self.place_count))
        self.is_added = np.zeros(total, bool)
        layer, slot = np.divmod(np.arange(total), max(count, 1))
        self.leaders = friend_group_leaders(emitter, self._key)[slot] + layer * count if count else 0 * slot
        self._is_full = not can_grow(emitter) or bool(emitter.rate) or isinstance(emitter.shape, OnLanes)
        self._keeps_count = emitter.density is not None and emitter.density.keeps_count
        self.numbers = self.unthinned = np.zeros(
            0, np.int64
        )  # the second includes those thinned by the brush

    def apply_paint(self, occupied: Floats) -> Floats:
        """Takes scattered agents off dark paint. Returns the new places of any that keep the count."""
        if not is_scattered(self._emitter) or self._emitter.lock:
            return np.zeros((0, 3))
        rows = np.arange(self.place_count)
        moved = self._take_off_dark_paint(rows, occupied)
        placed = int(self._is_used.sum())
        if self._keeps_count and placed < (1 if self._emitter.rate else self.place_count):
            raise self._finder.area.no_room_error(placed)
        return moved

    def grow(self, step: int, occupied: Floats) -> Floats:
        """Finds room for one more step of density above 1. Returns the places that it takes."""
        count = self._emitter.count
        if self._is_full or 1 + step * GROWTH_STEP >= self.density:
            return np.zeros((0, 3))
        numbers = np.arange(*(math.ceil(count * (1 + each * GROWTH_STEP)) for each in (step, step + 1)))
        rows, taken = self._take_room(numbers, occupied)
        self._is_full = is_scattered(self._emitter) and len(rows) < len(numbers)
        return taken

    def _take_room(self, numbers: Ints, occupied: Floats) -> tuple[Ints, Floats]:
        """Gives spawn points to birth numbers beyond the count. Returns who got one, and all places taken."""
        rows, found = self._finder.further_points(numbers, occupied)
        self.positions[rows], self.normals[rows], self._is_used[rows] = found[:, :3], found[:, 3:], True
        if is_scattered(self._emitter):
            seat_friends(self._finder.area, self.positions, rows, self.leaders, occupied)
        taken = self.positions[rows]
        return rows, np.vstack([taken, self._take_off_dark_paint(rows, np.vstack([occupied, taken]))])

    def finish(self) -> None:
        """Applies the scene's density and the brush, and so settles `numbers`."""
        emitter, is_born = self._emitter, np.zeros(len(self.ticks), bool)
        if not emitter.lock:
            is_born[self._streamed() if emitter.rate else self._placed()] = True
        self._add_painted(is_born)
        self.unthinned = np.flatnonzero(is_born)
        thinned = () if emitter.paint.keeps_paths else emitter.paint.thinned
        self.numbers = self.unthinned[~np.isin(self.unthinned, thinned)]

    def _take_off_dark_paint(self, rows: Ints, occupied: Floats) -> Floats:
        dark = rows[~self._finder.area.passes_paint(self.positions[rows], self.leaders[rows])]
        self._is_used[dark] = False
        if not (self._keeps_count and is_scattered(self._emitter) and len(dark)):
            return np.zeros((0, 3))
        # The places that they leave are free.
        occupied = occupied[~np.isin(as_complex(occupied), as_complex(self.positions[dark]))]
        moved, found = self._finder.area.places_on_paint(dark, occupied)
        self.positions[moved], self.normals[moved], self._is_used[moved] = found[:, :3], found[:, 3:], True
        seat_friends(self._finder.area, self.positions, moved, self.leaders, occupied)
        return self.positions[moved]

    def _placed(self) -> Ints:
        """Returns the birth numbers of an emitter that has no rate."""
        count, is_used = self._emitter.count, self._is_used.copy()
        if isinstance(self._emitter.shape, OnLanes):
            return np.arange(max(round(count * self.density), min(count, 1)))
        if is_scattered(self._emitter) or self.density > 1:
            is_used[max(round(count * self.density), 1) :] = False
        if not is_scattered(self._emitter) and self.density > 1:
            is_used[self._finder.refilled_places(self.points, self.density)] = True
        elif not is_scattered(self._emitter) and self.density < 1:
            held = np.flatnonzero(self.points.is_held)
            order = held[even_order(self._key, self.positions[held])]
            is_used[order[max(round(len(held) * self.density), 1) :]] = False
        return np.flatnonzero(is_used)

    def _streamed(self) -> Ints:
        """Gives spawn points and ticks to the agents that come at a rate, and returns their birth numbers."""
        emitter, count = self._emitter, self._emitter.count
        numbers = np.arange(count * math.ceil(self.density))
        layer, leaders = numbers // count, self.leaders[numbers] % count
        keys = random_numbers.numbered_keys(self._key, numbers)
        points = np.flatnonzero(self._is_used if self._keeps_count else self.points.is_held)
        if not len(points):
            return points
        drawn = (random_numbers.uniform(keys, "spawn point") * len(points)).astype(np.int64)
        self.point_of[numbers] = points[np.where(layer == 0, numbers % len(points), drawn)]
        for first in range(count, len(numbers), count) if is_scattered(emitter) else ():
            rows = self._take_room(numbers[first : first + count], self.positions[self._is_used])[0]
            self.point_of[rows] = rows
        # Friends are born together, and each further layer between the births of those before.
        between = np.array([0, 0.5, 0.25, 0.75])[layer]
        self.ticks[numbers] = _birth_ticks(self._scene, emitter, self._start_time, leaders + between)
        groups = np.cumsum(leaders[:count] == numbers[:count])[leaders] - 1
        draws = even_draws(self._key, groups) if self.density % 1 else np.zeros(len(numbers))
        is_born = layer + draws < max(self.density, draws.min() + 1e-9)
        return numbers[is_born & self._is_used[self.point_of[numbers]]]

    def _add_painted(self, is_born: Bools) -> None:
        """Adds those whom the brush has painted in, in place of any others who have their numbers or room."""
        emitter = self._emitter
        replayed = set(emitter.lock.birth_number.tolist()) if emitter.lock and emitter.paint.added else ()
        added = [agent for agent in emitter.paint.added if agent.number not in replayed]
        numbers = np.array([agent.number for agent in added], np.int64)
        draws = random_numbers.uniform(random_numbers.numbered_keys(self._key, numbers), "added")
        for agent, draw in zip(added, draws.tolist(), strict=True):
            if draw * agent.density >= self.density:
                continue
            number, is_born[agent.number] = agent.number, True
            if number < self.place_count and not (is_scattered(emitter) or emitter.rate):
                continue  # It fills an empty place.
            self.point_of[number], self.leaders[number], self.is_added[number] = number, NONE, True
            self.positions[number], self.normals[number] = agent.position, agent.normal or 0
            time = self._scene.time_of(agent.frame) if emitter.rate and agent.frame is not None else -math.inf
            self.ticks[number] = tick_at(max(time, self._start_time))
        if not emitter.rate and self.is_added.any():
            grown = emitter.count + np.flatnonzero((is_born & ~self.is_added)[emitter.count :])
            taken = self.positions[np.flatnonzero(self.is_added)]
            is_born[np.delete(grown, self._finder.area.clear_of(self.positions[grown], taken))] = False


def _birth_ticks(scene: Scene, emitter: Emitter, start_time: float, turns: Floats) -> Ints:
    """Returns the ticks by which so many have been born. The first comes as soon as the rate is above 0."""
    assert emitter.rate
    ticks = np.arange(tick_at(start_time), tick_at((scene.frames - 1) / scene.fps) + 1)
    frames = scene.frame_at(0) + ticks * DT * scene.fps
    born = np.cumsum(np.interp(frames, emitter.rate.frames, emitter.rate.values)) * DT
    return tick_at(start_time) + np.searchsorted(born, turns + TICK_EPSILON)

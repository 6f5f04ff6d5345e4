"""Chooses the spawn points at which an emitter's agents start."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..environment.controls.curves import Polyline
from ..scene.density import is_scattered
from ..scene.model import Points
from ..scene.placement import (
    DEFAULT_FORMATION_GAP,
    MAX_DENSITY,
    Curve,
    Density,
    Formation,
    OnLanes,
    SampleMapPoints,
)
from ..spatial.spacing import select_spaced
from .even_thinning import even_draws
from .formations import formation_positions, positions_along_curve, with_further_ranks, with_gaps_filled
from .friend_groups import friend_group_leaders, seat_friends
from .scatter import ScatteredPoints
from .spawn_area import SPACING, SpawnArea

HEADING_WITHOUT_GOAL = -math.pi / 2  # towards the viewer of Blender's front view


class SpawnPoints(NamedTuple):
    """Where an emitter's agents are born. With a rate there may be more agents, who take them in turn."""

    positions: Floats  # as the emitter lies at its first sample
    normals: Floats
    is_held: Bools  # it would be taken if there were no paint, and others keep clear of it
    is_used: Bools  # one that density or spacing leaves empty keeps its birth number
    filled_from: Floats  # the share of the fixed places that must be filled for this one to be


class SpawnPointFinder:
    """Places one emitter's agents: on its points, in its formation, along its curve, or at random."""

    def __init__(self, area: SpawnArea) -> None:
        self.area, self._emitter, self._body_sizes = area, area.emitter, area.body_sizes

    def spawn_points(self, occupied: Floats) -> SpawnPoints:
        """Returns the spawn points. Scattered ones avoid walls and agents, and stay as the count grows."""
        emitter, shape = self._emitter, self._emitter.shape
        if emitter.lock:
            nowhere, nobody = np.zeros((0, 3)), np.zeros(0, bool)
            return SpawnPoints(nowhere, nowhere, nobody, nobody, np.zeros(0))
        if is_scattered(emitter):
            return self._scattered(occupied)
        if isinstance(shape, OnLanes):
            # Their places depend on the traffic, so these points only stand in.
            origins, everybody = np.zeros((emitter.count, 3)), np.ones(emitter.count, bool)
            return SpawnPoints(origins, origins, everybody, everybody, np.zeros(emitter.count))
        if isinstance(shape, Points | SampleMapPoints):
            if isinstance(shape, Points):
                positions, vertices = shape.points, np.arange(len(shape.points))[:, None]
            else:
                positions, vertices = (
                    self.area.controls.sample_maps[shape.sample_map].points(self.area.time),
                    None,
                )
            normals = np.zeros_like(positions) if emitter.normals is None else emitter.normals
            tries, shares = np.arange(len(positions)), np.ones((len(positions), 1))
            return self._thin_out(ScatteredPoints(tries, positions, normals, vertices, shares))
        if isinstance(shape, Formation):
            shape = self._widened(shape)
            positions, normals = formation_positions(shape, self.area.keys(emitter.count))
            if min(shape.gap) < 2 * (radius := self._body_sizes.narrowest_radius):
                fault = f"has a gap of {min(shape.gap):g} m, too little for agents of radius {radius:g} m"
                raise self.area.error(f"{fault}. Widen its gap.", positions)
        else:
            assert isinstance(shape, Curve)
            positions, normals = self._along_curve(shape)
        return self._thin_out(ScatteredPoints(np.arange(len(positions)), positions, normals))

    def _widened(self, formation: Formation) -> Formation:
        """Returns the formation with gaps that long bodies fit, or any character if they are the default.

        Those who face a goal are taken to face its front.
        """
        emitter, body_sizes = self._emitter, self._body_sizes
        is_enlarged = body_sizes.radius > body_sizes.declared_radius
        if not (body_sizes.is_long or (is_enlarged and np.allclose(formation.gap, DEFAULT_FORMATION_GAP))):
            return formation
        turn = emitter.heading or 0.0
        if not (emitter.faces_normal or emitter.face or (emitter.goals and emitter.heading is None)):
            turn = (HEADING_WITHOUT_GOAL if emitter.heading is None else turn) - formation.heading
        spine, width = body_sizes.front + body_sizes.back - 2 * body_sizes.radius, 2 * body_sizes.radius
        needed = width + spine * np.abs([math.cos(turn), math.sin(turn)])
        if formation.shape == "ring" and not emitter.faces_normal:
            needed[:] = width + spine
        gap = np.where(formation.gap < needed, SPACING * needed, formation.gap)
        return dataclasses.replace(formation, gap=tuple(gap.tolist()))

    def _along_curve(self, curve: Curve) -> tuple[Floats, Floats]:
        """Returns evenly spaced positions along the curve, and its tangents there."""
        count, line = self._emitter.count, Polyline(curve.points)
        pitch = max(2 * self._body_sizes.narrowest_radius, self._emitter.spacing)
        capacity = max(int(line.length / pitch + 1e-9) + (not line.is_closed), 1)
        if count > capacity and not self._emitter.rate:
            raise self.area.too_many_error(capacity, curve.points)
        shares = np.linspace(0, 1, min(count, capacity), endpoint=not line.is_closed)
        return positions_along_curve(curve, shares, np.zeros(len(shares)))

    def _thin_out(self, found: ScatteredPoints) -> SpawnPoints:
        """Returns the points, with those that fail the emitter's density or spacing marked as unused."""
        density, draws = self._emitter.density or Density(), self.area.uniform(found.tries, "density")
        paint = self.area.paint_at(found)
        is_held, is_used = draws < density.share, draws < density.share * paint
        if len(draws) and not (is_used if density.keeps_count else is_held).any():
            fault = "has a density of 0 at all its places. Raise it, or paint some of them."
            raise self.area.error(fault, found.positions)
        if self._is_spaced_out():
            rows = np.flatnonzero(is_held)
            rows = rows[select_spaced(found.positions[rows], None, self._emitter.spacing, len(rows))]
            is_held = np.isin(found.tries, rows)
        assert found.normals is not None
        with np.errstate(divide="ignore", invalid="ignore"):
            filled_from = draws / paint
        return SpawnPoints(found.positions, found.normals, is_held, is_held & is_used, filled_from)

    def _is_spaced_out(self) -> bool:
        return bool(self._emitter.spacing) and isinstance(self._emitter.shape, Points | SampleMapPoints)

    def refilled_places(self, points: SpawnPoints, factor: float) -> Ints:
        """Returns the empty fixed places that are taken once the filled share is so many times as high."""
        share = min((self._emitter.density or Density()).share * factor, 1)
        rows = np.flatnonzero(~points.is_used & (points.filled_from < share))
        if not self._is_spaced_out():
            return rows
        rows, used = rows[np.argsort(points.filled_from[rows])], points.positions[points.is_used]
        return rows[select_spaced(points.positions[rows], used, self._emitter.spacing, len(rows))]

    def _scattered(self, occupied: Floats) -> SpawnPoints:
        emitter = self._emitter
        found = self.area.spaced_points(self.area.key, emitter.count, occupied)
        if len(found) < (1 if emitter.rate else emitter.count):
            raise self.area.no_room_error(len(found))
        positions, is_used = np.ascontiguousarray(found[:, :3]), np.ones(len(found), bool)
        leaders, rows = friend_group_leaders(emitter, self.area.key), np.arange(len(found))
        seat_friends(self.area, positions, rows, leaders, occupied)
        return SpawnPoints(positions, found[:, 3:], is_used, is_used, np.zeros(len(found)))

    def further_points(self, numbers: Ints, occupied: Floats) -> tuple[Ints, Floats]:
        """Returns which of these birth numbers beyond the count find room, and their spawn points."""
        if not len(numbers):
            return numbers, np.zeros((0, 6))
        if is_scattered(self._emitter):
            key = random_numbers.key_of(self.area.key, "further", int(numbers[0]))
            found = self.area.spaced_points(key, len(numbers), occupied)
            return numbers[: len(found)], found
        rows = self._further_places[np.isin(self._further_places[:, 6], numbers)]
        rows = rows[self.area.clear_of(rows[:, :3], occupied)]
        return rows[:, 6].astype(np.int64), rows[:, :6]

    @functools.cached_property
    def _further_places(self) -> Floats:
        """Rows of a position, a normal and a birth number: more ranks of a formation, or a file's gaps."""
        shape, count = self._emitter.shape, self._emitter.count
        if isinstance(shape, Formation):
            positions, normals = with_further_ranks(
                self._widened(shape), self.area.keys(MAX_DENSITY * count), count
            )
        else:
            assert isinstance(shape, Curve)
            positions, normals = with_gaps_filled(shape, count, even_draws(self.area.key, np.arange(count)))
        rows = self.area.clear_of_the_set(np.column_stack([positions, normals, np.arange(len(positions))]))
        return rows[rows[:, 6] >= count]

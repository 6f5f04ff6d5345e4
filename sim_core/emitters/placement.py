"""Chooses the spawn points at which an emitter's agents start, with friends side by side."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, RandomKeys, repeat_indices
from ..base.errors import Finding, PlacementError, format_position, position_tuple
from ..base.plane_geometry import polygon_segments, winding_numbers, xy_of
from ..base.vectors import forward_of
from ..environment.controls.control_index import Controls
from ..environment.controls.curves import Polyline
from ..environment.geometry.deck_frames import in_world
from ..environment.solids.queries import FreeSpace
from ..environment.wall_set import WallSet
from ..scene.density import is_scattered
from ..scene.model import Emitter, Mesh, Points, Polygon, Scene
from ..scene.placement import (
    DEFAULT_FORMATION_GAP,
    MAX_DENSITY,
    Curve,
    Density,
    Formation,
    OnLanes,
    SampleMapPoints,
    Volume,
)
from ..spatial.grid import STOREY_HEIGHT
from ..spatial.spacing import sample_with_spacing, select_spaced
from .body_sizes import BodySizes
from .clearance import clear_of_walls, enclosing_solids
from .even_thinning import even_draws
from .floors import on_floor
from .formations import formation_positions, positions_along_curve, with_further_ranks, with_gaps_filled
from .painted_density import painted_density
from .scatter import ScatteredPoints, scatter

HEADING_WITHOUT_GOAL = -math.pi / 2  # towards the viewer of Blender's front view
_SPACING = 1.05  # times the sum of two radii
_COMPANION_DISTANCE = 3.3  # radii from the first of its friend group
_COMPANION_TRIES = 24
_TRIES_FOR_ROOM = 1000  # places on the paint at which an agent must find no room, before it gives up
_TRIES_AT_ONCE, _MOST_TRIES = 500_000, 4_000_000
_SHARE_OF_THREES = 0.3  # of the friend groups; the rest are twos


class SpawnPoints(NamedTuple):
    """Where an emitter's agents are born. With a rate there may be more agents, who take them in turn."""

    positions: Floats  # as the emitter lies at its first sample
    normals: Floats
    is_held: Bools  # it would be taken if there were no paint, and others keep clear of it
    is_used: Bools  # one that density or spacing leaves empty keeps its birth number
    filled_from: Floats  # the share of the fixed places that must be filled for this one to be


def friend_group_leaders(emitter: Emitter, key: int) -> Ints:
    """Returns the birth number of the first in each agent's friend group. A higher count only adds more."""
    # A friend group is agents with consecutive birth numbers.
    if not emitter.friends:
        return np.arange(emitter.count)
    groups = emitter.friends / (2 + _SHARE_OF_THREES)
    share = groups / (groups + 1 - emitter.friends)
    draws = random_numbers.uniform(random_numbers.numbered_keys(key, np.arange(emitter.count)), "party")
    sizes = 1 + (draws < share) + (draws < share * _SHARE_OF_THREES)
    rank_in_group = repeat_indices(sizes)[1][: emitter.count]
    return np.arange(emitter.count) - rank_in_group


class SpawnPointFinder:
    """Places one emitter's agents, with the set and the maps as they are at a time."""

    def __init__(
        self,
        scene: Scene,
        emitter: Emitter,
        body_sizes: BodySizes,
        surroundings: WallSet | FreeSpace,
        controls: Controls,
        time: float,
    ) -> None:
        self._scene, self._emitter, self._radius, self._time = scene, emitter, body_sizes.radius, time
        self._body_sizes, self._surroundings, self._controls = body_sizes, surroundings, controls
        self._key = random_numbers.key_of(scene.seed, emitter.id)
        # Long bodies' headings are not known yet: world/spawn_separation.py parts those that then overlap.
        self._spacing = max(2 * body_sizes.equivalent_radius * _SPACING, emitter.spacing)
        # Spacing lets two be a storey above each other. In the air, they need only as much as sideways.
        is_aloft = isinstance(surroundings, FreeSpace)
        self._stretch = np.array([1, 1, STOREY_HEIGHT / self._spacing if is_aloft else 1.0])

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
                positions, vertices = self._controls.sample_maps[shape.sample_map].points(self._time), None
            normals = np.zeros_like(positions) if emitter.normals is None else emitter.normals
            tries, shares = np.arange(len(positions)), np.ones((len(positions), 1))
            return self._thin_out(ScatteredPoints(tries, positions, normals, vertices, shares))
        if isinstance(shape, Formation):
            shape = self._widened(shape)
            positions, normals = formation_positions(shape, self._keys(emitter.count))
            if min(shape.gap) < 2 * (radius := self._body_sizes.narrowest_radius):
                fault = f"has a gap of {min(shape.gap):g} m, too little for agents of radius {radius:g} m"
                raise self._error(f"{fault}. Widen its gap.", positions)
        else:
            assert isinstance(shape, Curve)
            positions, normals = self._along_curve(shape)
        return self._thin_out(ScatteredPoints(np.arange(len(positions)), positions, normals))

    @functools.cached_property
    def spare_positions(self) -> Floats:
        """Many positions of a scattering emitter, which are clear of the set but not of each other."""
        return self._open_points(self._keys(8 * self._emitter.count + 4000), on_paint=True)[:, :3]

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
        gap = np.where(formation.gap < needed, _SPACING * needed, formation.gap)
        return dataclasses.replace(formation, gap=tuple(gap.tolist()))

    def _keys(self, count: int) -> RandomKeys:
        return random_numbers.numbered_keys(self._key, np.arange(count))

    def _uniform(self, numbers: Ints, *site: str | int) -> Floats:
        return random_numbers.uniform(random_numbers.numbered_keys(self._key, numbers), *site)

    def _along_curve(self, curve: Curve) -> tuple[Floats, Floats]:
        """Returns evenly spaced positions along the curve, and its tangents there."""
        count, line = self._emitter.count, Polyline(curve.points)
        pitch = max(2 * self._body_sizes.narrowest_radius, self._emitter.spacing)
        capacity = max(int(line.length / pitch + 1e-9) + (not line.is_closed), 1)
        if count > capacity and not self._emitter.rate:
            raise self._too_many_error(capacity, curve.points)
        shares = np.linspace(0, 1, min(count, capacity), endpoint=not line.is_closed)
        return positions_along_curve(curve, shares, np.zeros(len(shares)))

    def _thin_out(self, found: ScatteredPoints) -> SpawnPoints:
        """Returns the points, with those that fail the emitter's density or spacing marked as unused."""
        density, draws = self._emitter.density or Density(), self._uniform(found.tries, "density")
        paint = self._paint_at(found)
        is_held, is_used = draws < density.share, draws < density.share * paint
        if len(draws) and not (is_used if density.keeps_count else is_held).any():
            fault = "has a density of 0 at all its places. Raise it, or paint some of them."
            raise self._error(fault, found.positions)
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

    def _paint_at(self, found: ScatteredPoints) -> Floats:
        return painted_density(self._scene, self._emitter, self._controls, self._time, found)

    def passes_paint(self, positions: Floats, numbers: Ints) -> Bools:
        """Returns which positions the paint leaves taken. Those with one number share their draw."""
        return self._uniform(numbers, "density") < self._paint_at(ScatteredPoints(numbers, positions))

    def _random_points(self, keys: RandomKeys) -> ScatteredPoints:
        shape = self._emitter.shape
        draws = np.stack([random_numbers.uniform(keys, "place", axis) for axis in range(3)])
        if isinstance(shape, Curve):
            return ScatteredPoints(np.arange(len(keys)), *positions_along_curve(shape, draws[0], draws[1]))
        assert isinstance(shape, Polygon | Mesh | Volume)
        return scatter(self._emitter.name, shape, draws)

    def _open_points(self, keys: RandomKeys, *, on_paint: bool) -> Floats:
        """Returns the random points at which a body fits, as rows of a position, a normal and a try."""
        found = self._random_points(keys)
        normals = 0 * found.positions if found.normals is None else found.normals
        rows = np.column_stack([found.positions, normals, found.tries])
        if on_paint:
            rows = rows[random_numbers.uniform(keys[found.tries], "density") < self._paint_at(found)]
        return self.clear_of_the_set(rows)

    def _spaced_points(self, key: int, count: int, occupied: Floats) -> Floats:
        """Returns up to `count` rows of a position and a normal, clear of each other and of `occupied`."""

        def candidates(tries: int) -> Floats:
            rows = self._open_points(random_numbers.numbered_keys(key, np.arange(tries)), on_paint=False)
            rows[:, :3] *= self._stretch
            return rows

        found = sample_with_spacing(candidates, count, self._spacing, occupied * self._stretch)[:, :6]
        found[:, :3] /= self._stretch
        return found

    def clear_of(self, positions: Floats, occupied: Floats) -> Ints:
        """Returns the indices of the positions that keep clear of `occupied` and of those before them."""
        stretch = self._stretch
        return select_spaced(positions * stretch, occupied * stretch, self._spacing, len(positions))

    def _scattered(self, occupied: Floats) -> SpawnPoints:
        emitter = self._emitter
        found = self._spaced_points(self._key, emitter.count, occupied)
        if len(found) < (1 if emitter.rate else emitter.count):
            raise self.no_room_error(len(found))
        positions, is_used = np.ascontiguousarray(found[:, :3]), np.ones(len(found), bool)
        leaders, rows = friend_group_leaders(emitter, self._key), np.arange(len(found))
        self.seat_friends(positions, rows, leaders, occupied)
        return SpawnPoints(positions, found[:, 3:], is_used, is_used, np.zeros(len(found)))

    def places_on_paint(self, numbers: Ints, occupied: Floats) -> tuple[Ints, Floats]:
        """Returns those of the birth numbers that find room on the paint, and their positions and normals.

        Each has tries of its own, so that it keeps its place when the paint changes elsewhere.
        """
        found, waiting, tried, usable = np.full((len(numbers), 6), np.nan), np.arange(len(numbers)), 0, 0
        while len(waiting) and usable < _TRIES_FOR_ROOM and tried * len(waiting) < _MOST_TRIES:
            batch = max(min(tried, _TRIES_AT_ONCE // len(waiting)), 4000 // len(waiting), 4)
            owners = np.repeat(waiting, batch)
            attempts = np.tile(tried + np.arange(batch), len(waiting))
            keys = random_numbers.numbered_keys(self._key, numbers[owners])
            rows = self._open_points(random_numbers.joined_keys(keys, attempts), on_paint=True)
            owners = owners[rows[:, 6].astype(np.int64)]
            turns = np.arange(len(owners)) - np.searchsorted(owners, owners)
            tried, usable = tried + batch, usable + len(rows) // len(waiting)
            for turn in range(min(turns.max(initial=-1) + 1, _TRIES_FOR_ROOM)):
                trying = np.flatnonzero((turns == turn) & np.isnan(found[owners, 0]))
                if not len(trying):
                    break
                placed = trying[self.clear_of(rows[trying, :3], occupied)]
                found[owners[placed]], occupied = rows[placed, :6], np.vstack([occupied, rows[placed, :3]])
            waiting = np.flatnonzero(np.isnan(found[:, 0]))
        return np.delete(numbers, waiting), np.delete(found, waiting, axis=0)

    def further_points(self, numbers: Ints, occupied: Floats) -> tuple[Ints, Floats]:
        """Returns which of these birth numbers beyond the count find room, and their spawn points."""
        if not len(numbers):
            return numbers, np.zeros((0, 6))
        if is_scattered(self._emitter):
            key = random_numbers.key_of(self._key, "further", int(numbers[0]))
            found = self._spaced_points(key, len(numbers), occupied)
            return numbers[: len(found)], found
        rows = self._further_places[np.isin(self._further_places[:, 6], numbers)]
        rows = rows[self.clear_of(rows[:, :3], occupied)]
        return rows[:, 6].astype(np.int64), rows[:, :6]

    @functools.cached_property
    def _further_places(self) -> Floats:
        """Rows of a position, a normal and a birth number: more ranks of a formation, or a file's gaps."""
        shape, count = self._emitter.shape, self._emitter.count
        if isinstance(shape, Formation):
            positions, normals = with_further_ranks(
                self._widened(shape), self._keys(MAX_DENSITY * count), count
            )
        else:
            assert isinstance(shape, Curve)
            positions, normals = with_gaps_filled(shape, count, even_draws(self._key, np.arange(count)))
        rows = self.clear_of_the_set(np.column_stack([positions, normals, np.arange(len(positions))]))
        return rows[rows[:, 6] >= count]

    def no_room_error(self, capacity: int) -> PlacementError:
        drawn = self._random_points(self._keys(4 * self._emitter.count + 1000))
        positions = drawn.positions
        terrain = None if isinstance(self._surroundings, FreeSpace) else self._surroundings.terrain
        if (
            len(positions)
            and terrain
            and np.isnan(on_floor(self._scene, self._emitter, terrain, positions, self._time)[:, 2]).all()
        ):
            return off_the_ground_error(self._emitter, positions.mean(axis=0))
        if len(positions) and not capacity and not self._paint_at(drawn).any():
            return self._error("has a density of 0 all over. Paint where its agents should be.", positions)
        return self._too_many_error(capacity, positions)

    def _too_many_error(self, capacity: int, positions: Floats) -> PlacementError:
        emitter = self._emitter
        if emitter.spacing > 2 * self._body_sizes.equivalent_radius:
            kind = f"that are {emitter.spacing:g} m apart"
        elif self._body_sizes.is_long:
            kind = f"that are {self._body_sizes.front + self._body_sizes.back:.3g} m long"
        else:
            kind = f"of radius {self._radius:.3g} m"
        fault = f"has room for about {capacity:,} agents {kind}, not {emitter.count:,}."
        return self._error(f"{fault} Lower its count, enlarge it or move it clear of obstacles.", positions)

    def _error(self, fault: str, positions: Floats) -> PlacementError:
        name, center = self._emitter.name, positions.mean(axis=0) if len(positions) else np.zeros(3)
        message = f'Emitter "{name}" {fault}'
        return PlacementError(Finding("emitter", name, message, position_tuple(center), is_error=True))

    def clear_of_the_set(self, found: Floats) -> Floats:
        """Returns the points at which a body fits. Columns after the third go along."""
        if isinstance(self._surroundings, FreeSpace):
            return found[self._surroundings.have_room(found[:, :3])]
        walls = self._surroundings.at(self._time, self._radius + 1)
        if terrain := self._surroundings.terrain:
            found[:, :3] = on_floor(
                self._scene, self._emitter, terrain, found[:, :3], self._time, over_cracks=False
            )
            found = found[np.isfinite(found[:, 2])]
        has_room = np.ones(len(found), bool)
        for _, width, rows in enclosing_solids(found[:, :3], self._surroundings, walls, self._radius):
            # An obstacle round the whole emitter is a room.
            if len(rows) < len(found) or not width:
                has_room[rows] = False
        if self._emitter.track:
            # It finds its deck anew at each birth.
            found[:, :3] = in_world(self._scene, found[:, :3], self._time)
        return found[has_room]

    def seat_friends(self, positions: Floats, placed: Ints, leaders: Ints, occupied: Floats) -> None:
        """Moves each companion among the rows `placed` beside the first of its group, where there is room."""
        if isinstance(self._surroundings, FreeSpace):
            return
        emitter, radius, terrain = self._emitter, self._radius, self._surroundings.terrain
        walls = self._surroundings.at(self._time, radius + 1)
        rows = placed[(leaders[placed] != placed) & np.isin(leaders[placed], placed)]
        for attempt in range(_COMPANION_TRIES if len(rows) else 0):
            turn = math.tau * self._uniform(rows, "seat", attempt)
            starts = positions[leaders[rows]]
            distance = max(_COMPANION_DISTANCE * self._body_sizes.equivalent_radius, 1.01 * emitter.spacing)
            offsets = distance * forward_of(turn)
            seats = starts + offsets
            if terrain:
                seats[:, 2] = terrain.heights_after(starts, offsets[:, :2])
            fits = clear_of_walls(walls, seats, radius)
            fits &= clear_of_walls(walls, (starts + seats) / 2, radius)
            if isinstance(emitter.shape, Polygon):
                fits &= winding_numbers(polygon_segments(emitter.shape.points), xy_of(seats)) > 0.5
            seated = np.flatnonzero(fits)
            others = np.concatenate([occupied, positions[placed]])
            seated = seated[select_spaced(seats[seated], others, self._spacing, len(seated) + 1)]
            positions[rows[seated]] = seats[seated]
            rows = np.delete(rows, seated)


def off_the_ground_error(emitter: Emitter, position: Floats) -> PlacementError:
    message = (
        f'Emitter "{emitter.name}" is off the ground at {format_position(position)}. '
        "Move it over ground that is within the limits on slope and headroom."
    )
    return PlacementError(Finding("emitter", emitter.name, message, position_tuple(position), is_error=True))

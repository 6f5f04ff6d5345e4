"""Chooses the spawn points at which an emitter's agents start, with friends side by side."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base import jit, random_numbers
from ..base.arrays import Bools, Floats, Ints, RandomKeys, repeat_indices
from ..base.errors import Finding, PlacementError, format_position, position_tuple
from ..base.plane_geometry import polygon_segments, winding_numbers, xy_of
from ..base.vectors import forward_of
from ..environment.controls.control_index import Controls
from ..environment.controls.curves import Polyline
from ..environment.controls.maps import channel_of, sample_image
from ..environment.geometry.tracks import move_by_track
from ..environment.geometry.wall_cutting import SolidArea
from ..environment.geometry.walls import Walls, gap_to_wall, gather_walls
from ..environment.solids.queries import FreeSpace
from ..environment.wall_set import WallSet
from ..scene.model import Emitter, Mesh, Points, Polygon, Scene
from ..scene.placement import DEFAULT_FORMATION_GAP, Curve, Formation, SampleMapPoints, Volume
from ..spatial.grid import STOREY_HEIGHT
from ..spatial.spacing import sample_with_spacing, select_spaced
from .body_sizes import BodySizes
from .formations import formation_positions, positions_along_curve
from .scatter import ScatteredPoints, scatter

HEADING_WITHOUT_GOAL = -math.pi / 2  # towards the viewer of Blender's front view
NARROWEST_ROOM = 3.0  # metres: an obstacle round a whole emitter is a room, unless it is narrower
_SPACING = 1.05  # times the sum of two radii
_COMPANION_DISTANCE = 3.3  # radii from the first of its friend group
_COMPANION_TRIES = 24
_SHARE_OF_THREES = 0.3  # of the friend groups; the rest are twos


class SpawnPoints(NamedTuple):
    """Where an emitter's agents are born. With a rate there may be more agents, who take them in turn."""

    positions: Floats  # as the emitter lies at its first sample
    normals: Floats
    is_used: Bools  # one that density or spacing leaves empty keeps its birth number


def is_scattered(emitter: Emitter) -> bool:
    """Whether the emitter places agents at random in an area or volume, rather than at set points."""
    shape = emitter.shape
    return isinstance(shape, Polygon | Mesh | Volume) or (isinstance(shape, Curve) and shape.width > 0)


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

    def spawn_points(self, occupied: Floats) -> SpawnPoints:
        """Returns the spawn points. Scattered ones avoid walls and agents, and stay as the count grows."""
        emitter, shape = self._emitter, self._emitter.shape
        if is_scattered(emitter):
            return self._scattered(occupied)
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
        found = self._random_points(8 * self._emitter.count + 4000)
        return self._clear_of_the_set(found.positions[self._passes_density(found)])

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
        emitter, rows = self._emitter, np.flatnonzero(self._passes_density(found))
        if len(found.positions) and not len(rows):
            fault = "has a density of 0 at all its places. Raise it, or paint some of them."
            raise self._error(fault, found.positions)
        if emitter.spacing and isinstance(emitter.shape, Points | SampleMapPoints):
            rows = rows[select_spaced(found.positions[rows], None, emitter.spacing, len(rows))]
        assert found.normals is not None
        return SpawnPoints(found.positions, found.normals, np.isin(found.tries, rows))

    def _passes_density(self, found: ScatteredPoints) -> Bools:
        """Returns which points are taken, each with the chance that its density gives."""
        density, shape = self._emitter.density, self._emitter.shape
        if density is None or not len(found.positions):
            return np.ones(len(found.positions), bool)
        chances = np.full(len(found.positions), 1.0 if is_scattered(self._emitter) else density.share, float)
        if density.weights is not None:
            chances *= _interpolate_vertex_values(density.weights[:, None], found)[:, 0]
        if density.map:
            positions = move_by_track(self._scene, self._emitter.track, self._time, found.positions)
            colours = self._controls.maps[density.map].colours(positions, self._time)
            chances *= channel_of(colours, density.channel)
        if density.picture:
            outline = getattr(shape, "vertices", getattr(shape, "points", found.positions))[:, :2]
            uv = (found.positions[:, :2] - outline.min(axis=0)) / np.ptp(outline, axis=0).clip(1e-9)
            uv = uv if density.uv is None else _interpolate_vertex_values(density.uv, found)
            wrap = "repeat" if density.uv is not None and np.abs(density.uv - 0.5).max() > 0.501 else "clamp"
            colours = sample_image(density.picture, self._scene.frame_at(self._time), uv, wrap)
            chances *= channel_of(colours, density.channel)
        return self._uniform(found.tries, "density") < chances

    def _random_points(self, tries: int) -> ScatteredPoints:
        keys, shape = self._keys(tries), self._emitter.shape
        draws = np.stack([random_numbers.uniform(keys, "place", axis) for axis in range(3)])
        if isinstance(shape, Curve):
            return ScatteredPoints(np.arange(tries), *positions_along_curve(shape, draws[0], draws[1]))
        assert isinstance(shape, Polygon | Mesh | Volume)
        return scatter(self._emitter.name, shape, draws)

    def _scattered(self, occupied: Floats) -> SpawnPoints:
        emitter = self._emitter

        def candidates(tries: int) -> Floats:
            found = self._random_points(tries)
            drawn = found.positions
            if emitter.faces_normal and found.normals is not None:
                drawn = np.hstack([drawn, found.normals])
            drawn = self._clear_of_the_set(drawn[self._passes_density(found)])
            drawn[:, 2] *= stretch
            return drawn

        # Spacing lets two be a storey above each other. In the air, they need only as much as sideways.
        stretch = STOREY_HEIGHT / self._spacing if isinstance(self._surroundings, FreeSpace) else 1.0
        found = sample_with_spacing(candidates, emitter.count, self._spacing, occupied * [1, 1, stretch])
        found[:, 2] /= stretch
        if len(found) < (1 if emitter.rate else emitter.count):
            raise self._no_room_error(len(found))
        positions = self._with_friends(np.ascontiguousarray(found[:, :3]), occupied)
        normals = found[:, 3:] if found.shape[1] > 3 else 0 * positions
        return SpawnPoints(positions, normals, np.ones(len(positions), bool))

    def _no_room_error(self, capacity: int) -> PlacementError:
        drawn = self._random_points(4 * self._emitter.count + 1000)
        positions = drawn.positions
        terrain = None if isinstance(self._surroundings, FreeSpace) else self._surroundings.terrain
        if len(positions) and terrain and np.isnan(terrain.snap_to_floor(positions)[0][:, 2]).all():
            return off_the_ground_error(self._emitter, positions.mean(axis=0))
        if len(positions) and not capacity and not self._passes_density(drawn).any():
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

    def _clear_of_the_set(self, found: Floats) -> Floats:
        """Returns the points at which a body fits. Columns after the third go along."""
        if isinstance(self._surroundings, FreeSpace):
            return found[self._surroundings.have_room(found[:, :3])]
        walls = self._surroundings.at(self._time, self._radius + 1)
        if terrain := self._surroundings.terrain:
            found[:, :3] = terrain.snap_to_floor(found[:, :3], over_cracks=False)[0]
            found = found[np.isfinite(found[:, 2])]
        has_room = np.ones(len(found), bool)
        for _, width, rows in enclosing_solids(found[:, :3], self._surroundings, walls, self._radius):
            # An obstacle round the whole emitter is a room.
            if len(rows) < len(found) or not width:
                has_room[rows] = False
        return found[has_room]

    def _with_friends(self, positions: Floats, occupied: Floats) -> Floats:
        """Moves each companion beside the first of its friend group, wherever there is room."""
        if isinstance(self._surroundings, FreeSpace):
            return positions
        emitter, radius, terrain = self._emitter, self._radius, self._surroundings.terrain
        walls = self._surroundings.at(self._time, radius + 1)
        leaders = friend_group_leaders(emitter, self._key)[: len(positions)]
        rows = np.flatnonzero(leaders != np.arange(len(positions)))
        for attempt in range(_COMPANION_TRIES if len(rows) else 0):
            turn = math.tau * self._uniform(rows, "seat", attempt)
            starts = positions[leaders[rows]]
            distance = max(_COMPANION_DISTANCE * self._body_sizes.equivalent_radius, 1.01 * emitter.spacing)
            offsets = distance * forward_of(turn)
            seats = starts + offsets
            if terrain:
                seats[:, 2] = terrain.heights_after(starts, offsets[:, :2])
            fits = _clear_of_walls(walls, seats, radius)
            fits &= _clear_of_walls(walls, (starts + seats) / 2, radius)
            if isinstance(emitter.shape, Polygon):
                fits &= winding_numbers(polygon_segments(emitter.shape.points), xy_of(seats)) > 0.5
            seated = np.flatnonzero(fits)
            others = np.concatenate([occupied, positions])
            seated = seated[select_spaced(seats[seated], others, self._spacing, len(seated) + 1)]
            positions[rows[seated]] = seats[seated]
            rows = np.delete(rows, seated)
        return positions


def _interpolate_vertex_values(by_vertex: Floats, found: ScatteredPoints) -> Floats:
    assert found.corners is not None and found.shares is not None
    return (by_vertex[found.corners] * found.shares[:, :, None]).sum(axis=1)


def off_the_ground_error(emitter: Emitter, position: Floats) -> PlacementError:
    message = (
        f'Emitter "{emitter.name}" is off the ground at {format_position(position)}. '
        "Move it over ground that is within the limits on slope and headroom."
    )
    return PlacementError(Finding("emitter", emitter.name, message, position_tuple(position), is_error=True))


def solid_width(solid: SolidArea) -> float:
    """Returns the shorter side of the box round a solid's outline."""
    return float(np.ptp(solid.outline.reshape(-1, 2), axis=0).min())


def rows_inside(solid: SolidArea, positions: Floats) -> Ints:
    """Returns the rows of the positions that are inside a solid."""
    (x, y, z), xs, ys = positions.T, solid.outline[:, 0::2], solid.outline[:, 1::2]
    in_box = (x > xs.min(initial=np.inf)) & (x < xs.max(initial=-np.inf))
    in_box &= (y > ys.min(initial=np.inf)) & (y < ys.max(initial=-np.inf))
    rows = np.flatnonzero(in_box & (z >= solid.low) & (z < solid.high))
    return rows[winding_numbers(solid.outline, xy_of(positions[rows])) > 0.75]


def enclosing_solids(
    positions: Floats, wall_set: WallSet, walls: Walls, within: float
) -> Iterator[tuple[str, float, Ints]]:
    """Yields each solid's name and width, and the rows inside it. One `within` this of a wall is in it."""
    for solid in wall_set.solids:
        if len(solid.outline):
            yield f'obstacle "{solid.name}"', solid_width(solid), rows_inside(solid, positions)
    if terrain := wall_set.terrain:
        yield "a solid part of the set", math.inf, np.flatnonzero(terrain.snap_to_floor(positions)[1])
    yield "a wall or a post", 0.0, np.flatnonzero(~_clear_of_walls(walls, positions.copy(), within))


@jit.kernel()
def _clear_of_walls(walls: Walls, positions: Floats, radius: float) -> Bools:
    clear = np.ones(len(positions), np.bool_)
    near = np.empty(walls.max_gathered, np.int64)
    for row in range(len(positions)):
        x, y = positions[row, 0], positions[row, 1]
        for entry in range(gather_walls(walls, x, y, positions[row, 2], near)):
            if gap_to_wall(walls.segments, near[entry], x, y) < radius:
                clear[row] = False
    return clear

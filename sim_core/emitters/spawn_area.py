"""Draws random points of an emitter at which a body fits, and words the errors for when none does."""

import functools

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, RandomKeys
from ..base.errors import Finding, PlacementError, format_position, position_tuple
from ..environment.controls.control_index import Controls
from ..environment.geometry.deck_frames import in_world
from ..environment.solids.queries import FreeSpace
from ..environment.wall_set import WallSet
from ..scene.model import Emitter, Mesh, Polygon, Scene
from ..scene.placement import (
    Curve,
    Volume,
)
from ..spatial.grid import STOREY_HEIGHT
from ..spatial.spacing import sample_with_spacing, select_spaced
from .body_sizes import BodySizes
from .clearance import enclosing_solids
from .floors import on_floor
from .formations import positions_along_curve
from .painted_density import painted_density
from .scatter import ScatteredPoints, scatter

SPACING = 1.05  # times the sum of two radii
_TRIES_FOR_ROOM = 1000  # places on the paint at which an agent must find no room, before it gives up
_TRIES_AT_ONCE, _MOST_TRIES = 500_000, 4_000_000


class SpawnArea:
    """The room that one emitter's agents have, with the set and the maps as they are at a time."""

    def __init__(
        self,
        scene: Scene,
        emitter: Emitter,
        body_sizes: BodySizes,
        surroundings: WallSet | FreeSpace,
        controls: Controls,
        time: float,
    ) -> None:
        self._scene, self.emitter, self.radius, self.time = scene, emitter, body_sizes.radius, time
        self.body_sizes, self.surroundings, self.controls = body_sizes, surroundings, controls
        self.key = random_numbers.key_of(scene.seed, emitter.id)
        # Long bodies' headings are not known yet: world/spawn_separation.py parts those that then overlap.
        self.spacing = max(2 * body_sizes.equivalent_radius * SPACING, emitter.spacing)
        # Spacing lets two be a storey above each other. In the air, they need only as much as sideways.
        is_aloft = isinstance(surroundings, FreeSpace)
        self._stretch = np.array([1, 1, STOREY_HEIGHT / self.spacing if is_aloft else 1.0])

    def keys(self, count: int) -> RandomKeys:
        return random_numbers.numbered_keys(self.key, np.arange(count))

    def uniform(self, numbers: Ints, *site: str | int) -> Floats:
        return random_numbers.uniform(random_numbers.numbered_keys(self.key, numbers), *site)

    def paint_at(self, found: ScatteredPoints) -> Floats:
        return painted_density(self._scene, self.emitter, self.controls, self.time, found)

    def passes_paint(self, positions: Floats, numbers: Ints) -> Bools:
        """Returns which positions the paint leaves taken. Those with one number share their draw."""
        return self.uniform(numbers, "density") < self.paint_at(ScatteredPoints(numbers, positions))

    def _random_points(self, keys: RandomKeys) -> ScatteredPoints:
        shape = self.emitter.shape
        draws = np.stack([random_numbers.uniform(keys, "place", axis) for axis in range(3)])
        if isinstance(shape, Curve):
            return ScatteredPoints(np.arange(len(keys)), *positions_along_curve(shape, draws[0], draws[1]))
        assert isinstance(shape, Polygon | Mesh | Volume)
        return scatter(self.emitter.name, shape, draws)

    def clear_of_the_set(self, found: Floats) -> Floats:
        """Returns the points at which a body fits. Columns after the third go along."""
        if isinstance(self.surroundings, FreeSpace):
            return found[self.surroundings.have_room(found[:, :3])]
        walls = self.surroundings.at(self.time, self.radius + 1)
        if terrain := self.surroundings.terrain:
            found[:, :3] = on_floor(
                self._scene, self.emitter, terrain, found[:, :3], self.time, over_cracks=False
            )
            found = found[np.isfinite(found[:, 2])]
        has_room = np.ones(len(found), bool)
        for _, width, rows in enclosing_solids(found[:, :3], self.surroundings, walls, self.radius):
            # An obstacle round the whole emitter is a room.
            if len(rows) < len(found) or not width:
                has_room[rows] = False
        if self.emitter.track:
            # It finds its deck anew at each birth.
            found[:, :3] = in_world(self._scene, found[:, :3], self.time)
        return found[has_room]

    def clear_of(self, positions: Floats, occupied: Floats) -> Ints:
        """Returns the indices of the positions that keep clear of `occupied` and of those before them."""
        stretch = self._stretch
        return select_spaced(positions * stretch, occupied * stretch, self.spacing, len(positions))

    def _open_points(self, keys: RandomKeys, *, on_paint: bool) -> Floats:
        """Returns the random points at which a body fits, as rows of a position, a normal and a try."""
        found = self._random_points(keys)
        normals = 0 * found.positions if found.normals is None else found.normals
        rows = np.column_stack([found.positions, normals, found.tries])
        if on_paint:
            rows = rows[random_numbers.uniform(keys[found.tries], "density") < self.paint_at(found)]
        return self.clear_of_the_set(rows)

    @functools.cached_property
    def spare_positions(self) -> Floats:
        """Many positions of a scattering emitter, which are clear of the set but not of each other."""
        return self._open_points(self.keys(8 * self.emitter.count + 4000), on_paint=True)[:, :3]

    def spaced_points(self, key: int, count: int, occupied: Floats) -> Floats:
        """Returns up to `count` rows of a position and a normal, clear of each other and of `occupied`."""

        def candidates(tries: int) -> Floats:
            rows = self._open_points(random_numbers.numbered_keys(key, np.arange(tries)), on_paint=False)
            rows[:, :3] *= self._stretch
            return rows

        found = sample_with_spacing(candidates, count, self.spacing, occupied * self._stretch)[:, :6]
        found[:, :3] /= self._stretch
        return found

    def places_on_paint(self, numbers: Ints, occupied: Floats) -> tuple[Ints, Floats]:
        """Returns those of the birth numbers that find room on the paint, and their positions and normals.

        Each has tries of its own, so that it keeps its place when the paint changes elsewhere.
        """
        found, waiting, tried, usable = np.full((len(numbers), 6), np.nan), np.arange(len(numbers)), 0, 0
        while len(waiting) and usable < _TRIES_FOR_ROOM and tried * len(waiting) < _MOST_TRIES:
            batch = max(min(tried, _TRIES_AT_ONCE // len(waiting)), 4000 // len(waiting), 4)
            owners = np.repeat(waiting, batch)
            attempts = np.tile(tried + np.arange(batch), len(waiting))
            keys = random_numbers.numbered_keys(self.key, numbers[owners])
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

    def no_room_error(self, capacity: int) -> PlacementError:
        drawn = self._random_points(self.keys(4 * self.emitter.count + 1000))
        positions = drawn.positions
        terrain = None if isinstance(self.surroundings, FreeSpace) else self.surroundings.terrain
        if (
            len(positions)
            and terrain
            and np.isnan(on_floor(self._scene, self.emitter, terrain, positions, self.time)[:, 2]).all()
        ):
            return off_the_ground_error(self.emitter, positions.mean(axis=0))
        if len(positions) and not capacity and not self.paint_at(drawn).any():
            return self.error("has a density of 0 all over. Paint where its agents should be.", positions)
        return self.too_many_error(capacity, positions)

    def too_many_error(self, capacity: int, positions: Floats) -> PlacementError:
        emitter = self.emitter
        if emitter.spacing > 2 * self.body_sizes.equivalent_radius:
            kind = f"that are {emitter.spacing:g} m apart"
        elif self.body_sizes.is_long:
            kind = f"that are {self.body_sizes.front + self.body_sizes.back:.3g} m long"
        else:
            kind = f"of radius {self.radius:.3g} m"
        fault = f"has room for about {capacity:,} agents {kind}, not {emitter.count:,}."
        return self.error(f"{fault} Lower its count, enlarge it or move it clear of obstacles.", positions)

    def error(self, fault: str, positions: Floats) -> PlacementError:
        name, center = self.emitter.name, positions.mean(axis=0) if len(positions) else np.zeros(3)
        message = f'Emitter "{name}" {fault}'
        return PlacementError(Finding("emitter", name, message, position_tuple(center), is_error=True))


def off_the_ground_error(emitter: Emitter, position: Floats) -> PlacementError:
    message = (
        f'Emitter "{emitter.name}" is off the ground at {format_position(position)}. '
        "Move it over ground that is within the limits on slope and headroom."
    )
    return PlacementError(Finding("emitter", emitter.name, message, position_tuple(position), is_error=True))

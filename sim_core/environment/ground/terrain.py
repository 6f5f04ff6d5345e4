"""A scene's ground, prepared once for as long as the set stays the same."""

import dataclasses
from typing import NamedTuple, Protocol

import numpy as np

from ...base import jit, limits
from ...base.arrays import Bools, Floats
from ...base.cache import digest_of, get_or_build
from ...base.errors import HanibalError
from ...scene.model import Mesh, Obstacle, Scene
from ...scene.moving_ground import PARKING_HEIGHT
from .edges import find_edges
from .surfaces import ASIDE_X, ASIDE_Y, Surfaces, heights_after, index_surfaces, nearest_floors, xy_bounds

_FLAT = 0.04  # metres
_ASIDE = np.array([ASIDE_X, ASIDE_Y, 0])


class Underfoot(Protocol):
    """What animation asks of the ground: a `Terrain`, or moving supports as one agent meets them."""

    @property
    def steepest(self) -> float:
        """The greatest rise over run that can be walked on."""

    def heights_after(self, positions: Floats, offsets: Floats) -> Floats:
        """Returns the heights that walkers reach by following the ground along these offsets."""


class Terrain(NamedTuple):
    surfaces: Surfaces
    edges: Floats  # see `find_edges`
    digest: bytes
    has_decks: bool = False  # a point then finds only the floors of its own: see environment/decks/

    @property
    def steepest(self) -> float:
        return self.surfaces.steepest

    def snap_to_floor(self, positions: Floats, *, over_cracks: bool = True) -> tuple[Floats, Bools]:
        """Returns each position on its nearest floor, or at a height of NaN; and which are in a solid."""
        positions = np.array(positions, np.float64, order="C")
        heights, are_buried = nearest_floors(self.surfaces, positions)
        reach = PARKING_HEIGHT / 2 if self.has_decks else np.inf
        for side in (-1, 1) if over_cracks else ():
            rows = np.flatnonzero(~(np.abs(heights - positions[:, 2]) <= reach))
            beside = positions[rows] + side * self.surfaces.detail * _ASIDE
            heights[rows] = nearest_floors(self.surfaces, beside)[0]
        if self.has_decks:
            is_other = np.abs(heights - positions[:, 2]) > reach
            heights[is_other], are_buried[is_other] = np.nan, False
        positions[:, 2] = heights
        return positions, are_buried

    def heights_after(self, positions: Floats, offsets: Floats) -> Floats:
        """Returns the heights that walkers reach by following the ground along these offsets."""
        positions, offsets = np.array(positions, float, order="C"), np.array(offsets, float, order="C")
        with jit.threads_for(len(positions)):
            return heights_after(self.surfaces, positions, offsets)


def is_part_of_terrain(scene: Scene, obstacle: Obstacle) -> bool:
    """Returns whether an obstacle is searched with the ground: a mesh on it has no single outline."""
    is_for_all = obstacle.is_fixed and not obstacle.heeded_by
    return bool(scene.grounds) and is_for_all and isinstance(obstacle.shape, Mesh)


def build_terrain(scene: Scene) -> Terrain | None:
    """Returns the scene's still ground, from the cache if it is unchanged, or None if it has none."""
    if not (grounds := [ground.shape for ground in scene.grounds if not ground.track]):
        return None
    has_decks = any(ground.is_parked for ground in scene.grounds)
    shapes = [obstacle.shape for obstacle in scene.obstacles if is_part_of_terrain(scene, obstacle)]
    solids = [shape for shape in shapes if isinstance(shape, Mesh)]
    settings = np.array([len(grounds), *dataclasses.astuple(scene.walking)])
    arrays = [array for mesh in (*grounds, *solids) for array in (mesh.vertices, mesh.triangles)]
    digest = digest_of(settings, *arrays)

    def prepare() -> Terrain:
        check_ground_extent(scene, grounds)
        surfaces = index_surfaces(grounds, [_raised_if_flat(mesh, scene) for mesh in solids], scene.walking)
        return Terrain(surfaces, find_edges(surfaces), digest, has_decks)

    return get_or_build("parked terrain" if has_decks else "terrain", digest, prepare)


def check_ground_extent(scene: Scene, grounds: list[Mesh]) -> None:
    """Raises if these meshes of a scene's ground span too much to be searched."""
    low, high = xy_bounds(grounds)
    across, along = high - low
    if np.prod((high - low) / scene.walking.detail + 100) > limits.GROUND_SAMPLES**2:
        center = (low + high) / 2
        widest = max(scene.grounds, key=lambda ground: np.abs(ground.shape.vertices[:, :2] - center).max())
        raise HanibalError(
            f'With "{widest.name}", the ground spans {across:,.0f} by {along:,.0f} m: too much '
            f"to search at a detail of {scene.walking.detail:g} m. Make it smaller, or the detail coarser."
        )


def _raised_if_flat(mesh: Mesh, scene: Scene) -> Mesh:
    """Raises a wholly flat obstacle by a step, since it can only be meant as an area to keep off."""
    is_flat = np.ptp(mesh.vertices[:, 2]) < _FLAT
    return Mesh(mesh.vertices + np.array([0, 0, scene.walking.step]), mesh.triangles) if is_flat else mesh

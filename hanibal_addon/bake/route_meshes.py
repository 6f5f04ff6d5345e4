"""Draws a route survey as three meshes: where the crowd can walk, the edges that stop it, and its routes."""

import bpy
import numpy as np

from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import Finding
from ...sim_core.environment.ground.terrain import Terrain, build_terrain
from ...sim_core.scene.model import Scene
from ...sim_core.simulation.route_survey import survey
from ..blender.units import metres_per_unit
from ..blender.viewport_aids import add_viewport_aid, remove_viewport_aids, viewport_aids_in

_ROUTES = "routes"
_GREEN, _RED, _BLUE = (0.05, 0.9, 0.25, 0.45), (0.9, 0.03, 0.1, 1.0), (0.0, 0.25, 1.0, 1.0)
# In metres. A route is lifted above the steps that it cuts across.
_TILE_LIFT, _ROUTE_LIFT = 0.04, 0.2
_EDGE_THICKNESS, _ROUTE_THICKNESS = 0.05, 0.06
_SMALLEST_TILE, _MAX_TILES = 0.5, 100_000
_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def are_routes_shown(scene: bpy.types.Scene) -> bool:
    return bool(viewport_aids_in(scene, _ROUTES))


def remove_routes(scene: bpy.types.Scene) -> None:
    """Removes the meshes that show routes in the viewport."""
    remove_viewport_aids(scene, _ROUTES)


def show_survey(scene: bpy.types.Scene, shot: Scene) -> list[Finding]:
    """Plans a shot's routes and draws them. Returns the problems that were found."""
    result, terrain = survey(shot), build_terrain(shot)
    remove_routes(scene)
    legs = [np.stack([route[:-1], route[1:]], axis=1) for route in result.routes]
    routes = np.concatenate([np.zeros((0, 2, 3)), *legs])
    for name, quads, lift, colour in (
        ("Walkable area", _tiles(result.walkable, terrain), _TILE_LIFT, _GREEN),
        ("Edges", _bars(result.edges, _EDGE_THICKNESS), _EDGE_THICKNESS, _RED),
        ("Routes", _bars(routes, _ROUTE_THICKNESS), _ROUTE_LIFT, _BLUE),
    ):
        vertices = quads[np.isfinite(quads).all(axis=(1, 2))].reshape(-1, 3) + np.array([0, 0, lift])
        if len(vertices):
            faces = np.arange(len(vertices)).reshape(-1, 4)
            add_viewport_aid(scene, _ROUTES, name, vertices / metres_per_unit(scene), faces, colour)
    return result.findings


def _tiles(squares: Floats, terrain: Terrain | None) -> Floats:
    """Returns n x 4 x 3 quads for squares of (x, y, z, side). Large ones are split to follow the terrain."""
    widest = max(_SMALLEST_TILE, 2 * np.sqrt((squares[:, 3] ** 2).sum() / _MAX_TILES))
    while terrain and (is_large := squares[:, 3] > widest).any():
        halved = squares[is_large] * [1, 1, 1, 0.5]
        quarters = np.column_stack([_corners(halved, terrain), np.repeat(halved[:, 3], 4)])
        squares = np.concatenate([squares[~is_large], quarters])
    return _corners(squares, terrain).reshape(-1, 4, 3)


def _corners(squares: Floats, terrain: Terrain | None) -> Floats:
    """Returns the four corners of each square, on the terrain if there is one."""
    centers = np.repeat(squares[:, :3], 4, axis=0)
    offsets = (squares[:, 3, None, None] * _CORNERS).reshape(-1, 2)
    heights = terrain.heights_after(centers, offsets) if terrain else centers[:, 2]
    return np.column_stack([centers[:, :2] + offsets, heights])


def _bars(segments: Floats, thickness: float) -> Floats:
    """Returns two quads for each segment, like a roof, so that it shows from above and from the side."""
    x, y, _ = (segments[:, 1] - segments[:, 0]).T
    sideways = np.column_stack([-y, x, 0 * x]) * thickness / np.hypot(x, y).clip(1e-9)[:, None]
    ridge = segments + np.array([0, 0, thickness])
    left, right = segments + sideways[:, None], segments - sideways[:, None]
    return np.concatenate([np.hstack([right, ridge[:, ::-1]]), np.hstack([ridge, left[:, ::-1]])])

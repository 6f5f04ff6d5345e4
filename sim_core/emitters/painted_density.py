"""The density that an emitter's weights, map and image give at any point."""

import numpy as np

from ..base.arrays import Floats
from ..environment.controls.control_index import Controls
from ..environment.controls.maps import channel_of, sample_image
from ..environment.geometry.tracks import move_by_track
from ..scene.model import Emitter, Mesh, Polygon, Scene
from ..scene_file.environment import triangulate
from .scatter import ScatteredPoints, located_on


def painted_density(
    scene: Scene, emitter: Emitter, controls: Controls, time: float, found: ScatteredPoints
) -> Floats:
    """Returns the chance, from 0 to 1, that the emitter's paint leaves an agent at each of these points."""
    density, shape, chances = emitter.density, emitter.shape, np.ones(len(found.positions))
    if density is None or not len(chances):
        return chances
    if found.corners is None and not (density.weights is None and density.uv is None):
        assert isinstance(shape, Mesh | Polygon)
        found = located_on(_as_mesh(shape), found.positions)
    if density.weights is not None:
        chances *= _interpolate_vertex_values(density.weights[:, None], found)[:, 0]
    if density.map:
        positions = move_by_track(scene, emitter.track, time, found.positions)
        chances *= channel_of(controls.maps[density.map].colours(positions, time), density.channel)
    if density.picture:
        outline = getattr(shape, "vertices", getattr(shape, "points", found.positions))[:, :2]
        uv = (found.positions[:, :2] - outline.min(axis=0)) / np.ptp(outline, axis=0).clip(1e-9)
        uv = uv if density.uv is None else _interpolate_vertex_values(density.uv, found)
        wrap = "repeat" if density.uv is not None and np.abs(density.uv - 0.5).max() > 0.501 else "clamp"
        chances *= channel_of(sample_image(density.picture, scene.frame_at(time), uv, wrap), density.channel)
    return chances


def _as_mesh(shape: Mesh | Polygon) -> Mesh:
    if isinstance(shape, Mesh):
        return shape
    return Mesh(np.pad(shape.points, ((0, 0), (0, 1))), triangulate(shape.points))


def _interpolate_vertex_values(by_vertex: Floats, found: ScatteredPoints) -> Floats:
    assert found.corners is not None and found.shares is not None
    return (by_vertex[found.corners] * found.shares[:, :, None]).sum(axis=1)

"""The heights at which meshes are cut into walls: wherever an agent on foot can be."""

import numpy as np

from ..agents.entity_index import EntityIndex
from ..base.arrays import Floats
from ..emitters.formations import formation_positions
from ..environment.controls.control_index import Controls
from ..environment.geometry.deck_frames import deck_of
from ..environment.geometry.tracks import move_by_track
from ..environment.geometry.wall_cutting import LEVEL_STEP, level_of
from ..environment.ground.terrain import Terrain
from ..scene.model import Emitter, Mesh, Points, Polygon, Scene
from ..scene.placement import Curve, Formation, SampleMapPoints, Volume
from ..scene.sub_brains import is_born_aloft


def wall_levels(index: EntityIndex, terrain: Terrain | None, controls: Controls) -> Floats:
    """Returns every height at which a scene's mesh obstacles must be cut into walls."""
    scene = index.scene
    if not any(isinstance(obstacle.shape, Mesh) for obstacle in scene.obstacles):
        return np.zeros(1)
    if terrain:
        heights = np.concatenate([ground.shape.vertices[:, 2] for ground in scene.grounds])
        decks = deck_of(heights[:, None] * [0, 0, 1]) * terrain.has_decks
        spans = (heights[decks == deck] for deck in np.unique(decks))
        return np.concatenate([_levels_between(span.min(), span.max()) for span in spans])
    spawning = [each.position[2] for each in index.static_entities if "spawn" in each.perform]
    on_foot = [each for each in scene.emitters if not is_born_aloft(scene.brains, each)]
    # Whoever is aloft can land on the floor.
    spawning += [0.0] * (len(on_foot) < len(scene.emitters))
    emitted = [_emitter_levels(scene, emitter, controls) for emitter in on_foot]
    return np.unique(np.concatenate([*emitted, level_of(np.array(spawning))]))


def _emitter_levels(scene: Scene, emitter: Emitter, controls: Controls) -> Floats:
    """Returns every level on which an emitter can place an agent."""
    shape = emitter.shape
    positions: Floats = np.zeros((1, 3))
    match shape:
        case Points(points) | Curve(points) | Mesh(points) | Volume(points) if emitter.count:
            positions = points
        case Polygon(corners):
            positions = np.pad(corners, ((0, 0), (0, 1)))
        case Formation() if emitter.count:
            positions = formation_positions(shape, np.zeros(emitter.count, np.uint64))[0]
        case SampleMapPoints(name):
            samples = controls.sample_maps[name]
            ends = [samples.points(scene.time_of(frame)) for frame in samples.control.pose.frames]
            positions = np.array([extreme(cloud, axis=0) for cloud in ends for extreme in (np.min, np.max)])
    heights, track = positions[:, 2], emitter.track
    if track is not None and track.axes is not None:
        tilted = (move_by_track(scene, track, scene.time_of(frame), positions) for frame in track.frames)
        spans = np.array([(moved[:, 2].min(), moved[:, 2].max()) for moved in tilted])
        return _levels_between(spans.min(), spans.max())
    rise = np.zeros(1) if track is None else track.position[:, 2] - track.position[0, 2]
    if isinstance(shape, Points) and not rise.any():
        return np.unique(level_of(heights))
    return _levels_between(heights.min() + rise.min(), heights.max() + rise.max())


def _levels_between(lowest: float, highest: float) -> Floats:
    """Returns every height at which walls are cut for feet between these two heights."""
    first, last = level_of(np.array([lowest, highest]))
    return np.arange(first, last + LEVEL_STEP / 2, LEVEL_STEP)

"""The heights at which meshes are cut into walls: wherever an agent on foot can be."""

import numpy as np

from ..arrays import Floats
from ..controls.placed import Controls
from ..ground.terrain import Terrain
from ..scene.calls import is_born_aloft
from ..scene.model import Emitter, Mesh, Points, Scene
from ..scene.placing import Curve, Formation, Sampled, Volume
from .directory import Directory
from .formations import in_formation
from .obstacles import LEVEL_STEP, level_of


def levels_in(directory: Directory, terrain: Terrain | None, controls: Controls) -> Floats:
    scene = directory.scene
    if not any(isinstance(obstacle.shape, Mesh) for obstacle in scene.obstacles):
        return np.zeros(1)
    if terrain:
        heights = np.concatenate([ground.shape.vertices[:, 2] for ground in scene.grounds])
        return _levels_between(heights.min(), heights.max())
    spawning = [each.position[2] for each in directory.fixtures if "spawn" in each.perform]
    on_foot = [each for each in scene.emitters if not is_born_aloft(scene.brains, each)]
    # Whoever is aloft can land on the floor.
    spawning += [0.0] * (len(on_foot) < len(scene.emitters))
    emitted = [_levels_of(scene, emitter, controls) for emitter in on_foot]
    return np.unique(np.concatenate([*emitted, level_of(np.array(spawning))]))


def _levels_of(scene: Scene, emitter: Emitter, controls: Controls) -> Floats:
    """Every level on which it can place an agent."""
    shape = emitter.shape
    heights: Floats = np.zeros(1)
    match shape:
        case Points(points) | Curve(points) | Mesh(points) | Volume(points) if emitter.count:
            heights = points[:, 2]
        case Formation() if emitter.count:
            heights = in_formation(shape, np.zeros(emitter.count, np.uint64))[0][:, 2]
        case Sampled(name):
            samples = controls.sample_maps[name]
            ends = [samples.points(scene.time_of(frame))[:, 2] for frame in samples.control.pose.frames]
            heights = np.array([min(map(np.min, ends)), max(map(np.max, ends))])
    rise = (
        np.zeros(1) if emitter.track is None else emitter.track.position[:, 2] - emitter.track.position[0, 2]
    )
    if isinstance(shape, Points) and not rise.any():
        return np.unique(level_of(heights))
    return _levels_between(heights.min() + rise.min(), heights.max() + rise.max())


def _levels_between(lowest: float, highest: float) -> Floats:
    first, last = level_of(np.array([lowest, highest]))
    return np.arange(first, last + LEVEL_STEP / 2, LEVEL_STEP)

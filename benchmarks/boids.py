"""The flock that is timed: the boid preset, in a cube, each heading its own way."""

from pathlib import Path

import numpy as np

from hanibal.sim_core.scene.model import Scene
from hanibal.sim_core.simulation.loading import build_scene

FPS, CUBIC_METRES_EACH, HEIGHT = 24, 8, 100


def boids(count: int, frames: int, room: float | None = None) -> Scene:
    side = (room or count * CUBIC_METRES_EACH) ** (1 / 3)
    points = np.random.default_rng(1).uniform(0, side, (count, 3)) + np.array([0, 0, HEIGHT])
    emitter = {"brain": "boid", "points": points.tolist()}
    return build_scene({"fps": FPS, "frames": frames, "emitter": [emitter]}, Path())

"""The crowd that the step is timed on: two mingled streams, one agent to the square metre."""

from pathlib import Path

import numpy as np

from hanibal.sim_core.base.arrays import Bools, Floats
from hanibal.sim_core.scene.model import Scene
from hanibal.sim_core.simulation.loading import build_scene

SIDE = 100  # agents, and metres
SPEED, RADIUS, FPS = 1.34, 0.2, 24


def mingled_streams(side: int = SIDE) -> tuple[Floats, Bools]:
    """Their places, and who goes east."""
    random = np.random.default_rng(1)
    places = np.indices((side, side)).reshape(2, -1).T + random.uniform(-0.28, 0.28, (side * side, 2))
    return places, random.permutation(len(places)) % 2 == 0


def exits(side: int = SIDE) -> dict[str, list[list[int]]]:
    """Nobody reaches one in 2,500 frames."""
    ends = {"east": side + 200, "west": -200}
    return {name: [[x, -50], [x + 1, -50], [x + 1, side + 50], [x, side + 50]] for name, x in ends.items()}


def counterflow(side: int, frames: int) -> Scene:
    places, eastbound = mingled_streams(side)
    document = {
        "fps": FPS,
        "frames": frames,
        "emitter": [
            {"brain": "pedestrian", "goal": goal, "points": chosen.tolist(), "properties": {"speed": SPEED}}
            for goal, chosen in (("east", places[eastbound]), ("west", places[~eastbound]))
        ],
        "target": [
            {"name": name, "polygon": corners, "remove": True} for name, corners in exits(side).items()
        ],
    }
    return build_scene(document, Path())

"""What moving ground adds to a frame: a crowd on a rolling ship, against the same crowd on still ground."""

import math
import sys
import time
from pathlib import Path

import numpy as np
from report import Figure

from hanibal import sim_core
from hanibal.sim_core.simulation.loading import build_scene

FRAMES, AREA_EACH = 192, 3.0  # square metres


def crowd_on_deck(count: int, frames: int, *, moves: bool) -> sim_core.Scene:
    """Two crowds cross a square deck with a mast every 12 m. It sails at 10 m/s, turns, and rolls by 10°."""
    half, numbers = math.sqrt(count * AREA_EACH) / 2 + 4, np.arange(1, frames + 2)
    rolls = np.radians(10) * np.sin((numbers - 1) / 30)
    track = {
        "frames": numbers,
        "position": np.outer(numbers / 24, [10, 0, 0]),
        "heading": numbers / 8,
        "axes": [
            [[1, 0, 0], [0, math.cos(roll), math.sin(roll)], [0, -math.sin(roll), math.cos(roll)]]
            for roll in rolls
        ],
    }
    motion, steps = {"track": track} if moves else {}, range(-int(half // 12) * 12 + 6, int(half) - 2, 12)
    halves = {side: [[0, -half], [side * half, -half], [side * half, half], [0, half]] for side in (-1, 1)}
    document = {
        "frames": frames,
        "ground": [{"polygon": [*halves[-1][1:3][::-1], *halves[1][1:3]], **motion}],
        "obstacle": [
            {"mesh": {"box": [[x, y, 0], [x + 1, y + 1, 5]]}, **motion} for x in steps for y in steps
        ],
        "emitter": [
            {"brain": "pedestrian", "polygon": corners, "count": count // 2, "goal": str(-side)}
            for side, corners in halves.items()
        ],
        "target": [{"name": str(side), "position": [side * (half - 2), 0]} for side in halves],
    }
    return build_scene(document, Path())


def measure(count: int = 10_000) -> list[Figure]:
    """The shots are stepped in turns, so that both meet the same load on the machine."""
    sim_core.simulate(crowd_on_deck(20, 24, moves=True))  # Loads the kernels.
    runs = [sim_core.Simulation(crowd_on_deck(count, FRAMES, moves=moves)) for moves in (True, False)]
    seconds = np.zeros((FRAMES, len(runs)))
    for frame, number in np.ndindex(seconds.shape):
        started = time.process_time()
        runs[number].step()
        seconds[frame, number] = time.process_time() - started
    moving, still = seconds[1:].mean(axis=0) * 1e3
    name, detail = (
        f"A frame of {count:,} on a ship, in frames on still ground",
        f"{moving:.1f} against {still:.1f} CPU ms",
    )
    return [Figure(name, moving / still, detail, most=1.5)]


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:])), sep="\n")

"""A frame of citizens who use places of all kinds, against one of as many pedestrians on the same set.

python benchmarks/places.py [AGENTS]
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from report import Figure
from timing import seconds_a_step, seconds_each

from hanibal import sim_core
from hanibal.sim_core.base import cache
from hanibal.sim_core.base.arrays import Floats
from hanibal.sim_core.base.vectors import rotate_z
from hanibal.sim_core.simulation.loading import build_scene
from hanibal.sim_core.simulation.warm_up import warm_up

AGENTS = 10_000
AGENTS_FOR_A_SLOT, SQUARE_METRES_EACH = 5, 4.0
_BENCH = np.array([[-0.28, -0.95], [0.22, -0.95], [0.22, 0.95], [-0.28, 0.95]])
_SLOTS = np.array([[0, -0.6], [0, 0], [0, 0.6]])


def park(agents: int, brain: str) -> dict[str, Any]:
    """Returns a square with benches for three, and an exit at each side. Only citizens are given places."""
    random, side = np.random.default_rng(3), np.sqrt(agents * SQUARE_METRES_EACH)
    count = -(-agents // (AGENTS_FOR_A_SLOT * len(_SLOTS)))
    across = int(np.ceil(np.sqrt(count)))
    centers = (np.indices((across, across)).reshape(2, -1).T[:count] + 0.5) * side / across
    benches = list(
        zip(centers + random.uniform(-1.5, 1.5, (count, 2)), random.uniform(0, 360, count), strict=True)
    )
    ends = {
        "west": [0, side / 2],
        "east": [side, side / 2],
        "south": [side / 2, 0],
        "north": [side / 2, side],
    }
    whole = [[0, 0], [side, 0], [side, side], [0, side]]
    crowd = {"brain": brain, "polygon": whole, "count": agents // len(ends), "friends": 0.3}
    return {
        "frames": 2000,
        "emitter": [crowd | {"goal": name} for name in ends],
        "target": [{"name": name, "position": at, "radius": 4, "respawn": True} for name, at in ends.items()],
        "obstacle": [{"polygon": (at + rotate_z(_BENCH, np.radians(turn))).tolist()} for at, turn in benches],
        "place": [_place(number, *bench) for number, bench in enumerate(benches) if brain == "citizen"],
    }


def _place(number: int, at: Floats, turn: float) -> dict[str, Any]:
    """Returns a place at a bench. Of every ten, one is a queue there, one a chat and one a row of spots."""

    def placed(points: Floats | list[list[float]]) -> Any:
        return (at + rotate_z(np.array(points, float), np.radians(turn))).tolist()

    match number % 10:
        case 0:
            return {"kind": "queue", "curve": placed([[0.7, 0], [2.4, 0]])}
        case 1:
            return {"kind": "chat", "points": placed([[2, 0]])}
        case 2:
            return {"kind": "spot", "points": placed(_SLOTS + np.array([0.7, 0])), "heading": turn + 180}
    return {"points": placed(_SLOTS), "heading": turn}


def measure(agents: int = AGENTS) -> list[Figure]:
    warm_up()
    simulations: list[sim_core.Simulation] = []

    def start(brain: str) -> float:
        def first_frame() -> None:
            simulations.append(sim_core.Simulation(scene))
            simulations[-1].step()

        cache.clear_cache()
        scene = build_scene(park(agents, brain), Path())
        return seconds_each(first_frame)

    ready = [start(brain) for brain in ("citizen", "pedestrian")]
    citizens, walkers = seconds_a_step(*(each.step for each in simulations), settling=360, rounds=5, times=48)
    return [
        Figure(
            f"A frame of {agents:,} citizens with {agents // AGENTS_FOR_A_SLOT:,} slots, against pedestrians",
            citizens / walkers,
            f"{citizens * 1e3:.1f} ms against {walkers * 1e3:.1f} ms; "
            f"the first frame takes {ready[0]:.1f} s against {ready[1]:.1f} s",
            most=2,
        )
    ]


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:2])))

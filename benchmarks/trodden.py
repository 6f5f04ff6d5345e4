"""Mapping where the battle has trodden, against simulating it. Run alone, it takes the number of frames."""

import dataclasses
import sys
import time
from pathlib import Path

from report import Figure

from hanibal import sim_core

BATTLE = Path(__file__).resolve().parents[1] / "sample_blends" / "scenes" / "battle.toml"


def measure(frames: int | None = None) -> list[Figure]:
    scene = sim_core.load_scene(BATTLE)
    sim_core.simulate(dataclasses.replace(scene, frames=2))
    scene = dataclasses.replace(scene, frames=frames or scene.frames)
    started = time.process_time()
    recording = sim_core.simulate(scene)
    simulated = time.process_time()
    trodden = sim_core.trodden_map(scene, recording)
    mapping, simulating = time.process_time() - simulated, simulated - started
    size = f"{trodden.cell:g} m cells, {trodden.table.nbytes / 1e6:.0f} MB"
    detail = f"{mapping:.1f} s against {simulating:.1f} s; {size}"
    return [
        Figure(
            "The battle's trodden map, times as long as its simulation", mapping / simulating, detail, most=1
        )
    ]


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:])))

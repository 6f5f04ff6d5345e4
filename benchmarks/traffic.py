"""A frame of vehicles against one of five times as many pedestrians, and ten minutes on random networks."""

import math
import sys
import time
from pathlib import Path

import numpy as np
from folders import CHECKOUT
from report import Figure
from streams import SIDE, counterflow

from hanibal import sim_core
from hanibal.sim_core.simulation.loading import build_scene

sys.path.append(str(CHECKOUT / "tests"))
from support.random_streets import judged_streets  # type: ignore[import-not-found]
from support.random_traffic import judged_networks  # type: ignore[import-not-found]

BLOCK, METRES_EACH = 110, 22  # metres between streets, and of lane for each vehicle
SETTLING, FRAMES = 240, 320


def city(count: int, frames: int) -> sim_core.Scene:
    """A grid of two-way streets with lights at every other junction. One vehicle in twenty is a bus."""
    streets = max(round(math.sqrt(count * METRES_EACH / (4 * BLOCK))), 2)
    lines, ends = [BLOCK * (number + 0.5) for number in range(streets)], (0, BLOCK * streets)
    curves = [[[at, end][::way] for end in ends] for at in lines for way in (1, -1)]
    document = {
        "frames": frames,
        "lane": [{"curve": curve, "direction": "both"} for curve in curves],
        "light": [
            {"position": [x, y], "offset": x / 9 % 50} for x in lines for y in lines if (x + y) / BLOCK % 2
        ],
        "character": {"car": {"vehicle": {}}, "bus": {"vehicle": {"length": 12, "width": 2.55}}},
        "emitter": [{"brain": "vehicle", "count": count, "character": {"car": 19, "bus": 1}}],
    }
    return build_scene(document, Path())


def frame_cost(count: int) -> Figure:
    """The two shots are stepped in turns, so that both meet the same load on the machine."""
    side = round(SIDE * math.sqrt(count / 2000))
    runs = [
        sim_core.Simulation(scene)
        for scene in (city(count, SETTLING + FRAMES), counterflow(side, 32 + FRAMES))
    ]
    for simulation, settling in zip(runs, (SETTLING, 32), strict=True):
        for _ in range(settling):
            simulation.step()
    seconds = np.zeros(2)
    for index in [0, 1] * (FRAMES // 32):
        started = time.perf_counter()
        for _ in range(32):
            runs[index].step()
        seconds[index] += time.perf_counter() - started
    driving, walking = (int(simulation.recording().alive[-1].sum()) for simulation in runs)
    ours, theirs = seconds / FRAMES * 1e3
    detail = f"{ours:.1f} ms for {driving:,}, against {theirs:.1f} ms for {walking:,}"
    return Figure(
        f"A frame of {count:,} vehicles, in frames of {side**2:,} pedestrians",
        seconds[0] / seconds[1],
        detail,
        most=1,
    )


def random_networks(seeds: range, seconds: float = 600) -> list[Figure]:
    """Each network has cars, mostly buses or bicycles too, and people who cross anywhere."""
    judges, on_red, in_all = zip(
        *judged_networks(seeds, seconds, ("right", "left")[seeds.start % 2]), strict=True
    )
    gaps, waits = [judge.least_gap()[0] for judge in judges], [judge.longest_wait()[0] for judge in judges]
    where = f"on {len(seeds)} random networks"
    return [
        Figure(
            f"The least gap {where}, in metres", min(gaps), f"seed {seeds[int(np.argmin(gaps))]}", least=0.001
        ),
        Figure(f"Red lights run {where}", sum(on_red), f"of {sum(in_all):,} passed", most=0),
        Figure(
            f"The longest standstill {where}, in seconds",
            max(waits),
            f"seed {seeds[int(np.argmax(waits))]}",
            most=180,
        ),
    ]


def random_streets(seeds: range, seconds: float = 600) -> list[Figure]:
    """Each network has up to four crossings, over which people go back and forth."""
    gaps, of_vehicles, of_people, passages = zip(*judged_streets(seeds, seconds), strict=True)
    where, crossed = (
        f"on {len(seeds)} networks with crossings",
        f"{np.concatenate(passages).sum():,} times over",
    )
    return [
        Figure(f"The least gap {where}, in metres", min(gaps), crossed, least=0.001),
        Figure(f"A vehicle's longest standstill {where}, in seconds", max(of_vehicles), "", most=180),
        Figure(f"A person's longest standstill {where}, in seconds", max(of_people), "", most=180),
    ]


def measure(count: int = 2000, networks: int = 8, first_seed: int = 0) -> list[Figure]:
    return [
        frame_cost(count),
        *(random_networks(range(first_seed, first_seed + networks)) if networks else ()),
        *(random_streets(range(first_seed, first_seed + networks)) if networks else ()),
    ]


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:])), sep="\n")

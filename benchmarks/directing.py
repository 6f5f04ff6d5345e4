"""Three problems for the Director, ten runs each, beside random search. Exits with 1 on a miss."""

import dataclasses
import math
import statistics
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import fans
import numpy as np
from folders import SCENES
from report import Figure

from hanibal import sim_core
from hanibal.sim_core.scene.outcomes import SearchSettings
from hanibal.sim_core.search.scheduler import TakeScheduler
from hanibal.sim_core.search.trials import Trials
from hanibal.sim_core.simulation.loading import build_scene

RUNS, BUDGET = 10, 200
_BATCH = 6  # as the search's, which also counts a whole batch


def skirmish() -> sim_core.Scene:
    return sim_core.load_scene(SCENES / "skirmish.toml")


def hall() -> sim_core.Scene:
    """Thirty leave past a barrier, once the gate is opened. It must be empty on time, and not early."""
    shot: dict[str, Any] = {
        "frames": 240,
        "emitter": [
            {
                "name": "Guests",
                "brain": "pedestrian",
                "polygon": [[-1.5, -3.5], [4.5, -3.5], [4.5, 3.5], [-1.5, 3.5]],
                "count": 30,
                "goal": "Street",
            }
        ],
        "obstacle": [{"wall": [[5, 1.5], [5, 4], [-2, 4], [-2, -4], [5, -4], [5, -1.5]]}],
        "target": [{"name": "Street", "position": [9, 0], "remove": True}],
        "zone": [
            {"name": "Hall", "position": [1.5, 0, 1], "scale": [7, 8, 2]},
            {"name": "Gate", "position": [5.2, 0, 1], "scale": [0.2, 4, 2], "effect": "keep_out"},
            {"name": "Barrier", "position": [5.5, 1, 1], "scale": [0.6, 3, 2], "effect": "keep_out"},
        ],
        "event": [{"name": "Open", "frame": 140, "do": '"Gate".active = False'}],
        "outcome": [
            {"name": "Empty", "kind": "in_zone", "zone": "Hall", "frame": 240, "max": 0},
            {"name": "Not early", "kind": "in_zone", "zone": "Hall", "frame": 168, "min": 10},
        ],
        "vary": [
            {"event": "Open", "setting": "frame", "range": [1, 240]},
            {"entity": "Barrier", "setting": "y", "range": [0.5, 3]},
            {"emitter": "Guests", "property": "speed", "range": [0.8, 1.8]},
        ],
    }
    return build_scene(shot, Path())


def stadium() -> sim_core.Scene:
    """A corner of the sample. Its excitement must peak on the goal, on frame 100, and high."""
    mood = {"measure": 'mean("fans", other.excitement)', "frames": [1, 168]}
    events = [
        {"name": "Boost", "frame": 130, "do": "boost = roar"},
        {"name": "Unboost", "frame": 165, "do": "boost = 0"},
    ]
    world = fans.document()["world"]
    world["properties"]["roar"] = 0.3
    document: dict[str, Any] = fans.document() | {
        "frames": 168,
        "preroll": 0,
        "world": world,
        "event": events,
        "outcome": [
            {"name": "Peak on the goal", **mood, "over": "peak_frame", "value": 100, "tolerance": 6},
            {"name": "Height of the peak", **mood, "over": "max", "min": 0.8},
        ],
        "vary": [
            {"event": "Boost", "setting": "frame", "range": [1, 168]},
            {"event": "Unboost", "setting": "frame", "range": [1, 168]},
            {"property": "roar", "range": [0, 2]},
            {"brain": "fan", "property": "recovery", "range": [0.05, 0.5]},
        ],
    }
    kept = ("Match ball", "East-north-east")
    document["emitter"] = [each for each in document["emitter"] if each["name"] in kept]
    return build_scene(document, SCENES)


class Run(NamedTuple):
    needed: int | None  # simulations, until every outcome was first met
    change: float  # of its result, in shares of the ranges


def by_search(scene: sim_core.Scene) -> Run:
    directed, spans = sim_core.direct(scene), {str(each): np.ptp(each.range) for each in scene.varied}
    shares = [(new - old) / spans[name] for name, (old, new) in directed.changes.items()]
    return Run(directed.met_after, math.hypot(*shares))


def by_chance(scene: sim_core.Scene) -> Run:
    """Uniform draws from the same ranges."""
    chance = np.random.default_rng(scene.effort.seed)
    with TakeScheduler(scene) as studio:
        trials = Trials(studio)
        while trials.first_success is None and trials.budget_left > 0:
            draws = [
                tuple(dial.value_at(chance.random()) for dial in studio.parameters) for _ in range(_BATCH)
            ]
            for _ in trials.evaluate(draws if trials.tried else [trials.start]):
                time.sleep(0.01)
    return Run(trials.first_success, trials.best.change)


def measure(name: str) -> Figure:
    scene, ours, random, seconds = PROBLEMS[name](), [], [], []
    for run in range(1, RUNS + 1):
        # Another crowd each time, and another run of the search.
        own = dataclasses.replace(scene, seed=run, effort=SearchSettings(BUDGET, seed=run))
        started = time.perf_counter()
        ours.append(by_search(own))
        seconds.append(time.perf_counter() - started)
        random.append(by_chance(own))
        print(
            f"{name} {run}: {ours[-1].needed} against {random[-1].needed}, {seconds[-1]:.0f} s",
            file=sys.stderr,
        )
    detail = f"{_summary(ours)}; {statistics.median(seconds):.0f} s. By chance: {_summary(random)}"
    return Figure(f"The {name}: runs met, of {RUNS}", sum(bool(run.needed) for run in ours), detail, least=9)


def _summary(runs: list[Run]) -> str:
    counts, met = [run.needed or math.inf for run in runs], [run.change for run in runs if run.needed]
    needed = f"{statistics.median(counts):g} simulations (at most {max(counts)})"
    return f"{len(met)} met, medians of {needed} and a change of {statistics.median(met or [math.nan]):.2f}"


PROBLEMS = {"skirmish": skirmish, "hall": hall, "stadium": stadium}


def main(names: list[str]) -> int:
    are_met = []
    for name in names:
        print(figure := measure(name), flush=True)
        are_met.append(figure.is_met)
    return not all(are_met)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(PROBLEMS)))

"""How often a roach whose food lies beside a danger changes its mind, with persistence and without."""

from pathlib import Path

import numpy as np
from report import Figure

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Ints
from hanibal.sim_core.simulation.loading import build_scene

ROACHES, SEEDS, SECONDS = 8, 5, 120
_HALVES = {"low": [0, 0, 1], "high": [0, 1, 1]}
_ROACH = {
    "properties": {
        "speed": {"min": 0.8, "max": 1.2},
        "radius": 0.13,
        "max_acceleration": 20,
        "turn_rate": 720,
    },
    "fuzzy": {
        "input": {
            "hunger": {"value": 0.7, "terms": _HALVES},
            "menace": {"value": '1 - distance(nearest("danger")) / 8', "terms": _HALVES},
        },
        "output": {
            name: {"terms": {"low": [0, 0, 0.2], "high": [0.8, 1, 1]}} for name in ("appetite", "fear")
        },
        "rule": [
            {"when": f"{sensed} is {term}", "then": f"{felt} is {term}"}
            for sensed, felt in (("hunger", "appetite"), ("menace", "fear"))
            for term in _HALVES
        ],
    },
    "behaviour": {
        "seek food": {"preconditions": "appetite", "perform": 'seek(nearest("food"), speed)'},
        "escape": {
            "preconditions": "fear",
            "emergency": True,
            "perform": 'steer(fleeing(nearest("danger")))',
        },
    },
}


def changes_of_mind(has_persistence: bool, seed: int, seconds: int = SECONDS) -> Ints:
    """Of each roach. Persistence is as it comes, or 0."""
    lanes = [100 * lane for lane in range(ROACHES)]
    shot = {
        "frames": 24 * seconds,
        "seed": seed,
        "emitter": [{"brain": "roach", "points": [[-4, y] for y in lanes]}],
        "entity": [
            {"groups": name, "position": [x, y]} for name, x in (("food", -0.5), ("danger", 0)) for y in lanes
        ],
        "brain": {"roach": _ROACH | {"selection": {} if has_persistence else {"persistence": 0}}},
    }
    return np.count_nonzero(np.diff(sim_core.simulate(build_scene(shot, Path())).state, axis=0), axis=0)


def measure() -> list[Figure]:
    on, off = (
        np.concatenate([changes_of_mind(each, seed) for seed in range(SEEDS)]) for each in (True, False)
    )
    detail = (
        f"the worst of {len(on)} roaches; in {SECONDS} s, {on.mean():.0f} against {off.mean():.0f} on average"
    )
    return [
        Figure(
            "Changes of mind with persistence, as a share of those without",
            (on / off).max(),
            detail,
            most=0.2,
        )
    ]

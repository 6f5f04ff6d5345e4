"""Copies of the kitchen side by side in one scene. A tick of many costs little more than a tick of one."""

import itertools
import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from sample_shots import document

from hanibal.sim_core.base.arrays import Bools
from hanibal.sim_core.recording.recording import Recording

Table = dict[str, Any]

PITCH = 60.0  # metres, which is beyond every sense
FLOOR = [[-9.5, -6.5], [9.5, -6.5], [9.5, 5], [-9.5, 5]]
_SPAWNED = ("Nymphs", "Crumbs", "Clouds")


class Kitchen(NamedTuple):
    properties: Mapping[str, Any] = {}  # of its cockroaches
    roaches: int = 20
    dangers: int | None = None  # clouds and baits in turn, in place of the sample's bait and vacuum cleaner
    is_scattered: bool = False  # over the whole floor


def terrace(kitchens: Sequence[Kitchen], seconds: float, seed: int) -> Table:
    """It has none of the sample's events."""
    sample = document("kitchen")
    scene: Table = sample | {
        "frames": round(seconds * sample["fps"]),
        "seed": seed,
        "preroll": 0,
        "event": [],
    }
    scene["emitter"] = [
        {key: value for key, value in each.items() if key != "points"} | {"count": 0}
        for each in sample["emitter"]
        if each["name"] in _SPAWNED
    ]
    scene["entity"], scene["obstacle"] = [each for each in sample["entity"] if each["name"] == "Year"], []
    for number, kitchen in enumerate(kitchens):
        for kind, entries in _furnished(kitchen, Random(f"{seed} {number}")).items():
            scene[kind] += [
                _moved(entry, number * PITCH) | {"name": f"{entry['name']} {number}"} for entry in entries
            ]
    return scene


def roaches_in(recording: Recording, kitchen: int) -> Bools:
    """Those that it starts with."""
    return np.asarray(recording.emitter == recording.emitter_names.index(f"Cockroaches {kitchen}"))


def _furnished(kitchen: Kitchen, random: Random) -> dict[str, list[Table]]:
    sample = document("kitchen")
    emitters, entities, obstacles = (
        {each["name"]: each for each in sample[kind]} for kind in ("emitter", "entity", "obstacle")
    )
    emitters["Cockroaches"] |= {"count": kitchen.roaches, "properties": dict(kitchen.properties)}
    if kitchen.is_scattered:
        emitters["Cockroaches"] |= {"polygon": FLOOR, "spacing": 0.35}
    emitters["Draughts"]["properties"] = {"source": sample["brain"]["draught"]["properties"]["source"]}
    if kitchen.dangers is not None:
        del entities["Vacuum"], obstacles["Vacuum body"]
        posts = [each["center"] for each in obstacles.values() if "center" in each]
        anywhere = ([random.uniform(-7, 7), random.uniform(-4, 4.5)] for _ in itertools.count())
        clear = (spot for spot in anywhere if all(math.dist(spot, post) > 0.8 for post in posts))
        spots = list(itertools.islice(clear, kitchen.dangers))
        emitters["Baits"]["points"] = spots[1::2]
        emitters["Clouds"] |= {"points": spots[::2], "properties": {"middle": [0, 0, 0]}}
        del emitters["Clouds"]["count"]
    del entities["Year"]
    return {
        "emitter": [each for each in emitters.values() if each.get("points") or each.get("count")],
        "entity": list(entities.values()),
        "obstacle": list(obstacles.values()),
    }


def _moved(entry: Table, east: float) -> Table:
    moved = dict(entry)
    for key, value in entry.items():
        if key in ("position", "center", "source", "middle"):
            moved[key] = [value[0] + east, *value[1:]]
        elif key in ("points", "polygon", "wall", "path"):
            moved[key] = [[x + east, y] for x, y in value]
        elif key in ("track", "properties"):
            moved[key] = _moved(value, east)
    return moved

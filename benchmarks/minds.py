"""A goal brain and a fuzzy brain on 10,000 agents, each against a step of RVO2 on as many."""

import statistics
from pathlib import Path
from typing import Any

import numpy as np
from report import Figure
from step import rvo2
from streams import mingled_streams
from timing import seconds_each

from hanibal import sim_core
from hanibal.sim_core.simulation.loading import build_scene

SETTLING, ROUNDS, TICKS = 48, 5, 16
_THIRDS = {"low": [0, 0, 0.5], "middling": [0, 0.5, 1], "high": [0.5, 1, 1]}
_ROAM = "seek(position + direction(heading + 0.3 * sin(time + 20 * temper)), speed)"
_PROPERTIES = {
    "hunger": {"min": 0, "max": 1, "cap": [0, 1]},
    "tiredness": {"min": 0, "max": 1, "cap": [0, 1]},
    "temper": {"min": 0, "max": 1},
}
_TRIGGERS = [{"every": 0.25, "do": ["hunger += 0.02", "tiredness += 0.01"]}]

GOALS = {
    "properties": _PROPERTIES,
    "trigger": _TRIGGERS,
    "rule": [
        {"goal": "wander", "priority": 0},
        {"when": "hunger > 0.6", "goal": "go_to", "target": 'nearest("food", 20)', "then": "hunger = 0"},
        {"when": "tiredness > 0.8", "goal": "rest", "priority": "2 * tiredness", "lifetime": 2},
        {"goal": "flee_from", "target": 'nearest("dangers", 6)', "priority": 3, "speed": 3, "lifetime": 0.5},
        {"when": "chance(0.05)", "goal": "look", "priority": 1, "lifetime": 1},
    ],
    "goal": {"rest": {"perform": "tiredness -= 0.2 * dt"}, "look": {"perform": "face(vector(0, 0))"}},
}
FUZZY = {
    "properties": _PROPERTIES | {"threat": {"type": "entity"}},
    "trigger": _TRIGGERS,
    "fuzzy": {
        "input": {
            "hunger": {"terms": _THIRDS},
            "tiredness": {"terms": _THIRDS},
            "temper": {"terms": _THIRDS},
            "safety": {"value": 'distance(nearest("dangers", 12)) / 12', "terms": _THIRDS},
        },
        "output": {name: {"terms": _THIRDS, "threshold": 0.55} for name in ("appetite", "fatigue", "fear")},
        "rule": [
            *({"when": f"hunger is {term}", "then": f"appetite is {term}"} for term in _THIRDS),
            *({"when": f"tiredness is {term}", "then": f"fatigue is {term}"} for term in _THIRDS),
            *(
                {"when": f"safety is {near} and temper is {bold}", "then": f"fear is {fear}"}
                for near, fears in zip(_THIRDS, ("hhm", "hml", "lll"), strict=True)
                for bold, letter in zip(_THIRDS, fears, strict=True)
                for fear in _THIRDS
                if fear[0] == letter
            ),
        ],
    },
    "selection": {"goals": {"live": 1.5, "feed": 1.2}, "motivations": ["live"]},
    "behaviour": {
        "roam": {"priority": 0.4, "perform": _ROAM},
        "feed": {
            "preconditions": "appetite",
            "raises": "feed",
            "goals": "feed",
            "step": {
                "search": {"perform": _ROAM, "seconds": 2},
                "eat": {"perform": "hunger -= 0.3 * dt", "until": "hunger < 0.1"},
            },
        },
        "rest": {
            "preconditions": "fatigue",
            "priority": '1.5 - priority("roam")',
            "perform": "tiredness -= 0.2 * dt",
        },
        "escape": {
            "preconditions": "fear",
            "goals": "live",
            "emergency": True,
            "inhibits": {"feed": 0.2, "rest": 0},
            "enter": 'threat = nearest("dangers")',
            "perform": "seek(2 * position - threat.position, 3)",
        },
        "nibble": {
            "type": "opportune",
            "when": "hunger > 0.9",
            "seconds": 0.5,
            "perform": "hunger -= 0.1 * dt",
        },
        "pant": {"type": "simultaneous", "preconditions": "fear", "perform": "tiredness += 0.05 * dt"},
    },
}


def measure() -> list[Figure]:
    places, eastbound = mingled_streams()
    peer, figures = rvo2(places, eastbound), []
    for _ in range(SETTLING):
        peer.do_step()
    for name, brain in (("A goal brain", GOALS), ("A fuzzy brain", FUZZY)):
        ours = sim_core.Simulation(build_scene(shot(brain, places[:, :2].tolist()), Path()))
        for _ in range(SETTLING):
            ours.step()
        # In turns, so that both meet the same load on the machine.
        thinking, stepping = [], []
        for _ in range(ROUNDS):
            before = ours.timings["brains"]
            for _ in range(TICKS):
                ours.step()
            thinking.append((ours.timings["brains"] - before) / TICKS)
            stepping.append(seconds_each(peer.do_step, TICKS))
        tick, step = statistics.median(thinking), statistics.median(stepping)
        states = len(np.unique(ours.recording().state[-1]))
        detail = f"{tick * 1e3:.1f} ms against {step * 1e3:.1f} ms, with agents in {states} states"
        figures.append(Figure(f"{name} on 10,000, as a share of RVO2's step", tick / step, detail, most=0.25))
    return figures


def shot(brain: dict[str, Any], places: list[list[float]]) -> dict[str, Any]:
    """With 200 places to eat and 20 dangers among them."""
    spots = np.random.default_rng(1).permutation(places)[:220].tolist()
    return {
        "frames": SETTLING + ROUNDS * TICKS + 1,
        "emitter": [{"brain": "own", "points": places}],
        "entity": [
            {"position": spot, "groups": "food" if n >= 20 else "dangers"} for n, spot in enumerate(spots)
        ],
        "brain": {"own": brain},
    }

"""A ten-state brain on 100,000 agents: the column interpreter against a plain one that takes them in turn."""

import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
from folders import CHECKOUT
from report import Figure
from timing import seconds_each

from hanibal import sim_core
from hanibal.sim_core.simulation.loading import build_scene

sys.path.append(str(CHECKOUT / "tests"))
from support.reference import Reference  # type: ignore[import-not-found]

ROWS, SEATS, SPACING = 250, 400, 0.8
SETTLING, TICKS = 3, 5  # in the first ticks, the agents spread over the states


def _way(to: str, *when: str, **more: Any) -> dict[str, Any]:
    return {"to": to, "when": list(when), **more}


_FAN = {
    "properties": {
        "excitement": {"min": 0.2, "max": 0.8},
        "temper": {"min": 0.2, "max": 0.6},
        "energy": {"min": 0.3, "max": 1},
        "cheers": 0,
        "mood": {"choices": ["calm", "keen", "bored"]},
    },
    "state": {
        "settle": {"transition": [_way(to) for to in ("sit", "chat", "stand", "rest", "cheer")]},
        "sit": {
            "perform": [
                "excitement = approach(excitement, world.drama * temper * 2, 3)",
                "energy = min(energy + 0.02 * dt, 1)",
            ],
            "transition": [
                _way("stand", "excitement > 0.7", "chance(2)", priority=2),
                _way("chat", "excitement < 0.4 and chance(0.3)"),
            ],
        },
        "chat": {
            "enter": 'mood = "bored"',
            "perform": "excitement = max(excitement - 0.05 * dt, 0)",
            "leave": 'mood = "calm"',
            "transition": [_way("sit", "wait(2, 6) or world.drama > 0.5 + temper")],
        },
        "stand": {
            "perform": [
                'nearness = clamp(1 - distance("Ball") / 200, 0, 1)',
                "excitement += (world.drama * nearness - 0.3) * temper * dt",
                "if energy > 0.5:",
                "    energy -= 0.03 * dt",
                "elif excitement > 0.6:",
                '    mood = "keen"',
            ],
            "transition": [
                _way("cheer", "excitement > 0.6", "chance(1.5)"),
                _way("sit", "state_time > 4 or chance(0.2)"),
            ],
        },
        "rest": {
            "perform": "energy += 0.1 * dt\nexcitement *= 1 - 0.2 * dt",
            "transition": [_way("sit", "energy > 0.9", "chance(1)")],
        },
        "cheer": {
            "brain": "cheering",
            "perform": "energy -= (0.05 + 0.1 * excitement) * dt",
            "transition": [_way("rest", "energy < 0.31", interrupt=True), _way("stand", do="cheers += 1")],
        },
    },
}
_CHEERING = {
    "state": {
        "rise": {"transition": [_way("clap", "chance(6)"), _way("jump", "energy > 0.6", "chance(9)")]},
        "clap": {
            "perform": "excitement = clamp(excitement + 0.1 * sin(time * 6 + temper * 20) * dt, 0, 1)",
            "transition": [_way("done", "wait(1, 3) or chance(0.5)")],
        },
        "jump": {"perform": "energy -= 0.2 * dt", "transition": [_way("clap", "every(0.5) or chance(1)")]},
        "done": {"stop": True},
    }
}


def measure() -> list[Figure]:
    scene = build_scene(_stadium({"fan": _FAN, "cheering": _CHEERING}), Path())
    simulation, reference = sim_core.Simulation(scene), Reference(scene)
    reference.give_birth()
    # In turns, so that both meet the same load on the machine.
    ours, plain = [], []
    for _ in range(SETTLING + TICKS):
        ours.append(_thinking_time(simulation))
        plain.append(seconds_each(reference.think))
    simulation.step()  # A frame shows the states from before its tick.
    recording = simulation.recording()
    states = [recording.state_names[state] for state in recording.state[-1]]
    if states != [agent.path for agent in reference.agents]:
        raise SystemExit("The two interpreters have reached different states.")
    np.testing.assert_allclose(
        recording.properties["excitement"][-1], [agent.now["excitement"] for agent in reference.agents], 1e-6
    )
    tick, plain_tick = statistics.median(ours[SETTLING:]), statistics.median(plain[SETTLING:])
    detail = (
        f"{tick * 1e3:.1f} ms against {plain_tick * 1e3:,.0f} ms, both ending in the same "
        f'{len(set(states))} states; mean("fans", 1.5, other.x) takes {_mean_time() * 1e3:.0f} ms'
    )
    return [Figure("100,000 brains, times as fast as one at a time", plain_tick / tick, detail, least=50)]


def _stadium(brains: dict[str, Any]) -> dict[str, Any]:
    seats = np.indices((ROWS, SEATS)).reshape(2, -1).T * SPACING
    return {
        "frames": SETTLING + TICKS + 1,
        "record": ["excitement"],
        "emitter": [{"name": "fans", "brain": "fan", "points": seats.tolist()}],
        "entity": [{"name": "Ball", "position": [100, -20]}],
        "world": {"properties": {"drama": 0.5}, "perform": "drama = 0.6 + 0.3 * sin(time)"},
        "brain": brains,
    }


def _thinking_time(simulation: sim_core.Simulation) -> float:
    before = simulation.timings["brains"]
    simulation.step()
    return simulation.timings["brains"] - before


def _mean_time() -> float:
    """Each fan has 8 neighbours within the radius."""
    fan = {
        "properties": {"x": {"min": 0, "max": 1}, "excitement": 0},
        "state": {"watch": {"perform": 'excitement = mean("fans", 1.5, other.x)'}},
    }
    simulation = sim_core.Simulation(build_scene(_stadium({"fan": fan}), Path()))
    return statistics.median([_thinking_time(simulation) for _ in range(SETTLING + TICKS)][SETTLING:])

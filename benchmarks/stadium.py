"""The stadium's simulation time for each agent and tick, against the street's."""

import time

from folders import SCENES
from report import Figure
from sample_shots import document

from hanibal import sim_core
from hanibal.sim_core.scene.model import Scene
from hanibal.sim_core.simulation.loading import build_scene
from hanibal.sim_core.simulation.warm_up import warm_up

PAVEMENT = 5  # metres wide
TURNS = 20


def measure() -> list[Figure]:
    warm_up()
    stadium, street = (sim_core.load_scene(SCENES / f"{name}.toml") for name in ("stadium", "street"))
    wide = wide_street(round(_agents_in(stadium) / _agents_in(street)))
    ours, as_shipped, as_many = _seconds_an_agent_tick([stadium, street, wide])
    return [
        Figure(
            f"The stadium's time for an agent and tick, as a share of {name}",
            ours / theirs,
            f"{ours * 1e6:.2f} µs against {theirs * 1e6:.2f} µs",
            most=1,
        )
        for name, theirs in (("the street's", as_shipped), ("a street's with as many agents", as_many))
    ]


def wide_street(pavements: int) -> Scene:
    """So many pavements side by side, with no walls between. A small crowd's time is mostly overhead."""
    street = document("street")
    shifts = [PAVEMENT * number for number in range(pavements)]
    for entry in (*street["emitter"], *street["target"]):
        if "points" in entry:
            entry["points"] = [[x, y + shift] for shift in shifts for x, y in entry["points"]]
        else:
            for corner in entry["polygon"][2:]:
                corner[1] += shifts[-1]
        if "count" in entry:
            entry["count"] *= pavements
    kerb, shops, *posts = street["obstacle"]
    street["obstacle"] = [
        kerb,
        {"wall": [[x, y + shifts[-1]] for x, y in shops["wall"]]},
        *(
            {"center": [post["center"][0], post["center"][1] + shift], "radius": post["radius"]}
            for shift in shifts
            for post in posts
        ),
    ]
    return build_scene(street, SCENES)


def _agents_in(scene: Scene) -> int:
    simulation = sim_core.Simulation(scene)
    simulation.step()
    return len(simulation._world.agents)


def _seconds_an_agent_tick(scenes: list[Scene]) -> list[float]:
    """Over each whole shot with its pre-roll. They run in turns, so that all meet the same load."""
    simulations = [sim_core.Simulation(scene) for scene in scenes]
    seconds, agent_ticks = [0.0] * len(scenes), [0] * len(scenes)
    for turn in range(1, TURNS + 1):
        for index, simulation in enumerate(simulations):
            started = time.perf_counter()
            while simulation.progress < turn / TURNS:
                simulation.step()
                agent_ticks[index] += len(simulation._world.agents)
            seconds[index] += time.perf_counter() - started
    return [spent / count for spent, count in zip(seconds, agent_ticks, strict=True)]

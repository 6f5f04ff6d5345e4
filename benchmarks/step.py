"""A whole frame of 10,000 pedestrians in counterflow, against one step of RVO2 on the same crowd."""

import statistics
import time
from pathlib import Path

import numpy as np
import pyrvo
from report import Figure

from hanibal import sim_core
from hanibal.sim_core.arrays import Bools, Floats
from hanibal.sim_core.loading import build_scene

SIDE = 100  # agents, and metres: one for each square metre
SPEED, RADIUS, FPS = 1.34, 0.2, 24
SETTLING, ROUNDS, FRAMES_A_ROUND = 64, 5, 32  # a round holds one packing of the recording


def mingled_streams() -> tuple[Floats, Bools]:
    """Their places, and who goes east."""
    random = np.random.default_rng(1)
    places = np.indices((SIDE, SIDE)).reshape(2, -1).T + random.uniform(-0.28, 0.28, (SIDE * SIDE, 2))
    return places, random.permutation(len(places)) % 2 == 0


def measure() -> list[Figure]:
    places, eastbound = mingled_streams()
    ours, peer = _hanibal(places, eastbound), rvo2(places, eastbound)
    # In turns, so that both meet the same load on the machine.
    seconds: dict[str, list[float]] = {"ours": [], "peer": []}
    for frames in (SETTLING, *[FRAMES_A_ROUND] * ROUNDS):
        for name, step in (("ours", ours.step), ("peer", peer.do_step)):
            started = time.perf_counter()
            for _ in range(frames):
                step()
            seconds[name].append((time.perf_counter() - started) / frames)
    frame, peer_step = (statistics.median(seconds[name][1:]) for name in ("ours", "peer"))
    total = sum(ours.timings.values())
    shares = ", ".join(
        f"{name} {spent / total:.0%}" for name, spent in ours.timings.items() if spent > total / 50
    )
    detail = f"{frame * 1e3:.1f} ms against {peer_step * 1e3:.1f} ms ({shares})"
    return [Figure("A frame of 10,000, times as fast as RVO2's step", peer_step / frame, detail, least=3)]


def _hanibal(places: Floats, eastbound: Bools) -> sim_core.Simulation:
    ends = {"east": SIDE + 100, "west": -100}
    document = {
        "fps": FPS,
        "frames": SETTLING + ROUNDS * FRAMES_A_ROUND,
        "emitter": [
            {"brain": "pedestrian", "goal": goal, "points": chosen.tolist(), "properties": {"speed": SPEED}}
            for goal, chosen in (("east", places[eastbound]), ("west", places[~eastbound]))
        ],
        "target": [
            {
                "name": name,
                "polygon": [[x, -50], [x + 1, -50], [x + 1, SIDE + 50], [x, SIDE + 50]],
                "remove": True,
            }
            for name, x in ends.items()
        ],
    }
    simulation = sim_core.Simulation(build_scene(document, Path()))
    sim_core.simulate(build_scene(document | {"frames": 1}, Path()))  # Loads the kernels.
    return simulation


def rvo2(places: Floats, eastbound: Bools) -> pyrvo.RVOSimulator:
    """Range 3 m, 10 neighbours. Its preferred velocities are set once, outside the timing."""
    peer = pyrvo.RVOSimulator(1 / FPS, 3.0, 10, 2.0, 2.0, RADIUS, SPEED)
    for place, goes_east in zip(places.tolist(), eastbound, strict=True):
        peer.set_agent_pref_velocity(peer.add_agent(place), (SPEED if goes_east else -SPEED, 0))
    return peer

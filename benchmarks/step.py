"""A whole frame of 10,000 pedestrians in counterflow, against a step of RVO2 and of JuPedSim."""

import math
import os
import subprocess
import sys
from pathlib import Path

import pyrvo
from report import Figure
from streams import FPS, RADIUS, SIDE, SPEED, counterflow, mingled_streams
from timing import seconds_a_step

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Bools, Floats

SETTLING, ROUNDS, FRAMES_A_ROUND = 64, 5, 32  # a round holds one packing of the recording


def measure() -> list[Figure]:
    places, eastbound = mingled_streams()
    sim_core.simulate(counterflow(SIDE, 1))  # Loads the kernels.
    ours = sim_core.Simulation(counterflow(SIDE, SETTLING + ROUNDS * FRAMES_A_ROUND))
    peer = rvo2(places, eastbound)
    frame, peer_step = seconds_a_step(
        ours.step, peer.do_step, settling=SETTLING, rounds=ROUNDS, times=FRAMES_A_ROUND
    )
    total = sum(ours.timings.values())
    shares = ", ".join(
        f"{name} {spent / total:.0%}" for name, spent in ours.timings.items() if spent > total / 50
    )
    detail = f"{frame * 1e3:.1f} ms against {peer_step * 1e3:.1f} ms ({shares})"
    return [
        Figure("A frame of 10,000, times as fast as RVO2's step", peer_step / frame, detail, least=8),
        _against_jupedsim(frame),
    ]


def _against_jupedsim(frame: float) -> Figure:
    """It needs NumPy 2 and Blender 4.5 needs NumPy 1, so it runs in the environment of the validation."""
    name, here = "The same, times as fast as JuPedSim's step", Path(__file__).resolve().parent
    python = Path(sys.prefix).with_name("validate") / (
        "Scripts/python.exe" if os.name == "nt" else "bin/python"
    )
    if not python.exists():
        return Figure(name, math.nan, f"There is no {python}. `make bench` sets it up.", least=1)
    step = float(subprocess.check_output([python, here / "jupedsim_step.py"], text=True))
    return Figure(name, step / frame, f"{frame * 1e3:.1f} ms against {step * 1e3:.1f} ms", least=1)


def rvo2(places: Floats, eastbound: Bools) -> pyrvo.RVOSimulator:
    """Range 3 m, 10 neighbours. Its preferred velocities are set once, outside the timing."""
    peer = pyrvo.RVOSimulator(1 / FPS, 3.0, 10, 2.0, 2.0, RADIUS, SPEED)
    for place, goes_east in zip(places.tolist(), eastbound, strict=True):
        peer.set_agent_pref_velocity(peer.add_agent(place), (SPEED if goes_east else -SPEED, 0))
    return peer

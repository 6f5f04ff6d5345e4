"""How the simulation's time grows with agents and with frames, and what compiling costs."""

import os
import subprocess
import sys
import tempfile
import time

from report import Figure
from streams import SIDE, counterflow
from timing import seconds_each

from hanibal import sim_core
from hanibal.sim_core.scene.model import Scene

FRAMES, LARGE_SIDE, MILLION_SIDE, MILLION_STEPS = 250, 317, 1000, 8

# What a second warm-up does not repeat is compiling the kernels, or loading them.
_START = """
import time
from hanibal.sim_core.base import cache
from hanibal.sim_core.simulation.parallel_compile import compile_in_children
from hanibal.sim_core.simulation.warm_up import warm_up
times = [time.perf_counter()]
for _ in compile_in_children():
    time.sleep(0.1)
for _ in range(2):
    cache.clear_cache()
    warm_up()
    times.append(time.perf_counter())
print((times[1] - times[0]) - (times[2] - times[1]))
"""


def measure() -> list[Figure]:
    return [*_growth(), _million(), *_starts()]


def _growth() -> list[Figure]:
    sim_core.simulate(counterflow(SIDE, 1))  # Loads the kernels.
    small = counterflow(SIDE, FRAMES)
    # The short shot runs before and after each long one, so that both meet the same load on the machine.
    before, wide, between, long, after = map(
        _seconds, (small, counterflow(LARGE_SIDE, FRAMES), small, counterflow(SIDE, 10 * FRAMES), small)
    )
    return [
        Figure(name, seconds / base, f"{seconds:.1f} s against {base:.2f} s", most=12)
        for name, seconds, base in (
            ("Simulating 100,000 agents, times as long as 10,000", wide, (before + between) / 2),
            ("Simulating 2,500 frames, times as long as 250", long, (between + after) / 2),
        )
    ]


def _million() -> Figure:
    simulation = sim_core.Simulation(counterflow(MILLION_SIDE, 1 + MILLION_STEPS))
    simulation.step()  # Their birth.
    started = time.perf_counter()
    while not simulation.finished:
        simulation.step()
    detail = f"{(time.perf_counter() - started) / MILLION_STEPS:.2f} s a frame"
    return Figure(
        "Millions of agents that step", simulation.recording().alive[-1].sum() / 1e6, detail, least=1
    )


def _starts() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        # As in any install, Python keeps its bytecode; this environment was made without.
        kept = {"XDG_CACHE_HOME": folder, "PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        environment = os.environ | kept
        cold, warm = (
            float(subprocess.check_output([sys.executable, "-c", _START], env=environment)) for _ in range(2)
        )
    return [
        Figure("Seconds to compile every kernel", cold, "in a fresh process, with an empty cache", most=60),
        Figure("Seconds that a warm start adds", warm, "importing numba and loading every kernel", most=2),
    ]


def _seconds(scene: Scene) -> float:
    return seconds_each(lambda: sim_core.simulate(scene))

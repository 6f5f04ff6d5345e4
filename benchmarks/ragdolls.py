"""What ragdolls add to a simulation, beside Rapier's own stepping. Run alone, it takes two crowds' sizes."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from report import Figure

from hanibal import sim_core
from hanibal.sim_core.base.clock import TICK_RATE
from hanibal.sim_core.ragdolls import arena
from hanibal.sim_core.ragdolls.physics import RagdollPhysics
from hanibal.sim_core.simulation.loading import build_scene

FALLING, SETTLING, LYING = 5 * TICK_RATE, TICK_RATE, 2 * TICK_RATE  # ticks
_ROOM = 3.0  # square metres for each


def measure(count: int = 200, many: int = 2000) -> list[Figure]:
    _cpu_seconds(_crowd(4, is_blasted=True), FALLING)
    calm, blasted = _crowd(count, is_blasted=False), _crowd(count, is_blasted=True)
    # Idle threads spin, which would count as Rapier's work.
    with mock.patch.object(arena, "threads_for", lambda _: 1):
        falling, in_rapier = _cpu_seconds(blasted, FALLING, arena, "advance")
    added = falling - _cpu_seconds(calm, FALLING)[0]
    _cpu_seconds(blasted, SETTLING)
    lying, in_physics = _cpu_seconds(blasted, LYING, RagdollPhysics, "step")
    standing = _cpu_seconds(calm, LYING)[0]
    seconds = _cpu_seconds(_crowd(many, is_blasted=True), FALLING)[0]
    return [
        Figure(
            f"{count} ragdolls over 5 s, against Rapier's own stepping",
            added / in_rapier,
            f"on one thread they add {added:.1f} s, of which Rapier takes {in_rapier:.1f} s",
            most=1.5,
        ),
        Figure(
            "Their physics at rest, against simulating a crowd that stands",
            in_physics / standing,
            f"a whole tick takes {lying / LYING * 1e3:.1f} ms, against {standing / LYING * 1e3:.1f} ms",
            most=0.05,
        ),
        Figure(
            f"Each of {many:,} ragdolls, against each of {count}",
            seconds / many / (falling / count),
            f"they take {seconds:.0f} CPU-seconds, which all cores share",
            most=1.5,
        ),
    ]


def _crowd(count: int, *, is_blasted: bool) -> sim_core.Simulation:
    """Returns a crowd that stands on rolling ground, with or without a blast that throws them all."""
    half = (_ROOM * count) ** 0.5 / 2
    x, y = np.meshgrid(*[np.arange(-half - 30, half + 30)] * 2)
    heights = (0.4 * np.sin(x / 5) * np.cos(y / 4)).tolist()
    square = [[-half, -half], [half, -half], [half, half], [-half, half]]
    shot = {
        "frames": FALLING + SETTLING + LYING + 1,
        "ground": [{"grid": {"corner": [x.min().item()] * 2, "spacing": 1, "heights": heights}}],
        "emitter": [{"brain": "idle", "polygon": square, "count": count}],
        "blast": [{"position": [0, 0], "frame": 1, "radius": 1.5 * half}] * is_blasted,
    }
    return sim_core.Simulation(build_scene(shot, Path()))


def _cpu_seconds(
    simulation: sim_core.Simulation, ticks: int, owner: object = arena, name: str = "advance"
) -> tuple[float, float]:
    """Returns the time of some ticks, and how much of that is spent in one function."""
    function: Callable[..., object] = getattr(owner, name)
    within = 0.0

    def timed(*arguments: Any) -> object:
        nonlocal within
        started = time.process_time()
        result = function(*arguments)
        within += time.process_time() - started
        return result

    with mock.patch.object(owner, name, timed):
        started = time.process_time()
        for _ in range(ticks):
            simulation.step()
        return time.process_time() - started, within


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:])), sep="\n")

"""What ragdolls add to a simulation, beside Rapier's own stepping. Run alone, it takes two crowds' sizes."""

import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import rapier3d as rapier
from report import Figure

from hanibal import sim_core
from hanibal.sim_core.base.clock import TICK_RATE
from hanibal.sim_core.ragdolls import arena
from hanibal.sim_core.simulation.loading import build_scene

FALLING, LYING = 5 * TICK_RATE, 2 * TICK_RATE  # ticks
_SETTLED = 6 * TICK_RATE
_ROOM = 3.0  # square metres for each


class _Seconds(NamedTuple):
    """Of CPU time."""

    falling: float
    lying: float
    in_rapier: float
    in_rapier_lying: float


def measure(count: int = 200, many: int = 2000) -> list[Figure]:
    _timed(4, is_blasted=True)
    calm, blasted = _timed(count, is_blasted=False), _timed(count, is_blasted=True)
    added, resting = blasted.falling - calm.falling, blasted.lying
    crowd = _timed(many, is_blasted=True)
    figures = {
        f"{count} ragdolls over 5 s, against Rapier's own stepping": (
            added / blasted.in_rapier,
            f"they add {added:.2f} s to the simulation, of which Rapier takes {blasted.in_rapier:.2f} s",
            1.5,
        ),
        "A crowd that lies still, against one that stands": (
            resting / calm.lying,
            f"{LYING} ticks take {resting:.3f} s, of which Rapier takes {blasted.in_rapier_lying:.3f} s",
            1.0,
        ),
        f"The cost of each of {many:,} ragdolls, against each of {count}": (
            crowd.falling / many / (blasted.falling / count),
            f"they take {crowd.falling:.1f} s on one thread",
            1.5,
        ),
    }
    return [Figure(name, value, detail, most=most) for name, (value, detail, most) in figures.items()]


def _timed(count: int, *, is_blasted: bool) -> _Seconds:
    """Times a crowd on rolling ground, with or without a blast that throws them all."""
    half = (_ROOM * count) ** 0.5 / 2
    x, y = np.meshgrid(*[np.arange(-half - 30, half + 30)] * 2)
    heights = (0.4 * np.sin(x / 5) * np.cos(y / 4)).tolist()
    square = [[-half, -half], [half, -half], [half, half], [-half, half]]
    shot = {
        "frames": _SETTLED + LYING + 1,
        "ground": [{"grid": {"corner": [x.min().item()] * 2, "spacing": 1, "heights": heights}}],
        "emitter": [{"brain": "idle", "polygon": square, "count": count}],
        "blast": [{"position": [0, 0], "frame": 1, "radius": 1.5 * half}] * is_blasted,
    }
    simulation, advance, in_rapier = sim_core.Simulation(build_scene(shot, Path())), arena.advance, 0.0

    def timed_advance(world: rapier.PhysicsWorld, steps: int) -> None:
        nonlocal in_rapier
        started = time.process_time()
        advance(world, steps)
        in_rapier += time.process_time() - started

    def run(ticks: int) -> tuple[float, float]:
        started, before = time.process_time(), in_rapier
        for _ in range(ticks):
            simulation.step()
        return time.process_time() - started, in_rapier - before

    # Idle threads spin, which would count as Rapier's work.
    with mock.patch.multiple(arena, advance=timed_advance, threads_for=lambda _: 1):
        falling, _, lying = run(FALLING), run(_SETTLED - FALLING), run(LYING)
    return _Seconds(falling[0], lying[0], falling[1], lying[1])


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:])), sep="\n")

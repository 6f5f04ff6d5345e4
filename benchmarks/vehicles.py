"""What vehicles cost a bake, against as many people. Run alone, it takes the number of instances."""

import sys
import time
from typing import Any

import bpy
import crowds
from report import Figure

import hanibal
from hanibal.hanibal_addon import api

FRAMES, AGENTS, INSTANCES_PER_RIG = 250, 2000, 10
_PER_LANE, _LANE_LENGTH = 20, 900
context: Any = bpy.context


def measure(agents: int = AGENTS) -> list[Figure]:
    figures = []
    # As instances, a car and its six joints take seven times as many rows as a person does.
    for output, count, most in (("INSTANCES", agents, 5), ("RIGS", agents // INSTANCES_PER_RIG, 1)):
        crowds.two_way_crowd(count, FRAMES, crowds.sample_human)
        people = _bake_seconds(output)
        _traffic(count)
        cars = _bake_seconds(output)
        name = f"Animating and writing {count:,} cars as {output.lower()}, over as many people"
        figures.append(Figure(name, cars / people, f"{cars:.1f} s against {people:.1f} s", most=most))
    return figures


def _traffic(count: int) -> None:
    """Sets up built-in cars on winding lanes."""
    bpy.ops.wm.read_homefile(use_empty=True)
    context.scene.frame_end = FRAMES
    for row in range(-(-count // _PER_LANE)):
        api.add_lane([(x, 20 * row + 6 * (x // 60 % 2)) for x in range(0, _LANE_LENGTH, 30)])
    api.add_emitter(brain="vehicle", character=api.add_built_in("car"), count=count)


def _bake_seconds(output: str) -> float:
    """Returns the time of a bake whose simulation is in the cache already."""
    api.preview()
    started = time.process_time()
    api.bake(output)
    return time.process_time() - started


if __name__ == "__main__":
    hanibal.register()
    try:
        print(*measure(*map(int, sys.argv[1:])), sep="\n", flush=True)
    finally:
        hanibal.unregister()

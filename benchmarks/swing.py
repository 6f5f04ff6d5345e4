"""What swinging chains add to a bake. Run alone, it takes the number of agents."""

import os
import sys
import time
from typing import Any

import bpy
import crowds
from folders import CHECKOUT
from report import Figure

import hanibal
from hanibal.hanibal_addon import api

FRAMES = 120


def measure(agents: int = 40) -> list[Figure]:
    figures = []
    for output in ("RIGS", "INSTANCES"):
        stiff, swung = (_seconds_to_bake(agents, output, swings=swings) for swings in (False, True))
        detail = f"{agents} fans with flags of 10 bones, for {FRAMES} frames: {stiff:.1f} s and {swung:.1f} s"
        label = f"Baking {output.lower()} whose flags swing, against stiff ones"
        figures.append(Figure(label, swung / stiff, detail, most=3))
    return figures


def _seconds_to_bake(agents: int, output: str, *, swings: bool) -> float:
    """Returns the CPU time of a bake, after a short one that has measured the character."""
    crowds.two_way_crowd(agents, 2, _fan_with_flag)
    if swings:
        api.add_found_chains(bpy.data.objects["Red Flag Man"])
        api.add_wind((3, 4, 0))
    api.bake(output)
    api.clear()
    context: Any = bpy.context
    context.scene.frame_end, started = FRAMES, time.process_time()
    api.bake(output)
    return time.process_time() - started


def _fan_with_flag() -> bpy.types.Object:
    libraries: Any = bpy.data.libraries
    with libraries.load(str(CHECKOUT / "sample_blends" / "stadium.blend")) as (available, wanted):
        wanted.objects = [name for name in available.objects if name.startswith("Red Flag Man")]
    fan: Any = bpy.data.objects["Red Flag Man"]
    fan.hanibal.character.chains.clear()
    return fan


if __name__ == "__main__":
    hanibal.register()
    print(*measure(*map(int, sys.argv[1:])), sep="\n", flush=True)
    os._exit(0)

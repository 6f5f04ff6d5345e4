"""Resident memory over fifty rounds of baking and clearing, each with another seed."""

import gc
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import bpy
import crowds
import numpy as np
from report import Figure

import hanibal
from hanibal.hanibal_addon import api

AGENTS, FRAMES, ROUNDS = 100, 100, 50
WARM_UP = 10  # rounds, in which code is loaded and the allocator's pools fill
_STATUS = Path("/proc/self/statm")


def measure() -> list[Figure]:
    figures = []
    for output in ("RIGS", "INSTANCES", "MIXED") if _STATUS.exists() else ():
        child = subprocess.run(
            [sys.executable, __file__, output], stdout=subprocess.PIPE, text=True, check=True
        )
        report = next(line for line in child.stdout.splitlines() if line.startswith("resident "))
        megabytes = np.array(report.split()[1:], float)
        first, last = np.median(megabytes[:10]), np.median(megabytes[-10:])
        detail = f"{first:.1f} MB over the first ten, {last:.1f} MB over the last ten"
        figures.append(
            Figure(f"{ROUNDS} rounds of {output.lower()}, MB of growth", float(last - first), detail, most=5)
        )
    return figures


def _resident_megabytes() -> float:
    gc.collect()
    return int(_STATUS.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _bake_and_clear(output: str) -> None:
    crowds.two_way_crowd(AGENTS, FRAMES, crowds.sample_human)
    context: Any = bpy.context
    scene, megabytes = context.scene, []
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location.z = 20
    api.set_output(output, most_rigs=AGENTS // 2)
    for scene.hanibal.seed in range(WARM_UP + ROUNDS):
        api.bake()
        api.colour_agents("state")
        scene.frame_set(FRAMES // 2)
        api.inspect(0)
        api.clear()
        megabytes.append(_resident_megabytes())
    print("resident", *megabytes[WARM_UP:], flush=True)


if __name__ == "__main__":
    hanibal.register()
    try:
        _bake_and_clear(sys.argv[1])
    finally:
        hanibal.unregister()

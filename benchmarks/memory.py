"""The peak memory of a fresh process that bakes 1,000 rigged agents and then plays them."""

import resource
import subprocess
import sys
import time
from typing import Any

import bpy
import crowds
from report import Figure

import hanibal
from hanibal.hanibal_addon import api

AGENTS, FRAMES = 1000, 250
CHARACTERS = {"sample humans": crowds.sample_human, "Knights": crowds.knight}


def measure() -> list[Figure]:
    figures = []
    for name in CHARACTERS if crowds.KNIGHT.exists() else ["sample humans"]:
        child = subprocess.run(
            [sys.executable, __file__, name], stdout=subprocess.PIPE, text=True, check=True
        )
        report = next(line for line in child.stdout.splitlines() if line.startswith("peak "))
        _, peak, detail = report.split(maxsplit=2)
        figures.append(Figure(f"1,000 {name} over 250 frames, peak GB", float(peak), detail, most=1.5))
    return figures


def peak_gigabytes() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def _bake_and_play(character: str) -> None:
    crowds.two_way_crowd(AGENTS, FRAMES, CHARACTERS[character])
    empty, started = peak_gigabytes(), time.perf_counter()
    api.bake()
    baked, seconds = peak_gigabytes(), time.perf_counter() - started
    context: Any = bpy.context
    for frame in (1, FRAMES // 2, FRAMES):
        context.scene.frame_set(frame)
    detail = f"{empty:.2f} GB before the bake, {baked:.2f} GB after its {seconds:.1f} s, the rest in playing"
    detail += f"; the sidebar expected {api.expected_memory() / 1e9:.2f}"
    print("peak", peak_gigabytes(), detail, flush=True)


if __name__ == "__main__":
    hanibal.register()
    try:
        _bake_and_play(sys.argv[1])
    finally:
        hanibal.unregister()

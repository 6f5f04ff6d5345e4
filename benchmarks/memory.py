"""The peak memory of a fresh process that bakes a rigged crowd, plays it, bakes it again and plays that.

An argument sets the number of agents.
"""

import resource
import sys
from typing import Any

import bpy
import children
import crowds
from report import Figure

from hanibal.hanibal_addon import api

AGENTS, FRAMES = 1000, 250
_CHARACTERS = {"sample humans": "human", "Knights": "knight"}
_STAGES = (
    "before the bake",
    "after it",
    "after playing",
    "after a re-bake with a new seed",
    "after playing that",
)


def measure(agents: int = AGENTS) -> list[Figure]:
    figures = []
    for label in _CHARACTERS if crowds.KNIGHT.exists() else ["sample humans"]:
        peaks, expected = children.run_child(__file__, _CHARACTERS[label], agents)
        detail = ", ".join(f"{peak:.2f} {stage}" for peak, stage in zip(peaks, _STAGES, strict=True))
        name = f"{agents:,} {label} over {FRAMES} frames, peak GB"
        figures.append(Figure(name, peaks[-1], f"{detail}; the sidebar expected {expected:.2f}", most=1.2))
    return figures


def peak_gigabytes() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def _bake_and_play(character: str, agents: int) -> tuple[list[float], float]:
    """Returns the peak so far at each stage, and the sidebar's estimate."""
    crowds.two_way_crowd(agents, FRAMES, crowds.CHARACTERS[character])
    context: Any = bpy.context
    peaks = [peak_gigabytes()]
    for seed in (1, 2):
        context.scene.hanibal.seed = seed
        api.bake("RIGS")
        peaks.append(peak_gigabytes())
        roots = api.agents()  # This puts the viewport proxy aside, so that every rig is evaluated.
        for frame in (1, FRAMES // 2, FRAMES):
            context.scene.frame_set(frame)
        graph = context.evaluated_depsgraph_get()
        if sum(root.evaluated_get(graph).is_evaluated for root in roots) != agents:
            raise RuntimeError("The figure must include every agent's evaluated rig.")
        peaks.append(peak_gigabytes())
    return peaks, api.expected_memory() / 1e9


if __name__ == "__main__":
    if sys.argv[1:] and not sys.argv[1].isdigit():
        children.answer(_bake_and_play)
    print(*measure(*map(int, sys.argv[1:])), sep="\n")

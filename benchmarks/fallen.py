"""The peak memory and the time of a fresh process that bakes a crowd which one blast throws, and plays it.

An argument sets the number of agents, and a second one the kind of output.
"""

import math
import sys
import time
from typing import Any

import bpy
import children
import crowds
from memory import peak_gigabytes
from report import Figure

from hanibal.hanibal_addon import api

AGENTS, FRAMES = 2000, 150
_DENSITY = 0.5  # agents to the square metre


def measure(agents: int = AGENTS, output: str = "AUTO") -> list[Figure]:
    peak, expected, seconds, fallen = children.run_child(__file__, output, agents)
    detail = f"{fallen:,} fell; the bake took {seconds:.0f} s; the sidebar expected {expected:.2f}"
    return [
        Figure(f"{agents:,} sample humans in a blast, over {FRAMES} frames, peak GB", peak, detail, most=4)
    ]


def _bake_and_play(output: str, agents: int) -> tuple[float, float, float, int]:
    """Returns the peak, the sidebar's estimate, the bake's processor seconds, and how many fell."""
    bpy.ops.wm.read_homefile(use_empty=True)
    context: Any = bpy.context
    context.scene.frame_end, half = FRAMES, math.sqrt(agents / _DENSITY) / 2
    character = api.add_character(crowds.sample_human(), height=1.8)
    square = [(-half, -half), (half, -half), (half, half), (-half, half)]
    api.add_emitter(polygon=square, count=agents, character=character, brain="wanderer")
    api.add_blast((0, 0, 0), frame=10, radius=1.5 * half)
    api.set_output(output)
    started = time.process_time()
    fallen = len({fall.agent for fall in api.bake().falls})
    seconds = time.process_time() - started
    api.agents()  # This puts the viewport proxy aside, so that every rig is evaluated.
    for frame in (1, 30, FRAMES):
        context.scene.frame_set(frame)
    return peak_gigabytes(), api.expected_memory() / 1e9, seconds, fallen


if __name__ == "__main__":
    if sys.argv[1:] and not sys.argv[1].isdigit():
        children.answer(_bake_and_play)
    agents, *output = sys.argv[1:] or [str(AGENTS)]
    print(*measure(int(agents), *output), sep="\n")

"""A frame of a rigged crowd in the viewport with default settings, against the last release's.

By itself, it takes the number of agents and the characters to try: `viewport.py 500 knight universal`.
"""

import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

import bpy
import children
import crowds
from report import Figure

from hanibal.hanibal_addon import api

AGENTS, FRAMES, CHARACTERS = 500, 250, ("universal",)
_TIMED_FRAMES = range(100, 112)


def measure(agents: int = AGENTS, characters: Sequence[str] = CHARACTERS) -> Iterator[Figure]:
    for character in characters:
        ours = children.run_child(__file__, character, agents)
        released = children.run_child(__file__, character, agents, is_release=True)
        if abs(ours["vertices"] / released["vertices"] - 1) > 0.05:
            raise RuntimeError(
                f"The viewport draws {ours['vertices']:,} vertices, not {released['vertices']:,}."
            )
        crowd = f"{agents:,} rigs of the {character}"
        detail = (
            f"{ours['frame'] * 1e3:.1f} ms against {released['frame'] * 1e3:.0f} ms, "
            f"with {ours['vertices'] / agents:,.0f} vertices each"
        )
        name = f"{crowd}: a frame in the viewport, times as fast as the release's"
        yield Figure(name, released["frame"] / ours["frame"], detail, least=10)
        detail = f"in the release {released['select']:.2f} s"
        yield Figure(f"{crowd}: selecting one, seconds", ours["select"], detail, most=1)


def _play(character: str, agents: int) -> dict[str, float]:
    """Bakes, and returns the median seconds of a frame, the vertices drawn, and the seconds to select one."""
    crowds.two_way_crowd(agents, FRAMES, crowds.CHARACTERS[character])
    api.bake()
    context: Any = bpy.context
    seconds = []
    for frame in _TIMED_FRAMES:
        started = time.perf_counter()
        context.scene.frame_set(frame)
        depsgraph = context.evaluated_depsgraph_get()
        seconds.append(time.perf_counter() - started)
    drawn = (item.object for item in depsgraph.object_instances)
    vertices = sum(len(obj.data.vertices) for obj in drawn if obj.type == "MESH")
    started = time.perf_counter()
    bpy.data.objects["Emitter 0001"].select_set(True)
    context.evaluated_depsgraph_get()
    return {
        "frame": statistics.median(seconds),
        "vertices": vertices,
        "select": time.perf_counter() - started,
    }


if __name__ == "__main__":
    words = sys.argv[1:]
    if words and words[0].startswith("["):
        children.answer(_play)
    count = next((int(word) for word in words if word.isdigit()), AGENTS)
    for figure in measure(count, list(filter(str.isalpha, words)) or CHARACTERS):
        print(figure, flush=True)

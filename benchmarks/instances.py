"""100,000 agents baked to instances against RVO2's stepping, and playing 10,000 against keyed objects."""

import json
import statistics
import subprocess
import sys
import time
from typing import Any

import bpy
import crowds
from memory import peak_gigabytes
from report import Figure
from step import rvo2
from timing import seconds_each

import hanibal
from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from hanibal.hanibal_addon.outputs.rigs.path_keys import write_path
from hanibal.sim_core.animation.performance.root_keys import root_keys
from hanibal.sim_core.simulation.warm_up import warm_up

HUGE, LARGE, FRAMES = 100_000, 10_000, 250
_PEER_STEPS, _PLAYED_FRAMES = 12, 24


def measure() -> list[Figure]:
    warm_up()
    return [*_huge_bake(), _playing()]


def _huge_bake() -> list[Figure]:
    child = subprocess.run([sys.executable, __file__], stdout=subprocess.PIPE, text=True, check=True)
    found = json.loads(next(line for line in child.stdout.splitlines() if line.startswith("{")))
    stages = ", ".join(
        f"{label} {seconds:.1f}" for label, seconds in found["stages"].items() if seconds > 0.3
    )
    ours = sum(found["stages"].values())
    return [
        Figure(
            "100,000 agents baked to instances, as a share of RVO2's time to step them",
            ours / found["peer"],
            f"{ours:.1f} s against {found['peer']:.1f} s ({stages})",
            most=1 / 3,
        ),
        Figure("That bake's peak GB", found["peak"], f"the sidebar expected {found['expected']:.2f}", most=4),
    ]


def _bake_huge() -> dict[str, Any]:
    crowds.two_way_crowd(HUGE, FRAMES, crowds.sample_human)
    api.set_output("INSTANCES")
    stages: dict[str, float] = {}
    label, started = "Reading", time.perf_counter()
    for progress in api.bake_in_steps(is_interactive=False):
        now = time.perf_counter()
        stages[label], label, started = stages.get(label, 0) + now - started, progress.label, now
    _frame_seconds(range(1, 3))
    stages["Finishing"] = time.perf_counter() - started
    peak, recording = peak_gigabytes(), api.recording()
    first = recording.storage.chunks[0]
    peer = rvo2(first.origin[:, :2], recording.emitter[first.agents] == 1)
    peer.do_step()
    seconds = FRAMES * seconds_each(peer.do_step, _PEER_STEPS)
    return {"stages": stages, "peer": seconds, "peak": peak, "expected": api.expected_memory() / 1e9}


def _playing() -> Figure:
    crowds.two_way_crowd(LARGE, 2 * _PLAYED_FRAMES, crowds.sample_human)
    recording = api.bake("INSTANCES")
    ours = _frame_seconds(range(1, 2 * _PLAYED_FRAMES))
    bpy.ops.wm.read_homefile(use_empty=True)
    _key_empties(recording)
    peer = _frame_seconds(range(1, _PLAYED_FRAMES))
    name = "10,000 instances evaluate, times as fast as 10,000 keyed empties"
    return Figure(name, peer / ours, f"{ours * 1e3:.1f} ms against {peer * 1e3:.0f} ms a frame", least=50)


def _key_empties(recording: sim_core.Recording) -> None:
    context: Any = bpy.context
    for agent in range(LARGE):
        empty, (action, curves) = bpy.data.objects.new(f"{agent}", None), versions.new_action(f"{agent}")
        versions.assign_action(empty.animation_data_create(), action)
        position, heading = recording.position[:, agent], recording.heading[:, agent]
        write_path(
            empty, curves, root_keys(position, heading, 0 * heading, 0 * heading, [(0, len(heading))]), 1, 1.0
        )
        context.scene.collection.objects.link(empty)


def _frame_seconds(frames: range) -> float:
    context: Any = bpy.context
    seconds = []
    for frame in frames:
        started = time.perf_counter()
        context.scene.frame_set(frame)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


if __name__ == "__main__":
    hanibal.register()
    try:
        print(json.dumps(_bake_huge()), flush=True)
    finally:
        hanibal.unregister()

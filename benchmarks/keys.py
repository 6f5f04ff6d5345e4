"""Writing keys: in bulk against `keyframe_insert`, and a long shot against a short one."""

import time
from typing import Any

import bpy
import crowds
import numpy as np
from report import Figure

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.sim_cache import clear_sim_cache
from hanibal.hanibal_addon.blender import versions
from hanibal.hanibal_addon.exchange.read.scene import read_shot
from hanibal.hanibal_addon.outputs.rigs.journal import Journal
from hanibal.hanibal_addon.outputs.rigs.old_agents import LastBake
from hanibal.hanibal_addon.outputs.rigs.path_keys import write_path
from hanibal.hanibal_addon.outputs.rigs.rig_writer import RigWriter
from hanibal.sim_core.animation.performance.root_keys import root_keys
from hanibal.sim_core.animation.playback.key_reduction import lives_of
from hanibal.sim_core.base.stepwise import run_to_end

AGENTS, FRAMES, REPEATS = 100, 250, 5
CROWD = 1000


def measure() -> list[Figure]:
    crowds.two_way_crowd(AGENTS, FRAMES, crowds.sample_human)
    recording = sim_core.simulate(api.read_scene())
    # In turns, so that both meet the same load on the machine.
    rounds = [
        [_seconds_to_key(recording, write) for write in (_in_bulk, _by_keyframe_insert)]
        for _ in range(REPEATS)
    ]
    bulk, one_by_one = map(min, zip(*rounds, strict=True))
    short, long = (min(_seconds_to_bake(frames) for _ in range(REPEATS)) for frames in (FRAMES, 4 * FRAMES))
    each = 1e3 / AGENTS
    return [
        _whole_agents(),
        Figure(
            "Reducing and writing path keys, times as fast as keyframe_insert",
            one_by_one / bulk,
            f"{bulk * each:.2f} ms against {one_by_one * each:.1f} ms an agent",
            least=20,
        ),
        Figure(
            "A bake of 1,000 frames, times as long as 250",
            long / short,
            f"{long:.2f} s against {short:.2f} s",
            most=5,
        ),
    ]


def _whole_agents() -> Figure:
    """All that a bake does for each agent: copies, path, strips and foot lock."""
    crowds.two_way_crowd(CROWD, FRAMES, crowds.sample_human)
    context: Any = bpy.context
    scaffolding: list[Any] = []
    shot = run_to_end(read_shot(context.scene, scaffolding))
    recording, rounds = sim_core.simulate(shot.scene), []
    for _ in range(3):
        made: list[Any] = []
        stage = RigWriter(shot, context.scene, LastBake(), Journal(), made, list(scaffolding))
        started = time.perf_counter()
        run_to_end(stage.plan(recording, np.ones(CROWD, bool), lambda _: {}))
        run_to_end(stage.write(recording, 0))
        rounds.append([time.perf_counter() - started])
        bpy.data.batch_remove([data for data in made if data not in scaffolding])
        rounds[-1].append(_seconds_to_key(recording, _by_keyframe_insert))
    ours, peer = map(min, zip(*rounds, strict=True))
    detail = f"{ours:.1f} s against {peer:.1f} s"
    return Figure(
        "Writing 1,000 foot-locked agents, times as fast as keyframe_insert for their bare paths",
        peer / ours,
        detail,
        least=1,
    )


def _seconds_to_key(recording: sim_core.Recording, write: Any) -> float:
    tops = [bpy.data.objects.new("Agent", None) for _ in recording.emitter]
    started = time.perf_counter()
    for agent, top in enumerate(tops):
        write(top, recording, agent)
    seconds = time.perf_counter() - started
    bpy.data.batch_remove([*tops, *(top.animation_data_create().action for top in tops)])
    return seconds


def _in_bulk(top: Any, recording: sim_core.Recording, agent: int) -> None:
    action, curves = versions.new_action(top.name)
    versions.assign_action(top.animation_data_create(), action)
    lives = lives_of(recording.alive[:, agent])
    position, heading = recording.position[:, agent], recording.heading[:, agent]
    write_path(top, curves, root_keys(position, heading, 0 * heading, 0 * heading, lives), 1, 1.0)


def _by_keyframe_insert(top: Any, recording: sim_core.Recording, agent: int) -> None:
    """Location and the Z rotation: four channels."""
    poses = zip(recording.position[:, agent].tolist(), recording.heading[:, agent].tolist(), strict=True)
    for frame, (location, heading) in enumerate(poses, start=1):
        top.location, top.rotation_euler.z = location, heading
        top.keyframe_insert("location", frame=frame)
        top.keyframe_insert("rotation_euler", index=2, frame=frame)


def _seconds_to_bake(frames: int) -> float:
    crowds.two_way_crowd(AGENTS, frames, crowds.sample_human)
    started = time.perf_counter()
    clear_sim_cache()
    api.bake()
    return time.perf_counter() - started

"""How well riders stay on a downloaded horse, taxi and motorcycle, read from the evaluated scene.

Run alone, it takes how many of those mounts to measure.
"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy
import crowds
import numpy as np
import retargeting
from folders import DATA
from report import Figure

import hanibal
from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender.geometry import local_vertices
from hanibal.sim_core.animation.playback.rides import POSE, SEAT_POINTS
from hanibal.sim_core.base.arrays import Floats
from hanibal.sim_core.base.matrices import best_fit_rotation
from hanibal.sim_core.simulation.loading import build_scene

FRAMES, HEIGHT = 72, 1.8
_PELVIS, _SADDLE = 10, 24  # vertices
context: Any = bpy.context

Bodies = Callable[[int], Sequence[Floats]]  # each agent's vertices on a frame


def measure(mounts: int = 3, pairs: int = 2000) -> list[Figure]:
    figures = []
    for name in ("skeletons/horse.glb", "vehicles/taxi.fbx", "vehicles/motorcycle.glb")[:mounts]:
        retargeting.start_afresh()
        add_pairs(_mount_from(name), _sample_human())
        for output, bodies in (("RIGS", rig_bodies), ("INSTANCES", instance_bodies)):
            drift = saddle_drift(api.bake(output), bodies)
            detail = f"the most of {len(drift)} riders, over {FRAMES} frames in which they set off and turn"
            label = f"Pelvis from the saddle, {Path(name).stem} as {output.lower()}, cm"
            figures.append(Figure(label, 100 * drift.max(), detail, most=3))
    alone, ridden = (_seconds_to_simulate(pairs, rides) for rides in (None, "Horse"))
    detail = f"{pairs:,} horses take {alone:.2f} s for {FRAMES} frames, and {ridden:.2f} s with riders"
    return [*figures, Figure("Simulating riders, against their horses alone", ridden / alone, detail, most=2)]


def add_pairs(mount: Any, rider: Any) -> list[Any]:
    """Adds a pair that walks and one that gallops. Both start at rest, and must turn to their goal."""
    context.scene.frame_end, goal = FRAMES, api.add_target((60, 45, 0))
    return [
        api.add_emitter(
            [(0, y, 0)],
            "pedestrian",
            rider,
            goal,
            {"speed": speed, "max_speed": 9},
            heading=0,
            rides=mount,
            name=name,
        )
        for name, y, speed in (("Slow", 0, 1.4), ("Fast", 8, 7))
    ]


def saddle_drift(recording: sim_core.Recording, bodies: Bodies, step: int = 2) -> Floats:
    """Returns by rider how far the skin that it sits on ever moves against the skin of its mount there."""
    frames = [bodies(frame) for frame in range(1, recording.frames + 1, step)]
    drifts = []
    for rider in np.flatnonzero(recording.support[0] >= 0).tolist():
        mount = recording.entity_names.index(recording.supports[recording.support[0, rider]].entity)
        back, _, up = SEAT_POINTS[int(recording.ride[0, rider, POSE])] * HEIGHT * recording.size[rider]
        heading = recording.heading[0, rider]
        seat = recording.position[0, rider] + [back * np.cos(heading), back * np.sin(heading), up]
        pelvis, saddle = (
            np.argsort(np.linalg.norm(frames[0][agent] - point, axis=1))[:count]
            for agent, point, count in ((rider, seat + 0.1 * np.eye(3)[2], _PELVIS), (mount, seat, _SADDLE))
        )
        offsets = []
        for bodies_now in frames:
            skin = bodies_now[mount][saddle]
            turn = best_fit_rotation(skin, frames[0][mount][saddle])[0]
            offsets.append(turn @ (bodies_now[rider][pelvis].mean(axis=0) - skin.mean(axis=0)))
        drifts.append(np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1).max())
    return np.array(drifts)


def rig_bodies(frame: int) -> list[Floats]:
    context.scene.frame_set(frame)
    graph, bodies = context.evaluated_depsgraph_get(), []
    for top in api.agents():
        parts = (part.evaluated_get(graph) for part in top.children_recursive if part.type == "MESH")
        bodies.append(np.concatenate([_placed(part, part.matrix_world) for part in parts]))
    return bodies


def instance_bodies(frame: int) -> list[Floats]:
    context.scene.frame_set(frame)
    pieces: dict[int, list[Floats]] = {}
    for each in context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.object.type == "MESH":
            agent = each.parent.original.data.attributes["hanibal_agent"].data[each.persistent_id[1]].value
            pieces.setdefault(agent, []).append(_placed(each.object, each.matrix_world))
    return [np.concatenate(pieces.get(agent, [np.zeros((0, 3))])) for agent in range(max(pieces) + 1)]


def _placed(obj: Any, matrix: Any) -> Floats:
    return np.asarray(local_vertices(obj) @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3])


def _mount_from(name: str) -> Any:
    before = set(bpy.data.objects)
    (bpy.ops.import_scene.fbx if name.endswith(".fbx") else bpy.ops.import_scene.gltf)(
        filepath=str(DATA / name)
    )
    model = max(
        set(bpy.data.objects) - before, key=lambda obj: (obj.type == "ARMATURE", len(obj.children_recursive))
    )
    return api.add_vehicle(model) if name.startswith("vehicles") else api.add_character(model, height=2.1)


def _sample_human() -> Any:
    rig = crowds.sample_human()
    for part in (rig, *rig.children_recursive):
        context.scene.collection.objects.link(part)
    return api.add_character(rig, height=HEIGHT)


def _seconds_to_simulate(count: int, rides: str | None) -> float:
    side = 3 * count**0.5
    emitter = {"brain": "wanderer", "polygon": [[0, 0], [side, 0], [side, side], [0, side]], "count": count}
    emitter |= {"character": "Man", "rides": rides} if rides else {"character": "Horse"}
    cast = {"Man": {"height": HEIGHT}, "Horse": {"height": 2.1, "width": 0.64, "front": 1.2, "back": 1}}
    scene, seconds = build_scene({"frames": FRAMES, "emitter": [emitter], "character": cast}, Path()), []
    for _ in range(2):
        started = time.process_time()
        sim_core.simulate(scene)
        seconds.append(time.process_time() - started)
    return min(seconds)


if __name__ == "__main__":
    hanibal.register()
    print(*measure(*map(int, sys.argv[1:])), sep="\n", flush=True)
    os._exit(0)

"""Reading a set of many still obstacles, with a parent and without one."""

import time
from typing import Any

import bpy
from report import Figure

from hanibal.hanibal_addon import api

SIDE, FRAMES, REPEATS = 100, 250, 2


def measure() -> list[Figure]:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    scene.frame_end, mesh = FRAMES, bpy.data.meshes.new("Post")
    mesh.from_pydata([(0, 0, 0), (0.3, 0, 0), (0, 0.3, 0), (0, 0, 2)], [], [(0, 1, 3), (1, 2, 3), (2, 0, 3)])
    posts: list[Any] = [bpy.data.objects.new(f"Post {number}", mesh) for number in range(SIDE**2)]
    parent = bpy.data.objects.new("Set", None)
    for obj in (parent, *posts):
        scene.collection.objects.link(obj)
    for number, post in enumerate(posts):
        post.location, post.hanibal.role = (2 * (number % SIDE), 2 * (number // SIDE), 0), "OBSTACLE"
    api.add_emitter([(-5, -5)], "idle")
    rounds = [[_seconds_to_read(posts, each) for each in (None, parent)] for _ in range(REPEATS)]
    alone, parented = map(min, zip(*rounds, strict=True))
    name = "Reading 10,000 still obstacles under a parent, times as long as without"
    return [Figure(name, parented / alone, f"{parented:.1f} s against {alone:.1f} s", most=1.25)]


def _seconds_to_read(posts: list[Any], parent: Any) -> float:
    for post in posts:
        post.parent = parent
    started = time.perf_counter()
    api.read_scene()
    return time.perf_counter() - started

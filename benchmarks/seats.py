"""Finding the seats of a hall of chairs. Run alone, it takes the number of chairs."""

import sys
import time
from typing import Any

import bpy
import numpy as np
from report import Figure

import hanibal
from hanibal.hanibal_addon import api

CHAIRS, ABREAST = 2_000, 50
# The middle and the size of each of a chair's parts.
PARTS = [((0.0, 0.0, 0.43), (0.44, 0.44, 0.04)), ((0.0, 0.21, 0.68), (0.44, 0.03, 0.46))]
PARTS += [((x, y, 0.21), (0.04, 0.04, 0.42)) for x in (-0.19, 0.19) for y in (-0.19, 0.19)]


def measure(chairs: int = CHAIRS) -> list[Figure]:
    few, many = _seconds_to_find(chairs // 10), _seconds_to_find(chairs)
    name = f"Finding {chairs:,} seats, times as long for each as among a tenth as many"
    return [Figure(name, many / few / 10, f"{many:.1f} s against {few:.2f} s", most=1.5)]


def _seconds_to_find(count: int) -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    context: Any = bpy.context
    for location, size in PARTS:
        bpy.ops.mesh.primitive_cube_add(size=1, location=location, scale=size)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.join()
    bpy.ops.object.transform_apply()
    mesh, hall = context.object.data, bpy.data.collections.new("Hall")
    bpy.data.objects.remove(context.object)
    context.scene.collection.children.link(hall)
    for number, turn in enumerate(np.random.default_rng(0).normal(0, 0.1, count)):
        hall.objects.link(chair := bpy.data.objects.new(f"Chair {number}", mesh))
        chair.location = 0.6 * (number % ABREAST), 1.1 * (number // ABREAST), 0
        chair.rotation_euler.z = turn
    started = time.process_time()
    api.add_seats(hall)
    seconds = time.process_time() - started
    api.add_emitter([(-5, -5)], "idle")
    if (found := len(api.read_scene().places[0].points)) != count:
        raise RuntimeError(f"{found:,} seats were found in {count:,} chairs.")
    return seconds


if __name__ == "__main__":
    hanibal.register()
    try:
        print(*measure(*map(int, sys.argv[1:])))
    finally:
        hanibal.unregister()

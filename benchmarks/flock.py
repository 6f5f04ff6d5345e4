"""A frame of boids against one of Blender's own Boids particles, and how its time grows."""

from collections.abc import Callable
from typing import Any

import bpy
from boids import CUBIC_METRES_EACH, FPS, boids
from report import Figure
from timing import seconds_a_step

from hanibal import sim_core

FEW, MANY = 10_000, 100_000
SETTLING, ROUNDS, FRAMES = 24, 5, 12


def measure() -> list[Figure]:
    ours, blenders = _seconds_a_frame(_our_frame(FEW), _blenders_frame(FEW))
    detail = f"{ours * 1e3:.1f} ms against {blenders * 1e3:.1f} ms"
    figures = [
        Figure("A frame of 10,000 boids, times as fast as Blender's", blenders / ours, detail, least=10)
    ]
    # Bunched, all of them start in the room that 100 have otherwise.
    for name, room in (("boids", None), ("bunched boids", 100 * CUBIC_METRES_EACH)):
        few, many = _seconds_a_frame(_our_frame(FEW, room), _our_frame(MANY, room))
        detail = f"{many * 1e3:.1f} ms against {few * 1e3:.1f} ms"
        figures.append(Figure(f"100,000 {name}, times as long as 10,000", many / few, detail, most=12))
    return figures


def _our_frame(count: int, room: float | None = None) -> Callable[[], object]:
    simulation = sim_core.Simulation(boids(count, 1 + SETTLING + ROUNDS * FRAMES, room))
    simulation.step()
    return simulation.step


def _blenders_frame(count: int) -> Callable[[], object]:
    """With its default rules, Separate and Flock."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_cube_add(size=(count * CUBIC_METRES_EACH) ** (1 / 3))
    context: Any = bpy.context
    context.object.modifiers.new("Boids", "PARTICLE_SYSTEM")
    settings, scene = context.object.particle_systems[0].settings, context.scene
    settings.count, settings.physics_type, settings.emit_from = count, "BOIDS", "VOLUME"
    settings.frame_start, settings.frame_end, settings.lifetime = 1, 1, 1000
    settings.render_type, scene.render.fps = "NONE", FPS
    scene.frame_set(1)
    return lambda: scene.frame_set(scene.frame_current + 1)


def _seconds_a_frame(*steps: Callable[[], object]) -> list[float]:
    return seconds_a_step(*steps, settling=SETTLING, rounds=ROUNDS, times=FRAMES)

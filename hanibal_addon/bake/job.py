"""A whole bake. The last one is replaced only when the new one is complete."""

from collections.abc import Generator
from typing import Any

import bpy

from ...sim_core.errors import HanibalError
from ...sim_core.recording import Recording
from ...sim_core.simulation import Simulation
from ..exchange.read import Shot, read_shot
from ..progress import Progress, labelled
from ..properties.access import settle_emitters
from .baked import replace_bake
from .compiling import compile_kernels
from .rigs import Stage

MOST_OBJECTS = 250_000


def bake_steps(scene: bpy.types.Scene, *, is_interactive: bool) -> Generator[Progress, None, Recording]:
    """Closing the generator cancels the bake, and leaves the file as it was."""
    scaffolding: list[Any] = []
    made: list[Any] = []
    try:
        shot = yield from read_shot(scene, scaffolding)
        _check_size(shot)
        if is_interactive:
            yield from compile_kernels()
        simulation = Simulation(shot.scene)
        while not simulation.finished:
            simulation.step()
            yield Progress("Simulating", simulation.progress)
        recording = simulation.recording()
        stage = Stage(shot, scene, made, scaffolding)
        yield from labelled("Writing keys", stage.add_agents(recording))
    except BaseException:
        scaffolding += made
        raise
    finally:
        bpy.data.batch_remove(scaffolding)
    replace_bake(scene, stage.crowds, stage.names)
    settle_emitters(scene)
    return recording


def _check_size(shot: Shot) -> None:
    parts = {name: len(puppet.parts) for name, puppet in shot.puppets.items()}
    objects = sum(emitter.count * parts.get(emitter.character or "", 2) for emitter in shot.scene.emitters)
    if objects > MOST_OBJECTS:
        raise HanibalError(
            f"This bake would make {objects:,} objects, and Blender bogs down beyond {MOST_OBJECTS:,}. "
            "Lower the emitters' counts, or join the characters' meshes."
        )

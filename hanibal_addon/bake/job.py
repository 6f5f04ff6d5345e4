"""A whole bake. The last one is replaced only when the new one is complete."""

from collections.abc import Callable, Generator
from typing import Any

import bpy
import numpy as np

from ...sim_core.errors import Finding, HanibalError, PlaceError
from ...sim_core.recording import Recording
from ...sim_core.recording_file import packed
from ...sim_core.scene.model import Scene
from ...sim_core.simulation import Simulation
from ..debugger import colours, stored
from ..exchange.read import Shot, read_shot
from ..guides.pins import show_findings
from ..guides.routes import are_routes_shown
from ..progress import Progress, labelled
from ..properties.access import settings_of, settle_emitters
from .baked import agents_in, replace_bake
from .checking import PLANNING, show_survey
from .compiling import compile_kernels
from .rigs import Stage

MOST_OBJECTS = 250_000


def bake_steps(
    scene: bpy.types.Scene, on_findings: Callable[[list[Finding]], None], *, is_interactive: bool
) -> Generator[Progress, None, Recording]:
    """Closing the generator cancels the bake, and leaves the last one. So does raising in `on_findings`."""
    scaffolding: list[Any] = []
    made: list[Any] = []
    is_debugged = settings_of(scene).use_debugger
    try:
        shot = yield from read_shot(scene, scaffolding)
        _check_size(shot, [emitter.count for emitter in shot.scene.emitters])
        if is_interactive:
            yield from compile_kernels()
        yield PLANNING
        simulation = _checked_simulation(scene, shot.scene, is_debugged)
        on_findings(simulation.findings)
        while not simulation.finished:
            simulation.step()
            yield Progress("Simulating", simulation.progress)
        recording = simulation.recording()
        _check_size(shot, np.bincount(recording.emitter, minlength=len(shot.scene.emitters)).tolist())
        data = (yield from labelled("Packing", packed(recording))) if is_debugged else b""
        stage = Stage(shot, scene, made, scaffolding)
        yield from labelled("Writing keys", stage.add_agents(recording, stored.take_number(data)))
    except BaseException:
        scaffolding += made
        raise
    finally:
        bpy.data.batch_remove(scaffolding)
    replace_bake(scene, stage.crowds, stage.names)
    stored.keep(scene, data)
    colours.reapply(scene, agents_in(scene) if settings_of(scene).coloured_by else [])
    settle_emitters(scene)
    return recording


def _checked_simulation(scene: bpy.types.Scene, shot: Scene, is_debugged: bool) -> Simulation:
    """It brings the guides up to date, even if it fails."""
    if are_routes_shown(scene):
        show_survey(scene, shot)
    try:
        simulation = Simulation(shot, debug=is_debugged)
    except PlaceError as error:
        show_findings(scene, [error.finding])
        raise
    show_findings(scene, simulation.findings)
    return simulation


def _check_size(shot: Shot, counts: list[int]) -> None:
    parts = {name: len(puppet.parts) + 1 for name, puppet in shot.puppets.items()}
    objects = sum(
        count * max(map(parts.__getitem__, emitter.characters), default=2)
        for emitter, count in zip(shot.scene.emitters, counts, strict=True)
    )
    if objects > MOST_OBJECTS:
        raise HanibalError(
            f"This bake would make {objects:,} objects, and Blender bogs down beyond {MOST_OBJECTS:,}. "
            "Lower the emitters' counts, or join the characters' meshes."
        )

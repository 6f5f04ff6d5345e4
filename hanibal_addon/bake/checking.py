"""Checks where emitters and targets are, and shows the outcome in the viewport."""

from collections.abc import Generator

import bpy

from ...sim_core.errors import Finding
from ...sim_core.ground.terrain import terrain_of
from ...sim_core.scene.model import Scene
from ...sim_core.survey import check_places, survey
from ..building import building
from ..exchange.read import read_shot
from ..guides.pins import show_findings
from ..guides.routes import are_routes_shown, draw_routes
from ..progress import Progress
from .compiling import compile_kernels

PLANNING = Progress("Planning routes", 0)


def check_steps(
    scene: bpy.types.Scene, *, shows_routes: bool, is_interactive: bool
) -> Generator[Progress, None, list[Finding]]:
    """Routes that are shown already are drawn anew in any case."""
    with building() as (_, scaffolding):
        shot = (yield from read_shot(scene, scaffolding)).scene
        if is_interactive:
            yield from compile_kernels()
        yield PLANNING
    findings = show_survey(scene, shot) if shows_routes or are_routes_shown(scene) else check_places(shot)
    show_findings(scene, findings)
    return findings


def show_survey(scene: bpy.types.Scene, shot: Scene) -> list[Finding]:
    found = survey(shot)
    draw_routes(scene, found, terrain_of(shot))
    return found.findings

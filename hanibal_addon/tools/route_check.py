"""Checks where emitters and targets are, and shows the outcome in the viewport."""

from collections.abc import Generator

import bpy

from ...sim_core.base.errors import Finding
from ...sim_core.simulation.route_survey import check_places
from ..bake.compiling import compile_kernels
from ..bake.route_guides.pins import show_findings
from ..bake.route_guides.route_meshes import PLANNING, are_routes_shown, show_survey
from ..blender.pending_data import building
from ..blender.progress import Progress
from ..exchange.read.scene import read_shot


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

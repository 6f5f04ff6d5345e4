"""Checks that agents can get from their emitters to their targets, and shows the result in the viewport."""

from collections.abc import Generator

from bpy.types import Scene

from ...sim_core.base.errors import Finding
from ...sim_core.simulation.route_survey import check_placement
from ..bake.compiling import compile_kernels
from ..bake.route_guides.pins import show_findings
from ..bake.route_guides.route_meshes import PLANNING, are_routes_shown, show_survey
from ..blender.job_data import tracking_new_data
from ..blender.progress import Progress
from ..exchange.read.scene import read_shot


def route_check_steps(
    scene: Scene, *, shows_routes: bool, is_interactive: bool
) -> Generator[Progress, None, list[Finding]]:
    """Checks the routes and returns the findings. Routes that are already shown are always redrawn."""
    with tracking_new_data() as (_, temporary):
        shot = (yield from read_shot(scene, temporary)).scene
        if is_interactive:
            yield from compile_kernels()
        yield PLANNING
    findings = show_survey(scene, shot) if shows_routes or are_routes_shown(scene) else check_placement(shot)
    show_findings(scene, findings)
    return findings

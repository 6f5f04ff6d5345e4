"""The part of `api` that checks and shows routes."""

from collections.abc import Generator

from ...sim_core.base.errors import Finding
from ...sim_core.base.stepwise import run_to_end
from ..bake.route_guides.pins import remove_findings
from ..bake.route_guides.route_meshes import remove_routes
from ..blender.progress import Progress
from ..tools.route_check import route_check_steps
from .arguments import editable_scene


def check_routes() -> list[Finding]:
    """Returns and pins the unreachable goals, and the emitters inside a wall or off the ground."""
    return run_to_end(check_in_steps(shows_routes=False, is_interactive=False))


def show_routes() -> list[Finding]:
    """Does `check_routes`, and also draws the walkable area, its edges and some routes."""
    return run_to_end(check_in_steps(shows_routes=True, is_interactive=False))


def hide_routes() -> None:
    """Removes what `show_routes` drew."""
    remove_routes(editable_scene())


def check_in_steps(*, shows_routes: bool, is_interactive: bool) -> Generator[Progress, None, list[Finding]]:
    """Returns the route check as steps, for the sidebar's timer. Not public."""
    return route_check_steps(editable_scene(), shows_routes=shows_routes, is_interactive=is_interactive)


def dismiss_findings() -> None:
    """Removes the last check's findings and pins. Not public."""
    remove_findings(editable_scene())

"""The part of `api` that checks and shows routes."""

from collections.abc import Generator

from ...sim_core.base.errors import Finding
from ...sim_core.base.stepwise import finished
from ..bake.route_guides.pins import remove_findings
from ..bake.route_guides.route_meshes import remove_routes
from ..blender.progress import Progress
from ..tools.route_check import check_steps
from .arguments import own_scene


def check_routes() -> list[Finding]:
    """Returns and pins the unreachable goals, and the emitters inside a wall or off the ground."""
    return finished(check_in_steps(shows_routes=False, is_interactive=False))


def show_routes() -> list[Finding]:
    """Does `check_routes`, and also draws the walkable area, its edges and some routes."""
    return finished(check_in_steps(shows_routes=True, is_interactive=False))


def hide_routes() -> None:
    """Removes what `show_routes` drew."""
    remove_routes(own_scene())


def check_in_steps(*, shows_routes: bool, is_interactive: bool) -> Generator[Progress, None, list[Finding]]:
    """Returns the route check as steps, for the sidebar's timer. Not public."""
    return check_steps(own_scene(), shows_routes=shows_routes, is_interactive=is_interactive)


def dismiss_findings() -> None:
    """Removes the last check's findings and pins. Not public."""
    remove_findings(own_scene())

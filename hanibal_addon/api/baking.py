"""The part of `api` that bakes, previews and clears, and checks the routes beforehand."""

import warnings
from collections.abc import Callable, Generator

from bpy.types import Object

from ...sim_core import Recording
from ...sim_core.base.errors import Finding, PlacementError
from ...sim_core.base.stepwise import run_to_end
from ..bake.edited_agents import EditedAgents
from ..bake.job import bake_steps, clear_bake, last_warnings, preview_steps
from ..bake.real_agents import refresh_proxy, suspend_proxy
from ..bake.route_check import remove_findings, route_check_steps
from ..bake.route_meshes import remove_routes
from ..blender.progress import Progress
from ..blender.stubs import current_scene
from ..outputs.baked_agents import agents_in
from .arguments import editable_scene
from .output import checked_output


def bake(output: str | None = None, *, discard_edits: bool = False) -> Recording:
    """Simulates the frame range, blocking, and replaces the last bake. Edited agents are set aside."""
    scene, kind = editable_scene(), checked_output(output)
    steps = bake_steps(scene, _warn_about, is_interactive=False, output=kind, discard_edits=discard_edits)
    recording = run_to_end(steps)
    refresh_proxy(scene)
    return _with_warnings(recording)


def preview() -> Recording:
    """Simulates, and shows stand-ins with their paths until `end_preview` or the next bake."""
    return _with_warnings(run_to_end(preview_steps(editable_scene(), _warn_about, is_interactive=False)))


def bake_in_steps(
    *,
    anyway: bool = False,
    is_interactive: bool = True,
    discard_edits: bool = False,
    on_edits: Callable[[EditedAgents], None] | None = None,
) -> Generator[Progress, None, Recording]:
    """Returns `bake` as steps for the sidebar's timer. It stops at a finding unless `anyway`. Not public."""
    react = _ignore_findings if anyway else _raise_findings
    return bake_steps(
        editable_scene(), react, is_interactive=is_interactive, discard_edits=discard_edits, on_edits=on_edits
    )


def preview_in_steps(*, is_interactive: bool) -> Generator[Progress, None, Recording]:
    """Returns `preview` as steps. It ignores findings, as a preview shows their effect. Not public."""
    return preview_steps(editable_scene(), _ignore_findings, is_interactive=is_interactive)


def clear(*, discard_edits: bool = False) -> None:
    """Removes the bake and any preview, and nothing else. Edited agents are set aside."""
    if warning := clear_bake(editable_scene(), discard_edits=discard_edits):
        warnings.warn(warning, stacklevel=2)


def agents() -> list[Object]:
    """Returns each rigged agent's root object, in agent order. From now on, none is left to the proxy."""
    suspend_proxy(current_scene(), True)
    return agents_in(current_scene())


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


def _with_warnings(result: Recording) -> Recording:
    """Issues the warnings of the last bake or preview, and returns `result`."""
    for note in last_warnings(current_scene()):
        warnings.warn(note, stacklevel=3)
    return result


def _ignore_findings(findings: list[Finding]) -> None:
    pass


def _raise_findings(findings: list[Finding]) -> None:
    if findings:
        raise PlacementError(findings[0]._replace(message=" ".join(map(str, findings))))


def _warn_about(findings: list[Finding]) -> None:
    for finding in findings:
        # The level skips the bake's two generators, `run_to_end` and `bake`, to reach the script's line.
        warnings.warn(finding.message, stacklevel=6)

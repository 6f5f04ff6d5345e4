"""Checks that agents can get to their targets and places, and marks each finding with a pin."""

from collections.abc import Generator, Sequence

import numpy as np
from bpy.types import Scene

from ...sim_core.base.errors import Finding
from ...sim_core.simulation.route_survey import check_placement
from ..blender.job_data import tracking_new_data
from ..blender.progress import Progress
from ..blender.units import metres_per_unit
from ..blender.viewport_aids import add_viewport_aid, remove_viewport_aids
from ..evaluation.checksums import Checksum, shows_edit
from ..exchange.common.place_objects import PlaceObjects, add_place_to_checksum
from ..exchange.read.scene import read_shot
from ..properties.access import objects_with_role, role_of, settings_of
from ..properties.environment import walking_table
from .compiling import compile_kernels
from .route_meshes import are_routes_shown, show_survey

PLANNING = Progress("Planning routes", 0)

_ROLES = ("EMITTER", "TARGET", "GROUND", "AREA", "OBSTACLE", "HERO", "ZONE", "ESCALATOR", "LANE", "CROSSING")
_NOT_FOR_ROUTES = ("properties", "brain", "preset", "character", "other_characters", "rate", "enter", "leave")
_PIN = "pin"
_ERROR, _WARNING = (1.0, 0.02, 0.02, 1.0), (1.0, 0.3, 0.0, 1.0)
MAX_PINS = 100
PIN_HEIGHT = 2.5  # metres
# A double pyramid on its point, in metres.
_VERTICES = np.array([[0, 0, 0], [0.4, 0, 2], [0, 0.4, 2], [-0.4, 0, 2], [0, -0.4, 2], [0, 0, PIN_HEIGHT]])
_FACES = np.array([[0, 2, 1], [0, 3, 2], [0, 4, 3], [0, 1, 4], [5, 1, 2], [5, 2, 3], [5, 3, 4], [5, 4, 1]])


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


def remove_findings(scene: Scene) -> None:
    """Clears the route check's list of findings, and removes their pins from the viewport."""
    remove_viewport_aids(scene, _PIN)
    settings_of(scene).check.findings.clear()


def show_findings(scene: Scene, findings: Sequence[Finding]) -> None:
    """Replaces the sidebar's findings and their pins, and stores the checksum of what was checked."""
    check = settings_of(scene).check
    remove_findings(scene)
    check.fingerprint = route_checksum(scene)
    for finding in findings:
        row = check.findings.add()
        row.name, row.role, row.message = finding.name, finding.role.upper(), finding.message
        row.is_error = finding.is_error
    spots = {(finding.name, finding.spot): finding.is_error for finding in findings}
    for (name, spot), is_error in list(spots.items())[:MAX_PINS]:
        add_pin(scene, _PIN, f"Problem: {name}", spot, is_error=is_error)


def add_pin(scene: Scene, kind: str, name: str, spot: Sequence[float], *, is_error: bool = False) -> None:
    """Adds a viewport aid of this kind that points at a spot, which is in metres, and shows its name."""
    vertices = (_VERTICES + spot) / metres_per_unit(scene)
    pin = add_viewport_aid(scene, kind, name, vertices, _FACES, _ERROR if is_error else _WARNING)
    # The spot may well be inside a wall.
    pin.show_name = pin.show_in_front = True


def route_checksum(scene: Scene) -> str:
    """Returns a checksum of everything that routes depend on."""
    checksum = Checksum()
    checksum.add(metres_per_unit(scene), walking_table(settings_of(scene).walking))
    for obj in objects_with_role(scene, *_ROLES):
        settings = getattr(settings_of(obj), "control" if role_of(obj) == "ZONE" else role_of(obj).lower())
        checksum.add(obj.name, checksum.object_values(obj), checksum.values(settings, _NOT_FOR_ROUTES))
    for light in objects_with_role(scene, "LIGHT"):
        # A bake adds keys to it, which are no edit.
        checksum.add(light.name, light.location[:], checksum.values(settings_of(light).light, ["state"]))
    for place, parts in PlaceObjects(scene).parts.items():
        add_place_to_checksum(checksum, place, parts)
    return str(checksum)


def is_route_check_stale(scene: Scene) -> bool:
    """Tells whether anything that routes depend on has changed since the last check."""
    return shows_edit(settings_of(scene).check.fingerprint, route_checksum(scene))

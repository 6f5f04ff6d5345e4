"""Stores the findings of the last route check for the sidebar, and marks each with a pin."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Scene

from ....sim_core.base.errors import Finding
from ...blender.units import metres_per_unit
from ...blender.viewport_aids import add_viewport_aid, remove_viewport_aids
from ...properties.access import settings_of
from .route_checksum import store_route_checksum

_PIN = "pin"
_ERROR, _WARNING = (1.0, 0.02, 0.02, 1.0), (1.0, 0.3, 0.0, 1.0)
_MAX_PINS = 100
# A double pyramid on its point, in metres.
_VERTICES = np.array([[0, 0, 0], [0.4, 0, 2], [0, 0.4, 2], [-0.4, 0, 2], [0, -0.4, 2], [0, 0, 2.5]])
_FACES = np.array([[0, 2, 1], [0, 3, 2], [0, 4, 3], [0, 1, 4], [5, 1, 2], [5, 2, 3], [5, 3, 4], [5, 4, 1]])


def remove_findings(scene: Scene) -> None:
    remove_viewport_aids(scene, _PIN)
    settings_of(scene).check.findings.clear()


def show_findings(scene: Scene, findings: Sequence[Finding]) -> None:
    """Replaces the stored findings and their pins."""
    check = settings_of(scene).check
    remove_findings(scene)
    store_route_checksum(scene)
    for finding in findings:
        row = check.findings.add()
        row.name, row.role, row.message = finding.name, finding.role.upper(), finding.message
        row.is_error = finding.is_error
    spots = {(finding.name, finding.spot): finding.is_error for finding in findings}
    for (name, spot), is_error in list(spots.items())[:_MAX_PINS]:
        vertices = (_VERTICES + spot) / metres_per_unit(scene)
        colour = _ERROR if is_error else _WARNING
        pin = add_viewport_aid(scene, _PIN, f"Problem: {name}", vertices, _FACES, colour)
        # The spot may well be inside a wall.
        pin.show_name = pin.show_in_front = True

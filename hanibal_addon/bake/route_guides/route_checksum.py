"""A checksum of what routes depend on. It tells when the shown routes and pins are out of date."""

from bpy.types import Scene

from ...blender.units import metres_per_unit
from ...evaluation import bulk_checksums
from ...evaluation.checksums import Checksum, shows_edit
from ...properties.access import objects_with_role, role_of, settings_of
from ...properties.environment import walking_table

_ROLES = ("EMITTER", "TARGET", "GROUND", "AREA", "OBSTACLE", "HERO", "ZONE")
_NOT_FOR_ROUTES = ("properties", "brain", "preset", "character", "other_characters", "rate", "enter", "leave")


def route_checksum(scene: Scene) -> str:
    checksum = Checksum()
    checksum.add(metres_per_unit(scene), walking_table(settings_of(scene).walking))
    for obj in objects_with_role(scene, *_ROLES):
        settings = getattr(settings_of(obj), "control" if role_of(obj) == "ZONE" else role_of(obj).lower())
        checksum.add(obj.name, checksum.object_values(obj), checksum.values(settings, _NOT_FOR_ROUTES))
    return str(checksum)


def store_route_checksum(scene: Scene) -> None:
    """Stores the checksum as the routes are checked."""
    # A script's edits may not have been reported yet.
    bulk_checksums.forget_all()
    settings_of(scene).check.fingerprint = route_checksum(scene)


def is_route_check_stale(scene: Scene) -> bool:
    """Tells whether anything that routes depend on has changed since the last check."""
    return shows_edit(settings_of(scene).check.fingerprint, route_checksum(scene))

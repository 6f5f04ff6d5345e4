"""A checksum of what routes depend on. It tells when the shown routes and pins are out of date."""

from bpy.types import Scene

from ...blender.units import metres_per_unit
from ...evaluation import bulk_checksums
from ...evaluation.checksums import Checksum, differs
from ...properties.access import role_of, settings_of, with_role
from ...properties.scenery import walking_in

_ROLES = ("EMITTER", "TARGET", "GROUND", "AREA", "OBSTACLE", "HERO", "ZONE")
_NOT_FOR_ROUTES = ("properties", "brain", "preset", "character", "other_characters", "rate", "enter", "leave")


def fingerprint_of(scene: Scene) -> str:
    checksum = Checksum()
    checksum.add(metres_per_unit(scene), walking_in(settings_of(scene).walking))
    for obj in with_role(scene, *_ROLES):
        settings = getattr(settings_of(obj), "control" if role_of(obj) == "ZONE" else role_of(obj).lower())
        checksum.add(obj.name, checksum.of_object(obj), checksum.values(settings, _NOT_FOR_ROUTES))
    return str(checksum)


def note_set(scene: Scene) -> None:
    """Stores the checksum as the routes are checked."""
    # A script's edits may not have been reported yet.
    bulk_checksums.forget_all()
    settings_of(scene).check.fingerprint = fingerprint_of(scene)


def has_set_changed(scene: Scene) -> bool:
    """Tells whether anything that routes depend on has changed since the last check."""
    return differs(settings_of(scene).check.fingerprint, fingerprint_of(scene))

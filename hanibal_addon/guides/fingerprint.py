"""A checksum of what routes depend on, quick enough to follow every edit. It tells when guides are stale."""

import zlib
from typing import Any

import bpy
import numpy as np

from ..properties.access import goals_of, role_of, settings_of, with_role
from ..properties.scenery import walking_in
from ..units import metres_per_unit

_ROLES = ("EMITTER", "TARGET", "GROUND", "AREA", "OBSTACLE", "HERO", "ZONE")
_MOST_VERTICES = 100_000  # a larger mesh is known by its count alone
_PLACING = ("location", "rotation_euler", "rotation_quaternion", "scale")


def fingerprint_of(scene: bpy.types.Scene) -> str:
    parts = [metres_per_unit(scene), walking_in(settings_of(scene).walking)]
    parts += [(obj.name, _settings(obj), _place(obj), _shape(obj)) for obj in with_role(scene, *_ROLES)]
    return str(zlib.crc32(repr(parts).encode(errors="replace")))


def _settings(obj: Any) -> list[Any]:
    role = role_of(obj)
    own = getattr(settings_of(obj), "control" if role == "ZONE" else role.lower())
    goals = [goal.name for goal in goals_of(own)] if role in ("EMITTER", "TARGET") else []
    return [
        role,
        goals,
        _plain_values(own),
        *(getattr(own, key, "") for key in ("placement", "effect", "heeded_by")),
    ]


def _place(obj: Any) -> list[Any]:
    """Leaves out what is animated, so that going to another frame changes nothing."""
    own = [] if obj.animation_data else [getattr(obj, name)[:] for name in _PLACING]
    return own + (_place(obj.parent) if obj.parent else [])


def _shape(obj: Any) -> list[Any]:
    modifiers = [] if obj.animation_data else list(map(_plain_values, obj.modifiers))
    vertices = obj.data.vertices if obj.type == "MESH" else ()
    places = np.zeros(3 * len(vertices) if len(vertices) <= _MOST_VERTICES else 0, np.float32)
    if len(places):
        obj.data.vertices.foreach_get("co", places)
    return [obj.empty_display_size, modifiers, len(vertices), zlib.crc32(places.tobytes())]


def _plain_values(owner: Any) -> list[Any]:
    return [
        getattr(owner, field.identifier)[:] if field.is_array else getattr(owner, field.identifier)
        for field in owner.bl_rna.properties
        if field.type in ("BOOLEAN", "INT", "FLOAT") and not (field.is_readonly or field.is_hidden)
        if field.identifier not in ("show_expanded", "is_active", "rate")
    ]

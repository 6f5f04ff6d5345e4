"""Finds the rows of properties that an object, a scene or a brain has."""

import bpy

from ...properties.access import role_of, settings_of
from ...properties.property_rows import HanibalProperty, PropertyRows


def row_lists(data: object) -> list[PropertyRows]:
    """Returns the lists of properties of an object, the scene or a brain. A marker has none."""
    if isinstance(data, bpy.types.NodeTree):
        return [data.properties]  # type: ignore[attr-defined]
    if isinstance(data, bpy.types.Scene):
        return [settings_of(data).world.properties]
    if not isinstance(data, bpy.types.Object):
        return []
    if role_of(data) == "EMITTER":
        return [settings_of(data).emitter.properties]
    return [settings_of(data).entity.properties, settings_of(data).entity.settings]


def row_named(data: object, name: str) -> HanibalProperty | None:
    """Returns the row of the property with this name, or None."""
    return next((rows[name] for rows in row_lists(data) if name in rows), None)

"""Writes an emitter's settings from the core's description of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ....sim_core.base.arrays import Floats
from ....sim_core.scene.model import Emitter
from ....sim_core.scene.placement import Curve, Density, Formation, Rate, SampleMapPoints, Volume
from ...blender.keyframes import replace_keys_from
from ...blender.stubs import mesh_data
from ...brain_editor.write import assign_brain
from ...properties.access import set_characters, set_goals, settings_of
from ...properties.declared import store_settings
from ...properties.property_rows import set_value
from ..common.brush_paint import store_paint
from ..common.images import new_image
from ..common.locks import store_lock
from ..common.new_objects import new_helper
from ..geometry.paint import FACING, UV, WEIGHTS
from ..geometry.shapes import in_metres
from ..read.keyed_properties import RATE_PATH
from .cues import Objects, Trees


def write_emitter(
    obj: Object, emitter: Emitter, trees: Trees, entities: Objects, characters: Objects, scale: float
) -> None:
    """Stores an emitter's settings on its object. `scale` takes metres to Blender's units."""
    settings, shape = settings_of(obj).emitter, emitter.shape
    # With no name stored, it gives way to an emitter that has this id already.
    settings.random_id, settings.settled_name, settings.count = emitter.id, "", emitter.count
    assign_brain(settings, emitter.brain, trees)
    store_settings(settings, emitter, scale)
    settings.groups = ", ".join(emitter.groups)
    set_goals(settings, [entities[name] for name in emitter.goals])
    weights = emitter.characters.items()
    set_characters(settings, {characters[name]: weight for name, weight in weights if name in characters})
    for name, value in emitter.properties.items():
        set_value(settings.properties, name, value, entities)
    match shape:
        case Volume():
            settings.placement = "VOLUME"
        case Curve():
            settings.placement = "CURVE"
            store_settings(settings, shape, scale)
        case Formation():
            write_formation(obj, shape, scale)
        case SampleMapPoints(name):
            settings.placement, settings.sample_map = "SAMPLE_MAP", entities[name]
    _write_facing(obj, emitter, entities, scale)
    if emitter.density:
        _write_density(obj, emitter.density, entities)
    if emitter.rate:
        write_rate(obj, emitter.rate)
    store_lock(obj, emitter.lock)
    store_paint(obj, emitter.paint, np.linalg.inv(in_metres(obj.matrix_basis, 1 / scale)))


def write_rides(
    obj: Object, emitter: Emitter, emitters: Objects, characters: Objects, entities: Objects
) -> list[str]:
    """Stores what an emitter rides. Returns a note if its field cannot say that."""
    settings, name = settings_of(obj).emitter, emitter.rides or ""
    herd = emitters.get(name) if name != emitter.name else None
    settings.rides = herd or characters.get(name) or entities.get(name)
    settings.bone = emitter.bone if herd or name in characters else ""
    if emitter.mount is None:
        return []
    return [f'Emitter "{obj.name}" rides all of "{name}" here. To ride one, parent it to that baked agent.']


def write_formation(obj: Object, formation: Formation, scale: float) -> None:
    """Gives an emitter object a formation's settings, position and heading."""
    settings = settings_of(obj).emitter
    settings.placement, obj.empty_display_type = "FORMATION", "ARROWS"
    store_settings(settings.formation, formation, scale)
    settings.formation.gap = [part * scale for part in formation.gap]
    obj.location = [part * scale for part in formation.position]
    obj.rotation_euler.z = formation.heading


def write_rate(obj: Object, rate: Rate) -> None:
    """Turns on an emitter's spawn rate and sets it, with keyframes if it changes over time."""
    settings = settings_of(obj).emitter
    settings.use_rate, settings.rate = True, rate.values[0]
    if len(rate.frames) > 1:
        replace_keys_from(obj, RATE_PATH, rate.frames, rate.values)


def write_face(obj: Object, face: Object | Sequence[float]) -> None:
    """Has an emitter's agents face an object, or a point in Blender's units, which gets an empty."""
    settings = settings_of(obj).emitter
    if not isinstance(face, Object):
        point, face = face, new_helper(obj, "focus")
        face.location = point
    settings.facing, settings.face = "OBJECT", face


def _write_facing(obj: Object, emitter: Emitter, entities: Objects, scale: float) -> None:
    settings, face = settings_of(obj).emitter, emitter.face
    if face:
        write_face(obj, entities[face] if isinstance(face, str) else [part * scale for part in face])
    elif emitter.faces_normal:
        settings.facing = "NORMAL"
    if emitter.heading is not None:
        object_angle = obj.rotation_euler.z if settings.facing == "GOAL" else 0
        settings.use_heading, settings.heading = True, emitter.heading - object_angle
    if emitter.normals is not None and obj.data:
        _add_attribute(obj, FACING, "FLOAT_VECTOR", emitter.normals)


def _write_density(obj: Object, density: Density, entities: Objects) -> None:
    settings = settings_of(obj).emitter.density
    settings.share, settings.channel = density.share, density.channel.upper()
    if density.map or density.picture or density.weights is not None:
        store_settings(settings, density)
    settings.map = entities.get(density.map or "")
    settings.image = new_image(f"{obj.name} density", density.picture) if density.picture else None
    if density.uv is not None:
        _add_attribute(obj, UV, "FLOAT2", density.uv)
    if density.weights is not None:
        settings.attribute = WEIGHTS
        _add_attribute(obj, WEIGHTS, "FLOAT", density.weights)


def _add_attribute(obj: Object, name: str, kind: Any, values: Floats) -> None:
    attribute: Any = mesh_data(obj).attributes.new(name, kind, "POINT")
    attribute.data.foreach_set("value" if values.ndim == 1 else "vector", values.astype(np.float32).ravel())

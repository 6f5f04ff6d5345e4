"""An emitter's settings, from the core's description of it."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ....sim_core.scene.model import Emitter
from ....sim_core.scene.placement import Curve, Density, Formation, Rate, Sampled, Volume
from ...blender.keyframes import key_onward
from ...brain_editor.write import give_brain
from ...properties.access import set_characters, set_goals, settings_of
from ...properties.declared import store_settings
from ...properties.rows import set_value
from ..common.images import new_image
from ..common.locks import store_lock
from ..geometry.paint import FACING, UV, WEIGHTS
from ..read.keyed_properties import RATE


def write_emitter(
    obj: Any,
    emitter: Emitter,
    trees: dict[str, Any],
    entities: Mapping[str, Any],
    characters: Mapping[str, Any],
    scale: float,
) -> None:
    """`scale` takes metres to Blender's units."""
    settings, shape = settings_of(obj).emitter, emitter.shape
    # Unsettled, it gives way to an emitter that has this id already.
    settings.random_id, settings.settled_name, settings.count = emitter.id, "", emitter.count
    give_brain(settings, emitter.brain, trees)
    store_settings(settings, emitter, scale)
    settings.groups = ", ".join(emitter.groups)
    set_goals(settings, [entities[name] for name in emitter.goals])
    set_characters(
        settings,
        {characters[name]: weight for name, weight in emitter.characters.items() if characters[name]},
    )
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
        case Sampled(name):
            settings.placement, settings.sample_map = "SAMPLE_MAP", entities[name]
    _write_facing(obj, emitter, entities, scale)
    if emitter.density:
        _write_density(obj, emitter.density, entities)
    if emitter.rate:
        write_rate(obj, emitter.rate)
    store_lock(obj, emitter.lock)


def write_formation(obj: Any, formation: Formation, scale: float) -> None:
    settings = settings_of(obj).emitter
    own, settings.placement, obj.empty_display_type = settings.formation, "FORMATION", "ARROWS"
    store_settings(own, formation, scale)
    own.gap, obj.location = ([part * scale for part in each] for each in (formation.gap, formation.position))
    obj.rotation_euler.z = formation.heading


def write_rate(obj: Any, rate: Rate) -> None:
    settings = settings_of(obj).emitter
    settings.use_rate, settings.rate = True, rate.values[0]
    if len(rate.frames) > 1:
        key_onward(obj, RATE, rate.frames, rate.values)


def write_face(obj: Any, face: Any) -> None:
    """An object, or a point in Blender's units, which gets an empty."""
    settings = settings_of(obj).emitter
    if not isinstance(face, bpy.types.Object):
        point, face = face, bpy.data.objects.new(f"{obj.name} focus", None)
        face.location = point
        obj.users_collection[0].objects.link(face)
    settings.facing, settings.face = "OBJECT", face


def _write_facing(obj: Any, emitter: Emitter, entities: Mapping[str, Any], scale: float) -> None:
    settings, face = settings_of(obj).emitter, emitter.face
    if face:
        write_face(obj, entities[face] if isinstance(face, str) else [part * scale for part in face])
    elif emitter.faces_normal:
        settings.facing = "NORMAL"
    if emitter.heading is not None:
        own_turn = obj.rotation_euler.z if settings.facing == "GOAL" else 0
        settings.use_heading, settings.heading = True, emitter.heading - own_turn
    if emitter.normals is not None and obj.data:
        _add_attribute(obj, FACING, "FLOAT_VECTOR", emitter.normals)


def _write_density(obj: Any, density: Density, entities: Mapping[str, Any]) -> None:
    own = settings_of(obj).emitter.density
    own.share, own.channel, own.map = density.share, density.channel.upper(), entities.get(density.map or "")
    own.image = density.picture and new_image(f"{obj.name} density", density.picture)
    if density.uv is not None:
        _add_attribute(obj, UV, "FLOAT2", density.uv)
    if density.weights is not None:
        own.attribute = WEIGHTS
        _add_attribute(obj, WEIGHTS, "FLOAT", density.weights)


def _add_attribute(obj: Any, name: str, kind: str, values: Floats) -> None:
    data = obj.data.attributes.new(name, kind, "POINT").data
    data.foreach_set("value" if values.ndim == 1 else "vector", values.astype(np.float32).ravel())

"""Writes outcomes as objects, and what may vary as the Director's list."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ....sim_core.base.values import Range
from ....sim_core.scene.model import Scene
from ....sim_core.scene.outcomes import Camera, Outcome, SearchSettings
from ...blender.keyframes import replace_keys_from
from ...properties.access import role_of, settings_of
from ...properties.declared import store_settings
from ...properties.director import director_of
from ..common.new_objects import link_with_role
from ..geometry.poses import key_transform
from ..read.cameras import render_aspect
from ..read.director_parameters import Variable, add_varied
from .cues import Objects, write_selection

_ABOVE, _APART = 2.5, 0.6  # metres: over the heads, and from one outcome's name to the next
_SENSOR = 36.0  # millimetres


def write_director(
    shot: Scene, scene: bpy.types.Scene, owners: dict[str, Any], collection: Collection, scale: float
) -> list[str]:
    """Writes outcomes and variables. `owners` has the new data by kind and name. Returns notes on misfits."""
    for outcome in shot.outcomes:
        obj = write_outcome(outcome, owners["emitter"], owners["entity"], collection, scale)
        if camera := outcome.camera:
            settings = settings_of(obj).outcome
            settings.camera = _new_camera(f"{outcome.name} camera", camera, collection, scale)
            settings.aspect = 0 if math.isclose(camera.aspect, render_aspect(scene)) else camera.aspect
        move_to_subject(obj, scene, scale)
    notes = []
    for varied in shot.varied:
        if data := owners[varied.owner].get(varied.name):
            variable = Variable(data, varied.is_setting, varied.what)
            unit = scale if variable.is_length else 1
            add_varied(scene, variable, Range(*(end * unit for end in varied.range)), varied.step * unit)
        else:
            notes.append(f'"{varied}" cannot vary here: its {varied.owner} is missing, or is a preset.')
    if shot.outcomes or shot.varied or shot.effort != SearchSettings():
        store_settings(director_of(scene), shot.effort)
    return notes


def write_outcome(
    outcome: Outcome, emitters: Objects, entities: Objects, collection: Collection, scale: float
) -> Object:
    """Creates an outcome's object, without its camera. `scale` takes metres to Blender's units."""
    obj = link_with_role(bpy.data.objects.new(outcome.name, None), "OUTCOME", collection)
    obj.empty_display_type, obj.empty_display_size, obj.show_name = "SINGLE_ARROW", _APART * scale, True
    settings, least, most = settings_of(obj).outcome, outcome.least, outcome.most
    store_settings(settings, outcome, scale)
    settings.kind, settings.over = outcome.kind.upper(), outcome.over.upper()
    settings.measure, settings.state, settings.region = outcome.measure, outcome.state, outcome.region
    if outcome.frames:
        settings.frame, settings.last = outcome.frames
        settings.when = "FRAME" if settings.frame == settings.last else "RANGE"
    # All are filled in, so that another choice in the panel starts from these.
    ends = [end for end in (least, most) if end is not None] or [0.0]
    settings.least, settings.most, settings.value = ends[0], ends[-1], (ends[0] + ends[-1]) / 2
    if least is None:
        settings.wanted = "NOTHING" if most is None else "AT_MOST"
    else:
        settings.wanted = "AT_LEAST" if most is None else "VALUE" if least == most else "BETWEEN"
    write_selection(settings, outcome.selection, emitters, entities)
    if isinstance(outcome.place, tuple):
        obj.location = [part * scale for part in outcome.place]
    else:
        settings.place = entities.get(outcome.place or "")
    return obj


def move_to_subject(obj: Object, scene: bpy.types.Scene, scale: float) -> None:
    """Moves an outcome above what it measures, clear of the others. One that is itself the place stays."""
    settings = settings_of(obj).outcome
    if settings.kind == "REACHES" and not settings.place:
        return
    camera = (settings.camera or scene.camera) if settings.kind == "IN_FRAME" else None
    subject = settings.place or settings.zone or camera or scene.objects.get(settings.group)
    # A new object has no world matrix yet.
    position = subject and (subject.matrix_world.translation if subject.parent else subject.location)
    location = np.array(position if subject else scene.cursor.location)
    location[2] += (_APART if camera else _ABOVE) * scale
    others = [other.location[:] for other in scene.objects if role_of(other) == "OUTCOME" and other != obj]
    while any(math.dist(location, other) < _APART * scale / 2 for other in others):
        location[2] += _APART * scale
    obj.location = location.tolist()


def _new_camera(name: str, camera: Camera, collection: Collection, scale: float) -> Object:
    data = bpy.data.cameras.new(name)
    is_ortho = camera.is_orthographic
    data.sensor_fit = "HORIZONTAL"
    if not is_ortho.all():
        data.lens = _SENSOR / camera.width[~is_ortho][0]
    # The sensor is keyed rather than the lens, since the width follows that in a straight line.
    for path, values, rows in (
        ("sensor_width", camera.width * data.lens, ~is_ortho),
        ("ortho_scale", camera.width * scale, is_ortho),
        ("shift_x", camera.shift[:, 0], slice(None)),
        ("shift_y", camera.shift[:, 1], slice(None)),
    ):
        if len(values[rows]):
            setattr(data, path, values[rows][0])
            if np.ptp(values[rows]):
                replace_keys_from(data, path, camera.frames[rows], values[rows])
    for row in np.flatnonzero(np.append(True, np.diff(is_ortho)))[::-1]:
        data.type = "ORTHO" if is_ortho[row] else "PERSP"
        if is_ortho.any() and not is_ortho.all():
            data.keyframe_insert("type", frame=camera.frames[row])
    obj = bpy.data.objects.new(name, data)
    collection.objects.link(obj)
    angles = np.unwrap(camera.rotation, axis=0)
    key_transform(obj, camera.frames, camera.position * scale, angles, np.ones_like(angles))
    return obj

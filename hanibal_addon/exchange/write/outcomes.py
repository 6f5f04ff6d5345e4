"""Outcomes as objects, and what may vary as the scene's list."""

import math
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ....sim_core.base.values import Range
from ....sim_core.scene.model import Scene
from ....sim_core.scene.outcomes import Camera, Effort, Outcome
from ...blender.keyframes import key_onward
from ...properties.access import role_of, settings_of
from ...properties.declared import store_settings
from ...properties.director import director_of
from ..common.create import link_control
from ..geometry.poses import place_by_keys
from ..read.cameras import render_aspect
from ..read.director_parameters import Variable, mark
from .cues import Objects, write_selection

_ABOVE, _APART = 2.5, 0.6  # metres: over the heads, and from one outcome's name to the next
_SENSOR = 36.0  # millimetres


def write_director(
    shot: Scene, scene: Any, owners: Mapping[str, Objects], collection: Any, scale: float
) -> list[str]:
    """`owners` has the new data by kind and name. Returns notes on what could not be matched."""
    for outcome in shot.outcomes:
        obj = write_outcome(outcome, owners["emitter"], owners["entity"], collection, scale)
        if camera := outcome.camera:
            own = settings_of(obj).outcome
            own.camera = _new_camera(f"{outcome.name} camera", camera, collection, scale)
            own.aspect = 0 if math.isclose(camera.aspect, render_aspect(scene)) else camera.aspect
        put_by_its_subject(obj, scene, scale)
    notes = []
    for varied in shot.varied:
        if data := owners[varied.owner].get(varied.name):
            variable = Variable(data, varied.is_setting, varied.what)
            unit = scale if variable.is_length else 1
            mark(scene, variable, Range(*(end * unit for end in varied.range)), varied.step * unit)
        else:
            notes.append(f'"{varied}" cannot vary here: its {varied.owner} is missing, or is a preset.')
    if shot.outcomes or shot.varied or shot.effort != Effort():
        store_settings(director_of(scene), shot.effort)
    return notes


def write_outcome(
    outcome: Outcome, emitters: Objects, entities: Objects, collection: Any, scale: float
) -> Any:
    """Without its camera. `scale` takes metres to Blender's units."""
    obj: Any = link_control(bpy.data.objects.new(outcome.name, None), "OUTCOME", collection)
    obj.empty_display_type, obj.empty_display_size, obj.show_name = "SINGLE_ARROW", _APART * scale, True
    own, least, most = settings_of(obj).outcome, outcome.least, outcome.most
    store_settings(own, outcome, scale)
    own.kind, own.over = outcome.kind.upper(), outcome.over.upper()
    own.measure, own.state, own.region = outcome.measure, outcome.state, outcome.region
    if outcome.frames:
        own.frame, own.last = outcome.frames
        own.when = "FRAME" if own.frame == own.last else "RANGE"
    # All are filled in, so that another choice in the panel starts from these.
    ends = [end for end in (least, most) if end is not None] or [0.0]
    own.least, own.most, own.value = ends[0], ends[-1], (ends[0] + ends[-1]) / 2
    if least is None:
        own.wanted = "NOTHING" if most is None else "AT_MOST"
    else:
        own.wanted = "AT_LEAST" if most is None else "VALUE" if least == most else "BETWEEN"
    write_selection(own, outcome.selection, emitters, entities)
    if isinstance(outcome.place, tuple):
        obj.location = [part * scale for part in outcome.place]
    else:
        own.place = entities.get(outcome.place or "")
    return obj


def put_by_its_subject(obj: Any, scene: Any, scale: float) -> None:
    """Clear of other outcomes' names. One that is itself the place to reach stays."""
    own = settings_of(obj).outcome
    if own.kind == "REACHES" and not own.place:
        return
    camera = (own.camera or scene.camera) if own.kind == "IN_FRAME" else None
    subject = own.place or own.zone or camera or scene.objects.get(own.group)
    spot = _place_of(subject) if subject else np.array(scene.cursor.location)
    spot[2] += (_APART if camera else _ABOVE) * scale
    others = [each.location for each in scene.objects if role_of(each) == "OUTCOME" and each != obj]
    while any(math.dist(spot, other) < _APART * scale / 2 for other in others):
        spot[2] += _APART * scale
    obj.location = spot.tolist()


def _place_of(obj: Any) -> Any:
    # A new object has no world matrix yet.
    return np.array(obj.matrix_world.translation if obj.parent else obj.location)


def _new_camera(name: str, camera: Camera, collection: Any, scale: float) -> Any:
    data: Any = bpy.data.cameras.new(name)
    is_flat = camera.is_orthographic
    data.sensor_fit = "HORIZONTAL"
    if not is_flat.all():
        data.lens = _SENSOR / camera.width[~is_flat][0]
    # The sensor is keyed rather than the lens, since the width follows that in a straight line.
    for path, values, rows in (
        ("sensor_width", camera.width * data.lens, ~is_flat),
        ("ortho_scale", camera.width * scale, is_flat),
        ("shift_x", camera.shift[:, 0], slice(None)),
        ("shift_y", camera.shift[:, 1], slice(None)),
    ):
        if len(values[rows]):
            setattr(data, path, values[rows][0])
            if np.ptp(values[rows]):
                key_onward(data, path, camera.frames[rows], values[rows])
    for row in np.flatnonzero(np.append(True, np.diff(is_flat)))[::-1]:
        data.type = "ORTHO" if is_flat[row] else "PERSP"
        if is_flat.any() and not is_flat.all():
            data.keyframe_insert("type", frame=camera.frames[row])
    obj = bpy.data.objects.new(name, data)
    collection.objects.link(obj)
    turns = np.unwrap(camera.rotation, axis=0)
    place_by_keys(obj, camera.frames, camera.position * scale, turns, np.ones_like(turns))
    return obj

"""Creates the objects of lanes, traffic lights and crossings."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Collection, Object

from ....sim_core.animation.playback.key_reduction import CONSTANT, Keyframes
from ....sim_core.scene.model import Scene
from ....sim_core.scene.placement import Curve, OnLanes
from ....sim_core.scene.traffic import Crossing, Lane, Light, LightState
from ...blender.keyframes import ensure_curve, write_keys
from ...properties.access import settings_of
from ...properties.declared import store_settings
from ..common.new_objects import new_role_object
from ..read.traffic import STATE_PATH
from .cues import Objects

_EMPTY_SIZE = 0.8  # metres


def write_traffic(shot: Scene, emitters: Objects, collection: Collection, scale: float) -> None:
    """Adds a scene's lanes, lights and crossings, and gives its emitters their lanes."""
    lanes = {}
    for lane in shot.lanes:
        lanes[lane.name] = new_role_object(lane.name, "LANE", Curve(lane.points), collection, scale)
        write_lane(lanes[lane.name], lane)
    for light in shot.lights:
        obj = new_marker(light.name, "LIGHT", light.position, collection, scale)
        write_light(obj, light, lanes.get(light.lane or ""))
    for crossing in shot.crossings:
        new_crossing_object(crossing, collection, scale)
    for emitter in shot.emitters:
        if isinstance(emitter.shape, OnLanes):
            write_lanes_of(emitters[emitter.name], [lanes[name] for name in emitter.shape.lanes])


def new_marker(
    name: str, role: str, position: Sequence[float], collection: Collection, scale: float
) -> Object:
    """Creates an empty with a role. `scale` takes metres, such as its position, to Blender's units."""
    obj = new_role_object(name, role, None, collection)
    obj.location, obj.empty_display_size = [part * scale for part in position], _EMPTY_SIZE * scale
    return obj


def new_crossing_object(crossing: Crossing, collection: Collection, scale: float) -> Object:
    obj = new_marker(crossing.name, "CROSSING", crossing.position, collection, scale)
    store_settings(settings_of(obj).crossing, crossing)
    return obj


def write_lane(obj: Object, lane: Lane) -> None:
    store_settings(settings_of(obj).lane, lane)
    settings_of(obj).lane.used_by = ", ".join(lane.used_by)


def write_light(obj: Object, light: Light, lane: Object | None) -> None:
    """Stores a light's settings on its object, with its states as keys."""
    settings = settings_of(obj).light
    store_settings(settings, light)
    settings.lane, settings.use_state = lane, light.keys is not None
    if keys := light.keys:
        settings.state = LightState(keys.states[0]).name
        curve = ensure_curve(obj, STATE_PATH)
        curve.keyframe_points.clear()
        write_keys(curve, Keyframes(keys.frames, keys.states * 1.0, np.full(len(keys.frames), CONSTANT)))


def write_lanes_of(obj: Object, lanes: Sequence[Object]) -> None:
    """Has an emitter's vehicles start on these lanes, or with none on all."""
    emitter = settings_of(obj).emitter
    emitter.placement, emitter.lane = "LANES", lanes[0] if lanes else None
    emitter.other_lanes.clear()
    for lane in lanes[1:]:
        emitter.other_lanes.add().lane = lane

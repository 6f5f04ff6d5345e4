"""Keys what each traffic light shows, as custom properties that materials read with no add-on."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object, Scene

from ...sim_core.animation.playback.key_reduction import CONSTANT, Keyframes
from ...sim_core.base.arrays import Ints
from ...sim_core.scene import model
from ...sim_core.scene.traffic import LightState
from ...sim_core.scene_file.common.table import normalize_name
from ...sim_core.traffic.lights import light_states
from ..blender import versions
from ..blender.bake_marks import is_baked
from ..blender.keyframes import ensure_curve, remove_curve, write_keys
from ..properties.access import objects_with_role, public_name
from .shader_nodes import all_nodes

# Each is 1 while the light shows that state, and otherwise 0.
LAMP_PROPERTIES = {state: f"hanibal_{state.name.lower()}" for state in LightState}


def write_light_keys(scene: Scene, shot: model.Scene) -> None:
    """Replaces the keys on the scene's lights, and on those of their children that have a lamp's material."""
    states = light_states(shot)
    for obj, light in _lamps_in(scene):
        if (shown := states.get(normalize_name(public_name(light)))) is not None:
            _write_states(obj, shown, shot.first_frame)


def remove_light_keys(scene: Scene) -> None:
    for obj, _ in _lamps_in(scene):
        for name in (name for name in LAMP_PROPERTIES.values() if obj.get(name) is not None):
            remove_curve(obj, f'["{name}"]')
            del obj[name]
            obj.update_tag()


def _lamps_in(scene: Scene) -> Iterator[tuple[Object, Object]]:
    """Yields each object that shows a light's state and can be keyed, with that light."""
    lights = set(objects_with_role(scene, "LIGHT"))
    for obj in scene.objects if lights else ():
        light: Object | None = obj
        while light and light not in lights:
            light = light.parent
        if light and obj.is_editable and not is_baked(obj) and (obj == light or _may_show_state(obj)):
            yield obj, light


def _may_show_state(obj: Object) -> bool:
    nodes = (node for slot in obj.material_slots for node in all_nodes(slot.material))
    names = {getattr(node, "attribute_name", "") for node in nodes}
    return bool(obj.instance_collection) or not names.isdisjoint(LAMP_PROPERTIES.values())


def _write_states(obj: Object, states: Ints, first_frame: int) -> None:
    player = obj.animation_data
    # A linked duplicate shares its original's action, and shows other states.
    if player and player.action and (player.action.users > 1 or not player.action.is_editable):
        versions.make_action_single_user(player)
    for state, name in LAMP_PROPERTIES.items():
        values = (states == state).astype(float)
        frames = np.flatnonzero(np.diff(values, prepend=-1))
        obj[name] = float(values[0])
        curve = ensure_curve(obj, f'["{name}"]')
        curve.keyframe_points.clear()
        write_keys(
            curve,
            Keyframes(frames * 1.0, values[frames], np.full(len(frames), CONSTANT)),
            first_frame=first_frame,
        )
    obj.update_tag(refresh={"OBJECT", "TIME"})

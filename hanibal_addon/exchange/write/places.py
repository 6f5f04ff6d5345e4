"""Creates the objects of places and of their slots."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.base.values import Range
from ....sim_core.scene.placement import Curve
from ....sim_core.scene.places import Place
from ...blender.stubs import current_scene
from ...properties.access import set_goals, settings_of
from ...properties.declared import store_settings, store_values
from ...properties.environment import HanibalPlace
from ..common.new_objects import link_with_role, new_helper, new_role_object
from .cues import Objects

_PLACE_SIZE, _SLOT_SIZE = 0.4, 0.15  # metres


def new_place_empty(name: str, location: Sequence[float], collection: Collection, scale: float) -> Object:
    """Creates a place that has no shape. `scale` takes metres, such as its location, to Blender's units."""
    obj = new_role_object(name, "PLACE", None, collection)
    obj.location, obj.empty_display_size = [part * scale for part in location], _PLACE_SIZE * scale
    return obj


def new_place_object(place: Place, collection: Collection, scale: float) -> Object:
    """Creates a place with its shape and its slots."""
    headings = np.zeros(max(len(place.points), 1)) if place.headings is None else place.headings
    if place.curve is not None:
        obj = new_role_object(place.name, "PLACE", Curve(place.curve), collection, scale)
        settings_of(obj).place.turn = 0 if len(place.points) else headings[0]
    elif len(place.points) == 1 and place.seat_heights is None:
        obj = new_place_empty(place.name, place.points[0], collection, scale)
        obj.rotation_euler.z = headings[0]
        return obj
    else:
        # An origin that is exact in 32 bits costs the slots no precision.
        obj = new_place_empty(place.name, np.round(place.points.mean(axis=0) * 8) / 8, collection, scale)
    add_slots(obj, obj.matrix_basis, place.points, headings, place.seat_heights, scale)
    return obj


def add_slots(
    place: Object,
    matrix: Matrix,
    points: Floats,
    headings: Floats,
    heights: Floats | None,
    scale: float,
    existing: int = 0,
) -> list[Object]:
    """Creates slots at points in the set, as children of a place whose world matrix is `matrix`."""
    is_queue = settings_of(place).place.kind == "QUEUE" or place.type == "CURVE"
    # Their names give their order, and Blender cuts a long one short.
    stem = f"{place.name.encode()[:40].decode(errors='ignore')} {'counter' if is_queue else 'slot'}"
    slots, digits = [], max(len(str(len(points))), 2)
    homes = (each for each in place.users_collection if each.is_editable and not each.override_library)
    collection = next(homes, current_scene().collection)
    for index, point in enumerate(points * scale):
        slot = bpy.data.objects.new(f"{stem} {existing + index + 1:0{digits}}", None)
        slot.parent = place
        slot.matrix_parent_inverse = matrix.inverted_safe()
        slot.location, slot.rotation_euler.z = point, headings[index]
        slot.empty_display_type, slot.empty_display_size = "SPHERE", _SLOT_SIZE * scale
        slots.append(link_with_role(slot, "SLOT", collection))
        if heights is not None:
            settings_of(slot).place.use_seat_height = True
            store_values(settings_of(slot).place, Place, {"seat_height": heights[index]})
    return slots


def write_place(obj: Object, place: Place, entities: Objects, scale: float) -> None:
    """Stores a place's settings on its object. `entities` has all that it can name."""
    settings = settings_of(obj).place
    store_settings(settings, place, scale)
    store_visit(settings, place.stay, place.used_by, place.clips)
    settings.served_by = ", ".join(place.served_by)
    set_goals(settings, [entities[name] for name in place.next])
    if isinstance(place.face, str):
        settings.facing, settings.face = "OBJECT", entities[place.face]
    elif place.face is not None:
        settings.facing, settings.face = "OBJECT", (focus := new_helper(obj, "focus"))
        focus.location = [part * scale for part in place.face]
    elif (place.headings is None) != (place.kind in ("queue", "chat", "stop")):
        settings.facing = "FREE" if place.headings is None else "TURNED"


def store_visit(
    settings: HanibalPlace, stay: Range | None, used_by: Sequence[str], clips: Sequence[str]
) -> None:
    """Stores how long a place's visitors stay, who they may be, and what they play."""
    settings.use_stay, settings.used_by = stay is not None, ", ".join(used_by)
    if stay is not None:
        settings.stay_min, settings.stay_max = stay
    settings.clip = clips[0] if clips else ""
    settings.other_clips.clear()
    for clip in clips[1:]:
        settings.other_clips.add().clip = clip

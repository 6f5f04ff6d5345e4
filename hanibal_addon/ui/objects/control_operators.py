"""Adding maps, fields, sample maps, steered entities, zones and guides, and locking a crowd."""

from typing import Any

import bpy
import numpy as np

from ... import api
from ...api.arguments import active_collection
from ...blender.props import EnumProperty
from ...blender.units import metres_per_unit
from ...exchange.common.polylines import new_curve
from ...properties.access import CONTROLS, role_of, settings_of
from ...properties.groups import ROLES
from ..common.base import Action, select_only
from .paint_operators import blank_image

_SIZE, ZONE_SIZE = 12, 4  # metres
_BEND = np.array([[-6.0, 0, 0], [-2, 1.5, 0], [2, -1.5, 0], [6, 0, 0]])


def free_curve(context: Any) -> Any:
    """The selected curve, if it has no role yet."""
    obj = context.active_object
    is_free = obj and obj.type == "CURVE" and obj.select_get() and role_of(obj) == "NONE" and obj.is_editable
    return obj if is_free else None


def new_bend(context: Any, name: str) -> Any:
    obj = bpy.data.objects.new(name, new_curve(name, _BEND / metres_per_unit(context.scene), is_smooth=True))
    obj.location, obj.hide_render = context.scene.cursor.location, True
    active_collection().objects.link(obj)
    return obj


class HANIBAL_OT_add_control(Action):
    """Add a map, a field, a steered entity, a zone or a guide, at the 3D cursor"""

    bl_idname = "hanibal.add_control"
    bl_label = "Add Control"

    role = EnumProperty(
        name="Kind",
        description="Which control to add",
        items=[(role, role.replace("_", " ").title(), ROLES[role].note) for role in CONTROLS],
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        uses = ". A selected curve is used for it" if properties.role in ("FIELD", "GUIDE", "STEERED") else ""
        return f"Add one at the 3D cursor. {ROLES[properties.role].note}{uses}"

    def act(self, context: Any) -> None:
        unit, place, curve = (
            1 / metres_per_unit(context.scene),
            context.scene.cursor.location,
            free_curve(context),
        )
        match self.role:
            case "MAP":
                obj = api.add_map(blank_image("Map"), place, _SIZE * unit)
            case "SAMPLE_MAP":
                obj = api.add_sample_map(blank_image("Sample Map", has_disc=True), place, _SIZE * unit)
            case "FIELD":
                obj = api.add_field([curve] if curve else [], place, _SIZE * unit)
            case "STEERED":
                obj = api.add_steered(curve, place)
            case "ZONE":
                obj = api.add_zone("trigger", place, ZONE_SIZE * unit)
            case _:
                obj = api.add_guide(curve or new_bend(context, "Guide"))
        select_only(context, obj)


class HANIBAL_OT_lock_crowd(Action):
    """Replay this emitter's crowd as in the last bake, and simulate others round it; or no longer"""

    bl_idname = "hanibal.lock_crowd"
    bl_label = "Lock Crowd"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        obj = context.active_object
        if not obj or role_of(obj) != "EMITTER" or not obj.is_editable:
            return "Select an emitter of this file"
        is_possible = settings_of(obj).emitter.lock or settings_of(context.scene).recording
        return None if is_possible else "Bake first, with Keep for Debugger turned on"

    def act(self, context: Any) -> None:
        obj = context.active_object
        (api.unlock if settings_of(obj).emitter.lock else api.lock)(obj)


CLASSES = (HANIBAL_OT_add_control, HANIBAL_OT_lock_crowd)

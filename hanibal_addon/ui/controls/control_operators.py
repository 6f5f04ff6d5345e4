"""Adding maps, fields, sample maps, steered entities, zones, guides, alarms and blasts."""

import bpy
import numpy as np
from bpy.types import Object, OperatorProperties

from ... import api
from ...api.arguments import active_collection
from ...api.controls import add_panic
from ...blender.props import EnumProperty
from ...blender.stubs import Context
from ...blender.units import metres_per_unit
from ...exchange.common.polylines import new_curve
from ...properties.access import CONTROLS, role_of
from ...properties.object_and_scene import ROLES
from ..common.base import BaseOperator, polled_object, select_only
from .paint_operators import blank_image

_SIZE, ZONE_SIZE = 12, 4  # metres
_S_CURVE = np.array([[-6.0, 0, 0], [-2, 1.5, 0], [2, -1.5, 0], [6, 0, 0]])
_ROLE_ITEMS = [(role, role.replace("_", " ").title(), ROLES[role].note) for role in CONTROLS]


def selected_curve_without_role(context: Context) -> Object | None:
    """Returns the active object if it is a selected curve that has no role yet."""
    obj = context.active_object
    is_free = obj and obj.type == "CURVE" and obj.select_get() and role_of(obj) == "NONE" and obj.is_editable
    return obj if is_free else None


def add_s_curve(context: Context, name: str) -> Object:
    """Adds an S-shaped curve at the 3D cursor, for the artist to reshape."""
    curve = new_curve(name, _S_CURVE / metres_per_unit(context.scene), is_smooth=True)
    obj = bpy.data.objects.new(name, curve)
    obj.location, obj.hide_render = context.scene.cursor.location, True
    active_collection().objects.link(obj)
    return obj


def _add_control(context: Context, role: str) -> Object:
    unit, location = 1 / metres_per_unit(context.scene), context.scene.cursor.location[:]
    curve = selected_curve_without_role(context)
    match role:
        case "MAP":
            return api.add_map(blank_image("Map"), location, _SIZE * unit)
        case "SAMPLE_MAP":
            return api.add_sample_map(blank_image("Sample Map", has_disc=True), location, _SIZE * unit)
        case "FIELD":
            return api.add_field([curve] if curve else [], location, _SIZE * unit)
        case "STEERED":
            return api.add_steered(curve, location)
        case "ZONE":
            return api.add_zone("trigger", location, ZONE_SIZE * unit)
        case "ALARM":
            return api.add_alarm(location)
        case "BLAST":
            return api.add_blast(location)
    return api.add_guide(curve or add_s_curve(context, "Guide"))


class HANIBAL_OT_add_control(BaseOperator):
    """Add a map, a field, a steered entity, a zone, a guide, an alarm or a blast, at the 3D cursor"""

    bl_label = "Add Control"

    role = EnumProperty("Kind", "Which control to add", items=_ROLE_ITEMS)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        uses = ". A selected curve is used for it" if properties.role in ("FIELD", "GUIDE", "STEERED") else ""
        return f"Add one at the 3D cursor. {ROLES[properties.role].note}{uses}"

    def run(self, context: Context) -> None:
        select_only(context, _add_control(context, self.role))


class HANIBAL_OT_add_panic(BaseOperator):
    """Make those just outside this blast stagger, and add an alarm with it from which the crowd flees"""

    bl_label = "Add Panic"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        blast = context.active_object
        return None if blast and role_of(blast) == "BLAST" else "Select a blast"

    def run(self, context: Context) -> None:
        add_panic(polled_object(context))

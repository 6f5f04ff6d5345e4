"""The panel for the active object: its role, and that role's settings."""

from typing import Any

from ..bake_mark import is_baked
from ..characters.puppet import GAITS
from ..properties.access import role_of, settings_of
from .base import SidebarPanel, draw_paragraph
from .menus import property_label


class HANIBAL_PT_object(SidebarPanel):
    bl_label = "Active Object"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.active_object is not None

    def draw(self, context: Any) -> None:
        layout, obj = self.form(), context.active_object
        layout.label(text=obj.name, icon="OBJECT_DATA", translate=False)
        if is_baked(obj):
            draw_paragraph(
                layout,
                context,
                "A baked agent. To keep it from the next bake, move it to a collection of your own.",
                "INFO",
            )
            return
        layout.prop(settings_of(obj), "role")
        draw_role = _ROLES.get(role_of(obj))
        if draw_role:
            draw_role(layout, context, obj)


class HANIBAL_PT_agent_properties(SidebarPanel):
    bl_label = "Agent Properties"
    bl_parent_id = "HANIBAL_PT_object"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.active_object is not None and role_of(context.active_object) == "EMITTER"

    def draw(self: Any, context: Any) -> None:
        for stored in settings_of(context.active_object).emitter.properties:
            column = self.layout.column(align=True)
            title = column.row()
            title.label(text=property_label(stored.name), translate=False)
            title.operator("hanibal.unset_property", text="", icon="X", emboss=False).name = stored.name
            values = column.row(align=True)
            values.prop(stored, "kind", text="")
            values.prop(stored, "enabled" if stored.kind == "BOOLEAN" else "value", text="")
            if stored.kind == "RANGE":
                values.prop(stored, "upper", text="")
        self.layout.menu("HANIBAL_MT_properties", icon="ADD")


def _draw_emitter(layout: Any, context: Any, obj: Any) -> None:
    emitter = settings_of(obj).emitter
    if obj.type != "EMPTY":
        layout.prop(emitter, "placement")
        if emitter.placement == "SURFACE":
            layout.prop(emitter, "count")
    label, field = (split := layout.split(factor=0.4)).row(), split.row(align=True)
    label.alignment = "RIGHT"
    label.label(text="Brain")
    brain = emitter.brain_text.name if emitter.brain_text else emitter.preset.capitalize()
    field.alert = not brain
    field.menu("HANIBAL_MT_brains", text=brain or "None", translate=False)
    field.operator("hanibal.copy_brain", text="", icon="DUPLICATE")
    layout.prop(emitter, "character")
    layout.prop(emitter, "goal")
    for name, heading in (("heading", "Heading"), ("start_frame", "Start Frame")):
        row = layout.row(heading=heading)
        row.prop(emitter, f"use_{name}", text="")
        value = row.row()
        value.active = getattr(emitter, f"use_{name}")
        value.prop(emitter, name, text="")


def _draw_target(layout: Any, context: Any, obj: Any) -> None:
    _draw_extent(layout, context, obj, "Its area is its outline from above.")
    layout.prop(settings_of(obj).target, "arrival")


def _draw_obstacle(layout: Any, context: Any, obj: Any) -> None:
    _draw_extent(layout, context, obj, "What lies between agents' ankles and heads blocks them.")


def _draw_extent(layout: Any, context: Any, obj: Any, of_a_mesh: str) -> None:
    if obj.type == "EMPTY" and not obj.instance_collection:
        layout.prop(obj, "empty_display_size", text="Radius")
    else:
        draw_paragraph(layout, context, of_a_mesh, "INFO")


def _draw_character(layout: Any, context: Any, obj: Any) -> None:
    character = settings_of(obj).character
    for name in ("height", "turn", *GAITS, "run_speed"):
        layout.prop(character, name)
    if character.measures:
        box = layout.box().column(align=True)
        for line in character.measures.splitlines():
            box.label(text=line)
    layout.operator("hanibal.add_character", text="Find Clips and Measure", icon="VIEWZOOM")


_ROLES = {
    "EMITTER": _draw_emitter,
    "TARGET": _draw_target,
    "OBSTACLE": _draw_obstacle,
    "CHARACTER": _draw_character,
}

CLASSES = (HANIBAL_PT_object, HANIBAL_PT_agent_properties)

"""The Direction panel: events and directions, and fixes."""

from typing import Any

import bpy

from ....sim_core.scene.timeline import Fix
from ...blender.widgets import (
    draw_brain_choice,
    draw_code,
    draw_fault,
    draw_optional,
    draw_paragraph,
    draw_remark,
    list_button,
)
from ...properties.access import settings_of
from ...properties.cues import CUE_KINDS, agent_in, kind_of
from ..common.base import SidebarPanel
from ..common.property_widgets import draw_ends, draw_slider, field_row, label_of
from ..common.setting_widgets import draw_unplaced_settings
from .cue_operators import active_cue, active_fix, agent_rows

_MOST_AGENTS = 8


class HANIBAL_MT_cues(bpy.types.Menu):
    """Add an event or a direction on this frame"""

    bl_label = "Add"

    def draw(self: Any, context: Any) -> None:
        for item in list(CUE_KINDS.values())[1:]:
            self.layout.operator("hanibal.add_cue", text=item.name, icon=item.icon).kind = item.key


class HANIBAL_MT_motivations(bpy.types.Menu):
    """Choose a property of the agents to change"""

    bl_label = "Add Property"

    def draw(self: Any, context: Any) -> None:
        for name, row in agent_rows(context.scene).items():
            if row.is_exposed:
                self.layout.operator(
                    "hanibal.add_motivation", text=label_of(name), translate=False
                ).name = name


class HANIBAL_UL_cues(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active_data: Any, active_name: Any
    ) -> None:
        cue, parts = settings_of(item), layout.split(factor=0.52)
        parts.prop(item, "name", text="", emboss=False, icon=CUE_KINDS[cue.kind].icon)
        end = parts.row(align=True)
        end.prop(item, "frame", text="", emboss=False)
        draw_mute(end, cue)

    def filter_items(self, context: Any, data: Any, name: Any) -> Any:
        markers = getattr(data, name)
        flags = [self.bitflag_filter_item * (kind_of(marker) != "NONE") for marker in markers]
        by_frame = [(index, marker.frame) for index, marker in enumerate(markers)]
        return flags, bpy.types.UI_UL_list.sort_items_helper(by_frame, key=lambda pair: pair[1])


class HANIBAL_UL_fixes(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active_data: Any, active_name: Any
    ) -> None:
        shown = "ERROR" if item.note else "HIDE_ON" if item.hide else "MODIFIER"
        layout.label(text=str(agent_in(item)), icon=shown, translate=False)
        draw_mute(layout, item)


class HANIBAL_PT_direction(SidebarPanel):
    bl_label = "Direction"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1

    def draw(self, context: Any) -> None:
        layout, scene = self.form(), context.scene
        layout.operator("hanibal.live", icon="REC")
        listing = layout.row()
        listing.template_list(
            "HANIBAL_UL_cues", "", scene, "timeline_markers", settings_of(scene), "active_cue", rows=3
        )
        buttons = listing.column(align=True)
        buttons.menu("HANIBAL_MT_cues", text="", icon="ADD")
        buttons.operator("hanibal.remove_cue", text="", icon="REMOVE")
        if marker := active_cue(context):
            cue = settings_of(marker)
            layout.prop(cue, "kind")
            (_draw_event if cue.kind == "EVENT" else _draw_direction)(layout, context, cue)
        else:
            draw_paragraph(layout, context, "Press + to make something happen on this frame.", "INFO")


class HANIBAL_PT_fixes(SidebarPanel):
    bl_label = "Fixes"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1

    def draw_header_preset(self, context: Any) -> None:
        if fixes := settings_of(context.scene).fixes:
            draw_remark(self.layout, str(len(fixes)))

    def draw(self, context: Any) -> None:
        layout, settings = self.form(), settings_of(context.scene)
        buttons = layout.row(align=True)
        buttons.operator("hanibal.add_fix", icon="MODIFIER")
        buttons.operator("hanibal.add_fix", text="Hide", icon="HIDE_ON").hide = True
        if not settings.fixes:
            draw_paragraph(layout, context, "Select baked agents to change them one by one.", "INFO")
            return
        listing = layout.row()
        listing.template_list("HANIBAL_UL_fixes", "", settings, "fixes", settings, "active_fix", rows=2)
        list_button(listing.column(), settings, "fixes", "REMOVE", settings.active_fix, "REMOVE")
        if fix := active_fix(context):
            _draw_fix(layout, context, fix)
        draw_paragraph(layout, context, "Bake to see them. Nobody else is simulated again.", "INFO")


def draw_mute(layout: Any, settings: Any) -> None:
    icon = "CHECKBOX_DEHLT" if settings.is_muted else "CHECKBOX_HLT"
    layout.prop(settings, "is_muted", text="", icon=icon, emboss=False, icon_only=True)


def _draw_event(layout: Any, context: Any, cue: Any) -> None:
    draw_optional(layout, cue, "period", "Every", "Frames")
    if cue.use_period:
        layout.prop(cue, "count")
    layout.column(heading="Run By").prop(cue, "is_for_agents")
    if cue.is_for_agents:
        draw_selection(layout, cue)
    draw_code(layout, "Each agent does" if cue.is_for_agents else "The world does", cue.code)


def _draw_direction(layout: Any, context: Any, cue: Any) -> None:
    draw_optional(layout, cue, "length", "Lasts", "Frames")
    draw_selection(layout, cue)
    layout.separator(type="LINE")
    if cue.kind == "MOTIVATION":
        for index, row in enumerate(cue.values):
            title = draw_slider(layout, context, row)
            if row.type == "NUMBER":
                title.prop(
                    row, "is_drawn", text="", icon="RNDCURVE" if row.is_drawn else "NOCURVE", emboss=False
                )
            list_button(title, cue, "values", "REMOVE", index, "X", is_flat=True)
        layout.menu("HANIBAL_MT_motivations", icon="ADD")
    elif cue.kind == "TASK":
        layout.prop(cue, "goal")
        brain = field_row(layout, "Brain")
        brain.prop(cue, "use_brain", text="")
        if cue.use_brain:
            draw_brain_choice(brain, cue)
    else:
        layout.prop(cue, "state")
        layout.prop(cue, "bind")
        draw_code(layout, "Perform on every tick, overruling the brain", cue.code)


def draw_selection(layout: Any, cue: Any, *, with_zone: bool = True) -> None:
    """Of a cue or an outcome."""
    layout.prop(cue, "group", placeholder="All agents")
    button = field_row(layout, "Agents")
    button.context_pointer_set("hanibal_chooser", cue)
    button.operator("hanibal.choose_agents", icon="RESTRICT_SELECT_OFF")
    for index, agent in enumerate(cue.agents[:_MOST_AGENTS]):
        row = field_row(layout, "")
        row.label(text=str(agent_in(agent)), translate=False)
        list_button(row, cue, "agents", "REMOVE", index, "X", is_flat=True)
    if len(cue.agents) > _MOST_AGENTS:
        field_row(layout, "").label(text=f"And {len(cue.agents) - _MOST_AGENTS} more")
    if with_zone:
        draw_optional(layout, cue, "zone", "In Zone")
    layout.prop(cue, "where", placeholder="Always")


def _draw_fix(layout: Any, context: Any, fix: Any) -> None:
    if fix.note:
        draw_fault(layout, context, fix.note)
    draw_ends(layout, fix, "Frames", "use_frames", "first", "last")
    for name in ("hide", "clip", "gesture"):
        layout.prop(fix, name)
    layout.separator(type="LINE")
    path = field_row(layout, "Path")
    path.prop(fix, "path", text="")
    path.operator("hanibal.edit_path", text="", icon="GREASEPENCIL")
    layout.prop(fix, "move")
    layout.prop(fix, "turn")
    field_row(layout, "Delay").prop(fix, "delay", text="Frames")
    layout.prop(fix, "pace")
    layout.separator(type="LINE")
    layout.prop(fix, "character", placeholder="The same")
    draw_optional(layout, fix, "size", "Size")
    layout.prop(fix, "look")
    draw_unplaced_settings(layout, fix, Fix)


CLASSES = (
    HANIBAL_MT_cues,
    HANIBAL_MT_motivations,
    HANIBAL_UL_cues,
    HANIBAL_UL_fixes,
    HANIBAL_PT_direction,
    HANIBAL_PT_fixes,
)

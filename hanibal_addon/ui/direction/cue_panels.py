"""The Direction panel: events and directions, and fixes."""

from typing import Any

import bpy
from bpy.types import UILayout

from ....sim_core.scene.timeline import Fix
from ...blender import widgets
from ...blender.stubs import Context, Icon, Menu
from ...brain_editor.picks.drawing import draw_code
from ...characters.riding.mounts import ridden_by
from ...properties.access import objects_with_role, settings_of
from ...properties.cues import (
    CUE_KINDS,
    NOTE_KINDS,
    ONE_OFF_KINDS,
    RIDING_KINDS,
    HanibalCue,
    HanibalFix,
    cue_kind_of,
    stored_agent_name,
    turns_agents,
)
from ...properties.director import HanibalOutcome
from ..common.base import RowList, SidebarPanel
from ..common.forms import draw_fields, draw_mute, draw_range, draw_unplaced_settings, field_row
from ..common.property_widgets import draw_random_toggle, draw_slider, label_of
from ..objects.environment_widgets import draw_alternatives
from .cue_operators import active_cue, active_fix, agent_property_rows

_MOST_AGENTS = 8
_HINT = "A note starts on this frame, for the selected agents or else for all. Press + for more."


class HANIBAL_MT_cues(Menu):
    """Add an event or a direction on this frame"""

    bl_label = "Add"

    def draw(self, context: Context) -> None:
        for item in list(CUE_KINDS.values())[1:]:
            self.layout.operator("hanibal.add_cue", text=item.name, icon=item.icon).kind = item.key


class HANIBAL_MT_motivations(Menu):
    """Choose a property of the agents to change"""

    bl_label = "Add Property"

    def draw(self, context: Context) -> None:
        for name, row in agent_property_rows(context.scene).items():
            if row.is_exposed:
                entry = self.layout.operator("hanibal.add_motivation", text=label_of(name), translate=False)
                entry.name = name


class HANIBAL_UL_cues(RowList):
    def draw_row(self, layout: UILayout, item: bpy.types.TimelineMarker) -> None:
        cue, parts = settings_of(item), layout.split(factor=0.6)
        parts.prop(item, "name", text="", emboss=False, icon=CUE_KINDS[cue.kind].icon)
        end = parts.row(align=True)
        end.prop(item, "frame", text="", emboss=False)
        draw_mute(end, cue)

    def filter_items(self, context: bpy.types.Context, data: Any, name: str) -> Any:
        """Shows just the markers that are cues, in the order of their frames."""
        markers = getattr(data, name)
        flags = [self.bitflag_filter_item * (cue_kind_of(marker) != "NONE") for marker in markers]
        by_frame = [(index, marker.frame) for index, marker in enumerate(markers)]
        return flags, bpy.types.UI_UL_list.sort_items_helper(by_frame, key=lambda pair: pair[1])


class HANIBAL_UL_fixes(RowList):
    def draw_row(self, layout: UILayout, item: HanibalFix) -> None:
        icon: Icon = "ERROR" if item.note else "HIDE_ON" if item.hide else "MODIFIER"
        layout.label(text=str(stored_agent_name(item)), icon=icon, translate=False)
        draw_mute(layout, item)


class HANIBAL_PT_direction(SidebarPanel):
    bl_label = "Direction"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1

    def draw(self, context: Context) -> None:
        layout, scene = self.form(), context.scene
        layout.operator("hanibal.live", icon="REC")
        notes = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        has_riders = any(map(ridden_by, objects_with_role(scene, "EMITTER")))
        for item in (CUE_KINDS[kind] for kind in NOTE_KINDS if has_riders or kind not in RIDING_KINDS):
            notes.operator("hanibal.add_cue", text=item.name, icon=item.icon).kind = item.key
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
            (_draw_event_settings if cue.kind == "EVENT" else _draw_direction)(layout, context, cue)
        else:
            widgets.draw_paragraph(layout, context, _HINT, "INFO")


class HANIBAL_PT_fixes(SidebarPanel):
    bl_label = "Fixes"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1

    def draw_header_preset(self, context: Context) -> None:
        """Shows the number of fixes in the header."""
        if fixes := settings_of(context.scene).fixes:
            widgets.draw_header_status(self.layout, str(len(fixes)))

    def draw(self, context: Context) -> None:
        layout, settings = self.form(), settings_of(context.scene)
        column = layout.column(align=True)
        column.operator("hanibal.add_fix", icon="MODIFIER")
        buttons = column.row(align=True)
        buttons.operator("hanibal.add_fix", text="Hide", icon="HIDE_ON").hide = True
        buttons.operator("hanibal.add_fix", text="Fall", icon="RIGID_BODY").fall = True
        if not settings.fixes:
            widgets.draw_paragraph(layout, context, "Select baked agents to change them one by one.", "INFO")
            return
        listing = layout.row()
        listing.template_list("HANIBAL_UL_fixes", "", settings, "fixes", settings, "active_fix", rows=2)
        widgets.draw_list_button(listing.column(), settings, "fixes", "REMOVE", settings.active_fix, "REMOVE")
        if fix := active_fix(context):
            _draw_fix_settings(layout, context, fix)
        widgets.draw_paragraph(layout, context, "Bake to see them. Nobody else is simulated again.", "INFO")


def _draw_event_settings(layout: UILayout, context: Context, cue: HanibalCue) -> None:
    widgets.draw_optional(layout, cue, "period", "Every", "Frames")
    if cue.use_period:
        layout.prop(cue, "count")
    layout.column(heading="Run By").prop(cue, "is_for_agents")
    if cue.is_for_agents:
        draw_selection(layout, cue)
    draw_code(layout, "Each agent does" if cue.is_for_agents else "The world does", cue, "code")


def _draw_direction(layout: UILayout, context: Context, cue: HanibalCue) -> None:
    """Draws the settings of a cue that directs agents: a motivation, a task, a forced state or a note."""
    if cue.kind in NOTE_KINDS:
        _draw_note(layout, cue)
        return
    widgets.draw_optional(layout, cue, "length", "Lasts", "Frames")
    draw_selection(layout, cue)
    layout.separator(type="LINE")
    if cue.kind == "MOTIVATION":
        for index, row in enumerate(cue.values):
            title = draw_slider(layout, row)
            draw_random_toggle(title, row)
            widgets.draw_list_button(title, cue, "values", "REMOVE", index, "X", is_flat=True)
        layout.menu("HANIBAL_MT_motivations", icon="ADD")
    elif cue.kind == "TASK":
        layout.prop(cue, "goal")
        brain = field_row(layout, "Brain")
        brain.prop(cue, "use_brain", text="")
        if cue.use_brain:
            widgets.draw_brain_choice(brain, cue)
    else:
        draw_fields(layout, cue, "state", "bind")
        draw_code(layout, "Perform on every tick, overruling the brain", cue, "code")


def _draw_note(layout: UILayout, cue: HanibalCue) -> None:
    if cue.kind == "PLAY":
        layout.prop(cue, "clip", icon="ACTION")
        layout.prop(cue, "use_turn_to")
    elif cue.kind == "GO":
        draw_alternatives(layout, cue, "goal", "Goal", "None")
    if turns_agents(cue):
        layout.row().prop(cue, "turn_to", expand=True)
        if cue.turn_to == "OBJECT":
            agent = str(stored_agent_name(cue.toward_agent)) if cue.toward_agent.emitter_name else "Object"
            layout.prop(cue, "toward", placeholder=agent)
    if cue.kind == "FALL":
        layout.prop(cue, "push", text="Push (m/s)")
    if cue.kind == "MOUNT":
        layout.prop(cue, "rides", placeholder="The nearest")
    if cue.kind not in ONE_OFF_KINDS:
        widgets.draw_optional(layout, cue, "length", "Lasts", "Frames")
    layout.prop(cue, "spread")
    layout.separator(type="LINE")
    draw_selection(layout, cue)


def draw_selection(
    layout: UILayout, selection: HanibalCue | HanibalOutcome, *, with_zone: bool = True
) -> None:
    """Draws the fields by which a cue or an outcome selects agents."""
    layout.prop(selection, "group", placeholder="All agents")
    button = field_row(layout, "Agents")
    button.context_pointer_set("hanibal_chooser", selection)
    button.operator("hanibal.choose_agents", icon="RESTRICT_SELECT_OFF")
    for index, agent in enumerate(selection.agents[:_MOST_AGENTS]):
        row = field_row(layout, "")
        row.label(text=str(stored_agent_name(agent)), translate=False)
        widgets.draw_list_button(row, selection, "agents", "REMOVE", index, "X", is_flat=True)
    if len(selection.agents) > _MOST_AGENTS:
        field_row(layout, "").label(text=f"And {len(selection.agents) - _MOST_AGENTS} more")
    if with_zone:
        widgets.draw_optional(layout, selection, "zone", "In Zone")
    layout.prop(selection, "where", placeholder="Always")


def _draw_fix_settings(layout: UILayout, context: Context, fix: HanibalFix) -> None:
    if fix.note:
        widgets.draw_warning(layout, context, fix.note)
    draw_range(layout, fix, "Frames", "use_frames", "first", "last")
    draw_fields(layout, fix, "hide", "clip", "gesture")
    if fix.clip or fix.gesture:
        widgets.draw_optional(layout, fix, "blend", "Blend")
    widgets.draw_optional(layout, fix, "fall", "Fall", "Frame")
    if fix.use_fall:
        widgets.draw_optional(layout, fix, "direction", "Direction")
        draw_fields(layout, fix, "strength", "get_up")
    layout.separator(type="LINE")
    path = field_row(layout, "Path")
    path.prop(fix, "path", text="")
    path.operator("hanibal.edit_path", text="", icon="GREASEPENCIL")
    draw_fields(layout, fix, "move", "turn")
    field_row(layout, "Delay").prop(fix, "delay", text="Frames")
    draw_fields(layout, fix, "pace", "give_way")
    layout.separator(type="LINE")
    layout.prop(fix, "character", placeholder="The same")
    widgets.draw_optional(layout, fix, "size", "Size")
    layout.prop(fix, "look")
    draw_unplaced_settings(layout, fix, Fix)

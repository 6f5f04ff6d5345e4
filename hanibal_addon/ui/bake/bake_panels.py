"""The Bake panel with the settings of the whole shot, and Bake in the viewport's header."""

from ....sim_core.scene.model import Scene, Walking
from ... import api
from ...bake.agent_references import placeholders_in
from ...bake.compiling import numba_warning
from ...bake.preview import is_previewing
from ...bake.route_meshes import are_routes_shown
from ...blender.stubs import Context, Icon, Menu
from ...blender.widgets import draw_paragraph
from ...properties.access import settings_of
from ..common.base import SidebarPanel
from ..common.forms import draw_fields, draw_settings, draw_unplaced_settings
from ..common.jobs import status
from ..common.property_widgets import draw_properties_and_code
from .output_operators import is_selected_agent_picked
from .proxy_operators import is_proxy_suspended

_ABSENT_AGENTS = "Something is tied to agents that are not baked now. The ties return with them."


class HANIBAL_PT_bake(SidebarPanel):
    bl_label = "Bake"

    def draw(self, context: Context) -> None:
        layout = self.form()
        buttons = layout.row(align=True)
        buttons.scale_y = 1.5
        if status.progress:
            buttons.progress(factor=status.progress.done, text=status.progress.label)
            layout.label(text="Press Esc to cancel", icon="CANCEL")
            return
        buttons.operator("hanibal.bake", text="Bake", icon="PLAY")
        buttons.operator("hanibal.preview", icon="HIDE_OFF")
        buttons.operator("hanibal.clear", text="", icon="TRASH")
        if status.is_bake_stale:
            layout.box().label(text="The bake is out of date", icon="ERROR")
        elif not status.crowd_sizes:
            draw_paragraph(layout, context, "First add a ready set-up, or an emitter.", "INFO")
        if placeholders_in(context.scene):
            draw_paragraph(layout, context, _ABSENT_AGENTS, "INFO")
        if is_previewing(context.scene):
            layout.operator("hanibal.end_preview", depress=True)
        if is_proxy_suspended(context):
            layout.operator("hanibal.use_proxy", icon="FF")
        if api.instances():
            buttons = layout.row(align=True)
            buttons.operator("hanibal.pick_agent", icon="EYEDROPPER")
            buttons.operator("hanibal.keep_as_rig", depress=is_selected_agent_picked(context))
        if warning := numba_warning():
            draw_paragraph(layout.box(), context, warning, "INFO")


def draw_header_button(menus: Menu, context: Context) -> None:
    """Draws Bake in an editor's header, where it stays in reach however long the sidebar gets."""
    if status.crowd_sizes and context.mode == "OBJECT":
        row, is_stale = menus.layout.row(), status.is_bake_stale
        row.emboss = "NORMAL"
        icon: Icon = "ERROR" if is_stale else "COMMUNITY"
        row.operator("hanibal.bake", text="Bake Again" if is_stale else "Bake Crowd", icon=icon)


class _BakeSubPanel(SidebarPanel):
    bl_parent_id = "HANIBAL_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1  # after the problems


class HANIBAL_PT_shot(_BakeSubPanel):
    bl_label = "Shot"

    def draw(self, context: Context) -> None:
        layout, settings = self.form(), settings_of(context.scene)
        frames = layout.column(align=True)
        frames.prop(context.scene, "frame_start", text="Frame Start")
        frames.prop(context.scene, "frame_end", text="End")
        draw_fields(layout, settings, "preroll", "seed", "keep_to")
        draw_unplaced_settings(layout, settings, Scene)


class HANIBAL_PT_routes(_BakeSubPanel):
    bl_label = "Routes"

    def draw(self, context: Context) -> None:
        layout, are_shown = self.form(), are_routes_shown(context.scene)
        buttons = layout.row(align=True)
        buttons.operator("hanibal.check_routes")
        buttons.operator("hanibal.hide_routes" if are_shown else "hanibal.show_routes", depress=are_shown)
        if status.is_check_stale and are_shown:
            draw_paragraph(layout, context, "The set has changed since. Check again.", "TIME")
        draw_settings(layout.column(align=True), settings_of(context.scene).walking, Walking)


class HANIBAL_PT_world(_BakeSubPanel):
    bl_label = "World"

    def draw(self, context: Context) -> None:
        draw_properties_and_code(self.form(), settings_of(context.scene).world, "world")

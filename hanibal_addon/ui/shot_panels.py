"""The panels for the whole shot: Bake, its problems, Add, the world and scene files."""

from typing import Any

from ...sim_core import jit
from .. import api
from ..bake.preview import is_previewing
from ..brain_editor.findings import findings
from ..debugger.stored import selected_agent
from ..properties.access import settings_of
from ..properties.lines import lines_in
from ..widgets import draw_paragraph
from .base import SidebarPanel, draw_problems
from .jobs import status
from .output_operators import is_selected_agent_picked
from .property_widgets import draw_entity
from .route_panels import draw_route_buttons

_NO_NUMBA = (
    "numba is missing, so bakes are hundreds of times slower. Install the Hanibal zip for your platform."
)


class HANIBAL_PT_bake(SidebarPanel):
    bl_label = "Crowd"

    def draw(self, context: Any) -> None:
        layout = self.form()
        buttons = layout.row(align=True)
        buttons.scale_y = 1.5
        if status.progress:
            buttons.progress(factor=status.progress.done, text=status.progress.label)
            layout.label(text="Press Esc to cancel", icon="CANCEL")
        else:
            buttons.operator("hanibal.bake", text="Bake", icon="PLAY")
            buttons.operator("hanibal.preview", icon="HIDE_OFF")
            buttons.operator("hanibal.clear", text="", icon="TRASH")
            if is_previewing(context.scene):
                layout.operator("hanibal.end_preview", depress=True)
            draw_route_buttons(layout, context)
            if api.instances():
                buttons = layout.row(align=True)
                buttons.operator("hanibal.pick_agent", icon="EYEDROPPER")
                buttons.operator("hanibal.keep_as_rig", depress=is_selected_agent_picked(context))
        if status.problem and status.problem not in map(str, findings.problems) and not findings.fault:
            draw_paragraph(layout.box(), context, status.problem, "ERROR")
        for overflow in lines_in(settings_of(context.scene).overflows):
            draw_paragraph(layout.box(), context, overflow, "ERROR")
        if not jit.is_installed():
            draw_paragraph(layout.box(), context, _NO_NUMBA, "INFO")
        frames = layout.column(align=True)
        frames.prop(context.scene, "frame_start", text="Frame Start")
        frames.prop(context.scene, "frame_end", text="End")
        layout.prop(settings_of(context.scene), "preroll")
        layout.prop(settings_of(context.scene), "seed")


class HANIBAL_PT_problems(SidebarPanel):
    bl_label = ""
    bl_parent_id = "HANIBAL_PT_bake"
    bl_order = 1

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(findings.all_problems())

    def draw_header(self: Any, context: Any) -> None:
        self.layout.label(text=f"Problems ({len(findings.all_problems())})")

    def draw(self, context: Any) -> None:
        draw_problems(self.layout, context, findings.all_problems())


class HANIBAL_PT_add(SidebarPanel):
    bl_label = "Add"

    @classmethod
    def poll(cls, context: Any) -> bool:
        # It makes room for the debugger.
        return selected_agent(context) is None

    def draw(self, context: Any) -> None:
        grid = self.form().grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.operator("hanibal.add_character", text="Character", icon="ARMATURE_DATA")
        grid.operator("hanibal.add_emitter", text="Emitter", icon="COMMUNITY")
        grid.operator("hanibal.add_hero", text="Hero", icon="SOLO_ON")
        grid.operator("hanibal.add_target", text="Target", icon="PIVOT_CURSOR")
        grid.operator("hanibal.add_ground", text="Ground", icon="MESH_GRID")
        grid.operator("hanibal.add_area", text="Area", icon="SELECT_SET")
        grid.operator("hanibal.add_obstacles", text="Obstacles", icon="MESH_CUBE")
        grid.operator("hanibal.add_entity", text="Entity", icon="EMPTY_AXIS")
        grid.operator("hanibal.add_brain", text="Brain", icon="NODETREE")
        grid.operator("wm.call_menu", text="Control", icon="FORCE_WIND").name = "HANIBAL_MT_controls"


class HANIBAL_PT_world(SidebarPanel):
    bl_label = "World"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2

    def draw(self, context: Any) -> None:
        draw_entity(self.form(), context, settings_of(context.scene).world, "world")


class HANIBAL_PT_scene_file(SidebarPanel):
    bl_label = "Files"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2

    def draw(self, context: Any) -> None:
        layout = self.form()
        buttons = layout.row(align=True)
        buttons.operator("hanibal.import_scene", text="Import", icon="IMPORT")
        buttons.operator("hanibal.export_scene", text="Export", icon="EXPORT")
        layout.prop(settings_of(context.scene), "record")
        layout.prop(settings_of(context.scene), "use_debugger")


CLASSES = (HANIBAL_PT_bake, HANIBAL_PT_problems, HANIBAL_PT_add, HANIBAL_PT_world, HANIBAL_PT_scene_file)

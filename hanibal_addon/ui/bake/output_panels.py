"""The last panels: Output, with the memory that a bake is expected to take, and Files."""

from ...bake.memory_estimate import expected_bytes, installed_bytes
from ...bake.rigs_or_instances import output_kind
from ...blender.stubs import Context, Icon
from ...blender.widgets import dimmed, draw_header_status, draw_optional, draw_paragraph
from ...outputs.baked_agents import has_bake
from ...outputs.proxy.storage import proxy_of
from ...properties.access import settings_of
from ..common.base import SidebarPanel
from ..common.forms import field_row
from ..common.jobs import status


class HANIBAL_PT_output(SidebarPanel):
    bl_label = "Output"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2

    def draw_header_preset(self, context: Context) -> None:
        """Shows the memory that the bake is expected to need, with a warning if it exceeds the machine's."""
        needed = expected_bytes(context.scene, status.crowd_sizes)
        if status.crowd_sizes:
            icon: Icon = "ERROR" if needed > installed_bytes() else "NONE"
            draw_header_status(self.layout, f"{needed / 1e9:,.1f} GB of memory", icon)

    def draw(self, context: Context) -> None:
        layout, output = self.form(), settings_of(context.scene).output
        agents = sum(size.agents for size in status.crowd_sizes)
        kind = output_kind(context.scene, agents)
        layout.prop(output, "kind")
        if output.kind == "AUTO":
            draw_paragraph(layout, context, f"{kind.capitalize()}, for {agents:,} agents.", "INFO")
        if kind == "MIXED":
            near = dimmed(layout.column(), unless=context.scene.camera is not None)
            near.prop(output, "most_rigs")
            draw_optional(near, output, "distance", "Rigs Within")
            for index, agent in enumerate(output.picked):
                row = layout.row(align=True)
                row.label(text=agent.label, icon="ARMATURE_DATA", translate=False)
                row.operator("hanibal.forget_rig", text="", icon="X", emboss=False).index = index
        if kind != "RIGS":
            field_row(layout, "Pose Memory").prop(output, "pose_memory", text="MB")
            layout.prop(output, "cache_folder", text="Cache")
            layout.column(heading="Viewport").prop(output, "use_stand_ins", text="Stand-ins")
        if kind != "INSTANCES":
            layout.prop(output, "proxy", text="Proxy")
            if output.proxy == "ON" and has_bake(context.scene) and not proxy_of(context.scene):
                draw_paragraph(layout, context, "The next bake makes it.", "INFO")
        layout.prop(settings_of(context.scene), "use_debugger")


class HANIBAL_PT_files(SidebarPanel):
    bl_label = "Files"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2

    def draw(self, context: Context) -> None:
        layout = self.form()
        buttons = field_row(layout, "Export Bake")
        buttons.operator("hanibal.export_usd", text="USD")
        buttons.operator("hanibal.export_csv", text="CSV")
        layout.prop(settings_of(context.scene), "record", placeholder="No properties")
        layout.separator()
        buttons = field_row(layout, "Scene File")
        buttons.operator("hanibal.import_scene", text="Import")
        buttons.operator("hanibal.export_scene", text="Export")

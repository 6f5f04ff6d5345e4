"""The panel Trodden Ground, below Output."""

from ...blender import versions
from ...blender.stubs import Context
from ...blender.widgets import draw_header_status, draw_paragraph
from ...outputs.trodden.flattening import flattening_of
from ...outputs.trodden.groups import stored_cell
from ...outputs.trodden.wear import wear_nodes
from ...properties.access import settings_of
from ..common.base import SidebarPanel


class HANIBAL_PT_trodden(SidebarPanel):
    bl_label = "Trodden Ground"
    bl_parent_id = "HANIBAL_PT_output"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: Context) -> None:
        if cell := stored_cell(context.scene):
            draw_header_status(
                self.layout, f"{100 * cell:.3g} cm cells" if cell < 1 else f"{cell:.3g} m cells"
            )

    def draw(self, context: Context) -> None:
        layout, output, obj = self.form(), settings_of(context.scene).output, context.active_object
        buttons = layout.row(align=True)
        buttons.operator("hanibal.show_wear")
        buttons.operator("hanibal.flatten_grass")
        buttons = layout.row(align=True)
        buttons.operator("hanibal.make_trodden_map", text="Update Map" if output.use_trodden else "Make Map")
        if not output.use_trodden:
            return
        buttons.operator("hanibal.remove_trodden_map", text="", icon="X")
        layout.prop(output, "trodden_cell")
        if not stored_cell(context.scene):
            draw_paragraph(layout, context, "The next bake makes it.", "INFO")
        for node in wear_nodes(obj.active_material)[:1] if obj else ():
            column = layout.column()
            for name, label in (("Color", "Wear"), ("Passes", "Bare After"), ("Recovery", "Recovery")):
                if name in node.inputs and not node.inputs[name].is_linked:
                    column.prop(node.inputs[name], "default_value", text=label)
        if modifier := obj and flattening_of(obj):
            column = layout.column()
            for name, label in (("Angle", "Grass Leans"), ("Recovery", "Recovery")):
                if socket := modifier.node_group.interface.items_tree.get(name):
                    column.prop(*versions.modifier_input_field(modifier, socket.identifier), text=label)

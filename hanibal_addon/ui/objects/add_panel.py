"""The Add panel."""

from ...blender.stubs import Context
from ...properties.stored_recording import selected_agent
from ..common.base import SidebarPanel


class HANIBAL_PT_add(SidebarPanel):
    bl_label = "Add"

    @classmethod
    def poll(cls, context: Context) -> bool:
        # It makes room for the debugger.
        return selected_agent(context) is None

    def draw(self, context: Context) -> None:
        layout = self.form()
        first = layout.row()
        first.scale_y = 1.5
        first.menu("HANIBAL_MT_setups", icon="PRESET")
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.operator("hanibal.add_character", text="Character", icon="ARMATURE_DATA")
        grid.menu("HANIBAL_MT_characters", text="Built-in", icon="OUTLINER_OB_ARMATURE")
        grid.operator("hanibal.add_emitter", text="Emitter", icon="COMMUNITY")
        grid.operator("hanibal.add_target", text="Target", icon="PIVOT_CURSOR")
        grid.operator("hanibal.add_obstacles", text="Obstacles", icon="MESH_CUBE")
        grid.operator("hanibal.add_ground", text="Ground", icon="MESH_GRID")
        grid.operator("hanibal.add_area", text="Area", icon="SELECT_SET")
        grid.operator("hanibal.add_hero", text="Hero", icon="SOLO_ON")
        grid.operator("hanibal.add_entity", text="Entity", icon="EMPTY_AXIS")
        grid.operator("hanibal.add_brain", text="Brain", icon="NODETREE")
        grid.menu("HANIBAL_MT_controls", icon="FORCE_WIND")
        grid.operator("hanibal.swap_character", icon="UV_SYNC_SELECT")

"""The debugger's buttons: colouring agents, and graphing their properties."""

import bpy
from bpy.types import OperatorProperties

from ... import api
from ...blender.bake_marks import agent_root
from ...blender.props import BoolProperty, StringProperty
from ...blender.stubs import Context, not_none
from ...debugger.graphs import graphed_names, graphs_crowd_mean
from ...outputs.baked_agents import has_bake
from ...properties.stored_recording import selected_agent
from ..common.areas import all_areas, editor_in, open_editor, view_all_once_drawn
from ..common.base import BaseOperator, select_only


def _set_viewport_shading(*, is_coloured: bool) -> None:
    """Makes every viewport show the agents' colours, or their materials again."""
    for shading in (editor_in(area).shading for _, area in all_areas() if area.type == "VIEW_3D"):
        if is_coloured:
            shading.type, shading.color_type = "SOLID", "MATERIAL" if api.instances() else "OBJECT"
        elif shading.color_type == "OBJECT":
            shading.color_type = "MATERIAL"


class HANIBAL_OT_colour_agents(BaseOperator):
    """Colour the agents in Solid shading"""

    bl_label = "Colour Agents"

    by = StringProperty("By", '"state", a property, or nothing', options={"SKIP_SAVE"})

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if has_bake(context.scene) else "Nothing is baked"

    def run(self, context: Context) -> None:
        api.colour_agents(self.by or None)
        _set_viewport_shading(is_coloured=bool(self.by))


class HANIBAL_OT_graph(BaseOperator):
    """Show this over time in the Graph Editor, or take it out again"""

    bl_label = "Graph Property"
    bl_options = {"UNDO", "INTERNAL"}

    name = StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    switch_crowd = BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        of_crowd = "Graph the crowd's mean instead of this agent"
        return of_crowd if properties.switch_crowd else cls.__doc__ or ""

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if selected_agent(context) else "Select a baked agent"

    def run(self, context: Context) -> None:
        root = agent_root(not_none(context.view_layer.objects.active))
        names = graphed_names(root)
        if self.name:
            others = [name for name in names if name != self.name]
            names = others if self.name in names else [*others, self.name]
        api.graph(root, names, of_crowd=graphs_crowd_mean(root) != self.switch_crowd)
        # The Graph Editor shows what is selected.
        select_only(context, root)
        if names and (area := open_editor(context, "FCURVES")):
            view_all_once_drawn(area, bpy.ops.graph.view_all)

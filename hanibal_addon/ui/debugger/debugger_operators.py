"""The debugger's buttons: colouring agents, and graphing their properties."""

from typing import Any

import bpy

from ... import api
from ...blender.bake_mark import top_of
from ...blender.props import BoolProperty, StringProperty
from ...debugger.graphs import graphed_names, shows_crowd
from ...outputs.baked_agents import has_bake
from ...properties.stored_recording import selected_agent
from ..common.areas import all_areas, area_showing, frame_soon
from ..common.base import Action, select_only


class HANIBAL_OT_colour_agents(Action):
    """Colour the agents in Solid shading"""

    bl_idname = "hanibal.colour_agents"
    bl_label = "Colour Agents"

    by = StringProperty(name="By", description='"state", a property, or nothing', options={"SKIP_SAVE"})

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if has_bake(context.scene) else "Nothing is baked"

    def act(self, context: Any) -> None:
        api.colour_agents(self.by or None)
        for _, area in all_areas():
            if area.type == "VIEW_3D":
                shading = area.spaces.active.shading
                if self.by:
                    shading.type, shading.color_type = "SOLID", "MATERIAL" if api.instances() else "OBJECT"
                elif shading.color_type == "OBJECT":
                    shading.color_type = "MATERIAL"


class HANIBAL_OT_graph(Action):
    """Show this over time in the Graph Editor, or take it out again"""

    bl_idname = "hanibal.graph"
    bl_label = "Graph Property"
    bl_options: Any = {"UNDO", "INTERNAL"}

    name = StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    switch_crowd = BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return (
            "Graph the crowd's mean instead of this agent" if properties.switch_crowd else cls.__doc__ or ""
        )

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if selected_agent(context) else "Select a baked agent"

    def act(self, context: Any) -> None:
        top = top_of(context.view_layer.objects.active)
        names = graphed_names(top)
        if self.name:
            names = (
                [name for name in names if name != self.name] if self.name in names else [*names, self.name]
            )
        api.graph(top, names, of_crowd=shows_crowd(top) != self.switch_crowd)
        # The Graph Editor shows what is selected.
        select_only(context, top)
        if names and (area := area_showing(context, "FCURVES")):
            frame_soon(area, bpy.ops.graph.view_all)


CLASSES = (HANIBAL_OT_colour_agents, HANIBAL_OT_graph)

"""The debugger's panels for senses and steering, property values, colours, and what no agent used."""

from ....sim_core.base.values import BODY_PROPERTIES
from ...blender.bake_marks import agent_root
from ...blender.stubs import Context, not_none
from ...blender.widgets import draw_header_status
from ...brain_editor.nodes.findings import findings
from ...debugger.agent_overlays import selected_overlays
from ...debugger.graphs import graphed_names, graphs_crowd_mean
from ...properties.access import settings_of
from ...properties.stored_recording import recording_of, selected_agent
from ..common.base import draw_node_button
from .debugger_panels import DebuggerSubPanel, format_value

_MOST_ROWS = 40


class HANIBAL_PT_debugger_sketches(DebuggerSubPanel):
    bl_label = "Senses and Steering"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(selected_overlays(context))

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for sketch, colour in selected_overlays(context):
            row = column.row()
            row.template_node_socket(color=colour)
            row.label(text=sketch.name, translate=False)
            row.label(text="" if sketch.strength is None else f"{sketch.strength:.2f} m/s")


class HANIBAL_PT_debugger_properties(DebuggerSubPanel):
    bl_label = "Properties"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return selected_agent(context) is not None

    def draw(self, context: Context) -> None:
        agent = not_none(selected_agent(context))
        root = agent_root(not_none(context.view_layer.objects.active))
        properties = {name: value for name, value in agent.properties.items() if name != "spawner" or value}
        body_last = sorted(properties.items(), key=lambda entry: entry[0] in (*BODY_PROPERTIES, "goal"))
        values = {"state": agent.state, **dict(body_last), **agent.shared}
        column, graphed = self.layout.column(align=True), graphed_names(root)
        for name, value in list(values.items())[:_MOST_ROWS]:
            row = column.row(align=True)
            row.label(text=name, translate=False)
            row.label(text=format_value(value), translate=False)
            row.operator("hanibal.graph", text="", icon="GRAPH", depress=name in graphed).name = name
        if graphed:
            of_crowd = graphs_crowd_mean(root)
            self.layout.operator("hanibal.graph", text="Crowd's Mean", depress=of_crowd).switch_crowd = True


class HANIBAL_PT_debugger_legend(DebuggerSubPanel):
    bl_label = "Colours"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(settings_of(context.scene).legend)

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for swatch in settings_of(context.scene).legend:
            row = column.split(factor=0.15)
            row.prop(swatch, "colour", text="")
            row.label(text=swatch.name, translate=False)


class HANIBAL_PT_debugger_unused(DebuggerSubPanel):
    bl_label = "Never Used"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(findings.unused)

    def draw_header_preset(self, context: Context) -> None:
        """Shows the number of unused states and transitions in the header."""
        draw_header_status(self.layout, str(len(findings.unused)))

    def draw(self, context: Context) -> None:
        recording, column, brain = recording_of(context.scene), self.layout.column(align=True), None
        for unused in recording.unused[:_MOST_ROWS] if recording else ():
            if unused.brain != brain:
                column.label(text=(brain := unused.brain), icon="NODETREE", translate=False)
            text = f"{unused.state} → {unused.to} ({unused.transition})" if unused.to else unused.state
            draw_node_button(column, unused.brain, unused.state, text)

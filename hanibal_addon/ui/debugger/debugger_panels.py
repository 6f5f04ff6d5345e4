"""The debugger: the selected agent on this frame, colours, graphs, and what no agent used."""

from typing import Any

import bpy

from ....sim_core.base.values import BODY_PROPERTIES
from ....sim_core.debug.inspection import Fired, recorded_columns
from ... import api
from ...blender.bake_mark import top_of
from ...blender.widgets import draw_paragraph, draw_remark
from ...brain_editor.nodes.annotations import findings
from ...debugger.agent_overlays import selected_sketches
from ...debugger.graphs import graphed_names, shows_crowd
from ...outputs.baked_agents import has_bake
from ...properties.access import settings_of
from ...properties.stored_recording import recording_of, selected_agent
from ..common.base import SidebarPanel, state_button
from ..common.property_widgets import field_row
from . import reasoning_panels

_MOST_ROWS = 40


def shown(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(shown, value))})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


class HANIBAL_MT_colours(bpy.types.Menu):
    """Colour the agents by their state or by a property"""

    bl_label = "Colour By"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator("hanibal.colour_agents", text="Nothing")
        self.layout.operator("hanibal.colour_agents", text="State").by = "state"
        self.layout.separator()
        for name in recorded_columns(api.recording()):
            self.layout.operator("hanibal.colour_agents", text=name, translate=False).by = name


class HANIBAL_PT_debugger(SidebarPanel):
    bl_label = "Debugger"
    bl_order = 1

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_bake(context.scene)

    def draw(self, context: Any) -> None:
        layout, settings = self.form(), settings_of(context.scene)
        try:
            api.recording()
        except api.HanibalError as error:
            draw_paragraph(layout, context, str(error), "INFO")
            layout.prop(settings, "use_debugger")
            return
        field_row(layout, "Colour By").menu(
            "HANIBAL_MT_colours", text=settings.coloured_by or "Nothing", translate=False
        )
        agent = selected_agent(context)
        if agent is None:
            draw_paragraph(layout, context, "Select an agent, and scrub the timeline.", "INFO")
            return
        layout.label(
            text=agent.name if agent.alive else f"{agent.name} (out of the shot)",
            icon="USER",
            translate=False,
        )
        stack = layout.column(align=True)
        for depth, level in enumerate(agent.stack):
            row = stack.row(align=True)
            row.separator(factor=1.5 * depth)
            state_button(row, level.brain, level.state, f"{level.brain}: {level.state}")
        if agent.clip:
            layout.label(text=agent.clip, icon="ACTION", translate=False)
        for fired in agent.fired:
            _draw_fired(layout.box().column(), context, fired)


def _draw_fired(layout: Any, context: Any, fired: Fired) -> None:
    draw_paragraph(layout, context, f"Frame {fired.frame}: {fired.state} → {fired.to}", "FORWARD")
    reasons = ["its sub-brain had stopped"] if fired.on_return else []
    draw_paragraph(layout, context, f"Because {' and '.join([*reasons, *fired.when]) or 'it always does'}")
    details = layout.column()
    details.active = False
    for term, value in fired.values.items():
        if value is not True or term not in fired.when:
            draw_paragraph(details, context, f"{term} was {shown(value)}")
    if fired.rivals:
        draw_paragraph(details, context, f"Drawn from {fired.rivals + 1} of priority {fired.priority:g}")


class HANIBAL_PT_debugger_properties(SidebarPanel):
    bl_label = "Properties"
    bl_parent_id = "HANIBAL_PT_debugger"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return selected_agent(context) is not None

    def draw(self: Any, context: Any) -> None:
        agent, top = selected_agent(context), top_of(context.view_layer.objects.active)
        assert agent
        own = {name: value for name, value in agent.properties.items() if name != "spawner" or value}
        values = {"state": agent.state, **dict(sorted(own.items(), key=_body_last)), **agent.shared}
        column, graphed = self.layout.column(align=True), graphed_names(top)
        for name, value in list(values.items())[:_MOST_ROWS]:
            row = column.row(align=True)
            row.label(text=name, translate=False)
            row.label(text=shown(value), translate=False)
            row.operator("hanibal.graph", text="", icon="GRAPH", depress=name in graphed).name = name
        if graphed:
            self.layout.operator(
                "hanibal.graph", text="Crowd's Mean", depress=shows_crowd(top)
            ).switch_crowd = True


class HANIBAL_PT_debugger_sketches(SidebarPanel):
    bl_label = "Senses and Steering"
    bl_parent_id = "HANIBAL_PT_debugger"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(selected_sketches(context))

    def draw(self: Any, context: Any) -> None:
        column = self.layout.column(align=True)
        for sketch, colour in selected_sketches(context):
            row = column.row()
            row.template_node_socket(color=colour)
            row.label(text=sketch.name, translate=False)
            row.label(text="" if sketch.strength is None else f"{sketch.strength:.2f} m/s")


def _body_last(entry: tuple[str, Any]) -> bool:
    return entry[0] in (*BODY_PROPERTIES, "goal")


class HANIBAL_PT_debugger_legend(SidebarPanel):
    bl_label = "Colours"
    bl_parent_id = "HANIBAL_PT_debugger"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(settings_of(context.scene).legend)

    def draw(self: Any, context: Any) -> None:
        column = self.layout.column(align=True)
        for swatch in settings_of(context.scene).legend:
            row = column.split(factor=0.15)
            row.prop(swatch, "colour", text="")
            row.label(text=swatch.name, translate=False)


class HANIBAL_PT_debugger_unused(SidebarPanel):
    bl_label = "Never Used"
    bl_parent_id = "HANIBAL_PT_debugger"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(findings.unused)

    def draw_header_preset(self, context: Any) -> None:
        draw_remark(self.layout, str(len(findings.unused)))

    def draw(self: Any, context: Any) -> None:
        recording, column, brain = recording_of(context.scene), self.layout.column(align=True), None
        for unused in recording.unused[:_MOST_ROWS] if recording else ():
            if unused.brain != brain:
                column.label(text=(brain := unused.brain), icon="NODETREE", translate=False)
            text = f"{unused.state} → {unused.to} ({unused.transition})" if unused.to else unused.state
            state_button(column, unused.brain, unused.state, text)


CLASSES = (
    HANIBAL_MT_colours,
    HANIBAL_PT_debugger,
    *reasoning_panels.CLASSES,
    HANIBAL_PT_debugger_sketches,
    HANIBAL_PT_debugger_properties,
    HANIBAL_PT_debugger_legend,
    HANIBAL_PT_debugger_unused,
)

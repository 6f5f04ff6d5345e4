"""The Debugger panel: the selected agent's state, and the transitions that led to it."""

from bpy.types import UILayout

from ....sim_core.debug.inspection import Fired, recorded_columns
from ... import api
from ...blender.stubs import Context, Menu
from ...blender.widgets import dimmed, draw_paragraph
from ...outputs.baked_agents import has_bake
from ...properties.access import settings_of
from ...properties.stored_recording import selected_agent
from ..common.base import SidebarPanel, draw_node_button
from ..common.forms import field_row


def format_value(value: object) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(format_value, value))})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


class HANIBAL_MT_colours(Menu):
    """Colour the agents by their state or by a property"""

    bl_label = "Colour By"

    def draw(self, context: Context) -> None:
        self.layout.operator("hanibal.colour_agents", text="Nothing")
        self.layout.operator("hanibal.colour_agents", text="State").by = "state"
        self.layout.separator()
        for name in recorded_columns(api.recording()):
            self.layout.operator("hanibal.colour_agents", text=name, translate=False).by = name


class HANIBAL_PT_debugger(SidebarPanel):
    bl_label = "Debugger"
    bl_order = 1

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_bake(context.scene)

    def draw(self, context: Context) -> None:
        layout, settings = self.form(), settings_of(context.scene)
        try:
            api.recording()
        except api.HanibalError as error:
            draw_paragraph(layout, context, str(error), "INFO")
            layout.prop(settings, "use_debugger")
            return
        coloured_by = settings.coloured_by or "Nothing"
        field_row(layout, "Colour By").menu("HANIBAL_MT_colours", text=coloured_by, translate=False)
        agent = selected_agent(context)
        if agent is None:
            draw_paragraph(layout, context, "Select an agent, and scrub the timeline.", "INFO")
            return
        title = agent.name if agent.alive else f"{agent.name} (out of the shot)"
        layout.label(text=title, icon="USER", translate=False)
        stack = layout.column(align=True)
        for depth, level in enumerate(agent.stack):
            row = stack.row(align=True)
            row.separator(factor=1.5 * depth)
            draw_node_button(row, level.brain, level.state, f"{level.brain}: {level.state}")
        if agent.clip:
            layout.label(text=agent.clip, icon="ACTION", translate=False)
        for fired in agent.fired:
            _draw_fired_transition(layout.box().column(), context, fired)


def _draw_fired_transition(layout: UILayout, context: Context, fired: Fired) -> None:
    draw_paragraph(layout, context, f"Frame {fired.frame}: {fired.state} → {fired.to}", "FORWARD")
    reasons = ["its sub-brain had stopped"] if fired.on_return else []
    draw_paragraph(layout, context, f"Because {' and '.join([*reasons, *fired.when]) or 'it always does'}")
    details = dimmed(layout.column())
    for term, value in fired.values.items():
        if value is not True or term not in fired.when:
            draw_paragraph(details, context, f"{term} was {format_value(value)}")
    if fired.rivals:
        draw_paragraph(details, context, f"Drawn from {fired.rivals + 1} of priority {fired.priority:g}")


class DebuggerSubPanel(SidebarPanel):
    bl_parent_id = "HANIBAL_PT_debugger"

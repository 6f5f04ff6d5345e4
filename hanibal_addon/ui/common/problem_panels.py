"""The list of problems, in both sidebars."""

from collections.abc import Sequence

from bpy.types import UILayout

from ...blender.props import IntProperty
from ...blender.stubs import Context, Icon
from ...blender.time_stretching import timeline_frame
from ...blender.widgets import draw_header_status, draw_paragraph, draw_warning
from ...brain_editor.nodes.findings import findings
from ...properties.access import settings_of
from .base import ButtonOperator, EditorPanel, SidebarPanel, draw_node_button, row_at
from .jobs import status
from .problems import ListedProblem, listed

_MOST_PROBLEMS = 6


class HANIBAL_OT_show_cue(ButtonOperator):
    """Go to this marker, and show its settings under Direction"""

    bl_label = "Show Marker"

    index = IntProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        scene = context.scene
        for index, marker in enumerate(scene.timeline_markers):
            marker.select = index == self.index
            if marker.select:
                settings_of(scene).active_cue = index
                scene.frame_current = round(timeline_frame(scene, marker.frame))


class HANIBAL_OT_show_fix(ButtonOperator):
    """Show its settings under Fixes"""

    bl_label = "Show Fix"

    index = IntProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        settings_of(context.scene).active_fix = self.index


def draw_problems(layout: UILayout, context: Context, problems: Sequence[ListedProblem]) -> None:
    """Draws the first few problems, each with buttons that lead to what is at fault."""
    for problem in problems[:_MOST_PROBLEMS]:
        box = draw_warning(layout, context, problem.text, is_error=problem.is_error)
        if problem.collision is None:
            _draw_go_to_cause_buttons(box, problem)
        elif collision := row_at(settings_of(context.scene).collisions, problem.collision):
            row = box.row(align=True)
            row.operator("hanibal.show_collision", text=f"Frame {collision.frame}").index = problem.collision
            if collision.can_give_way:
                row.operator("hanibal.give_way").index = problem.fix
    if len(problems) > _MOST_PROBLEMS:
        layout.label(text=f"And {len(problems) - _MOST_PROBLEMS} more")


def _draw_go_to_cause_buttons(layout: UILayout, problem: ListedProblem) -> None:
    row = layout.row(align=True)
    if name := problem.object:
        icon: Icon = "RESTRICT_SELECT_OFF"
        row.operator("hanibal.select_at_fault", text=name, icon=icon, translate=False).name = name
    if problem.brain:
        draw_node_button(row, problem.brain, problem.node, problem.node or problem.brain, "NODETREE")
    if problem.cue is not None:
        row.operator("hanibal.show_cue", icon="MARKER_HLT").index = problem.cue
    if problem.fix is not None:
        row.operator("hanibal.show_fix", icon="MODIFIER").index = problem.fix


class _ProblemsPanel(SidebarPanel):
    bl_label = "Problems"

    def draw_header_preset(self, context: Context) -> None:
        """Shows the number of problems in the header."""
        draw_header_status(self.layout, str(len(listed)), "CANCEL" if listed[0].is_error else "ERROR")


class HANIBAL_PT_problems(_ProblemsPanel):
    bl_parent_id = "HANIBAL_PT_bake"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(listed)

    def draw(self, context: Context) -> None:
        draw_problems(self.layout, context, listed)
        route_findings = settings_of(context.scene).check.findings
        if route_findings and status.is_check_stale:
            draw_paragraph(self.layout, context, "The set has changed since its routes were checked.", "TIME")
        buttons = self.layout.row(align=True)
        if route_findings and not any(finding.is_error for finding in route_findings):
            buttons.operator("hanibal.bake", text="Bake Anyway").anyway = True
        if route_findings or status.problem or findings.fault:
            buttons.operator("hanibal.dismiss_findings")


class HANIBAL_PT_editor_problems(_ProblemsPanel, EditorPanel):
    bl_order = 3

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and bool(listed)

    def draw(self, context: Context) -> None:
        draw_problems(self.layout, context, listed)

"""The panels for routes: checking and showing them, what the check found, and the limits of walking."""

from typing import Any

from ..guides.routes import are_routes_shown
from ..properties.access import settings_of, with_role
from ..widgets import draw_paragraph
from .base import SidebarPanel
from .jobs import status

_MOST_FINDINGS = 5


def draw_route_buttons(layout: Any, context: Any) -> None:
    buttons, are_shown = layout.row(align=True), are_routes_shown(context.scene)
    buttons.operator("hanibal.check_routes")
    buttons.operator("hanibal.hide_routes" if are_shown else "hanibal.show_routes", depress=are_shown)
    if status.is_check_stale and (are_shown or settings_of(context.scene).check.findings):
        draw_paragraph(layout, context, "The set has changed since. Press Check Routes to refresh.", "TIME")


class HANIBAL_PT_findings(SidebarPanel):
    bl_label = ""
    bl_parent_id = "HANIBAL_PT_bake"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(settings_of(context.scene).check.findings)

    def draw_header(self: Any, context: Any) -> None:
        self.layout.label(text=f"Route Problems ({len(settings_of(context.scene).check.findings)})")

    def draw(self: Any, context: Any) -> None:
        findings = settings_of(context.scene).check.findings
        buttons = self.layout.row(align=True)
        if not any(finding.is_error for finding in findings):
            buttons.operator("hanibal.bake", text="Bake Anyway").anyway = True
        buttons.operator("hanibal.dismiss_findings")
        for index, finding in enumerate(findings[:_MOST_FINDINGS]):
            box = self.layout.box().column()
            box.alert = finding.is_error
            draw_paragraph(box, context, finding.message, "CANCEL" if finding.is_error else "ERROR")
            box.alert = False
            button = box.operator(
                "hanibal.select_at_fault", text=finding.name, icon="RESTRICT_SELECT_OFF", translate=False
            )
            button.index = index
        if len(findings) > _MOST_FINDINGS:
            self.layout.label(text=f"And {len(findings) - _MOST_FINDINGS} more")


class HANIBAL_PT_walking(SidebarPanel):
    bl_label = "Walking"
    bl_parent_id = "HANIBAL_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2

    def draw(self, context: Any) -> None:
        layout, walking = self.form(), settings_of(context.scene).walking
        if not with_role(context.scene, "GROUND"):
            draw_paragraph(layout, context, "With no Ground, agents walk on an endless floor.", "INFO")
        column = layout.column(align=True)
        for name in ("slope", "step", "headroom", "detail"):
            column.prop(walking, name)


CLASSES = (HANIBAL_PT_findings, HANIBAL_PT_walking)

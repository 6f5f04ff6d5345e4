"""Check Routes, Show Routes, and the buttons on their findings."""

from typing import Any

import bpy

from ....sim_core.base.errors import Finding
from ....sim_core.scene_file.common.table import same_spelling
from ... import api
from ...blender.props import IntProperty, StringProperty
from ...brain_editor.nodes.annotations import findings
from ...properties.access import public_name, settings_of, with_role
from ..common.base import Action, select_only
from ..common.jobs import Job, Steps, status


class _Check(Job):
    cancelled = "Cancelled"
    shows_routes = False

    def steps(self, context: Any, is_interactive: bool) -> Steps:
        return api.check_in_steps(shows_routes=self.shows_routes, is_interactive=is_interactive)

    def report_done(self, result: list[Finding]) -> None:
        for finding in reversed(result):
            self.report({"WARNING"}, finding.message)
        if not result:
            self.report({"INFO"}, "Every agent has a place to start, and a route to its goals")


class HANIBAL_OT_check_routes(_Check):
    """Look for goals that cannot be reached, and for emitters inside a wall or off the ground"""

    bl_idname = "hanibal.check_routes"
    bl_label = "Check Routes"


class HANIBAL_OT_show_routes(_Check):
    """Check, and draw where the crowd can walk (green), the edges that stop it (red) and its routes (blue)"""

    bl_idname = "hanibal.show_routes"
    bl_label = "Show Routes"
    shows_routes = True


class HANIBAL_OT_hide_routes(Action):
    """Remove the walkable area, the edges and the routes from the viewport"""

    bl_idname = "hanibal.hide_routes"
    bl_label = "Hide Routes"

    def act(self, context: Any) -> None:
        api.hide_routes()


class HANIBAL_OT_dismiss_findings(Action):
    """Forget these problems, and remove their pins"""

    bl_idname = "hanibal.dismiss_findings"
    bl_label = "Dismiss"
    bl_options: Any = {"UNDO", "INTERNAL"}

    def act(self, context: Any) -> None:
        api.dismiss_findings()
        status.problem, findings.fault = "", None


class HANIBAL_OT_select_at_fault(Action):
    """Select the object that this problem is about"""

    bl_idname = "hanibal.select_at_fault"
    bl_label = "Select"
    bl_options: Any = {"UNDO", "INTERNAL"}

    index = IntProperty(name="Problem", description="Its place among the findings of Check Routes")
    name = StringProperty(
        name="Object", description="Its full name, in place of a finding", options={"SKIP_SAVE"}
    )

    def act(self, context: Any) -> None:
        if name := self.name:
            named = {obj.name_full: obj for obj in bpy.data.objects}
        else:
            finding = settings_of(context.scene).check.findings[self.index]
            name, objects = finding.name, with_role(context.scene, finding.role)
            named = {same_spelling(public_name(obj)): obj for obj in objects}
        obj = named.get(name)
        if obj is None:
            raise api.HanibalError(f'"{name}" has been renamed or removed. Press Check Routes again.')
        if obj not in context.view_layer.objects.values():
            raise api.HanibalError(f'"{obj.name}" is in an excluded collection. Include it in the Outliner.')
        obj.hide_set(False)
        select_only(context, obj)


CLASSES = (
    HANIBAL_OT_check_routes,
    HANIBAL_OT_show_routes,
    HANIBAL_OT_hide_routes,
    HANIBAL_OT_dismiss_findings,
    HANIBAL_OT_select_at_fault,
)

"""Check Routes, Show Routes, and the buttons on their findings."""

import bpy

from ....sim_core.base.errors import Finding
from ....sim_core.scene_file.common.table import normalize_name
from ... import api
from ...blender.props import IntProperty, StringProperty
from ...blender.stubs import Context
from ...brain_editor.nodes.findings import findings
from ...properties.access import objects_with_role, public_name, settings_of
from ..common.base import BaseOperator, select_only
from ..common.jobs import Job, JobSteps, status


class _RouteCheckJob(Job):
    cancelled = "Cancelled"
    shows_routes = False

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        return api.check_in_steps(shows_routes=self.shows_routes, is_interactive=is_interactive)

    def report_done(self, result: list[Finding]) -> None:
        self.warn(finding.message for finding in reversed(result))
        if not result:
            self.report({"INFO"}, "Every agent has a place to start, and a route to its goals")


class HANIBAL_OT_check_routes(_RouteCheckJob):
    """Look for goals that cannot be reached, and for emitters inside a wall or off the ground"""

    bl_label = "Check Routes"


class HANIBAL_OT_show_routes(_RouteCheckJob):
    """Check, and draw where the crowd can walk (green), the edges that stop it (red) and its routes (blue)"""

    bl_label = "Show Routes"
    shows_routes = True


class HANIBAL_OT_hide_routes(BaseOperator):
    """Remove the walkable area, the edges and the routes from the viewport"""

    bl_label = "Hide Routes"

    def run(self, context: Context) -> None:
        api.hide_routes()


class HANIBAL_OT_dismiss_findings(BaseOperator):
    """Forget these problems, and remove their pins"""

    bl_label = "Dismiss"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context) -> None:
        api.dismiss_findings()
        status.problem, findings.fault = "", None


class HANIBAL_OT_select_at_fault(BaseOperator):
    """Select the object that this problem is about"""

    bl_label = "Select"
    bl_options = {"UNDO", "INTERNAL"}

    index = IntProperty("Problem", "Its place among the findings of Check Routes")
    name = StringProperty("Object", "Its full name, in place of a finding", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        if name := self.name:
            by_name = {obj.name_full: obj for obj in bpy.data.objects}
        else:
            finding = settings_of(context.scene).check.findings[self.index]
            name, objects = finding.name, objects_with_role(context.scene, finding.role)
            by_name = {normalize_name(public_name(obj)): obj for obj in objects}
        obj = by_name.get(name)
        if obj is None:
            raise api.HanibalError(f'"{name}" has been renamed or removed. Press Check Routes again.')
        if obj not in context.view_layer.objects.values():
            raise api.HanibalError(f'"{obj.name}" is in an excluded collection. Include it in the Outliner.')
        obj.hide_set(False)
        select_only(context, obj)

"""Exporting a bake: the operators, and their entries in the File menu."""

from pathlib import Path
from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper

from ...api import export
from ...blender.props import BoolProperty, StringProperty
from ...outputs.baked_agents import has_bake
from ...outputs.usd.job import SUFFIXES
from ..common.base import Outcome
from ..common.jobs import Job, Steps


class _Export(Job, ExportHelper):  # type: ignore[misc]
    """The file browser ends its operator when it closes, so the job runs in a second one."""

    bl_options: Any = set()
    _is_browsing = False

    is_chosen = BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return super().why_not(context) or (None if has_bake(context.scene) else "Nothing is baked")

    def invoke(self: Any, context: Any, event: Any) -> Any:
        self._is_browsing = not (self.is_chosen or bpy.app.background)
        start: Any = ExportHelper.invoke if self._is_browsing else Job.invoke
        return start(self, context, event)

    def execute(self: Any, context: Any) -> Outcome:
        if not self._is_browsing:
            return Job.execute(self, context)
        operators: Any = bpy.ops
        again = getattr(operators.hanibal, type(self).bl_idname.partition(".")[2])
        again("INVOKE_DEFAULT", filepath=self.filepath, is_chosen=True)
        return {"FINISHED"}

    def report_done(self: Any, result: None) -> None:
        self.report({"INFO"}, f"Exported {Path(self.filepath).name}")


class HANIBAL_OT_export_usd(_Export):
    """Write the baked crowd as USD, which other packages read with no plug-in"""

    bl_idname = "hanibal.export_usd"
    bl_label = "Export Crowd as USD"

    filter_glob = StringProperty(default="*.usd;*.usda;*.usdc", options={"HIDDEN"})

    @property
    def filename_ext(self: Any) -> str:
        suffix = Path(self.filepath).suffix.lower()
        return suffix if suffix in SUFFIXES else SUFFIXES[0]

    def steps(self: Any, context: Any, is_interactive: bool) -> Steps:
        return export.usd_in_steps(self.filepath)


class HANIBAL_OT_export_csv(_Export):
    """Write each agent's position, heading, state and recorded properties on every frame, as a table"""

    bl_idname = "hanibal.export_csv"
    bl_label = "Export Trajectories"
    filename_ext = ".csv"

    filter_glob = StringProperty(default="*.csv", options={"HIDDEN"})

    def steps(self: Any, context: Any, is_interactive: bool) -> Steps:
        return export.csv_in_steps(self.filepath)


def draw_export_entries(menu: Any, context: Any) -> None:
    menu.layout.operator("hanibal.export_usd", text="Hanibal Crowd (.usd*)")
    menu.layout.operator("hanibal.export_csv", text="Hanibal Trajectories (.csv)")


CLASSES = (HANIBAL_OT_export_usd, HANIBAL_OT_export_csv)

"""Exporting a bake as USD or CSV, and importing and exporting scene files."""

from pathlib import Path
from typing import Any, cast

import bpy
from bpy.types import Event
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ... import api
from ...api import files
from ...blender.props import BoolProperty, StringProperty
from ...blender.stubs import Context
from ...outputs.baked_agents import has_bake
from ...outputs.usd.job import SUFFIXES
from ..common.base import BaseOperator, FileExport, OperatorResult
from ..common.jobs import Job, JobSteps


class _ExportJob(Job, ExportHelper):
    """Exports a bake. The file browser ends its operator when it closes, so the job runs in a second one."""

    bl_options = set()
    _is_browsing = False

    is_chosen = BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return super().disabled_reason(context) or (None if has_bake(context.scene) else "Nothing is baked")

    def invoke(self, context: Context, event: Event) -> Any:
        self._is_browsing = not (self.is_chosen or bpy.app.background)
        start: Any = ExportHelper.invoke if self._is_browsing else Job.invoke
        return start(self, context, event)

    def execute(self, context: Context) -> OperatorResult:
        if not self._is_browsing:
            return Job.execute(self, context)
        again = getattr(cast(Any, bpy.ops).hanibal, type(self).bl_idname.partition(".")[2])
        again("INVOKE_DEFAULT", filepath=self.filepath, is_chosen=True)
        return {"FINISHED"}

    def report_done(self, result: None) -> None:
        self.report({"INFO"}, f"Exported {Path(self.filepath).name}")


class HANIBAL_OT_export_usd(_ExportJob):
    """Write the baked crowd as USD, which other packages read with no plug-in"""

    bl_label = "Export Crowd as USD"

    filter_glob = StringProperty(default="*.usd;*.usda;*.usdc", options={"HIDDEN"})

    @property
    def filename_ext(self) -> str:
        suffix = Path(self.filepath).suffix.lower()
        return suffix if suffix in SUFFIXES else SUFFIXES[0]

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        return files.usd_in_steps(self.filepath)


class HANIBAL_OT_export_csv(_ExportJob):
    """Write each agent's position, heading, state and recorded properties on every frame, as a table"""

    bl_label = "Export Trajectories"
    filename_ext = ".csv"

    filter_glob = StringProperty(default="*.csv", options={"HIDDEN"})

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        return files.csv_in_steps(self.filepath)


class HANIBAL_OT_import_scene(BaseOperator, ImportHelper):
    """Add the set, emitters, targets and brains of a scene file, and take its frame range"""

    bl_label = "Import Scene File"

    filter_glob = StringProperty(default="*.toml;*.json", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        self.warn(api.import_scene(self.filepath))


class HANIBAL_OT_export_scene(BaseOperator, FileExport):
    """Write the set-up as a scene file, which hanibal-sim runs without Blender"""

    bl_label = "Export Scene File"
    bl_options = set()

    def run(self, context: Context) -> None:
        api.export_scene(self.filepath)

"""Previewing, picking an instance, and making it a rig."""

from typing import Any, cast

import numpy as np
from bpy.types import Event
from bpy_extras import view3d_utils

from ....sim_core import Recording
from ... import api
from ...bake.instance_picking import agent_nearest_ray
from ...bake.rigs_or_instances import picked_key
from ...blender.props import IntProperty
from ...blender.stubs import Context, not_none
from ...properties.access import settings_of
from ...properties.stored_recording import index_in_recording
from ..common.base import BaseOperator, OperatorResult, select_only
from ..common.jobs import JobSteps, SimulationJob


def is_selected_agent_picked(context: Context) -> bool:
    """Returns whether the active agent is among those that Mixed output keeps as rigs."""
    index = index_in_recording(context.scene, context.view_layer.objects.active)
    output = settings_of(context.scene).output
    return index is not None and picked_key(api.recording(), index) in output.picked


def _agent_under_mouse(context: Context, event: Event) -> int | None:
    region = next(region for region in not_none(context.area).regions if region.type == "WINDOW")
    view = region, not_none(region.data), (event.mouse_x - region.x, event.mouse_y - region.y)
    ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
    return agent_nearest_ray(context.scene, *map(np.array, ray))


class HANIBAL_OT_preview(SimulationJob):
    """Simulate, and show stand-ins with their paths. The bake stays, and the next reuses this simulation"""

    bl_label = "Preview"

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        return api.preview_in_steps(is_interactive=is_interactive)

    def report_done(self, result: Recording) -> None:
        self.report({"INFO"}, f"Previewing {len(result.emitter):,} agents")


class HANIBAL_OT_end_preview(BaseOperator):
    """Remove the preview, and show the bake again"""

    bl_label = "End Preview"

    def run(self, context: Context) -> None:
        api.end_preview()


class HANIBAL_OT_pick_agent(BaseOperator):
    """Click an agent in the viewport to select it, even if it is an instance"""

    bl_label = "Pick Agent"

    index = IntProperty("Agent", "Its index in the recording", min=0, options={"SKIP_SAVE"})

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        if not settings_of(context.scene).recording:
            return "Turn on Keep for Debugger, under Output, and bake again"
        return None if api.instances() else "The bake has no instances"

    def run(self, context: Context) -> None:
        obj = api.pick_agent(self.index)
        context.view_layer.update()
        if obj.visible_get():
            select_only(context, obj)
        else:
            # Its empty may be new, so this needs an undo step all the same.
            remedy = "End the preview, or show the bake in the Outliner."
            self.report({"ERROR"}, f'"{obj.name}" is hidden. {remedy}')

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        if self.properties.is_property_set("index") or getattr(context.area, "type", "") != "VIEW_3D":
            return self.execute(context)
        not_none(context.window).cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(cast(Any, self))
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        if event.value != "PRESS" or event.type not in ("LEFTMOUSE", "RIGHTMOUSE", "ESC"):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        index = _agent_under_mouse(context, event) if event.type == "LEFTMOUSE" else None
        if index is None:
            return {"CANCELLED"}
        self.index = index
        return self.execute(context)

    def cancel(self, context: Context) -> None:
        if context.window:
            context.window.cursor_modal_restore()


class HANIBAL_OT_keep_as_rig(BaseOperator):
    """From the next Mixed bake on, make the selected agent a rig wherever it is; or no longer"""

    bl_label = "Keep as Rig"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        is_agent = index_in_recording(context.scene, context.view_layer.objects.active) is not None
        return None if is_agent else "Pick an agent first"

    def run(self, context: Context) -> None:
        output, keep = settings_of(context.scene).output, not is_selected_agent_picked(context)
        api.keep_as_rig(not_none(context.view_layer.objects.active), keep)
        if keep and output.kind == "INSTANCES":
            output.kind = "MIXED"
            self.report({"INFO"}, "The Output is now Mixed. Bake again")


class HANIBAL_OT_forget_rig(BaseOperator):
    """No longer keep this agent as a rig"""

    bl_label = "Forget Rig"
    bl_options = {"UNDO", "INTERNAL"}

    index = IntProperty("Row", "Its place among the agents that are kept as rigs")

    def run(self, context: Context) -> None:
        settings_of(context.scene).output.picked.remove(self.index)

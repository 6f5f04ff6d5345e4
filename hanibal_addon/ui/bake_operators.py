"""Bake and Clear."""

# Blender declares a property by a call in an annotation.
# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.props import BoolProperty

from .. import api
from ..api_arguments import current_scene
from ..bake.baked import has_bake
from ..bake.job import warnings_in
from ..bake.preview import is_previewing
from .base import Action
from .jobs import Job, Steps


class HANIBAL_OT_bake(Job):
    """Check the routes, simulate the crowd over the scene's frame range, and replace the last bake"""

    bl_idname = "hanibal.bake"
    bl_label = "Bake Crowd"

    anyway: BoolProperty(name="Anyway", description="Go on though some have no route", options={"SKIP_SAVE"})

    def steps(self, context: Any, is_interactive: bool) -> Steps:
        return api.bake_in_steps(anyway=self.anyway, is_interactive=is_interactive)

    def report_done(self, result: api.Recording) -> None:
        for note in warnings_in(current_scene()):
            self.report({"WARNING"}, note)
        if len(result.emitter):
            self.report({"INFO"}, f"Baked {len(result.emitter):,} agents")
        else:
            self.report({"WARNING"}, "No agent is in the frame range. Check start frames and the pre-roll")


class HANIBAL_OT_clear(Action):
    """Remove the baked agents. The set-up stays"""

    bl_idname = "hanibal.clear"
    bl_label = "Clear Crowd"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if has_bake(context.scene) or is_previewing(context.scene) else "Nothing is baked"

    def act(self, context: Any) -> None:
        api.clear()


CLASSES = (HANIBAL_OT_bake, HANIBAL_OT_clear)

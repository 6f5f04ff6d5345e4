"""The Bake and Clear operators."""

from typing import Any, cast

import bpy
from bpy.types import Event, OperatorProperties

from ....sim_core import Recording
from ....sim_core.base.stepwise import run_to_end
from ... import api
from ...api.arguments import editable_scene
from ...bake.job import clear_bake, find_edits_steps, last_warnings
from ...bake.preview import is_previewing
from ...blender.props import BoolProperty
from ...blender.stubs import Context, current_scene
from ...blender.widgets import draw_paragraph
from ...outputs.baked_agents import has_bake
from ..common.base import BaseOperator, OperatorResult
from ..common.jobs import Job, JobSteps, SimulationJob, status, why_busy

_DIALOG_WIDTH = 420  # pixels
_CHOICE = "Keep moves edited agents to a collection of their own, where they play but do not render."


class _EditsDialogOperator(BaseOperator):
    """An operator that first asks what is to become of edited agents. Each answer runs it again."""

    discard_edits = BoolProperty(
        "Discard Edits",
        "Remove edited agents too, rather than keeping them in a collection of their own",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        if not properties.is_property_set("discard_edits"):
            return cls.__doc__ or ""
        return "Go on, and remove them" if properties.discard_edits else "Go on, and set them aside"

    def has_to_ask(self, context: Context) -> bool:
        """Looks for edited agents, and returns whether the artist must be asked what to do with them."""
        if bpy.app.background or self.properties.is_property_set("discard_edits"):
            return False
        edits = run_to_end(find_edits_steps(context.scene))
        self._question = str(edits) if edits.roots else ""
        return bool(self._question)

    def ask(self, context: Context) -> OperatorResult:
        """Opens the dialog that asks whether to keep the edited agents."""
        manager = context.window_manager
        return manager.invoke_props_dialog(cast(Any, self), width=_DIALOG_WIDTH, title="Keep Edited Agents?")

    def draw(self, context: Context) -> None:
        layout = self.layout
        draw_paragraph(layout, context, self._question, "ERROR", _DIALOG_WIDTH - 30)
        draw_paragraph(layout, context, _CHOICE, "BLANK1", _DIALOG_WIDTH - 30)
        layout.separator()
        buttons, operator = layout.split(factor=1 / 3), type(self).bl_idname
        left, right = buttons.row(), buttons.row()
        # Enter presses the one that is made first.
        for side, text, cancel_text in ((right, "Keep", "Cancel"), (left, "Discard", "")):
            answer = side.template_popup_confirm(operator, text=text, cancel_text=cancel_text)
            for name, value in self.as_keywords().items():
                setattr(answer, name, value)
            answer.discard_edits = text == "Discard"


class HANIBAL_OT_bake(_EditsDialogOperator, SimulationJob):
    """Check the routes, simulate the crowd over the scene's frame range, and replace the last bake"""

    bl_label = "Bake Crowd"

    anyway = BoolProperty("Anyway", "Go on though some have no route", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        return self.ask(context) if self.has_to_ask(context) else Job.invoke(self, context, event)

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        return api.bake_in_steps(
            anyway=self.anyway, is_interactive=is_interactive, discard_edits=self.discard_edits
        )

    def report_done(self, result: Recording) -> None:
        status.is_bake_stale = False  # The timer comes only after a heavy scene's first redraw.
        self.warn(last_warnings(current_scene()))
        if len(result.emitter):
            self.report({"INFO"}, f"Baked {len(result.emitter):,} agents")
        else:
            self.report({"WARNING"}, "No agent is in the frame range. Check start frames and the pre-roll")


class HANIBAL_OT_clear(_EditsDialogOperator):
    """Remove the baked agents. The set-up stays"""

    bl_label = "Clear Crowd"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        has_crowd = has_bake(context.scene) or is_previewing(context.scene)
        return why_busy() or (None if has_crowd else "Nothing is baked")

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        return self.ask(context) if self.has_to_ask(context) else self.execute(context)

    def run(self, context: Context) -> None:
        if warning := clear_bake(editable_scene(), discard_edits=self.discard_edits):
            self.report({"WARNING"}, warning)

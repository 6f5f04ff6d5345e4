"""The Bake and Clear operators."""

from typing import Any, cast

from bpy.types import Event, OperatorProperties

from ....sim_core import Recording
from ... import api
from ...api.arguments import editable_scene
from ...bake.edited_agents import EditedAgents
from ...bake.job import clear_steps, find_edits_steps, last_warnings
from ...bake.preview import is_previewing
from ...blender.props import BoolProperty
from ...blender.stubs import Context, current_scene
from ...blender.widgets import draw_paragraph
from ...outputs.baked_agents import has_bake
from ..common.base import OperatorResult
from ..common.jobs import Job, JobSteps, QuestionError, SimulationJob, status, why_busy

_DIALOG_WIDTH = 420  # pixels
_CHOICE = "Keep moves edited agents to a collection of their own, where they play but do not render."


class _EditsDialogJob(Job):
    """A job that stops to ask what is to become of any edited agents. Each answer starts it again."""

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

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        self._question, status.question = status.question, ""
        if not self._question:
            return Job.invoke(self, context, event)
        manager = context.window_manager
        return manager.invoke_props_dialog(cast(Any, self), width=_DIALOG_WIDTH, title="Keep Edited Agents?")

    def may_ask(self, is_interactive: bool) -> bool:
        """Tells whether there is an artist who has not yet said what to do with edited agents."""
        return is_interactive and not self.properties.is_property_set("discard_edits")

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


def _ask_about(edits: EditedAgents) -> None:
    if edits.roots:
        raise QuestionError(str(edits))


class BakeJob(_EditsDialogJob, SimulationJob):
    """A job that ends in a bake."""

    def bake(self, is_interactive: bool, *, anyway: bool) -> JobSteps:
        """Returns the bake's steps. With `anyway`, it goes on though some agents have no route."""
        return api.bake_in_steps(
            anyway=anyway,
            is_interactive=is_interactive,
            discard_edits=self.discard_edits,
            on_edits=_ask_about if self.may_ask(is_interactive) else None,
        )

    def report_done(self, result: Recording) -> None:
        status.is_bake_stale = False  # The timer comes only after a heavy scene's first redraw.
        self.warn(last_warnings(current_scene()))
        if len(result.emitter):
            self.report({"INFO"}, f"Baked {len(result.emitter):,} agents")
        else:
            self.report({"WARNING"}, "No agent is in the frame range. Check start frames and the pre-roll")


class HANIBAL_OT_bake(BakeJob):
    """Check the routes, simulate the crowd over the scene's frame range, and replace the last bake"""

    bl_label = "Bake Crowd"

    anyway = BoolProperty("Anyway", "Go on though some have no route", options={"SKIP_SAVE"})

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        return self.bake(is_interactive, anyway=self.anyway)


class HANIBAL_OT_clear(_EditsDialogJob):
    """Remove the baked agents. The set-up stays"""

    bl_label = "Clear Crowd"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        has_crowd = has_bake(context.scene) or is_previewing(context.scene)
        return why_busy() or (None if has_crowd else "Nothing is baked")

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        scene, may_ask = editable_scene(), self.may_ask(is_interactive)
        if may_ask:
            _ask_about((yield from find_edits_steps(scene)))
        # If nobody had to be asked about, there is no need to look again.
        return (yield from clear_steps(scene, discard_edits=self.discard_edits or may_ask))

    def report_done(self, result: str) -> None:
        self.warn(filter(None, [result]))

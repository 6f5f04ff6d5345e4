"""The operators that run a search or takes, stop them, and apply what they found."""

from typing import Any, cast

import bpy
from bpy.types import Event, Scene

from ....sim_core.base.errors import HanibalError
from ....sim_core.search.director import Directed
from ....sim_core.search.take import Take
from ...api.director import workers_for
from ...blender.props import IntProperty
from ...blender.stubs import Context, not_none
from ...properties.access import settings_of
from ...properties.director import director_of, outcomes_in
from ...tools.director import DirectorRun, apply_take, direct_steps, latest_runs, run_of, takes_steps
from ..common.areas import is_over_controls, redraw_sidebars
from ..common.base import BaseOperator, ButtonOperator
from ..common.jobs import JobSteps, SimulationJob, abandon_job, status, why_busy


def _why_nothing_varies(scene: Scene) -> str | None:
    may_vary = any(not entry.is_muted for entry in director_of(scene).varied)
    return None if may_vary else "Nothing may vary yet. Press +, or right-click a number"


def why_no_search(scene: Scene) -> str | None:
    """Returns what the scene lacks for a search, or None if it is ready."""
    outcomes = (settings_of(obj).outcome for obj in outcomes_in(scene))
    if not any(outcome.wanted != "NOTHING" and outcome.weight for outcome in outcomes):
        return "Add an outcome that says what is wanted"
    return _why_nothing_varies(scene)


class _DirectorJob(SimulationJob):
    # It changes nothing, so there is nothing to undo.
    bl_options = set()
    shortcuts = "Esc: Stop"
    cancelled = "Stopped. The finished takes are kept"
    timer_seconds = 0.1

    def uses_blend_data(self) -> bool:
        """Returns False once the scene has been read, after which no edit can disturb the job."""
        is_waiting = status.progress and status.progress.is_waiting
        return not (is_waiting or any(run.is_running for run in latest_runs.values()))

    def passes_event_through(self, context: Context, event: Event) -> bool:
        is_click = event.type == "LEFTMOUSE" and is_over_controls(context, event)
        return super().passes_event_through(context, event) or (is_click and not self.uses_blend_data())


class HANIBAL_OT_direct(_DirectorJob):
    """Search for the smallest change that meets every outcome. The scene stays as it is until you apply it"""

    bl_label = "Direct"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return super().disabled_reason(context) or why_no_search(context.scene)

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        return direct_steps(context.scene, workers_for(context.scene), is_interactive=is_interactive)

    def report_done(self, result: Directed) -> None:
        self.report({"INFO" if result.is_met else "WARNING"}, result.message.splitlines()[0])


class HANIBAL_OT_takes(_DirectorJob):
    """Simulate several takes, and compare them on a contact sheet"""

    bl_label = "Run Takes"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        of_settings = director_of(context.scene).takes_differ_in == "SETTINGS"
        reason = _why_nothing_varies(context.scene) if of_settings else None
        return super().disabled_reason(context) or reason

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        scene, director = context.scene, director_of(context.scene)
        self._shows_sheet = is_interactive
        of_settings = director.takes_differ_in == "SETTINGS"
        return takes_steps(
            scene, director.takes, workers_for(scene), settings=of_settings, is_interactive=is_interactive
        )

    def report_done(self, result: list[Take]) -> None:
        self.report({"INFO"}, f"Ran {len(result):,} takes")
        if self._shows_sheet:
            cast(Any, bpy.ops).hanibal.contact_sheet("INVOKE_DEFAULT")


class HANIBAL_OT_stop(ButtonOperator):
    """Stop. The finished takes are kept, and running it again goes on from there"""

    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if status.job else "Nothing is running"

    def run(self, context: Context) -> None:
        abandon_job()


def _apply_take_and_report(operator: BaseOperator, scene: Scene, run: DirectorRun, take: Take) -> None:
    redraw_sidebars()
    note = apply_take(scene, run, take)
    operator.report({"WARNING" if note else "INFO"}, note or "Applied. Bake to see it")


class HANIBAL_OT_apply(BaseOperator):
    """Write these values into the scene. A bake then gives just this result"""

    bl_label = "Apply"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        run = run_of(context.scene, "search")
        return why_busy() or (None if run and run.best else "Press Direct first")

    def run(self, context: Context) -> None:
        run = not_none(run_of(context.scene, "search"))
        _apply_take_and_report(self, context.scene, run, not_none(run.best))


class HANIBAL_OT_pick_take(BaseOperator):
    """Write this take's seed and values into the scene. A bake then gives just this take"""

    bl_label = "Pick Take"

    number = IntProperty("Take", "Its number on the contact sheet", default=1, min=1)

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return why_busy() or why_no_takes(context.scene)

    def run(self, context: Context) -> None:
        run = not_none(run_of(context.scene, "takes"))
        if self.number > len(run.takes):
            raise HanibalError(f"There is no take {self.number}. Choose one from 1 to {len(run.takes)}.")
        _apply_take_and_report(self, context.scene, run, run.takes[self.number - 1])


def why_no_takes(scene: Scene) -> str | None:
    run = run_of(scene, "takes")
    return None if run and run.takes else "Run some takes first"

"""Direct and Takes, stopping them, and applying what they found."""

from typing import Any

import bpy

from ....sim_core.base.errors import HanibalError
from ....sim_core.search.director import Directed
from ....sim_core.search.take import Take
from ...api.director import workers_for
from ...blender.props import IntProperty
from ...properties.access import settings_of
from ...properties.director import director_of, outcomes_in
from ...tools.director import apply_take, direct_steps, latest, run_of, takes_steps
from ..common.areas import is_over_controls, redraw_sidebars
from ..common.base import Action, BrainAction, why_no_emitter
from ..common.jobs import Job, Steps, abandon_job, status, why_busy


def _why_nothing_varies(scene: Any) -> str | None:
    if all(entry.is_muted for entry in director_of(scene).varied):
        return "Nothing may vary yet. Press +, or right-click a number"
    return None


def why_no_search(scene: Any) -> str | None:
    outcomes = (settings_of(obj).outcome for obj in outcomes_in(scene))
    if not any(each.wanted != "NOTHING" and each.weight for each in outcomes):
        return "Add an outcome that says what is wanted"
    return _why_nothing_varies(scene)


class _DirectorJob(Job):
    # It changes nothing, so there is nothing to undo.
    bl_options: Any = set()
    shortcuts = "Esc: Stop"
    cancelled = "Stopped. The finished takes are kept"
    timer_seconds = 0.1

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return super().why_not(context) or why_no_emitter(context.scene)

    def holds_data(self) -> bool:
        """Once the scene has been read, nothing can disturb it."""
        is_waiting = status.progress and status.progress.is_waiting
        return not (is_waiting or any(run.is_running for run in latest.values()))

    def passes_on(self, context: Any, event: Any) -> bool:
        is_click = event.type == "LEFTMOUSE" and is_over_controls(context, event)
        return super().passes_on(context, event) or (is_click and not self.holds_data())


class HANIBAL_OT_direct(_DirectorJob):
    """Search for the smallest change that meets every outcome. The scene stays as it is until you apply it"""

    bl_idname = "hanibal.direct"
    bl_label = "Direct"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return super().why_not(context) or why_no_search(context.scene)

    def steps(self, context: Any, is_interactive: bool) -> Steps:
        return direct_steps(context.scene, workers_for(context.scene), is_interactive=is_interactive)

    def report_done(self, result: Directed) -> None:
        self.report({"INFO" if result.is_met else "WARNING"}, result.message.splitlines()[0])


class HANIBAL_OT_takes(_DirectorJob):
    """Simulate several takes, and compare them on a contact sheet"""

    bl_idname = "hanibal.takes"
    bl_label = "Run Takes"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        of_settings = director_of(context.scene).takes_differ_in == "SETTINGS"
        return super().why_not(context) or (_why_nothing_varies(context.scene) if of_settings else None)

    def steps(self, context: Any, is_interactive: bool) -> Steps:
        scene, director = context.scene, director_of(context.scene)
        self._shows_sheet = is_interactive
        of_settings = director.takes_differ_in == "SETTINGS"
        return takes_steps(
            scene, director.takes, workers_for(scene), settings=of_settings, is_interactive=is_interactive
        )

    def report_done(self, result: list[Take]) -> None:
        self.report({"INFO"}, f"Ran {len(result):,} takes")
        if self._shows_sheet:
            operators: Any = bpy.ops
            operators.hanibal.contact_sheet("INVOKE_DEFAULT")


class HANIBAL_OT_stop(BrainAction):
    """Stop. The finished takes are kept, and running it again goes on from there"""

    bl_idname = "hanibal.stop"
    bl_label = "Stop"
    bl_options: Any = {"INTERNAL"}

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if status.job else "Nothing is running"

    def act(self, context: Any) -> None:
        abandon_job()


class _Applying(Action):
    def apply(self, context: Any, run: Any, take: Take) -> None:
        redraw_sidebars()
        note = apply_take(context.scene, run, take)
        self.report({"WARNING" if note else "INFO"}, note or "Applied. Bake to see it")


class HANIBAL_OT_apply(_Applying):
    """Write these values into the scene. A bake then gives just this result"""

    bl_idname = "hanibal.apply"
    bl_label = "Apply"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        run = run_of(context.scene, "search")
        return why_busy() or (None if run and run.best else "Press Direct first")

    def act(self, context: Any) -> None:
        run: Any = run_of(context.scene, "search")
        self.apply(context, run, run.best)


class HANIBAL_OT_pick_take(_Applying):
    """Write this take's seed and values into the scene. A bake then gives just this take"""

    bl_idname = "hanibal.pick_take"
    bl_label = "Pick Take"

    number = IntProperty(name="Take", description="Its number on the contact sheet", default=1, min=1)

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return why_busy() or why_no_takes(context.scene)

    def act(self, context: Any) -> None:
        run: Any = run_of(context.scene, "takes")
        if self.number > len(run.takes):
            raise HanibalError(f"There is no take {self.number}. Choose one from 1 to {len(run.takes)}.")
        self.apply(context, run, run.takes[self.number - 1])


def why_no_takes(scene: Any) -> str | None:
    run = run_of(scene, "takes")
    return None if run and run.takes else "Run some takes first"


CLASSES = (HANIBAL_OT_direct, HANIBAL_OT_takes, HANIBAL_OT_stop, HANIBAL_OT_apply, HANIBAL_OT_pick_take)

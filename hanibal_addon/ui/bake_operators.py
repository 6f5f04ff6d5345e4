"""Bake, with progress and Esc, and Clear."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import bpy

from ...sim_core.errors import BrainError
from .. import api, refresh
from ..bake.baked import has_bake
from ..brain_editor.findings import findings
from ..progress import Progress
from .areas import redraw_sidebars
from .base import Action, Outcome

_TIMER_SECONDS = 0.01
_SHORTEST_SLICE, _LONGEST_SLICE = 0.05, 1.0  # seconds
# The view can be moved during a bake; anything else could change what the bake is reading.
_VIEW_EVENTS = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "MOUSEMOVE", "TRACKPADPAN", "TRACKPADZOOM"}


@dataclass
class BakeStatus:
    """What the sidebar shows. It is not saved."""

    job: Generator[Progress, None, Any] | None = None
    progress: Progress | None = None
    problem: str = ""


status = BakeStatus()


@bpy.app.handlers.persistent
def abandon_bake(*_: Any) -> None:
    if status.job:
        status.job.close()
    status.job, status.progress, status.problem = None, None, ""
    findings.fault = None
    refresh.request()


class HANIBAL_OT_bake(Action):
    """Simulate the crowd over the scene's frame range, and replace the last bake"""

    bl_idname = "hanibal.bake"
    bl_label = "Bake Crowd"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return "A bake is running; press Esc to cancel it" if status.job else None

    def act(self, context: Any) -> None:
        self._report_done(api.bake())

    def invoke(self, context: Any, event: Any) -> Outcome:
        if bpy.app.background:
            return self.execute(context)
        status.job, status.progress, status.problem = (
            api.bake_in_steps(),
            Progress("Reading the scene", 0),
            "",
        )
        self._timer = context.window_manager.event_timer_add(_TIMER_SECONDS, window=context.window)
        self._slice_ended = time.monotonic()
        context.window_manager.modal_handler_add(self)
        _show_status(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        if event.type == "ESC" or status.job is None:
            self.cancel(context)
            self.report({"INFO"}, "Bake cancelled; nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if event.type in _VIEW_EVENTS else "RUNNING_MODAL"}
        try:
            self._advance(status.job)
        except StopIteration as finished:
            self.cancel(context)
            self._report_done(finished.value)
            return {"FINISHED"}
        except api.HanibalError as error:
            self.cancel(context)
            status.problem = str(error)
            if isinstance(error, BrainError) and error.frame is not None:
                findings.fault = error.problem._replace(
                    part=f"{error.problem.part}, on frame {error.frame} of the last bake"
                )
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        except BaseException:
            self.cancel(context)
            raise
        _show_status(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        abandon_bake()
        context.window_manager.event_timer_remove(self._timer)
        _show_status(context)

    def _advance(self, job: Generator[Progress, None, Any]) -> None:
        # A heavy scene is slow to redraw: longer slices then keep the redraws from taking over.
        now = time.monotonic()
        deadline = now + min(max(3 * (now - self._slice_ended), _SHORTEST_SLICE), _LONGEST_SLICE)
        status.progress = next(job)
        while time.monotonic() < deadline and not status.progress.is_waiting:
            status.progress = next(job)
        self._slice_ended = time.monotonic()

    def _report_done(self, recording: api.Recording) -> None:
        if len(recording.emitter):
            self.report({"INFO"}, f"Baked {len(recording.emitter):,} agents")
        else:
            self.report({"WARNING"}, "No agent is in the frame range. Check start frames and the pre-roll")


def _show_status(context: Any) -> None:
    if context.workspace:
        progress = status.progress
        context.workspace.status_text_set(
            progress and f"{progress.label}: {progress.done:.0%}    Esc: Cancel"
        )
    redraw_sidebars()


class HANIBAL_OT_clear(Action):
    """Remove the baked agents. The set-up stays"""

    bl_idname = "hanibal.clear"
    bl_label = "Clear Crowd"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if has_bake(context.scene) else "Nothing is baked"

    def act(self, context: Any) -> None:
        api.clear()


CLASSES = (HANIBAL_OT_bake, HANIBAL_OT_clear)

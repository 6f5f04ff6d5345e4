"""Operators whose work is long: it advances from a timer, shows its progress, and stops at Esc."""

import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ...sim_core.errors import BrainError, PlaceError
from .. import api, refresh
from ..bake.sizing import Cast
from ..brain_editor.findings import findings
from ..progress import Progress, run_through
from .areas import redraw_sidebars
from .base import Action, Outcome

Steps = Generator[Progress, None, Any]

_SHORTEST_SLICE, _LONGEST_SLICE = 0.05, 1.0  # seconds
# The view can be moved during a job; anything else could change what the job is reading.
_VIEW_EVENTS = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "MOUSEMOVE", "TRACKPADPAN", "TRACKPADZOOM"}


@dataclass
class Status:
    """What the sidebar shows. It is not saved."""

    job: Steps | None = None
    progress: Progress | None = None
    problem: str = ""
    is_check_stale: bool = False
    casts: Sequence[Cast] = ()


status = Status()


@bpy.app.handlers.persistent
def abandon_job(*_: Any) -> None:
    if status.job:
        status.job.close()
    status.job, status.progress, status.problem = None, None, ""
    findings.fault = None
    refresh.request()


def why_busy() -> str | None:
    return "A bake, a check or the Director is running; press Esc to cancel it" if status.job else None


class Job(Action):
    shortcuts = "Esc: Cancel"
    cancelled = "Cancelled; the last bake is as it was"
    timer_seconds = 0.01

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return why_busy()

    def steps(self, context: Any, is_interactive: bool) -> Steps:
        raise NotImplementedError

    def report_done(self, result: Any) -> None:
        raise NotImplementedError

    def passes_on(self, context: Any, event: Any) -> bool:
        return event.type in _VIEW_EVENTS

    def act(self, context: Any) -> None:
        self.report_done(run_through(self.steps(context, False)))

    def invoke(self, context: Any, event: Any) -> Outcome:
        if bpy.app.background:
            return self.execute(context)
        status.job, status.progress = self.steps(context, True), Progress("Reading the scene", 0)
        status.problem = ""
        self._timer = context.window_manager.event_timer_add(self.timer_seconds, window=context.window)
        self._slice_ended = time.monotonic()
        context.window_manager.modal_handler_add(self)
        _show_status(context, self.shortcuts)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        if event.type == "ESC" or status.job is None:
            self.cancel(context)
            self.report({"INFO"}, self.cancelled)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if self.passes_on(context, event) else "RUNNING_MODAL"}
        try:
            self._advance(status.job)
        except StopIteration as finished:
            self.cancel(context)
            self.report_done(finished.value)
            return {"FINISHED"}
        except PlaceError as error:
            self.cancel(context)
            # The sidebar lists these itself. The pins are new data, so this needs an undo step.
            self.report({"WARNING"}, f"Not baked. {error}")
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
        _show_status(context, self.shortcuts)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        abandon_job()
        context.window_manager.event_timer_remove(self._timer)
        _show_status(context, self.shortcuts)

    def _advance(self, job: Steps) -> None:
        # A heavy scene is slow to redraw: longer slices then keep the redraws from taking over.
        now = time.monotonic()
        deadline = now + min(max(3 * (now - self._slice_ended), _SHORTEST_SLICE), _LONGEST_SLICE)
        shown, status.progress = status.progress and status.progress.label, next(job)
        # A new stage is drawn before it starts, since its first piece of work may be long.
        while (
            time.monotonic() < deadline and status.progress.label == shown and not status.progress.is_waiting
        ):
            status.progress = next(job)
        self._slice_ended = time.monotonic()


def _show_status(context: Any, keys: str) -> None:
    if context.workspace:
        progress = status.progress
        context.workspace.status_text_set(progress and f"{progress.label}: {progress.done:.0%}    {keys}")
    redraw_sidebars()

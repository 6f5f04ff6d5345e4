"""Operators whose work is long: it advances from a timer, shows its progress, and stops at Esc."""

import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy

from ....sim_core.base.errors import BrainError, PlaceError
from ....sim_core.base.stepwise import finished
from ... import api
from ...bake.memory_estimate import Cast
from ...blender import refresh
from ...blender.pending_data import census, has_lost_data
from ...blender.progress import Progress
from ...brain_editor.nodes.annotations import findings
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
    is_bake_stale: bool = False
    casts: Sequence[Cast] = ()


status = Status()
_timers: list[Any] = []


@bpy.app.handlers.persistent
def abandon_job(*_: Any) -> None:
    job, status.job, status.progress, status.problem = status.job, None, None, ""
    findings.fault = None
    refresh.request()
    if job:
        with suppress(ReferenceError):  # What it would put back has been deleted.
            job.close()


def why_busy() -> str | None:
    return (
        "A bake, a check, an export or the Director is running; press Esc to cancel it"
        if status.job
        else None
    )


class Job(Action):
    shortcuts = "Esc: Cancel"
    cancelled = "Cancelled; the last bake is as it was"
    timer_seconds = 0.01
    _job: Steps | None = None

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return why_busy()

    @classmethod
    def unregister(cls) -> None:
        """Blender drops the running operators of a disabled add-on, and does not cancel them."""
        context: Any = bpy.context
        while _timers:
            context.window_manager.event_timer_remove(_timers.pop())
            for window in context.window_manager.windows:
                with context.temp_override(window=window):
                    _show_status(context, "")

    def steps(self, context: Any, is_interactive: bool) -> Steps:
        raise NotImplementedError

    def report_done(self, result: Any) -> None:
        raise NotImplementedError

    def passes_on(self, context: Any, event: Any) -> bool:
        return event.type in _VIEW_EVENTS

    def holds_data(self) -> bool:
        return True

    def act(self, context: Any) -> None:
        self.report_done(finished(self.steps(context, False)))

    def invoke(self, context: Any, event: Any) -> Outcome:
        if bpy.app.background:
            return self.execute(context)
        status.job = self._job = self.steps(context, True)
        status.progress, status.problem = Progress("Reading the scene", 0), ""
        self._scene_uid, self._census = context.scene.session_uid, census()
        self._timer = context.window_manager.event_timer_add(self.timer_seconds, window=context.window)
        _timers.append(self._timer)
        self._slice_ended = time.monotonic()
        context.window_manager.modal_handler_add(self)
        _show_status(context, self.shortcuts)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        if event.type == "ESC" or self._job is None or status.job is not self._job:
            self.cancel(context)
            self.report({"INFO"}, self.cancelled)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if self.passes_on(context, event) else "RUNNING_MODAL"}
        if disturbance := self._disturbance(context):
            self.cancel(context)
            self.report({"WARNING"}, f"{disturbance}. {self.cancelled}")
            return {"CANCELLED"}
        try:
            self._advance(self._job)
        except StopIteration as end:
            self.cancel(context)
            self.report_done(end.value)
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
        if self._job is None:  # A dialog or a file browser has been closed.
            return
        if status.job is self._job:
            abandon_job()
        _timers.remove(self._timer)
        context.window_manager.event_timer_remove(self._timer)
        _show_status(context, self.shortcuts)

    def _disturbance(self, context: Any) -> str | None:
        """Another window or a script can do what this window's keyboard and mouse may not."""
        if context.scene.session_uid != self._scene_uid:
            return "The window shows another scene"
        return "Something has been deleted" if self.holds_data() and has_lost_data(self._census) else None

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
        self._census, self._slice_ended = census(), time.monotonic()


def _show_status(context: Any, keys: str) -> None:
    if context.workspace:
        progress = status.progress
        context.workspace.status_text_set(progress and f"{progress.label}: {progress.done:.0%}    {keys}")
    redraw_sidebars()

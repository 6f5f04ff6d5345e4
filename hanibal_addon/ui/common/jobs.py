"""Operators whose work is long: it advances from a timer, shows its progress, and stops at Esc."""

import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, cast

import bpy
from bpy.types import Event

from ....sim_core.base.errors import BrainError, PlacementError
from ....sim_core.base.stepwise import run_to_end
from ... import api
from ...bake.memory_estimate import CrowdSize
from ...blender import refresh
from ...blender.job_data import data_block_ids, has_lost_data
from ...blender.progress import Progress
from ...blender.stubs import Context, current_context
from ...brain_editor.nodes.findings import findings
from ...properties.access import role_of
from .areas import redraw_sidebars
from .base import BaseOperator, OperatorResult

JobSteps = Generator[Progress, None, Any]

_SHORTEST_SLICE, _LONGEST_SLICE = 0.05, 0.25  # seconds; Esc waits for a slice, and for the step that ends it
# The view can be moved during a job; anything else could change what the job is reading.
_VIEW_EVENTS = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "MOUSEMOVE", "TRACKPADPAN", "TRACKPADZOOM"}


class QuestionError(Exception):
    """Ends a job that needs an answer. Its operator is invoked again, with the text in `status.question`."""


@dataclass
class Status:
    """The running job and the results of the last refresh, for the sidebar. It is not saved."""

    job: JobSteps | None = None
    progress: Progress | None = None
    problem: str = ""
    question: str = ""
    is_check_stale: bool = False
    is_bake_stale: bool = False
    crowd_sizes: Sequence[CrowdSize] = ()


status = Status()
_timers: list[bpy.types.Timer] = []


@bpy.app.handlers.persistent
def abandon_job(*_: object) -> None:
    """Stops the running job, if any, and forgets the last job's problem."""
    job, status.job, status.progress, status.problem = status.job, None, None, ""
    findings.fault = None
    refresh.request()
    if job:
        with suppress(ReferenceError):  # What it would put back has been deleted.
            job.close()


def why_busy() -> str | None:
    """Returns the message that disables buttons while a job runs, or None if no job does."""
    reason = "A bake, a check, an export or the Director is running; press Esc to cancel it"
    return reason if status.job else None


class Job(BaseOperator):
    """An operator that runs the generator `steps` from a timer, or all at once from a script."""

    shortcuts = "Esc: Cancel"
    cancelled = "Cancelled; the last bake is as it was"
    timer_seconds = 0.01
    _job: JobSteps | None = None

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return why_busy()

    @classmethod
    def unregister(cls) -> None:
        """Blender drops the running operators of a disabled add-on, and does not cancel them."""
        context = current_context()
        while _timers:
            context.window_manager.event_timer_remove(_timers.pop())
            for window in context.window_manager.windows:
                with context.temp_override(window=window):
                    _show_progress_in_status_bar(context, "")

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        """Returns the generator that does the job a step at a time, yielding its progress."""
        raise NotImplementedError

    def report_done(self, result: Any) -> None:
        """Tells the artist that the job has finished. `result` is what its steps returned."""
        raise NotImplementedError

    def passes_event_through(self, context: Context, event: Event) -> bool:
        """Tells whether Blender may handle this event while the job runs."""
        return event.type in _VIEW_EVENTS

    def uses_blend_data(self) -> bool:
        """Tells whether the job refers to Blender's data, and so must stop if any is deleted."""
        return True

    def run(self, context: Context) -> None:
        self.report_done(run_to_end(self.steps(context, False)))

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        if bpy.app.background:
            return self.execute(context)
        status.job = self._job = self.steps(context, True)
        status.progress, status.problem = Progress("Reading the scene", 0), ""
        self._scene_uid, self._data_ids = context.scene.session_uid, data_block_ids()
        self._timer = context.window_manager.event_timer_add(self.timer_seconds, window=context.window)
        _timers.append(self._timer)
        self._slice_ended = time.monotonic()
        self._warnings: list[str] = []
        context.window_manager.modal_handler_add(cast(Any, self))
        _show_progress_in_status_bar(context, self.shortcuts)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        if event.type == "ESC" or self._job is None or status.job is not self._job:
            self.cancel(context)
            self.report({"INFO"}, self.cancelled)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if self.passes_event_through(context, event) else "RUNNING_MODAL"}
        if disturbance := self._disturbance(context):
            self.cancel(context)
            self.report({"WARNING"}, f"{disturbance}. {self.cancelled}")
            return {"CANCELLED"}
        try:
            with _collecting_warnings(self._warnings):
                self._advance(self._job)
        except StopIteration as end:
            self.cancel(context)
            self.report_done(end.value)
            self.warn(dict.fromkeys(self._warnings))
            return {"FINISHED"}
        except QuestionError as question:
            self.cancel(context)
            self._invoke_again(str(question))
            return {"CANCELLED"}
        except PlacementError as error:
            self.cancel(context)
            # The sidebar lists these itself. The pins are new data, so this needs an undo step.
            self.report({"WARNING"}, f"Not baked. {error}")
            return {"FINISHED"}
        except api.HanibalError as error:
            self.cancel(context)
            status.problem = str(error)
            if isinstance(error, BrainError) and error.frame is not None:
                part = f"{error.problem.part}, on frame {error.frame} of the last bake"
                findings.fault = error.problem._replace(part=part)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        except BaseException:
            self.cancel(context)
            raise
        _show_progress_in_status_bar(context, self.shortcuts)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        if self._job is None:  # A dialog or a file browser has been closed.
            return
        if status.job is self._job:
            abandon_job()
        _timers.remove(self._timer)
        context.window_manager.event_timer_remove(self._timer)
        _show_progress_in_status_bar(context, self.shortcuts)

    def _invoke_again(self, question: str) -> None:
        operator = attrgetter(type(self).bl_idname)(bpy.ops)
        given = {
            name: value for name, value in self.as_keywords().items() if self.properties.is_property_set(name)
        }
        status.question = question
        try:
            operator("INVOKE_DEFAULT", True, **given)
        finally:
            status.question = ""

    def _disturbance(self, context: Context) -> str | None:
        """Returns why the job must stop, if another window or a script has changed the file under it."""
        if context.scene.session_uid != self._scene_uid:
            return "The window shows another scene"
        has_lost = self.uses_blend_data() and has_lost_data(self._data_ids)
        return "Something has been deleted" if has_lost else None

    def _advance(self, job: JobSteps) -> None:
        """Runs the job for one slice of time. Raises StopIteration when it ends."""
        # A heavy scene is slow to redraw: longer slices then keep the redraws from taking over.
        now = time.monotonic()
        deadline = now + min(max(3 * (now - self._slice_ended), _SHORTEST_SLICE), _LONGEST_SLICE)
        stage = status.progress and status.progress.label
        status.progress = progress = next(job)
        # A new stage is drawn before it starts, since its first piece of work may be long.
        while time.monotonic() < deadline and progress.label == stage and not progress.is_waiting:
            status.progress = progress = next(job)
        self._data_ids, self._slice_ended = data_block_ids(), time.monotonic()


class SimulationJob(Job):
    """A job that simulates the crowd, and so needs an emitter."""

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        has_emitter = any(role_of(obj) == "EMITTER" for obj in context.scene.objects)
        return why_busy() or (None if has_emitter else "Add an emitter, or a ready set-up")


@contextmanager
def _collecting_warnings(found: list[str]) -> Iterator[None]:
    """Adds the block's warnings for the artist to `found`. Any others still go to the console."""
    with warnings.catch_warnings(action="always", category=UserWarning):
        show = warnings.showwarning
        warnings.showwarning = lambda message, category, *rest, **keys: (
            found.append(str(message)) if category is UserWarning else show(message, category, *rest, **keys)
        )
        yield


def _show_progress_in_status_bar(context: Context, shortcuts: str) -> None:
    if context.workspace:
        progress = status.progress
        text = progress and f"{progress.label}: {progress.done:.0%}    {shortcuts}"
        context.workspace.status_text_set(text)
    redraw_sidebars()

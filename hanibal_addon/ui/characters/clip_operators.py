"""The buttons of Clip Library: reading the clip folder, previewing a clip, and adding it."""

import time
from contextlib import ExitStack, suppress
from typing import Any, cast

import bpy
from bpy.types import Event

from ... import api
from ...blender import refresh
from ...blender.job_data import data_block_ids, has_lost_data
from ...blender.props import BoolProperty
from ...blender.stubs import Context, not_none
from ...characters.clip_folder.catalogue import Catalogue, catalogue, refresh_steps
from ...properties.preferences import clip_folder
from ..common.areas import all_areas, is_over_controls, redraw_sidebars
from ..common.base import OperatorResult, polled_object
from ..common.jobs import Job, JobSteps, why_busy
from .browsing import browsing, chosen_clip
from .character_operators import CharacterOperator, active_character

PREVIEW_ENDS = ("save_pre", "load_pre", "undo_pre", "redo_pre")  # the handlers that must stop a preview
_MOST_WARNINGS = 20
_VIEW_EVENTS = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD_")
_IDLE_EVENTS = ("MOUSEMOVE", "_SHIFT", "_CTRL", "_ALT", "DEACTIVATE", "NONE")
_STEPS = {"UP_ARROW": -1, "DOWN_ARROW": 1}

_playing: list[ExitStack] = []  # Closing it ends the preview that is running.


def is_playing() -> bool:
    return bool(_playing)


@bpy.app.handlers.persistent
def stop_preview(*_: object) -> None:
    """Puts a previewed character back as it was, so that its pose is not saved."""
    while _playing:
        with suppress(ReferenceError):  # A script has deleted it.
            _playing.pop().close()


class HANIBAL_OT_read_clip_folder(Job):
    """Read the clip folder's new and changed files"""

    bl_label = "Read Clip Folder"
    bl_options = set()
    needs_object_mode = False
    cancelled = "Stopped; the files that were read are kept"
    timer_seconds = 0.05

    retries = BoolProperty("Retry", "Also read the files that were skipped", options={"SKIP_SAVE"})

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return why_busy() or (None if clip_folder() else "Choose a clip folder first")

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        try:
            yield from refresh_steps(retries=self.retries)
        except api.HanibalError as error:
            catalogue().problem = str(error)  # A job's own errors are listed with the bake's.
        return catalogue()

    def modal(self, context: Context, event: Event) -> OperatorResult:
        for _, area in all_areas():
            if area.type == "PREFERENCES":
                area.tag_redraw()
        return super().modal(context, event)

    def passes_event_through(self, context: Context, event: Event) -> bool:
        return True

    def uses_blend_data(self) -> bool:
        return False

    def report_done(self, result: Catalogue) -> None:
        if result.problem:
            self.report({"ERROR"}, result.problem)
            return
        self.warn(result.notes()[:_MOST_WARNINGS])
        skipped = f"; {len(result.faults)} skipped, as Clip Library lists" * bool(result.faults)
        files = len({clip.file for clip in result.clips})
        self.report({"INFO"}, f"Found {len(result.clips):,} clip(s) in {files:,} file(s){skipped}")


class _FoundClipOperator(CharacterOperator):
    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        if reason := super().disabled_reason(context):
            return reason
        return None if chosen_clip(context, polled_object(context)) else "Choose a clip in the list"


class HANIBAL_OT_add_clip(_FoundClipOperator):
    """Fit this clip to the character, and add it to its list. The shot will not need the clip folder"""

    bl_label = "Add"

    def run(self, context: Context) -> None:
        stop_preview()
        character = polled_object(context)
        name = api.add_clip(character, not_none(chosen_clip(context, character)))
        role = active_character(context).clips[name].role
        self.report({"INFO"}, f'Added "{name}"' + f" as its {role.lower()}" * (role != "NONE"))


class HANIBAL_OT_preview_clip(_FoundClipOperator):
    """Play this clip on the character until you click or press a key. Nothing is changed"""

    bl_label = "Preview"
    bl_options = {"INTERNAL"}

    def run(self, context: Context) -> None:
        self._start(context)
        stop_preview()

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        if bpy.app.background:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        if not self._try_to_start(context):
            return {"CANCELLED"}
        context.window_manager.modal_handler_add(cast(Any, self))
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        if self._stack in _playing and not has_lost_data(self._data_ids):
            if event.type.startswith("TIMER"):
                self._preview.show(time.monotonic() - self._started)
                return {"PASS_THROUGH"}
            if event.type in _STEPS and event.value == "PRESS" and self.poll(context):
                state = browsing(context)
                state.active_clip = (state.active_clip + _STEPS[event.type]) % len(state.clips)
                return {"RUNNING_MODAL" if self._try_to_start(context) else "CANCELLED"}
            if _only_looks(context, event):
                return {"PASS_THROUGH"}
        self.cancel(context)
        # The click or key that ends it then does what it always does.
        return {"CANCELLED"} if event.type == "ESC" else {"CANCELLED", "PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        if self._stack in _playing:
            stop_preview()

    def _try_to_start(self, context: Context) -> bool:
        try:
            self._start(context)
        except api.HanibalError as error:
            self.report({"ERROR"}, str(error))
            return False
        manager, workspace = context.window_manager, not_none(context.workspace)
        self._stack.callback(
            manager.event_timer_remove, manager.event_timer_add(1 / 60, window=context.window)
        )
        self._stack.callback(workspace.status_text_set, None)
        self._stack.callback(redraw_sidebars)
        self._stack.callback(refresh.request)
        workspace.status_text_set("Up, Down: Another Clip    Esc: Stop")
        redraw_sidebars()
        return True

    def _start(self, context: Context) -> None:
        stop_preview()
        character, self._stack = polled_object(context), ExitStack()
        clip = not_none(chosen_clip(context, character))
        self._preview = self._stack.enter_context(api.preview_clip(character, clip))
        self._started, self._data_ids = time.monotonic(), data_block_ids()
        _playing.append(self._stack)


def _only_looks(context: Context, event: Event) -> bool:
    """Tells whether an event can do no more than move the view or scroll."""
    if event.value == "RELEASE" or event.type.endswith(_IDLE_EVENTS):
        return True
    if is_over_controls(context, event):
        return event.type.startswith(("WHEEL", "TRACKPAD")) and not event.ctrl
    orbits = event.type == "LEFTMOUSE" and event.alt and context.preferences.inputs.use_mouse_emulate_3_button
    return orbits or event.type.startswith(_VIEW_EVENTS)

"""Live: the keyboard and the sidebar, while the simulation plays."""

from typing import Any

from ...tools.live import Wheel, live_steps, why_not_driven
from ..common.areas import is_over_controls, redraw_viewports
from ..common.base import Outcome, why_no_emitter
from ..common.jobs import Job, Steps
from ..overlays.viewport_overlay import show_crowd

_FORWARD, _BACK = {"W", "UP_ARROW"}, {"S", "DOWN_ARROW"}
_LEFT, _RIGHT = {"A", "LEFT_ARROW"}, {"D", "RIGHT_ARROW"}
_HURRY = {"LEFT_SHIFT", "RIGHT_SHIFT"}
_KEYS = "Space: Pause    E: Step    F: Fast-forward    Enter: Keep    Esc: Cancel"
_CLICKS = {"LEFTMOUSE", "INBETWEEN_MOUSEMOVE"}


def driven_in(context: Any) -> Any:
    obj = context.active_object
    return obj if obj and not why_not_driven(obj) else None


class HANIBAL_OT_live(Job):
    """Play the simulation from this frame. Move sliders, or drive the active steered entity: all is keyed"""

    bl_idname = "hanibal.live"
    bl_label = "Live"
    cancelled = "Cancelled; nothing was keyed"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return super().why_not(context) or why_no_emitter(context.scene)

    @classmethod
    def unregister(cls) -> None:
        super().unregister()
        show_crowd(None)

    def steps(self, context: Any, is_interactive: bool) -> Steps:
        self._wheel, self._held, driven = Wheel(), set[str](), driven_in(context)
        self.shortcuts = "W A S D: Steer    Shift: Hurry    " * bool(driven) + _KEYS
        return live_steps(context.scene, driven, self._wheel, is_interactive=is_interactive)

    def modal(self, context: Any, event: Any) -> Outcome:
        outcome = super().modal(context, event)
        if event.type == "TIMER":
            show_crowd(self._wheel.sighting)
            redraw_viewports()
        return outcome

    def cancel(self, context: Any) -> None:
        super().cancel(context)
        show_crowd(None)
        redraw_viewports()

    def passes_on(self, context: Any, event: Any) -> bool:
        if event.type == "WINDOW_DEACTIVATE":
            self._held.clear()
        elif event.value in ("PRESS", "RELEASE"):
            (self._held.add if event.value == "PRESS" else self._held.discard)(event.type)
        forward, back, left, right, hurry = (
            bool(self._held & each) for each in (_FORWARD, _BACK, _LEFT, _RIGHT, _HURRY)
        )
        self._wheel.throttle, self._wheel.turn = (forward - back / 2) * (1 + hurry), left - right
        if event.value == "PRESS":
            _press(self._wheel, event.type, is_repeat=event.is_repeat)
        return super().passes_on(context, event) or (
            event.type in _CLICKS and is_over_controls(context, event)
        )

    def report_done(self, result: int) -> None:
        self.report({"INFO"}, "Keyed. Preview or Bake plays it again" if result else "Nothing was changed")


def _press(wheel: Wheel, key: str, *, is_repeat: bool) -> None:
    if key in ("RET", "NUMPAD_ENTER"):
        wheel.is_done = True
    elif key == "E":
        # Held down, it must not run on after it is let go.
        wheel.steps, wheel.is_paused = 1 if is_repeat else wheel.steps + 1, True
    elif key == "SPACE" and not is_repeat:
        wheel.is_paused, wheel.is_fast = not wheel.is_paused, False
    elif key == "F" and not is_repeat:
        wheel.is_paused, wheel.is_fast = False, not wheel.is_fast or wheel.is_paused


CLASSES = (HANIBAL_OT_live,)

"""The Live operator, which handles the keyboard and the sidebar while the simulation plays."""

from bpy.types import Event

from ...blender.stubs import Context
from ...tools.live import LiveControls, live_steps, why_not_steerable
from ..common.areas import is_over_controls, redraw_viewports
from ..common.base import OperatorResult
from ..common.jobs import JobSteps, SimulationJob
from ..overlays.viewport_overlay import show_crowd

_FORWARD, _BACK = {"W", "UP_ARROW"}, {"S", "DOWN_ARROW"}
_LEFT, _RIGHT = {"A", "LEFT_ARROW"}, {"D", "RIGHT_ARROW"}
_HURRY = {"LEFT_SHIFT", "RIGHT_SHIFT"}
_SHORTCUTS = "Space: Pause    E: Step    F: Fast-forward    Enter: Keep    Esc: Cancel"
_CLICKS = {"LEFTMOUSE", "INBETWEEN_MOUSEMOVE"}


class HANIBAL_OT_live(SimulationJob):
    """Play the simulation from this frame. Move sliders, or drive the active steered entity: all is keyed"""

    bl_label = "Live"
    cancelled = "Cancelled; nothing was keyed"

    @classmethod
    def unregister(cls) -> None:
        super().unregister()
        show_crowd(None)

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        self._input, self._keys_down, obj = LiveControls(), set[str](), context.active_object
        driven = obj if obj and not why_not_steerable(obj) else None
        self.shortcuts = "W A S D: Steer    Shift: Hurry    " * bool(driven) + _SHORTCUTS
        return live_steps(context.scene, driven, self._input, is_interactive=is_interactive)

    def modal(self, context: Context, event: Event) -> OperatorResult:
        outcome = super().modal(context, event)
        if event.type == "TIMER":
            show_crowd(self._input.agents)
            redraw_viewports()
        return outcome

    def cancel(self, context: Context) -> None:
        super().cancel(context)
        show_crowd(None)
        redraw_viewports()

    def passes_event_through(self, context: Context, event: Event) -> bool:
        """Turns keys into steering and playback commands, and returns whether Blender gets the event too."""
        if event.type == "WINDOW_DEACTIVATE":
            self._keys_down.clear()
        elif event.value in ("PRESS", "RELEASE"):
            (self._keys_down.add if event.value == "PRESS" else self._keys_down.discard)(event.type)
        key_sets = (_FORWARD, _BACK, _LEFT, _RIGHT, _HURRY)
        forward, back, left, right, hurry = (bool(self._keys_down & keys) for keys in key_sets)
        self._input.throttle, self._input.turn = (forward - back / 2) * (1 + hurry), left - right
        if event.value == "PRESS":
            _handle_key_press(self._input, event.type, is_repeat=event.is_repeat)
        is_click = event.type in _CLICKS and is_over_controls(context, event)
        return super().passes_event_through(context, event) or is_click

    def report_done(self, result: int) -> None:
        self.report({"INFO"}, "Keyed. Preview or Bake plays it again" if result else "Nothing was changed")


def _handle_key_press(live_input: LiveControls, key: str, *, is_repeat: bool) -> None:
    if key in ("RET", "NUMPAD_ENTER"):
        live_input.is_done = True
    elif key == "E":
        # Held down, it must not run on after it is let go.
        live_input.steps, live_input.is_paused = 1 if is_repeat else live_input.steps + 1, True
    elif key == "SPACE" and not is_repeat:
        live_input.is_paused, live_input.is_fast = not live_input.is_paused, False
    elif key == "F" and not is_repeat:
        live_input.is_paused, live_input.is_fast = False, not live_input.is_fast or live_input.is_paused

"""The brush that thins a crowd, adds to it and restores it in the viewport."""

from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Event, OperatorProperties
from bpy_extras import view3d_utils
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.simulation.brush import Dab
from ... import api
from ...blender import refresh
from ...blender.props import BoolProperty, EnumProperty, FloatVectorProperty
from ...blender.stubs import Context, not_none
from ...blender.time_stretching import current_frame
from ...blender.units import metres_per_unit
from ...properties.access import objects_with_role, role_of, settings_of
from ...tools.brush import BrushSession
from ..common.areas import is_over_controls, redraw_sidebars
from ..common.base import BaseOperator, OperatorResult
from ..common.jobs import why_busy
from ..overlays.marks import agent_outlines
from ..overlays.viewport_overlay import draw_lines

MODES = {
    "THIN": ("Thin", "Paint agents out of the shot, where they are on this frame"),
    "ADD": ("Add", "Paint more agents in, beside those who are there on this frame"),
    "RESTORE": ("Restore", "Bring back those who were thinned, and take away those who were added"),
}

_VIEW_EVENTS = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NUMPAD_", "NDOF_")
_RESIZING = {"LEFT_BRACKET": 1 / 1.2, "RIGHT_BRACKET": 1.2}
_KEYS = "Drag: Paint    [ ]: Radius    Enter, Esc: Done"
_KEPT, _THINNED, _ADDED, _BRUSH = (1, 1, 1, 0.5), (1, 0.15, 0.1, 1), (0.1, 1, 0.3, 1), (1, 0.8, 0.2, 1)
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 49))
_CROSS = np.array([[[-1, -1, 0], [1, 1, 0]], [[-1, 1, 0], [1, -1, 0]]])
_MOST_DABS = 32  # from one position of the mouse to the next


class HANIBAL_OT_paint_crowd(BaseOperator):
    """Paint agents out of the crowd or into it. Everyone else stays who and where they were"""

    bl_label = "Paint Crowd"

    mode = EnumProperty("Mode", "What the brush does", items=[(key, *item) for key, item in MODES.items()])
    only_active = BoolProperty("Only Active", "Paint the active emitter's crowd alone", options={"SKIP_SAVE"})
    location = FloatVectorProperty(
        "Location", "Where one dab goes, as seen from above", size=2, options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return MODES[properties.mode][1]

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return why_busy() or (None if objects_with_role(context.scene, "EMITTER") else "Add an emitter first")

    def run(self, context: Context) -> None:
        brush, emitters = settings_of(context.scene).brush, self._emitters(context)
        api.paint(
            self.mode.lower(), [self.location[:]], brush.radius, strength=brush.strength, emitters=emitters
        )

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        if self.properties.is_property_set("location") or getattr(context.area, "type", "") != "VIEW_3D":
            return self.execute(context)
        scene = context.scene
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        try:
            self._session = BrushSession(scene, self._emitters(context), current_frame(scene))
        except api.HanibalError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._area = not_none(context.area)
        self._region = next(region for region in self._area.regions if region.type == "WINDOW")
        self._metres, self._mouse = metres_per_unit(scene), cast(Floats | None, None)
        self._cursor, self._is_painting = np.zeros((0, 2, 3)), False
        self._update_marks(context)
        self._handler = bpy.types.SpaceView3D.draw_handler_add(self._draw_marks, (), "WINDOW", "POST_VIEW")
        not_none(context.window).cursor_modal_set("PAINT_CROSS")
        context.window_manager.modal_handler_add(cast(Any, self))
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        try:
            return self._handle(context, event)
        except BaseException:
            self.cancel(context)
            raise

    def cancel(self, context: Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handler, "WINDOW")
        if context.window:
            context.window.cursor_modal_restore()
            not_none(context.workspace).status_text_set(None)
            self._area.tag_redraw()

    def _emitters(self, context: Context) -> list[bpy.types.Object]:
        obj = context.active_object
        return [obj] if self.only_active and obj and role_of(obj) == "EMITTER" and obj.is_editable else []

    def _handle(self, context: Context, event: Event) -> OperatorResult:
        region, is_press = self._region, event.value == "PRESS"
        mouse = np.array([event.mouse_x - region.x, event.mouse_y - region.y], float)
        is_inside = bool(((mouse >= 0) & (mouse < (region.width, region.height))).all())
        if event.type.startswith(_VIEW_EVENTS) and event.type != "NUMPAD_ENTER":
            return {"PASS_THROUGH"}
        if is_press and event.type in ("ESC", "RET", "NUMPAD_ENTER", "RIGHTMOUSE"):
            return self._finish(context)
        # Undo then takes back these strokes, and a click on another button presses it.
        is_elsewhere = event.type == "LEFTMOUSE" and (not is_inside or is_over_controls(context, event))
        if is_press and (is_elsewhere or (event.type == "Z" and (event.ctrl or event.oskey))):
            return {*self._finish(context), "PASS_THROUGH"}
        if is_press and event.type in _RESIZING:
            settings_of(context.scene).brush.radius *= _RESIZING[event.type]
        elif event.type == "LEFTMOUSE":
            self._is_painting, self._mouse = is_press, None
            self._session.brush.begin_stroke()
        elif event.type != "MOUSEMOVE":
            return {"RUNNING_MODAL"}
        self._move_to(context, mouse)
        if event.type == "MOUSEMOVE" and not self._is_painting:
            return {"PASS_THROUGH"}  # Buttons light up as usual.
        return {"RUNNING_MODAL"}

    def _finish(self, context: Context) -> OperatorResult:
        has_changed = self._session.store()
        self.cancel(context)
        refresh.request()
        redraw_sidebars()
        if has_changed:
            self.report({"INFO"}, "Bake to see the painted crowd")
        return {"FINISHED"}

    def _move_to(self, context: Context, mouse: Floats) -> None:
        """Moves the cursor, and paints all the way from the last position if the button is down."""
        brush = settings_of(context.scene).brush
        dab = self._dab_at(mouse, brush.radius)
        center = self._session.brush.center_of(dab)
        axes = np.array(not_none(self._region.data).view_rotation.to_matrix()).T
        ring = center + dab.radius * (np.outer(_CIRCLE.real, axes[0]) + np.outer(_CIRCLE.imag, axes[1]))
        self._cursor = np.stack([ring[:-1], ring[1:]], axis=1)
        if self._is_painting:
            last = mouse if self._mouse is None else self._mouse
            travel = self._dab_at(last, brush.radius).distances(center[None])[0]
            for share in np.linspace(1, 0, min(int(2 * travel / dab.radius) + 1, _MOST_DABS), endpoint=False)[
                ::-1
            ]:
                at = self._dab_at(last + share * (mouse - last), brush.radius)
                self._session.dab(self.mode.lower(), at, brush.strength)
            self._mouse = mouse
            self._update_marks(context)
        self._area.tag_redraw()

    def _dab_at(self, mouse: Floats, radius: float) -> Dab:
        view = self._region, not_none(self._region.data), mouse.tolist()
        origin, direction = (
            view3d_utils.region_2d_to_origin_3d(*view),
            view3d_utils.region_2d_to_vector_3d(*view),
        )
        return Dab(np.array(origin) * self._metres, np.array(direction), radius * self._metres)

    def _update_marks(self, context: Context) -> None:
        """Rebuilds a ring for each agent, a cross for each thinned one, and the status bar's counts."""
        kept, thinned, added = [], [], []
        crowds = self._session.brush.crowds
        for crowd in crowds:
            is_shown, radius = np.isfinite(crowd.now[:, 0]), crowd.source.full_radius
            is_thinned, is_added = crowd.are_among(crowd.thinned), crowd.are_among(crowd.added)
            kept.append(agent_outlines(crowd.now[is_shown & ~is_thinned & ~is_added], None, radius))
            added.append(agent_outlines(crowd.now[is_shown & ~is_thinned & is_added], None, radius))
            thinned.append(
                (crowd.now[is_shown & is_thinned, None, None] + 1.5 * radius * _CROSS).reshape(-1, 2, 3)
            )
        self._marks = {
            _KEPT: np.concatenate(kept),
            _THINNED: np.concatenate(thinned),
            _ADDED: np.concatenate(added),
        }
        counts = sum(len(crowd.thinned) for crowd in crowds), sum(len(crowd.added) for crowd in crowds)
        text = "{}: {:,} thinned, {:,} added    {}".format(MODES[self.mode][0], *counts, _KEYS)
        not_none(context.workspace).status_text_set(text)

    def _draw_marks(self) -> None:
        for colour, lines in (*self._marks.items(), (_BRUSH, self._cursor)):
            draw_lines(f"brush {colour}", lines, Matrix.Scale(1 / self._metres, 4), colour)

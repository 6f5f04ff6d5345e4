"""Shaping a fuzzy variable's terms."""

from typing import Any

import numpy as np

from ...brain_editor.nodes.fuzzy_terms import corners_of, move_corner
from ..common.areas import redraw_sidebars
from ..common.base import EditorAction, Outcome, edited_brain
from ..common.canvas import on_screen, ui_scale, view_of, zoom_of
from .membership_plot import Plot, dragged, plots_in

_REACH = 9  # pixels
_SMALLEST_ZOOM = 0.45  # below it, a click is meant for the node


def _corner_near(context: Any, mouse: tuple[int, int]) -> tuple[Plot, int, int] | None:
    """Its plot, and the indices of its term and itself. Of several in one place, the active term's."""
    found = []
    for plot in plots_in(edited_brain(context), context.region):
        for number, term in enumerate(plot.node.terms):
            gaps = np.linalg.norm(on_screen(context.region, plot.places(corners_of(term))) - mouse, axis=1)
            found += [
                ((round(gap), number != plot.node.active_term), plot, number, index)
                for index, gap in enumerate(gaps.tolist())
                if gap <= _REACH * ui_scale()
            ]
    return min(found, key=lambda each: each[0])[1:] if found else None


class HANIBAL_OT_drag_corner(EditorAction):
    """Move a corner of a membership function"""

    bl_idname = "hanibal.drag_corner"
    bl_label = "Drag Corner"
    bl_options: Any = {"UNDO", "INTERNAL", "BLOCKING"}

    def invoke(self, context: Any, event: Any) -> Outcome:
        mouse = (event.mouse_region_x, event.mouse_region_y)
        found = zoom_of(context.region) >= _SMALLEST_ZOOM * ui_scale() and _corner_near(context, mouse)
        if not found:
            return {"PASS_THROUGH"}
        self._plot, number, self._index = found
        node = self._plot.node
        self._term, self._before = node.terms[number], corners_of(node.terms[number])
        self._grip = self._plot.places(self._before[self._index])[0] - _pointed_at(context, event)
        for other in node.id_data.nodes:
            other.select = other == node
        node.id_data.nodes.active, node.active_term = node, number
        dragged[:] = [(self._term, self._index)]
        context.workspace.status_text_set("Ctrl: Round    Esc: Cancel")
        context.window_manager.modal_handler_add(self)
        redraw_sidebars()
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        if event.type == "MOUSEMOVE":
            place, degree = self._plot.corner_at(_pointed_at(context, event) + self._grip)
            move_corner(self._plot.node, self._term, self._index, place, degree, snaps=event.ctrl)
            redraw_sidebars()
        elif event.type in ("ESC", "RIGHTMOUSE"):
            corner = self._term.corners[self._index]
            corner.place, corner.degree = self._before[self._index]
            self.cancel(context)
            return {"CANCELLED"}
        elif (event.type, event.value) == ("LEFTMOUSE", "RELEASE"):
            self.cancel(context)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        dragged.clear()
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_sidebars()


def _pointed_at(context: Any, event: Any) -> Any:
    mouse = np.array([event.mouse_region_x, event.mouse_region_y])
    return view_of(context.region)[0] + mouse / zoom_of(context.region)


class HANIBAL_OT_spread_terms(EditorAction):
    """Make the terms triangles that cover the range evenly"""

    bl_idname = "hanibal.spread_terms"
    bl_label = "Spread Evenly"

    def act(self, context: Any) -> None:
        edited_brain(context).nodes.active.spread_terms()


CLASSES = (HANIBAL_OT_drag_corner, HANIBAL_OT_spread_terms)

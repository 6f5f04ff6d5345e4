"""The operators that shape a fuzzy variable's terms."""

from typing import Any, cast

import numpy as np
from bpy.types import Event

from ....sim_core.base.arrays import Floats
from ...blender.stubs import Context, not_none
from ...brain_editor.nodes.expert_nodes import FuzzyVariable
from ...brain_editor.nodes.fuzzy_terms import corners_of, move_corner
from ..common.areas import redraw_sidebars
from ..common.base import OperatorResult
from ..common.canvas import on_screen, ui_scale, view_of, zoom_of
from .base import EditorOperator, active_node, polled_brain
from .membership_plot import Plot, dragged, plots_in

_PICK_RADIUS = 9  # pixels
_SMALLEST_ZOOM = 0.45  # below it, a click is meant for the node


def _corner_near(context: Context, mouse: tuple[int, int]) -> tuple[Plot, int, int] | None:
    """Returns the plot, term index and corner index under the mouse. The active term wins a tie."""
    region, found = context.region, []
    for plot in plots_in(polled_brain(context), region):
        for number, term in enumerate(plot.node.terms):
            distances = np.linalg.norm(on_screen(region, plot.positions(corners_of(term))) - mouse, axis=1)
            found += [
                ((round(distance), number != plot.node.active_term), plot, number, index)
                for index, distance in enumerate(distances.tolist())
                if distance <= _PICK_RADIUS * ui_scale()
            ]
    return min(found, key=lambda candidate: candidate[0])[1:] if found else None


class HANIBAL_OT_drag_corner(EditorOperator):
    """Move a corner of a membership function"""

    bl_label = "Drag Corner"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        mouse = (event.mouse_region_x, event.mouse_region_y)
        is_zoomed_in = zoom_of(context.region) >= _SMALLEST_ZOOM * ui_scale()
        found = _corner_near(context, mouse) if is_zoomed_in else None
        if not found:
            return {"PASS_THROUGH"}
        self._plot, number, self._index = found
        node = self._plot.node
        self._term, self._before = node.terms[number], corners_of(node.terms[number])
        position = self._plot.positions(self._before[self._index])[0]
        self._grab_offset = position - _mouse_in_tree(context, event)
        for other in node.id_data.nodes:
            other.select = other == node
        node.id_data.nodes.active, node.active_term = node, number
        dragged[:] = [(self._term, self._index)]
        not_none(context.workspace).status_text_set("Ctrl: Round    Esc: Cancel")
        context.window_manager.modal_handler_add(cast(Any, self))
        redraw_sidebars()
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        if event.type == "MOUSEMOVE":
            value, degree = self._plot.corner_at(_mouse_in_tree(context, event) + self._grab_offset)
            move_corner(self._plot.node, self._term, self._index, value, degree, snaps=event.ctrl)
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

    def cancel(self, context: Context) -> None:
        dragged.clear()
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_sidebars()


def _mouse_in_tree(context: Context, event: Event) -> Floats:
    """Returns the mouse's position in the tree's units."""
    mouse = np.array([event.mouse_region_x, event.mouse_region_y])
    return view_of(context.region)[0] + mouse / zoom_of(context.region)


class HANIBAL_OT_spread_terms(EditorOperator):
    """Make the terms triangles that cover the range evenly"""

    bl_label = "Spread Evenly"

    def run(self, context: Context) -> None:
        cast(FuzzyVariable, active_node(context)).spread_terms()

"""Finding, opening and redrawing editors."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Area, Event, NodeTree, Window

from ...blender.stubs import Context, current_context
from ...properties.access import BRAIN_TREE
from .canvas import box_of, on_screen, ui_scale

SIDEBAR_TAB = "Hanibal"
_OUR_EDITORS = (BRAIN_TREE, "FCURVES")
_FRAME_MARGIN = 40  # in a tree's units
_DRAWING_DELAY = 0.2  # seconds: Blender measures nodes, and finds tabs, as it first draws them


def all_areas() -> Iterator[tuple[Window, Area]]:
    """Yields every area of every window, with its window."""
    for manager in bpy.data.window_managers:
        yield from ((window, area) for window in manager.windows for area in window.screen.areas)


def editor_in(area: Area) -> Any:
    """Returns an area's editor, whose class depends on the area's type."""
    return area.spaces.active


def redraw_sidebars() -> None:
    """Redraws the sidebar and header of every 3D viewport, and all of every brain editor."""
    for _, area in all_areas():
        for region in area.regions:
            if area.ui_type == BRAIN_TREE or (area.type == "VIEW_3D" and region.type in ("UI", "HEADER")):
                region.tag_redraw()


def redraw_viewports() -> None:
    """Redraws every 3D viewport and Timeline."""
    for _, area in all_areas():
        if area.type == "VIEW_3D" or area.ui_type == "TIMELINE":
            area.tag_redraw()


def is_over_controls(context: Context, event: Event) -> bool:
    """Tells whether the mouse is over the viewport's sidebar, or the Outliner that selects what it shows."""
    return any(
        0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height
        for area in context.screen.areas
        for region in area.regions
        if (area.type, region.type) in (("VIEW_3D", "UI"), ("OUTLINER", "WINDOW"))
    )


def open_editor(context: Context, ui_type: str) -> Area | None:
    """Returns an open editor of this type, or opens one under the viewport. None without a window."""
    if bpy.app.background:
        return None
    for area in (context.area, *(area for _, area in all_areas())):
        if area and area.ui_type == ui_type:
            return area
    before = set(context.screen.areas)
    # A second editor goes beside the first, or the viewport's sidebar would get too short to use.
    to_split = max(
        before,
        key=lambda area: (area.ui_type in _OUR_EDITORS, area.type == "VIEW_3D", area.width * area.height),
    )
    with context.temp_override(area=to_split):
        is_beside = to_split.ui_type in _OUR_EDITORS
        bpy.ops.screen.area_split(direction="VERTICAL" if is_beside else "HORIZONTAL", factor=0.42)
    area = next(iter(set(context.screen.areas) - before), to_split)
    area.ui_type = ui_type
    editor_in(area).show_region_ui = False
    if ui_type == BRAIN_TREE:
        show_sidebar(area)
    return area


def show_sidebar(area: Area) -> None:
    """Opens an area's sidebar on Hanibal's tab."""
    editor_in(area).show_region_ui = True
    _once_drawn(area, "UI", lambda: setattr(bpy.context.region, "active_panel_category", SIDEBAR_TAB))


def view_all_once_drawn(area: Area, view_all: Any) -> None:
    """Runs an editor's View All operator, `view_all`, once the editor has been drawn."""
    _once_drawn(area, "WINDOW", lambda: view_all.poll() and view_all())


def frame_brain_once_drawn(area: Area) -> None:
    """Fits all of a brain's nodes into its editor. Blender's View All would leave them half as large."""
    _once_drawn(area, "WINDOW", lambda: _frame_nodes(area))


def _frame_nodes(area: Area) -> None:
    region, tree = current_context().region, editor_in(area).edit_tree
    if not (tree and tree.nodes):
        return
    boxes = np.array([box_of(node) for node in tree.nodes]).reshape(-1, 2)
    low, high = boxes.min(axis=0) - _FRAME_MARGIN, boxes.max(axis=0) + _FRAME_MARGIN
    overlaps = current_context().preferences.system.use_region_overlap
    covered = sum(each.width for each in area.regions if each.type == "UI" and overlaps)
    size = np.array([region.width, region.height])
    free = np.maximum(size - (covered, 0), 1)
    units_per_pixel = max(*((high - low) / free), 1 / ui_scale())
    corner = (low + high - free * units_per_pixel) / 2
    (left, bottom), (right, top) = (
        on_screen(region, [corner, corner + size * units_per_pixel]).astype(int).tolist()
    )
    bpy.ops.view2d.zoom_border(xmin=left, xmax=right, ymin=bottom, ymax=top, wait_for_input=False)


def _once_drawn(area: Area, region_type: str, action: Callable[[], object]) -> None:
    """Calls `action` in one of an area's regions, after Blender has had time to draw it."""

    def run_in_region() -> None:
        for window, candidate in all_areas():
            if candidate == area:
                region = next(region for region in area.regions if region.type == region_type)
                override = bpy.context.temp_override(window=window, area=area, region=region)
                # A sidebar that was too busy to be drawn has no tabs yet.
                with override, suppress(AttributeError, TypeError):
                    action()

    area.tag_redraw()
    bpy.app.timers.register(run_in_region, first_interval=_DRAWING_DELAY)


def show_brain(context: Context, tree: NodeTree | None) -> None:
    """Opens a brain editor, and shows this tree in it."""
    area = open_editor(context, BRAIN_TREE)
    if area and editor_in(area).edit_tree != tree:
        editor_in(area).node_tree = tree
        frame_brain_once_drawn(area)

"""Finding, opening and redrawing editors."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import bpy

from ...properties.access import BRAIN_TREE

SIDEBAR_TAB = "Hanibal"
_OURS = (BRAIN_TREE, "FCURVES")
_DRAWING_DELAY = 0.2  # seconds: Blender measures nodes, and finds tabs, as it first draws them


def all_areas() -> Iterator[tuple[Any, Any]]:
    """(window, area)"""
    for manager in bpy.data.window_managers:
        yield from ((window, area) for window in manager.windows for area in window.screen.areas)


def brain_editors() -> list[Any]:
    return [area for _, area in all_areas() if area.ui_type == BRAIN_TREE]


def redraw_sidebars() -> None:
    for _, area in all_areas():
        for region in area.regions:
            if area.ui_type == BRAIN_TREE or (area.type == "VIEW_3D" and region.type in ("UI", "HEADER")):
                region.tag_redraw()


def redraw_viewports() -> None:
    for _, area in all_areas():
        if area.type == "VIEW_3D" or area.ui_type == "TIMELINE":
            area.tag_redraw()


def is_over_controls(context: Any, event: Any) -> bool:
    """The viewport's sidebar, or the Outliner, in which to choose whose sliders it shows."""
    return any(
        0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height
        for area in context.screen.areas
        for region in area.regions
        if (area.type, region.type) in (("VIEW_3D", "UI"), ("OUTLINER", "WINDOW"))
    )


def area_showing(context: Any, ui_type: str) -> Any:
    """One that is open, or else a new one under the viewport. None where there is no window."""
    if bpy.app.background:
        return None
    for area in (context.area, *(area for _, area in all_areas())):
        if area and area.ui_type == ui_type:
            return area
    before = set(context.screen.areas)
    # A second editor goes beside the first, or the viewport's sidebar would get too short to use.
    donor = max(
        before, key=lambda area: (area.ui_type in _OURS, area.type == "VIEW_3D", area.width * area.height)
    )
    with context.temp_override(area=donor):
        bpy.ops.screen.area_split(
            direction="VERTICAL" if donor.ui_type in _OURS else "HORIZONTAL", factor=0.42
        )
    area = next(iter(set(context.screen.areas) - before), donor)
    area.ui_type = ui_type
    area.spaces.active.show_region_ui = False
    if ui_type == BRAIN_TREE:
        show_sidebar(area)
    return area


def show_sidebar(area: Any) -> None:
    """On Hanibal's tab."""
    area.spaces.active.show_region_ui = True
    _once_drawn(area, "UI", lambda: setattr(bpy.context.region, "active_panel_category", SIDEBAR_TAB))


def frame_soon(area: Any, view_all: Any) -> None:
    """`view_all` is the editor's operator."""
    _once_drawn(area, "WINDOW", lambda: view_all.poll() and view_all())


def _once_drawn(area: Any, region_type: str, act: Callable[[], Any]) -> None:
    def act_there() -> None:
        for window, each in all_areas():
            if each == area:
                region = next(region for region in area.regions if region.type == region_type)
                there = bpy.context.temp_override(window=window, area=area, region=region)
                # A sidebar that was too busy to be drawn has no tabs yet.
                with there, suppress(AttributeError, TypeError):
                    act()

    area.tag_redraw()
    bpy.app.timers.register(act_there, first_interval=_DRAWING_DELAY)


def show_brain(context: Any, tree: Any) -> None:
    area = area_showing(context, BRAIN_TREE)
    if area and area.spaces.active.edit_tree != tree:
        area.spaces.active.node_tree = tree
        frame_soon(area, bpy.ops.node.view_all)

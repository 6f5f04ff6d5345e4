"""Finding, opening and redrawing editors."""

from collections.abc import Iterator
from typing import Any

import bpy

from ..properties.access import BRAIN_TREE

_FRAMING_DELAY = 0.2  # seconds: Blender measures nodes as it first draws them


def all_areas() -> Iterator[tuple[Any, Any]]:
    """(window, area)"""
    for manager in bpy.data.window_managers:
        yield from ((window, area) for window in manager.windows for area in window.screen.areas)


def brain_editors() -> list[Any]:
    return [area for _, area in all_areas() if area.ui_type == BRAIN_TREE]


def redraw_sidebars() -> None:
    for _, area in all_areas():
        for region in area.regions:
            if area.ui_type == BRAIN_TREE or (area.type, region.type) == ("VIEW_3D", "UI"):
                region.tag_redraw()


def area_showing(context: Any, ui_type: str) -> Any:
    """One that is open, or else the lower part of the window's largest. None where there is no window."""
    if bpy.app.background:
        return None
    for area in (context.area, *(area for _, area in all_areas())):
        if area and area.ui_type == ui_type:
            return area
    before = set(context.screen.areas)
    largest = max(before, key=lambda area: (area.type == "VIEW_3D", area.width * area.height))
    with context.temp_override(area=largest):
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.45)
    area = next(iter(set(context.screen.areas) - before), largest)
    area.ui_type = ui_type
    area.spaces.active.show_region_ui = ui_type == BRAIN_TREE
    return area


def frame_soon(area: Any, view_all: Any) -> None:
    """Calls an editor's View All operator once the area has been drawn."""

    def frame() -> None:
        for window, each in all_areas():
            if each == area:
                region = next(region for region in area.regions if region.type == "WINDOW")
                with bpy.context.temp_override(window=window, area=area, region=region):
                    if view_all.poll():
                        view_all()

    area.tag_redraw()
    bpy.app.timers.register(frame, first_interval=_FRAMING_DELAY)


def show_brain(context: Any, tree: Any) -> None:
    area = area_showing(context, BRAIN_TREE)
    if area and area.spaces.active.edit_tree != tree:
        area.spaces.active.node_tree = tree
        frame_soon(area, bpy.ops.node.view_all)

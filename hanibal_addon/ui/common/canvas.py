"""Drawing over the node editor. Places are in the tree's units, and follow its zoom."""

from typing import Any

import blf
import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ...brain_editor.nodes.node_types import ROW_HEIGHT, location_of

Colour = tuple[float, ...]

LIT = (0.25, 1.0, 0.35, 1.0)
_SMALLEST_TEXT = 4  # pixels


def ui_scale() -> float:
    preferences: Any = bpy.context.preferences
    return preferences.system.ui_scale


def box_of(node: Any) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    (left, top), (width, height) = location_of(node)[:], (node.dimensions / ui_scale())[:]
    if node.hide:
        top += (height - ROW_HEIGHT) / 2
    return left, top, left + width, top - height


def view_of(region: Any) -> tuple[Floats, Floats]:
    """The corners of what a region shows: the lower left, and the upper right."""
    low, high = (region.view2d.region_to_view(*at) for at in ((0, 0), (region.width, region.height)))
    return np.array(low) / ui_scale(), np.array(high) / ui_scale()


def zoom_of(region: Any) -> float:
    """Pixels for each of the tree's units."""
    low, high = view_of(region)
    return float(region.width / (high[0] - low[0]))


def on_screen(region: Any, points: Any) -> Floats:
    low, high = view_of(region)
    return (np.asarray(points, float) - low) / (high - low) * (region.width, region.height)


def draw_line(points: Any, colour: Colour, pixels: float) -> None:
    region: Any = bpy.context.region
    settings = {"viewportSize": (region.width, region.height), "lineWidth": pixels * ui_scale()}
    _draw("POLYLINE_UNIFORM_COLOR", "LINE_STRIP", points, color=colour, **settings)


def fill_strip(points: Any, colour: Colour) -> None:
    """Each three in a row make a triangle."""
    _draw("UNIFORM_COLOR", "TRI_STRIP", points, color=colour)


def fill_box(left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
    fill_strip([(left, top), (left, bottom), (right, top), (right, bottom)], colour)


def width_of_text(text: str, size: float) -> float:
    blf.size(0, 20)
    return blf.dimensions(0, text)[0] * size / 20


def draw_text(text: str, place: tuple[float, float], colour: Colour, size: float, anchor: float = 0) -> None:
    """`anchor` is the share of its width that lies left of the place."""
    region = bpy.context.region
    if (pixels := size * zoom_of(region)) >= _SMALLEST_TEXT:
        x, y = on_screen(region, place).tolist()
        blf.size(0, pixels)
        blf.color(0, *colour)
        blf.position(0, round(x - anchor * blf.dimensions(0, text)[0]), round(y), 0)
        blf.draw(0, text)


def _draw(program: str, kind: str, points: Any, **settings: Any) -> None:
    # These cannot be used without a window.
    import gpu
    from gpu_extras.batch import batch_for_shader

    shader: Any = gpu.shader.from_builtin(program)
    gpu.state.blend_set("ALPHA")
    shader.bind()
    for name, value in settings.items():
        shader.uniform_float(name, value)
    places = np.pad(on_screen(bpy.context.region, points), ((0, 0), (0, 1))).tolist()
    batch_for_shader(shader, kind, {"pos": places}).draw(shader)
    gpu.state.blend_set("NONE")

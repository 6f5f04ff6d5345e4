"""Drawing over a 2D editor. Positions are in the view's units, such as a node tree's, and follow its zoom."""

from typing import Any

import blf
import numpy as np
from bpy.types import Node, Region
from numpy.typing import ArrayLike

from ....sim_core.base.arrays import Floats
from ...blender.stubs import current_context
from ...brain_editor.nodes.node_types import ROW_HEIGHT, location_of

Colour = tuple[float, ...]

HIGHLIGHT = (0.25, 1.0, 0.35, 1.0)
_SMALLEST_TEXT = 4  # pixels


def ui_scale() -> float:
    return current_context().preferences.system.ui_scale


def box_of(node: Node) -> tuple[float, float, float, float]:
    """Returns a node's left, top, right and bottom."""
    (left, top), (width, height) = location_of(node)[:], (node.dimensions / ui_scale())[:]
    if node.hide:
        top += (height - ROW_HEIGHT) / 2
    return left, top, left + width, top - height


def view_of(region: Region) -> tuple[Floats, Floats]:
    """Returns the lower left and the upper right corner of what a region shows."""
    low, high = (region.view2d.region_to_view(*pixel) for pixel in ((0, 0), (region.width, region.height)))
    return np.array(low) / ui_scale(), np.array(high) / ui_scale()


def zoom_of(region: Region) -> float:
    """Returns the region's pixels per unit of the view."""
    low, high = view_of(region)
    return float(region.width / (high[0] - low[0]))


def on_screen(region: Region, points: ArrayLike) -> Floats:
    """Converts points from the view's units to the region's pixels."""
    low, high = view_of(region)
    return (np.asarray(points, float) - low) / (high - low) * (region.width, region.height)


def draw_line(points: ArrayLike, colour: Colour, pixels: float) -> None:
    """Draws a line through points in the editor's view space. `pixels` is its width."""
    region = current_context().region
    uniforms = {"viewportSize": (region.width, region.height), "lineWidth": pixels * ui_scale()}
    _draw_with_shader("POLYLINE_UNIFORM_COLOR", "LINE_STRIP", points, color=colour, **uniforms)


def fill_strip(points: ArrayLike, colour: Colour) -> None:
    """Fills a triangle strip: every three consecutive points make a triangle."""
    _draw_with_shader("UNIFORM_COLOR", "TRI_STRIP", points, color=colour)


def fill_box(left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
    fill_strip([(left, top), (left, bottom), (right, top), (right, bottom)], colour)


def width_of_text(text: str, size: float) -> float:
    blf.size(0, 20)
    return blf.dimensions(0, text)[0] * size / 20


def draw_text(text: str, point: tuple[float, float], colour: Colour, size: float, anchor: float = 0) -> None:
    """Draws text, unless too small to read. `anchor` is the share of its width left of the point."""
    region = current_context().region
    if (pixels := size * zoom_of(region)) >= _SMALLEST_TEXT:
        x, y = on_screen(region, point).tolist()
        blf.size(0, pixels)
        blf.color(0, *colour)
        blf.position(0, round(x - anchor * blf.dimensions(0, text)[0]), round(y), 0)
        blf.draw(0, text)


def _draw_with_shader(shader_name: str, primitive: Any, points: ArrayLike, **uniforms: object) -> None:
    # These cannot be used without a window.
    import gpu
    from gpu_extras.batch import batch_for_shader

    shader: Any = gpu.shader.from_builtin(shader_name)
    gpu.state.blend_set("ALPHA")
    shader.bind()
    for name, value in uniforms.items():
        shader.uniform_float(name, value)
    positions = np.pad(on_screen(current_context().region, points), ((0, 0), (0, 1))).tolist()
    batch_for_shader(shader, primitive, {"pos": positions}).draw(shader)
    gpu.state.blend_set("NONE")

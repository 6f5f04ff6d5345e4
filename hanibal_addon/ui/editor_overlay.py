"""What is drawn round the nodes: the way back from each Go To, faults, and the selected agent's states."""

from typing import Any

import blf
import bpy
import numpy as np

from ...sim_core.arrays import Floats
from ..brain_editor import links
from ..brain_editor.findings import findings
from ..brain_editor.tree import LINK_COLOUR
from ..debugger.stored import selected_agent
from ..properties.access import public_name
from .areas import redraw_sidebars
from .base import edited_brain

_LIT, _FAULTY = (0.25, 1.0, 0.35, 1.0), (1.0, 0.2, 0.15, 1.0)
_MARGIN, _SWING = 7, 90  # in the tree's units
_ALONG = np.linspace(0, 1, 33)[:, None]

_handlers: list[Any] = []
_sizes_behind: list[Any] = []


def lit_nodes(context: Any, tree: Any) -> list[Any]:
    """The states of this brain that are on the selected agent's call stack."""
    agent = selected_agent(context)
    names = (
        {level.state for level in agent.stack if level.brain == public_name(tree)}
        if agent and agent.alive
        else ()
    )
    return [node for node in links.states_in(tree) if links.name_of(node) in names]


def register() -> None:
    for draw, stage in (
        (_draw_ways_back, "BACKDROP"),
        (_draw_outlines, "POST_PIXEL"),
        (_draw_path, "POST_PIXEL"),
    ):
        _handlers.append(bpy.types.SpaceNodeEditor.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceNodeEditor.draw_handler_remove(_handlers.pop(), "WINDOW")


def _draw_outlines() -> None:
    if tree := edited_brain(bpy.context):
        # Blender measures the nodes after the backdrop has been drawn.
        if _sizes(tree) != _sizes_behind:
            bpy.app.timers.register(redraw_sidebars)
        for node in links.states_in(tree):
            if any(problem.is_error for problem in findings.on(public_name(tree), links.name_of(node))):
                _draw_line(_outline(node, _MARGIN / 2), _FAULTY, 2)
        for node in lit_nodes(bpy.context, tree):
            _draw_line(_outline(node, _MARGIN), _LIT, 4)


def _draw_path() -> None:
    """Blender shows the way into a group only in its own editors."""
    context: Any = bpy.context
    if edited_brain(context) and len(context.space_data.path) > 1:
        blf.size(0, 13 * _scale())
        red, green, blue = context.preferences.themes[0].node_editor.space.text
        blf.color(0, red, green, blue, 1)
        blf.position(0, 25 * _scale(), context.region.height - 25 * _scale(), 0)
        blf.draw(0, "  >  ".join(step.node_tree.name for step in context.space_data.path))


def _draw_ways_back() -> None:
    """Faint, unless either end is selected."""
    tree = edited_brain(bpy.context)
    if tree is None:
        return
    _sizes_behind[:] = _sizes(tree)
    by_key = {node.key: node for node in links.states_in(tree)}
    for link in tree.links:
        if link.to_node.bl_idname == links.GO_TO and (state := by_key.get(link.to_node.state_key)):
            (_, top, right, bottom), (left, _, _, foot) = _box(link.to_node), _box(state)
            start, end = np.array([right, (top + bottom) / 2]), np.array([left, foot + 0.7 * links.ROW])
            low = min(foot, _box(link.from_node)[3]) - _SWING / 2
            turn = np.array([(start[0] + end[0]) / 2, low])
            reach = abs(start[0] - end[0]) / 2
            path = [
                _bezier(
                    start, start + np.array([_SWING / 2, 0]), turn + np.array([reach + _SWING / 2, 0]), turn
                ),
                _bezier(turn, turn - np.array([reach + _SWING / 2, 0]), end - np.array([_SWING / 2, 0]), end),
            ]
            is_near = link.from_node.select or link.to_node.select or state.select
            _draw_line(np.concatenate(path), (*LINK_COLOUR[:3], 0.9 if is_near else 0.4), 1.5)


def _sizes(tree: Any) -> list[tuple[int, int]]:
    return sorted((round(node.dimensions.x), round(node.dimensions.y)) for node in tree.nodes)


def _bezier(start: Floats, leaving: Floats, arriving: Floats, end: Floats) -> Floats:
    rest = 1 - _ALONG
    return rest**3 * start + 3 * rest * _ALONG * (rest * leaving + _ALONG * arriving) + _ALONG**3 * end


def _scale() -> float:
    preferences: Any = bpy.context.preferences
    return preferences.system.ui_scale


def _box(node: Any) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    (left, top), (width, height) = links.place_of(node), node.dimensions / _scale()
    if node.hide:
        top += (height - links.ROW) / 2
    return left, top, left + width, top - height


def _outline(node: Any, margin: float) -> Floats:
    left, top, right, bottom = _box(node)
    angles = np.linspace(0, np.pi / 2, 5)
    corners = [
        np.column_stack(
            [x + margin * np.cos(angles + turns * np.pi / 2), y + margin * np.sin(angles + turns * np.pi / 2)]
        )
        for turns, (x, y) in enumerate([(right, top), (left, top), (left, bottom), (right, bottom)])
    ]
    return np.concatenate([*corners, corners[0][:1]])


def _draw_line(points: Floats, colour: tuple[float, ...], pixels: float) -> None:
    # These cannot be used without a window.
    import gpu
    from gpu_extras.batch import batch_for_shader

    region: Any = bpy.context.region
    low, high = (
        np.array(region.view2d.region_to_view(0, 0)),
        np.array(region.view2d.region_to_view(region.width, region.height)),
    )
    on_screen = (points * _scale() - low) / (high - low) * (region.width, region.height)
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    shader.bind()
    shader.uniform_float("viewportSize", (region.width, region.height))
    shader.uniform_float("lineWidth", pixels * _scale())
    shader.uniform_float("color", colour)
    batch_for_shader(shader, "LINE_STRIP", {"pos": np.pad(on_screen, ((0, 0), (0, 1))).tolist()}).draw(shader)
    gpu.state.blend_set("NONE")

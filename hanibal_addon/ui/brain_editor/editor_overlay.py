"""What is drawn round the nodes: ways back, what rules name, faults, and the selected agent's states."""

from typing import Any

import blf
import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ...brain_editor.nodes import node_types
from ...brain_editor.nodes.node_types import ROW_HEIGHT, is_dormant, name_of, nodes_in, states_in
from ...brain_editor.nodes.rule_text import variables_named_by
from ...brain_editor.nodes.tree import LINK_COLOUR
from ...properties.access import public_name
from ...properties.stored_recording import selected_agent, selected_reasoning
from ..common.areas import redraw_sidebars
from ..common.base import edited_brain
from ..common.canvas import LIT, box_of, draw_line, draw_text, ui_scale
from .membership_plot import draw_plots

_FAULTY, _NAMING = (1.0, 0.2, 0.15, 1.0), (0.7, 0.7, 0.7)
_MARGIN, _SWING = 7, 90  # in the tree's units
_ALONG = np.linspace(0, 1, 33)[:, None]

_handlers: list[Any] = []
_sizes_behind: list[Any] = []


def lit_nodes(context: Any, tree: Any) -> list[Any]:
    """Those of this brain that the selected agent is in, with the rule or the behaviours behind them."""
    agent, reasoning = selected_agent(context), selected_reasoning(context, public_name(tree))
    levels = agent.stack if agent and agent.alive else ()
    names = {level.state for level in levels if level.brain == public_name(tree)}
    names |= {name.partition("/")[0] for name in names}
    if reasoning:
        names |= {
            *reasoning.alongside,
            *([f"rule {reasoning.executing.rule}"] if reasoning.executing else []),
        }
    nodes = (node for node in nodes_in(tree, *node_types.ORDERED) if not is_dormant(node))
    return [node for node in nodes if not names.isdisjoint(node.core_names())]


def register() -> None:
    for draw, stage in (
        (_draw_ways_back, "BACKDROP"),
        (_draw_namings, "BACKDROP"),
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
        draw_plots(bpy.context, tree)
        _draw_activations(tree)
        for node in nodes_in(tree, *node_types.ORDERED):
            if any(problem.is_error for problem in node.problems()):
                draw_line(_outline(node, _MARGIN / 2), _FAULTY, 2)
        for node in lit_nodes(bpy.context, tree):
            draw_line(_outline(node, _MARGIN), LIT, 4)


def _draw_activations(tree: Any) -> None:
    reasoning = selected_reasoning(bpy.context, public_name(tree))
    degrees = {each.name: each.activation for each in reasoning.behaviours} if reasoning else {}
    for node in nodes_in(tree, node_types.BEHAVIOUR):
        if degree := degrees.get(name_of(node)):
            _, top, right, _ = box_of(node)
            draw_text(f"{degree:.3g}", (right - 10, top - 14), LIT, 11, anchor=1)


def _draw_namings() -> None:
    """From each input to the rules that name it, and on to their outputs. Faint, unless selected."""
    tree = edited_brain(bpy.context)
    for rules in nodes_in(tree, node_types.FUZZY_RULES) if tree else ():
        pairs = [(node, rules) for node in variables_named_by(rules, node_types.INPUT)]
        for source, user in pairs + [(rules, node) for node in variables_named_by(rules, node_types.OUTPUT)]:
            (_, top, right, _), (left, height, _, _) = box_of(source), box_of(user)
            start, end = np.array([right, top - ROW_HEIGHT / 2]), np.array([left, height - ROW_HEIGHT / 2])
            swing, is_near = np.array([_SWING * 0.8, 0]), source.select or user.select
            draw_line(
                _bezier(start, start + swing, end - swing, end), (*_NAMING, 0.9 if is_near else 0.3), 1.5
            )


def _draw_path() -> None:
    """Blender shows the way into a group only in its own editors."""
    context: Any = bpy.context
    if edited_brain(context) and len(context.space_data.path) > 1:
        blf.size(0, 13 * ui_scale())
        red, green, blue = context.preferences.themes[0].node_editor.space.text
        blf.color(0, red, green, blue, 1)
        blf.position(0, 25 * ui_scale(), context.region.height - 25 * ui_scale(), 0)
        blf.draw(0, "  >  ".join(step.node_tree.name for step in context.space_data.path))


def _draw_ways_back() -> None:
    """Faint, unless either end is selected."""
    tree = edited_brain(bpy.context)
    if tree is None:
        return
    _sizes_behind[:] = _sizes(tree)
    by_key = {node.key: node for node in states_in(tree)}
    for link in tree.links:
        if link.to_node.bl_idname == node_types.GO_TO and (state := by_key.get(link.to_node.state_key)):
            (_, top, right, bottom), (left, _, _, foot) = box_of(link.to_node), box_of(state)
            start, end = np.array([right, (top + bottom) / 2]), np.array([left, foot + 0.7 * ROW_HEIGHT])
            low = min(foot, box_of(link.from_node)[3]) - _SWING / 2
            turn = np.array([(start[0] + end[0]) / 2, low])
            reach = abs(start[0] - end[0]) / 2
            path = [
                _bezier(
                    start, start + np.array([_SWING / 2, 0]), turn + np.array([reach + _SWING / 2, 0]), turn
                ),
                _bezier(turn, turn - np.array([reach + _SWING / 2, 0]), end - np.array([_SWING / 2, 0]), end),
            ]
            is_near = link.from_node.select or link.to_node.select or state.select
            draw_line(np.concatenate(path), (*LINK_COLOUR[:3], 0.9 if is_near else 0.4), 1.5)


def _sizes(tree: Any) -> list[tuple[int, int]]:
    return sorted((round(node.dimensions.x), round(node.dimensions.y)) for node in tree.nodes)


def _bezier(start: Floats, leaving: Floats, arriving: Floats, end: Floats) -> Floats:
    rest = 1 - _ALONG
    return rest**3 * start + 3 * rest * _ALONG * (rest * leaving + _ALONG * arriving) + _ALONG**3 * end


def _outline(node: Any, margin: float) -> Floats:
    left, top, right, bottom = box_of(node)
    angles = np.linspace(0, np.pi / 2, 5)
    corners = [
        np.column_stack(
            [x + margin * np.cos(angles + turns * np.pi / 2), y + margin * np.sin(angles + turns * np.pi / 2)]
        )
        for turns, (x, y) in enumerate([(right, top), (left, top), (left, bottom), (right, bottom)])
    ]
    return np.concatenate([*corners, corners[0][:1]])

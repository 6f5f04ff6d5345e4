"""Draws the overlay of the brain editor: links back to states, errors, and the selected agent's states."""

import blf
import bpy
import numpy as np
from bpy.types import Node

from ....sim_core.base.arrays import Floats
from ...blender.stubs import Context, current_context, not_none
from ...brain_editor.folding import collapsed_nodes, fold_collapsed_nodes
from ...brain_editor.nodes import links, node_types
from ...brain_editor.nodes.base import OrderedNode
from ...brain_editor.nodes.node_types import ROW_HEIGHT, is_a, name_of, nodes_in, nodes_in_use, states_in
from ...brain_editor.nodes.rule_text import variables_named_by
from ...brain_editor.nodes.tree import LINK_COLOUR, HanibalBrain
from ...properties.access import brain_trees, may_rewrite, public_name
from ...properties.stored_recording import selected_agent, selected_reasoning
from ..common.areas import redraw_sidebars
from ..common.base import edited_brain
from ..common.canvas import HIGHLIGHT, box_of, draw_line, draw_text, ui_scale
from .base import editor_of
from .membership_plot import draw_plots

_ERROR, _RULE_CONNECTION = (1.0, 0.2, 0.15, 1.0), (0.7, 0.7, 0.7)
_MARGIN, _SWING = 7, 90  # in the tree's units
_CURVE_SAMPLES = np.linspace(0, 1, 33)[:, None]

_backdrop_sizes: list[tuple[int, int]] = []  # the nodes' sizes when the backdrop was drawn


def lit_nodes(context: Context, tree: HanibalBrain) -> list[OrderedNode]:
    """Returns the nodes of the states that the selected agent is in, and of the rule that led there."""
    agent, reasoning = selected_agent(context), selected_reasoning(context, public_name(tree))
    levels = agent.stack if agent and agent.alive else ()
    names = {level.state for level in levels if level.brain == public_name(tree)}
    names |= {name.partition("/")[0] for name in names}
    if reasoning:
        names.update(reasoning.alongside)
        if reasoning.executing:
            names.add(f"rule {reasoning.executing.rule}")
    nodes = nodes_in_use(tree, *node_types.ORDERED)
    return [node for node in nodes if not names.isdisjoint(node.core_names())]


def draw_outlines() -> None:
    """Draws the fuzzy plots, and outlines the nodes that have errors or that the selected agent is in."""
    context = current_context()
    if tree := edited_brain(context):
        # Blender measures the nodes after the backdrop has been drawn.
        if _sorted_node_sizes(tree) != _backdrop_sizes:
            bpy.app.timers.register(redraw_sidebars)
        if may_rewrite(tree) and collapsed_nodes(tree):
            bpy.app.timers.register(_fold_collapsed_nodes)
        draw_plots(context, tree)
        _draw_activations(context, tree)
        for node in nodes_in(tree, *node_types.ORDERED):
            if any(problem.is_error for problem in node.problems()):
                draw_line(_outline(node, _MARGIN / 2), _ERROR, 2)
        for node in lit_nodes(context, tree):
            draw_line(_outline(node, _MARGIN), HIGHLIGHT, 4)


def _fold_collapsed_nodes() -> None:
    """Runs from a timer, since no handler hears of a collapsed node, and drawing may change nothing."""
    for tree in filter(may_rewrite, brain_trees()):
        fold_collapsed_nodes(tree)
    redraw_sidebars()


def _draw_activations(context: Context, tree: HanibalBrain) -> None:
    """Writes each behaviour's activation for the selected agent on its node."""
    reasoning = selected_reasoning(context, public_name(tree))
    activations = {item.name: item.activation for item in reasoning.behaviours} if reasoning else {}
    for node in nodes_in(tree, node_types.BEHAVIOUR):
        if activation := activations.get(name_of(node)):
            _, top, right, _ = box_of(node)
            draw_text(f"{activation:.3g}", (right - 10, top - 14), HIGHLIGHT, 11, anchor=1)


def draw_rule_connections() -> None:
    """Draws a line from each input to the rules that name it, and from those to their outputs."""
    tree = edited_brain(current_context())
    for rules in nodes_in(tree, node_types.FUZZY_RULES) if tree else ():
        for node in variables_named_by(rules, node_types.INPUT):
            _draw_connection(node, rules)
        for node in variables_named_by(rules, node_types.OUTPUT):
            _draw_connection(rules, node)


def _draw_connection(source: Node, target: Node) -> None:
    (_, top, right, _), (left, target_top, _, _) = box_of(source), box_of(target)
    start, end = np.array([right, top - ROW_HEIGHT / 2]), np.array([left, target_top - ROW_HEIGHT / 2])
    swing, opacity = np.array([_SWING * 0.8, 0]), 0.9 if source.select or target.select else 0.3
    draw_line(_bezier_points(start, start + swing, end - swing, end), (*_RULE_CONNECTION, opacity), 1.5)


def draw_breadcrumbs() -> None:
    """Writes the path of sub-brains that have been entered, which Blender does only for its own trees."""
    context = current_context()
    if edited_brain(context) and len(editor_of(context).path) > 1:
        blf.size(0, 13 * ui_scale())
        red, green, blue = context.preferences.themes[0].node_editor.space.text[:]
        blf.color(0, red, green, blue, 1)
        blf.position(0, 25 * ui_scale(), context.region.height - 25 * ui_scale(), 0)
        blf.draw(0, "  >  ".join(not_none(step.node_tree).name for step in editor_of(context).path))


def draw_go_to_curves() -> None:
    """Draws a curve from each Go To node back to its state. It is faint unless either end is selected."""
    tree = edited_brain(current_context())
    if tree is None:
        return
    _backdrop_sizes[:] = _sorted_node_sizes(tree)
    by_key = {node.key: node for node in states_in(tree)}
    for link in links.links_of(tree):
        go_to = link.to_node
        if is_a(go_to, node_types.GO_TO) and (state := by_key.get(go_to.state_key)):
            is_selected = link.from_node.select or go_to.select
            if go_to.width <= links.STUB_WIDTH and not is_selected:
                continue  # A folded state names where it leads, and so many curves would hide the rest.
            (_, top, right, bottom), (left, _, _, foot) = box_of(go_to), box_of(state)
            start, end = np.array([right, (top + bottom) / 2]), np.array([left, foot + 0.7 * ROW_HEIGHT])
            low = min(foot, box_of(link.from_node)[3]) - _SWING / 2
            turn = np.array([(start[0] + end[0]) / 2, low])
            swing, reach = np.array([_SWING / 2, 0]), np.array([abs(start[0] - end[0]) / 2 + _SWING / 2, 0])
            down = _bezier_points(start, start + swing, turn + reach, turn)
            back = _bezier_points(turn, turn - reach, end - swing, end)
            opacity = 0.9 if is_selected or state.select else 0.4
            draw_line(np.concatenate([down, back]), (*LINK_COLOUR[:3], opacity), 1.5)


def _sorted_node_sizes(tree: HanibalBrain) -> list[tuple[int, int]]:
    return sorted((round(node.dimensions.x), round(node.dimensions.y)) for node in tree.nodes)


def _bezier_points(start: Floats, leaving: Floats, arriving: Floats, end: Floats) -> Floats:
    done, rest = _CURVE_SAMPLES, 1 - _CURVE_SAMPLES
    return rest**3 * start + 3 * rest * done * (rest * leaving + done * arriving) + done**3 * end


def _outline(node: Node, margin: float) -> Floats:
    """Returns a closed line with round corners around a node."""
    left, top, right, bottom = box_of(node)
    corners = np.repeat([(right, top), (left, top), (left, bottom), (right, bottom)], 5, axis=0)
    angles = np.concatenate([np.linspace(0, np.pi / 2, 5) + turns * np.pi / 2 for turns in range(4)])
    points = corners + margin * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.concatenate([points, points[:1]])

"""Each fuzzy variable's terms, plotted at the foot of its node."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ....sim_core.brains.fuzzy.memberships import degree_of
from ....sim_core.scene.decision_models import Membership
from ...brain_editor.nodes import node_types
from ...brain_editor.nodes.expert_nodes import PLOT_ROWS
from ...brain_editor.nodes.fuzzy_terms import colour_of_term, corners_of
from ...brain_editor.nodes.node_types import name_of, nodes_in
from ...properties.access import public_name
from ...properties.stored_recording import selected_agent, selected_reasoning
from ..common.canvas import (
    LIT,
    Colour,
    box_of,
    draw_line,
    draw_text,
    fill_box,
    fill_strip,
    view_of,
    width_of_text,
    zoom_of,
)

_BACK, _GRID, _INK, _WHITE = (0.08, 0.08, 0.08, 1.0), (1, 1, 1, 0.12), (0.7, 0.7, 0.7, 1.0), (1, 1, 1, 1)
_EDGE, _PADDING, _LINE, _TEXT = 8, 10, 19, 10.5
_HEIGHT = 20 * PLOT_ROWS
_HANDLE = 3

# The corner under the artist's hand: its term and index.
dragged: list[tuple[Any, int]] = []


@dataclass(frozen=True)
class Plot:
    node: Any
    frame: tuple[float, float, float, float]  # left, top, right and bottom
    origin: Floats  # of the axes
    size: Floats

    @classmethod
    def of(cls, node: Any) -> "Plot":
        left, _, right, bottom = box_of(node)
        left, right, bottom = left + _EDGE, right - _EDGE, bottom + _EDGE
        origin = np.array([left + _PADDING, bottom + _LINE])
        size = np.array([right - left - 2 * _PADDING, _HEIGHT - 2 * _LINE - 2])
        return cls(node, (left, bottom + _HEIGHT, right, bottom), origin, size)

    def places(self, corners: Any) -> Floats:
        """Of values and degrees. What lies beyond the range is at its edge."""
        low, high = self.node.low, self.node.high
        shares = (np.array(corners, float).reshape(-1, 2) - (low, 0)) / (high - low, 1)
        return self.origin + shares.clip(0, 1) * self.size

    def corner_at(self, place: Floats) -> tuple[float, float]:
        across, up = ((place - self.origin) / self.size).tolist()
        return self.node.low + across * (self.node.high - self.node.low), up


def plots_in(tree: Any, region: Any) -> list[Plot]:
    """Those in view, but for any that a node lies over."""
    (least, most), found = view_of(region), []
    boxes = [(node, box_of(node)) for node in tree.nodes if node.bl_idname in node_types.ORDERED]
    for node in nodes_in(tree, node_types.INPUT, node_types.OUTPUT):
        if not node.hide and node.show_options and node.dimensions.x and node.low < node.high:
            plot = Plot.of(node)
            # Blender draws the selected nodes last.
            above = (box for other, box in boxes if other != node and other.select > node.select)
            is_seen = _overlap(plot.frame, (least[0], most[1], most[0], least[1]))
            found += [plot] * (is_seen and not any(_overlap(plot.frame, box) for box in above))
    return found


def _overlap(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return bool(one[0] < other[2] and other[0] < one[2] and one[3] < other[1] and other[3] < one[1])


def draw_plots(context: Any, tree: Any) -> None:
    values = _present_values(context, tree)
    for plot in plots_in(tree, context.region):
        _draw_plot(plot, values.get((plot.node.bl_idname, name_of(plot.node))))


def _present_values(context: Any, tree: Any) -> dict[tuple[str, str], Any]:
    reasoning, agent = selected_reasoning(context, public_name(tree)), selected_agent(context)
    if not (reasoning and agent):
        return {}
    outputs = {
        (node_types.OUTPUT, name): each for name, each in agent.properties.items() if type(each) is float
    }
    return outputs | {(node_types.INPUT, name): reading.value for name, reading in reasoning.inputs}


def _draw_plot(plot: Plot, value: float | None) -> None:
    node, figures = plot.node, list[tuple[float, str, Colour]]()
    fill_box(*plot.frame, _BACK)
    for degree in (0, 0.5, 1):
        draw_line(plot.places([(node.low, degree), (node.high, degree)]), _GRID, 1)
    terms = [(index, term, corners) for index, term in enumerate(node.terms) if (corners := corners_of(term))]
    for index, term, corners in terms:
        is_active = node.id_data.nodes.active == node and index == node.active_term
        _draw_term(plot, corners, colour_of_term(index), is_active=is_active)
        for corner in (corner for held, corner in dragged if held == term):
            _draw_mark(plot, corners[corner][0], (1, 1, 1, 0.5))
            _draw_handle(plot.places(corners[corner])[0], _WHITE, 1.5 * _HANDLE)
            degree = f", {corners[corner][1]:g}" * (term.shape == "FREE")
            figures.append((corners[corner][0], f"{corners[corner][0]:g}{degree}", _WHITE))
    if value is not None:
        _draw_mark(plot, value, LIT)
        figures.append((value, f"{value:.3g}", LIT))
        for _, _, corners in terms if node.bl_idname == node_types.INPUT else ():
            if degree_now := degree_of(corners, value):
                _draw_handle(plot.places((value, degree_now))[0], LIT, _HANDLE)
    if node.bl_idname == node_types.OUTPUT:
        for start in np.arange(0, 1, 1 / 6).tolist():
            draw_line(
                plot.places([(node.threshold, start), (node.threshold, start + 0.1)]), _WHITE, _thickness(1)
            )
    _write_names(plot, [(_top_of(corners), term.name, colour_of_term(at)) for at, term, corners in terms])
    _write_figures(plot, figures)


def _draw_term(plot: Plot, corners: Membership, colour: Colour, *, is_active: bool) -> None:
    low, high = plot.node.low, plot.node.high
    inside = [corner for corner in corners if low <= corner[0] <= high]
    line = plot.places([(low, degree_of(corners, low)), *inside, (high, degree_of(corners, high))])
    floor = np.column_stack([line[:, 0], np.full(len(line), plot.origin[1])])
    fill_strip(np.stack([line, floor], axis=1).reshape(-1, 2), (*colour[:3], 0.3 if is_active else 0.14))
    # Where it is 0, it would only hide the others' lines.
    is_raised = line[:, 1] > plot.origin[1]
    raised = np.flatnonzero(is_raised | np.append(is_raised[1:], False) | np.insert(is_raised[:-1], 0, False))
    if len(raised):
        draw_line(line[raised[0] : raised[-1] + 1], colour, _thickness(2 if is_active else 1.3))
    for place in plot.places(inside):
        _draw_handle(place, colour, _HANDLE if is_active else 0.7 * _HANDLE)


def _thickness(pixels: float) -> float:
    """Lines are thinner from afar."""
    return pixels * min(zoom_of(bpy.context.region) + 0.2, 1)


def _draw_handle(place: Floats, colour: Colour, half: float) -> None:
    fill_box(place[0] - half, place[1] + half, place[0] + half, place[1] - half, colour)


def _draw_mark(plot: Plot, value: float, colour: Colour) -> None:
    draw_line(plot.places([(value, 0), (value, 1)]), colour, _thickness(1.5))


def _top_of(corners: Membership) -> float:
    most = max(degree for _, degree in corners)
    return float(np.mean([place for place, degree in corners if degree == most]))


def _write_names(plot: Plot, names: list[tuple[float, str, Colour]]) -> None:
    """Each over its top, as near as its neighbours allow."""
    names.sort()
    left, right = plot.frame[0] + _EDGE / 2, plot.frame[2]
    widths = np.array([width_of_text(name, _TEXT) + _EDGE / 2 for _, name, _ in names])
    shrink = min((right - left) / max(widths.sum(), 1), 1)
    widths *= shrink
    for index, (value, name, colour) in enumerate(names):
        wanted = plot.places((value, 1))[0, 0] - widths[index] / 2
        left = min(max(wanted, left), right - widths[index:].sum())
        draw_text(name, (left, plot.frame[1] - _TEXT - 2), colour, _TEXT * shrink)
        left += widths[index]


def _write_figures(plot: Plot, figures: list[tuple[float, str, Colour]]) -> None:
    """Under the axis, with the range's ends and middle where there is room for them."""
    low, high, taken = plot.node.low, plot.node.high, list[tuple[float, float]]()
    ticks = [(value, f"{value:.6g}", _INK) for value in (low, high, (low + high) / 2)]
    for value, text, colour in (*figures, *ticks):
        width = width_of_text(text, _TEXT)
        left = plot.places((value, 0))[0, 0] - width / 2
        left = min(max(left, plot.frame[0] + _EDGE / 2), plot.frame[2] - _EDGE / 2 - width)
        if all(left > end + _EDGE or left + width < start - _EDGE for start, end in taken):
            draw_text(text, (left, plot.frame[3] + 5), colour, _TEXT)
            taken.append((left, left + width))

"""Plots each fuzzy variable's terms at the foot of its node."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from bpy.types import Region
from numpy.typing import ArrayLike

from ....sim_core.base.arrays import Floats
from ....sim_core.brains.fuzzy.memberships import degree_of
from ....sim_core.scene.decision_models import Membership
from ...blender.stubs import Context, current_context
from ...brain_editor.nodes import node_types
from ...brain_editor.nodes.expert_nodes import PLOT_ROWS, FuzzyVariable
from ...brain_editor.nodes.fuzzy_terms import HanibalTerm, colour_of_term, corners_of
from ...brain_editor.nodes.node_types import is_a, name_of, nodes_in
from ...brain_editor.nodes.tree import HanibalBrain
from ...properties.access import public_name
from ...properties.stored_recording import selected_agent, selected_reasoning
from ..common import canvas
from ..common.canvas import HIGHLIGHT, Colour

_BACKGROUND, _GRID = (0.08, 0.08, 0.08, 1.0), (1, 1, 1, 0.12)
_TICK_LABEL, _WHITE = (0.7, 0.7, 0.7, 1.0), (1, 1, 1, 1)
_EDGE, _PADDING, _LINE, _TEXT = 8, 10, 19, 10.5  # sizes, in the tree's units
_HEIGHT = 20 * PLOT_ROWS
_HANDLE = 3

# The term and the index of the corner that is being dragged, if any.
dragged: list[tuple[HanibalTerm, int]] = []


@dataclass(frozen=True)
class Plot:
    """Where one variable's plot lies, in the tree's units."""

    node: FuzzyVariable
    frame: tuple[float, float, float, float]  # left, top, right and bottom
    origin: Floats  # of the axes
    size: Floats

    @classmethod
    def of(cls, node: FuzzyVariable) -> "Plot":
        left, _, right, bottom = canvas.box_of(node)
        left, right, bottom = left + _EDGE, right - _EDGE, bottom + _EDGE
        origin = np.array([left + _PADDING, bottom + _LINE])
        size = np.array([right - left - 2 * _PADDING, _HEIGHT - 2 * _LINE - 2])
        return cls(node, (left, bottom + _HEIGHT, right, bottom), origin, size)

    def positions(self, corners: ArrayLike) -> Floats:
        """Returns the positions of (value, degree) pairs. Those beyond the range are put at its edge."""
        low, high = self.node.low, self.node.high
        shares = (np.array(corners, float).reshape(-1, 2) - (low, 0)) / (high - low, 1)
        return self.origin + shares.clip(0, 1) * self.size

    def corner_at(self, position: Floats) -> tuple[float, float]:
        """Returns the value and the degree at a position."""
        across, up = ((position - self.origin) / self.size).tolist()
        return self.node.low + across * (self.node.high - self.node.low), up


def plots_in(tree: HanibalBrain, region: Region) -> list[Plot]:
    """Returns the plots that are in view and that no other node covers."""
    (lower_left, upper_right), plots = canvas.view_of(region), []
    boxes = [(node, canvas.box_of(node)) for node in tree.nodes if node.bl_idname in node_types.ORDERED]
    for node in nodes_in(tree, node_types.INPUT, node_types.OUTPUT):
        if not node.hide and node.show_options and node.dimensions.x and node.low < node.high:
            plot = Plot.of(node)
            # Blender draws the selected nodes last.
            above = (box for other, box in boxes if other != node and other.select > node.select)
            is_seen = _boxes_overlap(
                plot.frame, (lower_left[0], upper_right[1], upper_right[0], lower_left[1])
            )
            plots += [plot] * (is_seen and not any(_boxes_overlap(plot.frame, box) for box in above))
    return plots


def _boxes_overlap(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return bool(one[0] < other[2] and other[0] < one[2] and one[3] < other[1] and other[3] < one[1])


def draw_plots(context: Context, tree: HanibalBrain) -> None:
    """Draws the membership plots of a brain's fuzzy variables, with the selected agent's values."""
    values = _selected_agent_values(context, tree)
    for plot in plots_in(tree, context.region):
        _draw_plot(plot, values.get((plot.node.bl_idname, name_of(plot.node))))


def _selected_agent_values(context: Context, tree: HanibalBrain) -> dict[tuple[str, str], float | None]:
    """Returns the selected agent's inputs and number properties, by node type and name."""
    reasoning, agent = selected_reasoning(context, public_name(tree)), selected_agent(context)
    if not (reasoning and agent):
        return {}
    outputs: dict[tuple[str, str], float | None] = {
        (node_types.OUTPUT, name): value for name, value in agent.properties.items() if type(value) is float
    }
    return outputs | {(node_types.INPUT, name): reading.value for name, reading in reasoning.inputs}


def _draw_plot(plot: Plot, value: float | None) -> None:
    """Draws a variable's terms, and marks the selected agent's `value` if there is one."""
    node, labels = plot.node, list[tuple[float, str, Colour]]()
    canvas.fill_box(*plot.frame, _BACKGROUND)
    for degree in (0, 0.5, 1):
        canvas.draw_line(plot.positions([(node.low, degree), (node.high, degree)]), _GRID, 1)
    terms = [(index, term, corners) for index, term in enumerate(node.terms) if (corners := corners_of(term))]
    for index, term, corners in terms:
        is_active = node.id_data.nodes.active == node and index == node.active_term
        _draw_term(plot, corners, colour_of_term(index), is_active=is_active)
        for corner in (corner for dragged_term, corner in dragged if dragged_term == term):
            _draw_value_line(plot, corners[corner][0], (1, 1, 1, 0.5))
            _draw_handle(plot.positions(corners[corner])[0], _WHITE, 1.5 * _HANDLE)
            suffix = f", {corners[corner][1]:g}" * (term.shape == "FREE")
            labels.append((corners[corner][0], f"{corners[corner][0]:g}{suffix}", _WHITE))
    if value is not None:
        _draw_value_line(plot, value, HIGHLIGHT)
        labels.append((value, f"{value:.3g}", HIGHLIGHT))
        for _, _, corners in terms if node.bl_idname == node_types.INPUT else ():
            if degree_now := degree_of(corners, value):
                _draw_handle(plot.positions((value, degree_now))[0], HIGHLIGHT, _HANDLE)
    if is_a(node, node_types.OUTPUT):
        for start in np.arange(0, 1, 1 / 6).tolist():
            dash = plot.positions([(node.threshold, start), (node.threshold, start + 0.1)])
            canvas.draw_line(dash, _WHITE, _thickness(1))
    names = [(_top_of(corners), term.name, colour_of_term(number)) for number, term, corners in terms]
    _write_names(plot, names)
    _write_axis_labels(plot, labels)


def _draw_term(plot: Plot, corners: Membership, colour: Colour, *, is_active: bool) -> None:
    low, high = plot.node.low, plot.node.high
    inside = [corner for corner in corners if low <= corner[0] <= high]
    line = plot.positions([(low, degree_of(corners, low)), *inside, (high, degree_of(corners, high))])
    floor = np.column_stack([line[:, 0], np.full(len(line), plot.origin[1])])
    fill = (*colour[:3], 0.3 if is_active else 0.14)
    canvas.fill_strip(np.stack([line, floor], axis=1).reshape(-1, 2), fill)
    # Where it is 0, it would only hide the others' lines.
    is_raised = line[:, 1] > plot.origin[1]
    raised = np.flatnonzero(is_raised | np.append(is_raised[1:], False) | np.insert(is_raised[:-1], 0, False))
    if len(raised):
        canvas.draw_line(line[raised[0] : raised[-1] + 1], colour, _thickness(2 if is_active else 1.3))
    for position in plot.positions(inside):
        _draw_handle(position, colour, _HANDLE if is_active else 0.7 * _HANDLE)


def _thickness(pixels: float) -> float:
    """Returns a line's width on screen, which shrinks as the view zooms out."""
    return pixels * min(canvas.zoom_of(current_context().region) + 0.2, 1)


def _draw_handle(position: Floats, colour: Colour, half_size: float) -> None:
    x, y = position
    canvas.fill_box(x - half_size, y + half_size, x + half_size, y - half_size, colour)


def _draw_value_line(plot: Plot, value: float, colour: Colour) -> None:
    canvas.draw_line(plot.positions([(value, 0), (value, 1)]), colour, _thickness(1.5))


def _top_of(corners: Membership) -> float:
    """Returns the value in the middle of a term's top."""
    highest = max(degree for _, degree in corners)
    return float(np.mean([value for value, degree in corners if degree == highest]))


def _write_names(plot: Plot, names: Iterable[tuple[float, str, Colour]]) -> None:
    """Writes each term's name over its top, as near as its neighbours allow."""
    names = sorted(names)
    left, right = plot.frame[0] + _EDGE / 2, plot.frame[2]
    widths = np.array([canvas.width_of_text(name, _TEXT) + _EDGE / 2 for _, name, _ in names])
    shrink = min((right - left) / max(widths.sum(), 1), 1)
    widths *= shrink
    for index, (value, name, colour) in enumerate(names):
        wanted = plot.positions((value, 1))[0, 0] - widths[index] / 2
        left = min(max(wanted, left), right - widths[index:].sum())
        canvas.draw_text(name, (left, plot.frame[1] - _TEXT - 2), colour, _TEXT * shrink)
        left += widths[index]


def _write_axis_labels(plot: Plot, labels: list[tuple[float, str, Colour]]) -> None:
    """Writes values under the axis, and then the range's ends and centre where there is room."""
    low, high, taken = plot.node.low, plot.node.high, list[tuple[float, float]]()
    ticks = [(value, f"{value:.6g}", _TICK_LABEL) for value in (low, high, (low + high) / 2)]
    for value, text, colour in (*labels, *ticks):
        width = canvas.width_of_text(text, _TEXT)
        left = plot.positions((value, 0))[0, 0] - width / 2
        left = min(max(left, plot.frame[0] + _EDGE / 2), plot.frame[2] - _EDGE / 2 - width)
        if all(left > end + _EDGE or left + width < start - _EDGE for start, end in taken):
            canvas.draw_text(text, (left, plot.frame[3] + 5), colour, _TEXT)
            taken.append((left, left + width))

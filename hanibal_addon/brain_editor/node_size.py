"""Estimates the size of nodes, which Blender measures only as it draws them."""

import itertools
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import cast

from bpy.types import UILayout, bpy_struct

from .nodes import links, node_types
from .nodes.base import LABEL_WIDTH, STATE_WIDTH, BrainNode, OrderedNode
from .nodes.expert_nodes import LETTER_WIDTH, VARIABLE_WIDTH
from .nodes.goal_nodes import RULE_WIDTH
from .nodes.node_types import ROW_HEIGHT, IdName, nodes_in, nodes_in_use
from .nodes.tree import HanibalBrain

_WIDEST, _MARGINS = 460, 36
_NARROWEST: dict[IdName[OrderedNode], int] = {
    **dict.fromkeys((node_types.GOAL, node_types.BEHAVIOUR, node_types.STEP), STATE_WIDTH),
    node_types.TRIGGER: STATE_WIDTH,
    **dict.fromkeys((node_types.INPUT, node_types.OUTPUT), VARIABLE_WIDTH),
    node_types.RULE: RULE_WIDTH,
}


class _MeasuringLayout:
    """Stands in for a UILayout, and measures what is drawn into it."""

    def __init__(self, indent: float = 0, *, is_row: bool = False) -> None:
        self.scale_y, self._indent, self._is_row = 1.0, indent, is_row
        self._parts: list[_MeasuringLayout | str] = []

    def reserve(self, rows: int, width: float) -> None:
        """Counts a field of code, which measures itself."""
        block = self._add(_MeasuringLayout(width))
        for _ in range(rows):
            block.label()

    def rows(self) -> float:
        """Returns the layout's height, in rows."""
        parts = [1 if isinstance(part, str) else part.rows() for part in self._parts]
        return self.scale_y * (max(parts, default=0) if self._is_row else sum(parts))

    def width(self) -> float:
        parts = (LETTER_WIDTH * len(part) if isinstance(part, str) else part.width() for part in self._parts)
        return self._indent + max(parts, default=0)

    def column(self, **_: object) -> "_MeasuringLayout":
        return self._add(_MeasuringLayout())

    def row(self, **_: object) -> "_MeasuringLayout":
        return self._add(_MeasuringLayout(is_row=True))

    def split(self, **_: object) -> "_MeasuringLayout":
        return self._add(_MeasuringLayout(LABEL_WIDTH, is_row=True))

    def prop(self, owner: bpy_struct, name: str, **_: object) -> None:
        self._parts.append(str(getattr(owner, name)))

    def label(self, *_: object, **__: object) -> SimpleNamespace:
        self._parts.append("")
        return SimpleNamespace()

    def context_pointer_set(self, *_: object) -> None:
        pass

    menu = operator = label

    def _add(self, part: "_MeasuringLayout") -> "_MeasuringLayout":
        self._parts.append(part)
        return part


def _measured_layout(node: BrainNode) -> _MeasuringLayout:
    node.draw_body(cast(UILayout, layout := _MeasuringLayout()))
    return layout


def height_of(node: BrainNode) -> int:
    """Estimates a node's height in the editor's units, without drawing it."""
    sockets = len(node.inputs) + sum(map(links.row_count, node.outputs))
    return round(ROW_HEIGHT * (1.5 + sockets + _measured_layout(node).rows()))


def have_overlap(corners: Mapping[BrainNode, Sequence[float]]) -> bool:
    """Returns whether any two nodes would overlap, with their top left corners at these points."""
    boxes = [(x, x + node.width, y - height_of(node), y) for node, (x, y) in corners.items()]
    pairs = itertools.combinations(boxes, 2)
    return any(a[0] < b[1] and b[0] < a[1] and a[2] < b[3] and b[2] < a[3] for a, b in pairs)


def _open_width(node: BrainNode) -> float:
    """Returns the width that a node wants when it is open, so that opening it moves nothing aside."""
    node.draw_settings(cast(UILayout, layout := _MeasuringLayout()))
    return layout.width()


def fit_widths(tree: HanibalBrain) -> None:
    """Gives all nodes of one type one width, which shows their code whole unless it is very long."""
    for idname, narrowest in _NARROWEST.items():
        nodes = nodes_in_use(tree, idname)
        wanted = max((_open_width(node) + _MARGINS for node in nodes), default=0)
        for node in nodes:
            node.width = round(min(max(wanted, narrowest), _WIDEST))
    for rules in nodes_in(tree, node_types.FUZZY_RULES):
        rules.fit_width()

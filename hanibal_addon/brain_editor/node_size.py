"""A node's size. Blender measures one only as it draws it, so a stand-in for its layout counts the rows."""

from types import SimpleNamespace
from typing import Any

from .nodes import links
from .nodes.base import LABEL_WIDTH, STATE_WIDTH
from .nodes.expert_nodes import LETTER_WIDTH, VARIABLE_WIDTH
from .nodes.goal_nodes import RULE_WIDTH

_WIDEST, _MARGINS = 460, 36
_NARROWEST = {
    **dict.fromkeys((links.GOAL, links.BEHAVIOUR, links.STEP, links.TRIGGER), STATE_WIDTH),
    **dict.fromkeys((links.INPUT, links.OUTPUT), VARIABLE_WIDTH),
    links.RULE: RULE_WIDTH,
}


class _Ruler:
    def __init__(self, indent: float = 0, *, is_across: bool = False) -> None:
        self.scale_y, self._indent, self._is_across = 1.0, indent, is_across
        self._parts: list[_Ruler | str] = []

    def rows(self) -> float:
        parts = [1 if isinstance(part, str) else part.rows() for part in self._parts]
        return self.scale_y * (max(parts, default=0) if self._is_across else sum(parts))

    def width(self) -> float:
        parts = (LETTER_WIDTH * len(part) if isinstance(part, str) else part.width() for part in self._parts)
        return self._indent + max(parts, default=0)

    def column(self, **_: Any) -> "_Ruler":
        return self._add(_Ruler())

    def row(self, **_: Any) -> "_Ruler":
        return self._add(_Ruler(is_across=True))

    def split(self, **_: Any) -> "_Ruler":
        return self._add(_Ruler(LABEL_WIDTH, is_across=True))

    def prop(self, owner: Any, name: str, **_: Any) -> None:
        self._parts.append(str(getattr(owner, name)))

    def label(self, *_: Any, **__: Any) -> Any:
        self._parts.append("")
        return SimpleNamespace()

    def context_pointer_set(self, *_: Any) -> None:
        pass

    menu = operator = label

    def _add(self, part: "_Ruler") -> "_Ruler":
        self._parts.append(part)
        return part


def _measured(node: Any) -> _Ruler:
    node.draw_settings(ruler := _Ruler())
    return ruler


def height_of(node: Any) -> int:
    return round(links.ROW * (1.5 + len(node.inputs) + len(node.outputs) + _measured(node).rows()))


def fit_widths(tree: Any) -> None:
    """The nodes of one type get one width, which shows their code whole if it is not very long."""
    for kind, narrowest in _NARROWEST.items():
        nodes = [node for node in links.nodes_in(tree, kind) if not links.is_dormant(node)]
        wanted = max((_measured(node).width() + _MARGINS for node in nodes), default=0)
        for node in nodes:
            node.width = round(min(max(wanted, narrowest), _WIDEST))
    for node in links.nodes_in(tree, links.FUZZY_RULES):
        node.fit_width()

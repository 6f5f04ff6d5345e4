"""A node's height. Blender measures one only as it draws it, so a stand-in for its layout counts the rows."""

from types import SimpleNamespace
from typing import Any

from .links import ROW


class _Ruler:
    def __init__(self, *, is_across: bool = False) -> None:
        self.scale_y, self._is_across = 1.0, is_across
        self._parts: list[_Ruler | None] = []

    def rows(self) -> float:
        parts = [part.rows() if part else 1 for part in self._parts]
        return self.scale_y * (max(parts, default=0) if self._is_across else sum(parts))

    def column(self, **_: Any) -> "_Ruler":
        self._parts.append(part := _Ruler())
        return part

    def row(self, **_: Any) -> "_Ruler":
        self._parts.append(part := _Ruler(is_across=True))
        return part

    def label(self, *_: Any, **__: Any) -> Any:
        self._parts.append(None)
        return SimpleNamespace()

    def context_pointer_set(self, *_: Any) -> None:
        pass

    split = row
    prop = menu = operator = label


def height_of(node: Any) -> int:
    node.draw_settings(ruler := _Ruler())
    return round(ROW * (1.5 + len(node.inputs) + len(node.outputs) + ruler.rows()))

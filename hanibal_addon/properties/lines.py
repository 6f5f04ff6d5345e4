"""Text of several lines. Blender's fields hold one each."""

from collections.abc import Iterable
from typing import Any

from ..blender import refresh
from ..blender.props import CollectionProperty, StringProperty
from ..blender.stubs import PropertyGroup


class HanibalLine(PropertyGroup):
    text = StringProperty(name="Line", description="Indent with spaces", update=refresh.on_update)


def _append(lines: Any, text: str) -> None:
    if text:
        lines.lines.add().text = text


class HanibalLines(PropertyGroup):
    lines = CollectionProperty(type=HanibalLine)
    new_line = StringProperty(
        name="New Line", description="Type here to add one", get=lambda _: "", set=_append
    )


def lines_in(stored: Any) -> list[str]:
    return [line.text for line in stored.lines]


def store_lines(stored: Any, lines: Iterable[str]) -> None:
    stored.lines.clear()
    for line in lines:
        stored.lines.add().text = line


def store_code(stored: Any, code: str) -> None:
    store_lines(stored, code.split("\n") if code else ())

"""Text of several lines. Blender's fields hold one each."""

from collections.abc import Iterable

from ..blender import refresh
from ..blender.pick_fields import PickFields
from ..blender.props import BoolProperty, CollectionProperty, StringProperty
from ..blender.stubs import PropertyGroup


class HanibalLine(PickFields, PropertyGroup):
    text = StringProperty("Line", "Indent with spaces", update=refresh.on_update)
    shows_code = BoolProperty(options={"HIDDEN"})  # instead of picks


def _append_line(lines: "HanibalLines", text: str) -> None:
    if text:
        lines.lines.add().text = text


class HanibalLines(PropertyGroup):
    lines = CollectionProperty(HanibalLine)
    new_line = StringProperty("New Line", "Type here to add one", get=lambda _: "", set=_append_line)


def lines_in(stored: HanibalLines) -> list[str]:
    return [line.text for line in stored.lines]


def store_lines(stored: HanibalLines, lines: Iterable[str]) -> None:
    stored.lines.clear()
    for line in lines:
        stored.lines.add().text = line


def store_code(stored: HanibalLines, code: str) -> None:
    store_lines(stored, code.split("\n") if code else ())

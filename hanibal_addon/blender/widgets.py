"""Pieces of layout that panels and nodes share."""

import textwrap
from typing import Any

_PIXELS_PER_LETTER = 6.2
_MARGIN_PIXELS = 85


def wrapped(text: str, pixels: float) -> list[str]:
    return textwrap.wrap(text, max(int(pixels / _PIXELS_PER_LETTER), 12))


def draw_paragraph(
    layout: Any, context: Any, text: str, icon: str = "NONE", pixels: float | None = None
) -> None:
    """Blender's labels do not wrap. `pixels` is the text's width, where that is not the sidebar's."""
    pixels = pixels or context.region.width / context.preferences.system.ui_scale - _MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(wrapped(text, pixels)):
        column.label(text=line, icon=icon if number == 0 or icon == "NONE" else "BLANK1", translate=False)


def draw_fault(
    layout: Any, context: Any, text: str, *, is_error: bool = False, pixels: float | None = None
) -> Any:
    """Gives its box, for buttons."""
    box = layout.box().column()
    words = box.column()
    words.alert = is_error
    draw_paragraph(words, context, text[:1].upper() + text[1:], "CANCEL" if is_error else "ERROR", pixels)
    return box


def draw_remark(layout: Any, text: str, icon: str = "NONE") -> None:
    """At the right of a panel's header."""
    row = layout.row()
    row.active = icon != "NONE"
    row.label(text=text, icon=icon, translate=False)


def list_button(
    layout: Any,
    owner: Any,
    items: str,
    change: str,
    index: int,
    icon: str,
    *,
    text: str = "",
    is_flat: bool = False,
) -> None:
    """A button that changes the collection `items` of `owner`."""
    place = layout.row(align=True)
    place.context_pointer_set("hanibal_list_owner", owner)
    button = place.operator("hanibal.edit_list", text=text, icon=icon, emboss=not is_flat)
    button.items, button.change, button.index = items, change, index


def draw_lines(layout: Any, stored: Any, placeholder: str) -> None:
    """A field for each line, and an empty one to add another."""
    column = layout.column(align=True)
    column.use_property_split = False
    for index, line in enumerate(stored.lines):
        row = column.row(align=True)
        row.prop(line, "text", text="")
        list_button(row, stored, "lines", "INSERT", index, "ADD")
        list_button(row, stored, "lines", "REMOVE", index, "X")
    column.prop(stored, "new_line", text="", placeholder=placeholder)


def draw_code(layout: Any, title: str, stored: Any, placeholder: str = "Add a line") -> None:
    column = layout.column(align=True)
    column.label(text=title)
    draw_lines(column, stored, placeholder)


def draw_brain_choice(layout: Any, user: Any) -> None:
    """`user` is an emitter's settings or a sub-brain's node."""
    row = layout.row(align=True)
    row.context_pointer_set("hanibal_brain_user", user)
    name = user.brain.name if user.brain else user.preset.capitalize()
    row.alert = not name
    icon = "NODETREE" if user.brain else "PRESET" if name else "NONE"
    row.menu("HANIBAL_MT_brains", text=name or "Choose a Brain", icon=icon, translate=False)
    row.alert = False
    row.operator("hanibal.edit_brain", text="", icon="GREASEPENCIL")


def draw_optional(layout: Any, settings: Any, name: str, heading: str, unit: str = "") -> None:
    """A field with the checkbox `use_NAME` before it."""
    row = layout.row(heading=heading)
    row.prop(settings, f"use_{name}", text="")
    value = row.row()
    value.active = getattr(settings, f"use_{name}")
    value.use_property_split = False
    value.prop(settings, name, text=unit)

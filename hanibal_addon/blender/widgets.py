"""Pieces of layout that panels and nodes share."""

import textwrap
from typing import Any

from bpy.types import Context, UILayout, bpy_struct

from .stubs import Icon, not_none

_PIXELS_PER_LETTER = 6.2
_MARGIN_PIXELS = 85


def dimmed(layout: UILayout, *, unless: bool = False) -> UILayout:
    """Greys out a row or a column, and returns it. Its fields can still be edited."""
    layout.active = unless
    return layout


def draw_paragraph(
    layout: UILayout, context: Context, text: str, icon: Icon = "NONE", pixels: float | None = None
) -> None:
    """Draws wrapped text as labels. `pixels` is the text's width, where that is not the sidebar's."""
    if not pixels:
        ui_scale = not_none(context.preferences).system.ui_scale
        pixels = not_none(context.region).width / ui_scale - _MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(pixels / _PIXELS_PER_LETTER), 12))):
        column.label(text=line, icon=icon if number == 0 or icon == "NONE" else "BLANK1", translate=False)


def draw_warning(
    layout: UILayout, context: Context, text: str, *, is_error: bool = False, pixels: float | None = None
) -> UILayout:
    """Draws a warning or an error in a box, and returns the box so that buttons can be added."""
    box = layout.box().column()
    words = box.column()
    words.alert = is_error
    draw_paragraph(words, context, text[:1].upper() + text[1:], "CANCEL" if is_error else "ERROR", pixels)
    return box


def draw_header_status(layout: UILayout, text: str, icon: Icon = "NONE") -> None:
    """Draws a short status at the right of a panel's header. Without an icon it is dimmed."""
    dimmed(layout.row(), unless=icon != "NONE").label(text=text, icon=icon, translate=False)


def draw_list_button(
    layout: UILayout,
    owner: bpy_struct,
    items: str,
    change: str,
    index: int,
    icon: Icon,
    *,
    text: str = "",
    is_flat: bool = False,
) -> None:
    """Draws a button that makes a change, such as "ADD", to the collection `items` of `owner`."""
    row = layout.row(align=True)
    row.context_pointer_set("hanibal_list_owner", owner)
    button: Any = row.operator("hanibal.edit_list", text=text, icon=icon, emboss=not is_flat)
    button.items, button.change, button.index = items, change, index


def draw_lines(layout: UILayout, code: Any, placeholder: str) -> None:
    """Draws a field for each line of stored code, and an empty one to add another."""
    column = layout.column(align=True)
    column.use_property_split = False
    for index, line in enumerate(code.lines):
        row = column.row(align=True)
        row.prop(line, "text", text="")
        draw_list_button(row, code, "lines", "INSERT", index, "ADD")
        draw_list_button(row, code, "lines", "REMOVE", index, "X")
    column.prop(code, "new_line", text="", placeholder=placeholder)


def draw_brain_choice(layout: UILayout, user: Any) -> None:
    """Draws the menu of brains and an edit button. `user` is an emitter's settings or a sub-brain's node."""
    row = layout.row(align=True)
    row.context_pointer_set("hanibal_brain_user", user)
    name = user.brain.name if user.brain else user.preset.capitalize()
    row.alert = not name
    icon: Icon = "NODETREE" if user.brain else "PRESET" if name else "NONE"
    row.menu("HANIBAL_MT_brains", text=name or "Choose a Brain", icon=icon, translate=False)
    row.alert = False
    row.operator("hanibal.edit_brain", text="", icon="GREASEPENCIL")


def draw_optional(layout: UILayout, settings: bpy_struct, name: str, heading: str, unit: str = "") -> None:
    """Draws a field with the checkbox `use_NAME` before it."""
    row = layout.row(heading=heading)
    row.prop(settings, f"use_{name}", text="")
    value = dimmed(row.row(), unless=getattr(settings, f"use_{name}"))
    value.use_property_split = False
    value.prop(settings, name, text=unit)

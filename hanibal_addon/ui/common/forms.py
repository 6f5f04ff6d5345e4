"""The pieces of a panel: labelled rows, ranges, lists, and the settings that the core declares."""

from bpy.types import PropertyGroup, UILayout, bpy_struct

from ....sim_core.scene.settings import Setting, settings_in
from ...blender.stubs import Icon
from ...blender.widgets import dimmed, draw_list_button, draw_optional
from ...properties.cues import HanibalCue, HanibalFix
from ...properties.declared import has_checkbox, is_unplaced
from ...properties.director import HanibalOutcome, HanibalVaried


def draw_fields(layout: UILayout, owner: bpy_struct, *names: str) -> None:
    for name in names:
        layout.prop(owner, name)


def draw_mute(layout: UILayout, settings: HanibalCue | HanibalFix | HanibalOutcome | HanibalVaried) -> None:
    """Draws the checkbox that mutes a cue, a fix, an outcome or a value that the Director may vary."""
    icon: Icon = "CHECKBOX_DEHLT" if settings.is_muted else "CHECKBOX_HLT"
    layout.prop(settings, "is_muted", text="", icon=icon, emboss=False, icon_only=True)


def field_row(layout: UILayout, label: str) -> UILayout:
    """Draws a label as in Blender's own forms, and returns the row to its right."""
    split = layout.split(factor=0.4)
    left, right = split.row(), split.row(align=True)
    left.alignment, right.use_property_split = "RIGHT", False
    left.label(text=label)
    return right


def draw_range(layout: UILayout, owner: bpy_struct, label: str, checkbox: str, *ends: str) -> None:
    """Draws a checkbox and the ends of a range on one line. The ends are dimmed while it is off."""
    row = field_row(layout, label)
    row.prop(owner, checkbox, text="")
    fields = dimmed(row.row(align=True), unless=getattr(owner, checkbox))
    for end in ends:
        fields.prop(owner, end, text="")


def draw_editable_list(
    layout: UILayout, owner: bpy_struct, items: str, active: str, rows: int, list_id: str = ""
) -> UILayout:
    """Draws the list HANIBAL_UL_<items> with buttons to add and remove a row. Returns the buttons' column."""
    listing = layout.row()
    listing.template_list(f"HANIBAL_UL_{items}", list_id, owner, items, owner, active, rows=rows)
    buttons = listing.column(align=True)
    draw_list_button(buttons, owner, items, "ADD", 0, "ADD")
    draw_list_button(buttons, owner, items, "REMOVE", getattr(owner, active), "REMOVE")
    return buttons


def draw_settings(layout: UILayout, group: PropertyGroup, model: type) -> None:
    """Draws a field for each setting that `model` declares, in order. See properties/declared.py."""
    for setting in settings_in(model).values():
        _draw_setting(layout, group, setting)


def draw_unplaced_settings(layout: UILayout, group: PropertyGroup, model: type) -> None:
    """Draws a field for each of a model's settings that no panel lays out by hand."""
    for setting in settings_in(model).values():
        if is_unplaced(group, setting):
            _draw_setting(layout, group, setting)


def _draw_setting(layout: UILayout, group: PropertyGroup, setting: Setting) -> None:
    if has_checkbox(setting):
        draw_optional(layout, group, setting.stored_as, setting.label)
    else:
        layout.prop(group, setting.stored_as)

"""Draws the fields of the settings that the core declares. See properties/declared.py."""

from bpy.types import PropertyGroup, UILayout

from ....sim_core.scene.settings import Setting, settings_in
from ...blender.widgets import draw_optional
from ...properties.declared import has_checkbox, is_unplaced


def draw_settings(layout: UILayout, group: PropertyGroup, model: type) -> None:
    """Draws a field for each setting that `model` declares, in order."""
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

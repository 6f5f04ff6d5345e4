"""What the operators and panels have in common."""

import textwrap
from typing import Any

import bpy

from .. import api

# Blender declares these sets as string literals.
Outcome = set[Any]

_PIXELS_PER_LETTER = 6.2
_MARGIN_PIXELS = 85


class Action(bpy.types.Operator):
    """An operator that runs in Object Mode, can be undone, and reports bad input instead of raising."""

    bl_options: Any = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode first")
            return False
        reason = cls.why_not(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None

    def act(self, context: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> Outcome:
        try:
            self.act(context)
        except api.HanibalError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Hanibal"

    def form(self) -> Any:
        """The layout, with labels to the left of their fields."""
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        return layout


def draw_paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """Blender's labels do not wrap."""
    pixels = context.region.width / context.preferences.system.ui_scale - _MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(pixels / _PIXELS_PER_LETTER), 12))):
        column.label(text=line, icon=icon if number == 0 or icon == "NONE" else "BLANK1", translate=False)

"""The operator that adds and removes the rows of lists, such as lines of code and properties."""

import itertools
from typing import Any

import bpy

from ....sim_core.base.values import Property, Type
from ...blender.keyframes import remove_row
from ...blender.props import EnumProperty, IntProperty, StringProperty
from ...exchange.read.brain_check import update_sliders
from ...properties.rows import declare
from .base import BrainAction

_CHANGES = {
    "ADD": "Add one",
    "INSERT": "Add a line below this one",
    "REMOVE": "Remove this",
    "RESET": "Go back to the default",
}


class HANIBAL_OT_edit_list(BrainAction):
    """Add a row to this list, or remove one"""

    bl_idname = "hanibal.edit_list"
    bl_label = "Edit List"

    items = StringProperty(name="List", description="Which of its owner's lists")
    change = EnumProperty(
        name="Change",
        description="What to do",
        items=[(change, change.title(), note) for change, note in _CHANGES.items()],
    )
    index = IntProperty(name="Row", description="Its place in the list")

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _CHANGES[properties.change]

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        owner = getattr(context, "hanibal_list_owner", None)
        if not owner:
            return "Press a button beside a list"
        return None if owner.id_data.is_editable else "This is linked from another file"

    def act(self, context: Any) -> None:
        owner = context.hanibal_list_owner
        items = getattr(owner, self.items)
        if self.change == "ADD" and self.items == "properties":
            names = (f"property_{number}" for number in itertools.count(1))
            declare(
                items.add(), next(name for name in names if name not in items), Property(Type.NUMBER, 0.0)
            )
            owner.active_property = len(items) - 1
        elif self.change == "ADD":
            # An owner may know how a new one begins.
            getattr(owner, f"add_to_{self.items}", items.add)()
            if self.items == "clips":
                owner.active_clip = len(items) - 1
        elif self.change == "INSERT":
            above = items[self.index].text
            indent = len(above) - len(above.lstrip()) + 4 * above.rstrip().endswith(":")
            items.add().text = " " * indent
            items.move(len(items) - 1, self.index + 1)
        elif 0 <= self.index < len(items):
            remove_row(items, self.index)
        if isinstance(owner.id_data, bpy.types.Object):
            update_sliders([owner.id_data])


CLASSES = (HANIBAL_OT_edit_list,)

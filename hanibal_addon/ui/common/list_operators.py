"""The operator that adds and removes the rows of lists, such as lines of code and properties."""

import itertools
from typing import Any, cast

from bpy.types import Object, OperatorProperties

from ....sim_core.base.values import Property, Type
from ...blender.keyframes import remove_row
from ...blender.props import EnumProperty, IntProperty, StringProperty
from ...blender.stubs import Context
from ...exchange.read.brain_check import update_property_rows
from ...properties.property_rows import store_declaration
from .base import ButtonOperator

_CHANGES = {
    "ADD": "Add one",
    "INSERT": "Add a line below this one",
    "REMOVE": "Remove this",
    "RESET": "Go back to the default",
}
_CHANGE_ITEMS = [(change, change.title(), note) for change, note in _CHANGES.items()]


def _edit_list(owner: Any, list_name: str, change: str, index: int) -> None:
    """Makes one of `_CHANGES` to the collection property `list_name` of `owner`."""
    rows = getattr(owner, list_name)
    if change == "ADD" and list_name == "properties":
        names = (f"property_{number}" for number in itertools.count(1))
        name = next(name for name in names if name not in rows)
        store_declaration(rows.add(), name, Property(Type.NUMBER, 0.0))
        owner.active_property = len(rows) - 1
    elif change == "ADD":
        # An owner may have a method that fills in the new row.
        getattr(owner, f"add_to_{list_name}", rows.add)()
        if list_name == "clips":
            owner.active_clip = len(rows) - 1
    elif change == "INSERT":
        above = rows[index].text
        indent = len(above) - len(above.lstrip()) + 4 * above.rstrip().endswith(":")
        rows.add().text = " " * indent
        rows.move(len(rows) - 1, index + 1)
    elif 0 <= index < len(rows):
        remove_row(rows, index)


class HANIBAL_OT_edit_list(ButtonOperator):
    """Add a row to this list, or remove one"""

    bl_label = "Edit List"

    items = StringProperty("List", "Which of its owner's lists")
    change = EnumProperty("Change", "What to do", items=_CHANGE_ITEMS)
    index = IntProperty("Row", "Its place in the list")

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return _CHANGES[properties.change]

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        owner = getattr(context, "hanibal_list_owner", None)
        if not owner:
            return "Press a button beside a list"
        return None if owner.id_data.is_editable else "This is linked from another file"

    def run(self, context: Context) -> None:
        owner = cast(Any, context).hanibal_list_owner
        _edit_list(owner, self.items, self.change, self.index)
        if isinstance(owner.id_data, Object):
            update_property_rows([owner.id_data])

"""Adding and removing lines, properties and transitions."""

import itertools
from typing import Any

import bpy

from ....sim_core.base.values import Property, Type
from ...blender.keyframes import remove_row
from ...blender.props import EnumProperty, IntProperty, StringProperty
from ...brain_editor.arrange import arrange
from ...brain_editor.nodes import links
from ...brain_editor.nodes.tree import state_named
from ...brain_editor.read import BrainReader
from ...exchange.read.brain_check import update_sliders
from ...properties.rows import declare
from .base import BrainAction, EditorAction, edited_brain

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


class HANIBAL_OT_add_transition(EditorAction):
    """Add a transition to this state"""

    bl_idname = "hanibal.add_transition"
    bl_label = "Add Transition"

    to = StringProperty(name="To", description="The state that it leads to")

    def act(self, context: Any) -> None:
        tree = edited_brain(context)
        links.connect(links.add_transition(tree.nodes.active), state_named(tree, self.to))


class HANIBAL_OT_remove_transition(EditorAction):
    """Remove this transition"""

    bl_idname = "hanibal.remove_transition"
    bl_label = "Remove Transition"

    index = IntProperty(name="Transition", description="Its place among the state's outputs")

    def act(self, context: Any) -> None:
        node = edited_brain(context).nodes.active
        links.disconnect(node.outputs[self.index])
        node.outputs.remove(node.outputs[self.index])


class HANIBAL_OT_arrange_brain(EditorAction):
    """Lay the nodes out in columns, to be read from left to right"""

    bl_idname = "hanibal.arrange_brain"
    bl_label = "Arrange"

    def act(self, context: Any) -> None:
        tree, reader = edited_brain(context), BrainReader()
        name = reader.add(tree)
        arrange(tree, reader.brains()[name])


CLASSES = (
    HANIBAL_OT_edit_list,
    HANIBAL_OT_add_transition,
    HANIBAL_OT_remove_transition,
    HANIBAL_OT_arrange_brain,
)

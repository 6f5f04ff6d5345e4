"""The base classes of the brain editor's panels and operators."""

from typing import Any, cast

from bpy.types import Node, SpaceNodeEditor, UILayout

from ...blender.stubs import Context, not_none
from ...brain_editor.nodes.node_types import IdName, is_a
from ...brain_editor.nodes.tree import HanibalBrain
from ...properties.access import has_newer_format
from ..common.base import ButtonOperator, EditorPanel, edited_brain


def editor_of(context: Context) -> SpaceNodeEditor:
    return cast(SpaceNodeEditor, context.space_data)


def polled_brain(context: Context) -> HanibalBrain:
    """Returns the brain in the editor, for a panel or an operator whose poll has found one."""
    return not_none(edited_brain(context))


def active_node(context: Context) -> Node:
    """Returns the active node, for a panel that shows one, or a button in such a panel."""
    return not_none(polled_brain(context).nodes.active)


class EditorOperator(ButtonOperator):
    """An operator that changes the brain in the editor."""

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        tree = edited_brain(context)
        if not tree or not tree.is_editable:
            return "Open a brain of this file in the editor"
        return "This brain was made with a newer Hanibal" if has_newer_format(tree) else None


class NodePanel(EditorPanel):
    """Shows the active node, if that is of one of the types in `idnames`."""

    idnames: tuple[IdName[Node], ...] = ()

    @classmethod
    def poll(cls, context: Context) -> bool:
        tree = edited_brain(context)
        return tree is not None and is_a(tree.nodes.active, *cls.idnames)

    def draw(self, context: Context) -> None:
        self.draw_node(self.form(), active_node(context))

    def draw_node(self, layout: UILayout, node: Any) -> None:
        """Draws the node's settings. A subclass annotates `node` with the class that its `idnames` have."""
        raise NotImplementedError

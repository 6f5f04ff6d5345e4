"""The operators that make, choose, open, arrange, import and export brains."""

from typing import Any, cast

import bpy
from bpy.types import Event, Node, NodeTree
from bpy_extras.io_utils import ImportHelper

from ... import api
from ...blender.props import BoolProperty, EnumProperty, StringProperty
from ...blender.stubs import Context, not_none
from ...brain_editor.arrange import arrange
from ...brain_editor.nodes import node_types
from ...brain_editor.nodes.node_types import nodes_in_use
from ...brain_editor.nodes.state_bases import SubBrainState
from ...brain_editor.nodes.tree import KINDS, BrainUser, HanibalBrain
from ...brain_editor.read import BrainReader
from ...exchange.read.brain_check import update_property_rows
from ...exchange.read.traffic import emits_vehicles
from ...properties.access import brain_trees, public_name, role_of, settings_of
from ..common.areas import frame_brain_once_drawn, show_brain
from ..common.base import ButtonOperator, FileExport, edited_brain
from .base import EditorOperator, editor_of, polled_brain

_KIND_ITEMS = [(*kind,) for kind in KINDS]


def brain_user(context: Context) -> BrainUser | None:
    """Returns the emitter's settings, the cue or the node whose brain button was pressed."""
    user, obj = getattr(context, "hanibal_brain_user", None), context.active_object
    return user or (settings_of(obj).emitter if obj and role_of(obj) == "EMITTER" else None)


def _assign_brain(user: BrainUser, tree: NodeTree | None, preset: str = "") -> None:
    user.brain, user.preset = tree, preset
    if isinstance(user.id_data, bpy.types.Object):
        update_property_rows([user.id_data])
        emitter = settings_of(user.id_data).emitter
        if emitter.placement == ("SURFACE" if emits_vehicles(user.id_data) else "LANES"):
            emitter.placement = "LANES" if emitter.placement == "SURFACE" else "SURFACE"


def _open_brain_of(context: Context, user: BrainUser) -> None:
    """Shows a user's brain in the editor. A sub-brain opens inside its caller, as a node group does."""
    if edited_brain(context) == user.id_data:
        editor_of(context).path.append(user.brain, node=cast(Node, user))
        frame_brain_once_drawn(not_none(context.area))
    else:
        show_brain(context, user.brain)


def _brain_tree_named(name: str) -> HanibalBrain | None:
    return next((tree for tree in brain_trees() if public_name(tree) == name), None)


class _BrainUserOperator(ButtonOperator):
    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        user = brain_user(context)
        return None if user and user.id_data.is_editable else "Select an emitter of this file"


class HANIBAL_OT_choose_brain(_BrainUserOperator):
    """Give the agents this brain"""

    bl_label = "Choose Brain"

    brain = StringProperty("Brain", "The name of a brain of this file, or of a preset")
    is_preset = BoolProperty("Preset", "The name is a preset's", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        tree, preset = (None, self.brain) if self.is_preset else (_brain_tree_named(self.brain), "")
        _assign_brain(not_none(brain_user(context)), tree, preset)


class HANIBAL_OT_give_new_brain(_BrainUserOperator):
    """Use a new brain of this kind, and open it in the editor"""

    bl_label = "New Brain"

    kind = EnumProperty("Kind", "How the brain decides", items=_KIND_ITEMS, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        user = not_none(brain_user(context))
        _assign_brain(user, api.add_brain(kind=self.kind))
        _open_brain_of(context, user)


class HANIBAL_OT_edit_brain(ButtonOperator):
    """Open the brain in the editor. A preset is copied first, and the copy takes its place"""

    bl_label = "Edit Brain"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        user = brain_user(context)
        return None if user and (user.brain or user.id_data.is_editable) else "Select an emitter of this file"

    def run(self, context: Context) -> None:
        user = not_none(brain_user(context))
        if not user.brain:
            _assign_brain(user, api.add_brain(user.preset or None))
        _open_brain_of(context, user)


class HANIBAL_OT_enter_brain(ButtonOperator):
    """Enter the selected sub-brain, or go back to the brain that calls this one"""

    bl_label = "Enter or Leave Sub-Brain"
    bl_options = {"INTERNAL"}

    leave = BoolProperty("Leave", "Go back, even if a sub-brain is selected", options={"SKIP_SAVE"})

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if edited_brain(context) else "Open a brain in the editor"

    def run(self, context: Context) -> None:
        node, path = polled_brain(context).nodes.active, editor_of(context).path
        if not self.leave and isinstance(node, SubBrainState) and node.select and node.is_meta():
            if not node.brain:
                raise api.HanibalError("It has no brain of your own yet. Press its pencil to make one.")
            _open_brain_of(context, node)
        elif len(path) > 1:
            path.pop()


class HANIBAL_OT_show_state(ButtonOperator):
    """Show this in the brain editor"""

    bl_label = "Show State"

    brain = StringProperty("Brain", "The name of the brain to open")
    state = StringProperty("State", "The state, goal or behaviour whose node to select")

    def run(self, context: Context) -> None:
        tree = _brain_tree_named(self.brain)
        if tree is None:
            self.report({"INFO"}, f'"{self.brain}" is a preset. To see it, edit the emitter\'s brain')
            return
        nodes = nodes_in_use(tree, *node_types.ORDERED)
        found = next((node for node in nodes if self.state in node.core_names()), None)
        for node in tree.nodes:
            node.select = node == found
        tree.nodes.active = found
        show_brain(context, tree)


class HANIBAL_OT_add_brain(ButtonOperator):
    """Add a brain, and open it in the editor"""

    bl_label = "Add Brain"
    bl_options = {"UNDO"}

    preset = StringProperty("Preset", "Start as a copy of this", options={"SKIP_SAVE"})
    kind = EnumProperty("Kind", "How the brain decides", items=_KIND_ITEMS, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        show_brain(context, api.add_brain(self.preset) if self.preset else api.add_brain(kind=self.kind))


class HANIBAL_OT_arrange_brain(EditorOperator):
    """Lay the nodes out in columns, to be read from left to right"""

    bl_label = "Arrange"

    def run(self, context: Context) -> None:
        tree, reader = polled_brain(context), BrainReader()
        name = reader.add(tree)
        arrange(tree, reader.brains()[name])


class HANIBAL_OT_import_brain(ButtonOperator, ImportHelper):
    """Add the brain in a brain file, with those that it calls"""

    bl_label = "Import Brain"
    bl_options = {"UNDO"}

    filter_glob = StringProperty(default="*.toml;*.json", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        show_brain(context, api.import_brain(self.filepath))


class HANIBAL_OT_export_brain(ButtonOperator, FileExport):
    """Write this brain, with those that it calls, as a brain file"""

    bl_label = "Export Brain"
    bl_options = set()

    brain = StringProperty("Brain", options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> Any:
        self.filepath = bpy.path.clean_name(self.brain) + ".toml"
        return FileExport.invoke(self, context, event)

    def run(self, context: Context) -> None:
        # An unknown name is passed on for the API to refuse.
        api.export_brain(cast(NodeTree, _brain_tree_named(self.brain) or self.brain), self.filepath)

"""Making, choosing, opening and exchanging brains."""

# Blender's file helpers clash with Operator's stubs.
# mypy: disable-error-code="misc"

from typing import Any

import bpy
from bpy_extras.io_utils import ImportHelper

from ... import api
from ...blender.props import BoolProperty, EnumProperty, StringProperty
from ...brain_editor.nodes import node_types
from ...brain_editor.nodes.node_types import is_dormant, nodes_in
from ...brain_editor.nodes.tree import KINDS
from ...exchange.read.brain_check import update_sliders
from ...properties.access import brain_trees, public_name, role_of, settings_of
from ..common.areas import frame_soon, show_brain
from ..common.base import BrainAction, FileExport, edited_brain


def _kind_field() -> Any:
    return EnumProperty(
        name="Kind",
        description="How the brain decides",
        items=[(*kind,) for kind in KINDS],
        options={"SKIP_SAVE"},
    )


def brain_user(context: Any) -> Any:
    """The settings of the emitter, or the sub-brain's node, whose button was pressed."""
    user, obj = getattr(context, "hanibal_brain_user", None), context.active_object
    return user or (settings_of(obj).emitter if obj and role_of(obj) == "EMITTER" else None)


def _give(user: Any, tree: Any, preset: str = "") -> None:
    user.brain, user.preset = tree, preset
    if isinstance(user.id_data, bpy.types.Object):
        update_sliders([user.id_data])


def _open(context: Any, user: Any) -> None:
    """A sub-brain opens inside its caller, as a node group does."""
    if edited_brain(context) == user.id_data:
        context.space_data.path.append(user.brain, node=user)
        frame_soon(context.area, bpy.ops.node.view_all)
    else:
        show_brain(context, user.brain)


def _tree_named(name: str) -> Any:
    return next((tree for tree in brain_trees() if public_name(tree) == name), None)


class _UserAction(BrainAction):
    @classmethod
    def why_not(cls, context: Any) -> str | None:
        user = brain_user(context)
        return None if user and user.id_data.is_editable else "Select an emitter of this file"


class HANIBAL_OT_choose_brain(_UserAction):
    """Give the agents this brain"""

    bl_idname = "hanibal.choose_brain"
    bl_label = "Choose Brain"

    brain = StringProperty(name="Brain", description="The name of a brain of this file, or of a preset")
    is_preset = BoolProperty(name="Preset", description="The name is a preset's", options={"SKIP_SAVE"})

    def act(self, context: Any) -> None:
        _give(brain_user(context), *((None, self.brain) if self.is_preset else (_tree_named(self.brain),)))


class HANIBAL_OT_give_new_brain(_UserAction):
    """Use a new brain of this kind, and open it in the editor"""

    bl_idname = "hanibal.give_new_brain"
    bl_label = "New Brain"

    kind = _kind_field()

    def act(self, context: Any) -> None:
        _give(brain_user(context), api.add_brain(kind=self.kind))
        _open(context, brain_user(context))


class HANIBAL_OT_edit_brain(BrainAction):
    """Open the brain in the editor. A preset is copied first, and the copy takes its place"""

    bl_idname = "hanibal.edit_brain"
    bl_label = "Edit Brain"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        user = brain_user(context)
        return None if user and (user.brain or user.id_data.is_editable) else "Select an emitter of this file"

    def act(self, context: Any) -> None:
        user = brain_user(context)
        if not user.brain:
            _give(user, api.add_brain(user.preset or None))
        _open(context, user)


class HANIBAL_OT_enter_brain(BrainAction):
    """Enter the selected sub-brain, or go back to the brain that calls this one"""

    bl_idname = "hanibal.enter_brain"
    bl_label = "Enter or Leave Sub-Brain"
    bl_options: Any = {"INTERNAL"}

    leave = BoolProperty(
        name="Leave", description="Go back, even if a sub-brain is selected", options={"SKIP_SAVE"}
    )

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if edited_brain(context) else "Open a brain in the editor"

    def act(self, context: Any) -> None:
        node, path = edited_brain(context).nodes.active, context.space_data.path
        if (
            not self.leave
            and node
            and node.select
            and node.bl_idname in node_types.ANY_STATE
            and node.is_meta()
        ):
            if not node.brain:
                raise api.HanibalError("It has no brain of your own yet. Press its pencil to make one.")
            _open(context, node)
        elif len(path) > 1:
            path.pop()


class HANIBAL_OT_show_state(BrainAction):
    """Show this in the brain editor"""

    bl_idname = "hanibal.show_state"
    bl_label = "Show State"

    brain = StringProperty(name="Brain", description="The name of the brain to open")
    state = StringProperty(name="State", description="The state, goal or behaviour whose node to select")

    def act(self, context: Any) -> None:
        tree = _tree_named(self.brain)
        if tree is None:
            self.report({"INFO"}, f'"{self.brain}" is a preset. To see it, edit the emitter\'s brain')
            return
        own = (node for node in nodes_in(tree, *node_types.ORDERED) if not is_dormant(node))
        found = next((node for node in own if self.state in node.core_names()), None)
        for node in tree.nodes:
            node.select = node == found
        tree.nodes.active = found
        show_brain(context, tree)


class HANIBAL_OT_add_brain(BrainAction):
    """Add a brain, and open it in the editor"""

    bl_idname = "hanibal.add_brain"
    bl_label = "Add Brain"
    bl_options: Any = {"UNDO"}

    preset = StringProperty(name="Preset", description="Start as a copy of this", options={"SKIP_SAVE"})
    kind = _kind_field()

    def act(self, context: Any) -> None:
        show_brain(context, api.add_brain(self.preset) if self.preset else api.add_brain(kind=self.kind))


class HANIBAL_OT_import_brain(BrainAction, ImportHelper):
    """Add the brain in a brain file, with those that it calls"""

    bl_idname = "hanibal.import_brain"
    bl_label = "Import Brain"
    bl_options: Any = {"UNDO"}

    filter_glob = StringProperty(default="*.toml;*.json", options={"HIDDEN"})

    def act(self: Any, context: Any) -> None:
        show_brain(context, api.import_brain(self.filepath))


class HANIBAL_OT_export_brain(BrainAction, FileExport):
    """Write this brain, with those that it calls, as a brain file"""

    bl_idname = "hanibal.export_brain"
    bl_label = "Export Brain"
    bl_options: Any = set()

    brain = StringProperty(name="Brain", options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self: Any, context: Any, event: Any) -> Any:
        self.filepath = bpy.path.clean_name(self.brain) + ".toml"
        return FileExport.invoke(self, context, event)

    def act(self: Any, context: Any) -> None:
        api.export_brain(_tree_named(self.brain) or self.brain, self.filepath)


CLASSES = (
    HANIBAL_OT_choose_brain,
    HANIBAL_OT_give_new_brain,
    HANIBAL_OT_edit_brain,
    HANIBAL_OT_enter_brain,
    HANIBAL_OT_show_state,
    HANIBAL_OT_add_brain,
    HANIBAL_OT_import_brain,
    HANIBAL_OT_export_brain,
)

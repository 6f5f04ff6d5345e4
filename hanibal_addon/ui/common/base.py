"""The base classes of operators, panels and lists, and helpers that they share."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import bpy
from bpy.types import ID, Object, UILayout
from bpy_extras.io_utils import ExportHelper

from ... import api
from ...blender import refresh
from ...blender.props import Rows, StringProperty
from ...blender.stubs import Context, Icon, Operator, Panel, not_none
from ...brain_editor.nodes.tree import HanibalBrain
from ...properties.access import has_newer_format, is_brain, role_of
from .areas import SIDEBAR_TAB

OperatorResult: TypeAlias = "set[bpy.stub_internal.rna_enums.OperatorReturnItems]"
Item = TypeVar("Item", bound=bpy.types.PropertyGroup)


class BaseOperator(Operator):
    """An operator that runs in Object Mode, can be undone, and reports bad input and warnings.

    Its class name gives its bl_idname: HANIBAL_OT_bake is "hanibal.bake". Its docstring is its tooltip.
    """

    bl_options = {"UNDO"}
    needs_object_mode = True

    def __init_subclass__(cls) -> None:
        if cls.__name__.startswith("HANIBAL_OT_"):
            cls.bl_idname = cls.__name__.replace("HANIBAL_OT_", "hanibal.")

    @classmethod
    def poll(cls, context: Context) -> bool:
        if cls.needs_object_mode and context.mode != "OBJECT":
            reason: str | None = "Switch to Object Mode first"
        elif has_newer_format(context.scene):
            reason = "This scene was set up with a newer Hanibal"
        else:
            # The sidebar takes clicks during Live, for the sake of its sliders.
            reason = "Finish Live first" if is_running(context, "live") else cls.disabled_reason(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        """Returns why the operator cannot run, for its tooltip, or None if it can."""
        return None

    def run(self, context: Context) -> None:
        """Does the operator's work. A HanibalError that it raises is reported, and cancels the operator."""
        raise NotImplementedError

    def warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            self.report({"WARNING"}, message)

    def execute(self, context: Context) -> OperatorResult:
        try:
            with warnings.catch_warnings(action="always", category=UserWarning):
                warnings.showwarning = lambda message, *_, **__: self.report({"WARNING"}, str(message))
                self.run(context)
        except api.HanibalError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        # A setting that is written from Python tells no handler.
        refresh.request()
        return {"FINISHED"}


class ButtonOperator(BaseOperator):
    """An operator for one button: it runs in any mode, and Blender's search does not offer it."""

    bl_options = {"UNDO", "INTERNAL"}
    needs_object_mode = False


class FileExport(ExportHelper):
    if TYPE_CHECKING:
        filepath: str
    filter_glob = StringProperty(default="*.toml;*.json", options={"HIDDEN"})

    @property
    def filename_ext(self) -> str:
        return ".json" if Path(self.filepath).suffix.lower() == ".json" else ".toml"


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = SIDEBAR_TAB

    def form(self) -> UILayout:
        """Returns the layout, set to put labels to the left of their fields."""
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        return self.layout


class EditorPanel(SidebarPanel):
    bl_space_type = "NODE_EDITOR"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return edited_brain(context) is not None


class RolePanel(SidebarPanel):
    """A sub-panel of Active Object, shown for objects that have one of `roles`."""

    bl_parent_id = "HANIBAL_PT_object"
    bl_options = {"DEFAULT_CLOSED"}
    roles: tuple[str, ...] = ()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.active_object is not None and role_of(context.active_object) in cls.roles


class RowList(bpy.types.UIList):
    """A list whose subclasses draw each row from its item alone."""

    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: ID, item: object, icon: int, owner: ID, active: str
    ) -> None:
        self.draw_row(layout, item)

    def draw_row(self, layout: UILayout, item: Any) -> None:
        raise NotImplementedError


def polled_object(context: Context) -> Object:
    """Returns the active object, for a panel or an operator whose poll has found one."""
    return not_none(context.active_object)


def row_at(rows: "Rows[Item]", index: int) -> Item | None:
    """Returns a list's row, or None if the index is out of range."""
    return rows[index] if 0 <= index < len(rows) else None


def is_running(context: Context, operator: str) -> bool:
    """Tells whether a modal operator, such as "live", is running in this window."""
    return context.window is not None and f"HANIBAL_OT_{operator}" in context.window.modal_operators


def select_only(context: Context, obj: Object) -> None:
    for other in context.selected_objects:
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj


def edited_brain(context: Context) -> HanibalBrain | None:
    """Returns the brain that the context's editor shows, or None."""
    tree = getattr(context.space_data, "edit_tree", None)
    return tree if is_brain(tree) else None


def draw_node_button(layout: UILayout, brain: str, node: str | None, text: str, icon: Icon = "NONE") -> None:
    """Draws a button that shows a state's or a rule's node, or just its brain, in the brain editor."""
    button = layout.operator("hanibal.show_state", text=text, icon=icon, translate=False)
    button.brain, button.state = brain, node or ""

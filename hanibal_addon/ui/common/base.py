"""What the operators and panels have in common."""

import warnings
from pathlib import Path
from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper

from ... import api
from ...blender import refresh
from ...blender.props import StringProperty
from ...brain_editor.nodes.tree import HanibalBrain
from ...properties.access import is_brain, is_newer, role_of
from .areas import SIDEBAR_TAB

# Blender declares these sets as string literals.
Outcome = set[Any]


class Action(bpy.types.Operator):
    """An operator that runs in Object Mode, can be undone, and reports bad input and warnings."""

    bl_options: Any = {"UNDO"}
    needs_object_mode = True

    @classmethod
    def poll(cls, context: Any) -> bool:
        if cls.needs_object_mode and context.mode != "OBJECT":
            reason: str | None = "Switch to Object Mode first"
        elif is_newer(context.scene):
            reason = "This scene was set up with a newer Hanibal"
        else:
            reason = "Finish Live first" if is_live(context) else cls.why_not(context)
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
            with warnings.catch_warnings(action="always", category=UserWarning):
                warnings.showwarning = lambda message, *_, **__: self.report({"WARNING"}, str(message))
                self.act(context)
        except api.HanibalError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        # A setting that is written from Python tells no handler.
        refresh.request()
        return {"FINISHED"}


class BrainAction(Action):
    """One that touches no object's data, and that only its own button calls."""

    bl_options: Any = {"UNDO", "INTERNAL"}
    needs_object_mode = False


class FileExport(ExportHelper):
    filter_glob = StringProperty(default="*.toml;*.json", options={"HIDDEN"})

    @property
    def filename_ext(self: Any) -> str:
        return ".json" if Path(self.filepath).suffix.lower() == ".json" else ".toml"


class SidebarPanel(bpy.types.Panel):
    bl_space_type: Any = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = SIDEBAR_TAB

    def form(self) -> Any:
        """The layout, with labels to the left of their fields."""
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        return layout


class EditorPanel(SidebarPanel):
    bl_space_type = "NODE_EDITOR"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return edited_brain(context) is not None


def why_no_emitter(scene: Any) -> str | None:
    return (
        None
        if any(role_of(obj) == "EMITTER" for obj in scene.objects)
        else "Add an emitter, or a ready set-up"
    )


def is_live(context: Any) -> bool:
    """The sidebar answers meanwhile, for the sake of its sliders."""
    return is_running(context, "live")


def is_running(context: Any, operator: str) -> bool:
    return bool(context.window) and f"HANIBAL_OT_{operator}" in context.window.modal_operators


def select_only(context: Any, obj: bpy.types.Object) -> None:
    for other in context.selected_objects:
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj


def edited_brain(context: bpy.types.Context) -> HanibalBrain | None:
    """Returns the brain that the context's editor shows, or None."""
    tree = getattr(context.space_data, "edit_tree", None)
    return tree if is_brain(tree) else None


def state_button(layout: Any, brain: str, state: str | None, text: str, icon: str = "NONE") -> None:
    button = layout.operator("hanibal.show_state", text=text, icon=icon, translate=False)
    button.brain, button.state = brain, state or ""


class RolePanel(SidebarPanel):
    bl_parent_id = "HANIBAL_PT_object"
    bl_options = {"DEFAULT_CLOSED"}
    roles: tuple[str, ...] = ()

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.active_object is not None and role_of(context.active_object) in cls.roles

"""Ready set-ups and built-in characters, their menus, and swapping a character."""

from typing import Any

import bpy

from ... import api
from ...blender.bake_mark import is_baked
from ...blender.props import EnumProperty, StringProperty
from ...properties.access import characters_of, public_name, role_of, settings_of, with_role
from ...properties.sources import root_for
from ...tools.ready.catalogue import CHARACTERS, SETUPS
from ..common.areas import show_sidebar
from ..common.base import Action, select_only
from .setup_operators import offer_to_emitters


class HANIBAL_OT_add_setup(Action):
    """Add a whole shot, with its crowd, set, light and camera, ready to bake"""

    bl_idname = "hanibal.add_setup"
    bl_label = "Add Ready Set-up"

    name = EnumProperty(
        name="Set-up",
        description="Which shot to add",
        items=[(name.upper(), name.title(), each.description) for name, each in SETUPS.items()],
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"{SETUPS[properties.name.lower()].description}. With its set, light and camera, ready to bake"

    def act(self: Any, context: Any) -> None:
        before = context.scene
        scene = api.add_setup(self.properties.name)
        if scene != before:
            self.report({"INFO"}, f'It is in a scene of its own. "{before.name}" is as it was')
        emitters = with_role(scene, "EMITTER")
        select_only(context, max(emitters, key=lambda obj: settings_of(obj).emitter.count))
        if context.area and context.area.type == "VIEW_3D":
            view = context.space_data
            view.region_3d.view_perspective = "CAMERA"
            # On a crowd, they hide the agents.
            view.overlay.show_bones = view.overlay.show_relationship_lines = False
            show_sidebar(context.area)


class HANIBAL_OT_add_built_in(Action):
    """Add a character that comes with Hanibal, with its clips, at the 3D cursor"""

    bl_idname = "hanibal.add_built_in"
    bl_label = "Add Built-in Character"

    name = EnumProperty(
        name="Character",
        description="Which character to add",
        items=[(name.upper(), name.title(), each.description) for name, each in CHARACTERS.items()],
    )

    def act(self: Any, context: Any) -> None:
        character = api.add_built_in(self.properties.name)
        offer_to_emitters(context, "character", character)
        if character.visible_get():
            select_only(context, character)


def _in_the_crowd(scene: Any) -> dict[str, Any]:
    emitters = (settings_of(obj).emitter for obj in with_role(scene, "EMITTER"))
    return {public_name(each): each for emitter in emitters for each in characters_of(emitter)}


class HANIBAL_OT_swap_character(Action):
    """Have the crowd played by the active rig, in place of its usual characters"""

    bl_idname = "hanibal.swap_character"
    bl_label = "Use for Crowd"
    bl_options: Any = {"REGISTER", "UNDO"}

    old = StringProperty(
        name="In Place Of",
        description="One character to replace. Left empty, the commonest and those that share its clips",
        search=lambda _, context, typed: list(_in_the_crowd(context.scene)),
        options={"SKIP_SAVE"},
    )

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        obj = context.active_object
        if not obj or is_baked(obj) or role_of(root_for(obj)) not in ("NONE", "CHARACTER"):
            return "Select your character, or any part of it"
        return None if with_role(context.scene, "EMITTER") else "Add a ready set-up or an emitter first"

    def act(self: Any, context: Any) -> None:
        old = _in_the_crowd(context.scene).get(self.old)
        if self.old and not old:
            raise api.HanibalError(f'No emitter has a character "{self.old}". Choose one from the list.')
        for note in api.swap_character(context.active_object, old):
            self.report({"WARNING"}, note)


def draw_setups(layout: Any) -> None:
    for name, setup in SETUPS.items():
        layout.operator("hanibal.add_setup", text=name.title(), icon=setup.icon).name = name.upper()


class HANIBAL_MT_setups(bpy.types.Menu):
    """Add a whole shot that is ready to bake"""

    bl_label = "Ready Set-up"

    def draw(self: Any, context: Any) -> None:
        draw_setups(self.layout)


class HANIBAL_MT_characters(bpy.types.Menu):
    """Add a character that comes with Hanibal"""

    bl_label = "Built-in Character"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator_enum("hanibal.add_built_in", "name")


CLASSES = (
    HANIBAL_OT_add_setup,
    HANIBAL_OT_add_built_in,
    HANIBAL_OT_swap_character,
    HANIBAL_MT_setups,
    HANIBAL_MT_characters,
)

"""Ready set-ups and built-in characters, their menus, and swapping a character."""

from typing import cast

from bpy.types import Object, OperatorProperties, Scene

from ... import api
from ...blender.bake_marks import is_baked
from ...blender.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from ...blender.stubs import Context, Icon, Menu
from ...characters.riding.mounts import cast_of
from ...properties.access import objects_with_role, public_name, role_of, settings_of
from ...properties.character_parts import character_root, parts_of
from ...tools.ready.catalogue import CHARACTERS, SETUPS
from ..common.areas import editor_in, show_sidebar
from ..common.base import BaseOperator, polled_object, select_only
from .add_operators import offer_character

_SETUP_ITEMS = [(name.upper(), name.title(), setup.description) for name, setup in SETUPS.items()]
_CHARACTER_ITEMS = [(name.upper(), name.title(), entry.description) for name, entry in CHARACTERS.items()]


class HANIBAL_OT_add_setup(BaseOperator):
    """Add a whole shot, with its crowd, set, light and camera, ready to bake"""

    bl_label = "Add Ready Set-up"

    name = EnumProperty("Set-up", "Which shot to add", items=_SETUP_ITEMS)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"{SETUPS[properties.name.lower()].description}. With its set, light and camera, ready to bake"

    def run(self, context: Context) -> None:
        before = context.scene
        scene = api.add_setup(self.properties.name)
        if scene != before:
            self.report({"INFO"}, f'It is in a scene of its own. "{before.name}" is as it was')
        emitters = objects_with_role(scene, "EMITTER")
        select_only(context, max(emitters, key=lambda obj: settings_of(obj).emitter.count))
        if context.area and context.area.type == "VIEW_3D":
            view = editor_in(context.area)
            view.region_3d.view_perspective = "CAMERA"
            # On a crowd, they hide the agents.
            view.overlay.show_bones = view.overlay.show_relationship_lines = False
            show_sidebar(context.area)


class HANIBAL_OT_add_built_in(BaseOperator):
    """Add a character that comes with Hanibal, with its clips, at the 3D cursor"""

    bl_label = "Add Built-in Character"

    name = EnumProperty("Character", "Which character to add", items=_CHARACTER_ITEMS)

    def run(self, context: Context) -> None:
        offer_character(context, api.add_built_in(self.properties.name))


def _characters_in_use(scene: Scene) -> dict[str, Object]:
    return {
        public_name(obj): obj for emitter in objects_with_role(scene, "EMITTER") for obj in cast_of(emitter)
    }


def _selected_characters(context: Context) -> list[Object]:
    """Returns the active character, and the other selected characters and rigs that are part of no other."""
    active = character_root(polled_object(context))
    roots = (character_root(obj) for obj in context.selected_objects if not is_baked(obj))
    rigs = [obj for obj in roots if role_of(obj) == "CHARACTER" or (obj.pose and role_of(obj) == "NONE")]
    parts = {root: set(parts_of(root)) for root in dict.fromkeys([active, *rigs])}
    chosen: list[Object] = []
    for root in parts:
        if all(parts[root].isdisjoint(parts[other]) for other in chosen):
            chosen.append(root)
    return chosen


class HANIBAL_OT_swap_character(BaseOperator):
    """Have the crowd played by the selected rig, or by a mix of several, in place of its usual characters"""

    bl_label = "Use for Crowd"
    bl_options = {"REGISTER", "UNDO"}

    old = StringProperty(
        "In Place Of",
        "One character to replace. Left empty, the commonest and those that share its clips",
        # While this can be adjusted, those that were replaced are in no emitter.
        search=lambda _, context, typed: list(
            map(public_name, objects_with_role(context.scene, "CHARACTER"))
        ),
        options={"SKIP_SAVE"},
    )
    whole_cast = BoolProperty(
        "Whole Cast",
        "Replace all the people, or all the animals, whatever clips they have",
        options={"SKIP_SAVE"},
    )
    share = FloatProperty(
        "Share",
        "How many of their places it takes. Below 1, it is mixed in among them",
        default=1,
        min=0.01,
        max=1,
        subtype="FACTOR",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        if not obj or is_baked(obj) or role_of(character_root(obj)) not in ("NONE", "CHARACTER"):
            return "Select your character, or any part of it"
        emitters = objects_with_role(context.scene, "EMITTER")
        return None if emitters else "Add a ready set-up or an emitter first"

    def run(self, context: Context) -> None:
        old = _characters_in_use(context.scene).get(self.old)
        if self.old and not old:
            raise api.HanibalError(f'No emitter has a character "{self.old}". Choose one from the list.')
        new, is_whole = _selected_characters(context), self.whole_cast and not old
        self.warn(api.swap_character(new, old, whole_cast=is_whole, share=max(self.share, 0.01)))


class HANIBAL_MT_setups(Menu):
    """Add a whole shot that is ready to bake"""

    bl_label = "Ready Set-up"

    def draw(self, context: Context) -> None:
        for name, setup in SETUPS.items():
            entry = self.layout.operator("hanibal.add_setup", text=name.title(), icon=cast(Icon, setup.icon))
            entry.name = name.upper()


class HANIBAL_MT_characters(Menu):
    """Add a character that comes with Hanibal"""

    bl_label = "Built-in Character"

    def draw(self, context: Context) -> None:
        self.layout.operator_enum("hanibal.add_built_in", "name")

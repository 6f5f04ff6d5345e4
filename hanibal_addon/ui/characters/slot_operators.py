"""The buttons of Bone Slots."""

import functools
from typing import Any, cast

from bpy.types import Event, Object, Scene

from ....sim_core.animation.retargeting.slots import slot_label
from ... import api
from ...blender.props import EnumProperty, StringProperty
from ...blender.stubs import Context, armature_data
from ...characters.body_mapping import choose_slot, chosen_slots, stored_report
from ...characters.setup import set_up_character
from ...properties.access import settings_of
from ...properties.backup import restored_on_error
from ...properties.character_parts import main_armature, parts_of
from ..common.areas import redraw_sidebars
from ..common.base import OperatorResult, polled_object
from .browsing import browsing
from .character_operators import CharacterOperator, active_character

_FILLINGS = [
    ("SELECTED", "Selected Bone", "Put the rig's active bone in this slot. Select it in Pose Mode"),
    ("EMPTY", "Leave Empty", "Have no bone in this slot"),
    ("FOUND", "As Found", "Let Hanibal find this slot's bone"),
    ("ALL_FOUND", "Reset All", "Forget all the bones that were chosen by hand"),
]


def _correct_slots(character: Object, scene: Scene, bones: dict[str, str | None]) -> None:
    """Puts bones in slots, as `choose_slot` does, and measures again. A bone leaves the slot that it had."""
    settings = settings_of(character).character
    left = {slot: "" for slot, bone in chosen_slots(settings).items() if bone and bone in bones.values()}
    with restored_on_error(settings):
        for slot, bone in (left | bones).items():
            choose_slot(settings, slot, bone)
        set_up_character(character, scene, {}, measures_all=False)
    redraw_sidebars()


class _SlotOperator(CharacterOperator):
    needs_object_mode = False

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        is_editing = context.mode not in ("OBJECT", "POSE")
        return "Switch to Object Mode or Pose Mode first" if is_editing else super().disabled_reason(context)


class HANIBAL_OT_pick_slot(_SlotOperator):
    """Show this slot's bone below the figure"""

    bl_label = "Bone Slot"
    bl_options = {"INTERNAL"}

    slot = StringProperty(default="hips", options={"HIDDEN"})

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        bone = context.active_object and stored_report(active_character(context)).bones.get(properties.slot)
        return f"{slot_label(properties.slot)}: {bone or 'no bone'}"

    def run(self, context: Context) -> None:
        browsing(context).slot = self.slot


@functools.lru_cache(maxsize=4)  # Blender needs the texts of a menu to be kept alive.
def _menu_of(names: tuple[str, ...]) -> list[tuple[str, str, str]]:
    return [(name, name, "") for name in names]


def _bones(operator: object, context: Context | None) -> list[tuple[str, str, str]]:
    rig = context and context.active_object and main_armature(parts_of(context.active_object))
    return _menu_of(tuple(armature_data(rig).bones.keys()) if rig else ())


class HANIBAL_OT_choose_bone(_SlotOperator):
    """Search for the bone that belongs in this slot"""

    bl_label = "Choose Bone"
    bl_property = "bone"

    bone = EnumProperty("Bone", "The bone to put in the slot", items=_bones)

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        context.window_manager.invoke_search_popup(cast(Any, self))
        return {"INTERFACE"}

    def run(self, context: Context) -> None:
        _correct_slots(polled_object(context), context.scene, {browsing(context).slot: self.bone})


class HANIBAL_OT_fill_slot(_SlotOperator):
    """Give this slot the selected bone, no bone, or the one that Hanibal finds"""

    bl_label = "Fill Slot"

    using = EnumProperty("With", "What the slot gets", items=_FILLINGS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return next(tooltip for key, _, tooltip in _FILLINGS if key == properties.using)

    def run(self, context: Context) -> None:
        character, bone = polled_object(context), None if self.using == "EMPTY" else ""
        if self.using == "SELECTED":
            rig = main_armature(parts_of(character))
            if not (active := rig and armature_data(rig).bones.active):
                raise api.HanibalError(f'No bone of "{character.name}" is selected. Click one in Pose Mode.')
            bone = active.name
        is_all = self.using == "ALL_FOUND"
        slots = list(chosen_slots(active_character(context))) if is_all else [browsing(context).slot]
        _correct_slots(character, context.scene, dict.fromkeys(slots, bone))

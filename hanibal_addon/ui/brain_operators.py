"""Choosing the active emitter's brain, and the properties that it sets."""

# Blender declares a property by a call in an annotation.
# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...sim_core.scene.read_brain import PRESET_FOLDER
from ..properties.access import role_of, settings_of
from ..properties.brain_texts import brain_of, new_brain_text
from ..properties.values import store_value
from .base import Action


class EmitterAction(Action):
    bl_options: Any = {"UNDO", "INTERNAL"}

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        obj = context.active_object
        return None if obj and role_of(obj) == "EMITTER" and obj.is_editable else "Select an emitter"


def _emitter(context: Any) -> Any:
    return settings_of(context.active_object).emitter


class HANIBAL_OT_choose_brain(EmitterAction):
    """Give this brain to the emitter's agents"""

    bl_idname = "hanibal.choose_brain"
    bl_label = "Choose Brain"

    brain: StringProperty()
    is_text: BoolProperty(options={"SKIP_SAVE"})

    def act(self, context: Any) -> None:
        emitter = _emitter(context)
        emitter.brain_text = bpy.data.texts.get(self.brain) if self.is_text else None
        emitter.preset = "" if self.is_text else self.brain


class HANIBAL_OT_copy_brain(EmitterAction):
    """Give the emitter a copy of its brain, to edit in the Text Editor"""

    bl_idname = "hanibal.copy_brain"
    bl_label = "Copy Brain"

    def act(self, context: Any) -> None:
        emitter = _emitter(context)
        if emitter.brain_text:
            text = new_brain_text(emitter.brain_text.name, emitter.brain_text.as_string())
        else:
            name = brain_of(context.active_object).name
            text = new_brain_text(f"My {name}", (PRESET_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
        emitter.brain_text, emitter.preset = text, ""
        self.report({"INFO"}, f'Open "{text.name}" in the Text Editor to change it')


class HANIBAL_OT_set_property(EmitterAction):
    """Give this emitter's agents a value of their own, instead of the brain's"""

    bl_idname = "hanibal.set_property"
    bl_label = "Set Property"

    name: StringProperty()

    def act(self, context: Any) -> None:
        store_value(
            _emitter(context), self.name, brain_of(context.active_object).agent_properties.get(self.name, 0.0)
        )


class HANIBAL_OT_unset_property(EmitterAction):
    """Go back to the brain's own value"""

    bl_idname = "hanibal.unset_property"
    bl_label = "Unset Property"

    name: StringProperty()

    def act(self, context: Any) -> None:
        rows = _emitter(context).properties
        if self.name in rows:
            rows.remove(rows.find(self.name))


CLASSES = (HANIBAL_OT_choose_brain, HANIBAL_OT_copy_brain, HANIBAL_OT_set_property, HANIBAL_OT_unset_property)

"""The entries in Blender's Add and File menus, and the emitter panel's drop-downs."""

from typing import Any

import bpy

from ...sim_core.scene.model import BODY_PROPERTIES
from ...sim_core.scene.read_brain import presets
from .. import api
from ..properties.access import settings_of
from ..properties.brain_texts import brain_of

_FILE_ENTRY = "Hanibal Scene (.toml, .json)"


def property_label(name: str) -> str:
    unit = f" ({BODY_PROPERTIES[name].unit})" if name in BODY_PROPERTIES else ""
    return name.replace("_", " ").title() + unit


class HANIBAL_MT_add(bpy.types.Menu):
    bl_label = "Hanibal"

    def draw(self: Any, context: Any) -> None:
        add = self.layout.operator
        add("hanibal.add_emitter", text="Surface Emitter", icon="COMMUNITY").placement = "SURFACE"
        add("hanibal.add_emitter", text="Point Emitter", icon="STICKY_UVS_DISABLE").placement = "POINTS"
        add("hanibal.add_target", text="Target", icon="PIVOT_CURSOR")
        self.layout.separator()
        add("hanibal.add_obstacles", icon="MESH_CUBE")
        add("hanibal.add_character", icon="ARMATURE_DATA")


class HANIBAL_MT_brains(bpy.types.Menu):
    """What the emitter's agents do: a preset, or a text that holds a brain file"""

    bl_label = "Brain"

    def draw(self: Any, context: Any) -> None:
        for name in presets():
            self.layout.operator("hanibal.choose_brain", text=name.capitalize(), icon="PRESET").brain = name
        self.layout.separator()
        for text in bpy.data.texts:
            if not text.name.endswith(".py"):
                entry = self.layout.operator(
                    "hanibal.choose_brain", text=text.name, icon="TEXT", translate=False
                )
                entry.brain, entry.is_text = text.name, True


class HANIBAL_MT_properties(bpy.types.Menu):
    """Give this emitter's agents a value of their own for one of the brain's properties"""

    bl_label = "Set Property"

    def draw(self: Any, context: Any) -> None:
        try:
            names = brain_of(context.active_object).agent_properties
        except api.HanibalError as error:
            self.layout.label(text=str(error), icon="ERROR")
            return
        for name in names:
            # A leading underscore marks a brain's own working memory.
            if not name.startswith("_") and name not in settings_of(context.active_object).emitter.properties:
                self.layout.operator("hanibal.set_property", text=property_label(name)).name = name


def draw_add_entry(menu: Any, context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu("HANIBAL_MT_add", icon="COMMUNITY")


def draw_import_entry(menu: Any, context: Any) -> None:
    menu.layout.operator("hanibal.import_scene", text=_FILE_ENTRY)


def draw_export_entry(menu: Any, context: Any) -> None:
    menu.layout.operator("hanibal.export_scene", text=_FILE_ENTRY)


CLASSES = (HANIBAL_MT_add, HANIBAL_MT_brains, HANIBAL_MT_properties)

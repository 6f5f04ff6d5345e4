"""The entries in Blender's Add and File menus, and the list of brains."""

from ...sim_core.features.library import current_registry
from ...sim_core.scene_file.brains.brain_lookup import presets
from ..blender.stubs import Context, Menu, not_none
from ..properties.access import CONTROLS, brain_trees, public_name
from ..properties.object_and_scene import ROLES
from .brain_editor.brain_operators import brain_user
from .brain_editor.editor_panels import draw_new_brains

_FILE_ENTRY = "Hanibal Scene (.toml, .json)"


class HANIBAL_MT_add(Menu):
    """Add a crowd, or a part of its set"""

    bl_label = "Hanibal"

    def draw(self, context: Context) -> None:
        self.layout.menu("HANIBAL_MT_setups", icon="PRESET")
        self.layout.operator("hanibal.populate", icon="COMMUNITY")
        self.layout.menu("HANIBAL_MT_characters", icon="OUTLINER_OB_ARMATURE")
        self.layout.separator()
        add = self.layout.operator
        add("hanibal.add_emitter", text="Surface Emitter", icon="COMMUNITY").placement = "SURFACE"
        add("hanibal.add_emitter", text="Point Emitter", icon="STICKY_UVS_DISABLE").placement = "POINTS"
        add("hanibal.add_emitter", text="Curve Emitter", icon="CURVE_DATA").placement = "CURVE"
        add("hanibal.add_emitter", text="Formation", icon="LIGHTPROBE_VOLUME").placement = "FORMATION"
        add("hanibal.add_target", text="Target", icon="PIVOT_CURSOR")
        self.layout.menu("HANIBAL_MT_places", icon=ROLES["PLACE"].icon)
        add("hanibal.add_escalator", text="Escalator", icon=ROLES["ESCALATOR"].icon)
        add("hanibal.add_escalator", text="Moving Walkway", icon="FORWARD").is_walkway = True
        self.layout.menu("HANIBAL_MT_traffic", icon=ROLES["LANE"].icon)
        add("hanibal.add_wind", text="Wind", icon="FORCE_WIND")
        add("hanibal.add_area", text="Area", icon="SELECT_SET")
        add("hanibal.add_entity", text="Entity", icon="EMPTY_AXIS")
        for kind in current_registry().controls:
            add("hanibal.add_entity", text=kind.capitalize(), icon="FORCE_FORCE", translate=False).kind = kind
        self.layout.separator()
        self.layout.menu_contents("HANIBAL_MT_controls")
        self.layout.menu("HANIBAL_MT_outcomes", icon=ROLES["OUTCOME"].icon)
        self.layout.separator()
        add("hanibal.add_ground", icon="MESH_GRID")
        add("hanibal.add_obstacles", icon="MESH_CUBE")
        add("hanibal.add_hero", icon="SOLO_ON")
        add("hanibal.add_character", icon="ARMATURE_DATA")
        add("hanibal.add_vehicle", icon="AUTO")
        add("hanibal.add_items", icon="PACKAGE")
        add("hanibal.swap_character", icon="UV_SYNC_SELECT")


class HANIBAL_MT_controls(Menu):
    """Add something that directs the crowd"""

    bl_label = "Control"

    def draw(self, context: Context) -> None:
        for item in (ROLES[role] for role in CONTROLS):
            self.layout.operator("hanibal.add_control", text=item.name, icon=item.icon).role = item.key


class HANIBAL_MT_brains(Menu):
    """What the agents do: a preset, or a brain of your own"""

    bl_label = "Brain"

    def draw(self, context: Context) -> None:
        layout, user = self.layout, not_none(brain_user(context))
        for name in presets():
            entry = layout.operator("hanibal.choose_brain", text=name.capitalize(), icon="PRESET")
            entry.brain, entry.is_preset = name, True
        layout.separator()
        for tree in brain_trees():
            if tree != user.id_data:
                name = public_name(tree)
                entry = layout.operator("hanibal.choose_brain", text=name, icon="NODETREE", translate=False)
                entry.brain = name
        layout.separator()
        draw_new_brains(layout, "hanibal.give_new_brain")


def draw_add_entry(menu: Menu, context: Context) -> None:
    """Adds the Hanibal submenu to Blender's Add menu."""
    menu.layout.separator()
    menu.layout.menu("HANIBAL_MT_add", icon="COMMUNITY")


def draw_import_entry(menu: Menu, context: Context) -> None:
    menu.layout.operator("hanibal.import_scene", text=_FILE_ENTRY)
    menu.layout.operator("hanibal.import_brain", text="Hanibal Brain (.toml, .json)")


def draw_export_entry(menu: Menu, context: Context) -> None:
    menu.layout.operator("hanibal.export_scene", text=_FILE_ENTRY)
    menu.layout.operator("hanibal.export_usd", text="Hanibal Crowd (.usd*)")
    menu.layout.operator("hanibal.export_csv", text="Hanibal Trajectories (.csv)")

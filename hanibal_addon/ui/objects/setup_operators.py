"""Adding emitters, targets, entities, characters and the parts of the set; scene files in and out."""

# Blender's file helpers clash with Operator's stubs.
# mypy: disable-error-code="misc"

from typing import Any

import bpy
from bpy_extras.io_utils import ImportHelper

from ... import api
from ...blender.bake_mark import is_baked
from ...blender.geometry import has_geometry
from ...blender.props import EnumProperty, StringProperty
from ...blender.units import metres_per_unit
from ...properties.access import role_of, settings_of, with_role
from ...properties.scenery import AREA_COST
from ...properties.sources import root_for
from ..common.base import Action, FileExport, select_only
from .control_operators import free_curve, new_bend

_SQUARE = ((-3, -3), (3, -3), (3, 3), (-3, 3))
_ROW = tuple((0, y) for y in range(-2, 3))
_TARGET_DISTANCE = 10  # metres from an emitter that lies at the cursor


def _the_only(context: Any, role: str) -> Any:
    """Where there is no choice to make, it is made for the artist."""
    found = with_role(context.scene, role)
    return found[0] if len(found) == 1 else None


def offer_to_emitters(context: Any, setting: str, obj: bpy.types.Object) -> None:
    if _the_only(context, role_of(obj)):
        for emitter in with_role(context.scene, "EMITTER"):
            if emitter.is_editable and not getattr(settings_of(emitter).emitter, setting):
                setattr(settings_of(emitter).emitter, setting, obj)


class HANIBAL_OT_add_emitter(Action):
    """Add a place where agents start, at the 3D cursor"""

    bl_idname = "hanibal.add_emitter"
    bl_label = "Add Emitter"

    placement = EnumProperty(
        name="Placement",
        description="How its agents are placed",
        items=[
            ("SURFACE", "Surface", "Scatter agents over a mesh"),
            ("POINTS", "Points", "One agent at each vertex"),
            ("CURVE", "Curve", "In file along the selected curve, or a new one"),
            ("FORMATION", "Formation", "A grid, a wedge or a ring"),
        ],
        options={"SKIP_SAVE"},
    )

    def act(self, context: Any) -> None:
        unit = metres_per_unit(context.scene)
        corners = [(x / unit, y / unit) for x, y in (_ROW if self.placement == "POINTS" else _SQUARE)]
        shape: dict[str, Any] = (
            {"points": corners} if self.placement == "POINTS" else {"polygon": corners, "count": 20}
        )
        if self.placement == "CURVE":
            shape = {"curve": free_curve(context) or new_bend(context, "Emitter"), "count": 10}
        elif self.placement == "FORMATION":
            shape = {"formation": {"gap": 1 / unit}, "count": 25, "face_normal": True}
        emitter = api.add_emitter(
            **shape, character=_the_only(context, "CHARACTER"), goal=_the_only(context, "TARGET")
        )
        if self.placement != "CURVE":
            emitter.location = context.scene.cursor.location
        select_only(context, emitter)


class HANIBAL_OT_add_target(Action):
    """Add a place for agents to head for, at the 3D cursor"""

    bl_idname = "hanibal.add_target"
    bl_label = "Add Target"

    def act(self, context: Any) -> None:
        unit, location = metres_per_unit(context.scene), context.scene.cursor.location.copy()
        if any(emitter.location == location for emitter in with_role(context.scene, "EMITTER")):
            location.x += _TARGET_DISTANCE / unit
        target = api.add_target(location, radius=1 / unit)
        offer_to_emitters(context, "goal", target)
        select_only(context, target)


class HANIBAL_OT_add_entity(Action):
    """Add a thing that brains can find, read and change, at the 3D cursor"""

    bl_idname = "hanibal.add_entity"
    bl_label = "Add Entity"

    kind = StringProperty(
        name="Kind", description="The kind of control entity, or none for a plain one", options={"SKIP_SAVE"}
    )

    def act(self, context: Any) -> None:
        name = self.kind.capitalize() or "Entity"
        select_only(context, api.add_entity(context.scene.cursor.location, kind=self.kind or None, name=name))


def _free_meshes(context: Any) -> list[bpy.types.Object]:
    return [
        obj
        for obj in context.selected_objects
        if has_geometry(obj) and role_of(obj) == "NONE"
        if obj.is_editable and not is_baked(obj) and not _is_in_a_character(obj)
    ]


def _is_in_a_character(obj: Any) -> bool:
    return obj is not None and (
        role_of(root_for(obj)) in ("CHARACTER", "HERO") or _is_in_a_character(obj.parent)
    )


class _FromSelected(Action):
    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if _free_meshes(context) else "Select meshes that have no role yet"


class HANIBAL_OT_add_obstacles(_FromSelected):
    """Make agents go round the selected meshes"""

    bl_idname = "hanibal.add_obstacles"
    bl_label = "Obstacles from Selected"

    def act(self, context: Any) -> None:
        for obj in _free_meshes(context):
            api.add_obstacle(obj)


class HANIBAL_OT_add_ground(_FromSelected):
    """Make agents walk on the selected meshes: terrain, floors, ramps, stairs, bridges"""

    bl_idname = "hanibal.add_ground"
    bl_label = "Ground from Selected"

    def act(self, context: Any) -> None:
        for obj in _free_meshes(context):
            api.add_ground(obj)


class HANIBAL_OT_add_area(Action):
    """Add a patch that routes seek or shun, such as a pavement or a road, at the 3D cursor"""

    bl_idname = "hanibal.add_area"
    bl_label = "Add Area"

    def act(self, context: Any) -> None:
        unit = metres_per_unit(context.scene)
        area = api.add_area([(x / unit, y / unit) for x, y in _SQUARE], AREA_COST)
        area.location = context.scene.cursor.location
        select_only(context, area)


class HANIBAL_OT_add_hero(Action):
    """Make the crowd yield to the active character or object, which keeps its own animation"""

    bl_idname = "hanibal.add_hero"
    bl_label = "Hero from Active"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        obj = context.active_object
        return None if obj and role_of(root_for(obj)) == "NONE" else "Select an object that has no role yet"

    def act(self, context: Any) -> None:
        hero = api.add_hero(context.active_object)
        if hero.visible_get():
            select_only(context, hero)


class HANIBAL_OT_add_character(Action):
    """Use the active rig and its children as a character: find its clips, measure its height and strides"""

    bl_idname = "hanibal.add_character"
    bl_label = "Character from Active"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        obj = context.active_object
        return (
            None if obj and role_of(obj) in ("NONE", "CHARACTER") else "Select a rig that has no other role"
        )

    def act(self, context: Any) -> None:
        character = api.add_character(context.active_object)
        for note in api.character_notes(character):
            self.report({"WARNING"}, note)
        offer_to_emitters(context, "character", character)
        if character.visible_get():
            select_only(context, character)


class HANIBAL_OT_import_scene(Action, ImportHelper):
    """Add the set, emitters, targets and brains of a scene file, and take its frame range"""

    bl_idname = "hanibal.import_scene"
    bl_label = "Import Scene File"

    filter_glob = StringProperty(default="*.toml;*.json", options={"HIDDEN"})

    def act(self: Any, context: Any) -> None:
        for note in api.import_scene(self.filepath):
            self.report({"WARNING"}, note)


class HANIBAL_OT_export_scene(Action, FileExport):
    """Write the set-up as a scene file, which hanibal-sim runs without Blender"""

    bl_idname = "hanibal.export_scene"
    bl_label = "Export Scene File"
    bl_options: Any = set()

    def act(self: Any, context: Any) -> None:
        api.export_scene(self.filepath)


CLASSES = (
    HANIBAL_OT_add_emitter,
    HANIBAL_OT_add_target,
    HANIBAL_OT_add_entity,
    HANIBAL_OT_add_obstacles,
    HANIBAL_OT_add_ground,
    HANIBAL_OT_add_area,
    HANIBAL_OT_add_hero,
    HANIBAL_OT_add_character,
    HANIBAL_OT_import_scene,
    HANIBAL_OT_export_scene,
)

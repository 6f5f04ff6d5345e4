"""Adding emitters, targets, entities, characters, ground, areas, obstacles and heroes."""

from itertools import filterfalse
from typing import Any

from bpy.types import Object

from ... import api
from ...blender.bake_marks import is_baked
from ...blender.geometry import has_geometry
from ...blender.props import EnumProperty, StringProperty
from ...blender.stubs import Context
from ...blender.units import metres_per_unit
from ...exchange.read.traffic import emits_vehicles
from ...properties.access import objects_with_role, role_of, settings_of
from ...properties.character_parts import character_root, is_vehicle
from ...properties.environment import AREA_COST
from ..common.base import BaseOperator, polled_object, select_only
from ..controls.control_operators import add_s_curve, selected_curve_without_role

_SQUARE = ((-3, -3), (3, -3), (3, 3), (-3, 3))
_ROW = tuple((0, y) for y in range(-2, 3))
_TARGET_DISTANCE = 10  # metres from an emitter that lies at the cursor
_SHAPES = [
    ("SURFACE", "Surface", "Scatter agents over a mesh"),
    ("POINTS", "Points", "One agent at each vertex"),
    ("CURVE", "Curve", "In file along the selected curve, or a new one"),
    ("FORMATION", "Formation", "A grid, a wedge or a ring"),
]


def _sole_object(context: Context, role: str) -> Object | None:
    """Returns the scene's object with this role, if there is exactly one. Vehicles do not count."""
    found = [obj for obj in objects_with_role(context.scene, role) if not is_vehicle(obj)]
    return found[0] if len(found) == 1 else None


def _offer_to_emitters(context: Context, setting: str, obj: Object) -> None:
    """Puts `obj` in each emitter's empty `setting`, if no other object has its role. Traffic gets none."""
    if _sole_object(context, role_of(obj)) == obj:
        for emitter in filterfalse(emits_vehicles, objects_with_role(context.scene, "EMITTER")):
            if emitter.is_editable and not getattr(settings_of(emitter).emitter, setting):
                setattr(settings_of(emitter).emitter, setting, obj)


def offer_character(context: Context, character: Object) -> None:
    """Selects a new character, and gives it to emitters that have none if it is the only one."""
    _offer_to_emitters(context, "character", character)
    if character.visible_get():
        select_only(context, character)


def _add_emitter(context: Context, placement: str) -> Object:
    unit = metres_per_unit(context.scene)
    corners = [(x / unit, y / unit) for x, y in (_ROW if placement == "POINTS" else _SQUARE)]
    shape: dict[str, Any] = {"polygon": corners, "count": 20}
    if placement == "POINTS":
        shape = {"points": corners}
    elif placement == "CURVE":
        curve = selected_curve_without_role(context) or add_s_curve(context, "Emitter")
        shape = {"curve": curve, "count": 10}
    elif placement == "FORMATION":
        shape = {"formation": {"gap": 1 / unit}, "count": 25, "face_normal": True}
    character, goal = _sole_object(context, "CHARACTER"), _sole_object(context, "TARGET")
    emitter = api.add_emitter(**shape, character=character, goal=goal)
    if placement != "CURVE":
        emitter.location = context.scene.cursor.location
    return emitter


class HANIBAL_OT_add_emitter(BaseOperator):
    """Add a place where agents start, at the 3D cursor"""

    bl_label = "Add Emitter"

    placement = EnumProperty("Placement", "How its agents are placed", items=_SHAPES, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        select_only(context, _add_emitter(context, self.placement))


class HANIBAL_OT_add_target(BaseOperator):
    """Add a place for agents to head for, at the 3D cursor"""

    bl_label = "Add Target"

    def run(self, context: Context) -> None:
        unit, location = metres_per_unit(context.scene), context.scene.cursor.location.copy()
        if any(emitter.location == location for emitter in objects_with_role(context.scene, "EMITTER")):
            location.x += _TARGET_DISTANCE / unit
        target = api.add_target(location[:], radius=1 / unit)
        _offer_to_emitters(context, "goal", target)
        select_only(context, target)


class HANIBAL_OT_add_entity(BaseOperator):
    """Add a thing that brains can find, read and change, at the 3D cursor"""

    bl_label = "Add Entity"

    kind = StringProperty(
        "Kind", "The kind of control entity, or none for a plain one", options={"SKIP_SAVE"}
    )

    def run(self, context: Context) -> None:
        name, location = self.kind.capitalize() or "Entity", context.scene.cursor.location[:]
        select_only(context, api.add_entity(location, kind=self.kind or None, name=name))


def _selected_meshes_without_role(context: Context) -> list[Object]:
    meshes = (obj for obj in context.selected_objects if has_geometry(obj) and role_of(obj) == "NONE")
    return [obj for obj in meshes if obj.is_editable and not is_baked(obj) and not _is_in_a_character(obj)]


def _is_in_a_character(obj: Object) -> bool:
    is_part = role_of(character_root(obj)) in ("CHARACTER", "HERO")
    return is_part or (obj.parent is not None and _is_in_a_character(obj.parent))


class _SelectedMeshesOperator(BaseOperator):
    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if _selected_meshes_without_role(context) else "Select meshes that have no role yet"


class HANIBAL_OT_add_obstacles(_SelectedMeshesOperator):
    """Make agents go round the selected meshes"""

    bl_label = "Obstacles from Selected"

    def run(self, context: Context) -> None:
        for obj in _selected_meshes_without_role(context):
            api.add_obstacle(obj)


class HANIBAL_OT_add_ground(_SelectedMeshesOperator):
    """Make agents walk on the selected meshes: terrain, floors, ramps, stairs, bridges"""

    bl_label = "Ground from Selected"

    def run(self, context: Context) -> None:
        for obj in _selected_meshes_without_role(context):
            api.add_ground(obj)


class HANIBAL_OT_add_area(BaseOperator):
    """Add a patch that routes seek or shun, such as a pavement or a road, at the 3D cursor"""

    bl_label = "Add Area"

    def run(self, context: Context) -> None:
        unit = metres_per_unit(context.scene)
        area = api.add_area([(x / unit, y / unit) for x, y in _SQUARE], AREA_COST)
        area.location = context.scene.cursor.location
        select_only(context, area)


class HANIBAL_OT_add_hero(BaseOperator):
    """Make the crowd yield to the active character or object, which keeps its own animation"""

    bl_label = "Hero from Active"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        is_free = obj and role_of(character_root(obj)) == "NONE"
        return None if is_free else "Select an object that has no role yet"

    def run(self, context: Context) -> None:
        hero = api.add_hero(polled_object(context))
        if hero.visible_get():
            select_only(context, hero)


class HANIBAL_OT_add_character(BaseOperator):
    """Use the active rig and its children as a character: find its clips, measure its height and strides"""

    bl_label = "Character from Active"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        is_free = obj and role_of(obj) in ("NONE", "CHARACTER")
        return None if is_free else "Select a rig that has no other role"

    def run(self, context: Context) -> None:
        character = api.add_character(polled_object(context))
        self.warn(api.character_notes(character))
        offer_character(context, character)

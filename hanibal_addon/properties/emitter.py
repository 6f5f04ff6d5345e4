"""An emitter's settings."""

import bpy

from ...sim_core.base import limits
from ...sim_core.scene.character import POSES
from ...sim_core.scene.model import Emitter
from ...sim_core.scene.placement import Curve, Density, Formation, Paint
from ...sim_core.scene.settings import settings_in
from ..blender import props, refresh
from ..blender.stubs import Context, PropertyGroup
from ..blender.units import metres_per_unit
from .access import GOAL_ROLES, characters_of, role_of, settings_of
from .character import weight_property
from .character_parts import character_root, main_armature, parts_of
from .declared import declared, with_settings
from .property_rows import HanibalProperty
from .shared_fields import brain_field, colour_channel_menu, member_groups_field, menu_items, object_field


def _character_field() -> bpy.types.Object | None:
    return object_field("Character", "What its agents look like. With none, they are stand-ins", "CHARACTER")


def _suggest_painted_layers(density: "HanibalDensity", context: Context, typed: str) -> list[str]:
    obj = density.id_data
    return [*obj.vertex_groups.keys(), *obj.data.color_attributes.keys()] if obj.type == "MESH" else []


def _paint_chosen(density: "HanibalDensity", context: Context) -> None:
    """Has newly chosen paint only thin the crowd. An older file's or a script's keeps the count."""
    if (density.image or density.map or density.attribute) and not density.is_property_set("keep_count"):
        density.keep_count = False
    refresh.request()


@with_settings(Density)
class HanibalDensity(PropertyGroup):
    share = props.FloatProperty(
        "Filled", "The share of its places that are taken", subtype="FACTOR", default=1, min=0, max=1
    )
    image = props.PointerProperty(
        bpy.types.Image,
        "Image",
        "Laid on by its UV map, or else from above. Black is empty",
        update=_paint_chosen,
    )
    map = object_field("Map", "A parameter map. Black is empty", "MAP", update=_paint_chosen)
    attribute = props.StringProperty(
        "Painted",
        "A vertex group, a colour attribute or a number from geometry nodes",
        search=_suggest_painted_layers,
        update=_paint_chosen,
    )
    channel = colour_channel_menu()
    keep_count = declared(bool)


@with_settings(Paint)
class HanibalPaint(PropertyGroup):
    # See exchange/common/brush_paint.py. A hidden field would not count towards the bake's checksum.
    agents = props.StringProperty("Painted Agents", "Those whom the brush has thinned out or added")
    keep_paths = declared(bool)


def _radius_of(brush: "HanibalBrush") -> float:
    return brush.metres / metres_per_unit(brush.id_data)


def _set_radius(brush: "HanibalBrush", radius: float) -> None:
    brush.metres = radius * metres_per_unit(brush.id_data)


class HanibalBrush(PropertyGroup):
    metres = props.FloatProperty(default=2, min=0.01, max=limits.METRES, options={"HIDDEN"})
    radius = props.FloatProperty(
        "Radius", "The size of the brush", unit="LENGTH", min=0, get=_radius_of, set=_set_radius
    )
    strength = props.FloatProperty(
        "Strength",
        "The share of the agents that one stroke thins out, or how densely it adds them",
        subtype="FACTOR",
        default=0.5,
        min=0.01,
        max=1,
    )


@with_settings(Formation)
class HanibalFormation(PropertyGroup):
    shape = declared(str)
    columns = declared(int, max=None)
    gap = props.FloatVectorProperty(
        "Gap", "Between ranks, and within one", size=2, default=(1, 1), min=0, unit="LENGTH"
    )
    rise = declared(float, min=None, max=None)
    aisles = declared(int, max=None)
    jitter = declared(float)


class HanibalGoal(PropertyGroup):
    goal = object_field("Or", "Another target or place. Each agent takes the quickest to reach", *GOAL_ROLES)


def _lane_field() -> bpy.types.Object | None:
    return object_field("Lane", "A lane on which its vehicles start. With none, they start on all", "LANE")


class HanibalLaneChoice(PropertyGroup):
    lane = _lane_field()


class HanibalCastMember(PropertyGroup):
    character = _character_field()
    weight = weight_property()


class HanibalRiderMark(PropertyGroup):
    kind = props.EnumProperty(
        "Marks",
        "Which part of a rider goes here",
        items=menu_items(
            SEAT="Its buttocks. It faces along this object's X axis, and moves with this object's parent",
            HAND="A hand of the rider on the seat that is this object's parent",
            FOOT="A foot of the rider on the seat that is this object's parent",
        ),
    )
    pose = props.EnumProperty(
        "Pose",
        "How its rider sits",
        items=menu_items(**{pose.upper(): settings_in(Emitter)["pose"].choices[pose] for pose in POSES}),
        default="ASTRIDE",
    )


def _suggest_bones(emitter: "HanibalEmitter", context: Context, typed: str) -> list[str]:
    ridden = [emitter.rides] if emitter.rides else []
    if ridden and role_of(ridden[0]) == "EMITTER":
        ridden = list(characters_of(settings_of(ridden[0]).emitter))
    rig = main_armature(parts_of(character_root(ridden[0]))) if ridden else None
    return list(rig.pose.bones.keys()) if rig and rig.pose else []


@with_settings(Emitter, Curve)
class HanibalEmitter(PropertyGroup):
    placement = props.EnumProperty(
        "Placement",
        "Where agents start",
        items=[
            ("SURFACE", "Surface", "Scatter agents over the faces, clear of each other and of obstacles", 0),
            ("POINTS", "Points", "One agent at each vertex", 1),
            ("SPAWNED", "Spawned", "No agents but those that brains ask for with spawn()", 2),
            ("VOLUME", "Volume", "Scatter agents inside a closed mesh", 3),
            ("CURVE", "Curve", "In file along a curve, or scattered over its width", 4),
            ("SEATS", "Seats", "One agent at each object or instance of a collection", 5),
            ("FORMATION", "Formation", "A grid, a wedge or a ring, with its front along the X axis", 6),
            ("SAMPLE_MAP", "Sample Map", "One agent at each point of a sample map", 7),
            ("LANES", "Lanes", "Vehicles, spread over lanes", 8),
        ],
    )
    count = props.IntProperty(
        "Count", "How many agents; with a rate, the most", default=20, min=1, soft_max=1000
    )
    width = declared(float, max=None)
    seats = props.PointerProperty(
        bpy.types.Collection, "Seats", "With none, the emitter's own instances are the seats"
    )
    formation = props.PointerProperty(HanibalFormation)
    sample_map = object_field("Sample Map", "Its points are the places", "SAMPLE_MAP")
    spacing = declared(float, max=None)
    density = props.PointerProperty(HanibalDensity)
    facing = props.EnumProperty(
        "Facing",
        "Which way they start. A Heading turns them on from an object or the normal",
        items=menu_items(
            GOAL="Along the route to their goal, or else by the Heading",
            OBJECT="Towards an object",
            NORMAL="As their face, curve, formation or seat does. A seat's front is its -Y",
        ),
    )
    face = object_field("Object", "What they face")
    use_rate = props.BoolProperty("Use Rate", "Emit them over time, instead of all at once")
    rate = props.FloatProperty(
        "Rate",
        "How many agents appear each second",
        default=2,
        min=0,
        max=limits.RATE,
        soft_max=100,
        options=props.KEYABLE,
    )
    lock = props.PointerProperty(bpy.types.Text, options={"HIDDEN"})  # see exchange/common/locks.py
    preset = props.StringProperty(
        "Preset", "The built-in brain, unless it has one of your own", default="pedestrian"
    )
    brain = brain_field()
    groups = member_groups_field()
    character = _character_field()
    weight = weight_property()
    other_characters = props.CollectionProperty(HanibalCastMember)
    goal = object_field("Goal", "The target or place that its agents head for", *GOAL_ROLES)
    other_goals = props.CollectionProperty(HanibalGoal)
    friends = declared(float)
    use_heading = props.BoolProperty("Set Heading", "Start facing this way, not the goal")
    heading = props.FloatProperty("Heading", "Anticlockwise from the emitter's X axis", subtype="ANGLE")
    use_start_frame = props.BoolProperty(
        "Set Start Frame", "Appear at a frame, instead of before the pre-roll"
    )
    start_frame = declared(int, default=1)
    properties = props.CollectionProperty(HanibalProperty)  # they follow its brain's
    follow_density = declared(bool)
    paint = props.PointerProperty(HanibalPaint)
    lane = _lane_field()
    other_lanes = props.CollectionProperty(HanibalLaneChoice)
    rides = object_field(
        "Rides", "A character that is emitted under each agent, another emitter's agents, or any object"
    )
    bone = props.StringProperty("Bone", "The bone that they ride on", search=_suggest_bones)
    riders = declared(int)
    pose = declared(str)

    # See `store_emitter_ids`.
    random_id = props.IntProperty(default=-1, options={"HIDDEN"})
    settled_name = props.StringProperty(options={"HIDDEN"})
    order = props.IntProperty(options={"HIDDEN"})


CLASSES = (
    HanibalDensity,
    HanibalPaint,
    HanibalBrush,
    HanibalFormation,
    HanibalGoal,
    HanibalLaneChoice,
    HanibalCastMember,
    HanibalEmitter,
    HanibalRiderMark,
)

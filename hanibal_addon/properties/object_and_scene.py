"""The settings of scenes, and of the objects that play a role in a shot."""

from collections.abc import Callable

import bpy
import numpy as np

from ...sim_core.base import limits
from ...sim_core.features.library import current_registry
from ...sim_core.scene.controls import FORMS
from ...sim_core.scene.model import Emitter, Scene, Wind
from ...sim_core.scene.settings import Unit, settings_in
from ..blender import props, refresh
from ..blender.stubs import Context, PropertyGroup
from ..blender.units import metres_per_unit
from . import character, controls, cues, director, distributions, emitter, environment, output
from .access import CONTROLS, FORMAT, GOAL_ROLES, store_emitter_ids
from .character import HanibalCharacter, HanibalSwatch
from .controls import HanibalControl
from .cues import HanibalCollision, HanibalFix
from .declared import declared, with_settings
from .director import HanibalDirector, HanibalOutcome
from .emitter import HanibalBrush, HanibalEmitter, HanibalGoal, HanibalRiderMark
from .environment import (
    HanibalArea,
    HanibalCrossing,
    HanibalEscalator,
    HanibalGround,
    HanibalHero,
    HanibalLane,
    HanibalLight,
    HanibalObstacle,
    HanibalPlace,
    HanibalWalking,
)
from .output import HanibalOutput
from .property_rows import HanibalProperty
from .shared_fields import items_by_key, member_groups_field, object_field
from .text_lines import HanibalLine, HanibalLines

ROLES = items_by_key(
    ("NONE", "None", "The crowd ignores it", "BLANK1", 0),
    ("EMITTER", "Emitter", "Agents start on it", "COMMUNITY", 1),
    ("TARGET", "Target", "Agents can head for it", "PIVOT_CURSOR", 2),
    ("OBSTACLE", "Obstacle", "Agents go round it", "MESH_CUBE", 3),
    ("CHARACTER", "Character", "Agents can be copies of it and its children", "ARMATURE_DATA", 4),
    ("ENTITY", "Entity", "Brains can find it, and read and change its properties", "EMPTY_AXIS", 5),
    ("GROUND", "Ground", "Agents walk on it", "MESH_GRID", 6),
    ("AREA", "Area", "Routes seek or shun the ground within it", "SELECT_SET", 7),
    ("HERO", "Hero", "It keeps its own animation, and the crowd yields to it", "SOLO_ON", 8),
    ("MAP", "Parameter Map", "Its image holds values that brains and emitters read", "TEXTURE", 9),
    ("FIELD", "Vector Field", "Its arrows turn walkers", "FORCE_WIND", 10),
    ("SAMPLE_MAP", "Sample Map", "Its image gives points to start at or go to", "POINTCLOUD_DATA", 11),
    ("STEERED", "Steered Entity", "Agents can follow it, or be bound to it", "TRACKER", 12),
    ("ZONE", "Zone", "It attracts, repels, keeps out, triggers or removes", "CUBE", 13),
    ("GUIDE", "Guide", "Walkers follow this curve, within its width", "CURVE_PATH", 14),
    ("OUTCOME", "Outcome", "It says how the shot must end, for the Director", "BOOKMARKS", 15),
    ("PLACE", "Place", "Agents visit it: a seat, a queue, a chat or a spot", "PINNED", 40),
    (
        "SLOT",
        "Slot",
        "One visitor sits or stands here. It belongs to the place that is its parent",
        "DOT",
        39,
    ),
    ("ALARM", "Alarm", "From its frame on, agents flee from it or gather round", "ERROR", 41),
    ("BLAST", "Blast", "On its frame, it throws everyone within its radius outwards", "MOD_EXPLODE", 61),
    ("LANE", "Lane", "Vehicles drive along this curve, and people keep off it", "AUTO", 50),
    ("LIGHT", "Traffic Light", "It gives the nearest stop line and its junction lights", "LIGHT", 51),
    ("CROSSING", "Crossing", "People cross the nearest road here", "ALIGN_JUSTIFY", 52),
    ("RIDER_MARK", "Rider Mark", "On a character, where its rider sits or holds on", "EMPTY_ARROWS", 58),
    (
        "ESCALATOR",
        "Escalator",
        "It carries people one way: an escalator or a moving walkway",
        "IPO_LINEAR",
        56,
    ),
)


def _wait_time_field(name: str, changed: Callable[["HanibalTarget", Context], None]) -> float:
    tooltip = "Seconds before they go on. Each agent draws its own wait between the two"
    return props.FloatProperty(
        name, tooltip, unit="TIME_ABSOLUTE", min=0, max=limits.SECONDS, step=50, update=changed
    )


def _raise_longest_wait(target: "HanibalTarget", context: Context) -> None:
    if target.wait_max < target.wait_min:
        target.wait_max = target.wait_min


def _lower_shortest_wait(target: "HanibalTarget", context: Context) -> None:
    if target.wait_min > target.wait_max:
        target.wait_min = target.wait_max


class HanibalTarget(PropertyGroup):
    arrival = props.EnumProperty(
        "On Arrival",
        "What becomes of agents that reach it",
        items=[
            ("REST", "Rest", "They stay in the shot", 0),
            ("REMOVE", "Remove", "They leave the shot", 1),
            ("RESPAWN", "Respawn", "They are fed back to where they started", 2),
        ],
    )
    goal = object_field("Next", "The target or place that agents go on to from here", *GOAL_ROLES)
    other_goals = props.CollectionProperty(HanibalGoal)
    wait_min = _wait_time_field("Wait Min", _raise_longest_wait)
    wait_max = _wait_time_field("Max", _lower_shortest_wait)


class HanibalEntity(PropertyGroup):
    """The properties and code of an entity, a control, a target or the world."""

    kind = props.StringProperty(
        "Kind",
        "Of a control entity. With none, it is a static one",
        search=lambda entity, context, typed: list(current_registry().controls),
    )
    settings = props.CollectionProperty(HanibalProperty)  # they follow its kind's properties
    groups = member_groups_field()
    properties = props.CollectionProperty(HanibalProperty)
    active_property = props.IntProperty("Active Property", "The one whose settings are shown")
    perform = props.PointerProperty(HanibalLines)


@with_settings(Wind)
class HanibalWind(PropertyGroup):
    """What one of Blender's Wind force fields lacks. Its object needs no role."""

    gusts = declared(float)


def _fit_defaults(settings: "HanibalObject", scene: bpy.types.Scene) -> None:
    """Scales the defaults of lengths that are stored in Blender's units, since they are meant as metres."""
    scale, role = metres_per_unit(scene), settings.role
    lengths: list[tuple[PropertyGroup, str]] = []
    if role == "EMITTER":
        emitter = settings.emitter
        lengths = [(emitter.formation, "gap"), *_lengths_with_defaults(emitter, Emitter)]
    elif role in CONTROLS:
        lengths = _lengths_with_defaults(settings.control, FORMS[CONTROLS[role]])
    for owner, name in lengths if scale != 1 else ():
        if not owner.is_property_set(name):
            setattr(owner, name, np.divide(getattr(owner, name), scale).tolist())


def _lengths_with_defaults(group: PropertyGroup, model: type) -> list[tuple[PropertyGroup, str]]:
    lengths = (setting for setting in settings_in(model).values() if setting.unit is Unit.LENGTH)
    return [(group, setting.stored_as) for setting in lengths if setting.default]


def _role_changed(settings: "HanibalObject", context: bpy.types.Context) -> None:
    settings.format = max(settings.format, FORMAT)
    if settings.role == "EMITTER" and context.scene:
        store_emitter_ids(context.scene)
    if context.scene:
        _fit_defaults(settings, context.scene)
    obj = settings.id_data
    if settings.role == "ZONE" and obj.type == "EMPTY":
        settings.control.shape = "SPHERE" if obj.empty_display_type == "SPHERE" else "BOX"
    if settings.role == "PLACE" and obj.type == "CURVE" and not settings.place.is_property_set("kind"):
        settings.place.kind = "QUEUE"
    refresh.request()


class HanibalObject(PropertyGroup):
    format = props.IntProperty(options={"HIDDEN"})
    role = props.EnumProperty(
        "Role",
        "What this object is to the crowd",
        items=list(map(tuple, ROLES.values())),
        update=_role_changed,
    )
    emitter = props.PointerProperty(HanibalEmitter)
    target = props.PointerProperty(HanibalTarget)
    character = props.PointerProperty(HanibalCharacter)
    entity = props.PointerProperty(HanibalEntity)
    ground = props.PointerProperty(HanibalGround)
    area = props.PointerProperty(HanibalArea)
    obstacle = props.PointerProperty(HanibalObstacle)
    hero = props.PointerProperty(HanibalHero)
    control = props.PointerProperty(HanibalControl)
    outcome = props.PointerProperty(HanibalOutcome)
    place = props.PointerProperty(HanibalPlace)
    escalator = props.PointerProperty(HanibalEscalator)
    lane = props.PointerProperty(HanibalLane)
    light = props.PointerProperty(HanibalLight)
    crossing = props.PointerProperty(HanibalCrossing)
    rider_mark = props.PointerProperty(HanibalRiderMark)
    wind = props.PointerProperty(HanibalWind)


class HanibalKeptClip(PropertyGroup):
    action = props.PointerProperty(bpy.types.Action, options={"HIDDEN"})
    # A linked brain can have no fake user.
    brain = props.PointerProperty(bpy.types.NodeTree, options={"HIDDEN"})


class HanibalBakedCollection(PropertyGroup):
    """A collection that a bake made. Its `name` is the one that the bake gave it."""

    collection = props.PointerProperty(bpy.types.Collection, options={"HIDDEN"})
    emitter_id = props.IntProperty(options={"HIDDEN"})  # -1 for the collection that holds the crowds'
    token = props.IntProperty(options={"HIDDEN"})  # stands for the collection while a viewport proxy plays


class HanibalFinding(PropertyGroup):
    """A fault that the route check found. Its `name` is that of the object at fault."""

    role = props.StringProperty(options={"HIDDEN"})
    message = props.StringProperty(options={"HIDDEN"})
    is_error = props.BoolProperty(options={"HIDDEN"})


class HanibalCheck(PropertyGroup):
    """The last check of the routes."""

    findings = props.CollectionProperty(HanibalFinding)
    fingerprint = props.StringProperty(options={"HIDDEN"})  # see bake/route_check.py


@with_settings(Scene)
class HanibalScene(PropertyGroup):
    format = props.IntProperty(options={"HIDDEN"})
    seed = declared(int)
    preroll = declared(float, step=100)
    record = props.StringProperty(
        "Record", "Properties to keep for exports and scripts, such as: speed, world.score"
    )
    world = props.PointerProperty(HanibalEntity)
    walking = props.PointerProperty(HanibalWalking)
    output = props.PointerProperty(HanibalOutput)
    check = props.PointerProperty(HanibalCheck)
    overflows = props.PointerProperty(HanibalLines)  # of queues and stacks, in the last bake or preview
    use_debugger = props.BoolProperty(
        "Keep for Debugger",
        "From the next bake, keep every agent's states and properties in the file",
        default=True,
    )
    recording = props.PointerProperty(bpy.types.Text, options={"HIDDEN"})  # see stored_recording.py
    coloured_by = props.StringProperty(options={"HIDDEN"})
    legend = props.CollectionProperty(HanibalSwatch)
    baked_from = props.StringProperty(options={"HIDDEN"})  # see bake/staleness.py
    baked_collections = props.CollectionProperty(HanibalBakedCollection)
    kept_clips = props.CollectionProperty(HanibalKeptClip)
    active_cue = props.IntProperty("Active Marker", "The one whose settings are shown")
    fixes = props.CollectionProperty(HanibalFix)
    active_fix = props.IntProperty("Active Fix", "The one whose settings are shown")
    director = props.PointerProperty(HanibalDirector)
    viewport_proxy = props.PointerProperty(bpy.types.Collection, options={"HIDDEN"})  # see outputs/proxy/
    density = declared(float, soft_max=2, step=5, precision=2)
    brush = props.PointerProperty(HanibalBrush)
    keep_to = declared(str)
    drive_on = declared(str, update=refresh.on_update)
    collisions = props.CollectionProperty(HanibalCollision)


CLASSES = (
    *character.CLASSES,
    *output.CLASSES,
    HanibalLine,
    HanibalLines,
    *distributions.CLASSES,
    HanibalProperty,
    *emitter.CLASSES,
    *environment.CLASSES,
    *controls.CLASSES,
    *cues.CLASSES,
    *director.CLASSES,
    HanibalEntity,
    HanibalEscalator,
    HanibalTarget,
    HanibalWind,
    HanibalObject,
    HanibalKeptClip,
    HanibalBakedCollection,
    HanibalFinding,
    HanibalCheck,
    HanibalScene,
)

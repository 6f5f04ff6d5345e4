"""The settings of scenes, and of the objects that play a role in a shot."""

# Blender declares a property by a call in an annotation.
# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...sim_core.scene import limits
from ...sim_core.scene.read_character import RUN_SPEED
from .access import FORMAT, role_of, settle_emitters

# A keyframe on one of these would make a bake depend on the frame at which it was started.
_STILL: dict[str, Any] = {"options": set()}


class HanibalAgentProperty(bpy.types.PropertyGroup):
    kind: EnumProperty(
        name="Kind",
        items=[
            ("CONSTANT", "Same", "Every agent has this value", 0),
            ("RANGE", "Range", "Each agent draws its own value between the two", 1),
            ("BOOLEAN", "Switch", "On or off for every agent", 2),
        ],
        **_STILL,
    )
    value: FloatProperty(name="Value", description="In metres, seconds and degrees", step=1, **_STILL)
    upper: FloatProperty(name="Maximum", description="The upper end of the range", step=1, **_STILL)
    enabled: BoolProperty(name="On", **_STILL)


class HanibalEmitter(bpy.types.PropertyGroup):
    placement: EnumProperty(
        name="Placement",
        description="Where agents start",
        items=[
            ("SURFACE", "Surface", "Scatter agents over the faces, clear of each other and of obstacles", 0),
            ("POINTS", "Points", "One agent at each vertex", 1),
        ],
        **_STILL,
    )
    count: IntProperty(
        name="Count", description="How many agents", default=20, min=1, soft_max=1000, **_STILL
    )
    preset: StringProperty(
        name="Preset", description="The built-in brain, unless a text is given", default="pedestrian"
    )
    brain_text: PointerProperty(
        type=bpy.types.Text, name="Brain Text", description="A brain file of your own"
    )
    character: PointerProperty(
        type=bpy.types.Object,
        name="Character",
        description="What its agents look like. With none, they are stand-ins",
        poll=lambda _, obj: role_of(obj) == "CHARACTER",
    )
    goal: PointerProperty(
        type=bpy.types.Object,
        name="Goal",
        description="The target that its agents head for",
        poll=lambda _, obj: role_of(obj) == "TARGET",
    )
    use_heading: BoolProperty(name="Set Heading", description="Start facing this way, not the goal", **_STILL)
    heading: FloatProperty(
        name="Heading", description="Anticlockwise from the emitter's X axis", subtype="ANGLE", **_STILL
    )
    use_start_frame: BoolProperty(
        name="Set Start Frame", description="Appear at a frame, instead of before the pre-roll", **_STILL
    )
    start_frame: IntProperty(
        name="Start Frame", description="The frame at which they appear", default=1, **_STILL
    )
    properties: CollectionProperty(type=HanibalAgentProperty)

    # See `settle_emitters`.
    random_id: IntProperty(default=-1, options={"HIDDEN"})
    settled_name: StringProperty(options={"HIDDEN"})
    order: IntProperty(options={"HIDDEN"})


class HanibalTarget(bpy.types.PropertyGroup):
    arrival: EnumProperty(
        name="On Arrival",
        description="What becomes of agents that reach it",
        items=[
            ("REST", "Rest", "They stay in the shot", 0),
            ("REMOVE", "Remove", "They leave the shot", 1),
            ("RESPAWN", "Respawn", "They are fed back to where they started", 2),
        ],
        **_STILL,
    )


def _forget_measures(character: Any, context: bpy.types.Context) -> None:
    character.measures = ""


def _clip(name: str, description: str) -> Any:
    return PointerProperty(type=bpy.types.Action, name=name, description=description, update=_forget_measures)


class HanibalCharacter(bpy.types.PropertyGroup):
    height: FloatProperty(
        name="Height",
        description="How tall its agents are; 0 keeps it as modelled. The character itself is not scaled",
        unit="LENGTH",
        min=0,
        update=_forget_measures,
        **_STILL,
    )
    turn: FloatProperty(
        name="Turn", description="Use this if agents face the wrong way", subtype="ANGLE", **_STILL
    )
    idle: _clip("Idle", "The clip for standing")
    walk: _clip("Walk", "The clip for walking, in place")
    run: _clip("Run", "The clip for running, in place")
    run_speed: FloatProperty(
        name="Run Above",
        description="The speed, in metres a second, above which agents run",
        default=RUN_SPEED,
        min=0,
        **_STILL,
    )
    measures: StringProperty(options={"HIDDEN"})  # only for show: a bake measures afresh


def _role_changed(settings: Any, context: bpy.types.Context) -> None:
    settings.format = max(settings.format, FORMAT)
    if settings.role == "EMITTER" and context.scene:
        settle_emitters(context.scene)


class HanibalObject(bpy.types.PropertyGroup):
    format: IntProperty(options={"HIDDEN"})
    role: EnumProperty(
        name="Role",
        description="What this object is to the crowd",
        items=[
            ("NONE", "None", "The crowd ignores it", "BLANK1", 0),
            ("EMITTER", "Emitter", "Agents start on it", "COMMUNITY", 1),
            ("TARGET", "Target", "Agents can head for it", "PIVOT_CURSOR", 2),
            ("OBSTACLE", "Obstacle", "Agents go round it", "MESH_CUBE", 3),
            ("CHARACTER", "Character", "Agents can be copies of it and its children", "ARMATURE_DATA", 4),
        ],
        update=_role_changed,
        **_STILL,
    )
    emitter: PointerProperty(type=HanibalEmitter)
    target: PointerProperty(type=HanibalTarget)
    character: PointerProperty(type=HanibalCharacter)


class HanibalKeptClip(bpy.types.PropertyGroup):
    action: PointerProperty(type=bpy.types.Action)


class HanibalBakedCollection(bpy.types.PropertyGroup):
    """Its `name` is the one that the bake gave the collection."""

    collection: PointerProperty(type=bpy.types.Collection)
    emitter_id: IntProperty()  # -1 for the collection that holds the crowds'


class HanibalScene(bpy.types.PropertyGroup):
    format: IntProperty(options={"HIDDEN"})
    seed: IntProperty(name="Seed", description="Another number gives another take", default=1, **_STILL)
    preroll: FloatProperty(
        name="Pre-roll",
        description="Seconds simulated before the first frame, so that the crowd is already under way",
        unit="TIME_ABSOLUTE",
        min=0,
        max=limits.PREROLL_SECONDS,
        step=100,
        **_STILL,
    )
    record: StringProperty(
        name="Record", description="Agent properties to keep in the recording, separated by commas"
    )
    baked_collections: CollectionProperty(type=HanibalBakedCollection)
    kept_clips: CollectionProperty(type=HanibalKeptClip)


CLASSES = (
    HanibalAgentProperty,
    HanibalEmitter,
    HanibalTarget,
    HanibalCharacter,
    HanibalObject,
    HanibalKeptClip,
    HanibalBakedCollection,
    HanibalScene,
)

"""What a scene's bake is made of."""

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
    StringProperty,
)

from .. import compat
from ..instancing.player import is_crowd, show_stand_ins
from .access import STILL

MOST_AUTOMATIC_RIGS = 2_000
USUAL_POSE_MEMORY = 512  # MB
KINDS = [
    ("AUTO", "Automatic", f"Rigs for up to {MOST_AUTOMATIC_RIGS:,} agents, and Mixed for more", 0),
    ("RIGS", "Rigs", "A rig with keys and clips for each agent, to edit and to see from close by", 1),
    ("INSTANCES", "Instances", "One object that plays all agents, for huge crowds", 2),
    (
        "MIXED",
        "Mixed",
        "Rigs for agents that come near the camera or that you pick, instances for the rest",
        3,
    ),
]


def _show_stand_ins(output: Any, context: Any) -> None:
    for obj in filter(is_crowd, output.id_data.objects):
        show_stand_ins(obj, output.use_stand_ins)


class HanibalPickedAgent(bpy.types.PropertyGroup):
    """Its `name` is the agent's key, which outlasts renaming, and changes of the count."""

    label: StringProperty(options={"HIDDEN"})


class HanibalOutput(bpy.types.PropertyGroup):
    kind: EnumProperty(name="Output", description="What a bake makes", items=KINDS, **STILL)
    distance: FloatProperty(
        name="Rigs Within",
        description="Agents that come this near the camera, in front of it, are rigs",
        subtype="DISTANCE",
        default=20,
        min=0,
        **STILL,
    )
    most_rigs: IntProperty(
        name="At Most", description="Of those, only so many of the nearest", default=200, min=0, **STILL
    )
    picked: CollectionProperty(type=HanibalPickedAgent)
    pose_memory: IntProperty(
        name="Pose Memory",
        description="Megabytes for the posed meshes that instances share. More gives smoother motion",
        default=USUAL_POSE_MEMORY,
        min=1,
        soft_max=4096,
        **STILL,
    )
    use_stand_ins: BoolProperty(
        name="Stand-ins in Viewport",
        description="Show instances as light pawns, and in full only in renders",
        update=_show_stand_ins,
        **STILL,
    )
    cache_folder: StringProperty(
        name="Cache Folder",
        description="Keep the instances' motion in this folder, instead of in the .blend",
        subtype="DIR_PATH",
        options=compat.RELATIVE_PATH,
    )


CLASSES = (HanibalPickedAgent, HanibalOutput)

"""A scene's output settings, which say whether a bake makes rigs or instances."""

import math

from bpy.types import Scene

from ..blender import props, versions
from ..blender.crowd_objects import is_crowd, show_stand_ins
from ..blender.hidden_data import is_hidden_data
from ..blender.stubs import Context, PropertyGroup
from ..blender.units import metres_per_unit
from .access import settings_of

MOST_AUTOMATIC_RIGS = 2_000
USUAL_POSE_MEMORY = 512  # MB
_USUAL_DISTANCE = 20  # metres
KINDS = [
    ("AUTO", "Automatic", f"Rigs for up to {MOST_AUTOMATIC_RIGS:,} agents, and Mixed for more", 0),
    ("RIGS", "Rigs", "A rig with keys and clips for each agent, to edit and to see from close by", 1),
    ("INSTANCES", "Instances", "One object that plays all agents, for huge crowds", 2),
    (
        "MIXED",
        "Mixed",
        "Rigs for the agents that are largest in the picture or that you pick, instances for the rest",
        3,
    ),
]
PROXY_CHOICES = [
    ("AUTO", "Automatic", "Give a bake a proxy if its rigs would play slowly", 0),
    ("ON", "On", "Give every bake of rigs a proxy", 1),
    ("OFF", "Off", "Always play the real rigs", 2),
]


def _show_stand_ins(output: "HanibalOutput", context: Context) -> None:
    for obj in filter(is_crowd, output.id_data.objects):
        show_stand_ins(obj, output.use_stand_ins and not is_hidden_data(obj))


def _tag_scene(output: "HanibalOutput", context: Context) -> None:
    """Lets the handlers hear of a change that a script makes."""
    output.id_data.update_tag()


def distance_limit(scene: Scene) -> float | None:
    """Returns how near the camera, in metres, an agent must come to be a rig. None means any distance.

    A file that was saved without the checkbox has a limit if its distance was changed.
    """
    output = settings_of(scene).output
    metres = output.distance * metres_per_unit(scene)
    is_usual = math.isclose(metres, _USUAL_DISTANCE, rel_tol=1e-5)
    is_changed = output.is_property_set("distance") and not is_usual
    return metres if output.use_distance or is_changed else None


def _set_or_unset_rig_distance(output: "HanibalOutput", context: Context) -> None:
    if not output.use_distance:
        output.property_unset("distance")
    elif not output.is_property_set("distance"):
        output.distance = _USUAL_DISTANCE / metres_per_unit(output.id_data)


def _turn_rig_distance_on(output: "HanibalOutput", context: Context) -> None:
    if not output.use_distance:
        output.use_distance = True


class HanibalPickedAgent(PropertyGroup):
    """An agent that is always a rig. Its `name` is its key, which outlasts renaming and other counts."""

    label = props.StringProperty(options={"HIDDEN"})


class HanibalOutput(PropertyGroup):
    kind = props.EnumProperty("Output", "What a bake makes", items=KINDS)
    use_distance = props.BoolProperty(
        "Rigs Within",
        "Make rigs only of agents that come near the camera, in its picture or beside it",
        update=_set_or_unset_rig_distance,
    )
    distance = props.FloatProperty(
        "Rigs Within",
        "Agents that come this near the camera, in front of it, are rigs",
        subtype="DISTANCE",
        default=_USUAL_DISTANCE,
        min=0,
        update=_turn_rig_distance_on,
    )
    most_rigs = props.IntProperty(
        "Rigs at Most", "So many of the agents that are largest in the picture are rigs", default=200, min=0
    )
    picked = props.CollectionProperty(HanibalPickedAgent)
    pose_memory = props.IntProperty(
        "Pose Memory",
        "Megabytes for the posed meshes that instances share. More gives smoother motion",
        default=USUAL_POSE_MEMORY,
        min=1,
        soft_max=4096,
    )
    use_stand_ins = props.BoolProperty(
        "Stand-ins in Viewport",
        "Show instances as light pawns, and in full only in renders",
        update=_show_stand_ins,
    )
    cache_folder = props.StringProperty(
        "Cache Folder",
        "Keep the instances' motion in this folder, instead of in the .blend",
        subtype="DIR_PATH",
        options=versions.RELATIVE_PATH,
    )
    proxy = props.EnumProperty(
        "Viewport Proxy",
        "Play instances in place of rigs in the viewport. Selected agents, renders and exports stay real",
        items=PROXY_CHOICES,
        update=_tag_scene,
    )
    use_trodden = props.BoolProperty(options={"HIDDEN"})  # see outputs/trodden/
    trodden_cell = props.FloatProperty(
        "Cell Size",
        "The resolution of the trodden map. With 0, it suits the bodies and the size of the shot",
        subtype="DISTANCE",
        min=0,
        soft_max=100,
        step=1,
    )


CLASSES = (HanibalPickedAgent, HanibalOutput)

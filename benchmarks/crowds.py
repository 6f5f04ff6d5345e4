"""The Blender scenes that the benchmarks bake."""

import math
from collections.abc import Callable
from typing import Any

import bpy
from folders import CHECKOUT, DATA

from hanibal.hanibal_addon import api

KNIGHT = DATA / "characters" / "Knight.glb"
UNIVERSAL = DATA / "skeletons" / "universal_library.glb"


def sample_human() -> bpy.types.Object:
    libraries: Any = bpy.data.libraries
    with libraries.load(str(CHECKOUT / "sample_blends" / "street.blend")) as (available, wanted):
        wanted.objects = [name for name in available.objects if name.startswith("Man")]
    return bpy.data.objects["Man"]


def knight() -> bpy.types.Object:
    bpy.ops.import_scene.gltf(filepath=str(KNIGHT), loglevel=50)
    return bpy.data.objects["Rig"]


def universal() -> bpy.types.Object:
    bpy.ops.import_scene.gltf(filepath=str(UNIVERSAL), loglevel=50)
    return bpy.data.objects["Rig"]


CHARACTERS = {"human": sample_human, "knight": knight, "universal": universal}


def two_way_crowd(agents: int, frames: int, load_character: Callable[[], bpy.types.Object]) -> None:
    """Two mingled streams, half an agent to the square metre, respawning so that none ever rests."""
    bpy.ops.wm.read_homefile(use_empty=True)
    context: Any = bpy.context
    context.scene.frame_end = frames
    character = api.add_character(load_character(), height=1.8)
    half = math.sqrt(2 * agents) / 2
    square = [(-half, -half), (half, -half), (half, half), (-half, half)]
    for side in (-1, 1):
        goal = api.add_target((side * 2 * half, 0, 0), radius=half, respawn=True)
        api.add_emitter(polygon=square, count=agents // 2, character=character, goal=goal)

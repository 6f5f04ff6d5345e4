"""What the samples share in putting a .blend together."""

from typing import Any

import bpy

from hanibal.hanibal_addon import api

from .human import build_human
from .scene_files import FOLDER


def cast_people() -> None:
    cast = new_collection("Characters")
    build_human("Man", cast, "man")
    build_human("Woman", cast, "woman")
    keep_offstage(cast)


def keep_offstage(cast: bpy.types.Collection, y: float = -30, z: float = 0, gap: float = 2) -> None:
    """Lines the characters up out of the shot; their copies are not."""
    for x, character in enumerate(each for each in cast.objects if not each.parent):
        character.location = (gap * x, y, z)
    cast.hide_render = True


def import_sample(sample: str) -> None:
    for note in api.import_scene(FOLDER / f"{sample}.toml"):
        raise SystemExit(note)


def attach(props: dict[str, bpy.types.Object]) -> None:
    """Moving an obstacle then moves what stands for it."""
    for name, prop in props.items():
        prop.parent = obstacle = bpy.data.objects[name]
        prop.location -= obstacle.location


def new_collection(name: str) -> bpy.types.Collection:
    context: Any = bpy.context
    collection = bpy.data.collections.new(name)
    context.scene.collection.children.link(collection)
    return collection


def select_only(chosen: bpy.types.Object) -> None:
    context: Any = bpy.context
    for obj in context.scene.objects:
        obj.select_set(obj == chosen)
    context.view_layer.objects.active = chosen

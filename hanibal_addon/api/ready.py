"""The part of `api` that adds ready set-ups and built-in characters, and swaps characters."""

from collections.abc import Sequence
from typing import Any

import bpy

from ...sim_core.base.errors import HanibalError
from ...sim_core.scene_file.common.table import Table
from ..properties.access import role_of, with_role
from ..properties.sources import parts_of, root_for
from ..tools.ready import characters, setups, swapping
from ..tools.ready.catalogue import CHARACTERS, SETUPS
from .arguments import one_or_more, own_scene, unbaked_object, with_a_role
from .characters import add_character, character_notes


def add_setup(name: str) -> bpy.types.Scene:
    """Adds a whole shot, ready to bake. Returns the scene that holds it, which is then the current one."""
    sample = Table({"name": name}).choice("name", list(SETUPS))
    scene = setups.add_setup(sample, own_scene())
    context: Any = bpy.context
    (context.window or context.window_manager.windows[0]).scene = scene
    return scene


def add_built_in(name: str) -> bpy.types.Object:
    """Adds a built-in character at the 3D cursor, hidden from renders."""
    return characters.add_built_in(
        CHARACTERS[Table({"name": name}).choice("name", list(CHARACTERS))], own_scene()
    )


def swap_character(
    new: bpy.types.Object, old: bpy.types.Object | Sequence[bpy.types.Object] | None = None
) -> list[str]:
    """Makes `new` a character if need be, and gives it the place of `old`, or of the crowd's usual ones.

    Returns notes on how it was fitted.
    """
    scene, root = own_scene(), root_for(unbaked_object(new, "a character"))
    replaced = [with_a_role(each, "a character", "CHARACTER") for each in one_or_more(old)]
    if not with_role(scene, "EMITTER"):
        raise HanibalError("There is no crowd in this scene. Add a ready set-up or an emitter first.")
    if role_of(root) not in ("NONE", "CHARACTER"):
        raise HanibalError(f'"{root.name}" has another role. Choose a rig that has none.')
    character, notes = root, []
    if role_of(root) == "NONE":
        character = add_character(root)
        notes += character_notes(character)
        # As it was imported, it would stand in the middle of the shot.
        if character == root and not any(each.hide_render for each in (root, *root.users_collection)):
            parts = [root, *root.children_recursive, *parts_of(root)]
            offstage = characters.keep_offstage(dict.fromkeys(parts), scene)
            notes.append(f'"{root.name}" is now in "{offstage.name}", which is hidden from renders.')
    return notes + swapping.swap(character, replaced or swapping.usual_characters(scene), scene)

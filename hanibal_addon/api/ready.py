"""The part of `api` that adds ready set-ups and built-in characters, and swaps characters."""

from collections.abc import Mapping, Sequence

import bpy
from bpy.types import Object, Scene

from ...sim_core.base.errors import HanibalError
from ...sim_core.scene_file.common.table import Table
from ..blender.stubs import not_none
from ..properties.access import objects_with_role, role_of
from ..properties.character_parts import character_root, parts_of
from ..tools.ready import characters, setups, swapping
from ..tools.ready.catalogue import CHARACTERS, SETUPS
from . import require
from .arguments import as_list, as_weights, editable_scene
from .characters import add_character, character_notes


def add_setup(name: str) -> Scene:
    """Adds a whole shot, ready to bake. Returns the scene that holds it, which is then the current one."""
    sample = Table({"name": name}).choice("name", list(SETUPS))
    scene = setups.add_setup(sample, editable_scene())
    (bpy.context.window or not_none(bpy.context.window_manager).windows[0]).scene = scene
    return scene


def add_built_in(name: str) -> Object:
    """Adds a built-in character at the 3D cursor, hidden from renders."""
    key = Table({"name": name}).choice("name", list(CHARACTERS))
    return characters.add_built_in(CHARACTERS[key], editable_scene())


def swap_character(
    new: Object | Sequence[Object] | Mapping[Object, float],
    old: Object | Sequence[Object] | None = None,
    *,
    whole_cast: bool = False,
    share: float = 1,
) -> list[str]:
    """Makes `new` a character if need be, and gives it the place of `old`, or of the crowd's usual ones.

    Several are mixed, by their weights. With `whole_cast` they replace all characters of their kind. With a
    `share` below 1, the old ones keep the rest of their places. Returns notes on how they were fitted.
    """
    scene, arguments = editable_scene(), Table({"whole_cast": whole_cast, "share": share}, "swap_character")
    roots: dict[Object, float] = {}
    for obj, weight in as_weights(new, arguments.where).items():
        roots[character_root(require.unbaked_object(obj, "a character"))] = weight
    replaced = [require.role(obj, "a character", "CHARACTER") for obj in as_list(old)]
    share = arguments.number("share", least=0.01, most=1)
    if arguments.flag("whole_cast") and replaced:
        arguments.fail('give "old" or "whole_cast", but not both.')
    if not any(roots.values()):
        arguments.fail("give a character, with a weight above 0.")
    if not objects_with_role(scene, "EMITTER"):
        raise HanibalError("There is no crowd in this scene. Add a ready set-up or an emitter first.")
    for root in roots:
        if role_of(root) not in ("NONE", "CHARACTER"):
            raise HanibalError(f'"{root.name}" has another role. Choose a rig that has none.')
    notes: list[str] = []
    cast = {as_character(root, scene, notes): weight for root, weight in roots.items()}
    replaced = replaced or (swapping.cast_like if whole_cast else swapping.usual_characters)(cast, scene)
    return notes + swapping.swap_characters(cast, replaced, share, scene)


def as_character(root: Object, scene: Scene, notes: list[str]) -> Object:
    """Returns a rig's character, which is set up and moved out of the picture if new. Adds to `notes`."""
    if role_of(root) == "CHARACTER":
        return root
    character = add_character(root)
    notes += character_notes(character)
    is_hidden = root.hide_render or any(collection.hide_render for collection in root.users_collection)
    # As it was imported, it would stand in the middle of the shot.
    if character == root and not is_hidden:
        parts = [root, *root.children_recursive, *parts_of(root)]
        hidden = characters.move_to_hidden_collection(dict.fromkeys(parts), scene)
        notes.append(f'"{root.name}" is now in "{hidden.name}", which is hidden from renders.')
    return character

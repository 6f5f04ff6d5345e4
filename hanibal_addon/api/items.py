"""The part of `api` that makes objects into items, which agents can pick up and carry."""

import math
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ..blender.job_data import tracking_new_data
from ..blender.stubs import not_none
from ..blender.units import metres_per_unit
from ..characters.analysis import open_standing_copy
from ..characters.setup import set_up_character
from ..properties.access import role_of, settings_of
from ..properties.character_parts import character_root, parts_of
from ..tools.ready.characters import move_to_hidden_collection
from . import require
from .arguments import as_list, editable_scene
from .characters import changing_character
from .emitters import add_emitter

_SLAB = 1.8  # times as long as it is thick: such a thing is carried edge first, as a suitcase is


def add_items(objects: Object | Sequence[Object], carried_by: Object | None = None) -> list[Object]:
    """Makes objects into items that lie where they are, and returns the emitter of each.

    With an emitter as `carried_by`, each of its agents is born holding one of them instead.
    """
    scene, chosen = editable_scene(), [require.editable_object(obj, "an item") for obj in as_list(objects)]
    roots = list(dict.fromkeys(character_root(require.unbaked_object(obj, "an item")) for obj in chosen))
    roots = [root for root in roots if not _hangs_from(root, roots)]
    people = carried_by and require.role(carried_by, "an emitter", "EMITTER")
    if not roots:
        raise HanibalError("An item needs an object. Give a mesh, such as a crate or a bag.")
    for root in (root for root in roots if role_of(root) != "NONE"):
        raise HanibalError(f'"{root.name}" has another role. Choose an object that has none.')
    not_none(bpy.context.view_layer).update()
    frames = _set_up_all(roots, scene)
    move_to_hidden_collection(dict.fromkeys(part for root in roots for part in parts_of(root)), scene)
    if people:
        return [add_emitter(brain="item", character=roots, rides=people, name=f"{people.name} items")]
    return [_emitter_at(root, frame, scene) for root, frame in zip(roots, frames, strict=True)]


def _hangs_from(obj: Object, others: list[Object]) -> bool:
    return bool(obj.parent and (obj.parent in others or _hangs_from(obj.parent, others)))


def _set_up_all(roots: list[Object], scene: Scene) -> list[Floats]:
    """Makes each a character, and returns where its agent must stand to cover it. An error undoes all."""
    try:
        return [_set_up(root, scene) for root in roots]
    except HanibalError:
        for root in roots:
            settings_of(root).role = "NONE"
        raise


def _set_up(root: Object, scene: Scene) -> Floats:
    across, along, up = root.dimensions[:]
    turn = math.pi / 2 * (across > _SLAB * along and up > along)
    with changing_character(root, scene):
        set_up_character(root, scene, {}, height=0, turn=turn, use_library=False)
    with tracking_new_data() as (_, temporary), open_standing_copy(root, scene, [], temporary) as copy:
        return np.linalg.inv(copy.fit)


def _emitter_at(root: Object, frame: Floats, scene: Scene) -> Object:
    """Adds the emitter of one item. It hangs from the object, so that moving the object moves the item."""
    point, heading = frame[:3, 3] * metres_per_unit(scene), math.degrees(math.atan2(frame[1, 0], frame[0, 0]))
    emitter = add_emitter([point.tolist()], "item", root, heading=heading, name=f"{root.name} item")
    emitter.parent, emitter.matrix_parent_inverse = root, root.matrix_world.inverted_safe()
    return emitter

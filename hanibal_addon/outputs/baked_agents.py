"""Finds a scene's baked agents in the bake's collections. An agent moved out of them is the artist's."""

from collections.abc import Iterable, Mapping

import bpy
from bpy.types import Object, Scene

from ..blender.bake_marks import agent_index, is_baked, is_probe
from ..blender.crowd_objects import is_crowd
from ..properties.access import settings_of

ALL_CROWDS = -1  # in place of an emitter's id
_HIDDEN, _TOKEN = "hanibal_hidden", "hanibal_token"


def has_bake(scene: Scene) -> bool:
    return bool(bake_collections(scene))


def agents_in(scene: Scene) -> list[Object]:
    """Returns the root object of each rigged agent, in the order of the recording."""
    roots: dict[int, Object] = {}
    # By name, an agent comes before any duplicate of it.
    for obj in sorted(baked_objects_in(bake_collections(scene)), key=lambda obj: obj.name):
        if (index := agent_index(obj)) is not None and not is_probe(obj):
            roots.setdefault(index, obj)
    return [roots[index] for index in sorted(roots)]


def instances_in(scene: Scene) -> Object | None:
    """Returns the object that plays the bake's instances, or None."""
    collection = bake_collections(scene).get(ALL_CROWDS)
    crowds = filter(is_crowd, collection.objects if collection else ())
    return min(crowds, key=lambda obj: obj.name, default=None)


def hide_bake(scene: Scene, is_hidden: bool) -> None:
    """Hides the bake in viewports, or shows it again. One that the artist has hidden stays hidden."""
    collection = bake_collections(scene).get(ALL_CROWDS)
    if collection and is_hidden and not collection.hide_viewport:
        collection.hide_viewport = collection[_HIDDEN] = True
    elif collection and not is_hidden and collection.pop(_HIDDEN, False):
        collection.hide_viewport = False


def bake_collections(scene: Scene) -> dict[int, bpy.types.Collection]:
    """Returns the bake's collections by emitter id. That of ALL_CROWDS holds the others."""
    in_scene = set(scene.collection.children_recursive)
    entries = settings_of(scene).baked_collections
    found = {entry.emitter_id: entry.collection or _with_token(entry.token, in_scene) for entry in entries}
    return {key: collection for key, collection in found.items() if collection and collection in in_scene}


def drop_pointers(scene: Scene) -> None:
    """Has the scene know the bake's collections by tokens. Blender evaluates all that a scene points to."""
    collections = bake_collections(scene)
    for entry in settings_of(scene).baked_collections:
        collection = collections.get(entry.emitter_id)
        if collection and (entry.collection or entry.token != collection.session_uid):
            entry.token = collection[_TOKEN] = collection.session_uid
            entry.collection = None


def restore_pointers(scene: Scene) -> None:
    """Undoes `drop_pointers`, also for collections that have left the scene since."""
    collections = bake_collections(scene)
    for entry in settings_of(scene).baked_collections:
        if entry.token:
            entry.collection = collections.get(entry.emitter_id) or _with_token(
                entry.token, bpy.data.collections
            )
            entry.token = 0


def _with_token(token: int, collections: Iterable[bpy.types.Collection]) -> bpy.types.Collection | None:
    """Returns the collection that has a token. Its copies have that too, but were made later."""
    marked = (collection for collection in collections if collection.get(_TOKEN) == token) if token else ()
    return min(marked, key=lambda each: (each.session_uid != token, each.session_uid), default=None)


def objects_moved_out_of_bakes() -> set[Object]:
    """Returns the baked objects that the artist has moved out of every bake, to a collection of their own."""
    collections = [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)]
    moved = {obj for owner in collections if not is_baked(owner) for obj in owner.objects if is_baked(obj)}
    return moved.difference(*(owner.objects for owner in collections if moved and is_baked(owner)))


def baked_objects_in(collections: Mapping[int, bpy.types.Collection]) -> set[Object]:
    return {obj for collection in collections.values() for obj in collection.objects if is_baked(obj)}

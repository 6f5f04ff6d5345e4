"""A scene's bake: the agents in the collections that it made. An agent moved out of them is the artist's."""

from collections.abc import Mapping
from typing import Any

import bpy

from ...sim_core.scene.model import Emitter
from ..bake_mark import agent_index, is_baked, is_probe, mark_baked, top_of
from ..instancing.backstage import clear_backstage
from ..instancing.player import is_crowd
from ..properties.access import settings_of

_ALL_CROWDS = -1  # in place of an emitter's id
_HIDDEN = "hanibal_hidden"


def has_bake(scene: bpy.types.Scene) -> bool:
    return bool(_collections_of(scene))


def agents_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    tops: dict[int, bpy.types.Object] = {}
    # By name, an agent comes before any duplicate of it.
    for obj in sorted(_objects_in(_collections_of(scene)), key=lambda obj: obj.name):
        if (index := agent_index(obj)) is not None and not is_probe(obj):
            tops.setdefault(index, obj)
    return [tops[index] for index in sorted(tops)]


def instances_in(scene: bpy.types.Scene) -> Any:
    """The object that plays them, or None."""
    top = _collections_of(scene).get(_ALL_CROWDS)
    return min(filter(is_crowd, top.objects if top else ()), key=lambda obj: obj.name, default=None)


def hide_bake(scene: bpy.types.Scene, is_hidden: bool) -> None:
    """In viewports. One that the artist has hidden stays so."""
    top = _collections_of(scene).get(_ALL_CROWDS)
    if top and is_hidden and not top.hide_viewport:
        top.hide_viewport = top[_HIDDEN] = True
    elif top and not is_hidden and top.pop(_HIDDEN, False):
        top.hide_viewport = False


def remove_bake(scene: bpy.types.Scene) -> None:
    replace_bake(scene, {}, [])


def replace_bake(
    scene: bpy.types.Scene,
    crowds: Mapping[Emitter, list[bpy.types.Object]],
    names: list[tuple[Any, str]],
    instances: Any = None,
) -> None:
    """`names` are those that new data could not take while the old had them.

    Collections are used again, so that their place in the Outliner and their render settings last.
    """
    collections = _unshared(scene, _collections_of(scene))
    old = _discarded(collections, scene)
    _hand_over(old, {name: data for data, name in names if isinstance(data, bpy.types.Object)})
    bpy.data.batch_remove(old)
    names = [(data, name) for data, name in names if data.users or isinstance(data, bpy.types.Object)]
    # This also finds what agents that the artist deleted have left behind.
    kinds: list[Any] = [bpy.data.meshes, bpy.data.curves, bpy.data.lattices, bpy.data.actions]
    for kind in kinds:
        bpy.data.batch_remove([data for data in kind if is_baked(data) and not data.users])
    clear_backstage()
    for data, name in names:
        data.name = name

    wanted = {_ALL_CROWDS: "Hanibal Bake"} if crowds or instances else {}
    wanted |= {emitter.id: f"{emitter.name} crowd" for emitter in crowds}
    for key in collections.keys() - wanted.keys():
        _rescue_guests(collections[key], scene)
        bpy.data.collections.remove(collections.pop(key))
    _provide(scene, collections, wanted)
    for emitter, objects in crowds.items():
        link = collections[emitter.id].objects.link
        for obj in objects:
            link(obj)
    if instances:
        collections[_ALL_CROWDS].objects.link(instances)


def _collections_of(scene: bpy.types.Scene) -> dict[int, Any]:
    """By emitter id."""
    in_scene = set(scene.collection.children_recursive)
    entries = settings_of(scene).baked_collections
    return {entry.emitter_id: entry.collection for entry in entries if entry.collection in in_scene}


def _objects_in(collections: Mapping[int, Any]) -> set[Any]:
    return {obj for collection in collections.values() for obj in collection.objects if is_baked(obj)}


def _unshared(scene: Any, collections: dict[int, Any]) -> dict[int, Any]:
    """A linked copy of a scene shows the same bake: it stays with the other scene, and this one lets go."""
    top = collections.get(_ALL_CROWDS)
    others = (other for other in bpy.data.scenes if other != scene)
    if top in scene.collection.children.values() and any(
        top in _collections_of(other).values() for other in others
    ):
        scene.collection.children.unlink(top)
        return {}
    return collections


def _discarded(collections: Mapping[int, Any], scene: Any) -> list[Any]:
    """Leaves out, whole, each agent that has a part in a collection of the artist's, and moves it there."""
    old = _objects_in(collections)
    theirs = [each for each in (scene.collection, *bpy.data.collections) if each not in collections.values()]
    homes = {top_of(obj): home for home in theirs for obj in home.objects if is_baked(obj)}
    for obj in [obj for obj in old if top_of(obj) in homes] if homes else ():
        old.remove(obj)
        for collection in collections.values():
            if collection.objects.get(obj.name) == obj:
                collection.objects.unlink(obj)
        if not obj.users_collection:
            homes[top_of(obj)].objects.link(obj)
    return list(old)


def _hand_over(old: list[Any], heirs: Mapping[str, Any]) -> None:
    """What the artist has tied to an agent, such as a camera or a prop, passes to its successor."""
    users_of: dict[Any, Any] = bpy.data.user_map(subset=old, value_types={"OBJECT"}) if old and heirs else {}
    for obj, users in users_of.items():
        if obj.name in heirs and not all(map(is_baked, users)):
            for collection in obj.users_collection:
                collection.objects.unlink(obj)
            obj.user_remap(heirs[obj.name])


def _rescue_guests(collection: bpy.types.Collection, scene: bpy.types.Scene) -> None:
    """What the artist has put into a baked collection moves up to the scene."""
    for obj in collection.objects:
        if obj.name not in scene.collection.objects:
            scene.collection.objects.link(obj)
    for child in collection.children:
        if child.name not in scene.collection.children:
            scene.collection.children.link(child)


def _provide(scene: bpy.types.Scene, collections: dict[int, Any], wanted: Mapping[int, str]) -> None:
    """Makes the missing collections, and notes them all in the scene."""
    entries = settings_of(scene).baked_collections
    given_names = {entry.emitter_id: entry.name for entry in entries}
    entries.clear()
    for key, name in wanted.items():
        if key not in collections:
            collections[key] = bpy.data.collections.new(name)
            mark_baked(collections[key])
            (scene.collection if key == _ALL_CROWDS else collections[_ALL_CROWDS]).children.link(
                collections[key]
            )
        elif collections[key].name == given_names[key]:
            collections[key].name = name
        entry = entries.add()
        entry.emitter_id, entry.collection, entry.name = key, collections[key], name

"""Makes and removes a bake's collections. One that the artist has set up is kept for the next bake."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import bpy

from ..blender.bake_mark import mark_baked
from ..outputs.baked_agents import ALL_CROWDS, collections_of
from ..properties.access import emitter_ids, settings_of

_PARENTS, _LAYERS = "hanibal_parents", "hanibal_layers"
_LAYER_SWITCHES = ("exclude", "holdout", "indirect_only")
_OWN_USERS = 2  # its parent, and the scene's list of baked collections


def provide_collections(scene: Any, wanted: Mapping[int, str]) -> dict[int, Any]:
    """Leaves the scene with these baked collections and no others, and returns them by emitter id."""
    entries, collections = settings_of(scene).baked_collections, collections_of(scene)
    names = {entry.emitter_id: entry.name for entry in entries}
    kept = {entry.emitter_id: entry.collection for entry in entries if _LAYERS in (entry.collection or ())}
    unwanted = {key: collections[key] for key in collections.keys() - wanted.keys()}
    kept |= _take_out(scene, unwanted, names)
    for key, name in wanted.items():
        if key not in collections:
            usual_parent = scene.collection if key == ALL_CROWDS else collections[ALL_CROWDS]
            collections[key] = kept.pop(key) if key in kept else bpy.data.collections.new(name)
            mark_baked(collections[key])
            _put_in(scene, collections[key], usual_parent)
        if collections[key].name == names.get(key):
            collections[key].name = name
    collections = {key: collections[key] for key in wanted}
    possible = {ALL_CROWDS, *emitter_ids(scene).values()}
    entries.clear()
    for key, collection in (kept | collections).items():
        if key in possible or key in wanted:
            entry = entries.add()
            entry.emitter_id, entry.collection, entry.name = key, collection, wanted.get(key) or names[key]
    bpy.data.batch_remove([collection for collection in kept.values() if not collection.users])
    return collections


def _take_out(scene: Any, unwanted: Mapping[int, Any], names: Mapping[int, str]) -> dict[int, Any]:
    """Removes collections from the scene, and returns those that are worth keeping."""
    top, kept = collections_of(scene).get(ALL_CROWDS), {}
    users_of = bpy.data.user_map(subset=list(unwanted.values())) if unwanted else {}
    everywhere = [scene.collection, *scene.collection.children_recursive]
    parents_of = {
        collection: [each for each in everywhere if collection in each.children.values()]
        for collection in unwanted.values()
    }
    for key, collection in unwanted.items():
        parents, layers = parents_of[collection], _layer_settings(scene, collection)
        is_in_place = parents == [scene.collection if key == ALL_CROWDS else top]
        is_tied = collection.users > _OWN_USERS or users_of[collection] - {scene, *parents}
        is_changed = collection.hide_render or collection.color_tag != "NONE" or collection.exporters
        if layers or is_tied or is_changed or not is_in_place or collection.name != names[key]:
            others = [] if is_in_place else [each for each in parents if each != scene.collection]
            collection[_PARENTS] = {str(number): parent for number, parent in enumerate(others)}
            collection[_LAYERS], kept[key] = json.dumps(layers), collection
    for collection, parents in parents_of.items():
        for parent in parents:
            parent.children.unlink(collection)
    for key, collection in unwanted.items():
        _move_contents_up(collection, scene)
        if key not in kept:
            bpy.data.collections.remove(collection)
    return kept


def _put_in(scene: Any, collection: Any, usual_parent: Any) -> None:
    """Links a new collection, or a kept one where it was and with the view layers' settings that it had."""
    in_scene = set(scene.collection.children_recursive)
    parents = [each for each in collection.get(_PARENTS, {}).values() if each in in_scene]
    for parent in parents or [usual_parent]:
        parent.children.link(collection)
    layers = json.loads(collection.get(_LAYERS, "{}"))
    for view_layer in scene.view_layers:
        for layer_collection in _layer_collections(view_layer.layer_collection, collection):
            for switch in layers.get(view_layer.name, ()):
                setattr(layer_collection, switch, True)
    for key in (_PARENTS, _LAYERS):
        collection.pop(key, None)


def _layer_settings(scene: Any, collection: Any) -> dict[str, list[str]]:
    """By view layer, the switches that are on for this collection."""
    return {
        view_layer.name: switches
        for view_layer in scene.view_layers
        for layer_collection in _layer_collections(view_layer.layer_collection, collection)
        if (switches := [switch for switch in _LAYER_SWITCHES if getattr(layer_collection, switch)])
    }


def _layer_collections(root: Any, collection: Any) -> Iterator[Any]:
    for child in root.children:
        yield from [child] if child.collection == collection else _layer_collections(child, collection)


def _move_contents_up(collection: Any, scene: Any) -> None:
    """What the artist has put into a baked collection moves to the scene's own."""
    for held, wanted in (
        (collection.objects, scene.collection.objects),
        (collection.children, scene.collection.children),
    ):
        for each in list(held):
            if each.name not in wanted:
                wanted.link(each)
            held.unlink(each)

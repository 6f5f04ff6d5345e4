"""Makes and removes a bake's collections. One that the artist has set up is kept for the next bake."""

import json
from collections.abc import Iterator, Mapping

import bpy
from bpy.types import Collection, LayerCollection, Scene

from ..blender.bake_marks import mark_baked
from ..outputs.baked_agents import ALL_CROWDS, bake_collections
from ..properties.access import emitter_ids, settings_of

_PARENTS, _LAYERS = "hanibal_parents", "hanibal_layers"
_LAYER_SWITCHES = ("exclude", "holdout", "indirect_only")
_USUAL_USERS = 2  # its parent, and the scene's list of baked collections


def ensure_collections(scene: Scene, wanted: Mapping[int, str]) -> dict[int, Collection]:
    """Makes the scene's baked collections match `wanted`, names by emitter id. Returns them by that id."""
    entries, collections = settings_of(scene).baked_collections, bake_collections(scene)
    names = {entry.emitter_id: entry.name for entry in entries}
    stored = {entry.emitter_id: entry.collection for entry in entries if entry.collection}
    kept = {key: collection for key, collection in stored.items() if collection.get(_LAYERS)}
    unwanted = {key: collections[key] for key in collections.keys() - wanted.keys()}
    kept |= _unlink_collections(scene, unwanted, names)
    for key, name in wanted.items():
        if key not in collections:
            usual_parent = scene.collection if key == ALL_CROWDS else collections[ALL_CROWDS]
            collections[key] = kept.pop(key) if key in kept else bpy.data.collections.new(name)
            mark_baked(collections[key])
            _link_collection(scene, collections[key], usual_parent)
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


def _unlink_collections(
    scene: Scene, unwanted: Mapping[int, Collection], names: Mapping[int, str]
) -> dict[int, Collection]:
    """Removes collections from the scene. Returns those that the artist has changed, to be kept."""
    root_collection, kept = bake_collections(scene).get(ALL_CROWDS), {}
    users_of = bpy.data.user_map(subset=list(unwanted.values())) if unwanted else {}
    everywhere = [scene.collection, *scene.collection.children_recursive]
    parents_of = {
        collection: [other for other in everywhere if collection in other.children.values()]
        for collection in unwanted.values()
    }
    for key, collection in unwanted.items():
        parents, layers = parents_of[collection], _layer_settings(scene, collection)
        is_in_place = parents == [scene.collection if key == ALL_CROWDS else root_collection]
        is_referenced = collection.users > _USUAL_USERS or users_of[collection] - {scene, *parents}
        is_changed = collection.hide_render or collection.color_tag != "NONE" or collection.exporters
        if layers or is_referenced or is_changed or not is_in_place or collection.name != names[key]:
            others = [] if is_in_place else [other for other in parents if other != scene.collection]
            collection[_PARENTS] = {str(number): parent for number, parent in enumerate(others)}
            collection[_LAYERS], kept[key] = json.dumps(layers), collection
    for collection, parents in parents_of.items():
        for parent in parents:
            parent.children.unlink(collection)
    for key, collection in unwanted.items():
        _move_contents_to_scene(collection, scene)
        if key not in kept:
            bpy.data.collections.remove(collection)
    return kept


def _link_collection(scene: Scene, collection: Collection, usual_parent: Collection) -> None:
    """Links a new collection, or a kept one where it was and with the view layers' settings that it had."""
    in_scene = set(scene.collection.children_recursive)
    parents = [former for former in collection.get(_PARENTS, {}).values() if former in in_scene]
    for parent in parents or [usual_parent]:
        parent.children.link(collection)
    layers = json.loads(collection.get(_LAYERS, "{}"))
    for view_layer in scene.view_layers:
        for layer_collection in _layer_collections(view_layer.layer_collection, collection):
            for switch in layers.get(view_layer.name, ()):
                setattr(layer_collection, switch, True)
    for key in (_PARENTS, _LAYERS):
        collection.pop(key, None)


def _layer_settings(scene: Scene, collection: Collection) -> dict[str, list[str]]:
    """Returns for each view layer the switches, such as Holdout, that are on for this collection."""
    return {
        view_layer.name: switches
        for view_layer in scene.view_layers
        for layer_collection in _layer_collections(view_layer.layer_collection, collection)
        if (switches := [switch for switch in _LAYER_SWITCHES if getattr(layer_collection, switch)])
    }


def _layer_collections(root: LayerCollection, collection: Collection) -> Iterator[LayerCollection]:
    """Yields each layer collection below `root` that shows this collection."""
    for child in root.children:
        yield from [child] if child.collection == collection else _layer_collections(child, collection)


def _move_contents_to_scene(collection: Collection, scene: Scene) -> None:
    """Moves what the artist has put into a baked collection to the scene's master collection."""
    for kind in ("objects", "children"):
        source, destination = getattr(collection, kind), getattr(scene.collection, kind)
        for member in list(source):
            if member.name not in destination:
                destination.link(member)
            source.unlink(member)

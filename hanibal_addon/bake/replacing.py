"""Swaps a scene's bake for a new one, or for none. The artist's edits and references are kept."""

from collections.abc import Collection, Generator, Mapping, Sequence
from typing import NamedTuple

import bpy
from bpy.types import ID, Object, Scene

from ...sim_core.scene.model import Emitter
from ..blender.bake_mark import is_baked, is_probe, top_of
from ..blender.hidden_data import clear_backstage
from ..characters.posing.copier import remove_unused_copies
from ..debugger.markers import is_marker
from ..outputs.baked_agents import ALL_CROWDS, collections_of, moved_objects, objects_in
from .agent_references import pass_on_ties, remove_empty_holder, rigid_body_collections
from .crowd_collections import provide_collections
from .deleted_agents import store_roster, without_remains
from .edit_detection.field_hash import Settings
from .edit_detection.stamps import edited_among, store_table, unstamp
from .edited_agents import listed, set_aside


class NewBake(NamedTuple):
    """The objects of a finished bake, which are in no scene yet."""

    crowds: Mapping[Emitter, list[Object]] = {}
    names: Sequence[tuple[ID, str]] = ()  # for new data, which cannot have them until the old is gone
    players: Sequence[Object] = ()  # the object that plays the instances, and its layers
    stamps: Sequence[Settings] = ()

    def by_collection(self) -> dict[int, list[Object]]:
        crowds = {emitter.id: objects for emitter, objects in self.crowds.items()}
        return crowds | ({ALL_CROWDS: list(self.players)} if self.players else {})


class Edits(NamedTuple):
    """The edited agents that a bake or Clear would remove. As a string, it is a sentence that names them."""

    tops: Sequence[Object] = ()

    def __str__(self) -> str:
        return (
            f"{listed([root.name for root in self.tops])} {'have' if self.tops[1:] else 'has'} been edited."
        )


def find_edits(scene: Scene) -> Generator[float, None, Edits]:
    collections = {} if _is_shared(scene) else collections_of(scene)
    moved, root_collection = _collections_moved_to(scene, collections), collections.get(ALL_CROWDS)
    baked = [
        obj
        for obj in objects_in(collections)
        if not (top_of(obj) in moved or is_probe(obj) or is_marker(obj))
    ]
    return Edits((yield from edited_among(without_remains(scene, baked), root_collection)))


def replace_bake(scene: Scene, new: NewBake, edits: Edits) -> str:
    """Puts `new` in place of the scene's bake. Returns a warning if `edits` were set aside, or else "".

    Collections are used again, so that their place in the Outliner and their render settings last.
    """
    if _is_shared(scene):
        scene.collection.children.unlink(collections_of(scene)[ALL_CROWDS])
    collections, warning = collections_of(scene), str(edits) if edits.tops else ""
    moved = _collections_moved_to(scene, collections)
    for obj in _unlink_agents(collections, moved):
        if not obj.users_collection:
            moved[top_of(obj)].objects.link(obj)
    # From now on, they are no evidence that an agent of the bake still exists.
    for obj in moved_objects() if moved else ():
        unstamp(obj)
    if edits.tops:
        kept_collection = set_aside(scene, _unlink_agents(collections, set(edits.tops)))
        warning += f' Kept in the collection "{kept_collection.name}", which does not render.'
    objects = [obj for crowd in new.by_collection().values() for obj in crowd]
    _remove_old_and_rename(pass_on_ties(scene, objects), new.names)
    remove_empty_holder(scene)

    wanted = {ALL_CROWDS: "Hanibal Bake"} if objects else {}
    wanted |= {emitter.id: f"{emitter.name} crowd" for emitter in new.crowds}
    collections = provide_collections(scene, wanted)
    for key, crowd in new.by_collection().items():
        link = collections[key].objects.link
        for obj in crowd:
            link(obj)
    if wanted:
        store_table(collections[ALL_CROWDS], new.stamps)
        store_roster(collections[ALL_CROWDS], objects)
    return warning


def _is_shared(scene: Scene) -> bool:
    """Tells whether another scene shows the same bake, as a linked copy does. That scene then keeps it."""
    collection = collections_of(scene).get(ALL_CROWDS)
    others = (other for other in bpy.data.scenes if other != scene)
    return collection in scene.collection.children.values() and any(
        collection in collections_of(other).values() for other in others
    )


def _collections_moved_to(
    scene: Scene, collections: Mapping[int, bpy.types.Collection]
) -> dict[Object, bpy.types.Collection]:
    """Returns, by each agent's root, the collection to which the artist has moved a part of it.

    A part that is also still in the bake is only referenced, unless it is in the scene's master collection.
    """
    if not collections:
        return {}
    every = {*(other.collection for other in bpy.data.scenes), *bpy.data.collections}
    # A rigid body world's collection shows nothing.
    artists_collections = every - {*collections.values(), *rigid_body_collections()}
    unmoved = objects_in(collections)
    return {
        top_of(obj): collection
        for collection in sorted(artists_collections, key=lambda collection: collection.name)
        for obj in collection.objects
        if is_baked(obj) and (obj not in unmoved or collection == scene.collection)
    }


def _unlink_agents(
    collections: Mapping[int, bpy.types.Collection], roots: Collection[Object]
) -> list[Object]:
    """Unlinks all the objects of these agents from the bake's collections, and returns them."""
    unlinked: dict[Object, None] = {}
    for collection in collections.values() if roots else ():
        for obj in list(collection.objects):
            if is_baked(obj) and top_of(obj) in roots and not is_marker(obj):
                collection.objects.unlink(obj)
                unlinked[obj] = None
    return list(unlinked)


def _remove_old_and_rename(old: set[Object], names: Sequence[tuple[ID, str]]) -> None:
    """Removes the old objects and their data, then gives the names that this frees to the new data."""
    bpy.data.batch_remove(old)
    names = [(data, name) for data, name in names if data.users or isinstance(data, Object)]
    # This also finds what agents that the artist deleted have left behind.
    remove_unused_copies()
    clear_backstage()
    for data, name in names:
        data.name = name

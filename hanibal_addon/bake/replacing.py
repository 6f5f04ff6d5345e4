"""Swaps a scene's bake for a new one, or for none. The artist's edits and references are kept."""

from collections.abc import Generator, Mapping, Sequence, Set
from typing import NamedTuple

import bpy
from bpy.types import ID, Collection, Object, Scene

from ...sim_core.scene.model import Emitter
from ..blender.bake_marks import agent_root, is_baked, is_probe
from ..blender.hidden_data import remove_unused_hidden_data
from ..blender.job_data import is_removed, remove_data
from ..characters.posing.copier import remove_unused_copies
from ..debugger.markers import is_marker
from ..outputs.baked_agents import ALL_CROWDS, bake_collections, baked_objects_in, objects_moved_out_of_bakes
from . import agent_references
from .crowd_collections import ensure_collections
from .deleted_agents import store_roster, without_deleted_agents
from .edit_detection.field_hash import NamedValues
from .edit_detection.stamps import find_edited_roots, remove_stamp, store_stamp_table
from .edited_agents import EditedAgents, set_aside

_REFERRED = "hanibal_referred"


class NewBake(NamedTuple):
    """The objects of a finished bake. Those that it has not taken over from the last are in no scene yet."""

    crowds: Mapping[Emitter, list[Object]] = {}
    names: Sequence[tuple[ID, str]] = ()  # for new data, which cannot have them until the old is gone
    players: Sequence[Object] = ()  # the object that plays the instances, and its layers
    stamps: Sequence[NamedValues] = ()
    referred: Mapping[str, Sequence[ID]] = {}  # as in `LastBake`

    def by_collection(self) -> dict[int, list[Object]]:
        """Returns the new objects by their collection's key: an emitter's id, or `ALL_CROWDS` for players."""
        crowds = {emitter.id: objects for emitter, objects in self.crowds.items()}
        return crowds | ({ALL_CROWDS: list(self.players)} if self.players else {})


def find_edits(scene: Scene) -> Generator[float, None, EditedAgents]:
    """Returns the baked agents that the artist has edited and a new bake would remove. Yields progress."""
    collections = {} if is_shared(scene) else bake_collections(scene)
    moved, root_collection = collections_moved_to(scene, collections), collections.get(ALL_CROWDS)
    unmoved = (obj for obj in baked_objects_in(collections) if agent_root(obj) not in moved)
    baked = [obj for obj in unmoved if not (is_probe(obj) or is_marker(obj))]
    return EditedAgents((yield from find_edited_roots(without_deleted_agents(scene, baked), root_collection)))


def replace_bake(scene: Scene, new: NewBake, edits: EditedAgents) -> str:
    """Puts `new` in place of the scene's bake. Returns a warning if `edits` were set aside, or else "".

    Collections are used again, so that their place in the Outliner and their render settings last.
    """
    if is_shared(scene):
        scene.collection.children.unlink(bake_collections(scene)[ALL_CROWDS])
    collections, warning = bake_collections(scene), str(edits) if edits.roots else ""
    moved = collections_moved_to(scene, collections)
    for obj in _unlink_agents(collections, moved.keys()):
        if not obj.users_collection:
            moved[agent_root(obj)].objects.link(obj)
    # From now on, they are no evidence that an agent of the bake still exists.
    for obj in objects_moved_out_of_bakes() if moved else ():
        remove_stamp(obj)
    if edits.roots:
        kept_collection = set_aside(scene, _unlink_agents(collections, set(edits.roots)))
        warning += f' Kept in the collection "{kept_collection.name}", which does not render.'
    if ALL_CROWDS in collections:
        collections[ALL_CROWDS].pop(_REFERRED, None)
    objects = [obj for crowd in new.by_collection().values() for obj in crowd]
    _remove_old_and_rename(agent_references.transfer_references(scene, objects), new.names)
    agent_references.remove_empty_placeholder_collections(scene)

    wanted = {ALL_CROWDS: "Hanibal Bake"} if objects else {}
    wanted |= {emitter.id: f"{emitter.name} crowd" for emitter in new.crowds}
    collections = ensure_collections(scene, wanted)
    for key, crowd in new.by_collection().items():
        link, present = collections[key].objects.link, set(collections[key].objects)
        for obj in crowd:
            if obj not in present:
                link(obj)
    if wanted:
        store_stamp_table(collections[ALL_CROWDS], new.stamps)
        store_roster(collections[ALL_CROWDS], objects)
        # What only absent agents would use has just been removed, and to store that would crash Blender.
        collections[ALL_CROWDS][_REFERRED] = {
            key: {str(number): data for number, data in enumerate(used)}
            for key, used in new.referred.items()
            if not any(map(is_removed, used))
        }
    return warning


def load_referred_data(collection: Collection) -> dict[str, list[ID | None]]:
    """Returns the `referred` of the bake that has this collection, with None for what has been deleted."""
    stored = collection.get(_REFERRED, {})
    return {key: [table[number] for number in sorted(table, key=int)] for key, table in stored.items()}


def is_shared(scene: Scene) -> bool:
    """Tells whether another scene shows the same bake, as a linked copy does. That scene then keeps it."""
    collection = bake_collections(scene).get(ALL_CROWDS)
    others = (bake_collections(other).values() for other in bpy.data.scenes if other != scene)
    return collection in scene.collection.children.values() and any(collection in bake for bake in others)


def collections_moved_to(scene: Scene, collections: Mapping[int, Collection]) -> dict[Object, Collection]:
    """Returns, by each agent's root, the collection to which the artist has moved a part of it.

    A part that is also still in the bake is only referenced, unless it is in the scene's master collection.
    """
    if not collections:
        return {}
    every = {*(other.collection for other in bpy.data.scenes), *bpy.data.collections}
    # A rigid body world's collection shows nothing.
    artists_collections = every - {*collections.values(), *agent_references.rigid_body_collections()}
    unmoved = baked_objects_in(collections)
    return {
        agent_root(obj): collection
        for collection in sorted(artists_collections, key=lambda collection: collection.name)
        for obj in collection.objects
        if is_baked(obj) and (obj not in unmoved or collection == scene.collection)
    }


def _unlink_agents(collections: Mapping[int, Collection], roots: Set[Object]) -> list[Object]:
    """Unlinks all the objects of these agents from the bake's collections, and returns them."""
    unlinked: dict[Object, None] = {}
    for collection in collections.values() if roots else ():
        for obj in list(collection.objects):
            if is_baked(obj) and agent_root(obj) in roots and not is_marker(obj):
                collection.objects.unlink(obj)
                unlinked[obj] = None
    return list(unlinked)


def _remove_old_and_rename(old: set[Object], names: Sequence[tuple[ID, str]]) -> None:
    """Removes the old objects and their data, then gives the names that this frees to the new data."""
    remove_data(old)
    # This also finds what agents that the artist deleted have left behind.
    remove_unused_copies()
    remove_unused_hidden_data()
    for data, name in names:
        if not is_removed(data) and data.name != name:
            data.rename(name)

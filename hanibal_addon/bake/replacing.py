"""Swaps a scene's bake for a new one, or for none. What the artist has made of the old one stays."""

from collections.abc import Collection, Generator, Mapping, Sequence
from typing import Any, NamedTuple

import bpy

from ...sim_core.scene.model import Emitter
from ..blender.bake_mark import is_baked, is_probe, top_of
from ..blender.hidden_data import clear_backstage
from ..characters.posing.copier import remove_unused_copies
from ..debugger.markers import is_marker
from ..outputs.baked_agents import ALL_CROWDS, collections_of, moved_objects, objects_in
from .agent_references import pass_on_ties, remove_empty_holder
from .crowd_collections import provide_collections
from .deleted_agents import store_roster, without_remains
from .edit_detection.field_hash import Settings
from .edit_detection.stamps import edited_among, has_table, store_table, unstamp
from .edited_agents import listed, set_aside


class NewBake(NamedTuple):
    """It is in no scene yet."""

    crowds: Mapping[Emitter, list[bpy.types.Object]] = {}
    names: Sequence[tuple[Any, str]] = ()  # that new data could not take while the old had them
    players: Sequence[Any] = ()  # the object that plays the instances, and its layers
    stamps: Sequence[Settings] = ()

    def by_collection(self) -> dict[int, list[Any]]:
        crowds = {emitter.id: objects for emitter, objects in self.crowds.items()}
        return crowds | ({ALL_CROWDS: list(self.players)} if self.players else {})


class Edits(NamedTuple):
    """Of the agents that a bake or Clear would remove."""

    tops: Sequence[Any] = ()
    are_known: bool = True  # if not, the bake has no stamps, and these are all of its agents

    def __str__(self) -> str:
        if not self.are_known:
            return "The last bake is from an earlier Hanibal, so any of its agents may have been edited."
        return f"{listed([top.name for top in self.tops])} {'have' if self.tops[1:] else 'has'} been edited."


def find_edits(scene: bpy.types.Scene) -> Generator[float, None, Edits]:
    collections = {} if _is_shared(scene) else collections_of(scene)
    moved, top = _homes_of_moved(scene, collections), collections.get(ALL_CROWDS)
    own = [
        obj
        for obj in objects_in(collections)
        if not (top_of(obj) in moved or is_probe(obj) or is_marker(obj))
    ]
    return Edits((yield from edited_among(without_remains(scene, own), top)), has_table(top))


def replace_bake(scene: bpy.types.Scene, new: NewBake, edits: Edits) -> str:
    """Gives a warning, if there were `edits` to set aside.

    Collections are used again, so that their place in the Outliner and their render settings last.
    """
    if _is_shared(scene):
        scene.collection.children.unlink(collections_of(scene)[ALL_CROWDS])
    collections, warning = collections_of(scene), str(edits) if edits.tops else ""
    moved = _homes_of_moved(scene, collections)
    for obj in _take_out(collections, moved):
        if not obj.users_collection:
            moved[top_of(obj)].objects.link(obj)
    # From now on, they are no proof that an agent of the bake still exists.
    for obj in moved_objects() if moved else ():
        unstamp(obj)
    if edits.tops:
        home = set_aside(scene, _take_out(collections, set(edits.tops)))
        warning += f' Kept in the collection "{home.name}", which does not render.'
    objects = [obj for crowd in new.by_collection().values() for obj in crowd]
    _remove(pass_on_ties(scene, objects), new.names)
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


def _is_shared(scene: Any) -> bool:
    """A linked copy of a scene shows the same bake: it stays with the other scene, and this one lets go."""
    top = collections_of(scene).get(ALL_CROWDS)
    others = (other for other in bpy.data.scenes if other != scene)
    return top in scene.collection.children.values() and any(
        top in collections_of(other).values() for other in others
    )


def _homes_of_moved(scene: Any, collections: Mapping[int, Any]) -> dict[Any, Any]:
    """Returns, by its top, the collection to which the artist has moved a part of each agent.

    A part that is only linked to one is tied to it. In the scene's own collection, it counts as moved.
    """
    scenes: list[Any] = list(bpy.data.scenes)
    # A rigid body world's collection shows nothing.
    not_theirs = {
        *collections.values(),
        *(each.rigidbody_world.collection for each in scenes if each.rigidbody_world),
    }
    theirs = (
        {*(each.collection for each in scenes), *bpy.data.collections} - not_theirs if collections else ()
    )
    unmoved = objects_in(collections)
    return {
        top_of(obj): home
        for home in sorted(theirs, key=lambda home: home.name)
        for obj in home.objects
        if is_baked(obj) and (obj not in unmoved or home == scene.collection)
    }


def _take_out(collections: Mapping[int, Any], tops: Collection[Any]) -> list[Any]:
    """Unlinks these agents from the bake, whole, and gives their objects."""
    taken: dict[Any, None] = {}
    for collection in collections.values() if tops else ():
        for obj in list(collection.objects):
            if is_baked(obj) and top_of(obj) in tops and not is_marker(obj):
                collection.objects.unlink(obj)
                taken[obj] = None
    return list(taken)


def _remove(old: set[Any], names: Sequence[tuple[Any, str]]) -> None:
    bpy.data.batch_remove(old)
    names = [(data, name) for data, name in names if data.users or isinstance(data, bpy.types.Object)]
    # This also finds what agents that the artist deleted have left behind.
    remove_unused_copies()
    clear_backstage()
    for data, name in names:
        data.name = name

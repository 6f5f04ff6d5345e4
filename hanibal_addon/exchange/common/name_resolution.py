"""Which object or brain a name in code or in a field of groups means, after renaming, copying and appending.

It means the one of that name, or else one that once had it. Where Blender has numbered a copy, as when a
set-up is appended twice, it means whichever shares more collections with the object that uses the name.
"""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from ....sim_core.features.library import current_registry
from ....sim_core.scene_file.common.table import same_spelling
from ...blender.bake_mark import is_baked
from ...properties.access import (
    ENTITY_ROLES,
    brain_trees,
    emitter_ids,
    is_brain,
    is_newer,
    names_in,
    public_name,
    settings_of,
    with_role,
)
from ...properties.former_names import claimed_names, first_names, is_original
from .renaming import Renaming

Home = frozenset[Any]  # all the collections round an object


class Meanings:
    def __init__(self, scene: Any) -> None:
        self._scene, self._emitters = scene, list(emitter_ids(scene))
        self._entities: list[Any] = [*with_role(scene, *ENTITY_ROLES), *brain_trees()]
        self._name = {data: same_spelling(public_name(data)) for data in (*self._emitters, *self._entities)}
        self._claims = [self._claims_among(self._emitters), self._claims_among(self._entities)]
        self._renamings: dict[Home, Renaming] = {}

    def seen_from(self, user: Any = None) -> Renaming:
        """`user` is an object or a brain. Markers and the world are in no collection."""
        home = self._homes.get(user, Home()) if any(self._claims) else Home()
        if home not in self._renamings:
            emitters, entities = (
                {
                    name: self._name[meant]
                    for name, rivals in claims.items()
                    if self._name[meant := self._nearest(rivals, home)] != name
                }
                for claims in self._claims
            )
            self._renamings[home] = Renaming(emitters, entities, self._groups, self._references)
        return self._renamings[home]

    def groups_in(self, listed: str, user: Any = None) -> list[str]:
        """Of a field in which commas separate them, though an emitter's name may have some of its own."""
        names = names_in(same_spelling(listed))
        for whole in (self._name[obj] for obj in self._emitters if names):
            parts = names_in(whole)
            for first in reversed(range(len(names) if parts and parts != [whole] else 0)):
                if names[first : first + len(parts)] == parts:
                    names[first : first + len(parts)] = [whole]
        return list(map(self.seen_from(user).group, names)) if names else []

    def former_names(self, brains: Collection[str]) -> dict[str, str]:
        """As a scene file has them, for these of the file's brains."""
        firsts = first_names(self._entities)
        used = (data for data in reversed(self._entities) if not is_brain(data) or self._name[data] in brains)
        return {self._name[data]: firsts[data] for data in used if firsts[data] != self._name[data]}

    def _claims_among(self, named: list[Any]) -> dict[str, list[Any]]:
        """By each name that is in doubt, those that it may mean. Where all else is equal, the first."""
        owners = {self._name[data]: data for data in reversed(named)}
        claims: dict[str, list[Any]] = {}
        for data in sorted(named, key=lambda data: not is_original(data)):
            for name in claimed_names(data, owners):
                if owners.get(name) != data:
                    claims.setdefault(name, [owners[name]] if name in owners else []).append(data)
        return claims

    def _nearest(self, rivals: list[Any], home: Home) -> Any:
        return max(rivals, key=lambda rival: len(home & self._homes.get(rival, Home())))

    @functools.cached_property
    def _homes(self) -> dict[Any, Home]:
        """A brain is where its oldest emitter is."""
        homes: dict[Any, Home] = defaultdict(Home)
        for collection in self._scene.collection.children_recursive:
            for obj in () if is_baked(collection) else collection.all_objects:
                homes[obj] |= {collection}
        for obj in self._emitters:
            for tree in brains_of(obj):
                homes.setdefault(tree, homes[obj])
        return homes

    @functools.cached_property
    def _groups(self) -> set[str]:
        listed = [settings_of(obj).emitter.groups for obj in self._emitters]
        listed += [settings_of(obj).entity.groups for obj in self._entities if not is_brain(obj)]
        return {"agents", "targets", *current_registry().controls, *names_in(same_spelling(",".join(listed)))}

    @functools.cached_property
    def _references(self) -> set[str]:
        return {row.name for row in self._rows() if row.type == "ENTITY"}

    def _rows(self) -> Iterator[Any]:
        yield from settings_of(self._scene).world.properties
        for obj in self._emitters:
            yield from settings_of(obj).emitter.properties
        for data in self._entities:
            holder: Any = data if is_brain(data) else settings_of(data).entity
            yield from (*holder.properties, *getattr(holder, "settings", ()))


def brains_of(emitter: Any) -> list[Any]:
    """Its own tree, and those that it calls."""
    found, waiting = [], [settings_of(emitter).emitter.brain]
    while waiting:
        if (tree := waiting.pop()) and tree not in found:
            found.append(tree)
            waiting += (getattr(node, "brain", None) for node in tree.nodes if not is_newer(tree))
    return found

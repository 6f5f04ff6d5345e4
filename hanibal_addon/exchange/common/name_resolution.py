"""Resolves which object or brain a name in code or in a group field means, after renaming or copying.

It means the one of that name, or else one that once had it. Where Blender has numbered a copy, as when a
set-up is appended twice, it means whichever shares more collections with the object that uses the name.
"""

import functools
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import bpy
from bpy.types import ID, NodeTree, Object, Scene

from ....sim_core.features.library import current_registry
from ....sim_core.scene_file.common.table import normalize_name
from ...blender.bake_marks import is_baked
from ...properties import access
from ...properties.access import is_brain, public_name, settings_of, split_names
from ...properties.former_names import claimed_names, is_original, seed_names
from .renaming import Renaming

_Collections = frozenset[bpy.types.Collection]  # all that hold an object, at any depth
_NOWHERE = _Collections()


class NameResolver:
    """Resolves the names of one scene's emitters, entities and brains."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._emitters = scene, list(access.emitter_ids(scene))
        objects = access.objects_with_role(scene, *access.ENTITY_ROLES)
        self._entities: list[Any] = [*objects, *access.brain_trees()]
        self._name = {data: normalize_name(public_name(data)) for data in (*self._emitters, *self._entities)}
        self._candidates = [self._candidates_among(self._emitters), self._candidates_among(self._entities)]
        self._renamings: dict[_Collections, Renaming] = {}

    def renaming_for(self, user: ID | None = None) -> Renaming:
        """Returns the renaming for an object's or a brain's code. Markers and the world pass no user."""
        around = self._collections.get(user, _NOWHERE) if any(self._candidates) else _NOWHERE

        def nearest(rivals: list[ID]) -> str:
            rival = max(rivals, key=lambda rival: len(around & self._collections.get(rival, _NOWHERE)))
            return self._name[rival]

        if around not in self._renamings:
            emitters, entities = (
                {name: meant for name, rivals in candidates.items() if (meant := nearest(rivals)) != name}
                for candidates in self._candidates
            )
            self._renamings[around] = Renaming(emitters, entities, self._groups, self._entity_properties)
        return self._renamings[around]

    def resolve_groups(self, listed: str, user: ID | None = None) -> list[str]:
        """Returns the present names of comma-separated groups. An emitter's name may itself hold commas."""
        names = split_names(normalize_name(listed))
        for whole in (self._name[obj] for obj in self._emitters if names):
            parts = split_names(whole)
            for first in reversed(range(len(names) if parts and parts != [whole] else 0)):
                if names[first : first + len(parts)] == parts:
                    names[first : first + len(parts)] = [whole]
        return list(map(self.renaming_for(user).group, names)) if names else []

    def former_names(self, brains: Collection[str]) -> dict[str, str]:
        """Returns the first name of each renamed entity, and of each of these brains, by its present name."""
        firsts = seed_names(self._entities)
        used = (data for data in reversed(self._entities) if not is_brain(data) or self._name[data] in brains)
        return {self._name[data]: firsts[data] for data in used if firsts[data] != self._name[data]}

    def _candidates_among(self, named: Sequence[ID]) -> dict[str, list[ID]]:
        """Returns the candidates for each ambiguous name. Where all else is equal, the first wins."""
        owners = {self._name[data]: data for data in reversed(named)}
        candidates: dict[str, list[ID]] = {}
        for data in sorted(named, key=lambda data: not is_original(data)):
            for name in claimed_names(data, owners):
                if owners.get(name) != data:
                    candidates.setdefault(name, [owners[name]] if name in owners else []).append(data)
        return candidates

    @functools.cached_property
    def _collections(self) -> dict[ID | None, _Collections]:
        """Returns the collections that hold each object. A brain has those of its oldest emitter."""
        holding: dict[ID | None, _Collections] = defaultdict(_Collections)
        for collection in self._scene.collection.children_recursive:
            for obj in () if is_baked(collection) else collection.all_objects:
                holding[obj] |= {collection}
        for obj in self._emitters:
            for tree in brain_trees_of(obj):
                holding.setdefault(tree, holding[obj])
        return holding

    @functools.cached_property
    def _groups(self) -> set[str]:
        """Returns the names of the built-in groups, and of those that emitters and entities list."""
        listed = [settings_of(obj).emitter.groups for obj in self._emitters]
        listed += [settings_of(obj).entity.groups for obj in self._entities if not is_brain(obj)]
        built_in = {"agents", "targets", *current_registry().controls}
        return built_in.union(split_names(normalize_name(",".join(listed))))

    @functools.cached_property
    def _entity_properties(self) -> set[str]:
        """Returns the names of all properties that hold an entity."""
        holders = [data if is_brain(data) else settings_of(data).entity for data in self._entities]
        rows = [row for holder in holders for row in (*holder.properties, *getattr(holder, "settings", ()))]
        rows += [row for obj in self._emitters for row in settings_of(obj).emitter.properties]
        rows += settings_of(self._scene).world.properties
        return {row.name for row in rows if row.type == "ENTITY"}


def brain_trees_of(emitter: Object) -> list[NodeTree]:
    """Returns an emitter's brain tree, and all the trees that it calls."""
    found, waiting = [], [settings_of(emitter).emitter.brain]
    while waiting:
        if (tree := waiting.pop()) and tree not in found:
            found.append(tree)
            if not access.has_newer_format(tree):
                waiting += (getattr(node, "brain", None) for node in tree.nodes)
    return found

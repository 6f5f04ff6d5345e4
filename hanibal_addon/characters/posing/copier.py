"""Copies of a character's objects that refer only to each other, and share what data they can."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar, overload

import bpy
from bpy.types import ID, Key, Object

from ...blender.bake_marks import is_baked, mark_baked
from ...blender.job_data import remove_data
from ...blender.references import Reference, ReferencePath, references_in, resolve_path, set_reference
from ...blender.stubs import not_none

Data = TypeVar("Data", bound=ID)

# The kinds of data that an agent may get a copy of, each with its list in `bpy.data`.
_COPIED_KINDS = {
    "MESH": "meshes",
    "CURVE": "curves",
    "CURVES": "hair_curves",
    "POINTCLOUD": "pointclouds",
    "VOLUME": "volumes",
    "META": "metaballs",
    "LATTICE": "lattices",
    "ARMATURE": "armatures",
    "LIGHT": "lights",
    "CAMERA": "cameras",
    "SPEAKER": "speakers",
    "MATERIAL": "materials",
    "TEXTURE": "textures",
    "NODETREE": "node_groups",
    "PARTICLE": "particles",
    "COLLECTION": "collections",
}


class Copier:
    """Finds the references among some objects and their data once, to copy them many times.

    Data is copied only if it leads back to one of the objects, as a shape key does that a bone drives.
    """

    def __init__(self, parts: Sequence[Object], own_shapes: Collection[int] = ()) -> None:
        """The parts whose indices are in `own_shapes` always get their own shape keys, with no action."""
        self._parts, self._own_shapes = parts, own_shapes
        references = references_from(parts)
        # For shape keys and embedded node trees: the data that they come with, and where they are in it.
        links = [(data, reference) for data, outgoing in references.items() for reference in outgoing]
        self._owners = {target: (data, path) for data, (path, target, is_owned) in links if is_owned}
        users = defaultdict(set)
        for data, (_, target, _) in links:
            users[self._owners.get(target, (target,))[0]].add(data)
        needed = set()
        waiting: list[ID] = [*parts, *(not_none(parts[index].data) for index in own_shapes)]
        while waiting:
            if (data := waiting.pop()) not in needed:
                needed.add(data)
                waiting += users[data]
        needed |= {owned for owned, (owner, _) in self._owners.items() if owner in needed}
        self._references = {
            data: [each for each in outgoing if each.target in needed and not each.is_owned]
            for data, outgoing in references.items()
            if data in needed
        }

    @overload
    def copy(self, created: list[ID]) -> list[Object]: ...
    @overload
    def copy(
        self, created: list[ID], left_out: Collection[int], kept: Mapping[int, Object] = ...
    ) -> list[Object | None]: ...
    def copy(
        self, created: list[ID], left_out: Collection[int] = (), kept: Mapping[int, Object] = {}
    ) -> list[Any]:
        """Returns the copies, with None for each that is left out. New data is added to `created` at once.

        The `kept` objects serve, unchanged, as the copies of the parts with those indices.
        """
        copies: dict[ID, Any] = {part: kept.get(index) for index, part in enumerate(self._parts)}
        new = {
            index: part for index, part in enumerate(self._parts) if not (index in left_out or index in kept)
        }
        for part in new.values():
            copies[part] = part.copy()
            created.append(copies[part])
        for part in new.values():
            self._redirect_references_to_copies(part, copies[part], copies, created)
        taken = set()
        for copy in (copies[part] for index, part in new.items() if index in self._own_shapes):
            # Two parts with one mesh, such as a pair of wings, can play different curves.
            if copy.data in taken:
                copy.data = copy_of_data(copy.data, created)
            taken.add(copy.data)
            clear_actions(copy.data.shape_keys)
        return [copies[part] for part in self._parts]

    def is_copied(self, data: ID) -> bool:
        """Tells whether each agent gets its own copy of some data."""
        return self._owners.get(data, (data,))[0] in self._references

    def leads_to(self, index: int) -> set[ID]:
        """Returns the parts and the copied data that a part refers to, directly or through data."""
        return _reached_from(self._references[self._parts[index]], self._references)

    def _copy_of(self, data: ID, copies: dict[ID, Any], created: list[ID]) -> ID:
        if data in self._owners:
            owner, path = self._owners[data]
            return resolve_path(self._copy_of(owner, copies, created), path)
        if data not in copies:
            copies[data] = copy_of_data(data, created)
            self._redirect_references_to_copies(data, copies[data], copies, created)
        return copies[data]

    def _redirect_references_to_copies(
        self, data: ID, copy: ID, copies: dict[ID, Any], created: list[ID]
    ) -> None:
        for path, target, _ in self._references[data]:
            if path in (("objects",), ("children",)):
                _replace_member(copy, path, target, self._copy_of(target, copies, created))
            else:
                set_reference(copy, path, self._copy_of(target, copies, created))


def parts_used_by(parts: Sequence[Object]) -> list[set[int]]:
    """Returns for each part the others that it or its data refers to, in any way but as its parent."""
    references, found = references_from(parts), []
    for part in parts:
        reached = _reached_from([each for each in references[part] if each.path != ("parent",)], references)
        # A driver may read another part's shape keys, which play that part's clips.
        others = reached - {part, part.data}
        found.append({index for index, other in enumerate(parts) if other in others or other.data in others})
    return found


def copy_of_data(data: Data, created: list[ID]) -> Data:
    """Returns a local copy, which is marked so that it goes with the bake."""
    created.append(copy := data.copy())
    # The copy of an override is one too, and Blender would undo what is changed in it.
    if copy.override_library:
        copy.make_local(clear_liboverride=True)
    copy.use_fake_user = False
    mark_baked(copy)
    return copy


def remove_unused_copies() -> None:
    """Removes the data that a bake made for its agents, where nothing uses it any more."""
    kinds = [getattr(bpy.data, name) for name in (*_COPIED_KINDS.values(), "actions")]
    while unused := [data for kind in kinds for data in kind if not data.users and is_baked(data)]:
        remove_data(unused)


def clear_actions(owner: Object | Key) -> None:
    """Removes the action and the NLA tracks of an object or of shape keys. Drivers stay."""
    if data := owner.animation_data:
        data.use_tweak_mode = False
        for track in list(data.nla_tracks):
            data.nla_tracks.remove(track)
        data.action, data.use_nla, data.action_blend_type, data.action_influence = None, True, "REPLACE", 1


def _reached_from(first: Iterable[Reference], references: Mapping[ID, list[Reference]]) -> set[ID]:
    """Returns all that some references lead to, following those of data but not those of objects."""
    reached: set[ID] = set()
    waiting = [each.target for each in first]
    while waiting:
        if (data := waiting.pop()) not in reached:
            reached.add(data)
            waiting += [] if isinstance(data, Object) else [each.target for each in references.get(data, ())]
            waiting += [data.user] if isinstance(data, Key) else []
    return reached


def references_from(parts: Sequence[Object]) -> dict[ID, list[Reference]]:
    """Returns the references in these objects, and in all the data that they lead to that can be copied."""
    found: dict[ID, list[Reference]] = {}
    waiting: list[ID] = list(parts)
    while waiting:
        if (data := waiting.pop()) in found:
            continue
        found[data] = list(references_in(data))
        if isinstance(data, bpy.types.Collection):
            found[data] += [Reference(("objects",), obj) for obj in data.objects]
            found[data] += [Reference(("children",), child) for child in data.children]
        for _, target, _ in found[data]:
            target = target.user if isinstance(target, Key) else target
            # A brain is a node tree too, and may name the character.
            is_brain = getattr(target, "type", "") == "CUSTOM"
            if target and target.id_type in _COPIED_KINDS and not (target.is_embedded_data or is_brain):
                waiting.append(target)
    return found


def _replace_member(collection: ID, path: ReferencePath, old: ID, new: ID | None) -> None:
    """Replaces an object or a child of a collection, and keeps its light-linking state."""
    members, links = resolve_path(collection, path), getattr(collection, f"collection_{path[0]}")
    state = links[members.values().index(old)].light_linking.link_state
    members.unlink(old)
    if new:
        members.link(new)
        links[len(members) - 1].light_linking.link_state = state

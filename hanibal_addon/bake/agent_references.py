"""Moves the artist's references to baked agents over to the same agents in the next bake.

The manual calls such a reference a tie. It can be a parent, a constraint, a camera's focus, a node, a driver
or membership of a collection. While a bake lacks the agent, the old object stays as a hidden placeholder.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Collection, Object

from ...sim_core.base.columns import NONE
from ...sim_core.recording.recording import Recording
from ...sim_core.recording.splicing import find_agents
from ...sim_core.scene.model import Scene
from ..blender import bake_marks
from ..blender.bake_marks import PartId, agent_root, is_baked, part_id_of, without_copy_number
from ..blender.crowd_objects import is_crowd
from ..blender.keyframes import driver_variables
from ..blender.stubs import armature_data
from ..outputs.baked_agents import ALL_CROWDS, bake_collections
from ..outputs.instances.instance_cache import layer_name
from ..properties import stored_recording
from ..properties.access import settings_of
from .edited_agents import release_from_bake

_PLACEHOLDERS_MARK, _MEMBERSHIPS = "hanibal_placeholders", "hanibal_memberships"
_PLACEHOLDERS_NAME, _SUFFIX = "Absent agents", " absent"


def referenced_agents(scene: bpy.types.Scene, shot: Scene, recording: Recording) -> list[int]:
    """Returns the indices, in a new recording, of the agents that the artist's data refers to."""
    old, numbers = _old_parts(scene), defaultdict(list)
    roots: dict[ID, Object] = {obj: agent_root(obj) for obj in old}
    for obj, users in _users_of(scene, old).items():
        if (part := old[obj]) and any(roots.get(user) != roots[obj] for user in users):
            numbers[part.emitter].append(part.number)
    agents = []
    for index, emitter in enumerate(shot.emitters):
        if emitter.id in numbers:
            agents += find_agents(recording, index, np.array(numbers[emitter.id])).tolist()
    return [agent for agent in agents if agent != NONE]


def ties_to_parts(scene: bpy.types.Scene, names: Set[str]) -> dict[tuple[int, int], set[str]]:
    """Returns the parts of these names that the artist's data refers to, by emitter id and birth number."""
    old, ties = _old_parts(scene) if names else {}, defaultdict(set)
    found = ((obj, part) for obj, part in old.items() if part)
    asked = {obj: part for obj, part in found if {part.part, without_copy_number(part.part)} & names}
    for obj, users in _users_of(scene, asked).items():
        if _is_tied(obj, users, old):
            emitter, number, name = asked[obj]
            ties[emitter, number].add(name if name in names else without_copy_number(name))
    return ties


def may_have_ties_to_bones(scene: bpy.types.Scene, rig_name: str, bones: Set[str]) -> bool:
    """Tells whether the artist's data refers to any agent's rig of this name that has one of these bones."""
    old = _old_parts(scene)
    has_bone = functools.cache(lambda armature: not bones.isdisjoint(armature.bones.keys()))
    named = (
        obj for obj, part in old.items() if part and rig_name in (part.part, without_copy_number(part.part))
    )
    rigs = {obj: old[obj] for obj in named if obj.type == "ARMATURE" and has_bone(obj.data)}
    return any(_is_tied(rig, users, old) for rig, users in _users_of(scene, rigs).items())


def _is_tied(obj: Object, users: Iterable[ID], old: Mapping[Object, object]) -> bool:
    """Tells whether any of a part's users is no part of the same agent."""
    root = agent_root(obj)
    return not all(isinstance(user, Object) and user in old and agent_root(user) == root for user in users)


def placeholders_in(scene: bpy.types.Scene) -> list[Object]:
    return [obj for holder in _placeholder_collections(scene) for obj in holder.objects if part_id_of(obj)]


def transfer_references(scene: bpy.types.Scene, new_objects: Sequence[Object]) -> set[Object]:
    """Points references at the new bake's objects, or keeps placeholders. Returns the old objects to remove.

    An object that the new bake has taken over from the last is left alone.
    """
    old = _old_parts(scene, set(new_objects))
    users_of = _users_of(scene, old)
    waiting = [obj for obj, users in users_of.items() if old[obj] and not all(user in old for user in users)]
    successors = _Successors(new_objects if waiting else ())
    # A placeholder refers to its old parent, so children come before their parents.
    placeholders: dict[Object, PartId] = {}
    successor_of: dict[Object, Object] = {}
    while waiting:
        obj = waiting.pop()
        if obj in placeholders or obj in successor_of or not (part := old.get(obj)):
            continue
        if successor := successors.find(obj, part, [user for user in users_of[obj] if user not in old]):
            successor_of[obj] = successor
        else:
            placeholders[obj] = part
            waiting += [obj.parent] if obj.parent and obj.parent in old else []

    shown, bake_owned = _shown_collections(), _bake_owned_collections(scene)
    for obj, successor in successor_of.items():
        _transfer_memberships(obj, successor, users_of[obj], bake_owned)
    for obj, successor in successor_of.items():
        # Remapping searches the whole file, so it is not done for memberships alone.
        if any(user in placeholders or _is_reference(user, obj, old) for user in users_of[obj]):
            for collection in obj.users_collection:
                collection.objects.unlink(obj)
            obj.user_remap(successor)
    _keep_placeholders(scene, placeholders, shown, bake_owned)
    return old.keys() - placeholders.keys()


def remove_empty_placeholder_collections(scene: bpy.types.Scene) -> None:
    holders = _placeholder_collections(scene)
    bpy.data.batch_remove([holder for holder in holders if not (holder.objects or holder.children)])


class _Successors:
    """Finds the object of a new bake that takes the place of an old one."""

    def __init__(self, objects: Iterable[Object]) -> None:
        self._agents: dict[tuple[int, int], dict[str, Object]] = defaultdict(dict)
        for obj in objects:
            if part := _player_part(obj) or part_id_of(obj):
                self._agents[part.emitter, part.number].setdefault(part.part, obj)

    def find(self, obj: Object, part: PartId, users: Iterable[ID]) -> Object | None:
        """Returns the part of the same name, or else the agent's new rig if it has the bones in use."""
        parts = self._agents.get((part.emitter, part.number), {})
        same = parts.get(part.part) or parts.get(without_copy_number(part.part))
        if same or obj.type != "ARMATURE":
            return same
        needed = {name for user in users for name in _bones_used_by(user, obj)} - {""}
        rigs = (candidate for candidate in parts.values() if candidate.type == "ARMATURE")
        return next((rig for rig in rigs if needed <= set(armature_data(rig).bones.keys())), None)


def _bones_used_by(user: ID, rig: Object) -> Iterator[str]:
    """Yields the names of a rig's bones that a camera's focus, a child or a constraint refers to."""
    if isinstance(user, bpy.types.Camera) and user.dof:
        yield user.dof.focus_subtarget
    if isinstance(user, Object):
        if user.parent == rig and user.parent_type == "BONE":
            yield user.parent_bone
        for owner in (user, *(user.pose.bones if user.pose else ())):
            for constraint in owner.constraints:
                for link in getattr(constraint, "targets", [constraint]):
                    if getattr(link, "target", None) == rig:
                        yield getattr(link, "subtarget", "")


def _old_parts(scene: bpy.types.Scene, left_out: Set[Object] = frozenset()) -> dict[Object, PartId | None]:
    """Returns the last bake's objects and the placeholders, each with its part id if that is known."""
    old = {obj: part_id_of(obj) for obj in placeholders_in(scene)}
    for emitter_id, collection in bake_collections(scene).items():
        for obj in collection.objects:
            if obj not in left_out and is_baked(obj):
                old[obj] = part_id_of(obj) or _unmarked_part(scene, obj, emitter_id)
    return old


def _player_part(obj: Object) -> PartId | None:
    """Identifies the object that plays the instances, or one of its layers."""
    return PartId(ALL_CROWDS, 0, layer_name(obj) or "") if is_crowd(obj) or layer_name(obj) else None


def _unmarked_part(scene: bpy.types.Scene, obj: Object, emitter_id: int) -> PartId | None:
    """Identifies the instances' player, a probe, or a part from a release that did not mark parts."""
    if part := _player_part(obj):
        return part
    if bake_marks.is_probe(obj):
        index, text = stored_recording.index_in_recording(scene, obj), settings_of(scene).recording
        if index is None or not (text and text.get("emitters")):
            return None
        recording = stored_recording.required_recording(scene)
        return PartId(text["emitters"][int(recording.emitter[index])], int(recording.birth_number[index]), "")
    root = agent_root(obj)
    name = re.fullmatch(r".* (\d{4,})", without_copy_number(root.name))
    if not name or bake_marks.agent_index(root) is None:
        return None
    return PartId(emitter_id, int(name[1]) - 1, "" if obj == root else obj.name.removeprefix(f"{name[0]} "))


def _users_of(scene: bpy.types.Scene, old: Mapping[Object, object]) -> dict[Object, set[ID]]:
    """Returns the data that refers to each of these objects, leaving out what the bake made for them."""
    if not old:
        return {}
    bake_owned, used_by_scene = _bake_owned_collections(scene), set(_objects_used_by(scene))
    linked = {obj for other in bpy.data.scenes for obj in other.collection.objects}

    def is_artists_user(user: ID, obj: Object) -> bool:
        if isinstance(user, bpy.types.Scene):  # A scene refers to everything that it shows.
            return obj in used_by_scene or obj in linked
        if isinstance(user, Object):
            return user != obj
        return user not in bake_owned and not is_baked(user.user if isinstance(user, bpy.types.Key) else user)

    users_of: dict[Any, set[ID]] = bpy.data.user_map(subset=list(old))
    return {
        obj: {*(user for user in users if is_artists_user(user, obj)), *_former_collections(obj)}
        for obj, users in users_of.items()
    }


def _former_collections(placeholder: Object) -> list[ID]:
    """Returns the artist's collections and scenes that a placeholder was linked to while it was an agent."""
    return list(filter(None, placeholder.get(_MEMBERSHIPS, {}).values()))


def _objects_used_by(scene: bpy.types.Scene) -> Iterator[ID | None]:
    """Yields the targets of a scene's drivers and its compositor's, and of its custom properties."""
    for owner in filter(None, (scene, getattr(scene, "node_tree", None))):
        yield from (target.id for variable in driver_variables(owner) for target in variable.targets)
    yield from (value for value in scene.values() if isinstance(value, Object))


def _is_reference(user: ID, obj: Object, old: Mapping[Object, object]) -> bool:
    """Tells whether `user` refers to the object, and does not merely contain it as a collection does."""
    if isinstance(user, bpy.types.Scene):
        return obj in _objects_used_by(user)
    return user not in old and not isinstance(user, Collection)


def _bake_owned_collections(scene: bpy.types.Scene) -> set[Collection]:
    """Returns the collections whose membership is no reference. A rigid body counts as an edit instead."""
    return {*bake_collections(scene).values(), *_placeholder_collections(scene), *rigid_body_collections()}


def rigid_body_collections() -> list[Collection]:
    worlds = filter(None, (scene.rigidbody_world for scene in bpy.data.scenes))
    return [world.collection for world in worlds if world.collection]


def _shown_collections() -> set[Collection]:
    """Returns the collections that are in a scene or are instanced, and so none of light linking."""
    roots = {scene.collection for scene in bpy.data.scenes}
    roots.update(filter(None, (obj.instance_collection for obj in bpy.data.objects)))
    return {collection for root in roots for collection in (root, *root.children_recursive)}


def _transfer_memberships(obj: Object, successor: Object, users: set[ID], skipped: set[Collection]) -> None:
    """Puts the successor into the artist's collections that the object is in, or was in as an agent."""
    for user in users:
        collection = user.collection if isinstance(user, bpy.types.Scene) else user
        if not isinstance(collection, Collection) or collection in skipped:
            continue
        index = collection.objects.find(obj.name)
        if index >= 0 or user in _former_collections(obj):
            collection.objects.link(successor)
        if index >= 0:
            state = collection.collection_objects[index].light_linking.link_state
            collection.collection_objects[len(collection.objects) - 1].light_linking.link_state = state


def _placeholder_collections(scene: bpy.types.Scene) -> list[Collection]:
    return [child for child in scene.collection.children_recursive if child.get(_PLACEHOLDERS_MARK)]


def _keep_placeholders(
    scene: bpy.types.Scene, parts: dict[Object, PartId], shown: set[Collection], bake_owned: set[Collection]
) -> None:
    """Moves old objects to a hidden collection. That is in the scene, so a copy of the scene copies it."""
    new = [obj for obj in parts if is_baked(obj)]
    if not new:
        return
    if not _placeholder_collections(scene):
        holder = bpy.data.collections.new(_PLACEHOLDERS_NAME)
        holder[_PLACEHOLDERS_MARK] = holder.hide_render = holder.hide_viewport = True
        scene.collection.children.link(holder)
    holder = _placeholder_collections(scene)[0]
    homes: dict[Object, list[ID]] = defaultdict(list)
    for collection in shown | bake_owned:
        for obj in parts.keys() & set(collection.objects) if collection != holder else ():
            collection.objects.unlink(obj)
            # A scene's own collection cannot be pointed to, but the scene can.
            homes[obj] += [] if collection in bake_owned else [_owner_of(collection)]
    for obj in new:
        holder.objects.link(obj)
        bake_marks.mark_part(obj, parts[obj], "")
        obj[_MEMBERSHIPS] = {str(number): home for number, home in enumerate(homes[obj])}
        if _player_part(obj):  # Its cache and its poses are large.
            obj.modifiers.clear()
            obj.data = bpy.data.meshes.new(obj.name)
            bake_marks.mark_baked(obj.data)
    release_from_bake(new, _SUFFIX)
    for obj in new:
        bake_marks.unmark_baked(obj)


def _owner_of(collection: Collection) -> ID:
    """Returns the scene whose master collection this is, or else the collection itself."""
    return next((scene for scene in bpy.data.scenes if scene.collection == collection), collection)

"""Passes whatever the artist has tied to an agent on to the same agent in the next bake.

A tie is any reference to one of its objects: a parent, a constraint, a camera's focus, a node, a driver or
a place in a collection. While a bake lacks the agent, the old object holds the tie, hidden, as a placeholder.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import bpy
import numpy as np

from ...sim_core.base.arrays import Ints
from ...sim_core.base.columns import NONE
from ...sim_core.recording.recording import Recording
from ...sim_core.recording.splicing import matching
from ...sim_core.scene.model import Scene
from ..blender.bake_mark import (
    PartId,
    agent_index,
    is_baked,
    is_probe,
    mark_baked,
    mark_part,
    marked_part,
    top_of,
    unmark_baked,
    without_copy_number,
)
from ..blender.crowd_objects import is_crowd
from ..outputs.baked_agents import ALL_CROWDS, collections_of
from ..outputs.instances.player_nodes import layer_name
from ..properties import stored_recording
from ..properties.access import settings_of
from .edited_agents import take_out_of_bake

_HOLDER, _MEMBERSHIPS = "hanibal_placeholders", "hanibal_memberships"
_HOLDER_NAME, _SUFFIX = "Absent agents", " absent"


def tied_agents(scene: Any, shot: Scene, recording: Recording) -> list[int]:
    """Returns the agents of a new recording that something is tied to, as indices."""
    old, numbers = _old_parts(scene), defaultdict(list)
    for obj, users in _users_of(scene, old).items():
        if (part := old[obj]) and any(user not in old or top_of(user) != top_of(obj) for user in users):
            numbers[part.emitter].append(part.number)
    found: list[Ints] = [
        matching(recording, index, np.array(numbers[emitter.id]))
        for index, emitter in enumerate(shot.emitters)
        if emitter.id in numbers
    ]
    return [agent for agents in found for agent in agents.tolist() if agent != NONE]


def placeholders_in(scene: Any) -> list[Any]:
    return [obj for holder in _holders_in(scene) for obj in holder.objects if marked_part(obj)]


def pass_on_ties(scene: Any, new_objects: Iterable[Any]) -> set[Any]:
    """Moves every tie to a new object, or keeps a placeholder. Returns the old objects that can go."""
    old = _old_parts(scene)
    users_of = _users_of(scene, old)
    waiting = [obj for obj, users in users_of.items() if old[obj] and not all(user in old for user in users)]
    successors = _Successors(new_objects if waiting else ())
    # A placeholder ties the old object that it hangs from, so children come before their parents.
    placeholders: dict[Any, None] = {}
    passed: dict[Any, Any] = {}
    while waiting:
        obj = waiting.pop()
        if obj in placeholders or obj in passed or not (part := old.get(obj)):
            continue
        if successor := successors.find(obj, part, [user for user in users_of[obj] if user not in old]):
            passed[obj] = successor
        else:
            placeholders[obj] = None
            waiting += [obj.parent] if obj.parent in old else []

    shown, own = _shown_collections(), _bake_s_collections(scene)
    for obj, successor in passed.items():
        _pass_memberships(obj, successor, users_of[obj], own)
    for obj, successor in passed.items():
        # Remapping searches the whole file, so it is not done for memberships alone.
        if any(user in placeholders or _is_reference(user, obj, old) for user in users_of[obj]):
            for collection in obj.users_collection:
                collection.objects.unlink(obj)
            obj.user_remap(successor)
    _keep_placeholders(scene, {obj: old[obj] for obj in placeholders}, shown, own)
    return old.keys() - placeholders.keys()


def remove_empty_holder(scene: Any) -> None:
    bpy.data.batch_remove([each for each in _holders_in(scene) if not (each.objects or each.children)])


class _Successors:
    """Finds the object of a new bake that takes the place of an old one."""

    def __init__(self, objects: Iterable[Any]) -> None:
        self._agents: dict[tuple[int, int], dict[str, Any]] = defaultdict(dict)
        for obj in objects:
            if part := _player_part(obj) or marked_part(obj):
                self._agents[part.emitter, part.number].setdefault(part.part, obj)

    def find(self, obj: Any, part: PartId, users: Iterable[Any]) -> Any:
        """The part of the same name; or for a rig, that of another character if it has the bones in use."""
        parts = self._agents.get((part.emitter, part.number), {})
        same = parts.get(part.part) or parts.get(without_copy_number(part.part))
        if same or obj.type != "ARMATURE":
            return same
        needed = {name for user in users for name in _bones_used_by(user, obj)} - {""}
        rigs = (each for each in parts.values() if each.type == "ARMATURE")
        return next((rig for rig in rigs if needed <= set(rig.data.bones.keys())), None)


def _bones_used_by(user: Any, rig: Any) -> Iterator[str]:
    if isinstance(user, bpy.types.Camera) and user.dof:
        yield user.dof.focus_subtarget
    if isinstance(user, bpy.types.Object):
        if user.parent == rig and user.parent_type == "BONE":
            yield user.parent_bone
        for owner in (user, *(user.pose.bones if user.pose else ())):
            for constraint in owner.constraints:
                for each in getattr(constraint, "targets", [constraint]):
                    if getattr(each, "target", None) == rig:
                        yield getattr(each, "subtarget", "")


def _old_parts(scene: Any) -> dict[Any, PartId | None]:
    """Every object of the last bake and every placeholder, with what it stands for if that can be told."""
    old = {obj: marked_part(obj) for obj in placeholders_in(scene)}
    for emitter_id, collection in collections_of(scene).items():
        for obj in filter(is_baked, collection.objects):
            old[obj] = marked_part(obj) or _unmarked_part(scene, obj, emitter_id)
    return old


def _player_part(obj: Any) -> PartId | None:
    """Identifies the object that plays the instances, or one of its layers."""
    return PartId(ALL_CROWDS, 0, layer_name(obj) or "") if is_crowd(obj) or layer_name(obj) else None


def _unmarked_part(scene: Any, obj: Any, emitter_id: int) -> PartId | None:
    """Identifies the instances' player, an empty that follows an instance, or a part in a stored bake."""
    if part := _player_part(obj):
        return part
    if is_probe(obj):
        index, ids = stored_recording.index_in_recording(scene, obj), settings_of(scene).recording
        if index is None or "emitters" not in ids:
            return None
        recording = stored_recording.required_recording(scene)
        return PartId(ids["emitters"][int(recording.emitter[index])], int(recording.birth_number[index]), "")
    top = top_of(obj)
    name = re.fullmatch(r".* (\d{4,})", without_copy_number(top.name))
    if not name or agent_index(top) is None:
        return None
    return PartId(emitter_id, int(name[1]) - 1, "" if obj == top else obj.name.removeprefix(f"{name[0]} "))


def _users_of(scene: Any, old: Collection[Any]) -> dict[Any, set[Any]]:
    """Returns the data that refers to each of these objects, leaving out what the bake made for them."""
    if not old:
        return {}
    own, of_scene = _bake_s_collections(scene), set(_objects_used_by(scene))
    linked = {obj for each in bpy.data.scenes for obj in each.collection.objects}

    def counts(user: Any, obj: Any) -> bool:
        if isinstance(user, bpy.types.Scene):  # A scene refers to everything that it shows.
            return obj in of_scene or obj in linked
        if isinstance(user, bpy.types.Object):
            return user != obj
        return user not in own and not is_baked(user.user if isinstance(user, bpy.types.Key) else user)

    users_of: dict[Any, Any] = bpy.data.user_map(subset=list(old))
    return {
        obj: {*(user for user in users if counts(user, obj)), *_former_homes(obj)}
        for obj, users in users_of.items()
    }


def _former_homes(placeholder: Any) -> list[Any]:
    """The artist's collections and scenes that it was linked to as a part of an agent."""
    return list(filter(None, placeholder.get(_MEMBERSHIPS, {}).values()))


def _objects_used_by(scene: Any) -> Iterator[Any]:
    """Yields the targets of a scene's drivers and its compositor's, and of its custom properties."""
    for owner in filter(None, (scene, getattr(scene, "node_tree", None))):
        for curve in owner.animation_data.drivers if owner.animation_data else ():
            yield from (target.id for variable in curve.driver.variables for target in variable.targets)
    yield from (value for value in scene.values() if isinstance(value, bpy.types.Object))


def _is_reference(user: Any, obj: Any, old: Collection[Any]) -> bool:
    """Whether the user does more with the object than to hold it, as a collection does."""
    if isinstance(user, bpy.types.Scene):
        return obj in _objects_used_by(user)
    return user not in old and not isinstance(user, bpy.types.Collection)


def _bake_s_collections(scene: Any) -> set[Any]:
    """Those that an agent is in without being tied to them. A rigid body is an edit, not a tie."""
    scenes: list[Any] = list(bpy.data.scenes)
    of_physics = (each.rigidbody_world.collection for each in scenes if each.rigidbody_world)
    return {*collections_of(scene).values(), *_holders_in(scene), *of_physics}


def _shown_collections() -> set[Any]:
    """All that are in a scene or that an object instances, unlike those of light linking."""
    roots: list[Any] = [scene.collection for scene in bpy.data.scenes]
    roots += {obj.instance_collection for obj in bpy.data.objects} - {None}
    return {each for root in roots for each in (root, *root.children_recursive)}


def _pass_memberships(obj: Any, successor: Any, users: Iterable[Any], own: set[Any]) -> None:
    """Puts the successor into the artist's collections that the object is in, or was in as an agent."""
    for user in users:
        collection = user.collection if isinstance(user, bpy.types.Scene) else user
        if not isinstance(collection, bpy.types.Collection) or collection in own:
            continue
        place = collection.objects.find(obj.name)
        if place >= 0 or user in _former_homes(obj):
            collection.objects.link(successor)
        if place >= 0:
            state = collection.collection_objects[place].light_linking.link_state
            collection.collection_objects[len(collection.objects) - 1].light_linking.link_state = state


def _holders_in(scene: Any) -> list[Any]:
    return [each for each in scene.collection.children_recursive if _HOLDER in each]


def _keep_placeholders(scene: Any, parts: Mapping[Any, Any], shown: set[Any], own: set[Any]) -> None:
    """Moves old objects to a hidden collection. It is in the scene, so each copy of that has its own."""
    new = [obj for obj in parts if is_baked(obj)]
    if not new:
        return
    if not _holders_in(scene):
        holder = bpy.data.collections.new(_HOLDER_NAME)
        holder[_HOLDER] = holder.hide_render = holder.hide_viewport = True
        scene.collection.children.link(holder)
    holder = _holders_in(scene)[0]
    homes: dict[Any, list[Any]] = defaultdict(list)
    for collection in shown | own - {None}:
        for obj in parts.keys() & set(collection.objects) if collection != holder else ():
            collection.objects.unlink(obj)
            # A scene's own collection cannot be pointed to, but the scene can.
            homes[obj] += [] if collection in own else [_owner_of(collection)]
    for obj in new:
        holder.objects.link(obj)
        mark_part(obj, parts[obj], "")
        obj[_MEMBERSHIPS] = {str(number): home for number, home in enumerate(homes[obj])}
        if _player_part(obj):  # Its cache and its poses are large.
            obj.modifiers.clear()
            obj.data = bpy.data.meshes.new(obj.name)
            mark_baked(obj.data)
    take_out_of_bake(new, _SUFFIX)
    for obj in new:
        unmark_baked(obj)


def _owner_of(collection: Any) -> Any:
    return next((scene for scene in bpy.data.scenes if scene.collection == collection), collection)

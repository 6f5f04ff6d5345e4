"""Finds the agents that something other than the bake refers to."""

from collections.abc import Mapping, Sequence

import bpy
from bpy.types import ID, Key, Object, Scene

from ...blender.bake_marks import is_baked


def tied_roots(scene: Scene, agents: Mapping[Object, Sequence[Object]]) -> set[Object]:
    """Returns the roots of the agents that something is tied to. `agents` has each root's objects."""
    root_of: dict[ID, Object] = {obj: root for root, objects in agents.items() for obj in objects}
    # A scene refers to everything that it shows.
    ignored = {*bpy.data.scenes, *filter(is_baked, bpy.data.collections)}
    tied = {root_of[obj] for obj in scene.collection.objects if obj in root_of}
    for obj, users in bpy.data.user_map(subset=list(root_of)).items():
        for user in users - ignored:
            if root_of.get(user) != root_of[obj] and not _is_agents_own_data(user):
                tied.add(root_of[obj])
    return tied


def _is_agents_own_data(data: ID) -> bool:
    return not isinstance(data, Object) and is_baked(data.user if isinstance(data, Key) else data)

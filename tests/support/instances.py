"""Reads instances back from the evaluated scene, as a renderer does."""

from collections import defaultdict

import bpy
import numpy as np

from .blender import go_to, world_vertices


def instances_on(frame, crowd):
    """By agent, the vertices of each of its instances in world space."""
    go_to(frame)
    agent_of = (
        [each.value for each in crowd.data.attributes["hanibal_agent"].data] if crowd.data.vertices else []
    )
    found = defaultdict(list)
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.is_instance and instance.parent.original == crowd and instance.object.type == "MESH":
            local = np.empty(3 * len(instance.object.data.vertices), np.float32)
            instance.object.data.vertices.foreach_get("co", local)
            matrix = np.array(instance.matrix_world)
            if len(local):
                vertices = local.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
                found[agent_of[instance.persistent_id[1]]].append(vertices)
    return dict(found)


def bodies_on(frame, crowd):
    return {agent: np.concatenate(pieces) for agent, pieces in instances_on(frame, crowd).items()}


def rig_body(top):
    parts = (part for part in top.children_recursive if part.type == "MESH" and not part.hide_render)
    return np.concatenate([np.zeros((0, 3)), *map(world_vertices, parts)])


def farthest_apart(first, second):
    """Of two sets of vertices in any order: how far one of the first can be from all of the second."""
    assert len(first) == len(second)
    some = first[:: 1 + len(first) // 150]
    return np.linalg.norm(some[:, None] - second, axis=2).min(axis=1).max()

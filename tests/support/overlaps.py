"""Finds baked agents whose evaluated meshes intersect."""

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from .blender import evaluated, go_to


def _surface(top):
    """Returns the vertices of an agent in world space, and a function that gives its faces."""
    posed = [evaluated(obj) for obj in top.children_recursive if obj.type == "MESH" and not obj.hide_render]
    vertices = []
    for obj in posed:
        local, matrix = np.empty((len(obj.data.vertices), 3)), np.array(obj.matrix_world)
        obj.data.vertices.foreach_get("co", local.ravel())
        vertices.append(local @ matrix[:3, :3].T + matrix[:3, 3])
    starts = np.cumsum([0, *map(len, vertices)]).tolist()

    def faces():
        return [
            [start + corner for corner in face.vertices]
            for obj, start in zip(posed, starts, strict=False)
            for face in obj.data.polygons
        ]

    return np.concatenate(vertices), faces


def intersecting(tops, frames):
    """Returns (frame, name, name) for each pair of agents whose faces cross."""
    found = []
    for frame in frames:
        go_to(frame)
        bpy.context.view_layer.update()
        surfaces = [_surface(top) for top in tops]
        low, high = (np.array([end(each, axis=0) for each, _ in surfaces]) for end in (np.min, np.max))
        pairs = np.argwhere(np.triu(((low[:, None] < high) & (low < high[:, None])).all(axis=2), 1))
        trees = {
            at: BVHTree.FromPolygons(surfaces[at][0].tolist(), surfaces[at][1]()) for at in np.unique(pairs)
        }
        found += [(frame, tops[a].name, tops[b].name) for a, b in pairs if trees[a].overlap(trees[b])]
    return found

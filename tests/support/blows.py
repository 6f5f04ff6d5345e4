"""Measures blows and handshakes on what Blender evaluates."""

from typing import NamedTuple

import armies
import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from hanibal.hanibal_addon import api

from .blender import go_to, rig_of, world_vertices


class Landing(NamedTuple):
    frame: int
    striker: int
    struck: int
    answer: str
    gap: float  # from the weapon to the victim's mesh, as it answers
    raised: float  # the same a quarter of a second before


def meshes_on(frame, agents):
    """By agent, the vertices and triangles that show on a frame of the recording, as rigs or instances."""
    go_to(bpy.context.scene.frame_start + int(frame))
    graph, pieces = bpy.context.evaluated_depsgraph_get(), {agent: [] for agent in agents}
    if crowd := api.instances():
        agent_of = [each.value for each in crowd.data.attributes["hanibal_agent"].data]
        for each in graph.object_instances:
            is_piece = each.is_instance and each.parent.original == crowd and each.object.type == "MESH"
            if is_piece and (agent := agent_of[each.persistent_id[1]]) in pieces:
                pieces[agent].append(geometry_of(each.object, each.matrix_world))
    tops = api.agents()
    for agent in () if crowd else agents:
        for part in tops[agent].children_recursive:
            if part.type == "MESH" and not part.hide_render:
                pieces[agent].append(geometry_of(posed := part.evaluated_get(graph), posed.matrix_world))
    return {agent: joined(found) for agent, found in pieces.items()}


def geometry_of(obj, matrix):
    mesh, matrix = obj.data, np.array(matrix)
    points, corners = np.empty(3 * len(mesh.vertices), "f"), np.empty(3 * len(mesh.loop_triangles), "i")
    mesh.vertices.foreach_get("co", points)
    mesh.loop_triangles.foreach_get("vertices", corners)
    return points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3], corners.reshape(-1, 3)


def joined(pieces):
    starts = np.cumsum([0, *(len(points) for points, _ in pieces)])
    corners = [each + start for (_, each), start in zip(pieces, starts, strict=False)]
    return np.concatenate([points for points, _ in pieces]), np.concatenate(corners)


def gap_between(points, mesh):
    """From the nearest of some points to a mesh's surface."""
    tree = BVHTree.FromPolygons(mesh[0].tolist(), mesh[1].tolist())
    return min(tree.find_nearest(point)[3] for point in points[:: len(points) // 300 + 1].tolist())


def landings(recording, most=None):
    """A weapon is whatever of the striker has gone farthest in the last quarter of a second."""
    found, blows, span = [], armies.blows(recording), round(recording.fps / 4)
    chosen = [blow for blow in zip(*blows, strict=True) if blow[0] >= span][:most]
    for frame, struck, striker, answer in chosen:
        before, now = (meshes_on(at, (striker, struck)) for at in (frame - span, frame))
        travel = np.linalg.norm(now[striker][0] - before[striker][0], axis=1)
        is_weapon = travel > 0.6 * travel.max()
        gaps = (gap_between(each[striker][0][is_weapon], each[struck]) for each in (now, before))
        found.append(Landing(int(frame), int(striker), int(struck), str(answer), *gaps))
    return found


def flesh_of(top, bone):
    """A rigged agent's vertices that follow a bone, or those under it, on this frame. Props have none."""
    root = rig_of(top).data.bones[bone]
    names, found = {bone, *(each.name for each in root.children_recursive)}, []
    worn = {name for name in names if "slot" not in name}
    for part in (part for part in top.children_recursive if part.type == "MESH" and not part.hide_render):
        groups = {group.index for group in part.vertex_groups if group.name in names}
        shares = [
            sum(each.weight for each in vertex.groups if each.group in groups)
            for vertex in part.data.vertices
        ]
        found.append(world_vertices(part)[(np.array(shares) > 0.5) | (part.parent_bone in worn)])
    return np.concatenate(found)


def room_between(first, second):
    """How far two sets of points are apart along the line between their middles: below 0 if they overlap."""
    way = second.mean(axis=0) - first.mean(axis=0)
    return float(((second @ way).min() - (first @ way).max()) / np.linalg.norm(way))

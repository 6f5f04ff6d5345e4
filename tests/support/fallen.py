"""Bakes falls, and measures them on the evaluated scene."""

from typing import NamedTuple

import numpy as np
from mathutils import kdtree

from hanibal.hanibal_addon import api

from .blender import add_mesh, evaluated, go_to
from .instances import instances_on

TREAD, RISER = 0.3, 0.17


def heights_of(ground, x):
    """The set falls towards +X, from x = 1 on."""
    if ground == "stairs":
        return -RISER * np.clip(np.floor((x - 1) / TREAD) + 1, 0, 12)
    return -0.25 * np.clip(x - 1, 0, None) * (ground == "slope")


def depths_in(ground, points):
    """How far each point is from the open air."""
    x, z = points[:, 0], points[:, 2]
    depths = heights_of(ground, x) - z
    if ground == "stairs":
        to_riser = TREAD - (x - 1) % TREAD
        depths = np.minimum(depths, np.hypot(to_riser, np.clip(heights_of(ground, x + TREAD) - z, 0, None)))
    return depths


def add_set(ground):
    edges = [-30, *(1 + TREAD * np.arange(12)), 30]
    outline = [(x, heights_of(ground, np.array(x + side))) for x in edges for side in (-1e-6, 1e-6)]
    outline = outline[1:-1] if ground == "stairs" else [outline[index] for index in (1, 2, -2)]
    vertices = [(x, y, float(z)) for x, z in outline for y in (-30, 30)]
    faces = [(at, at + 2, at + 3, at + 1) for at in range(0, len(vertices) - 2, 2)]
    return api.add_ground(add_mesh("Set", vertices, faces))


def vertices_of(top):
    found = []
    for part in (
        evaluated(each) for each in top.children_recursive if each.type == "MESH" and not each.hide_render
    ):
        local, matrix = np.empty(3 * len(part.data.vertices), np.float32), np.array(part.matrix_world)
        part.data.vertices.foreach_get("co", local)
        found.append(local.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate([np.zeros((0, 3)), *found])


def vertices_on(frame):
    go_to(frame)
    return list(map(vertices_of, api.agents()))


def joints_of(top):
    """By name, where its bones' heads are, or its objects if it has no bones."""
    rigs = [evaluated(part) for part in top.children_recursive if part.pose]
    bones = {bone.name: (rig.matrix_world @ bone.head)[:] for rig in rigs for bone in rig.pose.bones}
    return bones or {
        part.name.removeprefix(f"{top.name} "): evaluated(part).matrix_world.translation[:]
        for part in top.children_recursive
    }


class Played(NamedTuple):
    """Arrays are times x agents x points x 3."""

    names: list
    joints: np.ndarray
    vertices: np.ndarray


def played(times):
    tops, joints, vertices = api.agents(), [], []
    for time in times:
        go_to(time)
        joints.append([list(joints_of(top).values()) for top in tops])
        vertices.append([vertices_of(top) for top in tops])
    return Played(list(joints_of(tops[0])), np.array(joints), np.array(vertices))


def instanced(frame, crowd=None):
    return {
        agent: np.concatenate(each) for agent, each in instances_on(frame, crowd or api.instances()).items()
    }


def gaps(first, second):
    """How far each of some of the first points is from the nearest of the second."""
    tree = kdtree.KDTree(len(second))
    for index, point in enumerate(second.tolist()):
        tree.insert(point, index)
    tree.balance()
    return np.array([tree.find(point)[2] for point in first[:: 1 + len(first) // 300].tolist()])


def parents_of(character, names):
    """Pairs of a bone and its parent, as indices into the names."""
    rigs = (obj for obj in (character, *character.children_recursive) if obj.pose)
    bones = (bone for rig in rigs for bone in rig.data.bones if bone.parent)
    return [(names.index(bone.name), names.index(bone.parent.name)) for bone in bones]

"""Lists the meshes that a copy of a vehicle's model renders, with its modifiers and instances applied."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Mesh, Object

from ....sim_core.animation.vehicles.search.pieces import ModelMesh
from ....sim_core.base.arrays import Floats, Ints
from ...blender.bake_marks import mark_baked
from ...blender.geometry import corner_vertices, read_array
from ...blender.stubs import mesh_data, not_none
from ...blender.units import transform_points
from ...evaluation.scratch_scene import ScratchScene


class DrawnMesh(NamedTuple):
    part: int  # the index of the part that draws it
    source: Object  # whose settings it has: that part, or an object that the part instances
    mesh: Mesh  # the artist's own if nothing changes it, or else a copy of the result
    matrix: Floats
    is_skinned: bool


def drawn_meshes(
    scratch: ScratchScene, parts: Sequence[Object], is_shown: Sequence[bool], temporary: list[ID]
) -> list[DrawnMesh]:
    """Returns what the shown parts draw in a render's scratch scene, in the order of the parts."""
    numbers = {scratch.shown_copies.get(part, part): at for at, part in enumerate(parts) if is_shown[at]}
    copies, found = dict[int, Mesh](), []
    for instance in scratch.depsgraph.object_instances:
        obj = not_none(instance.object)
        outer = not_none(not_none(instance.parent if instance.is_instance else obj).original)
        if outer not in numbers or not (
            instance.show_self and isinstance(obj.data, Mesh) and obj.data.polygons
        ):
            continue
        source = not_none(obj.original)
        is_own = source.type == "MESH" and (source != outer or not instance.is_instance)
        is_skinned = is_own and source.find_armature() is not None
        if is_own and not (source.modifiers or is_skinned or mesh_data(source).shape_keys):
            mesh = mesh_data(source)
        elif (key := obj.data.as_pointer()) in copies:
            mesh = copies[key]
        else:
            temporary.append(mesh := copies.setdefault(key, bpy.data.meshes.new_from_object(obj)))
            mark_baked(mesh)
        found.append(
            DrawnMesh(numbers[outer], source, mesh, np.array(instance.matrix_world, float), is_skinned)
        )
    return sorted(found, key=lambda each: each.part)


def model_mesh(drawn: DrawnMesh, name: str, declared: str) -> ModelMesh:
    """Returns a mesh as the core surveys it."""
    mesh, source = drawn.mesh, drawn.source
    vertices = transform_points(read_array(mesh.vertices, "co", 3), drawn.matrix)
    triangles = corner_vertices(mesh)[read_array(mesh.loop_triangles, "loops", 3, np.uint32)]
    name = f"{name} {source.parent_bone}" if source.parent_type == "BONE" else name
    if not drawn.is_skinned:
        return ModelMesh(name, vertices, triangles, declared=declared)
    groups, bones = source.vertex_groups.keys(), not_none(not_none(source.find_armature()).pose).bones
    strongest = _strongest_groups(
        mesh, {at for at, group in enumerate(groups) if group in bones}, len(groups)
    )
    return ModelMesh(name, vertices, triangles, strongest, [*groups, ""], declared)


def _strongest_groups(mesh: Mesh, groups: set[int], fallback: int) -> Ints:
    """Returns for each vertex the one of these vertex groups in which it has the most weight."""
    weights = (
        [(each.weight, each.group) for each in vertex.groups if each.group in groups]
        for vertex in mesh.vertices
    )
    return np.array([max(pairs, default=(0, fallback))[1] for pairs in weights])

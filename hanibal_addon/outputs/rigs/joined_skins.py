"""Joins skinned meshes that differ only in their geometry, since each object of a crowd costs memory."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import bmesh
import bpy
from bpy.types import ID, Material, Mesh, Node, Object

from ...blender.stubs import mesh_data, not_none
from ...characters.needed_parts import PARENT_FIELDS, has_physics
from ...characters.posing.copier import copy_of_data
from ..object_settings import object_settings
from ..recolouring.materials import is_recoloured
from ..shader_nodes import all_nodes, default_value, inputs_read_by
from .vertex_groups import empty_groups, is_only_skinned

# What Blender takes for a skinned object and its evaluated copy, apart from the vertices.
_BYTES_PER_OBJECT = 40e3
# For less, agents had better have the artist's own meshes, each as a part that can be picked.
_WORTH_SAVING = 75e6
# A mesh that lacks one of these attributes means by that what the joined mesh's zeros do.
_OPTIONAL_ATTRIBUTES = ("material_index", "sharp_edge", "sharp_face", "uv_seam")
_OBJECT_FIELDS = (*PARENT_FIELDS, "display_type", "add_rest_position_attribute")
_INTERFACE_FIELDS = ("name", "is_active", "show_expanded", "use_pin_to_last")
_WITHIN_OBJECT = ("SUBSURFACE_SCATTERING", "AMBIENT_OCCLUSION", "BEVEL", "SCRIPT")


def joinable_skins(parts: Sequence[Object], candidates: Iterable[int]) -> list[list[int]]:
    """Returns the sets of candidates that render the same as one object. The largest mesh comes first."""
    alike = defaultdict(list)
    skinned = [index for index in sorted(candidates) if is_only_skinned(parts[index])]
    for index in skinned if len(skinned) > 1 else ():
        if _can_be_joined(parts[index]):
            alike[_settings_of(parts[index])].append(index)
    sets = (members for members in alike.values() if len(members) > 1)
    return [sorted(members, key=lambda index: -len(mesh_data(parts[index]).vertices)) for members in sets]


def is_worth_joining(sets: Sequence[Sequence[int]], agent_count: int) -> bool:
    return agent_count * sum(len(members) - 1 for members in sets) * _BYTES_PER_OBJECT >= _WORTH_SAVING


def join_skins(members: Sequence[Object], temporary: list[ID], created: list[ID]) -> Object:
    """Returns a temporary copy of the first member, with a new mesh that holds the meshes of all."""
    temporary.append(joined := members[0].copy())
    joined.data = mesh = copy_of_data(mesh_data(joined), created)
    materials = list(dict.fromkeys(each for member in members for each in _materials_of(member)))
    mesh.materials.clear()
    for material in materials:
        mesh.materials.append(material)
    for slot in joined.material_slots:
        slot.link = "DATA"
    whole: Any = bmesh.new()
    for member in members:
        for name in member.vertex_groups.keys():  # noqa: SIM118 (iterating yields the groups)
            if name not in joined.vertex_groups:
                joined.vertex_groups.new(name=name)
        groups = [joined.vertex_groups[group.name].index for group in member.vertex_groups]
        _append(whole, mesh_data(member), groups, list(map(materials.index, _materials_of(member))))
    whole.to_mesh(mesh)
    whole.free()
    for name in empty_groups(joined):
        joined.vertex_groups.remove(joined.vertex_groups[name])
    return joined


def _append(whole: Any, mesh: Mesh, groups: list[int], slots: list[int]) -> None:
    """Adds a mesh to a BMesh. `groups` and `slots` give its vertex groups and materials their new indices."""
    vertex_count, face_count = len(whole.verts), len(whole.faces)
    whole.from_mesh(mesh)
    for face in whole.faces[face_count:]:
        face.material_index = slots[min(face.material_index, len(slots) - 1)]
    if groups != list(range(len(groups))) and (layer := whole.verts.layers.deform.active):
        for weights in (vertex[layer] for vertex in whole.verts[vertex_count:]):
            moved = [(groups[group], weight) for group, weight in weights.items() if group < len(groups)]
            weights.clear()
            for group, weight in moved:
                weights[group] = weight


def _materials_of(part: Object) -> list[Material | None]:
    return [slot.material for slot in part.material_slots] or [None]


def _can_be_joined(part: Object) -> bool:
    """Tells whether nothing about a skinned mesh depends on its being an object of its own."""
    mesh = mesh_data(part)
    is_driven = any(data.animation_data and data.animation_data.drivers for data in (part, mesh))
    if is_driven or part.constraints or part.hide_render or part.instance_type != "NONE" or has_physics(part):
        return False
    has_own_materials = any(
        slot.link != "DATA" and not is_recoloured(slot.material) for slot in part.material_slots
    )
    if part.parent_type not in ("OBJECT", "BONE") or has_own_materials:
        return False
    materials = list(filter(None, _materials_of(part)))
    inputs = inputs_read_by(materials)
    # EEVEE sorts blended surfaces by object.
    is_blended = any(material.surface_render_method == "BLENDED" for material in materials)
    nodes = (node for material in materials for node in all_nodes(material))
    return not (inputs.generated or inputs.random or is_blended or any(map(_looks_within_object, nodes)))


def _looks_within_object(node: Node) -> bool:
    """Tells whether a shader node may see the rest of its own object, as scattering below a surface does."""
    if node.type == "BSDF_PRINCIPLED":
        weight = node.inputs["Subsurface Weight"]
        return bool(weight.is_linked or default_value(weight))
    if node.type == "OUTPUT_MATERIAL":
        return node.inputs["Volume"].is_linked
    if node.type == "NEW_GEOMETRY":
        return any(node.outputs[name].is_linked for name in ("Pointiness", "Random Per Island"))
    return node.type in _WITHIN_OBJECT


def _settings_of(part: Object) -> Hashable:
    """Returns all that two skinned meshes must have in common to be joined."""
    mesh = mesh_data(part)
    attributes = (each for each in mesh.attributes if not each.name.startswith((".", *_OPTIONAL_ATTRIBUTES)))
    return (
        tuple(getattr(part, name) for name in _OBJECT_FIELDS),
        tuple(row[:] for row in (part.matrix_parent_inverse @ part.matrix_basis)[:]),
        tuple(map(_field_values, (*part.modifiers, not_none(part.lineart)))),
        _custom_properties(part),
        _custom_properties(mesh),
        object_settings(part, part, ()),
        frozenset((each.name, each.domain, each.data_type) for each in attributes),
        mesh.has_custom_normals,
        tuple((layer.name, layer.active, layer.active_render) for layer in mesh.uv_layers),
        (mesh.color_attributes.default_color_name, mesh.color_attributes.active_color_name),
    )


def _field_values(owner: bpy.types.bpy_struct) -> Hashable:
    fields = (field.identifier for field in owner.bl_rna.properties if not field.is_readonly)
    return tuple(getattr(owner, name) for name in fields if name not in _INTERFACE_FIELDS)


def _custom_properties(data: ID) -> Hashable:
    """Returns the artist's custom properties. Before Blender 5, those of add-ons are listed among them."""
    own = ((name, value) for name, value in data.items() if name not in data.bl_rna.properties)
    return frozenset(
        (name, repr(value.to_list() if hasattr(value, "to_list") else value)) for name, value in own
    )

"""Reads what a part of an agent renders at rest, before UsdSkel applies skinning and blend shapes."""

import hashlib
from collections.abc import Hashable
from typing import Any, NamedTuple, cast

import numpy as np
from bpy.types import ID, Curves, Mesh, Modifier, NodesModifier, Object, Scene, ShapeKey

from ....sim_core.base.arrays import Array, Floats, Ints
from ...blender import versions
from ...blender.geometry import read_array
from ...blender.references import references_in, set_reference
from ...blender.stubs import mesh_data, not_none
from ...blender.units import metres_per_unit
from ...characters.posing.curve_mapping import shape_keys_of
from ...evaluation.render_scene import open_render_scene
from ...evaluation.scratch_scene import ScratchScene
from ..instances.geometry_data import generated_of, lasting_copy, layout_of, points_of
from ..instances.rendered_geometry import RenderedItem, RenderReader
from ..shader_nodes import inputs_read_by
from .followers import Skin
from .materials.shader_formulas import attributes_of
from .shapes import ShapeSource

ROOT_JOINT = 0  # a joint above the bones, which carries whatever none of them does

_MIN_WEIGHT = 1e-4  # with a smaller total weight, Blender leaves a vertex at rest


class RestPart(NamedTuple):
    sources: list[ShapeSource]  # each distinct geometry or light
    mesh_index: int | None  # the index of the part's own mesh among those
    influences: tuple[Ints, Floats] | None  # the joints and weights of that mesh
    offsets: dict[str, Array]  # how far each shape key moves its vertices
    placed: list[tuple[int, Floats]]  # the index of each other source, and its matrix in the part's space
    skin: Skin | None  # the surface that those follow


def read_at_rest(
    scene: Scene, original: Object, joints: dict[str, int] | None, created: list[ID]
) -> RestPart:
    """Evaluates a copy of a part with no armature or shape keys applied, and returns what it renders.

    `joints` has the index of each bone that deforms it, if any do. New data is added to `created`.
    """
    instanced = original.children if original.instance_type in ("VERTS", "FACES") else ()
    copies = {obj: _rest_copy(obj, created) for obj in (original, hair_surface(original), *instanced) if obj}
    for copy in copies.values():
        for data in (copy, not_none(copy.data)) if hair_surface(copy) else (copy,) if len(copies) > 1 else ():
            for reference in [link for link in references_in(data) if link.target in copies]:
                set_reference(data, reference.path, copies[cast(Object, reference.target)])
    part, name = copies[original], not_none(original.data or original.instance_collection).name
    with open_render_scene(scene, copies.values()) as scratch:
        scratch.go_to(0)
        to_part = np.linalg.pinv(np.array(scratch.evaluated(part).matrix_world))
        numbers: dict[Hashable, int] = {}
        sources, mesh_index, placed = list[ShapeSource](), None, []
        for item in RenderReader(scratch).items_of([part]):
            number = numbers.setdefault((item.data, item.materials), len(numbers))
            if number == len(sources):
                source = _shape_source(name, item, metres_per_unit(scene), created)
                sources.append(source._replace(attributes=attributes_of(original), matrix=item.matrix))
            if item.is_own and item.data.id_type == "MESH" and mesh_index is None:
                mesh_index = number
            else:
                placed.append((number, to_part @ item.matrix))
        skin = _skin_of(scratch, hair_surface(part) or part, joints, to_part) if joints and placed else None
        if mesh_index is None:
            return RestPart(sources, None, None, {}, placed, skin)
        influences = None if joints is None else _influences(part, _evaluated_mesh(scratch, part), joints)
        offsets = _shape_key_offsets(scratch, part, points_of(sources[mesh_index].data))
        return RestPart(sources, mesh_index, influences, offsets, placed, skin)


def hair_surface(part: Object) -> Object | None:
    """Returns the mesh object that hair curves are deformed with, or None."""
    is_attached = part.type == "CURVES" and part.modifiers and part.parent_type != "BONE"
    return cast(Curves, part.data).surface if is_attached else None


def rest_key(part: Object) -> Hashable:
    """Returns a value that is equal for parts that look alike at rest."""
    slots = (slot.material for slot in part.material_slots)
    particles = (system.settings for system in part.particle_systems)
    modifiers = map(_modifier_key, part.modifiers)
    return _data_key(part.data), part.instance_collection, *slots, *particles, *modifiers


def _data_key(data: ID | None) -> Hashable:
    """Returns a value that is equal for equal object data.

    Mostly that is the data itself. But each agent has its own copy of a mesh whose shape keys move, and of
    hair that lies on a surface, so those are compared by content.
    """
    key = data.shape_keys if isinstance(data, Mesh) else None
    if data is None or not (key or isinstance(data, Curves)):
        return data
    blocks = key.key_blocks if key else ()
    arrays = [points_of(data), *(read_array(block.data, "co", 3) for block in blocks)]
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()
    return digest, layout_of(data, (), None), *(block.name for block in blocks)


def _modifier_key(modifier: Modifier) -> Hashable:
    """Returns a value that is equal for modifiers with equal settings, whichever objects they point to."""
    if modifier.type == "ARMATURE":
        return None
    rna: Any = modifier.bl_rna
    fields = (field for field in rna.properties if not field.is_readonly)
    plain = (field for field in fields if field.type in ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING"))
    values = [getattr(modifier, field.identifier) for field in plain]
    inputs = versions.modifier_inputs(modifier).values() if isinstance(modifier, NodesModifier) else ()
    values += [value for value in inputs if not isinstance(value, Object)]
    return modifier.type, getattr(modifier, "node_group", None), *map(_hashable, values)


def _hashable(value: Any) -> Hashable:
    return value if isinstance(value, ID) else tuple(np.ravel(value).astype(str).tolist())


def _rest_copy(original: Object, created: list[ID]) -> Object:
    """Returns a copy of a part with no animation or armature, and with its shape keys at zero."""
    created.append(part := original.copy())
    if shape_keys_of(part) or hair_surface(part):
        created.append(data := not_none(part.data).copy())
        part.data = data
    part.hide_render = part.show_only_shape_key = False
    part.animation_data_clear()
    if part.parent_type == "ARMATURE":
        part.parent_type = "OBJECT"
    for modifier in [other for other in part.modifiers if other.type == "ARMATURE"]:
        part.modifiers.remove(modifier)
    for block in _relative_shape_keys(part):
        not_none(shape_keys_of(part)).animation_data_clear()
        block.slider_min, block.slider_max, block.value = 0, 1, 0
    return part


def _relative_shape_keys(part: Object) -> list[ShapeKey]:
    key = shape_keys_of(part)
    return key.key_blocks[1:] if key and key.use_relative else []  # The first is the basis.


def _shape_source(name: str, item: RenderedItem, metres: float, created: list[ID]) -> ShapeSource:
    """Returns a source that outlasts the evaluation. `metres` is the length of the scene's unit."""
    mesh = item.data if isinstance(item.data, Mesh) and inputs_read_by(item.materials).generated else None
    metres *= float(np.linalg.norm(item.matrix[:3, :3], axis=0).max())
    created.append(data := lasting_copy(item.data))
    return ShapeSource(name, data, item.materials, metres, generated_of(mesh) if mesh else None)


def _skin_of(scratch: ScratchScene, owner: Object, joints: dict[str, int], to_part: Floats) -> Skin | None:
    """Returns the weighted surface that hair and instances follow, or None if `owner` is no mesh."""
    if owner.type != "MESH":
        return None
    mesh = _evaluated_mesh(scratch, owner)
    # Geometry nodes may have left nothing of the mesh that they put their instances on.
    mesh = mesh if len(mesh.polygons) else mesh_data(owner)
    matrix = to_part @ np.array(scratch.evaluated(owner).matrix_world)
    return Skin(mesh, matrix, *_influences(owner, mesh, joints))


def _shape_key_offsets(scratch: ScratchScene, part: Object, rest: Floats) -> dict[str, Array]:
    """Returns how far each shape key moves the vertices, by its name.

    Each key is evaluated, which takes in its vertex group, its relative key and the modifiers.
    """
    offsets = {}
    for block in _relative_shape_keys(part):
        block.value = 1
        points = points_of(_evaluated_mesh(scratch, part))
        block.value = 0
        if len(points) == len(rest) and (points != rest).any():
            offsets[block.name] = points - rest
    return offsets


def _evaluated_mesh(scratch: ScratchScene, part: Object) -> Mesh:
    scratch.go_to(0)
    return scratch.evaluated(part).to_mesh(preserve_all_data_layers=True, depsgraph=scratch.depsgraph)


def _influences(part: Object, mesh: Mesh, joints: dict[str, int]) -> tuple[Ints, Floats]:
    """Returns the joints that move each vertex, and their weights. Both are vertices x influences."""
    joint_of_group = {group.index: joints[group.name] for group in part.vertex_groups if group.name in joints}
    influences = []
    for vertex in mesh.vertices:
        members = (member for member in vertex.groups if member.group in joint_of_group)
        pairs = [(member.weight, joint_of_group[member.group]) for member in members]
        is_moved = sum(weight for weight, _ in pairs) > _MIN_WEIGHT
        heaviest_first = sorted((pair for pair in pairs if pair[0]), reverse=True)
        influences.append(heaviest_first if is_moved else [(1, ROOT_JOINT)])
    width = max(map(len, influences))
    table = np.array([pairs + [(0, ROOT_JOINT)] * (width - len(pairs)) for pairs in influences], float)
    return table[..., 1].astype(np.int32), table[..., 0] / table[..., 0].sum(axis=1, keepdims=True)

"""Reads what a part of an agent renders at rest: without all that UsdSkel will do to it."""

import hashlib
from collections.abc import Hashable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....sim_core.base.arrays import Array, Floats, Ints
from ...blender import versions
from ...blender.geometry import column
from ...blender.references import point, references_in
from ...blender.units import metres_per_unit
from ...evaluation.render_scene import render_bench
from ...evaluation.scratch_scene import Workbench
from ..instances.pose_storage import layout_of
from ..instances.rendered_geometry import Drawn, Viewer, generated_of, lasting_copy, points_of
from ..instances.shader_inputs import inputs_read_by
from .extra_geometry import Skin
from .materials.shader_colours import attributes_of
from .shapes import Source

ROOT = 0  # a joint above the bones, which carries whatever none of them does

_LEAST_WEIGHT = 1e-4  # with less in all, Blender leaves a vertex at rest


class RestPart(NamedTuple):
    sources: list[Source]  # each distinct geometry or light
    own: int | None  # the index of the part's own mesh among those
    influences: tuple[Ints, Floats] | None  # the joints and weights of that mesh
    offsets: dict[str, Array]  # how far each shape key moves its vertices
    placed: list[tuple[int, Floats]]  # the index of each other thing, and its matrix in the part's space
    skin: Skin | None  # which those follow


def read_at_rest(scene: Any, original: Any, joints: dict[str, int] | None, made: list[Any]) -> RestPart:
    """`joints` has the index of each bone that deforms it, if any do. Its new data is added to `made`."""
    instanced = original.children if original.instance_type in ("VERTS", "FACES") else ()
    copies = {obj: _at_rest(obj, made) for obj in filter(None, (original, surface_of(original), *instanced))}
    for copy in copies.values():
        for data in (copy, copy.data) if surface_of(copy) else (copy,) if len(copies) > 1 else ():
            for reference in [each for each in references_in(data) if each.target in copies]:
                point(data, reference.path, copies[reference.target])
    part, name = copies[original], (original.data or original.instance_collection).name
    with render_bench(scene, copies.values()) as bench:
        bench.go_to(0)
        to_part = np.linalg.pinv(np.array(bench.evaluated(part).matrix_world))
        numbers: dict[Hashable, int] = {}
        sources, own, placed = list[Source](), None, []
        for each in Viewer(bench).drawn_by([part]):
            number = numbers.setdefault((each.data, each.materials), len(numbers))
            if number == len(sources):
                source = _source(name, each, metres_per_unit(scene), made)
                sources.append(source._replace(attributes=attributes_of(original), matrix=each.matrix))
            if each.is_own and each.data.id_type == "MESH" and own is None:
                own = number
            else:
                placed.append((number, to_part @ each.matrix))
        skin = _skin(bench, surface_of(part) or part, joints, to_part) if joints and placed else None
        if own is None:
            return RestPart(sources, None, None, {}, placed, skin)
        influences = None if joints is None else _influences(part, _evaluated_mesh(bench, part), joints)
        return RestPart(
            sources, own, influences, _offsets(bench, part, points_of(sources[own].data)), placed, skin
        )


def surface_of(part: Any) -> Any:
    """Returns the mesh object that hair curves are deformed with, or None."""
    is_attached = part.type == "CURVES" and part.modifiers and part.parent_type != "BONE"
    return part.data.surface if is_attached else None


def identity_of(part: Any) -> Hashable:
    """Returns a value that is equal for parts that look alike at rest."""
    slots = (slot.material for slot in part.material_slots)
    particles = (system.settings for system in part.particle_systems)
    return _content(part.data), part.instance_collection, *slots, *particles, *map(_settings, part.modifiers)


def _content(data: Any) -> Hashable:
    """Agents have each their own copy of a mesh whose shape keys move, and of hair that lies on a surface."""
    is_shaped = isinstance(data, bpy.types.Mesh) and data.shape_keys
    if not (is_shaped or isinstance(data, bpy.types.Curves)):
        return data
    blocks = data.shape_keys.key_blocks if is_shaped else ()
    arrays = [points_of(data), *(column(block.data, "co", 3) for block in blocks)]
    digest = hashlib.sha256(b"".join(each.tobytes() for each in arrays)).digest()
    return digest, layout_of(data, (), None), *(block.name for block in blocks)


def _settings(modifier: Any) -> Hashable:
    if modifier.type == "ARMATURE":
        return None
    fields = (each for each in modifier.bl_rna.properties if not each.is_readonly)
    plain = (each for each in fields if each.type in ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING"))
    values = [getattr(modifier, each.identifier) for each in plain]
    inputs = versions.inputs_of(modifier).values() if modifier.type == "NODES" else ()
    values += [each for each in inputs if not isinstance(each, bpy.types.Object)]
    return modifier.type, getattr(modifier, "node_group", None), *map(_hashable, values)


def _hashable(value: Any) -> Hashable:
    return value if isinstance(value, bpy.types.ID) else tuple(np.ravel(value).astype(str).tolist())


def _at_rest(original: Any, made: list[Any]) -> Any:
    """Returns a copy that is stripped of all that UsdSkel will do."""
    made.append(part := original.copy())
    if getattr(part.data, "shape_keys", None) or surface_of(part):
        made.append(data := part.data.copy())
        part.data = data
    part.hide_render = part.show_only_shape_key = False
    part.animation_data_clear()
    if part.parent_type == "ARMATURE":
        part.parent_type = "OBJECT"
    for modifier in [each for each in part.modifiers if each.type == "ARMATURE"]:
        part.modifiers.remove(modifier)
    for block in _blocks(part.data):
        part.data.shape_keys.animation_data_clear()
        block.slider_min, block.slider_max, block.value = 0, 1, 0
    return part


def _blocks(data: Any) -> list[Any]:
    key = getattr(data, "shape_keys", None)
    return key.key_blocks[1:] if key and key.use_relative else []


def _source(name: str, drawn: Drawn, metres: float, made: list[Any]) -> Source:
    needs_generated = drawn.data.id_type == "MESH" and inputs_read_by(drawn.materials).generated
    metres *= float(np.linalg.norm(drawn.matrix[:3, :3], axis=0).max())
    made.append(data := lasting_copy(drawn.data))
    return Source(name, data, drawn.materials, metres, generated_of(drawn.data) if needs_generated else None)


def _skin(bench: Workbench, owner: Any, joints: dict[str, int], to_part: Floats) -> Skin | None:
    if owner.type != "MESH":
        return None
    mesh = _evaluated_mesh(bench, owner)
    # Geometry nodes may have left nothing of the mesh that they put their instances on.
    mesh = mesh if len(mesh.polygons) else owner.data
    matrix = to_part @ np.array(bench.evaluated(owner).matrix_world)
    return Skin(mesh, matrix, *_influences(owner, mesh, joints))


def _offsets(bench: Workbench, part: Any, rest: Floats) -> dict[str, Array]:
    """Each key is evaluated, which takes in its vertex group, its relative key and the modifiers."""
    found = {}
    for block in _blocks(part.data):
        block.value = 1
        points = points_of(_evaluated_mesh(bench, part))
        block.value = 0
        if len(points) == len(rest) and (points != rest).any():
            found[block.name] = points - rest
    return found


def _evaluated_mesh(bench: Workbench, part: Any) -> Any:
    bench.go_to(0)
    return bench.evaluated(part).to_mesh(preserve_all_data_layers=True, depsgraph=bench.depsgraph)


def _influences(part: Any, mesh: Any, joints: dict[str, int]) -> tuple[Ints, Floats]:
    """Returns the joints that move each vertex, and their weights. Both are vertices x influences."""
    joint_of_group = {group.index: joints[group.name] for group in part.vertex_groups if group.name in joints}
    influences = []
    for vertex in mesh.vertices:
        own = [
            (each.weight, joint_of_group[each.group])
            for each in vertex.groups
            if each.group in joint_of_group
        ]
        is_moved = sum(weight for weight, _ in own) > _LEAST_WEIGHT
        influences.append(
            sorted((each for each in own if each[0]), reverse=True) if is_moved else [(1, ROOT)]
        )
    width = max(map(len, influences))
    table = np.array([own + [(0, ROOT)] * (width - len(own)) for own in influences], float)
    return table[..., 1].astype(np.int32), table[..., 0] / table[..., 0].sum(axis=1, keepdims=True)

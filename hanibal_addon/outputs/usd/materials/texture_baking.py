"""Bakes procedural textures into images with Cycles, since a UsdPreviewSurface has no such nodes."""

import itertools
from collections.abc import Sequence
from typing import Any, Literal, cast

import bpy
import numpy as np
from bpy.types import ID, Image, Material, Object, ShaderNodeOutputMaterial

from .....sim_core.base.arrays import Bools
from ....blender import versions
from ....blender.geometry import read_array
from ....blender.hidden_data import get_column
from ....blender.node_builder import Inputs, NodeBuilder
from ....blender.stubs import mesh_data, not_none
from ...instances.geometry_data import GENERATED, write_attribute
from ...instances.instance_materials import InstanceMaterials
from ...shader_nodes import link_into, new_node
from ..stage.blender_exporter import operator_scene
from .input_plans import ALPHA, material_output, plan_inputs

BAKED_UV_MAP = "baked_st"

BakedImages = dict[Material, dict[str, Image]]  # by material, and by the name of its input

_PIXELS_PER_METRE, _IMAGE_SIZES, _MARGIN = 512, (64, 2048), 4
_MAX_UV_MAPS = 8  # Blender's limit for a mesh
_UV_COVERAGE = 0.5  # the share of an image that the faces take up


def bake_textures(
    obj: Object, slots: Sequence[Material | None], metres: float, created: list[ID]
) -> BakedImages:
    """Bakes the materials' inputs that need it, adds a UV map for them, and returns the images.

    The mesh must have the attribute GENERATED if that is read. `metres` is its unit's length in the shot.
    """
    mesh = mesh_data(obj)
    slot_of = read_array(mesh.polygons, "material_index", 1, np.int32).ravel().clip(0, max(len(slots) - 1, 0))
    used = dict.fromkeys(slots[slot] for slot in (np.unique(slot_of) if slots else ()))
    passes_of = {material: passes for material in used if material and (passes := _bake_passes(material))}
    has_cycles = "cycles" in not_none(bpy.context.preferences).addons
    if not passes_of or len(mesh.uv_layers) == _MAX_UV_MAPS or not has_cycles:
        return {}
    is_baked = np.array([material in passes_of for material in slots])[slot_of]
    area = read_array(mesh.polygons, "area", 1).ravel()[is_baked].sum()
    size = int(np.clip(_PIXELS_PER_METRE * metres * np.sqrt(area / _UV_COVERAGE), *_IMAGE_SIZES))
    images, copies = {}, InstanceMaterials((), created)
    stored = frozenset({GENERATED} & set(mesh.attributes.keys()))
    with operator_scene([obj]) as scene:
        _unwrap(obj, is_baked, 2 * _MARGIN / size, created)
        settings: Any = scene  # Blender's stubs do not know of Cycles.
        settings.render.engine, settings.cycles.samples, settings.cycles.use_denoising = "CYCLES", 1, False
        for name, kind in dict.fromkeys(itertools.chain(*passes_of.values())):
            label = f"Baked {name.lower()}"
            image = bpy.data.images.new(label, size, size, alpha=name == ALPHA, is_data="Color" not in name)
            created.append(image)
            mesh.materials.clear()
            for material in slots:
                is_wanted = material in passes_of and (name, kind) in passes_of[material]
                shown = copies.for_instances(material, stored) if is_wanted else None
                mesh.materials.append(_bake_material(shown, name, image, created))
            mesh.polygons.foreach_set("material_index", slot_of)
            with bpy.context.temp_override(active_object=obj, object=obj, selected_objects=[obj]):
                obj.select_set(True)
                bpy.ops.object.bake(
                    type=kind,
                    pass_filter={"COLOR"},
                    margin=_MARGIN,
                    margin_type="EXTEND",
                    uv_layer=BAKED_UV_MAP,
                )
            if name == ALPHA:
                _copy_red_to_alpha(image)
            images[name, kind] = image
    return {material: {key[0]: images[key] for key in passes} for material, passes in passes_of.items()}


def _bake_passes(material: Material) -> list[tuple[str, Literal["DIFFUSE", "EMIT"]]]:
    """Returns the name of each input that needs baking, with the type of bake."""
    sockets = {name: plan.socket for name, plan in plan_inputs(material).items() if plan.needs_baking}
    return [(name, "DIFFUSE" if socket.type == "SHADER" else "EMIT") for name, socket in sockets.items()]


def _copy_red_to_alpha(image: Image) -> None:
    """Copies red into the alpha channel, from which Blender's exporter reads opacity."""
    stored: Any = image.pixels  # Blender's stubs take it for one float.
    pixels = np.empty(len(stored), np.float32)
    stored.foreach_get(pixels)
    pixels[3::4] = pixels[::4]
    stored.foreach_set(pixels)


def _unwrap(obj: Object, is_baked: Bools, margin: float, created: list[ID]) -> None:
    """Adds BAKED_UV_MAP for the baked faces, with seams between faces that look along different axes."""
    mesh = mesh_data(obj)
    normals = read_array(mesh.polygons, "normal", 3)
    corners = read_array(mesh.polygons, "loop_total", 1, np.int32).ravel()
    side = np.repeat(np.hstack([normals, -normals]).argmax(axis=1), corners)
    sides = np.zeros((len(mesh.edges), 6), bool)
    sides[read_array(mesh.loops, "edge_index", 1, np.int32).ravel(), side] = True
    created.append(charts := mesh.copy())
    write_attribute(charts, "hanibal_seam", "BOOLEAN", "EDGE", sides.sum(axis=1) > 1)
    write_attribute(charts, "hanibal_chosen", "BOOLEAN", "FACE", is_baked)
    tree = NodeBuilder("Hanibal unwrap", created)
    seams, chosen = (tree.attribute(f"hanibal_{name}", "BOOLEAN") for name in ("seam", "chosen"))
    uvs = tree.output("GeometryNodeUVUnwrap", {"Selection": chosen, "Seam": seams, "Margin": margin / 2})
    inputs: Inputs = {0: tree.output("NodeGroupInput"), "Name": BAKED_UV_MAP, "Value": uvs}
    with_uvs = tree.output("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT2", domain="CORNER")
    tree.finish_as_modifier(obj, with_uvs)
    obj.data = charts
    values = get_column(mesh_data(obj.evaluated_get(bpy.context.evaluated_depsgraph_get())), BAKED_UV_MAP)
    obj.modifiers.clear()
    obj.data = mesh
    # Were this the mesh's only UV map, it would be the one that renders, which is exported as "st".
    for name in ([] if mesh.uv_layers else ["UVMap"]) + [BAKED_UV_MAP]:
        mesh.uv_layers.new(name=name, do_init=False)
    mesh.uv_layers[BAKED_UV_MAP].uv.foreach_set("vector", values.ravel())


def _bake_material(material: Material | None, name: str, image: Image, created: list[ID]) -> Material:
    """Returns a copy of a material that shows only this input and bakes into the image, or a blank one."""
    created.append(copy := material.copy() if material else bpy.data.materials.new(".Hanibal unbaked"))
    tree = versions.shader_tree(copy)
    if material:
        output = not_none(material_output(copy))
        cast(ShaderNodeOutputMaterial, output).target = "ALL"
        link = not_none(link_into(plan_inputs(copy)[name].socket))
        tree.links.new(link.from_socket, output.inputs["Surface"])
    tree.nodes.active = new_node(tree, "ShaderNodeTexImage", image=image, select=True)
    return copy

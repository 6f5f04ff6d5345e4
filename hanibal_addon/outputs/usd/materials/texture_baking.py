"""Bakes procedural textures into images with Cycles, since a UsdPreviewSurface has no such nodes."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from .....sim_core.base.arrays import Bools
from ....blender import versions
from ....blender.geometry import column
from ....blender.node_builder import Tree
from ...instances.materials import GENERATED, Materials
from ..stage.blender_exporter import scratch_scene
from .shader_colours import link_into
from .shader_inputs import ALPHA, feeds_of, output_of

BAKED_UV_MAP = "baked_st"

_PIXELS_A_METRE, _IMAGE_SIZES, _MARGIN = 512, (64, 2048), 4
_MOST_UV_MAPS = 8  # that Blender lets a mesh have
_FILLED = 0.5  # the share of an image that the faces take up


def bake_textures(
    obj: Any, slots: Sequence[Any], metres: float, made: list[Any]
) -> dict[Any, dict[str, Any]]:
    """Returns the images of each material that needs any, by its inputs' names, and gives the mesh a UV map.

    The mesh has the attribute GENERATED if that is read. `metres` is the length of its unit in the shot.
    """
    mesh = obj.data
    slot_of = column(mesh.polygons, "material_index", 1, np.int32).ravel().clip(0, max(len(slots) - 1, 0))
    needs = {
        material: passes
        for material in dict.fromkeys(slots[slot] for slot in (np.unique(slot_of) if slots else ()))
        if material and (passes := _passes_for(material))
    }
    preferences: Any = bpy.context.preferences
    if not needs or len(mesh.uv_layers) == _MOST_UV_MAPS or "cycles" not in preferences.addons:
        return {}
    is_baked = np.array([material in needs for material in slots])[slot_of]
    area = column(mesh.polygons, "area", 1).ravel()[is_baked].sum()
    size = int(np.clip(_PIXELS_A_METRE * metres * np.sqrt(area / _FILLED), *_IMAGE_SIZES))
    images, copies = {}, Materials((), made)
    stored = frozenset({GENERATED} & set(mesh.attributes.keys()))
    with scratch_scene([obj]) as scene:
        _unwrap(obj, is_baked, 2 * _MARGIN / size, made)
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
        for name, kind in dict.fromkeys(each for passes in needs.values() for each in passes):
            image = bpy.data.images.new(
                f"Baked {name.lower()}", size, size, alpha=name == ALPHA, is_data="Color" not in name
            )
            made.append(image)
            mesh.materials.clear()
            for material in slots:
                own = (
                    copies.for_instances(material, stored)
                    if (name, kind) in needs.get(material, ())
                    else None
                )
                mesh.materials.append(_showing(own, name, image, made))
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
    return {material: {name: images[name, kind] for name, kind in own} for material, own in needs.items()}


def _passes_for(material: Any) -> list[tuple[str, Any]]:
    """Returns the name of each input that needs baking, with the type of bake."""
    feeds = feeds_of(material).items()
    return [
        (name, "DIFFUSE" if feed.socket.type == "SHADER" else "EMIT")
        for name, feed in feeds
        if feed.needs_baking
    ]


def _copy_red_to_alpha(image: Any) -> None:
    """Blender's exporter reads opacity from the alpha channel."""
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    pixels[3::4] = pixels[::4]
    image.pixels.foreach_set(pixels)


def _unwrap(obj: Any, is_baked: Bools, margin: float, made: list[Any]) -> None:
    """Adds the UV map. Its seams lie between faces that look along different axes."""
    mesh = obj.data
    normals, corners = (
        column(mesh.polygons, "normal", 3),
        column(mesh.polygons, "loop_total", 1, np.int32).ravel(),
    )
    side = np.repeat(np.hstack([normals, -normals]).argmax(axis=1), corners)
    sides = np.zeros((len(mesh.edges), 6), bool)
    sides[column(mesh.loops, "edge_index", 1, np.int32).ravel(), side] = True
    made.append(charts := mesh.copy())
    charts.attributes.new("hanibal_seam", "BOOLEAN", "EDGE").data.foreach_set("value", sides.sum(axis=1) > 1)
    charts.attributes.new("hanibal_chosen", "BOOLEAN", "FACE").data.foreach_set("value", is_baked)
    tree = Tree("Hanibal unwrap", made)
    seams, chosen = (tree.attribute(f"hanibal_{name}", "BOOLEAN") for name in ("seam", "chosen"))
    places = tree.call("GeometryNodeUVUnwrap", {"Selection": chosen, "Seam": seams, "Margin": margin / 2})
    inputs: dict[Any, Any] = {0: tree.call("NodeGroupInput"), "Name": BAKED_UV_MAP, "Value": places}
    tree.put_on(
        obj, tree.call("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT2", domain="CORNER")
    )
    obj.data = charts
    unwrapped = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    values = column(unwrapped.attributes[BAKED_UV_MAP].data, "vector", 2)
    obj.modifiers.clear()
    obj.data = mesh
    # Were this the mesh's only UV map, it would be the one that renders, which is exported as "st".
    for name in ([] if mesh.uv_layers else ["UVMap"]) + [BAKED_UV_MAP]:
        mesh.uv_layers.new(name=name, do_init=False)
    mesh.uv_layers[BAKED_UV_MAP].uv.foreach_set("vector", values.ravel())


def _showing(material: Any, name: str, image: Any, made: list[Any]) -> Any:
    """Returns a copy that shows only this input, and is baked into the image. None gives a blank one."""
    made.append(copy := material.copy() if material else bpy.data.materials.new(".Hanibal unbaked"))
    tree = versions.shader_tree(copy)
    if material:
        output = output_of(copy)
        output.target = "ALL"
        tree.links.new(link_into(feeds_of(copy)[name].socket).from_socket, output.inputs["Surface"])
    tree.nodes.active = target = tree.nodes.new("ShaderNodeTexImage")
    target.image, target.select = image, True
    return copy

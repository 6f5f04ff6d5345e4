"""Meshes, hair, points and lights as prims of the library. Blender's own exporter writes them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from pxr import UsdGeom, UsdLux, UsdShade, Vt

from ....sim_core.base.arrays import Array, Floats
from ...blender.geometry import column
from ..instances.materials import GENERATED
from ..instances.rendered_geometry import is_geometry
from .materials.preview_surface import Layers, Materials
from .materials.shader_colours import OBJECT_COLOUR
from .materials.texture_baking import bake_textures
from .stage.blender_exporter import exported
from .stage.document import Document


class Source(NamedTuple):
    """Something to write. Its data is not changed."""

    name: str
    data: Any
    slots: Sequence[Any]  # the material, or None, for each material index
    metres: float | None = None  # the length of its unit in the shot; None leaves its textures unbaked
    generated: Floats | None = None  # the Generated coordinates of a mesh, if its materials read them
    attributes: Mapping[str, Any] = {}  # those of an agent, with which its textures are baked
    matrix: Floats | None = None  # its place in the world on frame 0, for textures that depend on that


def write_shapes(document: Document, materials: Materials, sources: Sequence[Source]) -> list[Any]:
    """Returns a new prim for each, or None where Blender exports nothing."""
    made: list[Any] = []
    try:
        objects = [_object_for(source, number, made) for number, source in enumerate(sources)]
        layers = [_layers_of(obj.data) for obj in objects]
        images = [
            bake_textures(obj, source.slots, source.metres, made)
            if source.metres and obj.type == "MESH"
            else {}
            for obj, source in zip(objects, sources, strict=True)
        ]
        for obj in objects:
            if is_geometry(obj.data) and GENERATED in obj.data.attributes:
                obj.data.attributes.remove(obj.data.attributes[GENERATED])
        prims = _exported_prims(document, objects, [source.name for source in sources])
        for prim, source, own, baked in zip(prims, sources, layers, images, strict=True):
            if prim and prim.IsA(UsdGeom.Mesh):
                write_pose(prim, source.data)
                UsdGeom.Mesh(prim).CreateDoubleSidedAttr().Set(True)
            if prim and source.slots:
                _bind(document, prim, source, materials, own, baked)
        return prims
    finally:
        bpy.data.batch_remove(made)


def write_pose(prim: Any, mesh: Any) -> None:
    """Sets the points of a Mesh prim, and all that follows from them."""
    for attribute, values in zip(pose_attributes(prim, mesh), pose_values(mesh), strict=True):
        attribute.Set(Vt.Vec3fArray.FromNumpy(values))


def pose_attributes(prim: Any, mesh: Any) -> list[Any]:
    """Returns the attributes of a Mesh prim that take `pose_values`."""
    target = UsdGeom.Mesh(prim)
    target.SetNormalsInterpolation("vertex" if mesh.normals_domain == "POINT" else "faceVarying")
    return [target.CreatePointsAttr(), target.CreateExtentAttr(), target.CreateNormalsAttr()]


def pose_values(mesh: Any) -> list[Array]:
    """Returns a mesh's points, the corners of its bounding box, and its normals."""
    points = column(mesh.vertices, "co", 3)
    normals = mesh.vertex_normals if mesh.normals_domain == "POINT" else mesh.corner_normals
    return [points, np.array([points.min(axis=0), points.max(axis=0)]), column(normals, "vector", 3)]


def _object_for(source: Source, number: int, made: list[Any]) -> Any:
    made.append(data := source.data.copy())
    made.append(obj := bpy.data.objects.new(f"Hanibal_shape_{number}", data))
    data.animation_data_clear()
    if source.matrix is not None:
        obj.matrix_world = source.matrix.T.tolist()
    for name, value in source.attributes.items():
        obj[name] = value
    obj.color[:3] = source.attributes.get(OBJECT_COLOUR, obj.color[:3])
    if source.generated is not None:
        attribute = data.attributes.new(GENERATED, "FLOAT_VECTOR", "POINT")
        attribute.data.foreach_set("vector", source.generated.astype(np.float32).ravel())
    return obj


def _exported_prims(document: Document, objects: Sequence[Any], names: Sequence[str]) -> list[Any]:
    with exported(objects, with_materials=False) as stage:
        found = {
            prim.GetParent().GetName(): prim
            for prim in stage.Traverse()
            if prim.IsA(UsdGeom.PointBased) or prim.HasAPI(UsdLux.LightAPI)
        }
        own = (found.get(obj.name.replace(".", "_")) for obj in objects)
        return [
            prim and document.copy_in(document.library, name, prim)
            for prim, name in zip(own, names, strict=True)
        ]


def _layers_of(data: Any) -> Layers:
    if data.id_type != "MESH":
        return Layers()
    uv_map = next((layer.name for layer in data.uv_layers if layer.active_render), Layers().uv_map)
    return Layers(uv_map, data.color_attributes.default_color_name)


def _bind(
    document: Document, prim: Any, source: Source, materials: Materials, layers: Layers, baked: dict[Any, Any]
) -> None:
    slots, indices = source.slots, source.data.attributes.get("material_index")
    slot_of = column(indices.data, "value", 1, np.int32).ravel() if indices else np.zeros(1, np.int32)
    slot_of = slot_of.clip(0, len(slots) - 1)
    # Only a mesh can have several materials.
    used = np.unique(slot_of).tolist() if prim.IsA(UsdGeom.Mesh) else [int(np.bincount(slot_of).argmax())]
    # Importers give faces that are in no subset the material of the first.
    for slot in (slot for slot in used if slots[slot] or len(used) > 1):
        own, owner = slots[slot], prim
        material = materials.written(own, layers, baked.get(own, {})) if own else materials.plain()
        if len(used) > 1:
            owner = document.define(prim, material.GetPrim().GetMetadata("displayName"), "GeomSubset")
            subset = UsdGeom.Subset(owner)
            subset.CreateElementTypeAttr(UsdGeom.Tokens.face)
            subset.CreateFamilyNameAttr(UsdShade.Tokens.materialBind)
            subset.CreateIndicesAttr(Vt.IntArray.FromNumpy(np.flatnonzero(slot_of == slot).astype(np.int32)))
        UsdShade.MaterialBindingAPI.Apply(owner).Bind(material)
    if len(used) > 1:
        UsdShade.MaterialBindingAPI.Apply(prim).SetMaterialBindSubsetsFamilyType(
            UsdGeom.Tokens.nonOverlapping
        )

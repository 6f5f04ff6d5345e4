"""Writes meshes, hair, points and lights as prims of the library, through Blender's own exporter."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh, Object
from pxr import Usd, UsdGeom, UsdLux, UsdShade, Vt

from ....sim_core.base.arrays import Array, Floats
from ...blender.geometry import read_array
from ...blender.hidden_data import get_column
from ...blender.job_data import temporary_data
from ...blender.stubs import mesh_data, not_none
from ..instances.geometry_data import GENERATED, is_geometry, write_attribute
from .materials.preview_surface import MeshLayers, UsdMaterials
from .materials.shader_formulas import OBJECT_COLOUR, AttributeValues
from .materials.texture_baking import BakedImages, bake_textures
from .stage.blender_exporter import export_with_blender
from .stage.document import UsdDocument


class ShapeSource(NamedTuple):
    """A geometry or a light to write. Its data is not changed."""

    name: str
    data: ID
    slots: Sequence[Material | None]  # the material, or None, for each material index
    metres: float | None = None  # the length of its unit in the shot; None leaves its textures unbaked
    generated: Floats | None = None  # the Generated coordinates of a mesh, if its materials read them
    attributes: AttributeValues = {}  # an agent's, with which its textures are baked
    matrix: Floats | None = None  # its transform in the world on frame 0, for textures that depend on that


def write_shapes(materials: UsdMaterials, sources: Sequence[ShapeSource]) -> list[Usd.Prim | None]:
    """Returns a new prim of the library for each source, or None where Blender exports nothing."""
    with temporary_data() as created:
        objects = [_export_object(source, number, created) for number, source in enumerate(sources)]
        layers = [_mesh_layers_of(not_none(obj.data)) for obj in objects]
        images = []
        for obj, source in (pairs := list(zip(objects, sources, strict=True))):
            metres = source.metres if obj.type == "MESH" else None
            images.append(bake_textures(obj, source.slots, metres, created) if metres else {})
        for obj in objects:
            if is_geometry(obj.data) and GENERATED in obj.data.attributes:
                obj.data.attributes.remove(obj.data.attributes[GENERATED])
        prims = _exported_prims(materials.document, {obj: source.name for obj, source in pairs})
        for prim, source, mesh_layers, baked in zip(prims, sources, layers, images, strict=True):
            if prim and prim.IsA(UsdGeom.Mesh):
                write_pose(prim, cast(Mesh, source.data))
                UsdGeom.Mesh(prim).CreateDoubleSidedAttr().Set(True)
            if prim and source.slots:
                _bind_materials(prim, source, materials, mesh_layers, baked)
        return prims


def write_pose(prim: Usd.Prim, mesh: Mesh) -> None:
    """Sets the points, the extent and the normals of a Mesh prim from a mesh."""
    for attribute, values in zip(pose_attributes(prim, mesh), pose_values(mesh), strict=True):
        attribute.Set(Vt.Vec3fArray.FromNumpy(values))


def pose_attributes(prim: Usd.Prim, mesh: Mesh) -> list[Usd.Attribute]:
    """Returns the attributes of a Mesh prim that take `pose_values`."""
    target = UsdGeom.Mesh(prim)
    target.SetNormalsInterpolation("vertex" if mesh.normals_domain == "POINT" else "faceVarying")
    return [target.CreatePointsAttr(), target.CreateExtentAttr(), target.CreateNormalsAttr()]


def pose_values(mesh: Mesh) -> list[Array]:
    """Returns a mesh's points, the corners of its bounding box, and its normals."""
    points = read_array(mesh.vertices, "co", 3)
    normals = mesh.vertex_normals if mesh.normals_domain == "POINT" else mesh.corner_normals
    return [points, np.array([points.min(axis=0), points.max(axis=0)]), read_array(normals, "vector", 3)]


def _export_object(source: ShapeSource, number: int, created: list[ID]) -> Object:
    """Returns a temporary object with a copy of the source's data, ready for baking and exporting."""
    created.append(data := source.data.copy())
    created.append(obj := bpy.data.objects.new(f"Hanibal_shape_{number}", data))
    data.animation_data_clear()
    if source.matrix is not None:
        obj.matrix_world = source.matrix.T.tolist()
    for name, value in source.attributes.items():
        obj[name] = value
    obj.color[:3] = cast(Sequence[float], source.attributes.get(OBJECT_COLOUR, obj.color[:3]))
    if source.generated is not None:
        write_attribute(mesh_data(obj), GENERATED, "FLOAT_VECTOR", "POINT", source.generated)
    return obj


def _exported_prims(document: UsdDocument, names: dict[Object, str]) -> list[Usd.Prim | None]:
    """Has Blender export the objects, and returns each one's geometry or light, copied into the library."""
    with export_with_blender(list(names), with_materials=False) as stage:
        by_name = {
            prim.GetParent().GetName(): prim
            for prim in stage.Traverse()
            if prim.IsA(UsdGeom.PointBased) or prim.HasAPI(UsdLux.LightAPI)
        }
        prims = ((name, by_name.get(obj.name.replace(".", "_"))) for obj, name in names.items())
        return [prim and document.copy_in(document.library, name, prim) for name, prim in prims]


def _mesh_layers_of(data: ID) -> MeshLayers:
    if not isinstance(data, Mesh):
        return MeshLayers()
    uv_map = next((layer.name for layer in data.uv_layers if layer.active_render), MeshLayers().uv_map)
    return MeshLayers(uv_map, data.color_attributes.default_color_name)


def _bind_materials(
    prim: Usd.Prim, source: ShapeSource, materials: UsdMaterials, layers: MeshLayers, baked: BakedImages
) -> None:
    """Binds the source's materials to a prim, through a subset of faces for each if it uses several."""
    slots, data = source.slots, cast(Mesh, source.data)  # Hair and points have attributes too.
    slot_of = get_column(data, "material_index") if "material_index" in data.attributes else np.zeros(1, int)
    slot_of = slot_of.clip(0, len(slots) - 1)
    # Only a mesh can have several materials.
    used = np.unique(slot_of).tolist() if prim.IsA(UsdGeom.Mesh) else [int(np.bincount(slot_of).argmax())]
    # Importers give faces that are in no subset the material of the first.
    for slot in (slot for slot in used if slots[slot] or len(used) > 1):
        material, owner = materials.get_or_write(slots[slot], layers, baked), prim
        if len(used) > 1:
            name = material.GetPrim().GetMetadata("displayName")
            owner = materials.document.define(prim, name, "GeomSubset")
            subset = UsdGeom.Subset(owner)
            subset.CreateElementTypeAttr(UsdGeom.Tokens.face)
            subset.CreateFamilyNameAttr(UsdShade.Tokens.materialBind)
            subset.CreateIndicesAttr(Vt.IntArray.FromNumpy(np.flatnonzero(slot_of == slot).astype(np.int32)))
        UsdShade.MaterialBindingAPI.Apply(owner).Bind(material)
    if len(used) > 1:
        binding = UsdShade.MaterialBindingAPI.Apply(prim)
        binding.SetMaterialBindSubsetsFamilyType(UsdGeom.Tokens.nonOverlapping)

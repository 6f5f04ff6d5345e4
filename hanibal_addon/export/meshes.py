"""A Blender mesh as a USD one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pxr import Sdf, UsdGeom, UsdShade, Vt

from ...sim_core.arrays import Array
from ..geometry import column
from .document import Document
from .materials import UV_PRIMVAR, Materials


def write_mesh(document: Document, prim: Any, mesh: Any, slots: Sequence[Any], materials: Materials) -> None:
    """Fills a prim of the type Mesh. `slots` has the Blender material, or None, for each material index."""
    target, points = UsdGeom.Mesh(prim), column(mesh.vertices, "co", 3)
    target.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(points))
    if len(points):
        target.CreateExtentAttr(Vt.Vec3fArray.FromNumpy(np.array([points.min(axis=0), points.max(axis=0)])))
    target.CreateFaceVertexCountsAttr(_integers(mesh.polygons, "loop_total"))
    target.CreateFaceVertexIndicesAttr(_integers(mesh.loops, "vertex_index"))
    target.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    target.CreateDoubleSidedAttr(True)
    is_smooth = mesh.normals_domain == "POINT"
    normals = column(mesh.vertex_normals if is_smooth else mesh.corner_normals, "vector", 3)
    target.CreateNormalsAttr(Vt.Vec3fArray.FromNumpy(normals))
    target.SetNormalsInterpolation(UsdGeom.Tokens.vertex if is_smooth else UsdGeom.Tokens.faceVarying)
    if layer := next((layer for layer in mesh.uv_layers if layer.active_render), None):
        UsdGeom.PrimvarsAPI(prim).CreatePrimvar(
            UV_PRIMVAR, Sdf.ValueTypeNames.TexCoord2fArray, UsdGeom.Tokens.faceVarying
        ).Set(Vt.Vec2fArray.FromNumpy(column(layer.uv, "vector", 2)))
    if slots:
        _bind(document, prim, column(mesh.polygons, "material_index", 1, np.int32).ravel(), slots, materials)


def _integers(elements: Any, name: str) -> Any:
    return Vt.IntArray.FromNumpy(column(elements, name, 1, np.int32).ravel())


def _bind(document: Document, prim: Any, slot_of: Array, slots: Sequence[Any], materials: Materials) -> None:
    slot_of = slot_of.clip(0, len(slots) - 1)
    used = np.unique(slot_of).tolist()
    for slot in (slot for slot in used if slots[slot]):
        owner = prim
        if len(used) > 1:
            owner = document.define(prim, slots[slot].name, "GeomSubset")
            subset = UsdGeom.Subset(owner)
            subset.CreateElementTypeAttr(UsdGeom.Tokens.face)
            subset.CreateFamilyNameAttr(UsdShade.Tokens.materialBind)
            subset.CreateIndicesAttr(Vt.IntArray.FromNumpy(np.flatnonzero(slot_of == slot).astype(np.int32)))
        UsdShade.MaterialBindingAPI.Apply(owner).Bind(materials.written(slots[slot]))
    if len(used) > 1:
        UsdShade.MaterialBindingAPI.Apply(prim).SetMaterialBindSubsetsFamilyType(
            UsdGeom.Tokens.nonOverlapping
        )

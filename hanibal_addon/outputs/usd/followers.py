"""What a part draws besides its own mesh: hair, points, lights and instances.

Few packages can skin these. So they are sorted into groups that follow the same joints, and each group is
moved as a whole.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Mesh
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc
from pxr import Sdf, Usd, UsdGeom

from ....sim_core.base.arrays import Floats, Ints
from ...blender.geometry import read_array
from .stage.document import UsdDocument
from .stage.time_samples import usd_matrix

Weights = tuple[tuple[int, float], ...]  # joints, each with its share

_WEIGHT_STEPS = 16


class Follower(NamedTuple):
    """A group of hair, points, lights or instances that moves as a whole with some joints."""

    prim: Usd.Prim  # an Xform in the library, in the part's space
    weights: Weights  # empty if it simply moves with the part


class Skin:
    """A mesh at rest, which gives each point near it the two joints that move it most."""

    def __init__(self, mesh: Mesh, matrix: Floats, joints: Ints, weights: Floats) -> None:
        """`matrix` leads into the part's space. `joints` and `weights` are vertices x influences."""
        self._points = (read_array(mesh.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3]).tolist()
        self._faces = [face.vertices[:] for face in mesh.polygons]
        self._tree: Any = BVHTree.FromPolygons(self._points, self._faces)  # The stubs say that it is None.
        self._joints, self._weights = joints, weights

    def weights_at(self, point: Floats) -> Weights:
        """Returns the two joints that move the surface most near a point, with their rounded weights."""
        nearest, _, face, _ = self._tree.find_nearest(Vector(point.tolist()))
        if face is None:
            return ()
        corners = list(self._faces[face])
        shares = np.array(poly_3d_calc([self._points[corner] for corner in corners], nearest))
        sums = np.bincount(self._joints[corners].ravel(), (self._weights[corners] * shares[:, None]).ravel())
        pair = np.sort(np.argsort(sums)[-2:])
        steps = np.rint(sums[pair] / sums[pair].sum() * _WEIGHT_STEPS)
        weights = zip(pair.tolist(), steps / steps.sum(), strict=True)
        return tuple((joint, weight) for joint, weight in weights if weight)


def write_followers(
    document: UsdDocument, name: str, placed: Sequence[tuple[Usd.Prim, Floats]], skin: Skin | None
) -> list[Follower]:
    """Groups prims, and the strands in them, by the joints that they follow, and writes each group.

    `placed` holds prims of the library, each with its matrix in the part's space.
    """
    groups: dict[Weights, Usd.Prim] = {}
    for shape, matrix in placed:
        members: dict[Weights, list[int]] = defaultdict(list, {} if skin else {(): []})
        if skin:
            for index, root in enumerate(_strand_roots(shape) @ matrix[:3, :3].T + matrix[:3, 3]):
                members[skin.weights_at(root)].append(index)
        for weights, indices in members.items():
            if weights not in groups:
                groups[weights] = document.define(document.library, name, "Xform")
            prim = document.add_reference(groups[weights], shape.GetMetadata("displayName"), shape)
            UsdGeom.Xformable(prim).AddTransformOp().Set(usd_matrix(matrix))
            if len(members) > 1:
                _keep_strands(prim, np.array(indices))
    return [Follower(prim, weights) for weights, prim in groups.items()]


def _strand_roots(prim: Usd.Prim) -> Floats:
    """Returns where each strand or point is attached. Anything else is attached at its origin."""
    if not (prim.IsA(UsdGeom.Curves) or prim.IsA(UsdGeom.Points)):
        return np.zeros((1, 3))
    counts = _strand_sizes(prim)
    return np.array(prim.GetAttribute("points").Get())[counts.cumsum() - counts]


def _strand_sizes(prim: Usd.Prim) -> Ints:
    """Returns the number of points in each strand. A point of a cloud counts as a strand of one."""
    if prim.IsA(UsdGeom.Curves):
        return np.array(UsdGeom.Curves(prim).GetCurveVertexCountsAttr().Get())
    return np.ones(len(prim.GetAttribute("points").Get()), int)


def _keep_strands(prim: Usd.Prim, strands: Ints) -> None:
    """Cuts every array that has a value for each strand, or for each point, down to these strands."""
    counts = _strand_sizes(prim)
    is_kept = np.isin(np.arange(len(counts)), strands)
    # A cubic strand's varying values leave out its ends, or the handles of a Bézier one.
    sizes = (np.ones_like(counts), counts, counts - 2, (counts + 2) // 3)
    masks = {int(size.sum()): np.repeat(is_kept, size) for size in sizes[::-1] if size.min() > 0}
    for attribute in prim.GetAuthoredAttributes():
        is_geometric = attribute.GetName() not in ("extent", "xformOpOrder")
        if is_geometric and attribute.GetTypeName().isArray and len(values := attribute.Get() or ()) in masks:
            kept = np.array(values)[masks[len(values)]]
            is_boolean = attribute.GetTypeName() == Sdf.ValueTypeNames.BoolArray
            attribute.Set(kept.tolist() if is_boolean else type(attribute.Get()).FromNumpy(kept))

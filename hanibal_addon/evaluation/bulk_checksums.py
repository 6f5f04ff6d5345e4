"""Checksums of vertices, keys, bones and pixels. Each is kept until Blender reports an edit of its data."""

import zlib
from itertools import chain
from typing import Any

import bmesh
import bpy
import numpy as np

from ..blender import versions
from ..blender.geometry import column

KINDS = (bpy.types.Mesh, bpy.types.Action, bpy.types.Armature, bpy.types.Image)

_MOST_PIXELS = 2048 * 2048  # A larger image is known by its name.
_TOPOLOGY = (".edge_verts", ".corner_vert")
_ONLY_SHOWN = (".", "sharp_", "material_index", "custom_normal")
# For each type of attribute: what its value is called, how many numbers that has, and their type.
_LAYOUTS: dict[str, tuple[str, int, Any]] = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "INT32_2D": ("value", 2, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}

_kept: dict[int, dict[str, int]] = {}  # by the data's `session_uid`


@bpy.app.handlers.persistent
def forget_all(*_: Any) -> None:
    _kept.clear()


@bpy.app.handlers.persistent
def forget_edited(scene: Any, depsgraph: Any) -> None:
    if _kept and any(depsgraph.id_type_updated(kind.__name__.upper()) for kind in KINDS):
        for update in depsgraph.updates:
            _kept.pop(update.id.original.session_uid, None)


def checksum_of(data: Any) -> int:
    # Blender reports no brush strokes.
    if getattr(data, "is_dirty", False):
        _kept.pop(data.session_uid, None)
        return _of_content(data)
    own = _kept.setdefault(data.session_uid, {})
    if "content" not in own:
        own["content"] = _of_content(data)
    return own["content"]


def of_curve(curve: Any) -> int:
    """An F-Curve."""
    keys = curve.keyframe_points
    settings = (curve.data_path, curve.array_index, curve.mute, curve.extrapolation, len(curve.modifiers))
    places = [column(keys, name, 2) for name in ("co", "handle_left", "handle_right")]
    return _joined([settings, *places, column(keys, "interpolation", 1, np.int32)])


def of_points(data: Any) -> int:
    """Of a curve, a lattice, a point cloud or a drawing, which are light enough to be read each time."""
    parts: list[Any] = _attributes(data)
    for spline in data.splines if isinstance(data, bpy.types.Curve) else ():
        parts += [(spline.type, spline.use_cyclic_u, spline.resolution_u), column(spline.points, "co", 4)]
        parts += [column(spline.bezier_points, name, 3) for name in ("co", "handle_left", "handle_right")]
    frames = (frame for layer in getattr(data, "layers", ()) for frame in getattr(layer, "frames", ()))
    parts += [part for frame in frames for part in _attributes(getattr(frame, "drawing", None))]
    if isinstance(data, bpy.types.Lattice):
        parts.append(column(data.points, "co_deform", 3))
    return _joined(parts)


def of_weights(mesh: Any) -> int:
    """The same as `read_weights`, but kept."""
    own = _kept.setdefault(mesh.session_uid, {})
    if "weights" not in own:
        own["weights"] = read_weights(mesh)
    return own["weights"]


def read_weights(mesh: Any) -> int:
    """Returns a checksum of all vertex groups. A BMesh is the quickest way to go through them."""
    editable: Any = bmesh.new(use_operators=False)
    try:
        editable.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer = editable.verts.layers.deform.active
        groups = [vertex[layer].items() for vertex in editable.verts] if layer else []
    finally:
        editable.free()
    weights = np.fromiter(chain.from_iterable(chain.from_iterable(groups)), np.float32)
    return _joined([weights, np.fromiter(map(len, groups), np.int32)]) if len(weights) else 0


def _of_content(data: Any) -> int:
    if isinstance(data, bpy.types.Mesh):
        return _joined(_attributes(data))
    if isinstance(data, bpy.types.Action):
        return _joined([of_curve(curve) for _, curves in versions.curves_by_slot(data) for curve in curves])
    if isinstance(data, bpy.types.Armature):
        ends = (column(data.bones, name, 3) for name in ("head_local", "tail_local"))
        return _joined([data.bones.keys(), *ends])
    if data.source not in ("FILE", "GENERATED") or data.size[0] * data.size[1] > _MOST_PIXELS:
        return _joined([data.name, data.is_dirty])
    pixels = np.empty(len(data.pixels), np.float32)
    data.pixels.foreach_get(pixels)
    return _joined([pixels])


def _attributes(data: Any) -> list[Any]:
    return [
        column(each.data, *_LAYOUTS[each.data_type])
        for each in sorted(getattr(data, "attributes", ()), key=lambda each: each.name)
        if each.data_type in _LAYOUTS and (each.name in _TOPOLOGY or not each.name.startswith(_ONLY_SHOWN))
    ]


def _joined(parts: list[Any]) -> int:
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part if isinstance(part, np.ndarray) else ascii(part).encode(), checksum)
    return checksum

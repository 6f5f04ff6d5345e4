"""Checksums of vertices, keys, bones and pixels. Each is cached until Blender reports an edit of its data."""

import zlib
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import ID, FCurve, Mesh

from ...sim_core.animation.playback.key_reduction import BEZIER
from ...sim_core.base.arrays import Array
from ..blender.geometry import ATTRIBUTE_LAYOUTS, read_array
from ..blender.keyframes import action_curves
from .fields import setting_values

KINDS = (bpy.types.Mesh, bpy.types.Action, bpy.types.Armature, bpy.types.Image)

_MAX_PIXELS = 2048 * 2048  # A larger image is known by its name.
_TOPOLOGY = (".edge_verts", ".corner_vert")
_DISPLAY_ONLY = (".", "sharp_", "material_index", "custom_normal")
# Stored checksums depend on which attributes are read, and how.
_LAYOUTS = {kind: layout for kind, layout in ATTRIBUTE_LAYOUTS.items() if kind not in ("INT8", "INT16_2D")}
_LAYOUTS["BYTE_COLOR"] = ATTRIBUTE_LAYOUTS["FLOAT_COLOR"]

_read_curve = attrgetter("data_path", "array_index", "mute", "extrapolation", "keyframe_points", "modifiers")

_cache: dict[int, dict[str, int]] = {}  # by the data's `session_uid`


@bpy.app.handlers.persistent
def forget_all(*_: object) -> None:
    _cache.clear()


@bpy.app.handlers.persistent
def forget_edited(scene: object, depsgraph: Any) -> None:
    """Drops the cached checksums of the data-blocks that a depsgraph update has changed."""
    if _cache and any(depsgraph.id_type_updated(kind.__name__.upper()) for kind in KINDS):
        for update in depsgraph.updates:
            _cache.pop(update.id.original.session_uid, None)


def checksum_of(data: ID) -> int:
    """Returns the cached checksum of a mesh, an action, an armature or an image."""
    # Blender reports no brush strokes.
    if getattr(data, "is_dirty", False):
        _cache.pop(data.session_uid, None)
        return _content_checksum(data)
    cached = _cache.setdefault(data.session_uid, {})
    if "content" not in cached:
        cached["content"] = _content_checksum(data)
    return cached["content"]


def curve_checksum(curve: FCurve) -> int:
    """Returns a checksum of an F-Curve's keys and settings."""
    # A character may have tens of thousands of curves, most of two keys, so each call here counts.
    path, index, is_muted, extrapolation, keys, modifiers = _read_curve(curve)
    points, kinds = keys or curve.sampled_points, [0] * len(keys)
    keys.foreach_get("interpolation", kinds)
    checksum = zlib.crc32(f"{path} {index} {is_muted} {extrapolation}".encode() + bytes(kinds))
    coordinates = np.empty(2 * len(points), np.float32)
    for name in ("co", "handle_left", "handle_right") if BEZIER in kinds else ("co",):
        points.foreach_get(name, coordinates)
        checksum = zlib.crc32(coordinates.data, checksum)
    if modifiers or max(kinds, default=0) > BEZIER:
        easings = [(key.easing, key.back, key.amplitude, key.period) for key in keys]
        return crc_of([checksum, easings, *map(setting_values, modifiers)])
    return checksum


def points_checksum(data: ID) -> int:
    """Returns a checksum of a curve, lattice, point cloud or drawing. They are too light to cache."""
    parts: list[object] = [*_attribute_arrays(data)]
    for spline in data.splines if isinstance(data, bpy.types.Curve) else ():
        parts += [(spline.type, spline.use_cyclic_u, spline.resolution_u), read_array(spline.points, "co", 4)]
        parts += [read_array(spline.bezier_points, name, 3) for name in ("co", "handle_left", "handle_right")]
    frames = (frame for layer in getattr(data, "layers", ()) for frame in getattr(layer, "frames", ()))
    parts += [part for frame in frames for part in _attribute_arrays(getattr(frame, "drawing", None))]
    if isinstance(data, bpy.types.Lattice):
        parts.append(read_array(data.points, "co_deform", 3))
    return crc_of(parts)


def cached_weights_checksum(mesh: Mesh) -> int:
    """Returns the cached checksum of a mesh's vertex groups."""
    cached = _cache.setdefault(mesh.session_uid, {})
    if "weights" not in cached:
        cached["weights"] = weights_checksum(mesh)
    return cached["weights"]


def whole_mesh_checksum(mesh: Mesh) -> int:
    """Returns the cached checksum of all that a copy of a mesh has of its elements, including their looks."""
    cached = _cache.setdefault(mesh.session_uid, {})
    if "whole" not in cached:
        attributes: list[Any] = [each for each in mesh.attributes if not each.name.startswith(".")]
        parts: list[object] = [checksum_of(mesh), cached_weights_checksum(mesh)]
        for each in sorted(attributes, key=lambda each: each.name):
            layout = each.name.startswith(_DISPLAY_ONLY) and ATTRIBUTE_LAYOUTS.get(each.data_type)
            parts += [(each.name, each.domain), layout and read_array(each.data, *layout)]
        parts.append([layer.name for layer in mesh.uv_layers if layer.active_render])
        parts.append(mesh.color_attributes.default_color_name)
        # Before Blender 4.5, these are no attribute.
        if mesh.has_custom_normals and "custom_normal" not in mesh.attributes:
            parts.append(read_array(mesh.corner_normals, "vector", 3))
        cached["whole"] = crc_of(parts)
    return cached["whole"]


def weights_checksum(mesh: Mesh) -> int:
    """Returns a checksum of all vertex groups. A BMesh is the quickest way to go through them."""
    editable: Any = bmesh.new(use_operators=False)
    try:
        editable.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer = editable.verts.layers.deform.active
        groups = [vertex[layer].items() for vertex in editable.verts] if layer else []
    finally:
        editable.free()
    weights = np.fromiter(chain.from_iterable(chain.from_iterable(groups)), np.float32)
    return crc_of([weights, np.fromiter(map(len, groups), np.int32)]) if len(weights) else 0


def _content_checksum(data: Any) -> int:
    if isinstance(data, bpy.types.Mesh):
        return crc_of(_attribute_arrays(data))
    if isinstance(data, bpy.types.Action):
        return crc_of([list(map(curve_checksum, action_curves(data)))])
    if isinstance(data, bpy.types.Armature):
        ends = (read_array(data.bones, name, 3) for name in ("head_local", "tail_local"))
        return crc_of([data.bones.keys(), *ends])
    if data.source not in ("FILE", "GENERATED") or data.size[0] * data.size[1] > _MAX_PIXELS:
        return crc_of([data.name, data.is_dirty])
    pixels = np.empty(len(data.pixels), np.float32)
    data.pixels.foreach_get(pixels)
    return crc_of([pixels])


def _attribute_arrays(data: object) -> list[Array]:
    return [
        read_array(each.data, *_LAYOUTS[each.data_type])
        for each in sorted(getattr(data, "attributes", ()), key=lambda each: each.name)
        if each.data_type in _LAYOUTS and (each.name in _TOPOLOGY or not each.name.startswith(_DISPLAY_ONLY))
    ]


def crc_of(parts: Iterable[object]) -> int:
    """Returns one checksum of arrays and plain values."""
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part if isinstance(part, np.ndarray) else ascii(part).encode(), checksum)
    return checksum

"""A checksum of Blender's data that says whether it has been edited. Nothing is evaluated for it.

It is the same on every frame and after reopening, and takes no account of what is selected or unfolded.
"""

import functools
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion, Vector

from ..blender import versions
from ..blender.bake_mark import is_baked
from ..blender.keyframes import animated_curves
from . import bulk_checksums

# The last number changes with what a checksum covers.
_VERSION = "{}.{}/2 ".format(*bpy.app.version)
_ONLY_SHOWN = re.compile(
    r"name|(is_)?active.*|select.*|show_(?!viewport|render).*|open_.*|use_pin.*|texspace.*"
)
# Of the parts that data has, these are followed. Others lead back up, or hold what Blender has worked out.
_PARTS = {"constraints", "modifiers", "targets", "driver", "variables", "particle_system"}
_RAMPS_AND_CURVES = {"ColorRamp", "ColorRampElement", "CurveMapping", "CurveMap", "CurveMapPoint"}
_PLACING = (
    *("location", "rotation_mode", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    "constraints",
)
_OF_OBJECTS = (
    *_PLACING,
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
    *("parent", "parent_type", "parent_bone", "matrix_parent_inverse", "data", "modifiers"),
    *("empty_display_size", "empty_image_offset", "instance_type", "instance_collection"),
    *("hide_render", "show_instancer_for_render"),
)
_OF_STRIPS = (
    *("action", "action_frame_start", "action_frame_end", "frame_start", "frame_end", "repeat", "mute"),
    *("blend_type", "blend_in", "blend_out", "extrapolation", "use_reverse"),
)
_OF_CAMERAS = (
    *("type", "lens", "ortho_scale", "sensor_fit", "sensor_width", "sensor_height"),
    *("shift_x", "shift_y", "clip_start", "clip_end"),
)
_OF_SEQUENCES = ("frame_duration", "frame_start", "frame_offset", "use_cyclic")
_OF_ANY_NODE = set(bpy.types.Node.bl_rna.properties.keys()) - {"mute"}
_NODES_INPUT = re.compile(r"\.properties\.inputs\.(\w+)\.value$")  # its path from Blender 5.2
_LAST_STEP = re.compile(r'(.*?)\.?(?:\["((?:[^"\\]|\\.)*)"\]|(\w+))', re.S)


def differs(stored: str, now: str) -> bool:
    """One that another version of Blender or Hanibal has made, or none, tells nothing."""
    return stored.startswith(_VERSION) and stored != now


class Checksum:
    """Of all that is added, with the data that it refers to."""

    def __init__(self, models: Collection[Any] = ()) -> None:
        """Of `models`, which are only copied, it does not matter where they stand or what they play."""
        self._models = models
        self._parts: list[int] = []
        self._seen: set[Any] = set()
        self._animated: dict[tuple[int, str], set[int]] = defaultdict(set)

    def __str__(self) -> str:
        return f"{_VERSION}{zlib.crc32(np.sort(self._parts).tobytes())}"

    def add(self, *values: Any) -> None:
        """In any order."""
        self._parts.append(zlib.crc32(ascii(values).encode()))

    def refer_to(self, data: Any) -> Any:
        """What stands for it among the values of something else."""
        if isinstance(data, bulk_checksums.KINDS):
            return bulk_checksums.checksum_of(data)
        if data not in self._seen:
            self._seen.add(data)
            if not is_baked(data) and (own := self._data(data)):
                self.add(data.name, own)
        return data.name

    def values(self, owner: Any, left_out: Collection[str] = ()) -> list[Any]:
        """Settings count only away from their defaults, so it does not matter which have been touched."""
        kind: Any = type(owner)
        is_ours = isinstance(owner, bpy.types.PropertyGroup)
        return [
            (name, value)
            for name, default in _fields_of(kind, is_ours).items()
            if name not in left_out and (not is_ours or owner.is_property_set(name))
            if (value := self._value(owner, name)) != default
        ]

    def _value(self, owner: Any, name: str) -> Any:
        return self._unless_animated(owner, name, self._plain(getattr(owner, name)))

    def _chosen(self, owner: Any, names: Iterable[str]) -> list[Any]:
        return [self._value(owner, name) for name in names]

    def _plain(self, value: Any) -> Any:
        kind = type(value)
        if kind in (float, int, str):
            return value
        if kind is bool:
            return int(value)  # as reopening does to some inputs of geometry nodes
        if kind in (Vector, Euler, Quaternion):
            return list(value[:])
        if isinstance(value, bpy.types.ID):
            return self.refer_to(value)
        if isinstance(value, bpy.types.bpy_struct):
            return self.values(value)
        if isinstance(value, set):
            return sorted(value)
        return [] if value is None else list(map(self._plain, value))

    def _unless_animated(self, owner: Any, name: str, value: Any) -> Any:
        """What is keyed or driven has the value of the frame that is shown. Its curves count instead."""
        indices = self._animated.get((owner.as_pointer(), name))
        if indices and isinstance(value, list):
            return [None if index in indices else part for index, part in enumerate(value)]
        return None if indices else value

    def of_curve(self, curve: Any) -> list[Any]:
        """An F-Curve, with its driver."""
        return [bulk_checksums.of_curve(curve), self._plain(curve.driver)]

    def _animation(self, data: Any) -> list[Any]:
        """It also notes what is animated, and so comes before the values."""
        player = getattr(data, "animation_data", None)
        if not player:
            return []
        for curve in animated_curves(data):
            with suppress(ValueError):  # It animates something that is gone.
                if step := _LAST_STEP.fullmatch(_NODES_INPUT.sub(r'["\1"]', curve.data_path)):
                    owner = data.path_resolve(step[1]) if step[1] else data
                    self._animated[owner.as_pointer(), step[2] or step[3]].add(curve.array_index)
        tracks = (track for track in player.nla_tracks if not track.mute)
        parts: list[Any] = [self._chosen(strip, _OF_STRIPS) for track in tracks for strip in track.strips]
        parts += map(self.of_curve, player.drivers)
        if player.action and data not in self._models:
            slot = getattr(player, "action_slot_handle", 0)
            parts.append((self.refer_to(player.action), slot, player.action_influence))
        return parts

    def _data(self, data: Any) -> list[Any]:
        """Empty for what only lends its looks, such as a material."""
        match data:
            case bpy.types.Object():
                return self.of_object(data)
            case bpy.types.Collection():
                return [data.instance_offset[:], sorted(map(self.refer_to, data.all_objects))]
            case bpy.types.GeometryNodeTree():
                return [self._animation(data), self._nodes(data)]
            case bpy.types.Key():
                return [
                    self._animation(data),
                    [self._chosen(key, ("value", "mute")) for key in data.key_blocks],
                ]
            case bpy.types.Camera():
                return [self._animation(data), self._chosen(data, _OF_CAMERAS)]
            case bpy.types.Light() | bpy.types.Material() | bpy.types.Scene():
                return []
        return [self._animation(data), self.values(data), bulk_checksums.of_points(data)]

    def of_object(self, obj: Any) -> list[Any]:
        """Its place, shape and motion, but not its name. Ask for this before its settings."""
        is_model = obj in self._models
        parts: list[Any] = [self._animation(obj), self._chosen(obj, _OF_OBJECTS[is_model:])]
        parts.append([self._inputs(owner) for owner in obj.modifiers if owner.type == "NODES"])
        if obj.type == "MESH" and obj.modifiers and obj.vertex_groups:
            parts.append(bulk_checksums.of_weights(obj.data))
        if obj.pose and not is_model:
            parts.append([self._chosen(bone, _PLACING) for bone in obj.pose.bones])
        if obj.instance_type in ("VERTS", "FACES"):
            parts.append(sorted(map(self.refer_to, obj.children)))
        if obj.type == "EMPTY" and obj.data:
            parts.append(self._chosen(obj.image_user, _OF_SEQUENCES))
        return [*parts, self._plain(obj.rigid_body), self._plain(getattr(obj.data, "shape_keys", None))]

    def _inputs(self, modifier: Any) -> list[Any]:
        inputs = versions.inputs_of(modifier).items()
        return [self._unless_animated(modifier, name, self._plain(value)) for name, value in inputs]

    def _nodes(self, tree: Any) -> list[Any]:
        nodes = [
            (node.bl_idname, self.values(node, _OF_ANY_NODE), self._sockets(node))
            for node in sorted(tree.nodes, key=lambda node: node.name)
        ]
        ends = ((link.from_socket, link.to_socket) for link in tree.links if not link.is_muted)
        return [nodes, sorted([(end.node.name, end.identifier) for end in pair] for pair in ends)]

    def _sockets(self, node: Any) -> list[Any]:
        sockets = (*node.inputs, *node.outputs[:1])  # A Value node keeps its number in its output.
        return [self._value(each, "default_value") for each in sockets if hasattr(each, "default_value")]


@functools.cache
def _fields_of(kind: Any, is_ours: bool) -> dict[str, Any]:
    """Those that count, with their defaults."""
    return {
        field.identifier: _default_of(field) if is_ours else []
        for field in kind.bl_rna.properties
        if _counts(field, is_ours)
    }


def _counts(field: Any, is_ours: bool) -> bool:
    name = field.identifier
    if is_ours:
        return not (field.is_hidden or name.startswith(("active_", "rna_")))
    if _ONLY_SHOWN.fullmatch(name) or name in bpy.types.ID.bl_rna.properties:
        return False
    if field.type not in ("POINTER", "COLLECTION"):
        return not field.is_readonly
    is_part = name in _PARTS or field.fixed_type.identifier in _RAMPS_AND_CURVES
    return is_part or (field.type == "POINTER" and _is_data(field.fixed_type))


def _is_data(kind: Any) -> bool:
    return kind is not None and (kind.identifier == "ID" or _is_data(kind.base))


def _default_of(field: Any) -> Any:
    if field.type in ("POINTER", "COLLECTION"):
        return []
    return list(field.default_array) if getattr(field, "is_array", False) else field.default

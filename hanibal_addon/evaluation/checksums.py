"""A checksum of Blender's data that says whether it has been edited. Nothing is evaluated for it.

It is the same on every frame and after reopening, and takes no account of what is selected or unfolded.
"""

import functools
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, FCurve, Modifier, Node, NodeTree, Object, bpy_struct
from mathutils import Euler, Quaternion, Vector

from ..blender import versions
from ..blender.bake_marks import is_baked
from ..blender.keyframes import animated_curves, animated_field, playing_curves
from ..blender.stubs import mesh_data, not_none
from . import bulk_checksums

# The last number changes with what a checksum covers.
_VERSION = "{}.{}/3 ".format(*bpy.app.version)
_DISPLAY_ONLY = re.compile(
    r"name|(is_)?active.*|select.*|show_(?!viewport|render).*|open_.*|use_pin.*|texspace.*"
)
# Of the parts that data has, these are followed. Others lead back up, or hold what Blender has worked out.
_PARTS = {"constraints", "modifiers", "targets", "driver", "variables", "particle_system"}
_RAMPS_AND_CURVES = {"ColorRamp", "ColorRampElement", "CurveMapping", "CurveMap", "CurveMapPoint"}
_TRANSFORM_FIELDS = (
    *("location", "rotation_mode", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    "constraints",
)
_OBJECT_FIELDS = (
    *_TRANSFORM_FIELDS,
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
    *("parent", "parent_type", "parent_bone", "matrix_parent_inverse", "data", "modifiers"),
    *("empty_display_size", "empty_image_offset", "instance_type", "instance_collection"),
    *("hide_render", "show_instancer_for_render"),
)
_STRIP_FIELDS = (
    *("action", "action_frame_start", "action_frame_end", "frame_start", "frame_end", "repeat", "mute"),
    *("blend_type", "blend_in", "blend_out", "extrapolation", "use_reverse"),
)
_CAMERA_FIELDS = (
    *("type", "lens", "ortho_scale", "sensor_fit", "sensor_width", "sensor_height"),
    *("shift_x", "shift_y", "clip_start", "clip_end"),
)
_SEQUENCE_FIELDS = ("frame_duration", "frame_start", "frame_offset", "use_cyclic")
_COMMON_NODE_FIELDS = set(Node.bl_rna.properties.keys()) - {"mute"}


def shows_edit(stored: str, now: str) -> bool:
    """Tells whether two checksums show an edit. An empty one, or one of another version, never does."""
    return stored.startswith(_VERSION) and stored != now


class Checksum:
    """A checksum of all the values that are added, and of the data that they refer to."""

    def __init__(self, models: Collection[Object] = ()) -> None:
        """`models` are objects that are only copied, so their location and action do not count."""
        self._models = models
        self._parts: list[int] = []
        self._seen: set[ID] = set()
        self._animated: dict[tuple[int, str], set[int]] = defaultdict(set)

    def __str__(self) -> str:
        return f"{_VERSION}{zlib.crc32(np.sort(self._parts).tobytes())}"

    def add(self, *values: object) -> None:
        """Adds values as one entry. The order of the entries does not matter."""
        self._parts.append(zlib.crc32(ascii(values).encode()))

    def refer_to(self, data: ID) -> int | str:
        """Returns the name or checksum that stands for a data-block, and covers that data's content too."""
        if isinstance(data, bulk_checksums.KINDS):
            return bulk_checksums.checksum_of(data)
        if data not in self._seen:
            self._seen.add(data)
            if not is_baked(data) and (content := self._data_values(data)):
                self.add(data.name, content)
        return data.name

    def values(self, owner: bpy_struct, left_out: Collection[str] = ()) -> list[object]:
        """Returns a struct's (name, value) pairs. Defaults are left out, whether or not they were set."""
        kind: Any = type(owner)
        is_ours = isinstance(owner, bpy.types.PropertyGroup)
        return [
            (name, value)
            for name, default in _covered_fields(kind, is_ours).items()
            if name not in left_out and (not is_ours or owner.is_property_set(name))
            if (value := self._value(owner, name)) != default
        ]

    def _value(self, owner: bpy_struct, name: str) -> object:
        """Returns a property's value as plain data to hash, with its animated parts blanked."""
        return self._unless_animated(owner, name, self._to_plain(getattr(owner, name)))

    def _values_named(self, owner: bpy_struct, names: Iterable[str]) -> list[object]:
        return [self._value(owner, name) for name in names]

    def _to_plain(self, value: Any) -> object:
        """Converts a value to numbers, strings and lists, whose text is the same in every session."""
        kind = type(value)
        if kind in (float, int, str):
            return value
        if kind is bool:
            return int(value)  # as reopening does to some inputs of geometry nodes
        if kind in (Vector, Euler, Quaternion):
            return list(value[:])
        if isinstance(value, ID):
            return self.refer_to(value)
        if isinstance(value, bpy_struct):
            return self.values(value)
        if isinstance(value, set):
            return sorted(value)
        return [] if value is None else list(map(self._to_plain, value))

    def _unless_animated(self, owner: bpy_struct, name: str, value: object) -> object:
        """Blanks what is keyed or driven in a value, as it depends on the frame. Its curves count instead."""
        indices = self._animated.get((owner.as_pointer(), name))
        if indices and isinstance(value, list):
            return [None if index in indices else part for index, part in enumerate(value)]
        return None if indices else value

    def curve_values(self, curve: FCurve) -> list[object]:
        """Returns the values that stand for an F-Curve and its driver."""
        return [bulk_checksums.curve_checksum(curve), self._to_plain(curve.driver)]

    def _animation_values(self, data: Any) -> list[object]:
        """Returns the values of strips, drivers and action. Call it first: it notes what is animated."""
        player = getattr(data, "animation_data", None)
        if not player:
            return []
        # A model's muted tracks may hold tens of thousands of curves, and its bones are not covered.
        is_model = data in self._models
        for curve in (*playing_curves(data), *player.drivers) if is_model else animated_curves(data):
            is_covered = not (curve.mute or (is_model and curve.data_path.startswith("pose.")))
            if is_covered and (field := animated_field(data, curve.data_path)):
                self._animated[field[0].as_pointer(), field[1]].add(curve.array_index)
        strips = (strip for track in player.nla_tracks if not track.mute for strip in track.strips)
        parts: list[object] = [self._values_named(strip, _STRIP_FIELDS) for strip in strips]
        parts += map(self.curve_values, player.drivers)
        if player.action and data not in self._models:
            slot = getattr(player, "action_slot_handle", 0)
            parts.append((self.refer_to(player.action), slot, player.action_influence))
        return parts

    def _data_values(self, data: ID) -> list[object]:
        """Returns a data-block's values, or none for what only affects looks, such as a material."""
        match data:
            case Object():
                return self.object_values(data)
            case bpy.types.Collection():
                return [data.instance_offset[:], sorted(map(self.refer_to, data.all_objects))]
            case bpy.types.GeometryNodeTree():
                return [self._animation_values(data), self._node_values(data)]
            case bpy.types.Key():
                animation = self._animation_values(data)
                return [animation, [self._values_named(key, ("value", "mute")) for key in data.key_blocks]]
            case bpy.types.Camera():
                return [self._animation_values(data), self._values_named(data, _CAMERA_FIELDS)]
            case bpy.types.Light() | bpy.types.Material() | bpy.types.Scene():
                return []
        return [self._animation_values(data), self.values(data), bulk_checksums.points_checksum(data)]

    def object_values(self, obj: Object) -> list[object]:
        """Returns an object's transform, shape and animation as values. Call it before `values`."""
        is_model = obj in self._models
        fields = _OBJECT_FIELDS[1:] if is_model else _OBJECT_FIELDS  # The first is the location.
        parts: list[object] = [self._animation_values(obj), self._values_named(obj, fields)]
        parts.append([self._modifier_input_values(owner) for owner in obj.modifiers if owner.type == "NODES"])
        if obj.type == "MESH" and obj.modifiers and obj.vertex_groups:
            parts.append(bulk_checksums.cached_weights_checksum(mesh_data(obj)))
        if obj.pose and not is_model:
            parts.append([self._values_named(bone, _TRANSFORM_FIELDS) for bone in obj.pose.bones])
        if obj.instance_type in ("VERTS", "FACES"):
            parts.append(sorted(map(self.refer_to, obj.children)))
        if obj.type == "EMPTY" and obj.data:
            parts.append(self._values_named(obj.image_user, _SEQUENCE_FIELDS))
        return [*parts, self._to_plain(obj.rigid_body), self._to_plain(getattr(obj.data, "shape_keys", None))]

    def _modifier_input_values(self, modifier: Modifier) -> list[object]:
        inputs = versions.modifier_inputs(modifier).items()
        return [self._unless_animated(modifier, name, self._to_plain(value)) for name, value in inputs]

    def _node_values(self, tree: NodeTree) -> list[object]:
        """Returns the values to hash for a node tree: its nodes' settings and its unmuted links."""
        nodes = [
            (node.bl_idname, self.values(node, _COMMON_NODE_FIELDS), self._socket_values(node))
            for node in sorted(tree.nodes, key=lambda node: node.name)
        ]
        ends = (map(not_none, (link.from_socket, link.to_socket)) for link in tree.links if not link.is_muted)
        return [nodes, sorted([(not_none(end.node).name, end.identifier) for end in pair] for pair in ends)]

    def _socket_values(self, node: Node) -> list[object]:
        sockets = (*node.inputs, *node.outputs[:1])  # A Value node keeps its number in its output.
        return [self._value(each, "default_value") for each in sockets if hasattr(each, "default_value")]


@functools.cache
def _covered_fields(kind: Any, is_ours: bool) -> dict[str, object]:
    """Returns the default of each field of this type that a checksum covers."""
    fields = (field for field in kind.bl_rna.properties if _is_covered(field, is_ours))
    return {field.identifier: _default_of(field) if is_ours else [] for field in fields}


def _is_covered(field: Any, is_ours: bool) -> bool:
    """Whether an RNA property counts towards a checksum. `is_ours` says that it is one of Hanibal's."""
    name = field.identifier
    if is_ours:
        return not (field.is_hidden or name.startswith(("active_", "rna_")))
    if _DISPLAY_ONLY.fullmatch(name) or name in ID.bl_rna.properties:
        return False
    if field.type not in ("POINTER", "COLLECTION"):
        return not field.is_readonly
    is_part = name in _PARTS or field.fixed_type.identifier in _RAMPS_AND_CURVES
    return is_part or (field.type == "POINTER" and _is_id_type(field.fixed_type))


def _is_id_type(kind: Any) -> bool:
    return kind is not None and (kind.identifier == "ID" or _is_id_type(kind.base))


def _default_of(field: Any) -> object:
    if field.type in ("POINTER", "COLLECTION"):
        return []
    return list(field.default_array) if getattr(field, "is_array", False) else field.default

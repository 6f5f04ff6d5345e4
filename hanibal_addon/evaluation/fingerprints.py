"""A digest of all that some objects are: every setting of theirs, and of the data that they lead to.

A checksum tells the artist of an edit, and leaves out what no simulation reads. A fingerprint decides whether
earlier work can be used again, so it covers every field that Blender describes, unless that is listed here.
"""

import hashlib
import re
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Object

from ..blender.bake_marks import is_baked
from ..blender.geometry import read_array
from ..blender.keyframes import animated_field, driver_curves, playing_curves
from . import bulk_checksums
from .fields import fields_getter, is_single_value

# What only the interface shows, and what Blender works out from other fields.
_SKIPPED = re.compile(
    r"rna_type|hanibal.*|(is_)?active(?!_render).*|select.*|show_expanded|open_.*|texspace_.*|dimensions"
    r"|matrix(_world|_local|_basis)?|motion_path|child_particles|.*_caches?|edit_bones|is_valid"
    r"|last_slot_identifier"
)
# The only structs and lists that are followed in geometry, whose attributes hold all the rest. Reading others
# can add attributes, which corrupts a mesh in Blender 4.3. A mesh's own have a checksum, which is cached.
_GEOMETRY_PARTS = {
    "Mesh": ("animation_data", "materials", "shape_keys", "texture_mesh"),
    "Curves": ("animation_data", "materials", "attributes", "curve_offset_data", "surface"),
    "PointCloud": ("animation_data", "materials", "attributes"),
}
_REST_FIELDS = ("matrix_local", "length", "use_connect")  # of a bone, which only Edit Mode can change
_PLACES = ("OBJECT", "COLLECTION", "SCENE")
_NOT_FOLLOWED = (*_PLACES, "MATERIAL", "IMAGE", "TEXT", "WORLD", "FONT", "SOUND", "MOVIECLIP", "CACHEFILE")
_WITHOUT_EFFECT = ("custom_shape", "receiver_collection", "blocker_collection")  # on poses and shapes
_WITH_CUSTOM_PROPERTIES = (ID, bpy.types.PoseBone, bpy.types.Bone, bpy.types.NodesModifier)
_NUMBER_TYPES = {"FLOAT": np.float32, "INT": np.int32, "BOOLEAN": np.bool_}
_MANY = 64  # items; a longer list of bare numbers is read in bulk


class Fingerprint(NamedTuple):
    digest: str  # the same on every frame, after reopening, and whatever the data is called
    referred: list[ID]  # the artist's data that the objects point to, which the digest knows only by number
    is_self_contained: bool  # nothing that the digest leaves out can move or shape the objects


class _Fields(NamedTuple):
    """The fields of one type of struct. Those that hold single values are read at once."""

    single: list[str]
    read_single: Callable[[Any], tuple[Any, ...]]
    others: list[tuple[str, str, bool]]  # each one's name and type, and whether an add-on has defined it


def fingerprint_of_copies(objects: Sequence[Object], copied: Collection[ID] = ()) -> Fingerprint:
    """Returns the fingerprint of what copies of these objects would hold. Shared data counts by identity.

    Data that a bake has made counts by its content, and so does the artist's data that is to be `copied`.
    """
    return _Reader(objects, copied.__contains__).read()


def fingerprint_of_shapes(objects: Sequence[Object]) -> Fingerprint:
    """Returns the fingerprint of these objects, and of all shared data that may pose or shape them."""
    return _Reader(objects, _may_shape).read()


def _may_shape(data: ID) -> bool:
    is_brain = getattr(data, "type", "") == "CUSTOM"
    return not (data.id_type in _NOT_FOLLOWED or is_brain)


class _Reader:
    def __init__(self, objects: Sequence[Object], has_content: Callable[[ID], bool]) -> None:
        """`has_content` tells whether the content of one of the artist's data-blocks counts."""
        self._objects, self._has_content = set(objects), has_content
        self._values: list[object] = []
        self._referred: list[ID] = []
        self._is_self_contained = True
        self._numbers: dict[tuple[type, int], int] = {}
        self._waiting: deque[Any] = deque()
        self._fields: dict[object, _Fields] = {}
        # By a struct's address and a field's name: the indices whose values depend on the frame.
        self._animated: dict[int, dict[str, set[int]]] = {}
        for obj in objects:
            self._number_of(obj)

    def read(self) -> Fingerprint:
        while self._waiting:
            self._read_struct(self._waiting.popleft())
        digest = hashlib.blake2b(ascii(self._values).encode(), digest_size=16).hexdigest()
        return Fingerprint(digest, self._referred, self._is_self_contained)

    def _number_of(self, struct: Any) -> int:
        """Returns the number that stands for a struct. One that is new waits to be read."""
        if (key := (type(struct), struct.as_pointer())) not in self._numbers:
            self._numbers[key] = len(self._numbers)
            is_shared = isinstance(struct, ID) and not self._is_own(struct)
            if is_shared:
                self._referred.append(struct)
            if not is_shared or self._has_content(struct):
                self._waiting.append(struct)
        return self._numbers[key]

    def _is_own(self, data: ID) -> bool:
        """Tells whether data is one of the objects, was made for them, or is a part of other data."""
        if isinstance(data, Object):
            return data in self._objects
        return data.is_embedded_data or isinstance(data, bpy.types.Key) or is_baked(data)

    def _is_covered(self, data: ID) -> bool:
        return self._is_own(data) or self._has_content(data)

    def _read_struct(self, owner: Any) -> None:
        if isinstance(owner, bpy.types.Action):
            self._values.append(bulk_checksums.checksum_of(owner))
            return
        if isinstance(owner, ID):
            self._note_animated_fields(owner)
        elif isinstance(owner, bpy.types.Driver | bpy.types.DriverVariable | bpy.types.DriverTarget):
            self._is_self_contained &= not self._reads_outside(owner)
        if (rna_type := owner.bl_rna) not in self._fields:
            self._fields[rna_type] = _fields_of(owner)
        fields, animated = self._fields[rna_type], self._animated.get(owner.as_pointer())
        values = fields.read_single(owner)
        named: list[tuple[str, object]] = list(zip(fields.single, values, strict=True)) if animated else []
        for name, kind, is_runtime in fields.others:
            # Reading an add-on's group of settings would create it.
            if not is_runtime or owner.is_property_set(name):
                value = self._read_list(owner, name) if kind == "COLLECTION" else getattr(owner, name)
                named.append((name, value if kind == "COLLECTION" else self._to_plain(value, name)))
        if isinstance(owner, _WITH_CUSTOM_PROPERTIES):
            # From Blender 5.2, a node modifier has its inputs as attributes instead.
            with suppress(TypeError):
                # Before Blender 5, an add-on's groups of settings are listed here too, once they are read.
                custom = (pair for pair in owner.items() if pair[0] not in rna_type.properties)
                named += [(name, self._to_plain(value, name)) for name, value in custom]
        if animated:
            values, named = (), [(name, _blanked(value, animated.get(name))) for name, value in named]
        self._values.append((rna_type.identifier, values, named))
        if isinstance(owner, bpy.types.Mesh):
            self._values.append(bulk_checksums.whole_mesh_checksum(owner))

    def _reads_outside(self, part: Any) -> bool:
        """Tells whether a driver, a variable or a target may read something that is not covered."""
        if isinstance(part, bpy.types.DriverTarget):
            return part.id is not None and not self._is_covered(part.id)
        return part.type == "CONTEXT_PROP" or (part.type == "SCRIPTED" and not part.is_simple_expression)

    def _note_animated_fields(self, data: ID) -> None:
        for curve in (*playing_curves(data), *driver_curves(data)):
            if not curve.mute and (field := animated_field(data, curve.data_path)):
                owner, name = field
                self._animated.setdefault(owner.as_pointer(), {}).setdefault(name, set()).add(
                    curve.array_index
                )

    def _read_list(self, owner: Any, name: str) -> object:
        items = getattr(owner, name)
        # A mesh's shape key lists its points twice.
        if name == "data" and isinstance(owner, bpy.types.ShapeKey) and owner.points:
            return None
        if name == "nla_tracks":
            items = [track for track in items if track.is_solo or not track.mute]
        elif len(items) > _MANY and (checksum := _bulk_checksum(items)):
            return checksum
        return [self._to_plain(item, name) for item in items]

    def _to_plain(self, value: Any, name: str) -> object:
        """Converts the value of the field `name` to numbers, texts and lists."""
        if value is None or isinstance(value, float | str):
            return value
        if isinstance(value, int):
            return int(value)  # Reopening turns some flags of geometry nodes into numbers.
        if isinstance(value, bpy.types.AnimData) and not (value.action or value.drivers or value.nla_tracks):
            return None
        if isinstance(value, bpy.types.bpy_struct):
            if isinstance(value, ID) and value.id_type in _PLACES and name not in _WITHOUT_EFFECT:
                self._is_self_contained &= self._is_covered(value)
            return self._number_of(value)
        if isinstance(value, set):
            return sorted(value)
        if hasattr(value, "items"):
            return [(key, self._to_plain(member, name)) for key, member in value.items()]
        members = value[:]
        is_flat = not members or isinstance(members[0], float | int)
        return list(members) if is_flat else [self._to_plain(member, name) for member in members]


def _blanked(value: object, indices: set[int] | None) -> object:
    """Returns a value without the parts that are animated, since their curves count instead."""
    if indices and isinstance(value, list):
        return [None if index in indices else part for index, part in enumerate(value)]
    return None if indices else value


def _fields_of(owner: Any) -> _Fields:
    """Returns the fields that count in structs of this one's type."""
    left_out = set(ID.bl_rna.properties.keys()) if isinstance(owner, ID) else set()
    single, others, followed = [], [], _GEOMETRY_PARTS.get(owner.bl_rna.identifier)
    for field in owner.bl_rna.properties:
        name, kind = field.identifier, field.type
        is_rest = isinstance(owner, bpy.types.Bone) and name in _REST_FIELDS
        is_skipped = name in left_out or _SKIPPED.fullmatch(name) or getattr(field, "is_deprecated", False)
        is_part = kind in ("POINTER", "COLLECTION")
        is_setting = (followed is None or name in followed) if is_part else not field.is_readonly
        # Saving in another folder rewrites paths.
        is_path = kind == "STRING" and (kind == "STRING" and field.subtype.endswith("PATH"))
        if is_rest or (is_setting and not (is_skipped or is_path)):
            if is_single_value(field) and not field.is_runtime:
                single.append(name)
            else:
                others.append((name, kind, field.is_runtime))
    return _Fields(single, fields_getter(single), others)


def _bulk_checksum(items: Any) -> int | None:
    """Returns a checksum of a list whose items hold nothing but numbers, or None for any other list."""
    first = items[0]
    described = first.bl_rna.properties if first is not None and not isinstance(first, ID) else ()
    fields = [field for field in described if not _SKIPPED.fullmatch(field.identifier)]
    if not fields or any(field.type not in _NUMBER_TYPES for field in fields):
        return None
    layouts = ((field.identifier, field.array_length or 1, _NUMBER_TYPES[field.type]) for field in fields)
    return bulk_checksums.crc_of(read_array(items, *layout) for layout in layouts)

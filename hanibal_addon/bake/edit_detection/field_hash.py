"""Reads the fields of an agent's modifiers, constraints, drivers and nodes by name, for edit_hash.py."""

import re
from collections.abc import Callable, Collection, Iterable
from operator import attrgetter
from typing import Any, NamedTuple, cast

import bpy
from bpy.types import ID, Constraint, Modifier, Object, bpy_struct

from ...blender import versions
from ...blender.bake_marks import is_baked
from ...blender.crowd_objects import STAND_IN_SWITCH
from ...blender.hidden_data import is_hidden_data
from ...blender.stubs import not_none
from ...evaluation.fields import fields_getter, is_single_value
from .data_hash import BakedDataChecksum

NamedValues = dict[str, object]  # plain values, and the artist's data-blocks

# What only the interface shows, what Blender sets by itself, and what is read in another way.
_IGNORED_FIELDS = re.compile(
    r"rna_type|name|show_expanded|(is_)?active|open_.*|.*_cache|properties|particle_system"
)
_LISTS = ("targets", "variables")
_MAX_DEPTH = 4
_READ_ELSEWHERE = ("OBJECT", "MESH", "KEY", "ACTION", "ARMATURE", "COLLECTION")


class _Fields(NamedTuple):
    """The editable fields of one type of struct. The plain ones are single values, and are read at once."""

    plain_labels: list[str]
    read_plain: Callable[[bpy_struct], tuple[object, ...]]
    others: list[tuple[str, str]]  # the name and type of each


class FieldReader:
    """Collects an object's fields in `settings`. Unnamed values, such as modifier types, are returned."""

    def __init__(self) -> None:
        self.settings: NamedValues = {}
        self._parts: Collection[Object] = ()
        self._driven: list[str] = []
        self._checksums: dict[ID, BakedDataChecksum] = {}
        self._fields: dict[tuple[object, ...], _Fields] = {}

    def begin_object(self, obj: Object, parts: Collection[Object]) -> None:
        """Starts `settings` anew with an object's drivers, parent and data. `parts` make up its agent."""
        self.settings, self._parts, animation = {}, parts, obj.animation_data
        drivers = animation.drivers if animation else ()
        self._driven = [curve.data_path for curve in drivers]
        for number, curve in enumerate(drivers):
            self._record_fields(not_none(curve.driver), f"driver {number}")
        for name in ("parent", "data", "instance_collection"):
            self.record(name, getattr(obj, name))

    def record(self, name: str, value: object) -> None:
        """Adds a value to `settings`. The bake's data counts by content, as copying a scene copies it."""
        if value is None:
            self.settings[name] = None
        elif not isinstance(value, ID):
            self.settings[name] = to_hashable(value)
        elif value in self._parts:
            self.settings[name] = "own"
        elif is_hidden_data(value) or (is_baked(value) and value.id_type != "OBJECT"):
            self.settings[name] = "own"
            if is_baked(value) and value.id_type not in _READ_ELSEWHERE:
                self._record_checksum(name, value)
        else:
            self.settings[name] = value

    def _record_checksum(self, name: str, data: ID) -> None:
        """Records a checksum under this Blender's version, as the fields differ too much in any other."""
        if data not in self._checksums:
            self._checksums[data] = BakedDataChecksum(data)
        checksum, label = self._checksums[data], "{} in {}.{}".format(name, *bpy.app.version)
        self.settings[label] = str(checksum)
        for number, referred in enumerate(checksum.referred):
            self.record(f"{label} {number}", referred)

    def read_stack(self, stack: Iterable[Modifier | Constraint], label: str) -> list[object]:
        """Records the fields of modifiers or constraints. Returns their types and node links."""
        content: list[object] = []
        for number, entry in enumerate(stack):
            entry_label, driven = f"{label} {number}", self._driven_fields(entry) if self._driven else ()
            content.append(entry.type)
            self._record_fields(entry, entry_label, driven)
            if tree := getattr(entry, "node_group", None):
                content += self._read_nodes(tree, entry_label)
                for name, value in versions.modifier_inputs(cast(Modifier, entry)).items():
                    if name not in driven:
                        # A menu's choice is a number in some versions, and a word in others.
                        self.record(f"{entry_label} {name}{' word' * isinstance(value, str)}", value)
        return content

    def _driven_fields(self, owner: bpy_struct) -> Collection[str]:
        """Returns the names of the fields that are driven in a modifier or a constraint."""
        paths = (path for path in self._driven if path.startswith(owner.path_from_id()))
        fields = (path.removeprefix(owner.path_from_id()) for path in paths)
        return {word for field in fields for word in re.findall(r"\w+", field)}

    def _read_nodes(self, tree: Any, label: str) -> list[object]:
        """Records the node inputs of a tree that the bake made. Returns its links and nodes."""
        if not is_hidden_data(tree):
            return []
        content: list[object] = []
        content += sorted((link.from_node.name, link.to_node.name, link.is_muted) for link in tree.links)
        for node in sorted(tree.nodes, key=attrgetter("name")):
            node_label = f"{label} {node.name}"
            content.append((node.name, node.mute))
            if group := getattr(node, "node_tree", None):
                content += self._read_nodes(group, node_label)
            self.record(node_label, getattr(node, "operation", None))
            for socket in node.inputs if node.name != STAND_IN_SWITCH else ():
                if socket.enabled and not socket.is_linked and hasattr(socket, "default_value"):
                    self.record(f"{node_label} {socket.identifier}", socket.default_value)
        return content

    def _record_fields(
        self, owner: bpy_struct, label: str, left_out: Collection[str] = (), depth: int = 0
    ) -> None:
        """Records every field that can be set, and those of the structs within it."""
        if (key := (owner.bl_rna, label, *left_out)) not in self._fields:
            self._fields[key] = _editable_fields(owner.bl_rna, label, left_out)
        plain_labels, read_plain, others = self._fields[key]
        self.settings.update(zip(plain_labels, read_plain(owner), strict=True))
        for name, field_type in others:
            field_label, value = f"{label} {name}", getattr(owner, name)
            if field_type == "COLLECTION":
                self.record(field_label, len(value))
                for number, member in enumerate(value):
                    self._record_fields(member, f"{field_label} {number}", left_out, depth + 1)
            elif field_type != "POINTER" or value is None or isinstance(value, ID):
                self.record(field_label, value)
            elif depth < _MAX_DEPTH:
                self._record_fields(value, field_label, left_out, depth + 1)


def to_hashable(value: Any) -> object:
    """Converts a value to one that can be hashed, and that is the same after the file is reopened."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bpy_struct):
        return "data"
    if hasattr(value, "items"):
        return repr(sorted((key, to_hashable(member)) for key, member in value.items()))
    return repr([to_hashable(member) for member in (sorted(value) if isinstance(value, set) else value)])


def _editable_fields(rna_type: Any, label: str, left_out: Collection[str]) -> _Fields:
    """Returns the fields of a struct that the artist can edit. `label` starts the name of each."""
    plain, others = [], []
    for field in rna_type.properties:
        name, kind = field.identifier, field.type
        is_editable = name in _LISTS if kind == "COLLECTION" else kind == "POINTER" or not field.is_readonly
        if not is_editable or name in left_out or _IGNORED_FIELDS.fullmatch(name):
            continue
        # Saving in another folder rewrites paths.
        if field.subtype.endswith("PATH"):
            continue
        if is_single_value(field):
            plain.append(name)
        else:
            others.append((name, kind))
    return _Fields([f"{label} {name}" for name in plain], fields_getter(plain), others)

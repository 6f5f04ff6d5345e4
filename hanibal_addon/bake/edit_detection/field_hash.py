"""For likeness.py: the fields of modifiers, constraints, drivers and nodes, by name."""

import re
from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import Any

import bpy

from ...blender import versions
from ...blender.bake_mark import is_baked
from ...blender.crowd_objects import LIGHT_SWITCH
from ...blender.hidden_data import is_backstage
from .data_hash import OwnDataChecksum

Settings = dict[str, Any]  # plain values, and the artist's data-blocks

# What only the interface shows, what Blender sets by itself, and what is read in another way.
_NO_SETTING = re.compile(
    r"rna_type|name|show_expanded|(is_)?active|open_.*|.*_cache|properties|particle_system"
)
_LISTS = ("targets", "variables")
_DEEPEST = 4
_READ_ELSEWHERE = ("OBJECT", "MESH", "KEY", "ACTION", "ARMATURE", "COLLECTION")


class FieldReader:
    """It fills `settings`. What has no name of its own, such as how many modifiers there are, it returns."""

    def __init__(self) -> None:
        self.settings: Settings = {}
        self._parts: Collection[Any] = ()
        self._driven: list[str] = []
        self._checksums: dict[Any, OwnDataChecksum] = {}
        self._fields: dict[Any, list[tuple[str, str]]] = {}

    def begin(self, obj: Any, parts: Collection[Any]) -> None:
        """`parts` are the objects of its agent."""
        self.settings, self._parts = {}, parts
        drivers = obj.animation_data.drivers if obj.animation_data else ()
        self._driven = [curve.data_path for curve in drivers]
        for number, curve in enumerate(drivers):
            self._note_all(curve.driver, f"driver {number}")
        for name in ("parent", "data", "instance_collection"):
            self.note(name, getattr(obj, name))

    def note(self, name: str, value: Any) -> None:
        """A copy of the scene has copies of the bake's own data, so that is known by its content alone."""
        if not isinstance(value, bpy.types.ID):
            self.settings[name] = plain(value)
        else:
            is_own = (
                value in self._parts or is_backstage(value) or (value.id_type != "OBJECT" and is_baked(value))
            )
            self.settings[name] = "own" if is_own else value
            if is_own and is_baked(value) and value.id_type not in _READ_ELSEWHERE:
                self._note_content(name, value)

    def _note_content(self, name: str, data: Any) -> None:
        """Its fields differ too much between versions of Blender for another one to compare them."""
        if data not in self._checksums:
            self._checksums[data] = OwnDataChecksum(data)
        checksum, label = self._checksums[data], "{} in {}.{}".format(name, *bpy.app.version)
        self.settings[label] = str(checksum)
        for number, referred in enumerate(checksum.referred):
            self.note(f"{label} {number}", referred)

    def stack(self, stack: Any, label: str) -> list[Any]:
        """Of modifiers or constraints."""
        content: list[Any] = []
        for number, each in enumerate(stack):
            own, driven = f"{label} {number}", self._driven_in(each)
            content.append(each.type)
            self._note_all(each, own, driven)
            if tree := getattr(each, "node_group", None):
                content += self._nodes(tree, own)
                for name, value in versions.inputs_of(each).items():
                    if name not in driven:
                        # A menu's choice is a number in some versions, and a word in others.
                        self.note(f"{own} {name}{' word' * isinstance(value, str)}", value)
        return content

    def _driven_in(self, owner: Any) -> Collection[str]:
        paths = [path for path in self._driven if path.startswith(owner.path_from_id())]
        return {
            word for path in paths for word in re.findall(r"\w+", path.removeprefix(owner.path_from_id()))
        }

    def _nodes(self, tree: Any, label: str) -> list[Any]:
        if not is_backstage(tree):
            return []
        content: list[Any] = sorted(
            (link.from_node.name, link.to_node.name, link.is_muted) for link in tree.links
        )
        for node in sorted(tree.nodes, key=attrgetter("name")):
            own = f"{label} {node.name}"
            content.append((node.name, node.mute))
            if group := getattr(node, "node_tree", None):
                content += self._nodes(group, own)
            self.note(own, getattr(node, "operation", None))
            for socket in node.inputs if node.name != LIGHT_SWITCH else ():
                if socket.enabled and not socket.is_linked and hasattr(socket, "default_value"):
                    self.note(f"{own} {socket.identifier}", socket.default_value)
        return content

    def _note_all(self, owner: Any, label: str, left_out: Collection[str] = (), depth: int = 0) -> None:
        """Every field that can be set, and those of what it holds."""
        if (kind := owner.bl_rna) not in self._fields:
            self._fields[kind] = list(_fields_of(kind))
        for name, form in self._fields[kind]:
            if name in left_out:
                continue
            own, value = f"{label} {name}", getattr(owner, name)
            if form == "COLLECTION":
                self.note(own, len(value))
                for number, each in enumerate(value):
                    self._note_all(each, f"{own} {number}", left_out, depth + 1)
            elif form != "POINTER" or value is None or isinstance(value, bpy.types.ID):
                self.note(own, value)
            elif depth < _DEEPEST:
                self._note_all(value, own, left_out, depth + 1)


def plain(value: Any) -> Any:
    """What can be hashed, and reads the same after reopening."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bpy.types.bpy_struct):
        return "data"
    if hasattr(value, "items"):
        return repr(sorted((key, plain(each)) for key, each in value.items()))
    return repr([plain(each) for each in (sorted(value) if isinstance(value, set) else value)])


def _fields_of(kind: Any) -> Iterator[tuple[str, str]]:
    for field in kind.properties:
        name, form = field.identifier, field.type
        counts = name in _LISTS if form == "COLLECTION" else form == "POINTER" or not field.is_readonly
        # Saving in another folder rewrites paths.
        if counts and not (_NO_SETTING.fullmatch(name) or field.subtype.endswith("PATH")):
            yield name, form

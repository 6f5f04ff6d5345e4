"""Hashes what an artist can change in a baked agent, and nothing that playback or the debugger changes.

The result is stored, so it must be the same in every version of Blender and of Hanibal. Keys, strips,
transforms and custom properties are, and go into one digest. The fields of modifiers, constraints and nodes
differ between versions, and a character may gain bones. Those are therefore read by name, and only the names
that two readings share can be compared.
"""

import hashlib
import marshal
import zlib
from collections import Counter
from collections.abc import Sequence, Set
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from bpy.types import ID, Mesh, Object, PoseBone

from ....sim_core.base.arrays import Bools
from ...blender.bake_marks import agent_index, is_baked, without_copy_number
from ...blender.geometry import GEOMETRY_TYPES, read_array
from ...blender.hidden_data import is_hidden_data
from ...blender.stubs import armature_data, mesh_data, pose_bones
from ...characters.variation import RANDOM_ATTRIBUTE
from ...debugger.colours import original_colour
from ...debugger.graphs import graphed_labels, path_of_label
from .data_hash import LIGHT_LINKS, RenderSettingsReader, mesh_details
from .field_hash import FieldReader, NamedValues, to_hashable
from .key_hash import Channels, KeyReader

_TRANSFORM_FIELDS = (
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
)
_SCALAR_FIELDS = (
    *("rotation_mode", "parent_type", "parent_bone", "hide_render", "instance_type", "pass_index"),
    *("is_holdout", "is_shadow_catcher", "visible_camera", "visible_shadow", "visible_diffuse"),
    *("visible_glossy", "visible_transmission", "visible_volume_scatter"),
)
_read_transforms, _read_scalars = attrgetter(*_TRANSFORM_FIELDS), attrgetter(*_SCALAR_FIELDS)
_BONE_FIELDS = {"location": 3, "rotation_euler": 3, "rotation_quaternion": 4, "scale": 3}  # with widths


class EditHash(NamedTuple):
    digest: str
    settings: NamedValues


class _Text(str):
    """A text that prints as itself, without quotes."""

    __slots__ = ()
    __repr__ = str.__str__


class EditHasher:
    """Hashes agents. What they share, such as clips and meshes, is read only once."""

    def __init__(self) -> None:
        self._keys, self._fields, self._render_settings = KeyReader(), FieldReader(), RenderSettingsReader()
        self._meshes: dict[Mesh, tuple[list[object], NamedValues]] = {}
        self._registered = {kind: set(kind.bl_rna.properties.keys()) for kind in (Object, PoseBone)}
        self._texts: dict[bytes, _Text] = {}
        self._paths: dict[Channels, set[str]] = {}
        self._animated_bone_channels: dict[tuple[ID, Channels], Bools] = {}
        self._poses: dict[tuple[ID, bytes], NamedValues] = {}

    def hash_agent(self, root: Object, parts: Sequence[Object]) -> list[EditHash]:
        """Returns a hash for each of an agent's objects, `parts`, which include its root."""
        colours = ["color"] if any(map(original_colour, parts)) else []
        debugged = frozenset([*map(path_of_label, graphed_labels(root)), *colours])
        children, hashes = Counter(part.parent for part in parts), []
        members = set(parts)
        for part in parts:
            self._fields.begin_object(part, members)
            name = "" if agent_index(part) is None else without_copy_number(part.name)
            content = [name, children[part], *self._object_values(part, debugged)]
            digest = hashlib.blake2b(ascii(content).encode(), digest_size=8).hexdigest()
            hashes.append(EditHash(digest, self._fields.settings))
        return hashes

    def _object_values(self, obj: Object, debugged: frozenset[str]) -> list[object]:
        """Returns the values for an object's digest, and records those that are compared by name."""
        keys, animated = self._keys.read(obj, debugged)
        if animated not in self._paths:
            self._paths[animated] = {path for path, _ in animated if not path.startswith("pose.")}
        paths = self._paths[animated]
        content: list[object] = [
            keys,
            self._static_text(_static_values(obj, animated, paths)),
            _custom_properties(obj, animated, self._registered[Object], graphed_labels(obj)),
            bool(obj.rigid_body),
            self._fields.read_stack(obj.modifiers, "modifier"),
            self._fields.read_stack(obj.constraints, "constraint"),
        ]
        self._fields.settings |= (settings := self._render_settings.read(obj, paths))
        for name in filter(settings.get, LIGHT_LINKS):
            self._fields.record(name, settings[name])
        # Slots that are linked to the mesh belong to the character, unless the bake made that mesh.
        for number, slot in enumerate(obj.material_slots):
            if slot.link == "OBJECT":
                content.append(number)
                self._fields.record(f"slot {number}", slot.material)
        if obj.pose and obj.pose.bones:
            self._fields.settings |= self._bone_checksums(obj, animated)
            content += self._bone_values(obj, animated)
        elif obj.type == "MESH" and (is_baked(mesh := mesh_data(obj)) or is_hidden_data(mesh)):
            if mesh not in self._meshes:
                self._meshes[mesh] = self._mesh_values(mesh), mesh_details(obj)
            values, details = self._meshes[mesh]
            content += values
            self._fields.settings |= details
            for number, material in enumerate(mesh.materials):
                self._fields.record(f"material {number}", material)
        return content

    def _static_text(self, values: list[object]) -> _Text:
        """Returns the values as they are hashed. Most agents' are the same, and floats are slow to print."""
        if (key := marshal.dumps(values, 2)) not in self._texts:
            self._texts[key] = _Text(ascii(values))
        return self._texts[key]

    def _bone_checksums(self, rig: Object, animated: Channels) -> NamedValues:
        """Returns a checksum for each bone, of the channels that are not animated."""
        bones, armature = pose_bones(rig), armature_data(rig)
        if (armature, animated) not in self._animated_bone_channels:
            channels = [(name, index) for name, width in _BONE_FIELDS.items() for index in range(width)]
            paths = (bone.path_from_id() for bone in bones)
            mask = [[(f"{path}.{name}", index) in animated for name, index in channels] for path in paths]
            self._animated_bone_channels[armature, animated] = np.array(mask)
        pose = np.hstack([read_array(bones, name, width) for name, width in _BONE_FIELDS.items()])
        pose[self._animated_bone_channels[armature, animated]] = 0
        rows = np.hstack([pose.view(np.int32), read_array(bones, "rotation_mode", 1, np.int32)])
        if (key := (armature, rows.tobytes())) not in self._poses:
            sums = (zlib.crc32(row.tobytes()) for row in rows)
            self._poses[key] = {f"bone {bone.name}": crc for bone, crc in zip(bones, sums, strict=True)}
        return self._poses[key]

    def _bone_values(self, rig: Object, animated: Channels) -> list[object]:
        """Returns the values of the constraints and custom properties of a rig's bones."""
        content: list[object] = []
        registered = self._registered[PoseBone]
        for bone in pose_bones(rig):
            if bone.constraints:
                content.append(self._fields.read_stack(bone.constraints, f"bone {bone.name} constraint"))
            if bone.keys() and (
                custom := _custom_properties(bone, animated, registered, (), bone.path_from_id())
            ):
                content.append(custom)
        return content

    def _mesh_values(self, mesh: Mesh) -> list[object]:
        """Returns the values to hash for a mesh and its shape keys."""
        blocks = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
        attributes: Any = mesh.attributes
        arrays = [read_array(attributes["position"].data, "vector", 3)] if mesh.vertices else []
        arrays += [read_array(block.points, "co", 3) for block in blocks]
        checksum = sum(zlib.crc32(array.data) for array in arrays if array.size)
        keys, animated = self._keys.read(mesh.shape_keys)
        values = [(key.mute, (key.path_from_id("value"), 0) in animated or key.value) for key in blocks]
        return [checksum, len(mesh.loops), len(mesh.materials), keys, values]


def _static_values(obj: Object, animated: Channels, paths: Set[str]) -> list[object]:
    """Returns an object's transform, colour and visibility, with None for whatever is animated."""
    content: list[Any] = [*_read_scalars(obj), *[values[:] for values in _read_transforms(obj)]]
    for at, name in enumerate((*_SCALAR_FIELDS, *_TRANSFORM_FIELDS) if paths else ()):
        if name in paths and name in _SCALAR_FIELDS:
            content[at] = None
        elif name in paths:
            content[at] = [None if (name, index) in animated else x for index, x in enumerate(content[at])]
    if obj.type in GEOMETRY_TYPES and "color" not in paths:
        content.append(original_colour(obj) or obj.color[:])
    return [*content, [row[:] for row in obj.matrix_parent_inverse[:]]]


def _custom_properties(
    owner: Object | PoseBone,
    animated: Channels,
    registered: Set[str],
    left_out: Sequence[str],
    path: str = "",
) -> list[object]:
    """Returns the names and values of the artist's custom properties on an object or a bone.

    Before Blender 5, a property that an add-on registers shows up among them once it is read, so the
    `registered` names are skipped.
    """
    content: list[object] = []
    for name, value in sorted(owner.items()):
        is_mark = name.startswith("hanibal") and name != RANDOM_ATTRIBUTE
        if not (is_mark or name in left_out or name in registered):
            content.append((name, (path + path_of_label(name), 0) in animated or to_hashable(value)))
    return content

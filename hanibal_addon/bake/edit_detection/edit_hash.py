"""Reads what an artist can change in a baked agent, and nothing that playing or the debugger changes.

It must read the same in every version of Blender, and of Hanibal. Keys, strips, transforms and custom
properties do, and come as one digest. The fields of modifiers, constraints and nodes come and go, and bones
are the character's to add, so those come by name: only the names that two readings share can be compared.
"""

import hashlib
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....sim_core.base.arrays import Bools
from ...blender.bake_mark import agent_index, is_baked, without_copy_number
from ...blender.geometry import GEOMETRY_TYPES, column
from ...blender.hidden_data import is_backstage
from ...characters.variation import RANDOM_ATTRIBUTE
from ...debugger.colours import own_colour
from ...debugger.graphs import graphed_labels, path_of_label
from .data_hash import mesh_details, render_settings
from .field_hash import FieldReader, Settings, plain
from .key_hash import Channels, KeyReader

_ARRAYS = (
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
)
_SINGLES = (
    *("rotation_mode", "parent_type", "parent_bone", "hide_render", "instance_type", "pass_index"),
    *("is_holdout", "is_shadow_catcher", "visible_camera", "visible_shadow", "visible_diffuse"),
    *("visible_glossy", "visible_transmission", "visible_volume_scatter"),
)
_OF_BONES = {"location": 3, "rotation_euler": 3, "rotation_quaternion": 4, "scale": 3}


class Likeness(NamedTuple):
    digest: str
    settings: Settings


class Reader:
    """It remembers what agents share, such as clips and meshes, and reads that once."""

    def __init__(self) -> None:
        self._keys, self._fields = KeyReader(), FieldReader()
        self._shapes: dict[Any, int] = {}
        self._details: dict[Any, Settings] = {}
        self._played_bones: dict[tuple[Any, Channels], Bools] = {}
        self._poses: dict[tuple[Any, bytes], Settings] = {}

    def read(self, top: Any, parts: Sequence[Any]) -> list[Likeness]:
        """Of each of an agent's objects, of which `top` is one."""
        colours = ["color"] if any(map(own_colour, parts)) else []
        debugged = frozenset([*map(path_of_label, graphed_labels(top)), *colours])
        children, found = Counter(part.parent for part in parts), []
        for part in parts:
            self._fields.begin(part, parts)
            name = "" if agent_index(part) is None else without_copy_number(part.name)
            content = [name, children[part], *self._object(part, debugged)]
            digest = hashlib.blake2b(ascii(content).encode(), digest_size=8).hexdigest()
            found.append(Likeness(digest, self._fields.settings))
        return found

    def _object(self, obj: Any, debugged: frozenset[str]) -> list[Any]:
        keys, played = self._keys.read(obj, debugged)
        content = [
            keys,
            _unplayed(obj, played),
            _custom(obj, played, graphed_labels(obj)),
            bool(obj.rigid_body),
        ]
        content += [
            self._fields.stack(obj.modifiers, "modifier"),
            self._fields.stack(obj.constraints, "constraint"),
        ]
        for name, value in render_settings(obj, {path for path, _ in played}).items():
            self._fields.note(name, value)
        # The other slots, as all else in a mesh that is not the bake's, are the character's own.
        for number, slot in enumerate(obj.material_slots):
            if slot.link == "OBJECT":
                content.append(number)
                self._fields.note(f"slot {number}", slot.material)
        if obj.pose and obj.pose.bones:
            self._fields.settings |= self._pose(obj, played)
            content += self._bones(obj, played)
        elif obj.type == "MESH" and (is_baked(obj.data) or is_backstage(obj.data)):
            content += self._mesh(obj.data)
            if obj.data not in self._details:
                self._details[obj.data] = mesh_details(obj)
            self._fields.settings |= self._details[obj.data]
        return content

    def _pose(self, rig: Any, played: Channels) -> Settings:
        """A checksum for each bone, of the channels that do not depend on the frame."""
        bones = rig.pose.bones
        if (rig.data, played) not in self._played_bones:
            channels = [(name, index) for name, width in _OF_BONES.items() for index in range(width)]
            paths = (bone.path_from_id() for bone in bones)
            is_played = [[(f"{path}.{name}", index) in played for name, index in channels] for path in paths]
            self._played_bones[rig.data, played] = np.array(is_played)
        pose = np.hstack([column(bones, name, width) for name, width in _OF_BONES.items()])
        pose[self._played_bones[rig.data, played]] = 0
        rows = np.hstack([pose.view(np.int32), column(bones, "rotation_mode", 1, np.int32)])
        if (key := (rig.data, rows.tobytes())) not in self._poses:
            sums = (zlib.crc32(row.tobytes()) for row in rows)
            self._poses[key] = {f"bone {bone.name}": own for bone, own in zip(bones, sums, strict=True)}
        return self._poses[key]

    def _bones(self, rig: Any, played: Channels) -> list[Any]:
        content = []
        for bone in rig.pose.bones:
            if bone.constraints:
                content.append(self._fields.stack(bone.constraints, f"bone {bone.name} constraint"))
            if bone.keys() and (custom := _custom(bone, played, (), bone.path_from_id())):
                content.append(custom)
        return content

    def _mesh(self, mesh: Any) -> list[Any]:
        blocks = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
        if mesh not in self._shapes:
            arrays = [column(mesh.attributes["position"].data, "vector", 3)] if mesh.vertices else []
            arrays += [column(block.points, "co", 3) for block in blocks]
            self._shapes[mesh] = sum(zlib.crc32(each.data) for each in arrays if each.size)
        for number, material in enumerate(mesh.materials):
            self._fields.note(f"material {number}", material)
        keys, played = self._keys.read(mesh.shape_keys)
        values = [(block.mute, (block.path_from_id("value"), 0) in played or block.value) for block in blocks]
        return [self._shapes[mesh], len(mesh.loops), len(mesh.materials), keys, values]


def _unplayed(obj: Any, played: Channels) -> list[Any]:
    """Its own values, but for those that depend on the frame."""
    paths = {path for path, _ in played}
    content = [None if name in paths else getattr(obj, name) for name in _SINGLES]
    for name in _ARRAYS:
        values = getattr(obj, name)[:]
        if name in paths:
            values = [None if (name, index) in played else each for index, each in enumerate(values)]
        content.append(values)
    if obj.type in GEOMETRY_TYPES and "color" not in paths:
        content.append(own_colour(obj) or obj.color[:])
    return [*content, [row[:] for row in obj.matrix_parent_inverse]]


def _custom(owner: Any, played: Channels, left_out: Sequence[str], path: str = "") -> list[Any]:
    """Before Blender 5, what add-ons register is among them, from the first time that it is looked at."""
    content = []
    for name, value in sorted(owner.items()):
        is_mark = name.startswith("hanibal") and name != RANDOM_ATTRIBUTE
        if not (is_mark or name in left_out or name in owner.bl_rna.properties):
            content.append((name, (path + path_of_label(name), 0) in played or plain(value)))
    return content

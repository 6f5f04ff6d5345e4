"""Gathers what one element of a character draws in each pose, and stores each distinct shape once."""

import zlib
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ...blender.geometry import LAYOUTS
from ...blender.hidden_data import backstage, new_object, set_column
from .materials import GENERATED, Materials
from .object_settings import ObjectSettings, object_settings
from .pose_storage import Placement, fold, layout_of, store_placements
from .rendered_geometry import Drawn, generated_of, is_geometry, lasting_copy, points_of
from .rigid_fit import rigid_motion
from .shader_inputs import ShaderInputs, inputs_read_by

_FOR_EDITING = (".select_", ".hide_", ".vs.", ".es.", ".pn.", ".uv_select_")
_BYTES_OF_AN_OBJECT = 12_000  # with its data, and Blender's evaluated copies of both
_BYTES_OF_A_PLACEMENT = 150


class Joined(NamedTuple):
    """What a joined mesh cannot tell of the parts that it was made from."""

    settings: ObjectSettings
    uv_map: str | None  # the one that renders
    colours: str | None  # the colour attribute that renders


def settings_for(drawn: Drawn, materials: Materials) -> ObjectSettings:
    """Returns its object settings, without the attributes in which agents differ."""
    inputs = inputs_read_by(drawn.materials)
    properties = (inputs.properties | inputs.instancer) - set(materials.agent_attributes)
    return object_settings(drawn.part, drawn.source, properties)


class Collector:
    def __init__(self, first: Drawn, joined: Joined | None, materials: Materials, made: list[Any]) -> None:
        self._joined, self._materials, self._made = joined, materials, made
        self.settings = joined.settings if joined else settings_for(first, materials)
        self.poses = backstage(bpy.data.collections.new(".Hanibal poses"), made)
        self.bytes_by_pose: dict[int, int] = {}
        self._placements: list[Placement] = []
        self._numbers: dict[tuple[Hashable, int], int] = {}  # by layout, and a checksum of the positions
        self._first_shapes: dict[Hashable, tuple[int, Floats]] = {}  # by layout
        self._folded: list[Floats] = []  # the points of the shapes after the first, while all have its layout
        self._inputs: dict[tuple[Any, ...], ShaderInputs] = {}

    def add(self, pose: int, drawn: Sequence[Drawn]) -> None:
        """Takes all that the element draws in a pose. Poses come in the order of their numbers."""
        self.bytes_by_pose[pose] = 0 if self._joined else _BYTES_OF_A_PLACEMENT * len(drawn)
        shapes = {}
        for each in drawn:
            if each.data not in shapes:
                shapes[each.data] = self._shape_for(each, pose)
            number, motion = shapes[each.data]
            self._placements.append(Placement(pose, number, each.matrix @ motion))

    def finish(self, count: int) -> None:
        """Leaves `poses` as poses.py describes it, with so many poses."""
        if self._folded:
            fold(self.poses, self._folded, self._made)
        store_placements(self.poses, self._placements, count, self._made)

    def _shape_for(self, drawn: Drawn, pose: int) -> tuple[int, Floats]:
        """Returns the number of a stored shape, and the matrix that makes it look like this one."""
        if drawn.materials not in self._inputs:
            self._inputs[drawn.materials] = inputs_read_by(drawn.materials)
        inputs, data = self._inputs[drawn.materials], drawn.data
        needs_generated = inputs.generated and data.id_type == "MESH" and not self._joined
        generated = generated_of(data) if needs_generated else None
        layout = layout_of(data, drawn.materials, generated)
        points = points_of(data)
        key = layout, zlib.crc32(points.data)
        if key in self._numbers:
            return self._numbers[key], np.eye(4)
        # Hair cannot be folded, but on a scalp it mostly moves as a whole.
        may_move = data.id_type != "MESH" and not (inputs.generated or inputs.object_space)
        if may_move and layout in self._first_shapes:
            number, first = self._first_shapes[layout]
            if (motion := rigid_motion(first, points)) is not None:
                return number, motion
        number = self._numbers[key] = len(self._numbers)
        self._first_shapes.setdefault(layout, (number, points))
        if number and data.id_type == "MESH" and len(self._first_shapes) == 1:
            self._folded.append(points)
        else:
            self._unfold()
            self._store(drawn, inputs, generated, number)
        self.bytes_by_pose[pose] += bytes_of(data)
        return number, np.eye(4)

    def _unfold(self) -> None:
        """Gives each shape so far a mesh of its own, now that one has come with another layout."""
        for number, points in enumerate(self._folded, start=1):
            mesh = backstage(self.poses.objects[0].data.copy(), self._made)
            set_column(mesh, "position", points)
            self._new_shape(mesh, number)
        self._folded.clear()

    def _new_shape(self, data: Any, number: int) -> Any:
        # Nodes list a collection by name. The collection's own keeps these apart from any others.
        shape = new_object(f"{self.poses.name[1:]} {number:05}", data, self._made)
        self.poses.objects.link(shape)
        return shape

    def _store(self, drawn: Drawn, inputs: ShaderInputs, generated: Floats | None, number: int) -> None:
        data = lasting_copy(drawn.data)
        data.id_properties_clear()
        data.animation_data_clear()
        backstage(data, self._made).name = ".Hanibal pose"
        shape = self._new_shape(data, number)
        stored: set[str] = set()
        if data.id_type == "MESH":
            self._tidy(shape, generated)
        else:
            # Unlike a mesh, this is instanced as an object.
            self.settings.apply_to(shape)
        if data.id_type == "CURVES":
            data.surface = None
        if is_geometry(data):
            stored = {GENERATED, *(inputs.instancer if self._joined else ())} & set(data.attributes.keys())
        for slot, material in enumerate(drawn.materials):
            if slot == len(data.materials):
                data.materials.append(None)
            data.materials[slot] = self._materials.for_instances(material, frozenset(stored))

    def _tidy(self, shape: Any, generated: Floats | None) -> None:
        mesh = shape.data
        # Blender looks through every attribute of every pose on each frame.
        shape.vertex_groups.clear()
        for name in [each.name for each in mesh.attributes if each.name.startswith(_FOR_EDITING)]:
            mesh.attributes.remove(mesh.attributes[name])
        if generated is not None:
            attribute = mesh.attributes.new(GENERATED, "FLOAT_VECTOR", "POINT")
            attribute.data.foreach_set("vector", generated.astype(np.float32).ravel())
        if self._joined and (layer := mesh.uv_layers.get(self._joined.uv_map or "")):
            layer.active_render = True
        if self._joined and self._joined.colours:
            mesh.color_attributes.default_color_name = self._joined.colours


def bytes_of(data: Any) -> int:
    """Returns the memory that an object with this geometry or light takes."""
    size = _BYTES_OF_AN_OBJECT + (4 * len(data.polygons) if data.id_type == "MESH" else 0)
    for attribute in data.attributes if is_geometry(data) else ():
        _, width, kind = LAYOUTS.get(attribute.data_type, LAYOUTS["FLOAT"])
        is_packed = attribute.data_type == "BYTE_COLOR"
        size += len(attribute.data) * width * (1 if is_packed else np.dtype(kind).itemsize)
    return size

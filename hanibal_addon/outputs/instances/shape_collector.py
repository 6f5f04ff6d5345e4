"""Gathers what one element of a character draws in each pose, and stores each distinct shape once."""

import zlib
from collections.abc import Hashable, Sequence
from typing import NamedTuple, cast

import bmesh
import bpy
import numpy as np
from bpy.types import ID, Curves, Material, Mesh, Object

from ....sim_core.base.arrays import Bools, Floats
from ...blender.geometry import read_array
from ...blender.hidden_data import mark_hidden_data, new_hidden_object, set_column
from ...blender.stubs import mesh_data
from ..object_settings import ObjectSettings, object_settings
from ..shader_nodes import ShaderInputs, inputs_read_by
from . import geometry_data
from .geometry_data import GENERATED, generated_of, is_geometry, layout_of, points_of, rigid_motion
from .instance_materials import InstanceMaterials
from .pose_storage import Placement, store_folded, store_placements
from .rendered_geometry import RenderedItem

_EDIT_MODE_ATTRIBUTES = (".select_", ".hide_", ".vs.", ".es.", ".pn.", ".uv_select_")
_BYTES_PER_PLACEMENT = 150


class JoinSettings(NamedTuple):
    """The settings of the parts in a joined mesh, which that mesh no longer shows."""

    settings: ObjectSettings
    uv_map: str | None  # the one that renders
    colours: str | None  # the colour attribute that renders


class PosedPiece(NamedTuple):
    """Something that a group of parts draws, in every pose."""

    group: int
    poses: bpy.types.Collection  # see pose_storage.py
    settings: ObjectSettings


class Cut(NamedTuple):
    """Some of a mesh's faces, with new positions for all its vertices."""

    faces: Bools
    points: Floats


def settings_for(item: RenderedItem, materials: InstanceMaterials) -> ObjectSettings:
    """Returns the object settings of a rendered item, without the attributes in which agents differ."""
    inputs = inputs_read_by(item.materials)
    properties = (inputs.properties | inputs.instancer) - set(materials.agent_attributes)
    return object_settings(item.part, item.source, properties)


class ShapeCollector:
    """Builds the collection of poses for one element, such as a joined mesh, a prop or a head of hair."""

    def __init__(
        self, first: RenderedItem, join: JoinSettings | None, materials: InstanceMaterials, created: list[ID]
    ) -> None:
        self._join, self._materials, self._created = join, materials, created
        self.settings = join.settings if join else settings_for(first, materials)
        self.poses = mark_hidden_data(bpy.data.collections.new(".Hanibal poses"), created)
        self.bytes_by_pose: dict[int, int] = {}
        self._placements: list[Placement] = []
        self._numbers: dict[tuple[Hashable, int], int] = {}  # by layout, and a checksum of the positions
        self._first_shapes: dict[Hashable, tuple[int, Floats]] = {}  # by layout
        self._folded: list[Floats] = []  # the points of the shapes after the first, while all have its layout
        self._inputs: dict[tuple[Material | None, ...], ShaderInputs] = {}

    def add(self, pose: int, items: Sequence[RenderedItem]) -> None:
        """Adds all that the element draws in a pose. Poses come in the order of their numbers."""
        self.bytes_by_pose[pose] = 0 if self._join else _BYTES_PER_PLACEMENT * len(items)
        shapes = {}
        for item in items:
            if item.data not in shapes:
                shapes[item.data] = self._shape_for(item, pose)
            number, motion = shapes[item.data]
            self._placements.append(Placement(pose, number, item.matrix @ motion))

    def add_cut(self, pose: int, items: Sequence[tuple[RenderedItem, Cut | None]]) -> None:
        """Adds a pose that draws a cut of each item, or with None all. Do not mix it with `add`."""
        for item, cut in items:
            key = item.data, -1 if cut is None else zlib.crc32(cut.points.tobytes())
            if key not in self._numbers:
                self._numbers[key] = len(self._numbers)
                shape = self._store_shape(item, self._generated_of(item), self._numbers[key])
                if cut:
                    _apply_cut(mesh_data(shape), cut)
            self._placements.append(Placement(pose, self._numbers[key], item.matrix))

    def finish(self, group: int, count: int) -> PosedPiece:
        """Completes the collection with so many poses, and returns it as a piece of this group of parts."""
        if self._folded:
            store_folded(self.poses, self._folded, self._created)
        store_placements(self.poses, self._placements, count, self._created)
        return PosedPiece(group, self.poses, self.settings)

    def _generated_of(self, item: RenderedItem) -> Floats | None:
        """Returns the item's Generated coordinates, if they have to be stored."""
        if item.materials not in self._inputs:
            self._inputs[item.materials] = inputs_read_by(item.materials)
        needs_generated = self._inputs[item.materials].generated and not self._join
        return generated_of(item.data) if needs_generated and isinstance(item.data, Mesh) else None

    def _shape_for(self, item: RenderedItem, pose: int) -> tuple[int, Floats]:
        """Returns the number of a matching shape, stored now if new, and the matrix that positions it."""
        generated = self._generated_of(item)
        inputs, data = self._inputs[item.materials], item.data
        layout = layout_of(data, item.materials, generated)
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
            self._store_shape(item, generated, number)
        self.bytes_by_pose[pose] += geometry_data.bytes_of(data)
        return number, np.eye(4)

    def _unfold(self) -> None:
        """Gives each shape so far a mesh of its own, now that one has come with another layout."""
        for number, points in enumerate(self._folded, start=1):
            mesh = mark_hidden_data(mesh_data(self.poses.objects[0]).copy(), self._created)
            set_column(mesh, "position", points)
            self._new_shape(mesh, number)
        self._folded.clear()

    def _new_shape(self, data: ID, number: int) -> Object:
        # Nodes list a collection by name. The collection's own keeps these apart from any others.
        shape = new_hidden_object(f"{self.poses.name[1:]} {number:05}", data, self._created)
        self.poses.objects.link(shape)
        return shape

    def _store_shape(self, item: RenderedItem, generated: Floats | None, number: int) -> Object:
        """Adds a copy of the rendered data to the collection, with materials that suit instances."""
        data = geometry_data.lasting_copy(item.data)
        data.id_properties_clear()
        data.animation_data_clear()
        mark_hidden_data(data, self._created).name = ".Hanibal pose"
        shape = self._new_shape(data, number)
        stored: set[str] = set()
        if data.id_type == "MESH":
            self._prepare_mesh(shape, generated)
        else:
            # Unlike a mesh, this is instanced as an object.
            self.settings.apply_to(shape)
        if isinstance(data, Curves):
            data.surface = None
        if is_geometry(data):
            realized = self._inputs[item.materials].instancer if self._join else ()
            stored = {GENERATED, *realized} & set(data.attributes.keys())
        for slot, material in enumerate(item.materials):
            slots = cast(Mesh, data).materials  # Only a light has none, and it draws no materials.
            if slot == len(slots):
                slots.append(None)
            slots[slot] = self._materials.for_instances(material, frozenset(stored))
        return shape

    def _prepare_mesh(self, shape: Object, generated: Floats | None) -> None:
        """Strips a stored mesh of what only editing needs, and sets the attributes that materials read."""
        mesh = mesh_data(shape)
        # Blender looks through every attribute of every pose on each frame.
        shape.vertex_groups.clear()
        for name in [attribute.name for attribute in mesh.attributes]:
            if name.startswith(_EDIT_MODE_ATTRIBUTES):
                mesh.attributes.remove(mesh.attributes[name])
        if generated is not None:
            geometry_data.write_attribute(mesh, GENERATED, "FLOAT_VECTOR", "POINT", generated)
        if self._join and (layer := mesh.uv_layers.get(self._join.uv_map or "")):
            layer.active_render = True
        if self._join and self._join.colours:
            mesh.color_attributes.default_color_name = self._join.colours


def _apply_cut(mesh: Mesh, cut: Cut) -> None:
    """Deletes a mesh's other faces. Those that are left are shaded as before."""
    normals, is_kept = read_array(mesh.corner_normals, "vector", 3), cut.faces
    set_column(mesh, "position", cut.points)
    edited = bmesh.new()
    edited.from_mesh(mesh)
    corners = np.repeat(is_kept, read_array(mesh.polygons, "loop_total", 1, np.int32).ravel())
    gone = [face for face, stays in zip(edited.faces, is_kept.tolist(), strict=True) if not stays]
    bmesh.ops.delete(edited, geom=gone, context="FACES")
    bmesh.ops.delete(
        edited, geom=[vertex for vertex in edited.verts if not vertex.link_faces], context="VERTS"
    )
    edited.to_mesh(mesh)
    edited.free()
    mesh.normals_split_custom_set(normals[corners].tolist())

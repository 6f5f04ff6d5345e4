"""Builds the objects that a vehicle's agents copy: an empty for each joint, and the meshes below those."""

import bmesh
import bpy
import numpy as np
from bpy.types import ID, Mesh, Object
from mathutils import Matrix

from ....sim_core.animation.vehicles.chassis import Chassis, JointKind
from ....sim_core.animation.vehicles.search.survey import Survey
from ....sim_core.base.arrays import Bools, Floats, Ints
from ...blender.bake_marks import is_baked, mark_baked
from ...blender.geometry import corner_vertices, read_array
from ...blender.stubs import has_property
from ..posing.copier import copy_of_data
from .model_reader import DrawnMesh

_JOINT_NAMES = {
    JointKind.BODY: "Springs",
    JointKind.WHEEL: "Hub",
    JointKind.FORK: "Headset",
    JointKind.STEERING_WHEEL: "Column",
    JointKind.CRANK: "Crank axle",
    JointKind.PEDAL: "Pedal axle",
}
_JOINT_MARK = "hanibal_joint"
_SPINNING = (JointKind.WHEEL, JointKind.CRANK)


def is_vehicle_joint(obj: Object) -> bool:
    return has_property(obj, _JOINT_MARK)


class JointedCopy:
    """The first parts are the joints. All new data is added to `created`."""

    def __init__(
        self, survey: Survey, chassis: Chassis, scale: float, metres: float, root: Object, created: list[ID]
    ) -> None:
        """`scale` leads from the model's units to the agents', of which each is so many `metres`."""
        self.parts: list[Object] = []
        self.names: list[str] = []
        self.sources: list[int | None] = []  # the index of the model's object that each comes from
        self.meshes: dict[Mesh, None] = {}  # those that were made for it
        self._created, self._kinds = created, [joint.kind for joint in chassis.joints]
        self._into_joint: list[Floats] = []
        self._tolerance = 1e-4 * chassis.length / metres
        for index, (joint, straightener) in enumerate(zip(chassis.joints, survey.straighteners, strict=True)):
            rest, local = joint.rest.copy(), chassis.frames_in_parents[index].copy()
            rest[:3, 3] /= metres
            local[:3, 3] /= metres
            self._into_joint.append(
                np.linalg.inv(rest) @ np.diag([scale] * 3 + [1]) @ straightener @ survey.matrix
            )
            empty = self._new_object(None)
            empty[_JOINT_MARK] = True
            # What renders gets the action that hides it, and a joint needs an action of its own.
            empty.hide_render, empty.empty_display_size = True, 0.02 / metres
            parent = root if joint.parent < 0 else self.parts[joint.parent]
            self._add(empty, f"{_JOINT_NAMES[joint.kind]}{self._number_of(index)}", None, parent, local)

    def add_mesh(self, drawn: DrawnMesh, name: str, joint_of: Ints) -> None:
        """Adds a mesh to the joints that move its vertices. It is split if there are several."""
        mesh = drawn.mesh
        of_face = joint_of[corner_vertices(mesh)[read_array(mesh.polygons, "loop_start", 1, np.int32)[:, 0]]]
        joints = np.unique(of_face).tolist()
        for joint in joints:
            matrix = self._into_joint[joint] @ drawn.matrix
            origin = self._new_origin(joint, matrix)
            matrix[:3, 3] += matrix[:3, :3] @ origin
            share = self._share_of(mesh, of_face == joint, origin)
            if is_baked(share):
                self.meshes[share] = None
            obj = self._plain_copy(drawn.source) if drawn.source.type == "MESH" else self._new_object(share)
            obj.data = share
            label = (
                f" {self._kinds[joint].value}{self._number_of(joint)}" if len(joints) > 1 and joint else ""
            )
            self._add(obj, name + label, drawn.part, self.parts[joint], matrix)

    def add_to_body(self, part: Object, name: str, index: int, matrix: Floats) -> None:
        """Adds a light or an empty, given its matrix in the model's space."""
        self._add(self._plain_copy(part), name, index, self.parts[0], self._into_joint[0] @ matrix)

    def _number_of(self, joint: int) -> str:
        """Returns what tells a joint from others of its kind, after a space, or nothing if it is alone."""
        kind = self._kinds[joint]
        return f" {self._kinds[: joint + 1].count(kind)}" if self._kinds.count(kind) > 1 else ""

    def _add(self, obj: Object, name: str, source: int | None, parent: Object, matrix: Floats) -> None:
        obj.parent, obj.parent_type = parent, "OBJECT"
        obj.matrix_basis, obj.matrix_parent_inverse = Matrix(), Matrix(matrix.tolist())
        taken, unique, number = set(self.names), name, 1
        while unique in taken:
            unique = f"{name} {(number := number + 1)}"
        self.parts.append(obj)
        self.names.append(unique)
        self.sources.append(source)

    def _new_object(self, mesh: Mesh | None) -> Object:
        self._created.append(obj := bpy.data.objects.new(".Hanibal part", mesh))
        mark_baked(obj)
        return obj

    def _plain_copy(self, source: Object) -> Object:
        """Returns a copy that nothing moves or shapes any more."""
        obj = copy_of_data(source, self._created)
        obj.name, obj.instance_type = ".Hanibal part", "NONE"
        if obj.instance_collection:
            obj.instance_collection = None
        obj.property_unset("hanibal")
        obj.animation_data_clear()
        obj.modifiers.clear()
        obj.constraints.clear()
        obj.delta_location, obj.delta_rotation_euler, obj.delta_scale = (0, 0, 0), (0, 0, 0), (1, 1, 1)
        obj.delta_rotation_quaternion, obj.hide_viewport = (1, 0, 0, 0), False
        return obj

    def _new_origin(self, joint: int, matrix: Floats) -> Floats:
        """Returns where a mesh's origin must go, in its own space, given its matrix in that of a joint.

        Motion blur moves an origin in straight lines, so that of a wheel has to lie on its axle.
        """
        is_off_axle = np.abs(matrix[1:3, 3]).max() > self._tolerance
        return (
            np.linalg.pinv(matrix)[:3, 3] if is_off_axle and self._kinds[joint] in _SPINNING else np.zeros(3)
        )

    def _share_of(self, mesh: Mesh, is_kept: Bools, origin: Floats) -> Mesh:
        """Returns a mesh with only these faces and this origin, on which generated textures lie as before."""
        if is_kept.all() and not origin.any():
            return mesh
        share = copy_of_data(mesh, self._created)
        location, size = np.array(mesh.texspace_location) - origin, mesh.texspace_size[:]
        if not is_kept.all():
            editable = bmesh.new()
            editable.from_mesh(share)
            gone = [face for face, keeps in zip(editable.faces, is_kept.tolist(), strict=True) if not keeps]
            bmesh.ops.delete(editable, geom=gone, context="FACES")
            bmesh.ops.delete(editable, geom=[each for each in editable.verts if not each.link_faces])
            editable.to_mesh(share)
            editable.free()
        share.transform(Matrix.Translation((-origin).tolist()))
        share.use_auto_texspace = False
        share.texspace_location, share.texspace_size = location.tolist(), size
        return share

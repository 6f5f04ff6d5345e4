"""Reads what emitters ride. An animated object or a bone becomes an entity, whose track may tilt."""

from functools import partial

import numpy as np
from bpy.types import Object

from ....sim_core.animation.analysis.rider_seats import top_over
from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import compose, decompose
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.placement import PLACEMENTS
from ...blender.geometry import GEOMETRY_TYPES, object_geometry
from ...blender.stubs import pose_bones
from ...characters.riding.mounts import Ridden, ridden_by
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import ENTITY_ROLES, public_name, role_of, settings_of
from ..geometry.animated_shapes import AnimatedShapes
from ..geometry.object_samples import Probes, ProbeValues
from ..geometry.shapes import in_metres, rounded
from ..geometry.tracks import track_document, z_angles

_ON_IT = 0.5  # metres beyond an object's bounds, within which an emitter is taken to have been put on it
_TRAVELS = 0.5  # metres


class RideReader:
    """Samples the objects and bones that are ridden, and completes the tables of their riders."""

    def __init__(self, emitters: list[Object], entities: list[Object]) -> None:
        self._rides = {obj: ridden for obj in emitters if (ridden := ridden_by(obj))}
        self._on_bones = [obj for obj in entities if obj.parent and obj.parent_type == "BONE"]
        carriers = (
            each.obj for each in self._rides.values() if role_of(each.obj) not in ("EMITTER", "CHARACTER")
        )
        self.placed = list(dict.fromkeys(carriers))  # their transforms are sampled
        self.objects = [part for obj in self.placed for part in (obj, *_parts_of(obj))]

    def probes(self, dependencies: Dependencies) -> Probes:
        """Returns a probe for the bones of each ridden rig that may move."""
        rigs = (obj for obj in self.placed if obj.pose and dependencies.may_change(obj))
        return {("bones", rig): partial(_bone_matrices, rig) for rig in rigs}

    def fill_in(
        self, tables: dict[Object, Document], shapes: AnimatedShapes, probed: ProbeValues
    ) -> list[Document]:
        """Completes the tables of riders and of their carriers. Returns those of any further entities."""
        further: dict[str, Document] = {}
        for obj in self._on_bones:
            tables[obj]["track"] = _tilting_track(shapes, _object_matrices(obj, shapes), is_bone=True)
        for obj, ridden in self._rides.items():
            name = public_name(ridden.obj)
            if ridden.obj not in self.placed:
                number = "" if ridden.number is None else f" {ridden.number + 1:04}"
                tables[obj] |= {"rides": name + number, "bone": ridden.bone}
                continue
            bone = _seat_on(obj, ridden, tables[obj], shapes)
            matrices = _matrices_of(ridden.obj, bone, shapes, probed)
            tables[obj]["rides"] = name = f"{name}/{bone}" if bone else name
            if not bone and role_of(ridden.obj) == "ENTITY":
                tables[ridden.obj]["track"] = _tilting_track(shapes, matrices)
            elif bone or role_of(ridden.obj) not in ENTITY_ROLES:
                place = {
                    "position": rounded(matrices[0, :3, 3]),
                    "heading": _front_of(ridden.obj, matrices, shapes),
                }
                further[name] = {"name": name, **place, "track": _tilting_track(shapes, matrices)}
        return list(further.values())


def _seat_on(obj: Object, ridden: Ridden, table: Document, shapes: AnimatedShapes) -> str:
    """Puts an emitter that is not on its carrier on top of it, and returns the bone that carries it."""
    reader, carrier = shapes.reader, ridden.obj
    meshes = (object_geometry(reader.scratch.evaluated(part)) for part in _parts_of(carrier))
    triangles = np.concatenate([np.zeros((0, 3, 3)), *(mesh.vertices[mesh.triangles] for mesh in meshes)])
    triangles, bones = triangles * reader.metres, _bone_middles(carrier, shapes)
    corners = np.vstack([triangles.reshape(-1, 3), *bones.values(), reader.center(carrier)])
    low, high = corners.min(axis=0), corners.max(axis=0)
    points = np.asarray(table.get("points", reader.center(obj)[None]))
    point = points.mean(axis=0)
    # Its origin lies on the ground, where nobody sits on a creature.
    lowest = low - _ON_IT + [0, 0, (_ON_IT + (high - low)[2] / 3) * bool(bones)]
    is_on_it = ((point > lowest) & (point < high + _ON_IT + [0, 0, 1])).all()
    if not is_on_it and (len(triangles) or bones):
        point = top_over(triangles, bones.get(ridden.bone, (low + high) / 2))
        table |= dict.fromkeys((*PLACEMENTS, "count", "normals", "density", "width", "track"))
        table["points"] = rounded(point[None])
    if (bones or not is_on_it) and settings_of(obj).emitter.pose == "AUTOMATIC":
        table["pose"] = "astride"
    return ridden.bone or min(bones, key=lambda name: float(np.linalg.norm(bones[name] - point)), default="")


def _parts_of(obj: Object) -> list[Object]:
    """Returns the geometry of an object and of its children, but for any that has a role of its own."""
    children = (child for child in obj.children_recursive if role_of(child) in ("NONE", "OBSTACLE", "HERO"))
    return [part for part in (obj, *children) if part.type in GEOMETRY_TYPES]


def _bone_middles(rig: Object, shapes: AnimatedShapes) -> dict[str, Floats]:
    """Returns the middle of each of a rig's bones, in metres. Any other object has none."""
    if not rig.pose:
        return {}
    matrix, bones = shapes.reader.matrix(rig), pose_bones(shapes.reader.scratch.evaluated(rig))
    return {bone.name: (matrix @ np.append((bone.head + bone.tail)[:], 2))[:3] / 2 for bone in bones}


def _bone_matrices(rig: Object, scratch: ScratchScene) -> Floats:
    evaluated = scratch.evaluated(rig)
    return np.array([evaluated.matrix_world @ bone.matrix for bone in pose_bones(evaluated)], np.float64)


def _object_matrices(obj: Object, shapes: AnimatedShapes) -> Floats:
    return shapes.sampled[obj].matrices if obj in shapes.sampled else shapes.reader.matrix(obj)[None]


def _matrices_of(obj: Object, bone: str, shapes: AnimatedShapes, probed: ProbeValues) -> Floats:
    """Returns the matrix of an object or of its bone in metres: on each frame, or once if it is still."""
    if not bone:
        return _object_matrices(obj, shapes)
    found = probed.get(("bones", obj))
    found = _bone_matrices(obj, shapes.reader.scratch)[None] if found is None else found
    return in_metres(found[:, pose_bones(obj).find(bone)], shapes.reader.metres)


def _tilting_track(shapes: AnimatedShapes, matrices: Floats, *, is_bone: bool = False) -> Document | None:
    """Returns the track of a carrier. That of a bone always has axes, by which `bind` knows it."""
    if len(matrices) == 1:
        return None
    rigid = compose(decompose(matrices)._replace(scale=np.ones(3)))
    track = track_document(shapes.frames, rigid, may_tilt=True)
    if track and is_bone:
        track.setdefault("axes", np.tile(np.eye(3), (len(track["frames"]), 1, 1)))
    return track


def _front_of(obj: Object, matrices: Floats, shapes: AnimatedShapes) -> float:
    """Returns the degrees in which a carrier first faces: the way that it travels, or else its own -Y."""
    steps = np.diff(matrices[:, :2, 3], axis=0) @ np.array([1, 1j])
    ahead = (steps * np.exp(-1j * z_angles(matrices)[:-1])).sum()
    if abs(ahead) > _TRAVELS:
        return round(float(np.degrees(np.angle(ahead))), 3)
    return shapes.reader.heading(obj, -np.pi / 2)

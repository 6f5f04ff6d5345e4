"""Builds the lines that show a character's ragdoll on it: each part's shape, and the active one's limits."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import bmesh
import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....sim_core.animation.ragdolls.building.joint_limits import turns_of
from ....sim_core.base import quaternions
from ....sim_core.base.arrays import Floats
from ....sim_core.scene.ragdoll import RagdollPart
from ...blender.stubs import pose_bones
from ...properties.access import settings_of
from ...properties.character_parts import parts_of, source_of
from ...properties.ragdoll import Mount, shown_ragdoll

_SHAPE_COLOUR, _ACTIVE_COLOUR, _LIMIT_COLOUR = (0.15, 0.75, 1, 0.45), (1, 1, 1, 0.9), (1, 0.62, 0.1, 1)
_STEPS = np.linspace(-1, 1, 17)
_FLAT = 0.02  # radians between two faces, below which their edge is not drawn

_names: dict[tuple[int, str], list[Any]] = {}  # of the objects of the last character that was drawn


class RagdollMark(NamedTuple):
    lines: Floats
    matrix: Matrix
    colour: tuple[float, ...]


def ragdoll_marks(character: Object) -> Iterator[RagdollMark]:
    """Yields what is drawn of a character's ragdoll. Each part lies on its bone, however that is posed."""
    settings = settings_of(character).character.ragdoll
    if not (settings.use_overlay and (shown := shown_ragdoll(settings))):
        return
    objects, parts, root = _objects_of(character, settings.found), shown.ragdoll.parts, source_of(character)
    matrices = [_world_matrix(mount, objects) for mount in shown.mounts]
    if root.instance_type == "COLLECTION" and root.instance_collection:
        placed = root.matrix_world @ Matrix.Translation(-root.instance_collection.instance_offset)
        matrices = [matrix and placed @ matrix for matrix in matrices]
    for index, (part, matrix) in enumerate(zip(parts, matrices, strict=True)):
        if matrix is None:
            continue
        is_active = index == settings.active_part
        yield RagdollMark(_shape_lines(part), matrix, _ACTIVE_COLOUR if is_active else _SHAPE_COLOUR)
        if is_active and part.parent >= 0 and (above := matrices[part.parent]):
            # A range turns with the parent, and lies at the joint.
            at_joint = above.copy()
            at_joint.translation = matrix.translation
            yield RagdollMark(_limit_lines(part), at_joint, _LIMIT_COLOUR)


def _objects_of(character: Object, found: str) -> list[Object]:
    """Returns a character's objects. Seeking them on each redraw would be slow beside a large crowd."""
    key = character.session_uid, found
    if key not in _names or not all(bpy.data.objects.get(name) for name in _names[key]):
        _names.clear()
        _names[key] = [(obj.name, obj.library and obj.library.filepath) for obj in parts_of(character)]
    return [bpy.data.objects[name] for name in _names[key]]


def _world_matrix(mount: Mount, objects: list[Object]) -> Matrix | None:
    """Returns the matrix of a part, or None if its object or its bone has gone since it was found."""
    if mount.part >= len(objects):
        return None
    obj, matrix = objects[mount.part], Matrix(mount.matrix.tolist())
    if mount.bone is None:
        return obj.matrix_world @ matrix
    bone = pose_bones(obj).get(mount.bone) if obj.pose else None
    return obj.matrix_world @ bone.matrix @ matrix if bone else None


@functools.lru_cache(64)
def _shape_lines(part: RagdollPart) -> Floats:
    lines = []
    for hull in part.hulls:
        mesh: Any = bmesh.new()
        bmesh.ops.convex_hull(mesh, input=[mesh.verts.new(point) for point in hull.tolist()])
        mesh.normal_update()
        edges = (edge for edge in mesh.edges if edge.calc_face_angle(np.pi) > _FLAT)
        lines += [[vertex.co[:] for vertex in edge.verts] for edge in edges]
        mesh.free()
    return np.reshape(lines, (-1, 2, 3))


@functools.lru_cache(4)
def _limit_lines(part: RagdollPart) -> Floats:
    """Returns a hinge's fan; or a ball joint's cone, with an arc round its middle for the twist."""
    length = float(quaternions.norm(part.hulls[0]).max())

    def swept(shares: Floats, point: Floats) -> Floats:
        turns = quaternions.multiply(part.parent_frame, turns_of(shares * part.limits))
        return quaternions.rotate(turns, point * length)

    twists, ones = np.outer(_STEPS, [1, 0, 0]), np.ones(len(_STEPS))
    if part.is_hinge:
        strokes = [swept(twists, np.array([0, 1.0, 0]))]
    else:
        sides = [(_STEPS, ones), (_STEPS, -ones), (ones, _STEPS), (-ones, _STEPS)]
        strokes = [swept(np.column_stack([0 * ones, *side]), np.array([0.8, 0, 0])) for side in sides]
    lines = [np.stack([0 * stroke[::4], stroke[::4]], axis=1) for stroke in strokes]
    if not part.is_hinge:
        strokes.append(swept(twists, np.array([0.8, 0, 0.2])))
    return np.concatenate([*lines, *(np.stack([stroke[:-1], stroke[1:]], axis=1) for stroke in strokes)])

"""Samples a character's geometry, and finds the joint that moves each sample."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Bone, Object
from mathutils import Matrix, kdtree

from ...sim_core.animation.analysis.sampled_rig import SampledRig, joint_positions, outermost_points
from ...sim_core.base.arrays import Floats, Ints
from ..blender.attachments import deformers_of
from ..blender.geometry import GEOMETRY_TYPES, object_geometry
from ..blender.stubs import mesh_data, not_none, pose_bones
from .posing.poser import Poser
from .posing.sampled_clips import Joint

_SAMPLED_VERTICES, _LOWEST_VERTICES = 4000, 50
# With so many bones, and geometry on so few, the meshes are props on a bare skeleton.
_MIN_SKELETON_BONES, _MIN_CARRYING_BONES = 8, 4


class PartSamples(NamedTuple):
    points: Floats  # in world space
    owners: Ints  # the joint that moves each point


class MeshSampler:
    """Samples the visible geometry of a character as it is posed in the file."""

    def __init__(self, poser: Poser, is_shown: Sequence[bool], names: Sequence[str]) -> None:
        """`is_shown` and `names` have an item for each of the poser's parts."""
        shown = [at for at, part in enumerate(poser.parts) if is_shown[at] and part.type in GEOMETRY_TYPES]
        self._poser, self._names = poser, names
        self._is_bone = np.array([joint.bone is not None for joint in poser.joints])
        self.pose = poser.current_pose()
        self.by_part = {index: found for index in shown if len((found := self._sample_part(index)).owners)}
        owners = _concatenate(self.by_part.values()).owners
        self._is_bare_skeleton = bool(
            len(np.unique(owners[self._is_bone[owners]])) < _MIN_CARRYING_BONES
            and self._is_bone.sum() >= (_MIN_SKELETON_BONES if len(owners) else 1)
            and not any(poser.parts[index].find_armature() for index in shown)
        )
        self.rest_pose, self._rest_heights = self._at_rest()

    def sampled_rig(self, left_out: Sequence[int] = ()) -> SampledRig:
        """Returns the sampled rig without some parts. Its height is NaN if its geometry has a NaN."""
        poser, bones = self._poser, np.flatnonzero(self._is_bone & self._is_bare_skeleton)
        kept = {index: each for index, each in self.by_part.items() if index not in left_out}
        points, owners = _concatenate([*kept.values(), PartSamples(joint_positions(self.pose)[bones], bones)])
        is_finite = np.isfinite(points).all() and np.isfinite(self.pose).all()
        if is_finite and len(owners):
            points, owners = outermost_points(points, owners, self.pose)
        bone_heights = joint_positions(self.rest_pose)[bones, 2]
        heights = np.concatenate([*(self._rest_heights[index] for index in kept), bone_heights])
        return SampledRig(
            names=[joint.bone or self._names[joint.part] for joint in poser.joints],
            parents=poser.parents,
            is_bone=self._is_bone,
            is_free=np.array([_is_free(joint.resolve_bone(poser.parts)) for joint in poser.joints]),
            mesh_samples=points,
            owners=owners,
            height=float(np.ptp(heights) if len(heights) else 0) if is_finite else math.nan,
        )

    def _sample_part(self, index: int) -> PartSamples:
        """Returns some of a part's vertices, each with the joint that has the most say over it."""
        poser, part = self._poser, self._poser.parts[index]
        geometry = object_geometry(poser.evaluated(part))
        # A curve with no faces is a path or a profile.
        points = geometry.vertices[: 0 if part.type == "CURVE" and not len(geometry.triangles) else None]
        spread = np.arange(0, len(points), len(points) // _SAMPLED_VERTICES + 1)
        chosen = np.union1d(spread, points[:, 2].argsort()[:_LOWEST_VERTICES])
        if _is_skinned(part, poser.parts):
            owners = self._strongest_bones(index, chosen)
            return PartSamples(points[chosen][owners >= 0], owners[owners >= 0])
        owner = ancestor = poser.joints.index(Joint(index))
        while ancestor >= 0 and not self._is_bone[ancestor]:
            ancestor = int(poser.parents[ancestor])
        if ancestor < 0 and any(each in poser.parts for each in deformers_of(part)):
            return PartSamples(points[chosen], self._nearest_bones(points[chosen], owner))
        return PartSamples(points[chosen], np.full(len(chosen), owner if ancestor < 0 else ancestor))

    def _strongest_bones(self, index: int, chosen: Ints) -> Ints:
        """Returns the joint with the greatest weight on each vertex, or -1 where no bone moves it."""
        poser, part = self._poser, self._poser.parts[index]
        rig = poser.parts.index(not_none(part.find_armature()))
        joints = {joint.bone: number for number, joint in enumerate(poser.joints) if joint.part == rig}
        bones = {group.index: joints[group.name] for group in part.vertex_groups if group.name in joints}
        vertices, found = mesh_data(poser.evaluated(part)).vertices, []
        for vertex in chosen.tolist():
            weights = [(each.weight, each.group) for each in vertices[vertex].groups if each.group in bones]
            found.append(bones[max(weights)[1]] if weights else -1)
        return np.array(found, int)

    def _nearest_bones(self, points: Floats, fallback: int) -> Ints:
        """Returns the joint of the skinned vertex nearest to each point of a mesh bound to a cage or skin."""
        parts = self._poser.parts
        skinned = (index for index, part in enumerate(parts) if _is_skinned(part, parts))
        skin = _concatenate(map(self._sample_part, skinned))
        if not (len(skin.owners) and np.isfinite(points).all() and np.isfinite(skin.points).all()):
            return np.full(len(points), fallback)
        tree = kdtree.KDTree(len(skin.owners))
        for number, point in enumerate(skin.points.tolist()):
            tree.insert(point, number)
        tree.balance()
        return skin.owners[[tree.find(point)[1] for point in points.tolist()]]

    def _at_rest(self) -> tuple[Floats, dict[int, Floats]]:
        """Returns the rest pose, and the heights of each part's vertices in it."""
        poser = self._poser
        posed = [(bone, bone.matrix_basis.copy()) for bone in (pose_bones(poser.rig) if poser.rig else ())]
        for bone, _ in posed:
            bone.matrix_basis = Matrix()
        pose = poser.current_pose()
        parts = {index: poser.evaluated(poser.parts[index]) for index in self.by_part}
        heights = {index: object_geometry(part).vertices[:, 2] for index, part in parts.items()}
        for bone, basis in posed:
            bone.matrix_basis = basis
        return pose, heights


def _concatenate(samples: Iterable[PartSamples]) -> PartSamples:
    nothing = PartSamples(np.zeros((0, 3)), np.zeros(0, int))
    return PartSamples(*map(np.concatenate, zip(nothing, *samples, strict=True)))


def _is_skinned(part: Object, parts: Sequence[Object]) -> bool:
    return bool(part.type == "MESH" and part.vertex_groups and part.find_armature() in parts)


def _is_free(bone: Bone | None) -> bool:
    """Tells whether a joint can move anywhere, and simply inherits its parent's transform."""
    if bone is None:
        return True
    inherits = bone.parent is None or (bone.use_inherit_rotation and bone.inherit_scale == "FULL")
    return inherits and bone.use_local_location and not bone.use_connect

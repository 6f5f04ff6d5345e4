"""Samples a character's geometry, and finds the joint that moves each sample."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Bone, Object
from mathutils import Matrix, kdtree

from ...sim_core.animation.analysis.sampled_rig import SampledRig, joint_positions, outermost_points
from ...sim_core.animation.ragdolls.building.source import Skin
from ...sim_core.animation.retargeting.body_tree import RestRig
from ...sim_core.base.arrays import Bools, Floats, Ints, group_equal_rows
from ..blender.attachments import deformers_of
from ..blender.geometry import GEOMETRY_TYPES, object_geometry
from ..blender.stubs import mesh_data, not_none, pose_bones
from .posing.poser import Poser
from .posing.sampled_clips import Joint

_SAMPLED_VERTICES, _LOWEST_VERTICES = 4000, 50
# With so many bones, and geometry on so few, the meshes are props on a bare skeleton.
_MIN_SKELETON_BONES, _MIN_CARRYING_BONES = 8, 4
_TIE_BREAK = 3e-7
_LONG_EDGE = 0.03  # of its mesh's longest side
_CELLS = 80  # along a dense mesh's longest side: each that has a vertex gets a sample of the skin


class PartSamples(NamedTuple):
    points: Floats  # in world space
    owners: Ints  # the joint that moves each point
    vertices: Ints  # which of the part's vertices they are
    weights: Floats  # points x joints


class MeshSampler:
    """Samples the visible geometry of a character as it is posed in the file."""

    def __init__(self, poser: Poser, is_shown: Sequence[bool], names: Sequence[str]) -> None:
        """`is_shown` and `names` have an item for each of the poser's parts."""
        shown = [at for at, part in enumerate(poser.parts) if is_shown[at] and part.type in GEOMETRY_TYPES]
        self._poser, self._names = poser, names
        self._is_bone = np.array([joint.bone is not None for joint in poser.joints])
        self.pose = poser.current_pose()
        self._triangles: dict[int, Ints] = {}
        self.by_part = {index: found for index in shown if len((found := self._sample_part(index)).owners)}
        owners = self._joined(self.by_part.values()).owners
        self._is_bare_skeleton = bool(
            len(np.unique(owners[self._is_bone[owners]])) < _MIN_CARRYING_BONES
            and self._is_bone.sum() >= (_MIN_SKELETON_BONES if len(owners) else 1)
            and not any(poser.parts[index].find_armature() for index in shown)
        )
        self.rest_pose, self._rest_vertices = self._at_rest()

    def sampled_rig(self, left_out: Sequence[int] = ()) -> SampledRig:
        """Returns the sampled rig without some parts. Its height is NaN if its geometry has a NaN."""
        return self._rig_without(left_out) if left_out else self._whole_rig

    @functools.cached_property
    def _whole_rig(self) -> SampledRig:
        return self._rig_without(())

    def _rig_without(self, left_out: Sequence[int]) -> SampledRig:
        poser, bones = self._poser, np.flatnonzero(self._is_bone & self._is_bare_skeleton)
        kept = {index: each for index, each in self.by_part.items() if index not in left_out}
        points, owners, *_ = self._joined(
            [*kept.values(), self._rigid(joint_positions(self.pose)[bones], bones)]
        )
        is_finite = np.isfinite(points).all() and np.isfinite(self.pose).all()
        if is_finite and len(owners):
            points, owners = outermost_points(points, owners, self.pose)
        bone_heights = joint_positions(self.rest_pose)[bones, 2]
        heights = np.concatenate([*(self._rest_vertices[index][:, 2] for index in kept), bone_heights])
        return SampledRig(
            names=[joint.bone or self._names[joint.part] for joint in poser.joints],
            parents=poser.parents,
            is_bone=self._is_bone,
            is_free=np.array([_is_free(joint.resolve_bone(poser.parts)) for joint in poser.joints]),
            mesh_samples=points,
            owners=owners,
            height=float(np.ptp(heights) if len(heights) else 0) if is_finite else math.nan,
        )

    def rest_rig(self, is_deforming: Bools) -> RestRig:
        """Returns the rig in its rest pose, with all its samples and their weights."""
        bones = np.flatnonzero(self._is_bone & self._is_bare_skeleton)
        parts = [
            each._replace(points=self._rest_vertices[index][each.vertices])
            for index, each in self.by_part.items()
        ]
        points, owners, _, weights = self._joined(
            [*parts, self._rigid(joint_positions(self.rest_pose)[bones], bones)]
        )
        frames = np.linalg.pinv(self.rest_pose)[owners]
        samples = np.einsum("nij,nj->ni", frames[:, :3, :3], points - joint_positions(self.rest_pose)[owners])
        rig = dataclasses.replace(self.sampled_rig(), mesh_samples=samples, owners=owners)
        return RestRig(rig, self.rest_pose, is_deforming, weights)

    def skin(self) -> Skin:
        """Returns the samples at rest with the joints that move them. Call it while the modifiers are on."""
        found, pieces, objects = [], [np.zeros(0, int)], [np.zeros(0, int)]
        for index, samples in self.by_part.items():
            vertices, chosen = self._rest_vertices[index], samples.vertices
            missed, own = _missed_vertices(vertices, chosen), self._poser.joints.index(Joint(index))
            is_rigid, weights = False, samples.weights
            if _is_skinned(self._poser.parts[index], self._poser.parts):
                chosen = np.concatenate([chosen, missed])
                weights = np.concatenate([weights, self._bone_weights(index, missed)])
                chosen, weights = chosen[weights.any(axis=1)], weights[weights.any(axis=1)]
            elif is_rigid := bool(self._whole_rig.is_under[own, samples.owners].all()):
                chosen = np.concatenate([chosen, missed])
                weights = np.eye(len(self._is_bone), dtype=np.float32)[np.full(len(chosen), own)]
            own_samples = PartSamples(vertices[chosen], weights.argmax(axis=1), chosen, weights)
            for each in (own_samples, _middles_of_spans(own_samples, self._triangles[index], len(vertices))):
                found.append(each)
                pieces.append(np.full(len(each.points), index if is_rigid else -1))
                objects.append(np.full(len(each.points), index))
        points, _, _, weights = self._joined(found)
        rows, joints = np.nonzero(weights)
        shares = weights[rows, joints] / weights.sum(axis=1)[rows]
        return Skin(
            points,
            self.rest_pose,
            np.concatenate(pieces),
            rows,
            joints,
            shares,
            np.concatenate(objects),
            self._is_bare_skeleton,
        )

    def _rigid(self, points: Floats, owners: Ints, vertices: Ints | None = None) -> PartSamples:
        weights = np.eye(len(self._is_bone), dtype=np.float32)[owners]
        return PartSamples(points, owners, owners if vertices is None else vertices, weights)

    def _joined(self, samples: Iterable[PartSamples]) -> PartSamples:
        nothing = self._rigid(np.zeros((0, 3)), np.zeros(0, int))
        return PartSamples(*map(np.concatenate, zip(nothing, *samples, strict=True)))

    def _sample_part(self, index: int) -> PartSamples:
        """Returns some of a part's vertices, each with the joint that has the most say over it."""
        poser, part = self._poser, self._poser.parts[index]
        geometry = object_geometry(poser.evaluated(part))
        self._triangles[index] = geometry.triangles
        # A curve with no faces is a path or a profile.
        points = geometry.vertices[: 0 if part.type == "CURVE" and not len(geometry.triangles) else None]
        spread = np.arange(0, len(points), len(points) // _SAMPLED_VERTICES + 1)
        chosen = np.union1d(spread, points[:, 2].argsort()[:_LOWEST_VERTICES])
        if _is_skinned(part, poser.parts):
            weights = self._bone_weights(index, chosen)
            chosen, weights = chosen[weights.any(axis=1)], weights[weights.any(axis=1)]
            return PartSamples(points[chosen], weights.argmax(axis=1), chosen, weights)
        owner = ancestor = poser.joints.index(Joint(index))
        while ancestor >= 0 and not self._is_bone[ancestor]:
            ancestor = int(poser.parents[ancestor])
        if ancestor < 0 and any(each in poser.parts for each in deformers_of(part)):
            return self._rigid(points[chosen], self._nearest_bones(points[chosen], owner), chosen)
        return self._rigid(points[chosen], np.full(len(chosen), owner if ancestor < 0 else ancestor), chosen)

    def _bone_weights(self, index: int, chosen: Ints) -> Floats:
        """Returns the weight of each joint on each of these vertices."""
        poser, part = self._poser, self._poser.parts[index]
        rig = poser.parts.index(not_none(part.find_armature()))
        joints = {joint.bone: number for number, joint in enumerate(poser.joints) if joint.part == rig}
        bones = {group.index: joints[group.name] for group in part.vertex_groups if group.name in joints}
        vertices = mesh_data(poser.evaluated(part)).vertices
        weights = np.zeros((len(chosen), len(poser.joints)), np.float32)
        for row, vertex in enumerate(chosen.tolist()):
            for each in vertices[vertex].groups:
                if (group := each.group) in bones:
                    # Of equal weights, the last group's counts.
                    weights[row, bones[group]] = each.weight * (1 + _TIE_BREAK * group)
        return weights

    def _nearest_bones(self, points: Floats, fallback: int) -> Ints:
        """Returns the joint of the skinned vertex nearest to each point of a mesh bound to a cage or skin."""
        parts = self._poser.parts
        skinned = (index for index, part in enumerate(parts) if _is_skinned(part, parts))
        skin = self._joined(map(self._sample_part, skinned))
        if not (len(skin.owners) and np.isfinite(points).all() and np.isfinite(skin.points).all()):
            return np.full(len(points), fallback)
        tree = kdtree.KDTree(len(skin.owners))
        for number, point in enumerate(skin.points.tolist()):
            tree.insert(point, number)
        tree.balance()
        return skin.owners[[tree.find(point)[1] for point in points.tolist()]]

    def _at_rest(self) -> tuple[Floats, dict[int, Floats]]:
        """Returns the rest pose, and each part's vertices in it."""
        poser = self._poser
        posed = [(bone, bone.matrix_basis.copy()) for bone in (pose_bones(poser.rig) if poser.rig else ())]
        for bone, _ in posed:
            bone.matrix_basis = Matrix()
        pose = poser.current_pose()
        parts = {index: poser.evaluated(poser.parts[index]) for index in self.by_part}
        vertices = {index: object_geometry(part).vertices for index, part in parts.items()}
        for bone, basis in posed:
            bone.matrix_basis = basis
        return pose, vertices


def _missed_vertices(points: Floats, chosen: Ints) -> Ints:
    """Returns a vertex from each spot of a dense mesh that its samples miss, such as the tip of a spear."""
    if len(points) < _SAMPLED_VERTICES or not 0 < (size := np.ptp(points, axis=0).max()) < math.inf:
        return np.zeros(0, int)
    firsts, cells = group_equal_rows(((points - points.min(axis=0)) * _CELLS / size).astype(int))
    return np.delete(firsts, cells[chosen])


def _middles_of_spans(samples: PartSamples, triangles: Ints, vertex_count: int) -> PartSamples:
    """Returns the middle of each long edge between two joints' vertices, where a coarse mesh has none."""
    rows = np.full(vertex_count, -1)
    rows[samples.vertices] = np.arange(len(samples.vertices))
    edges = rows[triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)]
    edges = edges[(edges >= 0).all(axis=1)]
    edges = edges[samples.owners[edges[:, 0]] < samples.owners[edges[:, 1]]]
    lengths = np.linalg.norm(samples.points[edges[:, 0]] - samples.points[edges[:, 1]], axis=1)
    edges = edges[lengths > _LONG_EDGE * np.ptp(samples.points, axis=0).max()]
    points, owners, vertices, weights = (column[edges] for column in samples)
    return PartSamples(points.mean(axis=1), owners[:, 0], vertices[:, 0], weights.mean(axis=1))


def _is_skinned(part: Object, parts: Sequence[Object]) -> bool:
    return bool(part.type == "MESH" and part.vertex_groups and part.find_armature() in parts)


def _is_free(bone: Bone | None) -> bool:
    """Tells whether a joint can move anywhere, and simply inherits its parent's transform."""
    if bone is None:
        return True
    inherits = bone.parent is None or (bone.use_inherit_rotation and bone.inherit_scale == "FULL")
    return inherits and bone.use_local_location and not bone.use_connect

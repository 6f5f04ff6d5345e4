"""Samples a character's geometry, and finds the joint that moves each sample."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix, kdtree

from ...sim_core.animation.analysis.figure import Figure, outermost, places
from ...sim_core.base.arrays import Floats, Ints
from ..blender.attachments import bindings_of
from ..blender.geometry import own_geometry
from .posing.poser import Poser
from .posing.sampled_clips import Joint

_SAMPLED_VERTICES, _LOWEST_VERTICES = 4000, 50
# With so many bones, and geometry on so few, the meshes are props on a bare skeleton.
_SKELETON, _FEWEST_CARRYING = 8, 4


class Samples(NamedTuple):
    points: Floats  # in the world
    owners: Ints  # joints


class Flesh:
    """The visible geometry of a character as it is posed in the file."""

    def __init__(self, poser: Poser, shown: Sequence[int], names: Sequence[str]) -> None:
        """`shown` are the indices of the parts that render, and `names` are those of all the parts."""
        self._poser, self._names = poser, names
        self._is_bone = np.array([joint.bone is not None for joint in poser.joints])
        self.pose = poser.present_pose()
        self.of_part = {index: found for index in shown if len((found := self._sampled(index)).owners)}
        owners = _joined(self.of_part).owners
        self._is_bare = bool(
            len(np.unique(owners[self._is_bone[owners]])) < _FEWEST_CARRYING
            and self._is_bone.sum() >= (_SKELETON if len(owners) else 1)
            and not any(poser.parts[index].find_armature() for index in shown)
        )
        self.rest_pose, self._rest_levels = self._at_rest()

    def figure(self, left_out: Sequence[int] = ()) -> Figure:
        """Returns it without some parts. Its height is the rest pose's, or NaN if its geometry has a NaN."""
        poser, bones = self._poser, np.flatnonzero(self._is_bone & self._is_bare)
        kept = {index: each for index, each in self.of_part.items() if index not in left_out}
        points, owners = _joined(kept | {-1: Samples(places(self.pose)[bones], bones)})
        is_finite = np.isfinite(points).all() and np.isfinite(self.pose).all()
        flesh, owners = (
            outermost(points, owners, self.pose) if is_finite and len(owners) else (points, owners)
        )
        levels = np.concatenate(
            [*(self._rest_levels[index] for index in kept), places(self.rest_pose)[bones, 2]]
        )
        return Figure(
            names=[joint.bone or self._names[joint.part] for joint in poser.joints],
            parents=poser.parents,
            is_bone=self._is_bone,
            is_free=np.array(
                [joint.bone is None or _is_free(joint.among(poser.parts).bone) for joint in poser.joints]
            ),
            flesh=flesh,
            owners=owners,
            height=float(np.ptp(levels) if len(levels) else 0) if is_finite else math.nan,
        )

    def _sampled(self, index: int) -> Samples:
        """Returns some of a part's vertices, each with the joint that has the most say over it."""
        poser, part = self._poser, self._poser.parts[index]
        geometry = own_geometry(poser.evaluated(part))
        # A curve with no faces is a path or a profile.
        points = geometry.vertices[: 0 if part.type == "CURVE" and not len(geometry.triangles) else None]
        some = np.union1d(
            np.arange(0, len(points), len(points) // _SAMPLED_VERTICES + 1),
            points[:, 2].argsort()[:_LOWEST_VERTICES],
        )
        if _is_skinned(part, poser.parts):
            owners = self._strongest_bones(index, some)
            return Samples(points[some][owners >= 0], owners[owners >= 0])
        owner = holder = poser.joints.index(Joint(index))
        while holder >= 0 and not self._is_bone[holder]:
            holder = int(poser.parents[holder])
        if holder < 0 and any(each in poser.parts for each in bindings_of(part)):
            return Samples(points[some], self._nearest_bones(points[some], owner))
        return Samples(points[some], np.full(len(some), owner if holder < 0 else holder))

    def _strongest_bones(self, index: int, some: Ints) -> Ints:
        """Returns -1 for a vertex that no bone moves."""
        poser, part = self._poser, self._poser.parts[index]
        rig = poser.parts.index(part.find_armature())
        joints = {joint.bone: number for number, joint in enumerate(poser.joints) if joint.part == rig}
        bones = {group.index: joints[group.name] for group in part.vertex_groups if group.name in joints}
        vertices, found = poser.evaluated(part).data.vertices, []
        for vertex in some.tolist():
            weights = [(each.weight, each.group) for each in vertices[vertex].groups if each.group in bones]
            found.append(bones[max(weights)[1]] if weights else -1)
        return np.array(found, int)

    def _nearest_bones(self, points: Floats, otherwise: int) -> Ints:
        """A mesh that is bound to a cage or to the skin moves as the nearest skinned vertex does."""
        parts = self._poser.parts
        skin = _joined({at: self._sampled(at) for at, part in enumerate(parts) if _is_skinned(part, parts)})
        if not (len(skin.owners) and np.isfinite(points).all() and np.isfinite(skin.points).all()):
            return np.full(len(points), otherwise)
        tree = kdtree.KDTree(len(skin.owners))
        for number, point in enumerate(skin.points.tolist()):
            tree.insert(point, number)
        tree.balance()
        return skin.owners[[tree.find(point)[1] for point in points.tolist()]]

    def _at_rest(self) -> tuple[Floats, dict[int, Floats]]:
        """Returns the rest pose, and the heights of each part's vertices in it."""
        poser = self._poser
        posed = [(bone, bone.matrix_basis.copy()) for bone in (poser.rig.pose.bones if poser.rig else ())]
        for bone, _ in posed:
            bone.matrix_basis = Matrix()
        pose = poser.present_pose()
        levels = {at: own_geometry(poser.evaluated(poser.parts[at])).vertices[:, 2] for at in self.of_part}
        for bone, basis in posed:
            bone.matrix_basis = basis
        return pose, levels


def _joined(samples: Mapping[int, Samples]) -> Samples:
    nothing = Samples(np.zeros((0, 3)), np.zeros(0, int))
    return Samples(*map(np.concatenate, zip(nothing, *samples.values(), strict=True)))


def _is_skinned(part: Any, parts: Sequence[Any]) -> bool:
    return bool(part.type == "MESH" and part.vertex_groups and part.find_armature() in parts)


def _is_free(bone: Any) -> bool:
    inherits = bone.parent is None or (bone.use_inherit_rotation and bone.inherit_scale == "FULL")
    return inherits and bone.use_local_location and not bone.use_connect

"""One agent's skeleton, and its animation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pxr import UsdSkel, Vt

from ....sim_core.base.arrays import Array, Floats
from ....sim_core.base.matrices import decomposed
from ...blender.geometry import column
from ...evaluation.scratch_scene import Workbench
from .extra_geometry import Weights
from .library import Joints, within_parents
from .rest_parts import ROOT
from .stage.document import Document
from .stage.names import Names
from .stage.time_samples import Track, transform_track


class Skeleton:
    """It stands for a rig, or for any other object whose parts need blend shapes."""

    def __init__(self, document: Document, parent: Any, name: str, obj: Any, joints: Joints) -> None:
        self._obj, self._joints = obj, joints
        # Importers expect a mesh in its skeleton's space, so both go below the object's transform.
        self.group = document.define(parent, name, "Xform")
        self.prim = document.refer(self.group, "Skeleton", joints.prim)
        self._animation = animation = UsdSkel.Animation(
            document.define(self.prim, "Animation", "SkelAnimation")
        )
        UsdSkel.BindingAPI.Apply(self.prim).CreateAnimationSourceRel().SetTargets([animation.GetPath()])
        animation.CreateJointsAttr(UsdSkel.Skeleton(joints.prim).GetJointsAttr().Get())
        # Blender's importer ignores an animation that has no time samples.
        self._translations = Track(
            animation.CreateTranslationsAttr(), Vt.Vec3fArray.FromNumpy, is_sampled=True
        )
        self._rotations = Track(animation.CreateRotationsAttr(), Vt.QuatfArray.FromNumpy)
        self._scales = Track(animation.CreateScalesAttr(), Vt.Vec3hArray.FromNumpy)
        self._order = [joints.index_of[bone.name] for bone in obj.pose.bones] if obj.pose else []
        self._shape_names, self._channels = Names(), list[str]()
        self._shaped: list[tuple[Any, list[str]]] = []
        self._weights: Track | None = None
        self._carried: list[tuple[Track, Floats, Floats]] = []

    def bind(self, prim: Any) -> Any:
        binding = UsdSkel.BindingAPI.Apply(prim)
        binding.CreateSkeletonRel().SetTargets([self.prim.GetPath()])
        return binding

    def bind_rigidly(self, prim: Any, bone: str | None) -> Any:
        binding = self.bind(prim)
        binding.SetRigidJointInfluence(ROOT if bone is None else self._joints.index_of[bone], 1)
        return binding

    def carry(self, prim: Any, weights: Weights, bone: str | None, matrix: Floats) -> None:
        """Moves an Xform with these joints, or else with the bone. `matrix` is its place at rest."""
        shares = np.zeros(len(self._joints.rest))
        for joint, share in weights or [(ROOT if bone is None else self._joints.index_of[bone], 1)]:
            shares[joint] = share
        self._carried.append((transform_track(prim), shares, matrix))

    def drive_shapes(self, binding: Any, part: Any, keys: list[str]) -> None:
        names = [self._shape_names.new(key) for key in keys]
        binding.CreateBlendShapesAttr(names)
        self._channels += names
        self._shaped.append((part, keys))
        self._animation.CreateBlendShapesAttr(self._channels)
        self._weights = Track(
            self._animation.CreateBlendShapeWeightsAttr(), Vt.FloatArray.FromNumpy, is_sampled=True
        )

    def sample(self, bench: Workbench, times: Sequence[float]) -> None:
        poses = self._joints.rest.copy()
        if self._order:
            matrices = column(bench.evaluated(self._obj).pose.bones, "matrix", 16)
            poses[self._order] = matrices.reshape(-1, 4, 4).transpose(0, 2, 1)
        location, rotation, scale = decomposed(within_parents(poses, self._joints.parents))
        self._translations.add(times, _packed(location, np.float32))
        # In memory, USD keeps a quaternion's real part last.
        self._rotations.add(times, _packed(rotation[:, [1, 2, 3, 0]], np.float32))
        self._scales.add(times, _packed(scale, np.float16))
        if self._carried:
            moves = (poses @ self._joints.unposed).reshape(-1, 16)
            for track, shares, matrix in self._carried:
                track.add(times, (shares @ moves).reshape(4, 4) @ matrix)
        if self._weights:
            weights = []
            for part, keys in self._shaped:
                blocks = part.data.shape_keys.evaluated_get(bench.depsgraph).key_blocks
                weights += [blocks[key].value for key in keys]
            self._weights.add(times, np.array(weights, np.float32))


def _packed(values: Array, kind: type) -> Array:
    return np.ascontiguousarray(values, kind)

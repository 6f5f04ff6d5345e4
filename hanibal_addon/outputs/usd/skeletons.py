"""Writes one agent's skeleton and its animation."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object
from pxr import Usd, UsdSkel

from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import decompose
from ...blender.geometry import read_array
from ...blender.stubs import not_none, pose_bones
from ...characters.posing.curve_mapping import shape_keys_of
from ...evaluation.scratch_scene import ScratchScene
from .followers import Weights
from .part_library import LibrarySkeleton, parent_relative
from .rest_parts import ROOT_JOINT
from .stage.document import UniqueNames, UsdDocument
from .stage.time_samples import TimeSamples, transform_samples


class AgentSkeleton:
    """The Skeleton prim of one agent's rig, or of any other object whose parts need blend shapes."""

    def __init__(
        self, document: UsdDocument, parent: Usd.Prim, name: str, obj: Object, joints: LibrarySkeleton
    ) -> None:
        self._obj, self._joints = obj, joints
        # Importers expect a mesh in its skeleton's space, so both go below the object's transform.
        self.group = document.define(parent, name, "Xform")
        self.prim = document.add_reference(self.group, "Skeleton", joints.prim)
        animation = UsdSkel.Animation(document.define(self.prim, "Animation", "SkelAnimation"))
        self._animation = animation
        UsdSkel.BindingAPI.Apply(self.prim).CreateAnimationSourceRel().SetTargets([animation.GetPath()])
        animation.CreateJointsAttr(UsdSkel.Skeleton(joints.prim).GetJointsAttr().Get())
        # Blender's importer ignores an animation that has no time samples.
        self._translations = TimeSamples(animation.CreateTranslationsAttr(), always_sample=True)
        self._rotations = TimeSamples(animation.CreateRotationsAttr())
        self._scales = TimeSamples(animation.CreateScalesAttr())
        self._joint_of_bone = [joints.index_of[bone.name] for bone in obj.pose.bones] if obj.pose else []
        self._shape_names, self._blend_shapes = UniqueNames(), list[str]()
        self._shape_keys_by_part: list[tuple[Object, list[str]]] = []
        self._weights: TimeSamples | None = None
        self._followers: list[tuple[TimeSamples, Floats, Floats]] = []

    def bind(self, prim: Usd.Prim) -> UsdSkel.BindingAPI:
        """Binds a skinned prim to this skeleton, and returns the binding."""
        binding = UsdSkel.BindingAPI.Apply(prim)
        binding.CreateSkeletonRel().SetTargets([self.prim.GetPath()])
        return binding

    def bind_rigidly(self, prim: Usd.Prim, bone: str | None) -> UsdSkel.BindingAPI:
        """Binds the whole of a prim to one bone, or to the root joint, and returns the binding."""
        binding = self.bind(prim)
        binding.SetRigidJointInfluence(ROOT_JOINT if bone is None else self._joints.index_of[bone], 1)
        return binding

    def add_follower(self, prim: Usd.Prim, weights: Weights, bone: str | None, matrix: Floats) -> None:
        """Moves an Xform with these joints, or else with the bone. `matrix` is its transform at rest."""
        shares = np.zeros(len(self._joints.rest))
        for joint, share in weights or [(ROOT_JOINT if bone is None else self._joints.index_of[bone], 1)]:
            shares[joint] = share
        self._followers.append((transform_samples(prim), shares, matrix))

    def add_blend_shapes(self, binding: UsdSkel.BindingAPI, part: Object, keys: list[str]) -> None:
        """Makes the blend shapes of a bound prim follow these shape keys of a part."""
        names = [self._shape_names.new(key) for key in keys]
        binding.CreateBlendShapesAttr(names)
        self._blend_shapes += names
        self._shape_keys_by_part.append((part, keys))
        self._animation.CreateBlendShapesAttr(self._blend_shapes)
        self._weights = TimeSamples(self._animation.CreateBlendShapeWeightsAttr(), always_sample=True)

    def sample(self, scratch: ScratchScene, times: Sequence[float]) -> None:
        """Writes the joints, followers and blend-shape weights of the scratch scene's current frame."""
        poses = self._joints.rest.copy()
        if self._joint_of_bone:
            matrices = read_array(pose_bones(scratch.evaluated(self._obj)), "matrix", 16)
            poses[self._joint_of_bone] = matrices.reshape(-1, 4, 4).transpose(0, 2, 1)
        location, rotation, scale = decompose(parent_relative(poses, self._joints.parents))
        self._translations.add(times, location.astype(np.float32))
        # In memory, USD keeps a quaternion's real part last.
        self._rotations.add(times, rotation[:, [1, 2, 3, 0]].astype(np.float32))
        self._scales.add(times, scale.astype(np.float16))
        if self._followers:
            moves = (poses @ self._joints.inverse_rest).reshape(-1, 16)
            for samples, shares, matrix in self._followers:
                samples.add(times, (shares @ moves).reshape(4, 4) @ matrix)
        if self._weights:
            weights = []
            for part, keys in self._shape_keys_by_part:
                blocks = not_none(shape_keys_of(part)).evaluated_get(scratch.depsgraph).key_blocks
                weights += [blocks[key].value for key in keys]
            self._weights.add(times, np.array(weights, np.float32))

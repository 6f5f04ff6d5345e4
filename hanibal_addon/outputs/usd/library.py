"""What agents share by reference: each part at rest, with its weights and blend shapes, and each skeleton."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import bpy
import numpy as np
from pxr import UsdSkel, Vt

from ....sim_core.base.arrays import Array, Floats, Ints
from .extra_geometry import Follower, write_followers
from .materials.preview_surface import Materials
from .rest_parts import ROOT, RestPart, identity_of, read_at_rest, surface_of
from .shapes import write_shapes
from .stage.document import Document
from .stage.names import Names
from .stage.time_samples import usd_matrices


class Joints(NamedTuple):
    prim: Any
    index_of: dict[str, int]  # by the bone's name
    parents: Ints
    rest: Floats  # in the armature's space
    unposed: Floats  # the inverses of those


class Shape(NamedTuple):
    mesh: Any  # a prim, or None if the part has no faces of its own
    keys: list[str]  # the shape keys that its blend shapes stand for
    followers: list[Follower]


def skinning_rig(part: Any) -> Any:
    """The armature that deforms it, or the surface that it grows on; or None."""
    part = surface_of(part) or part
    if modifier := _skinning(part):
        return modifier.object
    return part.parent if part.parent_type == "ARMATURE" else None


def within_parents(poses: Floats, parents: Ints) -> Floats:
    """By Cramer's rule: LAPACK wakes its threads for each matrix, and refuses a bone scaled to nothing."""
    outer, local = poses[parents], poses.copy()
    axes = outer[:, :3, :3].transpose(0, 2, 1)
    adjugate = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
    volume = (adjugate[:, 0] * axes[:, 0]).sum(axis=1)
    local[:, :3, 3] -= outer[:, :3, 3]
    local[:, :3] = adjugate @ local[:, :3] / np.where(volume == 0, 1, volume)[:, None, None]
    return local


class Library:
    def __init__(self, document: Document, materials: Materials, scene: Any) -> None:
        self._document, self._materials, self.scene = document, materials, scene
        self._joints: dict[Any, Joints] = {}
        self._shapes: dict[Hashable, Shape] = {}

    def joints(self, obj: Any) -> Joints:
        """Anything but an armature has the root alone."""
        armature = obj.data if obj.type == "ARMATURE" else None
        if armature not in self._joints:
            self._joints[armature] = self._write_skeleton(armature)
        return self._joints[armature]

    def shape(self, part: Any, rig: Any) -> Shape:
        """Returns what a part renders at rest, with weights for `rig` if there is one."""
        surface = surface_of(part)
        key = identity_of(part), surface and identity_of(surface), rig and rig.data
        if key not in self._shapes:
            made: list[Any] = []
            try:
                joints = rig and {
                    name: index
                    for name, index in self.joints(rig).index_of.items()
                    if rig.data.bones[name].use_deform
                }
                self._shapes[key] = self._write_shape(read_at_rest(self.scene, part, joints, made))
            finally:
                bpy.data.batch_remove(made)
        return self._shapes[key]

    def _write_skeleton(self, armature: Any) -> Joints:
        bones = sorted(armature.bones if armature else (), key=lambda bone: len(bone.parent_recursive))
        index_of = {bone.name: index for index, bone in enumerate(bones, 1)}
        parents = np.array([ROOT, *(index_of[bone.parent.name] if bone.parent else ROOT for bone in bones)])
        names = Names()
        own = [names.new(bone.name) for bone in bones]
        paths = [names.new("Rig")]
        for name, parent in zip(own, parents[1:], strict=True):
            paths.append(f"{paths[parent]}/{name}")
        rest = np.array([np.eye(4), *(np.array(bone.matrix_local) for bone in bones)])
        prim = self._document.define(self._document.library, armature.name if armature else "Rig", "Skeleton")
        skeleton = UsdSkel.Skeleton(prim)
        skeleton.CreateJointsAttr(paths)
        skeleton.CreateBindTransformsAttr(usd_matrices(rest))
        skeleton.CreateRestTransformsAttr(usd_matrices(within_parents(rest, parents)))
        prim.SetCustomDataByKey("boneNames", Vt.StringArray(["", *index_of]))
        return Joints(prim, index_of, parents, rest, np.linalg.inv(rest))

    def _write_shape(self, part: RestPart) -> Shape:
        if not part.sources:
            return Shape(None, [], [])
        prims = write_shapes(self._document, self._materials, part.sources)
        placed = [(prims[number], matrix) for number, matrix in part.placed if prims[number]]
        followers = write_followers(self._document, part.sources[0].name, placed, part.skin)
        mesh = None if part.own is None else prims[part.own]
        if mesh and part.influences:
            _write_weights(mesh, *part.influences)
        if mesh and part.offsets:
            self._write_blend_shapes(mesh, part.offsets)
        return Shape(mesh, list(part.offsets), followers)

    def _write_blend_shapes(self, prim: Any, offsets_by_name: dict[str, Array]) -> None:
        targets = []
        for name, offsets in offsets_by_name.items():
            moved = np.flatnonzero(offsets.any(axis=1))
            shape = UsdSkel.BlendShape(self._document.define(prim, name, "BlendShape"))
            shape.CreateOffsetsAttr(Vt.Vec3fArray.FromNumpy(offsets[moved]))
            shape.CreatePointIndicesAttr(Vt.IntArray.FromNumpy(moved.astype(np.int32)))
            targets.append(shape.GetPath())
        UsdSkel.BindingAPI.Apply(prim).CreateBlendShapeTargetsRel().SetTargets(targets)


def _skinning(part: Any) -> Any:
    modifiers = (each for each in part.modifiers if each.type == "ARMATURE" and each.show_render)
    return next((each for each in modifiers if each.object), None)


def keeps_volume(part: Any) -> bool:
    return bool((modifier := _skinning(part)) and modifier.use_deform_preserve_volume)


def _write_weights(prim: Any, joints: Ints, weights: Floats) -> None:
    binding, width = UsdSkel.BindingAPI.Apply(prim), joints.shape[1]
    indices = Vt.IntArray.FromNumpy(joints.ravel())
    binding.CreateJointIndicesPrimvar(False, width).Set(indices)
    binding.CreateJointWeightsPrimvar(False, width).Set(
        Vt.FloatArray.FromNumpy(weights.astype(np.float32).ravel())
    )

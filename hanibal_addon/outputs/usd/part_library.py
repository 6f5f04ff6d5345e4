"""The prims that agents share by reference: skeletons, and parts at rest with weights and blend shapes."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from bpy.types import Armature, ArmatureModifier, Object, Scene
from pxr import Usd, UsdSkel, Vt

from ....sim_core.base.arrays import Array, Floats, Ints
from ...blender.job_data import temporary_data
from ...blender.stubs import armature_data
from .followers import Follower, write_followers
from .materials.preview_surface import UsdMaterials
from .rest_parts import ROOT_JOINT, RestPart, hair_surface, read_at_rest, rest_key
from .shapes import write_shapes
from .stage.document import UniqueNames
from .stage.time_samples import usd_matrices


class LibrarySkeleton(NamedTuple):
    prim: Usd.Prim
    index_of: dict[str, int]  # by the bone's name
    parents: Ints
    rest: Floats  # in the armature's space
    inverse_rest: Floats


class LibraryPart(NamedTuple):
    mesh: Usd.Prim | None  # None if the part has no faces of its own
    keys: list[str]  # the shape keys that its blend shapes stand for
    followers: list[Follower]


def skinning_rig(part: Object) -> Object | None:
    """Returns the armature that deforms a part, or the surface that it grows on, or None."""
    part = hair_surface(part) or part
    if modifier := _armature_modifier(part):
        return modifier.object
    return part.parent if part.parent_type == "ARMATURE" else None


def parent_relative(poses: Floats, parents: Ints) -> Floats:
    """Returns each joint's matrix in its parent's space, given all in the armature's.

    It uses Cramer's rule: LAPACK wakes its threads for each matrix, and refuses a bone scaled to nothing.
    """
    outer, local = poses[parents], poses.copy()
    axes = outer[:, :3, :3].transpose(0, 2, 1)
    adjugate = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
    volume = (adjugate[:, 0] * axes[:, 0]).sum(axis=1)
    local[:, :3, 3] -= outer[:, :3, 3]
    local[:, :3] = adjugate @ local[:, :3] / np.where(volume == 0, 1, volume)[:, None, None]
    return local


class PartLibrary:
    """Writes each distinct skeleton and part once, when it is first asked for."""

    def __init__(self, materials: UsdMaterials, scene: Scene) -> None:
        self.document, self.materials, self.scene = materials.document, materials, scene
        self._skeletons: dict[Armature | None, LibrarySkeleton] = {}
        self._parts: dict[Hashable, LibraryPart] = {}

    def skeleton(self, obj: Object) -> LibrarySkeleton:
        """Returns an object's skeleton. Anything but an armature has only the root joint."""
        armature = obj.data if isinstance(obj.data, Armature) else None
        if armature not in self._skeletons:
            self._skeletons[armature] = self._write_skeleton(armature)
        return self._skeletons[armature]

    def part_at_rest(self, part: Object, rig: Object | None) -> LibraryPart:
        """Returns what a part renders at rest, with weights for `rig` if there is one."""
        surface = hair_surface(part)
        key = rest_key(part), surface and rest_key(surface), rig and rig.data
        if key not in self._parts:
            with temporary_data() as created:
                joints = self._deforming_joints(rig) if rig else None
                self._parts[key] = self._write_part(read_at_rest(self.scene, part, joints, created))
        return self._parts[key]

    def _deforming_joints(self, rig: Object) -> dict[str, int]:
        """Returns the USD joint index of each of a rig's deforming bones, by name."""
        bones = armature_data(rig).bones
        return {name: index for name, index in self.skeleton(rig).index_of.items() if bones[name].use_deform}

    def _write_skeleton(self, armature: Armature | None) -> LibrarySkeleton:
        bones = sorted(armature.bones if armature else (), key=lambda bone: len(bone.parent_recursive))
        index_of = {bone.name: index for index, bone in enumerate(bones, 1)}
        bone_parents = (index_of[bone.parent.name] if bone.parent else ROOT_JOINT for bone in bones)
        parents = np.array([ROOT_JOINT, *bone_parents])
        names = UniqueNames()
        joint_names = [names.new(bone.name) for bone in bones]
        paths = [names.new("Rig")]
        for name, parent in zip(joint_names, parents[1:], strict=True):
            paths.append(f"{paths[parent]}/{name}")
        rest = np.array([np.eye(4), *(np.array(bone.matrix_local) for bone in bones)])
        prim = self.document.define(self.document.library, armature.name if armature else "Rig", "Skeleton")
        skeleton = UsdSkel.Skeleton(prim)
        skeleton.CreateJointsAttr(paths)
        skeleton.CreateBindTransformsAttr(usd_matrices(rest))
        skeleton.CreateRestTransformsAttr(usd_matrices(parent_relative(rest, parents)))
        prim.SetCustomDataByKey("boneNames", Vt.StringArray(["", *index_of]))
        return LibrarySkeleton(prim, index_of, parents, rest, np.linalg.inv(rest))

    def _write_part(self, part: RestPart) -> LibraryPart:
        if not part.sources:
            return LibraryPart(None, [], [])
        prims = write_shapes(self.materials, part.sources)
        placed = [(prims[number], matrix) for number, matrix in part.placed if prims[number]]
        followers = write_followers(self.document, part.sources[0].name, placed, part.skin)
        mesh = None if part.mesh_index is None else prims[part.mesh_index]
        if mesh and part.influences:
            _write_skin_weights(mesh, *part.influences)
        if mesh and part.offsets:
            self._write_blend_shapes(mesh, part.offsets)
        return LibraryPart(mesh, list(part.offsets), followers)

    def _write_blend_shapes(self, prim: Usd.Prim, offsets_by_name: dict[str, Array]) -> None:
        targets = []
        for name, offsets in offsets_by_name.items():
            moved = np.flatnonzero(offsets.any(axis=1))
            shape = UsdSkel.BlendShape(self.document.define(prim, name, "BlendShape"))
            shape.CreateOffsetsAttr(Vt.Vec3fArray.FromNumpy(offsets[moved]))
            shape.CreatePointIndicesAttr(Vt.IntArray.FromNumpy(moved.astype(np.int32)))
            targets.append(shape.GetPath())
        UsdSkel.BindingAPI.Apply(prim).CreateBlendShapeTargetsRel().SetTargets(targets)


def _armature_modifier(part: Object) -> ArmatureModifier | None:
    modifiers = (modifier for modifier in part.modifiers if isinstance(modifier, ArmatureModifier))
    return next((modifier for modifier in modifiers if modifier.show_render and modifier.object), None)


def keeps_volume(part: Object) -> bool:
    """Whether the part's Armature modifier has Preserve Volume on."""
    return bool((modifier := _armature_modifier(part)) and modifier.use_deform_preserve_volume)


def _write_skin_weights(prim: Usd.Prim, joints: Ints, weights: Floats) -> None:
    binding, width = UsdSkel.BindingAPI.Apply(prim), joints.shape[1]
    weights = weights.astype(np.float32)
    binding.CreateJointIndicesPrimvar(False, width).Set(Vt.IntArray.FromNumpy(joints.ravel()))
    binding.CreateJointWeightsPrimvar(False, width).Set(Vt.FloatArray.FromNumpy(weights.ravel()))

"""What agents share by reference: each mesh at rest, with its weights and blend shapes, and each skeleton."""

import hashlib
from collections.abc import Hashable
from typing import Any, NamedTuple

import bpy
import numpy as np
from pxr import UsdSkel, Vt

from ...sim_core.arrays import Array, Floats, Ints
from ..geometry import column
from ..workbench import Workbench, workbench
from .document import Document
from .materials import Materials
from .meshes import write_mesh
from .names import Names
from .tracks import usd_matrices

ROOT = 0  # a joint above the bones, which carries whatever none of them does

_LEAST_WEIGHT = 1e-4  # with less in all, Blender leaves a vertex at rest


class Joints(NamedTuple):
    prim: Any
    index_of: dict[str, int]  # by the bone's name
    parents: Ints
    rest: Floats  # in the armature's space


class Shape(NamedTuple):
    prim: Any
    keys: list[str]  # the shape keys that its blend shapes stand for


def skinning_rig(part: Any) -> Any:
    """The armature that deforms it, or None."""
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
        self._document, self._materials, self._scene = document, materials, scene
        self._joints: dict[Any, Joints] = {}
        self._shapes: dict[Hashable, Shape | None] = {}

    def joints(self, obj: Any) -> Joints:
        """Anything but an armature has the root alone."""
        armature = obj.data if obj.type == "ARMATURE" else None
        if armature not in self._joints:
            self._joints[armature] = self._write_skeleton(armature)
        return self._joints[armature]

    def shape(self, part: Any, rig: Any) -> Shape | None:
        """With weights for `rig`, if there is one. None if it has no faces."""
        slots = [slot.material for slot in part.material_slots]
        key = (_identity(part.data), rig and rig.data, *slots, *map(_settings, part.modifiers))
        if key not in self._shapes:
            copies = [part.copy(), part.data.copy()]
            try:
                with workbench(self._scene, [_at_rest(*copies)]) as bench:
                    self._shapes[key] = self._write_shape(bench, copies[0], part.data.name, slots, rig)
            finally:
                bpy.data.batch_remove(copies)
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
        return Joints(prim, index_of, parents, rest)

    def _write_shape(
        self, bench: Workbench, part: Any, name: str, slots: list[Any], rig: Any
    ) -> Shape | None:
        mesh = _evaluated_mesh(bench, part)
        if mesh is None or not len(mesh.polygons):
            return None
        prim = self._document.define(self._document.library, name, "Mesh")
        write_mesh(self._document, prim, mesh, slots, self._materials)
        if rig:
            joints = self.joints(rig).index_of
            deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
            groups = {
                group.index: joints[group.name] for group in part.vertex_groups if group.name in deforming
            }
            _write_weights(prim, mesh, groups)
        return Shape(prim, self._write_blend_shapes(prim, bench, part, column(mesh.vertices, "co", 3)))

    def _write_blend_shapes(self, prim: Any, bench: Workbench, part: Any, rest: Array) -> list[str]:
        """Each key is evaluated, which takes in its vertex group, its relative key and the modifiers."""
        targets = {}
        for block in _blocks(part.data):
            block.value = 1
            points = column(_evaluated_mesh(bench, part).vertices, "co", 3)
            block.value = 0
            if len(points) == len(rest) and len(moved := np.flatnonzero((points != rest).any(axis=1))):
                shape = UsdSkel.BlendShape(self._document.define(prim, block.name, "BlendShape"))
                shape.CreateOffsetsAttr(Vt.Vec3fArray.FromNumpy((points - rest)[moved]))
                shape.CreatePointIndicesAttr(Vt.IntArray.FromNumpy(moved.astype(np.int32)))
                targets[block.name] = shape.GetPath()
        if targets:
            UsdSkel.BindingAPI.Apply(prim).CreateBlendShapeTargetsRel().SetTargets(list(targets.values()))
        return list(targets)


def _skinning(part: Any) -> Any:
    modifiers = (each for each in part.modifiers if each.type == "ARMATURE" and each.show_viewport)
    return next((each for each in modifiers if each.object), None)


def keeps_volume(part: Any) -> bool:
    return bool((modifier := _skinning(part)) and modifier.use_deform_preserve_volume)


def _blocks(data: Any) -> list[Any]:
    key = getattr(data, "shape_keys", None)
    return key.key_blocks[1:] if key and key.use_relative else []


def _identity(data: Any) -> Hashable:
    """Agents whose shape keys move have each their own copy of one mesh."""
    if not isinstance(data, bpy.types.Mesh) or not data.shape_keys:
        return data
    arrays = [column(block.data, "co", 3) for block in data.shape_keys.key_blocks]
    arrays += [column(layer.uv, "vector", 2) for layer in data.uv_layers]
    arrays += [column(data.loops, "vertex_index", 1, np.int32)]
    arrays += [column(data.polygons, "material_index", 1, np.int32)]
    return hashlib.sha256(
        b"".join(each.tobytes() for each in arrays)
    ).digest(), *data.shape_keys.key_blocks.keys()


def _settings(modifier: Any) -> Hashable:
    if modifier.type == "ARMATURE":
        return None
    fields = (each for each in modifier.bl_rna.properties if not each.is_readonly)
    plain = (each for each in fields if each.type in ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING"))
    return modifier.type, *(
        tuple(np.ravel(getattr(modifier, each.identifier)).astype(str).tolist()) for each in plain
    )


def _at_rest(part: Any, data: Any) -> Any:
    """Strips a copy of all that UsdSkel will do."""
    part.data, part.hide_viewport, part.show_only_shape_key = data, False, False
    part.animation_data_clear()
    if part.parent_type == "ARMATURE":
        part.parent_type = "OBJECT"
    for modifier in [each for each in part.modifiers if each.type == "ARMATURE"]:
        part.modifiers.remove(modifier)
    for block in _blocks(data):
        data.shape_keys.animation_data_clear()
        block.slider_min, block.slider_max, block.value = 0, 1, 0
    return part


def _evaluated_mesh(bench: Workbench, part: Any) -> Any:
    bench.go_to(0)
    return bench.evaluated(part).to_mesh(preserve_all_data_layers=True, depsgraph=bench.depsgraph)


def _write_weights(prim: Any, mesh: Any, joint_of_group: dict[int, int]) -> None:
    influences = []
    for vertex in mesh.vertices:
        own = [
            (each.weight, joint_of_group[each.group])
            for each in vertex.groups
            if each.group in joint_of_group
        ]
        is_moved = sum(weight for weight, _ in own) > _LEAST_WEIGHT
        influences.append(
            sorted((each for each in own if each[0]), reverse=True) if is_moved else [(1, ROOT)]
        )
    width = max(map(len, influences))
    table = np.array([own + [(0, ROOT)] * (width - len(own)) for own in influences], float)
    weights = table[..., 0] / table[..., 0].sum(axis=1, keepdims=True)
    binding = UsdSkel.BindingAPI.Apply(prim)
    indices = Vt.IntArray.FromNumpy(table[..., 1].astype(np.int32).ravel())
    binding.CreateJointIndicesPrimvar(False, width).Set(indices)
    binding.CreateJointWeightsPrimvar(False, width).Set(
        Vt.FloatArray.FromNumpy(weights.astype(np.float32).ravel())
    )

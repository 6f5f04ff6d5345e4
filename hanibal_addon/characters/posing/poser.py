"""Poses a copy of a character in a scratch scene, and reads it back in world space."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Armature, Object, PoseBone
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import TransformParts, compose, decompose
from ...blender import versions
from ...blender.geometry import read_array
from ...blender.keyframes import driver_curves
from ...blender.stubs import armature_data, pose_bones
from ...evaluation.scratch_scene import ScratchScene
from ...properties.character_parts import main_armature
from . import constraints
from .copier import copy_of_data
from .curve_mapping import ActionTarget
from .detaching import detach
from .driver_inputs import DriverInputs
from .sampled_clips import Channel, Joint, SampledClip, curves_of, write_actions
from .shear import Unshearer

_TRANSFORM_FIELDS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


class PoserState(NamedTuple):
    """All that posing has changed in a copy of a character, as plain values."""

    base: TransformParts
    rotation_modes: list[Any]  # by joint
    transforms: list[list[tuple[float, ...]]]  # by joint and field
    parent_inverses: list[Matrix]  # by part
    scale_inheritances: dict[int, list[Any]]  # by part and bone, for the rigs that have a new armature
    largest_inputs: Floats


class Poser:
    """Plays sampled clips on a copy of a character, and returns the poses.

    At first it records what constraints do. After `remove_constraints`, the copy is as its agents will be.
    """

    def __init__(self, scratch: ScratchScene, parts: list[Object], root: Object, frame: int) -> None:
        """Freezes the parts as at `frame`, whatever frame the artist is on, and parents them to `root`."""
        self._scratch, self.parts, self.root, self.rig = scratch, parts, root, main_armature(parts)
        self.frozen_frame, self._new_parents = frame, constraints.new_parent_joints(parts)
        detach(scratch, parts, root, frame, self._new_parents)
        self.joints = list(self._joints_under(None))
        self._index_of: dict[Joint | None, int] = {joint: index for index, joint in enumerate(self.joints)}
        self.parents = np.array([self._index_of.get(self._parent_of(joint), -1) for joint in self.joints])
        self.base = decompose(np.array([joint.resolve(parts).matrix_basis for joint in self.joints]))
        # For each rig whose bones' keys alone do not say where they are.
        self._unshearers = {rig: Unshearer(rig) for rig in filter(constraints.has_constrained_bones, parts)}
        self.is_control_rig = bool(self._unshearers)
        self._inputs = DriverInputs(scratch, parts, {*self._unshearers, *self._new_parents})
        self._is_recording = bool(self._unshearers or self._new_parents or self._inputs.recorded)
        self._pending_move = np.eye(4)
        self.read_angles = self._inputs.read_angles

    def evaluated(self, part: Object) -> Object:
        return self._scratch.evaluated(part)

    def current_pose(self) -> Floats:
        """Returns every joint's world matrix as the copy is posed now."""
        self._scratch.go_to(0)
        return self._read_pose()

    def move(self, matrix: Floats) -> None:
        """Moves the whole copy. While it has constraints, which might notice, only the poses are moved."""
        if self._is_recording:
            self._pending_move = matrix @ self._pending_move
            return
        for part in self.parts:
            if part.parent == self.root:
                part.matrix_parent_inverse = Matrix(matrix.tolist()) @ part.matrix_parent_inverse

    @contextmanager
    def modifiers_off(self) -> Iterator[None]:
        """Switches modifiers off, since deforming the meshes would be most of the time that a pose takes."""
        parts = () if any(map(constraints.follows_a_surface, self.parts)) else self.parts
        # A hook or a lattice may shape a curve that bones follow.
        meshes = (part for part in parts if part.type != "CURVE")
        modifiers = [modifier for part in meshes for modifier in part.modifiers if modifier.show_viewport]
        for modifier in modifiers:
            modifier.show_viewport = False
        yield
        for modifier in modifiers:
            modifier.show_viewport = True

    def play(self, samples: SampledClip) -> tuple[Floats, SampledClip]:
        """Returns a clip's poses in world space, and the clip as it would have to be with no constraints."""
        if self._is_simple_hierarchy() and all(channel.target.is_shape_keys for channel in samples.extras):
            return self._compute_poses(samples.local), samples
        poses, bases, inputs = [], [], []
        [all_curves] = curves_of([samples], self.joints, self.base)
        curves = {channel: all_curves[channel] for channel in all_curves if not channel.target.is_shape_keys}
        with self._playing(curves, len(samples.frames) - 1):
            for frame in range(len(samples.frames)):
                self._scratch.go_to(frame)
                poses.append(self._read_pose())
                if self._is_recording:
                    bases.append(self._visual_bases(poses[-1]))
                    inputs.append(self._inputs.values())
        if self._is_recording:
            samples = self._with_recorded_motion(samples, np.array(poses), np.array(bases), np.array(inputs))
        return np.array(poses), samples

    def plan_for_shear(self, created: list[ID]) -> list[Armature]:
        """Call this once every clip has been played. Returns the new armatures that agents need."""
        for unshearer in self._unshearers.values():
            unshearer.choose_inheritance(created)
        return [each.armature for each in self._unshearers.values() if each.armature]

    def unsheared(self, poses: Floats, local: TransformParts) -> TransformParts:
        """Returns the transforms that give these poses in the armatures that `plan_for_shear` has made."""
        local = TransformParts(*(part.copy() for part in local))
        for rig, unshearer in self._unshearers.items():
            first, bones = self._bones_of(rig, poses)
            for bone, bases in unshearer.bases_for(bones).items():
                for column, values in zip(local, decompose(bases), strict=True):
                    column[:, first + bone] = values
        return local

    def remove_constraints(self) -> None:
        """Removes the constraints. What they did is in the clips that `play` has returned."""
        if not self._is_recording:
            return
        pose = self.current_pose()
        local = self.unsheared(pose[None], decompose(self._visual_bases(pose)[None]))
        self._inputs.redirect()
        for rig, unshearer in self._unshearers.items():
            constraints.remove_bone_constraints(rig)
            rig.data = unshearer.armature or rig.data
        for part, parent_joint in self._new_parents.items():
            constraints.make_child(self.parts, part, parent_joint)
        self.base = TransformParts(*(part[0] for part in local))
        for joint, basis in zip(self.joints, compose(self.base), strict=True):
            joint.resolve(self.parts).matrix_basis = Matrix(basis.tolist())
        self._unshearers, self._new_parents, self._is_recording = {}, {}, False
        move, self._pending_move = self._pending_move, np.eye(4)
        self.move(move)

    def state(self, armatures: Collection[Armature]) -> PoserState:
        """Returns the state of a copy whose constraints have been removed. `armatures` are the new ones."""
        owners = [joint.resolve(self.parts) for joint in self.joints]
        rigs = {index: armature_data(part) for index, part in enumerate(self.parts) if part.data in armatures}
        return PoserState(
            self.base,
            [owner.rotation_mode for owner in owners],
            [[getattr(owner, name)[:] for name in _TRANSFORM_FIELDS] for owner in owners],
            [part.matrix_parent_inverse.copy() for part in self.parts],
            {index: [bone.inherit_scale for bone in armature.bones] for index, armature in rigs.items()},
            self._inputs.largest,
        )

    def restore(self, state: PoserState, created: list[ID]) -> list[Armature]:
        """Brings a new copy of the same character to this state. Returns the armatures that agents need."""
        self._inputs.largest, armatures = state.largest_inputs, []
        self.remove_constraints()
        for index, inheritances in state.scale_inheritances.items():
            armatures.append(armature := copy_of_data(armature_data(self.parts[index]), created))
            for bone, inheritance in zip(armature.bones, inheritances, strict=True):
                bone.inherit_scale = inheritance
            self.parts[index].data = armature
        for joint, mode, transform in zip(self.joints, state.rotation_modes, state.transforms, strict=True):
            owner = joint.resolve(self.parts)
            owner.rotation_mode = mode
            for name, values in zip(_TRANSFORM_FIELDS, transform, strict=True):
                setattr(owner, name, values)
        for part, inverse in zip(self.parts, state.parent_inverses, strict=True):
            part.matrix_parent_inverse = inverse
        self.base = state.base
        return armatures

    def _is_simple_hierarchy(self) -> bool:
        """Tells whether each joint is its parent's transform times its own, which is quick to compute."""
        bones = (bone for part in self.parts if part.pose for bone in armature_data(part).bones)
        is_simple = all(
            bone.use_inherit_rotation and bone.inherit_scale == "FULL" and bone.use_local_location
            for bone in bones
        )
        is_driven = any(part.constraints or driver_curves(part) for part in self.parts)
        is_simple &= all(part.parent_type in ("OBJECT", "BONE", "ARMATURE") for part in self.parts)
        return is_simple and not (is_driven or self._is_recording) and bool(self.base.scale.all())

    def _compute_poses(self, local: TransformParts) -> Floats:
        """Returns the world matrices for these local transforms, without having Blender evaluate them."""
        pose, bones = self.current_pose(), [joint.resolve_bone(self.parts) for joint in self.joints]
        # Blender ignores the location of a bone that is connected to its parent.
        is_loose = np.array([[bone is None or not bone.use_connect] for bone in bones])
        poses = compose(local._replace(location=local.location * is_loose))
        outer = pose @ np.linalg.inv(compose(self.base._replace(location=self.base.location * is_loose)))
        is_child = self.parents >= 0
        outer[is_child] = np.linalg.inv(pose[self.parents[is_child]]) @ outer[is_child]
        poses = outer @ poses
        for joint in np.flatnonzero(is_child).tolist():
            poses[:, joint] = poses[:, self.parents[joint]] @ poses[:, joint]
        return poses

    def use_quaternions(self, channels: Iterable[Channel]) -> None:
        """Gives quaternions to the joints that these channels turn: Euler angles blend the long way."""
        turned = {channel.joint for channel in channels if channel.path.endswith("rotation_quaternion")}
        for owner in (self.joints[joint].resolve(self.parts) for joint in turned if joint is not None):
            if owner.rotation_mode != "QUATERNION":
                owner.rotation_mode = "QUATERNION"

    @contextmanager
    def _playing(self, curves: dict[Channel, Floats], frames: int) -> Iterator[None]:
        """Has the copy play these curves from frame 0, through temporary actions."""
        self.use_quaternions(curves)
        created: list[ID] = []
        try:
            for target, action in write_actions("Take", curves, frames, created).items():
                versions.assign_action(self.parts[target.part].animation_data_create(), action)
            yield
        finally:
            for part in self.parts:
                if part.animation_data:
                    part.animation_data.action = None
                    part.update_tag(refresh={"OBJECT", "DATA"} if part.pose else {"OBJECT"})
            bpy.data.batch_remove(created)

    def _with_recorded_motion(
        self, samples: SampledClip, poses: Floats, bases: Floats, inputs: Floats
    ) -> SampledClip:
        """Returns a clip with what constraints and drivers did as plain keys."""
        for rig, unshearer in self._unshearers.items():
            first, bones = self._bones_of(rig, poses)
            unshearer.record_shear(bones, bases[:, first : first + bones.shape[1]])
        freed = {self.parts.index(part) for part in (*self._unshearers, *self._new_parents)}
        on_freed = (channel for channel in samples.extras if channel.target.part in freed)
        replaced = {channel for channel in on_freed if constraints.is_transform_path(channel.path)}
        extras = {channel: values for channel, values in samples.extras.items() if channel not in replaced}
        defaults = {channel: samples.defaults[channel] for channel in extras}
        for (joint, path, value), values in zip(self._inputs.recorded, inputs.T, strict=True):
            channel = Channel(ActionTarget(joint.part), path, 0, self._index_of[joint])
            extras[channel], defaults[channel] = values, value
        local = self.unsheared(poses, decompose(bases))
        return dataclasses.replace(samples, local=local, extras=extras, defaults=defaults)

    def _bones_of(self, rig: Object, poses: Floats) -> tuple[int, Floats]:
        """Returns the index of a rig's first bone among the joints, and its bones' poses in its own space."""
        index = self._index_of[Joint(self.parts.index(rig))]
        bones = poses[:, index + 1 : index + 1 + len(pose_bones(rig))]
        return index + 1, np.linalg.pinv(poses[:, index, None]) @ bones

    def _joints_under(self, parent: int | None) -> Iterator[Joint]:
        for index, part in enumerate(self.parts):
            parent_joint = self._parent_of(Joint(index))
            if (parent_joint and parent_joint.part) == parent:
                yield Joint(index)
                yield from (Joint(index, bone.name) for bone in (part.pose.bones if part.pose else ()))
                yield from self._joints_under(index)

    def _parent_of(self, joint: Joint) -> Joint | None:
        owner = joint.resolve(self.parts)
        if isinstance(owner, PoseBone):
            return Joint(joint.part, owner.parent.name if owner.parent else None)
        if owner in self._new_parents:
            return self._new_parents[owner]
        return constraints.parent_joint(self.parts, owner) if owner.parent in self.parts else None

    def _read_pose(self) -> Floats:
        """Returns the current world matrix of every joint."""
        found = []
        for joint in self.joints:
            if joint.bone is None:
                part = self._scratch.evaluated(self.parts[joint.part])
                found.append(np.array(part.matrix_world)[None])
                if part.pose:
                    bones = read_array(part.pose.bones, "matrix", 16)
                    found.append(found[-1] @ bones.reshape(-1, 4, 4).transpose(0, 2, 1))
        return self._pending_move @ np.concatenate(found)

    def _visual_bases(self, pose: Floats) -> Floats:
        """Returns the transform that each joint would need, with no constraints, to be as it is now."""
        parts, found = list(map(self._scratch.evaluated, self.parts)), []
        for joint in self.joints:
            owner = joint.resolve(parts)
            if isinstance(owner, PoseBone):
                convert = parts[joint.part].convert_space
                basis = convert(pose_bone=owner, matrix=owner.matrix, from_space="POSE", to_space="LOCAL")
                found.append(basis)
            else:
                found.append(owner.matrix_basis.copy())
        # This is several times as fast as NumPy's own conversion of matrices.
        bases = np.array([(rows[0][:], rows[1][:], rows[2][:], rows[3][:]) for rows in found])
        for part, parent_joint in self._new_parents.items():
            frame = pose[self._index_of[parent_joint]] @ constraints.child_frame(self.parts, parent_joint)
            index = self._index_of[Joint(self.parts.index(part))]
            bases[index] = np.linalg.pinv(frame) @ pose[index]
        return bases

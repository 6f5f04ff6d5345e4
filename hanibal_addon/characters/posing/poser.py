"""Poses a copy of a character on the workbench, and reads it back in world space."""

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import Parts, composed, decomposed
from ...blender import versions
from ...evaluation.scratch_scene import Workbench
from ...properties.sources import rig_among
from . import constraints
from .curve_mapping import Player
from .detaching import freeze
from .driver_inputs import DriverInputs
from .sampled_clips import Channel, Joint, Take, curves_of, write_actions
from .shear import Unshearer


class Poser:
    """At first the copy has the character's constraints, and `play` records what they do.

    After `remove_constraints` it is as its agents will be, and plays those recordings.
    """

    def __init__(self, bench: Workbench, parts: list[Any], top: bpy.types.Object, frame: int) -> None:
        """Holds the parts as at `frame`, whatever frame the artist is on, and hangs them from `top` alone."""
        self._bench, self.parts, self._top, self.rig = bench, parts, top, rig_among(parts)
        self._holders = constraints.holders_among(parts)
        freeze(bench, parts, top, frame, self._holders)
        self.joints = list(self._joints_under(None))
        self._index_of: dict[Joint | None, int] = {joint: index for index, joint in enumerate(self.joints)}
        self.parents = np.array([self._index_of.get(self._parent_of(joint), -1) for joint in self.joints])
        self.base = decomposed(np.array([joint.among(parts).matrix_basis for joint in self.joints]))
        # For each rig whose bones' keys alone do not say where they are.
        self._unshearers = {rig: Unshearer(rig) for rig in filter(constraints.has_constrained_bones, parts)}
        self.is_control_rig = bool(self._unshearers)
        self._inputs = DriverInputs(bench, parts, {*self._unshearers, *self._holders})
        self._is_recording = bool(self._unshearers or self._holders or self._inputs.recorded)
        self._pending_move = np.eye(4)
        self.read_angles = self._inputs.read_angles

    def evaluated(self, part: Any) -> Any:
        return self._bench.evaluated(part)

    def present_pose(self) -> Floats:
        self._bench.go_to(0)
        return self._pose()

    def move(self, matrix: Floats) -> None:
        """Moves the whole copy. While it has constraints, which might notice, only the poses are moved."""
        if self._is_recording:
            self._pending_move = matrix @ self._pending_move
            return
        for part in self.parts:
            if part.parent == self._top:
                part.matrix_parent_inverse = Matrix(matrix.tolist()) @ part.matrix_parent_inverse

    @contextmanager
    def bare(self) -> Iterator[None]:
        """Switches modifiers off, since deforming the meshes would be most of the time that a pose takes."""
        parts = () if any(map(constraints.follows_a_surface, self.parts)) else self.parts
        # A hook or a lattice may shape a curve that bones follow.
        meshes = (part for part in parts if part.type != "CURVE")
        modifiers = [modifier for part in meshes for modifier in part.modifiers if modifier.show_viewport]
        for is_on in (False, True):
            for modifier in modifiers:
                modifier.show_viewport = is_on
            if not is_on:
                yield

    def play(self, take: Take) -> tuple[Floats, Take]:
        """Returns its poses, and the take as it would have to be with no constraints."""
        if self._is_plain() and all(channel.player.is_shapes for channel in take.extras):
            return self._worked_out(take.local), take
        poses, bases, inputs = [], [], []
        curves = {
            channel: values
            for channel, values in curves_of([take], self.joints, self.base)[0].items()
            if not channel.player.is_shapes
        }
        with self._playing(curves, len(take.frames) - 1):
            for frame in range(len(take.frames)):
                self._bench.go_to(frame)
                poses.append(self._pose())
                if self._is_recording:
                    bases.append(self._seen_bases(poses[-1]))
                    inputs.append(self._inputs.values())
        if self._is_recording:
            take = self._recorded(take, np.array(poses), np.array(bases), np.array(inputs))
        return np.array(poses), take

    def plan_for_shear(self, made: list[Any]) -> list[Any]:
        """Call this once every clip has been played. Returns the new armatures that agents need."""
        for unshearer in self._unshearers.values():
            unshearer.choose_inheritance(made)
        return [each.armature for each in self._unshearers.values() if each.armature]

    def unsheared(self, poses: Floats, local: Parts) -> Parts:
        """Returns the transforms that give these poses in the armatures that `plan_for_shear` has made."""
        local = Parts(*(part.copy() for part in local))
        for rig, unshearer in self._unshearers.items():
            first, bones = self._bones_of(rig, poses)
            for bone, bases in unshearer.bases_for(bones).items():
                for column, values in zip(local, decomposed(bases), strict=True):
                    column[:, first + bone] = values
        return local

    def remove_constraints(self) -> None:
        """What they did is in the takes that `play` has given."""
        if not self._is_recording:
            return
        pose = self.present_pose()
        local = self.unsheared(pose[None], decomposed(self._seen_bases(pose)[None]))
        self._inputs.redirect()
        for rig, unshearer in self._unshearers.items():
            constraints.free_bones(rig)
            rig.data = unshearer.armature or rig.data
        for part, holder in self._holders.items():
            constraints.make_child(self.parts, part, holder)
        self.base = Parts(*(part[0] for part in local))
        for joint, basis in zip(self.joints, composed(self.base), strict=True):
            joint.among(self.parts).matrix_basis = Matrix(basis.tolist())
        self._unshearers, self._holders, self._is_recording = {}, {}, False
        move, self._pending_move = self._pending_move, np.eye(4)
        self.move(move)

    def _is_plain(self) -> bool:
        """Each joint is its parent's transform times its own, which is far quicker to work out here."""
        bones = (bone for part in self.parts if part.pose for bone in part.data.bones)
        is_simple = all(
            bone.use_inherit_rotation and bone.inherit_scale == "FULL" and bone.use_local_location
            for bone in bones
        )
        is_driven = any(
            part.constraints or (part.animation_data and part.animation_data.drivers) for part in self.parts
        )
        is_hung = all(part.parent_type in ("OBJECT", "BONE", "ARMATURE") for part in self.parts)
        return is_simple and is_hung and not (is_driven or self._is_recording) and bool(self.base.scale.all())

    def _worked_out(self, local: Parts) -> Floats:
        pose, own = self.present_pose(), [joint.among(self.parts) for joint in self.joints]
        # Blender ignores the location of a bone that is connected to its parent.
        is_loose = np.array(
            [
                [joint.bone is None or not each.bone.use_connect]
                for joint, each in zip(self.joints, own, strict=True)
            ]
        )
        poses = composed(local._replace(location=local.location * is_loose))
        outer = pose @ np.linalg.inv(composed(self.base._replace(location=self.base.location * is_loose)))
        for joint, parent in enumerate(self.parents.tolist()):
            frame = (
                outer[joint]
                if parent < 0
                else poses[:, parent] @ (np.linalg.inv(pose[parent]) @ outer[joint])
            )
            poses[:, joint] = frame @ poses[:, joint]
        return poses

    def use_quaternions(self, channels: Iterable[Channel]) -> None:
        """Gives quaternions to the joints that these channels turn: Euler angles blend the long way."""
        for joint in {each.joint for each in channels if each.path.endswith("rotation_quaternion")}:
            if (
                joint is not None
                and (owner := self.joints[joint].among(self.parts)).rotation_mode != "QUATERNION"
            ):
                owner.rotation_mode = "QUATERNION"

    @contextmanager
    def _playing(self, curves: dict[Channel, Floats], frames: int) -> Iterator[None]:
        """Keys the copy from frame 0."""
        self.use_quaternions(curves)
        made: list[Any] = []
        try:
            for player, action in write_actions("Take", curves, frames, made).items():
                versions.play(self.parts[player.part].animation_data_create(), action)
            yield
        finally:
            for part in self.parts:
                if part.animation_data:
                    part.animation_data.action = None
                    part.update_tag(refresh={"OBJECT", "DATA"} if part.pose else {"OBJECT"})
            bpy.data.batch_remove(made)

    def _recorded(self, take: Take, poses: Floats, bases: Floats, inputs: Floats) -> Take:
        for rig, unshearer in self._unshearers.items():
            first, bones = self._bones_of(rig, poses)
            unshearer.note(bones, bases[:, first : first + bones.shape[1]])
        freed = {self.parts.index(part) for part in (*self._unshearers, *self._holders)}
        extras = {
            channel: values
            for channel, values in take.extras.items()
            if not (channel.player.part in freed and constraints.is_placing(channel.path))
        }
        usual = {channel: take.usual[channel] for channel in extras}
        for (joint, path, value), values in zip(self._inputs.recorded, inputs.T, strict=True):
            channel = Channel(Player(joint.part), path, 0, self._index_of[joint])
            extras[channel], usual[channel] = values, value
        local = self.unsheared(poses, decomposed(bases))
        return dataclasses.replace(take, local=local, extras=extras, usual=usual)

    def _bones_of(self, rig: Any, poses: Floats) -> tuple[int, Floats]:
        """Returns the index of a rig's first bone among the joints, and its bones' poses in its own space."""
        own = self._index_of[Joint(self.parts.index(rig))]
        bones = poses[:, own + 1 : own + 1 + len(rig.pose.bones)]
        return own + 1, np.linalg.pinv(poses[:, own, None]) @ bones

    def _joints_under(self, parent: int | None) -> Iterator[Joint]:
        for index, part in enumerate(self.parts):
            holder = self._parent_of(Joint(index))
            if (holder and holder.part) == parent:
                yield Joint(index)
                yield from (Joint(index, bone.name) for bone in (part.pose.bones if part.pose else ()))
                yield from self._joints_under(index)

    def _parent_of(self, joint: Joint) -> Joint | None:
        own = joint.among(self.parts)
        if joint.bone is not None:
            return Joint(joint.part, own.parent and own.parent.name)
        if own in self._holders:
            return self._holders[own]
        return constraints.parent_joint(self.parts, own) if own.parent in self.parts else None

    def _pose(self) -> Floats:
        found = []
        for joint in self.joints:
            if joint.bone is None:
                part = self._bench.evaluated(self.parts[joint.part])
                found.append(np.array(part.matrix_world)[None])
                if part.pose:
                    bones = np.empty(len(part.pose.bones) * 16, np.float32)
                    part.pose.bones.foreach_get("matrix", bones)
                    found.append(found[-1] @ bones.reshape(-1, 4, 4).transpose(0, 2, 1))
        return self._pending_move @ np.concatenate(found)

    def _seen_bases(self, pose: Floats) -> Floats:
        """Returns the transform that each joint would need, with no constraints, to be as it is now."""
        parts, found = list(map(self._bench.evaluated, self.parts)), []
        for joint in self.joints:
            own = joint.among(parts)
            if joint.bone is None:
                found.append(own.matrix_basis.copy())
            else:
                found.append(
                    parts[joint.part].convert_space(
                        pose_bone=own, matrix=own.matrix, from_space="POSE", to_space="LOCAL"
                    )
                )
        bases = _stacked(found)
        for part, holder in self._holders.items():
            frame = pose[self._index_of[holder]] @ constraints.child_frame(self.parts, holder)
            index = self._index_of[Joint(self.parts.index(part))]
            bases[index] = np.linalg.pinv(frame) @ pose[index]
        return bases


def _stacked(matrices: list[Matrix]) -> Floats:
    """Several times as fast as giving them to numpy as they are."""
    return np.array([(each[0][:], each[1][:], each[2][:], each[3][:]) for each in matrices])

"""Poses a copy of a character on the workbench, and reads it back in world space."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...sim_core.arrays import Floats
from ...sim_core.rigs.figure import Figure, outermost, places
from ...sim_core.rigs.matrices import Parts, composed, decomposed
from .. import compat
from ..geometry import own_geometry
from ..properties.sources import rig_among
from ..workbench import Workbench
from .takes import Joint, Take, curves_of, write_actions

_SAMPLED_VERTICES, _LOWEST_VERTICES = 4000, 50
# With so many bones, and geometry on so few, the meshes are props on a bare skeleton.
_SKELETON, _FEWEST_CARRYING = 8, 4
_FAR = 1000  # Blender's units


class Poser:
    def __init__(self, bench: Workbench, parts: list[Any], top: bpy.types.Object, frame: int) -> None:
        """Holds the parts as at `frame`, whatever frame the artist is on, and hangs them from `top` alone."""
        self._bench, self.parts, self.rig = bench, parts, rig_among(parts)
        self._freeze(frame, top)
        self.joints = list(_joints_under(top, parts))
        self._index_of: dict[Joint | None, int] = {joint: index for index, joint in enumerate(self.joints)}
        self._parents = np.array([self._index_of.get(self._parent_of(joint), -1) for joint in self.joints])
        self.base = decomposed(np.array([joint.among(parts).matrix_basis for joint in self.joints]))
        # Then a bone's keys alone do not say where it is.
        self.is_constrained = any(map(_is_constrained, parts))

    def figure(self, shown: Sequence[Any], names: Sequence[str]) -> Figure:
        """`names` are the parts'. Its height is NaN where its geometry has one."""
        is_bone = np.array([joint.bone is not None for joint in self.joints])
        self._bench.go_to(0)
        pose = self._pose()
        found = [(point, self._index_of[owner]) for part in shown for point, owner in self._flesh_of(part)]
        is_bare = len({owner for _, owner in found if is_bone[owner]}) < _FEWEST_CARRYING
        is_bare = (
            is_bare
            and is_bone.sum() >= (_SKELETON if found else 1)
            and not any(part.find_armature() for part in shown)
        )
        found += [(places(pose)[bone], bone) for bone in np.flatnonzero(is_bone & is_bare).tolist()]
        points, owners = (
            np.array([point for point, _ in found]).reshape(-1, 3),
            np.array([owner for _, owner in found], int),
        )
        is_finite = np.isfinite(points).all() and np.isfinite(pose).all()
        flesh, owners = outermost(points, owners, pose) if is_finite and found else (points, owners)
        return Figure(
            names=[joint.bone or names[joint.part] for joint in self.joints],
            parents=self._parents,
            is_bone=is_bone,
            is_free=np.array(
                [joint.bone is None or _is_free(joint.among(self.parts).bone) for joint in self.joints]
            ),
            flesh=flesh,
            owners=owners,
            height=self._height_at_rest(shown, is_bone & is_bare) if is_finite else math.nan,
        )

    @contextmanager
    def bare(self) -> Iterator[None]:
        """Deforming the meshes would be most of the time that a pose takes."""
        modifiers = [modifier for part in self.parts for modifier in part.modifiers if modifier.show_viewport]
        for is_on in (False, True):
            for modifier in modifiers:
                modifier.show_viewport = is_on
            if not is_on:
                yield

    def play(self, take: Take) -> tuple[Floats, Parts]:
        """Its poses; and its transforms as they would have to be with no constraints."""
        if self._is_plain() and all(channel.player.is_shapes for channel in take.extras):
            return self._worked_out(take.local), take.local
        poses, seen = [], []
        curves = {
            channel: values
            for channel, values in curves_of([take], self.joints, self.base)[0].items()
            if not channel.player.is_shapes
        }
        self.use_quaternions(channel.joint for channel in curves if channel.joint is not None)
        made: list[Any] = []
        try:
            for player, action in write_actions("Take", curves, len(take.frames) - 1, made).items():
                compat.play(self.parts[player.part].animation_data_create(), action)
            for frame in range(len(take.frames)):
                self._bench.go_to(frame)
                poses.append(self._pose())
                seen += [_stacked(self._seen_transforms())] if self.is_constrained else []
        finally:
            for part in self.parts:
                if part.animation_data:
                    part.animation_data.action = None
                    part.update_tag(refresh={"OBJECT", "DATA"} if part.pose else {"OBJECT"})
            bpy.data.batch_remove(made)
        return np.array(poses), decomposed(np.array(seen)) if seen else take.local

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
        return (
            is_simple and is_hung and not (is_driven or self.is_constrained) and bool(self.base.scale.all())
        )

    def _worked_out(self, local: Parts) -> Floats:
        self._bench.go_to(0)
        pose, own = self._pose(), [joint.among(self.parts) for joint in self.joints]
        # Blender ignores the location of a bone that is connected to its parent.
        is_loose = np.array(
            [
                [joint.bone is None or not each.bone.use_connect]
                for joint, each in zip(self.joints, own, strict=True)
            ]
        )
        poses = composed(local._replace(location=local.location * is_loose))
        outer = pose @ np.linalg.inv(composed(self.base._replace(location=self.base.location * is_loose)))
        for joint, parent in enumerate(self._parents.tolist()):
            frame = (
                outer[joint]
                if parent < 0
                else poses[:, parent] @ (np.linalg.inv(pose[parent]) @ outer[joint])
            )
            poses[:, joint] = frame @ poses[:, joint]
        return poses

    def use_quaternions(self, joints: Any) -> None:
        """Euler angles blend the long way round."""
        for joint in set(joints):
            if (owner := self.joints[joint].among(self.parts)).rotation_mode != "QUATERNION":
                owner.rotation_mode = "QUATERNION"

    def remove_constraints(self) -> None:
        """Of bones, and the drivers on them. What they did is in the takes that `play` has given."""
        self._bench.go_to(0)
        seen = self._seen_transforms()
        for part in filter(_is_constrained, self.parts):
            for curve in _bone_drivers(part):
                part.animation_data.drivers.remove(curve)
            for bone in part.pose.bones:
                for constraint in list(bone.constraints):
                    bone.constraints.remove(constraint)
        for joint, basis in zip(self.joints, seen, strict=True):
            joint.among(self.parts).matrix_basis = basis
        self.base, self.is_constrained = decomposed(np.array(seen)), False

    def _freeze(self, frame: int, top: bpy.types.Object) -> None:
        self._bench.go_to(frame)
        bases, hung = [], {}
        for part in self.parts:
            seen = self._bench.evaluated(part)
            rig: Any = part.find_armature() if part.type == "MESH" else None
            bones = (
                zip(part.pose.bones, seen.pose.bones, strict=True)
                if part.pose and part.animation_data
                else ()
            )
            bases += [(own, posed.matrix_basis.copy()) for own, posed in ((part, seen), *bones)]
            outer = seen.matrix_world @ seen.matrix_basis.inverted_safe()
            # A skinned mesh must go wherever its rig does.
            if rig in self.parts and not _is_below(part, rig) and not _is_below(rig, part):
                hung[part] = rig, self._bench.evaluated(rig).matrix_world.inverted_safe() @ outer
            elif part.parent not in self.parts:
                hung[part] = top, outer
        for part in self.parts:
            part.delta_location, part.delta_rotation_euler, part.delta_scale = (0, 0, 0), (0, 0, 0), (1, 1, 1)
            part.delta_rotation_quaternion = (1, 0, 0, 0)
            clear_clips(part)
        for owner, basis in bases:
            owner.matrix_basis = basis
        for part, (parent, matrix) in hung.items():
            part.parent, part.parent_type = parent, "OBJECT"
            part.matrix_parent_inverse = matrix
        roots = [part for part in self.parts if part.parent == top]
        if len(roots) == 1:
            _bring_near(roots[0])

    def _parent_of(self, joint: Joint) -> Joint | None:
        own = joint.among(self.parts)
        if joint.bone is not None:
            return Joint(joint.part, own.parent and own.parent.name)
        if own.parent not in self.parts:
            return None
        is_on_bone = (
            own.parent_type == "BONE" and own.parent.pose and own.parent_bone in own.parent.pose.bones
        )
        return Joint(self.parts.index(own.parent), own.parent_bone if is_on_bone else None)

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
        return np.concatenate(found)

    def _seen_transforms(self) -> list[Matrix]:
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
        return found

    def _flesh_of(self, part: Any) -> Iterator[tuple[Floats, Joint]]:
        """Some of its vertices, each with the joint that has the most say over it."""
        seen = self._bench.evaluated(part)
        points = own_geometry(seen).vertices
        rig: Any = part.find_armature() if part.type == "MESH" else None
        some = {
            *range(0, len(points), len(points) // _SAMPLED_VERTICES + 1),
            *points[:, 2].argsort()[:_LOWEST_VERTICES].tolist(),
        }
        owner = holder = Joint(self.parts.index(part))
        while holder.bone is None and (parent := self._parent_of(holder)):
            holder = parent
        if rig not in self.parts or not part.vertex_groups:
            yield from ((points[index], holder if holder.bone else owner) for index in some)
            return
        bones = {
            group.index: Joint(self.parts.index(rig), group.name)
            for group in part.vertex_groups
            if group.name in rig.data.bones
        }
        vertices = seen.data.vertices
        for index in some:
            weights = [(each.weight, each.group) for each in vertices[index].groups if each.group in bones]
            if weights:
                yield points[index], bones[max(weights)[1]]

    def _height_at_rest(self, shown: Sequence[Any], is_counted: Any) -> float:
        posed = [(bone, bone.matrix_basis.copy()) for bone in (self.rig.pose.bones if self.rig else ())]
        for bone, _ in posed:
            bone.matrix_basis = Matrix()
        self._bench.go_to(0)
        points = [own_geometry(self._bench.evaluated(part)).vertices for part in shown]
        heights = np.concatenate([*points, places(self._pose())[is_counted]])[:, 2]
        for bone, basis in posed:
            bone.matrix_basis = basis
        return float(np.ptp(heights)) if len(heights) else 0.0


def clear_clips(owner: Any) -> None:
    """Its drivers stay."""
    if data := owner.animation_data:
        data.use_tweak_mode = False
        for track in list(data.nla_tracks):
            data.nla_tracks.remove(track)
        data.action, data.use_nla, data.action_blend_type, data.action_influence = None, True, "REPLACE", 1


def _bring_near(root: Any) -> None:
    """Far out, 32 bits would blur its poses, and then every frame of its agents."""
    outer = root.matrix_parent_inverse.copy()
    if max(outer.translation.length, root.location.length) > _FAR:
        root.location = outer.translation = (0, 0, 0)
        root.matrix_parent_inverse = outer


def _stacked(matrices: list[Matrix]) -> Floats:
    """Several times as fast as giving them to numpy as they are."""
    return np.array([(each[0][:], each[1][:], each[2][:], each[3][:]) for each in matrices])


def _joints_under(parent: Any, parts: list[Any]) -> Iterator[Joint]:
    for index, part in enumerate(parts):
        if part.parent == parent:
            yield Joint(index)
            yield from (Joint(index, bone.name) for bone in (part.pose.bones if part.pose else ()))
            yield from _joints_under(part, parts)


def _is_below(obj: Any, ancestor: Any) -> bool:
    return obj.parent is not None and (obj.parent == ancestor or _is_below(obj.parent, ancestor))


def _is_free(bone: Any) -> bool:
    inherits = bone.parent is None or (bone.use_inherit_rotation and bone.inherit_scale == "FULL")
    return inherits and bone.use_local_location and not bone.use_connect


def _bone_drivers(part: Any) -> list[Any]:
    drivers = part.animation_data.drivers if part.animation_data else ()
    return [curve for curve in drivers if curve.data_path.startswith("pose.bones")]


def _is_constrained(part: Any) -> bool:
    return bool(part.pose and (_bone_drivers(part) or any(bone.constraints for bone in part.pose.bones)))

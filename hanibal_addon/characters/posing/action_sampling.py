"""Reads an action's curves as samples of a character's joints, even where they were made for another rig."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Bone, FCurve, Key, Object
from mathutils import Matrix, Quaternion

from ....sim_core.animation.playback.key_reduction import LINEAR
from ....sim_core.base import quaternions
from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import TransformParts, best_fit_rotation, compose, decompose
from ...blender.keyframes import find_curve
from ...blender.stubs import armature_data, not_none
from .curve_mapping import BONE_PATH, ActionTarget, CurveMap, plain_bone_name
from .poser import Poser
from .sampled_clips import Channel, Joint, SampledClip

_ROTATIONS = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")
_TRANSFORMS = {"location", "scale", *_ROTATIONS}
_SAME_POSE = 0.08  # of a skeleton's spread
_SAME_AXES = 1 + 2 * np.cos(np.radians(10))  # a rotation's trace


def sample_action(
    curve_map: CurveMap, donor: Object | None, frames: Floats, parts: Sequence[Object], poser: Poser
) -> SampledClip:
    """Samples a clip's curves at these frames. `parts` are the character's own, and are only read."""
    joints, base = poser.joints, poser.base
    local = TransformParts(*(np.repeat(part[None], len(frames), axis=0) for part in base))
    plain = [Joint(part, bone and plain_bone_name(bone)) for part, bone in joints]
    index_of = {joint: index for spelling in (plain, joints) for index, joint in enumerate(spelling)}
    keyed: dict[int, dict[str, dict[int, Floats]]] = defaultdict(lambda: defaultdict(dict))
    extras, defaults = {}, {}
    evaluate = _CurveSampler(frames).values_of
    for target, curves in curve_map.items():
        split_path = functools.cache(functools.partial(_split_path, target=target, index_of=index_of))
        for curve in curves:
            joint, name = split_path(curve.data_path)
            if joint is not None and name in _TRANSFORMS:
                keyed[joint][name][curve.array_index] = evaluate(curve)
                if name not in _ROTATIONS[1:] or joints[joint] not in poser.read_angles:
                    continue
            if (value := _default_value(target.resolve(parts), curve, poser.frozen_frame)) is not None:
                bone = joint if joint is not None and joints[joint].bone else None
                channel = Channel(target, curve.data_path, curve.array_index, bone)
                extras[channel], defaults[channel] = evaluate(curve), value
    donor_pose = donor.pose.bones if donor and donor.pose else ()
    donor_bones = {plain_bone_name(bone.name): bone for bone in donor_pose}
    for joint, by_name in keyed.items():
        owner = joints[joint].resolve(parts)
        keyed_on = donor_bones.get(plain_bone_name(owner.name), owner) if joints[joint].bone else owner
        for name, column in (("location", local.location), ("scale", local.scale)):
            for index, values in by_name[name].items():
                column[:, joint, index % 3] = values
        local.rotation[:, joint] = _to_quaternions(by_name, keyed_on.rotation_mode, local.rotation[:, joint])
    bone_names = {joint: bone_name for joint in keyed if (bone_name := joints[joint].bone)}
    for rig in {joints[joint].part for joint in bone_names} if donor_bones else ():
        names = {joint: name for joint, name in bone_names.items() if joints[joint].part == rig}
        _convert_from_donor(local, base, index_of[Joint(rig)], names, parts[rig], not_none(donor))
    return SampledClip(frames, local, extras, defaults)


def default_values(curve_map: CurveMap, parts: Sequence[Object], poser: Poser) -> list[float | None]:
    """Returns the values that `sample_action` gives to settings in the clips that do not key them."""
    posed = ("location", "scale", *(_ROTATIONS[:1] if poser.read_angles else _ROTATIONS))
    return [
        _default_value(target.resolve(parts), curve, poser.frozen_frame)
        for target, curves in curve_map.items()
        for curve in curves
        if curve.data_path.rpartition('"].')[2] not in posed
    ]


def _split_path(path: str, target: ActionTarget, index_of: dict[Joint, int]) -> tuple[int | None, str]:
    """Returns the index of the joint that a data path leads to, or None, and the property's name."""
    if found := BONE_PATH.match(path):
        bone = bpy.utils.unescape_identifier(found[1])
        by_plain_name = index_of.get(Joint(target.part, plain_bone_name(bone)))
        return index_of.get(Joint(target.part, bone), by_plain_name), found[2].removeprefix(".")
    return None if target.is_shape_keys else index_of[Joint(target.part)], path


class _CurveSampler:
    """Samples curves at one set of frames. Imported ones mostly need no evaluating by Blender."""

    def __init__(self, frames: Floats) -> None:
        self._frames, self._listed = frames, frames.tolist()
        self._held = functools.cache(functools.partial(np.full, len(frames)))

    def values_of(self, curve: FCurve) -> Floats:
        """Returns a curve's values. They may be shared with other curves."""
        count = 0 if curve.modifiers else len(points := curve.keyframe_points)
        # Exporters write a channel that stands still as two keys.
        if 0 < count <= 2:
            low, high = curve.range()[:]
            if (value := curve.evaluate(low)) == curve.evaluate(high) == curve.evaluate((low + high) / 2):
                return self._held(value)
        elif 0 < count < 3 * len(self._listed) and curve.extrapolation == "CONSTANT":
            kinds, keys = [0] * count, np.empty(2 * count, np.float32)
            points.foreach_get("interpolation", kinds)
            if kinds.count(LINEAR) == count:
                points.foreach_get("co", keys)
                return np.interp(self._frames, keys[::2], keys[1::2])
        return np.fromiter(map(curve.evaluate, self._listed), float, len(self._listed))


def _default_value(owner: Object | Key, curve: FCurve, frame: int) -> float | None:
    """Returns a curve's property as the character has it, or as its own action keys it on `frame`.

    It is None for a dead path, and for the visibility that a bake keys.
    """
    if curve.data_path in ("hide_render", "hide_viewport") or curve.data_path.endswith("rotation_mode"):
        return None
    try:
        value = owner.path_resolve(curve.data_path)
        now = float(value if isinstance(value, int | float) else value[curve.array_index])
    except (ValueError, TypeError, LookupError):
        return None
    keyed = find_curve(owner, curve.data_path, curve.array_index)
    return keyed.evaluate(frame) if keyed and keyed.keyframe_points and not keyed.mute else now


def _to_quaternions(by_name: dict[str, dict[int, Floats]], mode: str, defaults: Floats) -> Floats:
    """Returns a joint's keyed rotations as quaternions. What is not keyed comes from `defaults`."""
    played = {"QUATERNION": _ROTATIONS[0], "AXIS_ANGLE": _ROTATIONS[2]}.get(mode, _ROTATIONS[1])
    name = next((name for name in (played, *_ROTATIONS) if by_name[name]), None)
    if name is None:
        return defaults
    order: Any = mode if played == _ROTATIONS[1] else "XYZ"
    values = defaults.copy()
    if name != _ROTATIONS[0]:
        present = Quaternion(defaults[0].tolist())
        unkeyed = present.to_euler(order)[:] if name == _ROTATIONS[1] else (present.angle, *present.axis[:])
        values = np.tile(unkeyed, (len(defaults), 1))
    for index, column in by_name[name].items():
        values[:, index % values.shape[1]] = column
    if name == _ROTATIONS[0]:
        lengths = quaternions.norm(values)[:, None]
        return np.divide(values, lengths, out=defaults.copy(), where=lengths != 0)
    if name == _ROTATIONS[2]:
        axes = values[:, 1:]
        return quaternions.from_axis_angle(quaternions.normalized(axes), values[:, 0] * axes.any(axis=1))
    first, second, third = (
        quaternions.from_axis_angle(np.eye(3)[axis], values[:, axis]) for axis in map("XYZ".index, order)
    )
    return quaternions.multiply(third, quaternions.multiply(second, first))


def _convert_from_donor(
    local: TransformParts, base: TransformParts, root: int, bones: dict[int, str], rig: Object, donor: Object
) -> None:
    """Converts `local` in place, from keys on the donor's rest pose to keys on this rig's.

    Keys mean a change from the rest pose, and two files of one skeleton seldom have the same.
    Either they stand alike and their bones' axes differ, or the axes agree and each rests in its first frame.
    `root` is the joint of the rig's object.
    """
    donor_bones = {plain_bone_name(bone.name): bone for bone in armature_data(donor).bones}
    own_bones = armature_data(rig).bones
    shared = {joint: name for joint, name in bones.items() if plain_bone_name(name) in donor_bones}
    pairs = {joint: (own_bones[name], donor_bones[plain_bone_name(name)]) for joint, name in shared.items()}
    if len(pairs) < 3:
        return
    joints = list(pairs)
    rests = [np.array([pair[side].matrix_local for pair in pairs.values()]) for side in (0, 1)]
    offsets = [np.array([_rest_in_parent(pair[side]) for pair in pairs.values()]) for side in (0, 1)]
    has_parent = [pair[0].parent is not None and pair[1].parent is not None for pair in pairs.values()]
    lengths = [quaternions.norm(each[has_parent, :3, 3]) for each in offsets]
    is_long = lengths[1] > 1e-3 * lengths[1].max(initial=0)
    ratio = float(np.median(lengths[0][is_long] / lengths[1][is_long])) if is_long.any() else 1.0
    onto = np.eye(4)
    onto[:3, :3], misfit = best_fit_rotation(rests[1][:, :3, 3], rests[0][:, :3, 3])
    onto = onto if misfit < _SAME_POSE and np.trace(onto[:3, :3]) < _SAME_AXES else np.eye(4)
    location, rotation, scale = (column[:, joints] for column in local)
    keys = compose(TransformParts(location * ratio, rotation, scale))
    if misfit < _SAME_POSE:
        change = np.linalg.inv(onto @ rests[1]) @ rests[0]
        change[:, :3, 3] = 0
        keys = np.linalg.inv(change) @ keys @ change
    else:
        # Only a bone that travels takes the donor's offset: the others keep this character's proportions.
        travels = np.ptp(keys[..., :3, 3], axis=0).max(axis=1) > 1e-3 * lengths[0].max()
        offsets[1][:, :3, 3] = np.where(travels[:, None], offsets[1][:, :3, 3] * ratio, offsets[0][:, :3, 3])
        keys = np.linalg.inv(offsets[0]) @ offsets[1] @ keys
    for column, values in zip(local, decompose(keys), strict=True):
        column[:, joints] = values
    if any(np.ptp(column[:, root], axis=0).any() for column in (local.location, local.rotation)):
        local.location[:, root] *= ratio * base.scale[root].mean() / np.mean(donor.scale[:])
        turn = decompose(onto.T).rotation
        local.rotation[:, root] = quaternions.multiply(local.rotation[:, root], turn)
    else:
        local.location[:, root] = base.location[root]
        local.rotation[:, root] = base.rotation[root]
    local.scale[:, root] = base.scale[root]


def _rest_in_parent(bone: Bone) -> Matrix:
    return bone.parent.matrix_local.inverted_safe() @ bone.matrix_local if bone.parent else bone.matrix_local

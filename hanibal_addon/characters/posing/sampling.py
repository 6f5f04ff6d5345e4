"""Reads an action's curves as a take of a character's joints, even where they were made for another rig."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion

from ....sim_core.base import quaternions
from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import Parts, best_fit, composed, decomposed
from .curve_mapping import BONE_PATH, Player, Tracks, plain_bone_name
from .poser import Poser
from .sampled_clips import Channel, Joint, Take

_ROTATIONS = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")
_SAME_POSE = 0.08  # of a skeleton's spread
_SAME_AXES = 1 + 2 * np.cos(np.radians(10))  # a rotation's trace


def sample(tracks: Tracks, donor: Any, frames: Floats, parts: Sequence[Any], poser: Poser) -> Take:
    """`parts` are the character's own objects, which are only read."""
    joints, base = poser.joints, poser.base
    local = Parts(*(np.repeat(part[None], len(frames), axis=0) for part in base))
    index_of = {
        joint._replace(bone=joint.bone and plain_bone_name(joint.bone)): index
        for index, joint in enumerate(joints)
    }
    index_of |= {joint: index for index, joint in enumerate(joints)}
    keyed: dict[int, dict[str, dict[int, Floats]]] = defaultdict(lambda: defaultdict(dict))
    extras, usual = {}, {}
    for player, curves in tracks.items():
        for curve in curves:
            joint, name = _target(curve.data_path, player, index_of)
            if joint is not None and name in ("location", "scale", *_ROTATIONS):
                keyed[joint][name][curve.array_index] = _values(curve, frames)
                if name not in _ROTATIONS[1:] or joints[joint] not in poser.read_angles:
                    continue
            if (value := _present_value(player.among(parts), curve)) is not None:
                bone = joint if joint is not None and joints[joint].bone else None
                channel = Channel(player, curve.data_path, curve.array_index, bone)
                extras[channel], usual[channel] = _values(curve, frames), value
    donor_bones = (
        {plain_bone_name(bone.name): bone for bone in donor.pose.bones} if donor and donor.pose else {}
    )
    for joint, by_name in keyed.items():
        own = joints[joint].among(parts)
        maker = donor_bones.get(plain_bone_name(own.name), own) if joints[joint].bone else own
        for name, column in (("location", local.location), ("scale", local.scale)):
            for index, values in by_name[name].items():
                column[:, joint, index % 3] = values
        local.rotation[:, joint] = _rotations(by_name, maker.rotation_mode, local.rotation[:, joint])
    rigs = {joints[joint].part for joint in keyed if joints[joint].bone}
    for rig in rigs if donor_bones else ():
        bones = {
            joint: joints[joint].bone or ""
            for joint in keyed
            if joints[joint].part == rig and joints[joint].bone
        }
        _adopt(local, base, index_of[Joint(rig)], bones, parts[rig], donor)
    return Take(frames, local, extras, usual)


def _target(path: str, player: Player, index_of: dict[Joint, int]) -> tuple[int | None, str]:
    if found := BONE_PATH.match(path):
        bone = bpy.utils.unescape_identifier(found[1])
        joint = index_of.get(
            Joint(player.part, bone), index_of.get(Joint(player.part, plain_bone_name(bone)))
        )
        return joint, found[2].removeprefix(".")
    return None if player.is_shapes else index_of[Joint(player.part)], path


def _values(curve: Any, frames: Floats) -> Floats:
    low, high = curve.range()
    # Exporters write a channel that stands still as two keys.
    if (
        len(curve.keyframe_points) <= 2
        and not curve.modifiers
        and len(set(map(curve.evaluate, (low, (low + high) / 2, high)))) == 1
    ):
        return np.full(len(frames), curve.evaluate(low))
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def _present_value(owner: Any, curve: Any) -> float | None:
    """None for a path that leads nowhere, and for the visibility, which a bake keys itself."""
    if curve.data_path in ("hide_render", "hide_viewport") or curve.data_path.endswith("rotation_mode"):
        return None
    try:
        value = owner.path_resolve(curve.data_path)
        return float(value if isinstance(value, int | float) else value[curve.array_index])
    except (ValueError, TypeError, LookupError):
        return None


def _rotations(by_name: dict[str, dict[int, Floats]], mode: str, usual: Floats) -> Floats:
    played = {"QUATERNION": _ROTATIONS[0], "AXIS_ANGLE": _ROTATIONS[2]}.get(mode, _ROTATIONS[1])
    name = next((name for name in (played, *_ROTATIONS) if by_name[name]), None)
    if name is None:
        return usual
    order: Any = mode if played == _ROTATIONS[1] else "XYZ"
    present = Quaternion(usual[0].tolist())
    unkeyed = [present[:], present.to_euler(order)[:], (present.angle, *present.axis[:])][
        _ROTATIONS.index(name)
    ]
    values = np.tile(unkeyed, (len(usual), 1))
    for index, column in by_name[name].items():
        values[:, index % len(unkeyed)] = column
    if name == _ROTATIONS[0]:
        return np.where(values.any(axis=1, keepdims=True), quaternions.normalized(values), usual)
    if name == _ROTATIONS[2]:
        return quaternions.about(
            quaternions.normalized(values[:, 1:]), values[:, 0] * values[:, 1:].any(axis=1)
        )
    first, second, third = (
        quaternions.about(np.eye(3)[axis], values[:, axis]) for axis in map("XYZ".index, order)
    )
    return quaternions.multiply(third, quaternions.multiply(second, first))


def _adopt(local: Parts, base: Parts, whole: int, bones: dict[int, str], rig: Any, donor: Any) -> None:
    """Keys mean a change from the rest pose, and two files of one skeleton seldom have the same.

    Either they stand alike and their bones' axes differ, or the axes agree and each rests in its first frame.
    """
    theirs = {plain_bone_name(bone.name): bone for bone in donor.data.bones}
    pairs = {
        joint: (rig.data.bones[name], theirs[plain_bone_name(name)])
        for joint, name in bones.items()
        if plain_bone_name(name) in theirs
    }
    if len(pairs) < 3:
        return
    joints = list(pairs)
    rests = [np.array([pair[side].matrix_local for pair in pairs.values()]) for side in (0, 1)]
    offsets = [np.array([_in_parent(pair[side]) for pair in pairs.values()]) for side in (0, 1)]
    has_parent = [pair[0].parent is not None and pair[1].parent is not None for pair in pairs.values()]
    lengths = [quaternions.norm(each[has_parent, :3, 3]) for each in offsets]
    is_long = lengths[1] > 1e-3 * lengths[1].max(initial=0)
    ratio = float(np.median(lengths[0][is_long] / lengths[1][is_long])) if is_long.any() else 1.0
    onto, misfit = np.eye(4), 0.0
    onto[:3, :3], misfit = best_fit(rests[1][:, :3, 3], rests[0][:, :3, 3])
    onto = onto if misfit < _SAME_POSE and np.trace(onto[:3, :3]) < _SAME_AXES else np.eye(4)
    keys = composed(
        Parts(local.location[:, joints] * ratio, local.rotation[:, joints], local.scale[:, joints])
    )
    if misfit < _SAME_POSE:
        change = np.linalg.inv(onto @ rests[1]) @ rests[0]
        change[:, :3, 3] = 0
        keys = np.linalg.inv(change) @ keys @ change
    else:
        # Only a bone that travels takes the donor's offset: the others keep this character's proportions.
        travels = np.ptp(keys[..., :3, 3], axis=0).max(axis=1) > 1e-3 * lengths[0].max()
        offsets[1][:, :3, 3] = np.where(travels[:, None], offsets[1][:, :3, 3] * ratio, offsets[0][:, :3, 3])
        keys = np.linalg.inv(offsets[0]) @ offsets[1] @ keys
    for column, values in zip(local, decomposed(keys), strict=True):
        column[:, joints] = values
    if np.ptp(local.location[:, whole], axis=0).any() or np.ptp(local.rotation[:, whole], axis=0).any():
        local.location[:, whole] *= ratio * base.scale[whole].mean() / np.mean(donor.scale[:])
        local.rotation[:, whole] = quaternions.multiply(local.rotation[:, whole], decomposed(onto.T).rotation)
    else:
        local.location[:, whole], local.rotation[:, whole] = base.location[whole], base.rotation[whole]
    local.scale[:, whole] = base.scale[whole]


def _in_parent(bone: Any) -> Any:
    return bone.parent.matrix_local.inverted_safe() @ bone.matrix_local if bone.parent else bone.matrix_local

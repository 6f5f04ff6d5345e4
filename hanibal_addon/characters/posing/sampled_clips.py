"""A clip as samples of a character's joints, and writing those as actions."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Action, Bone, Object, PoseBone

from ....sim_core.animation.playback.key_reduction import LINEAR, Keyframes
from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.base.matrices import TransformParts, with_continuous_signs, with_matching_signs
from ...blender import versions
from ...blender.bake_marks import mark_baked
from ...blender.keyframes import write_keys
from ...blender.stubs import pose_bones
from .curve_mapping import ActionTarget

_TRANSFORM_PROPERTIES = ("location", "rotation_quaternion", "scale")  # in the order of `TransformParts`
_COLUMNS = [
    (name, index)
    for name, count in zip(_TRANSFORM_PROPERTIES, (3, 4, 3), strict=True)
    for index in range(count)
]
_TOLERANCE = 2e-6


class Joint(NamedTuple):
    """A part, or one of its bones."""

    part: int
    bone: str | None = None

    def resolve(self, parts: Sequence[Object]) -> Object | PoseBone:
        """Returns the object or the pose bone that this stands for in one copy of the character."""
        return parts[self.part] if self.bone is None else pose_bones(parts[self.part])[self.bone]

    def resolve_bone(self, parts: Sequence[Object]) -> Bone | None:
        return None if self.bone is None else pose_bones(parts[self.part])[self.bone].bone

    def path(self, name: str) -> str:
        """Returns the data path of this joint's property `name`, relative to its object."""
        return name if self.bone is None else f'pose.bones["{bpy.utils.escape_identifier(self.bone)}"].{name}'


class Channel(NamedTuple):
    """One number that an F-Curve can key."""

    target: ActionTarget
    path: str
    index_in_array: int
    joint: int | None = None  # the one that it belongs to, which decides whether a gesture plays it


@dataclass(frozen=True, eq=False)
class SampledClip:
    frames: Floats  # of the source action
    local: TransformParts  # samples x joints
    extras: Mapping[Channel, Floats]  # whatever else is keyed, such as shape keys
    defaults: Mapping[Channel, float]  # those channels' values outside this clip

    def at(self, samples: Ints) -> "SampledClip":
        """Returns a clip of only the samples with these indices."""
        local = TransformParts(*(part[samples] for part in self.local))
        extras = {channel: values[samples] for channel, values in self.extras.items()}
        return SampledClip(self.frames[samples], local, extras, self.defaults)


Curves = dict[Channel, Floats]


def joint_channel(joints: Sequence[Joint], joint: int, column: int) -> Channel:
    """Returns the channel of one of the ten numbers of a joint's location, rotation and scale."""
    name, index = _COLUMNS[column]
    return Channel(ActionTarget(joints[joint].part), joints[joint].path(name), index, joint)


def curves_of(
    clips: Sequence[SampledClip],
    joints: Sequence[Joint],
    base: TransformParts,
    needed: Collection[tuple[int, str]] = (),
) -> list[Curves]:
    """Returns each clip's values for every channel that any of the clips changes.

    In the NLA, a channel that a clip left out would fall back to its rest value.
    `needed` holds the (joint, property) pairs that a correction builds on.
    """
    # The core's skeleton signs its rotations in the same way, so that its blends are the NLA's.
    rotations = with_matching_signs([clip.local.rotation for clip in clips])
    base_rotation = with_continuous_signs(np.stack([rotations[0][0], base.rotation]))[1]
    found: list[Curves] = [{} for _ in clips]
    per_property = [clip.local.location for clip in clips], rotations, [clip.local.scale for clip in clips]
    defaults = base.location, base_rotation, base.scale
    for name, default, per_clip in zip(_TRANSFORM_PROPERTIES, defaults, per_property, strict=True):
        change = np.abs(np.concatenate(per_clip) - default).max(axis=0)
        differs = change > _TOLERANCE * np.maximum(np.abs(default), 1)
        differs[[joint for joint, wanted in needed if wanted == name]] = True
        if name == "rotation_quaternion":
            differs[differs.any(axis=1)] = True
        for joint, index in np.argwhere(differs).tolist():
            channel = Channel(ActionTarget(joints[joint].part), joints[joint].path(name), index, joint)
            for curves, values in zip(found, per_clip, strict=True):
                curves[channel] = values[:, joint, index]
    for channel, value in {key: value for clip in clips for key, value in clip.defaults.items()}.items():
        columns = [clip.extras.get(channel, np.array([value])) for clip in clips]
        if any(np.abs(column - value).max() > _TOLERANCE for column in columns):
            for curves, column in zip(found, columns, strict=True):
                curves[channel] = column
    return found


def write_actions(name: str, curves: Curves, frames: float, created: list[ID]) -> dict[ActionTarget, Action]:
    """Writes curves from frame 0 to `frames`, as an action for each object or set of shape keys."""
    actions, collections = {}, {}
    key_frames = functools.cache(functools.partial(np.linspace, 0, frames))
    for channel, values in curves.items():
        target = channel.target
        if target not in actions:
            id_type = "KEY" if target.is_shape_keys else "OBJECT"
            action, collections[target] = versions.new_action(name, id_type)
            created.append(action)
            mark_baked(action)
            actions[target], action.use_frame_range, action.frame_end = action, True, frames
        values = values if np.ptp(values) > _TOLERANCE else values[:1]
        keys = Keyframes(key_frames(len(values)), values, np.full(len(values), LINEAR))
        write_keys(collections[target].new(channel.path, index=channel.index_in_array), keys)
    return actions

"""Writes poses to a rig and clips to actions."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import bpy
import numpy as np
from mathutils import Quaternion, Vector

# A pose bone's name and property, and that property's components.
Channels = dict[tuple[str, str], tuple[float, ...]]


class Pose(Protocol):
    @property
    def rotations(self) -> Mapping[str, Quaternion]:
        """Each bone's rotation away from rest, in the armature's space and not relative to its parent."""

    @property
    def offsets(self) -> Mapping[str, Vector]:
        """How far some bones slide from their place on their parents, along the axes of the rest pose."""


def apply_pose(rig: bpy.types.Object, pose: Pose) -> None:
    assert rig.pose is not None
    for (bone, attribute), values in _channels(rig, pose).items():
        setattr(rig.pose.bones[bone], attribute, values)


def _channels(rig: bpy.types.Object, pose: Pose) -> Channels:
    assert isinstance(rig.data, bpy.types.Armature)
    channels: Channels = {}
    # Cloth is left to swing.
    for bone in (bone for bone in rig.data.bones if bone.name in pose.rotations):
        rest = bone.matrix_local.to_quaternion()
        inherited = Quaternion() if bone.parent is None else pose.rotations[bone.parent.name]
        if bone.name in pose.offsets:
            channels[bone.name, "location"] = (rest.inverted() @ pose.offsets[bone.name])[:]
        local = rest.inverted() @ inherited.inverted() @ pose.rotations[bone.name] @ rest
        # No joint turns half a circle, so a positive w lets any two poses blend the short way round.
        if local.w < 0:
            local.negate()
        channels[bone.name, "rotation_quaternion"] = local[:]
    return channels


def write_clip(
    name: str,
    slot: str,
    rig: bpy.types.Object,
    pose_at: Callable[[float], Pose],
    frames: int,
    key_spacing: float,
    *,
    loops: bool = True,
) -> None:
    times = np.linspace(0, frames, round(frames / key_spacing) + 1)
    shares = times / frames % 1 if loops else times / frames
    samples = [_channels(rig, pose_at(share)) for share in shares.tolist()]

    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    action.use_frame_range, action.use_cyclic = True, loops
    action.frame_start, action.frame_end = 0, frames
    strip: Any = action.layers.new("Layer").strips.new(type="KEYFRAME")
    channelbag = strip.channelbag(action.slots.new("OBJECT", slot), ensure=True)

    for bone, attribute in samples[0]:
        group = channelbag.groups.get(bone) or channelbag.groups.new(bone)
        for index, values in enumerate(np.array([sample[bone, attribute] for sample in samples]).T):
            curve = channelbag.fcurves.new(f'pose.bones["{bone}"].{attribute}', index=index)
            curve.group = group
            curve.keyframe_points.add(len(times))
            curve.keyframe_points.foreach_set("co", np.column_stack((times, values)).ravel())
            for key in curve.keyframe_points:
                key.interpolation = "LINEAR"
            curve.update()

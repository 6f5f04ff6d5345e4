"""Writes poses to a rig and clips to actions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion

from .gaits import RUN, WALK
from .greeting import WAVE_FRAMES, wave_pose
from .idle import IDLE_FRAMES, idle_pose
from .locomotion import gait_pose
from .pose import Pose

# A pose bone's name and property, and that property's components.
Channels = dict[tuple[str, str], tuple[float, ...]]


def ensure_actions(rig: bpy.types.Object) -> None:
    """Make the clips, unless an earlier person has."""
    # The gaits are keyed between frames too: played at another speed, the stance foot would drift there.
    for name, pose_at, frames, key_spacing in (
        ("Idle", idle_pose, IDLE_FRAMES, 3.0),
        ("Walk", partial(gait_pose, WALK), WALK.frames, 0.5),
        ("Run", partial(gait_pose, RUN), RUN.frames, 0.5),
        ("Wave", wave_pose, WAVE_FRAMES, 1.0),
    ):
        if name not in bpy.data.actions:
            _write_loop(name, rig, pose_at, frames, key_spacing)


def apply_pose(rig: bpy.types.Object, pose: Pose) -> None:
    assert rig.pose is not None
    for (bone, attribute), values in _channels(rig, pose).items():
        setattr(rig.pose.bones[bone], attribute, values)


def _channels(rig: bpy.types.Object, pose: Pose) -> Channels:
    assert isinstance(rig.data, bpy.types.Armature)
    channels: Channels = {}
    for bone in rig.data.bones:
        rest = bone.matrix_local.to_quaternion()
        if bone.parent is None:
            inherited = Quaternion()
            channels[bone.name, "location"] = (rest.inverted() @ pose.hips_offset)[:]
        else:
            inherited = pose.rotations[bone.parent.name]
        local = rest.inverted() @ inherited.inverted() @ pose.rotations[bone.name] @ rest
        # No joint turns half a circle, so a positive w lets any two poses blend the short way round.
        if local.w < 0:
            local.negate()
        channels[bone.name, "rotation_quaternion"] = local[:]
    return channels


def _write_loop(
    name: str, rig: bpy.types.Object, pose_at: Callable[[float], Pose], frames: int, key_spacing: float
) -> None:
    times = np.linspace(0, frames, round(frames / key_spacing) + 1)
    samples = [_channels(rig, pose_at(float(time / frames) % 1)) for time in times]

    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    action.use_frame_range = action.use_cyclic = True
    action.frame_start, action.frame_end = 0, frames
    strip: Any = action.layers.new("Layer").strips.new(type="KEYFRAME")
    channelbag = strip.channelbag(action.slots.new("OBJECT", "Human"), ensure=True)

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

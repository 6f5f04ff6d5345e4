"""Writes a correction, such as foot locking or gaze, as an NLA layer that is combined with the clips."""

from collections.abc import Iterator, Sequence

import numpy as np
from bpy.types import Action, FCurve, Object

from ....sim_core.animation.corrections.corrections import Correction
from ....sim_core.animation.playback.key_reduction import linear_keys
from ....sim_core.base.arrays import Floats
from ...blender import versions
from ...blender.fcurves import write_keys
from ...blender.stubs import not_none
from ...characters.agent_template import CorrectionRig
from ...characters.posing.sampled_clips import Joint
from .looks import NewAction

_ROTATION_TOLERANCE = 0.0006  # in a quaternion's components, which is 0.07 degrees
_LOCATION_TOLERANCE = 0.0004  # metres
_SAMPLES_PER_KEY = 4.5  # a key takes as much memory as so many samples


def write_correction(
    label: str,
    lives: Sequence[tuple[slice, Correction]],
    solver: CorrectionRig,
    parts: Sequence[Object | None],
    frames: range,
    new_action: NewAction,
) -> list[FCurve]:
    """Keys each life's correction on a new NLA track of the parts that it moves, and returns the curves."""
    channels: dict[tuple[Joint, str, float], Floats] = {}
    for life, correction in lives:
        for key, values in _channels(correction, solver):
            channels.setdefault(key, np.zeros((len(frames), 3)))[life] = values
    curves_of_part = {}
    for (joint, name, tolerance), values in channels.items():
        for axis in np.flatnonzero(np.abs(values).max(axis=0) > tolerance).tolist():
            if joint.part not in curves_of_part:
                action, curves_of_part[joint.part] = new_action(label.lower())
                _add_combine_track(not_none(parts[joint.part]), label, action, frames)
            curve = curves_of_part[joint.part].new(joint.path(name), index=axis + (name != "location"))
            write_keys(curve, linear_keys(values[:, axis], tolerance), first_frame=frames.start)
    return [curve for curves in curves_of_part.values() for curve in curves]


def pack_curves(curves: Sequence[FCurve], frames: range) -> None:
    """Turns keys into samples wherever those take less memory."""
    for curve in curves:
        if len(curve.keyframe_points) * _SAMPLES_PER_KEY > len(frames):
            curve.convert_to_samples(frames.start, frames.stop)


def _channels(
    correction: Correction, solver: CorrectionRig
) -> Iterator[tuple[tuple[Joint, str, float], Floats]]:
    """Yields each joint, property and key tolerance that a correction changes, with its XYZ values."""
    for index, rotations in correction.rotations.items():
        # Blender normalises a quaternion, so its W can stay 1 and needs no curve.
        if joint := solver.joints[index]:
            w = np.copysign(np.maximum(np.abs(rotations[:, :1]), 1e-3), rotations[:, :1])
            yield (joint, "rotation_quaternion", _ROTATION_TOLERANCE), rotations[:, 1:] / w
    for index, offsets in correction.translations.items():
        if joint := solver.joints[index]:
            matrix = solver.to_location[index]
            yield (joint, "location", _LOCATION_TOLERANCE * float(np.abs(matrix).max())), offsets @ matrix.T
    if correction.drop is not None:
        tolerance = _LOCATION_TOLERANCE * float(np.abs(solver.down).max())
        yield (solver.body, "location", tolerance), correction.drop[:, None] * solver.down


def _add_combine_track(part: Object, label: str, action: Action, frames: range) -> None:
    """Adds an NLA track that combines the action with those below it, over these frames."""
    track = part.animation_data_create().nla_tracks.new()
    track.name = label
    strip = track.strips.new(label, frames.start, action)
    versions.assign_action(strip, action)
    strip.use_sync_length, strip.blend_type = False, "COMBINE"
    last = max(frames[-1], frames.start + 1)
    strip.action_frame_start, strip.action_frame_end = frames.start, last
    strip.action_frame_start = frames.start  # Again, since Blender limits each end by the other.
    strip.frame_start_raw, strip.frame_end_raw = frames.start, last

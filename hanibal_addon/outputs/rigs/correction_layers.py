"""Writes a correction as a layer of its own, combined with the clips below it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ....sim_core.animation.corrections.corrections import Correction
from ....sim_core.animation.playback.key_reduction import linear_keys
from ....sim_core.base.arrays import Floats
from ...blender import versions
from ...blender.fcurves import write_keys
from ...characters.agent_template import Solver
from ...characters.posing.sampled_clips import Joint

# In a quaternion's parts, which is 0.07 degrees; and in metres.
_TURN_TOLERANCE, _MOVE_TOLERANCE = 0.0006, 0.0004
_SAMPLES_TO_A_KEY = 4.5  # in bytes


def write_correction(
    label: str,
    lives: Sequence[tuple[slice, Correction]],
    solver: Solver,
    parts: Sequence[Any],
    frames: range,
    new_action: Callable[[str], tuple[Any, Any]],
) -> list[Any]:
    """Gives its curves."""
    channels: dict[tuple[Joint, str, float], Floats] = {}
    for life, correction in lives:
        for key, values in _channels(correction, solver):
            channels.setdefault(key, np.zeros((len(frames), 3)))[life] = values
    curves_of_part = {}
    for (joint, name, tolerance), values in channels.items():
        for axis in np.flatnonzero(np.abs(values).max(axis=0) > tolerance).tolist():
            if joint.part not in curves_of_part:
                action, curves_of_part[joint.part] = new_action(label.lower())
                _add_layer(parts[joint.part], label, action, frames)
            curve = curves_of_part[joint.part].new(joint.path(name), index=axis + (name != "location"))
            write_keys(curve, linear_keys(values[:, axis], tolerance), first_frame=frames.start)
    return [curve for curves in curves_of_part.values() for curve in curves]


def pack(curves: Sequence[Any], frames: range) -> None:
    """Turns keys into samples wherever those take less memory."""
    for curve in curves:
        if len(curve.keyframe_points) * _SAMPLES_TO_A_KEY > len(frames):
            curve.convert_to_samples(frames.start, frames.stop)


def _channels(correction: Correction, solver: Solver) -> Iterator[tuple[tuple[Joint, str, float], Floats]]:
    for index, turns in correction.turns.items():
        # Blender normalises a quaternion, so its W can stay 1 and needs no curve.
        if joint := solver.joints[index]:
            yield (
                (joint, "rotation_quaternion", _TURN_TOLERANCE),
                turns[:, 1:] / np.copysign(np.maximum(np.abs(turns[:, :1]), 1e-3), turns[:, :1]),
            )
    for index, moves in correction.moves.items():
        if joint := solver.joints[index]:
            matrix = solver.to_location[index]
            yield (joint, "location", _MOVE_TOLERANCE * float(np.abs(matrix).max())), moves @ matrix.T
    if correction.drop is not None:
        yield (
            (solver.body, "location", _MOVE_TOLERANCE * float(np.abs(solver.down).max())),
            correction.drop[:, None] * solver.down,
        )


def _add_layer(part: Any, label: str, action: Any, frames: range) -> None:
    track = part.animation_data_create().nla_tracks.new()
    track.name = label
    strip = track.strips.new(label, frames.start, action)
    versions.play(strip, action)
    strip.use_sync_length, strip.blend_type = False, "COMBINE"
    last = max(frames[-1], frames.start + 1)
    strip.action_frame_start, strip.action_frame_end, strip.action_frame_start = (
        frames.start,
        last,
        frames.start,
    )
    strip.frame_start_raw, strip.frame_end_raw = frames.start, last

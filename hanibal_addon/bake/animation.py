"""Writes one agent's path, visibility and clips."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...sim_core.arrays import Floats
from ...sim_core.stage.keys import Keys, smooth_keys
from ...sim_core.stage.strips import Strip
from .. import compat
from ..characters.clips import ClipSource
from ..curves import write_keys

# How far a curve may stray from the recording on any frame.
LOCATION_TOLERANCE = 0.002  # metres, on each axis
HEADING_TOLERANCE = math.radians(0.5)


def write_path(
    top: Any,
    curves: Any,
    position: Floats,
    heading: Floats,
    lives: list[tuple[int, int]],
    first_frame: int,
    units_per_metre: float,
) -> None:
    top.location, top.rotation_euler.z = position[0] * units_per_metre, heading[0]
    channels = [
        ("location", axis, position[:, axis], LOCATION_TOLERANCE, units_per_metre) for axis in range(3)
    ]
    for path, index, values, tolerance, scale in [
        *channels,
        ("rotation_euler", 2, heading, HEADING_TOLERANCE, 1),
    ]:
        # A height that never changes is left free, for the artist to raise.
        if (path, index) != ("location", 2) or (values != values[0]).any():
            keys = smooth_keys(values, lives, tolerance)
            write_keys(curves.new(path, index=index), keys, first_frame=first_frame, scale=scale)


def write_hiding(top_curves: Any, part_curves: Any, keys: Keys, first_frame: int) -> None:
    # Blender stops evaluating what is hidden in viewports; the top stays, for whatever follows it.
    for curves, path in (
        (top_curves, "hide_render"),
        (part_curves, "hide_render"),
        (part_curves, "hide_viewport"),
    ):
        write_keys(curves.new(path), keys, first_frame=first_frame)


def write_strips(
    rig: bpy.types.Object, strips: Iterable[Strip], sources: Mapping[str, ClipSource], first_frame: int
) -> None:
    tracks: Any = rig.animation_data_create().nla_tracks
    written = []
    for plan in strips:
        if plan.track == len(tracks):
            tracks.new().name = f"Clips {'AB'[plan.track]}"
        source = sources[plan.clip.name]
        length = source.last - source.first
        start = first_frame + plan.start
        # A new strip starts on a whole frame, which must be clear of the one before.
        strip = tracks[plan.track].strips.new(plan.clip.name, math.ceil(start), source.action)
        compat.play(strip, source.action, source.slot)
        strip.use_sync_length, strip.extrapolation = False, "NOTHING"
        strip.action_frame_end, strip.action_frame_start = source.last, source.first
        strip.frame_start_raw = start
        strip.repeat = (plan.end - plan.start) / length
        strip.frame_end_raw = first_frame + plan.end
        strip.blend_in, strip.blend_out = plan.blend_in, plan.blend_out
        # The keys do the looping; Blender turns its own on for an action that is marked cyclic.
        strip.use_animated_time, strip.use_animated_time_cyclic = True, False
        time = strip.fcurves.find("strip_time")
        write_keys(time, plan.time, first_frame=first_frame, scale=length, offset=source.first)
        written.append(strip)
    # Outside the shot an agent keeps its pose, rather than springing to its rest pose.
    if written:
        written[-1].extrapolation = "HOLD_FORWARD"
        written[0].extrapolation = "HOLD"

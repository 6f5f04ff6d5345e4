"""Converts between the two kinds of frame number that Blender's Time Stretching tells apart.

Timeline frames are those of the scene's range, the playhead and the rendered files. Animation frames are
those of keys and markers. A shot is read, simulated and keyed in animation frames, so Blender stretches the
crowd along with the set. Without Time Stretching the two are equal.
"""

import math
from fractions import Fraction

import bpy


def stretch_of(scene: bpy.types.Scene) -> Fraction:
    """Returns how many timeline frames one animation frame lasts."""
    return Fraction(scene.render.frame_map_new, scene.render.frame_map_old)


def animation_frame(scene: bpy.types.Scene, frame: int) -> float:
    """Returns the animation frame that the scene shows on a timeline frame."""
    return float(frame / stretch_of(scene))


def timeline_frame(scene: bpy.types.Scene, frame: float) -> float:
    """Returns the timeline frame on which the scene shows an animation frame."""
    return float(Fraction(frame) * stretch_of(scene))


def shot_frames(scene: bpy.types.Scene) -> range:
    """Returns the whole animation frames that cover the scene's range.

    A shot that is sped up includes the frames that its first picture skips, so it still starts on frame 1.
    """
    ends = scene.frame_start - 1, scene.frame_start, scene.frame_end
    before, first, last = (animation_frame(scene, frame) for frame in ends)
    return range(max(min(math.floor(before) + 1, math.floor(first)), 0), math.ceil(last) + 1)


def retiming_of(scene: bpy.types.Scene) -> dict[int, float] | None:
    """Returns the animation frame for each timeline frame of the scene's range, or None if they are equal."""
    frames = range(scene.frame_start, scene.frame_end + 1)
    return None if stretch_of(scene) == 1 else {frame: animation_frame(scene, frame) for frame in frames}


def current_frame(scene: bpy.types.Scene) -> int:
    """Returns the whole animation frame that is nearest to the playhead."""
    return math.floor(animation_frame(scene, scene.frame_current) + 0.5)


def show_frame(scene: bpy.types.Scene, frame: float) -> None:
    """Moves the playhead to an animation frame, and evaluates the scene there."""
    whole, part = divmod(timeline_frame(scene, frame), 1)
    scene.frame_set(int(whole), subframe=part)

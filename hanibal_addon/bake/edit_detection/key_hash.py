"""For likeness.py: checksums of keys, drivers and NLA tracks, and the channels that they play."""

import zlib
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ....sim_core.animation.playback.key_reduction import BEZIER
from ...blender import versions

Channels = frozenset[tuple[str, int]]  # paths and indices

_of_animation = attrgetter("use_nla", "action_blend_type", "action_extrapolation", "action_influence")
_of_strip = attrgetter(
    *("frame_start", "frame_end", "action_frame_start", "action_frame_end", "scale", "repeat"),
    *("blend_in", "blend_out", "blend_type", "extrapolation", "mute", "use_reverse", "use_auto_blend"),
    *("use_animated_influence", "use_animated_time", "use_animated_time_cyclic"),
)


class Animation(NamedTuple):
    """Having no curves is the same as having no action, or no animation data."""

    content: list[Any]
    played: Channels


_STILL = Animation([], frozenset())


class KeyReader:
    def __init__(self) -> None:
        self._actions: dict[tuple[Any, frozenset[str]], Animation] = {}

    def read(self, owner: Any, left_out: frozenset[str] = frozenset()) -> Animation:
        """`left_out` are paths in its own action."""
        animation = owner and owner.animation_data
        if not animation:
            return _STILL
        own = self._of_action(animation.action, left_out)
        content, played = list(own.content), {own.played}
        for track in animation.nla_tracks:
            content.append((track.mute, track.is_solo))
            for strip in track.strips:
                clip = self._of_action(strip.action, frozenset())
                content += [
                    _of_strip(strip),
                    len(strip.modifiers),
                    clip.content,
                    *map(_sum_of, strip.fcurves),
                ]
                played.add(clip.played)
        content += map(_sum_of, animation.drivers)
        if not content:
            return _STILL
        return Animation([*content, _of_animation(animation)], _channels_of(animation.drivers).union(*played))

    def _of_action(self, action: Any, left_out: frozenset[str]) -> Animation:
        if action is None:
            return _STILL
        if (action, left_out) not in self._actions:
            slots = versions.curves_by_slot(action)
            curves = [curve for _, own in slots for curve in own if curve.data_path not in left_out]
            content = [sum(map(_sum_of, curves))] if curves else []
            self._actions[action, left_out] = Animation(content, _channels_of(curves))
        return self._actions[action, left_out]


def _channels_of(curves: Any) -> Channels:
    """The NLA writes all of a quaternion, if it has a curve for any part."""
    own = ((curve.data_path, curve.array_index) for curve in curves)
    return frozenset(
        (path, each) for path, index in own for each in (range(4) if path.endswith("quaternion") else [index])
    )


def _sum_of(curve: Any) -> int:
    # Renaming one of the character's bones rewrites every path, as Blender 5.2 does those into modifiers.
    path = curve.data_path
    name = "" if path.startswith("modifiers") else path.rpartition('"].')[2]
    heading = f"{name} {curve.array_index} {curve.mute} {curve.extrapolation} {len(curve.modifiers)}"
    keys = curve.keyframe_points
    points = keys or curve.sampled_points
    places = np.empty(2 * len(points), np.float32)
    points.foreach_get("co", places)
    total = zlib.crc32(places.data, zlib.crc32(heading.encode()))
    if keys:
        kinds = np.empty(len(keys), np.int32)
        keys.foreach_get("interpolation", kinds)
        total = zlib.crc32(kinds.data, total)
        for side in ("handle_left", "handle_right") if BEZIER in kinds.tolist() else ():
            keys.foreach_get(side, places)
            total = zlib.crc32(places.data, total)
    return total

"""Hashes keys, drivers and NLA tracks for edit_hash.py, and lists the channels that they animate."""

import functools
import zlib
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from bpy.types import Action, FCurve, Key, Object

from ....sim_core.animation.playback.key_reduction import BEZIER
from ...blender.bake_marks import RETIRED_TRACK
from ...blender.keyframes import action_curves

Channels = frozenset[tuple[str, int]]  # the data path and array index of each animated value

_BEZIER_BYTE = bytes([BEZIER])  # No other interpolation has this byte.
_animation_settings = attrgetter("use_nla", "action_blend_type", "action_extrapolation", "action_influence")
_curve_fields = attrgetter(
    "data_path", "array_index", "mute", "extrapolation", "modifiers", "keyframe_points"
)
_channel_of = attrgetter("data_path", "array_index")
_strip_settings = attrgetter(
    *("frame_start", "frame_end", "action_frame_start", "action_frame_end", "scale", "repeat"),
    *("blend_in", "blend_out", "blend_type", "extrapolation", "mute", "use_reverse", "use_auto_blend"),
    *("use_animated_influence", "use_animated_time", "use_animated_time_cyclic"),
)


class AnimationHash(NamedTuple):
    """The values to hash for some animation. An empty action counts the same as none at all."""

    content: list[object]
    channels: Channels


_NO_ANIMATION = AnimationHash([], frozenset())


class KeyReader:
    def __init__(self) -> None:
        self._actions: dict[tuple[Action, frozenset[str]], AnimationHash] = {}
        self._unions: dict[frozenset[Channels], Channels] = {}

    def read(self, owner: Object | Key | None, left_out: frozenset[str] = frozenset()) -> AnimationHash:
        """Reads an owner's action, NLA tracks and drivers. The action's paths in `left_out` are skipped."""
        animation = owner.animation_data if owner else None
        if not animation:
            return _NO_ANIMATION
        active = self._hash_action(animation.action, left_out)
        content, channels = list(active.content), {active.channels}
        for track in animation.nla_tracks:
            if track.name == RETIRED_TRACK:
                continue
            content.append((track.mute, track.is_solo))
            for strip in track.strips:
                clip = self._hash_action(strip.action, frozenset())
                content += [_strip_settings(strip), len(strip.modifiers), clip.content]
                content += map(_curve_checksum, strip.fcurves)
                channels.add(clip.channels)
        if drivers := animation.drivers[:]:
            content += map(_curve_checksum, drivers)
            channels.add(_animated_channels(drivers))
        if not content:
            return _NO_ANIMATION
        content.append(_animation_settings(animation))
        if (key := frozenset(channels)) not in self._unions:
            self._unions[key] = frozenset().union(*channels)
        return AnimationHash(content, self._unions[key])

    def _hash_action(self, action: Action | None, left_out: frozenset[str]) -> AnimationHash:
        if action is None:
            return _NO_ANIMATION
        if (action, left_out) not in self._actions:
            curves = action_curves(action)
            curves = [curve for curve in curves if curve.data_path not in left_out] if left_out else curves
            content: list[object] = [sum(map(_curve_checksum, curves))] if curves else []
            self._actions[action, left_out] = AnimationHash(content, _animated_channels(curves))
        return self._actions[action, left_out]


def _animated_channels(curves: Iterable[FCurve]) -> Channels:
    """Returns what these curves animate."""
    return _with_whole_quaternions(frozenset(map(_channel_of, curves)))


@functools.lru_cache(maxsize=1024)
def _with_whole_quaternions(keyed: Channels) -> Channels:
    """Adds the other parts of each quaternion, since the NLA writes all four if any has a curve."""
    quaternions = {(path, index) for path, _ in keyed if path.endswith("quaternion") for index in range(4)}
    return keyed | quaternions


def _curve_checksum(curve: FCurve) -> int:
    # Renaming one of the character's bones rewrites every path, as Blender 5.2 does those into modifiers.
    path, index, is_muted, extrapolation, modifiers, keys = _curve_fields(curve)
    name = "" if path.startswith("modifiers") else path.rpartition('"].')[2]
    header = f"{name} {index} {is_muted} {extrapolation} {len(modifiers)}"
    points = keys or curve.sampled_points
    coordinates = np.empty(2 * len(points), np.float32)
    points.foreach_get("co", coordinates)
    checksum = zlib.crc32(coordinates.data, zlib.crc32(header.encode()))
    if keys:
        interpolations = np.empty(len(keys), np.int32)
        keys.foreach_get("interpolation", interpolations)
        checksum = zlib.crc32(interpolations.data, checksum)
        for side in ("handle_left", "handle_right") if _BEZIER_BYTE in interpolations.tobytes() else ():
            keys.foreach_get(side, coordinates)
            checksum = zlib.crc32(coordinates.data, checksum)
    return checksum

"""Finds, writes and renumbers the keys and drivers on a data-block's properties."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import (
    ID,
    Action,
    DriverVariable,
    FCurve,
    FCurveKeyframePoints,
    NodeTree,
    Object,
    Scene,
    bpy_struct,
)

from ...sim_core.animation.playback.key_reduction import BEZIER, LINEAR, Keyframes
from ...sim_core.base.arrays import Array, Floats
from . import versions
from .stubs import not_none
from .versions import FCurves, Player

Animated = Object | Scene | NodeTree | bpy.types.Key | bpy.types.Camera

_NODES_INPUT = re.compile(r"\.properties\.inputs\.(\w+)\.value$")  # its path from Blender 5.2
_LAST_STEP = re.compile(r'(.*?)\.?(?:\["((?:[^"\\]|\\.)*)"\]|(\w+))', re.S)


def animated_curves(owner: Animated) -> list[FCurve]:
    """Returns the unmuted F-Curves of the owner's action, NLA strips and drivers."""
    return [curve for curves in _curve_lists(owner) for curve in curves if not curve.mute]


def animated_paths(owner: Animated) -> set[str]:
    return {curve.data_path for curve in animated_curves(owner)}


def animated_field(data: ID, path: str) -> tuple[bpy_struct, str] | None:
    """Returns the struct and the name of the field that a curve's path leads to, if that struct exists."""
    with suppress(ValueError):
        if step := _LAST_STEP.fullmatch(_NODES_INPUT.sub(r'["\1"]', path)):
            return data.path_resolve(step[1]) if step[1] else data, step[2] or step[3]
    return None


def playing_curves(data: ID) -> list[FCurve]:
    """Returns the F-Curves of a data-block's action, and those of its NLA tracks that are not muted."""
    if not (animation := getattr(data, "animation_data", None)):
        return []
    tracks = (track for track in animation.nla_tracks if track.is_solo or not track.mute)
    players = (animation, *(strip for track in tracks for strip in track.strips))
    return [
        curve for player in players if player.action for curves in _played_curves(player) for curve in curves
    ]


def driver_curves(data: ID) -> list[FCurve]:
    """Returns the F-Curves of a data-block's drivers, including the muted ones."""
    return list(getattr(getattr(data, "animation_data", None), "drivers", ()))


def driver_variables(data: ID) -> list[DriverVariable]:
    return [variable for curve in driver_curves(data) for variable in not_none(curve.driver).variables]


def action_curves(action: Action) -> list[FCurve]:
    return [curve for _, curves in versions.curves_by_slot(action) for curve in curves]


def find_curve(owner: Animated, path: str, index: int) -> FCurve | None:
    """Returns the F-Curve of this value in the owner's action, or None."""
    data = owner.animation_data
    lists = _played_curves(data) if data and data.action else ()
    return next(filter(None, (curves.find(path, index=index) for curves in lists)), None)


def ensure_curve(owner: Animated, path: str, index: int = 0) -> FCurve:
    """Returns the F-Curve of this value in the owner's action. A missing one is added, with no keys."""
    if find_curve(owner, path, index) is None:
        # This makes the action, its slot and the curve in each version's own way.
        value = owner.path_resolve(path)
        is_array = hasattr(value, "__len__") and not isinstance(value, str)
        owner.keyframe_insert(path, index=index if is_array else -1, frame=0)
        not_none(find_curve(owner, path, index)).keyframe_points.clear()
    return not_none(find_curve(owner, path, index))


def remove_curve(owner: Animated, path: str) -> None:
    """Removes a value's F-Curve from the owner's action, if it has one."""
    data = owner.animation_data
    for curves in _played_curves(data) if data and data.action else ():
        if curve := curves.find(path):
            curves.remove(curve)


def replace_keys_from(owner: Animated, path: str, frames: Floats, values: Floats, index: int = 0) -> None:
    """Writes linear keys, which replace all keys from the first of these frames on."""
    curve = ensure_curve(owner, path, index)
    points = curve.keyframe_points
    while points and points[-1].co.x >= frames[0]:
        points.remove(points[-1], fast=True)
    is_switch = isinstance(owner.path_resolve(path), bool)
    if points or is_switch:
        for frame, value in zip(frames.tolist(), values.tolist(), strict=True):
            key = points.insert(frame, value, options={"FAST"})
            key.interpolation = "CONSTANT" if is_switch else "LINEAR"
        curve.update()
    else:
        write_keys(curve, Keyframes(frames, values, np.full(len(frames), LINEAR)))


def remove_row(rows: Any, index: int) -> None:
    """Removes a row of a collection property, with its keys and drivers."""
    _renumber(rows, lambda old: None if old == index else old - (old > index))
    rows.remove(index)


def move_row(rows: Any, index: int, new_position: int) -> None:
    """Moves a row of a collection property, with its keys and drivers."""
    order = list(range(len(rows)))
    order.insert(new_position, order.pop(index))
    _renumber(rows, lambda old: order.index(old) if old in order else old)
    rows.move(index, new_position)


def _renumber(rows: Any, new_index: Callable[[int], int | None]) -> None:
    """Rewrites the row numbers in the curves' data paths, and removes a curve whose row is gone."""
    owner = rows.id_data
    if not owner.animation_data or isinstance(rows.data, bpy.types.Node | bpy.types.NodeSocket):
        return
    try:
        prefix = rows.path_from_id()
    except ValueError:  # What belongs to a marker has no path, and so no keys.
        return
    pattern = re.compile(rf"{re.escape(prefix)}\[(\d+)\](.*)", re.S)
    if not any(pattern.match(curve.data_path) for curves in _curve_lists(owner) for curve in curves):
        return
    for player in _players(owner):
        # A linked duplicate has rows of its own.
        action = not_none(player.action)
        if action.users - action.use_fake_user > 1 or not action.is_editable:
            versions.make_action_single_user(player)
    for curves in _curve_lists(owner):
        for curve in list(curves):
            if found := pattern.match(curve.data_path):
                index = new_index(int(found[1]))
                if index is None:
                    curves.remove(curve)
                else:
                    curve.data_path = f"{prefix}[{index}]{found[2]}"


def _players(owner: Animated) -> list[Player]:
    """Returns the owner's animation data and NLA strips, as far as they have an action."""
    data = owner.animation_data
    strips = (strip for track in data.nla_tracks for strip in track.strips) if data else ()
    return [player for player in (data, *strips) if player and player.action]


def _played_curves(player: Player) -> list[FCurves]:
    slots = versions.curves_by_slot(not_none(player.action))
    return [curves for slot, curves in slots if slot == versions.slot_of(player)]


def _curve_lists(owner: Animated) -> Iterator["FCurves | bpy.types.AnimDataDrivers"]:
    for player in _players(owner):
        yield from _played_curves(player)
    if owner.animation_data:
        yield owner.animation_data.drivers


_ALIGNED_HANDLE = 3


def write_keys(curve: FCurve, keys: Keyframes, *, first_frame: float = 0, scale: float = 1) -> None:
    """Fills an empty curve. A key lands at `first_frame` + its frame, with `scale` x its value."""
    count = len(keys.frames)
    points = curve.keyframe_points
    points.add(count)
    # A point is a complex number, frame + value i: on so few keys, each NumPy call is most of the cost.
    coordinates = keys.values * (scale * 1j) + (keys.frames + first_frame)
    _set_keyframe_coordinates(points, "co", coordinates)
    interpolation = keys.interpolation.tolist()
    if interpolation.count(BEZIER) < count:
        points.foreach_set("interpolation", interpolation)
    if keys.slopes is None:
        curve.update()
        return
    # Blender's automatic handles would bend the curve out of its tolerance.
    spans, tangents = np.empty(count + 1), keys.slopes * (scale * 1j / 3) + 1 / 3
    spans[0] = spans[-1] = 3
    spans[1:-1] = keys.frames[1:] - keys.frames[:-1]
    aligned = [_ALIGNED_HANDLE] * count
    points.foreach_set("handle_left_type", aligned)
    points.foreach_set("handle_right_type", aligned)
    _set_keyframe_coordinates(points, "handle_left", coordinates - spans[:-1] * tangents)
    _set_keyframe_coordinates(points, "handle_right", coordinates + spans[1:] * tangents)


def _set_keyframe_coordinates(points: FCurveKeyframePoints, name: str, coordinates: Array) -> None:
    points.foreach_set(name, coordinates.astype(np.complex64).view(np.float32))

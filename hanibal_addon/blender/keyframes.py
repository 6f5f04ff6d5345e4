"""Blender's own keys and drivers on settings."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np

from ...sim_core.animation.playback.key_reduction import LINEAR, Keys
from ...sim_core.base.arrays import Floats
from . import versions
from .fcurves import write_keys


def animated_curves(owner: Any) -> list[Any]:
    """Of an object, a scene or a brain."""
    return [curve for curves in _curve_lists(owner) for curve in curves if not curve.mute]


def animated_paths(owner: Any) -> set[str]:
    return {curve.data_path for curve in animated_curves(owner)}


def curve_for(owner: Any, path: str, index: int = 0) -> Any:
    """The one that keys this value in the owner's action. A new one is empty."""

    def found() -> Any:
        data = owner.animation_data
        lists = _played(data) if data and data.action else ()
        return next(filter(None, (curves.find(path, index=index) for curves in lists)), None)

    if found() is None:
        # This makes the action, its slot and the curve in each version's own way.
        is_array = hasattr(owner.path_resolve(path), "__len__")
        owner.keyframe_insert(path, index=index if is_array else -1, frame=0)
        found().keyframe_points.clear()
    return found()


def key_onward(owner: Any, path: str, frames: Floats, values: Floats, index: int = 0) -> None:
    """Linear keys, in place of all from the first of these frames on."""
    curve = curve_for(owner, path, index)
    points = curve.keyframe_points
    while points and points[-1].co.x >= frames[0]:
        points.remove(points[-1], fast=True)
    is_switch = isinstance(owner.path_resolve(path), bool)
    if points or is_switch:
        for frame, value in zip(frames.tolist(), values.tolist(), strict=True):
            points.insert(frame, value, options={"FAST"}).interpolation = (
                "CONSTANT" if is_switch else "LINEAR"
            )
        curve.update()
    else:
        write_keys(curve, Keys(frames, values, np.full(len(frames), LINEAR)))


def remove_row(rows: Any, index: int) -> None:
    _renumber(rows, lambda old: None if old == index else old - (old > index))
    rows.remove(index)


def move_row(rows: Any, index: int, place: int) -> None:
    order = list(range(len(rows)))
    order.insert(place, order.pop(index))
    _renumber(rows, lambda old: order.index(old) if old in order else old)
    rows.move(index, place)


def _renumber(rows: Any, new_index: Callable[[int], int | None]) -> None:
    """A curve knows a row by its place in the list."""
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
        if player.action.users - player.action.use_fake_user > 1 or not player.action.is_editable:
            versions.play_a_copy(player)
    for curves in _curve_lists(owner):
        for curve in list(curves):
            if found := pattern.match(curve.data_path):
                index = new_index(int(found[1]))
                if index is None:
                    curves.remove(curve)
                else:
                    curve.data_path = f"{prefix}[{index}]{found[2]}"


def _players(owner: Any) -> list[Any]:
    data = owner.animation_data
    strips = (strip for track in data.nla_tracks for strip in track.strips) if data else ()
    return [player for player in (data, *strips) if player and player.action]


def _played(player: Any) -> list[Any]:
    return [
        curves for slot, curves in versions.curves_by_slot(player.action) if slot == versions.slot_of(player)
    ]


def _curve_lists(owner: Any) -> Iterator[Any]:
    for player in _players(owner):
        yield from _played(player)
    if owner.animation_data:
        yield owner.animation_data.drivers

"""Colours agents by state or property, as keys on rigs' viewport colour and as markers over instances."""

import colorsys
from collections import defaultdict
from typing import Any

import bpy
import numpy as np

from ...sim_core.animation.playback.key_reduction import CONSTANT, Keys
from ...sim_core.base.arrays import Floats, Ints
from ...sim_core.base.columns import NONE, type_in
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.values import Type
from ...sim_core.debug.inspection import recorded_column, values_of
from ...sim_core.debug.property_curves import owners_of
from ...sim_core.recording.recording import Recording
from ..blender import versions
from ..blender.bake_mark import is_baked, mark_baked, top_of
from ..blender.fcurves import write_keys
from ..blender.geometry import GEOMETRY_TYPES
from ..properties.access import settings_of
from ..properties.stored_recording import index_in_recording, required_recording
from .markers import add_markers, remove_markers

_OWN_COLOUR = "hanibal_own_colour"
_STEPS = 33
_SHOWN_STEPS = 5
_MOST_IN_LEGEND = 24
_LOW_TO_HIGH = np.array(
    [[0.02, 0.05, 0.5], [0.0, 0.5, 0.55], [0.35, 0.8, 0.1], [1.0, 0.6, 0.0], [0.9, 0.02, 0.02]]
)
_WITHOUT = (0.3, 0.3, 0.3)  # an agent that does not have the property


def colour_agents(scene: bpy.types.Scene, tops: list[Any], instances: Any, by: str | None) -> None:
    """`by` is "state" or a property's name. None gives the agents their own colours back."""
    shades, palette, legend = _shades(required_recording(scene), by) if by else (None, None, [])
    wanted, parts = set(tops), defaultdict(list)
    for obj in scene.objects:
        if obj.type in GEOMETRY_TYPES and is_baked(obj) and top_of(obj) in wanted:
            parts[top_of(obj)].append(obj)
    emptied = [action for own in parts.values() for action in uncolour(own)]
    bpy.data.batch_remove(emptied)
    remove_markers(scene)
    if shades is not None and palette is not None:
        if instances:
            add_markers(instances, shades.T[required_recording(scene).alive.T], palette)
        for top, own in parts.items():
            if (index := index_in_recording(scene, top)) is not None:
                _colour(top, own, palette[shades[:, index]], required_recording(scene).first_frame)
    settings = settings_of(scene)
    settings.coloured_by = by or ""
    settings.legend.clear()
    for name, colour in legend[:_MOST_IN_LEGEND]:
        swatch = settings.legend.add()
        swatch.name, swatch.colour = name, colour


def reapply(scene: bpy.types.Scene, tops: list[Any], instances: Any) -> None:
    """To a new bake, unless it no longer has that property."""
    if by := settings_of(scene).coloured_by:
        try:
            colour_agents(scene, tops, instances, by)
        except HanibalError:
            colour_agents(scene, [], None, None)


def _shades(recording: Recording, by: str) -> tuple[Ints, Floats, list[tuple[str, Any]]]:
    """Each agent's index into a palette on each frame, the palette, and a legend."""
    if by == "state":
        return _by_name(recording.state, list(recording.state_names), recording.alive)
    column = recorded_column(recording, by)
    kind, values, counted = (
        type_in(column),
        values_of(recording, by),
        recording.alive & owners_of(recording, column),
    )
    if kind is Type.TEXT:
        names, codes = np.unique(values.astype(str), return_inverse=True)
        shades, palette, legend = _by_name(codes.reshape(values.shape), names.tolist(), counted)
    elif kind is Type.ENTITY:
        shades, palette, legend = _by_name(values + 1, ["None", *recording.entity_names], counted)
    elif kind is Type.BOOLEAN:
        shades, palette, legend = _by_name(values.astype(int), ["False", "True"], counted)
    else:
        values = values[..., :3, 3] if kind is Type.MATRIX else values
        shades, palette, legend = _by_size(
            values if kind is Type.NUMBER else np.linalg.norm(values, axis=2), counted
        )
    return np.where(owners_of(recording, column), shades, NONE), np.vstack([palette, _WITHOUT]), legend


def _by_name(codes: Ints, names: list[str], counted: Any) -> tuple[Ints, Floats, list[tuple[str, Any]]]:
    used = np.unique(codes[counted]).tolist()
    palette = np.tile(_WITHOUT, (len(names), 1))
    for number, code in enumerate(used):
        # Steps of the golden ratio keep any number of hues apart.
        palette[code] = colorsys.hsv_to_rgb((0.6 + 0.618 * number) % 1, 0.95, 0.9 - 0.35 * (number // 5 % 2))
    return codes, palette, [(names[code], palette[code]) for code in used]


def _by_size(values: Floats, counted: Any) -> tuple[Ints, Floats, list[tuple[str, Any]]]:
    known = values[counted].astype(float)
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    steps, stops = np.linspace(0, 1, _STEPS), np.linspace(0, 1, len(_LOW_TO_HIGH))
    palette = np.column_stack([np.interp(steps, stops, channel) for channel in _LOW_TO_HIGH.T])
    shades = np.rint(((values - low) / ((high - low) or 1)).clip(0, 1) * (_STEPS - 1)).astype(int)
    shown = np.linspace(_STEPS - 1, 0, _SHOWN_STEPS).astype(int) if high > low else [0]
    return shades, palette, [(f"{low + steps[step] * (high - low):.3g}", palette[step]) for step in shown]


def _baked_action(part: Any) -> Any:
    action = part.animation_data and part.animation_data.action
    return action if action and is_baked(action) else None


def own_colour(part: Any) -> tuple[float, ...] | None:
    """What it had before it was coloured, if it is."""
    return tuple(part[_OWN_COLOUR]) if _OWN_COLOUR in part else None


def uncolour(parts: list[Any]) -> list[Any]:
    """Gives the actions that held nothing else."""
    coloured = [part for part in parts if _OWN_COLOUR in part]
    emptied = []
    for action in set(map(_baked_action, coloured)) - {None}:
        curves = versions.curves_by_slot(action)[0][1]
        for curve in [curve for curve in curves if curve.data_path == "color"]:
            curves.remove(curve)
        emptied += [] if len(curves) else [action]
    for part in coloured:
        part.color = part.pop(_OWN_COLOUR)
    return emptied


def _colour(top: Any, parts: list[Any], colours: Floats, first_frame: int) -> None:
    """The parts of an agent whose looks change have an action already."""
    shown = [part for part in parts if _baked_action(part) or not (part.hide_render or _has_action(part))]
    if without := [part for part in shown if not _baked_action(part)]:
        action = versions.new_action(f"{top.name} colour")[0]
        mark_baked(action)
        for part in without:
            versions.play(part.animation_data_create(), action)
    changes = np.flatnonzero(np.diff(colours, axis=0, prepend=np.nan).any(axis=1))
    for action in set(map(_baked_action, shown)):
        for channel in range(3):
            keys = Keys(changes.astype(float), colours[changes, channel], np.full(len(changes), CONSTANT))
            write_keys(
                versions.curves_by_slot(action)[0][1].new("color", index=channel),
                keys,
                first_frame=first_frame,
            )
    for part in shown:
        part[_OWN_COLOUR] = part.color[:]


def _has_action(part: Any) -> bool:
    return bool(part.animation_data and part.animation_data.action)

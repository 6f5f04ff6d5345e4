"""Colours agents by state or property, as keys on rigs' viewport colour and as markers over instances."""

import colorsys
import zlib
from collections import defaultdict
from collections.abc import Generator, Mapping
from typing import NamedTuple

import numpy as np
from bpy.types import ID, Action, Object, Scene

from ...sim_core.animation.playback.key_reduction import CONSTANT, Keyframes
from ...sim_core.base.arrays import Bools, Floats, Ints
from ...sim_core.base.columns import NONE, property_type_of
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.values import Type
from ...sim_core.debug.inspection import recorded_column, recorded_values
from ...sim_core.debug.property_curves import agents_with_property
from ...sim_core.recording.recording import Recording
from ..blender import versions
from ..blender.bake_marks import agent_root, is_baked, mark_baked
from ..blender.geometry import GEOMETRY_TYPES
from ..blender.job_data import remove_data
from ..blender.keyframes import write_keys
from ..blender.stubs import has_property
from ..properties.access import settings_of
from ..properties.stored_recording import index_in_recording, required_recording
from .markers import add_markers, remove_markers

_OWN_COLOUR, _CHECKSUM = "hanibal_own_colour", "hanibal_colours"
_RAMP_STEPS = 33
_LEGEND_STEPS = 5
_MAX_LEGEND_ENTRIES = 24
_RAMP = np.array([[0.02, 0.05, 0.5], [0.0, 0.5, 0.55], [0.35, 0.8, 0.1], [1.0, 0.6, 0.0], [0.9, 0.02, 0.02]])
_NO_VALUE_COLOUR = (0.3, 0.3, 0.3)  # an agent that does not have the property


class _Colouring(NamedTuple):
    shades: Ints  # each agent's index into the palette, on each frame
    palette: Floats
    legend: list[tuple[str, Floats]]


def colour_agents(scene: Scene, roots: list[Object], instances: Object | None, by: str | None) -> None:
    """Colours these agents `by` "state" or by a property's name. None gives them their own colours back."""
    colouring = _colouring_by(required_recording(scene), by) if by else None
    wanted, parts = set(roots), defaultdict(list)
    for obj in scene.objects:
        if obj.type in GEOMETRY_TYPES and is_baked(obj) and agent_root(obj) in wanted:
            parts[agent_root(obj)].append(obj)
    colours = {}
    for root in list(parts) if colouring else ():
        if colouring and (index := index_in_recording(scene, root)) is not None:
            colours[root] = colouring.palette[colouring.shades[:, index]]
            if any(part.get(_CHECKSUM) == _checksum(colours[root]) for part in parts[root]):
                del parts[root], colours[root]
    remove_data([action for agent_parts in parts.values() for action in restore_colours(agent_parts)])
    remove_markers(scene)
    if colouring:
        recording = required_recording(scene)
        if instances:
            add_markers(instances, colouring.shades.T[recording.alive.T], colouring.palette)
        for root, own in colours.items():
            _key_colours(root, parts[root], own, recording.first_frame, [])
    settings = settings_of(scene)
    settings.coloured_by = by or ""
    settings.legend.clear()
    for name, colour in colouring.legend[:_MAX_LEGEND_ENTRIES] if colouring else ():
        swatch = settings.legend.add()
        swatch.name, swatch.colour = name, colour


def colour_written_agents(
    scene: Scene, recording: Recording, agents: Mapping[int, list[Object]], created: list[ID]
) -> Generator[float, None, None]:
    """Colours the agents that a running bake has just written, so that `recolour_new_bake` need not.

    `agents` has the objects of each by its index, the root first.
    """
    settings = settings_of(scene)
    if not (settings.coloured_by and settings.use_debugger):
        return
    try:
        shades, palette, _ = _colouring_by(recording, settings.coloured_by)
    except HanibalError:
        return
    for done, (index, (root, *parts)) in enumerate(agents.items()):
        shown = [part for part in parts if part.type in GEOMETRY_TYPES]
        _key_colours(root, shown, palette[shades[:, index]], recording.first_frame, created)
        yield done / len(agents)


def recolour_new_bake(scene: Scene, roots: list[Object], instances: Object | None) -> None:
    """Colours a new bake as the last one was, unless it no longer has that property."""
    if by := settings_of(scene).coloured_by:
        try:
            colour_agents(scene, roots, instances, by)
        except HanibalError:
            colour_agents(scene, roots, None, None)


def _colouring_by(recording: Recording, by: str) -> _Colouring:
    """Returns the colours that show the agents' state, or a property of any type."""
    if by == "state":
        return _category_colours(recording.state, list(recording.state_names), recording.alive)
    column = recorded_column(recording, by)
    kind, values = property_type_of(column), recorded_values(recording, by)
    owners = agents_with_property(recording, column)
    counted = recording.alive & owners
    if kind is Type.TEXT:
        names, codes = np.unique(values.astype(str), return_inverse=True)
        shades, palette, legend = _category_colours(codes.reshape(values.shape), names.tolist(), counted)
    elif kind is Type.ENTITY:
        shades, palette, legend = _category_colours(values + 1, ["None", *recording.entity_names], counted)
    elif kind is Type.BOOLEAN:
        shades, palette, legend = _category_colours(values.astype(int), ["False", "True"], counted)
    else:
        values = values[..., :3, 3] if kind is Type.MATRIX else values
        sizes = values if kind is Type.NUMBER else np.linalg.norm(values, axis=2)
        shades, palette, legend = _ramp_colours(sizes, counted)
    return _Colouring(np.where(owners, shades, NONE), np.vstack([palette, _NO_VALUE_COLOUR]), legend)


def _category_colours(codes: Ints, names: list[str], counted: Bools) -> _Colouring:
    """Gives each code that occurs among the counted agents a distinct hue."""
    used = np.unique(codes[counted]).tolist()
    palette = np.tile(_NO_VALUE_COLOUR, (len(names), 1))
    for number, code in enumerate(used):
        # Steps of the golden ratio keep any number of hues apart.
        palette[code] = colorsys.hsv_to_rgb((0.6 + 0.618 * number) % 1, 0.95, 0.9 - 0.35 * (number // 5 % 2))
    return _Colouring(codes, palette, [(names[code], palette[code]) for code in used])


def _ramp_colours(values: Floats, counted: Bools) -> _Colouring:
    """Maps numbers onto a ramp from blue to red, over their range among the counted agents."""
    known = values[counted].astype(float)
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    steps, stops = np.linspace(0, 1, _RAMP_STEPS), np.linspace(0, 1, len(_RAMP))
    palette = np.column_stack([np.interp(steps, stops, channel) for channel in _RAMP.T])
    shades = np.rint(((values - low) / ((high - low) or 1)).clip(0, 1) * (_RAMP_STEPS - 1)).astype(int)
    shown = np.linspace(_RAMP_STEPS - 1, 0, _LEGEND_STEPS).astype(int) if high > low else [0]
    legend = [(f"{low + steps[step] * (high - low):.3g}", palette[step]) for step in shown]
    return _Colouring(shades, palette, legend)


def _baked_action(part: Object) -> Action | None:
    action = part.animation_data.action if part.animation_data else None
    return action if action and is_baked(action) else None


def original_colour(part: Object) -> tuple[float, ...] | None:
    """Returns the colour that a part had before the debugger coloured it, or None if it is not coloured."""
    return tuple(part[_OWN_COLOUR]) if has_property(part, _OWN_COLOUR) else None


def restore_colours(parts: list[Object]) -> list[Action]:
    """Gives parts their own colours back, and returns the actions that are left empty."""
    coloured = [part for part in parts if has_property(part, _OWN_COLOUR)]
    emptied = []
    for action in set(filter(None, map(_baked_action, coloured))):
        curves = versions.curves_by_slot(action)[0][1]
        for curve in [curve for curve in curves if curve.data_path == "color"]:
            curves.remove(curve)
        emptied += [] if len(curves) else [action]
    for part in coloured:
        part.color = part.pop(_OWN_COLOUR)
        part.pop(_CHECKSUM, None)
    return emptied


def _checksum(colours: Floats) -> int:
    return zlib.crc32(colours.tobytes()) >> 1


def _key_colours(
    root: Object, parts: list[Object], colours: Floats, first_frame: int, created: list[ID]
) -> None:
    """Keys the viewport colour of an agent's parts. Those whose looks change have a baked action already."""
    shown = [part for part in parts if _baked_action(part) or not (part.hide_render or _has_action(part))]
    if unkeyed := [part for part in shown if not _baked_action(part)]:
        created.append(action := versions.new_action(f"{root.name} colour")[0])
        mark_baked(action)
        for part in unkeyed:
            versions.assign_action(part.animation_data_create(), action)
    changes = np.flatnonzero(np.diff(colours, axis=0, prepend=np.nan).any(axis=1))
    frames, interpolation = changes.astype(float), np.full(len(changes), CONSTANT)
    for action in set(filter(None, map(_baked_action, shown))):
        curves = versions.curves_by_slot(action)[0][1]
        for channel in range(3):
            keys = Keyframes(frames, colours[changes, channel], interpolation)
            write_keys(curves.new("color", index=channel), keys, first_frame=first_frame)
    for part in shown:
        part[_OWN_COLOUR], part[_CHECKSUM] = part.color[:], _checksum(colours)


def _has_action(part: Object) -> bool:
    return bool(part.animation_data and part.animation_data.action)

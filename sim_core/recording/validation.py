"""Checks that the parts of a recording's file fit each other. Each check raises, naming the faulty part."""

from collections.abc import Mapping
from types import NoneType
from typing import Any

import numpy as np

from ..base import limits
from ..base.arrays import Array, Bools
from ..base.columns import NONE, blank_column, property_type_of
from ..base.values import Type
from .channels import CHANNELS, OPTIONAL_CHANNELS
from .falls import FALL_KEYS
from .modes import Mode
from .recording import Chunk, DebugDetails, Recording, property_channel
from .transitions import BODY, GESTURE, NO_TRANSITIONS, ClipTransitions

# [form] is a list of such, {str: form} a table of them, a tuple a row, and a set its alternatives.
_HEADER: dict[str, object] = {
    "fps": {int, float},
    "first_frame": int,
    "chunks": int,
    **{f"{kind}_names": [str] for kind in ("state", "clip", "emitter", "character")},
    **{key: [str] for key in ("asked_for", "shared", "texts", "fixtures")},
    "columns": {str: [int]},
    "unused": [(str, str, {int, NoneType}, {str, NoneType})],
    "supports": [(str, {str, NoneType})],
    "has_transitions": bool,
    "details": {dict, NoneType},
}
_DETAILS: dict[str, object] = {
    "brains": {str: dict},
    "emitter_brains": [str],
    "firings": [(str, str, int, [(str, str)])],
}
_INTEGERS, _FLOATS = np.zeros(0, np.int64), np.zeros(0)


class InconsistentFileError(ValueError):
    """A part of a recording does not fit the others."""


def check_header(header: Mapping[str, Any]) -> None:
    for key, form in _HEADER.items():
        _require(_has_form(header[key], form), key)
    for key, form in _DETAILS.items() if header["details"] else ():
        _require(_has_form(header["details"][key], form), key)
    _require(limits.LEAST_FPS <= header["fps"] <= limits.FPS, "fps")
    _require(abs(header["first_frame"]) <= limits.FRAME_NUMBER, "first_frame")
    _require(header["chunks"] > 0, "chunks")
    _require(bool(header["state_names"] and header["emitter_names"]), "state_names, emitter_names")
    _require(set(header["asked_for"]) <= header["columns"].keys(), "asked_for")


def check_arrays(recording: Recording) -> None:
    storage = recording.storage
    agents, frames, legend = (len(recording.emitter),), recording.frames, storage.legend
    _require(frames <= limits.FRAMES and frames * agents[0] <= limits.AGENT_FRAMES, "its size")
    for name, values, least, stop in (
        ("emitter", recording.emitter, 0, len(recording.emitter_names)),
        ("birth_number", recording.birth_number, 0, limits.AGENTS),
        ("character", recording.character, NONE, len(recording.character_names)),
    ):
        _require(_is_like(values, agents, _INTEGERS) and _lies_within(values, least, stop), name)
    # A locked crowd keeps those of its whole shot.
    _require(_is_like(legend.entities, (max(legend.entities.size, *agents),), _INTEGERS), "entity")
    _require(_lies_within(legend.entities, 0, len(legend.static_entities) + limits.AGENTS), "entity")
    _require(_is_like(recording.size, agents, _FLOATS), "size")
    _require(_is_like(recording.random_keys, agents, np.zeros(0, np.uint64)), "key")
    for (key, values), kind in zip(storage.shared.items(), storage.shared_types(), strict=True):
        _require(_is_like(values, (frames,), blank_column(kind, 0)), key)
        _require(kind is not Type.TEXT or _lies_within(values, 0, len(legend.texts)), key)
    for number, chunk in enumerate(recording.storage.chunks):
        _check_chunk(recording, chunk, f"{number}/")
    if storage.transitions is not None:
        _check_transitions(recording, storage.transitions)
    for fall in storage.falls:
        _require(fall.agent < agents[0], "falls/agent")
        _require(fall.stop <= frames, "falls/stop")
    if recording.storage.details:
        _check_details(recording, recording.storage.details)


def check_fall_arrays(arrays: Mapping[str, Array]) -> None:
    """Checks the members that hold the falls against each other, before they are unpacked."""
    *counts, frames, pelvis, rotations = (arrays[key] for key in FALL_KEYS)
    for key, values, least in zip(FALL_KEYS, counts, (0, 0, 1, 1, 1), strict=False):
        is_whole = _is_like(values, (max(counts[0].size, 1),), _INTEGERS)
        _require(is_whole and _lies_within(values, least, limits.WHOLE_NUMBER), key)
    agent, first, stop, parts, poses = (values.astype(np.int64) for values in counts)
    _require((np.diff(agent) >= 0).all(), "falls/agent")
    _require((first[1:] >= stop[:-1])[np.diff(agent) == 0].all(), "falls/first")
    _require(_is_like(frames, (poses.sum(),), _INTEGERS), "falls/frames")
    ends = np.cumsum(poses)
    _require((frames[ends - poses] == first).all() and (frames[ends - 1] < stop).all(), "falls/frames")
    _require((np.delete(np.diff(frames), ends[:-1] - 1) > 0).all(), "falls/frames")
    _require(_is_like(pelvis, (len(frames), 3), _FLOATS) and np.isfinite(pelvis).all(), "falls/pelvis")
    _require(_is_like(rotations, ((poses * parts).sum(), 4), _FLOATS), "falls/rotations")
    _require(_lies_within(rotations, -1.01, 1.01), "falls/rotations")
    _require(_lies_within(np.einsum("ij,ij->i", rotations, rotations), 0.98, 1.02), "falls/rotations")


def _check_chunk(recording: Recording, chunk: Chunk, label: str) -> None:
    agents, alive = chunk.agents, chunk.channels["alive"]
    _require(_is_like(agents, (agents.size,), _INTEGERS), f"{label}agents")
    _require(_lies_within(agents, 0, len(recording.emitter)), f"{label}agents")
    _require((np.diff(agents) > 0).all(), f"{label}agents")
    _require(_is_like(chunk.origin, (len(agents), 3), _FLOATS), f"{label}origin")
    kinds = {property_channel(column): property_type_of(column) for column in recording.storage.columns}
    likes = CHANNELS | OPTIONAL_CHANNELS | {name: blank_column(kind, 0) for name, kind in kinds.items()}
    texts = recording.storage.legend.texts
    indices = {
        "state": (0, len(recording.state_names)),
        "clip": (NONE, len(recording.clip_names)),
        "gesture": (0, len(recording.clip_names) + 1),
        "mode": (0, len(Mode)),
        "support": (0, len(recording.supports) + 1),
        "blend": (0, limits.BLEND_SECONDS + 1),
        **{name: (0, len(texts)) for name, kind in kinds.items() if kind is Type.TEXT},
    }
    for name, values in chunk.channels.items():
        _require(_is_like(values, (chunk.frames, len(agents)), likes[name]), label + name)
        _require(name not in indices or _lies_within(values, *indices[name], where=alive), label + name)


def _check_transitions(recording: Recording, table: ClipTransitions) -> None:
    # At the lowest frame rates, even a cut is longer than the limit.
    frames, longest = recording.frames, limits.BLEND_SECONDS * recording.fps + 1
    clips = (NONE, len(recording.clip_names))
    ranges = {
        "agent": (0, len(recording.emitter)),
        "layer": (BODY, GESTURE + 1),
        "from_clip": clips,
        "to_clip": clips,
        "frame": (0, frames),
        "start": (-1, frames),
        "length": (0, longest),
    }
    for name, values, like in zip(table._fields, table, NO_TRANSITIONS, strict=True):
        is_sound = _is_like(values, (table.agent.size,), like) and _lies_within(values, *ranges[name])
        _require(is_sound, f"transitions/{name}")
    onward = np.diff(2 * table.agent.astype(np.int64) + table.layer)
    _require((onward >= 0).all(), "transitions/agent")
    _require((np.diff(table.frame) > 0)[onward == 0].all(), "transitions/frame")
    _require((table.start[1:] >= (table.start + table.length)[:-1])[onward == 0].all(), "transitions/start")


def _check_details(recording: Recording, details: DebugDetails) -> None:
    brains, firings = details.emitter_brains, details.firings
    _require(len(brains) == len(recording.emitter_names) and set(brains) <= details.brains.keys(), "brains")
    for values in (firings.tick, firings.transition, firings.entity):
        _require(_is_like(values, (firings.transition.size,), _INTEGERS), "firings")
    _require(_lies_within(firings.transition, NONE, len(firings.transitions)), "firings/way")
    _require(_is_like(firings.values, (firings.value_counts().sum(),), _FLOATS), "firings/values")


def _require(holds: object, part: str) -> None:
    if not holds:
        raise InconsistentFileError(f'"{part}" does not fit the rest')


def _has_form(value: object, form: object) -> bool:
    """Returns whether parsed JSON has a form, written as in `_HEADER`."""
    match form:
        case list([each]):
            return isinstance(value, list) and all(_has_form(part, each) for part in value)
        case tuple():
            return isinstance(value, list) and len(value) == len(form) and all(map(_has_form, value, form))
        case dict():
            return isinstance(value, dict) and all(_has_form(part, form[str]) for part in value.values())
        case set():
            return type(value) in form
    return type(value) is form


def _is_like(values: Array, shape: tuple[int, ...], like: Array) -> bool:
    """Returns whether `values` has this shape, and entries of the kind that the empty array `like` has."""
    is_same_kind = values.dtype.kind == like.dtype.kind and values.dtype.isnative
    is_wide_enough = values.itemsize >= min(like.itemsize, 4)
    return is_same_kind and is_wide_enough and values.shape == (*shape, *like.shape[1:])


def _lies_within(values: Array, least: float, stop: float, where: Bools | None = None) -> bool:
    """Returns whether all values are from `least` to below `stop`, or at least those that `where` picks."""
    if not values.size or least <= values.min() <= values.max() < stop:
        return True
    return where is not None and _lies_within(values[where], least, stop)

"""Whether the parts of a recording's file fit each other. Each check raises `ValueError`, naming the part."""

from collections.abc import Mapping
from types import NoneType
from typing import Any

import numpy as np

from ..base import limits
from ..base.arrays import Array, Bools
from ..base.columns import NONE, blank, type_in
from ..base.values import Type
from .recording import CHANNELS, OCCASIONAL, Chunk, Details, Recording, property_channel

# [form] is a list of such, {str: form} a table of them, a tuple a row, and a set its alternatives.
_HEADER: dict[str, Any] = {
    "fps": {int, float},
    "first_frame": int,
    "chunks": int,
    **{f"{kind}_names": [str] for kind in ("state", "clip", "emitter", "character")},
    **{key: [str] for key in ("asked_for", "shared", "texts", "fixtures")},
    "columns": {str: [int]},
    "unused": [(str, str, {int, NoneType}, {str, NoneType})],
    "details": {dict, NoneType},
}
_DETAILS: dict[str, Any] = {
    "brains": {str: dict},
    "emitter_brains": [str],
    "firings": [(str, str, int, [(str, str)])],
}
_WHOLE, _REAL = np.zeros(0, np.int64), np.zeros(0)


class Misfit(ValueError):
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
    agents, frames, legend = (len(recording.emitter),), recording.frames, recording._legend
    _require(frames <= limits.FRAMES and frames * agents[0] <= limits.AGENT_FRAMES, "its size")
    for name, values, least, stop in (
        ("emitter", recording.emitter, 0, len(recording.emitter_names)),
        ("birth_number", recording.birth_number, 0, limits.AGENTS),
        ("character", recording.character, NONE, len(recording.character_names)),
    ):
        _require(_is_like(values, agents, _WHOLE) and _lies_within(values, least, stop), name)
    # A locked crowd keeps those of its whole shot.
    _require(_is_like(legend.entities, (max(legend.entities.size, *agents),), _WHOLE), "entity")
    _require(_lies_within(legend.entities, 0, len(legend.fixtures) + limits.AGENTS), "entity")
    _require(_is_like(recording.size, agents, _REAL), "size")
    _require(_is_like(recording._keys, agents, np.zeros(0, np.uint64)), "key")
    for key, values in recording._shared.items():
        kind = type_in(key.rpartition(".")[2])
        _require(_is_like(values, (frames,), blank(kind, 0)), key)
        _require(kind is not Type.TEXT or _lies_within(values, 0, len(legend.texts)), key)
    for number, chunk in enumerate(recording._chunks):
        _check_chunk(recording, chunk, f"{number}/")
    if recording._details:
        _check_details(recording, recording._details)


def _check_chunk(recording: Recording, chunk: Chunk, label: str) -> None:
    agents, alive = chunk.agents, chunk.channels["alive"]
    _require(_is_like(agents, (agents.size,), _WHOLE), f"{label}agents")
    _require(
        _lies_within(agents, 0, len(recording.emitter)) and (np.diff(agents) > 0).all(), f"{label}agents"
    )
    _require(_is_like(chunk.origin, (len(agents), 3), _REAL), f"{label}origin")
    kinds = {property_channel(column): type_in(column) for column in recording._columns}
    likes = CHANNELS | OCCASIONAL | {name: blank(kind, 0) for name, kind in kinds.items()}
    indices = {
        "state": (0, len(recording.state_names)),
        "clip": (NONE, len(recording.clip_names)),
        "gesture": (0, len(recording.clip_names) + 1),
        **{name: (0, len(recording._legend.texts)) for name, kind in kinds.items() if kind is Type.TEXT},
    }
    for name, values in chunk.channels.items():
        _require(_is_like(values, (chunk.frames, len(agents)), likes[name]), label + name)
        _require(name not in indices or _lies_within(values, *indices[name], where=alive), label + name)


def _check_details(recording: Recording, details: Details) -> None:
    brains, firings = details.emitter_brains, details.firings
    _require(len(brains) == len(recording.emitter_names) and set(brains) <= details.brains.keys(), "brains")
    for values in (firings.tick, firings.way, firings.entity):
        _require(_is_like(values, (firings.way.size,), _WHOLE), "firings")
    _require(_lies_within(firings.way, NONE, len(firings.ways)), "firings/way")
    widths = np.array([*(1 + len(terms) for *_, terms in firings.ways), 0])
    _require(_is_like(firings.values, (widths[firings.way].sum(),), _REAL), "firings/values")


def _require(holds: object, part: str) -> None:
    if not holds:
        raise Misfit(f'"{part}" does not fit the rest')


def _has_form(value: Any, form: Any) -> bool:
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
    """`like` is an empty array of the same kind of entries."""
    is_same_kind = values.dtype.kind == like.dtype.kind and values.dtype.isnative
    is_wide_enough = values.itemsize >= min(like.itemsize, 4)
    return is_same_kind and is_wide_enough and values.shape == (*shape, *like.shape[1:])


def _lies_within(values: Array, least: int, stop: int, where: Bools | None = None) -> bool:
    if not values.size or least <= values.min() <= values.max() < stop:
        return True
    return where is not None and _lies_within(values[where], least, stop)

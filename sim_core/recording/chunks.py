"""Packs frames, each of the agents that were in the shot then, into a `Chunk`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Floats, Ints, put_rows
from .recording import Chunk


@dataclass(frozen=True)
class Frame:
    """The agents on one frame. Its arrays never change in place, so frames share those that are equal."""

    entities: Ints  # entity numbers
    lives: Ints
    position: Floats
    channels: dict[str, Array]
    shared: list[Array]  # static entities' properties


class _Columns(NamedTuple):
    """Where a frame's agents go in the chunk."""

    columns: Ints | slice  # where nobody came or went, a slice spares the scattered writes
    new_rows: Ints  # of those who are in no earlier frame
    new_columns: Ints


def chunk_of(frames: Sequence[Frame], like: Mapping[str, Array]) -> Chunk:
    """Packs frames into a chunk. `like` has an empty array for each channel; a missing one is zero."""
    entities, placements = _assign_columns(frames)
    shape = (len(frames), len(entities))
    origin = _first_values([frame.position for frame in frames], placements, np.zeros((shape[1], 3)))
    channels = {"alive": np.zeros(shape, bool), "offset": np.zeros((*shape, 3), np.float32)}
    for row, (frame, placement) in enumerate(zip(frames, placements, strict=True)):
        channels["alive"][row, placement.columns] = True
        if isinstance(placement.columns, slice):
            np.subtract(frame.position, origin, out=channels["offset"][row])
        else:
            offset = (frame.position - origin.take(placement.columns, axis=0)).astype(np.float32)
            put_rows(channels["offset"][row], placement.columns, offset)
    if not (channels["offset"][-1:].any() or channels["offset"].any()):
        channels["offset"] = np.broadcast_to(np.zeros((shape[1], 3), np.float32), (*shape, 3))
    for name, empty in like.items():
        if name not in channels:
            values = [
                frame.channels[name] if name in frame.channels else _zeros(empty, len(frame.entities))
                for frame in frames
            ]
            channels[name] = _channel(values, placements, _zeros(empty, shape[1]))
    return Chunk(entities, origin, channels)


def _assign_columns(frames: Sequence[Frame]) -> tuple[Ints, list[_Columns]]:
    """Returns all the entities that are in any frame, rising, and where each frame's agents go."""
    distinct = {id(frame.entities): frame.entities for frame in frames}
    is_present = np.zeros(1 + max((members.max(initial=0) for members in distinct.values()), default=0), bool)
    for members in distinct.values():
        is_present[members] = True
    entities, column_of = np.flatnonzero(is_present), np.cumsum(is_present) - 1
    is_new = np.ones(len(entities), bool)
    placements: list[_Columns] = []
    for number, frame in enumerate(frames):
        if number and frame.entities is frames[number - 1].entities:
            placements.append(_Columns(placements[-1].columns, entities[:0], entities[:0]))
            continue
        columns = column_of.take(frame.entities)
        new = np.flatnonzero(is_new.take(columns))
        is_new[columns[new]] = False
        has_all = np.array_equal(frame.entities, entities)
        placements.append(_Columns(slice(None) if has_all else columns, new, columns[new]))
    return entities, placements


def _channel(values: list[Array], placements: list[_Columns], blank: Array) -> Array:
    """Returns one channel as frames x agents. If nobody's value changes, it is a view of one row."""
    first, shape = _first_values(values, placements, blank), (len(values), *blank.shape)
    if all(
        (row and of_frame is values[row - 1] and placement.columns is placements[row - 1].columns)
        or np.array_equal(of_frame, first[placement.columns])
        for row, (of_frame, placement) in enumerate(zip(values, placements, strict=True))
    ):
        return np.broadcast_to(first, shape)
    channel = np.zeros(shape, blank.dtype)
    for row, of_frame, placement in zip(channel, values, placements, strict=True):
        put_rows(row, placement.columns, of_frame)
    return channel


def _first_values(values: list[Array], placements: list[_Columns], blank: Array) -> Array:
    """Fills `blank` with each agent's value on the first frame that it is in."""
    for of_frame, placement in zip(values, placements, strict=True):
        if len(placement.new_rows):
            put_rows(blank, placement.new_columns, of_frame.take(placement.new_rows, axis=0))
    return blank


def _zeros(like: Array, count: int) -> Array:
    return np.zeros((count, *like.shape[1:]), like.dtype)

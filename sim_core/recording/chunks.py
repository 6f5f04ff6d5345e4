"""Packs frames, each of the agents that were in the shot then, into a `Chunk`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Floats, Ints, put_rows
from .recording import Chunk


@dataclass(frozen=True)
class Frame:
    """Its arrays are never changed in place, so frames share those that are equal."""

    identities: Ints
    lives: Ints
    position: Floats
    channels: dict[str, Array]
    shared: list[Array]


class _Seats(NamedTuple):
    """Where a frame's agents go in the chunk."""

    columns: Ints | slice  # where nobody came or went, a slice spares the scattered writes
    new_rows: Ints  # of those who are in no earlier frame
    new_columns: Ints


def chunk_of(frames: Sequence[Frame], like: Mapping[str, Array]) -> Chunk:
    """`like` has an empty array for each channel. One that a frame lacks is zero there."""
    identities, seats = _seated(frames)
    shape = (len(frames), len(identities))
    origin = _first_values([frame.position for frame in frames], seats, np.zeros((shape[1], 3)))
    channels = {"alive": np.zeros(shape, bool), "offset": np.zeros((*shape, 3), np.float32)}
    for row, (frame, seat) in enumerate(zip(frames, seats, strict=True)):
        channels["alive"][row, seat.columns] = True
        if isinstance(seat.columns, slice):
            np.subtract(frame.position, origin, out=channels["offset"][row])
        else:
            offset = (frame.position - origin.take(seat.columns, axis=0)).astype(np.float32)
            put_rows(channels["offset"][row], seat.columns, offset)
    if not (channels["offset"][-1:].any() or channels["offset"].any()):
        channels["offset"] = np.broadcast_to(np.zeros((shape[1], 3), np.float32), (*shape, 3))
    for name, each in like.items():
        if name not in channels:
            values = [
                frame.channels[name] if name in frame.channels else _zeros(each, len(frame.identities))
                for frame in frames
            ]
            channels[name] = _channel(values, seats, _zeros(each, shape[1]))
    return Chunk(identities, origin, channels)


def _seated(frames: Sequence[Frame]) -> tuple[Ints, list[_Seats]]:
    """Everyone who is in any frame, rising, and where each frame's agents go."""
    casts = {id(frame.identities): frame.identities for frame in frames}
    is_present = np.zeros(1 + max((cast.max(initial=0) for cast in casts.values()), default=0), bool)
    for cast in casts.values():
        is_present[cast] = True
    identities, column_of = np.flatnonzero(is_present), np.cumsum(is_present) - 1
    is_new = np.ones(len(identities), bool)
    seats: list[_Seats] = []
    for number, frame in enumerate(frames):
        if number and frame.identities is frames[number - 1].identities:
            seats.append(_Seats(seats[-1].columns, identities[:0], identities[:0]))
            continue
        columns = column_of.take(frame.identities)
        new = np.flatnonzero(is_new.take(columns))
        is_new[columns[new]] = False
        is_everyone = np.array_equal(frame.identities, identities)
        seats.append(_Seats(slice(None) if is_everyone else columns, new, columns[new]))
    return identities, seats


def _channel(values: list[Array], seats: list[_Seats], blank: Array) -> Array:
    """Frames x agents. If nobody's value changes, it is a view of one row."""
    first, shape = _first_values(values, seats, blank), (len(values), *blank.shape)
    if all(
        (row and each is values[row - 1] and seat.columns is seats[row - 1].columns)
        or np.array_equal(each, first[seat.columns])
        for row, (each, seat) in enumerate(zip(values, seats, strict=True))
    ):
        return np.broadcast_to(first, shape)
    channel = np.zeros(shape, blank.dtype)
    for row, each, seat in zip(channel, values, seats, strict=True):
        put_rows(row, seat.columns, each)
    return channel


def _first_values(values: list[Array], seats: list[_Seats], blank: Array) -> Array:
    for each, seat in zip(values, seats, strict=True):
        if len(seat.new_rows):
            put_rows(blank, seat.new_columns, each.take(seat.new_rows, axis=0))
    return blank


def _zeros(like: Array, count: int) -> Array:
    return np.zeros((count, *like.shape[1:]), like.dtype)

"""A recording as CSV: a row for each agent on each frame on which it is alive."""

import math
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Floats, Ints
from ..base.columns import property_name_of, property_type_of
from ..base.files import PathLike, atomic_write
from ..base.stepwise import run_to_end
from ..base.values import Type
from .channels import OPTIONAL_CHANNELS
from .modes import MODE_NAMES, named_modes
from .recording import Chunk, Recording, property_channel

_HEADER = ("frame", "time", "agent", "emitter", "x", "y", "z", "heading", "state", "clip")
_MODE_HEADER = ("mode", "support")
_SUFFIXES = {
    Type.VECTOR: [".x", ".y", ".z"],
    Type.MATRIX: [f".{row}{column}" for row in range(4) for column in range(4)],
}
_FORMULA_STARTS = ("=", "+", "-", "@")
_ROWS_AT_ONCE = 8192


def save_csv(recording: Recording, path: PathLike) -> None:
    """Writes the trajectories, by frame and then by agent. docs/export.md lists the columns."""
    run_to_end(csv_steps(recording, path))


def csv_steps(
    recording: Recording, path: PathLike, retiming: Mapping[int, float] | None = None
) -> Generator[float, None, None]:
    """Writes the CSV file, and yields the share done. Closing it early leaves the old file.

    `retiming` gives each frame of the file the recording's frame that it shows, which need not be whole.
    """
    rows = [(chunk, row) for chunk in recording.storage.chunks for row in range(chunk.frames)]
    table, start = _Table(recording), recording.first_frame
    if retiming is None:
        retiming = {frame: frame for frame in range(start, start + len(rows))}
    last = len(rows) - 1
    indices = {frame: shown - start for frame, shown in retiming.items() if 0 <= shown - start <= last}
    with atomic_write(path) as stream:
        stream.write(_encoded([",".join(table.header()) + "\n"]))
        for done, (frame, index) in enumerate(indices.items()):
            nearest = math.floor(index + 0.5)
            other = math.floor(index) if nearest > index else math.ceil(index)
            moment = _Moment(*rows[nearest], *rows[other], abs(index - nearest))
            alive = np.flatnonzero(moment.chunk.channels["alive"][moment.row])
            for first in range(0, len(alive), _ROWS_AT_ONCE):
                lines = table.lines(frame, done, moment, alive[first : first + _ROWS_AT_ONCE])
                stream.write(_encoded(lines))
                yield (done + first / len(alive)) / len(indices)


class _Moment(NamedTuple):
    """A time in a recording: the nearest recorded frame, and a share of the way to a neighbouring one."""

    chunk: Chunk
    row: int
    other_chunk: Chunk
    other_row: int
    share: float

    def poses(self, chosen: Ints) -> tuple[Floats, Floats]:
        """Returns the positions and headings of these columns of the chunk."""
        position, heading = _positions_and_headings(self.chunk, self.row, chosen)
        if self.share:
            agents = self.chunk.agents[chosen]
            _, here, others = np.intersect1d(agents, self.other_chunk.agents, return_indices=True)
            lives_on = self.other_chunk.channels["alive"][self.other_row, others]
            here, (there, facing) = (
                here[lives_on],
                _positions_and_headings(self.other_chunk, self.other_row, others[lives_on]),
            )
            position[here] += self.share * (there - position[here])
            heading[here] += self.share * ((facing - heading[here] + math.pi) % math.tau - math.pi)
        return position, heading


def _positions_and_headings(chunk: Chunk, row: int, columns: Ints) -> tuple[Floats, Floats]:
    position = chunk.channels["offset"][row, columns] + chunk.origin[columns]
    return position, chunk.channels["heading"][row, columns].astype(float)


class _Table:
    """Formats a recording's header and rows."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._emitters = _cells(recording.emitter_names)
        self._states = _cells(recording.state_names)
        self._clips = _cells(recording.clip_names)
        self._texts = _cells(recording.storage.legend.texts)
        has_entities = Type.ENTITY in map(property_type_of, recording.storage.requested_columns)
        self._entities = _cells(recording.entity_names if has_entities else ())
        self._modes, self._supports = _cells(MODE_NAMES), _cells(map(str, recording.supports))
        self._has_modes = any(map(recording.storage.has_channel, _MODE_HEADER))

    def header(self) -> Iterator[str]:
        yield from _HEADER
        columns = self._recording.storage.requested_columns
        for column in columns:
            for suffix in _SUFFIXES.get(property_type_of(column), [""]):
                name = property_name_of(column) + suffix
                yield _quoted(f"property.{name}" if name in _HEADER else name)
        # These come last, and leave their names to properties, so that every other column stays as it is.
        for name in _MODE_HEADER if self._has_modes else ():
            yield f"agent.{name}" if name in map(property_name_of, columns) else name

    def lines(self, frame: int, index: int, moment: _Moment, chosen: Ints) -> Iterator[str]:
        """Returns one frame's CSV lines, one for each chosen agent."""
        recording, agents = self._recording, moment.chunk.agents[chosen]

        def stored(channel: str) -> Array:
            if channel not in moment.chunk.channels:
                return np.zeros(len(chosen), OPTIONAL_CHANNELS[channel].dtype)
            return moment.chunk.channels[channel][moment.row, chosen]

        emitters = recording.emitter[agents]
        position, heading = moment.poses(chosen)
        columns = [
            agents,
            self._emitters[emitters],
            *(position.round(4) + 0).T,  # Adding 0 turns -0 into 0.
            heading.round(5) + 0,
            self._states[stored("state")],
            self._clips[stored("clip")],
        ]
        for column in recording.storage.requested_columns:
            has_it = np.isin(emitters, recording.storage.columns[column])
            parts = self._property_cells(column, stored(property_channel(column)))
            columns += [np.where(has_it, cells, "") for cells in parts]
        if self._has_modes:
            columns += [self._modes[named_modes(stored("mode"))], self._supports[stored("support") - 1]]
        start = f"{frame},{index / recording.fps:.6f}"
        line = start + ",%d,%s,%.4f,%.4f,%.4f,%.5f,%s,%s" + ",%s" * (len(columns) - 8) + "\n"
        return map(line.__mod__, zip(*(column.tolist() for column in columns), strict=True))

    def _property_cells(self, column: str, values: Array) -> list[Array]:
        if property_type_of(column) is Type.TEXT:
            return [self._texts[values]]
        if property_type_of(column) is Type.ENTITY:
            return [self._entities[self._recording.storage.legend.decode(Type.ENTITY, values)]]
        parts = values.reshape(len(values), -1).T.astype(float).tolist()
        return [np.array([f"{value:.7g}" for value in part], object) for part in parts]


def _cells(texts: Iterable[str]) -> Array:
    """Returns the texts as quoted cells, with an empty last one for the index -1."""
    return np.array([*map(_quoted, texts), ""], object)


def _quoted(text: str) -> str:
    return '"' + escape_formula(text).replace('"', '""') + '"'


def escape_formula(text: str) -> str:
    """Puts an apostrophe before what looks like a formula, which a spreadsheet would run even in quotes."""
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return "'" * is_formula + text


def _encoded(lines: Iterable[str]) -> bytes:
    return "".join(lines).encode(errors="replace")

"""A recording as CSV: a row for each agent on each frame on which it is alive."""

from collections.abc import Generator, Iterable, Iterator

import numpy as np

from .arrays import Array, Ints
from .files import PathLike, replacing
from .recording import Chunk, Recording, property_channel
from .scene.values import Type
from .world.columns import name_in, type_in

_HEADER = ("frame", "time", "agent", "emitter", "x", "y", "z", "heading", "state", "clip")
_ENDINGS = {
    Type.VECTOR: [".x", ".y", ".z"],
    Type.MATRIX: [f".{row}{column}" for row in range(4) for column in range(4)],
}
_FORMULA_STARTS = ("=", "+", "-", "@")
_ROWS_AT_ONCE = 8192


def save_csv(recording: Recording, path: PathLike) -> None:
    """Writes the trajectories, by frame and then by agent. docs/export.md lists the columns."""
    for _ in csv_steps(recording, path):
        pass


def csv_steps(recording: Recording, path: PathLike) -> Generator[float, None, None]:
    """Yields the share done. Closing it leaves the old file."""
    table, frames, done = _Table(recording), sum(chunk.frames for chunk in recording._chunks), 0
    with replacing(path) as stream:
        stream.write(_encoded([",".join(table.header()) + "\n"]))
        for chunk in recording._chunks:
            for row, is_alive in enumerate(chunk.channels["alive"]):
                alive = np.flatnonzero(is_alive)
                for first in range(0, len(alive), _ROWS_AT_ONCE):
                    stream.write(
                        _encoded(table.lines(done, chunk, row, alive[first : first + _ROWS_AT_ONCE]))
                    )
                    yield (done + first / len(alive)) / frames
                done += 1


class _Table:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._emitters, self._states, self._clips, self._texts = map(
            _cells,
            (recording.emitter_names, recording.state_names, recording.clip_names, recording._legend.texts),
        )
        has_entities = Type.ENTITY in map(type_in, recording._asked_for)
        self._entities = _cells(recording.entity_names if has_entities else ())

    def header(self) -> Iterator[str]:
        yield from _HEADER
        for column in self._recording._asked_for:
            for ending in _ENDINGS.get(type_in(column), [""]):
                name = name_in(column) + ending
                yield _quoted(f"property.{name}" if name in _HEADER else name)

    def lines(self, index: int, chunk: Chunk, row: int, chosen: Ints) -> Iterator[str]:
        recording, agents = self._recording, chunk.agents[chosen]

        def stored(channel: str) -> Array:
            return chunk.channels[channel][row, chosen]

        emitters = recording.emitter[agents]
        # Adding 0 turns -0 into 0.
        position = (stored("offset") + chunk.origin[chosen]).round(4) + 0
        columns = [
            agents,
            self._emitters[emitters],
            *position.T,
            stored("heading").astype(float).round(5) + 0,
            self._states[stored("state")],
            self._clips[stored("clip")],
        ]
        for column in recording._asked_for:
            has_it = np.isin(emitters, recording._columns[column])
            parts = self._property(column, stored(property_channel(column)))
            columns += [np.where(has_it, cells, "") for cells in parts]
        start = f"{recording.first_frame + index},{index / recording.fps:.6f}"
        line = start + ",%d,%s,%.4f,%.4f,%.4f,%.5f,%s,%s" + ",%s" * (len(columns) - 8) + "\n"
        return map(line.__mod__, zip(*(column.tolist() for column in columns), strict=True))

    def _property(self, column: str, values: Array) -> list[Array]:
        if type_in(column) is Type.TEXT:
            return [self._texts[values]]
        if type_in(column) is Type.ENTITY:
            return [self._entities[self._recording._decoded(column, values)]]
        parts = values.reshape(len(values), -1).T.astype(float).tolist()
        return [np.array([f"{value:.7g}" for value in part], object) for part in parts]


def _cells(texts: Iterable[str]) -> Array:
    """The last serves the index -1."""
    return np.array([*map(_quoted, texts), ""], object)


def _quoted(text: str) -> str:
    return '"' + as_text(text).replace('"', '""') + '"'


def as_text(text: str) -> str:
    """A spreadsheet would run what looks like a formula, even in quotes. An apostrophe keeps it text."""
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return "'" * is_formula + text


def _encoded(lines: Iterable[str]) -> bytes:
    return "".join(lines).encode(errors="replace")

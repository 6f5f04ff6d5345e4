"""Checked, typed access to one table of a scene or brain file. Every error says where the table is."""

import numbers
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

from ...base import limits
from ...base.arrays import Floats
from ...base.errors import HanibalError, newer_format_message, suggest_name
from ...scene.model import FORMAT

_MAX_QUOTED = 40


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def normalize_name(name: str) -> str:
    """Returns a name in Unicode NFC, so that it matches whether an accent is one character or two."""
    return unicodedata.normalize("NFC", name)


def named_entries(table: "Table", kind: str) -> Iterator[tuple[str, "Table"]]:
    """Yields the name and table of each [[kind]]. Names must differ, and default to "kind 1" and so on."""
    taken = set()
    for number, entry in enumerate(table.listed_tables(kind), start=1):
        name = entry.text("name", "") or f"{kind} {number}"
        if name in taken:
            entry.fail(f"another {kind} has this name. Rename one.")
        taken.add(name)
        yield name, entry


class Table:
    def __init__(self, values: object, where: str = "", reach: float = limits.METRES) -> None:
        """`reach` bounds its coordinates, for a table that is not in metres."""
        self.where, self.reach = where, reach
        if not isinstance(values, Mapping):
            self.fail(f"expected a table of keys and values, not {_quoted(values)}.")
        # JSON writers put null for what TOML leaves out.
        self._values = {normalize_name(str(key)): value for key, value in values.items() if value is not None}

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            self.fail(f'"{key}" is missing. Add it.')
        return self._values[key]

    def get(self, key: str, default: Any) -> Any:
        return self._values.get(key, default)

    def fail(self, message: str) -> NoReturn:
        """Raises a HanibalError that begins with where this table is in the file."""
        text = f"{self.where}: {message}" if self.where else message
        raise HanibalError(text[0].upper() + text[1:])

    @contextmanager
    def locating_errors(self, prefix: str = "") -> Iterator[None]:
        """Raises any `HanibalError` of its block again as a fault of this table."""
        try:
            yield
        except HanibalError as error:
            self.fail(f"{prefix}{error}")

    def allow_only(self, *keys: str) -> None:
        """Fails if the table has any key other than these."""
        for key in self:
            if key not in keys:
                self.fail(f'unknown key "{key}". {suggest_name(key, keys)}')

    def check_format(self) -> None:
        """Refuses a file of a newer format. Call it first, or its new keys would get the blame."""
        found = self.integer("format", FORMAT, least=1)
        if found > FORMAT:
            self.fail(newer_format_message(found, FORMAT))

    def one_of(self, *keys: str) -> str:
        """Returns the one of `keys` that is present, and fails unless there is exactly one."""
        present = [key for key in keys if key in self]
        if len(present) != 1:
            found = f"it has {' and '.join(present)}" if present else "it has none"
            self.fail(f"give exactly one of {', '.join(keys)}; {found}.")
        return present[0]

    def number(
        self,
        key: str,
        default: float | None = None,
        *,
        least: float = -limits.NUMBER,
        most: float = limits.NUMBER,
    ) -> float:
        """Returns the key's number, which must be within the bounds. With no default, the key is required."""
        if key not in self and default is not None:
            return default
        value = self[key]
        if not is_number(value):
            self.fail(f'"{key}" must be a number, not {_quoted(value)}.')
        if value != value:
            self.fail(f'"{key}" is NaN (not a number). Give it a finite value.')
        if not least <= value <= most:
            bound = f"at least {least:,.10g}" if value < least else f"at most {most:,.10g}"
            self.fail(f'"{key}" is {_quoted(value)}, but must be {bound}.')
        return float(value)

    def integer(
        self,
        key: str,
        default: int | None = None,
        *,
        least: int = -limits.WHOLE_NUMBER,
        most: int = limits.WHOLE_NUMBER,
    ) -> int:
        value = self.number(key, default, least=least, most=most)
        if value != int(value):
            self.fail(f'"{key}" must be a whole number, not {value:g}.')
        return int(value)

    def flag(self, key: str) -> bool:
        """Returns the key's boolean, or False if it is missing."""
        value = self._values.get(key, False)
        if not isinstance(value, bool):
            self.fail(f'"{key}" must be true or false, not {_quoted(value)}.')
        return value

    def text(self, key: str, default: str | None = None) -> str:
        value = default if key not in self and default is not None else self[key]
        if not isinstance(value, str):
            self.fail(f'"{key}" must be text in quotes, not {_quoted(value)}.')
        return normalize_name(value)

    def choice(self, key: str, choices: Sequence[str], default: str | None = None) -> str:
        """Reads one of `choices`, in any letter case. A space or a hyphen can stand for an underscore."""
        typed = self.text(key, default)
        value = typed.strip().lower().replace(" ", "_").replace("-", "_")
        if value not in choices:
            self.fail(f'"{key}" cannot be "{typed}". {suggest_name(value, choices)}')
        return value

    def refuse(self, reason: str, *keys: str) -> None:
        """Fails with `reason` if any of `keys` is present."""
        for key in keys:
            if key in self:
                self.fail(f'{reason}. Remove "{key}".')

    def reference(self, key: str, known: Collection[str], kind: str) -> str | None:
        """Reads a name that must be in `known`. Returns None if the key is missing."""
        if key not in self:
            return None
        self.text(key)
        return self.references(key, known, kind)[0]

    def references(self, key: str, known: Collection[str], kind: str) -> tuple[str, ...]:
        """Reads a name or a list of names, which must be in `known`. A missing key gives none."""
        names = self.texts(key, like='"Name"')
        for name in names:
            if name not in known:
                self.fail(f'"{key}" names no {kind}: "{name}". {suggest_name(name, known)}')
        return names

    def code(self, key: str) -> str:
        """Reads brain code, given as one text or as a list of lines."""
        lines = self.texts(key, like='"x += 1"', keep_repeats=True)
        return "\n".join(lines).replace("\r\n", "\n").replace("\r", "\n").rstrip()

    def conditions(self, key: str) -> tuple[str, ...]:
        """Reads one condition or a list of them, without the blank ones."""
        return tuple(filter(None, map(str.strip, self.texts(key, like='"x > 1"', keep_repeats=True))))

    def texts(self, key: str, *, like: str = '"speed"', keep_repeats: bool = False) -> tuple[str, ...]:
        """Returns the key's text or list of texts, if any. `like` is the example that an error gives."""
        values = self._values.get(key, [])
        values = [values] if isinstance(values, str) else values
        if not isinstance(values, list | tuple) or not all(isinstance(value, str) for value in values):
            self.fail(f'"{key}" must be text in quotes, such as {like}, or a list of such texts.')
        texts = map(normalize_name, values)
        return tuple(texts if keep_repeats else dict.fromkeys(texts))

    def table(self, key: str) -> "Table":
        """Returns the table under this key, or an empty one if it is missing."""
        return Table(self._values.get(key, {}), self._location_of(key), self.reach)

    def named_tables(self, key: str) -> Iterator[tuple[str, "Table"]]:
        """Yields the name and table of each [key.NAME]."""
        if isinstance(self._values.get(key), list):
            self.fail(f"write each {key} as [{key}.NAME], not as [[{key}]].")
        tables = self.table(key)
        for name in tables:
            yield name, Table(tables[name], self._location_of(f'{key} "{name}"'), self.reach)

    def listed_tables(self, key: str) -> Iterator["Table"]:
        """Yields each [[key]] table. A single [key] counts as a list of one."""
        values = self._values.get(key, [])
        for number, value in enumerate(values if isinstance(values, list) else [values], start=1):
            name = value.get("name") if isinstance(value, Mapping) else None
            label = f'"{name}"' if isinstance(name, str) else number
            yield Table(value, self._location_of(f"{key} {label}"), self.reach)

    def numbers(self, key: str, *, most: float = limits.NUMBER) -> Floats:
        values = self[key]
        if not _is_list_of_numbers(values):
            self.fail(f'"{key}" must be a list of numbers, not {_quoted(values)}.')
        return self._checked_array(key, values, most)

    def frames(self, key: str = "frames") -> Floats:
        """Returns the key's list of frame numbers, which must rise."""
        frames = self.numbers(key, most=limits.WHOLE_NUMBER)
        if not len(frames) or (np.diff(frames) <= 0).any():
            self.fail(f'"{key}" must rise. Put the samples in order, one for each frame.')
        return frames

    def point(self, key: str) -> Floats:
        """Returns the key's point as (x, y, z). A missing z is 0."""
        return self._checked_points(key, [self[key]])[0]

    def points(self, key: str, *, least: int = 1) -> Floats:
        """Reads a list of points as an n x 3 array, with z = 0 where it is left out."""
        values = self[key]
        if not isinstance(values, list | np.ndarray):
            self.fail(f'"{key}" must be a list of points, such as [[0, 0], [1, 0]], not {_quoted(values)}.')
        if len(values) < least:
            self.fail(f'"{key}" has {len(values)} points, and needs at least {least}.')
        return self._checked_points(key, values)

    def _checked_points(self, key: str, values: Any) -> Floats:
        if not (isinstance(values, np.ndarray) and values.shape[1:] == (3,)):
            for value in values:
                if not _is_list_of_numbers(value) or len(value) not in (2, 3):
                    self.fail(f'"{key}": a point is [x, y] or [x, y, z], not {_quoted(value)}.')
            values = [(*value, 0)[:3] for value in values]
        return self._checked_array(key, values, self.reach)

    def _checked_array(self, key: str, values: Any, most: float) -> Floats:
        try:
            array = np.array(values, dtype=np.float64)
        except OverflowError:
            array = np.array([np.inf])
        if np.isnan(array).any():
            entry = np.argwhere(np.isnan(array))[0, 0] + 1
            self.fail(f'"{key}" holds a NaN (not a number) in entry {entry}. Give it a finite value.')
        if (np.abs(array) > most).any():
            self.fail(f'"{key}" holds {np.abs(array).max():g}. Keep its numbers within ±{most:,.10g}.')
        array.setflags(write=False)
        return array

    def _location_of(self, part: str) -> str:
        return f"{self.where}, {part}" if self.where else part


def _is_list_of_numbers(values: object) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim == 1
    return isinstance(values, list | tuple) and all(map(is_number, values))


def _quoted(value: object) -> str:
    text = f'"{value}"' if isinstance(value, str) else str(value)
    return text if len(text) <= _MAX_QUOTED else text[:_MAX_QUOTED] + "..."

"""Finds the brain that a name means: a table beside it, a preset, or a file."""

import dataclasses
import functools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ...base import limits
from ...base.errors import HanibalError, suggest_name
from ...scene.brain import Brain
from ...scene.model import FORMAT
from ..common.file_paths import find_on_disk, lies_outside, named_path
from ..common.table import Table, normalize_name
from ..common.text import SUFFIXES, parse_document, read_document, read_text
from .brain import read_brain

PRESET_FOLDER = Path(__file__).parents[2] / "brains" / "presets"

# In TOML or JSON: a table of states, goals, behaviours, rules or emitters; and a key that such a table has.
_TABLE = re.compile(r"""\b(?:state|goal|behaviour|rule|emitter)(?:\.|\]|["']?[ \t]*[=:]\s{0,99}[{\[])""")
_KEY = re.compile(
    r"""\b(?:perform|enter|leave|transition|clip|brain|goal|when|until|stop)(?:\]\]|["']?[ \t]*[=:])"""
)
_HEADER = re.compile(r"^[ \t]*\[(?:\[state\]|(?:state|goal|behaviour)\.)", re.MULTILINE)
_NESTED_IN_JSON = re.compile(r'"(?:state|goal|behaviour)"\s{0,99}:\s{0,99}\{[^{}]{0,200}\{')
_FORMAT = re.compile(r"""^[{ \t"]*format"?[ \t]*[=:][ \t]*([0-9]{1,3})\b""", re.MULTILINE)


@functools.cache
def presets() -> Mapping[str, Brain]:
    """Returns the built-in brains by name."""
    return {
        path.stem: dataclasses.replace(read_brain(path.stem, Table(read_document(path))), is_preset=True)
        for path in sorted(PRESET_FOLDER.glob("*.toml"))
    }


class _Scope(NamedTuple):
    """A scene or brain file, within which the names of brains are looked up."""

    folder: Path
    names: Mapping[str, str]  # from each brain's name in the file to its unique name


class BrainLookup:
    """Gathers brains with all that they call, gives each a unique name, and points meta states at those."""

    def __init__(self, owner: Table, folder: Path) -> None:
        """Starts with the [brain.NAME] tables of `owner`. Brain files are looked for from `folder`."""
        self.by_name: dict[str, Brain] = {}
        # For each brain from a brain file: that file, and its name there, or None for the main brain.
        self.origins: dict[str, tuple[Path, str | None]] = {}
        self._name_of_file: dict[Path, str] = {}
        self._name_of_preset: dict[str, str] = {}
        self._characters_read = 0
        self._unresolved: list[tuple[str, _Scope]] = []
        brains = [read_brain(name, table) for name, table in owner.named_tables("brain")]
        self._scope = self._add_brains(brains, folder, reserved=())
        self._resolve_calls()

    def find(self, name: str, referrer: Table) -> str:
        """Returns the unique name of the brain that the table `referrer` names, and loads it if need be."""
        found = self._find(name, self._scope, referrer)
        self._resolve_calls()
        return found

    def add_file(self, path: Path) -> str:
        """Loads a brain file with all that it calls, and returns the unique name of its main brain."""
        name = self._add_file(path, is_outside=False)
        self._resolve_calls()
        return name

    def _find(self, name: str, scope: _Scope, referrer: Table) -> str:
        """Returns the scene's name for a brain, a preset or a brain file, loading it if it is new."""
        known = {**self._scope.names, **scope.names}
        if name in known:
            return known[name]
        if name in presets():
            if name not in self._name_of_preset:
                added = self._add_brains([presets()[name]], PRESET_FOLDER, reserved=())
                self._name_of_preset[name] = added.names[name]
            return self._name_of_preset[name]
        if not name.lower().endswith(SUFFIXES):
            referrer.fail(f'there is no brain "{name}". {suggest_name(name, {*known, *presets()})}')
        typed = named_path(referrer, scope.folder, name)
        return self._add_file(typed, is_outside=lies_outside(find_on_disk(typed), self._scope.folder))

    def _add_file(self, typed: Path, *, is_outside: bool) -> str:
        """Loads the brains in a file, once, and returns the scene's name for the main one."""
        path = find_on_disk(typed)
        try:
            if path.is_file() and path.resolve() in self._name_of_file:
                return self._name_of_file[path.resolve()]
            text = read_text(path)
        except (HanibalError, OSError) as error:
            raise HanibalError(f"Brain file {path}: {error}") from None
        self._characters_read += len(text)
        if self._characters_read > limits.FILE_BYTES:
            megabytes = limits.FILE_BYTES >> 20
            raise HanibalError(f"With {path}, the brain files are over {megabytes} MB in all. Use fewer.")
        brains = _brains_in(text, path, typed, is_outside=is_outside)
        main, scope = brains[0].name, self._add_brains(brains, path.parent, (*presets(),))
        for local, name in scope.names.items():
            self.origins[name] = path, None if local == main else local
        self._name_of_file[path.resolve()] = scope.names[main]
        return scope.names[main]

    def _add_brains(self, brains: list[Brain], folder: Path, reserved: tuple[str, ...]) -> _Scope:
        """Adds the brains of one file under free names, and returns the scope in which they are found."""
        if len(self.by_name) + len(brains) > limits.BRAINS:
            raise HanibalError(f"There are over {limits.BRAINS:,} brains. Remove some.")
        names = {}
        for brain in brains:
            name = names[brain.name] = _free_name(brain.name, {*self.by_name, *reserved})
            self.by_name[name] = dataclasses.replace(brain, name=name)
        scope = _Scope(folder, names)
        self._unresolved += [(name, scope) for name in names.values()]
        return scope

    def _resolve_calls(self) -> None:
        """Replaces the name in each new meta state by a unique one, loading more brains as they are named."""
        while self._unresolved:
            name, scope = self._unresolved.pop(0)
            states = list(self.by_name[name].states)
            for number, state in enumerate(states):
                if state.brain:
                    referrer = Table({}, f'brain "{name}", state "{state.name}"')
                    called = self._find(state.brain, scope, referrer)
                    states[number] = dataclasses.replace(state, brain=called)
            self.by_name[name] = dataclasses.replace(self.by_name[name], states=tuple(states))


def _brains_in(text: str, path: Path, typed: Path, *, is_outside: bool) -> list[Brain]:
    """Returns a brain file's own brain, and then the others in it.

    A scene can name any file as a brain, so a fault is described or quoted only if the text looks like one.
    """
    try:
        try:
            table = Table(parse_document(text), f"brain file {path}")
        except HanibalError as error:
            raise HanibalError(f"Brain file {path}: {error}") from None
        table.check_format()
        if "emitter" in table:
            table.fail("this is a scene file. Import it as one, or choose a brain file.")
        called = [read_brain(name, entry) for name, entry in table.named_tables("brain")]
        main = main_brain_name(typed, (brain.name for brain in called))
        return [read_brain(main, table, also=("brain",)), *called]
    except HanibalError:
        if _looks_like_a_brain(text, is_outside=is_outside):
            raise
    raise HanibalError(
        f"Brain file {path}: it is no brain, or it is damaged. Choose a TOML or JSON file that has "
        "states, goals or behaviours, each with its code, as in [state.NAME] and perform = ..."
    )


def _looks_like_a_brain(text: str, *, is_outside: bool) -> bool:
    """Tells a brain file by its tables and keys. A file outside the scene's folder has to show both."""
    if not text.strip() or (_TABLE.search(text) and _KEY.search(text)):
        return True
    is_newer = (found := _FORMAT.search(text)) and int(found[1]) > FORMAT
    return not is_outside and bool(is_newer or _HEADER.search(text) or _NESTED_IN_JSON.search(text))


def main_brain_name(path: Path, called: Iterable[str]) -> str:
    """Returns the name of a file's main brain: the file's, unless a preset or a brain in it has that."""
    return _free_name(normalize_name(path.stem), {*called, *presets()})


def _free_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name

"""Loads and saves brain files. A file holds one brain, with the brains that it calls."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..base.files import PathLike
from ..scene.brain import Brain
from ..scene.model import FORMAT
from ..scene.sub_brains import Brains, brain_hierarchy
from ..scene_file.brains.brain import brain_document
from ..scene_file.brains.brain_lookup import PRESET_FOLDER, BrainLookup, main_brain_name
from ..scene_file.common.table import Table, normalize_name
from ..scene_file.common.text import is_json, read_text, without_empty, write_document
from ..scene_file.write_scene import brain_tables

# A string, a table's header, or a comment. Strings come first, since they may hold either of the others.
_SHORT_STRING = r'"(?:\\.|[^"\\\n])*"' + r"|'[^'\n]*'"
_TOKENS = re.compile(
    r'"{3}(?:\\.|[^\\])*?"{3,5}'
    + r"|'{3}.*?'{3,5}|"
    + _SHORT_STRING
    + rf"|^[ \t]*(?P<header>\[\[?[ \t]*(?=[a-z\"'])(?:{_SHORT_STRING}|[^\]\n\"'])*\]\]?)"
    + r"|(?P<alone>^[ \t]*)?#(?P<comment>[^\n]*)",
    re.DOTALL | re.MULTILINE,
)


def load_brains(path: PathLike) -> list[Brain]:
    """Returns a file's brains, its main one first. TOML comments become the notes of brains and states."""
    lookup = BrainLookup(Table({}), Path())
    main = lookup.add_file(Path(path))
    notes = {file: _read_comments(read_text(file)) for file in {file for file, _ in lookup.origins.values()}}
    brains = dict(lookup.by_name)
    for name, (file, local_name) in lookup.origins.items():
        brains[name] = _with_comments_as_notes(brains[name], notes[file].get(local_name, {}))
    return [brains.pop(main), *brains.values()]


def load_preset(name: str) -> list[Brain]:
    """Returns a preset's brain, named "My <name>", and then the brains that it calls."""
    main, *called = load_brains(PRESET_FOLDER / f"{name}.toml")
    return [replace(main, name=f"My {name}"), *called]


def save_brain(brains: Brains, name: str, path: PathLike) -> None:
    family = brain_hierarchy(brains, name)
    # The file names its brain, so a call that leads back to it, though a fault, must use that name.
    file_name = main_brain_name(Path(path), (brain.name for brain in family[1:]))
    main, *called = (_with_calls_renamed(brain, name, file_name) for brain in family)
    document = {"format": FORMAT, **brain_document(main), **without_empty(brain=brain_tables(called))}
    write_document(document, path)


def _with_calls_renamed(brain: Brain, old: str, new: str) -> Brain:
    states = (replace(state, brain=new) if state.brain == old else state for state in brain.states)
    return replace(brain, states=tuple(states))


def _read_comments(text: str) -> dict[str | None, dict[str | None, list[str]]]:
    """Returns a TOML file's comments by brain and state.

    One just above a header belongs to the table that follows, and any other to the table that it is in.
    """
    if is_json(text):
        return {}
    found: dict[str | None, dict[str | None, list[str]]] = {}
    owner: tuple[str | None, str | None] = (None, None)
    above: list[str] = []
    end = 0

    def keep(lines: list[str]) -> None:
        found.setdefault(owner[0], {}).setdefault(owner[1], []).extend(lines)
        lines.clear()

    for token in _TOKENS.finditer(text):
        if text[end : token.start()] != "\n":
            keep(above)
        end = token.end()
        if token["header"]:
            owner = _table_owner(tomllib.loads(token["header"]))
        if token["comment"] is not None:
            above.append(normalize_name(token["comment"].strip()))
        if token["alone"] is None:
            keep(above)
    keep(above)
    return found


def _table_owner(header: Mapping[str, Mapping[str, object]]) -> tuple[str | None, str | None]:
    """Returns the brain and state that a table's header lies in. A step counts as its behaviour."""
    names: list[str | None] = []
    for keys in (("brain",), ("state", "goal", "behaviour")):
        key = next((key for key in keys if isinstance(header.get(key), dict)), "")
        name = next(iter(header.get(key, ())), None)
        names.append(name and normalize_name(name))
        header = header[key][name] if name else header  # type: ignore[assignment]
    return names[0], names[1]


def _with_comments_as_notes(brain: Brain, comments: Mapping[str | None, list[str]]) -> Brain:
    def noted(note: str, key: str | None) -> str:
        return " ".join(filter(None, [note, *comments.get(key, [])]))

    states = tuple(replace(state, note=noted(state.note, state.name)) for state in brain.states)
    if brain.selector:
        behaviours = tuple(
            entry if entry.name in entry.steps else replace(entry, note=noted(entry.note, entry.name))
            for entry in brain.selector.behaviours
        )
        brain = replace(brain, selector=replace(brain.selector, behaviours=behaviours))
    return replace(brain, note=noted(brain.note, None), states=states)

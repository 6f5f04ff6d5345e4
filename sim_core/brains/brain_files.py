"""Brain files: a brain, with those that it calls."""

import dataclasses
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from ..base.files import PathLike
from ..scene.brain import Brain
from ..scene.model import FORMAT
from ..scene.sub_brains import Brains, family_of
from ..scene_file.brains.brain import brain_document
from ..scene_file.brains.brain_lookup import PRESET_FOLDER, Shelf, name_within
from ..scene_file.common.table import Table, same_spelling
from ..scene_file.common.text import given, is_json, read_text, write_document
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
    """The file's own brain first. TOML comments become the notes of their brains and states."""
    shelf = Shelf(Table({}), Path())
    main = shelf.add_file(Path(path))
    notes = {file: _comments(read_text(file)) for file in {file for file, _ in shelf.origins.values()}}
    brains = dict(shelf.by_name)
    for name, (file, name_there) in shelf.origins.items():
        brains[name] = _with_notes(brains[name], notes[file].get(name_there, {}))
    return [brains.pop(main), *brains.values()]


def load_preset(name: str) -> list[Brain]:
    main, *called = load_brains(PRESET_FOLDER / f"{name}.toml")
    return [dataclasses.replace(main, name=f"My {name}"), *called]


def save_brain(brains: Brains, name: str, path: PathLike) -> None:
    family = family_of(brains, name)
    # The file names its brain, so a call that leads back to it, though a fault, must use that name.
    own_name = name_within(Path(path), (brain.name for brain in family[1:]))
    main, *called = (_with_calls_renamed(brain, name, own_name) for brain in family)
    write_document({"format": FORMAT, **brain_document(main), **given(brain=brain_tables(called))}, path)


def _with_calls_renamed(brain: Brain, old: str, new: str) -> Brain:
    states = (dataclasses.replace(each, brain=new) if each.brain == old else each for each in brain.states)
    return dataclasses.replace(brain, states=tuple(states))


def _comments(text: str) -> dict[str | None, dict[str | None, list[str]]]:
    """By brain and state. One just above a header belongs to what follows, any other to where it stands."""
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
            owner = _owner(tomllib.loads(token["header"]))
        if token["comment"] is not None:
            above.append(same_spelling(token["comment"].strip()))
        if token["alone"] is None:
            keep(above)
    keep(above)
    return found


def _owner(header: Mapping[str, Mapping[str, object]]) -> tuple[str | None, str | None]:
    """A comment on a rule, or on a step, goes to its brain or its behaviour."""
    names: list[str | None] = []
    for keys in (("brain",), ("state", "goal", "behaviour")):
        key = next((key for key in keys if isinstance(header.get(key), dict)), "")
        name = next(iter(header.get(key, ())), None)
        names.append(name and same_spelling(name))
        header = header[key][name] if name else header  # type: ignore[assignment]
    return names[0], names[1]


def _with_notes(brain: Brain, comments: Mapping[str | None, list[str]]) -> Brain:
    def noted(note: str, key: str | None) -> str:
        return " ".join(filter(None, [note, *comments.get(key, [])]))

    states = tuple(dataclasses.replace(state, note=noted(state.note, state.name)) for state in brain.states)
    if brain.selector:
        behaviours = tuple(
            each if each.name in each.steps else dataclasses.replace(each, note=noted(each.note, each.name))
            for each in brain.selector.behaviours
        )
        brain = dataclasses.replace(
            brain, selector=dataclasses.replace(brain.selector, behaviours=behaviours)
        )
    return dataclasses.replace(brain, note=noted(brain.note, None), states=states)

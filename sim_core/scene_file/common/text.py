"""TOML and JSON text, as editors really save it, to plain documents and back."""

import codecs
import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any, TypeAlias

from ...base import limits
from ...base.errors import HanibalError
from ...base.files import PathLike, reason_of, replacing
from ...base.input_files import check_regular_file
from .toml_layout import toml_text

Document: TypeAlias = dict[str, Any]

SUFFIXES = (".toml", ".json")

_MOST_SHOWN = 100  # characters of a faulty line
_SNIFFED = 100  # bytes, in which no text has a zero
# What on a faulty line may be the cause, with its remedy.
_SLIPS = {
    "[\u2018-\u201f\u00ab\u00bb\u00a0\u202f\u200b\u2013\u2014\u2212]": (
        "Use straight quotes, plain spaces and hyphens."
    ),
    r"[=:]\s*(True|False|TRUE|FALSE)\b": "Write true and false in small letters.",
    r'\\[^"\\nt]': "In a path, write / instead of a backslash.",
}
# tomllib's time and memory grow with the square of a dotted key's parts.
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*){{{limits.NESTING}}}""")
_TOO_DEEP = f"Its tables and lists are nested too deeply. Keep them within {limits.NESTING} levels."


class LinkedPath(str):
    """The absolute path of a file that a document links to. A scene file has it from its own folder."""

    __slots__ = ()


def given(**values: Any) -> Document:
    """Leaves out what is absent or empty."""
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}


def read_text(path: Path) -> str:
    """With plain line ends, and no byte-order mark."""
    try:
        check_regular_file(path)
        with path.open("rb") as stream:
            data = stream.read(min(path.stat().st_size, limits.FILE_BYTES + 1))
    except (OSError, ValueError) as error:
        raise HanibalError(f"Cannot read it: {reason_of(error)}. Check the path.") from None
    if len(data) > limits.FILE_BYTES:
        raise HanibalError(f"It is larger than {limits.FILE_BYTES >> 20} MB. Use lighter meshes in it.")
    return _decode(data).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_document(path: Path) -> Document:
    return parse_document(read_text(path))


def parse_document(text: str) -> Document:
    if not is_json(text) and _LONG_KEY.search(text):
        raise HanibalError(_TOO_DEEP)
    try:
        document = (
            json.loads(text, object_pairs_hook=_without_repeats) if is_json(text) else tomllib.loads(text)
        )
    except HanibalError:
        raise
    except RecursionError:
        raise HanibalError(_TOO_DEEP) from None
    except ValueError as error:
        raise HanibalError(f"Syntax error: {error}. {_remedy(text, str(error))}") from None
    _check_nesting(document)
    return document


def is_json(text: str) -> bool:
    """It starts with a brace, which TOML cannot."""
    return text.lstrip().startswith("{")


def check_suffix(path: PathLike) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise HanibalError(f"Cannot write to {path}. End its name in .toml or .json.")


def write_document(document: Document, path: PathLike) -> None:
    """As TOML or JSON, as the name says."""
    check_suffix(path)
    document = _with_relative_links(document, os.path.realpath(Path(path).parent))
    text = (toml_text if Path(path).suffix.lower() == ".toml" else _json_text)(document)
    with replacing(path) as stream:
        stream.write(text.encode(errors="replace"))


def _with_relative_links(value: Any, folder: str) -> Any:
    if isinstance(value, LinkedPath):
        is_on_its_drive = Path(value).drive.lower() == Path(folder).drive.lower()
        return Path(os.path.relpath(value, folder) if is_on_its_drive else value).as_posix()
    if isinstance(value, dict):
        return {key: _with_relative_links(part, folder) for key, part in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict | LinkedPath):
        return [_with_relative_links(part, folder) for part in value]
    return value


def _json_text(document: Document) -> str:
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def _decode(data: bytes) -> str:
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    if "\0" in data[:_SNIFFED].decode(encoding, "replace"):
        raise HanibalError("It is not UTF-8 text. Choose a TOML or JSON file, and save it as UTF-8.")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise HanibalError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def _remedy(text: str, fault: str) -> str:
    place = re.search(r"line (\d+),? column \d+(?: \(char \d+)?\)$", fault)
    if not place:
        return "Check that it is whole, and that its quotes and brackets are closed."
    line = text.split("\n")[int(place[1]) - 1].strip()
    remedy = next((remedy for slip, remedy in _SLIPS.items() if re.search(slip, line)), "Mend that line.")
    return f"{remedy} It reads: {line[:_MOST_SHOWN]}"


def _check_nesting(document: Document) -> None:
    level: list[Any] = [document]
    for _ in range(limits.NESTING):
        parts = (part for each in level for part in (each.values() if isinstance(each, dict) else each))
        level = [part for part in parts if isinstance(part, dict | list)]
    if level:
        raise HanibalError(_TOO_DEEP)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    table: Document = {}
    for key, value in pairs:
        if key in table:
            raise HanibalError(f'"{key}" is given twice in one table. Keep one.')
        table[key] = value
    return table

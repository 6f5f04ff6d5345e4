"""Reads TOML and JSON files into plain documents (nested dicts and lists), and writes them."""

import io
import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ...base import limits
from ...base.errors import HanibalError
from ...base.files import PathLike, atomic_write, check_regular_file, open_error_reason
from .toml_layout import toml_text

Document: TypeAlias = dict[str, Any]
Value = TypeVar("Value")

SUFFIXES = (".toml", ".json")

_MAX_QUOTED = 100  # characters of a faulty line
# Patterns of common mistakes on a line with a syntax error, and the remedy for each.
_COMMON_MISTAKES = {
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
    """The absolute path of a linked file. It is written relative to the folder of the scene file."""

    __slots__ = ()


def without_empty(**values: object) -> Document:
    """Returns a table of the keyword arguments, without those that are None or empty."""
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}


def none_if_default(value: Value, default: object) -> Value | None:
    """Returns the value, or None if it is the default, so that it is left out of the file."""
    return None if value == default else value


def one_or_list(texts: tuple[str, ...]) -> str | list[str]:
    return texts[0] if len(texts) == 1 else list(texts)


def read_text(path: Path) -> str:
    """Returns the text of a UTF-8 or UTF-16 file, with plain line ends and no byte-order mark."""
    try:
        check_regular_file(path)
        with path.open("rb") as stream:
            data = stream.read(min(path.stat().st_size, limits.FILE_BYTES + 1))
    except (OSError, ValueError) as error:
        raise HanibalError(f"Cannot read it: {open_error_reason(error)}. Check the path.") from None
    if len(data) > limits.FILE_BYTES:
        raise HanibalError(f"It is larger than {limits.FILE_BYTES >> 20} MB. Use lighter meshes in it.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HanibalError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def read_document(path: Path) -> Document:
    return parse_document(read_text(path))


def parse_document(text: str) -> Document:
    """Parses JSON or TOML, whichever the text is. A syntax error is raised with a remedy."""
    if not is_json(text) and _LONG_KEY.search(text):
        raise HanibalError(_TOO_DEEP)
    try:
        document = (
            json.loads(text, object_pairs_hook=_dict_refusing_duplicates)
            if is_json(text)
            else tomllib.loads(text)
        )
    except HanibalError:
        raise
    except RecursionError:
        raise HanibalError(_TOO_DEEP) from None
    except ValueError as error:
        raise HanibalError(f"Syntax error: {error}. {_syntax_remedy(text, str(error))}") from None
    _check_nesting(document)
    return document


def is_json(text: str) -> bool:
    """Tells JSON from TOML: it starts with a brace, which TOML cannot."""
    return text.lstrip().startswith("{")


def check_suffix(path: PathLike) -> None:
    """Refuses a path to write to unless it ends in .toml or .json."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise HanibalError(f"Cannot write to {path}. End its name in .toml or .json.")


def write_document(document: Document, path: PathLike) -> None:
    """Writes a document as TOML or JSON, according to the path's suffix."""
    check_suffix(path)
    document = _with_relative_links(document, os.path.realpath(Path(path).parent))
    is_toml = Path(path).suffix.lower() == ".toml"
    text = toml_text(document) if is_toml else json.dumps(document, ensure_ascii=False, indent=1) + "\n"
    with atomic_write(path) as stream:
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


def _syntax_remedy(text: str, fault: str) -> str:
    location = re.search(r"line (\d+),? column \d+(?: \(char \d+)?\)$", fault)
    if not location:
        return "Check that it is whole, and that its quotes and brackets are closed."
    line = text.split("\n")[int(location[1]) - 1].strip()
    remedies = (remedy for pattern, remedy in _COMMON_MISTAKES.items() if re.search(pattern, line))
    return f"{next(remedies, 'Mend that line.')} It reads: {line[:_MAX_QUOTED]}"


def _check_nesting(document: Document) -> None:
    level: list[Any] = [document]
    for _ in range(limits.NESTING):
        contents = (container.values() if isinstance(container, dict) else container for container in level)
        level = [part for parts in contents for part in parts if isinstance(part, dict | list)]
    if level:
        raise HanibalError(_TOO_DEEP)


def _dict_refusing_duplicates(pairs: list[tuple[str, Any]]) -> Document:
    table: Document = {}
    for key, value in pairs:
        if key in table:
            raise HanibalError(f'"{key}" is given twice in one table. Keep one.')
        table[key] = value
    return table

"""Writes a document as TOML that is laid out for people to edit."""

from collections.abc import Mapping
from typing import Any

_LONGEST_LINE = 100
_INLINE_TABLES = ("properties", "shared", "terms", "genes", "inhibits", "goals")
_NAMED_TABLES = (
    "brain",
    "state",
    "goal",
    "behaviour",
    "step",
    "input",
    "output",
    "character",
    "clip",
    "part",
)


def toml_text(document: Mapping[str, Any]) -> str:
    import tomlkit  # Slow to import, and needed only for writing.

    def inline(value: Any) -> Any:
        if isinstance(value, Mapping):
            table = tomlkit.inline_table()
            table.update({key: inline(part) for key, part in value.items()})
            return table
        if isinstance(value, str) and "\n" in value and not value.startswith("\n") and "\r" not in value:
            return tomlkit.string(value, multiline=True)
        return value

    def one_key_per_line(values: Mapping[str, Any]) -> Any:
        table = tomlkit.table()
        table.update({key: inline(value) for key, value in values.items()})
        return table

    def section(values: Mapping[str, Any], *, holds_names: bool = False) -> Any:
        table = tomlkit.table()
        for key, value in values.items():
            if key in _INLINE_TABLES and isinstance(value, Mapping) and not holds_names:
                # Too many for one line, they get a line each.
                table[key] = inline(value) if len(str(value)) < _LONGEST_LINE else one_key_per_line(value)
            elif isinstance(value, Mapping):
                table[key] = section(value, holds_names=not holds_names and key in _NAMED_TABLES)
            elif isinstance(value, list) and value and isinstance(value[0], Mapping):
                table[key] = tomlkit.aot()
                table[key].extend(map(section, value))
            else:
                table[key] = inline(value)
                if isinstance(value, list) and value and isinstance(value[0], list):
                    table[key].multiline(len(str(value)) > _LONGEST_LINE)
        return table

    return tomlkit.dumps(section(document))

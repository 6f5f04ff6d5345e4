"""Finds the clips that code plays with `play`, since characters must be given them before a bake."""

import ast
import dataclasses
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress

_TEXT = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
# Comments and other texts are matched too, so that a call inside one is passed over.
_CALL = re.compile(rf"\bplay[\s(]*\(\s*({_TEXT})|{_TEXT}|#.*")


def clips_played_in(part: object) -> Iterator[str]:
    """Yields the clips that are played by a text of code, or by any code in a model or a document."""
    for code in _texts_in(part):
        for quoted in filter(None, _CALL.findall(code) if "play" in code else ()):
            # The check of the code reports a faulty escape.
            name = ""
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                name = ast.literal_eval(quoted)
            yield from filter(None, [name])


def is_called_in(part: object, function: str) -> bool:
    """Returns whether any code in a model or a document calls a function whose name matches a pattern."""
    call = re.compile(rf"^[^#\n]*\b{function}\s*\(", re.MULTILINE)
    return any("(" in code and call.search(code) for code in _texts_in(part))


def _texts_in(part: object) -> Iterator[str]:
    """Yields every text in a model or a document that may be code."""
    if isinstance(part, str):
        yield part
    elif dataclasses.is_dataclass(part):
        yield from _texts_in(vars(part))
    elif isinstance(part, Mapping):
        yield from _texts_in([value for key, value in part.items() if key not in ("note", "properties")])
    elif isinstance(part, list | tuple):
        for each in part:
            yield from _texts_in(each)

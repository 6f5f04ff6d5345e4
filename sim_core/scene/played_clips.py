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
    if isinstance(part, str):
        for quoted in filter(None, _CALL.findall(part) if "play" in part else ()):
            # The check of the code reports a faulty escape.
            name = ""
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                name = ast.literal_eval(quoted)
            yield from filter(None, [name])
    elif dataclasses.is_dataclass(part):
        yield from clips_played_in(vars(part))
    elif isinstance(part, Mapping):
        yield from clips_played_in(
            [value for key, value in part.items() if key not in ("note", "properties")]
        )
    elif isinstance(part, list | tuple):
        for each in part:
            yield from clips_played_in(each)

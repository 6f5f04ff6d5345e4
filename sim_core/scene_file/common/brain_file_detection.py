"""Tells a faulty brain file, which an error may quote, from some other file, which it may not."""

import re

from ...scene.model import FORMAT

# In TOML or JSON: a table of states, goals, behaviours, rules or emitters; and a key that such a table has.
_TABLE = re.compile(r"""\b(?:state|goal|behaviour|rule|emitter)(?:\.|\]|["']?[ \t]*[=:]\s{0,99}[{\[])""")
_KEY = re.compile(
    r"""\b(?:perform|enter|leave|transition|clip|brain|goal|when|until|stop)(?:\]\]|["']?[ \t]*[=:])"""
)
_HEADER = re.compile(r"^[ \t]*\[(?:\[state\]|(?:state|goal|behaviour)\.)", re.MULTILINE)
_NESTED_IN_JSON = re.compile(r'"(?:state|goal|behaviour)"\s{0,99}:\s{0,99}\{[^{}]{0,200}\{')
_FORMAT = re.compile(r"""^[{ \t"]*format"?[ \t]*[=:][ \t]*([0-9]{1,3})\b""", re.MULTILINE)


def looks_like_a_brain(text: str, *, is_outside: bool) -> bool:
    """Tells by its tables and keys. A file outside the scene's folder has to show both."""
    if not text.strip() or (_TABLE.search(text) and _KEY.search(text)):
        return True
    is_newer = (found := _FORMAT.search(text)) and int(found[1]) > FORMAT
    return not is_outside and bool(is_newer or _HEADER.search(text) or _NESTED_IN_JSON.search(text))

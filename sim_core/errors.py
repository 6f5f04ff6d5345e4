"""The one error that users see, and the help that goes with an unknown name."""

import difflib
from collections.abc import Iterable

_LISTED_NAMES = 14


class HanibalError(ValueError):
    """Bad input. The message names what is at fault and how to mend it."""


def suggestion(unknown: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = sorted(known)
    by_folded_name = {name.casefold(): name for name in names}
    near = difflib.get_close_matches(unknown[:200].casefold(), by_folded_name, n=1)
    if near:
        return f'Did you mean "{by_folded_name[near[0]]}"?'
    if not names:
        return "None is defined yet: add it first."
    more = ", ..." if len(names) > _LISTED_NAMES else ""
    return f"Choose from: {', '.join(names[:_LISTED_NAMES])}{more}."

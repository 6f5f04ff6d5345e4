"""Turns the artist's names into USD identifiers."""

import re
import unicodedata


class UniqueNames:
    """Hands out identifiers that are valid in every version of USD, each once."""

    def __init__(self, *taken: str) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def new(self, text: str) -> str:
        """Returns an unused identifier that resembles the text, with a number added if need be."""
        letters = "".join(
            char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char)
        )
        name = stem = re.sub(r"^(?=\d|$)", "_", re.sub(r"[^A-Za-z0-9_]+", "_", letters))
        while name in self._uses:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self._uses[name] = 1
        return name

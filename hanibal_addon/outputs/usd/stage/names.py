"""The artist's names as USD's identifiers."""

import re
import unicodedata


class Names:
    """Hands out identifiers that are valid in every version of USD, each once."""

    def __init__(self, *taken: str) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def new(self, text: str) -> str:
        letters = "".join(
            each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)
        )
        name = stem = re.sub(r"^(?=\d|$)", "_", re.sub(r"[^A-Za-z0-9_]+", "_", letters))
        while name in self._uses:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self._uses[name] = 1
        return name

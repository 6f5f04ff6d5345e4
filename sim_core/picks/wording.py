"""The words, units and first values with which a function is shown: its own, or else from its signature."""

import functools
import re
from typing import NamedTuple

from ..base.values import Type
from ..language.registry import BUILT_IN, Feature
from . import built_in_wording as built_in

_FIELD = re.compile(r"\{([\w|]+)\}")


class FieldWording(NamedTuple):
    before: str  # the words in front of the field
    after: str
    unit: str
    default: str  # code; empty if the artist has to choose


class Wording(NamedTuple):
    head: str  # the words that are picked from a list
    fields: tuple[FieldWording, ...]  # one for each parameter
    unit: str  # of the result
    has_subject: bool  # its first field comes before its head, as in "… is a place"

    @property
    def label(self) -> str:
        """The entry in a list, with dots for each field, such as "Go to … at …"."""
        words = [" ".join(filter(None, (field.before, "…", field.after))) for field in self.fields]
        words.insert(self.has_subject, self.head)
        return capitalised(" ".join(words))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def plain_words(name: str) -> str:
    """Returns a name of the code as words, such as "sight range"."""
    return name.replace("_", " ").strip() or name


@functools.lru_cache(maxsize=1024)
def wording_of(feature: Feature) -> Wording:
    """Returns a function's wording. A parameter that its label leaves out follows under its own name."""
    name, is_ours, shown = feature.name, feature.origin == BUILT_IN, feature.shown
    labels = built_in.LABELS if is_ours else {}
    label = shown.label or labels.get(f"{name}/{len(feature.parameters)}") or labels.get(name, "")
    head, *pieces = (piece.strip() for piece in _FIELD.split(label))
    has_subject = not head and bool(pieces and pieces[1]) and pieces[0] == feature.parameters[0].name
    if has_subject:
        head, pieces[1] = pieces[1], ""
    words: dict[str, tuple[str, str]] = {}
    for index in range(0, len(pieces), 2):
        around = pieces[index - 1] if index else "", pieces[-1] if index == len(pieces) - 2 else ""
        words |= dict.fromkeys(pieces[index].split("|"), around)
    units = built_in.UNITS | dict(shown.units)
    fields = []
    for parameter in feature.parameters:
        key, kind = parameter.name, parameter.type
        own = built_in.FUNCTION_DEFAULTS.get(name, {}) if is_ours else {}
        usual = built_in.NUMBER_DEFAULTS.get(key) if kind is Type.NUMBER else None
        default = (own | dict(shown.defaults)).get(key) or usual or built_in.TYPE_DEFAULTS.get(kind, "")
        fields.append(FieldWording(*words.get(key, (plain_words(key), "")), units.get(key, ""), default))
    head = head or plain_words(name)
    unit = built_in.RESULT_UNITS.get(name, "") if is_ours else ""
    is_sentence = feature.result is Type.NOTHING and not has_subject
    return Wording(capitalised(head) if is_sentence else head, tuple(fields), unit, has_subject)

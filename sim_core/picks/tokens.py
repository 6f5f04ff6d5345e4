"""Turns a line's picks into the words and fields that show it, and fits those into rows."""

import enum
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..base.values import Type
from .syntax import Kind, Path, Pick, value_of, write_pick
from .vocabulary import Field, Vocabulary
from .wording import plain_words, wording_of

# In the pixels of an interface that is not scaled.
BUTTON_WIDTH, INDENT_WIDTH = 20, 12
_PADDING, _NUMBER_WIDTH = 14, 54
_LETTER_WIDTHS = {
    **dict.fromkeys("ijlI.,:;'()| ", 3.2),
    **dict.fromkeys("frt_", 4.6),
    **dict.fromkeys("mwMW…→", 10.2),
}

FIELD_UNITS = ("m", "m/s", "s", "°", "rad")  # A number's field shows these. Any other follows it as words.
OPERATOR_WORDS = {
    **{"<=": "≤", ">=": "≥", "==": "is", "!=": "is not", "*": "×", "/": "÷", "-": "−"},  # noqa: RUF001
    **{"=": "to", "+=": "up by", "-=": "down by", "*=": "× by", "/=": "÷ by"},  # noqa: RUF001
}
KEYWORD_WORDS = {"True": "yes", "False": "no", "None": "nobody", "other": "the other"}
_BRANCH_WORDS = {"if": "If", "elif": "Otherwise if", "else": "Otherwise"}
_SUMS = (Kind.ARITHMETIC, Kind.CONDITIONAL)


class Widget(enum.Enum):
    WORDS = enum.auto()  # which cannot be changed
    LIST = enum.auto()  # a button that opens a list
    KEYWORD = enum.auto()  # the same, for the small words between values
    EMPTY = enum.auto()  # the same, for a field that has yet to be filled
    NUMBER = enum.auto()
    TEXT = enum.auto()
    FORMULA = enum.auto()


_BINDING = (Widget.WORDS, Widget.KEYWORD)  # A row does not end with one of these.


class Token(NamedTuple):
    widget: Widget
    text: str
    path: Path = ()
    unit: str = ""
    has_eyedropper: bool = False
    starts_row: int = 0  # if not 0, it begins a row that is indented by so many steps

    @property
    def width(self) -> float:
        """The width at which it can be read, with the buttons that go with it."""
        letters = text_width(self.text)
        if self.widget in (Widget.WORDS, Widget.KEYWORD):
            return letters + _PADDING * 0.8
        if self.widget in (Widget.NUMBER, Widget.TEXT, Widget.FORMULA):
            return max(letters + 2 * _PADDING, _NUMBER_WIDTH) + BUTTON_WIDTH
        return letters + _PADDING + BUTTON_WIDTH * self.has_eyedropper


class Row(NamedTuple):
    indent: int  # in steps
    tokens: list[Token]


@functools.lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """Estimates the width of a text in Blender's font."""
    return sum(_LETTER_WIDTHS.get(letter, 7.8 if letter.isupper() else 6.7) for letter in text)


def shortened(text: str, width: float) -> str:
    """Returns as much of the start of a text as fits in this width. Blender would cut out its middle."""
    if text_width(text) <= width:
        return text
    ends = itertools.accumulate(map(text_width, text), initial=text_width("…"))
    return text[: max(sum(end <= width for end in ends) - 1, 1)].rstrip() + "…"


def is_formula(pick: Pick) -> bool:
    """Returns whether a pick is arithmetic that reads best as typed: over two steps, or two with brackets."""
    steps = sum(each.kind in _SUMS for part in pick.parts for each in part.walk())
    if steps == 1 and pick.kind is Kind.ARITHMETIC:
        return "(" in write_pick(pick) or all(part.kind is not Kind.ARITHMETIC for part in pick.parts)
    return steps > 0 and pick.kind in (*_SUMS, Kind.SIGN)


@functools.lru_cache(maxsize=4096)
def field_paths(pick: Pick) -> tuple[Path, ...]:
    """Returns the paths of the constants, names and formulas that show in a line, from left to right."""
    if not pick.parts or is_formula(pick):
        return () if pick.kind is Kind.OPERATOR else ((),)
    return tuple((index, *path) for index, part in enumerate(pick.parts) for path in field_paths(part))


def tokens_of(pick: Pick, field: Field, vocabulary: Vocabulary) -> list[Token]:
    """Returns the words and fields that show a line, from left to right."""
    return list(_Reading(vocabulary).tokens(pick, field, (), 1))


def sentence(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens).replace("( ", "(").replace(" )", ")")


def wrapped(tokens: Sequence[Token], width: float) -> list[Row]:
    """Fits tokens into rows. Words stay with the field that they lead to, and later rows are indented."""
    groups: list[list[Token]] = []
    for token in tokens:
        last = groups[-1][-1] if groups else None
        follows_words = last is not None and last.widget in _BINDING and last.text != ")"
        is_joined = follows_words or token[:2] == (Widget.WORDS, ")")
        if groups and is_joined and not token.starts_row and token.widget is not Widget.FORMULA:
            groups[-1].append(token)
        else:
            groups.append([token])
    rows, room, indent = [Row(0, [])], width, 1
    for group in groups:
        needed, forced = sum(token.width for token in group), group[0].starts_row
        if rows[-1].tokens and (forced or needed > room):
            rows.append(Row(forced - 1 if forced else indent, []))
            room, indent = width - INDENT_WIDTH * rows[-1].indent, forced or indent
        rows[-1].tokens.extend(group)
        room -= needed
    return rows


class _Reading:
    """Makes the tokens of picks. `depth` says how far the rows that "and" and "or" begin are indented."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def tokens(self, pick: Pick, field: Field, path: Path, depth: int) -> Iterator[Token]:
        if not pick.parts and pick.kind not in (Kind.CALL, Kind.BRANCH):
            yield self._leaf(pick, field, path)
            yield from _words(field.unit * (pick.kind is Kind.NUMBER and field.unit not in FIELD_UNITS))
            return
        if is_formula(pick):
            yield Token(Widget.FORMULA, write_pick(pick), path)
            return
        fields = self._vocabulary.fields_of(pick, field)

        def part(index: int, deeper: int = 1) -> Iterator[Token]:
            is_enclosed = _needs_brackets(pick, index)
            yield from _words("(" * is_enclosed)
            yield from self.tokens(pick.parts[index], fields[index], (*path, index), depth + deeper)
            yield from _words(")" * is_enclosed)

        def head(text: str, starts_row: int = 0) -> Token:
            widget = Widget.LIST if pick.kind in (Kind.CALL, Kind.ATTRIBUTE) else Widget.KEYWORD
            return Token(widget, text, path, starts_row=starts_row)

        match pick.kind:
            case Kind.CALL:
                feature = self._vocabulary.feature_of(pick)
                wording = wording_of(feature) if feature else None
                first = int(wording.has_subject) if wording else 0
                yield from part(0) if first else ()
                yield head(wording.head if wording else plain_words(pick.value))
                for index in range(first, len(pick.parts)):
                    yield from _words(wording.fields[index].before if wording else "")
                    yield from part(index)
                    yield from _words(wording.fields[index].after if wording else "")
                if feature and feature.result is Type.ENTITY and field.types == (Type.BOOLEAN,):
                    yield from _words("exists")
            case Kind.ATTRIBUTE if all(each.kind in (Kind.ATTRIBUTE, Kind.NAME) for each in pick.walk()):
                yield head("'s ".join(each.value for each in reversed(list(pick.walk()))))
            case Kind.ATTRIBUTE:
                yield head(f"{plain_words(pick.value)} of")
                yield from part(0)
            case Kind.LOGIC:
                for index in range(len(pick.parts)):
                    yield from [head(pick.value, depth)] * (index > 0)
                    yield from part(index)
            case Kind.NOT | Kind.SIGN:
                yield head({"": "not", "-": "minus", "+": "plus"}[pick.value])
                yield from part(0)
            case Kind.CONDITIONAL:
                yield from (*part(0), head("if"), *part(1), *_words("otherwise"), *part(2))
            case Kind.BRANCH:
                yield head(_BRANCH_WORDS[pick.value])
                for index in range(len(pick.parts)):
                    yield from [Token(Widget.WORDS, "then", starts_row=depth + 1)] * index
                    yield from part(index)
            case _:
                yield from [head("Set")] * (pick.kind is Kind.ASSIGNMENT)
                for index in range(len(pick.parts)):
                    yield from part(index)

    def _leaf(self, pick: Pick, field: Field, path: Path) -> Token:
        text, takes_object = pick.value, field.takes_name and field.types[0] not in (Type.STATE, Type.CLIP)
        match pick.kind:
            case Kind.NUMBER:
                unit = field.unit * (field.unit in FIELD_UNITS)
                return Token(Widget.NUMBER, f"{value_of(pick):g} {unit}".strip(), path, unit)
            case Kind.TEXT if field.takes_name:
                text = self._vocabulary.renamed.get(field.types[0], {}).get(text, text)
            case Kind.TEXT if not field.choices:
                return Token(Widget.TEXT, text, path)
            case Kind.NOTE:
                return Token(Widget.TEXT, text, path)
            case Kind.EMPTY:
                return Token(Widget.EMPTY, f"which {field.name}?", path, has_eyedropper=takes_object)
            case Kind.OPERATOR:
                return Token(Widget.KEYWORD, OPERATOR_WORDS.get(text, text), path)
            case Kind.NAME:
                takes_object &= text in ("goal", "None")
                variable = self._vocabulary.feature_of(pick)
                is_somebody = field.types == (Type.BOOLEAN,) and self._vocabulary.type_of(pick) is Type.ENTITY
                text = wording_of(variable).head if variable else KEYWORD_WORDS.get(text, text)
                text = "has " * is_somebody + text
            case Kind.PASS:
                text = "Do nothing"
            case Kind.BLANK:
                return Token(Widget.KEYWORD, "always" if field.types[0] is Type.BOOLEAN else "…", path)
            case Kind.CODE:
                return Token(Widget.FORMULA, text, path)
        return Token(Widget.LIST, text, path, has_eyedropper=takes_object)


def _words(text: str) -> list[Token]:
    return [Token(Widget.WORDS, text)] if text else []


def _needs_brackets(pick: Pick, index: int) -> bool:
    """Returns whether the words of a part could be taken to end elsewhere than they do."""
    part = pick.parts[index]
    if is_formula(part) or pick.kind in (Kind.BRANCH, Kind.ASSIGNMENT):
        return False
    if part.kind in (Kind.LOGIC, Kind.CONDITIONAL):
        return True
    if part.kind in (Kind.COMPARISON, Kind.NOT):
        return pick.kind not in (Kind.LOGIC, Kind.CALL, Kind.CONDITIONAL)
    is_followed = index < len(pick.parts) - 1 and pick.kind is not Kind.LOGIC
    if part.kind is Kind.CALL and is_followed:
        is_plain = len(part.parts) < 2 and all(each.kind is not Kind.ARITHMETIC for each in part.walk())
        return bool(part.parts) and (pick.kind is Kind.ARITHMETIC or not is_plain)
    return part.kind is Kind.ARITHMETIC and pick.kind is Kind.ATTRIBUTE

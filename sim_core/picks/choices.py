"""The entries of the editor's lists: all that can be picked for a field, and what each makes of the line."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ..base.values import NAME_TYPES, Property, Type
from ..language.registry import Feature
from .built_in_wording import EVERYDAY
from .syntax import EMPTY, Kind, Path, Pick, number, operator, read_expression
from .tokens import KEYWORD_WORDS, OPERATOR_WORDS
from .vocabulary import ANY_VALUE, Field, Vocabulary, constant_for
from .wording import capitalised, wording_of

_COMPARISONS = {
    **{"<": "is less than", "<=": "is at most", ">": "is more than", ">=": "is at least"},
    **{"==": "is", "!=": "is not"},
}
_ARITHMETIC = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
_CHANGES = {"=": "to", "+=": "up by", "-=": "down by", "*=": "multiplied by", "/=": "divided by"}
_LOGIC = {"and": "Hold only when all the conditions do", "or": "Hold when any of the conditions does"}
_PHYSICAL = ("position", "velocity", "heading", "forward", "matrix", "state_time", "state_ticks")
_ORDERED = (Type.NUMBER, Type.NOTHING)  # NOTHING stands for a type that cannot be told


class Choice(NamedTuple):
    section: str
    label: str
    help: str
    pick: Pick  # the whole line, once this is chosen
    needs: tuple[str, ...] = ()  # senses or bodies, of which the agent must have one


def choices_for(line: Pick, root: Field, path: Path, vocabulary: Vocabulary) -> list[Choice]:
    """Returns all that can be picked at a path of a line that stands in the field `root`."""
    return list(_Chooser(line, root, path, vocabulary).choices())


class _Chooser:
    def __init__(self, line: Pick, root: Field, path: Path, vocabulary: Vocabulary) -> None:
        self._line, self._root, self._path, self._vocabulary = line, root, path, vocabulary
        self._old, self._field = line.at(path), vocabulary.field_at(line, root, path)
        self._parent = line.at(path[:-1]) if path else EMPTY
        self._has_value = self._old.kind not in (Kind.EMPTY, Kind.BLANK)

    def choices(self) -> Iterator[Choice]:
        old, field = self._old, self._field
        if old.kind is Kind.OPERATOR:
            yield from self._operators()
        elif old.kind is Kind.ATTRIBUTE and field.is_target:
            yield from itertools.chain(self._attributes(), self._targets())
        elif field.is_target:
            yield from self._targets()
        elif old.kind in (Kind.LOGIC, Kind.NOT):
            yield from self._logic()
        elif old.kind is not Kind.BRANCH:
            functions = list(self._functions())
            yield from (each for each in functions if each.section in ("Its Other Forms", "Everyday"))
            if field.types[0] is Type.NOTHING:
                yield from self._statements()
            else:
                yield from itertools.chain(self._attributes(), self._constants(), self._names())
                yield from itertools.chain(self._logic(), self._arithmetic(), self._properties())
            yield from (each for each in functions if each.section not in ("Its Other Forms", "Everyday"))

    def _choice(self, section: str, label: str, help: str, new: Pick, needs: tuple[str, ...] = ()) -> Choice:
        """Returns an entry that puts a pick in the field. What it is set or compared to is made to fit it."""
        line, path, parent = self._line.replaced(self._path, new), self._path, self._parent
        if parent.kind in (Kind.ASSIGNMENT, Kind.COMPARISON) and path[-1] == 0:
            declared, (_, symbol, value, *_) = self._vocabulary.declaration_of(new), parent.parts
            is_same = declared.type is self._vocabulary.type_of(self._old) and not declared.choices
            if declared.type in ANY_VALUE and not is_same:
                plain = "=" if parent.kind is Kind.ASSIGNMENT else "=="
                symbol = symbol if declared.type is Type.NUMBER else operator(plain)
                fits = declared.type is Type.NUMBER and self._vocabulary.type_of(value) is Type.NUMBER
                parts = new, symbol, value if fits else constant_for(declared)
                line = line.replaced(path[:-1], parent._replace(parts=parts))
        return Choice(section, label, help, line, needs)

    def _takes(self, kind: Type) -> bool:
        return kind in self._field.types or (kind is Type.ENTITY and self._field.types == (Type.BOOLEAN,))

    def _operators(self) -> Iterator[Choice]:
        parent = self._parent
        kind = self._vocabulary.type_of(parent.parts[0])
        if parent.kind is Kind.ASSIGNMENT:
            words = _CHANGES if kind in (*_ORDERED, Type.VECTOR) else {"=": "to"}
        elif parent.kind is Kind.COMPARISON:
            words = _COMPARISONS if kind in _ORDERED else {"==": "is", "!=": "is not"}
        else:
            words = _ARITHMETIC
        for symbol, label in words.items():
            line, path = self._line.replaced(self._path, operator(symbol)), self._path
            # A vector is added to a vector, and multiplied by a number.
            is_sum = symbol[0] in "+-="
            if Type.VECTOR in map(self._vocabulary.type_of, parent.parts[::2]):
                if kind is not Type.VECTOR and symbol != "*":
                    continue
                if kind is Type.VECTOR and is_sum != (self._vocabulary.type_of(parent.parts[2]) is kind):
                    line = line.replaced(
                        (*path[:-1], 2), read_expression("vector(0, 0, 0)" if is_sum else "1")
                    )
            yield Choice("", capitalised(label), f"In code, {symbol}", line)
        if parent.kind is Kind.ARITHMETIC and kind is self._vocabulary.type_of(parent):
            line = self._line.replaced(self._path[:-1], parent.parts[0])
            yield Choice("", "Only the First Value", "Remove the operator and the value after it", line)
        elif parent.kind is Kind.COMPARISON:
            yield from choices_for(self._line, self._root, self._path[:-1], self._vocabulary)

    def _statements(self) -> Iterator[Choice]:
        numbers = [name for name, each in self._vocabulary.properties.items() if each.type is Type.NUMBER]
        name = "speed" if "speed" in numbers else next(iter(self._vocabulary.properties), "")
        if name:
            target, value = Pick(Kind.NAME, name), constant_for(self._vocabulary.properties[name])
            setting = Pick(Kind.ASSIGNMENT, "", (target, operator("="), value))
            yield self._choice("Logic", "Set a Property", "Give it a value, or raise or lower it", setting)
        if not self._path:
            branch = Pick(Kind.BRANCH, "if", (EMPTY,))
            yield self._choice("Logic", "If …", "Do the lines below it only while a condition holds", branch)
        if self._old.kind is Kind.BLANK:
            yield self._choice("Logic", "Note", "A remark, which does nothing", Pick(Kind.NOTE))

    def _targets(self) -> Iterator[Choice]:
        for name, declared in self._vocabulary.properties.items():
            yield self._choice("Properties", name, _help_of(declared), Pick(Kind.NAME, name))
        if self._old.kind is Kind.NAME:
            theirs = Pick(Kind.ATTRIBUTE, self._old.value, (EMPTY,))
            yield self._choice("Others", "A Property of …", "Change another's, when the tick ends", theirs)

    def _known_attributes(self) -> dict[str, Property]:
        """Returns the properties that can be read of another, and that suit the field."""
        vocabulary = self._vocabulary
        physical = () if self._field.is_target else _PHYSICAL
        known = {name: vocabulary.declaration_of(Pick(Kind.NAME, name)) for name in physical}
        known |= {name: each for name, each in vocabulary.properties.items() if not each.hidden}
        return {
            name: each
            for name, each in (known | dict(vocabulary.attributes)).items()
            if self._takes(each.type)
        }

    def _attributes(self) -> Iterator[Choice]:
        old = self._old
        if old.kind is Kind.ATTRIBUTE:
            is_part = self._vocabulary.type_of(old.parts[0]) is Type.VECTOR
            known = dict.fromkeys("xyz", Property(Type.NUMBER, 0.0)) if is_part else self._known_attributes()
            for name, declared in known.items():
                yield self._choice("Which Property", name, _help_of(declared), old._replace(value=name))
            if not is_part:
                yield self._choice(
                    "Whose", "Of Another …", "Choose whose it is", old._replace(parts=(EMPTY,))
                )

    def _constants(self) -> Iterator[Choice]:
        field = self._field
        if Type.NUMBER in field.types and self._old.kind is not Kind.NUMBER:
            declared = self._vocabulary.declaration_of(self._old)
            value = constant_for(declared) if declared.type is Type.NUMBER and declared.default else number(1)
            yield self._choice("Values", "A Number", "A number that you type or drag", value)
        for text in field.choices:
            yield self._choice("Values", text, "One of the texts that it can hold", Pick(Kind.TEXT, text))
        if Type.TEXT in field.types and not field.choices:
            yield self._choice("Values", "A Text", "A text that you type", Pick(Kind.TEXT))
        keywords = {"True": "Always true", "False": "Never true"} if Type.BOOLEAN in field.types else {}
        if Type.ENTITY in field.types:
            keywords |= {"None": "No object or agent", "world": "The world, which has properties of its own"}
            keywords |= (
                {"brain": "This brain, which holds the shared properties"}
                if self._vocabulary.is_agent
                else {}
            )
            keywords |= {"other": "Each neighbour in turn"} if field.has_other else {}
        for name, help in keywords.items():
            yield self._choice(
                "Values", capitalised(KEYWORD_WORDS.get(name, name)), help, Pick(Kind.NAME, name)
            )

    def _names(self) -> Iterator[Choice]:
        field = self._field
        is_compared = self._parent.kind is Kind.COMPARISON and self._path[-1] == 0
        for kind in (Type.ENTITY, *NAME_TYPES) if field.types != ANY_VALUE and not is_compared else ():
            section = "Objects" if kind is Type.ENTITY else f"{kind.value.replace('_', ' ').title()}s"
            names = self._vocabulary.places if field.takes_place else self._vocabulary.names.get(kind, ())
            for name in names if kind in field.types else ():
                yield self._choice(
                    section, name, f"{capitalised(kind.phrase)} of this name", Pick(Kind.TEXT, name)
                )

    def _logic(self) -> Iterator[Choice]:
        old, parent, path = self._old, self._parent, self._path
        if self._field.types != (Type.BOOLEAN,):
            return
        if old.kind is Kind.NOT:
            yield self._choice("Logic", "Without Not", "Hold when the condition does", old.parts[0])
        elif old.kind is Kind.LOGIC:
            other = "or" if old.value == "and" else "and"
            yield self._choice(
                "Logic", f"Change to {other.title()}", _LOGIC[other], old._replace(value=other)
            )
        else:
            names = (name for name, each in self._vocabulary.properties.items() if each.type is Type.NUMBER)
            operands = (read_expression(next(names, "time")), operator(">"), number(1))
            help = "Test a property, a distance or any other value"
            yield self._choice("Logic", "Compare Two Values", help, Pick(Kind.COMPARISON, "", operands))
        if not self._has_value:
            yield self._choice(
                "Logic", "Not …", "Hold when a condition does not", Pick(Kind.NOT, "", (EMPTY,))
            )
        elif Kind.NOT not in (old.kind, parent.kind):
            yield self._choice("Logic", "Not This", "Hold when this does not", Pick(Kind.NOT, "", (old,)))
        # A "not" belongs to its condition, so both are joined or removed together.
        if parent.kind is Kind.NOT:
            old, path = parent, path[:-1]
            parent = self._line.at(path[:-1]) if path else EMPTY
        for word, help in _LOGIC.items() if self._has_value else ():
            if parent[:2] == (Kind.LOGIC, word):
                parts = (*parent.parts[: path[-1] + 1], EMPTY, *parent.parts[path[-1] + 1 :])
                line = self._line.replaced(path[:-1], parent._replace(parts=parts))
            else:
                first = old.parts if old[:2] == (Kind.LOGIC, word) else (old,)
                line = self._line.replaced(path, Pick(Kind.LOGIC, word, (*first, EMPTY)))
            yield Choice("Logic", f"This {word.title()} …", help, line)
        if parent.kind is Kind.LOGIC:
            rest = (*parent.parts[: path[-1]], *parent.parts[path[-1] + 1 :])
            line = self._line.replaced(path[:-1], parent._replace(parts=rest) if rest[1:] else rest[0])
            yield Choice("Logic", "Remove This Condition", "Keep only the others", line)

    def _arithmetic(self) -> Iterator[Choice]:
        old, kind = self._old, self._vocabulary.type_of(self._old)
        for symbol, word in _ARITHMETIC.items() if kind in (Type.NUMBER, Type.VECTOR) else ():
            operand = read_expression("vector(0, 0, 0)" if kind is Type.VECTOR and symbol in "+-" else "1")
            new = Pick(Kind.ARITHMETIC, "", (old, operator(symbol), operand))
            help = f"This {OPERATOR_WORDS.get(symbol, symbol)} another value"
            yield self._choice("Arithmetic", f"This {word.title()} …", help, new)

    def _properties(self) -> Iterator[Choice]:
        for name, declared in self._vocabulary.properties.items():
            if self._takes(declared.type):
                yield self._choice("Properties", name, _help_of(declared), Pick(Kind.NAME, name))
        if known := self._known_attributes():
            theirs = read_expression(f"{'other' if self._field.has_other else '(...)'}.{next(iter(known))}")
            yield self._choice("Properties", "A Property of …", "Read it of an object or an agent", theirs)
        if Type.NUMBER in self._field.types:
            part = read_expression("position.z")
            yield self._choice("Properties", "A Part of a Vector", "Its x, y or z", part)

    def _functions(self) -> Iterator[Choice]:
        """Yields each function in its shortest form, and all the forms of the one that is there now."""
        vocabulary, field = self._vocabulary, self._field
        registry, present = vocabulary.registry, vocabulary.feature_of(self._old)
        variables = ([each] for name, each in registry.variables.items() if name not in vocabulary.properties)
        entries: list[tuple[float, str, Feature]] = []
        for overloads in (*variables, *registry.functions.values()):
            usable = sorted(filter(self._can_call, overloads), key=lambda each: Type.ENTITY not in each.types)
            # Forms that differ only in taking an object or a point read alike, and share an entry.
            forms = {wording_of(each).label: each for each in reversed(usable)}
            for index, each in enumerate(
                sorted(forms.values(), key=lambda each: (len(each.types), each.order))
            ):
                key = (each.name, len(each.types))
                if present and present.name == each.name and self._old.kind is Kind.CALL:
                    if wording_of(present).label != wording_of(each).label:
                        entries.append((-2, "Its Other Forms", each))
                elif key in EVERYDAY and each.result in field.types:
                    entries.append((EVERYDAY.index(key) / len(EVERYDAY) - 1, "Everyday", each))
                elif not index:
                    entries.append((each.order, each.topic, each))
        for _, section, each in sorted(entries, key=lambda entry: entry[0]):
            wording, new = wording_of(each), vocabulary.new_call(each, self._old)
            label = wording.label + " exists" * (
                each.result not in (*field.types, Type.NOTHING) and each.role != "action"
            )
            help = f"{each.help.replace('`', '')}\nIn code, {each.signature}".strip()
            yield self._choice(section, label, help, new, each.needs)

    def _can_call(self, feature: Feature) -> bool:
        field = self._field
        if feature.agents_only and not self._vocabulary.is_agent:
            return False
        if field.has_other and (feature.role == "action" or feature.loops_over_neighbours):
            return False
        if field.types[0] is Type.NOTHING:
            return feature.role == "action"
        is_always_somebody = feature.name in ("self", "entity")
        return feature.result in field.types if is_always_somebody else self._takes(feature.result)


def _help_of(declared: Property) -> str:
    return declared.note or f"A property that holds {declared.type.phrase}"

"""Reads and writes a brain's [fuzzy] table: its expert system. The rules' text is checked later."""

import itertools
from collections.abc import Mapping
from types import MappingProxyType

from ...base import limits
from ...base.values import BODY_PROPERTIES, Range
from ...scene.decision_models import ExpertSystem, FuzzyInput, FuzzyOutput, FuzzyRule, Membership
from ...scene.settings import settings_in
from ..common.properties import property_names
from ..common.settings import read_amount, read_settings, written_amount, written_settings
from ..common.table import Table, is_number
from ..common.text import Document, none_if_default, one_or_list, without_empty
from .states import read_list, read_location, read_named

_SHAPES = {3: (0.0, 1.0, 0.0), 4: (0.0, 1.0, 1.0, 0.0)}  # the degrees of a triangle and of a trapezoid
_HOW_TO_WRITE = "Write a triangle [0, 5, 10], a trapezoid [0, 4, 6, 10] or corners [[0, 1], [5, 0]]."
_DEFAULT_RANGE = Range(0.0, 1.0)


def read_expert(table: Table) -> ExpertSystem:
    table.allow_only("input", "output", "rule", *settings_in(ExpertSystem))
    inputs, outputs = (read_named(table, key, limits.VARIABLES) for key in ("input", "output"))
    return ExpertSystem(
        **read_settings(table, ExpertSystem),
        inputs=MappingProxyType({name: read_input(name, entry) for name, entry in inputs.items()}),
        outputs=MappingProxyType({name: read_output(name, entry) for name, entry in outputs.items()}),
        rules=tuple(map(_read_rule, read_list(table, "rule", limits.FUZZY_RULES))),
    )


def read_input(name: str, table: Table) -> FuzzyInput:
    property_names(Table({name: 0}, table.where))  # Refuses a name that code cannot use.
    table.allow_only("id", "value", "on", "range", "terms", "at")
    span = read_range(table, "range", _DEFAULT_RANGE)
    value, on = read_amount(table, "value", name), table.conditions("on")
    return FuzzyInput(value, on, span, _read_terms(table, span), read_location(table), table.text("id", ""))


def read_output(name: str, table: Table) -> FuzzyOutput:
    property_names(Table({name: 0}, table.where))
    if name in BODY_PROPERTIES:
        table.fail(f'every agent has a property "{name}". Rename the output, and assign it in code.')
    table.allow_only("id", "range", "terms", "threshold", "default", "at")
    span = read_range(table, "range", _DEFAULT_RANGE)
    terms = _read_terms(table, span)
    for term, corners in terms.items():
        if not _has_area(corners, span):
            table.fail(f'the term "{term}" has no width within the range, so it has no centre. Widen it.')
    threshold = table.number("threshold", span.min, least=span.min, most=span.max)
    default = table.number("default", span.min, least=span.min, most=span.max)
    return FuzzyOutput(span, terms, threshold, default, read_location(table), table.text("id", ""))


def read_range(table: Table, key: str, default: Range | None = None) -> Range:
    """Reads a range, written as two numbers with the lower first."""
    if default and key not in table:
        return default
    ends = table.numbers(key, most=limits.FUZZY_NUMBER).tolist()
    if len(ends) != 2 or ends[1] - ends[0] < 1e-9:
        table.fail(f'"{key}" must be two numbers, the lower first, such as [0, 1].')
    return Range(*ends)


def _read_terms(owner: Table, span: Range) -> Mapping[str, Membership]:
    table = owner.table("terms")
    if not 0 < len(list(table)) <= limits.TERMS:
        owner.fail(f'give it from 1 to {limits.TERMS} "terms", such as terms = {{ low = [0, 0, 1] }}.')
    terms = {name: _read_membership(table, name) for name in property_names(table)}
    for name, corners in terms.items():
        inside = [degree for value, degree in corners if span.min <= value <= span.max]
        if not any(inside) and not _has_area(corners, span):
            table.fail(f'"{name}" is 0 from {span.min:g} to {span.max:g}. Move it, or widen the "range".')
    return MappingProxyType(terms)


def _read_membership(table: Table, name: str) -> Membership:
    """Reads a term's membership function, written as a triangle, a trapezoid or a list of corners."""
    value = table[name]
    if not isinstance(value, list | tuple) or not 2 <= len(value) <= limits.TERM_CORNERS:
        table.fail(f'"{name}" must be a list of 2 to {limits.TERM_CORNERS} entries. {_HOW_TO_WRITE}')
    if all(map(is_number, value)) and len(value) in _SHAPES:
        positions = table.numbers(name, most=limits.FUZZY_NUMBER).tolist()
        corners = tuple(zip(positions, _SHAPES[len(value)], strict=True))
    elif all(isinstance(corner, list | tuple) and len(corner) == 2 for corner in value):
        flat = Table({name: [part for corner in value for part in corner]}, table.where)
        parts = flat.numbers(name, most=limits.FUZZY_NUMBER).tolist()
        corners = tuple(zip(parts[::2], parts[1::2], strict=True))
    else:
        table.fail(f'"{name}" is no membership function. {_HOW_TO_WRITE}')
    for (left, _), (right, _) in itertools.pairwise(corners):
        if right < left:
            table.fail(f'"{name}" goes back from {left:g} to {right:g}. Put its corners from left to right.')
    for _, degree in corners:
        if not 0 <= degree <= 1:
            table.fail(f'"{name}" has a degree of {degree:g}. Keep it from 0 to 1.')
    return corners


def _has_area(corners: Membership, span: Range) -> bool:
    """Returns whether a membership function is above 0 over some width within the range."""
    extended = ((min(span.min, corners[0][0]), corners[0][1]), *corners, (span.max, corners[-1][1]))
    return any(
        (left_degree or right_degree) and min(right, span.max) > max(left, span.min)
        for (left, left_degree), (right, right_degree) in itertools.pairwise(extended)
    )


def _read_rule(table: Table) -> FuzzyRule:
    table.allow_only("when", "then", *settings_in(FuzzyRule))
    settings = read_settings(table, FuzzyRule)
    return FuzzyRule(table.text("when").strip(), table.text("then").strip(), **settings)


def expert_document(expert: ExpertSystem) -> Document:
    return without_empty(
        **written_settings(expert),
        input={
            name: _variable_document(entry, value=written_amount(entry.value, name), on=one_or_list(entry.on))
            for name, entry in expert.inputs.items()
        },
        output={name: _output_document(entry) for name, entry in expert.outputs.items()},
        rule=[{"when": rule.when, "then": rule.then} | written_settings(rule) for rule in expert.rules],
    )


def _variable_document(variable: FuzzyInput | FuzzyOutput, **first_keys: object) -> Document:
    return without_empty(
        **first_keys,
        id=variable.id,
        range=None if variable.range == _DEFAULT_RANGE else list(variable.range),
        at=list(variable.at or ()),
        terms={name: _written_membership(corners) for name, corners in variable.terms.items()},
    )


def _output_document(output: FuzzyOutput) -> Document:
    threshold, default = (none_if_default(x, output.range.min) for x in (output.threshold, output.default))
    return _variable_document(output, threshold=threshold, default=default)


def _written_membership(corners: Membership) -> list[float] | list[list[float]]:
    values, degrees = zip(*corners, strict=True)
    return list(values) if degrees in _SHAPES.values() else list(map(list, corners))

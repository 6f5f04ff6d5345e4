"""A brain's fuzzy expert system, from its [fuzzy] table and back. The rules' words are checked later."""

import itertools
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from ...base import limits
from ...base.values import BODY_PROPERTIES, Range
from ...scene.decision_models import Expert, FuzzyRule, Input, Membership, Output
from ..common.properties import property_names
from ..common.table import Table, is_number
from ..common.text import Document, given
from .states import (
    read_amount,
    read_conditions,
    read_enabled,
    read_list,
    read_named,
    read_place,
    unless,
    written_amount,
    written_conditions,
    written_place,
)

_SHAPES = {3: (0.0, 1.0, 0.0), 4: (0.0, 1.0, 1.0, 0.0)}
_FORMS = "Write a triangle [0, 5, 10], a trapezoid [0, 4, 6, 10] or corners [[0, 1], [5, 0]]."
_UNIT = Range(0.0, 1.0)


def read_expert(table: Table) -> Expert:
    table.allow("every", "input", "output", "rule")
    inputs, outputs = (read_named(table, key, limits.VARIABLES) for key in ("input", "output"))
    return Expert(
        every=read_amount(table, "every", "0"),
        inputs=MappingProxyType({name: read_input(name, entry) for name, entry in inputs.items()}),
        outputs=MappingProxyType({name: read_output(name, entry) for name, entry in outputs.items()}),
        rules=tuple(map(_read_rule, read_list(table, "rule", limits.FUZZY_RULES))),
    )


def read_input(name: str, table: Table) -> Input:
    property_names(Table({name: 0}, table.where))
    table.allow("id", "value", "on", "range", "terms", "at")
    ends = read_ends(table, "range", _UNIT)
    value, on = read_amount(table, "value", name), read_conditions(table, "on")
    return Input(value, on, ends, _read_terms(table, ends), read_place(table), table.text("id", ""))


def read_output(name: str, table: Table) -> Output:
    property_names(Table({name: 0}, table.where))
    if name in BODY_PROPERTIES:
        table.fail(f'every agent has a property "{name}". Rename the output, and assign it in code.')
    table.allow("id", "range", "terms", "threshold", "default", "at")
    ends = read_ends(table, "range", _UNIT)
    terms = _read_terms(table, ends)
    for term, corners in terms.items():
        if not _has_area(corners, ends):
            table.fail(f'the term "{term}" has no width within the range, so it has no centre. Widen it.')
    threshold, default = (
        table.number(key, ends.min, least=ends.min, most=ends.max) for key in ("threshold", "default")
    )
    return Output(ends, terms, threshold, default, read_place(table), table.text("id", ""))


def read_ends(table: Table, key: str, default: Range | None = None) -> Range:
    if default and key not in table:
        return default
    ends = table.numbers(key, most=limits.FUZZY_NUMBER).tolist()
    if len(ends) != 2 or ends[1] - ends[0] < 1e-9:
        table.fail(f'"{key}" must be two numbers, the lower first, such as [0, 1].')
    return Range(*ends)


def _read_terms(owner: Table, ends: Range) -> Mapping[str, Membership]:
    table = owner.table("terms")
    if not 0 < len(list(table)) <= limits.TERMS:
        owner.fail(f'give it from 1 to {limits.TERMS} "terms", such as terms = {{ low = [0, 0, 1] }}.')
    terms = {name: _read_membership(table, name) for name in property_names(table)}
    for name, corners in terms.items():
        inside = [degree for place, degree in corners if ends.min <= place <= ends.max]
        if not any(inside) and not _has_area(corners, ends):
            table.fail(f'"{name}" is 0 from {ends.min:g} to {ends.max:g}. Move it, or widen the "range".')
    return MappingProxyType(terms)


def _read_membership(table: Table, name: str) -> Membership:
    value = table[name]
    if not isinstance(value, list | tuple) or not 2 <= len(value) <= limits.TERM_CORNERS:
        table.fail(f'"{name}" must be a list of 2 to {limits.TERM_CORNERS} entries. {_FORMS}')
    if all(map(is_number, value)) and len(value) in _SHAPES:
        places = table.numbers(name, most=limits.FUZZY_NUMBER).tolist()
        corners = tuple(zip(places, _SHAPES[len(value)], strict=True))
    elif all(isinstance(corner, list | tuple) and len(corner) == 2 for corner in value):
        flat = Table({name: [part for corner in value for part in corner]}, table.where)
        parts = flat.numbers(name, most=limits.FUZZY_NUMBER).tolist()
        corners = tuple(zip(parts[::2], parts[1::2], strict=True))
    else:
        table.fail(f'"{name}" is no membership function. {_FORMS}')
    for (left, _), (right, _) in itertools.pairwise(corners):
        if right < left:
            table.fail(f'"{name}" goes back from {left:g} to {right:g}. Put its corners from left to right.')
    for _, degree in corners:
        if not 0 <= degree <= 1:
            table.fail(f'"{name}" has a degree of {degree:g}. Keep it from 0 to 1.')
    return corners


def _has_area(corners: Membership, ends: Range) -> bool:
    held = ((min(ends.min, corners[0][0]), corners[0][1]), *corners, (ends.max, corners[-1][1]))
    return any(
        (one or other) and min(right, ends.max) > max(left, ends.min)
        for (left, one), (right, other) in itertools.pairwise(held)
    )


def _read_rule(table: Table) -> FuzzyRule:
    table.allow("when", "then", "weight", "enabled")
    weight = table.number("weight", 1, least=0, most=1)
    return FuzzyRule(table.text("when").strip(), table.text("then").strip(), weight, read_enabled(table))


def expert_document(expert: Expert) -> Document:
    return given(
        every=written_amount(expert.every, "0"),
        input={
            name: given(value=written_amount(each.value, name), on=written_conditions(each.on))
            | _variable_document(each)
            for name, each in expert.inputs.items()
        },
        output={
            name: given(
                **{key: unless(getattr(each, key), each.range.min) for key in ("threshold", "default")}
            )
            | _variable_document(each)
            for name, each in expert.outputs.items()
        },
        rule=[
            {"when": rule.when, "then": rule.then}
            | given(weight=unless(rule.weight, 1), enabled=unless(rule.enabled, True))
            for rule in expert.rules
        ],
    )


def _variable_document(variable: Input | Output) -> Document:
    return given(
        id=variable.id,
        range=None if variable.range == _UNIT else list(variable.range),
        at=written_place(variable.at),
        terms={name: _written_membership(corners) for name, corners in variable.terms.items()},
    )


def _written_membership(corners: Membership) -> list[Any]:
    places, degrees = zip(*corners, strict=True)
    return list(places) if degrees in _SHAPES.values() else list(map(list, corners))

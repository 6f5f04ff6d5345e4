"""What follows a dot: a vector's parts, and another entity's properties."""

import ast
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.columns import column_for
from ..base.errors import Refusal, suggestion
from ..base.values import Type
from .call import Call, Site
from .calls import guarded
from .scope import Expression, Scope
from .source import NotInScene, Source

_AXES = ("x", "y", "z")


class Found(NamedTuple):
    type: Type
    choices: tuple[str, ...]


def component(source: Source, node: ast.Attribute, vector: Expression) -> Expression:
    if vector.type is not Type.VECTOR or node.attr not in _AXES:
        source.fail(
            node,
            f'".{node.attr}" does not exist. A vector has .x, .y and .z, and an entity has its properties.',
        )
    axis = _AXES.index(node.attr)
    return Expression(node, Type.NUMBER, lambda call: vector.evaluate(call)[:, axis])


def find_property(scope: Scope, source: Source, node: ast.Attribute, entity: Expression) -> Found | None:
    """None where the name is a variable that every entity has, such as `position`."""
    directory, name = scope.directory, node.attr
    declared, known = list(directory.declarations(name).values()), directory.property_names
    if name in scope.properties and not declared:
        declared = [scope.properties[name]]
    owner = "no entity has a"
    if entity.constant is not None and entity.constant >= 0:
        own = directory.properties[entity.constant]
        declared, known = [own[name]] if name in own else [], list(own)
        owner = f"{directory.describe(entity.constant)} has no"
    variables = [each.name for each in scope.registry.variables.values() if not each.agents_only]
    if not declared and name in variables:
        return None
    if not declared:
        if name.startswith("__"):
            source.fail(node, f'".{name}" does not exist. An entity has only its properties.')
        hint = suggestion(name, [*known, *variables])
        source.fail(node, f'{owner} property "{name}". {hint}', NotInScene)
    kinds = sorted({each.type.phrase for each in declared})
    if len(kinds) > 1:
        fault = (
            f'"{name}" is {" in one entity and ".join(kinds)} in another. Rename one, so that this is clear.'
        )
        source.fail(node, fault, NotInScene)
    all_choices = [choice for each in declared for choice in each.choices]
    return Found(declared[0].type, tuple(all_choices) if all(each.choices for each in declared) else ())


def of_entity(
    scope: Scope, source: Source, node: ast.Attribute, site: Site, entity: Expression
) -> Expression:
    found = find_property(scope, source, node, entity)
    variable = scope.registry.variables.get(node.attr)

    def evaluate(call: Call) -> Array:
        others = looked_at(source, node, call.from_site(site), entity)
        if found is None:
            assert variable
            return guarded(source, node, variable, others, [])
        try:
            return others.read(node.attr, found.type)
        except Refusal as refusal:
            source.fail_running(node, str(refusal))

    def evaluate_fixture(call: Call) -> Array:
        assert found
        column = call.world.everyone.column(column_for(node.attr, found.type))
        return np.repeat(column[entity.constant : entity.constant + 1], len(call.rows), axis=0)

    if found is None:
        return Expression(node, scope.registry.variables[node.attr].result, evaluate)
    is_fixture = entity.constant is not None and entity.constant >= 0
    return Expression(node, found.type, evaluate_fixture if is_fixture else evaluate, choices=found.choices)


def looked_at(source: Source, node: ast.Attribute, call: Call, entity: Expression) -> Call:
    entities = entity.evaluate(call)
    try:
        return call.at(entities)
    except Refusal:
        name = ast.unparse(node.value)
        source.fail_running(
            node, f'{name} is nobody, and has no "{node.attr}". Test it first: if {name} and ...'
        )

"""Compiles what follows a dot: a vector's component, or another entity's property."""

import ast
import dataclasses

import numpy as np

from ..base.arrays import Array
from ..base.columns import property_column
from ..base.errors import RefusedActionError, suggest_name
from ..base.values import Property, Type
from .call import Call, CallSite
from .function_calls import run_feature
from .scope import Expression, Scope
from .source import CodeSource, NotInScene

_AXES = ("x", "y", "z")


def compile_component(source: CodeSource, node: ast.Attribute, vector: Expression) -> Expression:
    """Compiles `vector.x`, `.y` or `.z`."""
    if vector.type is not Type.VECTOR or node.attr not in _AXES:
        hint = "A vector has .x, .y and .z, and an entity has its properties."
        source.fail(node, f'".{node.attr}" does not exist. {hint}')
    axis = _AXES.index(node.attr)
    return Expression(node, Type.NUMBER, lambda call: vector.evaluate(call)[:, axis])


def find_property(
    scope: Scope, source: CodeSource, node: ast.Attribute, entity: Expression
) -> Property | None:
    """Returns the declaration of `entity.name`, or None for a built-in variable such as `position`."""
    index, name = scope.entity_index, node.attr
    declared, known = list(index.declarations(name).values()), index.property_names
    if name in scope.properties and not declared:
        declared = [scope.properties[name]]
    owner = "no entity has a"
    if entity.constant is not None and entity.constant >= 0:
        properties = index.properties[entity.constant]
        declared, known = [properties[name]] if name in properties else [], list(properties)
        owner = f"{index.describe(entity.constant)} has no"
    variables = [feature.name for feature in scope.registry.variables.values() if not feature.agents_only]
    if not declared and name in variables:
        return None
    if not declared:
        if name.startswith("__"):
            source.fail(node, f'".{name}" does not exist. An entity has only its properties.')
        hint = suggest_name(name, [*known, *variables])
        source.fail(node, f'{owner} property "{name}". {hint}', NotInScene)
    kinds = sorted({declaration.type.phrase for declaration in declared})
    if len(kinds) > 1:
        clash = " in one entity and ".join(kinds)
        source.fail(node, f'"{name}" is {clash} in another. Rename one, so that this is clear.', NotInScene)
    choices = [declaration.choices for declaration in declared]
    return dataclasses.replace(declared[0], choices=sum(choices, ()) if all(choices) else ())


def compile_entity_attribute(
    scope: Scope, source: CodeSource, node: ast.Attribute, site: CallSite, entity: Expression
) -> Expression:
    """Compiles the reading of another entity's property or variable."""
    declaration = find_property(scope, source, node, entity)

    def owners(call: Call) -> Call:
        return call_on_entities(source, node, call.at_site(site), entity)

    if declaration is None:
        feature = scope.registry.variables[node.attr]
        return Expression(
            node, feature.result, lambda call: run_feature(source, node, feature, owners(call), [])
        )
    kind = declaration.type

    def read(call: Call) -> Array:
        others = owners(call)
        try:
            return others.read(node.attr, kind)
        except RefusedActionError as refusal:
            source.fail_at_runtime(node, str(refusal))

    def read_static(call: Call) -> Array:
        column = call.world.snapshot.column(property_column(node.attr, kind))
        return np.repeat(column[entity.constant : entity.constant + 1], len(call.rows), axis=0)

    is_static = entity.constant is not None and entity.constant >= 0
    return Expression(node, kind, read_static if is_static else read, choices=declaration.choices)


def call_on_entities(source: CodeSource, node: ast.Attribute, call: Call, entity: Expression) -> Call:
    """Returns a call on the entities that an expression gives. Fails if one of them is nobody."""
    entities = entity.evaluate(call)
    try:
        return call.at(entities)
    except RefusedActionError:
        name = ast.unparse(node.value)
        hint = f"Test it first: if {name} and ..."
        source.fail_at_runtime(node, f'{name} is nobody, and has no "{node.attr}". {hint}')

"""Compiles calls of the registry's functions: picks an overload, and checks what goes in and comes out."""

import ast
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..base.arrays import Array, Ints
from ..base.columns import NONE, blank_column
from ..base.errors import BrainError, Problem, RefusedActionError, suggest_name
from ..base.random_numbers import key_of
from ..base.values import NAME_TYPES, Type
from ..scene.bodies_and_senses import SENSES
from .call import Call, CallSite
from .registry import BUILT_IN, ControlKind, Feature, FeatureParameter
from .scope import Expression, Scope, can_convert
from .source import CodeSource, NotInScene

_REMEDY = "Tell whoever wrote it."


def overloads_of(scope: Scope, source: CodeSource, node: ast.expr, name: str) -> list[Feature]:
    """Returns the overloads of a function. Fails if there is no such function."""
    registry = scope.registry
    if name in registry.functions:
        return registry.functions[name]
    if name in registry.variables or name in scope.properties:
        source.fail(node, f'"{name}" is not a function. Leave out the brackets.')
    remedies = [suggest_name(name, registry.functions), *registry.failures]
    source.fail(node, f'unknown function "{name}". {" ".join(remedies)}', NotInScene)


def check_available(scope: Scope, source: CodeSource, node: ast.expr, feature: Feature) -> None:
    """Fails unless this code's owner can use the feature. Adds the feature's traces to the scope."""
    if feature.agents_only and not scope.is_agent:
        source.fail(node, "only an agent has this. Use it in a brain.")
    if feature.needs and not any(need in scope.body_and_senses for need in feature.needs):
        choices = " or ".join(f'"{need}"' for need in feature.needs)
        is_sense = feature.needs[0] in SENSES
        remedy = "Add it to the brain's senses." if is_sense else "Make it the brain's body."
        source.fail(node, f"{feature.name} needs {choices}. {remedy}")
    scope.traced.update(feature.traces)


def check_filled(source: CodeSource, node: ast.Call, overloads: list[Feature]) -> None:
    """Fails if an argument is "...", which the editor writes for a field that has yet to be filled."""
    for overload in (overload for overload in overloads if len(overload.parameters) == len(node.args)):
        for argument, parameter in zip(node.args, overload.parameters, strict=True):
            if isinstance(argument, ast.Constant) and argument.value is ...:
                is_object = parameter.name in ("entity", "point")
                missing = "object" if is_object else parameter.name
                source.fail(argument, f"the {missing} is missing. Fill it in.")


def choose_overload(
    source: CodeSource, node: ast.expr, overloads: list[Feature], arguments: list[Expression]
) -> Feature:
    """Returns the overload that fits the arguments with the fewest conversions."""
    candidates = [overload for overload in overloads if len(overload.parameters) == len(arguments)]
    fitting = [overload for overload in candidates if all(map(can_convert, arguments, overload.types))]
    if not fitting:
        found = ", ".join(argument.type.phrase for argument in arguments) or "nothing"
        usages = " or ".join(overload.signature for overload in overloads)
        source.fail(node, f"{overloads[0].name} was given {found}. Write {usages}.")
    types = [argument.type for argument in arguments]
    return min(fitting, key=lambda overload: sum(map(operator.is_not, types, overload.types)))


def compile_call(
    source: CodeSource, node: ast.expr, site: CallSite, feature: Feature, arguments: list[Expression]
) -> Expression:
    readers = list(map(_argument_reader, feature.parameters, arguments))

    def evaluate(call: Call) -> Any:  # a column, or None from an action with no result
        if not len(call.rows):
            return None if feature.result is Type.NOTHING else blank_column(feature.result, 0)
        values = [reader(call) for reader in readers]
        return run_feature(source, node, feature, call.at_site(site), values)

    return Expression(node, feature.result, evaluate, is_action=feature.role == "action")


def run_feature(
    source: CodeSource, node: ast.expr, feature: Feature, call: Call, values: list[object]
) -> Any:
    """Runs a feature. Whatever goes wrong in it is reported at the line that called it."""
    try:
        result = feature.run(*values) if feature.role == "function" else feature.run(call, *values)
        if feature.result is Type.NOTHING:
            return None
        column = call.as_column(feature.result, result)
        if feature.result is Type.ENTITY and feature.origin != BUILT_IN:
            column[call.world.snapshot.slots(column) == NONE] = NONE
        return column
    except BrainError:
        raise
    except RefusedActionError as refusal:
        source.fail_at_runtime(node, f"{ast.unparse(node)}: {refusal}".replace(": it ", " ", 1))
    except Exception as error:
        fault = f"{feature.name}, from {feature.origin}, failed: {error!r}. {_REMEDY}"
        raise BrainError(source.runtime_location(node)._replace(message=fault)) from error


def _argument_reader(parameter: FeatureParameter, argument: Expression) -> Callable[[Call], object]:
    """Returns the function that works out what a feature receives for this argument."""

    def for_other(call: Call) -> Callable[[Ints, Ints], Array]:
        return lambda callers, others: argument.evaluate(
            call.with_others(np.asarray(callers), np.asarray(others))
        )

    if parameter.for_other:
        return for_other
    if parameter.type in NAME_TYPES:
        return lambda call: argument.constant
    if parameter.type is Type.TEXT:
        return lambda call: call.world.entity_index.texts.decoded(argument.evaluate(call))
    return argument.evaluate


def control_activity(kind: ControlKind) -> Callable[[Call], None]:
    """Returns the activity that control entities of a kind run on each tick."""
    site = CallSite(key_of(kind.name), Problem(None, None, "", f'Control entities of the kind "{kind.name}"'))

    def perform(call: Call) -> None:
        try:
            kind.perform(call.at_site(site))
        except Exception as error:
            crash = f"{kind.origin} failed: {error!r}. {_REMEDY}"
            fault = str(error) if isinstance(error, RefusedActionError) else crash
            raise BrainError(site.problem._replace(message=fault)) from error

    return perform

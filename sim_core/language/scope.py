"""A compiled expression, and the scope that says which names its code can use."""

import ast
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ..agents.entity_index import EntityIndex
from ..base.arrays import Array
from ..base.columns import NONE
from ..base.errors import suggest_name
from ..base.values import CONTROL_NAME_TYPES, NAME_TYPES, Property, Type
from ..scene.controls import control_label
from .call import Call
from .registry import Registry
from .source import CodeSource, NotInScene

Evaluator: TypeAlias = Callable[[Call], Array]
Literals: TypeAlias = tuple[tuple[ast.expr, str], ...]


@dataclass(frozen=True)
class Expression:
    node: ast.expr
    type: Type
    evaluate: Evaluator  # returns a fresh column, with an entry for each of the call's rows
    constant: Any = None  # its one value as stored, where that is known before the bake
    # For text that is always one of some literals: those, which may turn out to name entities or choices.
    literals: Literals = ()
    choices: tuple[str, ...] = ()
    is_action: bool = False

    def operand(self, call: Call) -> Any:
        """Returns its column, or its constant, which NumPy broadcasts."""
        return self.evaluate(call) if self.constant is None else self.constant


def constant(node: ast.expr, kind: Type, value: float | str, literals: Literals = ()) -> Expression:
    return Expression(node, kind, lambda call: np.full(len(call.rows), value), value, literals)


@dataclass
class Scope:
    """The names that one entity's code can use, or one emitter's brain with all that it calls."""

    entity_index: EntityIndex
    registry: Registry
    properties: Mapping[str, Property]
    is_agent: bool
    body_and_senses: Collection[str] = ()
    traced: set[str] = field(default_factory=set)  # this and the next two fill up as code is compiled
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)

    def converted(self, source: CodeSource, expression: Expression, wanted: Type) -> Expression:
        """Converts a name in quotes to an entity, or an entity to the condition that it is somebody."""
        if expression.type is wanted:
            return expression
        if not can_convert(expression, wanted):
            remedy = " Compare it with something, as in x > 0." if wanted is Type.BOOLEAN else ""
            fault = f"this is {expression.type.phrase}, where {wanted.phrase} is needed.{remedy}"
            source.fail(expression.node, fault)
        if wanted is Type.BOOLEAN:
            return Expression(expression.node, wanted, lambda call: expression.evaluate(call) != NONE)
        # Clips differ from character to character, and are checked with those.
        for node, name in expression.literals if wanted is not Type.CLIP else ():
            self._check_name(source, node, name, wanted)
        if wanted is not Type.ENTITY:
            return constant(expression.node, wanted, expression.literals[0][1])
        entity_of_text = np.full(len(self.entity_index.texts.codes), NONE)
        for _, name in expression.literals:
            entity_of_text[self.entity_index.texts.code(name)] = self.entity_index.entities[name]
        if expression.constant is not None:
            return constant(expression.node, wanted, int(entity_of_text[expression.constant]))
        return Expression(expression.node, wanted, lambda call: entity_of_text[expression.evaluate(call)])

    def _check_name(self, source: CodeSource, node: ast.expr, name: str, kind: Type) -> None:
        """Fails unless the scene has an entity, group, emitter, control or state of this name."""
        index = self.entity_index
        names: dict[Type, Collection[str]] = {
            Type.ENTITY: index.entities,
            Type.GROUP: index.groups,
            Type.EMITTER: index.emitters,
        }
        if kind in CONTROL_NAME_TYPES:
            names[kind] = [control.name for control in index.scene.controls if control.kind == kind.value]
        brains = index.scene.brains.values()
        states = (part for brain in brains for state in brain.states for part in state.name.split("/"))
        known = names[kind] if kind in names else set(states)
        for part in name.split("/") if kind is Type.STATE else [name]:
            if part not in known:
                what = "target or entity" if kind is Type.ENTITY else control_label(kind.value)
                hint = suggest_name(part, known)
                if kind is Type.ENTITY and part in index.groups:
                    hint = f'It is a group: try nearest("{part}").'
                source.fail(node, f'there is no {what} "{part}". {hint}', NotInScene)


def can_convert(expression: Expression, wanted: Type) -> bool:
    """Returns whether an expression has the wanted type, or can be converted to it."""
    if wanted in NAME_TYPES:
        return bool(expression.literals) and expression.constant is not None
    return (
        expression.type is wanted
        or (wanted is Type.ENTITY and bool(expression.literals))
        or (wanted is Type.BOOLEAN and expression.type is Type.ENTITY)
    )


def check_choices(source: CodeSource, text: Expression, choices: tuple[str, ...]) -> None:
    """Fails if a text literal is not among a property's choices."""
    for node, literal in text.literals if choices else ():
        if literal not in choices:
            source.fail(node, f'"{literal}" is not one of the choices. {suggest_name(literal, choices)}')

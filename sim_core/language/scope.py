"""A checked expression, and what the code that it stands in can name."""

import ast
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ..agents.entity_index import Directory
from ..base.arrays import Array
from ..base.columns import NONE
from ..base.errors import suggestion
from ..base.values import CONTROL_NAMES, NAMES, Property, Type
from ..scene.controls import phrase_of
from .call import Call
from .registry import Registry
from .source import NotInScene, Source

Reader: TypeAlias = Callable[[Call], Array]


@dataclass(frozen=True)
class Expression:
    node: ast.expr
    type: Type
    evaluate: Reader  # a fresh column, with an entry for each of the call's rows
    constant: Any = None  # its one value as stored, where that is known before the bake
    # Of text that can only be one of those in quotes, which may turn out to name entities or choices.
    literals: tuple[tuple[ast.expr, str], ...] = ()
    choices: tuple[str, ...] = ()
    is_action: bool = False

    def operand(self, call: Call) -> Any:
        """Its column, or the one value that NumPy can use in its place."""
        return self.evaluate(call) if self.constant is None else self.constant


def constant(node: ast.expr, kind: Type, value: Any, **more: Any) -> Expression:
    return Expression(node, kind, lambda call: np.full(len(call.rows), value), value, **more)


@dataclass
class Scope:
    """Of one emitter's brain with all that it calls, or of one entity."""

    directory: Directory
    registry: Registry
    properties: Mapping[str, Property]
    is_agent: bool
    faculties: Collection[str] = ()  # its body and its senses
    traced: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)

    def converted(self, source: Source, found: Expression, wanted: Type) -> Expression:
        """A name in quotes serves as an entity, and an entity as the condition that it is somebody."""
        if found.type is wanted:
            return found
        if not converts(found, wanted):
            remedy = " Compare it with something, as in x > 0." if wanted is Type.BOOLEAN else ""
            source.fail(found.node, f"this is {found.type.phrase}, where {wanted.phrase} is needed.{remedy}")
        if wanted is Type.BOOLEAN:
            return Expression(found.node, wanted, lambda call: found.evaluate(call) != NONE)
        for node, name in found.literals:
            self._check_name(source, node, name, wanted)
        if wanted is not Type.ENTITY:
            return constant(found.node, wanted, found.literals[0][1])
        entity_of_text = np.full(len(self.directory.texts.codes), NONE)
        for _, name in found.literals:
            entity_of_text[self.directory.texts.code(name)] = self.directory.entities[name]
        if found.constant is not None:
            return constant(found.node, wanted, int(entity_of_text[found.constant]))
        return Expression(found.node, wanted, lambda call: entity_of_text[found.evaluate(call)])

    def _check_name(self, source: Source, node: ast.expr, name: str, kind: Type) -> None:
        directory = self.directory
        names: dict[Type, Collection[str]] = {
            Type.ENTITY: directory.entities,
            Type.GROUP: directory.groups,
            Type.EMITTER: directory.emitters,
        }
        if kind in CONTROL_NAMES:
            names[kind] = [control.name for control in directory.scene.controls if control.kind == kind.value]
        brains = directory.scene.brains.values()
        states = (part for brain in brains for state in brain.states for part in state.name.split("/"))
        known = names[kind] if kind in names else set(states)
        for part in name.split("/") if kind is Type.STATE else [name]:
            if part not in known:
                what = "target or entity" if kind is Type.ENTITY else phrase_of(kind.value)
                hint = suggestion(part, known)
                if kind is Type.ENTITY and part in directory.groups:
                    hint = f'It is a group: try nearest("{part}").'
                source.fail(node, f'there is no {what} "{part}". {hint}', NotInScene)


def converts(found: Expression, wanted: Type) -> bool:
    if wanted in NAMES:
        return bool(found.literals) and found.constant is not None
    return (
        found.type is wanted
        or (wanted is Type.ENTITY and bool(found.literals))
        or (wanted is Type.BOOLEAN and found.type is Type.ENTITY)
    )


def check_choices(source: Source, text: Expression, choices: tuple[str, ...]) -> None:
    for node, literal in text.literals if choices else ():
        if literal not in choices:
            source.fail(node, f'"{literal}" is not one of the choices. {suggestion(literal, choices)}')

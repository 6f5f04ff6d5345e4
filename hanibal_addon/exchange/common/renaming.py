"""Renames the emitters and entities that code and tables refer to. Other strings stay as they are."""

import ast
import json
import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ....sim_core.base.errors import BrainError
from ....sim_core.base.values import CONTROL_NAME_TYPES, Type
from ....sim_core.features.library import current_registry
from ....sim_core.language.source import CodeSource
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.common.text import Document

_Literal = tuple[ast.Constant, Type | None]

_BUILT_IN_REFERENCES = ("goal", "spawner", "other", "world", "brain")


@dataclass(frozen=True)
class Renaming:
    """New names by old ones, and the methods that apply them."""

    emitters: Mapping[str, str]
    entities: Mapping[str, str]  # and brains
    groups: Collection[str]  # those that are listed, and so outlast an emitter of their name
    references: Collection[str]  # the properties that hold an entity

    def brain(self, table: Document) -> Document:
        """Returns a brain's table with its code, and the defaults of its entity properties, renamed."""
        declared = {key: table[key] for key in ("properties", "shared") if key in table}
        return self.table(table) | {
            key: {name: self._renamed_declaration(item) for name, item in declarations.items()}
            for key, declarations in declared.items()
        }

    def table(self, table: Document) -> Document:
        """Returns a table of a scene file with the names in all its code renamed."""
        if not (self.emitters or self.entities):
            return table
        return {key: self._renamed_value(key, value) for key, value in table.items()}

    def group(self, name: str) -> str:
        """Returns a group's name after the renaming. Only one that is named after an emitter changes."""
        return self._new_name(name, Type.GROUP) or name

    def code(self, code: str, kind: Type | None = None) -> str:
        """Returns code renamed. `kind` is the type of its result. Faulty code is left to the core."""
        if not any(quote in code for quote in "\"'"):
            return code
        dedented = textwrap.dedent(code)
        try:
            statements = CodeSource(dedented, None, None, "").parse()
        except BrainError:
            return code
        results = (statement.value for statement in statements if isinstance(statement, ast.Expr))
        found = [pair for result in results for pair in _literals(result, kind)]
        nodes = [node for statement in statements for node in ast.walk(statement)]
        references = {*self.references, *_BUILT_IN_REFERENCES}
        for node in nodes:
            if isinstance(node, ast.Assign) and _evaluates_to_entity(node.value, references):
                references |= {target.id for target in node.targets if isinstance(target, ast.Name)}
        found += [pair for node in nodes for pair in _name_literals(node, references)]
        changes = {node: new for node, wanted in found if (new := self._new_name(str(node.value), wanted))}
        # Python counts a node's column in bytes.
        lines = dedented.encode().split(b"\n")
        for node in sorted(changes, key=lambda node: -node.col_offset):
            if node.lineno == node.end_lineno:
                line, quoted = lines[node.lineno - 1], json.dumps(changes[node], ensure_ascii=False).encode()
                lines[node.lineno - 1] = line[: node.col_offset] + quoted + line[node.end_col_offset :]
        return b"\n".join(lines).decode() if changes else code

    def _renamed_value(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return self.table(value)
        if isinstance(value, str) and key not in ("note", "id"):
            return self.code(value, Type.ENTITY if key == "target" else None)
        if isinstance(value, list) and value and all(isinstance(line, str) for line in value):
            code = "\n".join(value)
            return value if (new := self.code(code)) == code else new.split("\n")
        return [self._renamed_value(key, item) for item in value] if isinstance(value, list) else value

    def _renamed_declaration(self, declared: Any) -> Any:
        is_entity = isinstance(declared, dict) and declared.get("type") == "entity"
        if is_entity and (name := declared.get("default")):
            return declared | {"default": self._new_name(name, Type.ENTITY) or name}
        return declared

    def _new_name(self, name: str, kind: Type | None) -> str | None:
        """Returns the new name of the emitter, entity or control so named, or None if it has none."""
        name = normalize_name(name)
        if kind is Type.EMITTER or (kind is Type.GROUP and name not in self.groups):
            return self.emitters.get(name)
        return self.entities.get(name) if kind in (Type.ENTITY, *CONTROL_NAME_TYPES) else None


def _name_literals(node: ast.AST, references: Collection[str]) -> Iterator[_Literal]:
    """Yields the string literals directly below a node, each with the type of what it may name."""
    operands: list[ast.expr] = []
    match node:
        case ast.Attribute():
            yield from _literals(node.value, Type.ENTITY)
        case ast.Call(func=ast.Name(id=name)):
            for form in current_registry().functions.get(name, ()):
                if len(form.parameters) == len(node.args):
                    for argument, parameter in zip(node.args, form.parameters, strict=True):
                        yield from _literals(argument, parameter.type)
        case ast.Assign():
            operands = [*node.targets, node.value]
        case ast.Compare():
            operands = [node.left, *node.comparators]
        case ast.IfExp():
            operands = [node.body, node.orelse]
    if any(_evaluates_to_entity(side, references) for side in operands):
        for side in operands:
            yield from _literals(side, Type.ENTITY)


def _evaluates_to_entity(node: ast.expr, references: Collection[str]) -> bool:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            variable = current_registry().variables.get(name)
            return name in references or bool(variable and variable.result is Type.ENTITY)
        case ast.Call(func=ast.Name(id=name)):
            return any(form.result is Type.ENTITY for form in current_registry().functions.get(name, ()))
        case ast.IfExp():
            return _evaluates_to_entity(node.body, references) or _evaluates_to_entity(
                node.orelse, references
            )
    return isinstance(node, ast.Constant) and node.value is None


def _literals(node: ast.expr, kind: Type | None) -> Iterator[_Literal]:
    """Yields the string literals that an expression may evaluate to, each paired with `kind`."""
    if isinstance(node, ast.IfExp):
        yield from _literals(node.body, kind)
        yield from _literals(node.orelse, kind)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node, kind

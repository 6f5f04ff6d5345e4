"""Checks an expression once, and turns it into a function of (world, rows) that gives a column."""

import ast
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Ints
from ..chance import key_of
from ..errors import suggestion
from ..scene import limits
from .registry import Call, Function, Reader, Type, Variable
from .source import Source

NUMBER, BOOLEAN, VECTOR, TARGET = Type.NUMBER, Type.BOOLEAN, Type.VECTOR, Type.TARGET

_SUMS = {(NUMBER, NUMBER), (VECTOR, VECTOR)}
_ARITHMETIC: dict[type, tuple[Callable[..., Array], set[tuple[Type, Type]]]] = {
    ast.Add: (np.add, _SUMS),
    ast.Sub: (np.subtract, _SUMS),
    ast.Mult: (np.multiply, {(NUMBER, NUMBER), (VECTOR, NUMBER), (NUMBER, VECTOR)}),
    ast.Div: (np.divide, {(NUMBER, NUMBER), (VECTOR, NUMBER)}),
    ast.FloorDiv: (np.floor_divide, {(NUMBER, NUMBER)}),
    ast.Mod: (np.mod, {(NUMBER, NUMBER)}),
    ast.Pow: (np.power, {(NUMBER, NUMBER)}),
}
_COMPARISONS: dict[type, Callable[..., Array]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_AXES = "xyz"
_NOT_IN_LANGUAGE = "brains cannot use this. Use numbers, names, arithmetic, comparisons and calls."


class Expression(NamedTuple):
    type: Type
    evaluate: Reader


@dataclass
class Names:
    """What the code of one brain can name."""

    variables: Mapping[str, Variable]
    functions: Mapping[str, list[Function]]
    targets: Mapping[str, int]
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


class ExpressionCompiler:
    def __init__(self, source: Source, names: Names) -> None:
        self.source = source
        self.names = names
        self._calls_so_far = itertools.count()

    def typed(self, node: ast.expr, wanted: Type) -> Reader:
        found = self.compile(node)
        if found.type is not wanted:
            remedy = " Compare it with something, as in x > 0." if wanted is BOOLEAN else ""
            self.source.fail(node, f"this is {found.type.value}, where {wanted.value} is needed.{remedy}")
        return found.evaluate

    def compile(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant():
                return self._constant(node)
            case ast.Name():
                variable = self.variable(node)
                self.names.read.add(node.id)
                return Expression(variable.type, variable.read)
            case ast.Attribute():
                return self._component(node)
            case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.UAdd()):
                return self._unary(node)
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return self._arithmetic(node)
            case ast.Compare() if all(type(operator) in _COMPARISONS for operator in node.ops):
                return self._comparison(node)
            case ast.BoolOp():
                return self._logic(node)
            case ast.IfExp():
                return self._choice(node)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(node, name)
            case ast.Call(func=ast.Name()):
                self.source.fail(node, "arguments have no names here. Give them in order.")
        self.source.fail(node, _NOT_IN_LANGUAGE)

    def variable(self, node: ast.Name) -> Variable:
        known = self.names.variables
        if node.id in self.names.functions and node.id not in known:
            self.source.fail(node, f'"{node.id}" is a function. Call it: {node.id}(...).')
        if node.id not in known:
            hint = suggestion(node.id, [*known, "True", "False"])
            self.source.fail(
                node, f'unknown name "{node.id}". {hint} A new one goes in the brain\'s properties.'
            )
        return known[node.id]

    def _constant(self, node: ast.Constant) -> Expression:
        value = node.value
        if isinstance(value, str):
            if value not in self.names.targets:
                self.source.fail(
                    node, f'there is no target "{value}". {suggestion(value, self.names.targets)}'
                )
            kind, value = TARGET, self.names.targets[value]
        elif isinstance(value, bool):
            kind = BOOLEAN
        elif isinstance(value, int | float) and abs(value) <= limits.NUMBER:
            kind, value = NUMBER, float(value)
        else:
            self.source.fail(node, f"use a number up to {limits.NUMBER:g}, True, False or a target's name.")
        return Expression(kind, lambda world, rows: np.full(len(rows), value))

    def _component(self, node: ast.Attribute) -> Expression:
        if node.attr not in tuple(_AXES):
            self.source.fail(node, f'".{node.attr}" does not exist. Only a vector has parts: .x, .y and .z.')
        vector, axis = self.typed(node.value, VECTOR), _AXES.index(node.attr)
        return Expression(NUMBER, lambda world, rows: vector(world, rows)[:, axis])

    def _unary(self, node: ast.UnaryOp) -> Expression:
        if isinstance(node.op, ast.Not):
            condition = self.typed(node.operand, BOOLEAN)
            return Expression(BOOLEAN, lambda world, rows: ~condition(world, rows))
        kind, operand = self.compile(node.operand)
        if kind not in (NUMBER, VECTOR):
            self.source.fail(node, f"{kind.value} has no sign. Remove it.")
        sign = -1.0 if isinstance(node.op, ast.USub) else 1.0
        return Expression(kind, lambda world, rows: sign * operand(world, rows))

    def _arithmetic(self, node: ast.BinOp) -> Expression:
        operation, allowed = _ARITHMETIC[type(node.op)]
        left, right = self.compile(node.left), self.compile(node.right)
        if (left.type, right.type) not in allowed:
            self.source.fail(
                node, f"{left.type.value} and {right.type.value} cannot be combined in this way."
            )

        def evaluate(world: Any, rows: Ints) -> Array:
            # Transposed, a column of numbers lines up with a column of vectors.
            return self._finite(
                node, operation(left.evaluate(world, rows).T, right.evaluate(world, rows).T).T
            )

        return Expression(VECTOR if VECTOR in (left.type, right.type) else NUMBER, evaluate)

    def _comparison(self, node: ast.Compare) -> Expression:
        kind, first = self.compile(node.left)
        is_equality = all(isinstance(operator, ast.Eq | ast.NotEq) for operator in node.ops)
        if kind is not NUMBER and not (is_equality and kind in (BOOLEAN, TARGET)):
            self.source.fail(node, f"{kind.value} cannot be compared in this way. Compare numbers.")
        links = [
            (_COMPARISONS[type(operator)], self.typed(operand, kind))
            for operator, operand in zip(node.ops, node.comparators, strict=True)
        ]

        def evaluate(world: Any, rows: Ints) -> Array:
            left = first(world, rows)
            compare, operand = links[0]
            right = operand(world, rows)
            result = holding = compare(left, right)
            for compare, operand in links[1:]:
                left, right = right[holding], operand(world, rows[result])
                holding = compare(left, right)
                result[np.flatnonzero(result)] = holding
            return result

        return Expression(BOOLEAN, evaluate)

    def _logic(self, node: ast.BoolOp) -> Expression:
        first, *others = (self.typed(value, BOOLEAN) for value in node.values)
        goes_on_while = isinstance(node.op, ast.And)

        def evaluate(world: Any, rows: Ints) -> Array:
            result = first(world, rows)
            for condition in others:
                undecided = result == goes_on_while
                result[undecided] = condition(world, rows[undecided])
            return result

        return Expression(BOOLEAN, evaluate)

    def _choice(self, node: ast.IfExp) -> Expression:
        condition = self.typed(node.test, BOOLEAN)
        kind, if_true = self.compile(node.body)
        if kind is Type.NOTHING:
            self.source.fail(
                node, "an action gives no value. Choose between actions with if: and else: lines."
            )
        if_false = self.typed(node.orelse, kind)

        def evaluate(world: Any, rows: Ints) -> Array:
            holds = condition(world, rows)
            chosen = if_true(world, rows[holds])
            result = np.empty((len(rows), *chosen.shape[1:]), chosen.dtype)
            result[holds] = chosen
            result[~holds] = if_false(world, rows[~holds])
            return result

        return Expression(kind, evaluate)

    def _call(self, node: ast.Call, name: str) -> Expression:
        if name not in self.names.functions:
            self.source.fail(node, f'unknown function "{name}". {suggestion(name, self.names.functions)}')
        site = key_of(self.source.where, next(self._calls_so_far))
        arguments = [self.compile(argument) for argument in node.args]
        function = self._overload(node, name, [argument.type for argument in arguments])

        def evaluate(world: Any, rows: Ints) -> Any:
            values = [argument.evaluate(world, rows) for argument in arguments]
            result = function.run(Call(world, rows, site), *values)
            return result if result is None or result.dtype.kind != "f" else self._finite(node, result)

        return Expression(function.result, evaluate)

    def _overload(self, node: ast.Call, name: str, given: list[Type]) -> Function:
        for function in self.names.functions[name]:
            if list(function.parameters.values()) == given:
                return function
        forms = " or ".join(f"{name}({', '.join(each.parameters)})" for each in self.names.functions[name])
        found = ", ".join(kind.value for kind in given) or "nothing"
        self.source.fail(node, f"{name} was given {found}. Write {forms}.")

    def _finite(self, node: ast.expr, values: Array) -> Array:
        if not (np.abs(values) <= limits.NUMBER).all():
            self.source.fail_running(
                node,
                f"{ast.unparse(node)} has no finite value (a division by zero, a NaN or an overflow). "
                "Guard it with an if.",
            )
        return values

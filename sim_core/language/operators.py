"""Compiles arithmetic, comparisons and logic on columns. As in Python, conditions short-circuit."""

import ast
from collections.abc import Callable

import numpy as np

from ..base.arrays import Array, Floats
from ..base.values import Type
from ..base.vector_kernels import scaled
from .call import NOT_FINITE, Call, is_finite
from .scope import Expression, constant
from .source import CodeSource

NUMBER, BOOLEAN, VECTOR, MATRIX = Type.NUMBER, Type.BOOLEAN, Type.VECTOR, Type.MATRIX

_MAX_EXPONENT = 1000

_NUMBERS = {(NUMBER, NUMBER)}
_SUMS = _NUMBERS | {(VECTOR, VECTOR)}
ARITHMETIC: dict[type, tuple[Callable[..., Array], set[tuple[Type, Type]]]] = {
    ast.Add: (np.add, _SUMS),
    ast.Sub: (np.subtract, _SUMS),
    ast.Mult: (np.multiply, _NUMBERS | {(VECTOR, NUMBER), (NUMBER, VECTOR)}),
    ast.Div: (np.divide, _NUMBERS | {(VECTOR, NUMBER)}),
    ast.FloorDiv: (np.floor_divide, _NUMBERS),
    ast.Mod: (np.mod, _NUMBERS),
    ast.Pow: (np.power, _NUMBERS),
    ast.MatMult: (np.matmul, {(MATRIX, MATRIX), (MATRIX, VECTOR)}),
}
_Ufuncs = dict[type, Callable[..., Array]]
EQUALITIES: _Ufuncs = {ast.Eq: np.equal, ast.Is: np.equal, ast.NotEq: np.not_equal, ast.IsNot: np.not_equal}
_ORDERS: _Ufuncs = {ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal}
COMPARISONS = _ORDERS | EQUALITIES


def _checked_finite(source: CodeSource, node: ast.expr, values: Floats) -> Floats:
    """Returns the values, or fails at the node if any is not finite."""
    if not is_finite(values):
        source.fail_at_runtime(node, f"{ast.unparse(node)} {NOT_FINITE}")
    return values


def compile_sign(source: CodeSource, node: ast.UnaryOp, operand: Expression) -> Expression:
    if operand.type not in (NUMBER, VECTOR):
        source.fail(node, f"{operand.type.phrase} has no sign. Remove it.")
    sign = -1.0 if isinstance(node.op, ast.USub) else 1.0
    if operand.constant is not None:
        return constant(node, NUMBER, sign * operand.constant)
    return Expression(node, operand.type, lambda call: sign * operand.evaluate(call))


def compile_arithmetic(
    source: CodeSource, node: ast.BinOp, left: Expression, right: Expression
) -> Expression:
    operation, allowed = ARITHMETIC[type(node.op)]
    if (left.type, right.type) not in allowed:
        source.fail(node, f"{left.type.phrase} and {right.type.phrase} cannot be combined in this way.")
    is_power = isinstance(node.op, ast.Pow)
    if is_power and abs(right.constant or 0) > _MAX_EXPONENT:
        source.fail(node, f"this power is too large. Keep an exponent within ±{_MAX_EXPONENT:,}.")
    if left.constant is not None and right.constant is not None:
        with np.errstate(all="ignore"):
            value = operation(left.constant, right.constant)
        if is_finite(value):
            return constant(node, NUMBER, float(value))
        if is_power and abs(value) > 0 and left.constant:
            source.fail(node, "this power is too large. Use smaller numbers.")

    def evaluate(call: Call) -> Array:
        first = left.evaluate(call) if right.constant is not None else left.operand(call)
        second = right.operand(call)
        if left.type is MATRIX:
            return _transformed(first, second) if right.type is VECTOR else first @ second
        if {np.ndim(first), np.ndim(second)} != {1, 2}:
            return operation(first, second)
        if operation is np.multiply:
            return scaled(first, second) if left.type is VECTOR else scaled(second, first)
        # Transposed, a column of numbers lines up with a column of vectors.
        result = np.empty((len(first), 3))
        operation(first.T, second.T, out=result.T, order="C")
        return result

    kind = VECTOR if VECTOR in (left.type, right.type) else left.type
    return Expression(node, kind, lambda call: _checked_finite(source, node, evaluate(call)))


def _transformed(matrices: Floats, points: Floats) -> Floats:
    """Returns each point transformed by its 4x4 matrix."""
    return np.einsum("nij,nj->ni", matrices[:, :3, :3], points) + matrices[:, :3, 3]


def compile_comparison(node: ast.Compare, operands: list[Expression]) -> Expression:
    def compare(call: Call, left: Array, link: int) -> tuple[Array, Array]:
        right = operands[link + 1].operand(call)
        result = COMPARISONS[type(node.ops[link])](left, right)
        result = result if np.ndim(result) else np.full(len(call.rows), result)
        return result, right

    def evaluate(call: Call) -> Array:
        result, right = compare(call, operands[0].operand(call), 0)
        still_true = result.copy() if len(node.ops) > 1 else result
        for link in range(1, len(node.ops)):
            left = right[still_true] if np.ndim(right) else right
            still_true, right = compare(call.subset(result), left, link)
            result[np.flatnonzero(result)] = still_true
        return result

    return Expression(node, BOOLEAN, evaluate)


def compile_logic(node: ast.expr, conditions: list[Expression], *, all_hold: bool) -> Expression:
    """Compiles `and` (with `all_hold`) or `or`. Each condition runs only on the undecided callers."""

    def evaluate(call: Call) -> Array:
        result = conditions[0].evaluate(call)
        for condition in conditions[1:]:
            undecided = np.flatnonzero(result if all_hold else ~result)
            if not len(undecided):
                break
            result[undecided] = condition.evaluate(call.subset(undecided))
        return result

    return Expression(node, BOOLEAN, evaluate)


def compile_conditional(
    node: ast.IfExp, condition: Expression, if_true: Expression, if_false: Expression
) -> Expression:
    def evaluate(call: Call) -> Array:
        holds = condition.evaluate(call)
        true_rows, false_rows = np.flatnonzero(holds), np.flatnonzero(~holds)
        chosen = if_true.evaluate(call.subset(true_rows))
        result = np.empty((len(holds), *chosen.shape[1:]), chosen.dtype)
        result[true_rows], result[false_rows] = chosen, if_false.evaluate(call.subset(false_rows))
        return result

    literals = if_true.literals + if_false.literals if if_true.literals and if_false.literals else ()
    return Expression(node, if_true.type, evaluate, literals=literals)

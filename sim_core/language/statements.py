"""Activities and conditions: whole pieces of code, checked and ready to run on columns."""

import ast
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Ints
from ..errors import HanibalError
from .expressions import ExpressionCompiler, Names
from .registry import Reader, Type
from .source import Source

Activity: TypeAlias = Callable[[Any, Ints], object]


def compile_activity(source: Source, names: Names) -> Activity:
    return _block(ExpressionCompiler(source, names), source.parse())


def compile_condition(source: Source, names: Names) -> Reader:
    """An empty condition always holds."""
    match source.parse():
        case []:
            return lambda world, rows: np.ones(len(rows), bool)
        case [ast.Expr(value=condition)]:
            return ExpressionCompiler(source, names).typed(condition, Type.BOOLEAN)
    raise HanibalError(f"{source.where}: a condition is one expression, such as x > 1 or x == 1.")


def _block(compiler: ExpressionCompiler, nodes: list[ast.stmt]) -> Activity:
    statements = [_statement(compiler, node) for node in nodes if not isinstance(node, ast.Pass)]

    def run(world: Any, rows: Ints) -> None:
        if len(rows):
            for statement in statements:
                statement(world, rows)

    return run


def _statement(compiler: ExpressionCompiler, node: ast.stmt) -> Activity:
    match node:
        case ast.Assign(targets=[ast.Name() as name], value=value):
            return _assignment(compiler, name, value)
        case ast.AugAssign(target=ast.Name() as name, op=operator, value=value):
            return _assignment(compiler, name, ast.copy_location(ast.BinOp(name, operator, value), node))
        case ast.If():
            return _branches(compiler, node)
        case ast.Expr(value=value):
            kind, action = compiler.compile(value)
            if kind is not Type.NOTHING:
                compiler.source.fail(
                    node, f"this is {kind.value} that nothing uses. Assign it to a property."
                )
            return action
    compiler.source.fail(node, "brains cannot use this. A line assigns to one name, calls, or is an if.")


def _assignment(compiler: ExpressionCompiler, name: ast.Name, value: ast.expr) -> Activity:
    variable = compiler.variable(name)
    write = variable.write
    if write is None:
        compiler.source.fail(name, f'"{name.id}" can only be read. Assign to a property of the brain.')
    evaluate = compiler.typed(value, variable.type)
    compiler.names.written.add(name.id)

    def run(world: Any, rows: Ints) -> None:
        values = evaluate(world, rows)
        try:
            write(world, rows, values)
        except ValueError as refusal:
            compiler.source.fail_running(name, str(refusal))

    return run


def _branches(compiler: ExpressionCompiler, node: ast.If) -> Activity:
    condition = compiler.typed(node.test, Type.BOOLEAN)
    if_true, if_false = _block(compiler, node.body), _block(compiler, node.orelse)

    def run(world: Any, rows: Ints) -> None:
        holds = condition(world, rows)
        if_true(world, rows[holds])
        if_false(world, rows[~holds])

    return run

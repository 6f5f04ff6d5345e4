"""Compiles whole pieces of code: activities (lists of statements), conditions and values."""

import ast
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..agents.deferred_writes import WriteOperator
from ..base.arrays import put_rows
from ..base.columns import COLUMN_LAYOUTS, property_column
from ..base.errors import RefusedActionError
from ..base.values import Type
from . import attributes, operators
from .call import Call
from .expressions import ExpressionCompiler
from .scope import Evaluator, Expression, Scope, check_choices
from .source import CodeSource

Activity: TypeAlias = Callable[[Call], object]

# Any other built-in name can be shadowed by a local variable, so that new built-ins break no brain.
_READ_ONLY = {
    *("dt", "time", "state_time", "state_ticks", "position", "velocity", "heading", "forward", "matrix"),
    *("self", "world", "brain", "other"),
}
_CHANGES: dict[type, WriteOperator] = {ast.Add: "+", ast.Sub: "+", ast.Mult: "*", ast.Div: "*"}


def compile_activity(source: CodeSource, scope: Scope) -> Activity | None:
    """Compiles a list of statements. Returns None if there are none."""
    nodes = source.parse()
    compiler = ExpressionCompiler(source, scope)
    activity = _compile_block(compiler, nodes)
    # A slip in a property's name would otherwise pass for a local variable.
    for node in (part for statement in nodes for part in ast.walk(statement)):
        if isinstance(node, ast.Name) and node.id in compiler.locals.keys() - compiler.locals_read:
            compiler.assigned = set()
            if node.id in scope.registry.variables:
                _fail_read_only(source, node)
            compiler.fail_unknown(node)
    return activity if nodes else None


def compile_condition(source: CodeSource, scope: Scope, terms: list[tuple[str, Type]] | None) -> Evaluator:
    """Compiles a condition; empty code is always true. `terms` collects its parts for the debugger."""
    match source.parse():
        case []:
            return lambda call: np.ones(len(call.rows), bool)
        case [ast.Expr(value=condition)]:
            return ExpressionCompiler(source, scope, terms).condition(condition).evaluate
        case nodes:
            source.fail(nodes[-1], "a condition is one expression, such as x > 1 or x == 1.")


def compile_value(source: CodeSource, scope: Scope, kind: Type) -> Expression:
    """Compiles source code that is a single expression of this type."""
    return ExpressionCompiler(source, scope).compile_as(parse_expression(source), kind)


def parse_expression(
    source: CodeSource, fault: str = "this must be one expression that gives a value, such as 2 * speed."
) -> ast.expr:
    """Parses code that must be a single expression, and fails with `fault` if it is not."""
    match source.parse():
        case [ast.Expr(value=value)]:
            return value
        case nodes:
            last = nodes[-1] if nodes else ast.Pass(lineno=1, col_offset=0)
            source.fail(last, fault)


def _compile_block(compiler: ExpressionCompiler, nodes: list[ast.stmt]) -> Activity:
    statements = [_compile_statement(compiler, node) for node in nodes if not isinstance(node, ast.Pass)]

    def run(call: Call) -> None:
        if len(call.rows):
            for statement in statements:
                statement(call)

    return run


def _compile_statement(compiler: ExpressionCompiler, node: ast.stmt) -> Activity:
    match node:
        case ast.Assign(targets=[ast.Name() as name], value=value):
            return _compile_assignment(compiler, name, value)
        case ast.AugAssign(target=ast.Name() as name, op=operator, value=value):
            return _compile_assignment(
                compiler, name, ast.copy_location(ast.BinOp(name, operator, value), node)
            )
        case ast.Assign(targets=[ast.Attribute() as target], value=value):
            return _compile_deferred_assignment(compiler, target, None, value)
        case ast.AugAssign(target=ast.Attribute() as target, op=operator, value=value):
            return _compile_deferred_assignment(compiler, target, operator, value)
        case ast.If():
            return _compile_if(compiler, node)
        case ast.Expr(value=value):
            expression = compiler.compile(value)
            if not expression.is_action:
                fault = f"this is {expression.type.phrase} that nothing uses. Assign it to a name."
                compiler.source.fail(node, fault)
            return expression.evaluate
    compiler.source.fail(node, "brains cannot use this. A line assigns to one name, calls, or is an if.")


def _compile_assignment(compiler: ExpressionCompiler, node: ast.Name, value: ast.expr) -> Activity:
    name, source = node.id, compiler.source
    if name not in compiler.scope.properties:
        return _compile_local_assignment(compiler, node, value)
    declared = compiler.scope.properties[name]
    expression, column = compiler.compile_as(value, declared.type), property_column(name, declared.type)
    check_choices(source, expression, declared.choices)
    compiler.scope.written.add(name)

    def run(call: Call) -> None:
        values = expression.evaluate(call)
        try:
            if declared.choices and not expression.literals:
                call.write(name, declared.type, values)
            else:
                call.write_column(column, values)
        except RefusedActionError as refusal:
            source.fail_at_runtime(node, str(refusal))

    return run


def _compile_local_assignment(compiler: ExpressionCompiler, node: ast.Name, value: ast.expr) -> Activity:
    name = node.id
    if name in _READ_ONLY:
        _fail_read_only(compiler.source, node)
    kind = compiler.locals.get(name)
    expression = compiler.compile(value) if kind is None else compiler.compile_as(value, kind)
    if expression.type is Type.NOTHING:
        compiler.source.fail(value, "an action gives no value. Put it on a line of its own.")
    compiler.locals[name] = expression.type
    compiler.assigned.add(name)
    dtype, shape = COLUMN_LAYOUTS[expression.type]

    def run(call: Call) -> None:
        values = expression.evaluate(call)
        if name not in call.local_variables:
            call.local_variables[name] = np.empty((len(call.table.entity), *shape), dtype)
        put_rows(call.local_variables[name], call.rows, values)

    return run


def _fail_read_only(source: CodeSource, node: ast.Name) -> None:
    source.fail(node, f'"{node.id}" can only be read. Assign to a property, or use another name.')


def _compile_deferred_assignment(
    compiler: ExpressionCompiler, target: ast.Attribute, operator: ast.operator | None, value: ast.expr
) -> Activity:
    """Compiles an assignment to another entity's property, which takes effect when the tick ends."""
    source, name, site = compiler.source, target.attr, compiler.site(target)
    owner = compiler.compile(target.value)
    if owner.type is Type.VECTOR:
        source.fail(target, "a part of a vector cannot be changed alone. Assign a whole vector(x, y, z).")
    entity = compiler.scope.converted(source, owner, Type.ENTITY)
    declared = attributes.find_property(compiler.scope, source, target, entity)
    if declared is None:
        source.fail(target, f'".{name}" can only be read. Assign to a property.')
    change: WriteOperator | None = _CHANGES.get(type(operator)) if operator else "="
    if change is None or (operator and declared.type not in (Type.NUMBER, Type.VECTOR)):
        fault = "another entity's property takes =, and a number or vector also +=, -=, *= and /=."
        source.fail(target, fault)
    operand = compiler.compile_as(value, Type.NUMBER if change == "*" else declared.type)
    expression = _contribution(compiler, operator, operand)
    check_choices(source, expression, declared.choices)
    compiler.scope.written.add(f".{name}")

    def run(call: Call) -> None:
        values = expression.evaluate(call)
        try:
            others = attributes.call_on_entities(source, target, call.at_site(site), entity)
            others.write(name, declared.type, values, change)
        except RefusedActionError as refusal:
            source.fail_at_runtime(target, str(refusal))

    return run


def _contribution(compiler: ExpressionCompiler, op: ast.operator | None, value: Expression) -> Expression:
    """Returns what to add or multiply by: the opposite for -=, and the inverse for /=."""
    node = value.node
    if isinstance(op, ast.Sub):
        negation = ast.copy_location(ast.UnaryOp(ast.USub(), node), node)
        return operators.compile_sign(compiler.source, negation, value)
    if isinstance(op, ast.Div):
        one = ast.copy_location(ast.Constant(1), node)
        inverse = ast.copy_location(ast.BinOp(one, op, node), node)
        return operators.compile_arithmetic(compiler.source, inverse, compiler.compile(one), value)
    return value


def _compile_if(compiler: ExpressionCompiler, node: ast.If) -> Activity:
    condition, before = compiler.condition(node.test), set(compiler.assigned)
    if_true = _compile_block(compiler, node.body)
    after_true, compiler.assigned = compiler.assigned, before
    if_false = _compile_block(compiler, node.orelse)
    compiler.assigned &= after_true

    def run(call: Call) -> None:
        holds = condition.evaluate(call)
        if holds.all():
            if_true(call)
        else:
            if_true(call.subset(np.flatnonzero(holds)))
            if node.orelse:
                if_false(call.subset(np.flatnonzero(~holds)))

    return run

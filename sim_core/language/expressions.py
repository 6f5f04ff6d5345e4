"""Checks an expression once, and turns it into a function from a `Call` to a column."""

import ast
import dataclasses
import itertools

from ..base import limits
from ..base.arrays import Array, take_rows
from ..base.columns import NONE, blank_column, property_column
from ..base.errors import suggest_name
from ..base.random_numbers import key_of
from ..base.values import Type
from . import attributes, function_calls, operators
from .call import Call, CallSite
from .scope import Expression, Scope, can_convert, check_choices, constant
from .source import CodeSource, Node

NUMBER, BOOLEAN, ENTITY, TEXT = Type.NUMBER, Type.BOOLEAN, Type.ENTITY, Type.TEXT

_MAX_TERMS = 8
_MISPLACED_OTHER = '"other" is each neighbour in turn. Use it inside nearest(), count(), total() or mean().'


class ExpressionCompiler:
    def __init__(self, source: CodeSource, scope: Scope, terms: list[tuple[str, Type]] | None = None) -> None:
        """With `terms`, the parts of a condition that the debugger shows are appended to that list."""
        self.source, self.scope = source, scope
        self.locals: dict[str, Type] = {}
        self.assigned: set[str] = set()  # the locals that have a value on every path to here
        self.locals_read: set[str] = set()
        self._terms = terms
        self._site_numbers = itertools.count()
        self._neighbour_loops = 0  # how many of the enclosing calls may loop over neighbours

    def site(self, node: Node) -> CallSite:
        """Returns a new call site, which has random numbers of its own."""
        key = key_of(*self.source.identity, next(self._site_numbers))
        return CallSite(key, self.source.runtime_location(node))

    def compile_as(self, node: ast.expr, wanted: Type) -> Expression:
        """Compiles an expression and converts it to the wanted type."""
        return self.scope.converted(self.source, self.compile(node), wanted)

    def condition(self, node: ast.expr) -> Expression:
        """Compiles an expression as a condition, whose values the debugger can show."""
        expression = self.compile(node)
        if isinstance(node, ast.Name | ast.Attribute | ast.Call):
            expression = self._recorded(expression)
        return self.scope.converted(self.source, expression, BOOLEAN)

    def compile(self, node: ast.expr) -> Expression:
        """Checks an expression's types, and returns it in a form that evaluates for many callers at once."""
        source = self.source
        match node:
            case ast.Constant():
                return self._compile_constant(node)
            case ast.Name():
                return self._compile_name(node)
            case ast.Attribute():
                return self._compile_attribute(node)
            case ast.UnaryOp(op=ast.Not()):
                condition = self.condition(node.operand)
                return Expression(node, BOOLEAN, lambda call: ~condition.evaluate(call))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return operators.compile_sign(source, node, self.compile(node.operand))
            case ast.BinOp() if type(node.op) in operators.ARITHMETIC:
                left, right = self.compile(node.left), self.compile(node.right)
                return operators.compile_arithmetic(source, node, left, right)
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr() | ast.BitXor()):
                source.fail(node, 'brains cannot use this. Write "and", "or", or ** for a power.')
            case ast.Compare() if all(type(operator) in operators.COMPARISONS for operator in node.ops):
                return self._compile_comparison(node)
            case ast.BoolOp():
                conditions = [self.condition(value) for value in node.values]
                return operators.compile_logic(node, conditions, all_hold=isinstance(node.op, ast.And))
            case ast.IfExp():
                return self._compile_conditional(node)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._compile_call(node, name)
            case ast.Call(func=ast.Name()):
                source.fail(node, "arguments have no names here. Give them in order.")
            case ast.Tuple() | ast.List():
                source.fail(node, "brains cannot use this. For a vector, write vector(x, y, z).")
        source.fail(node, "brains cannot use this. Use numbers, names, arithmetic, comparisons and calls.")

    def fail_unknown(self, node: ast.Name) -> None:
        known = [*self.scope.properties, *self.assigned, *self.scope.registry.variables]
        hint = suggest_name(node.id, [*known, "True", "False", "None"])
        self.source.fail(node, f'unknown name "{node.id}". {hint} A new one goes in the properties.')

    def _compile_constant(self, node: ast.Constant) -> Expression:
        value = node.value
        if value is ...:
            self.source.fail(node, "a field is empty. Fill it in.")
        if isinstance(value, str):
            if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in value):
                self.source.fail(node, "an escape in this text is no character. Delete it.")
            return constant(node, TEXT, self.scope.entity_index.texts.code(value), literals=((node, value),))
        if value is None or isinstance(value, bool):
            return constant(node, ENTITY, NONE) if value is None else constant(node, BOOLEAN, value)
        if not isinstance(value, int | float) or abs(value) > limits.NUMBER:
            fault = f"use a number up to {limits.NUMBER:g}, True, False, None or text in quotes."
            self.source.fail(node, fault)
        return constant(node, NUMBER, float(value))

    def _compile_name(self, node: ast.Name) -> Expression:
        scope, name, brain = self.scope, node.id, self.source.location.brain
        if name in self.locals:
            if name not in self.assigned:
                self.source.fail(node, f'"{name}" may have no value here. Assign to it before the if.')
            self.locals_read.add(name)
            kind = self.locals[name]
            return Expression(node, kind, lambda call: read_local(call, name, kind))
        if name in scope.properties:
            scope.read.add(name)
            declared = scope.properties[name]
            column = property_column(name, declared.type)

            def read(call: Call) -> Array:
                return take_rows(call.table.column(column), call.rows)

            return Expression(node, declared.type, read, choices=declared.choices)
        if name == "other":
            if not self._neighbour_loops:
                self.source.fail(node, _MISPLACED_OTHER)
            return Expression(node, ENTITY, lambda call: call.world.snapshot.entity[call.others])
        if name == "world":
            return constant(node, ENTITY, scope.entity_index.world)
        if name == "brain" and brain:
            return constant(node, ENTITY, scope.entity_index.brains[brain])
        if name not in scope.registry.variables:
            if name in scope.registry.functions:
                self.source.fail(node, f'"{name}" is a function. Call it: {name}(...).')
            if brain and name in scope.entity_index.scene.brains[brain].shared:
                self.source.fail(node, f'"{name}" is shared. Write brain.{name}.')
            self.fail_unknown(node)
        variable = scope.registry.variables[name]
        function_calls.check_available(scope, self.source, node, variable)
        # It takes no site of its own, so that reading it does not shift other random numbers.
        site = CallSite(key_of(name), self.source.runtime_location(node))
        return function_calls.compile_call(self.source, node, site, variable, [])

    def _compile_attribute(self, node: ast.Attribute) -> Expression:
        owner = self.compile(node.value)
        if not can_convert(owner, ENTITY):
            return attributes.compile_component(self.source, node, owner)
        entity = self.scope.converted(self.source, owner, ENTITY)
        site = CallSite(key_of(node.attr), self.source.runtime_location(node))
        return attributes.compile_entity_attribute(self.scope, self.source, node, site, entity)

    def _to_common_type(self, operands: list[Expression]) -> list[Expression]:
        """Converts the operands to one type: that of the first which is not text in quotes."""
        kind = next((operand.type for operand in operands if not operand.literals), TEXT)
        return [self.scope.converted(self.source, operand, kind) for operand in operands]

    def _compile_comparison(self, node: ast.Compare) -> Expression:
        operands = [self._recorded(self.compile(operand)) for operand in (node.left, *node.comparators)]
        operands = self._to_common_type(operands)
        kind = operands[0].type
        is_equality = all(type(operator) in operators.EQUALITIES for operator in node.ops)
        if kind is not NUMBER and not (is_equality and kind in (BOOLEAN, ENTITY, TEXT)):
            self.source.fail(node, f"{kind.phrase} cannot be compared in this way. Compare numbers.")
        for left, right in itertools.pairwise(operands):
            check_choices(self.source, left, right.choices)
            check_choices(self.source, right, left.choices)
        return operators.compile_comparison(node, operands)

    def _compile_conditional(self, node: ast.IfExp) -> Expression:
        condition = self.condition(node.test)
        if_true, if_false = self._to_common_type([self.compile(node.body), self.compile(node.orelse)])
        if if_true.type is Type.NOTHING:
            fault = "an action gives no value. Choose between actions with if: and else: lines."
            self.source.fail(node, fault)
        return operators.compile_conditional(node, condition, if_true, if_false)

    def _compile_call(self, node: ast.Call, name: str) -> Expression:
        overloads = function_calls.overloads_of(self.scope, self.source, node, name)
        function_calls.check_filled(self.source, node, overloads)
        site = self.site(node)
        may_loop = any(overload.loops_over_neighbours for overload in overloads)
        self._neighbour_loops += may_loop
        arguments = [self.compile(argument) for argument in node.args]
        self._neighbour_loops -= may_loop
        feature = function_calls.choose_overload(self.source, node, overloads, arguments)
        function_calls.check_available(self.scope, self.source, node, feature)
        if self._neighbour_loops and (feature.role == "action" or feature.loops_over_neighbours):
            self.source.fail(node, "this cannot be done for each neighbour. Do it on a line of its own.")
        is_outermost_loop = may_loop and not self._neighbour_loops
        for argument, parameter in zip(node.args, feature.parameters, strict=True):
            if is_outermost_loop and not parameter.for_other and self._mentions_other(argument):
                fault = f'{parameter.name} is the same for every "other". Write {feature.signature}.'
                self.source.fail(argument, fault)
        pairs = zip(arguments, feature.types, strict=True)
        arguments = [self.scope.converted(self.source, argument, kind) for argument, kind in pairs]
        return function_calls.compile_call(self.source, node, site, feature, arguments)

    def _mentions_other(self, node: ast.expr) -> bool:
        """Whether the expression uses `other`, the neighbour in a loop over neighbours."""
        is_hidden = "other" in self.locals or "other" in self.scope.properties
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        return "other" in names and not is_hidden

    def _recorded(self, expression: Expression) -> Expression:
        """Returns the expression, made to record its values for the debugger if it is worth showing."""
        terms = self._terms
        if terms is None or self._neighbour_loops or expression.constant is not None:
            return expression
        term = (ast.unparse(expression.node), expression.type)
        has_room = term in terms or len(terms) < _MAX_TERMS
        if expression.type not in (NUMBER, BOOLEAN, ENTITY, TEXT) or not has_room:
            return expression
        if term not in terms:
            terms.append(term)
        number = terms.index(term)

        def evaluate(call: Call) -> Array:
            values = expression.evaluate(call)
            if call.term_values is not None:
                call.term_values.append((number, call.rows, values.copy()))
            return values

        return dataclasses.replace(expression, evaluate=evaluate)


def read_local(call: Call, name: str, kind: Type) -> Array:
    return take_rows(call.local_variables[name], call.rows) if len(call.rows) else blank_column(kind, 0)

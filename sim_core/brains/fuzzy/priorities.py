"""Compiles behaviours' priorities: code that may use the time, the agent, and priority("name") of another."""

import ast
import graphlib

import numpy as np

from ...base.arrays import Floats, put_rows
from ...base.errors import suggest_name
from ...base.values import Type
from ...language.call import Call
from ...language.expressions import ExpressionCompiler, read_local
from ...language.scope import Expression, Scope
from ...language.source import CodeSource
from ...language.statements import parse_expression
from ...scene.decision_models import Behaviour
from ...scene_file.common.table import normalize_name
from ..common.compiler import BrainCompiler


class _PriorityCompiler(ExpressionCompiler):
    def __init__(self, source: CodeSource, scope: Scope, names: list[str], referenced: set[str]) -> None:
        super().__init__(source, scope)
        self._names, self._referenced = names, referenced

    def compile(self, node: ast.expr) -> Expression:
        match node:
            case ast.Call(func=ast.Name(id="priority"), args=[ast.Constant(value=str(typed))], keywords=[]):
                if (name := normalize_name(typed)) not in self._names:
                    hint = suggest_name(name, self._names)
                    self.source.fail(node, f'there is no behaviour "{name}". {hint}')
                self._referenced.add(name)
                return Expression(node, Type.NUMBER, lambda call: read_local(call, f" {name}", Type.NUMBER))
            case ast.Call(func=ast.Name(id="priority")):
                self.source.fail(node, 'give it a behaviour\'s name in quotes, as in priority("eat").')
        return super().compile(node)


class Priorities:
    def __init__(self, compiler: BrainCompiler, behaviours: tuple[Behaviour, ...]) -> None:
        self._names = names = [behaviour.name for behaviour in behaviours]
        needs: dict[str, set[str]] = {name: set() for name in names}

        def compiled(source: CodeSource, scope: Scope) -> Expression:
            priority_compiler = _PriorityCompiler(source, scope, names, needs[source.location.state or ""])
            return priority_compiler.compile_as(parse_expression(source), Type.NUMBER)

        self._code = {
            behaviour.name: compiler.try_compile(compiled, behaviour.priority, behaviour.name, "priority")
            for behaviour in behaviours
        }
        self._referenced = set().union(*needs.values())
        sorter = graphlib.TopologicalSorter({name: sorted(needed) for name, needed in needs.items()})
        try:
            self._order = list(sorter.static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            fault = f"priorities go round in a circle: {' needs '.join(cycle)}. Give one a value of its own."
            compiler.report(cycle[0], "priority", fault)

    def evaluate(self, call: Call) -> Floats:
        """Returns a row of priorities for each behaviour. None is negative."""
        values = np.empty((len(self._names), call.count))
        for name in self._order:
            code, row = self._code[name], values[self._names.index(name)]
            assert code
            row[:] = np.maximum(code.operand(call), 0)
            if name in self._referenced:
                # With a space, so that no local variable has this name.
                call.local_variables[f" {name}"] = np.empty(len(call.agents))
                put_rows(call.local_variables[f" {name}"], call.rows, row)
        return values

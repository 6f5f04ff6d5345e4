"""Compiles the pieces of one brain's code, and collects their errors."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ...base import random_numbers
from ...base.arrays import Floats
from ...base.errors import BrainError, Problem
from ...base.values import Type
from ...language.call import Call, CallSite
from ...language.scope import Evaluator, Scope
from ...language.source import CodeSource, NotInScene
from ...language.statements import Activity, compile_activity, compile_condition, compile_value
from ...scene.brain import Brain, State

Compiled = TypeVar("Compiled")


@dataclass(frozen=True)
class BrainCompiler:
    """Compiles one brain's code. An error goes to `problems`, and leaves code that does nothing."""

    brain: Brain
    family: list[Brain]  # the root brain, with all that it calls
    scope: Scope
    problems: list[Problem]
    is_used: bool  # a brain that no emitter uses may be meant for another scene

    def try_compile(
        self, compile_code: Callable[[CodeSource, Scope], Compiled], code: str, state: str | None, part: str
    ) -> Compiled | None:
        """Returns what `compile_code` makes of the code, or None after recording its error."""
        try:
            source = CodeSource(code, self.brain.name, state, part, self._identity(state, part))
            return compile_code(source, self.scope)
        except BrainError as error:
            is_spare = isinstance(error, NotInScene) and not self.is_used
            self.problems.append(error.problem._replace(is_error=not is_spare))
            return None

    def activity(self, code: str, state: str | None, part: str) -> Activity | None:
        """Compiles a list of statements. Returns None if it is empty or has an error."""
        run = self.try_compile(compile_activity, code, state, part)
        # A call holds local variables, which no other piece of code may meet.
        return run and (lambda call: run(Call(call.world, call.table, call.rows, call.depth)))

    def state_activities(self, state: State) -> list[Activity | None]:
        """Compiles a state's enter, perform and leave code."""
        parts = {"enter": state.enter, "perform": state.perform, "leave": state.leave}
        return [self.activity(code, state.name, part) for part, code in parts.items()]

    def conditions(
        self, when: tuple[str, ...], state: str | None, part: str, terms: list[tuple[str, Type]] | None = None
    ) -> list[Evaluator]:
        """Compiles each condition. One with a fault is reported and left out."""
        compile_code = functools.partial(compile_condition, terms=terms)
        evaluators = (
            self.try_compile(compile_code, code, state, f"{part}, condition {number}" if number > 1 else part)
            for number, code in enumerate(when, start=1)
        )
        return list(filter(None, evaluators))

    def value(self, code: str, state: str | None, part: str, kind: Type = Type.NUMBER) -> Evaluator:
        """Compiles an expression. One with an error evaluates to zeros."""
        compiled = self.try_compile(functools.partial(compile_value, kind=kind), code, state, part)
        return compiled.evaluate if compiled else lambda call: np.zeros(call.count)

    def value_or_constant(self, code: str, state: str | None, part: str) -> Callable[[Call], Floats | float]:
        """Compiles a number like `value`, but a constant evaluates to one number instead of a column."""
        compiled = self.try_compile(functools.partial(compile_value, kind=Type.NUMBER), code, state, part)
        return compiled.operand if compiled else lambda call: 0.0

    def report(self, state: str | None, part: str, message: str, *, is_error: bool = True) -> None:
        self.problems.append(Problem(self.brain.name, state, message, part, is_error))

    def warning(self, message: str) -> Problem:
        """Returns a warning about the whole brain, without reporting it."""
        return Problem(self.brain.name, None, message, is_error=False)

    def site(self, part: str) -> CallSite:
        """Returns the site of a draw that belongs to the whole brain."""
        return CallSite(random_numbers.key_of(self._brain_id, part), Problem(self.brain.name, None, "", part))

    def transition_site(self, state: str, number: int) -> CallSite:
        """Returns the site of the draw that settles a tie between transitions."""
        key = random_numbers.key_of(self._brain_id, self._state_ids[state], number)
        return CallSite(key, Problem(self.brain.name, state, "", f"transition {number}"))

    def _identity(self, state: str | None, part: str) -> tuple[str, ...]:
        """Returns what seeds some code's random numbers: its location, with ids in place of names."""
        subject, comma, rest = part.partition(", ")
        part = self._input_ids.get(subject, subject) + comma + rest
        return self._brain_id, self._state_ids[state] if state else "", part

    @property
    def _brain_id(self) -> str:
        return self.scope.entity_index.scene.seed_name(self.brain.name)

    @functools.cached_property
    def _state_ids(self) -> dict[str, str]:
        return self.brain.state_ids()

    @functools.cached_property
    def _input_ids(self) -> dict[str, str]:
        inputs = self.brain.expert.inputs if self.brain.expert else {}
        return {f'input "{name}"': f'input "{sensor.id or name}"' for name, sensor in inputs.items()}

"""What a mind is given: a compiler for its code, and on each tick the agents who have it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from .. import chance
from ..arrays import Array, Bools, Floats, Ints, put_rows, take_rows
from ..errors import BrainError, Problem
from ..language.call import Call, Site
from ..language.scope import Reader, Scope
from ..language.source import NotInScene, Source
from ..language.statements import Activity, compile_activity, compile_condition, compile_value
from ..scene.model import Brain
from ..scene.values import Type

Compiled = TypeVar("Compiled")


@dataclass(frozen=True)
class Compiler:
    """Of one brain. A fault goes to `problems`, and leaves code that does nothing."""

    brain: Brain
    family: list[Brain]  # all that its agents have
    scope: Scope
    problems: list[Problem]
    is_used: bool  # one that no emitter uses may be meant for another scene

    def tried(
        self, compile_code: Callable[[Source, Scope], Compiled], code: str, state: str | None, part: str
    ) -> Compiled | None:
        try:
            return compile_code(Source(code, self.brain.name, state, part), self.scope)
        except BrainError as error:
            is_spare = isinstance(error, NotInScene) and not self.is_used
            self.problems.append(error.problem._replace(is_error=not is_spare))
            return None

    def activity(self, code: str, state: str | None, part: str) -> Activity | None:
        run = self.tried(compile_activity, code, state, part)
        # A call holds local variables, which no other piece of code may meet.
        return run and (lambda call: run(Call(call.world, call.cast, call.rows, call.depth)))

    def conditions(
        self,
        codes: tuple[str, ...],
        state: str | None,
        part: str,
        terms: list[tuple[str, Type]] | None = None,
    ) -> list[Reader]:
        readers = (
            self.tried(
                lambda source, scope: compile_condition(source, scope, terms),
                code,
                state,
                f"{part}, condition {number}" if number > 1 else part,
            )
            for number, code in enumerate(codes, start=1)
        )
        return list(filter(None, readers))

    def value(self, code: str, state: str | None, part: str, kind: Type = Type.NUMBER) -> Reader:
        found = self.tried(lambda source, scope: compile_value(source, scope, kind), code, state, part)
        return found.evaluate if found else lambda call: np.zeros(call.count)

    def amount(self, code: str, state: str | None, part: str) -> Callable[[Call], Floats | float]:
        """A constant is given as one number."""
        found = self.tried(lambda source, scope: compile_value(source, scope, Type.NUMBER), code, state, part)
        return found.operand if found else lambda call: 0.0

    def report(self, state: str | None, part: str, message: str, *, is_error: bool = True) -> None:
        self.problems.append(Problem(self.brain.name, state, message, part, is_error))

    def key_of(self, *place: str | int) -> int:
        """To the random numbers of a place in this brain. Renaming the brain changes none."""
        return chance.key_of(self.scope.directory.scene.first_name(self.brain.name), *place)

    def site(self, part: str) -> Site:
        return Site(self.key_of(part), Problem(self.brain.name, None, "", part))


def holding(conditions: list[Reader], call: Call) -> Ints:
    """The callers for whom all hold, as places in `call.rows`."""
    places = np.arange(call.count)
    for condition in conditions:
        if len(places) and not (holds := condition(call)).all():
            kept = np.flatnonzero(holds)
            call, places = call.where(kept), places[kept]
    return places


def all_hold(conditions: list[Reader], call: Call) -> Bools:
    if not conditions:
        return np.ones(call.count, bool)
    if len(conditions) == 1 and call.count:
        return conditions[0](call)
    holds = np.zeros(call.count, bool)
    holds[holding(conditions, call)] = True
    return holds


def groups_of(values: Ints) -> list[tuple[int, Ints]]:
    """Each value that is not negative, with its places."""
    if len(values) and values[0] >= 0 and (values == values[0]).all():
        return [(int(values[0]), np.arange(len(values)))]
    counts = np.bincount(values + 1)
    return [(each, np.flatnonzero(values == each)) for each in np.flatnonzero(counts[1:]).tolist()]


def recalled(call: Call, field: int) -> Floats:
    """From the callers' minds."""
    return take_rows(call.agents.mind[field], call.rows)


def memorise(call: Call, field: int, values: Array | float) -> None:
    put_rows(call.agents.mind[field], call.rows, np.asarray(values))


def those(call: Call, is_chosen: Bools) -> Call:
    return call if is_chosen.all() else call.where(np.flatnonzero(is_chosen))


def plain(values: Array, kind: type = np.float64) -> Array:
    """Kernels take one layout."""
    return np.require(values, kind, ("C", "W"))


class Host(Protocol):
    """The machine. States are counted within their brain."""

    def leave_state(self, call: Call) -> None: ...

    def enter_states(self, call: Call, states: Ints) -> None: ...

    def are_calling(self, call: Call) -> Bools: ...

    def note_use(self, call: Call, state: int) -> None: ...

    def note_overflow(self, call: Call, problem: Problem) -> None: ...


@dataclass(frozen=True)
class Turn:
    """The agents who have one brain at one depth."""

    host: Host
    call: Call
    states: Ints
    has_returned: Bools  # the brain that their state calls has stopped

    @property
    def mind(self) -> Floats:
        """Of all agents."""
        return self.call.agents.mind

    def where(self, chosen: Bools) -> "Turn":
        if chosen.all():
            return self
        places = np.flatnonzero(chosen)
        return replace(
            self,
            call=self.call.where(places),
            states=self.states[places],
            has_returned=self.has_returned[places],
        )

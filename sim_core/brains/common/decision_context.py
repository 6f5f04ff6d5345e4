"""What a decider receives on each tick, and helpers to pick its agents and to use their brain memory."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints, put_rows, take_rows
from ...base.errors import Problem
from ...language.call import Call
from ...language.scope import Reader


def holding(conditions: list[Reader], call: Call) -> Ints:
    """Returns the indices in `call.rows` of the callers for whom all conditions hold."""
    indices = np.arange(call.count)
    for condition in conditions:
        if len(indices) and not (holds := condition(call)).all():
            kept = np.flatnonzero(holds)
            call, indices = call.where(kept), indices[kept]
    return indices


def all_hold(conditions: list[Reader], call: Call) -> Bools:
    """Returns a mask of the callers for whom all conditions hold."""
    if not conditions:
        return np.ones(call.count, bool)
    if len(conditions) == 1 and call.count:
        return conditions[0](call)
    holds = np.zeros(call.count, bool)
    holds[holding(conditions, call)] = True
    return holds


def groups_of(values: Ints) -> list[tuple[int, Ints]]:
    """Returns each distinct value that is not negative, with the indices at which it occurs."""
    if len(values) and values[0] >= 0 and (values == values[0]).all():
        return [(int(values[0]), np.arange(len(values)))]
    counts = np.bincount(values + 1)
    return [(value, np.flatnonzero(values == value)) for value in np.flatnonzero(counts[1:]).tolist()]


def recalled(call: Call, field: int) -> Floats:
    """Returns one field of the callers' brain memory."""
    return take_rows(call.agents.mind[field], call.rows)


def memorise(call: Call, field: int, values: Array | float) -> None:
    put_rows(call.agents.mind[field], call.rows, np.asarray(values))


def those(call: Call, is_chosen: Bools) -> Call:
    return call if is_chosen.all() else call.where(np.flatnonzero(is_chosen))


class Host(Protocol):
    """What a decider can ask of the state machine. States are numbered within their brain."""

    def leave_state(self, call: Call) -> None: ...

    def enter_states(self, call: Call, states: Ints) -> None: ...

    def are_calling(self, call: Call) -> Bools: ...

    def note_use(self, call: Call, state: int) -> None: ...

    def note_overflow(self, call: Call, problem: Problem) -> None: ...


@dataclass(frozen=True)
class Turn:
    """The agents that have one brain at one depth of their call stack."""

    host: Host
    call: Call
    states: Ints
    has_returned: Bools  # the brain that their state calls has stopped

    @property
    def mind(self) -> Floats:
        """The brain memory of all agents: fields x agents."""
        return self.call.agents.mind

    def where(self, chosen: Bools) -> "Turn":
        if chosen.all():
            return self
        indices = np.flatnonzero(chosen)
        return Turn(self.host, self.call.where(indices), self.states[indices], self.has_returned[indices])

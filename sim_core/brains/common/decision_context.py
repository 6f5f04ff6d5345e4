"""What a decider receives on each tick, and helpers to pick among its agents."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.errors import Problem
from ...language.call import Call
from ...language.scope import Evaluator


def indices_where(conditions: list[Evaluator], call: Call) -> Ints:
    """Returns the indices in `call.rows` of the callers for whom all conditions hold."""
    indices = np.arange(call.count)
    for condition in conditions:
        if len(indices) and not (holds := condition(call)).all():
            kept = np.flatnonzero(holds)
            call, indices = call.subset(kept), indices[kept]
    return indices


def all_hold(conditions: list[Evaluator], call: Call) -> Bools:
    """Returns a mask of the callers for whom all conditions hold."""
    if not conditions:
        return np.ones(call.count, bool)
    if len(conditions) == 1 and call.count:
        return conditions[0](call)
    holds = np.zeros(call.count, bool)
    holds[indices_where(conditions, call)] = True
    return holds


def group_indices(values: Ints) -> list[tuple[int, Ints]]:
    """Returns each distinct value that is not negative, with the indices at which it occurs."""
    if len(values) and values[0] >= 0 and (values == values[0]).all():
        return [(int(values[0]), np.arange(len(values)))]
    counts = np.bincount(values + 1)
    return [(value, np.flatnonzero(values == value)) for value in np.flatnonzero(counts[1:]).tolist()]


def callers_where(call: Call, is_chosen: Bools) -> Call:
    """Returns the call narrowed to the chosen callers."""
    return call if is_chosen.all() else call.subset(np.flatnonzero(is_chosen))


class DeciderHost(Protocol):
    """What a decider can ask of the state machine. States are numbered within their brain."""

    def leave_state(self, call: Call) -> None: ...

    def enter_states(self, call: Call, states: Ints) -> None: ...

    def are_in_sub_brain(self, call: Call) -> Bools: ...

    def note_use(self, call: Call, state: int) -> None: ...

    def note_overflow(self, call: Call, problem: Problem) -> None: ...


@dataclass(frozen=True)
class DecisionBatch:
    """The agents that have one brain at one depth of their call stack."""

    host: DeciderHost
    call: Call
    states: Ints
    has_returned: Bools  # the brain that their state calls has stopped

    @property
    def memory(self) -> Floats:
        """The brain memory of all agents: fields x agents."""
        return self.call.agents.brain_memory

    def subset(self, chosen: Bools) -> "DecisionBatch":
        if chosen.all():
            return self
        indices = np.flatnonzero(chosen)
        call = self.call.subset(indices)
        return DecisionBatch(self.host, call, self.states[indices], self.has_returned[indices])

"""What a mind is given on each tick: the agents who have it, and what they remember."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints, put_rows, take_rows
from ...base.errors import Problem
from ...language.call import Call
from ...language.scope import Reader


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

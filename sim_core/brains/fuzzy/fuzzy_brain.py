"""A fuzzy brain: runs its behaviours' steps, and has brains/fuzzy/behaviour_selection.py choose among them."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, plain, take_rows
from ...base.clock import SLACK, TICK_RATE
from ...base.columns import NONE
from ...base.errors import Problem
from ...language.call import Call
from ...language.scope import Reader
from ...language.statements import Activity
from ...scene.brain import Brain
from ...scene.decision_models import (
    BEHAVIOUR_TYPES,
    IDLE,
    OPERATORS,
    OPPORTUNE,
    RESUMPTIONS,
    SIMULTANEOUS,
    Output,
    Selector,
)
from ..common.compiler import Compiler
from ..common.decision_context import Turn, all_hold, memorise, recalled, those
from ..common.fights import Strike
from ..common.memory_layout import BEGAN, Layout
from . import behaviour_selection
from .memberships import centroid_of
from .priorities import Priorities


class _Ending(NamedTuple):
    until: list[Reader]  # with none, never
    seconds: Reader | None


class _Beside(NamedTuple):
    """A simultaneous behaviour."""

    behaviour: int
    state: int
    enter: Activity | None
    perform: Activity | None
    leave: Activity | None


class BehaviourChooser:
    def __init__(self, compiler: Compiler, selector: Selector, layout: Layout) -> None:
        brain, behaviours = compiler.brain, selector.behaviours
        self._layout, self._known = layout, _knowledge_of(brain, selector)
        self._places = behaviour_selection.places_of(layout.chooser, len(behaviours), selector.stack)
        names = [state.name for state in brain.states]
        self._outputs = list(brain.expert.outputs) if brain.expert else []
        self._priorities = Priorities(compiler, behaviours)
        self._persistence = compiler.value(selector.persistence, None, "selection, persistence")
        self._conditions = [compiler.conditions(each.when, each.name, "when") for each in behaviours]
        self._endings = {
            index: _Ending(
                compiler.conditions(ending.until, state.name, "until"),
                compiler.value(ending.seconds, state.name, "seconds") if ending.seconds else None,
            )
            for index, state in enumerate(brain.states)
            if (ending := state.ending)
        }
        self._has_next = np.isin(names, [name for each in behaviours for name in each.steps[:-1]])
        self._beside = [
            _Beside(
                index,
                names.index(each.name),
                *(
                    compiler.activity(getattr(brain.states[names.index(each.name)], part), each.name, part)
                    for part in ("enter", "perform", "leave")
                ),
            )
            for index, each in enumerate(behaviours)
            if each.type == SIMULTANEOUS
        ]
        self._overflow = Problem(
            brain.name,
            None,
            f"its stack of {selector.stack} is full, so the oldest interrupted behaviour was forgotten. "
            'Raise "stack", or let some never resume.',
            is_error=False,
        )

    def prepare(self, turn: Turn) -> Bools:
        """Moves on to the next steps. Gives who must choose at once, since a behaviour cannot go on."""
        call = turn.call
        is_done = (recalled(call, self._places.is_done) > 0) | turn.has_returned
        is_urgent = np.zeros(call.count, bool)
        running = self._known.behaviour_of[turn.states]
        for index, conditions in enumerate(self._conditions):
            if conditions and len(places := np.flatnonzero(running == index)):
                is_urgent[places] = ~all_hold(conditions, call.where(places))
        for each in (each for each in self._beside if self._conditions[each.behaviour]):
            places = np.flatnonzero(recalled(call, self._places.beside + each.behaviour))
            is_urgent[places] |= ~all_hold(self._conditions[each.behaviour], call.where(places))
        if is_done.any():
            has_next = self._has_next[turn.states]
            memorise(call, self._places.is_done, is_done & ~has_next)
            going_on = np.flatnonzero(is_done & has_next & ~is_urgent)
            if len(going_on):
                turn.states[going_on] += 1
                turn.host.leave_state(call.where(going_on))
                turn.host.enter_states(call.where(going_on), turn.states[going_on])
            is_urgent |= is_done & ~has_next
        return is_urgent

    def choose(self, turn: Turn, is_due: Bools) -> None:
        if not is_due.any():
            return
        turn = turn.where(is_due)
        call, agents = turn.call, turn.call.agents
        beside = np.empty((len(self._conditions), call.count), bool)
        facts = self._facts(turn)
        verdicts = behaviour_selection.select(
            self._known, self._places, facts, turn.mind, self._layout.factors, beside
        )
        if verdicts[behaviour_selection.OVERFLOWS].any():
            turn.host.note_overflow(those(call, verdicts[behaviour_selection.OVERFLOWS] > 0), self._overflow)
        changing = np.flatnonzero(verdicts[behaviour_selection.BEGINS])
        if len(changing):
            own = call.where(changing)
            turn.host.leave_state(own)
            turn.host.enter_states(own, verdicts[behaviour_selection.STATE, changing])
            agents.state_ticks[own.rows, call.depth] = ticks = verdicts[behaviour_selection.TICKS, changing]
            is_innermost = ~turn.host.are_calling(own)
            agents.state_ticks[own.rows[is_innermost], call.depth :] = ticks[is_innermost, None]
        for each in self._beside:
            self._run_beside(call, each, beside[each.behaviour])
            if beside[each.behaviour].any():
                turn.host.note_use(call, each.state)

    def _facts(self, turn: Turn) -> behaviour_selection.Facts:
        call, agents = turn.call, turn.call.agents
        elements: Floats = np.empty((len(self._outputs), call.count))
        for own, name in zip(elements, self._outputs, strict=True):
            own[:] = take_rows(agents.properties[name], call.rows)
        is_allowed = np.ones((len(self._conditions), call.count), bool)
        for allowed, conditions in zip(is_allowed, self._conditions, strict=True):
            if conditions:
                allowed[:] = all_hold(conditions, call)
        return behaviour_selection.Facts(
            rows=plain(call.rows, np.int64),
            states=plain(turn.states, np.int64),
            ticks=agents.state_ticks[call.rows, call.depth],
            ages=call.world.tick - recalled(call, self._layout.start + BEGAN),
            persistence=plain(np.maximum(self._persistence(call), 0)),
            elements=elements,
            priorities=self._priorities.of(call),
            is_allowed=is_allowed,
        )

    def _run_beside(self, call: Call, beside: _Beside, is_wanted: Bools) -> None:
        column = self._places.beside + beside.behaviour
        was_running = recalled(call, column) > 0
        for activity, is_changing in (
            (beside.leave, was_running > is_wanted),
            (beside.enter, was_running < is_wanted),
        ):
            changing = those(call, is_changing)
            memorise(changing, column, is_wanted[is_changing])
            if activity:
                activity(changing)

    def performing(self, state: int, own: Activity | None) -> Activity | None:
        return own

    def review(self, turn: Turn) -> list[Strike]:
        """After the others have performed: the simultaneous behaviours, and which steps have ended."""
        call = turn.call
        for each in self._beside:
            if each.perform:
                each.perform(those(call, recalled(call, self._places.beside + each.behaviour) > 0))
        for state, ending in self._endings.items():
            if len(places := np.flatnonzero(turn.states == state)):
                own = call.where(places)
                is_done = all_hold(ending.until, own) if ending.until else np.zeros(own.count, bool)
                if ending.seconds:
                    ticks = own.agents.state_ticks[own.rows, own.depth]
                    is_done |= ticks >= ending.seconds(own) * TICK_RATE - SLACK
                memorise(those(own, is_done), self._places.is_done, 1)
        return []

    def set_aside(self, call: Call) -> None:
        """A direction has them, so nothing is selected."""
        self.end(call)
        memorise(call, self._places.is_done, 0)

    def end(self, call: Call) -> None:
        for each in self._beside:
            self._run_beside(call, each, np.zeros(call.count, bool))


def _rest_of(output: Output) -> float:
    """A threshold that was lowered past this could never be crossed again."""
    lowest = min(centroid_of(corners, output.range) for corners in output.terms.values())
    return min(max(lowest, output.default), output.threshold)


def _knowledge_of(brain: Brain, selector: Selector) -> behaviour_selection.Knowledge:
    behaviours, outputs = selector.behaviours, brain.expert.outputs if brain.expert else {}
    states = {state.name: (index, state) for index, state in enumerate(brain.states)}
    names, goals = [each.name for each in behaviours], list(selector.goals)
    owners = {step: index for index, each in enumerate(behaviours) for step in each.steps}

    def links(key: str, known: list[str]) -> Ints:
        pairs = [
            (index, known.index(name)) for index, each in enumerate(behaviours) for name in getattr(each, key)
        ]
        return np.array(pairs, np.int64).reshape(-1, 2)

    traits = [
        (
            BEHAVIOUR_TYPES.index(each.type),
            states[each.steps[0]][0],
            bool((last := states[each.steps[-1]][1]).ending or last.brain or last.stop),
            each.emergency,
            RESUMPTIONS.index(each.resume),
            # What an opportune behaviour has interrupted gets a tick at least.
            max(round(each.rest * TICK_RATE), each.type == OPPORTUNE),
        )
        for each in behaviours
    ]
    is_compatible = [
        [
            each.type == SIMULTANEOUS and (name in each.alongside or not each.alongside)
            for name in (*names, IDLE)
        ]
        for each in behaviours
    ]
    values = [(value, name in selector.motivations) for name, value in selector.goals.items()]
    return behaviour_selection.Knowledge(
        traits=np.array(traits, np.int64).reshape(-1, 6),
        behaviour_of=np.array([owners.get(name, NONE) for name in states], np.int64),
        idle=states[IDLE][0],
        preconditions=links("preconditions", list(outputs)),
        thresholds=np.array([(each.threshold, _rest_of(each)) for each in outputs.values()], float).reshape(
            -1, 2
        ),
        raises=links("raises", goals),
        fulfils=links("goals", goals),
        goals=np.array(values, float).reshape(-1, 2),
        inhibits=links("inhibits", names),
        inhibitions=np.array([left for each in behaviours for left in each.inhibits.values()], float),
        is_compatible=np.array(is_compatible, bool).reshape(-1, len(names) + 1),
        operator=OPERATORS.index(selector.operator),
        combiner=OPERATORS.index(selector.inhibition),
        forgetting=float(selector.hesitation * TICK_RATE),
    )

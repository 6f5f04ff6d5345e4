"""A fuzzy brain: runs its behaviours' steps, and has behaviour_selection.py choose among them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, as_kernel_array, take_rows
from ...base.clock import TICK_EPSILON, TICK_RATE
from ...base.columns import NONE
from ...language.call import Call
from ...language.scope import Evaluator
from ...language.statements import Activity
from ...scene import decision_models
from ...scene.brain import Brain
from ...scene.decision_models import IDLE, OPERATORS, OPPORTUNE, SIMULTANEOUS, BehaviourSelector, FuzzyOutput
from ..common.compiler import BrainCompiler
from ..common.decision_context import DecisionBatch, all_hold, callers_where
from ..common.fights import Strike
from ..common.memory_layout import BEGAN, MemoryLayout, read_memory, write_memory
from . import behaviour_selection
from .memberships import centroid_of
from .priorities import Priorities


class _Ending(NamedTuple):
    until: list[Evaluator]  # the conditions that end a step; with none, it does not end by them
    seconds: Evaluator | None


class _Simultaneous(NamedTuple):
    behaviour: int
    state: int
    enter: Activity | None
    perform: Activity | None
    leave: Activity | None


class BehaviourChooser:
    def __init__(self, compiler: BrainCompiler, selector: BehaviourSelector, layout: MemoryLayout) -> None:
        brain, behaviours = compiler.brain, selector.behaviours
        self._layout, self._model = layout, _build_model(brain, selector)
        self._fields = behaviour_selection.selection_fields(layout.chooser, len(behaviours), selector.stack)
        names = [state.name for state in brain.states]
        self._outputs = list(brain.expert.outputs) if brain.expert else []
        self._priorities = Priorities(compiler, behaviours)
        self._persistence = compiler.value(selector.persistence, None, "selection, persistence")
        self._conditions = [compiler.conditions(entry.when, entry.name, "when") for entry in behaviours]
        self._endings = {}
        for index, state in enumerate(brain.states):
            if ending := state.ending:
                until = compiler.conditions(ending.until, state.name, "until")
                seconds = compiler.value(ending.seconds, state.name, "seconds") if ending.seconds else None
                self._endings[index] = _Ending(until, seconds)
        self._has_next = np.isin(names, [name for behaviour in behaviours for name in behaviour.steps[:-1]])
        self._simultaneous = []
        for index, behaviour in enumerate(behaviours):
            if behaviour.type == SIMULTANEOUS:
                number = names.index(behaviour.name)
                activities = compiler.state_activities(brain.states[number])
                self._simultaneous.append(_Simultaneous(index, number, *activities))
        self._overflow = compiler.warning(
            f"its stack of {selector.stack} is full, so the oldest interrupted behaviour was forgotten. "
            'Raise "stack", or let some never resume.'
        )

    def prepare(self, batch: DecisionBatch) -> Bools:
        """Moves on to the next steps. Returns who must choose at once, as a behaviour cannot go on."""
        call = batch.call
        is_done = (read_memory(call, self._fields.is_done) > 0) | batch.has_returned
        is_urgent = np.zeros(call.count, bool)
        running = self._model.behaviour_of[batch.states]
        for index, conditions in enumerate(self._conditions):
            if conditions and len(indices := np.flatnonzero(running == index)):
                is_urgent[indices] = ~all_hold(conditions, call.subset(indices))
        for extra in (extra for extra in self._simultaneous if self._conditions[extra.behaviour]):
            indices = np.flatnonzero(read_memory(call, self._fields.alongside + extra.behaviour))
            is_urgent[indices] |= ~all_hold(self._conditions[extra.behaviour], call.subset(indices))
        if is_done.any():
            has_next = self._has_next[batch.states]
            write_memory(call, self._fields.is_done, is_done & ~has_next)
            advancing = np.flatnonzero(is_done & has_next & ~is_urgent)
            if len(advancing):
                batch.states[advancing] += 1
                batch.host.leave_state(call.subset(advancing))
                batch.host.enter_states(call.subset(advancing), batch.states[advancing])
            is_urgent |= is_done & ~has_next
        return is_urgent

    def choose(self, batch: DecisionBatch, is_due: Bools) -> None:
        """Selects a behaviour for the agents that are due, and changes their states to match."""
        if not is_due.any():
            return
        batch = batch.subset(is_due)
        call, agents = batch.call, batch.call.agents
        alongside = np.empty((len(self._conditions), call.count), bool)
        facts = self._facts(batch)
        results = behaviour_selection.select(
            self._model, self._fields, facts, batch.memory, self._layout.factors, alongside
        )
        has_overflowed = results[behaviour_selection.OVERFLOWS] > 0
        if has_overflowed.any():
            batch.host.note_overflow(callers_where(call, has_overflowed), self._overflow)
        changing = np.flatnonzero(results[behaviour_selection.BEGINS])
        if len(changing):
            changers = call.subset(changing)
            batch.host.leave_state(changers)
            batch.host.enter_states(changers, results[behaviour_selection.STATE, changing])
            ticks = results[behaviour_selection.TICKS, changing]
            agents.state_ticks[changers.rows, call.depth] = ticks
            is_innermost = ~batch.host.are_in_sub_brain(changers)
            agents.state_ticks[changers.rows[is_innermost], call.depth :] = ticks[is_innermost, None]
        for extra in self._simultaneous:
            self._set_running(call, extra, alongside[extra.behaviour])
            if alongside[extra.behaviour].any():
                batch.host.note_use(call, extra.state)

    def _facts(self, batch: DecisionBatch) -> behaviour_selection.SelectionFacts:
        """Gathers the arrays from which the kernel selects each caller's behaviour."""
        call, agents = batch.call, batch.call.agents
        elements: Floats = np.empty((len(self._outputs), call.count))
        for row, name in zip(elements, self._outputs, strict=True):
            row[:] = take_rows(agents.properties[name], call.rows)
        is_allowed = np.ones((len(self._conditions), call.count), bool)
        for allowed, conditions in zip(is_allowed, self._conditions, strict=True):
            if conditions:
                allowed[:] = all_hold(conditions, call)
        return behaviour_selection.SelectionFacts(
            rows=as_kernel_array(call.rows, np.int64),
            states=as_kernel_array(batch.states, np.int64),
            ticks=agents.state_ticks[call.rows, call.depth],
            ages=call.world.tick - read_memory(call, self._layout.start + BEGAN),
            persistence=as_kernel_array(np.maximum(self._persistence(call), 0)),
            elements=elements,
            priorities=self._priorities.evaluate(call),
            is_allowed=is_allowed,
        )

    def _set_running(self, call: Call, extra: _Simultaneous, is_wanted: Bools) -> None:
        """Starts or stops a simultaneous behaviour, so that it runs where it is wanted."""
        field = self._fields.alongside + extra.behaviour
        was_running = read_memory(call, field) > 0
        is_stopping, is_starting = was_running > is_wanted, was_running < is_wanted
        for activity, is_changing in ((extra.leave, is_stopping), (extra.enter, is_starting)):
            changing = callers_where(call, is_changing)
            write_memory(changing, field, is_wanted[is_changing])
            if activity:
                activity(changing)

    def review(self, batch: DecisionBatch) -> list[Strike]:
        """Performs the simultaneous behaviours after the others, and notes which steps have ended."""
        call = batch.call
        for extra in self._simultaneous:
            if extra.perform:
                is_running = read_memory(call, self._fields.alongside + extra.behaviour) > 0
                extra.perform(callers_where(call, is_running))
        for state, ending in self._endings.items():
            if len(indices := np.flatnonzero(batch.states == state)):
                in_state = call.subset(indices)
                is_done = all_hold(ending.until, in_state) if ending.until else np.zeros(in_state.count, bool)
                if ending.seconds:
                    ticks = in_state.agents.state_ticks[in_state.rows, in_state.depth]
                    is_done |= ticks >= ending.seconds(in_state) * TICK_RATE - TICK_EPSILON
                write_memory(callers_where(in_state, is_done), self._fields.is_done, 1)
        return []

    def suspend(self, call: Call) -> None:
        """Stops selecting for agents that a direction has taken over."""
        self.end(call)
        write_memory(call, self._fields.is_done, 0)

    def end(self, call: Call) -> None:
        """Stops the simultaneous behaviours of agents that leave this brain."""
        for extra in self._simultaneous:
            self._set_running(call, extra, np.zeros(call.count, bool))


def _resting_level(output: FuzzyOutput) -> float:
    """Returns the level at which an output rests. A threshold lowered past it could never be crossed."""
    lowest = min(centroid_of(corners, output.range) for corners in output.terms.values())
    return min(max(lowest, output.default), output.threshold)


def _build_model(brain: Brain, selector: BehaviourSelector) -> behaviour_selection.BehaviourModel:
    """Returns the behaviours as the flat arrays that the selection kernel takes."""
    behaviours, outputs = selector.behaviours, brain.expert.outputs if brain.expert else {}
    states = {state.name: (index, state) for index, state in enumerate(brain.states)}
    names, goals = [behaviour.name for behaviour in behaviours], list(selector.goals)
    owners = {step: index for index, behaviour in enumerate(behaviours) for step in behaviour.steps}

    def links(linked: Iterable[Iterable[str]], known: list[str]) -> Ints:
        pairs = [(index, known.index(name)) for index, row in enumerate(linked) for name in row]
        return np.array(pairs, np.int64).reshape(-1, 2)

    traits = [
        (
            decision_models.BEHAVIOUR_TYPES.index(behaviour.type),
            states[behaviour.steps[0]][0],
            bool((last := states[behaviour.steps[-1]][1]).ending or last.brain or last.stop),
            behaviour.emergency,
            decision_models.RESUME_MODES.index(behaviour.resume),
            # What an opportune behaviour has interrupted gets a tick at least.
            max(round(behaviour.rest * TICK_RATE), behaviour.type == OPPORTUNE),
        )
        for behaviour in behaviours
    ]
    is_compatible = [
        behaviour.type == SIMULTANEOUS and (name in behaviour.alongside or not behaviour.alongside)
        for behaviour in behaviours
        for name in (*names, IDLE)
    ]
    inhibitions = [left for behaviour in behaviours for left in behaviour.inhibits.values()]
    thresholds = [(output.threshold, _resting_level(output)) for output in outputs.values()]
    values = [(value, name in selector.motivations) for name, value in selector.goals.items()]
    return behaviour_selection.BehaviourModel(
        traits=np.array(traits, np.int64).reshape(-1, 6),
        behaviour_of=np.array([owners.get(name, NONE) for name in states], np.int64),
        idle=states[IDLE][0],
        preconditions=links((behaviour.preconditions for behaviour in behaviours), list(outputs)),
        thresholds=np.array(thresholds, float).reshape(-1, 2),
        raises=links((behaviour.raises for behaviour in behaviours), goals),
        fulfils=links((behaviour.goals for behaviour in behaviours), goals),
        goals=np.array(values, float).reshape(-1, 2),
        inhibits=links((behaviour.inhibits for behaviour in behaviours), names),
        inhibitions=np.array(inhibitions, float),
        is_compatible=np.array(is_compatible, bool).reshape(-1, len(names) + 1),
        operator=OPERATORS.index(selector.operator),
        combiner=OPERATORS.index(selector.inhibition),
        forgetting=float(selector.hesitation * TICK_RATE),
    )

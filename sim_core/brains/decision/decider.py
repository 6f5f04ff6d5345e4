"""Runs all that one brain does on a tick before its state is performed, in the order of docs/brains.md."""

import numpy as np

from ...base.arrays import Bools
from ...base.clock import TICK_EPSILON, TICK_RATE
from ...language.call import Call
from ...scene.decision_models import DEFEATED
from ..common.compiler import BrainCompiler
from ..common.decision_context import DecisionBatch, callers_where
from ..common.memory_layout import BEGAN, HAS_BEGUN, NEXT_LOOP, MemoryLayout, read_memory, write_memory
from ..fuzzy.expert_system import CompiledExpert
from ..fuzzy.fuzzy_brain import BehaviourChooser
from ..goal_rules.goal_brain import GoalChooser
from .evolution import GeneticAlgorithm


class Decider:
    """One brain's triggers, evolution and expert system, and its choice among goals or behaviours."""

    def __init__(self, compiler: BrainCompiler, layout: MemoryLayout) -> None:
        brain, self.layout, self._site = compiler.brain, layout, compiler.site("loop")
        self._triggers = [
            (max(trigger.every * TICK_RATE, 1), activity)
            for number, trigger in enumerate(brain.triggers, start=1)
            if (activity := compiler.activity(trigger.do, None, f"trigger {number}"))
        ]
        self._evolution = GeneticAlgorithm(compiler, brain.evolution) if brain.evolution else None
        self._expert = CompiledExpert(compiler, brain.expert, layout) if brain.expert else None
        self.chooser: GoalChooser | BehaviourChooser | None = None
        if brain.agenda:
            self.chooser = GoalChooser(compiler, brain.agenda, layout.chooser)
        elif brain.selector:
            self.chooser = BehaviourChooser(compiler, brain.selector, layout)
        self.has_defeated_goal = bool(brain.agenda) and any(state.name == DEFEATED for state in brain.states)

    def run(self, batch: DecisionBatch, is_free: Bools) -> None:
        """Runs one tick. Agents that are not free stay in their state."""
        call, start = batch.call, self.layout.start
        is_new = read_memory(call, start + HAS_BEGUN) == 0
        if is_new.any():
            write_memory(callers_where(call, is_new), start + HAS_BEGUN, 1)
            write_memory(callers_where(call, is_new), start + BEGAN, call.world.tick)
        self._run_triggers(call)
        if self._evolution:
            self._evolution.run(call)
        is_due, free = is_new.copy(), batch.subset(is_free)
        if self.chooser and not is_free.all():
            self.chooser.suspend(batch.subset(~is_free).call)
        if self.chooser and is_free.any():
            is_due[is_free] |= self.chooser.prepare(free)
        is_due = self._perceive(call, is_due, is_new)
        if self.chooser and is_free.any():
            self.chooser.choose(free, is_due[is_free])

    def _run_triggers(self, call: Call) -> None:
        for period, activity in self._triggers:
            if period > 1:
                ages = call.world.tick - read_memory(call, self.layout.start + BEGAN) + TICK_EPSILON
                is_due = (ages >= 1) & (np.floor(ages / period) > np.floor((ages - 1) / period))
                activity(callers_where(call, is_due))
            else:
                activity(call)

    def _perceive(self, call: Call, is_urgent: Bools, is_new: Bools) -> Bools:
        """Runs the expert system for the agents that are due, and returns which they are."""
        if not self._expert:
            return np.ones(call.count, bool)
        field, tick = self.layout.start + NEXT_LOOP, call.world.tick
        planned = read_memory(call, field)
        is_due = is_urgent | (planned <= tick + TICK_EPSILON)
        if is_due.any():
            due = callers_where(call, is_due)
            self._expert.infer(due)
            period = self._expert.every(due) * TICK_RATE
            if is_new.any():
                # Each agent has its own phase, or a crowd would change its mind in step.
                period = np.where(is_new[is_due], period * due.at_site(self._site).random(), period)
            since = np.where(is_urgent, tick, np.maximum(planned, tick - 1))[is_due]
            write_memory(due, field, since + period)
        return is_due

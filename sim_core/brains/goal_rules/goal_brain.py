"""A goal brain: rules fill a queue, and its top goal is executed (Hanna, Millar and Johnston)."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, as_kernel_array, take_rows
from ...base.clock import DT, TICK_EPSILON, TICK_RATE
from ...base.columns import NONE
from ...language.call import Call
from ...language.scope import Evaluator
from ...language.statements import Activity
from ...scene import decision_models
from ...scene.brain import State
from ...scene.decision_models import DEFEATED, FIGHT, IDLE, KILL, ONE_CYCLE, Agenda, Goal
from ..common.compiler import BrainCompiler
from ..common.decision_context import DecisionBatch, all_hold, callers_where, group_indices, indices_where
from ..common.fights import Strike
from ..common.memory_layout import read_memory, write_memory
from . import built_in_goals, goal_queue
from .rules import TARGET, CompiledRule, are_defeated, with_targets

ACHIEVED, FAILED, DELETED = range(1, 4)


class _CompiledGoal(NamedTuple):
    name: str
    action: str | None
    act: Activity | None
    achieved: list[Evaluator]  # with no conditions, it is never achieved by them
    failed: list[Evaluator]


class GoalChooser:
    def __init__(self, compiler: BrainCompiler, agenda: Agenda, head: int) -> None:
        """`head` is the first field of the goal queue in brain memory."""
        states = [state for state in compiler.brain.states if not state.is_task]
        names = [state.name for state in states]
        self._agenda, self._head, self._site = agenda, head, compiler.site("ties")
        self._goals = [_compile_goal(compiler, state) for state in states]
        attacks = [goal.action in (FIGHT, KILL) for goal in self._goals]
        self._rules = {
            number: CompiledRule(compiler, number, rule, attacks[names.index(rule.goal)])
            for number, rule in enumerate(agenda.rules, start=1)
            if rule.enabled
        }
        goals = IDLE, *(rule.goal for rule in agenda.rules)
        self._state_of_rule = np.array(list(map(names.index, goals)))
        # Another goal brain in the call stack sets `target` too.
        self._shares_target = sum(bool(brain.agenda) for brain in compiler.family) > 1
        self._defeated = names.index(DEFEATED) if DEFEATED in names else NONE
        in_reach = built_in_goals.in_reach_condition(compiler.scope.entity_index.scene)
        self._in_reach = compiler.conditions((in_reach,), None, "reach")
        self._overflow = compiler.warning(
            f"its queue of {agenda.queue} is full, so the goal of the lowest priority was dropped. "
            'Raise "queue", shorten lifetimes, or let goals end.'
        )

    def prepare(self, batch: DecisionBatch) -> Bools:
        """Achieves the goals whose brain has stopped. Returns who must perceive at once: nobody."""
        if batch.has_returned.any():
            self._achieve(batch.subset(batch.has_returned).call)
        return np.zeros(batch.call.count, bool)

    def choose(self, batch: DecisionBatch, is_due: Bools) -> None:
        """Fires the rules, and puts each agent into the state of the top goal in its queue."""
        is_defeated = take_rows(batch.call.agents.is_defeated, batch.call.rows)
        if self._defeated != NONE and is_defeated.any():
            defeated, batch = batch.subset(is_defeated), batch.subset(~is_defeated)
            batch.memory[self._head : self._head + goal_queue.ENDED_RULE, defeated.call.rows] = 0
            count = defeated.call.count
            self._switch(defeated, np.full(count, self._defeated), np.zeros(count, bool))
        call, rows = batch.call, as_kernel_array(batch.call.rows, np.int64)
        if not call.count:
            return
        self._purge(batch)
        target_cache: dict[str, Ints] = {}
        is_one_cycle = self._agenda.policy == ONE_CYCLE
        for rule in self._rules.values():
            firing, goals = rule.fire(call, target_cache)
            if firing.count:
                queue = batch.memory, as_kernel_array(firing.rows, np.int64), self._head, self._agenda.queue
                was_full = goal_queue.add(*queue, rule.number, goals, is_one_cycle)
                if was_full.any():
                    batch.host.note_overflow(callers_where(firing, was_full), self._overflow)
        draws = call.at_site(self._site).random()
        rules, has_new_target = goal_queue.pick(batch.memory, rows, self._head, draws, is_one_cycle)
        states = self._state_of_rule.take(rules.astype(int))
        self._switch(batch, states, (has_new_target > 0) | batch.has_returned)

    def _purge(self, batch: DecisionBatch) -> None:
        """Drops the goals that have expired, have lost their target, or meet their deletion rule."""
        world, rows = batch.call.world, as_kernel_array(batch.call.rows, np.int64)
        exists = np.zeros(world.snapshot.entity.max() + 2, bool)
        exists[world.snapshot.entity] = True
        now = float(world.tick) if self._agenda.policy == ONE_CYCLE else -np.inf
        goal_queue.drop_stale(batch.memory, rows, self._head, exists, now)
        if self._agenda.policy == decision_models.DELETION_RULE and self._apply_deletion_rules(batch):
            goal_queue.drop_stale(batch.memory, rows, self._head, exists, now)

    def _apply_deletion_rules(self, batch: DecisionBatch) -> bool:
        """Tests every queued goal, executed or not. Returns whether any was deleted."""
        call, has_deleted = batch.call, False
        lengths = read_memory(call, self._head + goal_queue.LENGTH)
        for slot in range(int(lengths.max())):
            entry, owners = self._head + goal_queue.queue_width(slot), callers_where(call, lengths > slot)
            for number, indices in group_indices(read_memory(owners, entry + goal_queue.RULE).astype(int)):
                if conditions := self._rules[number].delete_when:
                    asked = owners.subset(indices)
                    with with_targets(asked, read_memory(asked, entry + goal_queue.TARGET).astype(int)):
                        deleted = asked.subset(indices_where(conditions, asked))
                    write_memory(deleted, entry + goal_queue.COUNT, 0)
                    has_deleted |= deleted.count > 0
                    self._record_goal_end(deleted, number, DELETED)
        return has_deleted

    def _switch(self, batch: DecisionBatch, states: Ints, starts_again: Bools) -> None:
        """Moves the agents into these states. One that is there already re-enters if `starts_again`."""
        changing = np.flatnonzero((states != batch.states) | starts_again)
        call = batch.call.subset(changing)
        if call.count:
            batch.host.leave_state(call)
        self._load_goal(batch.call)
        if call.count:
            write_memory(call, self._head + goal_queue.FOUGHT, 0)
            call.agents.is_defeated[call.rows[states[changing] == self._defeated]] = True
            batch.host.enter_states(call, states[changing])

    def _load_goal(self, call: Call) -> None:
        """Sets `target` and `goal_speed` from the goal that is being executed."""
        has_goal = self._rule_of(call) > 0
        target = read_memory(call, self._head + goal_queue.TARGET)
        speed = read_memory(call, self._head + goal_queue.SPEED)
        usual_speed = take_rows(call.agents.properties["speed"], call.rows)
        call.write_column(TARGET, np.where(has_goal, target, NONE))
        call.write_column("goal_speed", np.where(has_goal, speed, usual_speed))

    def _rule_of(self, call: Call) -> Floats:
        """Returns the number of the rule whose goal each caller is executing, or 0."""
        return read_memory(call, self._head + goal_queue.RULE)

    def wrap_perform(self, state: int, state_code: Activity | None) -> Activity | None:
        """Returns code that runs a goal's action, its state's code, and then its rule's `do`."""
        act = self._goals[state].act
        rules = [rule for rule in self._rules.values() if self._state_of_rule[rule.number] == state]
        rule_code = [(rule.number, rule.do) for rule in rules if rule.do]

        def perform(call: Call) -> None:
            if self._shares_target:
                self._load_goal(call)
            for activity in filter(None, (act, state_code)):
                activity(call)
            for number, do in rule_code:
                do(callers_where(call, self._rule_of(call) == number))

        return perform

    def review(self, batch: DecisionBatch) -> list[Strike]:
        """Ends the goals that are achieved or have failed, and returns the strikes of this tick."""
        strikes = []
        is_executing = self._rule_of(batch.call) > 0
        for state, goal in enumerate(self._goals):
            if not (goal.achieved or goal.failed or goal.action in (FIGHT, KILL)):
                continue
            call = callers_where(batch.call, is_executing & (batch.states == state))
            if not call.count:
                continue
            if self._shares_target:
                self._load_goal(call)
            if goal.achieved:
                is_achieved = all_hold(goal.achieved, call)
                self._achieve(callers_where(call, is_achieved))
                call = callers_where(call, ~is_achieved)
            if goal.action in (FIGHT, KILL) and (striking := self._striking(call, goal.action)).count:
                location = self._site.problem._replace(state=goal.name, part="")
                victims = call.agents.properties[TARGET][striking.rows]
                strikes.append(Strike(striking, victims, self._achieve, location))
            if goal.failed and self._agenda.policy not in (ONE_CYCLE, decision_models.UNTIL_ACHIEVED):
                self._end(call.subset(indices_where(goal.failed, call)), FAILED)
        return strikes

    def _striking(self, call: Call, action: str | None) -> Call:
        """Returns the callers that land a blow on this tick."""
        is_too_late = are_defeated(call, call.agents.properties[TARGET][call.rows])
        self._end(callers_where(call, is_too_late), FAILED)
        is_ready = all_hold(self._in_reach, call) & ~is_too_late
        if action == FIGHT:
            columns = call.agents.properties
            fought = (read_memory(call, self._head + goal_queue.FOUGHT) + 1) * is_ready
            write_memory(call, self._head + goal_queue.FOUGHT, fought)
            is_ready &= fought >= columns["fight_time"][call.rows] * TICK_RATE - TICK_EPSILON
            is_ready &= call.at_site(self._site).random(1) < -np.expm1(-columns["prowess"][call.rows] * DT)
        return callers_where(call, is_ready)

    def _achieve(self, call: Call) -> None:
        """Ends the callers' goals as achieved, and runs their rules' `then` code."""
        if not call.count:
            return
        self._end(call, ACHIEVED)
        for number, indices in group_indices(self._rule_of(call).astype(int)):
            if number and (then := self._rules[number].then):
                then(call.subset(indices))

    def _end(self, call: Call, how: int) -> None:
        """Ends the goal that is being executed, and takes it out of the queue."""
        call = callers_where(call, self._rule_of(call) > 0)
        self._record_goal_end(call, self._rule_of(call), how)
        if self._agenda.policy != ONE_CYCLE:
            slots = read_memory(call, self._head + goal_queue.SLOT).astype(int)
            entries = self._head + goal_queue.HEAD + slots * goal_queue.ENTRY
            call.agents.brain_memory[entries + goal_queue.COUNT, call.rows] = 0

    def _record_goal_end(self, call: Call, rules: Floats | int, how: int) -> None:
        write_memory(call, self._head + goal_queue.ENDED_RULE, rules)
        write_memory(call, self._head + goal_queue.ENDED_HOW, how)
        write_memory(call, self._head + goal_queue.ENDED_AT, call.world.tick)

    def suspend(self, call: Call) -> None:
        """Stops executing goals for agents that a direction has taken over."""
        write_memory(call, self._head + goal_queue.RULE, 0)

    def end(self, call: Call) -> None:
        """Does nothing: when agents leave a goal brain, only its state was running."""


def _compile_goal(compiler: BrainCompiler, state: State) -> _CompiledGoal:
    goal = state.goal or Goal(None, (), ())
    code = built_in_goals.action_code(goal.action, compiler.scope.entity_index.scene)
    can_lose = not {"sight", "hearing"}.isdisjoint(compiler.scope.body_and_senses)

    def conditions(part: str, written: tuple[str, ...], built_in: tuple[str, ...]) -> list[Evaluator]:
        defaults = tuple(test for test in built_in if can_lose or test != built_in_goals.LOST)
        return compiler.conditions(written or defaults, state.name, part)

    achieved = conditions("achieved", goal.achieved, code.achieved)
    failed = conditions("failed", goal.failed, code.failed)
    act = compiler.activity(code.perform, state.name, "action")
    return _CompiledGoal(state.name, goal.action, act, achieved, failed)

"""A goal brain: rules fill a queue, and its top goal is executed (Hanna, Millar and Johnston)."""

from typing import NamedTuple

import numpy as np

from ...agents.bookkeeping import IS_DEFEATED
from ...base.arrays import Bools, Floats, Ints, plain, take_rows
from ...base.clock import DT, SLACK, TICK_RATE
from ...base.columns import NONE
from ...base.errors import Problem
from ...language.call import Call
from ...language.scope import Reader
from ...language.statements import Activity
from ...scene.brain import State
from ...scene.decision_models import (
    DEFEATED,
    DELETION_RULE,
    FIGHT,
    IDLE,
    KILL,
    ONE_CYCLE,
    UNTIL_ACHIEVED,
    Agenda,
    Goal,
)
from ..common.compiler import Compiler
from ..common.decision_context import Turn, all_hold, groups_of, holding, memorise, recalled, those
from ..common.fights import Strike
from . import built_in_goals, goal_queue
from .rules import TARGET, CompiledRule, aiming_at, are_defeated

ACHIEVED, FAILED, DELETED = range(1, 4)


class _CompiledGoal(NamedTuple):
    name: str
    action: str | None
    act: Activity | None
    achieved: list[Reader]  # with none, never
    failed: list[Reader]


class GoalChooser:
    def __init__(self, compiler: Compiler, agenda: Agenda, head: int) -> None:
        states = [state for state in compiler.brain.states if not state.is_task]
        names = [state.name for state in states]
        self._agenda, self._head, self._site = agenda, head, compiler.site("ties")
        self._goals = [_compiled(compiler, state) for state in states]
        self._rules = {
            number: CompiledRule(
                compiler, number, rule, self._goals[names.index(rule.goal)].action in (FIGHT, KILL)
            )
            for number, rule in enumerate(agenda.rules, start=1)
            if rule.enabled
        }
        self._state_of_rule = np.array(
            [names.index(name) for name in (IDLE, *(r.goal for r in agenda.rules))]
        )
        # Another goal brain in the call stack sets `target` too.
        self._shares_target = sum(bool(brain.agenda) for brain in compiler.family) > 1
        self._defeated = names.index(DEFEATED) if DEFEATED in names else NONE
        self._in_reach = compiler.conditions(
            (built_in_goals.in_reach(compiler.scope.directory.scene),), None, "reach"
        )
        self._overflow = Problem(
            compiler.brain.name,
            None,
            f"its queue of {agenda.queue} is full, so the goal of the lowest priority was dropped. "
            'Raise "queue", shorten lifetimes, or let goals end.',
            is_error=False,
        )

    def prepare(self, turn: Turn) -> Bools:
        """Ends the goals whose brain has stopped. Gives who needs a perception loop at once: nobody."""
        if turn.has_returned.any():
            self._achieve(turn.where(turn.has_returned).call)
        return np.zeros(turn.call.count, bool)

    def choose(self, turn: Turn, is_due: Bools) -> None:
        is_beaten = take_rows(turn.call.agents.properties[IS_DEFEATED], turn.call.rows)
        if self._defeated != NONE and is_beaten.any():
            beaten, turn = turn.where(is_beaten), turn.where(~is_beaten)
            turn.mind[self._head : self._head + goal_queue.ENDED_RULE, beaten.call.rows] = 0
            self._switch(
                beaten, np.full(beaten.call.count, self._defeated), np.zeros(beaten.call.count, bool)
            )
        call, rows = turn.call, plain(turn.call.rows, np.int64)
        if not call.count:
            return
        self._purge(turn)
        known: dict[str, Ints] = {}
        is_fleeting = self._agenda.policy == ONE_CYCLE
        for rule in self._rules.values():
            firing, goals = rule.fire(call, known)
            if firing.count:
                places = (self._head, self._agenda.queue, rule.number)
                was_full = goal_queue.add(
                    turn.mind, plain(firing.rows, np.int64), *places, goals, is_fleeting
                )
                if was_full.any():
                    turn.host.note_overflow(those(firing, was_full), self._overflow)
        lots = call.from_site(self._site).random()
        rules, has_new_target = goal_queue.pick(turn.mind, rows, self._head, lots, is_fleeting)
        self._switch(
            turn, self._state_of_rule.take(rules.astype(int)), (has_new_target > 0) | turn.has_returned
        )

    def _purge(self, turn: Turn) -> None:
        world, rows = turn.call.world, plain(turn.call.rows, np.int64)
        is_there = np.zeros(world.everyone.entity.max() + 2, bool)
        is_there[world.everyone.entity] = True
        now = float(world.tick) if self._agenda.policy == ONE_CYCLE else -np.inf
        goal_queue.tidy(turn.mind, rows, self._head, is_there, now)
        if self._agenda.policy == DELETION_RULE and self._apply_deletion_rules(turn):
            goal_queue.tidy(turn.mind, rows, self._head, is_there, now)

    def _apply_deletion_rules(self, turn: Turn) -> bool:
        """To every goal in the queue, executed or not. Says whether any held."""
        call, has_deleted = turn.call, False
        lengths = recalled(call, self._head + goal_queue.LENGTH)
        for slot in range(int(lengths.max())):
            entry, owners = self._head + goal_queue.width_of(slot), those(call, lengths > slot)
            for number, places in groups_of(recalled(owners, entry + goal_queue.RULE).astype(int)):
                if conditions := self._rules[number].delete_when:
                    asked = owners.where(places)
                    with aiming_at(asked, recalled(asked, entry + goal_queue.TARGET).astype(int)):
                        over = asked.where(holding(conditions, asked))
                    memorise(over, entry + goal_queue.COUNT, 0)
                    has_deleted |= over.count > 0
                    self._note_end(over, number, DELETED)
        return has_deleted

    def _switch(self, turn: Turn, states: Ints, starts_again: Bools) -> None:
        changing = np.flatnonzero((states != turn.states) | starts_again)
        call = turn.call.where(changing)
        if call.count:
            turn.host.leave_state(call)
        self._recall(turn.call)
        if call.count:
            memorise(call, self._head + goal_queue.FOUGHT, 0)
            call.agents.properties[IS_DEFEATED][call.rows[states[changing] == self._defeated]] = True
            turn.host.enter_states(call, states[changing])

    def _recall(self, call: Call) -> None:
        """Sets `target` and `goal_speed`."""
        rule, target, speed = (
            recalled(call, self._head + each)
            for each in (goal_queue.RULE, goal_queue.TARGET, goal_queue.SPEED)
        )
        call.write_own(TARGET, np.where(rule > 0, target, NONE))
        call.write_own(
            "goal_speed", np.where(rule > 0, speed, take_rows(call.agents.properties["speed"], call.rows))
        )

    def performing(self, state: int, own: Activity | None) -> Activity | None:
        """The goal's action, its own code, and then the further instructions of its rule."""
        act = self._goals[state].act
        further = [
            rule for rule in self._rules.values() if rule.do and self._state_of_rule[rule.number] == state
        ]

        def perform(call: Call) -> None:
            if self._shares_target:
                self._recall(call)
            for activity in filter(None, (act, own)):
                activity(call)
            for rule in further:
                assert rule.do
                rule.do(those(call, recalled(call, self._head + goal_queue.RULE) == rule.number))

        return perform

    def review(self, turn: Turn) -> list[Strike]:
        """After all have performed: which goals are achieved, and which have failed."""
        strikes = []
        is_executing = recalled(turn.call, self._head + goal_queue.RULE) > 0
        for state, goal in enumerate(self._goals):
            has_end = goal.achieved or goal.failed or goal.action in (FIGHT, KILL)
            if not has_end or not (call := those(turn.call, is_executing & (turn.states == state))).count:
                continue
            if self._shares_target:
                self._recall(call)
            if goal.achieved:
                is_achieved = all_hold(goal.achieved, call)
                self._achieve(those(call, is_achieved))
                call = those(call, ~is_achieved)
            if goal.action in (FIGHT, KILL) and (striking := self._striking(call, goal.action)).count:
                place = self._site.problem._replace(state=goal.name, part="")
                strikes.append(
                    Strike(striking, call.agents.properties[TARGET][striking.rows], self._achieve, place)
                )
            if goal.failed and self._agenda.policy not in (ONE_CYCLE, UNTIL_ACHIEVED):
                self._end(call.where(holding(goal.failed, call)), FAILED)
        return strikes

    def _striking(self, call: Call, action: str | None) -> Call:
        is_too_late = are_defeated(call, call.agents.properties[TARGET][call.rows])
        self._end(those(call, is_too_late), FAILED)
        is_ready = all_hold(self._in_reach, call) & ~is_too_late
        if action == FIGHT:
            columns = call.agents.properties
            fought = (recalled(call, self._head + goal_queue.FOUGHT) + 1) * is_ready
            memorise(call, self._head + goal_queue.FOUGHT, fought)
            is_ready &= fought >= columns["fight_time"][call.rows] * TICK_RATE - SLACK
            is_ready &= call.from_site(self._site).random(1) < -np.expm1(-columns["prowess"][call.rows] * DT)
        return those(call, is_ready)

    def _achieve(self, call: Call) -> None:
        if not call.count:
            return
        self._end(call, ACHIEVED)
        for number, places in groups_of(recalled(call, self._head + goal_queue.RULE).astype(int)):
            if number and (then := self._rules[number].then):
                then(call.where(places))

    def _end(self, call: Call, how: int) -> None:
        call = those(call, recalled(call, self._head + goal_queue.RULE) > 0)
        self._note_end(call, recalled(call, self._head + goal_queue.RULE), how)
        if self._agenda.policy != ONE_CYCLE:
            slots = recalled(call, self._head + goal_queue.SLOT).astype(int)
            call.agents.mind[
                self._head + goal_queue.HEAD + slots * goal_queue.ENTRY + goal_queue.COUNT, call.rows
            ] = 0

    def _note_end(self, call: Call, rules: Floats | int, how: int) -> None:
        for field, values in (
            (goal_queue.ENDED_RULE, rules),
            (goal_queue.ENDED_HOW, how),
            (goal_queue.ENDED_AT, call.world.tick),
        ):
            memorise(call, self._head + field, values)

    def set_aside(self, call: Call) -> None:
        """A direction has them, so they execute none of their goals."""
        memorise(call, self._head + goal_queue.RULE, 0)

    def end(self, call: Call) -> None:
        """Their brain is left. Nothing but its state was running."""


def _compiled(compiler: Compiler, state: State) -> _CompiledGoal:
    goal = state.goal or Goal(None, (), ())
    code = built_in_goals.code_of(goal.action, compiler.scope.directory.scene)
    can_lose = not {"sight", "hearing"}.isdisjoint(compiler.scope.faculties)
    achieved, failed = (
        compiler.conditions(
            getattr(goal, key)
            or tuple(each for each in getattr(code, key) if can_lose or each != built_in_goals.LOST),
            state.name,
            key,
        )
        for key in ("achieved", "failed")
    )
    act = compiler.activity(code.perform, state.name, "action")
    return _CompiledGoal(state.name, goal.action, act, achieved, failed)

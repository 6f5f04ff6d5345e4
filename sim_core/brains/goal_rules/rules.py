"""A goal brain's rules, ready to run: each finds the agents for whom it fires, and their goals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from ...base.arrays import Bools, Floats, Ints, put_rows, take_rows
from ...base.clock import TICK_EPSILON, TICK_RATE
from ...base.columns import NONE, property_column
from ...base.values import Type
from ...language.call import Call
from ...scene.decision_models import GoalRule
from ..common.compiler import BrainCompiler
from ..common.decision_context import all_hold, callers_where

TARGET = property_column("target", Type.ENTITY)
_NOT_CACHED = -2
_MENTIONS_TARGET = re.compile(r"(?<![.\w])target\b")


@contextmanager
def with_targets(call: Call, targets: Ints) -> Iterator[None]:
    """Makes `target` mean these entities for the callers, while the context lasts."""
    column = call.agents.properties[TARGET]
    call.world.snapshot.column(TARGET)
    before = take_rows(column, call.rows)
    put_rows(column, call.rows, targets)
    yield
    put_rows(column, call.rows, before)


def are_defeated(call: Call, entities: Ints) -> Bools:
    snapshot = call.world.snapshot
    return snapshot.defeated()[snapshot.slots(entities)] & (entities != NONE)


class CompiledRule:
    def __init__(self, compiler: BrainCompiler, number: int, rule: GoalRule, is_attack: bool) -> None:
        self.number, self._target_code, self._is_attack = number, rule.target, is_attack
        part = f"rule {number}"
        conditions = compiler.conditions(rule.when, None, f"{part}, when")
        # Looking for a target is the costly part, so whatever can be tested without one comes first.
        mentions = (index for index, code in enumerate(rule.when) if _MENTIONS_TARGET.search(code))
        early = next(mentions, len(conditions))
        codes = *rule.when, rule.priority, rule.speed, rule.lifetime
        self._mentions_target = any(map(_MENTIONS_TARGET.search, codes))
        self._early, self._late = conditions[:early], conditions[early:]
        self._target = None
        if rule.target:
            self._target = compiler.value(rule.target, None, f"{part}, target", Type.ENTITY)
        self._priority = compiler.value_or_constant(rule.priority, None, f"{part}, priority")
        self._speed = compiler.value_or_constant(rule.speed, None, f"{part}, speed")
        self._lifetime = compiler.value_or_constant(rule.lifetime, None, f"{part}, lifetime")
        self.do = compiler.activity(rule.do, None, f"{part}, do")
        self.then = compiler.activity(rule.then, None, f"{part}, then")
        self.delete_when = compiler.conditions(rule.delete_when, None, f"{part}, delete_when")

    def fire(self, call: Call, target_cache: dict[str, Ints]) -> tuple[Call, Floats]:
        """Returns the callers for whom the rule fires, and their goals as `goal_queue.add` takes them.

        `target_cache` lets rules with the same target code share its results.
        """
        call = callers_where(call, all_hold(self._early, call))
        targets: Ints = np.full(call.count, NONE)
        if self._target and call.count:
            cached = target_cache.setdefault(self._target_code, np.full(len(call.agents), _NOT_CACHED))
            missing = callers_where(call, take_rows(cached, call.rows) == _NOT_CACHED)
            if missing.count:
                put_rows(cached, missing.rows, self._target(missing))
            targets = take_rows(cached, call.rows)
            is_valid = targets != NONE
            if self._is_attack:
                is_valid &= ~are_defeated(call, targets)
            call = callers_where(call, is_valid)
            targets = take_rows(cached, call.rows)
        if not call.count:
            return call, np.zeros((4, 0))
        with with_targets(call, targets) if self._mentions_target else nullcontext():
            fires = all_hold(self._late, call)
            firing = callers_where(call, fires)
            if not firing.count:
                return firing, np.zeros((4, 0))
            goals = np.empty((4, firing.count))
            goals[0] = targets if firing is call else targets[fires]
            goals[1], goals[2] = self._priority(firing), self._speed(firing)
            lifetime_ticks = np.floor(np.maximum(self._lifetime(firing), 0) * TICK_RATE + TICK_EPSILON)
            goals[3] = call.world.tick + lifetime_ticks
            return firing, goals

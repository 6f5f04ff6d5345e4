"""A goal brain's rules, ready to run: each finds the agents for whom it fires, and their goals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from ...agents.bookkeeping import IS_DEFEATED
from ...base.arrays import Bools, Floats, Ints, put_rows, take_rows
from ...base.clock import SLACK, TICK_RATE
from ...base.columns import NONE, column_for
from ...base.values import Type
from ...language.call import Call
from ...scene.decision_models import Rule
from ..common.compiler import Compiler
from ..common.decision_context import all_hold, those

TARGET = column_for("target", Type.ENTITY)
_UNASKED = -2
_NAMES_TARGET = re.compile(r"(?<![.\w])target\b")


@contextmanager
def aiming_at(call: Call, targets: Ints) -> Iterator[None]:
    """For the while, `target` means these."""
    column = call.agents.properties[TARGET]
    call.world.everyone.column(TARGET)
    before = take_rows(column, call.rows)
    put_rows(column, call.rows, targets)
    yield
    put_rows(column, call.rows, before)


def are_defeated(call: Call, entities: Ints) -> Bools:
    everyone = call.world.everyone
    return everyone.column(IS_DEFEATED)[everyone.slots(entities)] & (entities != NONE)


class CompiledRule:
    def __init__(self, compiler: Compiler, number: int, rule: Rule, is_attack: bool) -> None:
        self.number, self._target_code, self._is_attack = number, rule.target, is_attack
        part = f"rule {number}"
        conditions = compiler.conditions(rule.when, None, f"{part}, when")
        # Looking for a target is the costly part, so whatever can be tested without one comes first.
        early = next((n for n, code in enumerate(rule.when) if _NAMES_TARGET.search(code)), len(conditions))
        self._names_target = any(
            map(_NAMES_TARGET.search, (*rule.when, rule.priority, rule.speed, rule.lifetime))
        )
        self._early, self._late = conditions[:early], conditions[early:]
        self._target = (
            compiler.value(rule.target, None, f"{part}, target", Type.ENTITY) if rule.target else None
        )
        self._priority, self._speed, self._lifetime = (
            compiler.amount(getattr(rule, key), None, f"{part}, {key}")
            for key in ("priority", "speed", "lifetime")
        )
        self.do, self.then = (
            compiler.activity(getattr(rule, key), None, f"{part}, {key}") for key in ("do", "then")
        )
        self.delete_when = compiler.conditions(rule.delete_when, None, f"{part}, delete_when")

    def fire(self, call: Call, known: dict[str, Ints]) -> tuple[Call, Floats]:
        """For whom, and their goals as `queue.add` takes them. Rules share the targets that are `known`."""
        call = those(call, all_hold(self._early, call))
        targets: Ints = np.full(call.count, NONE)
        if self._target and call.count:
            found = known.setdefault(self._target_code, np.full(len(call.agents), _UNASKED))
            asking = those(call, take_rows(found, call.rows) == _UNASKED)
            if asking.count:
                put_rows(found, asking.rows, self._target(asking))
            targets = take_rows(found, call.rows)
            call = those(
                call, (targets != NONE) & ~are_defeated(call, targets) if self._is_attack else targets != NONE
            )
            targets = take_rows(found, call.rows)
        if not call.count:
            return call, np.zeros((4, 0))
        with aiming_at(call, targets) if self._names_target else nullcontext():
            fires = all_hold(self._late, call)
            firing = those(call, fires)
            if not firing.count:
                return firing, np.zeros((4, 0))
            goals = np.empty((4, firing.count))
            goals[0] = targets if firing is call else targets[fires]
            goals[1], goals[2] = self._priority(firing), self._speed(firing)
            goals[3] = call.world.tick + np.floor(np.maximum(self._lifetime(firing), 0) * TICK_RATE + SLACK)
            return firing, goals

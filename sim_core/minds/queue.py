"""Each agent's queue of goals, in its part of the mind.

A rule that goes on firing adds the same goal on every tick. Such a run of duplicates, which expire on
consecutive ticks, is one entry with a count.
"""

import numpy as np

from .. import jit
from ..arrays import Bools, Floats, Ints

# An entry. Its rule is counted from 1.
RULE, TARGET, PRIORITY, SPEED, EXPIRY, COUNT = range(6)
ENTRY = 6
# The head begins with a copy of the entry that is being executed. Its rule is 0 for none.
SLOT, RIVALS, FOUGHT, LENGTH, ENDED_RULE, ENDED_HOW, ENDED_AT = range(SPEED + 1, SPEED + 8)
HEAD = ENDED_AT + 1
NOBODY = -1


def width_of(entries: int) -> int:
    return HEAD + entries * ENTRY


@jit.kernel()
def tidy(mind: Floats, rows: Ints, head: int, is_there: Bools, tick: float) -> None:
    """Drops what expired before `tick`, what has no count left, and goals whose target has gone."""
    for row in rows:
        own, kept = mind[:, row], 0
        for slot in range(int(own[head + LENGTH])):
            entry = head + HEAD + slot * ENTRY
            expired = max(tick - own[entry + EXPIRY], 0.0)
            target = int(own[entry + TARGET])
            if own[entry + COUNT] > expired and (
                target == NOBODY or is_there[min(target, len(is_there) - 1)]
            ):
                own[entry + EXPIRY] += expired
                own[entry + COUNT] -= expired
                _move(own, entry, head + HEAD + kept * ENTRY)
                kept += 1
        own[head + LENGTH] = kept


@jit.helper
def _move(own: Floats, source: int, destination: int) -> None:
    if source != destination:
        for field in range(ENTRY):
            own[destination + field] = own[source + field]


@jit.kernel()
def add(
    mind: Floats, rows: Ints, head: int, room: int, rule: int, goals: Floats, keeps_duplicates: bool
) -> Bools:
    """`goals` has a row each of targets, priorities, speeds and expiries. Gives whose queue was full."""
    was_full = np.zeros(len(rows), np.bool_)
    for place in range(len(rows)):
        own = mind[:, rows[place]]
        target, priority, speed, expiry = goals[0, place], goals[1, place], goals[2, place], goals[3, place]
        length, least, is_new = int(own[head + LENGTH]), head + HEAD, True
        for entry in range(head + HEAD, head + HEAD + length * ENTRY, ENTRY):
            if own[entry + PRIORITY] < own[least + PRIORITY]:
                least = entry
            if is_new and own[entry + RULE] == rule and own[entry + TARGET] == target:
                if not keeps_duplicates:
                    own[entry + PRIORITY], own[entry + SPEED], is_new = priority, speed, False
                elif (
                    own[entry + PRIORITY] == priority
                    and own[entry + SPEED] == speed
                    and own[entry + EXPIRY] + own[entry + COUNT] == expiry
                ):
                    own[entry + COUNT] += 1
                    is_new = False
        if is_new and length == room:
            was_full[place], is_new = True, priority >= own[least + PRIORITY]
            if is_new:
                length -= 1
                for entry in range(least, head + HEAD + length * ENTRY, ENTRY):
                    _move(own, entry + ENTRY, entry)
        if is_new:
            entry = head + HEAD + length * ENTRY
            own[entry + RULE], own[entry + TARGET], own[entry + PRIORITY] = rule, target, priority
            own[entry + SPEED], own[entry + EXPIRY], own[entry + COUNT] = speed, expiry, 1
            own[head + LENGTH] = length + 1
    return was_full


@jit.kernel()
def pick(mind: Floats, rows: Ints, head: int, lots: Floats, takes_it_out: bool) -> Floats:
    """Copies the top goal to the head. Gives a row of their rules, and one of whether the target is new."""
    picked = np.zeros((2, len(rows)))
    for place in range(len(rows)):
        own = mind[:, rows[place]]
        length, highest, ties = int(own[head + LENGTH]), -np.inf, 0
        for slot in range(length):
            priority = own[head + HEAD + slot * ENTRY + PRIORITY]
            ties = 1 if priority > highest else ties + (priority == highest)
            highest = max(highest, priority)
        before = own[head + TARGET] if own[head + RULE] else float(NOBODY)
        own[head + RULE], own[head + TARGET], own[head + RIVALS] = 0, NOBODY, ties - 1
        skipped = int(lots[place] * ties)
        for slot in range(length):
            entry = head + HEAD + slot * ENTRY
            if own[entry + PRIORITY] == highest:
                if skipped == 0:
                    for field in range(SPEED + 1):
                        own[head + field] = own[entry + field]
                    own[head + SLOT] = slot
                    own[entry + EXPIRY] += takes_it_out
                    own[entry + COUNT] -= takes_it_out
                skipped -= 1
        picked[0, place], picked[1, place] = own[head + RULE], own[head + TARGET] != before
    return picked

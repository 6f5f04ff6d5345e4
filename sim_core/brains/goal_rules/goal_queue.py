"""Each agent's queue of goals, in its part of the mind.

A rule that goes on firing adds the same goal on every tick. Such a run of duplicates, which expire on
consecutive ticks, is one entry with a count.
"""

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE

# An entry. Its rule is counted from 1.
RULE, TARGET, PRIORITY, SPEED, EXPIRY, COUNT = range(6)
ENTRY = 6
# The head begins with a copy of the entry that is being executed. Its rule is 0 for none.
SLOT, RIVALS, FOUGHT, LENGTH, ENDED_RULE, ENDED_HOW, ENDED_AT = range(SPEED + 1, SPEED + 8)
HEAD = ENDED_AT + 1


def width_of(entries: int) -> int:
    return HEAD + entries * ENTRY


@jit.kernel()
def tidy(mind: Floats, rows: Ints, head: int, is_there: Bools, tick: float) -> None:
    """Drops what expired before `tick`, what has no count left, and goals whose target has gone."""
    for place in range(len(rows)):
        row, kept = np.uint64(rows[place]), 0
        for slot in range(int(mind[head + LENGTH, row])):
            entry = head + HEAD + slot * ENTRY
            expired = max(tick - mind[entry + EXPIRY, row], 0.0)
            target = int(mind[entry + TARGET, row])
            if mind[entry + COUNT, row] > expired and (
                target == NONE or is_there[min(target, len(is_there) - 1)]
            ):
                mind[entry + EXPIRY, row] += expired
                mind[entry + COUNT, row] -= expired
                _move(mind, row, entry, head + HEAD + kept * ENTRY)
                kept += 1
        mind[head + LENGTH, row] = kept


@jit.helper
def _move(mind: Floats, row: np.uint64, source: int, destination: int) -> None:
    if source != destination:
        for field in range(ENTRY):
            mind[destination + field, row] = mind[source + field, row]


@jit.kernel()
def add(
    mind: Floats, rows: Ints, head: int, room: int, rule: int, goals: Floats, keeps_duplicates: bool
) -> Bools:
    """`goals` has a row each of targets, priorities, speeds and expiries. Gives whose queue was full."""
    was_full = np.zeros(len(rows), np.bool_)
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        target, priority, speed, expiry = goals[0, place], goals[1, place], goals[2, place], goals[3, place]
        length, least, is_new = int(mind[head + LENGTH, row]), head + HEAD, True
        for entry in range(head + HEAD, head + HEAD + length * ENTRY, ENTRY):
            if mind[entry + PRIORITY, row] < mind[least + PRIORITY, row]:
                least = entry
            if is_new and mind[entry + RULE, row] == rule and mind[entry + TARGET, row] == target:
                if not keeps_duplicates:
                    mind[entry + PRIORITY, row], mind[entry + SPEED, row], is_new = priority, speed, False
                elif (
                    mind[entry + PRIORITY, row] == priority
                    and mind[entry + SPEED, row] == speed
                    and mind[entry + EXPIRY, row] + mind[entry + COUNT, row] == expiry
                ):
                    mind[entry + COUNT, row] += 1
                    is_new = False
        if is_new and length == room:
            was_full[place], is_new = True, priority >= mind[least + PRIORITY, row]
            if is_new:
                length -= 1
                for entry in range(least, head + HEAD + length * ENTRY, ENTRY):
                    _move(mind, row, entry + ENTRY, entry)
        if is_new:
            entry = head + HEAD + length * ENTRY
            mind[entry + RULE, row], mind[entry + TARGET, row], mind[entry + PRIORITY, row] = (
                rule,
                target,
                priority,
            )
            mind[entry + SPEED, row], mind[entry + EXPIRY, row], mind[entry + COUNT, row] = speed, expiry, 1
            mind[head + LENGTH, row] = length + 1
    return was_full


@jit.kernel()
def pick(mind: Floats, rows: Ints, head: int, lots: Floats, takes_it_out: bool) -> Floats:
    """Copies the top goal to the head. Gives a row of their rules, and one of whether the target is new."""
    picked = np.zeros((2, len(rows)))
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        length, highest, ties = int(mind[head + LENGTH, row]), -np.inf, 0
        for slot in range(length):
            priority = mind[head + HEAD + slot * ENTRY + PRIORITY, row]
            ties = 1 if priority > highest else ties + (priority == highest)
            highest = max(highest, priority)
        before = mind[head + TARGET, row] if mind[head + RULE, row] else float(NONE)
        mind[head + RULE, row], mind[head + TARGET, row], mind[head + RIVALS, row] = 0, NONE, ties - 1
        skipped = int(lots[place] * ties)
        for slot in range(length):
            entry = head + HEAD + slot * ENTRY
            if mind[entry + PRIORITY, row] == highest:
                if skipped == 0:
                    for field in range(SPEED + 1):
                        mind[head + field, row] = mind[entry + field, row]
                    mind[head + SLOT, row] = slot
                    mind[entry + EXPIRY, row] += takes_it_out
                    mind[entry + COUNT, row] -= takes_it_out
                skipped -= 1
        picked[0, place], picked[1, place] = mind[head + RULE, row], mind[head + TARGET, row] != before
    return picked

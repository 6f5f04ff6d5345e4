"""Each agent's queue of goals, in its brain memory.

A rule that goes on firing adds the same goal on every tick. Such a run of duplicates, which expire on
consecutive ticks, is one entry with a count.
"""

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE

# The fields of an entry. Its rule is counted from 1.
RULE, TARGET, PRIORITY, SPEED, EXPIRY, COUNT = range(6)
ENTRY = 6
# The head begins with a copy of the entry that is being executed. Its rule is 0 for none.
SLOT, RIVALS, FOUGHT, LENGTH, ENDED_RULE, ENDED_HOW, ENDED_AT = range(SPEED + 1, SPEED + 8)
HEAD = ENDED_AT + 1


def queue_width(entries: int) -> int:
    """Returns how many fields the head and so many entries take."""
    return HEAD + entries * ENTRY


@jit.kernel()
def drop_stale(memory: Floats, rows: Ints, head: int, exists: Bools, tick: float) -> None:
    """Drops what expired before `tick`, what has no count left, and goals whose target has gone."""
    for index in range(len(rows)):
        row, kept = np.uint64(rows[index]), 0
        for slot in range(int(memory[head + LENGTH, row])):
            entry = head + HEAD + slot * ENTRY
            expired = max(tick - memory[entry + EXPIRY, row], 0.0)
            target = int(memory[entry + TARGET, row])
            is_unexpired = memory[entry + COUNT, row] > expired
            if is_unexpired and (target == NONE or exists[min(target, len(exists) - 1)]):
                memory[entry + EXPIRY, row] += expired
                memory[entry + COUNT, row] -= expired
                _copy_entry(memory, row, entry, head + HEAD + kept * ENTRY)
                kept += 1
        memory[head + LENGTH, row] = kept


@jit.helper
def _copy_entry(memory: Floats, row: np.uint64, source: int, destination: int) -> None:
    if source != destination:
        for field in range(ENTRY):
            memory[destination + field, row] = memory[source + field, row]


@jit.kernel()
def add(
    memory: Floats, rows: Ints, head: int, capacity: int, rule: int, goals: Floats, keeps_duplicates: bool
) -> Bools:
    """Queues a goal for each row, and returns whose queue was full.

    `goals` has a row each of targets, priorities, speeds and expiries.
    """
    was_full = np.zeros(len(rows), np.bool_)
    for index in range(len(rows)):
        row = np.uint64(rows[index])
        target, priority, speed, expiry = goals[0, index], goals[1, index], goals[2, index], goals[3, index]
        length, lowest, is_new = int(memory[head + LENGTH, row]), head + HEAD, True
        for entry in range(head + HEAD, head + HEAD + length * ENTRY, ENTRY):
            if memory[entry + PRIORITY, row] < memory[lowest + PRIORITY, row]:
                lowest = entry
            if is_new and memory[entry + RULE, row] == rule and memory[entry + TARGET, row] == target:
                if not keeps_duplicates:
                    memory[entry + PRIORITY, row], memory[entry + SPEED, row], is_new = priority, speed, False
                elif (
                    memory[entry + PRIORITY, row] == priority
                    and memory[entry + SPEED, row] == speed
                    and memory[entry + EXPIRY, row] + memory[entry + COUNT, row] == expiry
                ):
                    memory[entry + COUNT, row] += 1
                    is_new = False
        if is_new and length == capacity:
            was_full[index], is_new = True, priority >= memory[lowest + PRIORITY, row]
            if is_new:
                length -= 1
                for entry in range(lowest, head + HEAD + length * ENTRY, ENTRY):
                    _copy_entry(memory, row, entry + ENTRY, entry)
        if is_new:
            entry = head + HEAD + length * ENTRY
            memory[entry + RULE, row], memory[entry + TARGET, row] = rule, target
            memory[entry + PRIORITY, row], memory[entry + SPEED, row] = priority, speed
            memory[entry + EXPIRY, row], memory[entry + COUNT, row] = expiry, 1
            memory[head + LENGTH, row] = length + 1
    return was_full


@jit.kernel()
def pick(memory: Floats, rows: Ints, head: int, draws: Floats, consumes: bool) -> Floats:
    """Copies the top goal to the head. Returns a row of rules, and a row of whether the target is new."""
    picked = np.zeros((2, len(rows)))
    for index in range(len(rows)):
        row = np.uint64(rows[index])
        length, highest, ties = int(memory[head + LENGTH, row]), -np.inf, 0
        for slot in range(length):
            priority = memory[head + HEAD + slot * ENTRY + PRIORITY, row]
            ties = 1 if priority > highest else ties + (priority == highest)
            highest = max(highest, priority)
        before = memory[head + TARGET, row] if memory[head + RULE, row] else float(NONE)
        memory[head + RULE, row], memory[head + TARGET, row], memory[head + RIVALS, row] = 0, NONE, ties - 1
        skipped = int(draws[index] * ties)
        for slot in range(length):
            entry = head + HEAD + slot * ENTRY
            if memory[entry + PRIORITY, row] == highest:
                if skipped == 0:
                    for field in range(SPEED + 1):
                        memory[head + field, row] = memory[entry + field, row]
                    memory[head + SLOT, row] = slot
                    memory[entry + EXPIRY, row] += consumes
                    memory[entry + COUNT, row] -= consumes
                skipped -= 1
        picked[0, index], picked[1, index] = memory[head + RULE, row], memory[head + TARGET, row] != before
    return picked

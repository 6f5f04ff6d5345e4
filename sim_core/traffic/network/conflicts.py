"""Tabulates how the passages of each junction get in each other's way, and which of them give way."""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints, repeat_indices
from ...base.columns import NONE
from .network import FREE, Conflicts
from .sweeps import Boxes
from .turnings import STRAIGHT


class PassageTable(NamedTuple):
    """What is known of each link before its conflicts are. Only passages have a junction."""

    first: Ints
    length: Ints
    entry: Ints
    junction: Ints


def find_conflicts(links: PassageTable, box_sets: list[Boxes]) -> Conflicts:
    passages = np.flatnonzero(links.junction != NONE)
    passages = passages[np.argsort(links.junction[passages], kind="stable")]
    counts = np.bincount(links.junction[passages])
    junction, place = repeat_indices(counts)
    row, column = np.zeros((2, len(links.first)), np.int64)
    row[passages], column[passages] = (
        (np.cumsum(counts**2) - counts**2)[junction] + place * counts[junction],
        place,
    )
    table, release = np.full((2, len(box_sets), int((counts**2).sum())), NONE)
    owner, metres = repeat_indices(links.length[passages])
    owner, limits = passages[owner], np.zeros(0, np.int32)
    for index, boxes in enumerate(box_sets):
        if index and boxes is box_sets[index - 1]:
            table[index], release[index] = table[index - 1], release[index - 1]
            continue
        one, other = boxes.take(links.first[owner] + metres).overlapping_pairs()
        is_inside = links.junction[owner[one]] == links.junction[owner[other]]
        one, other = one[is_inside], other[is_inside]
        pairs, examples, pair_of = np.unique(
            row[owner[one]] + column[owner[other]], return_index=True, return_inverse=True
        )
        lengths = links.length[owner[other[examples]]]
        starts, entry_of = np.cumsum(lengths) - lengths, repeat_indices(lengths)[0]
        found = np.full(len(entry_of), FREE)
        np.minimum.at(found, starts[pair_of] + metres[other], metres[one])
        # The leader has still to drive through all the cells ahead of its tail.
        found = np.minimum.accumulate((found + 2 * FREE * entry_of)[::-1])[::-1] - 2 * FREE * entry_of
        table[index, pairs] = len(limits) + starts
        release[index, pairs] = np.bincount(entry_of, found == found[starts][entry_of], len(pairs))
        limits = np.append(limits, found.astype(np.int32))
    return Conflicts(row, column, table, release, limits)


def passages_that_give_way(
    links: PassageTable, conflicts: Conflicts, ranks: Floats, directions: Array, turns: Floats, phases: Ints
) -> Bools:
    """Returns a mask of the links that must give way to some other.

    By road, `ranks` are the precedence, `directions` those at the stop line, and `phases` the lights'.
    By link, `turns` are the radians turned towards the oncoming lane. `directions` are mirrored where
    vehicles drive on the left.
    """
    passages = np.flatnonzero(links.junction != NONE)
    passages = passages[np.argsort(links.junction[passages], kind="stable")]
    counts = np.bincount(links.junction[passages])
    junction, pair = repeat_indices(counts**2)
    firsts = (np.cumsum(counts) - counts)[junction]
    one, other = (passages[firsts + place] for place in np.divmod(pair, counts[junction]))
    own, its = links.entry[one], links.entry[other]
    do_meet = (conflicts.table[0] != NONE) & (own != its) & (phases[own] == phases[its])
    # Straight on goes before a turn to the near side, and that before one across the oncoming lane.
    order = np.where(np.abs(turns) < STRAIGHT, 0, np.where(turns < 0, 1, 2))
    angles = np.angle(directions[its] * directions[own].conj())
    is_opposite, is_alongside = np.abs(angles) > math.pi - STRAIGHT, np.abs(angles) < STRAIGHT
    by_turn = (order[one] > order[other]) | ((order[one] == order[other]) & (order[one] == 2))
    # Between equals, whoever comes from the near side goes first.
    by_rule = np.where(is_opposite | is_alongside, by_turn, angles > 0)
    is_equal = (ranks[own] == ranks[its]) | (is_opposite & (phases[own] != NONE))
    gives_way = np.zeros(len(links.first), bool)
    gives_way[one[do_meet & np.where(is_equal, by_rule, ranks[own] < ranks[its])]] = True
    return gives_way

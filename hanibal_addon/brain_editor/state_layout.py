"""Lays out a state machine, with a column for each step away from the start state."""

import math

from ...sim_core.scene.brain import Brain, State
from .node_size import height_of
from .nodes.base import FOLDED, STATE_WIDTH
from .nodes.links import GO_TO_GAP, GO_TO_WIDTH, STUB_WIDTH
from .nodes.node_types import name_of, states_in
from .nodes.tree import HanibalBrain

START_OFFSET = 220
_COLUMN = STATE_WIDTH + GO_TO_GAP + GO_TO_WIDTH + 50
_FOLDED_COLUMN = STATE_WIDTH + GO_TO_GAP + STUB_WIDTH + 30
_GAP, _FOLDED_GAP = 50, 24
_ASPECT = 2  # of a window, which folded states are to fill


def state_locations(brain: Brain, tree: HanibalBrain) -> dict[str, tuple[float, float]]:
    """Returns the top left corner of each state's node in the automatic layout. `brain` is the tree's."""
    nodes = {name_of(node): node for node in states_in(tree) if not node.mute}
    shown = [nodes[state.name] for state in brain.states if state.name in nodes]
    is_folded = any(node.fold == FOLDED for node in shown) and all(
        n.fold == FOLDED or n.is_stop() for n in shown
    )
    gap, width = (_FOLDED_GAP, _FOLDED_COLUMN) if is_folded else (_GAP, _COLUMN)
    heights = {name_of(node): height_of(node) + gap for node in shown}
    columns = [[state.name for state in column if state.name in heights] for column in _columns(brain)]
    locations = {state.name: (0.0, 0.0) for state in brain.states}
    for number, column in enumerate(_packed(columns, heights) if is_folded else columns):
        top = sum(heights[name] for name in column) // 2
        for name in column:
            locations[name] = (float(number * width), float(top))
            top -= heights[name]
    return locations


def _columns(brain: Brain) -> list[list[State]]:
    """Sorts the states into columns, breadth first. One that nothing leads to starts in the first."""
    unplaced = {state.name: state for state in brain.states}
    columns: list[list[State]] = []
    for root in (brain.start, *unplaced):
        names, depth = [root], 0
        while layer := [unplaced.pop(name) for name in dict.fromkeys(names) if name in unplaced]:
            if depth == len(columns):
                columns.append([])
            columns[depth] += layer
            names, depth = [transition.to for state in layer for transition in state.transitions], depth + 1
    return columns


def _packed(columns: list[list[str]], heights: dict[str, int]) -> list[list[str]]:
    """Pours states, in their order, into columns that together have the shape of a window."""
    total = sum(heights.values())
    count = max(round(math.sqrt(total * _ASPECT / _FOLDED_COLUMN)), 1)
    packed: list[list[str]] = [[] for _ in range(count)]
    filled = 0
    for name in (name for column in columns for name in column):
        packed[int((filled + heights[name] / 2) * count / total)].append(name)
        filled += heights[name]
    return list(filter(None, packed))

"""Lays out a state machine, with a column for each step away from the start state."""

from ...sim_core.scene.brain import Brain, State
from .nodes.base import ACTIVITIES, MOST_LINES_SHOWN, STATE_WIDTH
from .nodes.links import GO_TO_GAP, GO_TO_WIDTH
from .nodes.node_types import ROW_HEIGHT

START_OFFSET = 220
_COLUMN = STATE_WIDTH + GO_TO_GAP + GO_TO_WIDTH + 50
_GAP = 50


def state_locations(brain: Brain) -> dict[str, tuple[float, float]]:
    """Returns the top left corner of each state's node in the automatic layout."""
    locations = {}
    for number, column in enumerate(_columns(brain)):
        heights = [_height(state) + _GAP for state in column]
        top = sum(heights) // 2
        for state, height in zip(column, heights, strict=True):
            locations[state.name] = (float(number * _COLUMN), float(top))
            top -= height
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


def _height(state: State) -> int:
    """Estimates the height of a state's node, which Blender measures only as it draws it."""
    rows = 3.0 + bool(state.clip) + bool(state.gesture) + (state.blend is not None) + (not state.stop) * 2
    for transition in state.transitions:
        has_summary = transition.priority != 1 or transition.do or state.brain or transition.blend is not None
        rows += max(len(transition.when), 1) + bool(has_summary)
    for code in (getattr(state, activity) for activity in ACTIVITIES):
        rows += min(code.count("\n") + 2, MOST_LINES_SHOWN + 2) if code else 0
    return round(rows * ROW_HEIGHT)

"""Places a brain's states: a column for each step from the start, in the order that keeps links apart."""

from ...sim_core.scene.brain import Brain, State
from .nodes.base import ACTIVITIES, MOST_LINES_SHOWN, STATE_WIDTH
from .nodes.links import GO_TO_GAP, GO_TO_WIDTH, ROW

START_OFFSET = 220
_COLUMN = STATE_WIDTH + GO_TO_GAP + GO_TO_WIDTH + 50
_GAP = 50


def automatic_places(brain: Brain) -> dict[str, tuple[float, float]]:
    """Each node's top left corner."""
    places = {}
    for number, column in enumerate(_columns(brain)):
        heights = [_height(state) + _GAP for state in column]
        top = sum(heights) // 2
        for state, height in zip(column, heights, strict=True):
            places[state.name] = (float(number * _COLUMN), float(top))
            top -= height
    return places


def _columns(brain: Brain) -> list[list[State]]:
    """Breadth first. States that nothing leads to start again in the first column."""
    unplaced = {state.name: state for state in brain.states}
    columns: list[list[State]] = []
    for root in (brain.start, *unplaced):
        names, depth = [root], 0
        while layer := [unplaced.pop(name) for name in dict.fromkeys(names) if name in unplaced]:
            if depth == len(columns):
                columns.append([])
            columns[depth] += layer
            names, depth = [way.to for state in layer for way in state.transitions], depth + 1
    return columns


def _height(state: State) -> int:
    """Blender measures a node only as it draws it."""
    rows = 3.0 + bool(state.clip) + bool(state.gesture) + (not state.stop) * 2
    for way in state.transitions:
        rows += max(len(way.when), 1) + bool(way.priority != 1 or way.do or state.brain)
    for code in (getattr(state, activity) for activity in ACTIVITIES):
        rows += min(code.count("\n") + 2, MOST_LINES_SHOWN + 2) if code else 0
    return round(rows * ROW)

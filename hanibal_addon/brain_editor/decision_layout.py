"""Places all but a state machine's own nodes. They read from left to right:

triggers | inputs | fuzzy rules | outputs | behaviours and their steps, or rules and their goals
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from .node_size import height_of
from .nodes import links
from .nodes.rule_text import named_by
from .outline import Outline

Places = dict[Any, tuple[float, float]]  # of nodes' top left corners

_GAP, _ACROSS, _BETWEEN_STEPS = 36, 130, 50
_LEFT_OF_START = -300


def mind_places(outline: Outline) -> Places:
    places: Places = {}
    users: dict[Any, list[Any]] = {}  # of each node, those to its right that it should lie beside
    if outline.tree.kind == "GOALS":
        _place_goals(outline, places)
    elif outline.tree.kind == "FUZZY":
        _place_behaviours(outline, places)
        for behaviour in outline.all(links.BEHAVIOUR):
            for output in outline.preconditions_of(behaviour):
                users.setdefault(output, []).append(behaviour)
    for rules in outline.all(links.FUZZY_RULES):
        users[rules] = named_by(rules, links.OUTPUT)
        for variable in named_by(rules, links.INPUT):
            users.setdefault(variable, []).append(rules)
    left = _LEFT_OF_START + _ACROSS / 2 if outline.tree.kind == "STATES" else 0.0
    for kind in (links.OUTPUT, links.FUZZY_RULES, links.INPUT, links.TRIGGER):
        if column := outline.all(kind):
            left -= _ACROSS + max(round(node.width) for node in column)
            _place_beside(column, users, left, places)
    return places


def _place_goals(outline: Outline, places: Places) -> None:
    rules = outline.all(links.RULE)
    tops = _stacked(list(map(height_of, rules)), [0.0] * len(rules))
    places |= {rule: (0.0, top) for rule, top in zip(rules, tops, strict=True)}
    givers: dict[Any, list[Any]] = {}
    for rule in rules:
        givers.setdefault(outline.goal_of(rule), []).append(rule)
    left = max((round(rule.width) for rule in rules), default=0) + _ACROSS
    _place_beside(outline.all(links.GOAL), givers, float(left), places)


def _place_behaviours(outline: Outline, places: Places) -> None:
    lines = [[each, *outline.chain_of(each)] for each in outline.all(links.BEHAVIOUR)]
    lines += filter(None, [outline.stray_steps()])
    tops = _stacked([max(map(height_of, line)) for line in lines], [0.0] * len(lines))
    for line, top in zip(lines, tops, strict=True):
        left = 0.0
        for node in line:
            places[node] = (left, top)
            left += round(node.width) + _BETWEEN_STEPS


def _place_beside(column: list[Any], partners: Mapping[Any, list[Any]], left: float, places: Places) -> None:
    """Each as near as can be to the mean height of its partners. Those with none come last."""
    wanted = {
        node: fmean(places[each][1] for each in partners[node]) for node in column if partners.get(node)
    }
    lowest = min(wanted.values(), default=0.0)
    column = sorted(column, key=lambda node: (node not in wanted, -wanted.get(node, 0)))
    tops = _stacked(list(map(height_of, column)), [wanted.get(node, lowest) for node in column])
    places |= {node: (left, top) for node, top in zip(column, tops, strict=True)}


def _stacked(heights: Sequence[int], wanted: Sequence[float]) -> list[float]:
    """Tops from the highest down. Neighbours that would overlap move as one block, to their mean wish."""
    depths, blocks = [0], list[list[float]]()
    for height, top in zip(heights, wanted, strict=True):
        blocks.append([top + depths[-1]])
        depths.append(depths[-1] + height + _GAP)
        while len(blocks) > 1 and fmean(blocks[-1]) > fmean(blocks[-2]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    levels = [round(fmean(block)) for block in blocks for _ in block]
    return [float(level - depth) for level, depth in zip(levels, depths, strict=False)]

"""Lays out all nodes but those of a state machine. They read from left to right:

triggers | inputs | fuzzy rules | outputs | behaviours and their steps, or rules and their goals
"""

from collections.abc import Sequence
from statistics import fmean

from bpy.types import Node

from .node_size import height_of
from .nodes import node_types
from .nodes.base import BrainNode
from .nodes.rule_text import variables_named_by
from .structure import BrainStructure

Locations = dict[Node, tuple[float, float]]  # the nodes' top left corners
Neighbours = dict[Node | None, list[Node]]  # for each node, those that it should lie level with

_GAP, _COLUMN_GAP, _BETWEEN_STEPS = 36, 130, 50
_LEFT_OF_START = -300


def decision_node_locations(structure: BrainStructure) -> Locations:
    """Returns the automatic location of every node that is no part of a state machine."""
    locations: Locations = {}
    neighbours: Neighbours = {}
    if structure.tree.kind == "GOALS":
        _place_goals(structure, locations)
    elif structure.tree.kind == "FUZZY":
        _place_behaviours(structure, locations)
        for behaviour in structure.all(node_types.BEHAVIOUR):
            for output in structure.preconditions_of(behaviour):
                neighbours.setdefault(output, []).append(behaviour)
    for rules in structure.all(node_types.FUZZY_RULES):
        neighbours[rules] = [*variables_named_by(rules, node_types.OUTPUT)]
        for variable in variables_named_by(rules, node_types.INPUT):
            neighbours.setdefault(variable, []).append(rules)
    left = _LEFT_OF_START + _COLUMN_GAP / 2 if structure.tree.kind == "STATES" else 0.0
    for idname in (node_types.OUTPUT, node_types.FUZZY_RULES, node_types.INPUT, node_types.TRIGGER):
        if column := structure.all(idname):
            left -= _COLUMN_GAP + max(round(node.width) for node in column)
            _place_beside(column, neighbours, left, locations)
    return locations


def _place_goals(structure: BrainStructure, locations: Locations) -> None:
    """Adds a column of rules to `locations`, and a column of their goals to its right."""
    rules = structure.all(node_types.RULE)
    tops = _stacked_tops(list(map(height_of, rules)), [0.0] * len(rules))
    locations |= {rule: (0.0, top) for rule, top in zip(rules, tops, strict=True)}
    rules_of_goal: Neighbours = {}
    for rule in rules:
        rules_of_goal.setdefault(structure.goal_of(rule), []).append(rule)
    left = max((round(rule.width) for rule in rules), default=0) + _COLUMN_GAP
    _place_beside(structure.all(node_types.GOAL), rules_of_goal, float(left), locations)


def _place_behaviours(structure: BrainStructure, locations: Locations) -> None:
    """Adds a column of behaviours to `locations`, each with its steps in a row to its right."""
    behaviours = structure.all(node_types.BEHAVIOUR)
    lines: list[Sequence[BrainNode]] = [[node, *structure.step_chain(node)] for node in behaviours]
    lines += filter(None, [structure.unlinked_steps()])
    tops = _stacked_tops([max(map(height_of, line)) for line in lines], [0.0] * len(lines))
    for line, top in zip(lines, tops, strict=True):
        left = 0.0
        for node in line:
            locations[node] = (left, top)
            left += round(node.width) + _BETWEEN_STEPS


def _place_beside(
    column: Sequence[BrainNode], neighbours: Neighbours, left: float, locations: Locations
) -> None:
    """Adds a column to `locations`, each node level with its neighbours' mean. Those with none come last."""
    linked = filter(neighbours.get, column)
    wanted = {node: fmean(locations[other][1] for other in neighbours[node]) for node in linked}
    lowest = min(wanted.values(), default=0.0)
    column = sorted(column, key=lambda node: (node not in wanted, -wanted.get(node, 0)))
    tops = _stacked_tops(list(map(height_of, column)), [wanted.get(node, lowest) for node in column])
    locations |= {node: (left, top) for node, top in zip(column, tops, strict=True)}


def _stacked_tops(heights: Sequence[int], wanted: Sequence[float]) -> list[float]:
    """Returns tops for a column of nodes, from the highest down, as near as can be to the `wanted` ones.

    Nodes that would overlap move as one block, to the mean of what they want.
    """
    depths, blocks = [0], list[list[float]]()
    for height, top in zip(heights, wanted, strict=True):
        blocks.append([top + depths[-1]])
        depths.append(depths[-1] + height + _GAP)
        while len(blocks) > 1 and fmean(blocks[-1]) > fmean(blocks[-2]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    levels = [round(fmean(block)) for block in blocks for _ in block]
    return [float(level - depth) for level, depth in zip(levels, depths, strict=False)]

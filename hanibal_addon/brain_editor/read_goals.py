"""Reads a goal brain's Rule and Goal nodes as brain-file tables."""

from functools import partial

from ...sim_core.scene.brain import State
from ...sim_core.scene.decision_models import IDLE, Agenda, GoalRule
from ...sim_core.scene_file.brains.goal_rules import read_goal, read_rule
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.common.text import Document
from ..properties.declared import settings_table
from ..properties.text_lines import lines_in
from .nodes import node_types
from .nodes.goal_nodes import HanibalGoalNode, HanibalRuleNode
from .nodes.node_types import name_of
from .read_context import ReadContext

_NO_ACTION: Document = {"action": "none"}


def goals_document(reading: ReadContext) -> Document:
    """Returns a brain's goals, rules and queue settings, as a scene file has them."""
    nodes = reading.by_name(reading.structure.unmuted(node_types.GOAL), "goal")
    goals = {name: _goal_table(reading, name, node) for name, node in nodes.items()}
    states = {name: read_goal(name, Table(goal)) for name, goal in goals.items()}
    rules = [_rule_table(reading, node, states) for node in reading.structure.rules()]
    return settings_table(reading.tree, Agenda) | {"goal": goals, "rule": rules}


def _goal_table(reading: ReadContext, name: str, node: HanibalGoalNode) -> Document | None:
    state = goal = reading.state_table(node) | _NO_ACTION
    if not node.is_stop():
        ends = {"achieved": lines_in(node.achieved), "failed": lines_in(node.failed)}
        goal = state | ends | {"action": node.action.lower()}
    return reading.first_valid(node, partial(read_goal, name), goal, state, _NO_ACTION)


def _rule_table(reading: ReadContext, node: HanibalRuleNode, goals: dict[str, State]) -> Document | None:
    rule = settings_table(node, GoalRule)
    rule |= {"note": node.note, "target": node.target, "at": reading.location(node)}
    rule |= {key: lines_in(getattr(node, key)) for key in ("when", "do", "then", "delete_when")}
    # The stand-in for a half-made rule keeps the numbering, and has its code checked.
    stand_in, goal = rule | {"goal": IDLE, "enabled": False}, reading.structure.goal_of(node)
    if goal is None:
        reading.report_on(node, "it gives no goal. Link it to one.")
    if goal is None or name_of(goal) not in goals:
        return stand_in
    rule["goal"] = name_of(goal)
    with_any_target = rule | {"target": "target"}
    return reading.first_valid(node, partial(read_rule, goals=goals), rule, with_any_target, stand_in)

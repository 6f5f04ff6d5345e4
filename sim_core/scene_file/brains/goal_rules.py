"""Reads and writes the goals and rules of a goal brain."""

import dataclasses

from ...base import limits
from ...scene.brain import State
from ...scene.decision_models import ACTIONS, DEFEATED, IDLE, WANDER, Agenda, Goal, GoalRule
from ...scene.settings import settings_in
from ..common.settings import read_settings, written_settings
from ..common.table import Table
from ..common.text import Document, none_if_default, one_or_list, without_empty
from .states import STATE_KEYS, check_stop, read_list, read_location, read_named, read_state, state_document

GOAL_KEYS = (*settings_in(Agenda), "rule", "goal")
_NO_ACTION = "none"


def read_goals(table: Table) -> tuple[tuple[State, ...], Agenda]:
    """Returns a brain's goals as states, and its rules. A rule that names an action makes it a goal."""
    goals = {name: read_goal(name, entry) for name, entry in read_named(table, "goal", limits.STATES).items()}
    rules = tuple(read_rule(entry, goals) for entry in read_list(table, "rule", limits.RULES))
    for name in (*(rule.goal for rule in rules), IDLE):
        goals.setdefault(name, read_goal(name, Table({})))
    return tuple(goals.values()), Agenda(**read_settings(table, Agenda), rules=rules)


def read_goal(name: str, table: Table) -> State:
    """Reads a goal's table as the state that an agent is in while it pursues that goal."""
    table.allow_only(*STATE_KEYS, "stop", "action", "achieved", "failed")
    check_stop(table, "achieved", "failed")
    action = table.choice("action", (*ACTIONS, _NO_ACTION), _implied_action(name))
    goal = Goal(none_if_default(action, _NO_ACTION), table.conditions("achieved"), table.conditions("failed"))
    if goal.action and table.flag("stop"):
        table.fail('a stop state does nothing, so it cannot have "action". Remove one of the two.')
    if name == IDLE and table.flag("stop"):
        remedy = "Have a rule of low priority give a stop goal."
        table.fail(f'agents begin in "{IDLE}", so it cannot stop. {remedy}')
    if name in (IDLE, DEFEATED) and (goal.achieved or goal.failed or goal.action not in (None, WANDER)):
        table.fail(f'"{name}" is never in the queue, so it has no target and no end. Rename it.')
    return dataclasses.replace(read_state(name, table), goal=goal)


def read_rule(table: Table, goals: dict[str, State]) -> GoalRule:
    keys = ("note", "when", "goal", "target", "do", "then", "delete_when", "at")
    table.allow_only(*keys, *settings_in(GoalRule))
    typed = table.text("goal")
    name = typed if typed in goals else typed.strip().lower().replace(" ", "_").replace("-", "_")
    if name not in (*ACTIONS, IDLE):
        name = table.references("goal", {*goals, *ACTIONS, IDLE}, "goal")[0]
    goal, target = (goals.get(name) or read_goal(name, Table({}))).goal, table.code("target").strip()
    if goal and goal.action not in (None, WANDER) and not target:
        table.fail(f'the goal "{name}" needs a "target". Give one, such as nearest("food").')
    return GoalRule(
        goal=name,
        when=table.conditions("when"),
        target=target,
        **read_settings(table, GoalRule),
        do=table.code("do"),
        then=table.code("then"),
        delete_when=table.conditions("delete_when"),
        note=table.text("note", ""),
        at=read_location(table),
    )


def _implied_action(name: str) -> str:
    """Returns the action of a goal that gives none: the one that it is named after, if any."""
    return name if name in ACTIONS else _NO_ACTION


def goals_document(states: tuple[State, ...], agenda: Agenda) -> Document:
    return without_empty(
        **written_settings(agenda),
        rule=[_rule_document(rule) for rule in agenda.rules],
        goal={state.name: _goal_document(state) for state in states},
    )


def _goal_document(state: State) -> Document:
    goal = state.goal or Goal(None, (), ())
    return state_document(state) | without_empty(
        action=none_if_default(goal.action or _NO_ACTION, _implied_action(state.name)),
        achieved=one_or_list(goal.achieved),
        failed=one_or_list(goal.failed),
    )


def _rule_document(rule: GoalRule) -> Document:
    settings = written_settings(rule)
    enabled = settings.pop("enabled", None)  # It is written after the code.
    return without_empty(
        note=rule.note,
        when=one_or_list(rule.when),
        goal=rule.goal,
        target=rule.target,
        **settings,
        do=rule.do,
        then=rule.then,
        delete_when=one_or_list(rule.delete_when),
        enabled=enabled,
        at=list(rule.at or ()),
    )

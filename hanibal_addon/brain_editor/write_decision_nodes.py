"""All but a state machine's own parts, as nodes and settings."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...sim_core.scene.brain import Brain, State
from ...sim_core.scene.decision_models import (
    IDLE,
    Agenda,
    Behaviour,
    Evolution,
    Expert,
    Input,
    Output,
    Place,
    Selector,
)
from ...sim_core.scene_file.brains.behaviours import PERSISTENCE
from ..properties.lines import store_code, store_lines
from ..properties.random_ids import store_id
from .decision_layout import mind_places
from .node_size import fit_widths
from .nodes import links
from .nodes.fuzzy_terms import set_corners
from .nodes.rule_text import variables_in
from .outline import Outline, stamp

_MOST_RULES_NODES = 100


class MindWriter:
    def __init__(self, tree: Any, add_state: Callable[[str, State], Any]) -> None:
        """`add_state` makes a node of some type, with all that any state has."""
        self._tree, self._add_state = tree, add_state
        self._places: dict[Any, Place] = {}
        self._outputs: dict[str, Any] = {}

    def write(self, brain: Brain) -> None:
        for trigger in brain.triggers:
            node = self._add(links.TRIGGER, trigger.at)
            node.every = trigger.every
            store_code(node.do, trigger.do)
        if brain.expert:
            self._write_expert(brain.expert)
        if brain.evolution:
            _write_evolution(self._tree.evolution, brain.evolution)
        if brain.agenda:
            self._write_goals(brain.states, brain.agenda)
        if brain.selector:
            self._write_behaviours({state.name: state for state in brain.states}, brain.selector)
        stamp(self._tree)
        fit_widths(self._tree)
        for node, place in mind_places(Outline(self._tree)).items():
            node.location = self._places.get(node) or place

    def _add(self, kind: str, place: Place) -> Any:
        node = self._tree.nodes.new(kind)
        node.select, self._places[node] = False, place
        return node

    def _state(self, kind: str, state: State) -> Any:
        node = self._add_state(kind, state)
        node.stop, node.use_brain, self._places[node] = state.stop, bool(state.brain), state.at
        if state.ending:
            store_lines(node.until, state.ending.until)
            node.seconds = state.ending.seconds
        return node

    def _write_expert(self, expert: Expert) -> None:
        self._tree.perception = _unless(expert.every, "0")
        for name, sensor in expert.inputs.items():
            node = self._variable(links.INPUT, name, sensor)
            node.value = _unless(sensor.value, name)
            store_lines(node.on, sensor.on)
        for name, output in expert.outputs.items():
            node = self._outputs[name] = self._variable(links.OUTPUT, name, output)
            node.threshold, node.default = output.threshold, output.default
        # Neighbours that conclude the same output share a node.
        runs = [list(run) for _, run in itertools.groupby(expert.rules, lambda r: variables_in(r.then)[:1])]
        for run in runs if len(runs) <= _MOST_RULES_NODES else [list(expert.rules)]:
            node = self._add(links.FUZZY_RULES, None)
            node.rules.clear()
            for rule in run:
                row = node.rules.add()
                row.when, row.then, row.weight, row.enabled = rule.when, rule.then, rule.weight, rule.enabled

    def _variable(self, kind: str, name: str, variable: Input | Output) -> Any:
        node = self._add(kind, variable.at)
        node.terms.clear()
        node.name, node.state_name = name, name
        store_id(node, variable.id or name)
        node.low, node.high = variable.range
        for term, corners in variable.terms.items():
            node.terms.add().name = term
            set_corners(node.terms[-1], corners)
        return node

    def _write_goals(self, states: Iterable[State], agenda: Agenda) -> None:
        self._tree.policy, self._tree.queue = agenda.policy.upper(), agenda.queue
        goals = {}
        for state in states:
            assert state.goal
            node = goals[state.name] = self._state(links.GOAL, state)
            node.action = (state.goal.action or "none").upper()
            node.state_name = state.name  # which the action may have changed
            store_lines(node.achieved, state.goal.achieved)
            store_lines(node.failed, state.goal.failed)
        for rule in agenda.rules:
            node = self._add(links.RULE, rule.at)
            node.note, node.target, node.enabled = rule.note, rule.target, rule.enabled
            node.priority, node.lifetime = _unless(rule.priority, "1"), _unless(rule.lifetime, "0")
            node.speed = _unless(rule.speed, "speed")
            store_lines(node.when, rule.when)
            store_lines(node.delete_when, rule.delete_when)
            store_code(node.do, rule.do)
            store_code(node.then, rule.then)
            self._tree.links.new(node.outputs[0], goals[rule.goal].inputs[0])

    def _write_behaviours(self, states: Mapping[str, State], selector: Selector) -> None:
        settings, goals = self._tree.selection, {}
        settings.operator, settings.inhibition = selector.operator.upper(), selector.inhibition.upper()
        settings.persistence = _unless(selector.persistence, PERSISTENCE)
        settings.hesitation, settings.stack = selector.hesitation, selector.stack
        for name, value in selector.goals.items():
            goal = settings.add_to_goals()
            goal.name, goal.value, goals[name] = name, value, goal.key
        _refer(settings.motivations, selector.motivations, goals)
        nodes = {each.name: self._behaviour(each, states) for each in selector.behaviours}
        nodes[IDLE] = self._state(links.BEHAVIOUR, states[IDLE])
        keys = {name: node.key for name, node in nodes.items()}
        for behaviour in selector.behaviours:
            node = nodes[behaviour.name]
            _refer(node.goals, behaviour.goals, goals)
            _refer(node.raises, behaviour.raises, goals)
            _refer(node.alongside, behaviour.alongside, keys)
            for name, value in behaviour.inhibits.items():
                cell = node.inhibits.add()
                cell.name, cell.value, cell.is_set = keys[name], value, value == 1

    def _behaviour(self, behaviour: Behaviour, states: Mapping[str, State]) -> Any:
        if behaviour.name in behaviour.steps:
            node = self._state(links.BEHAVIOUR, states[behaviour.name])
        else:
            node = last = self._add(links.BEHAVIOUR, behaviour.at)
            node.name, node.state_name, node.note = behaviour.name, behaviour.name, behaviour.note
            store_id(node, behaviour.id or behaviour.name)
            for name in behaviour.steps:
                step = self._state(links.STEP, states[name])
                step.state_name = name.partition("/")[2]
                self._tree.links.new(last.outputs[0], step.inputs[0])
                last = step
        node.behaviour_type, node.resume = behaviour.type.upper(), behaviour.resume.upper()
        node.priority = _unless(behaviour.priority, "1")
        node.emergency, node.rest = behaviour.emergency, behaviour.rest
        store_lines(node.when, behaviour.when)
        for name in behaviour.preconditions:
            self._tree.links.new(self._outputs[name].outputs[0], node.inputs[0])
        return node


def _write_evolution(settings: Any, evolution: Evolution) -> None:
    settings.enabled, settings.selection = True, evolution.selection.upper()
    for key in ("fitness", "every", "crossover", "mutation", "elite"):
        setattr(settings, key, getattr(evolution, key))
    for name, gene in evolution.genes.items():
        row = settings.genes.add()
        row.name, row.bits, (row.low, row.high) = name, gene.bits, gene.range
        store_id(row, gene.id or name)


def _refer(references: Any, names: Iterable[str], keys: Mapping[str, str]) -> None:
    for name in names:
        references.add().name = keys[name]


def _unless(amount: str, usual: str) -> str:
    """An empty field shows the usual amount in grey."""
    return "" if amount == usual else amount

"""Builds the nodes and settings of all that is no state machine: goals, behaviours, triggers and so on."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar, cast

from bpy.types import Node

from ...sim_core.scene.brain import Brain, State
from ...sim_core.scene.decision_models import (
    IDLE,
    Agenda,
    Behaviour,
    Evolution,
    Expert,
    Input,
    NodeLocation,
    Output,
    Selector,
)
from ..blender.props import Rows
from ..properties.declared import store_settings
from ..properties.lines import store_code, store_lines
from ..properties.random_ids import store_id
from .decision_layout import decision_node_locations
from .node_size import fit_widths
from .nodes import node_types
from .nodes.base import AnyState, SelectableState
from .nodes.behaviour_nodes import EndingState, HanibalBehaviourNode
from .nodes.expert_nodes import FuzzyVariable, HanibalOutputNode
from .nodes.fuzzy_terms import set_corners
from .nodes.node_types import IdName, add_node
from .nodes.rule_text import variables_in
from .nodes.settings import HanibalEvolution, HanibalReference
from .nodes.tree import HanibalBrain
from .outline import BrainStructure, stamp

NewNode = TypeVar("NewNode", bound=Node)
StateNode = TypeVar("StateNode", bound=SelectableState)
VariableNode = TypeVar("VariableNode", bound=FuzzyVariable)

_MOST_RULES_NODES = 100


class DecisionNodeWriter:
    def __init__(self, tree: HanibalBrain, add_state: Callable[[IdName[AnyState], State], AnyState]) -> None:
        """`add_state` adds a node of some type, with the settings that all states have."""
        self._tree, self._add_state = tree, add_state
        self._locations: dict[Node, NodeLocation] = {}
        self._outputs: dict[str, HanibalOutputNode] = {}

    def write(self, brain: Brain) -> None:
        """Adds the brain's triggers, expert system, evolution, goals and behaviours, and lays them out."""
        for trigger in brain.triggers:
            trigger_node = self._add(node_types.TRIGGER, trigger.at)
            store_settings(trigger_node, trigger)
            store_code(trigger_node.do, trigger.do)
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
        for node, location in decision_node_locations(BrainStructure(self._tree)).items():
            node.location = self._locations.get(node) or location

    def _add(self, idname: IdName[NewNode], location: NodeLocation) -> NewNode:
        node = add_node(self._tree, idname)
        self._locations[node] = location
        return node

    def _state(self, idname: IdName[StateNode], state: State) -> StateNode:
        node = cast(StateNode, self._add_state(idname, state))
        node.stop, node.use_brain, self._locations[node] = state.stop, bool(state.brain), state.at
        if state.ending and isinstance(node, EndingState):
            store_lines(node.until, state.ending.until)
            store_settings(node, state.ending)
        return node

    def _write_expert(self, expert: Expert) -> None:
        store_settings(self._tree, expert)
        for name, variable in expert.inputs.items():
            input_node = self._variable(node_types.INPUT, name, variable)
            input_node.value = "" if variable.value == name else variable.value
            store_lines(input_node.on, variable.on)
        for name, output in expert.outputs.items():
            output_node = self._outputs[name] = self._variable(node_types.OUTPUT, name, output)
            output_node.threshold, output_node.default = output.threshold, output.default
        # Neighbours that conclude the same output share a node.
        runs = [list(run) for _, run in itertools.groupby(expert.rules, lambda r: variables_in(r.then)[:1])]
        for run in runs if len(runs) <= _MOST_RULES_NODES else [list(expert.rules)]:
            node = self._add(node_types.FUZZY_RULES, None)
            node.rules.clear()
            for rule in run:
                row = node.rules.add()
                row.when, row.then = rule.when, rule.then
                store_settings(row, rule)

    def _variable(self, idname: IdName[VariableNode], name: str, variable: Input | Output) -> VariableNode:
        node = self._add(idname, variable.at)
        node.terms.clear()
        node.name, node.state_name = name, name
        store_id(node, variable.id or name)
        node.low, node.high = variable.range
        for term, corners in variable.terms.items():
            node.terms.add().name = term
            set_corners(node.terms[-1], corners)
        return node

    def _write_goals(self, states: Iterable[State], agenda: Agenda) -> None:
        store_settings(self._tree, agenda)
        goals = {}
        for state in states:
            assert state.goal
            goal = goals[state.name] = self._state(node_types.GOAL, state)
            goal.action = (state.goal.action or "none").upper()
            goal.state_name = state.name  # Setting the action may have renamed it.
            store_lines(goal.achieved, state.goal.achieved)
            store_lines(goal.failed, state.goal.failed)
        for rule in agenda.rules:
            node = self._add(node_types.RULE, rule.at)
            node.note, node.target = rule.note, rule.target
            store_settings(node, rule)
            store_lines(node.when, rule.when)
            store_lines(node.delete_when, rule.delete_when)
            store_code(node.do, rule.do)
            store_code(node.then, rule.then)
            self._tree.links.new(node.outputs[0], goals[rule.goal].inputs[0])

    def _write_behaviours(self, states: Mapping[str, State], selector: Selector) -> None:
        settings, goals = self._tree.selection, {}
        store_settings(settings, selector)
        for name, value in selector.goals.items():
            goal = settings.add_to_goals()
            goal.name, goal.value, goals[name] = name, value, goal.key
        _add_references(settings.motivations, selector.motivations, goals)
        nodes = {behaviour.name: self._behaviour(behaviour, states) for behaviour in selector.behaviours}
        nodes[IDLE] = self._state(node_types.BEHAVIOUR, states[IDLE])
        keys = {name: node.key for name, node in nodes.items()}
        for behaviour in selector.behaviours:
            node = nodes[behaviour.name]
            _add_references(node.goals, behaviour.goals, goals)
            _add_references(node.raises, behaviour.raises, goals)
            _add_references(node.alongside, behaviour.alongside, keys)
            for name, value in behaviour.inhibits.items():
                cell = node.inhibits.add()
                cell.name, cell.value, cell.is_set = keys[name], value, value == 1

    def _behaviour(self, behaviour: Behaviour, states: Mapping[str, State]) -> HanibalBehaviourNode:
        if behaviour.name in behaviour.steps:
            node = self._state(node_types.BEHAVIOUR, states[behaviour.name])
        else:
            node = self._add(node_types.BEHAVIOUR, behaviour.at)
            previous = node.outputs[0]
            node.name, node.state_name, node.note = behaviour.name, behaviour.name, behaviour.note
            store_id(node, behaviour.id or behaviour.name)
            for name in behaviour.steps:
                step = self._state(node_types.STEP, states[name])
                step.state_name = name.partition("/")[2]
                self._tree.links.new(previous, step.inputs[0])
                previous = step.outputs[0]
        store_settings(node, behaviour)
        store_lines(node.when, behaviour.when)
        for name in behaviour.preconditions:
            self._tree.links.new(self._outputs[name].outputs[0], node.inputs[0])
        return node


def _write_evolution(settings: HanibalEvolution, evolution: Evolution) -> None:
    settings.enabled, settings.fitness = True, evolution.fitness
    store_settings(settings, evolution)
    for name, gene in evolution.genes.items():
        row = settings.genes.add()
        row.name, (row.low, row.high) = name, gene.range
        store_settings(row, gene)
        store_id(row, gene.id or name)


def _add_references(
    references: "Rows[HanibalReference]", names: Iterable[str], keys: Mapping[str, str]
) -> None:
    for name in names:
        references.add().name = keys[name]

"""Builds node trees from brains."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, cast

import bpy
from bpy.types import Node, NodeTree

from ...sim_core.scene import decision_models as models
from ...sim_core.scene.brain import Brain, State
from ...sim_core.scene.decision_models import IDLE, STATES, Behaviour, NodeLocation
from ...sim_core.scene_file.brains.brain import read_brain
from ...sim_core.scene_file.brains.brain_lookup import presets
from ...sim_core.scene_file.common.table import Table
from ..blender.props import Rows
from ..properties.access import BRAIN_TREE, FORMAT
from ..properties.declared import store_settings
from ..properties.property_rows import store_declaration
from ..properties.random_ids import store_id
from ..properties.text_lines import store_code, store_lines
from .decision_layout import decision_node_locations
from .node_size import fit_widths, have_overlap
from .nodes import links, node_types
from .nodes.base import FOLDED, ONE_ROW, OPEN, BrainNode
from .nodes.behaviour_nodes import EndingState, HanibalBehaviourNode
from .nodes.brain_settings import HanibalEvolution, HanibalReference
from .nodes.expert_nodes import FuzzyVariable, HanibalOutputNode
from .nodes.fuzzy_terms import set_corners
from .nodes.node_types import IdName, Ordered, add_node, nodes_in
from .nodes.rule_text import variables_in
from .nodes.state_bases import ACTIVITIES, AnyState, SelectableState, SubBrainState
from .nodes.tree import BrainUser, HanibalBrain, as_brain
from .starter_brains import STARTER_BRAINS
from .state_layout import START_OFFSET, state_locations
from .structure import BrainStructure, store_display_data

StateNode = TypeVar("StateNode", bound=AnyState)
Selectable = TypeVar("Selectable", bound=SelectableState)
VariableNode = TypeVar("VariableNode", bound=FuzzyVariable)

_MOST_RULES_NODES = 100
_MOST_OPEN_NODES = 5  # A brain with more states, goals and rules opens folded.


def new_tree(kind: str = STATES) -> HanibalBrain:
    """Returns a new tree that holds the starter brain of this kind."""
    tree = _new_brain_tree("Brain")
    set_up_tree(tree, kind)
    return tree


def set_up_tree(tree: HanibalBrain, kind: str = STATES) -> None:
    """Prepares a tree that Blender's own New button has made. An empty one gets the starter brain."""
    if tree.nodes:
        tree.format, tree.use_fake_user = FORMAT, True
    else:
        _TreeWriter(tree, {}).write(read_brain("Brain", Table(STARTER_BRAINS[kind])))


def write_trees(brains: Iterable[Brain]) -> dict[str, HanibalBrain]:
    """Builds a tree for each brain that is no preset, and returns them by the brains' names."""
    custom = [brain for brain in brains if not (brain.is_preset and brain.name in presets())]
    trees = {brain.name: _new_brain_tree(brain.name) for brain in custom}
    for brain in custom:
        _TreeWriter(trees[brain.name], trees).write(brain)
    return trees


def assign_brain(user: BrainUser, name: str, trees: Mapping[str, NodeTree]) -> None:
    """Has an emitter, a cue or a node use the tree of this name, or else the preset."""
    user.brain, user.preset = trees.get(name), "" if name in trees else name


def _new_brain_tree(name: str) -> HanibalBrain:
    return as_brain(bpy.data.node_groups.new(name, BRAIN_TREE))  # type: ignore[arg-type]


class _TreeWriter:
    """Fills an empty tree with one brain. A sub-brain that is not among `trees` is a preset."""

    def __init__(self, tree: HanibalBrain, trees: Mapping[str, NodeTree]) -> None:
        self._tree, self._trees = tree, trees
        self._locations: dict[Node, NodeLocation] = {}
        self._is_large = False
        self._outputs: dict[str, HanibalOutputNode] = {}

    def write(self, brain: Brain) -> None:
        """Fills the tree with a brain's settings, properties and nodes."""
        tree = self._tree
        # Without a fake user, Blender would drop a brain that no emitter has.
        tree.format, tree.use_fake_user, tree.note = FORMAT, True, brain.note
        tree.kind = brain.kind.upper()
        rules = brain.agenda.rules if brain.agenda else ()
        self._is_large = sum(not state.stop for state in brain.states) + len(rules) > _MOST_OPEN_NODES
        tree.body, tree.senses = brain.body.upper(), {sense.upper() for sense in brain.senses}
        for properties in (brain.properties, brain.shared):
            for name, declared in properties.items():
                row = tree.properties.add()
                store_declaration(row, name, declared)
                store_id(row, declared.id or name)
                row.is_shared = properties is brain.shared
        self._write_decision_nodes(brain)
        if brain.kind == STATES:
            self._write_state_machine(brain)
        else:
            tree.nodes.active = None

    def _write_state_machine(self, brain: Brain) -> None:
        nodes, transitions = {}, {}
        for state in brain.states:
            idname = node_types.STOP if state.stop else node_types.META if state.brain else node_types.STATE
            nodes[state.name] = self._add_state(idname, state)
            sockets = [links.add_transition(nodes[state.name]) for _ in state.transitions]
            for socket, transition in zip(sockets, state.transitions, strict=True):
                store_lines(socket.when, transition.when)
                store_code(socket.do, transition.do)
                store_settings(socket, transition)
            transitions[state.name] = zip(sockets, state.transitions, strict=True)
        self._locations |= {nodes[state.name]: state.at for state in brain.states}
        self._fold_to_fit(list(nodes.values()))
        locations = state_locations(brain, self._tree)
        for state in brain.states:
            nodes[state.name].location = state.at or locations[state.name]
        for state in brain.states:
            for socket, transition in transitions[state.name]:
                links.connect(socket, nodes[transition.to], is_new=True)
        start, first = add_node(self._tree, node_types.START), nodes[brain.start]
        start.location = (first.location.x - START_OFFSET, first.location.y)
        links.connect(start.outputs[0], first, is_new=True)
        self._tree.nodes.active, first.select = first, True

    def _fold_to_fit(self, nodes: Sequence[BrainNode]) -> None:
        """Folds the nodes of a large brain, and any that the places in its file leave too little room."""
        places = {node: at for node in nodes if (at := self._locations.get(node))}
        foldable = [node for node in nodes if node.bl_idname in node_types.FOLDABLE]
        for fold in (FOLDED,) if self._is_large else (OPEN, ONE_ROW, FOLDED):
            for node in foldable:
                node.set_fold(fold)
            if fold == FOLDED or not have_overlap(places):
                return

    def _add_state(self, idname: IdName[StateNode], state: State) -> StateNode:
        """Adds the node of a state, a goal, a behaviour or a step, with its clips, code and sub-brain."""
        node = add_node(self._tree, idname)
        node.name, node.state_name = state.name, state.name
        store_id(node, state.id or state.name.rpartition("/")[2])
        node.clip, node.gesture, node.note = state.clip or "", state.gesture or "", state.note
        store_settings(node, state)
        for activity in () if state.stop else ACTIVITIES:
            store_code(getattr(node, activity), getattr(state, activity))
        if state.brain:
            assign_brain(cast(SubBrainState, node), state.brain, self._trees)
        return node

    def _write_decision_nodes(self, brain: Brain) -> None:
        """Adds the brain's triggers, expert system, evolution, goals and behaviours, and lays them out."""
        for trigger in brain.triggers:
            trigger_node = self._add_located_node(node_types.TRIGGER, trigger.at)
            store_settings(trigger_node, trigger)
            store_code(trigger_node.do, trigger.do)
        if brain.expert:
            self._write_expert_system(brain.expert)
        if brain.evolution:
            _write_evolution(self._tree.evolution, brain.evolution)
        if brain.agenda:
            self._write_goals(brain.states, brain.agenda)
        if brain.selector:
            self._write_behaviours({state.name: state for state in brain.states}, brain.selector)
        store_display_data(self._tree)
        fit_widths(self._tree)
        self._fold_to_fit(nodes_in(self._tree, *node_types.ORDERED))
        for node, location in decision_node_locations(BrainStructure(self._tree)).items():
            node.location = self._locations.get(node) or location

    def _add_located_node(self, idname: IdName[Ordered], location: NodeLocation) -> Ordered:
        node = add_node(self._tree, idname)
        self._locations[node] = location
        return node

    def _add_selectable_state(self, idname: IdName[Selectable], state: State) -> Selectable:
        node = self._add_state(idname, state)
        node.stop, node.use_brain, self._locations[node] = state.stop, bool(state.brain), state.at
        if state.ending and isinstance(node, EndingState):
            store_lines(node.until, state.ending.until)
            store_settings(node, state.ending)
        return node

    def _write_expert_system(self, expert: models.ExpertSystem) -> None:
        store_settings(self._tree, expert)
        for name, variable in expert.inputs.items():
            input_node = self._add_variable(node_types.INPUT, name, variable)
            input_node.value = "" if variable.value == name else variable.value
            store_lines(input_node.on, variable.on)
        for name, output in expert.outputs.items():
            output_node = self._outputs[name] = self._add_variable(node_types.OUTPUT, name, output)
            output_node.threshold, output_node.default = output.threshold, output.default
        # Neighbours that conclude the same output share a node.
        runs = [list(run) for _, run in itertools.groupby(expert.rules, lambda r: variables_in(r.then)[:1])]
        for run in runs if len(runs) <= _MOST_RULES_NODES else [list(expert.rules)]:
            node = self._add_located_node(node_types.FUZZY_RULES, None)
            node.rules.clear()
            for rule in run:
                row = node.rules.add()
                row.when, row.then = rule.when, rule.then
                store_settings(row, rule)

    def _add_variable(
        self, idname: IdName[VariableNode], name: str, variable: models.FuzzyInput | models.FuzzyOutput
    ) -> VariableNode:
        node = self._add_located_node(idname, variable.at)
        node.terms.clear()
        node.name, node.state_name = name, name
        store_id(node, variable.id or name)
        node.low, node.high = variable.range
        for term, corners in variable.terms.items():
            node.terms.add().name = term
            set_corners(node.terms[-1], corners)
        return node

    def _write_goals(self, states: Iterable[State], agenda: models.Agenda) -> None:
        store_settings(self._tree, agenda)
        goals = {}
        for state in states:
            assert state.goal
            goal = goals[state.name] = self._add_selectable_state(node_types.GOAL, state)
            goal.action = (state.goal.action or "none").upper()
            goal.state_name = state.name  # Setting the action may have renamed it.
            store_lines(goal.achieved, state.goal.achieved)
            store_lines(goal.failed, state.goal.failed)
        for rule in agenda.rules:
            node = self._add_located_node(node_types.RULE, rule.at)
            node.note, node.target = rule.note, rule.target
            store_settings(node, rule)
            store_lines(node.when, rule.when)
            store_lines(node.delete_when, rule.delete_when)
            store_code(node.do, rule.do)
            store_code(node.then, rule.then)
            self._tree.links.new(node.outputs[0], goals[rule.goal].inputs[0])

    def _write_behaviours(self, states: Mapping[str, State], selector: models.BehaviourSelector) -> None:
        settings, goals = self._tree.selection, {}
        store_settings(settings, selector)
        for name, value in selector.goals.items():
            goal = settings.add_to_goals()
            goal.name, goal.value, goals[name] = name, value, goal.key
        _add_references(settings.motivations, selector.motivations, goals)
        nodes = {behaviour.name: self._add_behaviour(behaviour, states) for behaviour in selector.behaviours}
        nodes[IDLE] = self._add_selectable_state(node_types.BEHAVIOUR, states[IDLE])
        keys = {name: node.key for name, node in nodes.items()}
        for behaviour in selector.behaviours:
            node = nodes[behaviour.name]
            _add_references(node.goals, behaviour.goals, goals)
            _add_references(node.raises, behaviour.raises, goals)
            _add_references(node.alongside, behaviour.alongside, keys)
            for name, value in behaviour.inhibits.items():
                cell = node.inhibits.add()
                cell.name, cell.value, cell.is_set = keys[name], value, value == 1

    def _add_behaviour(self, behaviour: Behaviour, states: Mapping[str, State]) -> HanibalBehaviourNode:
        if behaviour.name in behaviour.steps:
            node = self._add_selectable_state(node_types.BEHAVIOUR, states[behaviour.name])
        else:
            node = self._add_located_node(node_types.BEHAVIOUR, behaviour.at)
            previous = node.outputs[0]
            node.name, node.state_name, node.note = behaviour.name, behaviour.name, behaviour.note
            store_id(node, behaviour.id or behaviour.name)
            for name in behaviour.steps:
                step = self._add_selectable_state(node_types.STEP, states[name])
                step.state_name = name.partition("/")[2]
                self._tree.links.new(previous, step.inputs[0])
                previous = step.outputs[0]
        store_settings(node, behaviour)
        store_lines(node.when, behaviour.when)
        for name in behaviour.preconditions:
            self._tree.links.new(self._outputs[name].outputs[0], node.inputs[0])
        return node


def _write_evolution(settings: HanibalEvolution, evolution: models.Evolution) -> None:
    settings.enabled, settings.fitness = True, evolution.fitness
    store_settings(settings, evolution)
    for name, gene in evolution.genes.items():
        row = settings.genes.add()
        row.name, (row.low, row.high) = name, gene.range
        store_settings(row, gene)
        store_id(row, gene.id or name)


def _add_references(rows: "Rows[HanibalReference]", names: Iterable[str], keys: Mapping[str, str]) -> None:
    for name in names:
        rows.add().name = keys[name]

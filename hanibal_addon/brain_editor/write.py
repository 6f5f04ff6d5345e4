"""Builds node trees from brains."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import cast

import bpy
from bpy.types import NodeTree

from ...sim_core.scene.brain import Brain, State
from ...sim_core.scene.decision_models import STATES
from ...sim_core.scene_file.brains.brain import read_brain
from ...sim_core.scene_file.brains.brain_lookup import presets
from ...sim_core.scene_file.common.table import Table
from ..properties.access import BRAIN_TREE, FORMAT
from ..properties.declared import store_settings
from ..properties.lines import store_code, store_lines
from ..properties.random_ids import store_id
from ..properties.rows import declare
from .nodes import links, node_types
from .nodes.base import ACTIVITIES, AnyState, SubBrainState
from .nodes.node_types import IdName, add_node
from .nodes.tree import BrainUser, HanibalBrain, as_brain
from .starter_brains import STARTER_BRAINS
from .state_layout import START_OFFSET, state_locations
from .write_decision_nodes import DecisionNodeWriter


def new_tree(kind: str = STATES) -> HanibalBrain:
    """Returns a new tree that holds the starter brain of this kind."""
    tree = _empty_tree("Brain")
    set_up(tree, kind)
    return tree


def set_up(tree: HanibalBrain, kind: str = STATES) -> None:
    """Prepares a tree that Blender's own New button has made. An empty one gets the starter brain."""
    if tree.nodes:
        tree.format, tree.use_fake_user = FORMAT, True
    else:
        _fill(tree, read_brain("Brain", Table(STARTER_BRAINS[kind])), {})


def write_trees(brains: Iterable[Brain]) -> dict[str, HanibalBrain]:
    """Builds a tree for each brain that is no preset, and returns them by the brains' names."""
    custom = [brain for brain in brains if not (brain.is_preset and brain.name in presets())]
    trees = {brain.name: _empty_tree(brain.name) for brain in custom}
    for brain in custom:
        _fill(trees[brain.name], brain, trees)
    return trees


def give_brain(user: BrainUser, name: str, trees: Mapping[str, NodeTree]) -> None:
    """Has an emitter, a cue or a node use the tree of this name, or else the preset."""
    user.brain, user.preset = trees.get(name), "" if name in trees else name


def _empty_tree(name: str) -> HanibalBrain:
    return as_brain(bpy.data.node_groups.new(name, BRAIN_TREE))  # type: ignore[arg-type]


def _fill(tree: HanibalBrain, brain: Brain, trees: Mapping[str, NodeTree]) -> None:
    # Without a fake user, Blender would drop a brain that no emitter has.
    tree.format, tree.use_fake_user, tree.note = FORMAT, True, brain.note
    tree.kind = brain.kind.upper()
    tree.body, tree.senses = brain.body.upper(), {sense.upper() for sense in brain.senses}
    for properties in (brain.properties, brain.shared):
        for name, declared in properties.items():
            row = tree.properties.add()
            declare(row, name, declared)
            store_id(row, declared.id or name)
            row.is_shared = properties is brain.shared
    DecisionNodeWriter(tree, partial(_add_state, tree, trees=trees)).write(brain)
    if brain.kind == STATES:
        _add_state_machine(tree, brain, trees)
    else:
        tree.nodes.active = None


def _add_state_machine(tree: HanibalBrain, brain: Brain, trees: Mapping[str, NodeTree]) -> None:
    locations, nodes = state_locations(brain), {}
    for state in brain.states:
        idname = node_types.STOP if state.stop else node_types.META if state.brain else node_types.STATE
        nodes[state.name] = _add_state(tree, idname, state, trees)
        nodes[state.name].location = state.at or locations[state.name]
    for state in brain.states:
        sockets = [links.add_transition(nodes[state.name]) for _ in state.transitions]
        for socket, transition in zip(sockets, state.transitions, strict=True):
            store_lines(socket.when, transition.when)
            store_code(socket.do, transition.do)
            store_settings(socket, transition)
            links.connect(socket, nodes[transition.to], is_new=True)
    start, first = add_node(tree, node_types.START), nodes[brain.start]
    start.location = (first.location.x - START_OFFSET, first.location.y)
    links.connect(start.outputs[0], first, is_new=True)
    tree.nodes.active, first.select = first, True


def _add_state(
    tree: NodeTree, idname: IdName[AnyState], state: State, trees: Mapping[str, NodeTree]
) -> AnyState:
    """Adds the node of a state, a goal, a behaviour or a step, with its name, clips, code and sub-brain."""
    node = add_node(tree, idname)
    node.name, node.state_name = state.name, state.name
    store_id(node, state.id or state.name.rpartition("/")[2])
    node.clip, node.gesture, node.note = state.clip or "", state.gesture or "", state.note
    for activity in () if state.stop else ACTIVITIES:
        store_code(getattr(node, activity), getattr(state, activity))
    if state.brain:
        give_brain(cast(SubBrainState, node), state.brain, trees)
    return node

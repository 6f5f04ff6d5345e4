"""Brains as node trees."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...sim_core.scene.brain import Brain, State
from ...sim_core.scene.decision_models import STATES
from ...sim_core.scene_file.brains.brain import read_brain
from ...sim_core.scene_file.brains.brain_lookup import presets
from ...sim_core.scene_file.common.table import Table
from ..properties.access import BRAIN_TREE, FORMAT
from ..properties.lines import store_code, store_lines
from ..properties.random_ids import store_id
from ..properties.rows import declare
from .nodes import links
from .nodes.base import ACTIVITIES
from .state_layout import START_OFFSET, automatic_places
from .templates import STARTERS
from .write_decision_nodes import MindWriter


def new_tree(kind: str = STATES) -> Any:
    tree = bpy.data.node_groups.new("Brain", BRAIN_TREE)  # type: ignore[arg-type]
    set_up(tree, kind)
    return tree


def set_up(tree: Any, kind: str = STATES) -> None:
    """Gives a tree that Blender's own New button has made its first state."""
    if tree.nodes:
        tree.format, tree.use_fake_user = FORMAT, True
    else:
        _fill(tree, read_brain("Brain", Table(STARTERS[kind])), {})


def write_trees(brains: Iterable[Brain]) -> dict[str, Any]:
    """By the brains' names. A preset needs no tree."""
    own = [brain for brain in brains if not (brain.is_preset and brain.name in presets())]
    trees = {brain.name: bpy.data.node_groups.new(brain.name, BRAIN_TREE) for brain in own}  # type: ignore[arg-type]
    for brain in own:
        _fill(trees[brain.name], brain, trees)
    return trees


def give_brain(user: Any, name: str, trees: dict[str, Any]) -> None:
    """`user` is an emitter's settings or a sub-brain's node."""
    user.brain, user.preset = trees.get(name), "" if name in trees else name


def _fill(tree: Any, brain: Brain, trees: dict[str, Any]) -> None:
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
    MindWriter(tree, lambda kind, state: _add_state(tree, kind, state, trees)).write(brain)
    if brain.kind == STATES:
        _add_machine(tree, brain, trees)
    else:
        tree.nodes.active = None


def _add_machine(tree: Any, brain: Brain, trees: dict[str, Any]) -> None:
    places, nodes = automatic_places(brain), {}
    for state in brain.states:
        kind = links.STOP if state.stop else links.META if state.brain else links.STATE
        nodes[state.name] = _add_state(tree, kind, state, trees)
        nodes[state.name].location = state.at or places[state.name]
    for state in brain.states:
        sockets = [links.add_transition(nodes[state.name]) for _ in state.transitions]
        for socket, way in zip(sockets, state.transitions, strict=True):
            store_lines(socket.when, way.when)
            store_code(socket.do, way.do)
            socket.priority, socket.interrupt = way.priority, way.interrupt
            links.connect(socket, nodes[way.to], is_new=True)
    start, first = tree.nodes.new(links.START), nodes[brain.start]
    start.location, start.select = (first.location.x - START_OFFSET, first.location.y), False
    links.connect(start.outputs[0], first, is_new=True)
    tree.nodes.active, first.select = first, True


def _add_state(tree: Any, kind: str, state: State, trees: dict[str, Any]) -> Any:
    node = tree.nodes.new(kind)
    node.name, node.state_name, node.select = state.name, state.name, False
    store_id(node, state.id or state.name.rpartition("/")[2])
    node.clip, node.gesture, node.note = state.clip or "", state.gesture or "", state.note
    for activity in () if state.stop else ACTIVITIES:
        store_code(getattr(node, activity), getattr(state, activity))
    if state.brain:
        give_brain(node, state.brain, trees)
    return node

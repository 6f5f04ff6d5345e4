"""Brains as node trees."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...sim_core.scene.model import Brain, State
from ...sim_core.scene.read_brain import read_brain
from ...sim_core.scene.shelf import presets
from ...sim_core.scene.table import Table
from ..properties.access import BRAIN_TREE, FORMAT
from ..properties.lines import store_code, store_lines
from ..properties.rows import declare
from . import links
from .layout import automatic_places
from .nodes import ACTIVITIES

_START_OFFSET = 220
_EMPTY = read_brain("Brain", Table({"state": {"idle": {}}}))


def new_tree(name: str = "Brain") -> Any:
    tree = bpy.data.node_groups.new(name, BRAIN_TREE)  # type: ignore[arg-type]
    set_up(tree)
    return tree


def set_up(tree: Any) -> None:
    """Gives a tree that Blender's own New button has made its first state."""
    if tree.nodes:
        tree.format, tree.use_fake_user = FORMAT, True
    else:
        _fill(tree, _EMPTY, {})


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


def arrange(tree: Any, brain: Brain) -> None:
    """Gives the tree of this brain its automatic layout. Reroutes and Go To nodes are made anew."""
    wiring, places = links.Wiring(tree), automatic_places(brain)
    sources = [node for node in tree.nodes if links.is_state(node) or node.bl_idname == links.START]
    ends = [(socket, *wiring.end_of(socket)) for node in sources for socket in node.outputs]
    tree.links.clear()
    for node in [node for node in tree.nodes if node.bl_idname in (links.GO_TO, "NodeReroute")]:
        tree.nodes.remove(node)
    left, top = places[brain.start]
    for node in sources:
        place = (
            (left - _START_OFFSET, top) if node.bl_idname == links.START else places.get(links.name_of(node))
        )
        if place:
            node.parent, node.location = None, place
    for socket, state, is_muted in ends:
        if state:
            links.connect(socket, state, is_new=True)
            socket.links[0].is_muted = is_muted and not state.mute


def _fill(tree: Any, brain: Brain, trees: dict[str, Any]) -> None:
    # Without a fake user, Blender would drop a brain that no emitter has.
    tree.format, tree.use_fake_user, tree.note = FORMAT, True, brain.note
    tree.body, tree.senses = brain.body.upper(), {sense.upper() for sense in brain.senses}
    for properties in (brain.properties, brain.shared):
        for name, declared in properties.items():
            row = tree.properties.add()
            declare(row, name, declared)
            row.is_shared = properties is brain.shared
    places = automatic_places(brain)
    nodes = {
        state.name: _add_state(tree, state, state.at or places[state.name], trees) for state in brain.states
    }
    for state in brain.states:
        sockets = [links.add_transition(nodes[state.name]) for _ in state.transitions]
        for socket, way in zip(sockets, state.transitions, strict=True):
            store_lines(socket.when, way.when)
            store_code(socket.do, way.do)
            socket.priority, socket.interrupt = way.priority, way.interrupt
            links.connect(socket, nodes[way.to], is_new=True)
    start, first = tree.nodes.new(links.START), nodes[brain.start]
    start.location, start.select = (first.location.x - _START_OFFSET, first.location.y), False
    links.connect(start.outputs[0], first, is_new=True)
    tree.nodes.active, first.select = first, True


def _add_state(tree: Any, state: State, place: tuple[float, ...], trees: dict[str, Any]) -> Any:
    node = tree.nodes.new(links.STOP if state.stop else links.META if state.brain else links.STATE)
    node.name, node.state_name, node.location, node.select = state.name, state.name, place, False
    node.clip, node.gesture, node.note = state.clip or "", state.gesture or "", state.note
    for activity in () if state.stop else ACTIVITIES:
        store_code(getattr(node, activity), getattr(state, activity))
    if state.brain:
        give_brain(node, state.brain, trees)
    return node

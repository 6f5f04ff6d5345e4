"""Gives a tree its automatic layout."""

from typing import Any

from ...sim_core.scene.brain import Brain
from ...sim_core.scene.decision_models import STATES
from .decision_layout import mind_places
from .node_size import fit_widths
from .nodes import links
from .outline import Outline
from .state_layout import START_OFFSET, automatic_places

_ABOVE_THE_DORMANT = 450


def arrange(tree: Any, brain: Brain) -> None:
    """Gives the tree of this brain its automatic layout. What is of another kind goes below it."""
    if brain.kind == STATES == tree.kind.lower():
        _arrange_states(tree, brain)
    _straighten_links(tree)
    fit_widths(tree)
    for node, place in mind_places(Outline(tree)).items():
        node.parent, node.location = None, place
    own = [node for node in tree.nodes if node.bl_idname in links.ORDERED and not links.is_dormant(node)]
    if own and (dormant := {node: links.place_of(node) for node in tree.nodes if links.is_dormant(node)}):
        top = min(node.location.y for node in own) - _ABOVE_THE_DORMANT
        drop = max(place.y for place in dormant.values()) - top
        for node, place in dormant.items():
            node.parent, node.location = None, (place.x, place.y - drop)


def _straighten_links(tree: Any) -> None:
    """Takes the reroutes out of all links but a state machine's."""
    wiring = links.Wiring(tree)
    for node in links.nodes_in(tree, links.GOAL, links.BEHAVIOUR, links.STEP):
        sources = wiring.sources_of(node.inputs[0])
        if any(link.from_node.bl_idname == links.REROUTE for link in node.inputs[0].links):
            for link in node.inputs[0].links:
                tree.links.remove(link)
            for source, is_muted in (each for each in sources if each[0].bl_idname != links.REROUTE):
                tree.links.new(source.outputs[0], node.inputs[0]).is_muted = is_muted and not source.mute
    _remove_loose_reroutes(tree)


def _remove_loose_reroutes(tree: Any) -> None:
    while loose := [
        node for node in tree.nodes if node.bl_idname == links.REROUTE and not node.outputs[0].links
    ]:
        for node in loose:
            tree.nodes.remove(node)


def _arrange_states(tree: Any, brain: Brain) -> None:
    """Go To nodes are made anew."""
    wiring, places = links.Wiring(tree), automatic_places(brain)
    sources = [node for node in tree.nodes if links.is_state(node) or node.bl_idname == links.START]
    ends = [(socket, *wiring.end_of(socket)) for node in sources for socket in node.outputs]
    for link in [link for link in tree.links if link.from_node in sources or links.is_state(link.to_node)]:
        tree.links.remove(link)
    for node in [node for node in tree.nodes if node.bl_idname == links.GO_TO]:
        tree.nodes.remove(node)
    left, top = places[brain.start]
    for node in sources:
        place = (
            (left - START_OFFSET, top) if node.bl_idname == links.START else places.get(links.name_of(node))
        )
        if place:
            node.parent, node.location = None, place
    for socket, state, is_muted in ends:
        if state:
            links.connect(socket, state, is_new=True)
            socket.links[0].is_muted = is_muted and not state.mute

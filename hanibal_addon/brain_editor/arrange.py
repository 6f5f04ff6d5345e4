"""Gives a tree its automatic layout."""

from ...sim_core.scene.brain import Brain
from ...sim_core.scene.decision_models import STATES
from .decision_layout import decision_node_locations
from .node_size import fit_widths
from .nodes import links, node_types
from .nodes.base import ONE_ROW, OPEN, STATE_WIDTH
from .nodes.node_types import is_dormant, is_reroute, is_state, location_of, name_of, nodes_in, nodes_in_use
from .nodes.tree import HanibalBrain
from .state_layout import START_OFFSET, state_locations
from .structure import BrainStructure

_GAP_ABOVE_DORMANT = 450


def arrange(tree: HanibalBrain, brain: Brain) -> None:
    """Gives a tree the automatic layout of `brain`, which was read from it. Dormant nodes go below."""
    _make_room_for_picks(tree)
    if brain.kind == STATES == tree.kind.lower():
        _arrange_states(tree, brain)
    _straighten_links(tree)
    fit_widths(tree)
    for node, location in decision_node_locations(BrainStructure(tree)).items():
        node.parent, node.location = None, location
    in_use = nodes_in_use(tree, *node_types.ORDERED)
    if in_use and (dormant := {node: location_of(node) for node in tree.nodes if is_dormant(node)}):
        top = min(node.location.y for node in in_use) - _GAP_ABOVE_DORMANT
        drop = max(location.y for location in dormant.values()) - top
        for node, corner in dormant.items():
            node.parent, node.location = None, (corner.x, corner.y - drop)


def _make_room_for_picks(tree: HanibalBrain) -> None:
    """Opens the nodes that give each line only one row, and gives states their usual width."""
    for node in nodes_in_use(tree, *node_types.ORDERED):
        if node.fold == ONE_ROW:
            node.set_fold(OPEN)
        if node.bl_idname in (node_types.STATE, node_types.META):
            node.width = STATE_WIDTH


def _straighten_links(tree: HanibalBrain) -> None:
    """Takes the reroutes out of the links into goals, behaviours and steps, and removes loose ones."""
    link_index = links.LinkIndex(tree)
    for node in nodes_in(tree, node_types.GOAL, node_types.BEHAVIOUR, node_types.STEP):
        sources = link_index.sources(node.inputs[0])
        if any(is_reroute(link.from_node) for link in links.links_of(node.inputs[0])):
            for link in links.links_of(node.inputs[0]):
                tree.links.remove(link)
            for source, is_muted in sources:
                if not is_reroute(source):
                    tree.links.new(source.outputs[0], node.inputs[0]).is_muted = is_muted and not source.mute
    while loose := [node for node in tree.nodes if is_reroute(node) and not node.outputs[0].links]:
        for reroute in loose:
            tree.nodes.remove(reroute)


def _arrange_states(tree: HanibalBrain, brain: Brain) -> None:
    """Lays out a state machine's nodes, and makes its links and Go To nodes anew."""
    link_index, locations = links.LinkIndex(tree), state_locations(brain, tree)
    sources = [node for node in tree.nodes if is_state(node) or node.bl_idname == node_types.START]
    ends = [(socket, *link_index.state_after(socket)) for node in sources for socket in node.outputs]
    for link in links.links_of(tree):
        if link.from_node in sources or is_state(link.to_node):
            tree.links.remove(link)
    for node in [node for node in tree.nodes if node.bl_idname == node_types.GO_TO]:
        tree.nodes.remove(node)
    left, top = locations[brain.start]
    for node in sources:
        location = locations.get(name_of(node)) if is_state(node) else (left - START_OFFSET, top)
        if location:
            node.parent, node.location = None, location
    for socket, state, is_muted in ends:
        if state:
            links.connect(socket, state, is_new=True)
            links.links_of(socket)[0].is_muted = is_muted and not state.mute

"""Follows, makes and tidies the links between a brain's nodes.

Blender draws a link that closes a cycle as an error, and state machines are full of cycles. So such a link
ends in a small Go To node, which names its state. The tree that Blender sees then has none.
"""

from collections import defaultdict
from typing import TYPE_CHECKING, cast

from bpy.types import Node, NodeLink, NodeSocket, NodeTree

from ...blender.stubs import not_none
from . import node_types
from .node_types import ROW_HEIGHT, IdName, Item, is_a, is_reroute, is_state, location_of, nodes_in, states_in

if TYPE_CHECKING:
    from .state_bases import AnyState
    from .tree import HanibalTransitionSocket

    class Link(NodeLink):
        from_node: Node
        to_node: Node
        from_socket: NodeSocket
        to_socket: NodeSocket


GO_TO_GAP, GO_TO_WIDTH, STUB_WIDTH = 30, 110, 36  # A folded state's Go To nodes are stubs.
_GO_TO_ROWS = 1.45  # the height of a Go To node


def links_of(owner: NodeTree | NodeSocket) -> "list[Link]":
    """Returns the links of a tree or a socket, typed as having both their ends."""
    return cast("list[Link]", list(owner.links or ()))


def transitions_of(node: Node) -> "list[HanibalTransitionSocket]":
    return [socket for socket in node.outputs if is_a(socket, node_types.TRANSITION)]


class LinkIndex:
    """A tree's links by socket. It is built once, since a socket's own `links` searches the whole tree."""

    def __init__(self, tree: NodeTree) -> None:
        self.outgoing: dict[NodeSocket, list[Link]] = defaultdict(list)
        self._incoming: dict[NodeSocket, list[Link]] = defaultdict(list)
        for link in links_of(tree):
            self.outgoing[link.from_socket].append(link)
            self._incoming[link.to_socket].append(link)
        self._states_by_key = {node.key: node for node in reversed(states_in(tree))}

    def path_from(self, socket: NodeSocket) -> "list[Link]":
        """Returns the links that lead from an output, through any reroutes, to the next node."""
        path: list[Link] = []
        while self.outgoing.get(socket) and self.outgoing[socket][-1] not in path:
            path.append(self.outgoing[socket][-1])
            if not is_reroute(path[-1].to_node):
                break
            socket = path[-1].to_node.outputs[0]
        return path

    def destination(self, socket: NodeSocket, *idnames: IdName[Item]) -> tuple[Item | None, bool]:
        """Returns the node that an output leads to, or None, and whether anything on the path is muted.

        It looks through reroutes and Go To nodes. A node that is of none of these types counts as None.
        """
        path = self.path_from(socket)
        is_muted = any(link.is_muted or link.to_node.mute for link in path)
        node = path[-1].to_node if path else None
        if is_a(node, node_types.GO_TO):
            node = self._states_by_key.get(node.state_key)
        is_end_muted = node is not None and node.mute
        return (node, is_muted or is_end_muted) if is_a(node, *idnames) else (None, is_muted)

    def state_after(self, socket: NodeSocket) -> "tuple[AnyState | None, bool]":
        """Returns the `destination` of an output that should lead to a state of a state machine."""
        return self.destination(socket, *node_types.STATES)

    def sources(self, socket: NodeSocket) -> list[tuple[Node, bool]]:
        """Returns the nodes that lead into an input, each with whether anything on its path is muted."""
        sources = []
        for last in self._incoming.get(socket, ()):
            path = [last]
            while is_reroute(node := path[-1].from_node):
                earlier = [link for link in self._incoming.get(node.inputs[0], ()) if link not in path]
                if not earlier:
                    break
                path.append(earlier[0])
            sources.append((node, any(link.is_muted or link.from_node.mute for link in path)))
        return sources


def add_transition(node: Node) -> "HanibalTransitionSocket":
    """Gives a state another transition socket, which leads nowhere yet, and returns it."""
    node.outputs.new(node_types.TRANSITION, "Transition").link_limit = 1
    # The socket for new transitions stays the last.
    node.outputs.move(len(node.outputs) - 1, len(node.outputs) - 2)
    return cast("HanibalTransitionSocket", node.outputs[-2])


def connect(socket: NodeSocket, state: "AnyState", *, is_new: bool = False) -> None:
    """Links an output to a state: directly if that lies to its right, or else through a Go To node.

    `is_new` says that the output has no link yet, which saves the search for one.
    """
    if not is_new:
        disconnect(socket)
    source = not_none(socket.node)
    if location_of(state).x > location_of(source).x or source.bl_idname == node_types.START:
        state.id_data.links.new(socket, state.inputs[0])
    else:
        _connect_by_go_to(socket, state)


def disconnect(socket: NodeSocket) -> None:
    """Removes an output's links, and any Go To node that only they led to."""
    tree = cast(NodeTree, socket.id_data)
    for link in links_of(socket):
        node = link.to_node
        tree.links.remove(link)
        if node.bl_idname == node_types.GO_TO and not node.inputs[0].links:
            tree.nodes.remove(node)


def row_count(socket: NodeSocket) -> int:
    """Estimates the rows that a socket takes on its node."""
    return socket.row_count() if is_a(socket, node_types.TRANSITION) else int(not socket.hide)


def go_tos_of(node: Node) -> dict[NodeSocket, Node]:
    """Returns the Go To nodes that a node's outputs lead straight to, by output."""
    own = (link for link in links_of(cast(NodeTree, node.id_data)) if link.from_node == node)
    return {link.from_socket: link.to_node for link in own if link.to_node.bl_idname == node_types.GO_TO}


def place_go_tos(node: Node) -> None:
    """Puts a state's Go To nodes beside their transitions."""
    for socket, go_to in go_tos_of(node).items():
        _place_beside(go_to, socket)


def _place_beside(go_to: Node, socket: NodeSocket) -> None:
    node = not_none(socket.node)
    earlier = node.outputs[: list(node.outputs).index(socket)]
    above = sum(max(row_count(output), _GO_TO_ROWS) for output in earlier)
    go_to.parent, go_to.width = (
        node.parent,
        STUB_WIDTH if getattr(node, "fold", "") == "FOLDED" else GO_TO_WIDTH,
    )
    go_to.location = (node.location.x + node.width + GO_TO_GAP, node.location.y - ROW_HEIGHT * (1.2 + above))


def _connect_by_go_to(socket: NodeSocket, state: "AnyState") -> None:
    tree = state.id_data
    go_to = node_types.add_node(tree, node_types.GO_TO)
    go_to.state_key = state.key
    _place_beside(go_to, socket)
    tree.links.new(socket, go_to.inputs[0])


def tidy(tree: NodeTree) -> None:
    """Finishes the edits that the artist has made with Blender's tools, without changing what the brain does.

    Labels become names, links from the New Transition socket become transitions, and cycles get Go To nodes.
    """
    _redirect_copied_go_tos(tree)
    index = LinkIndex(tree)
    for node in nodes_in(tree, *node_types.NAMED):
        if node.label:
            name, node.label = node.label, ""
            node.state_name = name
    for node in states_in(tree):
        for link in index.outgoing.get(node.outputs[-1], []) if node.outputs else ():
            to_socket, is_muted = link.to_socket, link.is_muted
            tree.links.remove(link)
            tree.links.new(add_transition(node), to_socket).is_muted = is_muted
    while closing := _link_closing_a_cycle(tree):
        socket, state, is_muted = closing.from_socket, cast("AnyState", closing.to_node), closing.is_muted
        tree.links.remove(closing)
        _connect_by_go_to(socket, state)
        links_of(socket)[-1].is_muted = is_muted


def _redirect_copied_go_tos(tree: NodeTree) -> None:
    """Points each Go To node that was duplicated together with its state at that state's duplicate."""
    duplicates = {node.copied_key: node for node in states_in(tree) if node.copied_key}
    for node in tree.nodes:
        if is_a(node, node_types.GO_TO) and node.is_copy:
            node.is_copy = False
            if node.state_key in duplicates:
                node.state_key = duplicates[node.state_key].key
    for state in nodes_in(tree, *node_types.ANY_STATE):
        if state.copied_key:
            state.copied_key = ""


def _link_closing_a_cycle(tree: NodeTree) -> "Link | None":
    """Returns the link into a state that lies on a cycle and runs farthest to the left, if there is one."""
    successors = defaultdict(set)
    for link in links_of(tree):
        successors[link.from_node].add(link.to_node)
    into_states = [link for link in links_of(tree) if is_state(link.to_node)]
    into_states.sort(key=lambda link: location_of(link.to_node).x - location_of(link.from_node).x)
    for link in into_states:
        reached: set[Node] = set()
        waiting = [link.to_node]
        while waiting:
            new = successors[waiting.pop()] - reached
            reached |= new
            waiting += new
        if link.from_node in reached:
            return link
    return None

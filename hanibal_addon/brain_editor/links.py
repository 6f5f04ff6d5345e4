"""Where transitions lead.

Blender draws a link that closes a cycle as an error, and state machines are full of cycles. So such a link
ends in a small Go To node, which names its state. The tree that Blender sees then has none.
"""

from collections import defaultdict
from typing import Any

from ...sim_core.scene.table import same_spelling

START, STATE, META, STOP, GO_TO = (
    f"Hanibal{name}Node" for name in ("Start", "State", "Meta", "Stop", "GoTo")
)
TRANSITION, NEW_TRANSITION, FLOW = (
    f"Hanibal{name}Socket" for name in ("Transition", "NewTransition", "Flow")
)

ROW = 22  # the height of one of a node's rows
GO_TO_GAP, GO_TO_WIDTH = 30, 110
_GO_TO_ROWS = 1.45  # its height


def is_state(node: Any) -> bool:
    return node is not None and node.bl_idname in (STATE, META, STOP)


def states_in(tree: Any) -> list[Any]:
    """In the order of their making; Blender's own order changes as nodes are selected."""
    return sorted(filter(is_state, tree.nodes), key=lambda node: node.order)


def name_of(node: Any) -> str:
    """A label, as F2 gives one, renames the state."""
    return same_spelling(node.label or node.state_name)


def transitions_of(node: Any) -> list[Any]:
    return [socket for socket in node.outputs if socket.bl_idname == TRANSITION]


def state_of(go_to: Any) -> Any:
    return next(
        (node for node in go_to.id_data.nodes if is_state(node) and node.key == go_to.state_key), None
    )


def place_of(node: Any) -> Any:
    """In the tree, even inside a frame."""
    return node.location + place_of(node.parent) if node.parent else node.location.copy()


class Wiring:
    """A tree's links, read once: a socket's own `links` searches all of them."""

    def __init__(self, tree: Any) -> None:
        self.links: dict[Any, list[Any]] = defaultdict(list)
        for link in tree.links:
            self.links[link.from_socket].append(link)
        self._by_key = {node.key: node for node in reversed(states_in(tree))}

    def end_of(self, socket: Any) -> tuple[Any, bool]:
        """The state that it leads to, or None, and whether a link on the way is muted."""
        is_muted, seen = False, set()
        while self.links.get(socket) and socket not in seen:
            seen.add(socket)
            link = self.links[socket][-1]
            node, is_muted = link.to_node, is_muted or link.is_muted or link.to_node.mute
            if node.bl_idname == "NodeReroute":
                socket = node.outputs[0]
                continue
            state: Any = self._by_key.get(node.state_key) if node.bl_idname == GO_TO else node
            return (state, is_muted or state.mute) if is_state(state) else (None, is_muted)
        return None, is_muted


def add_transition(node: Any) -> Any:
    socket = node.outputs.new(TRANSITION, "Transition")
    socket.link_limit = 1
    # The socket for new ones stays the last.
    node.outputs.move(len(node.outputs) - 1, len(node.outputs) - 2)
    return node.outputs[-2]


def connect(socket: Any, state: Any, *, is_new: bool = False) -> None:
    """With a plain link where that runs from left to right."""
    if not is_new:
        disconnect(socket)
    if place_of(state).x > place_of(socket.node).x or socket.node.bl_idname == START:
        socket.id_data.links.new(socket, state.inputs[0])
    else:
        _connect_by_go_to(socket, state)


def disconnect(socket: Any) -> None:
    tree = socket.id_data
    for link in socket.links:
        node = link.to_node
        tree.links.remove(link)
        if node.bl_idname == GO_TO and not node.inputs[0].links:
            tree.nodes.remove(node)


def rows_of(socket: Any) -> int:
    if socket.bl_idname != TRANSITION:
        return 1
    return max(len(socket.when.lines), 1) + bool(socket.summary())


def _connect_by_go_to(socket: Any, state: Any) -> None:
    node, tree = socket.node, socket.id_data
    go_to = tree.nodes.new(GO_TO)
    earlier = node.outputs[: list(node.outputs).index(socket)]
    above = sum(max(rows_of(each), _GO_TO_ROWS) for each in earlier)
    go_to.parent, go_to.state_key, go_to.select = node.parent, state.key, False
    go_to.location = (node.location.x + node.width + GO_TO_GAP, node.location.y - ROW * (1.2 + above))
    tree.links.new(socket, go_to.inputs[0])


def tidy(tree: Any) -> None:
    """Finishes what the artist has begun with Blender's own tools. It changes no brain's meaning."""
    _follow_duplicates(tree)
    wiring = Wiring(tree)
    for node in states_in(tree):
        if node.label:
            node.state_name, node.label = node.label, ""
        for link in wiring.links.get(node.outputs[-1], []) if node.outputs else ():
            to_socket, is_muted = link.to_socket, link.is_muted
            tree.links.remove(link)
            tree.links.new(add_transition(node), to_socket).is_muted = is_muted
    while link := _closing_link(tree):
        socket, state, is_muted = link.from_socket, link.to_node, link.is_muted
        tree.links.remove(link)
        _connect_by_go_to(socket, state)
        socket.links[-1].is_muted = is_muted


def _follow_duplicates(tree: Any) -> None:
    """A loop that is duplicated whole stays within its duplicate."""
    duplicates = {node.copied_key: node for node in states_in(tree) if node.copied_key}
    for node in tree.nodes:
        if node.bl_idname == GO_TO and node.is_copy:
            node.is_copy = False
            if node.state_key in duplicates:
                node.state_key = duplicates[node.state_key].key
    for node in states_in(tree):
        if node.copied_key:
            node.copied_key = ""


def _closing_link(tree: Any) -> Any:
    """Of the links that lie on a cycle, the one that runs farthest back."""
    following = defaultdict(set)
    for link in tree.links:
        following[link.from_node].add(link.to_node)
    into_states = [link for link in tree.links if is_state(link.to_node)]
    for link in sorted(into_states, key=lambda link: place_of(link.to_node).x - place_of(link.from_node).x):
        reached: set[Any] = set()
        waiting = [link.to_node]
        while waiting:
            new = following[waiting.pop()] - reached
            reached |= new
            waiting += new
        if link.from_node in reached:
            return link
    return None

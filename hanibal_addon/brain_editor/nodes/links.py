"""The types of node, and where their links lead.

Blender draws a link that closes a cycle as an error, and state machines are full of cycles. So such a link
ends in a small Go To node, which names its state. The tree that Blender sees then has none.
"""

from collections import defaultdict
from typing import Any

from ....sim_core.scene_file.common.table import same_spelling

START, STATE, META, STOP, GO_TO = (
    f"Hanibal{name}Node" for name in ("Start", "State", "Meta", "Stop", "GoTo")
)
RULE, GOAL, BEHAVIOUR, STEP, TRIGGER, INPUT, OUTPUT, FUZZY_RULES = (
    f"Hanibal{name}Node"
    for name in ("Rule", "Goal", "Behaviour", "Step", "Trigger", "Input", "Output", "FuzzyRules")
)
TRANSITION, NEW_TRANSITION, FLOW, PRECONDITION = (
    f"Hanibal{name}Socket" for name in ("Transition", "NewTransition", "Flow", "Precondition")
)
REROUTE = "NodeReroute"
STATES = (STATE, META, STOP)
ANY_STATE = (*STATES, GOAL, BEHAVIOUR, STEP)
NAMED = (*ANY_STATE, INPUT, OUTPUT)
ORDERED = (*NAMED, RULE, TRIGGER, FUZZY_RULES)
# Any kind of brain can have the others.
KIND_OF = {
    **dict.fromkeys((START, GO_TO, *STATES), "STATES"),
    **dict.fromkeys((RULE, GOAL), "GOALS"),
    **dict.fromkeys((BEHAVIOUR, STEP), "FUZZY"),
}

ROW = 22  # the height of one of a node's rows
GO_TO_GAP, GO_TO_WIDTH = 30, 110
_GO_TO_ROWS = 1.45  # its height


def is_state(node: Any) -> bool:
    return node is not None and node.bl_idname in STATES


def is_dormant(node: Any) -> bool:
    """It belongs to another kind of brain, and waits for the tree to be of that kind again."""
    return bool(KIND_OF.get(node.bl_idname, node.id_data.kind) != node.id_data.kind)


def nodes_in(tree: Any, *kinds: str) -> list[Any]:
    """In the order of their making; Blender's own order changes as nodes are selected."""
    return sorted((node for node in tree.nodes if node.bl_idname in kinds), key=lambda node: node.order)


def states_in(tree: Any) -> list[Any]:
    return nodes_in(tree, *STATES)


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
        self._into: dict[Any, list[Any]] = defaultdict(list)
        for link in tree.links:
            self.links[link.from_socket].append(link)
            self._into[link.to_socket].append(link)
        self._by_key = {node.key: node for node in reversed(states_in(tree))}

    def way_from(self, socket: Any) -> list[Any]:
        """The links that lead on from it, through reroutes."""
        way: list[Any] = []
        while self.links.get(socket) and self.links[socket][-1] not in way:
            way.append(self.links[socket][-1])
            if way[-1].to_node.bl_idname != REROUTE:
                break
            socket = way[-1].to_node.outputs[0]
        return way

    def end_of(self, socket: Any, *kinds: str) -> tuple[Any, bool]:
        """The state, or node of these kinds, that it leads to, or None; and whether the way is muted."""
        way = self.way_from(socket)
        is_muted, node = any(link.is_muted or link.to_node.mute for link in way), way and way[-1].to_node
        end: Any = self._by_key.get(node.state_key) if node and node.bl_idname == GO_TO else node
        return (end, is_muted or end.mute) if end and end.bl_idname in (kinds or STATES) else (None, is_muted)

    def sources_of(self, socket: Any) -> list[tuple[Any, bool]]:
        """The nodes that lead into it, and whether each way is muted."""
        sources = []
        for last in self._into.get(socket, ()):
            way = [last]
            while (node := way[-1].from_node).bl_idname == REROUTE and (
                earlier := [link for link in self._into.get(node.inputs[0], ()) if link not in way]
            ):
                way.append(earlier[0])
            sources.append((node, any(link.is_muted or link.from_node.mute for link in way)))
        return sources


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
    for node in nodes_in(tree, *NAMED):
        if node.label:
            name, node.label = node.label, ""
            node.state_name = name
    for node in states_in(tree):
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
    for node in nodes_in(tree, *ANY_STATE):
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

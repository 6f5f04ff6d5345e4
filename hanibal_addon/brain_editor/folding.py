"""Folds and opens nodes, and moves those below them to match."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bpy.types import Node, NodeSocket
from mathutils import Vector

from .arrange import arrange
from .node_size import height_of
from .nodes import links, node_types
from .nodes.base import FOLDED, ONE_ROW, OPEN, BrainNode
from .nodes.node_types import is_dormant, location_of, nodes_in
from .nodes.tree import HanibalBrain
from .read import BrainReader


def foldable_nodes(tree: HanibalBrain) -> list[BrainNode]:
    return [node for node in nodes_in(tree, *node_types.FOLDABLE) if not is_dormant(node)]


def fold_all(tree: HanibalBrain, fold: str) -> None:
    """Folds or opens every node. A tree that is in the automatic layout stays in it."""
    reader = BrainReader()
    name = reader.add(tree)
    brain = reader.brains()[name]
    # Arranging would take nodes out of their frames, and reroutes out of links.
    has_additions = not all(isinstance(node, BrainNode) for node in tree.nodes)
    if reader.problems or has_additions or any(state.at for state in brain.states):
        fold_nodes(foldable_nodes(tree), fold)
        return
    for node in foldable_nodes(tree):
        node.set_fold(fold)
    arrange(tree, brain)


def fold_nodes(nodes: Iterable[BrainNode], fold: str) -> None:
    """Folds or opens nodes. What lies under each follows its lower edge, so that the gap stays."""
    for node in nodes:
        room = _room_for_go_tos(node)
        with keeping_clear(node):
            node.set_fold(fold)
        links.place_go_tos(node)
        _shift_right_of(node, _room_for_go_tos(node) - room)


def fold_collapsed_nodes(tree: HanibalBrain) -> None:
    """Folds or opens the nodes that Blender has collapsed: by their header's arrow, or with H."""
    for node in collapsed_nodes(tree):
        node.hide = False
        fold_nodes([node], OPEN if node.fold == FOLDED else FOLDED)


def collapsed_nodes(tree: HanibalBrain) -> list[BrainNode]:
    """Returns the nodes that wait to be folded. One that an older version stored collapses as it did."""
    hidden = (node for node in tree.nodes if node.hide)
    return [node for node in hidden if node_types.is_a(node, *node_types.FOLDABLE) and node.fold != ONE_ROW]


def node_of(owner: object) -> BrainNode | None:
    """Returns the node on which a field of code shows, given the node or socket that has the field."""
    node = owner.node if isinstance(owner, NodeSocket) else owner
    return node if isinstance(node, BrainNode) else None


@contextmanager
def keeping_clear(owner: object) -> Iterator[None]:
    """Has whatever lies under a node follow its lower edge, as a block changes the code on that node."""
    node = node_of(owner)
    before = height_of(node) if node else 0
    yield
    if node:
        _shift_below(node, height_of(node) - before)


def _room_for_go_tos(node: BrainNode) -> float:
    """Returns the width of the widest Go To node of a node, or of any above or under it."""
    ends = (link for link in links.links_of(node.id_data) if link.to_node.bl_idname == node_types.GO_TO)
    widths = (link.to_node.width for link in ends if _share_a_column(link.from_node, node))
    return max(widths, default=0)


def _share_a_column(first: Node, second: Node) -> bool:
    return -second.width < location_of(second).x - location_of(first).x < first.width


def _shift_right_of(node: BrainNode, shift: float) -> None:
    """Moves aside the nodes that lie to the right of one, each with its Go To nodes."""
    right = location_of(node).x + node.width
    others = [other for other in _movable_nodes(node.id_data) if shift and location_of(other).x >= right]
    _move(others, (shift, 0))


def _movable_nodes(tree: HanibalBrain) -> list[Node]:
    return [node for node in tree.nodes if isinstance(node, BrainNode) and node.bl_idname != node_types.GO_TO]


def _move(nodes: list[Node], offset: tuple[float, float]) -> None:
    for moved in {each for node in nodes for each in (node, *links.go_tos_of(node).values())}:
        moved.location += Vector(offset)


def _shift_below(node: BrainNode, drop: float) -> None:
    """Moves down the nodes that lie under one, each with its Go To nodes."""
    column = (other for other in _movable_nodes(node.id_data) if drop and _share_a_column(node, other))
    _move([other for other in column if location_of(other).y < location_of(node).y], (0, -drop))

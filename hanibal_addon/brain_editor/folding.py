"""Folds and opens nodes, and moves those below them to match."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bpy.types import Node, NodeSocket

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
    if reader.problems or any(state.at for state in brain.states):
        fold_nodes(foldable_nodes(tree), fold)
        return
    for node in foldable_nodes(tree):
        node.set_fold(fold)
    arrange(tree, brain)


def fold_nodes(nodes: Iterable[BrainNode], fold: str) -> None:
    """Folds or opens nodes. What lies under each follows its lower edge, so that the gap stays."""
    for node in nodes:
        with keeping_clear(node):
            node.set_fold(fold)
        links.place_go_tos(node)


def fold_collapsed_nodes(tree: HanibalBrain) -> None:
    """Folds or opens the nodes that Blender has collapsed: by their header's arrow, or with H."""
    for node in collapsed_nodes(tree):
        node.hide = False
        fold_nodes([node], OPEN if node.fold == FOLDED else FOLDED)


def collapsed_nodes(tree: HanibalBrain) -> list[BrainNode]:
    """Returns the nodes that wait to be folded. One that an older version stored collapses as it did."""
    hidden = (node for node in tree.nodes if node.hide)
    return [node for node in hidden if node_types.is_a(node, *node_types.FOLDABLE) and node.fold != ONE_ROW]


def _shift_below(tree: HanibalBrain, node: Node, drop: float) -> None:
    """Moves down the nodes that lie under one, each with its Go To nodes."""
    left, top = location_of(node)[:]
    for other in tree.nodes if drop else ():
        x, y = location_of(other)[:]
        is_under = y < top and x < left + node.width and left < x + other.width
        if is_under and isinstance(other, BrainNode) and other.bl_idname != node_types.GO_TO:
            for moved in (other, *links.go_tos_of(other).values()):
                moved.location.y -= drop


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
        _shift_below(node.id_data, node, height_of(node) - before)

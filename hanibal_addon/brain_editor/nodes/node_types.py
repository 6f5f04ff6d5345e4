"""The `bl_idname` of each node and socket, and functions that find a brain's nodes by it."""

from typing import TYPE_CHECKING, Generic, TypeGuard, TypeVar, cast

from bpy.types import Node, NodeSocket, NodeTree
from mathutils import Vector

from ....sim_core.scene_file.common.table import normalize_name

if TYPE_CHECKING:
    from .base import NamedNode, OrderedNode
    from .behaviour_nodes import HanibalBehaviourNode, HanibalStepNode
    from .expert_nodes import HanibalFuzzyRulesNode, HanibalInputNode, HanibalOutputNode
    from .goal_nodes import HanibalGoalNode, HanibalRuleNode, HanibalTriggerNode
    from .state_bases import AnyState
    from .state_nodes import HanibalGoToNode, HanibalMetaNode, HanibalStateNode
    from .tree import HanibalBrain, HanibalTransitionSocket

Item = TypeVar("Item", covariant=True)
Ordered = TypeVar("Ordered", bound="OrderedNode")


class IdName(str, Generic[Item]):
    """A `bl_idname` that tells mypy which class it stands for."""


START: "IdName[Node]" = IdName("HanibalStartNode")
STATE: "IdName[HanibalStateNode]" = IdName("HanibalStateNode")
META: "IdName[HanibalMetaNode]" = IdName("HanibalMetaNode")
STOP: "IdName[AnyState]" = IdName("HanibalStopNode")
GO_TO: "IdName[HanibalGoToNode]" = IdName("HanibalGoToNode")
RULE: "IdName[HanibalRuleNode]" = IdName("HanibalRuleNode")
GOAL: "IdName[HanibalGoalNode]" = IdName("HanibalGoalNode")
BEHAVIOUR: "IdName[HanibalBehaviourNode]" = IdName("HanibalBehaviourNode")
STEP: "IdName[HanibalStepNode]" = IdName("HanibalStepNode")
TRIGGER: "IdName[HanibalTriggerNode]" = IdName("HanibalTriggerNode")
INPUT: "IdName[HanibalInputNode]" = IdName("HanibalInputNode")
OUTPUT: "IdName[HanibalOutputNode]" = IdName("HanibalOutputNode")
FUZZY_RULES: "IdName[HanibalFuzzyRulesNode]" = IdName("HanibalFuzzyRulesNode")
REROUTE = "NodeReroute"

TRANSITION: "IdName[HanibalTransitionSocket]" = IdName("HanibalTransitionSocket")
NEW_TRANSITION = "HanibalNewTransitionSocket"
FLOW = "HanibalFlowSocket"
PRECONDITION = "HanibalPreconditionSocket"

STATES: "tuple[IdName[AnyState], ...]" = (STATE, META, STOP)
ANY_STATE: "tuple[IdName[AnyState], ...]" = (*STATES, GOAL, BEHAVIOUR, STEP)
NAMED: "tuple[IdName[NamedNode], ...]" = (*ANY_STATE, INPUT, OUTPUT)
ORDERED: "tuple[IdName[OrderedNode], ...]" = (*NAMED, RULE, TRIGGER, FUZZY_RULES)
FOLDABLE: "tuple[IdName[OrderedNode], ...]" = (STATE, META, GOAL, BEHAVIOUR, STEP, RULE, TRIGGER)
# The nodes that are not listed here fit every kind of brain.
_BRAIN_KIND: dict[str, str] = {
    **dict.fromkeys((START, GO_TO, *STATES), "STATES"),
    **dict.fromkeys((RULE, GOAL), "GOALS"),
    **dict.fromkeys((BEHAVIOUR, STEP), "FUZZY"),
}

ROW_HEIGHT = 22  # of one row of a node, in the tree's units


def is_a(item: Node | NodeSocket | None, *idnames: IdName[Item]) -> TypeGuard[Item]:
    """Returns whether a node or a socket is of one of these types."""
    return item is not None and item.bl_idname in idnames


def is_state(node: Node | None) -> "TypeGuard[AnyState]":
    """Returns whether a node is a state of a state machine: State, Sub-Brain or Stop."""
    return is_a(node, *STATES)


def is_reroute(node: Node) -> bool:
    return node.bl_idname == REROUTE


def is_dormant(node: Node) -> bool:
    """Returns whether a node is left out because it belongs to another kind of brain than its tree."""
    kind = cast("HanibalBrain", node.id_data).kind
    return _BRAIN_KIND.get(node.bl_idname, kind) != kind


def nodes_in(tree: NodeTree, *idnames: IdName[Ordered]) -> list[Ordered]:
    """Returns the nodes of these types by their `order`. Blender's own order changes with the selection."""
    return sorted((node for node in tree.nodes if is_a(node, *idnames)), key=lambda node: node.order)


def nodes_in_use(tree: NodeTree, *idnames: IdName[Ordered]) -> list[Ordered]:
    """Returns the nodes of these types that are not dormant, by their `order`."""
    return [node for node in nodes_in(tree, *idnames) if not is_dormant(node)]


def add_node(tree: NodeTree, idname: IdName[Item]) -> Item:
    """Adds a node that is not selected, and returns it."""
    node = tree.nodes.new(idname)
    node.select = False
    return cast(Item, node)


def states_in(tree: NodeTree) -> "list[AnyState]":
    return nodes_in(tree, *STATES)


def name_of(node: "NamedNode") -> str:
    """Returns a node's name in the brain. A label, which F2 gives it, counts before its Name field."""
    return normalize_name(node.label or node.state_name)


def location_of(node: Node) -> Vector:
    """Returns the location of a node's top left corner in the tree, even if it is inside a frame."""
    return node.location + location_of(node.parent) if node.parent else node.location.copy()

"""A state machine's nodes. The names of classes and properties are stored in .blend files."""

from bpy.types import Node, UILayout

from ...blender import refresh
from ...blender.props import BoolProperty, StringProperty
from . import links, node_types
from .base import BrainNode
from .node_types import is_state, name_of
from .state_bases import AnyState, StateWithCode, SubBrainState
from .tree import state_named, state_names


class HanibalStartNode(BrainNode):
    """Leads to the state in which agents begin"""

    bl_label = "Start"

    def init(self, context: object) -> None:
        self.outputs.new(node_types.FLOW, "First state").link_limit = 1
        self.tint(0.14, 0.27, 0.18)

    def core_names(self) -> list[str | None]:
        return [None]


def _init_state_node(state: AnyState, name: str) -> None:
    state.add_input("In")
    state.set_up(name)
    if not state.is_stop():
        state.outputs.new(node_types.NEW_TRANSITION, "New Transition")


class HanibalStateNode(StateWithCode):
    """Something that agents do until a transition leads them on"""

    bl_label = "State"

    def init(self, context: object) -> None:
        _init_state_node(self, "state")


class HanibalMetaNode(SubBrainState):
    """A state in which agents follow another brain, until that one stops"""

    bl_label = "Sub-Brain"
    bl_icon = "NODETREE"

    def init(self, context: object) -> None:
        _init_state_node(self, "sub-brain")
        self.tint(0.2, 0.19, 0.32)

    def is_meta(self) -> bool:
        return True


class HanibalStopNode(AnyState):
    """Ends this brain: agents go back to the one that called it"""

    bl_label = "Stop"

    def init(self, context: object) -> None:
        _init_state_node(self, "done")
        self.tint(0.3, 0.22, 0.14)
        self.width = 160

    def is_stop(self) -> bool:
        return True


def _get_destination_name(go_to: "HanibalGoToNode") -> str:
    states = (node for node in go_to.id_data.nodes if is_state(node))
    return next((name_of(state) for state in states if state.key == go_to.state_key), "")


def _set_destination_name(go_to: "HanibalGoToNode", name: str) -> None:
    state = state_named(go_to.id_data, name)
    go_to.state_key = state.key if state else ""


class HanibalGoToNode(BrainNode):
    """Stands for a state elsewhere in this brain. A link that runs back becomes one by itself"""

    bl_label = "Go To"
    bl_width_min = links.STUB_WIDTH

    state_key = StringProperty(options={"HIDDEN"}, update=refresh.on_update)
    is_copy = BoolProperty(options={"HIDDEN"})
    to = StringProperty(
        "To",
        "The state that it stands for",
        get=_get_destination_name,
        set=_set_destination_name,
        search=state_names,
    )

    def init(self, context: object) -> None:
        self.add_input("In")
        self.width, self.hide = links.GO_TO_WIDTH, True

    def copy(self, node: Node) -> None:
        self.is_copy = True

    def draw_label(self) -> str:
        """Beside a folded state, which names where it leads, it is too small for a name."""
        return " " if self.width <= links.STUB_WIDTH else f"→ {self.to or '?'}"

    def draw_settings(self, layout: UILayout) -> None:
        layout.prop(self, "to", text="")


CLASSES = (HanibalStartNode, HanibalStateNode, HanibalMetaNode, HanibalStopNode, HanibalGoToNode)

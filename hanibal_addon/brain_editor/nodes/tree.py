"""The brain's node tree and its sockets. The names of classes and properties are stored in .blend files."""

from typing import TYPE_CHECKING, Any, Protocol, cast

import bpy
from bpy.types import ID, Node, NodeSocket, NodeTree, UILayout

from ....sim_core.picks.tokens import shortened, text_width
from ....sim_core.recording.recording import Unused
from ....sim_core.scene.brain import Transition
from ....sim_core.scene.decision_models import Agenda, ExpertSystem
from ...blender import props, refresh
from ...blender.stubs import Context, Icon
from ...properties.access import BRAIN_TREE, public_name
from ...properties.declared import declared, with_settings
from ...properties.property_rows import HanibalProperty
from ...properties.shared_fields import BLEND_FIELD, REFRESHING, EnumItem
from ...properties.text_lines import HanibalLines, lines_in
from ..picks.code_fields import CodeField
from ..picks.drawing import UI_UNIT, draw_picks, in_words
from . import links, node_types
from .base import FOLDED, NODE_MARGINS, OPEN
from .brain_settings import HanibalEvolution, HanibalSelection
from .findings import findings
from .node_types import name_of, nodes_in_use, states_in
from .state_bases import AnyState

LINK_COLOUR = (0.45, 0.68, 0.95, 1.0)
KINDS = [
    EnumItem("STATES", "State Machine", "Transitions lead from state to state", "NODETREE", 0),
    EnumItem("GOALS", "Goal Rules", "Rules put goals in a queue, and the first is executed", "SORTSIZE", 1),
    EnumItem("FUZZY", "Fuzzy Selection", "Behaviours are weighed against each other", "SHARPCURVE", 2),
]

# For drawing: the state that each transition leads to, by the socket's address. Every edit empties it.
drawn_destinations: dict[int, str] = {}


@with_settings(Agenda, ExpertSystem, **REFRESHING)
class HanibalBrain(bpy.types.NodeTree):
    """Edit the brains that drive a crowd"""

    bl_idname = BRAIN_TREE
    bl_label = "Hanibal Brain"
    bl_icon = "COMMUNITY"
    bl_use_group_interface = False

    format = props.IntProperty(options={"HIDDEN"})  # 0 until it has been set up
    note = props.StringProperty("Note", "A remark on this brain")
    kind = props.EnumProperty(
        "Kind",
        "How it chooses what to do. Nodes of the other kinds are kept, and left out",
        items=list(map(tuple, KINDS)),
        **REFRESHING,
    )
    policy = declared(str)
    queue = declared(int)
    selection = props.PointerProperty(HanibalSelection)
    perception = declared(str)
    evolution = props.PointerProperty(HanibalEvolution)
    body = props.EnumProperty(
        "Body",
        "How its agents move. With Walker, a sub-brain's body counts",
        items=[
            ("WALKER", "Walker", "A person or an animal on foot, which keeps clear of others by itself", 0),
            ("POINT_MASS", "Point Mass", "Pushed about by a limited force, on the ground or in space", 1),
            ("KINEMATIC", "Kinematic", "Goes the way that it faces, and turns at a limited rate", 2),
            ("FLIER", "Flier", "Banks, flaps and glides, lands and takes off", 3),
            ("SWIMMER", "Swimmer", "Weightless, and goes the way that it faces", 4),
            ("BALL", "Ball", "Falls, bounces and rolls", 5),
            ("VEHICLE", "Vehicle", "Drives along lanes, and heeds other vehicles, lights and people", 6),
            ("ITEM", "Item", "Lies where it is put, until an agent picks it up", 7),
        ],
        **REFRESHING,
    )
    senses = props.FlagsProperty(
        "Senses",
        "What its agents can find out, beyond who is near",
        items=[
            ("SIGHT", "Sight", "For sees(), sensed() and the like", 1),
            ("HEARING", "Hearing", "For hears(), sensed() and the like", 2),
            ("MEMORY", "Memory", "For last_known() and the like", 4),
            ("PLACES", "Places", "A map of where it has been, for since_visited()", 8),
        ],
        options={"ENUM_FLAG"},
        **REFRESHING,
    )
    properties = props.CollectionProperty(HanibalProperty)
    shows_code = props.BoolProperty("Code", "Show every line as typed code, instead of as picks")
    active_property = props.IntProperty("Active Property", "The one whose settings are shown")

    def state_names(self) -> set[str]:
        """Returns the names of its states, goals, behaviours and steps."""
        nodes = nodes_in_use(self, *node_types.ANY_STATE)
        return {name for node in nodes for name in node.core_names() if name}

    def update(self) -> None:
        refresh.request()


class BrainUser(Protocol):
    """An emitter's settings, a cue or a node: whatever chooses a brain's tree, or else a preset."""

    brain: NodeTree | None
    preset: str

    @property
    def id_data(self) -> ID: ...


def as_brain(tree: ID | None) -> HanibalBrain:
    """Tells mypy that a data-block is a brain. It checks nothing."""
    return cast(HanibalBrain, tree)


def state_names(owner: Node | NodeSocket, context: Context, typed: str) -> list[str]:
    """Returns the names that a To field offers."""
    return [name_of(node) for node in states_in(as_brain(owner.id_data))]


def state_named(tree: NodeTree, name: str) -> AnyState | None:
    return next((node for node in states_in(tree) if name_of(node) == name), None)


def _get_destination_name(socket: "HanibalTransitionSocket") -> str:
    state = links.LinkIndex(socket.id_data).state_after(socket)[0]
    return name_of(state) if state else ""


def _set_destination_name(socket: "HanibalTransitionSocket", name: str) -> None:
    if state := state_named(socket.id_data, name):
        links.connect(socket, state)
    elif not name:
        links.disconnect(socket)


class _Socket(NodeSocket):
    colour = LINK_COLOUR
    if TYPE_CHECKING:
        id_data: HanibalBrain
        node: AnyState

    @classmethod
    def draw_color_simple(cls) -> Any:
        return cls.colour

    def draw(self, context: bpy.types.Context, layout: UILayout, node: Node, text: str) -> None:
        layout.label(text=text)


class HanibalFlowSocket(_Socket):
    """Leads to what agents do next"""

    bl_label = "Flow"


class HanibalPreconditionSocket(_Socket):
    """A behaviour is active only while all the outputs linked to it are above their thresholds"""

    bl_label = "Precondition"
    colour = (0.95, 0.62, 0.25, 1.0)


class HanibalNewTransitionSocket(_Socket):
    """Drag from here to a state, to add a transition"""

    bl_label = "New Transition"
    colour = (0.35, 0.35, 0.35, 1.0)

    def draw(self, context: bpy.types.Context, layout: UILayout, node: Node, text: str) -> None:
        layout.active = False
        layout.label(text="Drag to add a transition")


@with_settings(Transition)
class HanibalTransitionSocket(_Socket):
    """A transition. It is taken when all its conditions hold"""

    bl_label = "Transition"

    when = props.PointerProperty(HanibalLines)
    do = props.PointerProperty(HanibalLines)
    priority = declared(float, step=100, precision=1)
    interrupt = declared(bool, **REFRESHING)
    use_blend = props.BoolProperty("Blend", "Give its change of clip a length of its own", **REFRESHING)
    blend = declared(float, **BLEND_FIELD, **REFRESHING)
    to = props.StringProperty(
        "To",
        "The state that it leads to",
        get=_get_destination_name,
        set=_set_destination_name,
        search=state_names,
    )

    def summary(self) -> str:
        """Returns the grey line under the conditions: the priority, interrupt, blend and Do code."""
        does = in_words(CodeField(self, "do"))
        return ", ".join([*self._settings_in_words(), *filter(None, [does and f"then: {does}"])])

    def _settings_in_words(self) -> list[str]:
        parts = [f"priority {self.priority:g}"] if self.priority != 1 else []
        if self.node.bl_idname == node_types.META:
            parts.append("interrupts" if self.interrupt else "once it stops")
        if self.use_blend:
            parts.append(f"blend {self.blend:.3g} s" if self.blend else "cut")
        return parts

    def is_unused(self) -> bool:
        """Returns whether no agent took this transition in the last bake."""
        number = links.transitions_of(self.node).index(self) + 1
        transition = (public_name(self.id_data), name_of(self.node), number)
        # Finding the destination is slow, so it comes last.
        is_listed = any(unused[:3] == transition for unused in findings.unused)
        return is_listed and Unused(*transition, self.to) in findings.unused

    def draw(self, context: bpy.types.Context, layout: UILayout, node: Node, text: str) -> None:
        column, width = layout.column(align=True), node.width - NODE_MARGINS
        column.ui_units_x = width / UI_UNIT  # or it would be only as wide as a plain field
        if self.node.fold == FOLDED:
            self._draw_folded(column, width)
            return
        draw_picks(column, CodeField(self, "when"), width, "always", wraps=self.node.fold == OPEN)
        is_unused = self.is_unused()
        if summary := ", ".join(filter(None, ["never taken" * is_unused, self.summary()])):
            row = column.row()
            row.alignment, row.active = "RIGHT", False
            icon: Icon = "GHOST_DISABLED" if is_unused else "NONE"
            row.label(text=shortened(summary, width - NODE_MARGINS), icon=icon, translate=False)

    def _draw_folded(self, layout: UILayout, width: float) -> None:
        if self.as_pointer() not in drawn_destinations:
            index = links.LinkIndex(self.id_data)
            for socket in (socket for node in self.id_data.nodes for socket in links.transitions_of(node)):
                state = index.state_after(socket)[0]
                drawn_destinations[socket.as_pointer()] = name_of(state) if state else "?"
        end = shortened(f"→ {drawn_destinations.get(self.as_pointer(), '?')}", width / 2)
        room = width - text_width(end) - NODE_MARGINS / 2
        when = in_words(CodeField(self, "when")) or "always"
        split = layout.split(factor=room / width, align=True)
        split.label(text=shortened(when, room), translate=False)
        right = split.row()
        right.alignment = "RIGHT"
        right.label(text=end, translate=False)

    def row_count(self) -> int:
        """Estimates the rows that it takes on its node."""
        node = self.node
        if node.fold == FOLDED:
            return 1
        rows = CodeField(self, "when").row_count(node.width - NODE_MARGINS, wraps=node.fold == OPEN)
        return max(rows, 1) + bool(self._settings_in_words() or any(lines_in(self.do)))


CLASSES = (
    HanibalBrain,
    HanibalFlowSocket,
    HanibalPreconditionSocket,
    HanibalNewTransitionSocket,
    HanibalTransitionSocket,
)

"""The brain's nodes. Names here are part of the .blend format: never change one."""

# Blender declares a property by a call in an annotation.
# mypy: disable-error-code="valid-type"

import itertools
import uuid
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, PointerProperty, StringProperty

from ...sim_core.recording import Unused
from .. import refresh
from ..bake_mark import is_baked
from ..properties.access import is_brain, public_name, settings_of, with_role
from ..properties.lines import HanibalLines
from ..widgets import draw_brain_choice, draw_paragraph
from . import links
from .findings import findings
from .tree import state_named, state_names

ACTIVITIES = ("enter", "perform", "leave")
STATE_WIDTH = 250
MOST_LINES_SHOWN = 6
_ANY_NUMBER = 4095  # of links into a socket
_TEXT_MARGIN = 60


class _Node(bpy.types.Node):
    @classmethod
    def poll(cls, node_tree: Any) -> bool:
        return is_brain(node_tree)

    def add_input(self: Any, name: str) -> None:
        self.inputs.new(links.FLOW, name).link_limit = _ANY_NUMBER

    def tint(self: Any, *colour: float) -> None:
        self.use_custom_color, self.color = True, colour

    def draw_problems(self: Any, context: Any, layout: Any, state: str | None) -> None:
        for problem in findings.on(public_name(self.id_data), state):
            box = layout.box()
            box.alert = problem.is_error
            text = str(problem._replace(brain=None, state=None))
            icon = "CANCEL" if problem.is_error else "ERROR"
            draw_paragraph(box, context, text[0].upper() + text[1:], icon, self.width - _TEXT_MARGIN)


class HanibalStartNode(_Node):
    """Leads to the state in which agents begin"""

    bl_label = "Start"

    def init(self: Any, context: Any) -> None:
        self.outputs.new(links.FLOW, "First state").link_limit = 1
        self.tint(0.14, 0.27, 0.18)

    def draw_buttons(self, context: Any, layout: Any) -> None:
        self.draw_problems(context, layout, None)


def _clip_names(node: Any, context: Any, typed: str) -> list[str]:
    rows = [row for obj in with_role(context.scene, "CHARACTER") for row in settings_of(obj).character.clips]
    listed = [name for row in rows for name in (row.name, row.alias) if name]
    return sorted(set(listed)) or [action.name for action in bpy.data.actions if not is_baked(action)]


class _AnyState(_Node):
    state_name: StringProperty(name="Name", description="The state's name", update=refresh.on_update)
    clip: StringProperty(
        name="Clip",
        description="The action that agents play here. With none, they idle, walk or run by their speed",
        search=_clip_names,
        update=refresh.on_update,
    )
    gesture: StringProperty(
        name="Gesture",
        description="A clip that the upper body plays here, over whatever the legs do",
        search=_clip_names,
        update=refresh.on_update,
    )
    note: StringProperty(name="Note", description="A remark on this state")
    key: StringProperty(options={"HIDDEN"})  # by which Go To nodes know it, whatever its name
    copied_key: StringProperty(options={"HIDDEN"})  # of a duplicate's original, until it is tidied
    order: IntProperty(options={"HIDDEN"})

    def set_up(self: Any, name: str) -> None:
        self.add_input("In")
        self.width, self.state_name = STATE_WIDTH, name
        self.copy(None)

    def copy(self: Any, node: Any) -> None:
        """A duplicate becomes a state of its own; one pasted into another brain can stay as it is."""
        others = [other for other in links.states_in(self.id_data) if other != self]
        if not self.key or self.key in {other.key for other in others}:
            self.copied_key, self.key = self.key, uuid.uuid4().hex
        self.order = max((other.order + 1 for other in others), default=0)
        taken = set(map(links.name_of, others))
        numbered = (f"{self.state_name} {number}" for number in itertools.count(2))
        self.state_name = next(
            name for name in itertools.chain([self.state_name], numbered) if name not in taken
        )

    def draw_label(self: Any) -> str:
        return self.state_name

    def draw_buttons(self: Any, context: Any, layout: Any) -> None:
        name = links.name_of(self)
        self.draw_problems(context, layout, name)
        if Unused(public_name(self.id_data), name, None, None) in findings.unused:
            layout.label(text="Not used in the last bake", icon="GHOST_DISABLED")
        if self.bl_idname == links.META:
            draw_brain_choice(layout, self)
        if self.clip:
            layout.prop(self, "clip", text="", icon="ACTION")
        if self.gesture:
            layout.prop(self, "gesture", text="", icon="VIEW_PAN")
        for activity in ACTIVITIES if self.bl_idname != links.STOP else ():
            self.draw_activity(layout, activity)

    def draw_activity(self: Any, layout: Any, activity: str) -> None:
        code = getattr(self, activity)
        if code.lines:
            column = layout.column(align=True)
            column.label(text=activity.capitalize())
            for line in code.lines[:MOST_LINES_SHOWN]:
                column.prop(line, "text", text="")
            if len(code.lines) > MOST_LINES_SHOWN:
                column.label(text="The rest is in the sidebar", icon="THREE_DOTS")
        elif activity == "perform" and self.bl_idname == links.STATE:
            layout.prop(code, "new_line", text="", placeholder="Perform")


class _ActiveState(_AnyState):
    enter: PointerProperty(type=HanibalLines)
    perform: PointerProperty(type=HanibalLines)
    leave: PointerProperty(type=HanibalLines)

    def set_up(self: Any, name: str) -> None:
        _AnyState.set_up(self, name)
        self.outputs.new(links.NEW_TRANSITION, "New Transition")


class HanibalStateNode(_ActiveState):
    """Something that agents do until a transition leads them on"""

    bl_label = "State"

    def init(self, context: Any) -> None:
        self.set_up("state")


class HanibalMetaNode(_ActiveState):
    """A state in which agents follow another brain, until that one stops"""

    bl_label = "Sub-Brain"
    bl_icon = "NODETREE"

    brain: PointerProperty(
        type=bpy.types.NodeTree, name="Brain", poll=lambda _, tree: is_brain(tree), update=refresh.on_update
    )
    preset: StringProperty(name="Preset", update=refresh.on_update)

    def init(self, context: Any) -> None:
        self.set_up("sub-brain")
        self.tint(0.2, 0.19, 0.32)


class HanibalStopNode(_AnyState):
    """Ends this brain: agents go back to the one that called it"""

    bl_label = "Stop"

    def init(self: Any, context: Any) -> None:
        self.set_up("done")
        self.tint(0.3, 0.22, 0.14)
        self.width = 160


def _destination(go_to: Any) -> str:
    state = links.state_of(go_to)
    return links.name_of(state) if state else ""


def _lead_to(go_to: Any, name: str) -> None:
    state = state_named(go_to.id_data, name)
    go_to.state_key = state.key if state else ""


class HanibalGoToNode(_Node):
    """Stands for a state elsewhere in this brain. A link that runs back becomes one by itself"""

    bl_label = "Go To"

    state_key: StringProperty(options={"HIDDEN"}, update=refresh.on_update)
    is_copy: BoolProperty(options={"HIDDEN"})
    to: StringProperty(
        name="To",
        description="The state that it stands for",
        get=_destination,
        set=_lead_to,
        search=state_names,
    )

    def init(self: Any, context: Any) -> None:
        self.add_input("In")
        self.width, self.hide = links.GO_TO_WIDTH, True

    def copy(self: Any, node: Any) -> None:
        self.is_copy = True

    def draw_label(self: Any) -> str:
        return f"→ {self.to or '?'}"

    def draw_buttons(self, context: Any, layout: Any) -> None:
        layout.prop(self, "to", text="")


CLASSES = (HanibalStartNode, HanibalStateNode, HanibalMetaNode, HanibalStopNode, HanibalGoToNode)

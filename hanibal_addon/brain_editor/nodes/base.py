"""What the nodes have in common. Names here are part of the .blend format: never change one."""

import uuid
from typing import Any

import bpy

from ....sim_core.base.errors import Problem
from ....sim_core.recording.recording import Unused
from ...blender import refresh
from ...blender.bake_mark import is_baked
from ...blender.props import BoolProperty, IntProperty, PointerProperty, StringProperty
from ...blender.widgets import draw_brain_choice, draw_fault
from ...properties.access import is_brain, public_name, settings_of, with_role
from ...properties.fields import EDITED
from ...properties.lines import HanibalLines
from . import links
from .annotations import findings
from .settings import free_name

ACTIVITIES = ("enter", "perform", "leave")
STATE_WIDTH = 250
MOST_LINES_SHOWN = 6
_ANY_NUMBER = 4095  # of links into a socket
_TEXT_MARGIN = 60
LABEL_WIDTH = 68


class BrainNode(bpy.types.Node):
    @classmethod
    def poll(cls, node_tree: Any) -> bool:
        return is_brain(node_tree)

    def add_input(self: Any, name: str, kind: str = links.FLOW) -> None:
        self.inputs.new(kind, name).link_limit = _ANY_NUMBER

    def tint(self: Any, *colour: float) -> None:
        self.use_custom_color, self.color = True, colour

    def subjects(self) -> list[str | None]:
        """What the core calls it, or its parts: a state's name, or such as "rule 2"."""
        return []

    def problems(self: Any) -> list[Problem]:
        subjects = () if links.is_dormant(self) else self.subjects()
        return [each for subject in subjects for each in findings.on(public_name(self.id_data), subject)]

    def draw_buttons(self: Any, context: Any, layout: Any) -> None:
        if links.is_dormant(self):
            layout.label(text="Left out of this kind of brain", icon="HIDE_ON")
            layout = layout.column()
            layout.active = False
        else:
            self.draw_findings(context, layout)
        self.draw_settings(layout)

    def draw_findings(self: Any, context: Any, layout: Any) -> None:
        for problem in self.problems():
            own = self.subjects()
            part = problem.part.removeprefix(own[0] or "") if len(own) == 1 and not problem.state else None
            part = problem.part if part is None else part.removeprefix(", ")
            text = str(problem._replace(brain=None, state=None, part=part))
            draw_fault(layout, context, text, is_error=problem.is_error, pixels=self.width - _TEXT_MARGIN)

    def draw_settings(self, layout: Any) -> None:
        """The automatic layout measures this too: see brain_editor/node_size.py."""

    def beside(self: Any, layout: Any, label: str) -> Any:
        """The place right of a label."""
        split = layout.split(factor=LABEL_WIDTH / self.width, align=True)
        split.label(text=label)
        return split.column(align=True)

    def draw_field(self: Any, layout: Any, name: str, placeholder: str = "") -> None:
        """With no placeholder, an empty one is left to the sidebar."""
        if placeholder or getattr(self, name):
            label = self.bl_rna.properties[name].name
            self.beside(layout, label).prop(self, name, text="", placeholder=placeholder)

    def draw_conditions(self: Any, layout: Any, name: str, label: str, placeholder: str = "") -> None:
        stored = getattr(self, name)
        if stored.lines or placeholder:
            draw_some_lines(self.beside(layout, label), stored, placeholder)


def draw_some_lines(column: Any, stored: Any, placeholder: str = "") -> None:
    for line in stored.lines[:MOST_LINES_SHOWN]:
        column.prop(line, "text", text="", placeholder=placeholder)
    if len(stored.lines) > MOST_LINES_SHOWN:
        column.label(text="The rest is in the sidebar", icon="THREE_DOTS")
    if not stored.lines:
        column.prop(stored, "new_line", text="", placeholder=placeholder)


class OrderedNode(BrainNode):
    order = IntProperty(options={"HIDDEN"})

    def copy(self: Any, node: Any) -> None:
        """A new one comes last. Blender also calls this for each node of a tree that it copies whole."""
        taken = {getattr(other, "order", -1) for other in self.id_data.nodes if other != self}
        if node is None or self.order in taken:
            self.order = max(taken, default=-1) + 1


class StampedNode(OrderedNode):
    """One whose name in the core depends on other nodes. Only drawing relies on the stamp."""

    known_as = StringProperty(options={"HIDDEN"})

    def subjects(self: Any) -> list[str | None]:
        return [self.known_as] if self.known_as else []

    def draw_label(self: Any) -> str:
        return self.known_as.capitalize() or self.bl_label


class NamedNode(OrderedNode):
    name_gap = " "

    def namesakes(self: Any) -> list[Any]:
        """The nodes that must not have its name."""
        kinds = links.STATES if links.is_state(self) else (self.bl_idname,)
        return [other for other in links.nodes_in(self.id_data, *kinds) if other != self]

    def take_name(self: Any, name: str) -> None:
        self.state_name = free_name(name, set(map(links.name_of, self.namesakes())), self.name_gap)

    def draw_label(self: Any) -> str:
        return self.state_name


def _clip_names(node: Any, context: Any, typed: str) -> list[str]:
    rows = [row for obj in with_role(context.scene, "CHARACTER") for row in settings_of(obj).character.clips]
    listed = [name for row in rows for name in (row.name, row.alias) if name]
    return sorted(set(listed)) or [action.name for action in bpy.data.actions if not is_baked(action)]


class AnyState(NamedNode):
    """A state, a goal, a behaviour or a step."""

    state_name = StringProperty(name="Name", description="The state's name", update=refresh.on_update)
    clip = StringProperty(
        name="Clip",
        description="The action that agents play here. With none, they idle, walk or run by their speed",
        search=_clip_names,
        update=refresh.on_update,
    )
    gesture = StringProperty(
        name="Gesture",
        description="A clip that the upper body plays here, over whatever the legs do",
        search=_clip_names,
        update=refresh.on_update,
    )
    note = StringProperty(name="Note", description="A remark on this state")
    key = StringProperty(options={"HIDDEN"})  # by which other nodes know it, whatever its name
    copied_key = StringProperty(options={"HIDDEN"})  # of a duplicate's original, until it is tidied

    def set_up(self: Any, name: str) -> None:
        self.width, self.state_name = STATE_WIDTH, name
        self.copy(None)

    def copy(self: Any, node: Any) -> None:
        """A duplicate becomes a state of its own; one pasted into another brain can stay as it is."""
        others = [other for other in links.nodes_in(self.id_data, *links.ANY_STATE) if other != self]
        if not self.key or self.key in {other.key for other in others}:
            self.copied_key, self.key = self.key, uuid.uuid4().hex
        OrderedNode.copy(self, node)
        # Two behaviours may each have a step of one name.
        if node is None or self.bl_idname != links.STEP:
            self.take_name(self.state_name)

    def subjects(self) -> list[str | None]:
        return [links.name_of(self)]

    def is_stop(self) -> bool:
        return False

    def is_meta(self) -> bool:
        return False

    def has_clips(self) -> bool:
        return True

    def has_code(self) -> bool:
        return not self.is_stop()

    def draw_findings(self: Any, context: Any, layout: Any) -> None:
        BrainNode.draw_findings(self, context, layout)
        if any(
            Unused(public_name(self.id_data), name, None, None) in findings.unused for name in self.subjects()
        ):
            layout.label(text="Not used in the last bake", icon="GHOST_DISABLED")

    def draw_settings(self: Any, layout: Any) -> None:
        self.draw_doings(layout, asks_for_code=not self.is_meta())

    def draw_doings(self: Any, layout: Any, *, asks_for_code: bool) -> None:
        if self.is_meta():
            draw_brain_choice(layout, self)
        if self.clip and self.has_clips():
            layout.prop(self, "clip", text="", icon="ACTION")
        if self.gesture and self.has_clips():
            layout.prop(self, "gesture", text="", icon="VIEW_PAN")
        for activity in ACTIVITIES if self.has_code() else ():
            code = getattr(self, activity)
            if code.lines or (activity == "perform" and asks_for_code):
                column = layout.column(align=True)
                if code.lines:
                    column.label(text=activity.capitalize())
                draw_some_lines(column, code, "" if code.lines else "Perform")


class ActiveState(AnyState):
    enter = PointerProperty(type=HanibalLines)
    perform = PointerProperty(type=HanibalLines)
    leave = PointerProperty(type=HanibalLines)


class CallingState(ActiveState):
    brain = PointerProperty(
        type=bpy.types.NodeTree,
        name="Brain",
        description="The brain that agents follow here",
        poll=lambda _, tree: is_brain(tree),
        update=refresh.on_update,
    )
    preset = StringProperty(
        name="Preset", description="The built-in brain that agents follow here", update=refresh.on_update
    )


class ChosenState(CallingState):
    """One that no transition leads to. Switches make it a meta state or a stop."""

    use_brain = BoolProperty(name="Sub-Brain", description="Agents follow another brain here", **EDITED)
    stop = BoolProperty(
        name="Stop", description="It ends this brain: agents go back to the one that called it", **EDITED
    )

    def is_stop(self: Any) -> bool:
        return bool(self.stop and self.has_clips())

    def is_meta(self: Any) -> bool:
        return bool(self.use_brain and self.has_clips() and not self.is_stop())

    def draw_doings(self: Any, layout: Any, *, asks_for_code: bool) -> None:
        if self.is_stop():
            layout.label(text="Stops this brain", icon="QUIT")
        AnyState.draw_doings(self, layout, asks_for_code=asks_for_code)

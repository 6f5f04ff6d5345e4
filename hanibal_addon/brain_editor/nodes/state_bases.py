"""The base classes of states, goals, behaviours and steps. The names of their properties are stored."""

import uuid

import bpy
from bpy.types import Node, NodeTree, UILayout

from ....sim_core.scene.brain import State
from ...blender.bake_marks import is_baked
from ...blender.props import BoolProperty, PointerProperty, StringProperty
from ...blender.stubs import Context
from ...blender.widgets import draw_brain_choice
from ...properties.access import is_brain, objects_with_role, public_name, settings_of
from ...properties.declared import declared, with_settings
from ...properties.shared_fields import BLEND_FIELD, REFRESHING
from ...properties.text_lines import HanibalLines
from . import node_types
from .base import STATE_WIDTH, BrainNode, NamedNode, OrderedNode
from .findings import findings
from .node_types import name_of, nodes_in

ACTIVITIES = ("enter", "perform", "leave")


def _suggest_clip_names(node: Node, context: Context, typed: str) -> list[str]:
    characters = objects_with_role(context.scene, "CHARACTER")
    rows = [row for obj in characters for row in settings_of(obj).character.clips]
    listed = [name for row in rows for name in (row.name, row.alias) if name]
    return sorted(set(listed)) or [action.name for action in bpy.data.actions if not is_baked(action)]


@with_settings(State, **REFRESHING)
class AnyState(NamedNode):
    """A state, a goal, a behaviour or a step."""

    state_name = StringProperty("Name", "The state's name", **REFRESHING)
    clip = StringProperty(
        "Clip",
        "The action that agents play here. With none, they idle, walk or run by their speed",
        search=_suggest_clip_names,
        **REFRESHING,
    )
    gesture = StringProperty(
        "Gesture",
        "A clip that the upper body plays here, over whatever the legs do",
        search=_suggest_clip_names,
        **REFRESHING,
    )
    note = StringProperty("Note", "A remark on this state")
    key = StringProperty(options={"HIDDEN"})  # other nodes refer to it by this, so it can be renamed
    copied_key = StringProperty(options={"HIDDEN"})  # a duplicate's original's key, until `tidy` runs
    use_blend = BoolProperty("Blend", "Give the change of clip into it a length of its own", **REFRESHING)
    blend = declared(float, **BLEND_FIELD)

    def set_up(self, name: str) -> None:
        """Gives a new node its width, its key, its place in the order and a free name."""
        self.width, self.state_name = STATE_WIDTH, name
        self.copy(None)

    def copy(self, node: Node | None) -> None:
        """Gives a duplicate a key and a name of its own. A node pasted into another brain may keep both."""
        others = [other for other in nodes_in(self.id_data, *node_types.ANY_STATE) if other != self]
        if not self.key or self.key in {other.key for other in others}:
            self.copied_key, self.key = self.key, uuid.uuid4().hex
        OrderedNode.copy(self, node)
        # Two behaviours may each have a step of one name.
        if node is None or self.bl_idname != node_types.STEP:
            self.set_free_name(self.state_name)

    def core_names(self) -> list[str | None]:
        return [name_of(self)]

    def is_stop(self) -> bool:
        """Returns whether entering this state stops the brain."""
        return False

    def is_meta(self) -> bool:
        """Returns whether agents follow a sub-brain in this state."""
        return False

    def has_clips(self) -> bool:
        """Returns whether this kind of state can play a clip and a gesture, whether or not any is set."""
        return True

    def has_code(self) -> bool:
        """Returns whether this kind of state can run code, whether or not any is written."""
        return not self.is_stop()

    def draw_problems(self, context: bpy.types.Context, layout: UILayout) -> None:
        BrainNode.draw_problems(self, context, layout)
        brain = public_name(self.id_data)
        if any((brain, name, None, None) in findings.unused for name in self.core_names()):
            layout.label(text="Not used in the last bake", icon="GHOST_DISABLED")

    def draw_settings(self, layout: UILayout) -> None:
        self.draw_activities(layout, asks_for_code=not self.is_meta())

    def draw_activities(self, layout: UILayout, *, asks_for_code: bool) -> None:
        """Draws the sub-brain, clips and code. With `asks_for_code`, Perform shows even when empty."""
        if self.is_meta():
            draw_brain_choice(layout, self)
        if self.clip and self.has_clips():
            layout.prop(self, "clip", text="", icon="ACTION")
        if self.gesture and self.has_clips():
            layout.prop(self, "gesture", text="", icon="VIEW_PAN")
        if self.use_blend and self.has_clips():
            layout.prop(self, "blend")
        for activity in ACTIVITIES if self.has_code() else ():
            code = getattr(self, activity)
            if code.lines or (activity == "perform" and asks_for_code):
                column = layout.column(align=True)
                if code.lines:
                    self.draw_heading(column, activity, activity.capitalize())
                self.draw_code(column, activity, "" if code.lines else "Perform")

    def summary(self) -> str:
        parts = ["Stops this brain"] * self.is_stop()
        if isinstance(self, SubBrainState) and self.is_meta():
            parts.append(f"Follow the brain {self.brain.name if self.brain else self.preset}")
        parts += [f"Play {clip}" for clip in (self.clip, self.gesture) if clip and self.has_clips()]
        parts += [self.words_of(activity) for activity in ("perform", "enter", "leave") if self.has_code()]
        return "; ".join(filter(None, parts))


class StateWithCode(AnyState):
    """A state that has Enter, Perform and Leave code."""

    enter = PointerProperty(HanibalLines)
    perform = PointerProperty(HanibalLines)
    leave = PointerProperty(HanibalLines)


class SubBrainState(StateWithCode):
    """A state that can call a sub-brain."""

    brain = PointerProperty(
        NodeTree,
        "Brain",
        "The brain that agents follow here",
        poll=lambda _, tree: is_brain(tree),
        **REFRESHING,
    )
    preset = StringProperty("Preset", "The built-in brain that agents follow here", **REFRESHING)


class SelectableState(SubBrainState):
    """A goal, a behaviour or a step. No transition leads to it. Switches make it a meta state or a stop."""

    use_brain = BoolProperty("Sub-Brain", "Agents follow another brain here", **REFRESHING)
    stop = BoolProperty("Stop", "It ends this brain: agents go back to the one that called it", **REFRESHING)

    def is_stop(self) -> bool:
        return self.stop and self.has_clips()

    def is_meta(self) -> bool:
        return self.use_brain and self.has_clips() and not self.is_stop()

    def draw_activities(self, layout: UILayout, *, asks_for_code: bool) -> None:
        if self.is_stop():
            layout.label(text="Stops this brain", icon="QUIT")
        AnyState.draw_activities(self, layout, asks_for_code=asks_for_code)

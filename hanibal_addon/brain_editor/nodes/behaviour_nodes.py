"""The Behaviour and Step nodes. The names of classes and properties are stored in .blend files."""

from bpy.types import UILayout

from ....sim_core.scene.decision_models import IDLE, Behaviour, Ending, usual_rest
from ...blender import refresh
from ...blender.props import BoolProperty, CollectionProperty, FloatProperty, PointerProperty, StringProperty
from ...blender.stubs import Context, PropertyGroup
from ...properties.declared import declared, with_settings
from ...properties.shared_fields import REFRESHING
from ...properties.text_lines import HanibalLines
from . import links, node_types
from .brain_settings import HanibalReference
from .node_types import name_of
from .rule_text import rename_behaviour
from .state_bases import SelectableState


class HanibalInhibition(PropertyGroup):
    """A cell of the matrix. Its `name` is the key of the behaviour that is inhibited."""

    value = FloatProperty(
        "Inhibition",
        "What the row's behaviour, while active, leaves of the column's",
        default=1,
        min=0,
        max=1,
        **REFRESHING,
    )
    is_set = BoolProperty(options={"HIDDEN"})  # a file names it, though it inhibits nothing


@with_settings(Ending, **REFRESHING)
class EndingState(SelectableState):
    """A behaviour or a step, which can end on a condition or after some seconds."""

    until = PointerProperty(HanibalLines)
    seconds = declared(str)

    def has_end(self) -> bool:
        """Returns whether the settings that end a state, a condition and a time limit, apply to this one."""
        return self.has_clips() and not self.is_stop()

    def draw_end(self, layout: UILayout, until_placeholder: str, seconds_placeholder: str) -> None:
        """Draws Until and Seconds. An empty one shows only if it is given a placeholder."""
        if self.has_end():
            column = layout.column(align=True)
            self.draw_conditions(column, "until", "Until", until_placeholder)
            self.draw_field(column, "seconds", seconds_placeholder)


def _on_type_change(behaviour: "HanibalBehaviourNode", context: Context) -> None:
    """Gives Rest the new type's default, unless the artist has changed it."""
    if behaviour.rest in (0, 1):
        behaviour.rest = usual_rest(behaviour.behaviour_type.lower())
    refresh.request()


def _on_rename(behaviour: "HanibalBehaviourNode", context: Context) -> None:
    """Renames the behaviour in the code of all priorities too."""
    old, new, taken = behaviour.former_name, behaviour.state_name, behaviour.taken_names()
    # Code keeps the former name until the new one is unique.
    if new and new not in taken:
        if old and old not in taken:
            rename_behaviour(behaviour.id_data, old, new)
        behaviour.former_name = new
    refresh.request()


@with_settings(Behaviour, **REFRESHING)
class HanibalBehaviourNode(EndingState):
    """Something that agents do while it outweighs the other behaviours"""

    bl_label = "Behaviour"

    state_name = StringProperty("Name", "The behaviour's name", update=_on_rename)
    former_name = StringProperty(options={"HIDDEN"})
    behaviour_type = declared(str, update=_on_type_change)
    when = PointerProperty(HanibalLines)
    priority = declared(str)
    emergency = declared(bool)
    resume = declared(str)
    rest = declared(float)
    goals = CollectionProperty(HanibalReference)
    raises = CollectionProperty(HanibalReference)
    alongside = CollectionProperty(HanibalReference)
    inhibits = CollectionProperty(HanibalInhibition)

    def init(self, context: object) -> None:
        self.add_input("Preconditions", node_types.PRECONDITION)
        self.outputs.new(node_types.FLOW, "Steps").link_limit = 1
        self.set_up("behaviour")
        self.tint(0.14, 0.22, 0.3)
        self.former_name = ""  # No code can refer to a new behaviour yet.

    def is_idle(self) -> bool:
        """Returns whether this is the idle behaviour, which runs while no other is active."""
        return name_of(self) == IDLE

    def is_simultaneous(self) -> bool:
        """Returns whether this behaviour runs alongside the chosen one, instead of competing with it."""
        return self.behaviour_type == "SIMULTANEOUS" and not self.is_idle()

    def has_steps(self) -> bool:
        # Blender's `is_linked` lags behind a script's edits.
        return any(not link.is_muted for link in links.links_of(self.outputs[0])) and not self.is_idle()

    def is_stop(self) -> bool:
        return SelectableState.is_stop(self) and not self.is_idle()

    def has_clips(self) -> bool:
        return not (self.is_simultaneous() or self.has_steps())

    def has_code(self) -> bool:
        return not (self.is_stop() or self.has_steps())

    def has_end(self) -> bool:
        return EndingState.has_end(self) and not self.is_idle()

    def draw_label(self) -> str:
        return self.state_name + " (emergency)" * (self.emergency and not self.is_simultaneous())

    def draw_settings(self, layout: UILayout) -> None:
        if self.is_idle():
            layout.label(text="While no behaviour is active", icon="INFO")
        else:
            column = layout.column(align=True)
            self.labelled_column(column, "Type").prop(self, "behaviour_type", text="")
            self.draw_field(column, "priority", Behaviour.priority)
            self.draw_conditions(column, "when", "When", "always")
        self.draw_activities(layout, asks_for_code=not self.is_meta())
        self.draw_end(layout, "", "needed" * (self.behaviour_type == "OPPORTUNE"))

    def summary(self) -> str:
        when = "" if self.is_idle() else self.words_of("when")
        does = "Runs its steps" if self.has_steps() else EndingState.summary(self)
        return ", when ".join(filter(None, [does or "Does nothing", when]))


class HanibalStepNode(EndingState):
    """A sub-behaviour. Link a chain of them to a behaviour, and they run in that order"""

    bl_label = "Step"

    known_as = StringProperty(options={"HIDDEN"})  # what the core calls it, such as "feed/chew"

    def init(self, context: object) -> None:
        self.inputs.new(node_types.FLOW, "After").link_limit = 1
        self.outputs.new(node_types.FLOW, "Next").link_limit = 1
        self.set_up("step")

    def core_names(self) -> list[str | None]:
        return [self.known_as] if self.known_as else []

    def draw_settings(self, layout: UILayout) -> None:
        self.draw_activities(layout, asks_for_code=not self.is_meta())
        is_endless = not (self.until.lines or self.seconds or self.is_meta())
        self.draw_end(layout, "never" * is_endless, "no limit" * is_endless)


CLASSES = (HanibalInhibition, HanibalBehaviourNode, HanibalStepNode)

"""The Rule, Goal and Trigger nodes. The names of classes and properties are stored in .blend files."""

from bpy.types import UILayout

from ....sim_core.scene.decision_models import ACTIONS, DEFEATED, IDLE, GoalRule, Trigger
from ...blender import refresh
from ...blender.pick_fields import PickFields
from ...blender.props import EnumProperty, PointerProperty, StringProperty
from ...blender.stubs import Context
from ...properties.declared import declared, with_settings
from ...properties.shared_fields import REFRESHING, menu_items
from ...properties.text_lines import HanibalLines
from . import node_types
from .base import STATE_WIDTH, NumberedNode
from .node_types import name_of
from .state_bases import SelectableState

RULE_WIDTH = 370
# When agents have the two goals that are never in the queue.
_UNQUEUED_GOALS = {IDLE: "With an empty queue", DEFEATED: "Once it is killed"}


@with_settings(Trigger, **REFRESHING)
class HanibalTriggerNode(NumberedNode):
    """Code that runs at intervals, whatever the agent is doing"""

    bl_label = "Trigger"
    bl_icon = "TIME"

    every = declared(float)
    do = PointerProperty(HanibalLines)

    def init(self, context: object) -> None:
        self.width = STATE_WIDTH
        self.tint(0.27, 0.25, 0.14)
        self.copy(None)

    def draw_settings(self, layout: UILayout) -> None:
        layout.prop(self, "every", text="Every" if self.every else "On Each Tick")
        self.draw_code(layout.column(align=True), "do", "Do")

    def summary(self) -> str:
        return f"Every {f'{self.every:.3g} s' if self.every else 'tick'}: {self.words_of('do')}"


@with_settings(GoalRule, **REFRESHING)
class HanibalRuleNode(PickFields, NumberedNode):
    """Puts the goal that it is linked to in the agent's queue"""

    bl_label = "Rule"
    picked_text = "target"

    enabled = declared(bool)
    when = PointerProperty(HanibalLines)
    target = StringProperty(
        "Target",
        'Code that gives an entity, such as nearest("food"). With nobody, the rule does not fire',
        **REFRESHING,
    )
    priority = declared(str)
    lifetime = declared(str)
    speed = declared(str)
    do = PointerProperty(HanibalLines)
    then = PointerProperty(HanibalLines)
    delete_when = PointerProperty(HanibalLines)
    note = StringProperty("Note", "A remark on this rule")

    def init(self, context: object) -> None:
        self.outputs.new(node_types.FLOW, "Goal").link_limit = 1
        self.width = RULE_WIDTH
        self.tint(0.14, 0.22, 0.3)
        self.copy(None)

    def draw_label(self) -> str:
        return NumberedNode.draw_label(self) + " (off)" * (not self.enabled)

    def draw_settings(self, layout: UILayout) -> None:
        column = layout.column(align=True)
        column.active = self.enabled
        self.draw_conditions(column, "when", "When", "always")
        self.draw_field(column, "target", "none")
        self.draw_field(column, "priority", GoalRule.priority)
        for name in ("speed", "lifetime"):
            self.draw_field(column, name)
        for name, label in (("do", "Do"), ("then", "Then"), ("delete_when", "Delete if")):
            self.draw_conditions(column, name, label)

    def summary(self) -> str:
        when, target = self.words_of("when"), self.words_of("target")
        return ", ".join(filter(None, [f"When {when}" if when else "Always", target and f"for {target}"]))


def _name_after_action(goal: "HanibalGoalNode", context: Context) -> None:
    """Names a goal after its action, unless the artist has named it."""
    if goal.state_name.rstrip("0123456789 ") in ("goal", *ACTIONS):
        goal.set_free_name("goal" if goal.action == "NONE" else goal.action.lower())
    refresh.request()


class HanibalGoalNode(SelectableState):
    """What agents do while it heads their queue: one of five actions, code of your own, or both"""

    bl_label = "Goal"

    action = EnumProperty(
        "Action",
        "What it does before its own code",
        items=menu_items(
            NONE="Only its own code",
            GO_TO="Head for the target",
            FLEE_FROM="Head straight away from the target",
            FIGHT="Go to the target, and fight until one has won",
            KILL="Go to the target, and kill it",
            WANDER="Walk on, turning at random",
        ),
        update=_name_after_action,
    )
    achieved = PointerProperty(HanibalLines)
    failed = PointerProperty(HanibalLines)

    def init(self, context: object) -> None:
        self.add_input("Rules")
        self.set_up("goal")

    def draw_settings(self, layout: UILayout) -> None:
        occasion = _UNQUEUED_GOALS.get(name_of(self))
        is_code_only = self.action == "NONE" and not self.is_meta()
        if occasion:
            layout.label(text=occasion, icon="INFO")
        if not self.is_stop() and not (occasion and self.action == "NONE"):
            self.labelled_column(layout, "Action").prop(self, "action", text="")
        self.draw_activities(layout, asks_for_code=is_code_only)
        if not self.is_stop():
            self.draw_conditions(layout, "achieved", "Achieved", "never" * (is_code_only and not occasion))
            self.draw_conditions(layout, "failed", "Failed")

    def summary(self) -> str:
        action = "" if self.action == "NONE" else self.action.replace("_", " ").capitalize()
        return "; ".join(filter(None, [action, SelectableState.summary(self)]))


CLASSES = (HanibalTriggerNode, HanibalRuleNode, HanibalGoalNode)

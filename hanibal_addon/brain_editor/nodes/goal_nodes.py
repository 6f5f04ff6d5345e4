"""Rules, goals and triggers. Names here are part of the .blend format: never change one."""

from typing import Any

from ....sim_core.scene.decision_models import ACTIONS, DEFEATED, IDLE
from ...blender import refresh
from ...blender.props import BoolProperty, EnumProperty, PointerProperty, StringProperty
from ...properties.fields import EDITED, menu_of
from ...properties.lines import HanibalLines
from . import links
from .base import STATE_WIDTH, ChosenState, StampedNode, draw_some_lines
from .settings import amount_field, seconds_field

RULE_WIDTH = 330
UNQUEUED = {IDLE: "With an empty queue", DEFEATED: "Once it is killed"}


class HanibalTriggerNode(StampedNode):
    """Code that runs at intervals, whatever the agent is doing"""

    bl_label = "Trigger"
    bl_icon = "TIME"

    every = seconds_field("Every", "The time between two runs. With 0, it runs on each tick")
    do = PointerProperty(type=HanibalLines)

    def init(self: Any, context: Any) -> None:
        self.width = STATE_WIDTH
        self.tint(0.27, 0.25, 0.14)
        self.copy(None)

    def draw_settings(self: Any, layout: Any) -> None:
        layout.prop(self, "every", text="Every" if self.every else "On Each Tick")
        draw_some_lines(layout.column(align=True), self.do, "Do")


class HanibalRuleNode(StampedNode):
    """Puts the goal that it is linked to in the agent's queue"""

    bl_label = "Rule"

    enabled = BoolProperty(name="On", description="Switched off, it never fires", default=True, **EDITED)
    when = PointerProperty(type=HanibalLines)
    target = StringProperty(
        name="Target",
        description='Code that gives an entity, such as nearest("food"). With nobody, the rule does not fire',
        **EDITED,
    )
    priority = amount_field("Priority", "The goal with the highest is executed")
    lifetime = amount_field("Lifetime", "Seconds for which its goal waits, under the policy One Cycle")
    speed = amount_field("Speed", "How fast it goes about its goal")
    do = PointerProperty(type=HanibalLines)
    then = PointerProperty(type=HanibalLines)
    delete_when = PointerProperty(type=HanibalLines)
    note = StringProperty(name="Note", description="A remark on this rule")

    def init(self: Any, context: Any) -> None:
        self.outputs.new(links.FLOW, "Goal").link_limit = 1
        self.width = RULE_WIDTH
        self.tint(0.14, 0.22, 0.3)
        self.copy(None)

    def draw_label(self: Any) -> str:
        return StampedNode.draw_label(self) + " (off)" * (not self.enabled)

    def draw_settings(self: Any, layout: Any) -> None:
        column = layout.column(align=True)
        column.active = self.enabled
        self.draw_conditions(column, "when", "When", "always")
        self.draw_field(column, "target", "none")
        self.draw_field(column, "priority", "1")
        for name in ("speed", "lifetime"):
            self.draw_field(column, name)
        for name, label in (("do", "Do"), ("then", "Then"), ("delete_when", "Delete if")):
            self.draw_conditions(column, name, label)


def _name_after_action(goal: Any, context: Any) -> None:
    """Unless the artist has named it."""
    if goal.state_name.rstrip("0123456789 ") in ("goal", *ACTIONS):
        goal.take_name("goal" if goal.action == "NONE" else goal.action.lower())
    refresh.request()


class HanibalGoalNode(ChosenState):
    """What agents do while it heads their queue: one of five actions, code of your own, or both"""

    bl_label = "Goal"

    action = EnumProperty(
        name="Action",
        description="What it does before its own code",
        items=menu_of(
            NONE="Only its own code",
            GO_TO="Head for the target",
            FLEE_FROM="Head straight away from the target",
            FIGHT="Go to the target, and fight until one has won",
            KILL="Go to the target, and kill it",
            WANDER="Walk on, turning at random",
        ),
        **EDITED | {"update": _name_after_action},
    )
    achieved = PointerProperty(type=HanibalLines)
    failed = PointerProperty(type=HanibalLines)

    def init(self: Any, context: Any) -> None:
        self.add_input("Rules")
        self.set_up("goal")

    def draw_settings(self: Any, layout: Any) -> None:
        occasion, is_own = UNQUEUED.get(links.name_of(self)), self.action == "NONE" and not self.is_meta()
        if occasion:
            layout.label(text=occasion, icon="INFO")
        if not self.is_stop() and not (occasion and self.action == "NONE"):
            self.beside(layout, "Action").prop(self, "action", text="")
        self.draw_doings(layout, asks_for_code=is_own)
        if not self.is_stop():
            self.draw_conditions(layout, "achieved", "Achieved", "never" * (is_own and not occasion))
            self.draw_conditions(layout, "failed", "Failed")


CLASSES = (HanibalTriggerNode, HanibalRuleNode, HanibalGoalNode)

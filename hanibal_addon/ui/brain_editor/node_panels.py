"""The sidebar's panels for rules, triggers, behaviours and fuzzy variables."""

from collections.abc import Mapping
from typing import Any, cast

import bpy
from bpy.types import ID, Node, UILayout

from ....sim_core.scene.decision_models import Behaviour, GoalRule
from ...blender import refresh
from ...blender.props import IntProperty
from ...blender.stubs import Context
from ...blender.widgets import dimmed, draw_list_button
from ...brain_editor.nodes import node_types
from ...brain_editor.nodes.base import OrderedNode
from ...brain_editor.nodes.behaviour_nodes import HanibalBehaviourNode
from ...brain_editor.nodes.expert_nodes import FuzzyVariable, HanibalFuzzyRulesNode
from ...brain_editor.nodes.fuzzy_terms import HanibalTerm, colour_of_term
from ...brain_editor.nodes.goal_nodes import HanibalRuleNode, HanibalTriggerNode
from ...brain_editor.nodes.node_types import is_a, name_of, nodes_in
from ...brain_editor.picks.drawing import draw_code
from ..common.forms import draw_editable_list, draw_fields, field_row
from .base import EditorOperator, NodePanel, active_node
from .brain_panels import draw_reference_switch


class HANIBAL_OT_reorder_node(EditorOperator):
    """Change its place in the order of its like. Arrange then moves the node"""

    bl_label = "Reorder"

    by = IntProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        node = cast(OrderedNode, active_node(context))
        siblings = node.siblings()
        if 0 <= (index := siblings.index(node) + self.by) < len(siblings):
            node.order, siblings[index].order = siblings[index].order, node.order
            refresh.request()


def _draw_reorder_buttons(layout: UILayout, node: OrderedNode) -> None:
    siblings, row = node.siblings(), field_row(layout, "Order")
    row.label(text=f"{siblings.index(node) + 1} of {len(siblings)}")
    row.operator("hanibal.reorder_node", text="", icon="TRIA_UP").by = -1
    row.operator("hanibal.reorder_node", text="", icon="TRIA_DOWN").by = 1


class HANIBAL_PT_rule(NodePanel):
    bl_label = "Rule"
    idnames = (node_types.RULE,)

    def draw_node(self, layout: UILayout, node: HanibalRuleNode) -> None:
        layout.prop(node, "enabled")
        draw_code(layout, "When", node, "when")
        draw_code(layout, "Target", node, "target", "none")
        draw_code(layout, "Priority", node, "priority", GoalRule.priority)
        draw_code(layout, "Speed", node, "speed", GoalRule.speed)
        waiting = dimmed(layout.column(), unless=node.id_data.policy == "ONE_CYCLE")
        draw_code(waiting, "Lifetime", node, "lifetime", GoalRule.lifetime)
        draw_code(layout, "Do, while its goal is executed", node, "do")
        draw_code(layout, "Then, once that is achieved", node, "then")
        deleting = dimmed(layout.column(), unless=node.id_data.policy == "DELETION_RULE")
        draw_code(deleting, "Delete if", node, "delete_when")
        layout.prop(node, "note")
        _draw_reorder_buttons(layout, node)


class HANIBAL_PT_trigger(NodePanel):
    bl_label = "Trigger"
    idnames = (node_types.TRIGGER,)

    def draw_node(self, layout: UILayout, node: HanibalTriggerNode) -> None:
        layout.prop(node, "every")
        draw_code(layout, "Do", node, "do")
        _draw_reorder_buttons(layout, node)


class HANIBAL_PT_behaviour(NodePanel):
    bl_label = "Weighing"
    idnames = (node_types.BEHAVIOUR,)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and not cast(HanibalBehaviourNode, active_node(context)).is_idle()

    def draw_node(self, layout: UILayout, node: HanibalBehaviourNode) -> None:
        layout.prop(node, "behaviour_type")
        draw_code(layout, "Priority", node, "priority", Behaviour.priority)
        draw_code(layout, "When", node, "when")
        if node.is_simultaneous():
            others = nodes_in(node.id_data, node_types.BEHAVIOUR)
            names = {other.key: name_of(other) for other in others if not other.is_simultaneous()}
            _draw_choices(layout, "Alongside", node, "alongside", {"": "All", **names})
        else:
            draw_fields(layout, node, "emergency", "resume", "rest")
        if goals := {goal.key: goal.name for goal in node.id_data.selection.goals}:
            _draw_choices(layout, "Fulfils", node, "goals", goals)
            _draw_choices(layout, "Raises", node, "raises", goals)
        _draw_reorder_buttons(layout, node)


def _draw_choices(layout: UILayout, label: str, owner: Node, items: str, names: Mapping[str, str]) -> None:
    """Draws a switch for each of `names`, by key, that puts it into the list of references `items`."""
    column = field_row(layout, label).column(align=True)
    for key, name in names.items():
        draw_reference_switch(column, owner, items, key, name)


class HANIBAL_UL_terms(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, _: Context, layout: UILayout, node: ID, term: Any, icon: int, owner: ID, name: str, index: int
    ) -> None:
        layout.template_node_socket(color=colour_of_term(index))
        layout.prop(term, "name", text="", emboss=False)


class HANIBAL_PT_variable(NodePanel):
    bl_label = "Variable"
    idnames = (node_types.INPUT, node_types.OUTPUT)

    def draw_node(self, layout: UILayout, node: FuzzyVariable) -> None:
        layout.prop(node, "state_name")
        if is_a(node, node_types.INPUT):
            draw_code(layout, "Value", node, "value", node.state_name)
            draw_code(layout, "The sensor is on while", node, "on")
        else:
            draw_fields(layout, node, "threshold", "default")
        ends = field_row(layout, "Range")
        for end in ("low", "high"):
            ends.prop(node, end, text="")
        buttons = draw_editable_list(layout, node, "terms", "active_term", 4)
        buttons.separator()
        buttons.operator("hanibal.spread_terms", text="", icon="ALIGN_JUSTIFY")
        if 0 <= node.active_term < len(node.terms):
            _draw_term_fields(layout, node.terms[node.active_term])


def _draw_term_fields(layout: UILayout, term: HanibalTerm) -> None:
    draw_fields(layout, term, "name", "shape")
    column = layout.column(align=True)
    labels = {"TRIANGLE": ("From", "Peak", "To"), "TRAPEZOID": ("From", "Top From", "Top To", "To")}
    for corner, label in zip(term.corners, labels.get(term.shape, ()), strict=False):
        column.prop(corner, "place", text=label)
    if term.shape == "FREE":
        column.use_property_split = False
        for index, corner in enumerate(term.corners):
            row = column.row(align=True)
            row.prop(corner, "place", text="")
            row.prop(corner, "degree")
            draw_list_button(row, term, "corners", "REMOVE", index, "X")
        draw_list_button(column, term, "corners", "ADD", 0, "ADD", text="Corner")


class HANIBAL_PT_fuzzy_rules(NodePanel):
    bl_label = "Fuzzy Rules"
    idnames = (node_types.FUZZY_RULES,)

    def draw_node(self, layout: UILayout, node: HanibalFuzzyRulesNode) -> None:
        for index, rule in enumerate(node.rules):
            box = layout.box().column(align=True)
            box.use_property_split = False
            title = box.row(align=True)
            title.prop(rule, "enabled", text=str(rule.number or ""))
            title.prop(rule, "weight")
            draw_list_button(title, node, "rules", "REMOVE", index, "TRASH")
            box.prop(rule, "when", text="", placeholder="input is term")
            box.prop(rule, "then", text="", placeholder="output is term", icon="FORWARD")
        draw_list_button(layout, node, "rules", "ADD", 0, "ADD", text="Rule")
